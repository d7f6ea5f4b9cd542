/* Reads the index that is to get new segments, and decides their style. */
#include "index/commit/target.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "format/terms/term_key.h"
#include "index/commit/managed.h"
#include "index/source/loaders.h"
#include "index/splits/plan.h"

#define DEFAULT_BLOCK_SIZE 16384
#define LARGEST_BLOCK_SIZE (64U << 20)
#define FIRST_RELEASE_OF_TIE_BREAKERS 27
#define ZSTD_WITH_LEVEL "zstd(compression_level="

static bool can_write_field(const struct ffs_field *field, struct ffs_error *err)
{
	if (field->type == FFS_CUSTOM || field->type == FFS_UNKNOWN)
		return ffs_fail(err, FFS_UNSUPPORTED,
				"it is a plugin field, whose files only its plugin can write");
	if (field->fast && strchr(field->name, FFS_PATH_SEPARATOR))
		return ffs_fail(err, FFS_UNSUPPORTED,
				"its name holds the byte 1, which in a column's name starts a JSON path");
	return true;
}

static bool can_write(const struct ffs_schema *schema, struct ffs_error *err)
{
	for (uint32_t i = 0; i < schema->count && ffs_ok(err); i++) {
		const struct ffs_field *field = schema->by_name[i];
		if (i && strcmp(field->name, schema->by_name[i - 1]->name) == 0)
			ffs_error_set(err, FFS_INVALID, "the schema has it twice");
		if (!ffs_ok(err) || !can_write_field(field, err))
			ffs_error_prefix(err, "field \"%s\"", field->name);
	}
	return ffs_ok(err);
}

static bool same_schema(const struct ffs_schema *a, const struct ffs_schema *b, struct ffs_error *err)
{
	const struct ffs_field *other = ffs_schema_difference(a, b);
	return !other ||
	       ffs_fail(err, FFS_INVALID,
			"the index has another schema than these rows were read for, from field \"%s\" on",
			other->name);
}

static bool read_compressor(const char *name, struct ffs_store_settings *store, struct ffs_error *err)
{
	if (ffs_bytes_start_with(ffs_bytes_of(name), ffs_bytes_of(ZSTD_WITH_LEVEL)))
		store->zstd_level = (int)strtol(name + strlen(ZSTD_WITH_LEVEL), NULL, 10);
	if (strcmp(name, "none") == 0)
		store->compressor = FFS_STORE_NONE;
	else if (ffs_bytes_start_with(ffs_bytes_of(name), ffs_bytes_of("zstd")))
		store->compressor = FFS_STORE_ZSTD;
	else if (strcmp(name, "lz4") != 0)
		return ffs_fail(err, FFS_UNSUPPORTED,
				"the index stores documents under \"%s\"; fastfs writes lz4, zstd and none",
				name);
	return true;
}

static bool read_settings(const struct ffs_meta *meta, struct ffs_store_settings *store,
			  struct ffs_error *err)
{
	store->compressor = FFS_STORE_LZ4;
	store->block_size = DEFAULT_BLOCK_SIZE;
	if (!meta)
		return true;
	if (meta->plugin_extensions && json_object_array_length(meta->plugin_extensions))
		return ffs_fail(
			err, FFS_UNSUPPORTED,
			"each segment of the index needs the plugin files %s, which only the plugin "
			"can write",
			json_object_to_json_string_ext(meta->plugin_extensions, JSON_C_TO_STRING_PLAIN));
	struct json_object *settings = json_object_object_get(meta->json, "index_settings");
	uint64_t block_size;
	if (ffs_json_uint(settings, "docstore_blocksize", UINT64_MAX, &block_size))
		store->block_size = FFS_MIN(block_size, LARGEST_BLOCK_SIZE);
	const char *compressor = ffs_json_string(settings, "docstore_compression");
	return !compressor || read_compressor(compressor, store, err);
}

struct json_object *ffs_meta_sorting(const struct ffs_meta *meta)
{
	return meta ? ffs_json_member(json_object_object_get(meta->json, "index_settings"), "sort_by_field",
				      json_type_object)
		    : NULL;
}

static bool is_unsorted(const struct ffs_meta *meta, struct ffs_error *err)
{
	struct json_object *sorting = ffs_meta_sorting(meta);
	return !sorting || ffs_fail(err, FFS_UNSUPPORTED,
				    "the index is sorted by a field (%s), and fastfs does not sort rows",
				    json_object_to_json_string_ext(sorting, JSON_C_TO_STRING_PLAIN));
}

struct ffs_meta *ffs_target_parse(const struct ffs_target *known, const struct ffs_buffer *text,
				  struct ffs_error *err)
{
	if (known && known->meta &&
	    ffs_bytes_equal(ffs_buffer_bytes(&known->meta_text), ffs_buffer_bytes(text)))
		return ffs_meta_retain(known->meta);
	struct ffs_origin origin = { FFS_META_FILE, text->data, 0 };
	return ffs_meta_parse((struct ffs_slice){ text->data, text->len, &origin }, err);
}

bool ffs_target_read_meta(int dir, struct ffs_target *target, struct ffs_error *err)
{
	*target = (struct ffs_target){ 0 };
	if (faccessat(dir, FFS_META_FILE, F_OK, AT_SYMLINK_NOFOLLOW) != 0 && errno == ENOENT)
		return true;
	if (ffs_read_file(dir, FFS_META_FILE, FFS_MAX_META_BYTES, &target->meta_text, NULL, err))
		target->meta = ffs_target_parse(NULL, &target->meta_text, err);
	return target->meta != NULL;
}

/* The first field of which no one format is right for every release, or NULL. */
static const struct ffs_field *field_that_needs_release(const struct ffs_schema *schema)
{
	for (const struct ffs_field *field = schema->fields; field < schema->fields + schema->count; field++)
		if (field->type == FFS_JSON || (field->type == FFS_DATE && field->stored) ||
		    field->fast_tokenizer)
			return field;
	return NULL;
}

static bool has_tie_breaker(const struct ffs_schema *schema)
{
	for (uint32_t id = 0; id < schema->count; id++)
		if (schema->fields[id].type == FFS_TIE_BREAKER)
			return true;
	return false;
}

static bool release_knows(const struct ffs_schema *schema, unsigned minor, struct ffs_error *err)
{
	return minor >= FIRST_RELEASE_OF_TIE_BREAKERS || !has_tie_breaker(schema) ||
	       ffs_fail(err, FFS_INVALID, "the schema has a tie-breaker, which tantivy 0.%u does not know",
			minor);
}

void ffs_style_assume_release(struct ffs_segment_style *style, const struct ffs_schema *schema)
{
	style->dialect.assumed = !has_tie_breaker(schema);
	ffs_style_set_release(style, style->dialect.assumed && !field_that_needs_release(schema)
					     ? FFS_ANY_RELEASE
					     : FFS_NEWEST_DIALECT.release);
}

/* `asked` is a release's minor number, or 0. */
static bool choose_release(struct ffs_target *target, int dir, unsigned asked, struct ffs_error *err)
{
	struct ffs_segment_style *style = &target->style;
	if (target->meta && !ffs_style_learn(style, dir, target->meta, NULL, err))
		return false;
	target->told = style->dialect.release.format != 0;
	if (target->told)
		return !asked || asked == style->dialect.release.minor ||
		       ffs_fail(
			       err, FFS_INVALID,
			       "the index is tantivy 0.%u's, and --release is for a new or empty one; fastfs "
			       "rewrite makes a copy for 0.%u",
			       style->dialect.release.minor, asked);
	unsigned minor = asked || !target->meta
				 ? asked
				 : ffs_release_recall(dir, ffs_buffer_bytes(&target->meta_text));
	if (minor && !release_knows(style->schema, minor, err))
		return false;
	if (!minor && target->meta)
		ffs_style_assume_release(style, style->schema);
	else
		ffs_style_set_release(style,
				      minor ? ffs_published_release(minor) : FFS_NEWEST_DIALECT.release);
	return true;
}

bool ffs_target_read_style(int dir, struct ffs_target *target, struct ffs_error *err)
{
	if (!ffs_target_read_meta(dir, target, err))
		return false;
	if (!target->meta)
		return ffs_fail(err, FFS_NOT_FOUND,
				"the folder has no " FFS_META_FILE
				": it is no index, or a lost one for fastfs repair, or holds splits, which "
				"Quickwit merges itself");
	target->style.schema = &target->meta->schema;
	return read_settings(target->meta, &target->style.store, err) && choose_release(target, dir, 0, err);
}

static bool follow_plan(const struct ffs_split_plan *plan, struct ffs_target *target, struct ffs_error *err)
{
	*target = (struct ffs_target){ .meta = ffs_meta_retain(plan->meta), .told = true };
	target->style.dialect = plan->dialect;
	target->style.chains = plan->chains;
	ffs_style_set_release(&target->style, plan->dialect.release);
	return ffs_target_adopt(target, err);
}

bool ffs_target_read(int dir, const struct ffs_schema *schema, const struct ffs_writer_options *options,
		     struct ffs_target *target, struct ffs_error *err)
{
	if (options->splits)
		return follow_plan(options->splits, target, err);
	if (!ffs_target_read_meta(dir, target, err))
		return false;
	const struct ffs_schema *own = target->style.schema = target->meta ? &target->meta->schema : schema;
	if (!choose_release(target, dir, options->release, err) || !is_unsorted(target->meta, err) ||
	    !read_settings(target->meta, &target->style.store, err) || !can_write(own, err) ||
	    !same_schema(own, schema, err))
		return false;
	if (!target->meta)
		json_object_put(ffs_new_meta(schema, err));
	if (ffs_ok(err))
		target->chains =
			ffs_chains_to_write(dir, target->meta, own, target->style.dialect, options->analyzers,
					    target->meta && ffs_managed_all_ours(dir, target->meta), err);
	target->style.schema = schema;
	target->style.chains = target->chains;
	return ffs_ok(err);
}

bool ffs_target_adopt(struct ffs_target *target, struct ffs_error *err)
{
	struct ffs_segment_style *style = &target->style;
	style->schema = &target->meta->schema;
	return can_write(style->schema, err) &&
	       release_knows(style->schema, style->dialect.release.minor, err) &&
	       read_settings(target->meta, &style->store, err);
}

void ffs_target_free(struct ffs_target *target)
{
	ffs_meta_release(target->meta);
	ffs_buffer_free(&target->meta_text);
	free(target->chains);
}

/* `found` is the dialect of segments that came after the target was read. */
static bool suits(const struct ffs_target *target, struct ffs_dialect found)
{
	struct ffs_dialect own = target->style.dialect;
	if (found.quickwit && !own.quickwit)
		return false;
	if (!found.release.format || ffs_is_any_release(own.release))
		return true;
	if (target->told)
		ffs_dialect_learn(&found, own.release, false);
	return found.release.minor == own.release.minor && found.release.format == own.release.format;
}

bool ffs_target_still_fits(const struct ffs_target *target, int dir, const struct ffs_meta *meta,
			   struct ffs_error *err)
{
	if (meta == target->meta)
		return true;
	if (!meta)
		return ffs_fail(err, FFS_NOT_FOUND, FFS_META_FILE " was removed meanwhile");
	struct ffs_live known = { 0 };
	struct ffs_segment_style found = { 0 };
	bool ok = same_schema(&meta->schema, target->style.schema, err) &&
		  read_settings(meta, &found.store, err) &&
		  (json_object_equal(ffs_meta_sorting(meta), ffs_meta_sorting(target->meta)) ||
		   is_unsorted(meta, err)) &&
		  (!target->meta ||
		   ffs_live_init(&known, target->meta->segments, target->meta->segment_count, err)) &&
		  ffs_style_learn(&found, dir, meta, &known, err);
	free(known.segments);
	return ok &&
	       (suits(target, found.dialect) ||
		ffs_fail(err, FFS_UNSUPPORTED,
			 "another release or build of tantivy wrote to the index meanwhile; try again"));
}

static bool note_missing_file(const struct ffs_target *target, int dir, struct ffs_buffer *notes,
			      struct ffs_error *err)
{
	struct ffs_live live;
	struct ffs_buffer now = { 0 };
	char name[FFS_FILE_NAME_SIZE];
	/* A running tantivy removes files only once a newer meta.json is there. */
	if (ffs_live_init(&live, target->meta->segments, target->meta->segment_count, err) &&
	    ffs_live_find_missing(&live, dir, name, err) && name[0] &&
	    ffs_read_file(dir, FFS_META_FILE, FFS_MAX_META_BYTES, &now, NULL, err) &&
	    ffs_bytes_equal(ffs_buffer_bytes(&now), ffs_buffer_bytes(&target->meta_text)))
		ffs_buffer_printf(notes,
				  "the index lacks %s, a file of a live segment, so tantivy may not open it; "
				  "run fastfs check\n",
				  name);
	free(live.segments);
	ffs_buffer_free(&now);
	return ffs_ok(err);
}

bool ffs_target_notes(const struct ffs_target *target, int dir, struct ffs_buffer *notes,
		      struct ffs_error *err)
{
	if (target->style.dialect.assumed && !ffs_is_any_release(target->style.dialect.release))
		ffs_buffer_printf(
			notes,
			"an empty index does not tell its release of tantivy, and releases differ in how "
			"they keep dates, JSON and columns of several values: the rows are written for 0.%u, "
			"and releases before "
			"0.24 will not open the index; name yours with --release\n",
			target->style.dialect.release.minor);
	return (!target->meta || note_missing_file(target, dir, notes, err)) && ffs_buffer_ok(notes, err);
}

bool ffs_writer_can_write(int dir, const struct ffs_schema *schema, const struct ffs_writer_options *options,
			  struct ffs_error *err)
{
	struct ffs_target target;
	bool ok = ffs_target_read(dir, schema, options, &target, err);
	ffs_target_free(&target);
	return ok;
}
