/*
 * usage: pruning SOURCE QUERY...
 * Prints, as key=value lines, how many posting blocks finding each query's top 10 unpacks with and without
 * pruning.
 */
#include <inttypes.h>

#include "../tests/unit/check.h"
#include "index/source/source.h"
#include "search/collect/search.h"

static bool rank_both_ways(const struct ffs_searcher *searcher, const char *text, uint64_t blocks[2],
			   struct ffs_error *err)
{
	struct ffs_query *query = ffs_query_parse(searcher, ffs_bytes_of(text), err);
	struct ffs_buffer ranked[2] = { 0 };
	for (size_t way = 0; way < 2 && ffs_ok(err); way++) {
		struct ffs_search_options options = { .exhaustive = way, .blocks_unpacked = &blocks[way] };
		ffs_search_top(query, &options, 10, &ranked[way], err);
	}
	const struct ffs_ranked *pruned = FFS_ITEMS(&ranked[0], struct ffs_ranked),
				*exhaustive = FFS_ITEMS(&ranked[1], struct ffs_ranked);
	CHECK(!ffs_ok(err) || ranked[0].len == ranked[1].len);
	for (size_t i = 0; ffs_ok(err) && i < FFS_ITEM_COUNT(&ranked[0], struct ffs_ranked); i++)
		CHECK(pruned[i].doc == exhaustive[i].doc && pruned[i].score == exhaustive[i].score);
	ffs_buffer_free(&ranked[0]);
	ffs_buffer_free(&ranked[1]);
	ffs_query_free(query);
	return ffs_ok(err);
}

int main(int argc, char **argv)
{
	CHECK(argc > 1);
	struct ffs_error err = { 0 };
	struct ffs_source *source = ffs_source_open(argv[1], &(struct ffs_source_options){ 0 }, &err);
	uint64_t blocks[2] = { 0 };
	if (source) {
		struct ffs_commit *commit = ffs_source_commit(source, &err);
		for (int i = 2; i < argc && rank_both_ways(&commit->all, argv[i], blocks, &err); i++)
			continue;
		ffs_commit_release(commit);
		ffs_source_close(source);
	}
	if (!ffs_ok(&err)) {
		fprintf(stderr, "pruning: %s\n", err.message);
		return 1;
	}
	printf("pruned_blocks=%" PRIu64 "\nexhaustive_blocks=%" PRIu64 "\n", blocks[0], blocks[1]);
	return 0;
}
