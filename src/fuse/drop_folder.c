/* The state of ingest/, and what the requests for its names and its files have in common. */
#include "fuse/drop_folder.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "ingest/destination.h"
#include "io/files.h"

/* cp writes this much at a time. */
#define WRITE_BYTES (1 << 20)

bool ffs_takes_drops(fuse_req_t request, fuse_ino_t id)
{
	const struct ffs_inode *inode = ffs_request_inode(request, id);
	return ffs_drop_folder_of(request)->drops &&
	       ffs_is_drop_folder(fuse_req_userdata(request), inode->parent, inode->number);
}

struct ffs_drop_path ffs_drop_path_of(const struct ffs_inode *folder, const char *name)
{
	return (struct ffs_drop_path){ folder->parent->parent ? folder->name : "", name };
}

bool ffs_may_drop_into(fuse_req_t request, fuse_ino_t parent)
{
	bool allowed = ffs_drop_folder_of(request)->writable && ffs_takes_drops(request, parent);
	if (!allowed)
		fuse_reply_err(request, EROFS);
	return allowed;
}

void ffs_reply_drop_failure(fuse_req_t request, fuse_ino_t id, const char *name, const struct ffs_error *err)
{
	if (ffs_is_missing(err))
		fuse_reply_err(request, ENOENT);
	else
		ffs_reply_failure(request, ffs_request_inode(request, id), name, err);
}

static void send_reply(void *request, int number)
{
	fuse_reply_err(request, number);
}

struct ffs_drop_reply ffs_drop_reply_to(fuse_req_t request)
{
	return (struct ffs_drop_reply){ send_reply, request };
}

void ffs_drop_status(struct stat *status, const struct ffs_inode *inode)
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
	struct ffs_inode *inode =
		ffs_inode_folder(&daemon->inodes, ffs_request_inode(request, parent), name, err);
	pthread_mutex_unlock(&daemon->lock);
	if (inode) {
		entry->ino = ffs_id_of(inode) | FFS_DROPPED;
		ffs_drop_status(&entry->attr, inode);
	}
	return inode != NULL;
}

void ffs_drop_folder_settle(const struct ffs_daemon *daemon)
{
	if (daemon->drop_folder->drops)
		ffs_drops_settle(daemon->drop_folder->drops);
}

void ffs_drop_handle_free(struct ffs_drop_handle *handle)
{
	if (!handle->drop)
		ffs_close(handle->fd);
	free(handle);
}

/* S3 is otherwise asked only now and then, and the next command must see the rows. */
static void report(void *context, const char *name, const struct ffs_error *err)
{
	struct ffs_tree *tree = context;
	char path[sizeof(FFS_DROP_FOLDER "/") + NAME_MAX];
	snprintf(path, sizeof(path), FFS_DROP_FOLDER "/%s", name);
	if (*name && ffs_ok(err))
		ffs_source_refresh(tree->source);
	ffs_tree_report(tree, path, err);
}

static bool may_publish(const struct ffs_daemon *daemon)
{
	struct ffs_source *source = daemon->tree->source;
	if (source->split_list != FFS_SPLITS_OF_METASTORE)
		return false;
	struct ffs_commit *commit = ffs_source_commit(source, &(struct ffs_error){ 0 });
	bool may = commit->splits.by_fastfs || daemon->options->drops.no_quickwit_writer;
	ffs_commit_release(commit);
	return may;
}

/* The index stays readable where its home cannot be made, and `errors` says why it takes no drops. */
static void find_home(const struct ffs_daemon *daemon, struct ffs_error *err)
{
	const struct ffs_source *source = daemon->tree->source;
	struct ffs_drop_folder *folder = daemon->drop_folder;
	struct ffs_error trouble = { 0 };
	bool wanted = !source->options.snapshot && !daemon->options->read_only;
	if (wanted && may_publish(daemon))
		folder->publisher = ffs_publisher_open(source->path, &daemon->options->drops, err);
	if (folder->publisher)
		folder->home = ffs_publisher_home(folder->publisher, true, &trouble);
	if (source->bucket)
		report(daemon->tree, "", &trouble);
	folder->writable =
		folder->home >= 0 || (wanted && source->kind == FFS_SOURCE_INDEX &&
				      ffs_destination_check(source->dir, &(struct ffs_error){ 0 }));
	if (folder->home < 0)
		folder->home = ffs_home_of(source, err);
}

bool ffs_drop_folder_open(struct ffs_daemon *daemon, struct ffs_error *err)
{
	struct ffs_drop_folder *folder = daemon->drop_folder = ffs_alloc(1, sizeof(*folder), err);
	if (!folder)
		return false;
	pthread_mutex_init(&folder->lock, NULL);
	daemon->drop_folder_number = ffs_inode_number(daemon->inodes.root, FFS_DROP_FOLDER);
	daemon->options_folder_number = ffs_inode_number(daemon->inodes.root, FFS_OPTIONS_FOLDER);
	folder->home = -1;
	find_home(daemon, err);
	const struct ffs_drops_setup setup = { folder->home,   folder->publisher,      folder->writable,
					       daemon->ingest, daemon->options->drops, report,
					       daemon->tree };
	if (folder->writable && daemon->options->allow_group)
		daemon->permissions.owner.mode |= S_IWUSR;
	if (folder->home >= 0 && ffs_ok(err))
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
	ffs_publisher_close(folder->publisher);
	ffs_close(folder->home);
	pthread_mutex_destroy(&folder->lock);
	free(folder);
	daemon->drop_folder = NULL;
}
