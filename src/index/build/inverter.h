/* Collects a segment's terms in memory, and writes .term, .idx, .pos and .fieldnorm from them. */
#ifndef FFS_INDEX_BUILD_INVERTER_H
#define FFS_INDEX_BUILD_INVERTER_H

#include "index/build/json_leaves.h"
#include "index/build/key_queue.h"
#include "index/build/segment_files.h"
#include "index/build/word_list.h"

/*
 * An occurrence is one word: the gap to the term's last document above the position. A part that is all
 * ones did not fit, and follows in a word of its own, the gap first.
 */
#define FFS_POSITION_BITS 12
#define FFS_LONG_POSITION ((1U << FFS_POSITION_BITS) - 1)
#define FFS_LONG_GAP (UINT32_MAX >> FFS_POSITION_BITS)

struct ffs_occurrences {
	struct ffs_word_list list;
	uint32_t last_doc;
};

struct ffs_inverted_field {
	struct ffs_tokens *tokenizer;
	uint32_t path; /* its one handle in `paths`, unless it is a JSON field */
	uint64_t tokens;
	struct ffs_occurrences
		lengths; /* one for each value, with the number of its tokens as the position */
};

struct ffs_token_place {
	uint32_t doc, position;
};

struct ffs_inverter {
	const struct ffs_segment_style *style;
	struct ffs_inverted_field *fields;
	struct ffs_key_table paths; /* by field, and by the start of a JSON term: its path, NUL and type */
	struct ffs_key_table terms; /* by the handle of a path and the rest of the key */
	struct ffs_word_pool pool;
	uint64_t tokenizer_memory;
	uint32_t doc;

	struct ffs_json_leaves leaves;
	struct ffs_key_queue queue;
	struct ffs_token_place places[FFS_KEY_QUEUE]; /* of the terms in the queue */
	struct ffs_buffer key;
};

/* Free it also after a failure. */
bool ffs_inverter_init(struct ffs_inverter *inverter, const struct ffs_segment_style *style,
		       struct ffs_error *err);
void ffs_inverter_add(struct ffs_inverter *inverter, const struct ffs_item *items, size_t count,
		      struct ffs_error *err);
/* The most that it takes, writing included. */
uint64_t ffs_inverter_memory(const struct ffs_inverter *inverter);
/* Follows the last document. */
void ffs_inverter_sort(struct ffs_inverter *inverter, unsigned threads, struct ffs_error *err);
/* It uses the terms up. */
bool ffs_inverter_write(struct ffs_inverter *inverter, const struct ffs_segment_files *files,
			unsigned threads, struct ffs_error *err);
void ffs_inverter_free(struct ffs_inverter *inverter);

/* A date in whole `units` of nanoseconds, cut toward zero. */
static inline uint64_t ffs_cut_date(uint64_t code, int64_t unit)
{
	return ffs_code_from_i64(ffs_code_to_i64(code) / unit * unit);
}

#define FFS_SECOND INT64_C(1000000000)

#endif
