/* Writes the new inverted index: for each field its fieldnorms, then each term with the parts' postings. */
#include <stdlib.h>

#include "format/postings/fieldnorm.h"
#include "index/build/inverted_writer.h"
#include "index/build/pipeline.h"
#include "index/merge/gaps.h"
#include "index/merge/job.h"
#include "index/read/inverted.h"
#include "index/read/term_merge.h"

/* Keys go in batches to a spare thread, which builds the FST meanwhile. */
#define BATCHES 4
#define BATCH_BYTES (32U << 10)
#define BYTES_PER_STEP (1U << 20)

/* A posting that waits to be sorted. */
struct waiting {
	uint32_t doc, tf;
	uint64_t first_gap;
};

struct merger {
	struct ffs_inverted_writer writer;
	struct ffs_merge_job *job;
	const struct ffs_merge_parts *parts;
	struct ffs_inverted *inverted; /* for each part */
	struct ffs_scratch fieldnorm_ids;
	bool has_dictionaries;
	uint64_t untold; /* bytes that are done */

	struct ffs_postings postings;
	struct ffs_gaps gaps;
	struct ffs_buffer waiting, waiting_gaps;

	struct ffs_pipeline pipeline;
	struct ffs_buffer batches[BATCHES]; /* each key after its length as a u32 */
	uint64_t filling;
};

static void build_fst(void *context, unsigned lane, uint64_t number)
{
	struct merger *m = context;
	const struct ffs_buffer *batch = &m->batches[number % BATCHES];
	for (size_t at = 0; !lane && !batch->failed && at < batch->len;) {
		struct ffs_bytes key = ffs_bytes_at(batch->data + at + 4, ffs_load_u32(batch->data + at));
		ffs_fst_writer_add(&m->writer.dictionary.fst, key);
		at += 4 + key.len;
	}
}

static bool submit_keys(struct merger *m, struct ffs_error *err)
{
	bool ok = ffs_buffer_ok(&m->batches[m->filling % BATCHES], err);
	ffs_pipeline_submit(&m->pipeline);
	if (++m->filling >= BATCHES)
		ffs_pipeline_wait(&m->pipeline, m->filling - BATCHES + 1);
	m->batches[m->filling % BATCHES].len = 0;
	return ok;
}

static void add_key(struct merger *m, struct ffs_bytes key, struct ffs_error *err)
{
	struct ffs_buffer *batch = &m->batches[m->filling % BATCHES];
	ffs_write_uint(batch, key.len, 4);
	ffs_buffer_add_bytes(batch, key);
	if (batch->len >= BATCH_BYTES)
		submit_keys(m, err);
}

/* Returns how many position gaps the block has. */
static uint64_t add_whole_block(struct merger *m, uint32_t base)
{
	struct ffs_postings *p = &m->postings;
	uint64_t gaps = 0;
	for (uint32_t i = 0; i < p->count; i++) {
		p->docs[i] += base;
		gaps += p->tfs[i];
	}
	ffs_postings_writer_add_many(&m->writer.postings, p->docs, p->tfs, p->count);
	return gaps;
}

static bool add_mapped_block(struct merger *m, const uint32_t *new_docs, struct ffs_error *err)
{
	const struct ffs_postings *p = &m->postings;
	struct ffs_positions_writer *positions = m->job->interleaved ? NULL : &m->writer.positions;
	struct ffs_buffer *waiting_gaps = m->job->interleaved ? &m->waiting_gaps : NULL;
	uint64_t run = 0; /* gaps of documents that stay, and that are not copied yet */
	for (uint32_t i = 0; i < p->count; i++) {
		uint32_t doc = new_docs[p->docs[i]], gaps = m->writer.with_positions ? p->tfs[i] : 0;
		if (doc == FFS_DROPPED) {
			if (!ffs_gaps_copy(&m->gaps, run, positions, waiting_gaps, err) ||
			    !ffs_gaps_copy(&m->gaps, gaps, NULL, NULL, err))
				return false;
			run = 0;
			continue;
		}
		if (waiting_gaps)
			ffs_buffer_add(&m->waiting,
				       &(struct waiting){ doc, p->tfs[i],
							  FFS_ITEM_COUNT(waiting_gaps, uint32_t) + run },
				       sizeof(struct waiting));
		else
			ffs_postings_writer_add(&m->writer.postings, doc, p->tfs[i]);
		run += gaps;
	}
	return ffs_gaps_copy(&m->gaps, run, positions, waiting_gaps, err);
}

static bool add_postings(struct merger *m, size_t index, const struct ffs_term_cursor *cursor,
			 struct ffs_error *err)
{
	const struct ffs_merge_part *part = &m->parts->parts[index];
	struct ffs_postings *p = &m->postings;
	struct ffs_term_info info;
	uint64_t gaps = 0;
	m->gaps.used = 0;
	if (!ffs_term_cursor_info(cursor, &info, err) ||
	    !ffs_inverted_postings(&m->inverted[index], &info, p, err) ||
	    (m->writer.with_positions &&
	     !ffs_inverted_positions(&m->inverted[index], &info, &m->gaps.positions, err)))
		return false;
	m->untold += info.postings_end - info.postings_start + info.positions_end - info.positions_start;
	while (p->count) {
		bool last = !p->packed;
		if (!ffs_postings_unpack(p, err))
			return false;
		if (!m->writer.counted)
			memset(p->tfs, 0, p->count * sizeof(*p->tfs));
		if (!part->new_docs)
			gaps += add_whole_block(m, part->base);
		else if (!add_mapped_block(m, part->new_docs, err))
			return false;
		if (last || !ffs_postings_next_block(p, err))
			break;
	}
	return ffs_ok(err) &&
	       (!m->writer.with_positions || ffs_gaps_copy(&m->gaps, gaps, &m->writer.positions, NULL, err));
}

static int by_doc(const void *a, const void *b)
{
	uint32_t left = ((const struct waiting *)a)->doc, right = ((const struct waiting *)b)->doc;
	return (left > right) - (left < right);
}

static bool add_waiting(struct merger *m, struct ffs_error *err)
{
	struct waiting *waiting = FFS_ITEMS(&m->waiting, struct waiting);
	size_t count = FFS_ITEM_COUNT(&m->waiting, struct waiting);
	if (!ffs_buffer_ok(&m->waiting, err) || !ffs_buffer_ok(&m->waiting_gaps, err))
		return false;
	if (count)
		qsort(waiting, count, sizeof(*waiting), by_doc);
	for (size_t i = 0; i < count; i++) {
		ffs_postings_writer_add(&m->writer.postings, waiting[i].doc, waiting[i].tf);
		if (m->writer.with_positions && waiting[i].tf)
			ffs_positions_writer_add_many(
				&m->writer.positions,
				FFS_ITEMS(&m->waiting_gaps, uint32_t) + waiting[i].first_gap, waiting[i].tf);
	}
	m->waiting.len = m->waiting_gaps.len = 0;
	return true;
}

static bool tell_progress(struct merger *m, struct ffs_error *err)
{
	uint64_t bytes = m->untold;
	m->untold = 0;
	return ffs_sink_ok(&m->writer.files[FFS_IDX].out, err) && ffs_merge_job_advance(m->job, bytes, err);
}

static bool add_term(struct merger *m, const struct ffs_term_merge *terms, struct ffs_error *err)
{
	struct ffs_bytes key = ffs_buffer_bytes(&terms->key);
	ffs_inverted_expect(&m->writer, key);
	for (size_t i = 0; i < terms->holder_count; i++)
		if (!add_postings(m, terms->holders[i], &terms->cursors[terms->holders[i]], err))
			return false;
	if (m->job->interleaved && !add_waiting(m, err))
		return false;
	if (m->writer.postings.doc_freq) {
		ffs_termdict_writer_add(&m->writer.dictionary, key, ffs_inverted_end_term(&m->writer));
		if (m->writer.dictionary.kind == FFS_TERMDICT_FST)
			add_key(m, key, err);
	}
	return m->untold < BYTES_PER_STEP ? ffs_ok(err) : tell_progress(m, err);
}

/* Where documents are dropped it is an estimate, and the same as tantivy's, since scores depend on it. */
static uint64_t count_tokens(const struct ffs_merge_part *part, uint64_t all, const uint8_t *fieldnorm_ids)
{
	uint32_t max_doc = part->segment->info.max_doc;
	if (!part->alive)
		return all;
	if (!fieldnorm_ids)
		return (uint64_t)FFS_MIN((double)all * ((double)part->docs / max_doc), 0x1p63);
	uint64_t tokens = 0;
	for (uint32_t doc = 0; doc < max_doc; doc++)
		tokens += ffs_is_alive(part->alive, doc) ? ffs_fieldnorm_length(fieldnorm_ids[doc]) : 0;
	return tokens;
}

static void move_fieldnorms(const struct ffs_merge_part *part, const uint8_t *old, uint8_t *ids)
{
	if (old && !part->new_docs) {
		memcpy(ids + part->base, old, part->docs);
		return;
	}
	for (uint32_t doc = 0; doc < part->segment->info.max_doc; doc++)
		if (ffs_is_alive(part->alive, doc))
			ids[ffs_new_doc(part, doc)] = old ? old[doc] : 0;
}

/* False without an error if the field gets no dictionary. */
static bool start_field(struct merger *m, const struct ffs_field *field, struct ffs_termdict *dictionaries,
			struct ffs_error *err)
{
	uint8_t *ids = field->fieldnorms ? ffs_scratch_fit(&m->fieldnorm_ids, &m->job->scratch,
							   m->job->files.info.max_doc, err)
					 : NULL;
	uint64_t tokens = 0;
	for (size_t i = 0; i < m->parts->count && ffs_ok(err); i++) {
		const struct ffs_merge_part *part = &m->parts->parts[i];
		const uint8_t *old;
		if (!ffs_inverted_open(&m->inverted[i], part->segment, field, err) ||
		    !ffs_inverted_load(&m->inverted[i], err) ||
		    !ffs_segment_fieldnorms(part->segment, field, &old, err))
			return false;
		dictionaries[i] = m->inverted[i].terms;
		tokens += count_tokens(part, m->inverted[i].total_tokens, old);
		if (ids)
			move_fieldnorms(part, old, ids);
	}
	if (!ffs_ok(err))
		return false;
	ffs_inverted_start_field(&m->writer, field, ids);
	if (m->has_dictionaries) {
		ffs_inverted_start_postings(&m->writer, tokens);
		ffs_inverted_start_dictionary(&m->writer, field->id);
	}
	return m->has_dictionaries;
}

static void merge_field(struct merger *m, const struct ffs_field *field, struct ffs_error *err)
{
	const struct ffs_merge_job *job = m->job;
	m->parts = job->rebuilt_fields && job->rebuilt_fields[field->id].terms ? &job->rebuilt : &job->old;
	m->inverted = ffs_alloc(m->parts->count, sizeof(*m->inverted), err);
	struct ffs_termdict *dictionaries = ffs_alloc(m->parts->count, sizeof(*dictionaries), err);
	if (m->inverted && dictionaries && start_field(m, field, dictionaries, err)) {
		struct ffs_term_merge terms;
		bool ok = ffs_term_merge_init(&terms, dictionaries, m->parts->count, ffs_bytes_of(""), err) &&
			  ffs_term_merge_seek(&terms, ffs_bytes_of(""), err);
		while (ok && terms.holder_count)
			ok = add_term(m, &terms, err) && ffs_term_merge_next(&terms, err);
		ffs_term_merge_free(&terms);
		submit_keys(m, err);
		ffs_pipeline_wait(&m->pipeline, m->filling);
		ffs_termdict_writer_end(&m->writer.dictionary);
		tell_progress(m, err);
	}
	free(dictionaries);
	free(m->inverted);
}

/* Without any, nothing may tell which kind the index is meant for, and even an empty one would decide it. */
static bool has_dictionaries(const struct ffs_merge_parts *parts, struct ffs_error *err)
{
	for (size_t i = 0; i < parts->count && ffs_ok(err); i++) {
		const struct ffs_composite *fields =
			ffs_segment_composite(parts->parts[i].segment, FFS_TERM, err);
		if (fields && fields->count)
			return true;
	}
	return false;
}

bool ffs_merge_postings(struct ffs_merge_job *job, struct ffs_error *err)
{
	const struct ffs_schema *schema = job->files.style->schema;
	struct merger m = { .job = job,
			    .has_dictionaries = has_dictionaries(&job->old, err) ||
						has_dictionaries(&job->rebuilt, err) };
	ffs_pipeline_start(&m.pipeline, FFS_MIN(job->threads, 2), build_fst, &m);
	ffs_inverted_writer_open(&m.writer, &job->files, err);
	for (uint32_t id = 0; id < schema->count && ffs_ok(err); id++)
		if (schema->fields[id].indexed)
			merge_field(&m, &schema->fields[id], err);
	ffs_pipeline_stop(&m.pipeline);
	for (size_t i = 0; i < BATCHES; i++)
		ffs_buffer_free(&m.batches[i]);
	ffs_buffer_free(&m.waiting);
	ffs_buffer_free(&m.waiting_gaps);
	ffs_scratch_free(&m.fieldnorm_ids);
	return ffs_inverted_writer_end(&m.writer, err);
}
