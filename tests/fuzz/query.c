/*
 * Any bytes as a query: it is refused with a position, or its count, hits and rankings agree with each other.
 */
#include "../unit/check.h"
#include "index/source/source.h"
#include "search/collect/search.h"
#include "support/scratch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct ffs_commit *open_fixture(const char *name)
{

	struct ffs_error err = { 0 };
	struct ffs_source *source =
		ffs_source_open(fixture_path(ffs_bytes_of(name)), &(struct ffs_source_options){ 0 }, &err);
	CHECK(source);
	struct ffs_commit *commit = ffs_source_commit(source, &err);
	ffs_source_close(source);
	return commit;
}

static void check_answers(const struct ffs_searcher *searcher, const struct ffs_query *query)
{
	struct ffs_error err = { 0 };
	struct ffs_search_options options = { 0 }, exhaustive = { .exhaustive = true };
	struct ffs_buffer hits = { 0 }, best = { 0 }, truly_best = { 0 };
	uint64_t count;
	if (!ffs_search_count(query, &options, &count, &err)) {
		CHECK(strstr(err.message, "costs too much"));
		return;
	}
	for (size_t i = 0; i < searcher->count; i++) {
		uint32_t half = searcher->readers[i].segment->info.max_doc / 2;
		CHECK(ffs_search_hits(query, &options, &searcher->readers[i], 0, half, &hits, &err));
		CHECK(ffs_search_hits(query, &options, &searcher->readers[i], half, UINT32_MAX, &hits, &err));
	}
	CHECK(FFS_ITEM_COUNT(&hits, uint32_t) == count);
	CHECK(ffs_search_top(query, &options, 3, &best, &err) &&
	      ffs_search_top(query, &exhaustive, 3, &truly_best, &err));
	CHECK(best.len == truly_best.len && FFS_ITEM_COUNT(&best, struct ffs_ranked) == FFS_MIN(count, 3));
	for (size_t i = 0; i < FFS_MIN(count, 3); i++) {
		struct ffs_ranked one = FFS_ITEMS(&best, struct ffs_ranked)[i],
				  other = FFS_ITEMS(&truly_best, struct ffs_ranked)[i];
		CHECK(one.doc == other.doc && one.score == other.score);
	}
	ffs_buffer_free(&hits);
	ffs_buffer_free(&best);
	ffs_buffer_free(&truly_best);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const names[] = { "demo", "types-small", "json-small" };
	static struct ffs_commit *commits[FFS_COUNT(names)];
	for (size_t i = 0; i < FFS_COUNT(names); i++) {
		if (!commits[i])
			commits[i] = open_fixture(names[i]);
		struct ffs_error err = { 0 };
		struct ffs_query *query = ffs_query_parse(&commits[i]->all, ffs_bytes_at(data, size), &err);
		if (query)
			check_answers(&commits[i]->all, query);
		else
			CHECK(err.status == FFS_INVALID && strncmp(err.message, "position ", 9) == 0);
		ffs_query_free(query);
	}
	return 0;
}
