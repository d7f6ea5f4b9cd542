/*
 * Which segments in S3 are open. One opens when a thread first uses it, and is then pinned by that thread's
 * hold. Once no hold pins it, it may be closed: its decoded parts are freed and its fetched bytes given up.
 * So a pointer into a segment is good for as long as the hold under which it was taken. A thread without a
 * hold pins for ever. Local segments are always open, and none of this touches them.
 */
#ifndef FFS_INDEX_READ_SHELF_H
#define FFS_INDEX_READ_SHELF_H

#include "index/read/commit.h"

struct ffs_shelf {
	struct ffs_bucket *bucket;
	uint64_t most_bytes; /* past it, idle segments are closed */
	pthread_mutex_t lock;
	struct ffs_shelved *oldest, *newest; /* the idle ones: open, and pinned by none */
};

/* What a segment on a shelf has besides. */
struct ffs_shelved {
	struct ffs_shelf *shelf;
	struct ffs_segment *segment;
	/* Attaches the files unless they are, and fetches what opens them. May be NULL. */
	bool (*open)(struct ffs_segment *segment, struct ffs_error *err);
	const struct ffs_source *source;
	char *split; /* the name of its object, or NULL in a plain index */
	uint64_t footer_bytes;
	/* Set if a metastore's word stood for it at first: it has no field that this lacks. */
	struct ffs_meta *outline;

	pthread_mutex_t
		opening; /* also held while it is closed; taken inside the shelf's lock, never around it */
	atomic_bool is_open;
	atomic_bool attached;    /* its id, meta and files are known, and never change again */
	_Atomic(char *) failure; /* why it can never be attached */
	atomic_uint closings;
	struct ffs_release release; /* once attached; zero if no footer tells */

	/* Under the shelf's lock. */
	struct ffs_pin *pins;
	bool pinned_for_ever, idle;
	struct ffs_shelved *older, *newer;
};

/* The segments that a reader uses. Zero it and set `commit`. Several threads may share one. */
struct ffs_hold {
	const struct ffs_commit *commit;
	bool opens_ahead; /* once it has opened a few splits in turn, it opens the next ones together */
	atomic_size_t opened;
	struct ffs_pin *pins;
};

/* Makes it this thread's hold, and returns the one before. Either may be NULL. */
struct ffs_hold *ffs_hold_use(struct ffs_hold *hold);
struct ffs_hold *ffs_hold_in_use(void);
/* Lets go of its segments. It can be used again. */
void ffs_hold_end(struct ffs_hold *hold);
/* Ends it, but first trades its segments for those of `keeper` if it has any. */
void ffs_hold_hand_over(struct ffs_hold *hold, struct ffs_hold *keeper);

/* Gives the segment its `shelved`, with what `model` has down to `outline`. */
bool ffs_shelf_add(struct ffs_segment *segment, const struct ffs_shelved *model, struct ffs_error *err);
/* Says that one which was added has its files attached, and may be closed from now on. */
bool ffs_shelf_opened(struct ffs_segment *segment, struct ffs_error *err);
/* For a segment that is being freed. */
void ffs_shelf_remove(struct ffs_segment *segment);

/* Whether a metastore's word stood for it when its commit was loaded. */
static inline bool ffs_segment_is_deferred(const struct ffs_segment *segment)
{
	return segment->shelved && segment->shelved->outline;
}

/* Whether its id, meta and the sizes of its files can be read without opening it. */
static inline bool ffs_segment_is_attached(const struct ffs_segment *segment)
{
	return !segment->shelved || segment->shelved->attached;
}

/* Without opening it: a schema that has its fields, each fast or not as it is there, and perhaps others. */
static inline const struct ffs_meta *ffs_segment_outline(const struct ffs_segment *segment)
{
	return ffs_segment_is_deferred(segment) ? segment->shelved->outline : segment->meta;
}

/*
 * The schema of that segment's outline, unless the segment before has the same, as neighbours mostly do. Also
 * NULL for a split that could not be opened.
 */
static inline const struct ffs_schema *ffs_schema_brought_by(const struct ffs_searcher *searcher, size_t i)
{
	const struct ffs_meta *meta = ffs_segment_outline(searcher->readers[i].segment);
	return meta && (!i || meta != ffs_segment_outline(searcher->readers[i - 1].segment)) ? &meta->schema
											     : NULL;
}

/* Changes when pointers into the segment cease to be good. */
static inline unsigned ffs_segment_closings(const struct ffs_segment *segment)
{
	return segment->shelved ? segment->shelved->closings : 0;
}

#endif
