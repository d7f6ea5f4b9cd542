#include "index/read/commit.h"

#include <stdlib.h>

#include "index/read/catalog.h"

static void start_view(struct ffs_view *view, struct ffs_commit *commit)
{
	view->commit = commit;
	ffs_lazy_init(&view->columns);
	ffs_lazy_init(&view->fields);
}

static void end_view(struct ffs_view *view)
{
	ffs_catalog_free(ffs_lazy_end(&view->columns));
	ffs_catalog_free(ffs_lazy_end(&view->fields));
}

struct ffs_commit *ffs_commit_new(struct ffs_error *err)
{
	struct ffs_commit *commit = ffs_alloc(1, sizeof(*commit), err);
	if (commit) {
		commit->references = 1;
		start_view(&commit->all, commit);
	}
	return commit;
}

bool ffs_commit_add(struct ffs_commit *commit, struct ffs_segment *segment, struct ffs_error *err)
{
	if (!segment)
		return false;
	struct ffs_view *all = &commit->all;
	struct ffs_member member = { segment, all->docs };
	if (!ffs_buffer_reserve(&commit->members, sizeof(member))) {
		ffs_segment_release(segment);
		return ffs_fail_nomem(err);
	}
	ffs_buffer_add(&commit->members, &member, sizeof(member));
	all->members = FFS_ITEMS(&commit->members, struct ffs_member);
	all->count++;
	all->docs += segment->info.max_doc;
	all->deleted += segment->info.deleted;
	return true;
}

void ffs_commit_clear(struct ffs_commit *commit)
{
	struct ffs_view *all = &commit->all;
	while (all->count)
		ffs_segment_release(all->members[--all->count].segment);
	all->docs = all->deleted = commit->members.len = 0;
	ffs_meta_release(commit->meta);
	commit->meta = NULL;
	ffs_buffer_free(&commit->meta_text);
}

bool ffs_commit_seal(struct ffs_commit *commit, struct ffs_error *err)
{
	commit->all.schema = &commit->meta->schema;
	commit->single = ffs_alloc(commit->all.count, sizeof(*commit->single), err);
	for (size_t i = 0; commit->single && i < commit->all.count; i++) {
		struct ffs_single_view *single = &commit->single[i];
		struct ffs_segment *segment = commit->all.members[i].segment;
		single->member.segment = segment;
		single->view = (struct ffs_view){ .schema = commit->all.schema,
						  .members = &single->member,
						  .count = 1,
						  .docs = segment->info.max_doc,
						  .deleted = segment->info.deleted };
		start_view(&single->view, commit);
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
	for (size_t i = 0; commit->single && i < commit->all.count; i++)
		end_view(&commit->single[i].view);
	end_view(&commit->all);
	ffs_commit_clear(commit);
	ffs_buffer_free(&commit->members);
	free(commit->single);
	free(commit);
}

const struct ffs_member *ffs_view_member(const struct ffs_view *view, uint64_t doc)
{
	const struct ffs_member *member = view->members;
	for (size_t count = view->count; count > 1; count -= count / 2)
		member += member[count / 2].first_doc <= doc ? count / 2 : 0;
	return member;
}
