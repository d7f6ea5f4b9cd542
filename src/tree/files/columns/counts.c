/* counts/<a>,<b>,....csv: how many documents have each combination of values. All cores count at the open. */
#include "tree/files/columns/counts.h"

#include <stdlib.h>

#include "base/threads.h"
#include "index/read/shelf.h"
#include "tree/engine/selection.h"

#define DOCS_PER_PART 65536
#define ROWS_PER_PART 8192
/* What the rows, and each thread, may take however full the cache is. */
#define FREE_BYTES ((uint64_t)1 << 20)
#define CHARGE_STEP ((uint64_t)64 << 10)

static bool too_many_rows(struct ffs_error *err)
{
	return ffs_fail(
		err, FFS_LIMIT,
		"the rows do not fit the cache: give a larger --cache, or count buckets or fewer columns");
}

bool ffs_counts_may_hold(const struct ffs_counts *counts, uint64_t bytes, struct ffs_error *err)
{
	return bytes <= FREE_BYTES || bytes - FREE_BYTES <= counts->tree->options.cache || too_many_rows(err);
}

bool ffs_counts_add(struct ffs_counts *counts, struct ffs_bytes values, uint64_t docs, struct ffs_error *err)
{
	if (!ffs_tally_add(&counts->rows, values, docs, err))
		return false;
	uint64_t needed = ffs_tally_bytes(&counts->rows), allowed = FREE_BYTES + counts->charged;
	if (needed <= allowed)
		return true;
	if (!ffs_cache_charge(counts->tree, needed - allowed + CHARGE_STEP))
		return too_many_rows(err);
	counts->charged += needed - allowed + CHARGE_STEP;
	return true;
}

struct pass {
	const struct ffs_text *text;
	const struct ffs_cancel *cancel;
	uint64_t memory; /* for each thread */
	atomic_uint_fast64_t next_part;
	atomic_bool failed;
	struct ffs_error failure; /* under the lock of the counts */
};

struct worker {
	struct ffs_out out; /* first, so that an emitter finds the worker from it */
	struct pass *pass;
	struct ffs_counter *counter;
	struct ffs_segment *segment; /* the counter's */
	struct ffs_buffer docs;
};

/* A batch at a time, since a list of the whole run would not stay in the core's cache. */
static void count_every_document(struct worker *worker, const struct ffs_run *run)
{
	uint32_t docs[FFS_SCAN_BATCH];
	for (uint32_t first = run->first, count; (count = FFS_MIN(run->end - first, FFS_SCAN_BATCH));
	     first += count) {
		ffs_number_docs(docs, first, FFS_SCAN_BATCH);
		if (!ffs_counter_add(worker->counter, docs, count, worker->out.cancel, worker->out.err))
			return;
	}
}

static void count_run(const struct ffs_text *text, struct ffs_run *run, struct ffs_out *out)
{
	struct worker *worker = (struct worker *)out;
	bool all = !text->node.query && !run->alive;
	if (!all && (!ffs_run_docs(text, run, &worker->docs, out) || !worker->docs.len))
		return;
	if (!worker->counter || worker->segment != run->reader->segment) {
		ffs_counter_end(worker->counter, out->err);
		worker->counter = ffs_counter_new(text->state, run->index, worker->pass->memory, out->err);
		worker->segment = run->reader->segment;
	}
	if (worker->counter && all)
		count_every_document(worker, run);
	else if (worker->counter)
		ffs_counter_add(worker->counter, FFS_ITEMS(&worker->docs, uint32_t),
				FFS_ITEM_COUNT(&worker->docs, uint32_t), out->cancel, out->err);
}

static void *count_parts(void *context)
{
	struct pass *pass = context;
	struct ffs_counts *counts = pass->text->state;
	struct ffs_error err = { 0 };
	struct worker worker = { { .text = &(struct ffs_buffer){ 0 },
				   .cancel = pass->cancel,
				   .err = &err,
				   .budget = UINT64_MAX },
				 pass };
	struct ffs_hold hold = { pass->text->node.searcher->commit };
	for (uint64_t part; ffs_ok(&err) && !pass->failed && ffs_may_continue(pass->cancel, &err) &&
			    (part = pass->next_part++) < pass->text->parts;)
		ffs_produce_part(pass->text, part, &worker.out, count_run, &hold, &worker.segment);
	ffs_counter_end(worker.counter, &err);
	ffs_hold_end(&hold);
	ffs_buffer_free(&worker.docs);
	pthread_mutex_lock(&counts->lock);
	pass->failed = !ffs_error_merge(&pass->failure, &err);
	pthread_mutex_unlock(&counts->lock);
	return NULL;
}

static bool count_all(struct ffs_text *text, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	struct ffs_tree *tree = text->node.tree;
	ffs_cut_by_docs(text, DOCS_PER_PART);
	uint64_t threads = FFS_MAX(FFS_MIN(text->parts, tree->options.threads), 1);
	uint64_t share = FFS_MIN(tree->options.cache / 4, 256 * text->node.searcher->docs);
	while (!ffs_cache_charge(tree, share))
		share /= 2;
	struct pass pass = { text, cancel, FREE_BYTES + share / threads };
	ffs_run_parallel(threads, count_parts, &pass);
	ffs_cache_refund(tree, share);
	text->docs_per_part = 0;
	return ffs_error_merge(err, &pass.failure);
}

static bool takes_any(const struct ffs_choice *choice)
{
	for (enum ffs_type type = 0; type < FFS_COLUMN_TYPES; type++)
		if (choice->column->types >> type & 1 && ffs_bucket_takes(&choice->bucket, type))
			return true;
	return false;
}

static bool choose_column(const struct ffs_node *node, struct ffs_bytes name, struct ffs_choice *choice,
			  struct ffs_error *err)
{
	if (ffs_choose_column(node, name, choice, err))
		return true;
	if (err->status == FFS_NOT_FOUND && ffs_schema_find(node->searcher->schema, name)) {
		ffs_error_clear(err);
		ffs_error_set(err, FFS_NOT_FOUND, "%.*s has no column: only what fast/ lists can be counted",
			      (int)name.len, (const char *)name.data);
	}
	return false;
}

static bool choose(const struct ffs_node *node, struct ffs_choice *choice, struct ffs_error *err)
{
	const char *name = choice->heading, *mark = strrchr(name, '@');
	struct ffs_error missing = { 0 };
	if (choose_column(node, ffs_bytes_of(name), choice, &missing) || missing.status != FFS_NOT_FOUND ||
	    !mark || mark == name)
		return ffs_error_merge(err, &missing);
	if (!choose_column(node, ffs_bytes_at(name, (size_t)(mark - name)), choice, err))
		return false;
	return (ffs_bucket_parse(ffs_bytes_of(mark + 1), &choice->bucket) && takes_any(choice)) ||
	       ffs_fail(err, FFS_INVALID,
			"%s: only numbers and dates have buckets, and a bucket's width is like 1000 or 0.5 "
			"for "
			"numbers, and 500ms, 30s, 5m, 1h or 7d for dates: above zero, and below 2^63 or 292 "
			"years",
			name);
}

/* Of two equal keys, a reader of JSON would keep only one. */
static const char *count_heading(const struct ffs_text *text, const struct ffs_counts *counts)
{
	for (size_t i = 0; i < counts->width && text->node.spelling == FFS_JSONL; i++)
		if (strcmp(FFS_ITEMS(&counts->choices, struct ffs_choice)[i].heading, "count") == 0)
			return "_count";
	return "count";
}

static bool open_counts(struct ffs_text *text, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	struct ffs_counts *counts = text->state = ffs_alloc(1, sizeof(*counts), err);
	if (!counts)
		return false;
	*counts = (struct ffs_counts){ text->node.tree, .lock = PTHREAD_MUTEX_INITIALIZER };
	if (!ffs_choose(&text->node, choose, &counts->choices, err))
		return false;
	counts->width = FFS_ITEM_COUNT(&counts->choices, struct ffs_choice);
	if (counts->width > FFS_MAX_COUNTED)
		return ffs_fail(err, FFS_INVALID, "over the limit of %d columns", FFS_MAX_COUNTED);
	if (!ffs_announce_choices(text, &counts->choices, err) || !count_all(text, cancel, err))
		return false;
	ffs_frame_add_column(&text->frame, ffs_bytes_of(count_heading(text, counts)));
	ffs_tally_sort(&counts->rows);
	text->parts = ffs_div_ceil(counts->rows.count, ROWS_PER_PART);
	return true;
}

static void produce_counts(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	const struct ffs_counts *counts = text->state;
	struct ffs_list_resume *resume = FFS_RESUME(struct ffs_list_resume, mark);
	struct ffs_buffer scratch = { 0 };
	uint64_t first = mark->part * ROWS_PER_PART, end = FFS_MIN(first + ROWS_PER_PART, counts->rows.count);
	for (; first + resume->next < end && ffs_ok(out->err) && !ffs_out_pause(out); resume->next++) {
		const struct ffs_tally_entry *row = ffs_tally_at(&counts->rows, first + resume->next);
		struct ffs_bytes values = ffs_bytes_at(row->key, row->len);
		for (size_t i = 0; i < counts->width; i++)
			ffs_cell_counted(out, &FFS_ITEMS(&counts->choices, struct ffs_choice)[i], &values,
					 &scratch);
		ffs_cell_u64(out, row->count);
	}
	ffs_buffer_free(&scratch);
}

static void close_counts(struct ffs_text *text)
{
	struct ffs_counts *counts = text->state;
	ffs_tally_free(&counts->rows);
	ffs_cache_refund(counts->tree, counts->charged);
	ffs_choices_free(&counts->choices);
	pthread_mutex_destroy(&counts->lock);
	free(counts);
}

static const struct ffs_file counts_file = { FFS_TABLE, .open = open_counts, .produce = produce_counts,
					     .close = close_counts };

static bool find_counts(struct ffs_node *node, struct ffs_bytes list, struct ffs_error *err)
{
	return ffs_find_choices(node, list, choose, &counts_file, err);
}

const struct ffs_folder ffs_counts_folder = { .find = find_counts };
