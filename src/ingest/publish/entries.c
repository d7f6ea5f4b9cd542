/*
 * A split of fastfs has the node_id "fastfs", and as its source_id "fastfs-" and the digest of its input.
 * Quickwit keeps both when it rewrites the metastore, which it would not do for keys of our own.
 */
#include "ingest/publish/entries.h"

#include <stdio.h>
#include <time.h>

#define NODE_ID "fastfs"
#define SOURCE_PREFIX NODE_ID "-"
#define MAX_ID_BYTES 320

static const char *const state_names[] = { [FFS_SPLIT_PUBLISHED] = "Published",
					   [FFS_SPLIT_STAGED] = "Staged",
					   [FFS_SPLIT_MARKED] = "MarkedForDeletion" };

static bool set_text(struct json_object *object, const char *key, const char *text, struct ffs_error *err)
{
	return ffs_json_set(object, key, json_object_new_string(text), err);
}

static bool set_number(struct json_object *object, const char *key, int64_t number, struct ffs_error *err)
{
	return ffs_json_set(object, key, json_object_new_int64(number), err);
}

/* Returns the member, which `object` owns, or NULL. */
static struct json_object *set_member(struct json_object *object, const char *key, struct json_object *member,
				      struct ffs_error *err)
{
	return ffs_json_set(object, key, member, err) ? member : NULL;
}

static bool set_range(struct json_object *object, const char *key, int64_t start, int64_t end,
		      struct ffs_error *err)
{
	struct json_object *range = set_member(object, key, json_object_new_object(), err);
	return set_number(range, "start", start, err) && set_number(range, "end", end, err);
}

static const char *text_in(struct json_object *object, const char *key)
{
	const char *text = ffs_json_string(object, key);
	return text ? text : "";
}

static bool describe_index(struct json_object *index, const struct ffs_index_config *config, const char *uri,
			   struct ffs_error *err)
{
	char ulid[FFS_ULID_SIZE], uid[MAX_ID_BYTES];
	ffs_ulid_new(ulid);
	snprintf(uid, sizeof(uid), "%s:%s", ffs_index_config_id(config), ulid);
	return set_text(index, "version", ffs_index_config_version(config), err) &&
	       set_text(index, "index_uid", uid, err) &&
	       ffs_json_set(index, "index_config", ffs_index_config_json(config, uri, err), err) &&
	       ffs_json_set(index, "checkpoint", json_object_new_object(), err) &&
	       set_number(index, "create_timestamp", time(NULL), err) &&
	       ffs_json_set(index, "sources", json_object_new_array(), err);
}

struct json_object *ffs_new_metastore(const struct ffs_index_config *config, const char *uri,
				      struct ffs_error *err)
{
	struct json_object *metastore = json_object_new_object();
	if (set_text(metastore, "version", ffs_index_config_version(config), err) &&
	    set_text(set_member(metastore, FFS_OWN_KEY, json_object_new_object(), err), "created_by",
		     PACKAGE_STRING, err) &&
	    describe_index(set_member(metastore, "index", json_object_new_object(), err), config, uri, err) &&
	    ffs_json_set(metastore, "splits", json_object_new_array(), err) &&
	    ffs_json_set(metastore, "delete_tasks", json_object_new_array(), err))
		return metastore;
	json_object_put(metastore);
	return NULL;
}

struct json_object *ffs_config_in(struct json_object *metastore)
{
	return ffs_json_member(ffs_json_member(metastore, "index", json_type_object), "index_config",
			       json_type_object);
}

static size_t length_of(struct json_object *array)
{
	return array ? json_object_array_length(array) : 0;
}

static struct json_object *entries_of(struct json_object *metastore)
{
	return ffs_json_member(metastore, "splits", json_type_array);
}

size_t ffs_entry_count(struct json_object *metastore)
{
	return length_of(entries_of(metastore));
}

struct json_object *ffs_entry_at(struct json_object *metastore, size_t index)
{
	return json_object_array_get_idx(entries_of(metastore), index);
}

/* A delete task is for the rows that were there before it. */
static int64_t last_delete_opstamp(struct json_object *metastore)
{
	struct json_object *tasks = ffs_json_member(metastore, "delete_tasks", json_type_array);
	uint64_t last = 0, opstamp;
	for (size_t i = 0; i < length_of(tasks); i++)
		if (ffs_json_uint(json_object_array_get_idx(tasks, i), "opstamp", INT64_MAX, &opstamp))
			last = FFS_MAX(last, opstamp);
	return (int64_t)last;
}

static bool describe_origin(struct json_object *entry, struct json_object *metastore, const char *content,
			    struct ffs_error *err)
{
	struct json_object *index = ffs_json_member(metastore, "index", json_type_object);
	const char *index_uid = ffs_json_string(index, "index_uid");
	const char *mapping_uid =
		ffs_json_string(ffs_json_member(ffs_config_in(metastore), "doc_mapping", json_type_object),
				"doc_mapping_uid");
	char source[MAX_ID_BYTES];
	snprintf(source, sizeof(source), SOURCE_PREFIX "%s", content);
	if (!index_uid)
		return ffs_fail(err, FFS_CORRUPT, "metastore.json: it has no index_uid");
	return set_text(entry, "index_uid", index_uid, err) &&
	       (!mapping_uid || set_text(entry, "doc_mapping_uid", mapping_uid, err)) &&
	       set_number(entry, "partition_id", 0, err) && set_text(entry, "source_id", source, err) &&
	       set_text(entry, "node_id", NODE_ID, err) &&
	       set_number(entry, "create_timestamp", time(NULL), err) &&
	       set_number(entry, "delete_opstamp", last_delete_opstamp(metastore), err) &&
	       set_number(entry, "num_merge_ops", 0, err) &&
	       /* No node would merge it, and Quickwit applies delete tasks only to mature splits. */
	       set_text(set_member(entry, "maturity", json_object_new_object(), err), "type", "mature", err);
}

static bool describe_rows(struct json_object *entry, const struct ffs_split_facts *facts,
			  struct ffs_error *err)
{
	set_number(entry, "num_docs", (int64_t)facts->docs, err);
	set_number(entry, "uncompressed_docs_size_in_bytes", (int64_t)facts->input_bytes, err);
	set_range(entry, "footer_offsets", (int64_t)facts->footer_start, (int64_t)facts->bytes, err);
	if (facts->has_times)
		set_range(entry, "time_range", facts->first_second, facts->last_second, err);
	else if (json_object_object_add(entry, "time_range", NULL) != 0)
		return ffs_fail_nomem(err);
	struct json_object *tags = set_member(entry, "tags", json_object_new_array(), err);
	for (size_t at = 0; at < facts->tags.len && ffs_ok(err);) {
		const char *tag = (const char *)facts->tags.data + at;
		ffs_json_append(tags, json_object_new_string(tag), err);
		at += strlen(tag) + 1;
	}
	return ffs_ok(err);
}

bool ffs_entry_stage(struct json_object *metastore, const struct ffs_split_facts *facts, const char *content,
		     struct ffs_error *err)
{
	if (!entries_of(metastore))
		return ffs_fail(err, FFS_CORRUPT, "metastore.json: it has no list of splits");
	struct json_object *entry = json_object_new_object();
	return ffs_json_append(entries_of(metastore), entry, err) &&
	       set_text(entry, "version", text_in(metastore, "version"), err) &&
	       set_text(entry, "split_id", facts->id, err) &&
	       ffs_entry_set_state(entry, FFS_SPLIT_STAGED, err) &&
	       describe_origin(entry, metastore, content, err) && describe_rows(entry, facts, err);
}

bool ffs_entries_remove(struct json_object *metastore, bool (*goes)(void *context, struct json_object *entry),
			void *context, struct ffs_error *err)
{
	struct json_object *kept = json_object_new_array();
	for (size_t i = 0; i < ffs_entry_count(metastore) && ffs_ok(err); i++)
		if (!goes(context, ffs_entry_at(metastore, i)))
			ffs_json_append(kept, json_object_get(ffs_entry_at(metastore, i)), err);
	return ffs_json_set(metastore, "splits", kept, err) && ffs_ok(err);
}

const char *ffs_entry_id(struct json_object *entry)
{
	return text_in(entry, "split_id");
}

enum ffs_split_state ffs_entry_state(struct json_object *entry)
{
	enum ffs_split_state state = FFS_SPLIT_MARKED;
	while (state != FFS_SPLIT_UNKNOWN && strcmp(text_in(entry, "split_state"), state_names[state]) != 0)
		state--;
	return state;
}

bool ffs_entry_set_state(struct json_object *entry, enum ffs_split_state state, struct ffs_error *err)
{
	int64_t now = time(NULL);
	return set_text(entry, "split_state", state_names[state], err) &&
	       set_number(entry, "update_timestamp", now, err) &&
	       (state != FFS_SPLIT_PUBLISHED || set_number(entry, "publish_timestamp", now, err));
}

bool ffs_entry_was_published(struct json_object *entry)
{
	return ffs_entry_state(entry) == FFS_SPLIT_PUBLISHED ||
	       ffs_json_member(entry, "publish_timestamp", json_type_int);
}

bool ffs_entry_is_ours(struct json_object *entry, int64_t *staged_at)
{
	struct json_object *created = ffs_json_member(entry, "create_timestamp", json_type_int);
	*staged_at = json_object_get_int64(created);
	return created && strcmp(text_in(entry, "node_id"), NODE_ID) == 0;
}

bool ffs_entry_has_content(struct json_object *entry, const char *content)
{
	const char *source = text_in(entry, "source_id");
	return strncmp(source, SOURCE_PREFIX, strlen(SOURCE_PREFIX)) == 0 &&
	       strcmp(source + strlen(SOURCE_PREFIX), content) == 0;
}
