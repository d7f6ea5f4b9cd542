/* Runs the verb that the command line names. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/options.h"
#include "codec/simd/kernels.h"
#include "ingest/publish/publisher.h"

enum { WRONG_USAGE = 2 };

static bool may_take_source(const struct ffs_arguments *arguments, struct ffs_error *err)
{
	const struct ffs_verb *verb = arguments->verb;
	return !verb->in_quickwit || !ffs_needs_publisher(arguments->source) ||
	       ffs_fail(err, FFS_UNSUPPORTED,
			"%s does not apply to a Quickwit index, or to anything in S3: %s", verb->name,
			verb->in_quickwit);
}

static int run(struct ffs_arguments *arguments, int argc, char **argv, struct ffs_error *err)
{
	if (!ffs_arguments_parse(arguments, argc, argv, err))
		return err->status == FFS_NOT_FOUND || ffs_is_shortage(err) ? EXIT_FAILURE : WRONG_USAGE;
	if (!ffs_kernels()) {
		ffs_error_set(err, FFS_INVALID,
			      "FASTFS_KERNELS names no set that this machine runs: try scalar");
		return WRONG_USAGE;
	}
	return may_take_source(arguments, err) ? arguments->verb->run(arguments, err) : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
	struct ffs_arguments arguments;
	struct ffs_error err = { 0 };
	int status = run(&arguments, argc, argv, &err);
	if (!ffs_ok(&err))
		fprintf(stderr, "fastfs: %s%s\n", err.message,
			status == WRONG_USAGE ? " (see fastfs --help)" : "");
	ffs_arguments_free(&arguments);
	return status;
}
