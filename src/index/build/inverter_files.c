/*
 * Turns the inverter's sorted terms and their occurrences into the four files of the inverted index. One
 * thread writes postings, a batch of terms at a time, and another follows it with the dictionaries.
 */
#include "format/postings/fieldnorm.h"
#include "index/build/inverted_writer.h"
#include "index/build/inverter.h"
#include "index/build/pipeline.h"

/* Sorted terms lie all over memory, so an entry is fetched this many terms ahead, and its list half as many.
 */
#define LOOK_AHEAD 16
#define BATCH_TERMS 2048
#define STRETCH 512
/* Fewer terms are not worth a thread. */
#define MANY_TERMS 5000

/* Terms of one path. */
struct batch {
	const struct ffs_sorted_key *terms;
	uint32_t count, field, path;
	bool starts_field, ends_field;
};

/* What takes the place of a term's occurrences, once they are written. */
struct written_term {
	uint32_t doc_freq, postings_len, positions_len;
};

struct output {
	struct ffs_inverted_writer writer;
	const struct ffs_inverter *inverter;
	struct ffs_buffer batches, fieldnorm_ids;
	struct ffs_pipeline pipeline;

	/* Those of the thread that follows. */
	_Alignas(64) struct ffs_term_info info;
	struct ffs_buffer key;
};

struct occurrence {
	uint32_t gap, position;
};

FFS_INLINE struct occurrence next_occurrence(struct ffs_word_reader *reader)
{
	uint32_t word = ffs_words_next(reader);
	struct occurrence next = { word >> FFS_POSITION_BITS, word & FFS_LONG_POSITION };
	if (next.gap == FFS_LONG_GAP)
		next.gap = ffs_words_next(reader);
	if (next.position == FFS_LONG_POSITION)
		next.position = ffs_words_next(reader);
	return next;
}

static const uint8_t *fieldnorms_of(struct output *o, const struct ffs_field *field, struct ffs_error *err)
{
	uint32_t docs = o->writer.segment->info.max_doc;
	uint8_t *ids = ffs_buffer_reserve(&o->fieldnorm_ids, docs);
	if (!ids) {
		ffs_error_set(err, FFS_NOMEM, "out of memory");
		return NULL;
	}
	memset(ids, 0, docs);
	struct ffs_word_reader reader =
		ffs_words_read(&o->inverter->pool, &o->inverter->fields[field->id].lengths.list);
	for (uint32_t doc = 0, length = 0; ffs_words_left(&reader);) {
		struct occurrence value = next_occurrence(&reader);
		doc += value.gap;
		length = (value.gap ? 0 : length) + value.position;
		ids[doc] = ffs_fieldnorm_id(length);
	}
	return ids;
}

/* A term's occurrences, a stretch at a time. The last document may go on in the next stretch. */
struct stretch {
	uint32_t docs[STRETCH + 1], tfs[STRETCH + 1], gaps[STRETCH];
	uint32_t whole_docs, gap_count;
	uint32_t doc, tf, position; /* of the last occurrence */
};

/* Whether a term comes again in its document cannot be foreseen, so masks take the place of a branch. */
FFS_INLINE void read_stretch(struct ffs_word_reader *reader, struct stretch *s)
{
	uint32_t doc = s->doc, tf = s->tf, position = s->position, last = 0, count = 0;
	s->docs[0] = doc;
	s->tfs[0] = tf;
	for (; count < STRETCH && ffs_words_left(reader); count++) {
		struct occurrence next = next_occurrence(reader);
		uint32_t same = -(uint32_t)!next.gap;
		last += (next.gap != 0) & (tf != 0);
		s->docs[last] = doc += next.gap;
		s->tfs[last] = tf = (tf & same) + 1;
		s->gaps[count] = next.position - (position & same);
		position = next.position;
	}
	s->whole_docs = last + !ffs_words_left(reader);
	s->gap_count = count;
	s->doc = doc;
	s->tf = tf;
	s->position = position;
}

static void replay(struct output *o, const struct ffs_occurrences *term)
{
	struct ffs_word_reader reader = ffs_words_read(&o->inverter->pool, &term->list);
	struct ffs_inverted_writer *writer = &o->writer;
	struct stretch stretch;
	stretch.doc = stretch.tf = stretch.position = 0;
	while (ffs_words_left(&reader)) {
		read_stretch(&reader, &stretch);
		if (!writer->counted)
			memset(stretch.tfs, 0, stretch.whole_docs * sizeof(*stretch.tfs));
		ffs_postings_writer_add_many(&writer->postings, stretch.docs, stretch.tfs,
					     stretch.whole_docs);
		if (writer->with_positions)
			ffs_positions_writer_add_many(&writer->positions, stretch.gaps, stretch.gap_count);
	}
}

static void write_postings(struct output *o, const struct batch *batch)
{
	_Static_assert(sizeof(struct written_term) <= sizeof(struct ffs_occurrences), "it takes that place");
	const struct ffs_key_table *terms = &o->inverter->terms;
	if (batch->starts_field)
		ffs_inverted_start_postings(&o->writer, o->inverter->fields[batch->field].tokens);
	ffs_inverted_expect(&o->writer, ffs_keys_key(&o->inverter->paths, batch->path));
	for (size_t i = 0; i < batch->count; i++) {
		if (i + LOOK_AHEAD < batch->count) {
			ffs_keys_prefetch(terms, batch->terms[i + LOOK_AHEAD].handle);
			const struct ffs_occurrences *soon =
				ffs_keys_record(terms, batch->terms[i + LOOK_AHEAD / 2].handle);
			if (soon->list.end != FFS_LONE_WORD)
				ffs_words_prefetch(&o->inverter->pool, soon->list.head);
		}
		void *record = ffs_keys_record(terms, batch->terms[i].handle);
		replay(o, record);
		const struct ffs_term_info *info = ffs_inverted_end_term(&o->writer);
		struct written_term written = { info->doc_freq,
						(uint32_t)(info->postings_end - info->postings_start),
						(uint32_t)(info->positions_end - info->positions_start) };
		memcpy(record, &written, sizeof(written));
	}
}

static void add_to_dictionary(struct output *o, struct ffs_bytes path, uint32_t handle)
{
	struct ffs_termdict_writer *dictionary = &o->writer.dictionary;
	struct ffs_bytes key = ffs_keys_key(&o->inverter->terms, handle);
	struct written_term term;
	memcpy(&term, ffs_keys_record(&o->inverter->terms, handle), sizeof(term));
	o->info = (struct ffs_term_info){ .doc_freq = term.doc_freq,
					  .postings_start = o->info.postings_end,
					  .postings_end = o->info.postings_end + term.postings_len,
					  .positions_start = o->info.positions_end,
					  .positions_end = o->info.positions_end + term.positions_len };
	if (path.len) {
		o->key.len = 0;
		ffs_buffer_add_bytes(&o->key, path);
		ffs_buffer_add_bytes(&o->key, key);
		key = ffs_buffer_bytes(&o->key);
	}
	if (o->key.failed)
		return;
	if (dictionary->kind == FFS_TERMDICT_FST)
		ffs_fst_writer_add(&dictionary->fst, key);
	ffs_termdict_writer_add(dictionary, key, &o->info);
}

static void write_dictionary(void *context, unsigned lane, uint64_t number)
{
	struct output *o = context;
	const struct batch *batch = &FFS_ITEMS(&o->batches, struct batch)[number];
	if (lane)
		return;
	if (batch->starts_field) {
		ffs_inverted_start_dictionary(&o->writer, batch->field);
		o->info = (struct ffs_term_info){ 0 };
	}
	struct ffs_bytes path = ffs_keys_key(&o->inverter->paths, batch->path);
	for (size_t i = 0; i < batch->count; i++) {
		if (i + LOOK_AHEAD < batch->count)
			ffs_keys_prefetch(&o->inverter->terms, batch->terms[i + LOOK_AHEAD].handle);
		add_to_dictionary(o, path, batch->terms[i].handle);
	}
	if (batch->ends_field)
		ffs_termdict_writer_end(&o->writer.dictionary);
}

static void plan_field(const struct ffs_inverter *inverter, uint32_t field, struct ffs_buffer *batches)
{
	size_t path_count, count, before = batches->len;
	const struct ffs_sorted_key *paths = ffs_keys_of_group(&inverter->paths, field, &path_count);
	for (size_t i = 0; i < path_count; i++) {
		const struct ffs_sorted_key *terms =
			ffs_keys_of_group(&inverter->terms, paths[i].handle, &count);
		for (size_t first = 0; first < count; first += BATCH_TERMS) {
			struct batch batch = { terms + first, (uint32_t)FFS_MIN(count - first, BATCH_TERMS),
					       field, paths[i].handle,
					       .starts_field = batches->len == before };
			ffs_buffer_add(batches, &batch, sizeof(batch));
		}
	}
	if (batches->len > before)
		FFS_ITEMS(batches, struct batch)[FFS_ITEM_COUNT(batches, struct batch) - 1].ends_field = true;
}

static void write_fields(struct output *o, unsigned threads, struct ffs_error *err)
{
	const struct ffs_schema *schema = o->inverter->style->schema;
	const struct batch *batches = FFS_ITEMS(&o->batches, struct batch);
	size_t next = 0;
	ffs_pipeline_start(&o->pipeline, threads, write_dictionary, o);
	for (const struct ffs_field *field = schema->fields; field < schema->fields + schema->count;
	     field++) {
		const uint8_t *fieldnorm_ids = field->fieldnorms ? fieldnorms_of(o, field, err) : NULL;
		if (!ffs_ok(err))
			break;
		ffs_inverted_start_field(&o->writer, field, fieldnorm_ids);
		while (next < FFS_ITEM_COUNT(&o->batches, struct batch) && batches[next].field == field->id) {
			write_postings(o, &batches[next++]);
			ffs_pipeline_submit(&o->pipeline);
			if (threads == 1)
				ffs_pipeline_wait(&o->pipeline, next);
		}
	}
	ffs_pipeline_wait(&o->pipeline, next);
	ffs_pipeline_stop(&o->pipeline);
}

bool ffs_inverter_write(struct ffs_inverter *inverter, const struct ffs_segment_files *files,
			unsigned threads, struct ffs_error *err)
{
	struct output o = { .inverter = inverter };
	for (uint32_t id = 0; id < inverter->style->schema->count; id++)
		plan_field(inverter, id, &o.batches);
	if (ffs_inverted_writer_open(&o.writer, files, err) && ffs_buffer_ok(&o.batches, err))
		write_fields(&o, inverter->terms.count < MANY_TERMS ? 1 : FFS_MIN(threads, 2), err);
	ffs_buffer_ok(&o.key, err);
	ffs_buffer_free(&o.key);
	ffs_buffer_free(&o.batches);
	ffs_buffer_free(&o.fieldnorm_ids);
	return ffs_inverted_writer_end(&o.writer, err);
}
