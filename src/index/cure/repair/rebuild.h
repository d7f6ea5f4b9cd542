/*
 * Rebuilding one damaged segment. Documents keep their numbers, and those that are lost become deleted. What
 * can be made anew from stored values or columns goes into a donor segment. The result is then spliced, field
 * by field, from the donor's files and the old ones.
 */
#ifndef FFS_INDEX_CURE_REPAIR_REBUILD_H
#define FFS_INDEX_CURE_REPAIR_REBUILD_H

#include "index/build/segment_files.h"
#include "index/cure/repair/repair.h"

enum ffs_fate {
	FFS_FATE_COPIED,
	FFS_FATE_UNVERIFIED, /* copied from a file whose checksum fails, where no fault was found */
	FFS_FATE_REBUILT,
	FFS_FATE_LOST,
};

struct ffs_field_plan {
	enum ffs_fate terms, columns;
	bool recount;                    /* the terms are copied, and the lengths summed from them */
	bool from_column;                /* the donor gets the values of its column */
	struct ffs_field_chains *chains; /* set if the donor analyzes it */
};

struct ffs_rebuild {
	struct ffs_repair *repair;
	const struct ffs_segment_reader *reader;
	struct ffs_segment *old, *donor;
	const struct ffs_segment_damage *damage;
	unsigned suspect; /* a bit for each file that is damaged */
	struct ffs_segment_style style;
	struct ffs_field_plan *fields;

	const struct ffs_store *store; /* all of it, or as far as its blocks could be found */
	struct ffs_store *found_store;
	bool new_store;     /* it is the donor's */
	bool columns_serve; /* they hold every stored value, so a bad block loses no document */
	bool analyzers_untested;
	uint8_t *alive;
};

/* In cut_store.c. The blocks at the start of a store that has lost its end, for the caller to free. */
struct ffs_store *ffs_store_find_blocks(struct ffs_slice file, uint32_t version, uint32_t max_doc,
					struct ffs_error *err);
/* In donor.c. Reads every document, takes the lost ones out of `alive`, and unless it is a dry run sets
 * `donor`. */
bool ffs_rebuild_read_docs(struct ffs_rebuild *rebuild, struct ffs_error *err);
/* In splice.c. Writes and syncs the six files. */
bool ffs_rebuild_splice(const struct ffs_rebuild *rebuild, const struct ffs_segment_files *files,
			struct ffs_error *err);

static inline bool ffs_is_copied(enum ffs_fate fate)
{
	return fate == FFS_FATE_COPIED || fate == FFS_FATE_UNVERIFIED;
}

/* `list` is one of those in struct ffs_segment_damage, sorted. */
bool ffs_damage_lists(const struct ffs_buffer *list, size_t index);

#endif
