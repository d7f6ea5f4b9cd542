/* Runs the verb that the command line names. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/options.h"
#include "codec/simd/kernels.h"

enum { WRONG_USAGE = 2 };

int main(int argc, char **argv)
{
	struct ffs_arguments arguments;
	struct ffs_error err = { 0 };
	if (ffs_arguments_parse(&arguments, argc, argv, &err) && !ffs_kernels())
		ffs_error_set(&err, FFS_INVALID,
			      "FASTFS_KERNELS names no set that this machine runs: try scalar");
	bool wrong_usage = !ffs_ok(&err) && err.status != FFS_NOT_FOUND && err.status != FFS_NOMEM;
	int status = wrong_usage    ? WRONG_USAGE
		     : ffs_ok(&err) ? arguments.verb->run(&arguments, &err)
				    : EXIT_FAILURE;
	if (!ffs_ok(&err))
		fprintf(stderr, "fastfs: %s%s\n", err.message, wrong_usage ? " (see fastfs --help)" : "");
	ffs_arguments_free(&arguments);
	return status;
}
