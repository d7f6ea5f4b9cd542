/* One term's documents and frequencies in .idx, read a block at a time. */
#ifndef FFS_FORMAT_POSTINGS_POSTINGS_H
#define FFS_FORMAT_POSTINGS_POSTINGS_H

#include "codec/simd/kernels.h"
#include "format/container/schema.h"

/* Set in a skip entry's document width: gaps and frequencies are stored minus one. */
#define FFS_MINUS_ONE_FLAG 0x40
#define FFS_FEW_DOCS 7

/* Enough to return to a block. */
struct ffs_postings_place {
	uint32_t block;
	uint64_t offset;           /* of its bytes, after the skip data */
	uint64_t positions_before; /* the sum of the earlier blocks' tf_sum */
};

struct ffs_postings {
	struct ffs_slice skip, data;
	size_t skip_bytes; /* with their length */
	uint32_t doc_freq, max_doc, packed_blocks;
	enum ffs_record record; /* of this term: a JSON number has less than its field */

	/* The current block, known without unpacking it. */
	struct ffs_postings_place place;
	uint32_t count; /* 128, fewer in the tail, 0 past the end */
	bool packed, minus_one;
	uint32_t previous_doc; /* the last of the block before; 0 before the first */
	uint32_t last_doc;     /* UINT32_MAX in the tail until it is unpacked, and past the end */
	uint32_t tf_sum;       /* packed blocks with positions only */
	uint8_t doc_bits, tf_bits, max_fieldnorm_id, max_tf;
	size_t doc_bytes, tf_bytes; /* the tail's are known once it is unpacked */

	uint32_t zero_tfs; /* how many of tfs[] are 0 on disk */

	uint32_t docs[FFS_BLOCK_LEN], tfs[FFS_BLOCK_LEN];
};

/* What a skip entry tells of its block's scores. As it is on disk: only entering a block checks it. */
struct ffs_skip_entry {
	uint32_t last_doc;
	uint8_t tf_bits, max_fieldnorm_id, max_tf;
};

static inline size_t ffs_skip_entry_size(enum ffs_record record)
{
	return record == FFS_RECORD_POSITION ? 12 : record == FFS_RECORD_FREQ ? 8 : 5;
}

/* Of any block below `packed_blocks`, without moving. */
static inline struct ffs_skip_entry ffs_postings_entry(const struct ffs_postings *postings, uint32_t block)
{
	size_t size = ffs_skip_entry_size(postings->record);
	const uint8_t *entry = postings->skip.data + block * size;
	if (postings->record == FFS_RECORD_BASIC)
		return (struct ffs_skip_entry){ .last_doc = ffs_load_u32(entry) };
	return (struct ffs_skip_entry){ ffs_load_u32(entry), entry[5], entry[size - 2], entry[size - 1] };
}

/* One frequency of a block that is packed with `minus_one`, without unpacking the others. */
static inline uint32_t ffs_postings_packed_tf(const struct ffs_postings *postings, size_t place)
{
	if (!postings->tf_bits)
		return 1;
	size_t bit = place / 4 * postings->tf_bits;
	const uint8_t *lane =
		postings->data.data + postings->place.offset + postings->doc_bytes + place % 4 * 4;
	uint64_t pair = ffs_load_u32(lane + bit / 32 * 16) |
			(uint64_t)ffs_load_u32(lane + (bit + postings->tf_bits - 1) / 32 * 16) << 32;
	return (uint32_t)(pair >> bit % 32 & ffs_low_mask(postings->tf_bits)) + 1;
}

/* Leaves it on the first block. `record` is the field's. */
bool ffs_postings_open(struct ffs_postings *postings, struct ffs_slice bytes, uint32_t doc_freq,
		       enum ffs_record record, uint32_t max_doc, struct ffs_error *err);
bool ffs_postings_next_block(struct ffs_postings *postings, struct ffs_error *err);
/* Moves forward, by skip entries alone, to the first block whose last_doc is not below `doc`. */
bool ffs_postings_skip_to(struct ffs_postings *postings, uint32_t doc, struct ffs_error *err);
bool ffs_postings_resume(struct ffs_postings *postings, struct ffs_postings_place place,
			 struct ffs_error *err);
/* Fills docs[], which then rise and are below max_doc.  */
bool ffs_postings_unpack_docs(struct ffs_postings *postings, struct ffs_error *err);
/* Fills tfs[], with 1 where none is recorded and never 0. Call it after ffs_postings_unpack_docs(). */
bool ffs_postings_unpack_tfs(struct ffs_postings *postings, struct ffs_error *err);
/* Both. */
bool ffs_postings_unpack(struct ffs_postings *postings, struct ffs_error *err);
/*
 * A short cut for a term in 1 to FFS_FEW_DOCS documents, as most terms are: it gives the only block,
 * unpacked, from which it cannot move. False for anything unusual, which is left to ffs_postings_open().
 */
bool ffs_postings_read_few(struct ffs_postings *postings, struct ffs_bytes bytes, uint32_t doc_freq,
			   enum ffs_record record, uint32_t max_doc);

#endif
