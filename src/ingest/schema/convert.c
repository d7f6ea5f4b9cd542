#include "ingest/schema/convert.h"

#include <inttypes.h>

#include "codec/text/date.h"
#include "ingest/formats/json_record.h"

static const char *const expectations[] = {
	[FFS_I64] = "an i64",
	[FFS_U64] = "a u64",
	[FFS_F64] = "an f64",
	[FFS_BYTES] = "bytes in base64",
	[FFS_STR] = "text",
	[FFS_BOOL] = "a bool, true or false",
	[FFS_IP] = "an IP address",
	[FFS_DATE] = "a date from 1677-09-21 to 2262-04-11, such as 2024-01-31T12:00:00Z",
	[FFS_FACET] = "a facet such as /a/b",
	[FFS_JSON] = "a JSON object",
};

bool ffs_blame_column(struct ffs_error *err, uint64_t line, struct ffs_bytes name)
{
	ffs_error_prefix(err, "line %" PRIu64 ", column %s", line, ffs_excerpt(name).text);
	return false;
}

bool ffs_conversion_start(struct ffs_conversion *conversion, const struct ffs_input_record *record,
			  struct ffs_error *err)
{
	conversion->record = record;
	conversion->items.len = 0;
	/* No value decodes to more than its text, so items can point into this. */
	conversion->spare = ffs_buffer_reserve(&conversion->decoded, record->size);
	return ffs_buffer_ok(&conversion->decoded, err);
}

void ffs_conversion_free(struct ffs_conversion *conversion)
{
	ffs_buffer_free(&conversion->items);
	ffs_buffer_free(&conversion->decoded);
	ffs_buffer_free(&conversion->scratch);
	ffs_buffer_free(&conversion->inner.nodes);
}

static void add_item(struct ffs_conversion *conversion, uint32_t field, struct ffs_bytes key,
		     struct ffs_value value)
{
	struct ffs_item item = { field, key, value };
	ffs_buffer_add(&conversion->items, &item, sizeof(item));
}

/* The first of i64, u64, f64, bool and date in `types`; else the text. */
static struct ffs_value first_fit(struct ffs_bytes text, unsigned types)
{
	struct ffs_value value;
	if (types && ffs_cell_read((enum ffs_type)__builtin_ctz(types), text, FFS_DECIMAL_POINT, &value))
		return value;
	return (struct ffs_value){ .type = FFS_STR, .bytes = text };
}

static struct ffs_value json_number(struct ffs_bytes text)
{
	struct ffs_number number;
	if (!ffs_number_read(text, FFS_DECIMAL_POINT, &number) || !number.integer)
		return first_fit(text, FFS_TYPE_BIT(FFS_F64));
	/* tantivy reads -0 as a float. */
	return first_fit(text, number.negative && !number.count ? FFS_TYPE_BIT(FFS_F64)
								: ffs_number_types(&number));
}

/* One cell shows no column's style, so only what reads the same everywhere gets a type. */
static struct ffs_value json_cell(struct ffs_bytes text)
{
	struct ffs_value ignored;
	bool plain = !memchr(text.data, ',', text.len) && !ffs_nonfinite_read(text, &ignored);
	unsigned types = plain ? ffs_cell_types(text, FFS_DECIMAL_POINT, ~FFS_TYPE_BIT(FFS_IP)) : 0;
	return first_fit(text, types == FFS_TYPE_BIT(FFS_DATE) && ffs_cell_has_style(text) ? 0 : types);
}

static struct ffs_value json_value(const struct ffs_input_node *node)
{
	int64_t nanos;
	switch (node->kind) {
	case FFS_NODE_NULL:
		return (struct ffs_value){ .type = FFS_NULL };
	case FFS_NODE_CELL:
		return json_cell(node->text);
	case FFS_NODE_STRING:
		if (ffs_parse_date(node->text, &nanos))
			return (struct ffs_value){ .type = FFS_DATE, .code = ffs_code_from_i64(nanos) };
		return first_fit(node->text, 0);
	case FFS_NODE_BOOL:
		return first_fit(node->text, FFS_TYPE_BIT(FFS_BOOL));
	case FFS_NODE_ARRAY:
		return (struct ffs_value){ .type = FFS_ARRAY, .code = node->members };
	case FFS_NODE_OBJECT:
		return (struct ffs_value){ .type = FFS_OBJECT, .code = node->members };
	default:
		return json_number(node->text);
	}
}

void ffs_convert_json(struct ffs_conversion *conversion, uint32_t field, const struct ffs_input_node *node)
{
	for (size_t i = 0; i < node->span; i++)
		add_item(conversion, field, node[i].key, json_value(&node[i]));
}

static bool convert_to_json(struct ffs_conversion *conversion, uint32_t field,
			    const struct ffs_input_node *node)
{
	const struct ffs_input_node *members = node + 1;
	size_t count = node->span - 1;
	struct ffs_value value = json_value(node);
	if (node->kind == FFS_NODE_CELL) {
		if (!ffs_json_whole_record(node->text, &conversion->inner, &conversion->spare))
			return false;
		members = ffs_record_begin(&conversion->inner);
		count = ffs_record_count(&conversion->inner);
		value = (struct ffs_value){ .type = FFS_OBJECT };
		for (size_t i = 0; i < count; i += members[i].span)
			value.code++;
	}
	add_item(conversion, field, ffs_bytes_at(NULL, 0), value);
	for (size_t i = 0; i < count; i += members[i].span)
		ffs_convert_json(conversion, field, &members[i]);
	return true;
}

/* The style to read a cell in, after learning from it. */
static enum ffs_notation learn_style(struct ffs_conversion *conversion, struct ffs_converter *converter,
				     struct ffs_bytes text)
{
	bool date = converter->type == FFS_DATE;
	if (converter->styles != FFS_EITHER_STYLE)
		return (enum ffs_notation)converter->styles;
	if ((!date && conversion->record->comma_separated) || !ffs_cell_has_style(text))
		return FFS_DECIMAL_POINT;
	struct ffs_value values[2];
	unsigned styles = 0;
	for (unsigned i = 0; i < 2; i++)
		if (ffs_cell_read(date ? FFS_DATE : FFS_F64, text, 1U << i, &values[i]))
			styles |= 1U << i;
	if (styles == FFS_EITHER_STYLE && values[0].code != values[1].code) {
		/* 1.234 is the usual spelling of a float, and is read so until a comma shows otherwise. */
		if (converter->type == FFS_F64 && !converter->doubt.line && !memchr(text.data, ',', text.len))
			return converter->styles = FFS_DECIMAL_POINT;
		if (!converter->doubt.line)
			converter->doubt =
				(struct ffs_witness){ conversion->record->line, ffs_excerpt(text) };
		conversion->guessed = true;
		return ffs_cell_read(converter->type, text, FFS_DECIMAL_POINT, values) ? FFS_DECIMAL_POINT
										       : FFS_DECIMAL_COMMA;
	}
	converter->styles = styles ? styles : converter->styles;
	return styles == FFS_DECIMAL_COMMA ? FFS_DECIMAL_COMMA : FFS_DECIMAL_POINT;
}

static bool read_zigzag(enum ffs_type type, struct ffs_bytes text, struct ffs_value *value)
{
	if ((type != FFS_U64 && type != FFS_I64 && type != FFS_DATE) ||
	    !ffs_cell_read(FFS_U64, text, FFS_DECIMAL_POINT, value))
		return false;
	if (type != FFS_U64)
		value->code = (value->code >> 1 ^ -(value->code & 1)) ^ FFS_SIGN_BIT;
	value->type = type;
	return true;
}

static bool read_leaf(struct ffs_conversion *conversion, struct ffs_converter *converter,
		      const struct ffs_input_node *node, struct ffs_value *value)
{
	enum ffs_type type = converter->type;
	bool text = node->kind == FFS_NODE_CELL || node->kind == FFS_NODE_STRING;
	if (node->kind == FFS_NODE_ARRAY || node->kind == FFS_NODE_OBJECT)
		return false;
	if (node->kind == FFS_NODE_ZIGZAG)
		return read_zigzag(type, node->text, value);
	if (type == FFS_STR) {
		*value = first_fit(node->text, 0);
		return true;
	}
	if (ffs_type_is_text(type)) {
		if (!text || !ffs_value_parse(type, node->text, &conversion->scratch, value))
			return false;
		if (value->bytes.len)
			value->bytes.data = memcpy(conversion->spare, value->bytes.data, value->bytes.len);
		conversion->spare += value->bytes.len;
		return true;
	}
	struct ffs_bytes cell = ffs_trim(node->text);
	bool styled = text && type != FFS_BOOL && type != FFS_IP;
	return ffs_cell_read(type, cell,
			     styled ? learn_style(conversion, converter, cell) : FFS_DECIMAL_POINT, value);
}

static bool convert_value(struct ffs_conversion *conversion, struct ffs_converter *converter, uint32_t field,
			  const struct ffs_input_node *node)
{
	struct ffs_value value;
	if (node->kind == FFS_NODE_NULL)
		return true;
	if (converter->type == FFS_JSON)
		return convert_to_json(conversion, field, node);
	if (!read_leaf(conversion, converter, node, &value))
		return !ffs_trim(node->text).len;
	add_item(conversion, field, ffs_bytes_at(NULL, 0), value);
	return true;
}

static const char *style_hint(const struct ffs_converter *converter, struct ffs_bytes text)
{
	struct ffs_value value;
	if (converter->styles == FFS_EITHER_STYLE ||
	    !ffs_cell_read(converter->type, ffs_trim(text), converter->styles ^ FFS_EITHER_STYLE, &value))
		return "";
	if (converter->type == FFS_DATE)
		return converter->styles == FFS_DAY_FIRST ? " in a column that puts the day first"
							  : " in a column that puts the month first";
	return converter->styles == FFS_DECIMAL_POINT ? " in a column with decimal points"
						      : " in a column with decimal commas";
}

bool ffs_convert(struct ffs_conversion *conversion, struct ffs_converter *converter, uint32_t field,
		 const struct ffs_input_node *column, struct ffs_error *err)
{
	for (size_t i = column->kind == FFS_NODE_ARRAY; i < column->span; i += column[i].span) {
		if (!convert_value(conversion, converter, field, &column[i])) {
			ffs_error_set(err, FFS_INVALID, "expected %s, found %s%s",
				      expectations[converter->type], ffs_excerpt(column[i].text).text,
				      style_hint(converter, column[i].text));
			return ffs_blame_column(err, conversion->record->line, column->key);
		}
	}
	return true;
}

bool ffs_converter_is_settled(const struct ffs_converter *converter, struct ffs_bytes name,
			      struct ffs_error *err)
{
	if (!converter->doubt.line || converter->styles != FFS_EITHER_STYLE)
		return true;
	bool date = converter->type == FFS_DATE;
	const char *type = ffs_type_name(converter->type);
	ffs_error_set(err, FFS_INVALID,
		      "%s is ambiguous: no cell shows %s; set --type or -o type= to NAME=%s:%s or NAME=%s:%s",
		      converter->doubt.cell.text,
		      date ? "whether the day or the month comes first" : "which mark is the decimal one",
		      type, date ? "dmy" : "point", type, date ? "mdy" : "comma");
	return ffs_blame_column(err, converter->doubt.line, name);
}
