/*
 * Values as dictionary keys. Numbers, bools and dates are 8 big-endian bytes of their code. A JSON
 * field's key is its path, parts joined by 0x01, then NUL, a type letter and the value.
 */
#ifndef FFS_FORMAT_TERMS_TERM_KEY_H
#define FFS_FORMAT_TERMS_TERM_KEY_H

#include "codec/value.h"

#define FFS_PATH_SEPARATOR 1
#define FFS_PATH_END 0

/* Whether a column of a JSON field is the named one, or lies below it. */
static inline bool ffs_column_is_within(struct ffs_bytes column, struct ffs_bytes name)
{
	return ffs_bytes_start_with(column, name) &&
	       (column.len == name.len || column.data[name.len] == FFS_PATH_SEPARATOR);
}

/* Appends the value as it is: cutting a date to seconds is the caller's business. */
void ffs_term_key_write(struct ffs_buffer *key, const struct ffs_value *value);
/* False if the length is wrong for the type. Text borrows `key`. */
bool ffs_term_key_read(enum ffs_type type, struct ffs_bytes key, struct ffs_value *value);

/* 0 for a type that is no JSON leaf. */
uint8_t ffs_json_type_letter(enum ffs_type type);
/* Reads what follows a JSON key's path and NUL. */
bool ffs_json_term_read(struct ffs_bytes typed, struct ffs_value *value);

#endif
