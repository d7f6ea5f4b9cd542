/* Lays a column's values out as items: for a typed field, or inside a JSON field. */
#include "ingest/schema/convert.h"

#include "analysis/dialect.h"
#include "codec/text/date.h"
#include "ingest/formats/json_record.h"

#define NO_KEY ffs_bytes_at(NULL, 0)

bool ffs_conversion_start(struct ffs_conversion *conversion, const struct ffs_input_record *record,
			  struct ffs_error *err)
{
	size_t size = record->text.len;
	for (size_t i = 0; record->logged && i < ffs_record_count(record); i++)
		size += ffs_record_begin(record)[i].text.len;
	conversion->record = record;
	conversion->items.len = 0;
	/* No value decodes to more than its text, so items can point into this. */
	conversion->spare = ffs_buffer_reserve(&conversion->decoded, size);
	return ffs_buffer_ok(&conversion->decoded, err);
}

bool ffs_conversion_ok(const struct ffs_conversion *conversion, struct ffs_error *err)
{
	return ffs_buffer_ok(&conversion->items, err) && ffs_buffer_ok(&conversion->scratch, err) &&
	       ffs_buffer_ok(&conversion->inner.nodes, err);
}

void ffs_conversion_free(struct ffs_conversion *conversion)
{
	ffs_buffer_free(&conversion->items);
	ffs_buffer_free(&conversion->decoded);
	ffs_buffer_free(&conversion->scratch);
	ffs_buffer_free(&conversion->inner.nodes);
}

FFS_INLINE struct ffs_item *next_item(struct ffs_conversion *conversion, uint32_t field, struct ffs_bytes key)
{
	struct ffs_item *item = (void *)ffs_buffer_reserve(&conversion->items, sizeof(*item));
	if (item) {
		item->field = field;
		item->key = key;
	}
	return item;
}

FFS_INLINE void add_item(struct ffs_conversion *conversion, uint32_t field, struct ffs_bytes key,
			 struct ffs_value value)
{
	struct ffs_item *item = next_item(conversion, field, key);
	if (item) {
		item->value = value;
		conversion->items.len += sizeof(*item);
	}
}

static struct ffs_value text_value(struct ffs_bytes text)
{
	return (struct ffs_value){ .type = FFS_STR, .bytes = text };
}

/* The first of i64, u64, f64, bool and date in `types`; else the text. */
static struct ffs_value first_fit(struct ffs_bytes text, unsigned types)
{
	struct ffs_value value;
	if (types && ffs_cell_read((enum ffs_type)__builtin_ctz(types), text, FFS_DECIMAL_POINT, &value))
		return value;
	return text_value(text);
}

/* One cell shows no column's style, so only what reads the same everywhere gets a type. */
static struct ffs_value json_cell(struct ffs_bytes text)
{
	struct ffs_value ignored;
	bool plain = !memchr(text.data, ',', text.len) && !ffs_nonfinite_read(text, &ignored);
	unsigned types = plain ? ffs_cell_types(text, FFS_DECIMAL_POINT, ~FFS_TYPE_BIT(FFS_IP)) : 0;
	return first_fit(text, types == FFS_TYPE_BIT(FFS_DATE) && ffs_cell_has_style(text) ? 0 : types);
}

static unsigned release_of(const struct ffs_conversion *conversion)
{
	return conversion->release ? conversion->release : FFS_NEWEST_DIALECT.release.minor;
}

static struct ffs_value json_number(struct ffs_conversion *conversion, struct ffs_bytes text)
{
	struct ffs_value number;
	bool rounded = conversion->rounded.line;
	if (!ffs_json_number_read(text, &number, &rounded))
		return text_value(text);
	if (rounded && !conversion->rounded.line)
		conversion->rounded = (struct ffs_witness){ conversion->record->line, ffs_excerpt(text) };
	return number;
}

static struct ffs_value json_value(struct ffs_conversion *conversion, const struct ffs_input_node *node)
{
	int64_t nanos;
	switch (node->kind) {
	case FFS_NODE_NULL:
		return (struct ffs_value){ .type = FFS_NULL };
	case FFS_NODE_CELL:
		return json_cell(node->text);
	case FFS_NODE_STRING:
		if (ffs_parse_json_date(node->text, release_of(conversion), &nanos))
			return (struct ffs_value){ .type = FFS_DATE, .code = ffs_code_from_i64(nanos) };
		return text_value(node->text);
	case FFS_NODE_BOOL:
		return first_fit(node->text, FFS_TYPE_BIT(FFS_BOOL));
	case FFS_NODE_ARRAY:
		return (struct ffs_value){ .type = FFS_ARRAY, .code = node->members };
	case FFS_NODE_OBJECT:
		return (struct ffs_value){ .type = FFS_OBJECT, .code = node->members };
	default:
		return json_number(conversion, node->text);
	}
}

unsigned ffs_convert_json(struct ffs_conversion *conversion, uint32_t field,
			  const struct ffs_input_node *node)
{
	unsigned types = 0;
	for (size_t i = 0; i < node->span; i += node[i].shadowed ? node[i].span : 1) {
		if (node[i].shadowed)
			continue;
		struct ffs_value value = json_value(conversion, &node[i]);
		types |= FFS_TYPE_BIT(value.type);
		/* The store of 0.21 and older keeps its spelling, and only its term is a date. */
		if (release_of(conversion) < 22 && node[i].kind == FFS_NODE_STRING)
			value = text_value(node[i].text);
		add_item(conversion, field, node[i].key, value);
	}
	return types;
}

static bool convert_to_json(struct ffs_conversion *conversion, uint32_t field, struct ffs_bytes key,
			    const struct ffs_input_node *node)
{
	const struct ffs_input_node *members = node + 1;
	size_t count = node->span - 1;
	struct ffs_value value = json_value(conversion, node);
	if (node->kind == FFS_NODE_CELL) {
		if (!ffs_json_whole_record(node->text, &conversion->inner, &conversion->spare))
			return false;
		members = ffs_record_begin(&conversion->inner);
		count = ffs_record_count(&conversion->inner);
		value = (struct ffs_value){ .type = FFS_OBJECT };
		for (size_t i = 0; i < count; i += members[i].span)
			value.code += !members[i].shadowed;
	}
	add_item(conversion, field, key, value);
	for (size_t i = 0; i < count; i += members[i].span)
		ffs_convert_json(conversion, field, &members[i]);
	return true;
}

/* The value is read in place, as a copy of what was just written piece by piece stalls the processor. */
static bool convert_value(struct ffs_conversion *conversion, struct ffs_converter *converter, uint32_t field,
			  const struct ffs_input_node *node)
{
	if (node->kind == FFS_NODE_NULL)
		return true;
	if (converter->as.type == FFS_JSON)
		return convert_to_json(conversion, field, NO_KEY, node);
	struct ffs_item *item = next_item(conversion, field, NO_KEY);
	if (!item)
		return true; /* ffs_conversion_ok() tells */
	struct ffs_value *value = &item->value;
	if (!ffs_converter_read(converter, conversion->record, node, &conversion->scratch, value))
		return !ffs_trim(node->text).len;
	if ((value->type == FFS_BYTES || value->type == FFS_FACET) && value->bytes.len) {
		value->bytes.data = memcpy(conversion->spare, value->bytes.data, value->bytes.len);
		conversion->spare += value->bytes.len;
	}
	conversion->items.len += sizeof(*item);
	return true;
}

const struct ffs_input_node *ffs_convert(struct ffs_conversion *conversion, struct ffs_converter *converter,
					 uint32_t field, const struct ffs_input_node *column)
{
	size_t before = conversion->items.len;
	for (size_t i = column->kind == FFS_NODE_ARRAY; i < column->span; i += column[i].span) {
		if (!convert_value(conversion, converter, field, &column[i])) {
			conversion->items.len = before;
			return &column[i];
		}
	}
	return NULL;
}

static bool convert_leaf_of_member(struct ffs_conversion *conversion, struct ffs_converter *converter,
				   uint32_t field, const struct ffs_input_node *node)
{
	struct ffs_value value = { .type = FFS_NULL };
	if (converter->as.type == FFS_JSON)
		return convert_to_json(conversion, field, node->key, node);
	if (node->kind != FFS_NODE_NULL &&
	    !ffs_converter_read(converter, conversion->record, node, &conversion->scratch, &value)) {
		if (ffs_trim(node->text).len)
			return false;
		value = text_value(node->text);
	}
	if (value.type == FFS_BYTES || value.type == FFS_FACET || value.type == FFS_IP)
		value = text_value(node->text);
	else if (value.type == FFS_U64 && value.code < FFS_SIGN_BIT)
		value = (struct ffs_value){ .type = FFS_I64, .code = ffs_code_from_i64((int64_t)value.code) };
	add_item(conversion, field, node->key, value);
	return true;
}

const struct ffs_input_node *ffs_convert_member(struct ffs_conversion *conversion,
						struct ffs_converter *converter, uint32_t field,
						const struct ffs_input_node *column)
{
	size_t before = conversion->items.len;
	if (column->kind == FFS_NODE_ARRAY)
		add_item(conversion, field, column->key, json_value(conversion, column));
	for (size_t i = column->kind == FFS_NODE_ARRAY; i < column->span; i += column[i].span) {
		if (!convert_leaf_of_member(conversion, converter, field, &column[i])) {
			conversion->items.len = before;
			return &column[i];
		}
	}
	return NULL;
}

bool ffs_refuse_misfit(const struct ffs_conversion *conversion, const struct ffs_converter *converter,
		       struct ffs_bytes name, const struct ffs_input_node *misfit, struct ffs_error *err)
{
	if (ffs_conversion_ok(conversion, err))
		ffs_converter_refuse(converter, name, misfit->text, err);
	return ffs_blame_column(err, conversion->record->line, name);
}
