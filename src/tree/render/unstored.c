/* Puts a document's unstored fields together from their columns, and a JSON field's from its paths. */
#include "tree/render/unstored.h"

#include <stdlib.h>

#include "format/terms/term_key.h"

/* What an open column takes, about. The first FFS_MAX_KEPT_COLUMNS are not charged. */
#define COLUMN_BYTES 2048

struct column {
	size_t name_start, name_len, index;
	const struct ffs_field *field;
	const struct ffs_column *values;
	struct ffs_column *own; /* the same, unless the segment keeps it */
	struct ffs_formatter formatter;
};

/* One column's values in the document, each followed by a comma. */
struct found {
	struct ffs_bytes name;
	size_t start, end, count;
};

bool ffs_is_unstored(const struct ffs_field *field)
{
	return field->fast && !field->stored && field->type != FFS_TIE_BREAKER;
}

/* Without a schema, nothing says which columns the store repeats. */
static bool needs_columns(const struct ffs_searcher *searcher, const struct ffs_schema *schema)
{
	bool needed = searcher->commit->schemaless;
	for (uint32_t id = 0; id < schema->count; id++)
		needed |= ffs_is_unstored(&schema->fields[id]);
	return needed;
}

static void close_column(struct column *column)
{
	if (column->own)
		ffs_column_free(column->own);
	free(column->own);
}

static bool open_column(const struct ffs_column_walk *walk, struct column *column, struct ffs_error *err)
{
	const struct ffs_columnar *columnar = walk->columnar;
	struct ffs_column_set kept;
	if (columnar->count > FFS_MAX_KEPT_COLUMNS) {
		column->values = column->own = ffs_alloc(1, sizeof(*column->own), err);
		return column->own && ffs_column_open(walk->entry.bytes, walk->entry.type, columnar->rows,
						      columnar->version, column->own, err);
	}
	if (!ffs_columnar_find(columnar, walk->entry.name, &kept, err))
		return false;
	assert(!kept.owned);
	for (size_t i = 0; i < kept.count; i++)
		if (kept.columns[i]->type == walk->entry.type)
			column->values = kept.columns[i];
	return column->values != NULL;
}

static bool has_values(const struct ffs_column *column, const struct ffs_run *run, struct ffs_error *err)
{
	struct ffs_column_scan scan;
	return ffs_column_scan_start(&scan, column, run->first, run->end, err) &&
	       scan.next_value < scan.end_value;
}

static bool make_room(struct ffs_unstored *unstored, struct ffs_error *err)
{
	if (!ffs_buffer_reserve(&unstored->columns, sizeof(struct column)))
		return ffs_fail_nomem(err);
	if (FFS_ITEM_COUNT(&unstored->columns, struct column) < FFS_MAX_KEPT_COLUMNS)
		return true;
	if (!ffs_cache_charge(unstored->tree, COLUMN_BYTES))
		return ffs_fail(
			err, FFS_LIMIT,
			"the paths of an unstored JSON field do not fit the cache: give a larger --cache");
	unstored->charged += COLUMN_BYTES;
	return true;
}

/* Unless it has no value in the run. */
static bool add_column(struct ffs_unstored *unstored, const struct ffs_column_walk *walk,
		       const struct ffs_field *field, const struct ffs_run *run, struct ffs_error *err)
{
	struct column column = { unstored->names.len, walk->entry.name.len, walk->index, field };
	if (open_column(walk, &column, err) && has_values(column.values, run, err) &&
	    make_room(unstored, err)) {
		ffs_buffer_add(&unstored->columns, &column, sizeof(column));
		ffs_buffer_add_bytes(&unstored->names, walk->entry.name);
		return ffs_buffer_ok(&unstored->names, err);
	}
	close_column(&column);
	return ffs_ok(err);
}

/* Leaps over all the paths of the walk's field. */
static bool skip_field(struct ffs_column_walk *walk, struct ffs_error *err)
{
	struct ffs_buffer after = { 0 };
	size_t from = walk->index;
	ffs_buffer_add_bytes(&after, ffs_column_root(walk->entry.name));
	ffs_buffer_add_byte(&after, FFS_PATH_SEPARATOR + 1);
	bool ok = ffs_buffer_ok(&after, err) && ffs_column_walk_seek(walk, ffs_buffer_bytes(&after), err) &&
		  (walk->index > from || ffs_column_walk_seek_index(walk, from + 1, err));
	ffs_buffer_free(&after);
	return ok;
}

static bool find_columns(struct ffs_unstored *unstored, const struct ffs_searcher *searcher,
			 const struct ffs_run *run, const struct ffs_field *only, struct ffs_out *out)
{
	const struct ffs_schema *schema = &run->reader->segment->meta->schema;
	struct ffs_column_walk walk = { ffs_segment_columnar(run->reader->segment, out->err) };
	bool ok = walk.columnar && ffs_column_walk_seek_index(&walk, 0, out->err);
	while (ok && ffs_column_walk_valid(&walk) &&
	       (walk.index % 4096 || ffs_may_continue(out->cancel, out->err))) {
		struct ffs_bytes root = ffs_column_root(walk.entry.name);
		const struct ffs_field *field =
			searcher->commit->schemaless ? NULL : ffs_schema_find(schema, root);
		if (only ? ffs_bytes_equal(root, ffs_bytes_of(only->name)) : !field || ffs_is_unstored(field))
			ok = add_column(unstored, &walk, field, run, out->err) &&
			     ffs_column_walk_next(&walk, out->err);
		else
			ok = root.len < walk.entry.name.len ? skip_field(&walk, out->err)
							    : ffs_column_walk_next(&walk, out->err);
	}
	ffs_column_walk_free(&walk);
	return ffs_ok(out->err);
}

bool ffs_unstored_open(struct ffs_unstored *unstored, const struct ffs_node *node, const struct ffs_run *run,
		       const struct ffs_field *field, struct ffs_dictionaries *dictionaries,
		       struct ffs_out *out)
{
	*unstored = (struct ffs_unstored){ node->tree };
	if (needs_columns(node->searcher, &run->reader->segment->meta->schema) &&
	    !find_columns(unstored, node->searcher, run, field, out))
		return false;
	while (unstored->count < FFS_ITEM_COUNT(&unstored->columns, struct column) && ffs_ok(out->err)) {
		struct column *column = &FFS_ITEMS(&unstored->columns, struct column)[unstored->count++];
		ffs_formatter_init(&column->formatter, column->values,
				   ffs_shown_type(column->field, column->values->type), FFS_JSON_STYLE);
		/* Their keys count down, out of the way of a table's other columns. */
		if (unstored->count <= FFS_MAX_KEPT_COLUMNS)
			ffs_formatter_use_cache(
				&column->formatter, dictionaries,
				(struct ffs_dictionary_key){ run->index, SIZE_MAX - column->index }, out);
	}
	return ffs_ok(out->err);
}

static bool add_members(const struct ffs_buffer *values, const struct found *at, const struct found *end,
			size_t skip, unsigned depth, struct ffs_buffer *out, struct ffs_error *err);

/*
 * Appends the value at a path of `len` bytes, where the columns from `at` on lie. One that has both values
 * and members is an array that ends with an object. Returns the column after them, or NULL.
 */
static const struct found *add_value(const struct ffs_buffer *values, const struct found *at,
				     const struct found *end, size_t len, unsigned depth,
				     struct ffs_buffer *out, struct ffs_error *err)
{
	struct ffs_bytes path = ffs_bytes_at(at->name.data, len);
	const struct found *members = at, *next;
	size_t count = 0;
	for (; members < end && ffs_bytes_equal(members->name, path); members++)
		count += members->count;
	for (next = members;
	     next < end && next->name.len > path.len && ffs_column_is_within(next->name, path);)
		next++;
	bool array = count + (next > members) > 1;
	ffs_buffer_add(out, "[", array);
	if (count)
		ffs_buffer_add(out, values->data + at->start,
			       members[-1].end - at->start - (next == members));
	if (next > members) {
		ffs_buffer_add_byte(out, '{');
		if (!add_members(values, members, next, path.len + 1, depth + 1, out, err))
			return NULL;
		ffs_buffer_add_byte(out, '}');
	}
	ffs_buffer_add(out, "]", array);
	return next;
}

/* Appends "key":value for each key that follows the first `skip` bytes of the names. */
static bool add_members(const struct ffs_buffer *values, const struct found *at, const struct found *end,
			size_t skip, unsigned depth, struct ffs_buffer *out, struct ffs_error *err)
{
	if (depth > FFS_MAX_NESTING)
		return ffs_fail(err, FFS_LIMIT, "a column's path is nested deeper than the limit of %d",
				FFS_MAX_NESTING);
	while (at < end) {
		struct ffs_bytes key = ffs_column_root(ffs_bytes_after(at->name, skip));
		ffs_quote_text(out, FFS_JSON_STYLE, key);
		ffs_buffer_add_byte(out, ':');
		at = add_value(values, at, end, skip + key.len, depth, out, err);
		if (!at)
			return false;
		ffs_buffer_add(out, ",", at < end);
	}
	return true;
}

/* Returns how many columns have values in the document; 0 after a failure. */
static size_t find_values(struct ffs_unstored *unstored, uint32_t doc, struct ffs_error *err)
{
	unstored->values.len = unstored->found.len = 0;
	for (size_t i = 0; i < unstored->count; i++) {
		struct column *column = &FFS_ITEMS(&unstored->columns, struct column)[i];
		struct found found = { ffs_bytes_at(unstored->names.data + column->name_start,
						    column->name_len),
				       unstored->values.len };
		found.count = ffs_formatter_add_row(&column->formatter, doc, &unstored->values, err);
		found.end = unstored->values.len;
		if (found.count)
			ffs_buffer_add(&unstored->found, &found, sizeof(found));
	}
	bool ok =
		ffs_buffer_ok(&unstored->values, err) && ffs_buffer_ok(&unstored->found, err) && ffs_ok(err);
	return ok ? FFS_ITEM_COUNT(&unstored->found, struct found) : 0;
}

bool ffs_unstored_add_fields(struct ffs_unstored *unstored, uint32_t doc, struct ffs_buffer *out,
			     struct ffs_error *err)
{
	size_t count = find_values(unstored, doc, err);
	const struct found *found = FFS_ITEMS(&unstored->found, struct found);
	ffs_buffer_add(out, ",", count > 0);
	return count ? add_members(&unstored->values, found, found + count, 0, 0, out, err) : ffs_ok(err);
}

bool ffs_unstored_add_value(struct ffs_unstored *unstored, uint32_t doc, struct ffs_buffer *out,
			    struct ffs_error *err)
{
	size_t count = find_values(unstored, doc, err);
	const struct found *found = FFS_ITEMS(&unstored->found, struct found);
	if (count)
		add_value(&unstored->values, found, found + count, ffs_column_root(found->name).len, 0, out,
			  err);
	return ffs_ok(err);
}

void ffs_unstored_free(struct ffs_unstored *unstored)
{
	for (size_t i = 0; i < FFS_ITEM_COUNT(&unstored->columns, struct column); i++) {
		struct column *column = &FFS_ITEMS(&unstored->columns, struct column)[i];
		ffs_formatter_free(&column->formatter);
		close_column(column);
	}
	if (unstored->charged)
		ffs_cache_refund(unstored->tree, unstored->charged);
	ffs_buffer_free(&unstored->columns);
	ffs_buffer_free(&unstored->names);
	ffs_buffer_free(&unstored->values);
	ffs_buffer_free(&unstored->found);
}
