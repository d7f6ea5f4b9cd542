/* Turns the inverter's sorted terms and their occurrences into the four files of the inverted index. */
#include <stdatomic.h>

#include "base/threads.h"
#include "format/postings/fieldnorm.h"
#include "index/build/inverted_writer.h"
#include "index/build/inverter.h"

/* Sorted terms lie all over memory, so an entry is fetched this many terms ahead, and its list half as many.
 */
#define LOOK_AHEAD 16

#define STRETCH 512

/* Fewer tokens are not worth a thread. */
#define MANY_TOKENS 20000

/* A field's terms are gone through twice, side by side. */
enum pass { POSTINGS, FST, PASSES };

struct output {
	struct ffs_inverted_writer writer;
	const struct ffs_inverter *inverter;
	atomic_uint next_pass;
	atomic_bool out_of_memory;
	struct ffs_buffer fieldnorm_ids;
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

static void write_path(struct output *o, enum pass pass, uint32_t path, struct ffs_buffer *key)
{
	const struct ffs_key_table *terms = &o->inverter->terms;
	struct ffs_bytes start = ffs_keys_key(&o->inverter->paths, path);
	if (pass == POSTINGS)
		ffs_inverted_expect(&o->writer, start);
	key->len = 0;
	ffs_buffer_add_bytes(key, start);
	size_t count;
	const struct ffs_sorted_key *sorted = ffs_keys_of_group(terms, path, &count);
	for (size_t i = 0; i < count && !key->failed; i++) {
		if (i + LOOK_AHEAD < count) {
			ffs_keys_prefetch(terms, sorted[i + LOOK_AHEAD].handle);
			const struct ffs_occurrences *soon =
				ffs_keys_record(terms, sorted[i + LOOK_AHEAD / 2].handle);
			if (pass == POSTINGS && soon->list.end != FFS_LONE_WORD)
				ffs_words_prefetch(&o->inverter->pool, soon->list.head);
		}
		key->len = start.len;
		ffs_buffer_add_bytes(key, ffs_keys_key(terms, sorted[i].handle));
		if (key->failed)
			return;
		if (pass == FST) {
			ffs_fst_writer_add(&o->writer.dictionary.fst, ffs_buffer_bytes(key));
			continue;
		}
		replay(o, ffs_keys_record(terms, sorted[i].handle));
		ffs_inverted_end_term(&o->writer, ffs_buffer_bytes(key));
	}
}

static void *run_passes(void *context)
{
	struct output *o = context;
	struct ffs_buffer key = { 0 };
	size_t count;
	const struct ffs_sorted_key *paths =
		ffs_keys_of_group(&o->inverter->paths, o->writer.field->id, &count);
	for (unsigned pass;
	     (pass = o->next_pass++) < (o->writer.dictionary.kind == FFS_TERMDICT_FST ? PASSES : FST);)
		for (size_t i = 0; i < count; i++)
			write_path(o, pass, paths[i].handle, &key);
	if (key.failed)
		o->out_of_memory = true;
	ffs_buffer_free(&key);
	return NULL;
}

static void write_terms(struct output *o, uint64_t tokens, unsigned threads)
{
	ffs_inverted_start_terms(&o->writer, tokens);
	o->next_pass = 0;
	ffs_run_parallel(tokens < MANY_TOKENS ? 1 : FFS_MIN(threads, PASSES), run_passes, o);
	ffs_inverted_end_terms(&o->writer);
}

bool ffs_inverter_write(const struct ffs_inverter *inverter, const struct ffs_segment_files *files,
			unsigned threads, struct ffs_error *err)
{
	struct output o = { .inverter = inverter };
	ffs_inverted_writer_open(&o.writer, files, err);
	for (uint32_t id = 0; id < inverter->style->schema->count && ffs_ok(err); id++) {
		const struct ffs_field *field = &inverter->style->schema->fields[id];
		const uint8_t *fieldnorm_ids = field->fieldnorms ? fieldnorms_of(&o, field, err) : NULL;
		if (!ffs_ok(err))
			break;
		ffs_inverted_start_field(&o.writer, field, fieldnorm_ids);
		if (inverter->fields[id].tokens)
			write_terms(&o, inverter->fields[id].tokens, threads);
		if (o.out_of_memory)
			ffs_error_set(err, FFS_NOMEM, "out of memory");
	}
	ffs_buffer_free(&o.fieldnorm_ids);
	return ffs_inverted_writer_end(&o.writer, err);
}
