/* The names and attributes in ingest/. The kernel caches none of them. */
#include "fuse/drops.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "ingest/destination.h"
#include "io/files.h"

/* cp writes this much at a time. */
#define WRITE_BYTES (1 << 20)

static struct ffs_inode *inode_of(fuse_req_t request, fuse_ino_t id)
{
	return ffs_inode_of(fuse_req_userdata(request), id);
}

static bool is_drop_folder(fuse_req_t request, fuse_ino_t id)
{
	return ffs_drop_folder_of(request)->drops &&
	       ffs_is_drop_folder(fuse_req_userdata(request), inode_of(request, id)->number);
}

bool ffs_may_drop_into(fuse_req_t request, fuse_ino_t parent)
{
	bool allowed = ffs_drop_folder_of(request)->writable && is_drop_folder(request, parent);
	if (!allowed)
		fuse_reply_err(request, EROFS);
	return allowed;
}

void ffs_reply_drop_failure(fuse_req_t request, fuse_ino_t id, const char *name, const struct ffs_error *err)
{
	if (ffs_is_missing(err))
		fuse_reply_err(request, ENOENT);
	else
		ffs_reply_failure(request, inode_of(request, id), name, err);
}

static void send_reply(void *request, int number)
{
	fuse_reply_err(request, number);
}

struct ffs_drop_reply ffs_drop_reply_to(fuse_req_t request)
{
	return (struct ffs_drop_reply){ send_reply, request };
}

static void present(struct stat *status, const struct ffs_inode *inode)
{
	status->st_ino = inode->number;
	status->st_nlink = 1;
	status->st_blksize = WRITE_BYTES;
}

bool ffs_drop_entry(fuse_req_t request, fuse_ino_t parent, const char *name, struct fuse_entry_param *entry,
		    struct ffs_error *err)
{
	struct ffs_daemon *daemon = fuse_req_userdata(request);
	*entry = (struct fuse_entry_param){ 0 };
	if (!ffs_drops_stat(daemon->drop_folder->drops, name, &entry->attr, err))
		return false;
	/* Like a folder, it has one inode for its path. */
	pthread_mutex_lock(&daemon->lock);
	struct ffs_inode *inode = ffs_inode_folder(&daemon->inodes, inode_of(request, parent), name, err);
	pthread_mutex_unlock(&daemon->lock);
	if (inode) {
		entry->ino = ffs_id_of(inode) | FFS_DROPPED;
		present(&entry->attr, inode);
	}
	return inode != NULL;
}

void ffs_drop_folder_settle(const struct ffs_daemon *daemon)
{
	if (daemon->drop_folder->drops)
		ffs_drops_settle(daemon->drop_folder->drops);
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
	struct ffs_daemon *daemon = fuse_req_userdata(request);
	struct ffs_error err = { 0 };
	struct fuse_entry_param entry;
	ffs_drop_folder_settle(daemon);
	if (!is_drop_folder(request, parent))
		ffs_operations.lookup(request, parent, name);
	else if (!ffs_drop_entry(request, parent, name, &entry, &err))
		ffs_reply_drop_failure(request, parent, name, &err);
	else if (fuse_reply_entry(request, &entry) != 0)
		ffs_forget(daemon, ffs_inode_of(daemon, entry.ino), 1);
}

static void on_readdirplus(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
			   struct fuse_file_info *file)
{
	if (!offset)
		ffs_drop_folder_settle(fuse_req_userdata(request));
	ffs_operations.readdirplus(request, id, size, offset, file);
}

/* fstat() and fchmod() do not name their handle, whose file may have been renamed or removed by now. */
static const struct ffs_drop_handle *find_handle(const struct ffs_drop_folder *folder, fuse_ino_t id,
						 const struct fuse_file_info *file)
{
	const struct ffs_drop_handle *handle = folder->handles;
	while (handle && (file ? (uintptr_t)handle != file->fh : handle->id != id))
		handle = handle->next;
	return handle;
}

/* Makes the change first, if there is one. */
static void reply_attributes(fuse_req_t request, fuse_ino_t id, const struct fuse_file_info *file,
			     const struct ffs_file_change *change)
{
	struct ffs_drop_folder *folder = ffs_drop_folder_of(request);
	const struct ffs_inode *inode = inode_of(request, id);
	struct ffs_error err = { 0 };
	struct stat status = { 0 };
	pthread_mutex_lock(&folder->lock);
	const struct ffs_drop_handle *handle = find_handle(folder, id, file);
	if (change)
		ffs_drops_change(folder->drops, handle ? handle->drop : NULL, inode->name, change, &err);
	if (!handle || fstat(handle->fd, &status) != 0)
		ffs_drops_stat(folder->drops, inode->name, &status, &err);
	pthread_mutex_unlock(&folder->lock);
	present(&status, inode);
	if (ffs_ok(&err))
		fuse_reply_attr(request, &status, 0);
	else
		ffs_reply_drop_failure(request, id, NULL, &err);
}

static void on_getattr(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
	if (id & FFS_DROPPED)
		reply_attributes(request, id, file, NULL);
	else
		ffs_operations.getattr(request, id, file);
}

static struct timespec time_to_set(struct timespec time, bool given, bool now)
{
	return given && !now ? time : (struct timespec){ .tv_nsec = now ? UTIME_NOW : UTIME_OMIT };
}

/* A new owner, and any change to ingest/ itself, pass without effect, so that cp -a and rsync -a succeed. */
static void on_setattr(fuse_req_t request, fuse_ino_t id, struct stat *wanted, int parts,
		       struct fuse_file_info *file)
{
	const struct ffs_file_change change = {
		.has_mode = parts & FUSE_SET_ATTR_MODE,
		.has_size = parts & FUSE_SET_ATTR_SIZE,
		.mode = wanted->st_mode,
		.size = (uint64_t)wanted->st_size,
		.times = { time_to_set(wanted->st_atim, parts & FUSE_SET_ATTR_ATIME,
				       parts & FUSE_SET_ATTR_ATIME_NOW),
			   time_to_set(wanted->st_mtim, parts & FUSE_SET_ATTR_MTIME,
				       parts & FUSE_SET_ATTR_MTIME_NOW) },
	};
	if (!ffs_may_drop_into(request, id & FFS_DROPPED ? ffs_id_of(inode_of(request, id)->parent) : id))
		return;
	if (id & FFS_DROPPED)
		reply_attributes(request, id, file, &change);
	else
		ffs_operations.getattr(request, id, NULL);
}

static void on_access(fuse_req_t request, fuse_ino_t id, int mask)
{
	if (ffs_drop_folder_of(request)->writable && (id & FFS_DROPPED || is_drop_folder(request, id)))
		mask &= ~W_OK;
	if (id & FFS_DROPPED && mask & X_OK)
		fuse_reply_err(request, EACCES);
	else
		ffs_operations.access(request, id, mask);
}

static void on_unlink(fuse_req_t request, fuse_ino_t parent, const char *name)
{
	struct ffs_error err = { 0 };
	if (!ffs_may_drop_into(request, parent))
		return;
	if (ffs_drops_unlink(ffs_drop_folder_of(request)->drops, name, &err))
		fuse_reply_err(request, 0);
	else
		ffs_reply_drop_failure(request, parent, name, &err);
}

static void on_rename(fuse_req_t request, fuse_ino_t parent, const char *name, fuse_ino_t new_parent,
		      const char *new_name, unsigned flags)
{
	if (!ffs_may_drop_into(request, parent) || !ffs_may_drop_into(request, new_parent))
		return;
	/* The kernel has already seen to RENAME_NOREPLACE. */
	if (flags & ~(unsigned)RENAME_NOREPLACE)
		fuse_reply_err(request, EINVAL);
	else
		ffs_drops_rename(ffs_drop_folder_of(request)->drops, name, new_name,
				 ffs_drop_reply_to(request));
}

struct fuse_lowlevel_ops ffs_operations_with_drops(void)
{
	struct fuse_lowlevel_ops operations = ffs_operations;
	operations.lookup = on_lookup;
	operations.readdirplus = on_readdirplus;
	operations.getattr = on_getattr;
	operations.setattr = on_setattr;
	operations.access = on_access;
	operations.unlink = on_unlink;
	operations.rename = on_rename;
	ffs_add_drop_file_operations(&operations);
	return operations;
}

static void report(void *tree, const char *name, const struct ffs_error *err)
{
	char path[sizeof(FFS_DROP_FOLDER "/") + NAME_MAX];
	snprintf(path, sizeof(path), FFS_DROP_FOLDER "/%s", name);
	ffs_tree_report(tree, path, err);
}

bool ffs_drop_folder_open(struct ffs_daemon *daemon, struct ffs_error *err)
{
	const struct ffs_source *source = daemon->tree->source;
	struct ffs_drop_folder *folder = daemon->drop_folder = ffs_alloc(1, sizeof(*folder), err);
	if (!folder)
		return false;
	pthread_mutex_init(&folder->lock, NULL);
	daemon->drop_folder_number = ffs_inode_number(daemon->inodes.root, FFS_DROP_FOLDER);
	folder->writable = source->kind == FFS_SOURCE_INDEX && !source->options.snapshot &&
			   !daemon->options->read_only &&
			   ffs_destination_check(source->dir, &(struct ffs_error){ 0 });
	const struct ffs_drops_setup setup = { source->dir, folder->writable, daemon->ingest, report,
					       daemon->tree };
	if (source->dir >= 0)
		folder->drops = ffs_drops_open(&setup, err);
	return ffs_ok(err);
}

void ffs_drop_folder_close(struct ffs_daemon *daemon)
{
	struct ffs_drop_folder *folder = daemon->drop_folder;
	if (!folder)
		return;
	ffs_drops_close(folder->drops, daemon->unmounted);
	for (struct ffs_drop_handle *handle = folder->handles, *next; handle; handle = next) {
		next = handle->next;
		ffs_drop_handle_free(handle);
	}
	pthread_mutex_destroy(&folder->lock);
	free(folder);
	daemon->drop_folder = NULL;
}
