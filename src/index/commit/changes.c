/* Applies a transaction's changes to a meta.json, keeping all else that it holds. */
#include "index/commit/changes.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "index/source/source.h"

struct result {
	struct json_object *entries;
	struct ffs_buffer *segments;
	struct ffs_error *err;
};

static bool same_state(const struct ffs_segment_meta *a, const struct ffs_segment_meta *b)
{
	return a->max_doc == b->max_doc && a->deleted == b->deleted &&
	       (!a->deleted || a->delete_opstamp == b->delete_opstamp);
}

void ffs_change_new_file(const struct ffs_change *change, enum ffs_component component,
			 char name[FFS_FILE_NAME_SIZE])
{
	bool same_id = strcmp(change->old.id, change->next.id) == 0;
	name[0] = '\0';
	if (change->next.id[0] &&
	    (!same_id || (component == FFS_DEL && !same_state(&change->old, &change->next))))
		ffs_segment_file_name(&change->next, component, name);
}

static struct json_object *new_entry(const struct ffs_segment_meta *segment)
{
	char text[256], deletes[96] = "null";
	const char *id = segment->id;
	if (segment->has_deletes)
		snprintf(deletes, sizeof(deletes), "{\"num_deleted_docs\":%u,\"opstamp\":%" PRIu64 "}",
			 segment->deleted, segment->delete_opstamp);
	snprintf(text, sizeof(text),
		 "{\"segment_id\":\"%.8s-%.4s-%.4s-%.4s-%.12s\",\"max_doc\":%u,\"deletes\":%s}", id, id + 8,
		 id + 12, id + 16, id + 20, segment->max_doc, deletes);
	return json_tokener_parse(text);
}

/* Takes over `entry`. */
static void append(struct result *result, const struct ffs_segment_meta *segment, struct json_object *entry)
{
	ffs_buffer_add(result->segments, segment, sizeof(*segment));
	ffs_json_append(result->entries, entry, result->err);
}

static int by_old_id(const void *a, const void *b)
{
	return strcmp(((const struct ffs_change *)a)->old.id, ((const struct ffs_change *)b)->old.id);
}

static void change_segments(const struct ffs_meta *base, const struct ffs_change *changes, size_t count,
			    struct result *result)
{
	struct ffs_change *sorted = ffs_alloc(count, sizeof(*sorted), result->err);
	if (!sorted)
		return;
	size_t named = 0, found = 0;
	for (size_t i = 0; i < count; i++)
		if (changes[i].old.id[0])
			sorted[named++] = changes[i];
	qsort(sorted, named, sizeof(*sorted), by_old_id);
	for (size_t i = 0; base && i < base->segment_count; i++) {
		struct ffs_change key = { .old = base->segments[i] };
		const struct ffs_change *change = bsearch(&key, sorted, named, sizeof(*sorted), by_old_id);
		if (!change)
			append(result, &key.old,
			       json_object_get(json_object_array_get_idx(
				       json_object_object_get(base->json, "segments"), i)));
		else if (change->next.id[0])
			append(result, &change->next, new_entry(&change->next));
		found += change && same_state(&change->old, &key.old);
	}
	if (found != named)
		ffs_error_set_system(result->err, ESTALE,
				     "another writer has merged or deleted from these segments meanwhile");
	free(sorted);
}

static uint64_t next_opstamp(const struct ffs_transaction *t, const struct ffs_meta *base)
{
	/* tantivy counts an operation for each document that is added, and one for the commit. */
	const struct ffs_change *changes = FFS_ITEMS(&t->changes, struct ffs_change);
	size_t count = FFS_ITEM_COUNT(&t->changes, struct ffs_change);
	uint64_t opstamp = FFS_MAX(base ? base->opstamp : 0, t->delete_opstamp), operations = count > 0;
	for (size_t i = 0; i < count; i++)
		operations += changes[i].old.id[0] ? 0 : changes[i].next.max_doc;
	return opstamp + FFS_MIN(operations, UINT64_MAX - opstamp);
}

static struct json_object *shallow_copy(struct json_object *object, struct ffs_error *err)
{
	struct json_object *copy = json_object_new_object();
	json_object_object_foreach(object, key, value)
	{
		if (!copy || json_object_object_add(copy, key, json_object_get(value)) != 0) {
			json_object_put(copy ? value : NULL);
			json_object_put(copy);
			ffs_error_set(err, FFS_NOMEM, "out of memory");
			return NULL;
		}
	}
	return copy;
}

struct json_object *ffs_apply_changes(const struct ffs_transaction *transaction, const struct ffs_meta *base,
				      struct ffs_buffer *segments, struct ffs_error *err)
{
	if (!base && !transaction->target) {
		ffs_error_set(err, FFS_NOT_FOUND, "the folder has no " FFS_META_FILE);
		return NULL;
	}
	const struct ffs_change *changes = FFS_ITEMS(&transaction->changes, struct ffs_change);
	size_t count = FFS_ITEM_COUNT(&transaction->changes, struct ffs_change);
	struct json_object *meta =
		base ? shallow_copy(base->json, err) : ffs_new_meta(transaction->target->style.schema, err);
	struct result result = { meta ? json_object_new_array() : NULL, segments, err };
	if (ffs_json_set(meta, "segments", result.entries, err) &&
	    ffs_json_set(meta, "opstamp", json_object_new_uint64(next_opstamp(transaction, base)), err)) {
		change_segments(base, changes, count, &result);
		for (size_t i = 0; i < count; i++)
			if (!changes[i].old.id[0])
				append(&result, &changes[i].next, new_entry(&changes[i].next));
	}
	size_t total = FFS_ITEM_COUNT(segments, struct ffs_segment_meta);
	if (ffs_ok(err) && base && total > base->segment_count)
		ffs_index_has_room(transaction->workspace.index, base, total - base->segment_count, err);
	if (ffs_buffer_ok(segments, err) && ffs_ok(err))
		return meta;
	json_object_put(meta);
	return NULL;
}
