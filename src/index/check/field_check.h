/* One indexed field of one segment, checked a term at a time against whichever of its files are readable. */
#ifndef FFS_INDEX_CHECK_FIELD_CHECK_H
#define FFS_INDEX_CHECK_FIELD_CHECK_H

#include "format/postings/block_max.h"
#include "index/check/checker.h"
#include "index/read/inverted.h"

struct ffs_field_check {
	struct ffs_inverted inverted;
	bool schemaless, has_postings, has_positions;
	const uint8_t *fieldnorm_ids;
	struct ffs_length_norms norms;
	uint32_t *lengths;      /* of each document, summed from the postings; NULL without fieldnorms */
	bool lengths_are_least; /* some term records no frequencies */
	struct ffs_error *err;
};

/* A term's postings and positions. Only a JSON term that is not text may lack the frequencies of its field.
 */
bool ffs_check_postings(struct ffs_field_check *check, const struct ffs_term_info *info, bool json_scalar);

#endif
