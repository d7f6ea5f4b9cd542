/*
 * Listings. A file comes without attributes, as its size must not be asked for. A folder comes with them,
 * which spares find a request for each. That costs an inode, so a long listing stops it unless its reader
 * asks about one of the few that are left without on purpose.
 */
#include <stdlib.h>

#include "fuse/operations.h"

/* find reads 100,000 names before it looks at the first. */
#define ATTRIBUTES_UNASKED (UINT64_C(1) << 17)
#define PROBE_EVERY 4096
/* So the kernel must trust them for that long. What is opened inside them is still of the latest commit. */
#define LISTED_SECONDS 10.0

struct ffs_open_folder {
	LIST_ENTRY(ffs_open_folder) siblings;
	pthread_mutex_t lock;
	struct ffs_node node;
	struct ffs_listing listing;
	struct ffs_error failure; /* that follows the names so far */
	/* The kernel may ask again for the end of a reply. Each entry is a folder flag, a name and NUL. */
	struct ffs_buffer entries;
	uint64_t first; /* the offset of the first of them */
};

static void end_listing(struct ffs_open_folder *folder)
{
	ffs_listing_free(&folder->listing);
	ffs_node_free(&folder->node);
	folder->listing = (struct ffs_listing){ .node = &folder->node };
}

static void free_folder(struct ffs_daemon *daemon, struct ffs_open_folder *folder)
{
	pthread_mutex_lock(&daemon->lock);
	LIST_REMOVE(folder, siblings);
	pthread_mutex_unlock(&daemon->lock);
	pthread_mutex_lock(&folder->lock);
	end_listing(folder);
	ffs_buffer_free(&folder->entries);
	pthread_mutex_unlock(&folder->lock);
	pthread_mutex_destroy(&folder->lock);
	free(folder);
}

static void start_listing(struct ffs_daemon *daemon, struct ffs_inode *inode, struct ffs_open_folder *folder)
{
	static const char dots[] = "\0.\0\0..";
	struct ffs_buffer path = { 0 };
	const char *text = ffs_inode_path(inode, NULL, &path);
	end_listing(folder);
	ffs_error_clear(&folder->failure);
	folder->first = folder->entries.len = 0;
	if (ffs_buffer_ok(&path, &folder->failure) &&
	    ffs_node_open(&folder->node, daemon->tree, text, &folder->failure))
		ffs_buffer_add(&folder->entries, dots, sizeof(dots));
	ffs_buffer_free(&path);
	pthread_mutex_lock(&daemon->lock);
	inode->asked = false;
	pthread_mutex_unlock(&daemon->lock);
}

static struct ffs_open_folder *folder_of(const struct fuse_file_info *file)
{
	return (struct ffs_open_folder *)(uintptr_t)file->fh;
}

void ffs_on_opendir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
	struct ffs_daemon *daemon = fuse_req_userdata(request);
	struct ffs_inode *inode = ffs_inode_of(daemon, id);
	struct ffs_error err = { 0 };
	struct ffs_open_folder *folder = ffs_alloc(1, sizeof(*folder), &err);
	if (!folder) {
		ffs_reply_failure(request, inode, NULL, &err);
		return;
	}
	pthread_mutex_init(&folder->lock, NULL);
	pthread_mutex_lock(&daemon->lock);
	LIST_INSERT_HEAD(&daemon->open_folders, folder, siblings);
	pthread_mutex_unlock(&daemon->lock);
	file->fh = (uintptr_t)folder;
	if (fuse_reply_open(request, file) != 0)
		free_folder(daemon, folder);
}

void ffs_on_releasedir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
	(void)id;
	free_folder(fuse_req_userdata(request), folder_of(file));
	fuse_reply_err(request, 0);
}

void ffs_close_open_folders(struct ffs_daemon *daemon)
{
	for (struct ffs_open_folder *folder = LIST_FIRST(&daemon->open_folders), *next; folder;
	     folder = next) {
		next = LIST_NEXT(folder, siblings);
		free_folder(daemon, folder);
	}
}

/* The entry that starts `at` bytes into the entries, listing one more if need be; NULL at the end. */
static const char *entry_at(struct ffs_open_folder *folder, size_t at)
{
	struct ffs_listing *listing = &folder->listing;
	if (at == folder->entries.len && folder->node.folder && ffs_ok(&folder->failure)) {
		if (ffs_listing_next(listing, &folder->failure) && listing->name.len) {
			ffs_buffer_add_byte(&folder->entries, listing->is_folder);
			ffs_buffer_add_bytes(&folder->entries, ffs_buffer_bytes(&listing->name));
			ffs_buffer_add_byte(&folder->entries, '\0');
		} else {
			end_listing(folder);
		}
	}
	return ffs_buffer_ok(&folder->entries, &folder->failure) && at < folder->entries.len
		       ? (const char *)folder->entries.data + at
		       : NULL;
}

static size_t length_of(const char *entry)
{
	return strlen(entry + 1) + 2;
}

static void skip_to(struct ffs_open_folder *folder, uint64_t offset)
{
	size_t at = 0;
	for (const char *entry; folder->first < offset && (entry = entry_at(folder, at)); folder->first++) {
		at += length_of(entry);
		if (at == folder->entries.len)
			at = folder->entries.len = 0;
	}
	if (at)
		memmove(folder->entries.data, folder->entries.data + at, folder->entries.len -= at);
}

static struct ffs_inode *inode_worth_giving(struct ffs_daemon *daemon, struct ffs_inode *parent,
					    const char *name, uint64_t offset)
{
	struct ffs_inode *inode = NULL;
	struct ffs_error ignored;
	ffs_error_clear(&ignored);
	pthread_mutex_lock(&daemon->lock);
	if (offset % PROBE_EVERY && (offset < ATTRIBUTES_UNASKED || parent->asked))
		inode = ffs_inode_folder(&daemon->inodes, parent, name, &ignored);
	pthread_mutex_unlock(&daemon->lock);
	return inode;
}

static size_t fill_reply(fuse_req_t request, struct ffs_inode *parent, struct ffs_open_folder *folder,
			 char *reply, size_t size)
{
	struct ffs_daemon *daemon = fuse_req_userdata(request);
	struct ffs_owner owner = ffs_permissions_now(&daemon->permissions);
	double seconds = daemon->options->allow_other ? FFS_FOLDER_SECONDS : LISTED_SECONDS;
	uint64_t offset = folder->first;
	size_t used = 0, at = 0;
	for (const char *entry; (entry = entry_at(folder, at)); at += length_of(entry), offset++) {
		const char *name = entry + 1;
		if (used + fuse_add_direntry_plus(request, NULL, 0, name, NULL, 0) > size)
			break;
		const struct ffs_inode *inode =
			*entry ? inode_worth_giving(daemon, parent, name, offset) : NULL;
		uint64_t number = offset > 1                 ? ffs_inode_number(parent, name)
				  : offset && parent->parent ? parent->parent->number
							     : parent->number;
		struct fuse_entry_param found = { .ino = inode ? ffs_id_of(inode) : 0,
						  .attr = ffs_folder_status(
							  owner, daemon, offset > 1 ? parent : NULL, number),
						  .attr_timeout = seconds,
						  .entry_timeout = seconds };
		if (!*entry && offset > 1)
			found.attr.st_mode = S_IFREG;
		used += fuse_add_direntry_plus(request, reply + used, size - used, name, &found,
					       (off_t)offset + 1);
	}
	return used;
}

void ffs_on_readdirplus(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
			struct fuse_file_info *file)
{
	struct ffs_daemon *daemon = fuse_req_userdata(request);
	struct ffs_inode *inode = ffs_inode_of(daemon, id);
	struct ffs_open_folder *folder = folder_of(file);
	struct ffs_error err = { 0 };
	/* Not zeroed: a term's folder fills a fiftieth of it. */
	char *reply = malloc(size);
	if (!reply)
		ffs_error_set(&err, FFS_NOMEM, "out of memory");
	pthread_mutex_lock(&folder->lock);
	if (!offset || (uint64_t)offset < folder->first || !folder->listing.node)
		start_listing(daemon, inode, folder);
	skip_to(folder, (uint64_t)offset);
	size_t used = reply ? fill_reply(request, inode, folder, reply, size) : 0;
	if (!used)
		ffs_error_merge(&err, &folder->failure);
	pthread_mutex_unlock(&folder->lock);
	if (ffs_ok(&err))
		fuse_reply_buf(request, reply, used);
	else
		ffs_reply_failure(request, inode, NULL, &err);
	free(reply);
}
