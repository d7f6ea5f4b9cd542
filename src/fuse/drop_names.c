/* The names and attributes in ingest/. The kernel caches none of them. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "fuse/drop_folder.h"
#include "fuse/operations.h"

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
	struct ffs_daemon *daemon = fuse_req_userdata(request);
	struct ffs_error err = { 0 };
	struct fuse_entry_param entry;
	ffs_drop_folder_settle(daemon);
	if (!ffs_takes_drops(request, parent))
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
	const struct ffs_inode *inode = ffs_request_inode(request, id);
	struct ffs_error err = { 0 };
	struct stat status = { 0 };
	pthread_mutex_lock(&folder->lock);
	const struct ffs_drop_handle *handle = find_handle(folder, id, file);
	if (change)
		ffs_drops_change(folder->drops, handle ? handle->drop : NULL, inode->name, change, &err);
	if (!handle || fstat(handle->fd, &status) != 0)
		ffs_drops_stat(folder->drops, inode->name, &status, &err);
	pthread_mutex_unlock(&folder->lock);
	ffs_drop_status(&status, inode);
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
	if (!ffs_may_drop_into(request,
			       id & FFS_DROPPED ? ffs_id_of(ffs_request_inode(request, id)->parent) : id))
		return;
	if (id & FFS_DROPPED)
		reply_attributes(request, id, file, &change);
	else
		ffs_operations.getattr(request, id, NULL);
}

static void on_access(fuse_req_t request, fuse_ino_t id, int mask)
{
	if (ffs_drop_folder_of(request)->writable && (id & FFS_DROPPED || ffs_takes_drops(request, id)))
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
		ffs_drops_rename(ffs_drop_folder_of(request)->drops, name,
				 ffs_drop_path_of(ffs_request_inode(request, new_parent), new_name),
				 ffs_drop_reply_to(request));
}

void ffs_add_drop_name_operations(struct fuse_lowlevel_ops *operations)
{
	operations->lookup = on_lookup;
	operations->readdirplus = on_readdirplus;
	operations->getattr = on_getattr;
	operations->setattr = on_setattr;
	operations->access = on_access;
	operations->unlink = on_unlink;
	operations->rename = on_rename;
}
