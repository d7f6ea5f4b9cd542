/*
 * What FUSE costs when nothing is decoded. It serves one file, `data`, or a folder for each line of a list:
 * the folder's name, and the sizes of its three files. All bytes are constant. Its settings, threads and
 * time-outs are those of fastfs, but it knows every size from the start and never makes the kernel forget.
 */
#ifndef FUSE_USE_VERSION
#define FUSE_USE_VERSION 312
#endif

#include <errno.h>
#include <fuse_lowlevel.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_READ = 1 << 20, LINE_BYTES = 16, FILES = 3, DOTS = 2 };
enum { FOLDER_SECONDS = 1, LISTED_SECONDS = 10, SIZED_SECONDS = 86400 };
/* A folder's inode is followed by those of its files. */
enum { DATA_INODE = 2, FIRST_FOLDER = 4, INODES_OF_FOLDER = 1 + FILES };

static const char *const file_names[FILES] = { "blocks", "postings.csv", "positions.csv" };

struct folder {
	char *name;
	long long sizes[FILES];
};

struct constfs {
	off_t data_size;
	struct folder *folders; /* by name */
	size_t folder_count;
	char bytes[LARGEST_READ];
};

static struct stat attributes(const struct constfs *fs, fuse_ino_t inode)
{
	struct stat status = {
		.st_ino = inode, .st_mode = S_IFREG | 0444, .st_nlink = 1, .st_blksize = 128 << 10
	};
	if (inode == FUSE_ROOT_ID || inode % INODES_OF_FOLDER == 0)
		status.st_mode = S_IFDIR | 0755;
	else if (inode == DATA_INODE)
		status.st_size = fs->data_size;
	else
		status.st_size = fs->folders[(inode - FIRST_FOLDER) / INODES_OF_FOLDER]
					 .sizes[inode % INODES_OF_FOLDER - 1];
	status.st_blocks = (status.st_size + 511) / 512;
	return status;
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct folder *)a)->name, ((const struct folder *)b)->name);
}

/* 0 if there is none. */
static fuse_ino_t find_child(const struct constfs *fs, fuse_ino_t parent, const char *name)
{
	for (size_t i = 0; parent != FUSE_ROOT_ID && i < FILES; i++)
		if (strcmp(name, file_names[i]) == 0)
			return parent + 1 + i;
	if (parent != FUSE_ROOT_ID || !fs->folders)
		return parent == FUSE_ROOT_ID && strcmp(name, "data") == 0 ? DATA_INODE : 0;
	const struct folder *folder = bsearch(&(struct folder){ (char *)name }, fs->folders, fs->folder_count,
					      sizeof(*folder), by_name);
	return folder ? FIRST_FOLDER + (fuse_ino_t)(folder - fs->folders) * INODES_OF_FOLDER : 0;
}

static void on_init(void *fs, struct fuse_conn_info *connection)
{
	(void)fs;
	connection->want &=
		~(unsigned)(FUSE_CAP_READDIRPLUS_AUTO | FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_SPLICE_READ);
	connection->max_background = 1024;
	connection->congestion_threshold = 768;
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
	const struct constfs *fs = fuse_req_userdata(request);
	struct fuse_entry_param entry = { .ino = find_child(fs, parent, name),
					  .attr_timeout = SIZED_SECONDS };
	if (!entry.ino) {
		fuse_reply_err(request, ENOENT);
		return;
	}
	entry.attr = attributes(fs, entry.ino);
	if (S_ISDIR(entry.attr.st_mode))
		entry.attr_timeout = entry.entry_timeout = FOLDER_SECONDS;
	fuse_reply_entry(request, &entry);
}

static void on_getattr(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *file)
{
	const struct stat status = attributes(fuse_req_userdata(request), inode);

	(void)file;
	fuse_reply_attr(request, &status, S_ISDIR(status.st_mode) ? FOLDER_SECONDS : SIZED_SECONDS);
}

static void on_open(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *file)
{
	(void)inode;
	file->keep_cache = file->noflush = true;
	fuse_reply_open(request, file);
}

static void on_read(fuse_req_t request, fuse_ino_t inode, size_t size, off_t offset,
		    struct fuse_file_info *file)
{
	const struct constfs *fs = fuse_req_userdata(request);
	const off_t end = attributes(fs, inode).st_size;
	const size_t left = offset < end ? (size_t)(end - offset) : 0;

	(void)file;
	if (size > sizeof(fs->bytes))
		fuse_reply_err(request, EINVAL);
	else
		fuse_reply_buf(request, fs->bytes, size < left ? size : left);
}

/* NULL past the end. Only a folder comes with an inode. */
static const char *child_at(const struct constfs *fs, fuse_ino_t parent, size_t index,
			    struct fuse_entry_param *entry)
{
	*entry = (struct fuse_entry_param){ .attr = attributes(fs, parent),
					    .attr_timeout = LISTED_SECONDS,
					    .entry_timeout = LISTED_SECONDS };
	if (index < DOTS)
		return index ? ".." : ".";
	index -= DOTS;
	if (index >= (parent == FUSE_ROOT_ID ? fs->folder_count : FILES))
		return NULL;
	entry->ino = parent == FUSE_ROOT_ID ? FIRST_FOLDER + index * INODES_OF_FOLDER : 0;
	entry->attr = attributes(fs, entry->ino ? entry->ino : parent + 1 + index);
	return entry->ino ? fs->folders[index].name : file_names[index];
}

static void on_readdirplus(fuse_req_t request, fuse_ino_t inode, size_t size, off_t offset,
			   struct fuse_file_info *file)
{
	char *reply = malloc(size);
	size_t used = 0;
	struct fuse_entry_param entry;

	(void)file;
	for (const char *name;
	     reply && (name = child_at(fuse_req_userdata(request), inode, (size_t)offset, &entry));) {
		size_t len =
			fuse_add_direntry_plus(request, reply + used, size - used, name, &entry, ++offset);
		if (len > size - used)
			break;
		used += len;
	}
	if (reply)
		fuse_reply_buf(request, reply, used);
	else
		fuse_reply_err(request, ENOMEM);
	free(reply);
}

static int serve(struct constfs *fs, char *program, const char *mount_point)
{
	const struct fuse_lowlevel_ops operations = { .init = on_init,
						      .lookup = on_lookup,
						      .getattr = on_getattr,
						      .open = on_open,
						      .read = on_read,
						      .readdirplus = on_readdirplus };
	struct fuse_args args = FUSE_ARGS_INIT(1, &program);
	struct fuse_session *session = fuse_session_new(&args, &operations, sizeof(operations), fs);
	struct fuse_loop_config *loop = fuse_loop_cfg_create();
	int status = EXIT_FAILURE;

	if (session && loop && fuse_session_mount(session, mount_point) == 0) {
		fuse_loop_cfg_set_max_threads(loop, 1024);
		fuse_loop_cfg_set_idle_threads(loop, 16);
		int result = fuse_session_loop_mt(session, loop);
		/* An unmount that overtakes a request aborts the read of it. */
		if (result == 0 || result == -ECONNABORTED)
			status = EXIT_SUCCESS;
		fuse_session_unmount(session);
	}
	fuse_loop_cfg_destroy(loop);
	if (session)
		fuse_session_destroy(session);
	fuse_opt_free_args(&args);
	return status;
}

static bool read_folders(struct constfs *fs, const char *path)
{
	FILE *list = fopen(path, "r");
	size_t capacity = 0;
	struct folder folder;

	/* NOLINTNEXTLINE(cert-err34-c): the benchmark wrote the list */
	while (list && fscanf(list, "%ms %lld %lld %lld", &folder.name, &folder.sizes[0], &folder.sizes[1],
			      &folder.sizes[2]) == 1 + FILES) {
		if (fs->folder_count == capacity)
			fs->folders = reallocarray(fs->folders, capacity = 2 * capacity + 1, sizeof(folder));
		if (!fs->folders)
			abort();
		fs->folders[fs->folder_count++] = folder;
	}
	bool whole = list && feof(list) && fs->folders;
	if (list)
		fclose(list);
	if (whole)
		qsort(fs->folders, fs->folder_count, sizeof(folder), by_name);
	return whole;
}

int main(int argc, char **argv)
{
	static struct constfs fs;
	char *end = NULL;

	if (argc == 3)
		fs.data_size = strtoll(argv[1], &end, 10);
	if (argc == 3 ? fs.data_size < 0 || end == argv[1] || *end
		      : argc != 4 || strcmp(argv[1], "--folders") != 0 || !read_folders(&fs, argv[2])) {
		fputs("usage: constfs BYTES MOUNTPOINT\n       constfs --folders LIST MOUNTPOINT\n", stderr);
		return 2;
	}
	for (size_t i = 0; i < sizeof(fs.bytes); i++)
		fs.bytes[i] = (i + 1) % LINE_BYTES ? 'x' : '\n';
	return serve(&fs, argv[0], argv[argc - 1]);
}
