#include "index/read/catalog.h"

#include <stdlib.h>

#include "codec/text/name.h"
#include "format/terms/term_key.h"
#include "index/read/inverted.h"

#define MAX_ENTRIES (1U << 22)

static struct ffs_bytes up_to(struct ffs_bytes bytes, uint8_t end)
{
	const uint8_t *found = bytes.len ? memchr(bytes.data, end, bytes.len) : NULL;
	return found ? ffs_bytes_at(bytes.data, (size_t)(found - bytes.data)) : bytes;
}

struct ffs_bytes ffs_column_root(struct ffs_bytes column)
{
	return up_to(column, FFS_PATH_SEPARATOR);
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

struct builder {
	struct ffs_searcher *searcher;
	struct ffs_catalog *catalog;
	struct ffs_buffer entries, name;
	size_t distinct; /* entries after the last sort */
	struct ffs_error *err;
};

static int by_name(const void *a, const void *b)
{
	return ffs_bytes_compare(((const struct ffs_named *)a)->name, ((const struct ffs_named *)b)->name);
}

static void sort_and_unite(struct builder *b)
{
	struct ffs_named *entries = FFS_ITEMS(&b->entries, struct ffs_named);
	size_t count = FFS_ITEM_COUNT(&b->entries, struct ffs_named), kept = 0;
	if (count)
		qsort(entries, count, sizeof(*entries), by_name);
	for (size_t i = 0; i < count; i++) {
		if (kept && by_name(&entries[kept - 1], &entries[i]) == 0) {
			entries[kept - 1].types |= entries[i].types;
			free((void *)entries[i].name.data);
		} else {
			entries[kept++] = entries[i];
		}
	}
	b->entries.len = kept * sizeof(*entries);
	b->distinct = kept;
}

/* Under the name that b->name holds. */
static bool add(struct builder *b, struct ffs_bytes key, const struct ffs_field *field, unsigned types)
{
	if (FFS_ITEM_COUNT(&b->entries, struct ffs_named) > 2 * b->distinct + 1024)
		sort_and_unite(b);
	if (b->distinct > MAX_ENTRIES)
		return ffs_fail(b->err, FFS_LIMIT, "over the limit of %u columns or JSON paths", MAX_ENTRIES);
	struct ffs_named entry = {
		.name.len = b->name.len, .key.len = key.len, .field = field, .types = types
	};
	ffs_buffer_add_bytes(&b->name, key);
	uint8_t *text = b->name.failed || !ffs_buffer_reserve(&b->entries, sizeof(entry))
				? NULL
				: malloc(b->name.len);
	if (!text)
		return ffs_fail_nomem(b->err);
	entry.name.data = memcpy(text, b->name.data, b->name.len);
	entry.key.data = text + entry.name.len;
	FFS_ITEMS(&b->entries, struct ffs_named)[FFS_ITEM_COUNT(&b->entries, struct ffs_named)] = entry;
	b->entries.len += sizeof(entry);
	return true;
}

static bool add_column(struct builder *b, struct ffs_bytes column, enum ffs_type type)
{
	ffs_name_column(b->searcher, column, &b->name);
	return add(b, column,
		   b->searcher->commit->schemaless
			   ? NULL
			   : ffs_schema_find(b->searcher->schema, ffs_column_root(column)),
		   1U << type);
}

static void add_columns(struct builder *b)
{
	const struct ffs_searcher *searcher = b->searcher;
	bool schema_tells = !searcher->commit->schemaless;
	for (uint32_t id = 0; id < searcher->schema->count; id++) {
		const struct ffs_field *field = &searcher->schema->fields[id];
		enum ffs_type type = ffs_field_column_type(field);
		if (field->fast && type < FFS_COLUMN_TYPES)
			add_column(b, ffs_bytes_of(field->name), type);
		schema_tells &= !field->fast || type != FFS_JSON;
	}
	for (size_t i = 0; !schema_tells && ffs_ok(b->err) && i < searcher->count; i++) {
		struct ffs_error damage = { 0 };
		const struct ffs_columnar *columnar =
			ffs_segment_columnar(searcher->readers[i].segment, &damage);
		for (size_t at = 0; columnar && at < columnar->count && ffs_ok(b->err); at++)
			add_column(b, columnar->entries[at].name, columnar->entries[at].type);
		ffs_error_merge(&b->catalog->damage, &damage);
	}
}

static bool add_field(struct builder *b, const struct ffs_field *field, struct ffs_bytes prefix)
{
	ffs_name_field(b->searcher, field, prefix, &b->name);
	return add(b, prefix, field, 0);
}

/* Leaps from each path's first term to the next path. */
static void add_paths(struct builder *b, struct ffs_segment *segment, const struct ffs_field *field,
		      struct ffs_error *damage)
{
	struct ffs_inverted inverted;
	struct ffs_term_cursor cursor;
	struct ffs_buffer next = { 0 };
	bool ok = ffs_inverted_open(&inverted, segment, field, damage);
	ffs_term_cursor_init(&cursor, &inverted.terms);
	while (ok && ffs_term_cursor_seek_key(&cursor, ffs_buffer_bytes(&next), damage) &&
	       ffs_term_cursor_valid(&cursor)) {
		struct ffs_bytes path = up_to(cursor.key, FFS_PATH_END);
		if (path.len == cursor.key.len ||
		    ffs_bytes_compare(cursor.key, ffs_buffer_bytes(&next)) < 0) {
			ffs_slice_error(ffs_termdict_place(&inverted.terms), damage, FFS_CORRUPT,
					"a JSON term has no path or is out of order");
			break;
		}
		next.len = 0;
		ffs_buffer_add_bytes(&next, path);
		ffs_buffer_add_byte(&next, FFS_PATH_END + 1);
		ok = ffs_buffer_ok(&next, b->err) &&
		     add_field(b, field, ffs_bytes_at(path.data, path.len + 1));
	}
	ffs_term_cursor_free(&cursor);
	ffs_buffer_free(&next);
}

static void add_fields(struct builder *b)
{
	const struct ffs_searcher *searcher = b->searcher;
	/* The fields were inferred from these files. */
	for (size_t i = 0; searcher->commit->schemaless && i < searcher->count; i++)
		if (searcher->readers[i].segment->files[FFS_TERM].name[0])
			ffs_segment_composite(searcher->readers[i].segment, FFS_TERM, &b->catalog->damage);
	for (uint32_t id = 0; ffs_ok(b->err) && id < searcher->schema->count; id++) {
		const struct ffs_field *field = &searcher->schema->fields[id];
		if (!field->indexed)
			continue;
		add_field(b, field, ffs_bytes_at("", field->type == FFS_JSON));
		for (size_t i = 0; field->type == FFS_JSON && ffs_ok(b->err) && i < searcher->count; i++) {
			struct ffs_error damage = { 0 };
			add_paths(b, searcher->readers[i].segment, field, &damage);
			ffs_error_merge(&b->catalog->damage, &damage);
		}
	}
}

static void *build(struct ffs_searcher *searcher, void (*fill)(struct builder *b), struct ffs_error *err)
{
	struct builder b = { .searcher = searcher,
			     .catalog = ffs_alloc(1, sizeof(*b.catalog), err),
			     .err = err };
	if (!b.catalog)
		return NULL;
	fill(&b);
	sort_and_unite(&b);
	ffs_buffer_free(&b.name);
	b.catalog->entries = FFS_ITEMS(&b.entries, struct ffs_named);
	b.catalog->count = b.distinct;
	if (ffs_ok(err))
		return b.catalog;
	ffs_catalog_free(b.catalog);
	return NULL;
}

static void *build_columns(void *searcher, struct ffs_error *err)
{
	return build(searcher, add_columns, err);
}

static void *build_fields(void *searcher, struct ffs_error *err)
{
	return build(searcher, add_fields, err);
}

const struct ffs_catalog *ffs_searcher_columns(struct ffs_searcher *searcher, struct ffs_error *err)
{
	return ffs_lazy_get(&searcher->columns, build_columns, searcher, err);
}

const struct ffs_catalog *ffs_searcher_fields(struct ffs_searcher *searcher, struct ffs_error *err)
{
	return ffs_lazy_get(&searcher->fields, build_fields, searcher, err);
}

const struct ffs_named *ffs_catalog_find(const struct ffs_catalog *catalog, struct ffs_bytes name,
					 struct ffs_error *err)
{
	if (!catalog)
		return NULL;
	const struct ffs_named key = { .name = name };
	const struct ffs_named *found =
		catalog->count ? bsearch(&key, catalog->entries, catalog->count, sizeof(key), by_name) : NULL;
	/* Damage may also be what hides a field's type. */
	if (found && found->field && found->field->type == FFS_UNKNOWN &&
	    !ffs_error_merge(err, &catalog->damage))
		return NULL;
	if (!found && ffs_error_merge(err, &catalog->damage))
		ffs_error_set(err, FFS_NOT_FOUND, "no such column or field: %.*s", (int)name.len,
			      (const char *)name.data);
	return found;
}

void ffs_catalog_free(struct ffs_catalog *catalog)
{
	if (!catalog)
		return;
	for (size_t i = 0; i < catalog->count; i++)
		free((void *)catalog->entries[i].name.data);
	free(catalog->entries);
	free(catalog);
}
