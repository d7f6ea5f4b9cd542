/* Reads a document's values for a rewrite, converts them, and moves claimed keys out of the catch-all field.
 */
#include "index/merge/rewrite/recovery.h"

#include <stdlib.h>

#include "codec/text/date.h"

bool ffs_recovery_open(struct ffs_recovery *recovery, const struct ffs_rewrite_plan *plan,
		       struct ffs_segment *segment, struct ffs_error *err)
{
	*recovery = (struct ffs_recovery){ plan, segment, .store.store = ffs_segment_store(segment, err) };
	recovery->columns = ffs_alloc(plan->schema->count, sizeof(*recovery->columns), err);
	recovery->fields = ffs_alloc(segment->meta->schema.count, sizeof(const struct ffs_field *), err);
	for (uint32_t id = 0;
	     recovery->columns && recovery->fields && id < plan->schema->count && ffs_ok(err); id++) {
		const struct ffs_field_plan *field = &plan->fields[id];
		struct ffs_recovered_column *column = &recovery->columns[id];
		if (field->source == FFS_FROM_STORE)
			recovery->fields[field->old->id] = &plan->schema->fields[id];
		if (field->source == FFS_FROM_COLUMN &&
		    ffs_segment_open_columns(segment, ffs_bytes_of(field->old->name), &column->set, err) &&
		    column->set.count)
			column->dictionary.table = column->set.columns[0]->dictionary;
	}
	return ffs_ok(err);
}

void ffs_recovery_free(struct ffs_recovery *recovery)
{
	for (uint32_t id = 0; recovery->columns && id < recovery->plan->schema->count; id++) {
		ffs_column_set_free(&recovery->columns[id].set);
		ffs_sstable_cursor_free(&recovery->columns[id].dictionary);
	}
	free(recovery->columns);
	free(recovery->fields);
	ffs_store_reader_free(&recovery->store);
	ffs_document_free(&recovery->stored);
	ffs_buffer_free(&recovery->items);
	ffs_buffer_free(&recovery->text);
	ffs_buffer_free(&recovery->kept);
}

static bool is_container(const struct ffs_item *item)
{
	return item->value.type == FFS_ARRAY || item->value.type == FFS_OBJECT;
}

/* The item after a value and all that it holds. */
static const struct ffs_item *end_of(const struct ffs_item *item)
{
	for (uint64_t left = 1; left; left--, item++)
		left += is_container(item) ? item->value.code : 0;
	return item;
}

/* Before 0.22 the store kept JSON as text, in which a string that reads as a date stands for one. */
static void add_json(struct ffs_recovery *r, const struct ffs_field *field, const struct ffs_item *first)
{
	bool gains_dates = r->stored.parsed.len && field->type == FFS_JSON && r->plan->release >= 22;
	for (const struct ffs_item *item = first, *end = end_of(first); item < end; item++) {
		struct ffs_item copy = { field->id, item->key, item->value };
		int64_t nanos;
		if (gains_dates && copy.value.type == FFS_STR &&
		    ffs_parse_json_date(copy.value.bytes, 21, &nanos))
			copy.value = (struct ffs_value){ FFS_DATE, .code = ffs_code_from_i64(nanos) };
		ffs_buffer_add(&r->items, &copy, sizeof(copy));
	}
}

/* Copies its text, to which it is pointed once no more is added. */
static bool add_leaf(struct ffs_recovery *r, const struct ffs_field *field, struct ffs_value value,
		     struct ffs_error *err)
{
	const struct ffs_rewrite_request *request = r->plan->request;
	struct ffs_item item = { field->id, .value = value };
	if (r->plan->fields[field->id].converts &&
	    !request->convert(request->context, field, &value, &item.value, err))
		return false;
	if (item.value.type == FFS_NULL)
		return true;
	if (ffs_type_is_text(item.value.type)) {
		size_t number = FFS_ITEM_COUNT(&r->items, struct ffs_item);
		ffs_buffer_add(&r->kept, &number, sizeof(number));
		ffs_buffer_add_bytes(&r->text, item.value.bytes);
	}
	ffs_buffer_add(&r->items, &item, sizeof(item));
	return true;
}

/* For a field that is not JSON, an array is several values and a null none. */
static bool add_converted(struct ffs_recovery *r, const struct ffs_field *field, const struct ffs_item *first,
			  struct ffs_error *err)
{
	if (field->type == FFS_JSON && is_container(first)) {
		add_json(r, field, first);
		return true;
	}
	for (const struct ffs_item *item = first, *end = end_of(first); item < end; item++) {
		if (item->value.type == FFS_OBJECT)
			return ffs_fail(err, FFS_INVALID, "an object fits only a JSON field");
		if (item->value.type != FFS_ARRAY && item->value.type != FFS_NULL &&
		    !add_leaf(r, field, item->value, err))
			return false;
	}
	return true;
}

/* False if no field claims the member or it does not fit there, so that it stays where it is. */
static bool claim(struct ffs_recovery *r, const struct ffs_item *member, struct ffs_error *err)
{
	const struct ffs_field *field = ffs_schema_find(r->plan->schema, member->key);
	size_t items = r->items.len, text = r->text.len, kept = r->kept.len;
	struct ffs_error misfit = { 0 };
	if (!field || !r->plan->fields[field->id].claims)
		return false;
	if (add_converted(r, field, member, &misfit))
		return true;
	if (misfit.status != FFS_INVALID || !r->fields[r->plan->catch_all->id]) {
		ffs_error_prefix(&misfit, "field \"%s\"", field->name);
		ffs_error_merge(err, &misfit);
	}
	r->items.len = items;
	r->text.len = text;
	r->kept.len = kept;
	return false;
}

static void add_catch_all(struct ffs_recovery *r, const struct ffs_item *object, struct ffs_error *err)
{
	const struct ffs_field *field = r->fields[object->field];
	const struct ffs_item *member = object + 1;
	struct ffs_buffer staying = { 0 }; /* pointers to members */
	for (uint64_t i = 0; i < object->value.code; i++, member = end_of(member))
		if (!claim(r, member, err))
			ffs_buffer_add(&staying, &member, sizeof(const struct ffs_item *));
	size_t count = FFS_ITEM_COUNT(&staying, const struct ffs_item *);
	if (field && ffs_buffer_ok(&staying, err) && (count || !object->value.code)) {
		ffs_buffer_add(&r->items,
			       &(struct ffs_item){ field->id, .value = { FFS_OBJECT, .code = count } },
			       sizeof(struct ffs_item));
		for (size_t i = 0; i < count; i++)
			add_json(r, field, FFS_ITEMS(&staying, const struct ffs_item *)[i]);
	}
	ffs_buffer_ok(&staying, err);
	ffs_buffer_free(&staying);
}

static bool add_stored(struct ffs_recovery *r, uint32_t doc, struct ffs_error *err)
{
	struct ffs_slice bytes;
	if (!ffs_store_get(&r->store, doc, &bytes, err) ||
	    !ffs_document_read(&r->stored, bytes, r->store.store->version, r->segment->meta->schema.count,
			       err))
		return false;
	for (size_t i = 0; i < FFS_ITEM_COUNT(&r->stored.values, struct ffs_stored_value) && ffs_ok(err);
	     i++) {
		const struct ffs_item *item =
			FFS_ITEMS(&r->stored.items, struct ffs_item) +
			FFS_ITEMS(&r->stored.values, struct ffs_stored_value)[i].first_item;
		const struct ffs_field *field = r->fields[item->field];
		if (r->plan->catch_all && item->field == r->plan->catch_all->id &&
		    item->value.type == FFS_OBJECT)
			add_catch_all(r, item, err);
		else if (field && !r->plan->fields[field->id].converts)
			add_json(r, field, item);
		else if (field && !add_converted(r, field, item, err))
			ffs_error_prefix(err, "field \"%s\"", field->name);
	}
	return ffs_ok(err);
}

static bool add_column(struct ffs_recovery *r, const struct ffs_field *field, uint32_t doc,
		       struct ffs_error *err)
{
	struct ffs_recovered_column *source = &r->columns[field->id];
	const struct ffs_column *column = source->set.columns[0];
	uint32_t first, end;
	for (ffs_column_row(column, doc, &first, &end, err); first < end && ffs_ok(err); first++) {
		struct ffs_value value;
		if (!ffs_column_value(column, ffs_values_get(&column->values, first), &source->dictionary,
				      &value, err))
			return false;
		if (value.type == FFS_STR && r->plan->fields[field->id].old->type == FFS_FACET)
			value.type = FFS_FACET;
		if (!add_leaf(r, field, value, err))
			ffs_error_prefix(err, "field \"%s\"", field->name);
	}
	return ffs_ok(err);
}

bool ffs_recovery_read(struct ffs_recovery *recovery, uint32_t doc, struct ffs_error *err)
{
	const struct ffs_schema *schema = recovery->plan->schema;
	recovery->items.len = recovery->text.len = recovery->kept.len = 0;
	add_stored(recovery, doc, err);
	for (uint32_t id = 0; id < schema->count && ffs_ok(err); id++)
		if (recovery->columns[id].set.count)
			add_column(recovery, &schema->fields[id], doc, err);
	ffs_buffer_reserve(&recovery->text, 1);
	if (!ffs_buffer_ok(&recovery->items, err) || !ffs_buffer_ok(&recovery->text, err) ||
	    !ffs_buffer_ok(&recovery->kept, err))
		return false;
	const uint8_t *text = recovery->text.data;
	for (size_t i = 0; i < FFS_ITEM_COUNT(&recovery->kept, size_t); i++) {
		struct ffs_value *value =
			&FFS_ITEMS(&recovery->items, struct ffs_item)[FFS_ITEMS(&recovery->kept, size_t)[i]]
				 .value;
		value->bytes.data = text;
		text += value->bytes.len;
	}
	return ffs_ok(err);
}
