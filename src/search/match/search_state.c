/* The memory of one search: what lasts through it, and what lasts for one segment. */
#include <stdlib.h>

#include "search/match/matcher.h"

bool ffs_search_start(struct ffs_search *search, const struct ffs_query *query,
		      const struct ffs_search_options *options, struct ffs_error *err)
{
	*search = (struct ffs_search){
		.query = query, .options = options, .kernels = ffs_kernels(), .err = err
	};
	search->hits = malloc(sizeof(*search->hits));
	search->weights = (struct ffs_bm25 **)ffs_arena_alloc(
		&search->lasting, FFS_ITEM_COUNT(&query->terms, struct ffs_query_term),
		sizeof(struct ffs_bm25 *), err);
	return search->weights && (search->hits || ffs_fail_nomem(err));
}

static void drop_matchers(struct ffs_search *search)
{
	for (size_t i = 0; i < FFS_ITEM_COUNT(&search->columns, struct ffs_column_set); i++)
		ffs_column_set_free(&FFS_ITEMS(&search->columns, struct ffs_column_set)[i]);
	search->columns.len = 0;
	ffs_arena_free(&search->matchers);
}

bool ffs_search_enter(struct ffs_search *search, size_t segment_ord)
{
	drop_matchers(search);
	search->segment_ord = segment_ord;
	search->segment = search->query->searcher->readers[segment_ord].segment;
	return ffs_ok(search->err) && ffs_segment_confirm_docs(search->segment, search->err);
}

bool ffs_search_end(struct ffs_search *search)
{
	if (search->options->blocks_unpacked)
		*search->options->blocks_unpacked += search->blocks_unpacked;
	drop_matchers(search);
	for (size_t i = 0; i < FFS_ITEM_COUNT(&search->workspaces, void *); i++)
		free(FFS_ITEMS(&search->workspaces, void *)[i]);
	ffs_buffer_free(&search->workspaces);
	ffs_buffer_free(&search->columns);
	ffs_buffer_free(&search->starts);
	ffs_buffer_free(&search->positions);
	ffs_buffer_free(&search->anchors[0]);
	ffs_buffer_free(&search->anchors[1]);
	ffs_arena_free(&search->lasting);
	free(search->hits);
	return ffs_ok(search->err);
}

bool ffs_search_continues(struct ffs_search *search)
{
	return ffs_ok(search->err) && ffs_may_continue(search->options->cancel, search->err);
}

bool ffs_search_columns(struct ffs_search *search, struct ffs_bytes name, struct ffs_column_set *set)
{
	if (!ffs_segment_open_columns(search->segment, name, set, search->err))
		return false;
	ffs_buffer_add(&search->columns, set, sizeof(*set));
	if (search->columns.failed)
		ffs_column_set_free(set);
	return ffs_buffer_ok(&search->columns, search->err);
}

void *ffs_matcher_new(struct ffs_search *search, size_t size, const struct ffs_matcher_ops *ops,
		      uint64_t cost)
{
	struct ffs_matcher *m = ffs_arena_alloc(&search->matchers, 1, size, search->err);
	if (m)
		*m = (struct ffs_matcher){ .ops = ops, .search = search, .cost = cost };
	return m;
}
