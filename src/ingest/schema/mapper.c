#include "ingest/schema/mapper.h"

#include <inttypes.h>
#include <stdlib.h>

#include "ingest/schema/column_type.h"

struct target {
	struct ffs_bytes name;
	struct ffs_converter converter, marked;
	uint64_t last_record;
};

struct ffs_mapper {
	const struct ffs_schema *schema;
	const struct ffs_field *dynamic;
	struct target *targets; /* one for each field */
	uint64_t records;
	struct ffs_buffer fields; /* the field, or NULL, of each column of the last record */
	struct ffs_buffer extras; /* pointers to the nodes that go to `dynamic` */
	struct ffs_conversion conversion;
	struct ffs_witness first_extra; /* its name */
};

static bool apply_types(struct ffs_mapper *mapper, const struct ffs_ingest_options *options,
			struct ffs_error *err)
{
	for (size_t i = 0; i < options->types.count; i++) {
		struct ffs_bytes name;
		struct ffs_column_type type;
		if (!ffs_column_type_parse(options->types.items[i], &name, &type, err))
			return false;
		ffs_column_type_find(options->types.items, options->types.count, name, &type);
		const struct ffs_field *field = ffs_schema_find(mapper->schema, name);
		if (!field || field->type != type.type ||
		    (type.type == FFS_STR && field->tokenizer &&
		     type.raw != (strcmp(field->tokenizer, "raw") == 0)))
			return ffs_fail(err, FFS_INVALID, "the schema is already set, and has no field %s",
					options->types.items[i]);
		mapper->targets[field->id].converter.styles &= type.styles;
	}
	return true;
}

struct ffs_mapper *ffs_mapper_new(const struct ffs_schema *schema, const struct ffs_ingest_options *options,
				  struct ffs_bytes styles, struct ffs_error *err)
{
	struct ffs_mapper *mapper = ffs_alloc(1, sizeof(*mapper), err);
	if (!mapper)
		return NULL;
	mapper->schema = schema;
	mapper->dynamic = ffs_schema_find(schema, ffs_bytes_of(FFS_DYNAMIC_FIELD));
	if (mapper->dynamic && mapper->dynamic->type != FFS_JSON)
		mapper->dynamic = NULL;
	mapper->targets = ffs_alloc(schema->count, sizeof(*mapper->targets), err);
	for (size_t id = 0; mapper->targets && id < schema->count; id++) {
		mapper->targets[id].name = ffs_bytes_of(schema->fields[id].name);
		mapper->targets[id].converter.type = schema->fields[id].type;
		mapper->targets[id].converter.styles = id < styles.len ? styles.data[id] : FFS_EITHER_STYLE;
	}
	if (mapper->targets && apply_types(mapper, options, err))
		return mapper;
	ffs_mapper_free(mapper);
	return NULL;
}

void ffs_mapper_free(struct ffs_mapper *mapper)
{
	if (!mapper)
		return;
	ffs_buffer_free(&mapper->fields);
	ffs_buffer_free(&mapper->extras);
	ffs_conversion_free(&mapper->conversion);
	free(mapper->targets);
	free(mapper);
}

/* Matches a header's other names to the fields that it leaves out, in any letter case. */
static void match_loosely(struct ffs_mapper *mapper, const struct ffs_input_record *record,
			  const struct ffs_field **fields)
{
	uint64_t taken = ++mapper->records;
	for (size_t i = 0; i < ffs_record_count(record); i++)
		if (fields[i])
			mapper->targets[fields[i]->id].last_record = taken;
	for (size_t i = 0; i < ffs_record_count(record); i++) {
		struct ffs_bytes name = ffs_record_begin(record)[i].key;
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

/* Records mostly repeat the columns of the one before. */
static const struct ffs_field **find_fields(struct ffs_mapper *mapper, const struct ffs_input_record *record)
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
	return fields;
}

static void add_extra(struct ffs_mapper *mapper, const struct ffs_input_node *node)
{
	ffs_buffer_add(&mapper->extras, &node, sizeof(const struct ffs_input_node *));
}

static int compare_keys(const void *a, const void *b)
{
	return ffs_bytes_compare((*(const struct ffs_input_node *const *)a)->key,
				 (*(const struct ffs_input_node *const *)b)->key);
}

/* One object of the columns that have no field, and of the members of the record's own _dynamic. */
static bool map_extras(struct ffs_mapper *mapper, const struct ffs_input_node *own, struct ffs_error *err)
{
	struct ffs_conversion *conversion = &mapper->conversion;
	uint32_t id = mapper->dynamic->id;
	if (own && (own->kind == FFS_NODE_CELL ? own->text.data[0] == '{'
					       : !mapper->extras.len || own->kind != FFS_NODE_OBJECT)) {
		if (!ffs_convert(conversion, &mapper->targets[id].converter, id, own, err))
			return false;
	} else if (own && own->kind == FFS_NODE_CELL) {
		add_extra(mapper, own);
	} else {
		for (size_t i = 1; own && i < own->span; i += own[i].span)
			add_extra(mapper, &own[i]);
	}
	const struct ffs_input_node **extras = FFS_ITEMS(&mapper->extras, const struct ffs_input_node *);
	size_t count = FFS_ITEM_COUNT(&mapper->extras, const struct ffs_input_node *);
	if (!count)
		return true;
	struct ffs_item object = { .field = id, .value = { .type = FFS_OBJECT, .code = count } };
	ffs_buffer_add(&conversion->items, &object, sizeof(object));
	for (size_t i = 0; i < count; i++)
		ffs_convert_json(conversion, id, extras[i]);
	if (conversion->record->tabular)
		return true;
	qsort(extras, count, sizeof(const struct ffs_input_node *), compare_keys);
	for (size_t i = 1; i < count; i++) {
		if (compare_keys(&extras[i - 1], &extras[i]) == 0) {
			ffs_error_set(err, FFS_INVALID, FFS_REPEATED_COLUMN);
			return ffs_blame_column(err, conversion->record->line, extras[i]->key);
		}
	}
	return true;
}

static bool map_columns(struct ffs_mapper *mapper, const struct ffs_input_record *record,
			const struct ffs_field **fields, struct ffs_error *err)
{
	const struct ffs_input_node *nodes = ffs_record_begin(record), *own_dynamic = NULL;
	mapper->records++;
	mapper->extras.len = 0;
	for (size_t i = 0; i < ffs_record_count(record); i += nodes[i].span) {
		const struct ffs_input_node *node = &nodes[i];
		const struct ffs_field *field = *fields++;
		if (node->kind == FFS_NODE_NULL ||
		    (field ? field->type == FFS_TIE_BREAKER
			   : ffs_bytes_equal(node->key, ffs_bytes_of(FFS_IGNORED_COLUMN))))
			continue;
		if (!field && mapper->dynamic) {
			if (!mapper->first_extra.line)
				mapper->first_extra =
					(struct ffs_witness){ record->line, ffs_excerpt(node->key) };
			add_extra(mapper, node);
			continue;
		}
		struct target *target = field ? &mapper->targets[field->id] : NULL;
		if (!target)
			ffs_error_set(
				err, FFS_INVALID,
				"the schema has no such field for the value %s, and no " FFS_DYNAMIC_FIELD,
				ffs_excerpt(node->text).text);
		else if (target->last_record == mapper->records)
			ffs_error_set(err, FFS_INVALID, FFS_REPEATED_COLUMN);
		if (!target || !ffs_ok(err))
			return ffs_blame_column(err, record->line, node->key);
		target->last_record = mapper->records;
		if (field == mapper->dynamic)
			own_dynamic = node;
		else if (!ffs_convert(&mapper->conversion, &target->converter, field->id, node, err))
			return false;
	}
	return !mapper->dynamic || map_extras(mapper, own_dynamic, err);
}

const struct ffs_conversion *ffs_mapper_map(struct ffs_mapper *mapper, const struct ffs_input_record *record,
					    struct ffs_error *err)
{
	const struct ffs_field **fields = find_fields(mapper, record);
	bool ok = ffs_buffer_ok(&mapper->fields, err) && fields &&
		  ffs_conversion_start(&mapper->conversion, record, err) &&
		  map_columns(mapper, record, fields, err) && ffs_buffer_ok(&mapper->extras, err) &&
		  ffs_buffer_ok(&mapper->conversion.items, err);
	return ok ? &mapper->conversion : NULL;
}

bool ffs_mapper_settle(struct ffs_mapper *mapper, struct ffs_error *err)
{
	for (size_t id = 0; id < mapper->schema->count; id++)
		if (!ffs_converter_is_settled(&mapper->targets[id].converter, mapper->targets[id].name, err))
			return false;
	mapper->conversion.guessed = false;
	return true;
}

void ffs_mapper_notes(const struct ffs_mapper *mapper, struct ffs_buffer *notes)
{
	if (mapper->first_extra.line)
		ffs_buffer_printf(notes,
				  "columns without a field went into " FFS_DYNAMIC_FIELD
				  ", first %s on line %" PRIu64 "\n",
				  mapper->first_extra.cell.text, mapper->first_extra.line);
}

void ffs_mapper_mark(struct ffs_mapper *mapper)
{
	for (size_t id = 0; id < mapper->schema->count; id++)
		mapper->targets[id].marked = mapper->targets[id].converter;
}

void ffs_mapper_rewind(struct ffs_mapper *mapper)
{
	for (size_t id = 0; id < mapper->schema->count; id++)
		mapper->targets[id].converter = mapper->targets[id].marked;
	mapper->fields.len = 0;
	mapper->conversion.guessed = false;
}
