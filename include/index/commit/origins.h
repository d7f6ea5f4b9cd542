/*
 * Where the documents of a merged segment came from, so that a drop's rows can be found after merges. The
 * record is written before the commit, and stays true because a segment never changes under its id.
 */
#ifndef FFS_INDEX_COMMIT_ORIGINS_H
#define FFS_INDEX_COMMIT_ORIGINS_H

#include "base/buffer.h"
#include "format/container/meta.h"

/* In the state folder. It has a file for each merged segment, named by its id. */
#define FFS_ORIGINS_FOLDER "origins"
/* In the state folder too. An index without it never had a drop. */
#define FFS_JOURNAL_FILE "ingest.log"

/* The next `docs` documents were first committed in the segment `id`, and are all that is left of it. */
struct ffs_segment_origin {
	char id[FFS_SEGMENT_ID_LEN + 1];
	uint32_t docs;
};

struct ffs_merge_source {
	const char *id;
	uint32_t max_doc;
	const uint8_t *alive; /* NULL if no document is deleted */
};

/* For a segment that holds the sources' live documents in their order. The caller holds the writer lock. */
bool ffs_origins_record(int dir, const char *merged_id, const struct ffs_merge_source *sources, size_t count,
			struct ffs_error *err);
/* Appends a segment's origins, whose `docs` add up to `max_doc`. Without a sound record it is its own. */
bool ffs_origins_read(int dir, const char *id, uint32_t max_doc, struct ffs_buffer *origins,
		      struct ffs_error *err);

#endif
