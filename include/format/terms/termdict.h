/* A field's section of .term: an FST with a store of term infos, or an sstable. */
#ifndef FFS_FORMAT_TERMS_TERMDICT_H
#define FFS_FORMAT_TERMS_TERMDICT_H

#include "format/terms/sstable.h"

enum ffs_termdict_kind { FFS_TERMDICT_FST = 1, FFS_TERMDICT_SSTABLE = 2 };

#define FFS_TERM_INFO_BLOCK_LEN 256

/* All zero is an empty one. */
struct ffs_termdict {
	enum ffs_termdict_kind kind;
	uint64_t count;
	struct ffs_fst fst;
	struct ffs_slice info_records, info_bits;
	struct ffs_sstable table;
};

bool ffs_termdict_open(struct ffs_slice section, struct ffs_termdict *dict, struct ffs_error *err);
/* info->doc_freq is 0 if there is no such term. */
bool ffs_termdict_get(const struct ffs_termdict *dict, struct ffs_bytes key, struct ffs_term_info *info,
		      struct ffs_error *err);

/* For messages about a key. */
struct ffs_slice ffs_termdict_place(const struct ffs_termdict *dict);

/* It must not move after a seek. */
struct ffs_term_cursor {
	struct ffs_termdict dict;
	uint64_t ordinal;
	struct ffs_bytes key; /* until the cursor moves */
	/* For a long walk: an FST's keys are decoded in batches, so damage shows a little early. */
	bool reads_ahead;
	size_t ahead_at;
	struct ffs_buffer ahead; /* for each key, its length as a uint32_t and its bytes */
	struct ffs_fst_cursor fst;
	struct ffs_sstable_cursor table;
};

void ffs_term_cursor_init(struct ffs_term_cursor *cursor, const struct ffs_termdict *dict);
/* A column's dictionary, walked as terms that have no infos. */
struct ffs_termdict ffs_termdict_of_sstable(const struct ffs_sstable *table);
/* To the first term that is not below `key`. */
bool ffs_term_cursor_seek_key(struct ffs_term_cursor *cursor, struct ffs_bytes key, struct ffs_error *err);
bool ffs_term_cursor_seek_ordinal(struct ffs_term_cursor *cursor, uint64_t ordinal, struct ffs_error *err);
bool ffs_term_cursor_next(struct ffs_term_cursor *cursor, struct ffs_error *err);
bool ffs_term_cursor_info(const struct ffs_term_cursor *cursor, struct ffs_term_info *info,
			  struct ffs_error *err);
void ffs_term_cursor_free(struct ffs_term_cursor *cursor);

static inline bool ffs_term_cursor_valid(const struct ffs_term_cursor *cursor)
{
	return cursor->ordinal < cursor->dict.count;
}

#endif
