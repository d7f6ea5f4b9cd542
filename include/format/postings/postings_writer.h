/* Writes one term's postings after another to .idx. */
#ifndef FFS_FORMAT_POSTINGS_POSTINGS_WRITER_H
#define FFS_FORMAT_POSTINGS_POSTINGS_WRITER_H

#include "format/container/schema.h"
#include "format/postings/block_max.h"
#include "io/sink.h"

/* Starts zeroed. The first four members are the caller's to set, and may change between terms. */
struct ffs_postings_writer {
	enum ffs_record record;
	bool plain;                   /* blocks are not stored minus one, as before index format 6 */
	const uint8_t *fieldnorm_ids; /* NULL if the field has none */
	struct ffs_length_norms norms;

	uint32_t doc_freq;
	uint32_t previous_doc; /* the last of the blocks so far */
	uint32_t docs[FFS_BLOCK_LEN], tfs[FFS_BLOCK_LEN];
	struct ffs_buffer skip, data;
};

void ffs_postings_writer_pack(struct ffs_postings_writer *writer);

static inline void ffs_postings_writer_add(struct ffs_postings_writer *writer, uint32_t doc, uint32_t tf)
{
	writer->docs[writer->doc_freq % FFS_BLOCK_LEN] = doc;
	writer->tfs[writer->doc_freq % FFS_BLOCK_LEN] = tf;
	if (++writer->doc_freq % FFS_BLOCK_LEN == 0)
		ffs_postings_writer_pack(writer);
}

void ffs_postings_writer_add_many(struct ffs_postings_writer *writer, const uint32_t *docs,
				  const uint32_t *tfs, uint32_t count);
/* Returns the term's number of documents. */
uint32_t ffs_postings_writer_end_term(struct ffs_postings_writer *writer, struct ffs_sink *out);
void ffs_postings_writer_free(struct ffs_postings_writer *writer);

#endif
