/*
 * stored document := VInt count, then for each value a u32 field, a code byte and the value.
 * value := 8 bytes (numbers, dates) | a byte (bool) | 16 bytes (address) | VInt length, bytes (texts)
 *        | VInt count, a code and a value for each member and key | a JSON object's text, with no length
 */
#include "format/store/document.h"

#include "base/json.h"
#include "codec/varint.h"

#define MAX_ITEMS (1U << 22)

struct reading {
	struct ffs_document *document;
	struct ffs_cursor c;
	uint32_t store_version, field;
	size_t json_values;
};

/* Its value is filled in place: built apart and copied, it would stall the CPU. NULL sets the error. */
FFS_INLINE struct ffs_value *new_item(struct reading *r, struct ffs_bytes key, enum ffs_type type)
{
	struct ffs_buffer *items = &r->document->items;
	if (items->len >= MAX_ITEMS * sizeof(struct ffs_item)) {
		ffs_slice_error(r->c.rest, r->c.err, FFS_CORRUPT, "a document is over the limit of %u values",
				MAX_ITEMS);
		return NULL;
	}
	struct ffs_item *item = (struct ffs_item *)(void *)ffs_buffer_reserve(items, sizeof(*item));
	if (!item) {
		ffs_buffer_ok(items, r->c.err);
		return NULL;
	}
	item->field = r->field;
	item->key = key;
	item->value.type = type;
	items->len += sizeof(*item);
	return &item->value;
}

FFS_INLINE bool add_item(struct reading *r, struct ffs_bytes key, struct ffs_value value)
{
	struct ffs_value *added = new_item(r, key, value.type);
	if (added)
		*added = value;
	return ffs_ok(r->c.err);
}

FFS_INLINE bool add_code(struct reading *r, struct ffs_bytes key, enum ffs_type type, uint64_t code)
{
	struct ffs_value *added = new_item(r, key, type);
	if (added)
		added->code = code;
	return ffs_ok(r->c.err);
}

FFS_INLINE struct ffs_slice read_text(struct ffs_cursor *c)
{
	return ffs_take(c, ffs_read_vint(c, "a stored text"), "a stored text");
}

FFS_INLINE bool add_text(struct reading *r, struct ffs_bytes key, enum ffs_type type)
{
	struct ffs_bytes text = ffs_slice_bytes(read_text(&r->c));
	struct ffs_value *added = new_item(r, key, type);
	if (added)
		added->bytes = text;
	return ffs_ok(r->c.err);
}

static bool add_json(struct reading *r, struct ffs_bytes key, struct json_object *json)
{
	bool ok;
	switch (json_object_get_type(json)) {
	case json_type_boolean:
		return add_code(r, key, FFS_BOOL, (uint64_t)json_object_get_boolean(json));
	case json_type_double:
		return add_code(r, key, FFS_F64, ffs_code_from_f64(json_object_get_double(json)));
	case json_type_int:
		if (json_object_get_uint64(json) > INT64_MAX)
			return add_code(r, key, FFS_U64, json_object_get_uint64(json));
		return add_code(r, key, FFS_I64, ffs_code_from_i64(json_object_get_int64(json)));
	case json_type_string:
		return add_item(r, key,
				(struct ffs_value){
					.type = FFS_STR,
					.bytes = ffs_bytes_at(json_object_get_string(json),
							      (size_t)json_object_get_string_len(json)) });
	case json_type_array:
		ok = add_code(r, key, FFS_ARRAY, json_object_array_length(json));
		for (size_t i = 0; ok && i < json_object_array_length(json); i++)
			ok = add_json(r, ffs_bytes_at(NULL, 0), json_object_array_get_idx(json, i));
		return ok;
	case json_type_object:
		ok = add_code(r, key, FFS_OBJECT, (uint64_t)json_object_object_length(json));
		for (struct lh_entry *entry = lh_table_head(json_object_get_object(json)); ok && entry;
		     entry = lh_entry_next(entry))
			ok = add_json(r, ffs_bytes_of(lh_entry_k(entry)), lh_entry_v(entry));
		return ok;
	default:
		return add_code(r, key, FFS_NULL, 0);
	}
}

/* Keeps parsed JSON alive for the items that borrow from it. */
static bool keep(struct reading *r, struct json_object *json)
{
	if (!json)
		return false;
	ffs_buffer_add(&r->document->parsed, &json, sizeof(struct json_object *));
	if (r->document->parsed.failed)
		json_object_put(json);
	return ffs_buffer_ok(&r->document->parsed, r->c.err);
}

/* Only its closing brace ends it. json-c would read on, taking the next field's id for a space or comment. */
static struct ffs_slice take_json_text(struct ffs_cursor *c)
{
	size_t len = 0, depth = 0;
	for (bool quoted = false; len < c->rest.len;) {
		uint8_t byte = c->rest.data[len++];
		if (byte == '"')
			quoted = !quoted;
		else if (quoted)
			len += byte == '\\';
		else if (byte == '{' || byte == '[')
			depth++;
		else if ((byte == '}' || byte == ']') && depth-- <= 1)
			break;
	}
	return ffs_take(c, FFS_MIN(len, c->rest.len), "a stored JSON value");
}

static bool add_json_text(struct reading *r, struct ffs_bytes key)
{
	struct ffs_cursor text = ffs_cursor_on(take_json_text(&r->c), r->c.err);
	struct json_object *json = ffs_json_read(&text, &r->json_values);
	return keep(r, json) && add_json(r, key, json) &&
	       (!text.rest.len || ffs_corrupt(text.rest, r->c.err, "bad JSON: text follows the value"));
}

static bool add_pretokenized(struct reading *r, struct ffs_bytes key)
{
	if (ffs_read_u8(&r->c, "a stored extension"))
		return ffs_unsupported(r->c.rest, r->c.err, "unknown kind of stored extension");
	struct ffs_cursor text = ffs_cursor_on(read_text(&r->c), r->c.err);
	struct json_object *json = ffs_json_read(&text, &r->json_values);
	return keep(r, json) && add_json(r, key, ffs_json_member(json, "text", json_type_string));
}

FFS_INLINE bool add_date(struct reading *r, struct ffs_bytes key)
{
	uint64_t stored = ffs_read_u64(&r->c, "a stored date");
	return add_code(r, key, FFS_DATE,
			ffs_code_from_i64((int64_t)(r->store_version == 1 ? stored * 1000 : stored)));
}

static bool add_ip(struct reading *r, struct ffs_bytes key)
{
	ffs_u128 low = ffs_read_u64(&r->c, "a stored address");
	return add_item(r, key, ffs_ip_value((ffs_u128)ffs_read_u64(&r->c, "a stored address") << 64 | low));
}

static bool add_members(struct reading *r, struct ffs_bytes key, enum ffs_type type, unsigned depth);

FFS_INLINE bool add_value(struct reading *r, struct ffs_bytes key, unsigned depth)
{
	const char *what = "a stored value";
	struct ffs_cursor *c = &r->c;
	uint8_t code = ffs_read_u8(c, what);
	switch (code) {
	case FFS_STORED_TEXT:
		return add_text(r, key, FFS_STR);
	case FFS_STORED_FACET:
		return add_text(r, key, FFS_FACET);
	case FFS_STORED_BYTES:
		return add_text(r, key, FFS_BYTES);
	case FFS_STORED_U64:
		return add_code(r, key, FFS_U64, ffs_read_u64(c, what));
	case FFS_STORED_I64:
		return add_code(r, key, FFS_I64, ffs_read_u64(c, what) ^ FFS_SIGN_BIT);
	case FFS_STORED_F64:
		return add_code(r, key, FFS_F64, ffs_read_u64(c, what));
	case FFS_STORED_BOOL:
		return add_code(r, key, FFS_BOOL, ffs_read_u8(c, what));
	case FFS_STORED_DATE:
		return add_date(r, key);
	case FFS_STORED_IP:
		return add_ip(r, key);
	case FFS_STORED_NULL:
		return add_code(r, key, FFS_NULL, 0);
	case FFS_STORED_ARRAY:
		return add_members(r, key, FFS_ARRAY, depth + 1);
	case FFS_STORED_OBJECT:
		return add_members(r, key, FFS_OBJECT, depth + 1);
	case FFS_STORED_EXTENSION:
		return add_pretokenized(r, key);
	case FFS_STORED_JSON_TEXT:
		return add_json_text(r, key);
	default:
		return ffs_corrupt(c->rest, c->err, "unknown type %u of a stored value", code);
	}
}

static bool add_members(struct reading *r, struct ffs_bytes key, enum ffs_type type, unsigned depth)
{
	if (depth > FFS_MAX_NESTING)
		return ffs_corrupt(r->c.rest, r->c.err, "a document is nested deeper than the limit of %d",
				   FFS_MAX_NESTING);
	/* An object counts its keys as members too. */
	uint64_t count = ffs_read_vint(&r->c, "a stored collection") / (type == FFS_OBJECT ? 2 : 1);
	bool ok = add_code(r, key, type, count);
	for (; ok && count; count--) {
		if (type == FFS_OBJECT && ffs_read_u8(&r->c, "a stored key") != FFS_STORED_TEXT)
			return ffs_corrupt(r->c.rest, r->c.err, "a stored key is not text");
		ok = add_value(r,
			       type == FFS_OBJECT ? ffs_slice_bytes(read_text(&r->c)) : ffs_bytes_at(NULL, 0),
			       depth);
	}
	return ok;
}

static void clear(struct ffs_document *document)
{
	for (size_t i = 0; i < FFS_ITEM_COUNT(&document->parsed, struct json_object *); i++)
		json_object_put(FFS_ITEMS(&document->parsed, struct json_object *)[i]);
	document->items.len = document->values.len = document->parsed.len = 0;
}

bool ffs_document_read(struct ffs_document *document, struct ffs_slice bytes, uint32_t store_version,
		       uint32_t field_count, struct ffs_error *err)
{
	struct reading r = { document, ffs_cursor_on(bytes, err), store_version, 0, 0 };
	clear(document);
	for (uint64_t count = ffs_read_vint(&r.c, "a stored document"); count; count--) {
		size_t left = r.c.rest.len, first_item = FFS_ITEM_COUNT(&document->items, struct ffs_item);
		r.field = ffs_read_u32(&r.c, "a stored field");
		if (r.field >= field_count)
			return ffs_corrupt(r.c.rest, err, "the stored field %u is not in the schema",
					   r.field);
		if (!add_value(&r, ffs_bytes_at(NULL, 0), 0))
			return false;
		struct ffs_stored_value value = { r.field, (uint32_t)first_item,
						  (uint32_t)(left - r.c.rest.len) };
		ffs_buffer_add(&document->values, &value, sizeof(value));
	}
	return ffs_buffer_ok(&document->values, err) && ffs_ok(err) &&
	       (!r.c.rest.len || ffs_corrupt(r.c.rest, err, "bytes follow a stored document"));
}

void ffs_document_free(struct ffs_document *document)
{
	clear(document);
	ffs_buffer_free(&document->items);
	ffs_buffer_free(&document->values);
	ffs_buffer_free(&document->parsed);
}
