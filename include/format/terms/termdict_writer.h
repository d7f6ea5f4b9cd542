/* Writes a field's section of .term. */
#ifndef FFS_FORMAT_TERMS_TERMDICT_WRITER_H
#define FFS_FORMAT_TERMS_TERMDICT_WRITER_H

#include "format/terms/fst_writer.h"
#include "format/terms/sstable_writer.h"
#include "format/terms/termdict.h"

struct ffs_termdict_writer {
	struct ffs_sink *out;
	enum ffs_termdict_kind kind;
	struct ffs_sstable_writer table;

	_Alignas(64) struct ffs_fst_writer fst;
	_Alignas(64) struct ffs_buffer records;
	struct ffs_buffer packed;
	size_t pending;
	struct ffs_term_info infos[FFS_TERM_INFO_BLOCK_LEN];
};

/* Running out of memory shows in `out`. */
void ffs_termdict_writer_start(struct ffs_termdict_writer *writer, struct ffs_sink *out,
			       enum ffs_termdict_kind kind, uint32_t sstable_version);
/*
 * Keys rise, and each term's postings and positions start where the last one's ended. For an FST this keeps
 * only the info: the caller adds the keys to `fst`, and may do so from another thread.
 */
void ffs_termdict_writer_add(struct ffs_termdict_writer *writer, struct ffs_bytes key,
			     const struct ffs_term_info *info);
/* Also frees the writer. */
void ffs_termdict_writer_end(struct ffs_termdict_writer *writer);

#endif
