/* What a user can ask of drops, beside how their files are read. */
#ifndef FFS_INGEST_DROPS_OPTIONS_H
#define FFS_INGEST_DROPS_OPTIONS_H

#include <stdbool.h>

struct ffs_drop_options {
	bool once;     /* skip a file whose content was loaded before */
	bool no_merge; /* leave the segments of earlier drops as they are */
};

#endif
