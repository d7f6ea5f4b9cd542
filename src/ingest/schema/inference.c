/* Gathers an input's columns by name, and decides which of them become fields. */
#include "ingest/schema/inference.h"

#include <assert.h>

/*
 * A text field costs a byte in every document, also in those without a value. Keys that under one record in
 * RARITY has stay out of the schema if there are over MANY_COLUMNS, or if the fields would cost over
 * FREE_CELLS bytes and be that sparse on the whole.
 */
#define RARITY 32
#define MANY_COLUMNS 1000
#define FREE_CELLS (UINT64_C(4) << 20)

/* The column of that name, or NULL. `rank` is where it is or belongs in `by_name`. */
static struct ffs_input_column *find(const struct ffs_inference *inference, struct ffs_bytes name,
				     size_t *rank)
{
	*rank = 0;
	for (size_t high = ffs_inference_count(inference); *rank < high;) {
		size_t middle = (*rank + high) / 2;
		struct ffs_input_column *column =
			ffs_inference_at(inference, FFS_ITEMS(&inference->by_name, uint32_t)[middle]);
		int order = ffs_bytes_compare(ffs_inference_name(inference, column), name);
		if (!order)
			return column;
		if (order < 0)
			*rank = middle + 1;
		else
			high = middle;
	}
	return NULL;
}

const struct ffs_input_column *ffs_inference_find(const struct ffs_inference *inference,
						  struct ffs_bytes name)
{
	size_t rank;
	return find(inference, name, &rank);
}

static struct ffs_input_column *add(struct ffs_inference *inference, struct ffs_bytes name, size_t rank,
				    struct ffs_error *err)
{
	const struct ffs_strings *types = &inference->options->types;
	uint32_t index = (uint32_t)ffs_inference_count(inference);
	struct ffs_column_type type;
	bool declared = ffs_column_type_find(types->items, types->count, name, &type);
	if (!declared &&
	    (index >= FFS_MAX_COLUMNS || inference->names.len + name.len > FFS_MAX_RECORD_BYTES)) {
		return NULL;
	}
	struct ffs_input_column column = { inference->names.len, name.len, .evidence = FFS_NO_EVIDENCE };
	if (declared)
		column.converter = (struct ffs_converter){ .as = type, .declared = true };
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
	return ffs_inference_at(inference, index);
}

struct ffs_input_column *ffs_inference_column(struct ffs_inference *inference, struct ffs_bytes name,
					      struct ffs_error *err)
{
	size_t rank;
	struct ffs_input_column *column = inference->next < ffs_inference_count(inference)
						  ? ffs_inference_at(inference, inference->next)
						  : NULL;
	if (!column || !ffs_bytes_equal(ffs_inference_name(inference, column), name)) {
		column = find(inference, name, &rank);
		if (!column && !inference->settled)
			column = add(inference, name, rank, err);
	}
	if (column)
		inference->next = (size_t)(column - ffs_inference_at(inference, 0)) + 1;
	return column;
}

bool ffs_inference_start_record(struct ffs_inference *inference, const struct ffs_input_record *record,
				struct ffs_error *err)
{
	inference->next = 0;
	if (inference->settled)
		return true;
	inference->last_line = record->line;
	if (inference->records++)
		return true;
	inference->tabular = record->tabular;
	inference->derived = record->derived;
	for (const char *const *word = record->types; *word; word++) {
		struct ffs_bytes name;
		struct ffs_column_type type;
		struct ffs_input_column *column = ffs_column_type_parse(*word, &name, &type, err)
							  ? ffs_inference_column(inference, name, err)
							  : NULL;
		if (!column)
			return false;
		if (!column->converter.declared)
			column->converter = (struct ffs_converter){ .as = type, .declared = true };
	}
	return true;
}

static bool take_column(struct ffs_inference *inference, struct ffs_input_column *column,
			const struct ffs_input_node *node, struct ffs_error *err)
{
	const struct ffs_input_record *record = inference->trial.record;
	if (column->last_record == inference->records) {
		ffs_error_set(err, FFS_INVALID, FFS_REPEATED_COLUMN);
		return ffs_blame_column(err, record->line, node->key);
	}
	column->last_record = inference->records;
	column->records++;
	column->has_cells |= node->kind == FFS_NODE_CELL;
	if (!column->converter.declared) {
		ffs_evidence_add(&column->evidence, node, record);
		return true;
	}
	const struct ffs_input_node *misfit = ffs_convert(&inference->trial, &column->converter, 0, node);
	return !misfit || record->derived || inference->options->keep_misfits ||
	       ffs_refuse_misfit(&inference->trial, &column->converter, node->key, misfit, err);
}

bool ffs_inference_add(struct ffs_inference *inference, const struct ffs_input_record *record,
		       struct ffs_error *err)
{
	assert(!inference->settled);
	if (!ffs_inference_start_record(inference, record, err) ||
	    !ffs_conversion_start(&inference->trial, record, err))
		return false;
	const struct ffs_input_node *nodes = ffs_record_begin(record);
	for (size_t i = 0; i < ffs_record_count(record); i += nodes[i].span) {
		struct ffs_input_column *column = ffs_inference_column(inference, nodes[i].key, err);
		if (column ? !take_column(inference, column, &nodes[i], err) : !ffs_ok(err))
			return false;
	}
	return true;
}

/* The others go to _dynamic, which keeps any shape under any name. */
static bool can_be_field(const struct ffs_input_column *column, struct ffs_bytes name)
{
	return (column->converter.declared || (column->evidence.values && !column->evidence.nested_array)) &&
	       ffs_is_field_name(name) && !ffs_bytes_equal(name, ffs_bytes_of(FFS_DYNAMIC_FIELD)) &&
	       !ffs_bytes_equal(name, ffs_bytes_of(FFS_IGNORED_COLUMN));
}

/* The fewest records that a column must be in to become a field. */
static uint64_t least_records(const struct ffs_inference *inference)
{
	uint64_t filled = 0, columns = ffs_inference_count(inference), cells = columns * inference->records;
	for (size_t i = 0; i < columns; i++)
		filled += ffs_inference_at(inference, i)->records;
	bool sparse = columns > MANY_COLUMNS || (cells > FREE_CELLS && cells / RARITY > filled);
	return sparse && !inference->tabular ? ffs_div_ceil(inference->records, RARITY) : 0;
}

static bool check_requests(const struct ffs_inference *inference, struct ffs_error *err)
{
	for (size_t i = 0; i < inference->options->types.count; i++) {
		struct ffs_bytes name;
		struct ffs_column_type type;
		if (!ffs_column_type_parse(inference->options->types.items[i], &name, &type, err))
			return false;
		const struct ffs_input_column *column = ffs_inference_find(inference, name);
		if (!column || !can_be_field(column, name))
			return ffs_fail(
				err, FFS_INVALID, "a type was given for %s, %s", ffs_excerpt(name).text,
				column ? "which cannot name a field" : "but the file has no such column");
	}
	return true;
}

/* A column whose notation no value showed fails if it is `vital`, and else stays text. */
static bool settle_column(struct ffs_input_column *column, struct ffs_bytes name, bool vital,
			  struct ffs_error *err)
{
	if (column->converter.declared)
		return ffs_converter_is_settled(&column->converter, name, err);
	column->converter = ffs_evidence_decide(&column->evidence);
	if (!vital && column->converter.doubt.line)
		column->converter = (struct ffs_converter){
			.as = { .type = FFS_STR,
				.raw = !column->evidence.white_space,
				.styles = FFS_DECIMAL_POINT },
		};
	return ffs_converter_is_settled(&column->converter, name, err);
}

static bool add_field(struct ffs_buffer *schema, struct ffs_bytes name, const struct ffs_column_type *type,
		      struct ffs_error *err)
{
	ffs_buffer_add_string(schema, schema->len ? ",\n " : "[");
	return ffs_column_type_print(schema, name, type, err);
}

bool ffs_inference_conclude(struct ffs_inference *inference, bool drop_footer, struct ffs_buffer *schema,
			    struct ffs_error *err)
{
	if (!check_requests(inference, err))
		return false;
	uint64_t least = least_records(inference);
	for (size_t i = 0; i < ffs_inference_count(inference); i++) {
		struct ffs_input_column *column = ffs_inference_at(inference, i);
		struct ffs_bytes name = ffs_inference_name(inference, column);
		bool field = can_be_field(column, name) &&
			     (column->converter.declared || column->records >= least);
		if (drop_footer && field)
			ffs_evidence_drop_footer(&column->evidence, inference->last_line);
		if (!settle_column(column, name, field && !inference->derived, err) ||
		    (field && !add_field(schema, name, &column->converter.as, err)))
			return false;
	}
	inference->settled = true;
	if (!add_field(schema, ffs_bytes_of(FFS_DYNAMIC_FIELD), &(struct ffs_column_type){ .type = FFS_JSON },
		       err))
		return false;
	ffs_buffer_add_string(schema, "]\n");
	return ffs_buffer_ok(schema, err);
}

static bool needs_other_types(const struct ffs_input_column *column)
{
	const unsigned integers = FFS_TYPE_BIT(FFS_I64) | FFS_TYPE_BIT(FFS_U64);
	const struct ffs_column_type *as = &column->converter.as;
	unsigned wanted = FFS_TYPE_BIT(as->type == FFS_IP ? FFS_STR : as->type);
	if (column->converter.declared)
		return column->converter.guessed;
	if (!column->has_cells && as->type != FFS_DATE)
		return false;
	wanted |= (wanted & integers ? integers : 0) | FFS_TYPE_BIT(FFS_ARRAY) | FFS_TYPE_BIT(FFS_NULL);
	return (column->stored_as & ~wanted) != 0;
}

bool ffs_inference_settle(struct ffs_inference *inference, bool *changed, struct ffs_error *err)
{
	for (size_t i = 0; !inference->settled && i < ffs_inference_count(inference); i++) {
		struct ffs_input_column *column = ffs_inference_at(inference, i);
		struct ffs_converter before = column->converter;
		if (!settle_column(column, ffs_inference_name(inference, column), false, err))
			return false;
		*changed |= needs_other_types(column);
		if (column->converter.as.type == FFS_F64) {
			column->converter.surprising = before.surprising;
			column->converter.surprise = before.surprise;
			column->converter.assumed_point = before.assumed_point;
		}
	}
	inference->settled = true;
	return true;
}

void ffs_inference_notes(const struct ffs_inference *inference, struct ffs_buffer *notes)
{
	uint64_t least = least_records(inference);
	for (size_t i = 0; i < ffs_inference_count(inference); i++) {
		const struct ffs_input_column *column = ffs_inference_at(inference, i);
		struct ffs_bytes name = ffs_inference_name(inference, column);
		if (!column->converter.declared && column->records >= least && can_be_field(column, name))
			ffs_evidence_notes(&column->evidence, name, &column->converter.as, notes);
	}
}

bool ffs_inference_copy(const struct ffs_inference *inference, struct ffs_inference *copy,
			struct ffs_error *err)
{
	*copy = *inference;
	copy->columns = copy->by_name = copy->names = (struct ffs_buffer){ 0 };
	copy->trial = (struct ffs_conversion){ 0 };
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
	*inference = (struct ffs_inference){ .options = inference->options };
}
