#include "ingest/schema/inference.h"

#include <inttypes.h>
#include <unictype.h>
#include <unistr.h>

#include "ingest/schema/column_type.h"

/* A text column is watched for being mostly of one type until its words outnumber that by this many. */
#define PATIENCE 16

/* Holds no pointer, so that it can be copied. */
struct column {
	size_t name_at, name_len;
	uint64_t last_record;
	bool declared, raw;
	struct ffs_converter converter;
	unsigned fits[2]; /* in each style, the types that hold every cell so far */
	uint64_t values, typed;
	bool number, fraction[2], object, nested_array, white_space, styled;
	struct ffs_witness misfit; /* the cell that made it text */
};

static struct column *column_at(const struct ffs_inference *inference, size_t index)
{
	return FFS_ITEMS(&inference->columns, struct column) + index;
}

static size_t column_count(const struct ffs_inference *inference)
{
	return FFS_ITEM_COUNT(&inference->columns, struct column);
}

static struct ffs_bytes name_of(const struct ffs_inference *inference, const struct column *column)
{
	return ffs_bytes_at(inference->names.data + column->name_at, column->name_len);
}

/* The column of that name, or NULL. `rank` is where it is or belongs in `by_name`. */
static struct column *find(const struct ffs_inference *inference, struct ffs_bytes name, size_t *rank)
{
	*rank = 0;
	for (size_t high = column_count(inference); *rank < high;) {
		size_t middle = (*rank + high) / 2;
		struct column *column =
			column_at(inference, FFS_ITEMS(&inference->by_name, uint32_t)[middle]);
		int order = ffs_bytes_compare(name_of(inference, column), name);
		if (!order)
			return column;
		if (order < 0)
			*rank = middle + 1;
		else
			high = middle;
	}
	return NULL;
}

static void declare(struct column *column, const struct ffs_column_type *type)
{
	column->declared = true;
	column->raw = type->raw;
	column->converter = (struct ffs_converter){ .type = type->type, .styles = type->styles };
}

static struct column *find_or_add(struct ffs_inference *inference, struct ffs_bytes name,
				  struct ffs_error *err)
{
	size_t rank;
	struct column *found = find(inference, name, &rank);
	uint32_t index = (uint32_t)column_count(inference);
	if (found)
		return found;
	if (index == FFS_MAX_COLUMNS || inference->names.len + name.len > FFS_MAX_RECORD_BYTES) {
		ffs_error_set(err, FFS_LIMIT,
			      "the file is over the limit of %d columns, or of %zu MiB for their names",
			      FFS_MAX_COLUMNS, FFS_MAX_RECORD_BYTES >> 20);
		return NULL;
	}
	struct column column = { .name_at = inference->names.len,
				 .name_len = name.len,
				 .fits = { ~0U, ~0U } };
	struct ffs_column_type type;
	if (ffs_column_type_find(inference->options->types.items, inference->options->types.count, name,
				 &type))
		declare(&column, &type);
	ffs_buffer_add_bytes(&inference->names, name);
	ffs_buffer_add(&inference->by_name, &index, sizeof(index));
	if (!ffs_buffer_ok(&inference->names, err) || !ffs_buffer_ok(&inference->by_name, err))
		return NULL;
	ffs_buffer_add(&inference->columns, &column, sizeof(column));
	if (!ffs_buffer_ok(&inference->columns, err))
		return NULL;
	uint32_t *slot = FFS_ITEMS(&inference->by_name, uint32_t) + rank;
	memmove(slot + 1, slot, (index - rank) * sizeof(index));
	*slot = index;
	return column_at(inference, index);
}

static bool holds_white_space(struct ffs_bytes text)
{
	for (size_t at = 0; at < text.len;) {
		ucs4_t character = text.data[at];
		if (character > ' ' && character < 0x80) {
			at++;
			continue;
		}
		at += (size_t)u8_mbtouc(&character, text.data + at, text.len - at);
		if (uc_is_property_white_space(character))
			return true;
	}
	return false;
}

/* A JSON string is never a number, except those that JSON has no number for. */
static unsigned types_of(const struct ffs_input_node *node, struct ffs_bytes text, enum ffs_notation style)
{
	struct ffs_value value;
	if (node->kind != FFS_NODE_STRING)
		return ffs_cell_types(text, node->kind == FFS_NODE_CELL ? style : FFS_DECIMAL_POINT, ~0U);
	if (ffs_nonfinite_read(text, &value))
		return FFS_TYPE_BIT(FFS_F64);
	return ffs_cell_types(text, style, FFS_TYPE_BIT(FFS_DATE) | FFS_TYPE_BIT(FFS_IP));
}

/* $12, 12 %, (12), 12- or digits of another script, which stay text but are worth a note. */
static bool resembles_number(struct ffs_bytes text)
{
	bool digit = false, decorated = false;
	for (size_t at = 0; at < text.len;) {
		ucs4_t character;
		at += (size_t)u8_mbtouc(&character, text.data + at, text.len - at);
		bool sign = character == '%' || character == '(' || (character == '-' && at == text.len) ||
			    uc_is_general_category(character, UC_CURRENCY_SYMBOL);
		if (!sign && uc_is_alpha(character) && uc_decimal_value(character) < 0)
			return false;
		digit |= uc_decimal_value(character) >= 0;
		decorated |= sign || character >= 0x80;
	}
	return digit && decorated;
}

static void narrow(struct column *column, const struct ffs_input_node *node, struct ffs_bytes text,
		   const struct ffs_input_record *record)
{
	struct ffs_value ignored;
	unsigned types[2];
	bool styled = ffs_cell_has_style(text);
	types[0] = types_of(node, text, FFS_DECIMAL_POINT);
	types[1] = styled && column->fits[1] ? types_of(node, text, FFS_DECIMAL_COMMA) : types[0];
	if (record->comma_separated)
		types[1] &= ~FFS_NUMBER_TYPES;
	for (size_t i = 0; i < 2; i++) {
		column->fits[i] &= types[i];
		column->fraction[i] |= types[i] == FFS_TYPE_BIT(FFS_F64);
	}
	column->typed += types[0] || types[1] || resembles_number(text);
	column->number =
		column->number || node->kind == FFS_NODE_NUMBER || !ffs_nonfinite_read(text, &ignored);
	/* 1.234 is the usual spelling of a float, so it raises no doubt. */
	styled = styled &&
		 ((types[0] | types[1]) & FFS_TYPE_BIT(FFS_DATE) || memchr(text.data, ',', text.len));
	column->styled |= styled;
	if (styled && column->fits[0] && column->fits[1] && !column->converter.doubt.line &&
	    ffs_cell_is_ambiguous(text))
		column->converter.doubt = (struct ffs_witness){ record->line, ffs_excerpt(text) };
	if (!column->fits[0] && !column->fits[1] && !column->misfit.line)
		column->misfit = (struct ffs_witness){ record->line, ffs_excerpt(text) };
}

static void observe(struct column *column, const struct ffs_input_node *node,
		    const struct ffs_input_record *record)
{
	struct ffs_bytes text = ffs_trim(node->text);
	if (node->kind == FFS_NODE_NULL || !text.len)
		return;
	column->values++;
	column->object |= node->kind == FFS_NODE_OBJECT;
	column->nested_array |= node->kind == FFS_NODE_ARRAY;
	if (column->object || column->nested_array)
		return;
	column->white_space = column->white_space || holds_white_space(node->text);
	if (column->values <= 2 * column->typed + PATIENCE)
		narrow(column, node, text, record);
}

static bool declare_format_types(struct ffs_inference *inference, const char *const *words,
				 struct ffs_error *err)
{
	for (; *words; words++) {
		struct ffs_bytes name;
		struct ffs_column_type type;
		struct column *column = ffs_column_type_parse(*words, &name, &type, err)
						? find_or_add(inference, name, err)
						: NULL;
		if (!column)
			return false;
		if (!column->declared)
			declare(column, &type);
	}
	return true;
}

bool ffs_inference_add(struct ffs_inference *inference, const struct ffs_input_record *record,
		       const char *const *format_types, struct ffs_error *err)
{
	if (!inference->records++ && !declare_format_types(inference, format_types, err))
		return false;
	if (!ffs_conversion_start(&inference->trial, record, err))
		return false;
	const struct ffs_input_node *nodes = ffs_record_begin(record);
	size_t next = 0;
	for (size_t i = 0; i < ffs_record_count(record); i += nodes[i].span) {
		const struct ffs_input_node *node = &nodes[i];
		if (record->tabular && !node->key.len)
			continue;
		bool in_order = next < column_count(inference) &&
				ffs_bytes_equal(name_of(inference, column_at(inference, next)), node->key);
		struct column *column =
			in_order ? column_at(inference, next) : find_or_add(inference, node->key, err);
		if (column && column->last_record == inference->records)
			ffs_error_set(err, FFS_INVALID, FFS_REPEATED_COLUMN);
		if (!column || !ffs_ok(err))
			return ffs_blame_column(err, record->line, node->key);
		column->last_record = inference->records;
		next = (size_t)(column - column_at(inference, 0)) + 1;
		if (column->declared && !ffs_convert(&inference->trial, &column->converter, 0, node, err))
			return false;
		for (size_t j = node->kind == FFS_NODE_ARRAY; !column->declared && j < node->span;
		     j += node[j].span)
			observe(column, &node[j], record);
	}
	return true;
}

static enum ffs_type best_type(const struct column *column, size_t style)
{
	unsigned types = column->fits[style];
	/* Whole numbers that no one integer type holds are ids, not measurements; "Nan" alone is a name. */
	if (!column->fraction[style] || !column->number)
		types &= ~FFS_TYPE_BIT(FFS_F64);
	return types ? (enum ffs_type)__builtin_ctz(types) : FFS_STR;
}

static struct ffs_converter decide(const struct column *column)
{
	if (column->declared)
		return column->converter;
	if (column->object)
		return (struct ffs_converter){ .type = FFS_JSON, .styles = FFS_EITHER_STYLE };
	enum ffs_type first = best_type(column, 0), second = best_type(column, 1);
	if (first != FFS_STR && second != FFS_STR && column->converter.doubt.line)
		return (struct ffs_converter){ first == FFS_DATE ? FFS_DATE : FFS_F64, FFS_EITHER_STYLE,
					       column->converter.doubt };
	return first == FFS_STR && second != FFS_STR
		       ? (struct ffs_converter){ .type = second, .styles = FFS_DECIMAL_COMMA }
		       : (struct ffs_converter){ .type = first, .styles = FFS_DECIMAL_POINT };
}

static void add_note(struct ffs_buffer *notes, const struct column *column, struct ffs_bytes name,
		     const struct ffs_converter *chosen)
{
	static const char *const styles[2][2] = { { "a comma between thousands", "a decimal comma" },
						  { "the day first", "the month first" } };
	if (chosen->type == FFS_STR && column->misfit.line && 2 * column->typed >= column->values)
		ffs_buffer_printf(notes, "column %s is text because of %s on line %" PRIu64 "\n",
				  ffs_excerpt(name).text, column->misfit.cell.text, column->misfit.line);
	else if (column->styled && chosen->type != FFS_STR && chosen->type != FFS_JSON)
		ffs_buffer_printf(notes, "column %s was read with %s\n", ffs_excerpt(name).text,
				  styles[chosen->type == FFS_DATE][chosen->styles == FFS_DECIMAL_COMMA]);
}

static bool add_field(struct ffs_inferred *inferred, struct ffs_bytes name,
		      const struct ffs_column_type *type, struct ffs_error *err)
{
	ffs_buffer_add_string(&inferred->schema, inferred->schema.len ? ",\n " : "[");
	ffs_buffer_add_byte(&inferred->styles, (uint8_t)type->styles);
	return ffs_column_type_print(&inferred->schema, name, type, err) &&
	       ffs_buffer_ok(&inferred->styles, err);
}

/* The others go to _dynamic, which keeps any shape under any name. */
static bool becomes_field(const struct column *column, struct ffs_bytes name)
{
	return (column->declared || (column->values && !column->nested_array)) && ffs_is_field_name(name) &&
	       !ffs_bytes_equal(name, ffs_bytes_of(FFS_DYNAMIC_FIELD)) &&
	       !ffs_bytes_equal(name, ffs_bytes_of(FFS_IGNORED_COLUMN));
}

static bool check_requests(const struct ffs_inference *inference, struct ffs_error *err)
{
	for (size_t i = 0, rank; i < inference->options->types.count; i++) {
		struct ffs_bytes name;
		struct ffs_column_type type;
		if (!ffs_column_type_parse(inference->options->types.items[i], &name, &type, err))
			return false;
		const struct column *column = find(inference, name, &rank);
		if (!column || !becomes_field(column, name))
			return ffs_fail(
				err, FFS_INVALID, "a type was given for %s, %s", ffs_excerpt(name).text,
				column ? "which cannot name a field" : "but the file has no such column");
	}
	return true;
}

bool ffs_inference_conclude(const struct ffs_inference *inference, struct ffs_inferred *inferred,
			    struct ffs_error *err)
{
	if (!check_requests(inference, err))
		return false;
	for (size_t i = 0; i < column_count(inference); i++) {
		const struct column *column = column_at(inference, i);
		struct ffs_bytes name = name_of(inference, column);
		if (!becomes_field(column, name))
			continue;
		struct ffs_converter chosen = decide(column);
		bool raw = column->declared ? column->raw : chosen.type == FFS_STR && !column->white_space;
		if (!ffs_converter_is_settled(&chosen, name, err) ||
		    !add_field(inferred, name, &(struct ffs_column_type){ chosen.type, raw, chosen.styles },
			       err))
			return false;
		add_note(&inferred->notes, column, name, &chosen);
	}
	if (!add_field(inferred, ffs_bytes_of(FFS_DYNAMIC_FIELD),
		       &(struct ffs_column_type){ FFS_JSON, false, FFS_EITHER_STYLE }, err))
		return false;
	ffs_buffer_add_string(&inferred->schema, "]\n");
	return ffs_buffer_ok(&inferred->schema, err) && ffs_buffer_ok(&inferred->notes, err);
}

bool ffs_inference_copy(const struct ffs_inference *inference, struct ffs_inference *copy,
			struct ffs_error *err)
{
	*copy = (struct ffs_inference){ .options = inference->options, .records = inference->records };
	ffs_buffer_add_bytes(&copy->columns, ffs_buffer_bytes(&inference->columns));
	ffs_buffer_add_bytes(&copy->by_name, ffs_buffer_bytes(&inference->by_name));
	ffs_buffer_add_bytes(&copy->names, ffs_buffer_bytes(&inference->names));
	return ffs_buffer_ok(&copy->columns, err) && ffs_buffer_ok(&copy->by_name, err) &&
	       ffs_buffer_ok(&copy->names, err);
}

void ffs_inference_free(struct ffs_inference *inference)
{
	ffs_buffer_free(&inference->columns);
	ffs_buffer_free(&inference->by_name);
	ffs_buffer_free(&inference->names);
	ffs_conversion_free(&inference->trial);
	inference->records = 0;
}

void ffs_inferred_free(struct ffs_inferred *inferred)
{
	ffs_buffer_free(&inferred->schema);
	ffs_buffer_free(&inferred->styles);
	ffs_buffer_free(&inferred->notes);
}
