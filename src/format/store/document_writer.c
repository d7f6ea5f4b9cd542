/* Encodes a document as the store of one release keeps it. See document.h for the layout. */
#include "format/store/document_writer.h"

#include <math.h>

#include "codec/packing.h"
#include "codec/varint.h"

static const uint8_t stored_codes[] = {
	[FFS_I64] = FFS_STORED_I64,     [FFS_U64] = FFS_STORED_U64,     [FFS_F64] = FFS_STORED_F64,
	[FFS_BYTES] = FFS_STORED_BYTES, [FFS_STR] = FFS_STORED_TEXT,    [FFS_BOOL] = FFS_STORED_BOOL,
	[FFS_IP] = FFS_STORED_IP,       [FFS_DATE] = FFS_STORED_DATE,   [FFS_FACET] = FFS_STORED_FACET,
	[FFS_NULL] = FFS_STORED_NULL,   [FFS_ARRAY] = FFS_STORED_ARRAY, [FFS_OBJECT] = FFS_STORED_OBJECT,
};

static void write_text(struct ffs_buffer *out, struct ffs_bytes text)
{
	ffs_write_vint(out, text.len);
	ffs_buffer_add_bytes(out, text);
}

static void write_leaf(struct ffs_buffer *out, const struct ffs_value *value, uint32_t version)
{
	if (ffs_type_is_text(value->type)) {
		write_text(out, value->bytes);
	} else if (value->type == FFS_IP) {
		ffs_u128 number = ffs_ip_number(value);
		ffs_buffer_add(out, &number, sizeof(number));
	} else if (value->type == FFS_DATE && version == 1) {
		ffs_write_uint(out, (uint64_t)(ffs_code_to_i64(value->code) / 1000), 8);
	} else if (value->type == FFS_I64 || value->type == FFS_DATE) {
		ffs_write_uint(out, (uint64_t)ffs_code_to_i64(value->code), 8);
	} else if (value->type != FFS_NULL) {
		ffs_write_uint(out, value->code, value->type == FFS_BOOL ? 1 : 8);
	}
}

/* Returns the item after the value and all that it holds. */
static const struct ffs_item *write_value(struct ffs_buffer *out, const struct ffs_item *item,
					  uint32_t version)
{
	const struct ffs_value *value = &item++->value;
	ffs_write_uint(out, stored_codes[value->type], 1);
	if (value->type != FFS_ARRAY && value->type != FFS_OBJECT) {
		write_leaf(out, value, version);
		return item;
	}
	ffs_write_vint(out, (ffs_u128)value->code * (value->type == FFS_OBJECT ? 2 : 1));
	for (uint64_t i = 0; i < value->code; i++) {
		if (value->type == FFS_OBJECT) {
			ffs_write_uint(out, FFS_STORED_TEXT, 1);
			write_text(out, item->key);
		}
		item = write_value(out, item, version);
	}
	return item;
}

static void write_json_string(struct ffs_buffer *out, struct ffs_bytes text)
{
	ffs_buffer_add_byte(out, '"');
	for (size_t i = 0; i < text.len; i++) {
		uint8_t byte = text.data[i];
		if (byte < ' ')
			ffs_buffer_printf(out, "\\u%04x", byte);
		else if (byte == '"' || byte == '\\')
			ffs_buffer_printf(out, "\\%c", byte);
		else
			ffs_buffer_add_byte(out, byte);
	}
	ffs_buffer_add_byte(out, '"');
}

static void write_json_leaf(struct ffs_buffer *out, const struct ffs_value *value)
{
	if (value->type == FFS_STR) {
		write_json_string(out, value->bytes);
	} else if (value->type == FFS_NULL ||
		   (value->type == FFS_F64 && !isfinite(ffs_code_to_f64(value->code)))) {
		ffs_buffer_add_string(out, "null");
	} else {
		const char *quote = value->type <= FFS_F64 || value->type == FFS_BOOL ? "" : "\"";
		ffs_buffer_add_string(out, quote);
		ffs_value_spell(out, value);
		ffs_buffer_add_string(out, quote);
	}
}

static const struct ffs_item *write_json(struct ffs_buffer *out, const struct ffs_item *item)
{
	const struct ffs_value *value = &item++->value;
	bool object = value->type == FFS_OBJECT;
	if (!object && value->type != FFS_ARRAY) {
		write_json_leaf(out, value);
		return item;
	}
	ffs_buffer_add_byte(out, object ? '{' : '[');
	for (uint64_t i = 0; i < value->code; i++) {
		ffs_buffer_add_string(out, i ? "," : "");
		if (object) {
			write_json_string(out, item->key);
			ffs_buffer_add_byte(out, ':');
		}
		item = write_json(out, item);
	}
	ffs_buffer_add_byte(out, object ? '}' : ']');
	return item;
}

void ffs_document_write(struct ffs_buffer *out, const struct ffs_schema *schema, const struct ffs_item *items,
			size_t count, const struct ffs_store_settings *settings)
{
	uint64_t values = 0;
	for (size_t i = 0; i < count; i++) {
		const struct ffs_value *value = &items[i].value;
		if (schema->fields[items[i].field].stored)
			values +=
				1 - (value->type == FFS_ARRAY || value->type == FFS_OBJECT ? value->code : 0);
	}
	ffs_write_vint(out, values);
	for (const struct ffs_item *item = items; item < items + count;) {
		if (!schema->fields[item->field].stored) {
			item++;
			continue;
		}
		ffs_write_uint(out, item->field, 4);
		if (settings->json_as_text && item->value.type == FFS_OBJECT) {
			ffs_buffer_add_byte(out, FFS_STORED_JSON_TEXT);
			item = write_json(out, item);
		} else {
			item = write_value(out, item, settings->version);
		}
	}
}
