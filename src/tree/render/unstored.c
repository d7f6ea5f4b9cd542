#include "tree/render/unstored.h"

#include <stdlib.h>

#include "format/terms/term_key.h"

struct ffs_unstored_column {
	struct ffs_bytes name;
	struct ffs_formatter formatter;
};

/* One column's values in the document, each followed by a comma. */
struct found {
	struct ffs_bytes name;
	size_t start, end, count;
};

static bool is_unstored(const struct ffs_field *field)
{
	return field->fast && !field->stored && field->type != FFS_TIE_BREAKER;
}

/* Without a schema, nothing says which columns the store repeats. */
static bool needs_columns(const struct ffs_searcher *searcher, const struct ffs_schema *schema)
{
	bool needed = searcher->commit->schemaless;
	for (uint32_t id = 0; id < schema->count; id++)
		needed |= is_unstored(&schema->fields[id]);
	return needed;
}

size_t ffs_unstored_slots(const struct ffs_searcher *searcher, struct ffs_segment *segment)
{
	const struct ffs_columnar *columnar =
		needs_columns(searcher, &segment->meta->schema)
			? ffs_segment_columnar(segment, &(struct ffs_error){ 0 })
			: NULL;
	return columnar ? columnar->count : 0;
}

bool ffs_unstored_open(struct ffs_unstored *unstored, const struct ffs_searcher *searcher,
		       struct ffs_segment *segment, struct ffs_dictionaries *dictionaries, size_t first_slot,
		       struct ffs_out *out)
{
	struct ffs_error *err = out->err;
	*unstored = (struct ffs_unstored){ 0 };
	if (!needs_columns(searcher, &segment->meta->schema))
		return true;
	const struct ffs_columnar *columnar = ffs_segment_columnar(segment, err);
	unstored->columns = columnar ? ffs_alloc(columnar->count, sizeof(*unstored->columns), err) : NULL;
	for (size_t i = 0; unstored->columns && i < columnar->count && ffs_ok(err); i++) {
		struct ffs_bytes name = columnar->entries[i].name;
		const struct ffs_field *field =
			searcher->commit->schemaless
				? NULL
				: ffs_schema_find(&segment->meta->schema, ffs_column_root(name));
		const struct ffs_column *column =
			!field || is_unstored(field) ? ffs_columnar_column(columnar, i, err) : NULL;
		if (!column)
			continue;
		struct ffs_unstored_column *added = &unstored->columns[unstored->count++];
		added->name = name;
		ffs_formatter_init(&added->formatter, column, ffs_shown_type(field, column->type),
				   FFS_JSON_STYLE);
		ffs_formatter_use_cache(&added->formatter, dictionaries, first_slot + i, out);
	}
	return ffs_ok(err);
}

static bool is_at_or_below(struct ffs_bytes name, struct ffs_bytes path)
{
	return ffs_bytes_start_with(name, path) &&
	       (name.len == path.len || name.data[path.len] == FFS_PATH_SEPARATOR);
}

/*
 * Appends "key":value, for each key that follows the first `skip` bytes of the names. A path that has both
 * values and members is an array that ends with an object.
 */
static bool add_members(const struct ffs_buffer *values, const struct found *at, const struct found *end,
			size_t skip, unsigned depth, struct ffs_buffer *out, struct ffs_error *err)
{
	if (depth > FFS_MAX_NESTING)
		return ffs_fail(err, FFS_LIMIT, "a column's path is nested deeper than the limit of %d",
				FFS_MAX_NESTING);
	while (at < end) {
		struct ffs_bytes key = ffs_column_root(ffs_bytes_after(at->name, skip));
		struct ffs_bytes path = ffs_bytes_at(at->name.data, skip + key.len);
		const struct found *members = at, *next;
		size_t count = 0;
		for (; members < end && ffs_bytes_equal(members->name, path); members++)
			count += members->count;
		for (next = members;
		     next < end && next->name.len > path.len && is_at_or_below(next->name, path);)
			next++;
		bool array = count + (next > members) > 1;
		ffs_quote_text(out, FFS_JSON_STYLE, key);
		ffs_buffer_add(out, ":[", 1U + array);
		if (count)
			ffs_buffer_add(out, values->data + at->start,
				       members[-1].end - at->start - (next == members));
		if (next > members) {
			ffs_buffer_add_byte(out, '{');
			if (!add_members(values, members, next, path.len + 1, depth + 1, out, err))
				return false;
			ffs_buffer_add_byte(out, '}');
		}
		ffs_buffer_add(out, "]", array);
		ffs_buffer_add(out, ",", next < end);
		at = next;
	}
	return true;
}

bool ffs_unstored_add_fields(struct ffs_unstored *unstored, uint32_t doc, struct ffs_buffer *out,
			     struct ffs_error *err)
{
	unstored->values.len = unstored->found.len = 0;
	for (size_t i = 0; i < unstored->count; i++) {
		struct found found = { .name = unstored->columns[i].name, .start = unstored->values.len };
		found.count =
			ffs_formatter_add_row(&unstored->columns[i].formatter, doc, &unstored->values, err);
		found.end = unstored->values.len;
		if (found.count)
			ffs_buffer_add(&unstored->found, &found, sizeof(found));
	}
	if (!ffs_buffer_ok(&unstored->values, err) || !ffs_buffer_ok(&unstored->found, err) || !ffs_ok(err) ||
	    !unstored->found.len)
		return ffs_ok(err);
	const struct found *found = FFS_ITEMS(&unstored->found, struct found);
	ffs_buffer_add_byte(out, ',');
	return add_members(&unstored->values, found, found + FFS_ITEM_COUNT(&unstored->found, struct found),
			   0, 0, out, err);
}

void ffs_unstored_free(struct ffs_unstored *unstored)
{
	for (size_t i = 0; i < unstored->count; i++)
		ffs_formatter_free(&unstored->columns[i].formatter);
	free(unstored->columns);
	ffs_buffer_free(&unstored->values);
	ffs_buffer_free(&unstored->found);
}
