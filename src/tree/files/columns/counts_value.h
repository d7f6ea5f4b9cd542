/*
 * A value on its way through counts/. Inside a segment it is a digit: the column's code, or its bucket's
 * number. Between segments it is bytes that are equal for equal values and sort as they do.
 */
#ifndef FFS_TREE_FILES_COLUMNS_COUNTS_VALUE_H
#define FFS_TREE_FILES_COLUMNS_COUNTS_VALUE_H

#include "tree/files/columns/choice.h"

/* One type's column in one segment. */
struct ffs_digits {
	const struct ffs_column *column;
	enum ffs_type type; /* as it is shown */
	const struct ffs_bucket *bucket;
	enum { FFS_DIGIT_CODE, FFS_DIGIT_WHOLE_BUCKET, FFS_DIGIT_NEAR_BUCKET, FFS_DIGIT_FAR_BUCKET } kind;
	uint64_t reciprocal, origin; /* of a whole width: 2^64 over it, and zero's code modulo it */
	uint64_t exact_factor;       /* to divide by that width with one product, or 0 */
	uint64_t least, greatest;    /* digits */
};

/* Whether values of the type can be counted in such buckets. */
bool ffs_bucket_takes(const struct ffs_bucket *bucket, enum ffs_type type);
/* Reads 1000, 0.5 or 1h. */
bool ffs_bucket_parse(struct ffs_bytes text, struct ffs_bucket *bucket);

void ffs_digits_init(struct ffs_digits *digits, const struct ffs_choice *choice,
		     const struct ffs_column *column);
/* Turns codes into digits from `least` to `greatest`. */
bool ffs_digits_of(const struct ffs_digits *digits, uint64_t *codes, size_t count, struct ffs_error *err);
/* Appends a digit's bytes. `dictionary` is a cursor on the column's. */
bool ffs_digit_bytes(const struct ffs_digits *digits, uint64_t digit, struct ffs_sstable_cursor *dictionary,
		     struct ffs_buffer *bytes, struct ffs_error *err);
/* Takes one value off the bytes, and gives it as a cell. */
void ffs_cell_counted(struct ffs_out *out, const struct ffs_choice *choice, struct ffs_bytes *bytes,
		      struct ffs_buffer *scratch);

#endif
