/* Writes .term, .idx, .pos and .fieldnorm from fields in the order of their ids, each with its sorted terms.
 */
#ifndef FFS_INDEX_BUILD_INVERTED_WRITER_H
#define FFS_INDEX_BUILD_INVERTED_WRITER_H

#include "format/postings/positions_writer.h"
#include "format/postings/postings_writer.h"
#include "format/terms/termdict_writer.h"
#include "index/build/segment_files.h"

/* It must not move. */
struct ffs_inverted_writer {
	const struct ffs_segment_files *segment;
	struct ffs_composite_writer files[FFS_FIELDNORM + 1];
	const struct ffs_field *field;
	uint64_t postings_start;
	/* The caller adds the terms to it and ends it, and may do so from another thread. */
	struct ffs_termdict_writer dictionary;

	/* The caller adds a term's documents and position gaps to these two. */
	struct ffs_postings_writer postings;
	struct ffs_positions_writer positions;
	bool counted;        /* false for a JSON number, bool or date: its frequencies are to be 0 */
	bool with_positions; /* whether the term takes any */
	struct ffs_term_info info;
};

/* End it also after a failure. */
bool ffs_inverted_writer_open(struct ffs_inverted_writer *writer, const struct ffs_segment_files *segment,
			      struct ffs_error *err);
/* `fieldnorm_ids` has one for each document if the field has fieldnorms, and lasts until its terms end. */
void ffs_inverted_start_field(struct ffs_inverted_writer *writer, const struct ffs_field *field,
			      const uint8_t *fieldnorm_ids);
void ffs_inverted_start_postings(struct ffs_inverted_writer *writer, uint64_t tokens);
/* It touches only `dictionary` and its file, so it may lag behind the postings. */
void ffs_inverted_start_dictionary(struct ffs_inverted_writer *writer, uint32_t field);
/* Says what the next terms record. For a JSON field, `key` must reach the letter of their type. */
void ffs_inverted_expect(struct ffs_inverted_writer *writer, struct ffs_bytes key);
/* The term has at least one document. Returns what its dictionary is to hold. */
const struct ffs_term_info *ffs_inverted_end_term(struct ffs_inverted_writer *writer);
/* Finishes the files, unless the error is set, and frees the writer. */
bool ffs_inverted_writer_end(struct ffs_inverted_writer *writer, struct ffs_error *err);

#endif
