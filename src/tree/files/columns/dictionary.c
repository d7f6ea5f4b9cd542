/* fast/<column>/dictionary.csv */
#include <stdlib.h>

#include "tree/engine/selection.h"
#include "tree/engine/term_walk.h"
#include "tree/files/files.h"
#include "tree/render/dictionaries.h"

struct tally {
	enum ffs_type type;
	uint32_t *counts; /* by ordinal */
};

struct state {
	struct ffs_term_plan *plan;
	struct tally tallies[];
};

static bool count_values(const struct ffs_column *column, const uint8_t *alive, struct tally *tally,
			 const struct ffs_cancel *cancel, struct ffs_error *err)
{
	struct ffs_column_scan scan;
	tally->counts = ffs_alloc(column->dictionary.count, sizeof(*tally->counts), err);
	if (!tally->counts || !ffs_column_scan_start(&scan, column, 0, column->rows, err))
		return false;
	while (ffs_may_continue(cancel, err) && ffs_column_scan_next(&scan, err) && scan.count) {
		for (size_t i = 0; i < scan.count; i++) {
			if (scan.codes[i] >= column->dictionary.count)
				return ffs_column_has_ordinal(column, scan.codes[i], err);
			tally->counts[scan.codes[i]] += ffs_is_alive(alive, scan.rows[i]);
		}
	}
	return ffs_ok(err);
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
			return count_values(set.columns[i], alive, &state->tallies[segment_ord], cancel, err);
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
	for (size_t i = 0; i < term->holder_count; i++)
		count += state->tallies[term->holders[i]].counts[term->cursors[term->holders[i]].ordinal];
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
	for (size_t i = 0; i < text->node.searcher->count; i++)
		free(state->tallies[i].counts);
	ffs_term_plan_free(state->plan);
	free(state);
}

const struct ffs_file ffs_dictionary_file = { FFS_TABLE, "value,count", .open = open_dictionary,
					      .produce = produce_dictionary, .close = close_dictionary };
