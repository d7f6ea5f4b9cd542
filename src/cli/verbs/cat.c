/* fastfs cat: files of the tree, all from one commit. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/verb.h"
#include "tree/engine/text.h"

#define PIPE_BYTES (1 << 20)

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

static void print_warning(const char *path, const char *cause)
{
	fprintf(stderr, "fastfs: %s: %s\n", path, cause);
}

static int print_files(struct ffs_arguments *arguments, struct ffs_tree *tree, struct ffs_error *unused)
{
	(void)unused;
	char *const *paths = arguments->operands;
	size_t count = arguments->operand_count;
	int status = 0;
	bool broken = false;
	tree->on_warning = print_warning;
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
		status |= ffs_report(paths[i], &err);
	}
	return status;
}

static int run(struct ffs_arguments *arguments, struct ffs_error *err)
{
	return ffs_run_on_tree(arguments, print_files, err);
}

const struct ffs_verb ffs_cat_verb = {
	"cat",       "SOURCE PATH...", "print files of the tree, without a mount",
	.fewest = 1, .most = SIZE_MAX, .groups = { &ffs_reading_options },
	.run = run,
};
