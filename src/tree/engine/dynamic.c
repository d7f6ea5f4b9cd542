/* Names that lead into _dynamic, and the warnings that some values of a field lie there or elsewhere. */
#include "tree/engine/dynamic.h"

#include "codec/text/name.h"
#include "format/container/dynamic_field.h"
#include "format/terms/term_key.h"
#include "index/read/inverted.h"
#include "index/read/variants.h"

/* `dot` is how the name's dots are written: they part a path, or belong to one key. */
static struct ffs_named *find_path(const struct ffs_searcher *searcher, struct ffs_bytes name,
				   const char *dot, ffs_find_fn *find, struct ffs_error *err)
{
	struct ffs_buffer path = { 0 };
	struct ffs_error failure = { 0 };
	ffs_buffer_add_string(&path, FFS_DYNAMIC_FIELD ".");
	for (size_t i = 0; i < name.len; i++)
		ffs_buffer_add_bytes(&path, name.data[i] == '.' ? ffs_bytes_of(dot)
								: ffs_bytes_at(name.data + i, 1));
	ffs_name_finish(&path);
	struct ffs_named *named =
		ffs_buffer_ok(&path, err) ? find(searcher, ffs_buffer_bytes(&path), &failure) : NULL;
	if (failure.status != FFS_NOT_FOUND)
		ffs_error_merge(err, &failure);
	ffs_buffer_free(&path);
	return named;
}

static bool names_a_field(const struct ffs_searcher *searcher, struct ffs_bytes name, struct ffs_error *err)
{
	struct ffs_buffer text = { 0 };
	ffs_name_decode(name, &text);
	bool found = ffs_buffer_ok(&text, err) && ffs_schema_find(searcher->schema, ffs_buffer_bytes(&text));
	ffs_buffer_free(&text);
	return found;
}

struct ffs_named *ffs_find_or_alias(const struct ffs_searcher *searcher, struct ffs_bytes name,
				    ffs_find_fn *find, struct ffs_error *err)
{
	struct ffs_error missing = { 0 };
	struct ffs_named *named = find(searcher, name, &missing);
	if (missing.status == FFS_NOT_FOUND && name.len && ffs_dynamic_field(searcher->schema) &&
	    !names_a_field(searcher, name, err) && ffs_ok(err)) {
		named = find_path(searcher, name, ".", find, err);
		if (!named && ffs_ok(err) && memchr(name.data, '.', name.len))
			named = find_path(searcher, name, "%2E", find, err);
	}
	if (!named)
		ffs_error_merge(err, &missing);
	return named;
}

/* The directory of the columns or the field's terms: the keys of both start with a path. */
static struct ffs_termdict paths_of(struct ffs_segment *segment, const struct ffs_field *dynamic,
				    struct ffs_error *err)
{
	struct ffs_inverted inverted;
	if (!dynamic->fast)
		return ffs_inverted_open(&inverted, segment, dynamic, err) ? inverted.terms
									   : (struct ffs_termdict){ 0 };
	const struct ffs_columnar *columnar = ffs_segment_columnar(segment, err);
	return columnar ? ffs_termdict_of_sstable(&columnar->directory) : (struct ffs_termdict){ 0 };
}

/* Damage is left for the reads that need those bytes to report. */
static bool has_path(struct ffs_segment *segment, const struct ffs_field *dynamic, struct ffs_bytes path,
		     struct ffs_error *err)
{
	struct ffs_error failure;
	struct ffs_term_cursor cursor;
	ffs_error_clear(&failure);
	struct ffs_termdict paths = paths_of(segment, dynamic, &failure);
	ffs_term_cursor_init(&cursor, &paths);
	bool found = ffs_term_cursor_seek_key(&cursor, path, &failure) && ffs_term_cursor_valid(&cursor) &&
		     ffs_bytes_start_with(cursor.key, path) && cursor.key.len > path.len &&
		     cursor.key.data[path.len] <= FFS_PATH_SEPARATOR;
	ffs_term_cursor_free(&cursor);
	if (!ffs_ok(&failure) && ffs_is_shortage(&failure))
		ffs_error_merge(err, &failure);
	return found;
}

static bool has_misfits(const struct ffs_searcher *searcher, const struct ffs_field *dynamic,
			const struct ffs_field *field, struct ffs_error *err)
{
	struct ffs_buffer path = { 0 };
	if (dynamic->fast)
		ffs_buffer_printf(&path, "%s%c", dynamic->name, FFS_PATH_SEPARATOR);
	for (const char *at = field->name; *at; at++)
		ffs_buffer_add_byte(&path,
				    *at == '.' && dynamic->expand_dots ? FFS_PATH_SEPARATOR : (uint8_t)*at);
	bool found = false;
	for (size_t i = 0; !found && i < searcher->count && ffs_buffer_ok(&path, err) && ffs_ok(err); i++)
		found = has_path(searcher->readers[i].segment, dynamic, ffs_buffer_bytes(&path), err);
	ffs_buffer_free(&path);
	return found;
}

static void warn_of_variants(const struct ffs_node *node, const struct ffs_field *field)
{
	struct ffs_variants variants = ffs_field_variants(node->searcher, field);
	if (variants.values_differ || (variants.terms_differ && node->named))
		ffs_node_warn(
			node,
			"%s has another type or other options in some splits, whose values may be missing",
			field->name);
	if (variants.unmapped)
		ffs_node_warn(node, "some splits have no field %s; any values of theirs are in %s.%s",
			      field->name, FFS_DYNAMIC_FIELD, field->name);
}

bool ffs_warn_of_missing_values(const struct ffs_node *node, const struct ffs_field *field,
				struct ffs_error *err)
{
	const struct ffs_searcher *searcher = node->searcher;
	const struct ffs_field *dynamic = field ? ffs_dynamic_field(searcher->schema) : NULL;
	if (field)
		warn_of_variants(node, field);
	/* Quickwit's mapper puts nothing of a declared field there, and a look could cost a request. */
	enum ffs_source_kind kind = node->tree->source->kind;
	if (!dynamic || dynamic == field || kind != FFS_SOURCE_INDEX)
		return true;
	/* A search through idx/ opens a file for each term, all of one field. */
	uint64_t place = (searcher->commit->generation + 1) << 32 | field->id;
	if (node->tree->without_misfits == place)
		return true;
	if (has_misfits(searcher, dynamic, field, err))
		ffs_node_warn(node, "some values of %s did not fit the field, and are in %s.%s", field->name,
			      dynamic->name, field->name);
	else if (ffs_ok(err) && searcher == &searcher->commit->all)
		node->tree->without_misfits = place;
	return ffs_ok(err);
}
