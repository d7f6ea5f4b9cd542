/* Building a commit from segments, and its lifetime. */
#include "index/read/commit.h"

#include <assert.h>
#include <stdlib.h>

struct ffs_commit *ffs_commit_new(struct ffs_error *err)
{
	struct ffs_commit *commit = ffs_alloc(1, sizeof(*commit), err);
	if (commit) {
		commit->references = 1;
		commit->all.commit = commit;
		ffs_lazy_init(&commit->analyzers);
	}
	return commit;
}

bool ffs_commit_add(struct ffs_commit *commit, struct ffs_segment *segment, struct ffs_error *err)
{
	if (!segment)
		return false;
	assert(!commit->single);
	struct ffs_searcher *all = &commit->all;
	struct ffs_segment_reader reader = { segment, all->docs };
	if (!ffs_buffer_reserve(&commit->readers, sizeof(reader))) {
		ffs_segment_release(segment);
		return ffs_fail_nomem(err);
	}
	ffs_buffer_add(&commit->readers, &reader, sizeof(reader));
	all->readers = FFS_ITEMS(&commit->readers, struct ffs_segment_reader);
	all->count++;
	all->docs += segment->info.max_doc;
	all->deleted += segment->info.deleted;
	return true;
}

void ffs_commit_clear(struct ffs_commit *commit)
{
	struct ffs_searcher *all = &commit->all;
	while (all->count)
		ffs_segment_release(all->readers[--all->count].segment);
	all->docs = all->deleted = commit->readers.len = 0;
	ffs_meta_release(commit->meta);
	commit->meta = NULL;
	ffs_buffer_free(&commit->meta_text);
	ffs_buffer_free(&commit->left_out);
	ffs_metastore_free(&commit->splits);
}

bool ffs_commit_seal(struct ffs_commit *commit, struct ffs_error *err)
{
	commit->all.schema = &commit->meta->schema;
	commit->single = ffs_alloc(commit->all.count, sizeof(*commit->single), err);
	for (size_t i = 0; commit->single && i < commit->all.count; i++) {
		struct ffs_single_searcher *single = &commit->single[i];
		struct ffs_segment *segment = commit->all.readers[i].segment;
		single->reader.segment = segment;
		single->searcher = (struct ffs_searcher){ .commit = commit,
							  .schema = commit->all.schema,
							  .readers = &single->reader,
							  .count = 1,
							  .docs = segment->info.max_doc,
							  .deleted = segment->info.deleted };
	}
	return commit->single != NULL;
}

struct ffs_commit *ffs_commit_retain(struct ffs_commit *commit)
{
	commit->references++;
	return commit;
}

void ffs_commit_release(struct ffs_commit *commit)
{
	if (!commit || --commit->references)
		return;
	free(ffs_lazy_end(&commit->analyzers));
	ffs_commit_clear(commit);
	ffs_buffer_free(&commit->readers);
	free(commit->single);
	free(commit);
}

const struct ffs_segment_reader *ffs_searcher_locate(const struct ffs_searcher *searcher, uint64_t doc)
{
	const struct ffs_segment_reader *reader = searcher->readers;
	for (size_t count = searcher->count; count > 1; count -= count / 2)
		reader += reader[count / 2].first_doc <= doc ? count / 2 : 0;
	return reader;
}
