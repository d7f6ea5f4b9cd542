/* The records of one input, in any format. It can be read while it grows, each byte once. */
#ifndef FFS_INGEST_FORMATS_READER_H
#define FFS_INGEST_FORMATS_READER_H

#include "ingest/formats/record.h"
#include "ingest/ingest.h"

/* Borrows `input` and `options`. */
struct ffs_reader *ffs_reader_open(const struct ffs_input *input, const struct ffs_ingest_options *options,
				   struct ffs_error *err);
void ffs_reader_close(struct ffs_reader *reader);

/*
 * The next record within the input's first `size` bytes. It lasts until the next call. After FFS_STEP_BAD it
 * has only its text and line.
 */
enum ffs_step ffs_reader_next(struct ffs_reader *reader, uint64_t size,
			      const struct ffs_input_record **record, struct ffs_error *err);
/* After FFS_STEP_MORE, takes the input to end here, so that the last records come, and then FFS_STEP_END. */
bool ffs_reader_end(struct ffs_reader *reader, struct ffs_error *err);
/* Undoes ffs_reader_end() and all reading since. */
void ffs_reader_resume(struct ffs_reader *reader);

/* Whether the one record so far is an object around an array of objects. */
bool ffs_reader_seems_wrapped(const struct ffs_reader *reader);
uint64_t ffs_reader_offset(const struct ffs_reader *reader);
/* Once a record was read: the part of the options' memory that xz's decoder takes. */
uint64_t ffs_reader_dictionary(const struct ffs_reader *reader);
void ffs_reader_digest(const struct ffs_reader *reader, char digest[FFS_DIGEST_SIZE]);
/* Appends a line for each kind of thing that was passed over. */
void ffs_reader_notes(const struct ffs_reader *reader, uint64_t last_bad_line, struct ffs_buffer *notes);

#endif
