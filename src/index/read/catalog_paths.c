/* Walks the distinct columns or JSON paths of several segments, in the order of their keys. */
#include "index/read/catalog_paths.h"

#include <stdlib.h>

#include "format/terms/term_key.h"
#include "index/read/inverted.h"
#include "index/read/prefetch.h"

bool ffs_schema_names_columns(const struct ffs_searcher *searcher)
{
	for (uint32_t id = 0; id < searcher->schema->count; id++)
		if (searcher->schema->fields[id].fast && searcher->schema->fields[id].type == FFS_JSON)
			return false;
	return !searcher->commit->schemaless;
}

unsigned ffs_schema_column_types(const struct ffs_searcher *searcher, struct ffs_bytes column)
{
	const struct ffs_schema *schema = searcher->schema;
	const struct ffs_field *named = ffs_schema_find(schema, column);
	unsigned types = 0;
	/* Splits may give one name several types. */
	for (uint32_t id = 0; named && id < schema->count; id++) {
		const struct ffs_field *field = &schema->fields[id];
		if (field->fast && ffs_field_column_type(field) < FFS_COLUMN_TYPES &&
		    strcmp(field->name, named->name) == 0)
			types |= 1U << ffs_field_column_type(field);
	}
	return types;
}

bool ffs_note_hidden_fields(const struct ffs_searcher *searcher, struct ffs_error *damage,
			    struct ffs_error *err)
{
	for (size_t i = 0; searcher->commit->schemaless && ffs_ok(err) && i < searcher->count; i++) {
		struct ffs_error failure = { 0 };
		if (searcher->readers[i].segment->files[FFS_TERM].name[0])
			ffs_segment_composite(searcher->readers[i].segment, FFS_TERM, &failure);
		ffs_pass_over(&failure, damage, err);
	}
	return ffs_ok(err);
}

static struct ffs_termdict dictionary_of(const struct ffs_path_walk *walk, struct ffs_segment *segment,
					 struct ffs_error *err)
{
	struct ffs_inverted inverted;
	if (walk->field)
		return ffs_inverted_open(&inverted, segment, walk->field, err) ? inverted.terms
									       : (struct ffs_termdict){ 0 };
	const struct ffs_columnar *columnar = ffs_segment_columnar(segment, err);
	return columnar ? ffs_termdict_of_sstable(&columnar->directory) : (struct ffs_termdict){ 0 };
}

struct seeking {
	struct ffs_path_walk walk;
	struct ffs_bytes prefix;
};

static void seek_in(const void *context, size_t segment_ord, struct ffs_error *err)
{
	const struct seeking *s = context;
	struct ffs_termdict dict =
		dictionary_of(&s->walk, s->walk.searcher->readers[segment_ord].segment, err);
	struct ffs_term_cursor cursor;
	ffs_term_cursor_init(&cursor, &dict);
	if (dict.count)
		ffs_term_cursor_seek_key(&cursor, s->prefix, err);
	ffs_term_cursor_free(&cursor);
}

bool ffs_prefetch_paths(const struct ffs_searcher *searcher, const struct ffs_field *field,
			struct ffs_bytes prefix, struct ffs_error *err)
{
	return ffs_prefetch(searcher, seek_in, &(struct seeking){ { searcher, field }, prefix }, err);
}

bool ffs_path_walk_start(struct ffs_path_walk *walk, struct ffs_bytes prefix, struct ffs_error *damage,
			 struct ffs_error *err)
{
	struct ffs_termdict *dicts = ffs_alloc(walk->count, sizeof(*dicts), err);
	if (ffs_ok(err) && walk->count > 1)
		ffs_prefetch_paths(walk->searcher, walk->field, prefix, err);
	for (size_t i = 0; ffs_ok(err) && i < walk->count; i++) {
		struct ffs_error failure;
		ffs_error_clear(&failure);
		dicts[i] = dictionary_of(walk, walk->searcher->readers[walk->first + i].segment, &failure);
		ffs_pass_over(&failure, damage, err);
	}
	bool ok = ffs_ok(err) && ffs_term_merge_init(&walk->merge, dicts, walk->count, prefix, err);
	free(dicts);
	return ok && ffs_term_merge_seek(&walk->merge, prefix, err) && ffs_path_walk_next(walk, err);
}

static struct ffs_slice place_of(const struct ffs_term_merge *merge)
{
	return ffs_termdict_place(&merge->cursors[merge->holders[0]].dict);
}

/* A key of the directory is a column's name, NUL and its type. */
static bool take_column(struct ffs_path_walk *walk, struct ffs_error *err)
{
	struct ffs_term_merge *merge = &walk->merge;
	for (walk->types = 0; merge->holder_count;) {
		struct ffs_bytes key = ffs_buffer_bytes(&merge->key);
		if (key.len < 2 || key.data[key.len - 2])
			return ffs_corrupt(place_of(merge), err, "a column's name has no type");
		uint8_t type = key.data[key.len - 1];
		if (type >= FFS_COLUMN_TYPES)
			return ffs_unsupported(place_of(merge), err, "unknown column type %u", type);
		key.len -= 2;
		if (!walk->types)
			ffs_buffer_add_bytes(&walk->key, key);
		else if (!ffs_bytes_equal(key, ffs_buffer_bytes(&walk->key)))
			break;
		walk->types |= 1U << type;
		if (!ffs_term_merge_next(merge, err))
			return false;
	}
	ffs_name_column(walk->searcher, ffs_buffer_bytes(&walk->key), &walk->name);
	return true;
}

/* Leaps over the path's terms. */
static bool take_path(struct ffs_path_walk *walk, struct ffs_error *err)
{
	struct ffs_term_merge *merge = &walk->merge;
	const uint8_t *end = merge->key.len ? memchr(merge->key.data, FFS_PATH_END, merge->key.len) : NULL;
	if (!end)
		return ffs_corrupt(place_of(merge), err, "a JSON term has no path");
	ffs_buffer_add(&walk->key, merge->key.data, (size_t)(end - merge->key.data) + 1);
	if (!ffs_buffer_ok(&walk->key, err))
		return false;
	walk->key.data[walk->key.len - 1] = FFS_PATH_END + 1;
	bool ok = ffs_term_merge_skip_to(merge, ffs_buffer_bytes(&walk->key), err);
	walk->key.data[walk->key.len - 1] = FFS_PATH_END;
	ffs_name_field(walk->searcher, walk->field, ffs_buffer_bytes(&walk->key), &walk->name);
	return ok;
}

bool ffs_path_walk_next(struct ffs_path_walk *walk, struct ffs_error *err)
{
	walk->key.len = 0;
	walk->valid = walk->merge.holder_count && (walk->field ? take_path : take_column)(walk, err) &&
		      ffs_buffer_ok(&walk->key, err) && ffs_buffer_ok(&walk->name, err);
	return ffs_ok(err);
}

void ffs_path_walk_free(struct ffs_path_walk *walk)
{
	ffs_term_merge_free(&walk->merge);
	ffs_buffer_free(&walk->key);
	ffs_buffer_free(&walk->name);
}
