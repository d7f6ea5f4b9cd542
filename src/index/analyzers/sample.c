/* Reads blocks from all over the store, and keeps what could tell one chain from another. */
#include "index/analyzers/sample.h"

#include <ctype.h>
#include <stdlib.h>

#include "format/store/document.h"
#include "format/terms/term_key.h"
#include "index/analyzers/novelty.h"
#include "index/build/json_leaves.h"

#define LONGEST_WHOLE_VALUE 1024
/* A value's tokens are counted only if that is quick. */
#define LONGEST_COUNTED_VALUE 512
#define LARGEST_TERM_SPECIMEN 65536
#define LONGEST_SHORT_WORD 4
/* A prime, so that steps of it reach every block once. */
#define BLOCK_STRIDE 1000003

struct sampler {
	struct ffs_sample *sample;
	struct ffs_effort left;
	struct ffs_novelty *novelty; /* NULL if no words are wanted */

	/* The segment at hand. */
	struct ffs_segment *segment;
	struct ffs_effort share;
	size_t first_place;
	struct ffs_store_reader store;
	struct ffs_document document;
	struct ffs_json_leaves leaves;
	struct ffs_error trouble;

	/* The value at hand, and the term that is looked for, if any. */
	struct ffs_specimen specimen;
	struct ffs_bytes path, term;
};

bool ffs_forgive_damage(const struct ffs_segment *segment, struct ffs_error *trouble, struct ffs_error *err)
{
	if (trouble->status == FFS_NOMEM || trouble->status == FFS_INTERRUPTED ||
	    (trouble->status == FFS_SYSTEM && ffs_segment_is_remote(segment)))
		ffs_error_merge(err, trouble);
	ffs_error_clear(trouble);
	return ffs_ok(err);
}

bool ffs_segment_dialect(struct ffs_segment *segment, struct ffs_dialect *dialect, struct ffs_error *err)
{
	struct ffs_error trouble;
	ffs_error_clear(&trouble);
	struct ffs_termdict dict = { 0 };
	const struct ffs_composite *fields = ffs_segment_composite(segment, FFS_TERM, &trouble);
	const struct ffs_footer *footer = fields ? ffs_segment_footer(segment, FFS_TERM, &trouble) : NULL;
	if (footer && fields->count)
		ffs_termdict_open(fields->sections[0].bytes, &dict, &trouble);
	if (footer)
		ffs_dialect_learn(dialect, footer->release, dict.kind == FFS_TERMDICT_SSTABLE);
	return ffs_forgive_damage(segment, &trouble, err);
}

static struct ffs_inverted *place_at(const struct sampler *s, size_t place)
{
	return &FFS_ITEMS(&s->sample->places, struct ffs_inverted)[place];
}

static size_t place_count(const struct sampler *s)
{
	return FFS_ITEM_COUNT(&s->sample->places, struct ffs_inverted);
}

static struct ffs_extent keep_bytes(struct sampler *s, struct ffs_bytes bytes)
{
	struct ffs_extent extent = { s->sample->bytes.len, bytes.len };
	ffs_buffer_add_bytes(&s->sample->bytes, bytes);
	return extent;
}

static void keep_specimen(struct sampler *s, enum ffs_specimen_kind kind, struct ffs_bytes value,
			  struct ffs_bytes piece)
{
	struct ffs_specimen specimen = s->specimen;
	specimen.kind = kind;
	specimen.path = keep_bytes(s, s->path);
	specimen.piece = keep_bytes(s, piece);
	if (value.len <= LONGEST_WHOLE_VALUE)
		specimen.value = keep_bytes(s, value);
	specimen.has_positions &= kind == FFS_SPECIMEN_OPENING;
	if (kind != FFS_SPECIMEN_OPENING || value.len > LONGEST_COUNTED_VALUE)
		specimen.fieldnorm_id = -1;
	ffs_buffer_add(&s->sample->specimens, &specimen, sizeof(specimen));
}

static bool is_space(uint8_t c)
{
	return c == ' ' || c == '\n' || c == '\t';
}

static void take_opening(struct sampler *s, struct ffs_bytes value)
{
	size_t len = FFS_MIN(value.len, LONGEST_WHOLE_VALUE);
	while (len && len < value.len && !is_space(value.data[len]))
		len--;
	if (!len || !s->share.openings)
		return;
	s->share.openings--;
	s->left.openings--;
	keep_specimen(s, FFS_SPECIMEN_OPENING, value, ffs_bytes_at(value.data, len));
}

static void take_words(struct sampler *s, struct ffs_bytes value)
{
	for (size_t start = 0, end = 0; start < FFS_MIN(value.len, s->share.store_bytes); start = ++end) {
		while (end < value.len && !is_space(value.data[end]))
			end++;
		struct ffs_bytes word = ffs_bytes_at(value.data + start, end - start);
		if (word.len && word.len <= FFS_LONGEST_SAMPLED_WORD &&
		    ffs_is_novel(s->novelty, word, start ? 0 : value.len))
			keep_specimen(s, FFS_SPECIMEN_WORD, value, word);
	}
}

static void take_value(struct sampler *s, struct ffs_bytes value)
{
	if (!s->term.data) {
		take_opening(s, value);
		if (s->novelty)
			take_words(s, value);
	} else if (ffs_bytes_start_with(s->term, s->path)) {
		s->specimen.path.len = s->path.len;
		ffs_buffer_add(&s->sample->bytes, &value.len, sizeof(value.len));
		ffs_buffer_add(&s->sample->bytes, value.data, FFS_MIN(value.len, LARGEST_TERM_SPECIMEN));
	}
}

/* Some releases index such a string of a JSON field as a date. */
static bool may_be_date(struct ffs_bytes text)
{
	return text.len >= strlen("2000-01-01T00:00:00Z") && isdigit(text.data[0]) && text.data[4] == '-';
}

static void take_leaves(struct sampler *s, const struct ffs_field *field, const struct ffs_item *item)
{
	struct ffs_buffer *path = &s->leaves.path;
	ffs_json_leaves_start(&s->leaves, field, item);
	for (const struct ffs_value *leaf; (leaf = ffs_json_leaves_next(&s->leaves));) {
		ffs_buffer_add_byte(path, FFS_PATH_END);
		ffs_buffer_add_byte(path, ffs_json_type_letter(FFS_STR));
		if (!ffs_buffer_ok(path, &s->trouble) || leaf->type != FFS_STR || may_be_date(leaf->bytes) ||
		    path->len > LONGEST_WHOLE_VALUE)
			continue;
		s->path = ffs_buffer_bytes(path);
		s->path = ffs_bytes_after(s->path, ffs_bytes_start_with(s->path, ffs_bytes_of("\1")));
		take_value(s, leaf->bytes);
	}
}

/* The values that the document at hand has in one field. */
static void take_values(struct sampler *s, size_t place, uint32_t doc)
{
	const struct ffs_field *field = place_at(s, place)->field;
	const struct ffs_stored_value *values = FFS_ITEMS(&s->document.values, struct ffs_stored_value);
	size_t count = FFS_ITEM_COUNT(&s->document.values, struct ffs_stored_value), own = 0;
	const uint8_t *fieldnorms = NULL;
	for (size_t i = 0; i < count; i++)
		own += values[i].field == field->id;
	if (own == 1 && s->share.openings && field->type == FFS_STR && field->fieldnorms)
		ffs_segment_fieldnorms(s->segment, field, &fieldnorms, &s->trouble);
	s->specimen = (struct ffs_specimen){
		.place = place,
		.doc = doc,
		.has_positions = field->type == FFS_STR && field->record == FFS_RECORD_POSITION,
		.fieldnorm_id = fieldnorms ? fieldnorms[doc] : -1,
	};
	s->path = ffs_bytes_of("");
	for (size_t i = 0; own && i < count; i++) {
		const struct ffs_item *item =
			&FFS_ITEMS(&s->document.items, struct ffs_item)[values[i].first_item];
		if (values[i].field != field->id)
			continue;
		if (field->type == FFS_JSON)
			take_leaves(s, field, item);
		else if (item->value.type == FFS_STR)
			take_value(s, item->value.bytes);
		s->specimen.has_positions = false;
	}
}

static bool read_document(struct sampler *s, uint32_t doc, size_t *size)
{
	struct ffs_slice bytes = { 0 };
	bool ok = doc < s->segment->info.max_doc && ffs_store_get(&s->store, doc, &bytes, &s->trouble) &&
		  ffs_document_read(&s->document, bytes, s->store.store->version,
				    s->segment->meta->schema.count, &s->trouble);
	*size = bytes.len + 1;
	return ok;
}

static void scan_store(struct sampler *s)
{
	const struct ffs_store *store = s->store.store;
	for (size_t i = 0, size; i < store->block_count; i++) {
		const struct ffs_store_checkpoint *block =
			&store->checkpoints[i * BLOCK_STRIDE % store->block_count];
		for (uint32_t doc = block[0].first_doc; doc < block[1].first_doc; doc++) {
			if (!s->share.store_bytes || !(s->novelty || s->share.openings) ||
			    !read_document(s, doc, &size))
				return;
			for (size_t place = s->first_place; place < place_count(s); place++)
				take_values(s, place, doc);
			s->share.store_bytes -= FFS_MIN(size, s->share.store_bytes);
		}
	}
}

static void take_term(struct sampler *s, size_t place, uint32_t doc, struct ffs_bytes term)
{
	struct ffs_buffer *bytes = &s->sample->bytes;
	size_t start = bytes->len;
	s->term = term;
	take_values(s, place, doc);
	s->term = (struct ffs_bytes){ 0 };
	struct ffs_specimen specimen = { FFS_SPECIMEN_TERM, place, doc,
					 .value = { start, bytes->len - start } };
	if (!specimen.value.len || specimen.value.len > LARGEST_TERM_SPECIMEN ||
	    term.len > LONGEST_WHOLE_VALUE) {
		bytes->len = start;
		return;
	}
	specimen.piece = keep_bytes(s, ffs_bytes_after(term, s->specimen.path.len));
	ffs_buffer_add(&s->sample->specimens, &specimen, sizeof(specimen));
}

/* Reads the first document that has the cursor's term. */
static bool follow_term(struct sampler *s, size_t place, const struct ffs_term_cursor *cursor, uint32_t *doc)
{
	struct ffs_term_info info;
	struct ffs_postings postings;
	size_t size;
	if (!ffs_term_cursor_info(cursor, &info, &s->trouble) ||
	    !ffs_inverted_postings(place_at(s, place), &info, &postings, &s->trouble) || !postings.count ||
	    !ffs_postings_unpack_docs(&postings, &s->trouble))
		return false;
	*doc = postings.docs[0];
	return read_document(s, *doc, &size);
}

/* Terms from all over the dictionary, which also lead to a field that few documents have. */
static void follow_terms(struct sampler *s, size_t place, size_t count)
{
	struct ffs_term_cursor cursor;
	ffs_term_cursor_init(&cursor, &place_at(s, place)->terms);
	count = FFS_MIN(count, cursor.dict.count);
	for (size_t i = 0; i < count; i++) {
		uint64_t step = cursor.dict.count / count;
		uint32_t doc;
		if (!ffs_term_cursor_seek_ordinal(&cursor, step * i + step / 2, &s->trouble) ||
		    !follow_term(s, place, &cursor, &doc))
			break;
		if (s->share.terms && cursor.key.len) {
			s->share.terms--;
			take_term(s, place, doc, cursor.key);
		}
		s->share.store_bytes = LARGEST_TERM_SPECIMEN;
		take_values(s, place, doc);
	}
	ffs_term_cursor_free(&cursor);
}

/* A short word that is a term shows that no list of stop words with it is the application's. */
static void follow_short_word(struct sampler *s, struct ffs_specimen word)
{
	struct ffs_term_cursor cursor;
	struct ffs_buffer key = { 0 };
	uint32_t doc;
	ffs_buffer_add_bytes(&key, ffs_sample_bytes(s->sample, word.path));
	ffs_buffer_add_bytes(&key, ffs_sample_bytes(s->sample, word.piece));
	ffs_term_cursor_init(&cursor, &place_at(s, word.place)->terms);
	if (ffs_buffer_ok(&key, &s->trouble) &&
	    ffs_term_cursor_seek_key(&cursor, ffs_buffer_bytes(&key), &s->trouble) &&
	    ffs_term_cursor_valid(&cursor) && ffs_bytes_equal(cursor.key, ffs_buffer_bytes(&key)) &&
	    follow_term(s, word.place, &cursor, &doc)) {
		s->left.short_terms--;
		take_term(s, word.place, doc, cursor.key);
	}
	ffs_term_cursor_free(&cursor);
	ffs_buffer_free(&key);
}

static void follow_short_words(struct sampler *s, size_t first)
{
	size_t end = FFS_ITEM_COUNT(&s->sample->specimens, struct ffs_specimen);
	for (size_t i = first;
	     i < end && s->left.short_terms && ffs_ok(&s->trouble) && !s->sample->bytes.failed; i++) {
		struct ffs_specimen word = FFS_ITEMS(&s->sample->specimens, struct ffs_specimen)[i];
		if (word.kind == FFS_SPECIMEN_WORD && word.piece.len <= LONGEST_SHORT_WORD)
			follow_short_word(s, word);
	}
}

static void open_places(struct sampler *s, const struct ffs_field *const *fields, size_t count)
{
	s->first_place = place_count(s);
	for (size_t i = 0; i < count; i++) {
		struct ffs_inverted place;
		if (ffs_inverted_open(&place, s->segment, fields[i], &s->trouble) && place.terms.count &&
		    place.field->stored && place.field->tokenizer &&
		    strcmp(place.field->tokenizer, fields[i]->tokenizer) == 0)
			ffs_buffer_add(&s->sample->places, &place, sizeof(place));
	}
}

/* The segment is one of `among` that are still to come. */
static void take_from_segment(struct sampler *s, size_t among)
{
	size_t places = place_count(s) - s->first_place, openings = s->left.openings;
	s->store = (struct ffs_store_reader){ .store = places ? ffs_segment_store(s->segment, &s->trouble)
							      : NULL };
	if (!s->store.store)
		return;
	s->share.openings = ffs_div_ceil(s->left.openings, among);
	s->share.terms = ffs_div_ceil(s->left.terms, among);
	s->left.terms -= s->share.terms;
	size_t first = FFS_ITEM_COUNT(&s->sample->specimens, struct ffs_specimen);
	scan_store(s);
	follow_short_words(s, first);
	size_t terms = FFS_MAX(s->share.terms, s->left.openings == openings ? s->share.openings : 0);
	for (size_t i = 0; terms && i < places && ffs_ok(&s->trouble); i++)
		follow_terms(s, s->first_place + i, ffs_div_ceil(terms, places));
	ffs_store_reader_free(&s->store);
}

/* A segment that an older release left behind may have other stems. */
static bool has_same_stems(struct ffs_segment *segment, struct ffs_dialect dialect, struct ffs_error *err)
{
	struct ffs_dialect own = { 0 };
	return ffs_segment_dialect(segment, &own, err) &&
	       ffs_has_new_stems(own) == ffs_has_new_stems(dialect);
}

bool ffs_sample_take(struct ffs_sample *sample, const struct ffs_searcher *searcher,
		     const struct ffs_field *const *fields, size_t field_count, struct ffs_dialect dialect,
		     struct ffs_effort effort, struct ffs_error *err)
{
	struct sampler s = { sample, effort, effort.words ? ffs_alloc(1, sizeof(*s.novelty), err) : NULL };
	size_t wanted = FFS_MIN(effort.segments, searcher->count), taken = 0;
	sample->spares_postings = effort.spares_postings;
	if (s.novelty)
		s.novelty->allowance = effort.words;
	for (size_t i = 0; i < searcher->count && taken < wanted && ffs_ok(err); i++) {
		s.segment = searcher->readers[i].segment;
		if (i < taken * searcher->count / wanted || !has_same_stems(s.segment, dialect, err))
			continue;
		open_places(&s, fields, field_count);
		s.share.store_bytes = wanted < searcher->count
					      ? effort.store_bytes / wanted
					      : effort.store_bytes * s.segment->info.max_doc /
								(searcher->docs + !searcher->docs) +
							1;
		take_from_segment(&s, wanted - taken);
		taken += place_count(&s) > s.first_place;
		ffs_forgive_damage(s.segment, &s.trouble, err);
	}
	free(s.novelty);
	ffs_document_free(&s.document);
	ffs_buffer_free(&s.leaves.path);
	return ffs_buffer_ok(&sample->specimens, err) && ffs_buffer_ok(&sample->bytes, err) &&
	       ffs_buffer_ok(&sample->places, err) && ffs_ok(err);
}

void ffs_sample_free(struct ffs_sample *sample)
{
	ffs_buffer_free(&sample->specimens);
	ffs_buffer_free(&sample->bytes);
	ffs_buffer_free(&sample->places);
	free(sample->verdicts);
	sample->verdicts = NULL;
}
