#include <stdlib.h>

#include "cli/check.h"
#include "cli/ingest.h"
#include "cli/options.h"
#include "cli/read.h"
#include "codec/simd/kernels.h"

enum { WRONG_USAGE = 2 };

static int run_on_source(struct ffs_arguments *arguments, struct ffs_error *err)
{
	/* One command's files are all of one commit. */
	arguments->opening.snapshot |= arguments->command != FFS_MOUNT;
	/* A mount reads the schema again later, from another working directory. */
	if (arguments->opening.schema && realpath(arguments->opening.schema, arguments->schema_path))
		arguments->opening.schema = arguments->ingest.schema_file = arguments->schema_path;
	struct ffs_source *source = ffs_source_open(arguments->source, &arguments->opening, err);
	if (!source)
		return EXIT_FAILURE;
	struct ffs_tree tree;
	int status;
	ffs_tree_init(&tree, source, &arguments->tree);
	switch (arguments->command) {
	case FFS_CAT:
		status = ffs_command_cat(&tree, arguments->operands, arguments->operand_count);
		break;
	case FFS_CHECK:
		status = ffs_command_check(source, arguments->quick, arguments->tree.threads);
		break;
	case FFS_LS:
		status = ffs_command_ls(&tree, arguments->operand_count ? *arguments->operands : ".");
		break;
	default:
		arguments->mount.point = *arguments->operands;
		status = !ffs_mount(&tree, &arguments->mount, &arguments->ingest, err);
	}
	ffs_tree_end(&tree);
	ffs_source_close(source);
	return status;
}

static int run(struct ffs_arguments *arguments, struct ffs_error *err)
{
	switch (arguments->command) {
	case FFS_HELP:
		ffs_print_help(stdout);
		return EXIT_SUCCESS;
	case FFS_VERSION:
		puts(PACKAGE_STRING);
		return EXIT_SUCCESS;
	case FFS_INGEST:
		return ffs_command_ingest(&arguments->ingest, arguments->source, arguments->operands,
					  arguments->operand_count);
	default:
		return run_on_source(arguments, err);
	}
}

int main(int argc, char **argv)
{
	struct ffs_arguments arguments;
	struct ffs_error err = { 0 };
	if (ffs_arguments_parse(&arguments, argc, argv, &err) && !ffs_kernels())
		ffs_error_set(&err, FFS_INVALID,
			      "FASTFS_KERNELS names no set that this machine runs: try scalar");
	int status = ffs_ok(&err) ? run(&arguments, &err) : WRONG_USAGE;
	if (!ffs_ok(&err))
		fprintf(stderr, "fastfs: %s%s\n", err.message,
			status == WRONG_USAGE ? " (see fastfs --help)" : "");
	ffs_arguments_free(&arguments);
	return status;
}
