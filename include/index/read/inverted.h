/* One field's inverted index in one segment. Cheap to open, and nothing to free. */
#ifndef FFS_INDEX_READ_INVERTED_H
#define FFS_INDEX_READ_INVERTED_H

#include "format/postings/positions.h"
#include "format/postings/postings.h"
#include "format/terms/termdict.h"
#include "index/read/segment.h"

struct ffs_inverted {
	struct ffs_segment *segment;
	const struct ffs_field *field; /* the segment's own entry, or NULL */
	struct ffs_termdict terms;     /* empty if the segment lacks the field */
	struct ffs_slice postings;     /* found at the first use */
	uint64_t total_tokens;
};

bool ffs_inverted_open(struct ffs_inverted *inverted, struct ffs_segment *segment,
		       const struct ffs_field *field, struct ffs_error *err);
/* Fills `postings` and `total_tokens`, which need .idx. */
bool ffs_inverted_load(struct ffs_inverted *inverted, struct ffs_error *err);
bool ffs_inverted_postings(struct ffs_inverted *inverted, const struct ffs_term_info *info,
			   struct ffs_postings *postings, struct ffs_error *err);
/* Empty where the field or the term records none. */
bool ffs_inverted_positions(struct ffs_inverted *inverted, const struct ffs_term_info *info,
			    struct ffs_positions *positions, struct ffs_error *err);

#endif
