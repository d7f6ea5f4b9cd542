/* Lists the columns or the fields of a searcher, sorting a batch of names at a time. */
#include <stdlib.h>

#include "index/read/catalog_paths.h"

#define BATCH_NAMES 16384

struct ffs_name_list {
	const struct ffs_searcher *searcher;
	bool of_fields;
	uint32_t next_field; /* to look at for a walk of its paths */
	struct ffs_path_walk walk;
	struct ffs_buffer text;   /* the batch: each name and a NUL */
	struct ffs_buffer starts; /* size_t: where they are in `text` */
	size_t given;
	struct ffs_error damage;
};

static size_t batch_size(const struct ffs_name_list *list)
{
	return FFS_ITEM_COUNT(&list->starts, size_t);
}

static const char *name_at(const struct ffs_name_list *list, size_t index)
{
	return (const char *)list->text.data + FFS_ITEMS(&list->starts, size_t)[index];
}

static void add_name(struct ffs_name_list *list, const struct ffs_buffer *name)
{
	ffs_buffer_add(&list->starts, &list->text.len, sizeof(size_t));
	ffs_buffer_add_bytes(&list->text, ffs_buffer_bytes(name));
	ffs_buffer_add_byte(&list->text, 0);
	list->text.failed |= name->failed;
}

static void add_schema_names(struct ffs_name_list *list)
{
	const struct ffs_schema *schema = list->searcher->schema;
	struct ffs_buffer name = { 0 };
	for (uint32_t id = 0; id < schema->count; id++) {
		const struct ffs_field *field = &schema->fields[id];
		if (list->of_fields && field->indexed)
			ffs_name_field(list->searcher, field, ffs_bytes_of(""), &name);
		else if (!list->of_fields && field->fast && ffs_field_column_type(field) < FFS_COLUMN_TYPES)
			ffs_name_column(list->searcher, ffs_bytes_of(field->name), &name);
		else
			continue;
		add_name(list, &name);
	}
	ffs_buffer_free(&name);
}

static bool start_walk(struct ffs_name_list *list, const struct ffs_field *field, struct ffs_error *err)
{
	struct ffs_error failure = { 0 };
	ffs_path_walk_free(&list->walk);
	list->walk = (struct ffs_path_walk){ list->searcher, field, 0, list->searcher->count };
	ffs_path_walk_start(&list->walk, ffs_bytes_of(""), &list->damage, &failure);
	return ffs_pass_over(&failure, &list->damage, err);
}

/* Goes on to the next JSON field when one has no more paths. */
static bool has_path(struct ffs_name_list *list, struct ffs_error *err)
{
	const struct ffs_schema *schema = list->searcher->schema;
	while (!list->walk.valid && list->of_fields && list->next_field < schema->count) {
		const struct ffs_field *field = &schema->fields[list->next_field++];
		if (field->indexed && field->type == FFS_JSON && !start_walk(list, field, err))
			return false;
	}
	return list->walk.valid;
}

static int by_name(const void *a, const void *b, void *text)
{
	return strcmp((const char *)text + *(const size_t *)a, (const char *)text + *(const size_t *)b);
}

static bool fill_batch(struct ffs_name_list *list, struct ffs_error *err)
{
	struct ffs_path_walk *walk = &list->walk;
	struct ffs_error failure = { 0 };
	for (size_t added = 0; added < BATCH_NAMES && has_path(list, err); added++) {
		/* The schema gave those without a path. */
		if (list->of_fields ? walk->key.len > 1
				    : !ffs_schema_column_types(list->searcher, ffs_buffer_bytes(&walk->key)))
			add_name(list, &walk->name);
		ffs_error_clear(&failure);
		ffs_path_walk_next(walk, &failure);
		if (!ffs_pass_over(&failure, &list->damage, err))
			return false;
	}
	if (!ffs_buffer_ok(&list->text, err) || !ffs_buffer_ok(&list->starts, err))
		return false;
	if (batch_size(list))
		qsort_r(list->starts.data, batch_size(list), sizeof(size_t), by_name, list->text.data);
	return ffs_ok(err);
}

static struct ffs_name_list *new_list(const struct ffs_searcher *searcher, bool of_fields,
				      struct ffs_error *err)
{
	struct ffs_name_list *list = ffs_alloc(1, sizeof(*list), err);
	if (!list)
		return NULL;
	list->searcher = searcher;
	list->of_fields = of_fields;
	add_schema_names(list);
	bool ok = of_fields ? ffs_note_hidden_fields(searcher, &list->damage, err)
			    : ffs_schema_names_columns(searcher) || start_walk(list, NULL, err);
	if (ok && fill_batch(list, err))
		return list;
	ffs_name_list_free(list);
	return NULL;
}

struct ffs_name_list *ffs_list_columns(const struct ffs_searcher *searcher, struct ffs_error *err)
{
	return new_list(searcher, false, err);
}

struct ffs_name_list *ffs_list_fields(const struct ffs_searcher *searcher, struct ffs_error *err)
{
	return new_list(searcher, true, err);
}

bool ffs_name_list_next(struct ffs_name_list *list, struct ffs_buffer *name, struct ffs_error *err)
{
	while (list->given == batch_size(list)) {
		if (!has_path(list, err))
			return ffs_error_merge(err, &list->damage);
		list->given = list->starts.len = list->text.len = 0;
		if (!fill_batch(list, err)) {
			list->starts.len = 0;
			return false;
		}
	}
	const char *next = name_at(list, list->given);
	while (list->given < batch_size(list) && strcmp(name_at(list, list->given), next) == 0)
		list->given++;
	ffs_buffer_add_string(name, next);
	return ffs_buffer_ok(name, err);
}

void ffs_name_list_free(struct ffs_name_list *list)
{
	if (!list)
		return;
	ffs_path_walk_free(&list->walk);
	ffs_buffer_free(&list->text);
	ffs_buffer_free(&list->starts);
	free(list);
}
