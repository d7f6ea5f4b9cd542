/* A column's values, or a multivalued column's offsets, under one of the four codecs. */
#ifndef FFS_FORMAT_COLUMNAR_COLUMN_VALUES_H
#define FFS_FORMAT_COLUMNAR_COLUMN_VALUES_H

#include "base/cursor.h"
#include "codec/bits.h"

/* The first three are the codec bytes of u64 values. */
enum ffs_codec { FFS_BITPACKED, FFS_LINEAR, FFS_BLOCKWISE_LINEAR, FFS_COMPACT_SPACE };

#define FFS_VALUE_BLOCK_LEN 512

struct ffs_value_block {
	struct ffs_line line;
	uint64_t offset; /* in `data` */
	uint8_t bits;
};

struct ffs_ip_range {
	ffs_u128 first;
	uint32_t first_code;
} __attribute__((packed, aligned(4)));

struct ffs_values {
	enum ffs_codec codec;
	struct ffs_slice bytes, data; /* all of it; the bit stream */
	uint32_t count;
	uint64_t min, max, gcd; /* under CompactSpace, of the codes */
	/* One per 512 values under BlockwiseLinear, else one. */
	struct ffs_value_block *blocks;
	size_t block_count;
	/* CompactSpace numbers the addresses of these ranges from 1. */
	struct ffs_ip_range *ranges;
	size_t range_count;
	/* For each multiple of 2^guide_shift, the range of that code; NULL if none needs a search. */
	uint32_t *guide;
	unsigned guide_shift;
	ffs_u128 min_ip, max_ip;
};

/* Free them also after a failure. */
bool ffs_values_open(struct ffs_slice bytes, struct ffs_values *values, struct ffs_error *err);
bool ffs_values_open_ips(struct ffs_slice bytes, struct ffs_values *values, struct ffs_error *err);
void ffs_values_free(struct ffs_values *values);

/* first + count must not pass values->count. */
void ffs_values_read(const struct ffs_values *values, uint32_t first, size_t count, uint64_t *out);
uint64_t ffs_values_get(const struct ffs_values *values, uint32_t index);
/* The address of a CompactSpace code. Codes are in the order of their addresses. */
bool ffs_values_ip(const struct ffs_values *values, uint64_t code, ffs_u128 *ip, struct ffs_error *err);
/* Of up to FFS_VALUE_BLOCK_LEN codes. */
bool ffs_values_ips(const struct ffs_values *values, const uint64_t *codes, size_t count, ffs_u128 *ips,
		    struct ffs_error *err);

const char *ffs_codec_name(enum ffs_codec codec);

#endif
