/* The names of columns and fields in the tree. */
#include "index/read/catalog.h"

#include "codec/text/name.h"
#include "format/terms/term_key.h"

static struct ffs_bytes up_to(struct ffs_bytes bytes, uint8_t end)
{
	const uint8_t *found = bytes.len ? memchr(bytes.data, end, bytes.len) : NULL;
	return found ? ffs_bytes_at(bytes.data, (size_t)(found - bytes.data)) : bytes;
}

struct ffs_bytes ffs_column_root(struct ffs_bytes column)
{
	return up_to(column, FFS_PATH_SEPARATOR);
}

const struct ffs_field *ffs_column_field(const struct ffs_searcher *searcher, struct ffs_bytes column)
{
	return searcher->commit->schemaless ? NULL
					    : ffs_schema_find(searcher->schema, ffs_column_root(column));
}

/* Whether the name could also be that of a JSON field's path. */
static bool looks_like_path(const struct ffs_searcher *searcher, struct ffs_bytes name)
{
	for (size_t len = 1; len < name.len; len++) {
		const struct ffs_field *field =
			name.data[len] == '.'
				? ffs_schema_find(searcher->schema, ffs_bytes_at(name.data, len))
				: NULL;
		if (name.data[len] == '.' &&
		    (searcher->commit->schemaless || (field && field->type == FFS_JSON)))
			return true;
	}
	return false;
}

static void append_path(struct ffs_buffer *name, struct ffs_bytes parts)
{
	for (struct ffs_bytes part;; parts = ffs_bytes_after(parts, part.len + 1)) {
		part = ffs_column_root(parts);
		ffs_buffer_add_byte(name, '.');
		ffs_name_append(name, part, ".");
		if (part.len == parts.len)
			return;
	}
}

static void start_name(const struct ffs_searcher *searcher, struct ffs_bytes field, struct ffs_buffer *name)
{
	name->len = 0;
	ffs_name_append(name, field, looks_like_path(searcher, field) ? "." : "");
	if (!name->len)
		ffs_name_finish(name);
}

void ffs_name_column(const struct ffs_searcher *searcher, struct ffs_bytes column, struct ffs_buffer *name)
{
	struct ffs_bytes root = ffs_column_root(column);
	start_name(searcher, root, name);
	if (root.len < column.len)
		append_path(name, ffs_bytes_after(column, root.len + 1));
	ffs_name_finish(name);
}

void ffs_name_field(const struct ffs_searcher *searcher, const struct ffs_field *field, struct ffs_bytes key,
		    struct ffs_buffer *name)
{
	struct ffs_bytes own = ffs_bytes_of(field->name), path = up_to(key, FFS_PATH_END);
	start_name(searcher, own, name);
	/* Splits may give one name several types. */
	if (ffs_schema_find(searcher->schema, own)->type != field->type)
		ffs_buffer_printf(name, "%%@%s", ffs_type_name(field->type));
	if (field->type == FFS_JSON && path.len)
		append_path(name, path);
	ffs_name_finish(name);
}
