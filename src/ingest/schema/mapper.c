/* From a record to a document: finds each column's field, and sends what has none or does not fit to
 * _dynamic. */
#include "ingest/schema/mapper.h"

#include <inttypes.h>
#include <stdlib.h>

#include "ingest/schema/dynamic.h"
#include "ingest/schema/later_names.h"

/* A file of prices would otherwise get a note for every column. */
#define MAX_SURPRISES 5

struct target {
	struct ffs_bytes name;
	struct ffs_converter converter, marked;
	uint64_t last_record;
};

struct findings {
	bool started, guessed;
	struct ffs_witness first_later, first_misfit; /* their columns' names */
	uint64_t misfits;
};

struct ffs_mapper {
	int dir;
	const struct ffs_schema *schema;
	const struct ffs_ingest_options *options;
	struct ffs_inference *columns;
	const struct ffs_field *dynamic;
	struct target *targets; /* one for each field */
	uint64_t records;
	struct ffs_buffer fields;  /* the field, or NULL, of each column of the last record */
	struct ffs_buffer members; /* struct ffs_member: what goes to `dynamic` */
	struct ffs_conversion conversion;
	struct ffs_witness namesake; /* a new column that _dynamic has only in another letter case */
	struct findings found, marked;
};

static bool agrees(const struct ffs_field *field, const struct ffs_column_type *type)
{
	return field->type == type->type &&
	       (type->type != FFS_STR || !field->tokenizer || type->raw == ffs_field_type(field).raw);
}

static bool refuse_type(const struct ffs_field *field, const char *word, struct ffs_error *err)
{
	struct ffs_column_type own = ffs_field_type(field);
	return ffs_fail(
		err, FFS_INVALID,
		"the field \"%s\" is already set to %s, so --type %s cannot apply; fastfs rewrite --type "
		"changes a field's type",
		field->name, ffs_column_type_name(&own), word);
}

static bool apply_types(struct ffs_mapper *mapper, struct ffs_error *err)
{
	const struct ffs_strings *types = &mapper->options->types;
	for (size_t i = 0; i < types->count; i++) {
		struct ffs_bytes name;
		struct ffs_column_type type;
		if (!ffs_column_type_parse(types->items[i], &name, &type, err))
			return false;
		ffs_column_type_find(types->items, types->count, name, &type);
		const struct ffs_field *field = ffs_schema_find(mapper->schema, name);
		if (!field && !mapper->dynamic)
			return ffs_fail(err, FFS_INVALID, "the schema is already set, and has no field %s",
					ffs_excerpt(name).text);
		if (field && !agrees(field, &type))
			return refuse_type(field, types->items[i], err);
		if (field && !mapper->columns->settled)
			mapper->targets[field->id].converter =
				(struct ffs_converter){ .as = type, .declared = true };
	}
	return true;
}

/* A schema with _dynamic was inferred, so its types are only what an earlier file happened to show. */
static struct ffs_converter converter_of(const struct ffs_mapper *mapper, const struct ffs_field *field)
{
	const struct ffs_input_column *column =
		ffs_inference_find(mapper->columns, ffs_bytes_of(field->name));
	struct ffs_column_type type = ffs_field_type(field);
	if (column && field != mapper->dynamic)
		return column->converter;
	return (struct ffs_converter){ .as = type,
				       .strict = mapper->dynamic,
				       .watches_words = mapper->dynamic && type.raw };
}

struct ffs_mapper *ffs_mapper_new(int dir, const struct ffs_schema *schema, struct ffs_inference *columns,
				  struct ffs_error *err)
{
	struct ffs_mapper *mapper = ffs_alloc(1, sizeof(*mapper), err);
	if (!mapper)
		return NULL;
	mapper->dir = dir;
	mapper->schema = schema;
	mapper->columns = columns;
	mapper->options = columns->options;
	mapper->dynamic = ffs_dynamic_field(schema);
	mapper->targets = ffs_alloc(schema->count, sizeof(*mapper->targets), err);
	for (size_t id = 0; mapper->targets && id < schema->count; id++) {
		mapper->targets[id].name = ffs_bytes_of(schema->fields[id].name);
		mapper->targets[id].converter = converter_of(mapper, &schema->fields[id]);
	}
	if (mapper->targets && apply_types(mapper, err))
		return mapper;
	ffs_mapper_free(mapper);
	return NULL;
}

void ffs_mapper_free(struct ffs_mapper *mapper)
{
	if (!mapper)
		return;
	ffs_buffer_free(&mapper->fields);
	ffs_buffer_free(&mapper->members);
	ffs_conversion_free(&mapper->conversion);
	free(mapper->targets);
	free(mapper);
}

void ffs_mapper_set_release(struct ffs_mapper *mapper, unsigned release)
{
	mapper->conversion.release = release;
}

/* Matches a header's other names to the fields that it leaves out, in any letter case. */
static void match_loosely(struct ffs_mapper *mapper, const struct ffs_input_record *record,
			  const struct ffs_field **fields)
{
	uint64_t taken = ++mapper->records;
	size_t columns = FFS_ITEM_COUNT(&mapper->fields, const struct ffs_field *);
	for (size_t i = 0; i < columns; i++)
		if (fields[i])
			mapper->targets[fields[i]->id].last_record = taken;
	const struct ffs_input_node *node = ffs_record_begin(record);
	for (size_t i = 0; i < columns; i++, node += node->span) {
		struct ffs_bytes name = node->key;
		for (size_t id = 0; !fields[i] && id < mapper->schema->count; id++) {
			struct target *target = &mapper->targets[id];
			if (target->last_record != taken && target->name.len == name.len &&
			    ffs_equal_ignoring_case(name, mapper->schema->fields[id].name)) {
				target->last_record = taken;
				fields[i] = &mapper->schema->fields[id];
			}
		}
	}
}

/* Looks for a new column that an earlier file added in another letter case. */
static bool compare_header(struct ffs_mapper *mapper, const struct ffs_input_record *record,
			   const struct ffs_field **fields, struct ffs_error *err)
{
	const struct ffs_input_node *nodes = ffs_record_begin(record);
	struct ffs_buffer later = { 0 };
	for (size_t i = 0; i < ffs_record_count(record); i += nodes[i].span)
		if (!*fields++ && nodes[i].key.len &&
		    !ffs_bytes_equal(nodes[i].key, ffs_bytes_of(FFS_IGNORED_COLUMN)))
			ffs_buffer_add(&later, &(struct ffs_later_name){ nodes[i].key },
				       sizeof(struct ffs_later_name));
	struct ffs_later_name *names = FFS_ITEMS(&later, struct ffs_later_name);
	size_t count = FFS_ITEM_COUNT(&later, struct ffs_later_name);
	if (ffs_buffer_ok(&later, err) && count)
		ffs_find_namesakes(mapper->dir, names, count, err);
	mapper->namesake.line = 0;
	for (size_t i = 0; i < count && !mapper->namesake.line; i++)
		if (names[i].has_namesake)
			mapper->namesake = (struct ffs_witness){ record->line, ffs_excerpt(names[i].own) };
	ffs_buffer_free(&later);
	return ffs_ok(err);
}

/* Records mostly repeat the columns of the one before. */
static const struct ffs_field **find_fields(struct ffs_mapper *mapper, const struct ffs_input_record *record,
					    struct ffs_error *err)
{
	const struct ffs_input_node *nodes = ffs_record_begin(record);
	size_t known = FFS_ITEM_COUNT(&mapper->fields, const struct ffs_field *), column = 0;
	if (record->tabular && known)
		return FFS_ITEMS(&mapper->fields, const struct ffs_field *);
	mapper->fields.len = 0;
	const struct ffs_field **fields = (void *)ffs_buffer_reserve(
		&mapper->fields, ffs_record_count(record) * sizeof(const struct ffs_field *));
	if (!fields)
		return NULL;
	for (size_t i = 0; i < ffs_record_count(record); i += nodes[i].span, column++)
		if (column >= known || !fields[column] ||
		    !ffs_bytes_equal(mapper->targets[fields[column]->id].name, nodes[i].key))
			fields[column] = ffs_schema_find(mapper->schema, nodes[i].key);
	mapper->fields.len = column * sizeof(const struct ffs_field *);
	if (record->tabular)
		match_loosely(mapper, record, fields);
	return !record->tabular || !mapper->dynamic || compare_header(mapper, record, fields, err) ? fields
												   : NULL;
}

/* The format's own types count as declared where the fields have them. */
static void apply_format_types(struct ffs_mapper *mapper, const char *const *words)
{
	struct ffs_error ignored = { 0 };
	struct ffs_bytes name;
	struct ffs_column_type type;
	for (; *words && ffs_column_type_parse(*words, &name, &type, &ignored); words++) {
		const struct ffs_field *field = ffs_schema_find(mapper->schema, name);
		if (field && agrees(field, &type) && !mapper->targets[field->id].converter.declared)
			mapper->targets[field->id].converter =
				(struct ffs_converter){ .as = type, .declared = true };
	}
}

static void add_member(struct ffs_mapper *mapper, struct ffs_member member, struct ffs_witness *first)
{
	if (!first->line)
		*first = (struct ffs_witness){ mapper->conversion.record->line, ffs_excerpt(member.key) };
	ffs_buffer_add(&mapper->members, &member, sizeof(member));
}

/* A log's first column is its whole line. */
static bool is_spare(const struct ffs_input_record *record, const struct ffs_input_node *node)
{
	return record->derived && node != ffs_record_begin(record);
}

static bool map_without_field(struct ffs_mapper *mapper, const struct ffs_input_node *node,
			      struct ffs_error *err)
{
	const struct ffs_input_record *record = mapper->conversion.record;
	if (ffs_bytes_equal(node->key, ffs_bytes_of(FFS_IGNORED_COLUMN)))
		return true;
	if (mapper->dynamic)
		add_member(mapper, (struct ffs_member){ node, node->key, FFS_LATER_COLUMN, NULL },
			   &mapper->found.first_later);
	if (mapper->dynamic || is_spare(record, node))
		return true;
	ffs_error_set(err, FFS_INVALID,
		      "the schema has no such field for the value %s, and no " FFS_DYNAMIC_FIELD,
		      ffs_excerpt(node->text).text);
	return ffs_blame_column(err, record->line, node->key);
}

static bool map_to_field(struct ffs_mapper *mapper, const struct ffs_field *field,
			 const struct ffs_input_node *node, struct ffs_error *err)
{
	struct target *target = &mapper->targets[field->id];
	const struct ffs_input_node *misfit =
		ffs_convert(&mapper->conversion, &target->converter, field->id, node);
	mapper->found.guessed |= target->converter.guessed;
	if (!misfit)
		return true;
	bool spare = is_spare(mapper->conversion.record, node);
	if (mapper->dynamic && (spare || mapper->options->keep_misfits)) {
		mapper->found.misfits++;
		add_member(mapper, (struct ffs_member){ node, target->name, FFS_MISFIT, &target->converter },
			   &mapper->found.first_misfit);
		return true;
	}
	if (spare)
		return true;
	ffs_refuse_misfit(&mapper->conversion, &target->converter, node->key, misfit, err);
	if (err->status == FFS_INVALID && mapper->dynamic)
		ffs_advise(err, "; --keep-misfits keeps such values in " FFS_DYNAMIC_FIELD
				", and fastfs rewrite --type changes the field");
	else if (err->status == FFS_INVALID && mapper->options->keep_misfits)
		ffs_advise(err, "; --keep-misfits needs a schema with " FFS_DYNAMIC_FIELD
				", but fastfs rewrite --type changes the field");
	return false;
}

static bool map_columns(struct ffs_mapper *mapper, const struct ffs_input_record *record,
			const struct ffs_field **fields, struct ffs_error *err)
{
	const struct ffs_input_node *nodes = ffs_record_begin(record), *own_dynamic = NULL;
	mapper->records++;
	mapper->members.len = 0;
	for (size_t i = 0; i < ffs_record_count(record); i += nodes[i].span) {
		const struct ffs_input_node *node = &nodes[i];
		const struct ffs_field *field = *fields++;
		if (node->kind == FFS_NODE_NULL || (field && field->type == FFS_TIE_BREAKER))
			continue;
		if (field && mapper->targets[field->id].last_record == mapper->records) {
			ffs_error_set(err, FFS_INVALID, FFS_REPEATED_COLUMN);
			return ffs_blame_column(err, record->line, node->key);
		}
		if (field)
			mapper->targets[field->id].last_record = mapper->records;
		if (field && field == mapper->dynamic)
			own_dynamic = node;
		else if (!(field ? map_to_field(mapper, field, node, err)
				 : map_without_field(mapper, node, err)))
			return false;
	}
	return !mapper->dynamic ||
	       ffs_dynamic_convert(&mapper->conversion, mapper->columns, mapper->dynamic->id, own_dynamic,
				   &mapper->members, err);
}

const struct ffs_buffer *ffs_mapper_map(struct ffs_mapper *mapper, const struct ffs_input_record *record,
					struct ffs_error *err)
{
	if (!mapper->found.started)
		apply_format_types(mapper, record->types);
	mapper->found.started = true;
	const struct ffs_field **fields = find_fields(mapper, record, err);
	bool ok = ffs_buffer_ok(&mapper->fields, err) && fields &&
		  ffs_inference_start_record(mapper->columns, record, err) &&
		  ffs_conversion_start(&mapper->conversion, record, err) &&
		  map_columns(mapper, record, fields, err) && ffs_conversion_ok(&mapper->conversion, err);
	return ok ? &mapper->conversion.items : NULL;
}

bool ffs_mapper_has_guessed(const struct ffs_mapper *mapper)
{
	return mapper->found.guessed;
}

/* A type for a column that is nowhere is most likely mistyped. */
static bool check_requests(struct ffs_mapper *mapper, struct ffs_error *err)
{
	for (size_t i = 0; mapper->found.started && i < mapper->options->types.count; i++) {
		struct ffs_bytes name;
		struct ffs_column_type type;
		if (ffs_column_type_parse(mapper->options->types.items[i], &name, &type, err) &&
		    !ffs_schema_find(mapper->schema, name) && !ffs_inference_find(mapper->columns, name))
			return ffs_fail(err, FFS_INVALID,
					"a type was given for %s, but the schema is already set without such "
					"a field, and "
					"the file has no value in such a column",
					ffs_excerpt(name).text);
	}
	return ffs_ok(err);
}

bool ffs_mapper_settle(struct ffs_mapper *mapper, struct ffs_error *err)
{
	for (size_t id = 0; id < mapper->schema->count; id++)
		if (!ffs_converter_is_settled(&mapper->targets[id].converter, mapper->targets[id].name, err))
			return false;
	return check_requests(mapper, err) &&
	       ffs_inference_settle(mapper->columns, &mapper->found.guessed, err);
}

void ffs_mapper_restart(struct ffs_mapper *mapper)
{
	for (size_t id = 0; id < mapper->schema->count; id++)
		mapper->targets[id].converter.guessed = false;
	mapper->found = (struct findings){ 0 };
}

static void note_surprise(const struct ffs_converter *converter, struct ffs_bytes name, size_t *count,
			  struct ffs_buffer *notes)
{
	if (ffs_converter_has_note(converter) && ++*count <= MAX_SURPRISES)
		ffs_converter_note(converter, name, notes);
}

void ffs_mapper_notes(const struct ffs_mapper *mapper, struct ffs_buffer *notes)
{
	const struct findings *found = &mapper->found;
	size_t surprises = 0;
	for (size_t id = 0; id < mapper->schema->count; id++)
		note_surprise(&mapper->targets[id].converter, mapper->targets[id].name, &surprises, notes);
	for (size_t i = 0; i < ffs_inference_count(mapper->columns); i++) {
		const struct ffs_input_column *column = ffs_inference_at(mapper->columns, i);
		struct ffs_bytes name = ffs_inference_name(mapper->columns, column);
		if (!ffs_schema_find(mapper->schema, name))
			note_surprise(&column->converter, name, &surprises, notes);
	}
	if (surprises > MAX_SURPRISES)
		ffs_buffer_printf(notes, "other columns with such notes: %zu\n", surprises - MAX_SURPRISES);
	if (mapper->conversion.rounded.line)
		ffs_buffer_printf(notes,
				  "the JSON number %s on line %" PRIu64
				  " has more digits than an f64 keeps; in quotes it keeps them all\n",
				  mapper->conversion.rounded.cell.text, mapper->conversion.rounded.line);
	if (found->first_later.line)
		ffs_buffer_printf(notes,
				  "columns without a field went into " FFS_DYNAMIC_FIELD
				  ", first %s on line %" PRIu64 "\n",
				  found->first_later.cell.text, found->first_later.line);
	if (mapper->namesake.line)
		ffs_buffer_printf(notes,
				  "an earlier file added the column %s in another letter case, and the two "
				  "stay apart; --skip 1 --columns renames a header\n",
				  mapper->namesake.cell.text);
	if (found->misfits)
		ffs_buffer_printf(notes,
				  "values that do not fit their field went into " FFS_DYNAMIC_FIELD
				  ": %" PRIu64 ", first in %s on line %" PRIu64
				  "; fastfs rewrite --type changes a field\n",
				  found->misfits, found->first_misfit.cell.text, found->first_misfit.line);
}

void ffs_mapper_mark(struct ffs_mapper *mapper)
{
	for (size_t id = 0; id < mapper->schema->count; id++)
		mapper->targets[id].marked = mapper->targets[id].converter;
	mapper->marked = mapper->found;
}

void ffs_mapper_rewind(struct ffs_mapper *mapper)
{
	for (size_t id = 0; id < mapper->schema->count; id++)
		mapper->targets[id].converter = mapper->targets[id].marked;
	mapper->found = mapper->marked;
	mapper->fields.len = 0;
}
