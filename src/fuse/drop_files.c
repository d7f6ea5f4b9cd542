/* The open files of ingest/. They bypass the page cache, as one name stands for many files in turn. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "fuse/drop_folder.h"
#include "fuse/operations.h"
#include "ingest/drops/spool.h"

/* For a name that is written again, where the kernel sends no mode. */
#define USUAL_MODE 0644

static struct ffs_drop_handle *handle_of(const struct fuse_file_info *file)
{
	return (struct ffs_drop_handle *)(uintptr_t)file->fh;
}

static bool is_for_writing(const struct fuse_file_info *file)
{
	return (file->flags & O_ACCMODE) != O_RDONLY || file->flags & (O_TRUNC | O_CREAT);
}

static struct ffs_drop_handle *open_handle(fuse_req_t request, struct ffs_drop_path path, mode_t mode,
					   struct fuse_file_info *file, struct ffs_error *err)
{
	const struct ffs_daemon *daemon = fuse_req_userdata(request);
	const struct ffs_new_file new_file = { mode, fuse_req_ctx(request)->uid, fuse_req_ctx(request)->gid };
	struct ffs_drop_handle *handle = ffs_alloc(1, sizeof(*handle), err);
	if (handle && is_for_writing(file)) {
		handle->drop = ffs_drops_begin(daemon->drop_folder->drops, path, file->flags & O_TRUNC,
					       &new_file, err);
		handle->fd = handle->drop ? ffs_drop_descriptor(handle->drop) : -1;
	} else if (handle) {
		handle->fd = ffs_spool_open(daemon->drop_folder->home, path.name, O_RDONLY, err);
	}
	if (!handle || handle->fd < 0) {
		free(handle);
		return NULL;
	}
	file->fh = (uintptr_t)handle;
	file->direct_io = true;
	file->noflush = !handle->drop;
	return handle;
}

static void enlist(struct ffs_drop_folder *folder, struct ffs_drop_handle *handle, fuse_ino_t id)
{
	pthread_mutex_lock(&folder->lock);
	handle->id = id;
	handle->next = folder->handles;
	folder->handles = handle;
	pthread_mutex_unlock(&folder->lock);
}

static void release(struct ffs_drop_folder *folder, struct ffs_drop_handle *handle)
{
	pthread_mutex_lock(&folder->lock);
	struct ffs_drop_handle **link = &folder->handles;
	while (*link && *link != handle)
		link = &(*link)->next;
	if (*link)
		*link = handle->next;
	pthread_mutex_unlock(&folder->lock);
	if (handle->drop)
		ffs_drop_release(handle->drop);
	ffs_drop_handle_free(handle);
}

static void on_create(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode,
		      struct fuse_file_info *file)
{
	struct ffs_daemon *daemon = fuse_req_userdata(request);
	struct ffs_error err = { 0 };
	struct fuse_entry_param entry;
	if (!ffs_may_drop_into(request, parent))
		return;
	struct ffs_drop_handle *handle =
		open_handle(request, ffs_drop_path_of(ffs_inode_of(daemon, parent), name), mode, file, &err);
	if (handle && ffs_drop_entry(request, parent, name, &entry, &err)) {
		enlist(daemon->drop_folder, handle, entry.ino);
		if (fuse_reply_create(request, &entry, file) == 0)
			return;
		ffs_forget(daemon, ffs_inode_of(daemon, entry.ino), 1);
	} else {
		ffs_reply_drop_failure(request, parent, name, &err);
	}
	if (handle)
		release(daemon->drop_folder, handle);
}

static void on_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
	struct ffs_drop_folder *folder = ffs_drop_folder_of(request);
	const struct ffs_inode *inode = ffs_inode_of(fuse_req_userdata(request), id);
	struct ffs_error err = { 0 };
	if (!(id & FFS_DROPPED)) {
		ffs_operations.open(request, id, file);
		return;
	}
	if (is_for_writing(file) && !ffs_may_drop_into(request, ffs_id_of(inode->parent)))
		return;
	struct ffs_drop_handle *handle =
		open_handle(request, ffs_drop_path_of(inode->parent, inode->name), USUAL_MODE, file, &err);
	if (!handle) {
		ffs_reply_drop_failure(request, id, NULL, &err);
		return;
	}
	enlist(folder, handle, id);
	if (fuse_reply_open(request, file) != 0)
		release(folder, handle);
}

static void on_read(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset, struct fuse_file_info *file)
{
	if (!(id & FFS_DROPPED)) {
		ffs_operations.read(request, id, size, offset, file);
		return;
	}
	struct fuse_bufvec data = FUSE_BUFVEC_INIT(size);
	data.buf->flags = FUSE_BUF_IS_FD | FUSE_BUF_FD_SEEK;
	data.buf->fd = handle_of(file)->fd;
	data.buf->pos = offset;
	fuse_reply_data(request, &data, FUSE_BUF_NO_SPLICE);
}

static void on_write(fuse_req_t request, fuse_ino_t id, const char *data, size_t size, off_t offset,
		     struct fuse_file_info *file)
{
	struct ffs_drop_handle *handle = handle_of(file);
	struct ffs_error err = { 0 };
	handle->written = true;
	/* The kernel's idea of the end may be that of an earlier file of this name. */
	if (ffs_drop_write(handle->drop, ffs_bytes_at(data, size),
			   file->flags & O_APPEND ? FFS_DROP_APPEND : (uint64_t)offset, &err))
		fuse_reply_write(request, size);
	else
		ffs_reply_drop_failure(request, id, NULL, &err);
}

static struct ffs_drop *drop_of(fuse_ino_t id, const struct fuse_file_info *file)
{
	return id & FFS_DROPPED ? handle_of(file)->drop : NULL;
}

static void on_flush(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
	struct ffs_drop *drop = drop_of(id, file);
	if (!drop) {
		fuse_reply_err(request, 0);
		return;
	}
	/* A close before the first byte is a redirection's, so other closes may come in the middle of a
	 * record. */
	struct ffs_drop_handle *handle = handle_of(file);
	if (!handle->written)
		handle->shared = true;
	ffs_drop_flush(drop, handle->shared && handle->written, ffs_drop_reply_to(request));
}

static void on_fsync(fuse_req_t request, fuse_ino_t id, int data_only, struct fuse_file_info *file)
{
	(void)data_only;
	struct ffs_drop *drop = drop_of(id, file);
	if (drop)
		ffs_drop_flush(drop, true, ffs_drop_reply_to(request));
	else
		fuse_reply_err(request, 0);
}

static void on_release(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
	if (!(id & FFS_DROPPED)) {
		ffs_operations.release(request, id, file);
		return;
	}
	release(ffs_drop_folder_of(request), handle_of(file));
	fuse_reply_err(request, 0);
}

void ffs_add_drop_file_operations(struct fuse_lowlevel_ops *operations)
{
	operations->create = on_create;
	operations->open = on_open;
	operations->read = on_read;
	operations->write = on_write;
	operations->flush = on_flush;
	operations->fsync = on_fsync;
	operations->release = on_release;
}
