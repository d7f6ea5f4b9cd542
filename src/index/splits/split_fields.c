/*
 * The list of a split's fields and JSON paths, for Quickwit's _field_caps.
 * split_fields := byte 2, zstd of a protobuf whose repeated field 1 has the entries, by name and then type.
 * entry := 1 name, 2 type, 4 searchable, 5 aggregatable.
 */
#include <stdlib.h>
#include <zstd.h>

#include "codec/varint.h"
#include "format/terms/term_key.h"
#include "index/read/catalog.h"
#include "index/read/inverted.h"
#include "index/splits/contents.h"

#define FIELDS_VERSION 2
#define NUMBER_TAG(number) ((number) << 3)
#define BYTES_TAG(number) ((number) << 3 | 2)

struct entry {
	size_t start, len; /* of its name */
	uint8_t type;
	bool searchable, aggregatable;
};

struct listing {
	struct ffs_buffer entries, names;
};

/* `path` is of a JSON field, with FFS_PATH_SEPARATOR between its parts. */
static void add(struct listing *list, const struct ffs_field *field, struct ffs_bytes path,
		enum ffs_type type, bool column)
{
	static const uint8_t codes[] = {
		[FFS_STR] = 0,  [FFS_U64] = 1,  [FFS_I64] = 2,   [FFS_F64] = 3,
		[FFS_BOOL] = 4, [FFS_DATE] = 5, [FFS_BYTES] = 7, [FFS_IP] = 8,
	};
	struct entry entry = { list->names.len, 0, codes[type], !column, column };
	ffs_buffer_printf(&list->names, field->type == FFS_JSON ? "%s." : "%s", field->name);
	for (size_t i = 0; i < path.len; i++) {
		if (path.data[i] == '.')
			ffs_buffer_add_byte(&list->names, '\\');
		ffs_buffer_add_byte(&list->names, path.data[i] == FFS_PATH_SEPARATOR ? '.' : path.data[i]);
	}
	entry.len = list->names.len - entry.start;
	ffs_buffer_add(&list->entries, &entry, sizeof(entry));
}

/* To the first term of another path or type. `prefix` is the cursor's path, NUL and type letter. */
static bool leave(struct ffs_term_cursor *cursor, struct ffs_buffer *prefix, struct ffs_error *err)
{
	if (!ffs_buffer_ok(prefix, err) || !ffs_term_cursor_next(cursor, err))
		return false;
	if (!ffs_term_cursor_valid(cursor) || !ffs_bytes_start_with(cursor->key, ffs_buffer_bytes(prefix)))
		return true;
	prefix->data[prefix->len - 1]++;
	return ffs_term_cursor_seek_key(cursor, ffs_buffer_bytes(prefix), err);
}

static bool add_paths(struct listing *list, struct ffs_segment *segment, const struct ffs_field *field,
		      struct ffs_error *err)
{
	struct ffs_inverted inverted;
	if (!ffs_inverted_open(&inverted, segment, field, err))
		return false;
	struct ffs_buffer prefix = { 0 };
	struct ffs_term_cursor cursor;
	ffs_term_cursor_init(&cursor, &inverted.terms);
	for (bool ok = ffs_term_cursor_seek_ordinal(&cursor, 0, err); ok && ffs_term_cursor_valid(&cursor);
	     ok = leave(&cursor, &prefix, err)) {
		size_t path_len = strnlen((const char *)cursor.key.data, cursor.key.len);
		struct ffs_value value;
		if (path_len == cursor.key.len ||
		    !ffs_json_term_read(ffs_bytes_after(cursor.key, path_len + 1), &value)) {
			ffs_slice_error(ffs_termdict_place(&inverted.terms), err, FFS_CORRUPT,
					"bad JSON term");
			break;
		}
		add(list, field, ffs_bytes_at(cursor.key.data, path_len), value.type, false);
		prefix.len = 0;
		ffs_buffer_add(&prefix, cursor.key.data, path_len + 2);
	}
	ffs_term_cursor_free(&cursor);
	ffs_buffer_free(&prefix);
	return ffs_ok(err);
}

static bool add_columns(struct listing *list, struct ffs_segment *segment, struct ffs_error *err)
{
	struct ffs_column_walk walk = { .columnar = ffs_segment_columnar(segment, err) };
	for (bool ok = walk.columnar && ffs_column_walk_seek_index(&walk, 0, err);
	     ok && ffs_column_walk_valid(&walk); ok = ffs_column_walk_next(&walk, err)) {
		struct ffs_bytes name = walk.entry.name, root = ffs_column_root(name);
		const struct ffs_field *field = ffs_schema_find(&segment->meta->schema, root);
		if (field)
			add(list, field, ffs_bytes_after(name, FFS_MIN(root.len + 1, name.len)),
			    walk.entry.type, true);
	}
	ffs_column_walk_free(&walk);
	return ffs_ok(err);
}

static int by_name_and_type(const void *a, const void *b, void *names)
{
	const struct entry *left = a, *right = b;
	int order = ffs_bytes_compare(ffs_bytes_at((uint8_t *)names + left->start, left->len),
				      ffs_bytes_at((uint8_t *)names + right->start, right->len));
	return order ? order : left->type - right->type;
}

static void add_bytes(struct ffs_buffer *message, unsigned number, struct ffs_bytes bytes)
{
	ffs_buffer_add_byte(message, (uint8_t)BYTES_TAG(number));
	ffs_write_leb128(message, bytes.len);
	ffs_buffer_add_bytes(message, bytes);
}

static void add_number(struct ffs_buffer *message, unsigned number, uint8_t value)
{
	if (value)
		ffs_buffer_add(message, (uint8_t[]){ (uint8_t)NUMBER_TAG(number), value }, 2);
}

static void encode(struct listing *list, struct ffs_buffer *out)
{
	struct entry *entry = FFS_ITEMS(&list->entries, struct entry);
	size_t count = FFS_ITEM_COUNT(&list->entries, struct entry);
	struct ffs_buffer message = { 0 };
	if (count)
		qsort_r(entry, count, sizeof(*entry), by_name_and_type, list->names.data);
	for (size_t i = 0; i < count; i++) {
		if (i + 1 < count && by_name_and_type(&entry[i], &entry[i + 1], list->names.data) == 0) {
			entry[i + 1].searchable |= entry[i].searchable;
			entry[i + 1].aggregatable |= entry[i].aggregatable;
			continue;
		}
		message.len = 0;
		add_bytes(&message, 1, ffs_bytes_at(list->names.data + entry[i].start, entry[i].len));
		add_number(&message, 2, entry[i].type);
		add_number(&message, 4, entry[i].searchable);
		add_number(&message, 5, entry[i].aggregatable);
		add_bytes(out, 1, ffs_buffer_bytes(&message));
	}
	out->failed |= message.failed;
	ffs_buffer_free(&message);
}

static bool compress(const struct ffs_buffer *plain, struct ffs_buffer *out, struct ffs_error *err)
{
	size_t bound = ZSTD_compressBound(plain->len);
	ffs_buffer_add_byte(out, FIELDS_VERSION);
	uint8_t *room = ffs_buffer_reserve(out, bound);
	size_t len = room ? ZSTD_compress(room, bound, plain->data, plain->len, ZSTD_CLEVEL_DEFAULT) : 0;
	if (plain->failed || out->failed || ZSTD_isError(len))
		return ffs_fail_nomem(err);
	out->len += len;
	return true;
}

bool ffs_split_fields_write(struct ffs_segment *segment, struct ffs_buffer *out, struct ffs_error *err)
{
	const struct ffs_schema *schema = &segment->meta->schema;
	struct listing list = { 0 };
	struct ffs_buffer plain = { 0 };
	for (const struct ffs_field *field = schema->fields;
	     field < schema->fields + schema->count && ffs_ok(err); field++) {
		if (field->indexed && field->type == FFS_JSON)
			add_paths(&list, segment, field, err);
		else if (field->indexed)
			add(&list, field, ffs_bytes_of(""), field->type, false);
	}
	if (ffs_ok(err) && add_columns(&list, segment, err) && ffs_buffer_ok(&list.entries, err) &&
	    ffs_buffer_ok(&list.names, err)) {
		encode(&list, &plain);
		compress(&plain, out, err);
	}
	ffs_buffer_free(&list.entries);
	ffs_buffer_free(&list.names);
	ffs_buffer_free(&plain);
	return ffs_ok(err);
}
