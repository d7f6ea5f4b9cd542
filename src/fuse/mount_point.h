/* What stands in the way of a mount, found before libfuse is asked, so that the message can say what to do.
 */
#ifndef FFS_FUSE_MOUNT_POINT_H
#define FFS_FUSE_MOUNT_POINT_H

#include <limits.h>

#include "index/source/source.h"

bool ffs_mount_point_check(const char *point, const struct ffs_source *source, char absolute[PATH_MAX],
			   struct ffs_error *err);

#endif
