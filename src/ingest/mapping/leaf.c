/*
 * JSON must have the type that Quickwit asks for. A cell of a table or a log has none, so its text is read as
 * the field's.
 */
#include "ingest/mapping/leaf.h"

#include <ctype.h>
#include <stdio.h>

#include "codec/text/date.h"
#include "ingest/mapping/datetime.h"

static uint8_t hex_digit(uint8_t digit)
{
	return (uint8_t)(isdigit(digit) ? digit - '0' : (digit | 0x20) - 'a' + 10);
}

static bool read_hex(struct ffs_bytes text, uint8_t *out, struct ffs_value *value)
{
	value->bytes = ffs_bytes_at(out, text.len / 2);
	for (size_t i = 0; i + 1 < text.len; i += 2) {
		if (!isxdigit(text.data[i]) || !isxdigit(text.data[i + 1]))
			return false;
		*out++ = (uint8_t)(hex_digit(text.data[i]) << 4 | hex_digit(text.data[i + 1]));
	}
	return text.len % 2 == 0;
}

static bool read_bytes(struct ffs_conversion *conversion, bool hex, struct ffs_bytes text,
		       struct ffs_value *value)
{
	if (hex ? !read_hex(text, conversion->spare, value)
		: !ffs_value_parse(FFS_BYTES, text, &conversion->scratch, value))
		return false;
	value->bytes.data = memmove(conversion->spare, value->bytes.data, value->bytes.len);
	conversion->spare += value->bytes.len;
	return true;
}

/* The time that fastfs finds in a known kind of log has that log's format. */
static bool is_time_of_log(const struct ffs_input_record *record, const struct ffs_input_node *node)
{
	for (const char *const *type = record->types; *type; type++)
		if (strcmp(*type, "time=date") == 0)
			return ffs_bytes_equal(node->key, ffs_bytes_of("time"));
	return false;
}

static bool read_date(struct ffs_conversion *conversion, struct json_object *formats,
		      const struct ffs_input_node *node, struct ffs_value *value)
{
	int64_t nanos = 0;
	bool ok = node->kind == FFS_NODE_NUMBER
			  ? ffs_datetime_from_number(formats, node->text, &conversion->scratch, &nanos)
			  : (conversion->printed && ffs_parse_date(node->text, &nanos)) ||
				    ffs_datetime_from_text(formats, node->text, &nanos);
	value->code = ffs_code_from_i64(nanos);
	return ok || (is_time_of_log(conversion->record, node) &&
		      ffs_cell_read(FFS_DATE, node->text, FFS_DAY_FIRST, value));
}

static bool takes(const struct ffs_field_mapping *mapping, enum ffs_node_kind kind)
{
	bool number = FFS_TYPE_BIT(mapping->type) & FFS_NUMBER_TYPES;
	switch (kind) {
	case FFS_NODE_CELL:
		return true;
	case FFS_NODE_STRING:
		return number ? mapping->coerce : mapping->type != FFS_BOOL && mapping->type != FFS_JSON;
	case FFS_NODE_NUMBER:
		return number || mapping->type == FFS_DATE;
	case FFS_NODE_ZIGZAG:
		return mapping->type == FFS_U64 || mapping->type == FFS_I64;
	case FFS_NODE_BOOL:
		return mapping->type == FFS_BOOL;
	case FFS_NODE_OBJECT:
		return mapping->type == FFS_JSON;
	default:
		return false;
	}
}

static bool read_scalar(struct ffs_conversion *conversion, const struct ffs_field_mapping *mapping,
			const struct ffs_input_node *node, struct ffs_value *value)
{
	bool cell = node->kind == FFS_NODE_CELL;
	struct ffs_bytes text = cell && mapping->type != FFS_STR ? ffs_trim(node->text) : node->text;
	value->type = mapping->type;
	if (mapping->type == FFS_BYTES)
		return read_bytes(conversion, mapping->hex && !conversion->printed, text, value);
	if (mapping->type == FFS_DATE)
		return read_date(conversion, mapping->date_formats, node, value);
	if (mapping->type == FFS_BOOL && cell)
		return ffs_cell_read(FFS_BOOL, text, FFS_DECIMAL_POINT, value);
	return ffs_value_parse(mapping->type, text, &conversion->scratch, value);
}

static bool convert(struct ffs_conversion *conversion, const struct ffs_field_mapping *mapping,
		    const struct ffs_input_node *node)
{
	if (mapping->type == FFS_JSON || node->kind == FFS_NODE_ZIGZAG)
		return !ffs_convert(conversion, &(struct ffs_converter){ .as.type = mapping->type },
				    mapping->field, node);
	struct ffs_item item = { .field = mapping->field };
	if (!read_scalar(conversion, mapping, node, &item.value))
		return false;
	ffs_buffer_add(&conversion->items, &item, sizeof(item));
	return true;
}

struct ffs_found ffs_found(const struct ffs_input_node *node)
{
	static const char *const kinds[] = {
		[FFS_NODE_NULL] = "null",          [FFS_NODE_CELL] = "",
		[FFS_NODE_STRING] = "the string ", [FFS_NODE_NUMBER] = "the number ",
		[FFS_NODE_ZIGZAG] = "the number ", [FFS_NODE_BOOL] = "the bool ",
		[FFS_NODE_ARRAY] = "an array",     [FFS_NODE_OBJECT] = "an object",
	};
	struct ffs_found found;
	bool has_text =
		node->kind != FFS_NODE_NULL && node->kind != FFS_NODE_ARRAY && node->kind != FFS_NODE_OBJECT;
	snprintf(found.text, sizeof(found.text), "%s%s", kinds[node->kind],
		 has_text ? ffs_excerpt(node->text).text : "");
	return found;
}

static void describe(const struct ffs_field_mapping *mapping, struct ffs_buffer *out)
{
	static const char *const expectations[] = {
		[FFS_I64] = "an i64",     [FFS_U64] = "a u64",          [FFS_F64] = "an f64",
		[FFS_STR] = "a string",   [FFS_BOOL] = "true or false", [FFS_IP] = "an IP address",
		[FFS_JSON] = "an object", [FFS_BYTES] = "bytes in ",    [FFS_DATE] = "a datetime as ",
	};
	ffs_buffer_add_string(out, expectations[mapping->type]);
	if (mapping->type == FFS_BYTES)
		ffs_buffer_add_string(out, mapping->hex ? "hex" : "base64");
	if (FFS_TYPE_BIT(mapping->type) & FFS_NUMBER_TYPES && !mapping->coerce)
		ffs_buffer_add_string(out, " (coerce is off)");
	for (size_t i = 0; i < ffs_list_length(mapping->date_formats); i++) {
		const char *format = ffs_list_text(mapping->date_formats, i);
		ffs_buffer_printf(out, "%s%s%s", i ? " or " : "", format,
				  strcmp(format, "unix_timestamp") == 0 ? " (from 1972 to 2242)"
				  : strcmp(format, "rfc3339") == 0      ? " (from 1678 to 2261)"
									: "");
	}
}

bool ffs_leaf_convert(struct ffs_conversion *conversion, const struct ffs_field_mapping *mapping,
		      const struct ffs_input_node *node, struct ffs_error *err)
{
	if (takes(mapping, node->kind) && convert(conversion, mapping, node))
		return true;
	struct ffs_buffer expected = { 0 };
	describe(mapping, &expected);
	if (ffs_conversion_ok(conversion, err))
		ffs_error_set(err, FFS_INVALID, "expected %.400s, found %s", ffs_buffer_string(&expected),
			      ffs_found(node).text);
	ffs_buffer_free(&expected);
	return false;
}
