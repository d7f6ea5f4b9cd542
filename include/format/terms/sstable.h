/* Sorted keys in prefix-compressed blocks: the directory and dictionaries of .fast, and Quickwit's terms. */
#ifndef FFS_FORMAT_TERMS_SSTABLE_H
#define FFS_FORMAT_TERMS_SSTABLE_H

#include "format/terms/fst.h"
#include "format/terms/term_info.h"

#define FFS_MAX_SSTABLE_BLOCK (16U << 20)
#define FFS_KEY_SLACK 64

enum ffs_sstable_values {
	FFS_SSTABLE_KEYS_ONLY,
	FFS_SSTABLE_RANGES,
	FFS_SSTABLE_TERM_INFOS,
	FFS_SSTABLE_BLOCK_ADDRESSES, /* the index of version 2 */
};

struct ffs_sstable {
	enum ffs_sstable_values values;
	uint32_t version;
	uint64_t count;
	struct ffs_slice blocks, index;
	/* The index of version 3, unless there is at most one block. */
	struct ffs_fst separators;
	struct ffs_slice address_groups, address_bits;
};

bool ffs_sstable_open(struct ffs_slice bytes, enum ffs_sstable_values values, struct ffs_sstable *table,
		      struct ffs_error *err);

/* Checks that the keys rise and are as many as stated, and that the index leads to each block. */
bool ffs_sstable_verify(const struct ffs_sstable *table, struct ffs_error *err);

/* Zero it, set `table` and seek; then it must not move. It is past the end when ordinal == table.count. */
struct ffs_sstable_cursor {
	struct ffs_sstable table;
	uint64_t ordinal;
	struct ffs_buffer key;
	/* A range or a block's address is in postings_start and postings_end; doc_freq is then the ordinal
	 * step. */
	struct ffs_term_info value;

	bool positioned;
	uint64_t next_block;
	struct ffs_slice values, keys; /* what is left of the block */
	const uint8_t *first_key;      /* of the block */
	struct ffs_buffer unpacked;
	struct ffs_origin unpacked_origin;
};

/* To the first key that is not below `key`. */
bool ffs_sstable_seek_key(struct ffs_sstable_cursor *cursor, struct ffs_bytes key, struct ffs_error *err);
bool ffs_sstable_seek_ordinal(struct ffs_sstable_cursor *cursor, uint64_t ordinal, struct ffs_error *err);
bool ffs_sstable_next(struct ffs_sstable_cursor *cursor, struct ffs_error *err);
/*
 * In a table of only keys, replaces `text` with the cursor's key and some that follow, 1 to `most` in all,
 * and moves past them. FFS_KEY_SLACK bytes after them can be read. Returns their number, or 0 on a failure.
 */
size_t ffs_sstable_take_keys(struct ffs_sstable_cursor *cursor, struct ffs_buffer *text, uint32_t *lens,
			     size_t most, struct ffs_error *err);
void ffs_sstable_cursor_free(struct ffs_sstable_cursor *cursor);

#endif
