/* Gives values that are already in an index another type, as an ingest would read their text. */
#ifndef FFS_INGEST_RETYPE_H
#define FFS_INGEST_RETYPE_H

#include "codec/value.h"

/* Borrows `word`, which is NAME=TYPE as --type takes it. */
struct ffs_retyper *ffs_retyper_new(const char *word, struct ffs_error *err);
void ffs_retyper_free(struct ffs_retyper *retyper);

struct ffs_bytes ffs_retyper_name(const struct ffs_retyper *retyper);
/* Appends the JSON of a fast, indexed and stored field of that name and type. */
bool ffs_retyper_print_field(const struct ffs_retyper *retyper, struct ffs_buffer *out,
			     struct ffs_error *err);

/*
 * Converts a value that is no array or object. The result lasts as long as `in`, and until the next call.
 * Fails with FFS_INVALID if it does not fit, or if only the type could say how it is meant.
 */
bool ffs_retype(struct ffs_retyper *retyper, const struct ffs_value *in, struct ffs_value *out,
		struct ffs_error *err);
/* Appends a line if some value lost digits. */
void ffs_retyper_note(const struct ffs_retyper *retyper, struct ffs_buffer *lines);

#endif
