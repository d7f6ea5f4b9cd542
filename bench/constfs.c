/* Serves one file, `data`, of constant bytes: what reading through FUSE costs when nothing is decoded. */
#ifndef FUSE_USE_VERSION
#define FUSE_USE_VERSION 312
#endif

#include <errno.h>
#include <fuse_lowlevel.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DATA_INODE = 2, LARGEST_READ = 1 << 20, CACHE_SECONDS = 3600 };

struct constfs {
	off_t size;
	char bytes[LARGEST_READ];
};

static struct stat attributes(fuse_req_t request, fuse_ino_t inode)
{
	const struct constfs *fs = fuse_req_userdata(request);

	if (inode == FUSE_ROOT_ID)
		return (struct stat){ .st_ino = inode, .st_mode = S_IFDIR | 0555, .st_nlink = 2 };
	return (struct stat){
		.st_ino = inode, .st_mode = S_IFREG | 0444, .st_nlink = 1, .st_size = fs->size
	};
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
	const struct fuse_entry_param entry = {
		.ino = DATA_INODE,
		.attr = attributes(request, DATA_INODE),
		.attr_timeout = CACHE_SECONDS,
		.entry_timeout = CACHE_SECONDS,
	};

	if (parent == FUSE_ROOT_ID && strcmp(name, "data") == 0)
		fuse_reply_entry(request, &entry);
	else
		fuse_reply_err(request, ENOENT);
}

static void on_getattr(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *file)
{
	const struct stat status = attributes(request, inode);

	(void)file;
	fuse_reply_attr(request, &status, CACHE_SECONDS);
}

static void on_open(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *file)
{
	(void)inode;
	file->keep_cache = 1;
	fuse_reply_open(request, file);
}

static void on_read(fuse_req_t request, fuse_ino_t inode, size_t size, off_t offset,
		    struct fuse_file_info *file)
{
	const struct constfs *fs = fuse_req_userdata(request);
	const size_t left = offset < fs->size ? (size_t)(fs->size - offset) : 0;

	(void)inode;
	(void)file;
	if (size > sizeof(fs->bytes))
		fuse_reply_err(request, EINVAL);
	else
		fuse_reply_buf(request, fs->bytes, size < left ? size : left);
}

static int serve(struct constfs *fs, char *program, const char *mount_point)
{
	const struct fuse_lowlevel_ops operations = {
		.lookup = on_lookup, .getattr = on_getattr, .open = on_open, .read = on_read
	};
	struct fuse_args args = FUSE_ARGS_INIT(1, &program);
	struct fuse_session *session = fuse_session_new(&args, &operations, sizeof(operations), fs);
	struct fuse_loop_config *loop = fuse_loop_cfg_create();
	int status = EXIT_FAILURE;

	if (session && loop && fuse_session_mount(session, mount_point) == 0) {
		if (fuse_session_loop_mt(session, loop) == 0)
			status = EXIT_SUCCESS;
		fuse_session_unmount(session);
	}
	fuse_loop_cfg_destroy(loop);
	if (session)
		fuse_session_destroy(session);
	fuse_opt_free_args(&args);
	return status;
}

int main(int argc, char **argv)
{
	char *end = NULL;
	const long long size = argc == 3 ? strtoll(argv[1], &end, 10) : -1;

	if (size < 0 || end == argv[1] || *end) {
		fputs("usage: constfs BYTES MOUNTPOINT\n", stderr);
		return 2;
	}
	struct constfs *fs = malloc(sizeof(*fs));
	if (!fs) {
		perror("constfs");
		return EXIT_FAILURE;
	}
	fs->size = size;
	memset(fs->bytes, 'x', sizeof(fs->bytes));
	const int status = serve(fs, argv[0], argv[2]);
	free(fs);
	return status;
}
