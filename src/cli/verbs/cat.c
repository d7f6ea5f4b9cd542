/* fastfs cat: files of the tree, all from one commit; or one file as commits arrive. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/verb.h"
#include "tree/engine/follow.h"

#define PIPE_BYTES (1 << 20)
#define FOLLOW_MS 100
#define WRONG_USAGE 2

struct cat_options {
	bool follow, keep_going;
	const char *key;
};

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

static bool print_loss(void *path, struct ffs_bytes note, struct ffs_error *err)
{
	ffs_error_set(err, FFS_CORRUPT, "%.*s", (int)note.len, (const char *)note.data);
	return ffs_report(path, err);
}

/* Returns the exit status. Sets *broken if nothing more can be written. */
static int print_file(struct ffs_tree *tree, char *path, bool last, bool *broken)
{
	struct ffs_error err = { 0 };
	struct ffs_outlet outlet = { write_out, broken };
	struct ffs_node node;
	bool whole = true;
	if (ffs_node_open(&node, tree, path, &err) && node.folder)
		ffs_error_set(&err, FFS_INVALID, "this is a folder, which fastfs ls lists");
	struct ffs_text *text = ffs_ok(&err) ? ffs_text_open(&node, NULL, &err) : NULL;
	if (text && tree->options.keep_going)
		ffs_text_stream_readable(text, outlet, (struct ffs_outlet){ print_loss, path }, &whole, &err);
	else if (text)
		ffs_text_stream(text, outlet, &err);
	ffs_text_close(text);
	ffs_node_free(&node);
	if ((!ffs_ok(&err) || last) && fflush(stdout) != 0)
		ffs_error_set_system(&err, errno, "cannot write");
	return ffs_report(path, &err) | !whole;
}

static int name_left_out_splits(struct ffs_tree *tree)
{
	struct ffs_commit *commit = ffs_tree_commit(tree);
	const char *messages = (const char *)commit->left_out.data;
	size_t len = commit->left_out.len;
	for (size_t at = 0; at < len; at += strlen(messages + at) + 1)
		fprintf(stderr, "fastfs: a split is left out: %s\n", messages + at);
	ffs_commit_release(commit);
	return len > 0;
}

static int print_files(struct ffs_arguments *arguments, struct ffs_tree *tree)
{
	int status = tree->options.keep_going ? name_left_out_splits(tree) : 0;
	bool broken = false;
	for (size_t i = 0; i < arguments->operand_count && !broken; i++)
		status |=
			print_file(tree, arguments->operands[i], i + 1 == arguments->operand_count, &broken);
	return status;
}

/* It ends with a failure, a signal, or the end of a pipe's reader. */
static int follow_file(struct ffs_tree *tree, const char *path, const char *key)
{
	struct ffs_follower follower = { tree, path, key };
	struct ffs_error err = { 0 };
	struct pollfd output = { .fd = STDOUT_FILENO };
	bool broken = false;
	do {
		ffs_follow(&follower, (struct ffs_outlet){ write_out, &broken }, &err);
		if (fflush(stdout) != 0)
			ffs_error_set_system(&err, errno, "cannot write");
	} while (ffs_ok(&err) && poll(&output, 1, FOLLOW_MS) <= 0);
	ffs_follower_free(&follower);
	return ffs_report(path, &err);
}

static int print(struct ffs_arguments *arguments, struct ffs_tree *tree, struct ffs_error *unused)
{
	(void)unused;
	const struct cat_options *options = arguments->own;
	tree->on_warning = print_warning;
	/* Fewer switches between the two ends, if this is a pipe. */
	fcntl(STDOUT_FILENO, F_SETPIPE_SZ, PIPE_BYTES);
	return options->follow ? follow_file(tree, arguments->operands[0], options->key)
			       : print_files(arguments, tree);
}

/* With many small segments, opening their other files would take longer than printing. */
static bool reads_only_columns(const struct ffs_arguments *arguments)
{
	for (size_t i = 0; i < arguments->operand_count; i++) {
		struct ffs_bytes path = ffs_bytes_of(arguments->operands[i]);
		if (strstr(arguments->operands[i], "..") ||
		    !(ffs_bytes_start_with(path, ffs_bytes_of("fast/")) ||
		      ffs_bytes_start_with(path, ffs_bytes_of("counts/"))))
			return false;
	}
	return true;
}

static int run(struct ffs_arguments *arguments, struct ffs_error *err)
{
	const struct cat_options *options = arguments->own;
	if (options->key && !options->follow)
		ffs_error_set(err, FFS_INVALID, "--key needs --follow");
	if (options->follow && (arguments->operand_count > 1 || options->keep_going))
		ffs_error_set(err, FFS_INVALID, "--follow takes one PATH, and no --keep-going");
	if (!ffs_ok(err))
		return WRONG_USAGE;
	arguments->opening.snapshot = !options->follow;
	arguments->opening.columns_only =
		!options->follow && !options->keep_going && reads_only_columns(arguments);
	arguments->opening.keep_going = arguments->tree.keep_going = options->keep_going;
	return ffs_run_on_tree(arguments, print, err);
}

static const struct ffs_option options[] = {
	{ "follow", NULL, FFS_OPTION_FLAG, offsetof(struct cat_options, follow),
	  "go on printing new rows as commits arrive" },
	{ "key", "FIELD", FFS_OPTION_TEXT, offsetof(struct cat_options, key),
	  "a rising field, to follow past another writer's merges" },
	{ "keep-going", NULL, FFS_OPTION_FLAG, offsetof(struct cat_options, keep_going),
	  "print what damage leaves readable, and name the rest" },
	{ 0 },
};

const struct ffs_verb ffs_cat_verb = {
	"cat",
	"SOURCE PATH...",
	"print files of the tree, without a mount",
	.fewest = 1,
	.most = SIZE_MAX,
	.groups = { &ffs_reading_options, &ffs_storage_options },
	.own_options = options,
	.own_size = sizeof(struct cat_options),
	.run = run,
};
