/* Stored documents as JSON, from the list of their values. */
#include "tree/render/stored.h"

#include <inttypes.h>
#include <stdlib.h>

#include "format/terms/term_key.h"

#define BLOCKS_PER_PART 16
#define REMOTE_DOCS_PER_PART 16384

bool ffs_stored_open(struct ffs_stored *stored, const struct ffs_searcher *searcher,
		     struct ffs_segment *segment, struct ffs_error *err)
{
	const struct ffs_store *store = ffs_segment_store(segment, err);
	const struct ffs_schema *schema = &segment->meta->schema;
	*stored = (struct ffs_stored){ .schema = schema,
				       .field_limit = searcher->commit->schemaless ? FFS_MAX_INFERRED_FIELDS
										   : schema->count,
				       .reader.store = store };
	return stored->reader.store != NULL;
}

bool ffs_stored_read(struct ffs_stored *stored, uint32_t doc, struct ffs_error *err)
{
	struct ffs_slice bytes;
	return ffs_store_get(&stored->reader, doc, &bytes, err) &&
	       ffs_document_read(&stored->document, bytes, stored->reader.store->version, stored->field_limit,
				 err);
}

void ffs_stored_field_name(const struct ffs_schema *schema, uint32_t field, struct ffs_buffer *name)
{
	name->len = 0;
	if (field < schema->count)
		ffs_buffer_add_string(name, schema->fields[field].name);
	else
		ffs_buffer_printf(name, "field%" PRIu32, field);
}

void ffs_stored_add_key(const struct ffs_schema *schema, uint32_t field, struct ffs_buffer *name,
			struct ffs_buffer *out)
{
	ffs_stored_field_name(schema, field, name);
	ffs_buffer_add_byte(out, ',');
	ffs_quote_text(out, FFS_JSON_STYLE, ffs_buffer_bytes(name));
	ffs_buffer_add_byte(out, ':');
	out->failed |= name->failed;
}

/* Returns the item after the value and its members. */
static const struct ffs_item *add_value(const struct ffs_item *item, struct ffs_buffer *out)
{
	const struct ffs_value *value = &item++->value;
	bool object = value->type == FFS_OBJECT;
	if (value->type == FFS_NULL) {
		ffs_buffer_add_string(out, "null");
	} else if (!object && value->type != FFS_ARRAY) {
		ffs_quote_value(out, FFS_JSON_STYLE, value);
	} else {
		ffs_buffer_add_byte(out, object ? '{' : '[');
		for (uint64_t i = 0; i < value->code; i++) {
			ffs_buffer_add(out, ",", i > 0);
			if (object) {
				ffs_quote_text(out, FFS_JSON_STYLE, item->key);
				ffs_buffer_add_byte(out, ':');
			}
			item = add_value(item, out);
		}
		ffs_buffer_add_byte(out, object ? '}' : ']');
	}
	return item;
}

static int by_field(const void *a, const void *b)
{
	const struct ffs_stored_value *left = a, *right = b;
	if (left->field != right->field)
		return left->field < right->field ? -1 : 1;
	return (left->first_item > right->first_item) - (left->first_item < right->first_item);
}

/* Most documents have a few values, often in the order of their names, where qsort() would cost most of the
 * time. */
static void sort_by_field(struct ffs_stored_value *values, size_t count)
{
	if (count > 32) {
		qsort(values, count, sizeof(*values), by_field);
		return;
	}
	for (size_t i = 1; i < count; i++) {
		struct ffs_stored_value value = values[i];
		size_t at = i;
		for (; at && values[at - 1].field > value.field; at--)
			values[at] = values[at - 1];
		values[at] = value;
	}
}

void ffs_stored_add_fields(struct ffs_stored *stored, struct ffs_buffer *out)
{
	const struct ffs_item *items = FFS_ITEMS(&stored->document.items, struct ffs_item);
	struct ffs_stored_value *values = FFS_ITEMS(&stored->document.values, struct ffs_stored_value);
	size_t count = FFS_ITEM_COUNT(&stored->document.values, struct ffs_stored_value);
	sort_by_field(values, count);
	for (size_t i = 0; i < count; i++) {
		bool first = !i || values[i - 1].field != values[i].field;
		bool last = i + 1 == count || values[i + 1].field != values[i].field;
		if (first)
			ffs_stored_add_key(stored->schema, values[i].field, &stored->name, out);
		if (!first || !last)
			ffs_buffer_add_byte(out, first ? '[' : ',');
		add_value(items + values[i].first_item, out);
		if (!first && last)
			ffs_buffer_add_byte(out, ']');
	}
}

void ffs_stored_sort(struct ffs_stored *stored)
{
	sort_by_field(FFS_ITEMS(&stored->document.values, struct ffs_stored_value),
		      FFS_ITEM_COUNT(&stored->document.values, struct ffs_stored_value));
}

/* The first is held back, since only a second makes them an array. */
struct picking {
	const struct ffs_field *field;
	const struct ffs_item *first;
	size_t count;
	struct ffs_buffer *json;
};

static void pick(struct picking *picking, const struct ffs_item *item)
{
	if (!picking->count++) {
		picking->first = item;
		return;
	}
	if (picking->count == 2) {
		ffs_buffer_add_byte(picking->json, '[');
		add_value(picking->first, picking->json);
	}
	ffs_buffer_add_byte(picking->json, ',');
	add_value(item, picking->json);
}

/* How far into a path a key leads from `at`, which is past its end once all is matched; or SIZE_MAX. */
static size_t follow_key(const struct ffs_field *field, struct ffs_bytes path, size_t at,
			 struct ffs_bytes key)
{
	if (at > path.len || key.len > path.len - at)
		return SIZE_MAX;
	for (size_t i = 0; i < key.len; i++)
		if (path.data[at++] !=
		    (key.data[i] == '.' && field->expand_dots ? FFS_PATH_SEPARATOR : key.data[i]))
			return SIZE_MAX;
	return at == path.len || path.data[at] == FFS_PATH_SEPARATOR ? at + 1 : SIZE_MAX;
}

/* Returns the item after the value and its members. */
static const struct ffs_item *pick_leaves(struct picking *picking, const struct ffs_item *item,
					  struct ffs_bytes path, size_t at)
{
	const struct ffs_value *value = &item->value;
	bool object = value->type == FFS_OBJECT, leaf = !object && value->type != FFS_ARRAY;
	if (value->type != FFS_ARRAY && value->type != FFS_NULL && at == path.len + 1)
		pick(picking, item);
	item++;
	for (uint64_t i = 0; !leaf && i < value->code; i++)
		item = pick_leaves(picking, item, path,
				   object ? follow_key(picking->field, path, at, item->key) : at);
	return item;
}

const struct ffs_value *ffs_stored_pick(const struct ffs_stored *stored, const struct ffs_field *field,
					struct ffs_bytes path, struct ffs_buffer *json)
{
	const struct ffs_item *items = FFS_ITEMS(&stored->document.items, struct ffs_item);
	const struct ffs_stored_value *values = FFS_ITEMS(&stored->document.values, struct ffs_stored_value);
	size_t count = FFS_ITEM_COUNT(&stored->document.values, struct ffs_stored_value), at = 0;
	struct picking picking = { field, .json = json };
	for (size_t end = count; at < end;) {
		size_t middle = at + (end - at) / 2;
		if (values[middle].field < field->id)
			at = middle + 1;
		else
			end = middle;
	}
	for (; at < count && values[at].field == field->id; at++) {
		if (path.len)
			pick_leaves(&picking, items + values[at].first_item, path, 0);
		else
			pick(&picking, items + values[at].first_item);
	}
	if (picking.count == 1 && picking.first->value.type <= FFS_FACET)
		return &picking.first->value;
	if (picking.count == 1)
		add_value(picking.first, json);
	ffs_buffer_add(json, "]", picking.count > 1);
	return NULL;
}

void ffs_stored_free(struct ffs_stored *stored)
{
	ffs_store_reader_free(&stored->reader);
	ffs_document_free(&stored->document);
	ffs_buffer_free(&stored->name);
}

uint64_t ffs_stored_docs_per_part(const struct ffs_searcher *searcher)
{
	/* A request could fail, and every opening of a file must cut it alike. */
	if (searcher->commit->remote)
		return REMOTE_DOCS_PER_PART;
	struct ffs_segment *largest = NULL;
	for (size_t i = 0; i < searcher->count; i++)
		if (!largest || searcher->readers[i].segment->info.max_doc > largest->info.max_doc)
			largest = searcher->readers[i].segment;
	/* Damage is met again, and reported, by the part that reads it. */
	const struct ffs_store *store = largest ? ffs_segment_store(largest, &(struct ffs_error){ 0 }) : NULL;
	uint64_t per_block = store && store->block_count ? largest->info.max_doc / store->block_count : 0;
	return FFS_MIN(FFS_MAX(per_block * BLOCKS_PER_PART, 256), 65536);
}
