/* fast/<column>/dictionary.csv: a text column's distinct values, and how often each occurs. */
#include <stdlib.h>

#include "io/spill.h"
#include "tree/engine/selection.h"
#include "tree/engine/term_walk.h"
#include "tree/files/files.h"
#include "tree/render/dictionaries.h"

/* Counts of this many bytes are kept however full the cache is. */
#define FREE_BYTES 4096
/* Those that do not fit are made this many at a time, at the least, in a pass over the column for each. */
#define LEAST_WINDOW_BYTES (1U << 20)

struct tally {
	enum ffs_type type;
	const uint32_t *counts; /* by ordinal */
	uint64_t terms;
	struct ffs_spill storage;
	uint64_t charged;
};

struct state {
	struct ffs_term_plan *plan;
	struct tally tallies[];
};

/* Damage to one of the two numbers then costs neither time nor room. */
static uint64_t used_terms(const struct ffs_column *column)
{
	return FFS_MIN(column->dictionary.count, FFS_MIN(column->values.max, UINT32_MAX) + 1);
}

/* Appends the counts of `count` ordinals from `first` on. */
static bool count_window(const struct ffs_column *column, const uint8_t *alive, uint64_t first, size_t count,
			 struct ffs_buffer *list, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	struct ffs_column_scan scan;
	uint32_t *counts = (uint32_t *)(void *)ffs_buffer_reserve(list, count * sizeof(*counts));
	if (!counts)
		return ffs_fail_nomem(err);
	memset(counts, 0, count * sizeof(*counts));
	list->len += count * sizeof(*counts);
	if (!ffs_column_scan_start(&scan, column, 0, column->rows, err))
		return false;
	while (ffs_may_continue(cancel, err) && ffs_column_scan_next(&scan, err) && scan.count) {
		for (size_t i = 0; i < scan.count; i++) {
			if (scan.codes[i] - first < count)
				counts[scan.codes[i] - first] += ffs_is_alive(alive, scan.rows[i]);
			else if (scan.codes[i] >= used_terms(column))
				return ffs_column_has_ordinal(column, scan.codes[i], err) &&
				       ffs_corrupt(column->values.bytes, err,
						   "a value lies outside its column's bounds");
		}
	}
	return ffs_ok(err);
}

static bool no_room(struct ffs_error *err)
{
	return ffs_fail(err, FFS_LIMIT,
			"the counts fit neither the cache nor a file in $TMPDIR: give a larger --cache");
}

static bool count_values(struct ffs_tree *tree, const struct ffs_column *column, const uint8_t *alive,
			 struct tally *tally, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	uint64_t terms = tally->terms = used_terms(column), first = 0;
	uint64_t bytes = terms * sizeof(*tally->counts);
	for (tally->charged = bytes > FREE_BYTES ? bytes : 0; !ffs_cache_charge(tree, tally->charged);)
		tally->charged /= 2;
	bool fits = bytes <= FFS_MAX(tally->charged, FREE_BYTES);
	uint64_t window = FFS_MAX(tally->charged, LEAST_WINDOW_BYTES) / sizeof(*tally->counts);
	do {
		if (!count_window(column, alive, first, FFS_MIN(window, terms - first),
				  &tally->storage.buffer, cancel, err))
			return false;
		if (!fits && !ffs_spill_out(&tally->storage))
			return no_room(err);
	} while ((first += window) < terms);
	if (!fits) {
		ffs_cache_refund(tree, tally->charged);
		tally->charged = 0;
	}
	tally->counts = ffs_spill_finish(&tally->storage);
	return tally->counts || no_room(err);
}

static bool open_segment(const struct ffs_node *node, size_t segment_ord, struct state *state,
			 const struct ffs_cancel *cancel, struct ffs_error *err)
{
	struct ffs_column_set set;
	const uint8_t *alive;
	if (!ffs_node_columns(node, segment_ord, &set, err) ||
	    !ffs_shown_docs(node, node->searcher->readers[segment_ord].segment, &alive, err))
		return false;
	for (size_t i = 0; i < set.count; i++) {
		if (ffs_type_is_text(set.columns[i]->type)) {
			state->plan->dicts[segment_ord] =
				ffs_termdict_of_sstable(&set.columns[i]->dictionary);
			state->tallies[segment_ord].type =
				ffs_shown_type(node->named->field, set.columns[i]->type);
			return count_values(node->tree, set.columns[i], alive, &state->tallies[segment_ord],
					    cancel, err);
		}
	}
	return true;
}

static bool open_dictionary(struct ffs_text *text, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	size_t count = text->node.searcher->count;
	struct state *state = text->state =
		ffs_alloc(1, sizeof(*state) + count * sizeof(*state->tallies), err);
	if (!state)
		return false;
	state->plan = ffs_term_plan_new(count, ffs_bytes_at(NULL, 0), err);
	bool ok = state->plan != NULL;
	for (size_t i = 0; ok && i < count; i++)
		ok = open_segment(&text->node, i, state, cancel, err);
	if (!ok || !ffs_term_plan_cut(state->plan, err))
		return false;
	text->parts = ffs_term_plan_parts(state->plan);
	return true;
}

static void add_row(const struct ffs_text *text, const struct ffs_term_merge *term, struct ffs_out *out)
{
	const struct state *state = text->state;
	uint64_t count = 0;
	for (size_t i = 0; i < term->holder_count; i++) {
		const struct tally *tally = &state->tallies[term->holders[i]];
		uint64_t ordinal = term->cursors[term->holders[i]].ordinal;
		count += ordinal < tally->terms ? tally->counts[ordinal] : 0;
	}
	if (count) {
		ffs_cell_value(out, &(struct ffs_value){ .type = state->tallies[term->holders[0]].type,
							 .bytes = ffs_buffer_bytes(&term->key) });
		ffs_cell_u64(out, count);
	}
}

static void produce_dictionary(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	const struct state *state = text->state;
	ffs_produce_terms(text, state->plan, mark, out, add_row);
}

static void close_dictionary(struct ffs_text *text)
{
	struct state *state = text->state;
	for (size_t i = 0; i < text->node.searcher->count; i++) {
		ffs_spill_free(&state->tallies[i].storage);
		ffs_cache_refund(text->node.tree, state->tallies[i].charged);
	}
	ffs_term_plan_free(state->plan);
	free(state);
}

const struct ffs_file ffs_dictionary_file = { FFS_TABLE, "value,count", .open = open_dictionary,
					      .produce = produce_dictionary, .close = close_dictionary };
