/* Reads what is left of each document, and builds of that the parts of the segment that must be new. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistr.h>

#include "index/build/segment_builder.h"
#include "index/commit/workspace.h"
#include "index/cure/repair/rebuild.h"
#include "index/merge/job.h"
#include "index/source/inventory.h"

struct source_column {
	struct ffs_column_set set;
	struct ffs_sstable_cursor dictionary;
};

struct donor {
	struct ffs_rebuild *rebuild;
	struct ffs_schema schema; /* the index's, with only what must be new switched on */
	struct ffs_field_chains *chains;
	struct ffs_segment_style style;
	struct ffs_segment_builder *builder;
	struct source_column *columns; /* by field id */

	struct ffs_store_reader store;
	struct ffs_document document;
	struct ffs_buffer items, text;
};

/* Returns whether there is anything for it to build. */
static bool describe(struct donor *d)
{
	const struct ffs_rebuild *rebuild = d->rebuild;
	bool needed = rebuild->new_store;
	for (uint32_t id = 0; id < d->schema.count; id++) {
		const struct ffs_field_plan *plan = &rebuild->fields[id];
		struct ffs_field *field = &d->schema.fields[id];
		*field = rebuild->style.schema->fields[id];
		field->stored &= rebuild->new_store;
		field->indexed = plan->terms == FFS_FATE_REBUILT;
		field->fieldnorms &= field->indexed;
		field->tokenizer = field->indexed ? field->tokenizer : NULL;
		field->fast = !ffs_is_copied(plan->columns);
		field->fast_tokenizer = plan->columns == FFS_FATE_REBUILT ? field->fast_tokenizer : NULL;
		if (plan->chains)
			d->chains[id] = *plan->chains;
		needed |= field->indexed || field->fast;
	}
	return needed || rebuild->suspect & FFS_COMPONENT_BIT(FFS_FAST);
}

static bool open_columns(struct donor *d, struct ffs_error *err)
{
	const struct ffs_rebuild *rebuild = d->rebuild;
	for (uint32_t id = 0; id < d->schema.count && ffs_ok(err); id++) {
		const struct ffs_field *field = &rebuild->style.schema->fields[id];
		struct source_column *column = &d->columns[id];
		if ((rebuild->fields[id].from_column || (rebuild->columns_serve && field->stored)) &&
		    ffs_segment_open_columns(rebuild->old, ffs_bytes_of(field->name), &column->set, err) &&
		    column->set.count)
			column->dictionary.table = column->set.columns[0]->dictionary;
	}
	return ffs_ok(err);
}

static bool is_utf8(struct ffs_bytes text)
{
	return !text.len || !u8_check(text.data, text.len);
}

static bool is_sound(const struct ffs_item *item, const struct ffs_schema *schema)
{
	const struct ffs_value *value = &item->value;
	return schema->fields[item->field].stored && is_utf8(item->key) &&
	       ((value->type != FFS_STR && value->type != FFS_FACET) || is_utf8(value->bytes)) &&
	       (value->type != FFS_BOOL || value->code <= 1);
}

static bool fits(const struct donor *d, uint32_t doc, struct ffs_error *misfit)
{
	const struct ffs_item *items = FFS_ITEMS(&d->document.items, struct ffs_item);
	size_t count = FFS_ITEM_COUNT(&d->document.items, struct ffs_item);
	struct ffs_document_size size;
	bool sound = ffs_document_check(&d->style, items, count, &size, misfit);
	for (size_t i = 0; sound && i < count; i++)
		sound = is_sound(&items[i], d->rebuild->style.schema) ||
			ffs_fail(misfit, FFS_INVALID, "field \"%s\" is not stored, or its value is malformed",
				 d->schema.fields[items[i].field].name);
	if (!sound)
		ffs_error_prefix(
			misfit, "document %u of segment %s is as it was written, but does not fit the schema",
			doc, d->rebuild->old->info.id);
	return sound;
}

/* False without an error if it is lost. Under a checksum that holds, a misfit is the schema's fault. */
static bool read_stored(struct donor *d, uint32_t doc, struct ffs_error *err)
{
	struct ffs_error damage = { 0 };
	struct ffs_slice bytes;
	bool parsed = ffs_store_get(&d->store, doc, &bytes, &damage) &&
		      ffs_document_read(&d->document, bytes, d->store.store->version, FFS_MAX_INFERRED_FIELDS,
					&damage);
	if (parsed && fits(d, doc, &damage)) {
		ffs_buffer_add_bytes(&d->items, ffs_buffer_bytes(&d->document.items));
		return true;
	}
	bool as_written =
		!d->rebuild->found_store && !(d->rebuild->damage->bad_crc & FFS_COMPONENT_BIT(FFS_STORE));
	if (ffs_is_shortage(&damage) || (parsed && as_written))
		ffs_error_merge(err, &damage);
	return false;
}

/* Their text goes to d->text, which may yet move. */
static bool read_column(struct donor *d, uint32_t id, uint32_t doc, struct ffs_error *err)
{
	const struct ffs_column *column = d->columns[id].set.columns[0];
	uint32_t at, end;
	if (!ffs_column_row(column, doc, &at, &end, err))
		return false;
	for (struct ffs_item item = { .field = id }; at < end; at++) {
		if (!ffs_column_value(column, ffs_values_get(&column->values, at), &d->columns[id].dictionary,
				      &item.value, err))
			return false;
		item.value.type = d->schema.fields[id].type;
		if (ffs_type_is_text(item.value.type))
			ffs_buffer_add_bytes(&d->text, item.value.bytes);
		ffs_buffer_add(&d->items, &item, sizeof(item));
	}
	return true;
}

static bool read_columns(struct donor *d, uint32_t doc, bool for_the_store, struct ffs_error *err)
{
	size_t first = FFS_ITEM_COUNT(&d->items, struct ffs_item);
	d->text.len = 0;
	for (uint32_t id = 0; id < d->schema.count && ffs_ok(err); id++)
		if (d->columns[id].set.count && (for_the_store || d->rebuild->fields[id].from_column))
			read_column(d, id, doc, err);
	if (!ffs_buffer_ok(&d->items, err) || !ffs_buffer_ok(&d->text, err))
		return false;
	struct ffs_bytes text = ffs_buffer_bytes(&d->text);
	for (size_t i = first; i < FFS_ITEM_COUNT(&d->items, struct ffs_item); i++) {
		struct ffs_value *value = &FFS_ITEMS(&d->items, struct ffs_item)[i].value;
		if (ffs_type_is_text(value->type)) {
			value->bytes.data = text.data;
			text = ffs_bytes_after(text, value->bytes.len);
		}
	}
	return ffs_ok(err);
}

static bool take_document(struct donor *d, uint32_t doc, struct ffs_error *err)
{
	struct ffs_rebuild *rebuild = d->rebuild;
	d->items.len = 0;
	bool unread = !read_stored(d, doc, err);
	if (unread && !rebuild->columns_serve)
		rebuild->alive[doc / 8] &= (uint8_t) ~(1U << doc % 8);
	if (!ffs_ok(err) || !d->builder)
		return ffs_ok(err);
	struct ffs_document_size size;
	if (!read_columns(d, doc, unread, err))
		return false;
	const struct ffs_item *items = FFS_ITEMS(&d->items, struct ffs_item);
	size_t count = FFS_ITEM_COUNT(&d->items, struct ffs_item);
	if (!ffs_document_check(&d->style, items, count, &size, err))
		return false;
	if (!ffs_builder_has_room(d->builder, size))
		return ffs_fail(err, FFS_LIMIT,
				"segment %s is rebuilt in one piece, and the memory held %u of its %u "
				"documents; raise --memory",
				rebuild->old->info.id, doc, rebuild->old->info.max_doc);
	return ffs_builder_add(d->builder, items, count, size, err);
}

static bool build(struct donor *d, struct ffs_error *err)
{
	struct ffs_rebuild *rebuild = d->rebuild;
	struct ffs_treatment *treatment = rebuild->repair->treatment;
	struct ffs_segment_files files = { .style = &d->style };
	if (!describe(d))
		return true;
	if (treatment->transaction) {
		files.dir = ffs_transaction_folder(treatment->transaction);
		ffs_random_id(files.info.id);
		if (!open_columns(d, err) ||
		    !(d->builder = ffs_builder_open(&files, &treatment->options.writing, err)))
			return false;
	}
	uint32_t max_doc = rebuild->old->info.max_doc;
	for (uint32_t doc = 0; doc < max_doc && take_document(d, doc, err); doc++)
		if (doc % 1024 == 0)
			ffs_treatment_progress(treatment, "rebuilding", doc, max_doc);
	if (ffs_ok(err) && d->builder && ffs_builder_finish(d->builder, &files.info, err))
		rebuild->donor = ffs_segment_open_in(files.dir, &files.info, rebuild->repair->base, err);
	return ffs_ok(err);
}

bool ffs_rebuild_read_docs(struct ffs_rebuild *rebuild, struct ffs_error *err)
{
	struct donor d = { rebuild, *rebuild->style.schema, .style = rebuild->style,
			   .store.store = rebuild->store };
	d.schema.fields = ffs_alloc(d.schema.count, sizeof(*d.schema.fields), err);
	d.chains = ffs_alloc(d.schema.count, sizeof(*d.chains), err);
	d.columns = ffs_alloc(d.schema.count, sizeof(*d.columns), err);
	d.style.schema = &d.schema;
	d.style.chains = d.chains;
	if (d.schema.fields && d.chains && d.columns)
		build(&d, err);
	ffs_builder_free(d.builder);
	for (uint32_t id = 0; d.columns && id < d.schema.count; id++) {
		ffs_sstable_cursor_free(&d.columns[id].dictionary);
		ffs_column_set_free(&d.columns[id].set);
	}
	ffs_store_reader_free(&d.store);
	ffs_document_free(&d.document);
	ffs_buffer_free(&d.items);
	ffs_buffer_free(&d.text);
	free(d.schema.fields);
	free(d.chains);
	free(d.columns);
	return ffs_ok(err);
}
