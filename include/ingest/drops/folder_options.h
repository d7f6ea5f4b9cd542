/* The name of a folder in ingest-with/ as options: split at commas, and then with %XX decoded. */
#ifndef FFS_INGEST_DROPS_FOLDER_OPTIONS_H
#define FFS_INGEST_DROPS_FOLDER_OPTIONS_H

#include <limits.h>

#include "ingest/ingest.h"

/* It points into itself, so it must not be moved. */
struct ffs_folder_options {
	struct ffs_own_options own;
	char text[NAME_MAX + 1];
};

/* Lays them over the `common` ones. The empty name changes nothing. */
bool ffs_folder_options_parse(const char *name, const struct ffs_ingest_options *common,
			      struct ffs_folder_options *parsed, struct ffs_error *err);

#endif
