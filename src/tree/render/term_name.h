/* A dictionary's key as a value, and as the name of its folder in idx/. */
#ifndef FFS_TREE_RENDER_TERM_NAME_H
#define FFS_TREE_RENDER_TERM_NAME_H

#include "format/terms/termdict.h"
#include "index/read/catalog.h"

/* Of the key that the cursor is at. Text borrows it. */
bool ffs_term_value(const struct ffs_field *field, const struct ffs_term_cursor *term,
		    struct ffs_value *value, struct ffs_error *err);
/* Replaces `name`. */
void ffs_term_name(const struct ffs_field *field, const struct ffs_value *value, struct ffs_buffer *name);

enum ffs_name_match { FFS_NO_KEY, FFS_WHOLE_KEY, FFS_KEY_PREFIX };

/* Replaces `key` with the one that the name stands for; only with its start, if the name was cut. */
enum ffs_name_match ffs_term_key_of_name(const struct ffs_named *field, struct ffs_bytes name,
					 struct ffs_buffer *key);
/* Fails, with the hint to give a schema, where the field's type is not known. */
bool ffs_terms_are_known(const struct ffs_field *field, struct ffs_error *err);

#endif
