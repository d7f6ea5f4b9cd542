/*
 * Fields without a schema. Positions, or keys that are not all 8 or all 16 bytes, rule out numbers and
 * addresses, so such keys are shown as they are. Keys of those lengths could mean several things, and stay
 * unknown. The postings reader tells by itself whether a term has frequencies.
 */
#include <stdio.h>
#include <stdlib.h>

#include "format/terms/term_key.h"
#include "format/terms/termdict.h"
#include "index/source/inventory.h"
#include "index/source/loaders.h"

#define KEYS_SAMPLED 256

struct evidence {
	bool indexed, positions, fieldnorms;
	uint64_t keys, keys_of_8, keys_of_16, json_keys;
};

static void sample_keys(struct ffs_slice section, struct evidence *field, struct ffs_error *err)
{
	struct ffs_error left_for_readers = { 0 };
	struct ffs_termdict dict;
	struct ffs_term_cursor cursor;
	if (!ffs_termdict_open(section, &dict, &left_for_readers)) {
		ffs_keep_shortage(err, &left_for_readers);
		return;
	}
	ffs_term_cursor_init(&cursor, &dict);
	for (uint64_t ordinal = 0;
	     ordinal < dict.count && ffs_term_cursor_seek_ordinal(&cursor, ordinal, &left_for_readers);
	     ordinal += ffs_div_ceil(dict.count, KEYS_SAMPLED)) {
		struct ffs_bytes key = cursor.key;
		const uint8_t *path_end = key.len ? memchr(key.data, FFS_PATH_END, key.len) : NULL;
		struct ffs_value value;
		struct ffs_term_info info;
		field->positions |=
			ffs_term_cursor_info(&cursor, &info, &left_for_readers) && info.positions_end;
		field->keys++;
		field->keys_of_8 += key.len == 8;
		field->keys_of_16 += key.len == 16;
		field->json_keys +=
			path_end &&
			ffs_json_term_read(ffs_bytes_after(key, (size_t)(path_end - key.data) + 1), &value);
	}
	ffs_term_cursor_free(&cursor);
	ffs_keep_shortage(err, &left_for_readers);
}

/* Returns one more than the highest field seen. */
static size_t gather(struct ffs_segment *segment, enum ffs_component component, struct evidence *fields,
		     struct ffs_error *err)
{
	struct ffs_error left_for_readers = { 0 };
	const struct ffs_composite *composite = ffs_segment_composite(segment, component, &left_for_readers);
	ffs_keep_shortage(err, &left_for_readers);
	size_t count = 0;
	for (size_t i = 0;
	     composite && i < composite->count && composite->sections[i].field < FFS_MAX_INFERRED_FIELDS;
	     i++) {
		const struct ffs_section *section = &composite->sections[i];
		struct evidence *field = &fields[section->field];
		count = section->field + 1;
		field->indexed = true;
		field->fieldnorms |= component == FFS_FIELDNORM;
		if (component == FFS_TERM)
			sample_keys(section->bytes, field, err);
	}
	return count;
}

static struct json_object *describe(size_t id, const struct evidence *field, struct ffs_error *err)
{
	bool fixed_width =
		!field->positions && (field->keys == field->keys_of_8 || field->keys == field->keys_of_16);
	bool json = field->keys && field->json_keys == field->keys && !field->fieldnorms;
	const char *fieldnorms = field->fieldnorms ? "true" : "false";
	char text[256];
	if (fixed_width)
		snprintf(text, sizeof(text),
			 "{\"name\":\"field%zu\",\"type\":\"unknown\",\"options\":{\"indexed\":%s,"
			 "\"fieldnorms\":%s}}",
			 id, field->indexed ? "true" : "false", fieldnorms);
	else
		snprintf(text, sizeof(text),
			 "{\"name\":\"field%zu\",\"type\":\"%s\",\"options\":{\"indexing\":{\"record\":\"%"
			 "s\",\"fieldnorms\":%s,\"tokenizer\":\"unknown\"}}}",
			 id, json ? "json_object" : "text", field->positions ? "position" : "freq",
			 fieldnorms);
	return ffs_json_parse((struct ffs_slice){ (const uint8_t *)text, strlen(text), NULL }, err);
}

struct json_object *ffs_infer_fields(const struct ffs_searcher *searcher, struct ffs_error *err)
{
	struct evidence *fields = ffs_alloc(FFS_MAX_INFERRED_FIELDS, sizeof(*fields), err);
	struct json_object *array = fields ? json_object_new_array() : NULL;
	size_t count = 0;
	for (size_t i = 0; array && i < searcher->count; i++) {
		for (enum ffs_component component = FFS_TERM; component <= FFS_FIELDNORM; component++) {
			size_t seen = gather(searcher->readers[i].segment, component, fields, err);
			count = FFS_MAX(count, seen);
		}
	}
	for (size_t id = 0; id < count && ffs_ok(err); id++)
		ffs_json_append(array, describe(id, &fields[id], err), err);
	free(fields);
	if (array && ffs_ok(err))
		return array;
	json_object_put(array);
	ffs_error_set(err, FFS_NOMEM, "out of memory");
	return NULL;
}
