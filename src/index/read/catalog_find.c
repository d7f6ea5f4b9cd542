/* Finds a column or a field by its name: guesses the key, and takes it if it is there and has that name. */
#include <stdlib.h>

#include "codec/text/name.h"
#include "format/terms/term_key.h"
#include "index/read/catalog_paths.h"
#include "index/read/prefetch.h"
#include "index/read/shelf.h"

struct ffs_opened_columns {
	struct ffs_column_set set;
	unsigned closings;                 /* of the segment; the set is good until the next */
	struct ffs_opened_columns *before; /* another thread may still be looking at its `closings` */
};

struct lookup {
	const struct ffs_searcher *searcher;
	struct ffs_bytes name;
	struct ffs_buffer text; /* what the name stands for, dots and all */
	bool whole;             /* false if the name was cut, and `text` is only the start */
	struct ffs_buffer scratch;
	struct ffs_named *found;
	struct ffs_error damage, *err;
};

static void keep(struct lookup *l, struct ffs_bytes key, const struct ffs_field *field)
{
	struct ffs_named *named = ffs_alloc(1, sizeof(*named) + l->name.len + key.len, l->err);
	if (!named)
		return;
	uint8_t *text = memcpy(named + 1, l->name.data, l->name.len);
	if (key.len)
		memcpy(text + l->name.len, key.data, key.len);
	*named = (struct ffs_named){ ffs_bytes_at(text, l->name.len),
				     ffs_bytes_at(text + l->name.len, key.len), field,
				     .searcher = l->searcher };
	l->found = named;
}

static bool is_asked_for(const struct lookup *l, const struct ffs_buffer *name)
{
	return ffs_buffer_ok(name, l->err) && ffs_bytes_equal(ffs_buffer_bytes(name), l->name);
}

static bool goes_on(const struct lookup *l)
{
	return !l->found && ffs_ok(l->err);
}

/* Whether the name can be the field's own, or one of its paths. */
static bool may_be_of(const struct lookup *l, const struct ffs_field *field)
{
	struct ffs_bytes text = ffs_buffer_bytes(&l->text), own = ffs_bytes_of(field->name);
	return ffs_bytes_start_with(text, own) || (!l->whole && ffs_bytes_start_with(own, text));
}

/* Appends the key of dotted parts. The last is taken from l->text, since only a whole name shows its cut. */
static void add_parts(const struct lookup *l, size_t from, struct ffs_buffer *key)
{
	struct ffs_buffer before = { 0 };
	for (size_t at = from; at < l->name.len; at++) {
		if (l->name.data[at] != '.')
			continue;
		ffs_name_decode(ffs_bytes_at(l->name.data + from, at - from), key);
		ffs_buffer_add_byte(key, FFS_PATH_SEPARATOR);
		from = at + 1;
	}
	ffs_name_decode(ffs_bytes_at(l->name.data, from), &before);
	if (before.len < l->text.len)
		ffs_buffer_add_bytes(key, ffs_bytes_after(ffs_buffer_bytes(&l->text), before.len));
	key->failed |= before.failed;
	ffs_buffer_free(&before);
}

static void search_segment(struct lookup *l, const struct ffs_field *field, size_t segment_ord,
			   struct ffs_bytes prefix)
{
	struct ffs_path_walk walk = { l->searcher, field, segment_ord, 1 };
	struct ffs_error failure;
	ffs_error_clear(&failure);
	bool ok = ffs_path_walk_start(&walk, prefix, &l->damage, &failure);
	while (ok && walk.valid && !is_asked_for(l, &walk.name))
		ok = ffs_path_walk_next(&walk, &failure);
	struct ffs_bytes key = ffs_buffer_bytes(&walk.key);
	if (walk.valid && !l->found)
		keep(l, key, field ? field : ffs_column_field(l->searcher, key));
	if (walk.valid && l->found)
		l->found->types |= walk.types;
	ffs_pass_over(&failure, &l->damage, l->err);
	ffs_path_walk_free(&walk);
}

/* For the key that `key` holds, or starts. A column's types may be spread over all segments. */
static void search_segments(struct lookup *l, const struct ffs_field *field, struct ffs_buffer *key)
{
	ffs_buffer_add(key, "", l->whole);
	ffs_buffer_ok(key, l->err);
	size_t count = l->searcher->count;
	/* A path that exists is most likely in the newest split, which was opened anyway. */
	if (field && l->searcher->commit->deferred && ffs_ok(l->err))
		search_segment(l, field, count - 1, ffs_buffer_bytes(key));
	if (!l->found && ffs_ok(l->err))
		ffs_prefetch_paths(l->searcher, field, ffs_buffer_bytes(key), l->err);
	for (size_t i = 0; i < count && ffs_ok(l->err) && !(field && l->found); i++)
		search_segment(l, field, i, ffs_buffer_bytes(key));
}

static void find_schema_column(struct lookup *l)
{
	const struct ffs_schema *schema = l->searcher->schema;
	for (uint32_t id = 0; id < schema->count && goes_on(l); id++) {
		const struct ffs_field *field = &schema->fields[id];
		if (!field->fast || ffs_field_column_type(field) >= FFS_COLUMN_TYPES || !may_be_of(l, field))
			continue;
		struct ffs_bytes key = ffs_bytes_of(field->name);
		ffs_name_column(l->searcher, key, &l->scratch);
		if (is_asked_for(l, &l->scratch))
			keep(l, key, ffs_column_field(l->searcher, key));
	}
	if (l->found)
		l->found->types = ffs_schema_column_types(l->searcher, l->found->key);
}

/* Beyond the schema's columns only a JSON field has any, and to make sure of that would open every split. */
static bool is_worth_a_search(const struct ffs_searcher *searcher, struct ffs_bytes root)
{
	const struct ffs_schema *schema = searcher->schema;
	for (uint32_t id = 0; searcher->commit->deferred && id < schema->count; id++)
		if (schema->fields[id].fast && schema->fields[id].type == FFS_JSON &&
		    ffs_bytes_equal(root, ffs_bytes_of(schema->fields[id].name)))
			return true;
	return !searcher->commit->deferred;
}

/* A dot ends the field's name or is part of it, so each is tried. */
static void find_segments_column(struct lookup *l)
{
	struct ffs_buffer key = { 0 };
	for (size_t root = 0; root <= l->name.len && goes_on(l); root++) {
		if (root < l->name.len && l->name.data[root] != '.')
			continue;
		key.len = 0;
		ffs_name_decode(ffs_bytes_at(l->name.data, root), &key);
		if (root < l->name.len) {
			ffs_buffer_add_byte(&key, FFS_PATH_SEPARATOR);
			add_parts(l, root + 1, &key);
		}
		ffs_name_column(l->searcher, ffs_buffer_bytes(&key), &l->scratch);
		if (!l->whole || (is_asked_for(l, &l->scratch) &&
				  is_worth_a_search(l->searcher, ffs_column_root(ffs_buffer_bytes(&key)))))
			search_segments(l, NULL, &key);
	}
	ffs_buffer_ok(&key, l->err);
	ffs_buffer_free(&key);
}

/* Both of these have the field's own name in l->scratch. */
static bool follows_root(const struct lookup *l)
{
	return ffs_bytes_start_with(l->name, ffs_buffer_bytes(&l->scratch)) && l->scratch.len < l->name.len &&
	       l->name.data[l->scratch.len] == '.';
}

static void find_path(struct lookup *l, const struct ffs_field *field)
{
	struct ffs_buffer key = { 0 };
	bool follows = follows_root(l);
	if (follows)
		add_parts(l, l->scratch.len + 1, &key);
	if (follows || !l->whole)
		search_segments(l, field, &key);
	ffs_buffer_free(&key);
}

static void find_field(struct lookup *l)
{
	const struct ffs_schema *schema = l->searcher->schema;
	for (uint32_t id = 0; id < schema->count && goes_on(l); id++) {
		const struct ffs_field *field = &schema->fields[id];
		if (!field->indexed || !may_be_of(l, field))
			continue;
		ffs_name_field(l->searcher, field, ffs_bytes_of(""), &l->scratch);
		if (is_asked_for(l, &l->scratch))
			keep(l, ffs_bytes_at("", field->type == FFS_JSON), field);
		else if (field->type == FFS_JSON)
			find_path(l, field);
	}
	if (!l->found || l->found->field->type == FFS_UNKNOWN)
		ffs_note_hidden_fields(l->searcher, &l->damage, l->err);
}

/* The first path below the name stands for it. */
static void find_object(struct lookup *l)
{
	const struct ffs_schema *schema = l->searcher->schema;
	struct ffs_buffer key = { 0 };
	for (uint32_t id = 0; id < schema->count && l->whole && goes_on(l); id++) {
		const struct ffs_field *field = &schema->fields[id];
		if (field->type != FFS_JSON || !field->indexed || !may_be_of(l, field))
			continue;
		ffs_name_field(l->searcher, field, ffs_bytes_of(""), &l->scratch);
		if (!ffs_buffer_ok(&l->scratch, l->err) || !follows_root(l))
			continue;
		key.len = 0;
		add_parts(l, l->scratch.len + 1, &key);
		ffs_buffer_add_byte(&key, FFS_PATH_SEPARATOR);
		struct ffs_path_walk walk = { l->searcher, field, 0, l->searcher->count };
		if (ffs_buffer_ok(&key, l->err) &&
		    ffs_path_walk_start(&walk, ffs_buffer_bytes(&key), &l->damage, l->err) && walk.valid) {
			key.data[key.len - 1] = FFS_PATH_END;
			keep(l, ffs_buffer_bytes(&key), field);
		}
		ffs_path_walk_free(&walk);
	}
	ffs_buffer_free(&key);
}

static void find_column(struct lookup *l)
{
	find_schema_column(l);
	if (goes_on(l) && !ffs_schema_names_columns(l->searcher))
		find_segments_column(l);
	if (l->found)
		l->found->opened = ffs_alloc(l->searcher->count, sizeof(*l->found->opened), l->err);
}

static struct ffs_named *look_up(const struct ffs_searcher *searcher, struct ffs_bytes name,
				 void (*find)(struct lookup *l), struct ffs_error *err)
{
	struct lookup l = { .searcher = searcher, .name = name, .err = err };
	l.whole = ffs_name_decode(name, &l.text);
	if (name.len && ffs_buffer_ok(&l.text, err))
		find(&l);
	ffs_buffer_free(&l.text);
	ffs_buffer_free(&l.scratch);
	/* Damage may also be what hides a field's type. */
	if (!l.found || (l.found->field && l.found->field->type == FFS_UNKNOWN))
		ffs_error_merge(err, &l.damage);
	if (!l.found)
		ffs_error_set(err, FFS_NOT_FOUND, "no such column or field: %.*s", (int)name.len,
			      name.len ? (const char *)name.data : "");
	if (ffs_ok(err))
		return l.found;
	ffs_named_free(l.found);
	return NULL;
}

struct ffs_named *ffs_find_column(const struct ffs_searcher *searcher, struct ffs_bytes name,
				  struct ffs_error *err)
{
	return look_up(searcher, name, find_column, err);
}

struct ffs_named *ffs_find_field(const struct ffs_searcher *searcher, struct ffs_bytes name,
				 struct ffs_error *err)
{
	return look_up(searcher, name, find_field, err);
}

static void find_field_or_object(struct lookup *l)
{
	find_field(l);
	find_object(l);
}

struct ffs_named *ffs_find_field_or_object(const struct ffs_searcher *searcher, struct ffs_bytes name,
					   struct ffs_error *err)
{
	return look_up(searcher, name, find_field_or_object, err);
}

static void free_opened(struct ffs_opened_columns *opened)
{
	for (struct ffs_opened_columns *before; opened; opened = before) {
		before = opened->before;
		ffs_column_set_free(&opened->set);
		free(opened);
	}
}

static void open_columns_ahead(const void *named, size_t segment_ord, struct ffs_error *err)
{
	struct ffs_column_set set;
	ffs_named_columns(named, segment_ord, &set, err);
}

bool ffs_named_columns(const struct ffs_named *named, size_t segment_ord, struct ffs_column_set *set,
		       struct ffs_error *err)
{
	struct ffs_segment *segment = named->searcher->readers[segment_ord].segment;
	set->count = 0;
	if (!ffs_segment_open(segment, err))
		return false;
	struct ffs_opened_columns *opened = named->opened[segment_ord];
	if (!opened || opened->closings != ffs_segment_closings(segment)) {
		struct ffs_opened_columns *ours = ffs_alloc(1, sizeof(*ours), err);
		if (!ours || !ffs_segment_open_columns(segment, named->key, &ours->set, err)) {
			free(ours);
			return false;
		}
		ours->closings = ffs_segment_closings(segment);
		ours->before = opened;
		if (atomic_compare_exchange_strong(&named->opened[segment_ord], &opened, ours)) {
			opened = ours;
		} else {
			ours->before = NULL;
			free_opened(ours);
		}
		if (!ffs_prefetch_next(named->searcher, segment_ord, open_columns_ahead, named, err))
			return false;
	}
	*set = opened->set;
	return true;
}

void ffs_named_free(struct ffs_named *named)
{
	if (!named)
		return;
	for (size_t i = 0; named->opened && i < named->searcher->count; i++)
		free_opened(named->opened[i]);
	free(named->opened);
	free(named);
}
