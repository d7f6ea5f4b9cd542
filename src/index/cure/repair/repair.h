/* A repair: which segments were live, what can be saved of each damaged one, and where the rest goes. */
#ifndef FFS_INDEX_CURE_REPAIR_REPAIR_H
#define FFS_INDEX_CURE_REPAIR_REPAIR_H

#include "index/check/check.h"
#include "index/cure/cure.h"
#include "index/cure/garbage.h"

#define FFS_COMPONENT_BIT(component) (1U << (component))

struct ffs_repair {
	struct ffs_treatment *treatment;
	const struct ffs_repair_request *request;

	struct ffs_buffer
		announced; /* the ids, each with its NUL, of segments that killed writers were adding */

	struct ffs_meta *found; /* meta.json, or what stands in for it */
	struct ffs_meta *given; /* the file of --schema if it is a whole meta.json and stands in; or NULL */
	bool meta_lost;         /* or broken */
	bool has_list;          /* `found` lists the segments that were live */

	struct ffs_meta *base; /* the same with the segments that are taken as live, damaged or not */
	bool base_differs;
	struct ffs_commit *commit; /* of `base` */
	struct ffs_check_report check;
};

/* In found_meta.c. The first fills `found`; the second makes one like it with other segments. */
bool ffs_repair_read_meta(struct ffs_repair *repair, struct ffs_error *err);
struct ffs_meta *ffs_repair_make_meta(const struct ffs_repair *repair,
				      const struct ffs_segment_meta *segments, size_t count, uint64_t opstamp,
				      struct ffs_error *err);

/* In doubts.c. Fills `base`. */
bool ffs_repair_choose_segments(struct ffs_repair *repair, struct ffs_error *err);

/* In rebuild.c. Reports what is lost, and unless it is a dry run writes `rebuilt`. Its max_doc is 0 for none.
 */
bool ffs_repair_rebuild(struct ffs_repair *repair, size_t index, struct ffs_segment_meta *rebuilt,
			struct ffs_error *err);

/* In cut_footer.c. Lets the files open whose damage is within their footers. Their checksums fail. */
bool ffs_supply_cut_footers(struct ffs_segment *segment, struct ffs_error *err);

/* In lost.c. Gives the files, and meta.json, second names in a new folder beside the report. */
bool ffs_lost_keep(struct ffs_treatment *treatment, const struct ffs_garbage *files, const char *name,
		   struct ffs_error *err);
/* Takes back the second names of the files that are still in the index. */
void ffs_lost_undo(const struct ffs_treatment *treatment, const char *name);

#endif
