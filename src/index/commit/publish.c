/*
 * The commit. A tantivy writer that was dropped frees the lock before its last merge has replaced meta.json,
 * so the lock is not enough: the commit is made again if that file changes under it.
 */
#include "index/commit/publish.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/threads.h"
#include "index/commit/managed.h"
#include "index/commit/replacement.h"
#include "io/files.h"

#define MAX_ATTEMPTS 5
/* An older temporary file of tantivy's is taken for a dead process's. */
#define TEMPORARY_SECONDS 5

struct publication {
	struct ffs_transaction *transaction;
	struct ffs_workspace *workspace;
	struct ffs_replacement list, meta;
	bool moved; /* the new files are in the index's folder */

	/* Of one attempt. */
	struct ffs_meta *base;
	struct ffs_live before, after;
	struct ffs_managed managed;
	struct ffs_buffer unwanted;
};

static void wait_for_temporary(void *context, const char *name)
{
	struct stat status;
	if (strncmp(name, ".tmp", 4) != 0 || strlen(name) != strlen(".tmpXXXXXX"))
		return;
	for (uint64_t deadline = ffs_now_ms() + TEMPORARY_SECONDS * UINT64_C(1000);
	     fstatat(*(const int *)context, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	     llabs((long long)time(NULL) - status.st_mtime) <= TEMPORARY_SECONDS && ffs_now_ms() < deadline;)
		usleep(2000);
}

/* tantivy writes its next meta.json under a temporary name, and renames it once it is synced. */
static bool let_tantivy_finish(const struct publication *p, struct ffs_error *err)
{
	return ffs_folder_scan(p->workspace->index, wait_for_temporary, &p->workspace->index, err);
}

static bool read_base(struct publication *p, struct ffs_error *err)
{
	const struct ffs_transaction *t = p->transaction;
	if (!ffs_replacement_read(&p->meta, err))
		return false;
	if (t->options.base)
		p->base = ffs_meta_retain(t->options.base);
	else if (p->meta.existed)
		p->base = ffs_target_parse(t->target, &p->meta.previous, err);
	return ffs_ok(err) &&
	       (!t->target || ffs_target_still_fits(t->target, p->workspace->index, p->base, err)) &&
	       (!p->base || ffs_live_init(&p->before, p->base->segments, p->base->segment_count, err));
}

/* Without segments, nothing else tells what release an index was made for, or was of until now. */
static bool remember_release(const struct publication *p, struct ffs_error *err)
{
	if (p->after.count)
		return true;
	const struct ffs_target *target = p->transaction->target;
	struct ffs_segment_style style = target ? target->style : (struct ffs_segment_style){ 0 };
	struct ffs_error unreadable = { 0 };
	if (!target && p->base && !ffs_style_learn(&style, p->workspace->index, p->base, NULL, &unreadable))
		return !ffs_is_shortage(&unreadable) || ffs_error_merge(err, &unreadable);
	return style.dialect.assumed || !style.dialect.release.format ||
	       ffs_release_remember(p->workspace->index, ffs_buffer_bytes(&p->meta.next),
				    style.dialect.release.minor, err);
}

static bool stage_meta(struct publication *p, struct ffs_error *err)
{
	struct ffs_buffer segments = { 0 };
	struct json_object *meta = ffs_apply_changes(p->transaction, p->base, &segments, err);
	bool ok = meta &&
		  ffs_live_init(&p->after, FFS_ITEMS(&segments, struct ffs_segment_meta),
				FFS_ITEM_COUNT(&segments, struct ffs_segment_meta), err) &&
		  ffs_replacement_stage(&p->meta, meta, err) && remember_release(p, err);
	json_object_put(meta);
	ffs_buffer_free(&segments);
	return ok;
}

static bool stage_list(struct publication *p, const struct ffs_live *live, struct ffs_error *err)
{
	ffs_managed_free(&p->managed);
	if (!ffs_replacement_read(&p->list, err) ||
	    !ffs_managed_read(&p->managed, p->workspace->index, p->list.existed ? &p->list.previous : NULL,
			      p->transaction->options.mend, err))
		return false;
	struct json_object *list = ffs_managed_list(&p->managed, live, p->transaction, err);
	bool ok = list && ffs_replacement_stage(&p->list, list, err);
	json_object_put(list);
	return ok;
}

static void add_name(struct ffs_buffer *names, const char *name)
{
	if (name[0])
		ffs_buffer_add(names, name, strlen(name) + 1);
}

/* Writes down all that is to go again, whether the commit happens or not. */
static bool announce(struct publication *p, struct ffs_error *err)
{
	const struct ffs_transaction *t = p->transaction;
	const struct ffs_change *changes = FFS_ITEMS(&t->changes, struct ffs_change);
	ffs_buffer_add_bytes(&p->unwanted, ffs_buffer_bytes(&t->unwanted));
	ffs_managed_find_forgotten(&p->managed, p->workspace->index, &p->before,
				   t->options.keep_files || t->options.base || !p->base ? NULL
											: &p->unwanted);
	for (size_t i = 0; i < FFS_ITEM_COUNT(&t->changes, struct ffs_change); i++) {
		char name[FFS_FILE_NAME_SIZE];
		for (enum ffs_component c = 0;
		     changes[i].old.id[0] && !t->options.keep_files && c < FFS_COMPONENTS; c++) {
			ffs_segment_file_name(&changes[i].old, c, name);
			add_name(&p->unwanted, name);
		}
		ffs_change_new_file(&changes[i], FFS_DEL, name);
		add_name(&p->unwanted, name);
		ffs_change_new_file(&changes[i], FFS_TERM, name);
		if (name[0] && !ffs_workspace_announce(p->workspace, changes[i].next.id, err))
			return false;
	}
	return ffs_buffer_ok(&p->unwanted, err) &&
	       ffs_workspace_condemn(p->workspace, ffs_buffer_bytes(&p->unwanted), err) &&
	       ffs_sync(p->workspace->dir, "a folder in .fastfs", err);
}

static bool sync_index(const struct publication *p, struct ffs_error *err)
{
	return fsync(p->workspace->index) == 0 ||
	       ffs_fail_system(err, errno, "cannot sync the index's folder");
}

static bool move_files(struct publication *p, struct ffs_error *err)
{
	const struct ffs_change *changes = FFS_ITEMS(&p->transaction->changes, struct ffs_change);
	size_t count = p->moved ? 0 : FFS_ITEM_COUNT(&p->transaction->changes, struct ffs_change);
	for (size_t i = 0; i < count * FFS_COMPONENTS; i++) {
		char name[FFS_FILE_NAME_SIZE];
		ffs_change_new_file(&changes[i / FFS_COMPONENTS], i % FFS_COMPONENTS, name);
		if (!name[0])
			continue;
		if (ffs_live_needs(&p->before, name))
			return ffs_fail_system(err, ESTALE, "another writer has made %s meanwhile", name);
		if (renameat(p->workspace->dir, name, p->workspace->index, name) != 0)
			return ffs_fail_system(err, errno, "cannot put %s in place", name);
	}
	p->moved = true;
	return sync_index(p, err);
}

/* False without an error if another's meta.json came before or after it, and is now in place. */
static bool swap_meta(struct publication *p, struct ffs_error *err)
{
	for (size_t i = 0; i < p->managed.files.count; i++)
		wait_for_temporary(&p->workspace->index, p->managed.files.names[i]);
	if (!ffs_replacement_stands(&p->meta, err) || !ffs_replacement_swap(&p->meta, err))
		return false;
	if (!ffs_replacement_displaced_previous(&p->meta, err)) {
		if (ffs_ok(err) && !ffs_replacement_undo(&p->meta))
			ffs_error_set_system(err, errno, "cannot put back the commit of another writer");
		return false;
	}
	if (sync_index(p, err) && let_tantivy_finish(p, err) && ffs_replacement_stands(&p->meta, err))
		return true;
	p->meta.swapped &= !ffs_ok(err);
	return false;
}

static bool has_work(const struct publication *p)
{
	const struct ffs_transaction *t = p->transaction;
	return t->changes.len || t->unwanted.len || t->options.mend || t->options.base || !p->base;
}

static void end_attempt(struct publication *p)
{
	ffs_meta_release(p->base);
	free(p->before.segments);
	free(p->after.segments);
	ffs_managed_free(&p->managed);
	ffs_buffer_free(&p->unwanted);
	p->base = NULL;
	p->before = p->after = (struct ffs_live){ 0 };
}

/* Nothing here can fail the commit, which has happened. */
static void tidy(struct publication *p)
{
	struct ffs_error ignored = { 0 };
	ffs_managed_remember(&p->managed, p->transaction);
	p->transaction->left_files = !ffs_workspace_remove_needless(p->workspace, &p->after);
	if (p->unwanted.len && stage_list(p, &p->after, &ignored))
		ffs_replacement_swap(&p->list, &ignored);
	if (!p->transaction->left_files)
		ffs_workspace_empty(p->workspace);
}

/* False without an error if it must be made again. */
static bool attempt(struct publication *p, struct ffs_error *err)
{
	if (!read_base(p, err))
		return false;
	if (!has_work(p))
		return true;
	/* An index whose segments stay as they are keeps its meta.json, byte for byte. */
	bool commits = p->transaction->changes.len || p->transaction->options.base || !p->base;
	if (!(commits ? stage_meta(p, err)
		      : ffs_live_init(&p->after, p->before.segments, p->before.count, err)) ||
	    !stage_list(p, &p->before, err) || !announce(p, err) || !ffs_replacement_swap(&p->list, err) ||
	    !sync_index(p, err) ||
	    !(commits ? move_files(p, err) && swap_meta(p, err) : ffs_replacement_stands(&p->meta, err)))
		return false;
	tidy(p);
	return true;
}

bool ffs_publish(struct ffs_transaction *transaction, struct ffs_error *err)
{
	struct ffs_workspace *workspace = &transaction->workspace;
	struct publication p = {
		.transaction = transaction,
		.workspace = workspace,
		.list = { .workspace = workspace, .name = FFS_MANAGED_FILE, .staged = "managed.next" },
		.meta = { .workspace = workspace, .name = FFS_META_FILE, .staged = "meta.next" },
	};
	for (unsigned attempts = 1; !attempt(&p, err) && ffs_ok(err); attempts++) {
		end_attempt(&p);
		p.list.swapped = false;
		if (attempts == MAX_ATTEMPTS)
			ffs_error_set_system(err, ESTALE,
					     "a writer without the lock keeps replacing " FFS_META_FILE);
	}
	if (!ffs_ok(err) && !ffs_replacement_undo(&p.meta))
		ffs_error_prefix(err, "the change is in the index, but may not survive a power cut");
	else if (!ffs_ok(err))
		ffs_replacement_undo(&p.list);
	if (!ffs_ok(err))
		ffs_workspace_clear(workspace);
	end_attempt(&p);
	ffs_replacement_free(&p.list);
	ffs_replacement_free(&p.meta);
	return ffs_ok(err);
}
