/* Writes an FST that maps rising keys to their ordinals, node for node as tantivy-fst does. */
#ifndef FFS_FORMAT_TERMS_FST_WRITER_H
#define FFS_FORMAT_TERMS_FST_WRITER_H

#include "io/sink.h"

struct ffs_fst_writer {
	struct ffs_sink *out;
	uint64_t start, count;
	uint64_t last_address;
	struct ffs_buffer key;   /* the last one */
	struct ffs_buffer nodes; /* along that key, not yet written */
	struct ffs_buffer arcs;  /* theirs, node after node */
	struct ffs_fst_known *known;
	uint8_t input_codes[256];
};

/* Running out of memory shows in `out`. */
void ffs_fst_writer_start(struct ffs_fst_writer *writer, struct ffs_sink *out);
void ffs_fst_writer_add(struct ffs_fst_writer *writer, struct ffs_bytes key);
/* Also frees the writer. */
void ffs_fst_writer_end(struct ffs_fst_writer *writer);

static inline size_t ffs_common_prefix(struct ffs_bytes a, struct ffs_bytes b)
{
	size_t len = 0, most = FFS_MIN(a.len, b.len);
	for (; len + 8 <= most; len += 8) {
		uint64_t differing = ffs_load_u64(a.data + len) ^ ffs_load_u64(b.data + len);
		if (differing)
			return len + (size_t)__builtin_ctzll(differing) / 8;
	}
	while (len < most && a.data[len] == b.data[len])
		len++;
	return len;
}

#endif
