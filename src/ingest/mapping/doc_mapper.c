/* Walks a record beside the tree of field mappings, and then adds the fields that are Quickwit's own. */
#include "ingest/mapping/doc_mapper.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/order.h"
#include "format/container/dynamic_field.h"
#include "ingest/mapping/concatenation.h"
#include "ingest/mapping/leaf.h"
#include "ingest/mapping/presence.h"
#include "ingest/schema/cells/number.h"

#define NANOS_PER_MICROSECOND 1000

struct ffs_doc_mapper {
	const struct ffs_index_config *config;
	const struct ffs_schema *schema;
	struct ffs_conversion conversion;
	struct ffs_buffer found, keys, hashes, joined;
	const struct ffs_field_mapping **mappings; /* in `found`: that of each node that has a key, or NULL */
	bool has_unmapped;
	const struct ffs_input_node *own_dynamic, *own_source, *own_length; /* of a printed record, or NULL */
	struct ffs_losses losses;
	uint64_t records;
	uint64_t last_record[]; /* that gave each field a value */
};

/* A run of nodes, each followed by its members. */
struct members {
	const struct ffs_input_node *next, *end;
};

struct ffs_doc_mapper *ffs_doc_mapper_new(const struct ffs_index_config *config, struct ffs_error *err)
{
	struct ffs_doc_mapper *mapper =
		ffs_alloc(1, sizeof(*mapper) + config->field_count * sizeof(*mapper->last_record), err);
	if (mapper) {
		mapper->config = config;
		mapper->schema = &config->plan.meta->schema;
	}
	return mapper;
}

void ffs_doc_mapper_free(struct ffs_doc_mapper *mapper)
{
	if (!mapper)
		return;
	ffs_conversion_free(&mapper->conversion);
	ffs_buffer_free(&mapper->found);
	ffs_buffer_free(&mapper->keys);
	ffs_buffer_free(&mapper->hashes);
	ffs_buffer_free(&mapper->joined);
	free(mapper);
}

static struct members members_of(const struct ffs_input_node *node)
{
	return (struct members){ node + 1, node + node->span };
}

/* The row's number, and the fields that are made anew from the others. */
static bool is_made_by_fastfs(const struct ffs_doc_mapper *mapper, const struct ffs_input_node *node)
{
	return node == ffs_record_begin(mapper->conversion.record) || node == mapper->own_source ||
	       node == mapper->own_length;
}

/* Passes over a key that comes again and a table's empty cells, and takes a printed _dynamic for its members.
 */
static const struct ffs_input_node *next_member(const struct ffs_doc_mapper *mapper, struct members *members)
{
	while (members->next != members->end) {
		const struct ffs_input_node *node = members->next;
		members->next += node == mapper->own_dynamic ? 1 : node->span;
		if (node->shadowed || (mapper->conversion.printed &&
				       (node == mapper->own_dynamic || is_made_by_fastfs(mapper, node))))
			continue;
		if (!mapper->conversion.record->tabular ||
		    (node->kind != FFS_NODE_NULL &&
		     !ffs_bytes_equal(node->key, ffs_bytes_of(FFS_IGNORED_COLUMN))))
			return node;
	}
	return NULL;
}

static const struct ffs_field_mapping **mapping_of(struct ffs_doc_mapper *mapper,
						   const struct ffs_input_node *node)
{
	return &mapper->mappings[node - ffs_record_begin(mapper->conversion.record)];
}

static void lose(struct ffs_loss *loss, uint64_t line, struct ffs_bytes name)
{
	if (!loss->count++)
		loss->first = (struct ffs_witness){ line, ffs_excerpt(name) };
}

static bool blame(const struct ffs_doc_mapper *mapper, struct ffs_bytes name, struct ffs_error *err)
{
	return ffs_blame_column(err, mapper->conversion.record->line, name);
}

/* `declared`: it goes into a field of numbers, so only what marks a code is a surprise. */
static void watch_spelling(struct ffs_doc_mapper *mapper, const struct ffs_input_node *node, bool declared)
{
	struct ffs_number number;
	if (node->kind == FFS_NODE_CELL && !mapper->losses.respelled.count &&
	    ffs_number_read(ffs_trim(node->text), FFS_DECIMAL_POINT, &number) &&
	    (declared ? number.padded || number.dialled : number.label && !number.padded))
		lose(&mapper->losses.respelled, mapper->conversion.record->line, node->text);
}

static bool map_value(struct ffs_doc_mapper *mapper, const struct ffs_field_mapping *mapping,
		      const struct ffs_input_node *node, struct ffs_error *err)
{
	if (node->kind == FFS_NODE_NULL)
		return true;
	size_t before = mapper->conversion.items.len;
	if (!ffs_leaf_convert(&mapper->conversion, mapping, node, err))
		return false;
	if (FFS_TYPE_BIT(mapping->type) & FFS_NUMBER_TYPES)
		watch_spelling(mapper, node, true);
	if (mapping->concatenations && mapper->conversion.items.len > before)
		ffs_join_converted(&mapper->joined, mapping, &mapper->conversion, node);
	return true;
}

static bool map_values(struct ffs_doc_mapper *mapper, const struct ffs_field_mapping *mapping,
		       const struct ffs_input_node *node, struct ffs_error *err)
{
	if (mapper->last_record[mapping->field] == mapper->records)
		return ffs_fail(err, FFS_INVALID, FFS_REPEATED_COLUMN);
	mapper->last_record[mapping->field] = mapper->records;
	if (node->kind != FFS_NODE_ARRAY)
		return map_value(mapper, mapping, node, err);
	if (!mapping->array)
		return ffs_fail(err, FFS_INVALID, "found an array, which needs a type such as array<text>");
	for (size_t i = 1; i < node->span; i += node[i].span)
		if (!map_value(mapper, mapping, &node[i], err))
			return false;
	return true;
}

static bool map_unmapped(struct ffs_doc_mapper *mapper, const struct ffs_input_node *node,
			 struct ffs_error *err)
{
	mapper->has_unmapped = true;
	ffs_join_json(&mapper->joined, mapper->config->dynamic_concatenations, &mapper->conversion, node,
		      node->span);
	if (mapper->config->mode == FFS_MODE_LENIENT && node->kind != FFS_NODE_NULL)
		lose(&mapper->losses.unmapped, mapper->conversion.record->line, node->key);
	else
		watch_spelling(mapper, node, false);
	if (mapper->config->mode != FFS_MODE_STRICT)
		return true;
	ffs_error_set(err, FFS_INVALID, "the doc mapping has no such field, and its mode is strict");
	return blame(mapper, node->key, err);
}

/* A table or a log has no objects, so its columns name their members as a.b. So does what fastfs prints. */
static const struct ffs_field_mapping *find(const struct ffs_doc_mapper *mapper,
					    const struct ffs_field_mapping *object, struct ffs_bytes key)
{
	const struct ffs_input_record *record = mapper->conversion.record;
	const struct ffs_field_mapping *mapping = ffs_field_mapping_find(object, key);
	return mapping || !(record->tabular || record->logged || mapper->conversion.printed)
		       ? mapping
		       : ffs_field_mapping_named(object, key);
}

static bool map_members(struct ffs_doc_mapper *mapper, const struct ffs_field_mapping *object,
			struct members members, struct ffs_error *err)
{
	for (const struct ffs_input_node *node; ffs_ok(err) && (node = next_member(mapper, &members));) {
		const struct ffs_field_mapping *mapping = *mapping_of(mapper, node) =
			find(mapper, object, node->key);
		if (!mapping) {
			map_unmapped(mapper, node, err);
		} else if (mapping->type != FFS_OBJECT) {
			if (!map_values(mapper, mapping, node, err))
				blame(mapper, ffs_bytes_of(mapper->schema->fields[mapping->field].name), err);
		} else if (node->kind == FFS_NODE_OBJECT) {
			map_members(mapper, mapping, members_of(node), err);
		} else {
			ffs_error_set(err, FFS_INVALID, "expected an object, found %s", ffs_found(node).text);
			blame(mapper, node->key, err);
		}
	}
	return ffs_ok(err);
}

/* The reader settles a repeated key only below the top, and map_values() only one that has a field. */
static bool has_distinct_keys(struct ffs_doc_mapper *mapper, struct members all, struct ffs_error *err)
{
	mapper->keys.len = 0;
	for (const struct ffs_input_node *node; (node = next_member(mapper, &all));)
		if (!*mapping_of(mapper, node) || (*mapping_of(mapper, node))->type == FFS_OBJECT)
			ffs_buffer_add(&mapper->keys, &node->key, sizeof(node->key));
	struct ffs_bytes *keys = FFS_ITEMS(&mapper->keys, struct ffs_bytes);
	size_t count = FFS_ITEM_COUNT(&mapper->keys, struct ffs_bytes);
	if (count > 1)
		qsort(keys, count, sizeof(*keys), ffs_order_bytes);
	for (size_t i = 1; i < count; i++) {
		if (ffs_bytes_equal(keys[i - 1], keys[i])) {
			ffs_error_set(err, FFS_INVALID, FFS_REPEATED_COLUMN);
			return blame(mapper, keys[i], err);
		}
	}
	return ffs_buffer_ok(&mapper->keys, err);
}

static size_t add_item(struct ffs_doc_mapper *mapper, uint32_t field, struct ffs_bytes key,
		       struct ffs_value value)
{
	struct ffs_buffer *items = &mapper->conversion.items;
	size_t index = FFS_ITEM_COUNT(items, struct ffs_item);
	ffs_buffer_add(items, &(struct ffs_item){ field, key, value }, sizeof(struct ffs_item));
	return index;
}

/* An object of the members that have no mapping, and of the objects that lead to some. False if it is empty.
 */
static bool add_unmapped(struct ffs_doc_mapper *mapper, struct ffs_bytes key, struct members members)
{
	struct ffs_buffer *items = &mapper->conversion.items;
	uint32_t field = mapper->config->dynamic_field;
	size_t object = add_item(mapper, field, key, (struct ffs_value){ .type = FFS_OBJECT });
	uint64_t count = 0;
	for (const struct ffs_input_node *node; (node = next_member(mapper, &members));) {
		const struct ffs_field_mapping *mapping = *mapping_of(mapper, node);
		if (!mapping)
			ffs_convert_json(&mapper->conversion, field, node);
		count += !mapping ||
			 (mapping->type == FFS_OBJECT && add_unmapped(mapper, node->key, members_of(node)));
	}
	if (count && !items->failed)
		FFS_ITEMS(items, struct ffs_item)[object].value.code = count;
	else
		items->len = object * sizeof(struct ffs_item);
	return count > 0;
}

static void add_source(struct ffs_doc_mapper *mapper, struct members members)
{
	uint32_t field = mapper->config->source_field;
	struct ffs_value object = { .type = FFS_OBJECT };
	for (struct members rest = members; next_member(mapper, &rest);)
		object.code++;
	add_item(mapper, field, ffs_bytes_of(""), object);
	for (const struct ffs_input_node *node; (node = next_member(mapper, &members));)
		ffs_convert_json(&mapper->conversion, field, node);
}

static void add_own_fields(struct ffs_doc_mapper *mapper, struct members all)
{
	const struct ffs_index_config *config = mapper->config;
	struct ffs_value length = { .type = FFS_U64,
				    .code = ffs_without_line_end(mapper->conversion.record->text).len };
	if (config->dynamic_field && mapper->has_unmapped)
		add_unmapped(mapper, ffs_bytes_of(""), all);
	if (config->length_field)
		add_item(mapper, config->length_field, ffs_bytes_of(""), length);
	ffs_joined_add(&mapper->joined, config, &mapper->conversion.items);
	if (config->indexes_presence)
		ffs_presence_add(config, &mapper->conversion.items, &mapper->hashes);
	if (config->source_field)
		add_source(mapper, all);
}

static bool keeps_whole_values(const struct ffs_field *field)
{
	return field->fast ||
	       (field->tokenizer && ffs_choice_index("raw, lowercase, raw_lowercase", field->tokenizer) >= 0);
}

/* Finds the timestamp, the texts that are too long for a term or a column, and the times that the store cuts.
 */
static bool review(struct ffs_doc_mapper *mapper, struct ffs_error *err)
{
	const struct ffs_field *timestamp = mapper->config->plan.timestamp;
	const struct ffs_item *items = FFS_ITEMS(&mapper->conversion.items, struct ffs_item);
	bool timed = !timestamp;
	for (size_t i = 0; i < FFS_ITEM_COUNT(&mapper->conversion.items, struct ffs_item); i++) {
		const struct ffs_field *field = &mapper->schema->fields[items[i].field];
		timed |= timestamp && field->id == timestamp->id;
		if (items[i].value.type == FFS_STR && items[i].value.bytes.len >= FFS_QUICKWIT_LONG_TEXT &&
		    keeps_whole_values(field))
			lose(&mapper->losses.too_long, mapper->conversion.record->line,
			     ffs_bytes_of(field->name));
		if (items[i].value.type == FFS_DATE && field->stored && mapper->config->minor < 9 &&
		    ffs_code_to_i64(items[i].value.code) % NANOS_PER_MICROSECOND)
			lose(&mapper->losses.too_fine, mapper->conversion.record->line,
			     ffs_bytes_of(field->name));
	}
	if (timed)
		return true;
	ffs_error_set(err, FFS_INVALID, "it has no value, and every row needs the timestamp_field");
	return blame(mapper, ffs_bytes_of(timestamp->name), err);
}

static bool is_named(const struct ffs_doc_mapper *mapper, const struct ffs_input_node *node, uint32_t field)
{
	return field && ffs_bytes_equal(node->key, ffs_bytes_of(mapper->schema->fields[field].name));
}

/* A record that fastfs printed starts with the number of its document. */
static bool find_printed_fields(struct ffs_doc_mapper *mapper, struct members all, struct ffs_error *err)
{
	mapper->own_dynamic = mapper->own_source = mapper->own_length = NULL;
	mapper->conversion.printed =
		all.next != all.end && ffs_bytes_equal(all.next->key, ffs_bytes_of(FFS_IGNORED_COLUMN)) &&
		(all.next->kind == FFS_NODE_NUMBER || mapper->conversion.record->tabular);
	for (const struct ffs_input_node *node = all.next; mapper->conversion.printed && node != all.end;
	     node += node->span) {
		if (is_named(mapper, node, mapper->config->source_field))
			mapper->own_source = node;
		if (is_named(mapper, node, mapper->config->length_field))
			mapper->own_length = node;
		if (!ffs_bytes_equal(node->key, ffs_bytes_of(FFS_DYNAMIC_FIELD)))
			continue;
		mapper->own_dynamic = node->kind == FFS_NODE_OBJECT ? node : NULL;
		if (node->printed_object) {
			ffs_error_set(err, FFS_INVALID,
				      "a table cannot fill it in a Quickwit index; load store/export.jsonl");
			return blame(mapper, node->key, err);
		}
	}
	return true;
}

static void watch_header(struct ffs_doc_mapper *mapper, struct members all)
{
	mapper->losses.header_seen = true;
	for (const struct ffs_input_node *node = all.next; node != all.end; node += node->span) {
		if (ffs_schema_find(mapper->schema, node->key))
			continue;
		for (uint32_t id = 0; id < mapper->schema->count; id++)
			if (ffs_equal_ignoring_case(node->key, mapper->schema->fields[id].name))
				lose(&mapper->losses.other_case, mapper->conversion.record->line, node->key);
	}
}

const struct ffs_buffer *ffs_doc_mapper_map(struct ffs_doc_mapper *mapper,
					    const struct ffs_input_record *record, struct ffs_losses *losses,
					    struct ffs_error *err)
{
	const struct ffs_input_node *nodes = ffs_record_begin(record);
	size_t count = ffs_record_count(record);
	struct members all = { nodes, count ? nodes + count : nodes };
	mapper->mappings = (void *)ffs_buffer_reserve(&mapper->found, count * sizeof(void *));
	mapper->records++;
	mapper->has_unmapped = false;
	mapper->joined.len = 0;
	mapper->losses = *losses;
	if (!ffs_buffer_ok(&mapper->found, err) || !ffs_conversion_start(&mapper->conversion, record, err) ||
	    !find_printed_fields(mapper, all, err) || !map_members(mapper, &mapper->config->root, all, err) ||
	    (!record->tabular && !has_distinct_keys(mapper, all, err)))
		return NULL;
	if (record->tabular && !mapper->losses.header_seen)
		watch_header(mapper, all);
	add_own_fields(mapper, all);
	if (!ffs_conversion_ok(&mapper->conversion, err) || !review(mapper, err))
		return NULL;
	*losses = mapper->losses;
	return &mapper->conversion.items;
}

void ffs_losses_note(const struct ffs_losses *losses, struct ffs_buffer *notes)
{
	if (losses->unmapped.count)
		ffs_buffer_printf(notes,
				  "values without a field, which mode: lenient leaves out: %" PRIu64
				  ", first %s on line %" PRIu64 "\n",
				  losses->unmapped.count, losses->unmapped.first.cell.text,
				  losses->unmapped.first.line);
	if (losses->other_case.count)
		ffs_buffer_printf(notes,
				  "columns that miss a field only by letter case, which a doc mapping tells "
				  "apart: %" PRIu64 ", first %s\n",
				  losses->other_case.count, losses->other_case.first.cell.text);
	if (losses->respelled.count)
		ffs_buffer_printf(notes,
				  "%s on line %" PRIu64
				  " is kept as a number, without its spelling; a text field in the doc "
				  "mapping keeps versions and codes apart\n",
				  losses->respelled.first.cell.text, losses->respelled.first.line);
	if (losses->too_long.count)
		ffs_buffer_printf(notes,
				  "texts of %d bytes or more, which Quickwit leaves out of columns and raw "
				  "terms: %" PRIu64 ", first in %s on line %" PRIu64 "\n",
				  FFS_QUICKWIT_LONG_TEXT, losses->too_long.count,
				  losses->too_long.first.cell.text, losses->too_long.first.line);
	if (losses->too_fine.count)
		ffs_buffer_printf(notes,
				  "times that Quickwit 0.8 stores only to the microsecond: %" PRIu64
				  ", first in %s on line %" PRIu64 "\n",
				  losses->too_fine.count, losses->too_fine.first.cell.text,
				  losses->too_fine.first.line);
}
