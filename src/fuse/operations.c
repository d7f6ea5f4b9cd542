/* The kernel's requests, but for listings. */
#include "fuse/operations.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "codec/text/name.h"
#include "fuse/contents.h"

#define SIZED_SECONDS 86400.0
/* Reads of the page cache's read-ahead arrive a little out of order. */
#define SEQUENTIAL_SLACK (1U << 20)
/* Releases queue behind reads once this many are under way. */
#define MAX_BACKGROUND 1024

/* Its folder decides who gets to a file. */
static struct stat file_status(struct ffs_daemon *daemon, const struct ffs_inode *inode, bool sized)
{
	/* tar skips an empty file that all may read. Any other it opens, and asks again for its size. */
	mode_t mode = !sized && daemon->tree->source->bucket ? 0440 : 0444;
	struct stat status = ffs_status_of(ffs_permissions_now(&daemon->permissions), inode->number,
					   S_IFREG | mode, inode->contents->time);
	status.st_size = sized ? (off_t)inode->contents->size : 0;
	status.st_blocks = (status.st_size + 511) / 512;
	return status;
}

static void on_init(void *daemon, struct fuse_conn_info *connection)
{
	(void)daemon;
	/* A listing decides for itself which entries come with attributes. A file's text never changes. */
	connection->want &=
		~(unsigned)(FUSE_CAP_READDIRPLUS_AUTO | FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_SPLICE_READ);
	connection->max_background = MAX_BACKGROUND;
	connection->congestion_threshold = MAX_BACKGROUND * 3 / 4;
}

static struct ffs_inode *look_up(fuse_req_t request, struct ffs_inode *parent, const char *name, bool *sized,
				 struct ffs_error *err)
{
	struct ffs_daemon *daemon = fuse_req_userdata(request);
	struct ffs_buffer path = { 0 };
	struct ffs_node node = { 0 };
	struct ffs_inode *inode = NULL;
	const char *text = ffs_inode_path(parent, name, &path);
	if (ffs_buffer_ok(&path, err) && ffs_node_open(&node, daemon->tree, text, err) && node.folder) {
		pthread_mutex_lock(&daemon->lock);
		parent->asked = true;
		inode = ffs_inode_folder(&daemon->inodes, parent, name, err);
		/* Then no request tells of a chdir(), so any folder that is named may be one. */
		if (inode && daemon->options->allow_other)
			ffs_inode_enter(&daemon->inodes, inode);
		pthread_mutex_unlock(&daemon->lock);
	} else if (ffs_ok(err)) {
		inode = ffs_contents_look_up(request, parent, name, &node, sized, err);
	}
	ffs_node_free(&node);
	ffs_buffer_free(&path);
	return inode;
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent_id, const char *name)
{
	struct ffs_daemon *daemon = fuse_req_userdata(request);
	struct ffs_inode *parent = ffs_inode_of(daemon, parent_id);
	struct ffs_error err = { 0 };
	bool sized = true;
	struct ffs_inode *inode = look_up(request, parent, name, &sized, &err);
	if (!inode) {
		ffs_reply_failure(request, parent, name, &err);
		return;
	}
	struct fuse_entry_param entry = { .ino = ffs_id_of(inode) | (sized ? 0 : FFS_UNSIZED) };
	if (inode->contents) {
		entry.attr = file_status(daemon, inode, sized);
		entry.attr_timeout = sized ? SIZED_SECONDS : 0;
	} else {
		entry.attr = ffs_folder_status(ffs_permissions_now(&daemon->permissions), daemon,
					       inode->parent, inode->number);
		entry.attr_timeout = entry.entry_timeout = FFS_FOLDER_SECONDS;
	}
	if (fuse_reply_entry(request, &entry) != 0)
		ffs_forget(daemon, inode, 1);
}

static void on_forget_multi(fuse_req_t request, size_t count, struct fuse_forget_data *forgets)
{
	struct ffs_daemon *daemon = fuse_req_userdata(request);
	for (size_t i = 0; i < count; i++)
		ffs_forget(daemon, ffs_inode_of(daemon, forgets[i].ino), forgets[i].nlookup);
	fuse_reply_none(request);
}

static void on_forget(fuse_req_t request, fuse_ino_t id, uint64_t count)
{
	on_forget_multi(request, 1, &(struct fuse_forget_data){ id, count });
}

/* Counting a remote file's text would download it, so only opening it does that. Until then it shows as
 * empty. */
static bool stays_unsized(struct ffs_daemon *daemon, const struct ffs_inode *inode)
{
	if (!daemon->tree->source->bucket)
		return false;
	pthread_mutex_lock(&daemon->lock);
	bool sized = inode->contents->sized;
	pthread_mutex_unlock(&daemon->lock);
	return !sized;
}

static void on_getattr(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
	(void)file;
	struct ffs_daemon *daemon = fuse_req_userdata(request);
	struct ffs_inode *inode = ffs_inode_of(daemon, id);
	struct ffs_error err = { 0 };
	if (!inode->contents) {
		struct stat status = ffs_folder_status(ffs_permissions_now(&daemon->permissions), daemon,
						       inode->parent, inode->number);
		fuse_reply_attr(request, &status, FFS_FOLDER_SECONDS);
		return;
	}
	bool sized = !stays_unsized(daemon, inode);
	if (sized && id & FFS_UNSIZED && ffs_contents_use(daemon, inode, &err)) {
		ffs_contents_prepare(request, inode, false, &err);
		/* The text stays open for the read that usually follows, unless the cache is filling up. */
		ffs_contents_leave(daemon, inode, daemon->tree->cache_used > daemon->tree->options.cache / 2);
	}
	if (ffs_ok(&err)) {
		struct stat status = file_status(daemon, inode, sized);
		fuse_reply_attr(request, &status, id & FFS_UNSIZED ? 0 : SIZED_SECONDS);
	} else {
		ffs_reply_failure(request, inode, NULL, &err);
	}
}

/* chdir() comes here too, unless the kernel checks permissions itself. */
static void on_access(fuse_req_t request, fuse_ino_t id, int mask)
{
	struct ffs_daemon *daemon = fuse_req_userdata(request);
	struct ffs_inode *inode = ffs_inode_of(daemon, id);
	pthread_mutex_lock(&daemon->lock);
	if (mask & X_OK && !inode->contents)
		ffs_inode_enter(&daemon->inodes, inode);
	pthread_mutex_unlock(&daemon->lock);
	fuse_reply_err(request, mask & W_OK ? EROFS : mask & X_OK && inode->contents ? EACCES : 0);
}

/*
 * Puts a short text in the page cache, which spares the request to read it. Only at the first open, before
 * any read of it. If this fails, the kernel asks as usual.
 */
static void hand_over_text(const struct ffs_daemon *daemon, fuse_ino_t id, struct ffs_contents *contents)
{
	if (id & FFS_UNSIZED || atomic_exchange(&contents->opened, true) || daemon->options->direct_io ||
	    !contents->is_whole || !contents->size || contents->size > FFS_BLOCK_BYTES)
		return;
	struct fuse_bufvec text = FUSE_BUFVEC_INIT(contents->size);
	text.buf[0].mem = contents->whole;
	fuse_lowlevel_notify_store(daemon->session, id, 0, &text, FUSE_BUF_NO_SPLICE);
}

static void on_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
	struct ffs_daemon *daemon = fuse_req_userdata(request);
	struct ffs_inode *inode = ffs_inode_of(daemon, id);
	struct ffs_error err = { 0 };
	if ((file->flags & O_ACCMODE) != O_RDONLY || file->flags & O_TRUNC) {
		fuse_reply_err(request, EROFS);
		return;
	}
	if (!ffs_contents_use(daemon, inode, &err)) {
		ffs_reply_failure(request, inode, NULL, &err);
		return;
	}
	/* sendfile() and mmap() believe the size from the lookup. ESTALE makes the kernel look again. */
	if (ffs_contents_prepare(request, inode, false, &err) &&
	    ffs_contents_must_retry(request, inode, id & FFS_UNSIZED))
		ffs_error_set_system(&err, ESTALE, "newly sized");
	file->keep_cache = file->noflush = true;
	file->direct_io = daemon->options->direct_io;
	if (ffs_ok(&err))
		hand_over_text(daemon, id, inode->contents);
	else
		ffs_reply_failure(request, inode, NULL, &err);
	if (!ffs_ok(&err) || fuse_reply_open(request, file) != 0)
		ffs_contents_leave(daemon, inode, false);
}

static void on_release(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
	(void)file;
	struct ffs_daemon *daemon = fuse_req_userdata(request);
	ffs_contents_leave(daemon, ffs_inode_of(daemon, id), true);
	fuse_reply_err(request, 0);
}

/* Returns the span after the last that it read. */
static size_t reply_spans(fuse_req_t request, const struct ffs_spanned *file, uint64_t offset, size_t size,
			  struct ffs_error *err)
{
	struct ffs_spans *spans = &((struct ffs_daemon *)fuse_req_userdata(request))->spans;
	struct ffs_buffer joined = { 0 };
	size_t span = ffs_layout_find(file->layout, offset);
	for (size_t done = 0, len; done < size; done += len, span++) {
		struct ffs_printed *printed = ffs_spans_take(spans, file, span, err);
		if (!printed)
			break;
		size_t skip = offset + done - file->layout->spans[span].offset;
		len = FFS_MIN(size - done, printed->text.len - skip);
		if (len == size)
			fuse_reply_buf(request, (const char *)printed->text.data + skip, len);
		else if (ffs_buffer_reserve(&joined, size - done))
			ffs_buffer_add(&joined, printed->text.data + skip, len);
		ffs_spans_give_back(spans, printed, len);
	}
	if (ffs_buffer_ok(&joined, err) && joined.len == size)
		fuse_reply_buf(request, (const char *)joined.data, joined.len);
	ffs_buffer_free(&joined);
	return span;
}

static void on_read(fuse_req_t request, fuse_ino_t id, size_t size, off_t at, struct fuse_file_info *info)
{
	(void)info;
	struct ffs_daemon *daemon = fuse_req_userdata(request);
	struct ffs_inode *inode = ffs_inode_of(daemon, id);
	struct ffs_contents *contents = inode->contents;
	struct ffs_error err = { 0 };
	/* The file may be released as soon as the reply is sent, while this still prints ahead. */
	if (!ffs_contents_use(daemon, inode, &err)) {
		ffs_reply_failure(request, inode, NULL, &err);
		return;
	}
	uint64_t offset = FFS_MIN((uint64_t)at, contents->size);
	size = FFS_MIN(size, contents->size - offset);
	if (contents->is_whole || !size) {
		fuse_reply_buf(request, size ? (const char *)contents->whole + offset : "", size);
	} else if (ffs_contents_prepare(request, inode, true, &err)) {
		const struct ffs_spanned file = { inode->number, contents->version, contents->text,
						  contents->layout };
		ffs_commit_release(ffs_tree_commit(daemon->tree));
		uint64_t last_end = atomic_exchange(&contents->read_end, offset + size);
		size_t next = reply_spans(request, &file, offset, size, &err);
		if (ffs_ok(&err) && offset >= FFS_BLOCK_BYTES &&
		    offset - last_end + SEQUENTIAL_SLACK < 2 * (uint64_t)SEQUENTIAL_SLACK)
			ffs_spans_print_ahead(&daemon->spans, &file, next,
					      next + daemon->tree->options.threads);
	}
	if (!ffs_ok(&err))
		ffs_reply_failure(request, inode, NULL, &err);
	ffs_contents_leave(daemon, inode, true);
}

/* The space is the source's, as that is where drops go. */
static void on_statfs(fuse_req_t request, fuse_ino_t id)
{
	(void)id;
	const struct ffs_daemon *daemon = fuse_req_userdata(request);
	struct statvfs status;
	if (statvfs(daemon->tree->source->path, &status) != 0)
		status = (struct statvfs){ 0 };
	status.f_namemax = FFS_MAX_NAME_LEN;
	fuse_reply_statfs(request, &status);
}

static void refuse_mkdir(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode)
{
	(void)parent, (void)name, (void)mode;
	fuse_reply_err(request, EROFS);
}

static void refuse_mknod(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode, dev_t device)
{
	(void)device;
	refuse_mkdir(request, parent, name, mode);
}

static void refuse_removal(fuse_req_t request, fuse_ino_t parent, const char *name)
{
	refuse_mkdir(request, parent, name, 0);
}

static void refuse_symlink(fuse_req_t request, const char *target, fuse_ino_t parent, const char *name)
{
	(void)target;
	refuse_mkdir(request, parent, name, 0);
}

const struct fuse_lowlevel_ops ffs_operations = {
	.init = on_init,
	.lookup = on_lookup,
	.forget = on_forget,
	.forget_multi = on_forget_multi,
	.getattr = on_getattr,
	.access = on_access,
	.open = on_open,
	.read = on_read,
	.release = on_release,
	.opendir = ffs_on_opendir,
	.readdirplus = ffs_on_readdirplus,
	.releasedir = ffs_on_releasedir,
	.statfs = on_statfs,
	.mkdir = refuse_mkdir,
	.mknod = refuse_mknod,
	.symlink = refuse_symlink,
	.rmdir = refuse_removal,
};
