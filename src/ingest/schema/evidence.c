/* Narrows a column's types cell by cell, and picks the one that loses nothing. */
#include "ingest/schema/evidence.h"

#include <ctype.h>
#include <inttypes.h>
#include <unictype.h>
#include <unistr.h>

#include "base/printable.h"
#include "ingest/schema/cells/hint.h"

/* A text column is watched for being mostly of one type until its words outnumber that by this many. */
#define PATIENCE 16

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

static void narrow_hints(struct ffs_evidence *column, struct ffs_bytes text, const unsigned types[2],
			 bool typed)
{
	if (typed)
		column->hints &= (types[0] & FFS_NUMBER_TYPES ? FFS_DECIMAL_POINT : 0U) |
				 (types[1] & FFS_NUMBER_TYPES ? FFS_DECIMAL_COMMA : 0U);
	else if (column->hints)
		column->hints = ffs_hints_for(text, column->hints);
}

static void narrow(struct ffs_evidence *column, const struct ffs_input_node *node, struct ffs_bytes text,
		   const struct ffs_input_record *record)
{
	struct ffs_value ignored;
	unsigned types[2], before[2] = { column->fits[0], column->fits[1] };
	bool styled = ffs_cell_has_style(text);
	types[0] = types_of(node, text, FFS_DECIMAL_POINT);
	types[1] = styled && column->fits[1] ? types_of(node, text, FFS_DECIMAL_COMMA) : types[0];
	unsigned allowed = record->comma_separated ? ~FFS_NUMBER_TYPES : ~0U;
	bool typed = types[0] || types[1] & allowed;
	narrow_hints(column, text, types, typed);
	types[1] &= allowed;
	for (size_t i = 0; i < 2; i++) {
		column->fits[i] &= types[i];
		column->fraction[i] |= types[i] == FFS_TYPE_BIT(FFS_F64);
	}
	column->typed += typed || column->hints || resembles_number(text);
	column->number =
		column->number || node->kind == FFS_NODE_NUMBER || !ffs_nonfinite_read(text, &ignored);
	/* 1.234 is the usual spelling of a float, so it raises no doubt. */
	styled = styled &&
		 ((types[0] | types[1]) & FFS_TYPE_BIT(FFS_DATE) || memchr(text.data, ',', text.len));
	column->styled |= styled;
	if (styled && column->fits[0] && column->fits[1] && !column->doubt.line &&
	    ffs_cell_is_ambiguous(text))
		column->doubt = (struct ffs_witness){ record->line, ffs_excerpt(text) };
	if (column->fits[0] || column->fits[1] || column->misfit.line)
		return;
	column->misfit = (struct ffs_witness){ record->line, ffs_excerpt(text) };
	if (record->tabular && column->values > 1 && !typed &&
	    (isalpha(text.data[0]) || text.data[0] >= 0xc3))
		memcpy(column->fits_above_word, before, sizeof(before));
}

static void add_value(struct ffs_evidence *column, const struct ffs_input_node *node,
		      const struct ffs_input_record *record)
{
	struct ffs_bytes text = ffs_trim(node->text);
	if (node->kind == FFS_NODE_NULL || !text.len)
		return;
	column->values++;
	column->printed_objects += node->printed_object;
	column->object |= node->kind == FFS_NODE_OBJECT;
	column->nested_array |= node->kind == FFS_NODE_ARRAY;
	if (column->object || column->nested_array)
		return;
	column->white_space = column->white_space || ffs_holds_white_space(node->text);
	if (column->values <= 2 * column->typed + PATIENCE)
		narrow(column, node, text, record);
}

void ffs_evidence_add(struct ffs_evidence *column, const struct ffs_input_node *node,
		      const struct ffs_input_record *record)
{
	for (size_t i = node->kind == FFS_NODE_ARRAY; i < node->span; i += node[i].span)
		add_value(column, &node[i], record);
}

void ffs_evidence_drop_footer(struct ffs_evidence *column, uint64_t line)
{
	if (column->misfit.line == line)
		memcpy(column->fits, column->fits_above_word, sizeof(column->fits));
}

static enum ffs_type best_type(const struct ffs_evidence *column, size_t style)
{
	unsigned types = column->fits[style];
	/* Whole numbers that no one integer type holds are ids, not measurements; "Nan" alone is a name. */
	if (!column->fraction[style] || !column->number)
		types &= ~FFS_TYPE_BIT(FFS_F64);
	return types ? (enum ffs_type)__builtin_ctz(types) : FFS_STR;
}

struct ffs_converter ffs_evidence_decide(const struct ffs_evidence *column)
{
	if (column->object || column->nested_array ||
	    (column->values && column->printed_objects == column->values))
		return (struct ffs_converter){ .as = { .type = FFS_JSON, .styles = FFS_EITHER_STYLE } };
	enum ffs_type first = best_type(column, 0), second = best_type(column, 1);
	if (first != FFS_STR && second != FFS_STR && column->doubt.line)
		return (struct ffs_converter){
			.as = { .type = first == FFS_DATE ? FFS_DATE : FFS_F64, .styles = FFS_EITHER_STYLE },
			.doubt = column->doubt,
		};
	if (first == FFS_STR && second != FFS_STR)
		return (struct ffs_converter){ .as = { .type = second, .styles = FFS_DECIMAL_COMMA } };
	return (struct ffs_converter){
		.as = { .type = first,
			.raw = first == FFS_STR && !column->white_space,
			.styles = FFS_DECIMAL_POINT },
	};
}

static void note_text(const struct ffs_evidence *column, struct ffs_bytes name, struct ffs_buffer *notes)
{
	if (!column->misfit.line && column->doubt.line) {
		bool date = best_type(column, 0) == FFS_DATE;
		ffs_buffer_printf(notes, "column %s is text because %s on line %" PRIu64 " is ambiguous; ",
				  ffs_excerpt(name).text, column->doubt.cell.text, column->doubt.line);
		ffs_print_type_option(notes, name, date ? "date:dmy" : "f64:point");
		ffs_buffer_printf(notes, " or %s reads it\n", date ? "date:mdy" : "f64:comma");
	}
	if (!column->misfit.line || 2 * column->typed < column->values)
		return;
	ffs_buffer_printf(notes, "column %s is text because of %s on line %" PRIu64, ffs_excerpt(name).text,
			  column->misfit.cell.text, column->misfit.line);
	if (column->hints) {
		ffs_buffer_add_string(notes, "; ");
		ffs_hints_print(notes, column->hints, name);
		ffs_buffer_add_string(notes, " reads it");
	}
	ffs_buffer_add_byte(notes, '\n');
}

void ffs_evidence_notes(const struct ffs_evidence *column, struct ffs_bytes name,
			const struct ffs_column_type *chosen, struct ffs_buffer *notes)
{
	static const char *const styles[2][2] = { { "a comma between thousands", "a decimal comma" },
						  { "the day first", "the month first" } };
	if (chosen->type == FFS_STR)
		note_text(column, name, notes);
	else if (column->styled && chosen->type != FFS_JSON)
		ffs_buffer_printf(notes, "column %s was read with %s\n", ffs_excerpt(name).text,
				  styles[chosen->type == FFS_DATE][chosen->styles == FFS_DECIMAL_COMMA]);
}
