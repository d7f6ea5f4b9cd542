#include "cli/read.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/printable.h"
#include "tree/engine/text.h"

#define PIPE_BYTES (1 << 20)

static int report(const char *path, const struct ffs_error *err)
{
	char safe[256];
	if (!ffs_ok(err))
		fprintf(stderr, "fastfs: %s: %s\n", ffs_printable(ffs_bytes_of(path), safe, sizeof(safe)),
			err->message);
	return !ffs_ok(err);
}

/* Many small files share one system call. A large piece is not cut to fit stdio's buffer. */
static bool write_bytes(struct ffs_bytes bytes)
{
	if (bytes.len < BUFSIZ)
		return fwrite(bytes.data, 1, bytes.len, stdout) == bytes.len;
	if (fflush(stdout) != 0)
		return false;
	while (bytes.len) {
		ssize_t written = write(STDOUT_FILENO, bytes.data, bytes.len);
		if (written < 0 && errno != EINTR)
			return false;
		bytes = ffs_bytes_after(bytes, (size_t)FFS_MAX(written, 0));
	}
	return true;
}

static bool write_out(void *broken, struct ffs_bytes bytes, struct ffs_error *err)
{
	*(bool *)broken = !write_bytes(bytes);
	return !*(bool *)broken || ffs_fail_system(err, errno, "cannot write");
}

int ffs_command_cat(struct ffs_tree *tree, char *const *paths, size_t count)
{
	int status = 0;
	bool broken = false;
	/* Fewer switches between the two ends, if this is a pipe. */
	fcntl(STDOUT_FILENO, F_SETPIPE_SZ, PIPE_BYTES);
	for (size_t i = 0; i < count && !broken; i++) {
		struct ffs_error err = { 0 };
		struct ffs_node node;
		if (ffs_node_open(&node, tree, paths[i], &err) && node.folder)
			ffs_error_set(&err, FFS_INVALID, "this is a folder, which fastfs ls lists");
		struct ffs_text *text = ffs_ok(&err) ? ffs_text_open(&node, NULL, &err) : NULL;
		if (text)
			ffs_text_stream(text, (struct ffs_outlet){ write_out, &broken }, &err);
		ffs_text_close(text);
		ffs_node_free(&node);
		if ((!ffs_ok(&err) || i + 1 == count) && fflush(stdout) != 0)
			ffs_error_set_system(&err, errno, "cannot write");
		status |= report(paths[i], &err);
	}
	return status;
}

int ffs_command_ls(struct ffs_tree *tree, const char *path)
{
	struct ffs_error err = { 0 };
	struct ffs_node node;
	struct ffs_listing listing = { .node = &node };
	if (ffs_node_open(&node, tree, path, &err) && !node.folder)
		puts(path);
	while (ffs_ok(&err) && node.folder && ffs_listing_next(&listing, &err) && listing.name.len)
		puts(ffs_buffer_string(&listing.name));
	ffs_listing_free(&listing);
	ffs_node_free(&node);
	if (fflush(stdout) != 0)
		ffs_error_set_system(&err, errno, "cannot write");
	return report(path, &err);
}
