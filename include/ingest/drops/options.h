/* What a user can ask of drops, beside how their files are read. */
#ifndef FFS_INGEST_DROPS_OPTIONS_H
#define FFS_INGEST_DROPS_OPTIONS_H

#include <stdbool.h>

struct ffs_drop_options {
	bool once;               /* skip a file whose content was loaded before */
	bool no_merge;           /* leave the segments of earlier drops as they are */
	const char *quickwit;    /* the file of a config from which to create a Quickwit index, or NULL */
	bool no_quickwit_writer; /* the user vouches that no Quickwit writes the index */
};

#endif
