/* Every stored document, and the index that tantivy finds them by. */
#include <unistr.h>

#include "index/check/checker.h"

#include "format/store/document.h"

#define PART_BYTES (1U << 20)

static bool is_utf8(struct ffs_bytes text)
{
	return !text.len || !u8_check(text.data, text.len);
}

static const char *fault_of(const struct ffs_item *item, const struct ffs_schema *schema)
{
	const struct ffs_value *value = &item->value;
	if (schema && !schema->fields[item->field].stored)
		return "a value of a field that is not stored";
	if (!is_utf8(item->key) ||
	    ((value->type == FFS_STR || value->type == FFS_FACET) && !is_utf8(value->bytes)))
		return "text that is not UTF-8";
	return value->type == FFS_BOOL && value->code > 1 ? "a bool that is neither 0 nor 1" : NULL;
}

static bool check_document(struct ffs_check_task *task, struct ffs_store_reader *reader, uint32_t doc,
			   struct ffs_document *document, struct ffs_error *err)
{
	const struct ffs_schema *schema =
		task->checked->checker->schemaless ? NULL : &task->checked->segment->meta->schema;
	struct ffs_slice bytes;
	if (!ffs_store_get(reader, doc, &bytes, err) ||
	    !ffs_document_read(document, bytes, reader->store->version,
			       schema ? schema->count : FFS_MAX_INFERRED_FIELDS, err))
		return false;
	for (size_t i = 0; i < FFS_ITEM_COUNT(&document->items, struct ffs_item); i++) {
		const struct ffs_item *item = &FFS_ITEMS(&document->items, struct ffs_item)[i];
		const char *fault = fault_of(item, schema);
		if (fault && schema)
			task->field = ffs_bytes_of(schema->fields[item->field].name);
		if (fault)
			return ffs_corrupt(bytes, err, "document %u has %s", doc, fault);
	}
	return true;
}

static void check_blocks(struct ffs_check_task *task, struct ffs_error *err)
{
	struct ffs_store_reader reader = { .store = ffs_segment_store(task->checked->segment, err) };
	struct ffs_document document = { 0 };
	if (!reader.store)
		return;
	const struct ffs_store_checkpoint *checkpoints = reader.store->checkpoints;
	for (uint32_t doc = checkpoints[task->first].first_doc;
	     ffs_ok(err) && doc < checkpoints[task->end].first_doc; doc++)
		check_document(task, &reader, doc, &document, err);
	ffs_document_free(&document);
	ffs_store_reader_free(&reader);
}

static void check_index(struct ffs_check_task *task, struct ffs_error *err)
{
	const struct ffs_store *store = ffs_segment_store(task->checked->segment, err);
	if (store)
		ffs_store_verify_index(store, err);
}

void ffs_plan_store(struct ffs_checked *checked)
{
	struct ffs_error opened_before = { 0 };
	const struct ffs_store *store =
		checked->footers[FFS_STORE] ? ffs_segment_store(checked->segment, &opened_before) : NULL;
	if (!store)
		return;
	struct ffs_check_task task = { .run = check_index, .checked = checked, .component = FFS_STORE };
	ffs_check_add(task);
	task.run = check_blocks;
	for (task.end = 1; task.end <= store->block_count; task.end++) {
		task.bytes = store->checkpoints[task.end].offset - store->checkpoints[task.first].offset;
		if (task.bytes >= PART_BYTES || task.end == store->block_count) {
			ffs_check_add(task);
			task.first = task.end;
		}
	}
}
