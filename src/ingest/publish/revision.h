/* A change to a JSON file that others may be changing too: read, edit, and write only if none came between.
 */
#ifndef FFS_INGEST_PUBLISH_REVISION_H
#define FFS_INGEST_PUBLISH_REVISION_H

#include "base/json.h"
#include "io/place.h"

struct ffs_revision {
	const struct ffs_place *place;
	const char *name;
	/*
	 * Changes `json` and sets `changed`, or leaves both. It is called again after each conflict. A write
	 * whose reply was lost looks like one, so it must tell when its change is already there.
	 */
	bool (*edit)(struct ffs_revision *revision, struct ffs_error *err);
	/* May be NULL. Judges the text that was read. */
	bool (*check)(struct ffs_slice text, struct ffs_error *err);
	void *context;

	struct json_object *json; /* for `edit`: NULL if the file is missing */
	bool changed;
	bool sent; /* a result: whether any write was tried, which after a failure may yet take effect */
};

bool ffs_revise(struct ffs_revision *revision, struct ffs_error *err);

#endif
