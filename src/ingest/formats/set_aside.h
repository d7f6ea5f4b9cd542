/* The bad records of an input, which the option skip-bad keeps from refusing it. */
#ifndef FFS_INGEST_FORMATS_SET_ASIDE_H
#define FFS_INGEST_FORMATS_SET_ASIDE_H

#include "ingest/formats/record.h"

#define FFS_MAX_SET_ASIDE_BYTES ((size_t)64 << 20)

/* Zero it before use. */
struct ffs_set_aside {
	struct ffs_buffer lines; /* JSON Lines */
	uint64_t count, last_line;
	char first_reason[256];
};

/* `err` says what is wrong with the record. Clears it, unless it is of another kind or `allowed` are kept. */
bool ffs_set_aside(struct ffs_set_aside *bad, uint64_t allowed, const struct ffs_input_record *record,
		   struct ffs_error *err);
/* Forgets those that came after `earlier` was copied from it. */
void ffs_set_aside_rewind(struct ffs_set_aside *bad, const struct ffs_set_aside *earlier);
void ffs_set_aside_note(const struct ffs_set_aside *bad, struct ffs_buffer *notes);

#endif
