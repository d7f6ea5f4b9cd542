/* A document's length in one byte: exact up to 40, then rounded down to three significant bits. */
#ifndef FFS_FORMAT_POSTINGS_FIELDNORM_H
#define FFS_FORMAT_POSTINGS_FIELDNORM_H

#include "codec/bits.h"

static inline uint32_t ffs_fieldnorm_length(uint8_t id)
{
	return id < 32 ? id : 24 + ((8U + (id - 24U) % 8) << ((id - 24U) / 8 - 1));
}

static inline uint8_t ffs_fieldnorm_id(uint32_t length)
{
	if (length < 32)
		return (uint8_t)length;
	unsigned shift = ffs_bit_length(length - 24) - 4;
	return (uint8_t)FFS_MIN(24 + 8 * shift + ((length - 24) >> shift), 255);
}

#endif
