/* What the files behind ingest/publish/publisher.h share. */
#ifndef FFS_INGEST_PUBLISH_PUBLISHER_STATE_H
#define FFS_INGEST_PUBLISH_PUBLISHER_STATE_H

#include "ingest/publish/entries.h"
#include "ingest/publish/publisher.h"
#include "ingest/publish/revision.h"

struct ffs_publisher {
	struct ffs_place place;
	bool no_quickwit_writer;
	struct ffs_index_config *given, *own;  /* the user's and the metastore's; either may be NULL */
	const struct ffs_index_config *config; /* the one that splits are made for, once that is known */
	bool existed, by_fastfs;               /* a metastore was seen, and what the last one said */
	bool tested_conditions;
};

/* A revision of the metastore. Its `edit` meets only one that fastfs may write, or none. */
struct ffs_metastore_change {
	bool (*edit)(struct ffs_revision *revision, struct ffs_metastore_change *change,
		     struct ffs_error *err);
	struct ffs_publisher *publisher;
	void *context;
	bool sent; /* as in struct ffs_revision */
};

bool ffs_change_metastore(struct ffs_metastore_change *change, struct ffs_error *err);
/* For an `edit`. Makes a metastore that was always missing, and fails for one that the splits do not suit. */
bool ffs_publisher_fits(struct ffs_publisher *publisher, struct ffs_revision *revision,
			struct ffs_error *err);

#endif
