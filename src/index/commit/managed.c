/* Keeps .managed.json true, since tantivy collects only the files that it lists. */
#include "index/commit/managed.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "index/build/writer.h"
#include "index/source/loaders.h"
#include "io/files.h"

#define OURS_FILE "segments"
#define LINE_LEN (FFS_SEGMENT_ID_LEN + 1)

/* The first file whose name is not below `name`. */
static size_t lower_bound(const struct ffs_names *files, const char *name)
{
	size_t low = 0;
	for (size_t high = files->count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (strcmp(files->names[middle], name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* `hint` is tried first: a list that fastfs wrote is nearly in order. */
static size_t find(const struct ffs_names *files, const char *name, size_t hint)
{
	size_t at = hint < files->count && strcmp(files->names[hint], name) == 0 ? hint
										 : lower_bound(files, name);
	return at < files->count && strcmp(files->names[at], name) == 0 ? at : files->count;
}

static bool mark_listed(struct ffs_managed *managed, struct ffs_bytes text, struct ffs_error *err)
{
	struct ffs_origin origin = { FFS_MANAGED_FILE, text.data, 0 };
	struct json_object *list = ffs_json_parse((struct ffs_slice){ text.data, text.len, &origin }, err);
	bool sound = json_object_is_type(list, json_type_array);
	for (size_t i = 0, at = 0; sound && i < json_object_array_length(list); i++) {
		struct json_object *entry = json_object_array_get_idx(list, i);
		sound = json_object_is_type(entry, json_type_string);
		if (sound) {
			at = find(&managed->files, json_object_get_string(entry), at + 1);
			managed->listed[at] = true;
		}
	}
	json_object_put(list);
	return sound || ffs_fail(err, FFS_CORRUPT, FFS_MANAGED_FILE ": it is not a list of file names");
}

bool ffs_managed_read(struct ffs_managed *managed, int index, const struct ffs_buffer *text, bool mend,
		      struct ffs_error *err)
{
	struct ffs_error broken = { 0 };
	if (ffs_names_read(index, &managed->files, err))
		managed->listed = ffs_alloc(managed->files.count + 1, sizeof(bool), err);
	if (managed->listed && text && !mark_listed(managed, ffs_buffer_bytes(text), &broken) &&
	    !(mend && broken.status == FFS_CORRUPT))
		ffs_error_merge(err, &broken);
	return ffs_ok(err);
}

/* Whether the segment has any file left. */
static bool add_unlisted(const struct ffs_managed *managed, const char *id, struct ffs_buffer *names)
{
	const struct ffs_names *files = &managed->files;
	size_t first = lower_bound(files, id), at = first;
	for (; at < files->count && strncmp(files->names[at], id, FFS_SEGMENT_ID_LEN) == 0; at++)
		if (!managed->listed[at] && ffs_is_segment_file(files->names[at]))
			ffs_buffer_add(names, files->names[at], strlen(files->names[at]) + 1);
	return at > first;
}

static void read_ours(int index, struct ffs_buffer *lines)
{
	struct ffs_error ignored = { 0 };
	int state = ffs_folder_open(index, FFS_STATE_FOLDER, false, &ignored);
	if (state >= 0)
		ffs_read_file(state, OURS_FILE, FFS_MAX_META_BYTES, lines, NULL, &ignored);
	ffs_close(state);
}

static int compare_ids(const void *a, const void *b)
{
	return memcmp(a, b, FFS_SEGMENT_ID_LEN);
}

bool ffs_managed_all_ours(int index, const struct ffs_meta *meta)
{
	struct ffs_buffer lines = { 0 };
	read_ours(index, &lines);
	size_t count = lines.len / LINE_LEN, found = 0;
	if (count)
		qsort(lines.data, count, LINE_LEN, compare_ids);
	while (count && found < meta->segment_count &&
	       bsearch(meta->segments[found].id, lines.data, count, LINE_LEN, compare_ids))
		found++;
	ffs_buffer_free(&lines);
	return found == meta->segment_count;
}

void ffs_managed_find_forgotten(struct ffs_managed *managed, int index, const struct ffs_live *before,
				struct ffs_buffer *unwanted)
{
	struct ffs_error ignored = { 0 };
	struct ffs_buffer lines = { 0 }, names = { 0 };
	read_ours(index, &lines);
	for (size_t at = 0; at + LINE_LEN <= lines.len; at += LINE_LEN) {
		char id[LINE_LEN] = { 0 };
		memcpy(id, lines.data + at, FFS_SEGMENT_ID_LEN);
		if (ffs_is_id(id) && (ffs_live_find(before, id) || add_unlisted(managed, id, &names)))
			ffs_buffer_add(&managed->ours, lines.data + at, LINE_LEN);
	}
	/* Beside a missing live file, they may be the only copy of its rows. */
	char missing[FFS_FILE_NAME_SIZE];
	if (unwanted && names.len && !names.failed &&
	    ffs_live_find_missing(before, index, missing, &ignored) && !missing[0])
		ffs_buffer_add_bytes(unwanted, ffs_buffer_bytes(&names));
	ffs_buffer_free(&lines);
	ffs_buffer_free(&names);
}

void ffs_managed_remember(struct ffs_managed *managed, const struct ffs_transaction *transaction)
{
	const struct ffs_change *changes = FFS_ITEMS(&transaction->changes, struct ffs_change);
	for (size_t i = 0; i < FFS_ITEM_COUNT(&transaction->changes, struct ffs_change); i++)
		if (changes[i].next.id[0] && strcmp(changes[i].next.id, changes[i].old.id) != 0)
			ffs_buffer_printf(&managed->ours, "%s\n", changes[i].next.id);
	struct ffs_error ignored = { 0 };
	int state = ffs_folder_open(transaction->workspace.index, FFS_STATE_FOLDER, false, &ignored);
	int file = state < 0 || !managed->ours.len ? -1 : ffs_folder_shared_file(state, OURS_FILE, &ignored);
	if (file >= 0 && ffs_write_at(file, ffs_buffer_bytes(&managed->ours), 0, OURS_FILE, &ignored) &&
	    ftruncate(file, (off_t)managed->ours.len) != 0)
		unlinkat(state, OURS_FILE, 0);
	ffs_close(file);
	ffs_close(state);
}

struct json_object *ffs_managed_list(const struct ffs_managed *managed, const struct ffs_live *live,
				     const struct ffs_transaction *transaction, struct ffs_error *err)
{
	const struct ffs_names *files = &managed->files;
	struct json_object *list = json_object_new_array();
	ffs_json_append(list, json_object_new_string(FFS_META_FILE), err);
	for (size_t i = 0; i < files->count; i++)
		if (managed->listed[i]
			    ? strcmp(files->names[i], FFS_META_FILE) != 0
			    : ffs_live_needs(live, files->names[i]) && ffs_is_component_file(files->names[i]))
			ffs_json_append(list, json_object_new_string(files->names[i]), err);
	const struct ffs_change *changes = FFS_ITEMS(&transaction->changes, struct ffs_change);
	for (size_t i = 0; i < FFS_ITEM_COUNT(&transaction->changes, struct ffs_change) * FFS_COMPONENTS;
	     i++) {
		char name[FFS_FILE_NAME_SIZE];
		ffs_change_new_file(&changes[i / FFS_COMPONENTS], i % FFS_COMPONENTS, name);
		if (name[0] && find(files, name, 0) == files->count)
			ffs_json_append(list, json_object_new_string(name), err);
	}
	if (ffs_ok(err))
		return list;
	json_object_put(list);
	return NULL;
}

void ffs_managed_free(struct ffs_managed *managed)
{
	ffs_names_free(&managed->files);
	free(managed->listed);
	ffs_buffer_free(&managed->ours);
	*managed = (struct ffs_managed){ 0 };
}
