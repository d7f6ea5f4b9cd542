/*
 * Each old segment gives a new one. Its documents first go through a builder that makes only the store and
 * what must be indexed anew; a merge then takes those parts from the builder's segments, and the rest from
 * the old.
 */
#include <stdlib.h>

#include "analysis/registry.h"
#include "index/build/segment_builder.h"
#include "index/commit/changes.h"
#include "index/merge/rewrite/recovery.h"
#include "index/read/variants.h"
#include "index/source/loaders.h"
#include "io/folder.h"

#define DOCS_PER_STEP 1024

struct rewriting {
	const struct ffs_rewrite_request *request;
	struct ffs_writer_options writing;
	struct ffs_target target;
	struct ffs_rewrite_plan plan;
	struct ffs_transaction *transaction; /* NULL in a dry run */

	/* For one segment. */
	struct ffs_schema partial; /* the new one, without what is carried over */
	struct ffs_segment_style style;
	struct ffs_segment_builder *builder;
	struct ffs_buffer built; /* struct ffs_merge_input */
};

/* One that may get several values, for which no format suits every release. */
static bool gains_column(const struct ffs_rewrite_request *request)
{
	for (uint32_t id = 0; id < request->schema->count; id++) {
		const struct ffs_field *next = &request->schema->fields[id],
				       *old = ffs_schema_find(request->source->schema,
							      ffs_bytes_of(next->name));
		if (next->fast && old && !old->fast)
			return true;
	}
	return false;
}

/* No segment tells it, so it is the one that fastfs noted, or any. */
static struct ffs_release release_of_empty(const struct ffs_rewrite_request *request)
{
	unsigned minor = request->source_dir < 0
				 ? 0
				 : ffs_release_recall(request->source_dir,
						      ffs_buffer_bytes(&request->source->commit->meta_text));
	return minor ? ffs_published_release(minor) : FFS_ANY_RELEASE;
}

static bool choose_style(struct rewriting *r, struct ffs_error *err)
{
	struct ffs_segment_style *style = &r->target.style;
	if (!ffs_searcher_dialect(r->request->source, &style->dialect, err))
		return false;
	struct ffs_release own =
		r->request->source->count ? style->dialect.release : release_of_empty(r->request);
	r->plan.index_release = own.minor;
	/* A published release has FSTs, unless it is built for Quickwit. */
	style->dialect.quickwit &= !r->writing.release;
	ffs_style_set_release(style, r->writing.release ? ffs_published_release(r->writing.release) : own);
	if (!r->writing.release && ffs_is_any_release(own))
		ffs_style_assume_release(style, r->request->schema);
	if (ffs_is_any_release(style->dialect.release) && gains_column(r->request))
		ffs_style_set_release(style, FFS_NEWEST_DIALECT.release);
	r->plan.release = style->dialect.release.minor;
	/* A build between releases may keep finer dates than its stamp says. */
	for (size_t i = 0; !r->writing.release && i < r->request->source->count && ffs_ok(err); i++) {
		const struct ffs_store *store =
			ffs_segment_store(r->request->source->readers[i].segment, err);
		style->store.version = FFS_MAX(style->store.version, store ? store->version : 0);
	}
	return ffs_ok(err);
}

/* Releases 0.24 to 0.26 do not sort, and earlier ones only by numbers. */
static bool can_stay_sorted(const struct rewriting *r, const char *name)
{
	const struct ffs_field *old = ffs_schema_find(r->request->source->schema, ffs_bytes_of(name)),
			       *next = ffs_schema_find(r->request->schema, ffs_bytes_of(name));
	return old && next && next->fast && old->type == next->type && old->precision == next->precision &&
	       !r->request->retyped[next->id] && !old->fast_tokenizer && !next->fast_tokenizer &&
	       (r->plan.release >= 27 || (r->plan.release <= 22 && !ffs_type_is_text(next->type)));
}

static void carry_member(struct json_object *from, struct json_object *to, const char *key,
			 struct ffs_error *err)
{
	struct json_object *copy = NULL, *member = json_object_object_get(from, key);
	if (member)
		ffs_json_set(to, key, json_object_deep_copy(member, &copy, NULL) == 0 ? copy : NULL, err);
}

/* The old index's settings and payload, with the new schema. */
static bool make_meta(struct rewriting *r, struct ffs_buffer *lines, struct ffs_error *err)
{
	const struct ffs_meta *old = r->request->source->commit->meta;
	struct json_object *meta = ffs_new_meta(r->request->schema, err),
			   *settings = json_object_object_get(meta, "index_settings"),
			   *old_settings = json_object_object_get(old->json, "index_settings");
	if (!meta)
		return false;
	carry_member(old_settings, settings, "docstore_compression", err);
	carry_member(old_settings, settings, "docstore_blocksize", err);
	carry_member(old->json, meta, "payload", err);
	const char *sorted_by = ffs_json_string(ffs_meta_sorting(old), "field");
	if (sorted_by && can_stay_sorted(r, sorted_by))
		carry_member(old_settings, settings, "sort_by_field", err);
	else if (sorted_by)
		ffs_buffer_printf(lines, "the new index is no longer sorted by %s\n", sorted_by);
	if (old->plugin_extensions && json_object_array_length(old->plugin_extensions))
		ffs_buffer_printf(lines, "the files of plugins are left out\n");
	r->target.meta = ffs_meta_read(meta, err);
	return r->target.meta && ffs_ok(err) && ffs_target_adopt(&r->target, err);
}

static bool make_plan(struct rewriting *r, struct ffs_error *err)
{
	const struct ffs_schema *schema = r->plan.schema = r->target.style.schema;
	r->plan.request = r->request;
	r->plan.fields = ffs_alloc(schema->count, sizeof(*r->plan.fields), err);
	r->plan.rebuilt = ffs_alloc(schema->count, sizeof(*r->plan.rebuilt), err);
	r->partial.fields = ffs_alloc(schema->count, sizeof(*schema->fields), err);
	r->partial.by_name = ffs_alloc(schema->count, sizeof(const struct ffs_field *), err);
	r->partial.count = schema->count;
	for (uint32_t i = 0; i < schema->count && ffs_ok(err); i++)
		r->partial.by_name[i] = &r->partial.fields[schema->by_name[i]->id];
	return ffs_ok(err);
}

/* Plans the segment, and sets the style of its builder. */
static bool prepare(struct rewriting *r, struct ffs_segment *segment, struct ffs_error *err)
{
	if (!ffs_rewrite_plan_segment(&r->plan, segment, err))
		return false;
	for (uint32_t id = 0; id < r->partial.count; id++) {
		struct ffs_field *field = &r->partial.fields[id];
		*field = r->plan.schema->fields[id];
		field->indexed = r->plan.rebuilt[id].terms;
		field->fieldnorms &= field->indexed;
		field->tokenizer = field->indexed ? field->tokenizer : NULL;
		field->fast = r->plan.rebuilt[id].columns;
		field->fast_tokenizer = field->fast ? field->fast_tokenizer : NULL;
	}
	free(r->target.chains);
	r->target.chains = ffs_chains_to_write(-1, NULL, &r->partial, r->target.style.dialect,
					       r->writing.analyzers, false, err);
	r->style = r->target.style;
	r->style.schema = &r->partial;
	r->style.chains = r->target.chains;
	return r->target.chains != NULL;
}

static void describe(const struct rewriting *r, const bool *rebuilt, struct ffs_buffer *lines)
{
	const struct ffs_schema *old = r->request->source->schema, *schema = r->plan.schema;
	for (const struct ffs_field *field = schema->fields; field < schema->fields + schema->count; field++)
		ffs_buffer_printf(lines, "%s: %s\n", field->name,
				  !ffs_schema_find(old, ffs_bytes_of(field->name)) ? "new"
				  : rebuilt[field->id]                             ? "indexed anew"
										   : "carried over");
	for (const struct ffs_field *field = old->fields; field < old->fields + old->count; field++)
		if (!ffs_schema_find(schema, ffs_bytes_of(field->name)))
			ffs_buffer_printf(lines, "%s: dropped\n", field->name);
	for (const struct ffs_field *field = schema->fields; field < schema->fields + schema->count;
	     field++) {
		const struct ffs_field *was = ffs_schema_find(old, ffs_bytes_of(field->name));
		if (was && ffs_field_variants(r->request->source, was).differ)
			ffs_buffer_printf(lines, "%s differs between splits%s%s%s\n", field->name,
					  was->stored && !field->stored ? "; its stored values are dropped"
									: "",
					  was->indexed && !field->indexed ? "; its terms are dropped" : "",
					  was->fast && !field->fast ? "; its column is dropped" : "");
	}
}

static bool has_tokenizer(const struct ffs_field *field, const char *name)
{
	return (field->tokenizer && strcmp(field->tokenizer, name) == 0) ||
	       (field->fast_tokenizer && strcmp(field->fast_tokenizer, name) == 0);
}

/* What would otherwise pass unseen. */
static bool add_remarks(const struct rewriting *r, struct ffs_buffer *lines, struct ffs_error *err)
{
	const struct ffs_schema *schema = r->plan.schema;
	const struct ffs_searcher *source = r->request->source;
	const char *name;
	for (size_t i = 0; (name = ffs_analyzers_name(r->writing.analyzers, i)); i++) {
		uint32_t id = 0;
		while (id < schema->count && !has_tokenizer(&schema->fields[id], name))
			id++;
		if (id == schema->count)
			ffs_buffer_printf(lines,
					  "no field has the tokenizer %s, so its --analyzer has no effect\n",
					  name);
	}
	if (source->count && ffs_is_any_release(r->target.style.dialect.release))
		ffs_buffer_printf(
			lines, "the index does not tell its release, and keeps the format that all read\n");
	else if (source->count && r->target.style.dialect.assumed)
		ffs_buffer_printf(
			lines,
			"the index does not tell its release, and no one format suits the new schema in all: "
			"releases before 0.24 will not open the copy; name yours with --release\n");
	bool had_nanoseconds = false, stores_dates = false;
	for (size_t i = 0; i < source->count && ffs_ok(err); i++) {
		const struct ffs_store *store = ffs_segment_store(source->readers[i].segment, err);
		had_nanoseconds |= store && store->version > r->target.style.store.version;
	}
	for (const struct ffs_field *field = schema->fields; field < schema->fields + schema->count; field++)
		stores_dates |= field->stored && (field->type == FFS_DATE || field->type == FFS_JSON);
	if (had_nanoseconds && stores_dates)
		ffs_buffer_printf(lines, "stored dates are cut to microseconds, as in this release\n");
	return ffs_ok(err);
}

/* An application may have put its own chain under a built-in name, and new terms must be made by that. */
static bool trusts_tokenizer(const struct rewriting *r, const char *name, struct ffs_error *err)
{
	const struct ffs_searcher *source = r->request->source;
	struct ffs_chain chain;
	if (ffs_analyzers_find(r->writing.analyzers, name, r->target.style.dialect, &chain) !=
	    FFS_MEANS_BUILTIN)
		return true;
	for (uint32_t id = 0; id < source->schema->count && ffs_ok(err); id++) {
		const struct ffs_field *old = &source->schema->fields[id];
		const struct ffs_analyzer *found = old->tokenizer && strcmp(old->tokenizer, name) == 0
							   ? ffs_field_analyzer(source, old, NULL, err)
							   : NULL;
		if (found &&
		    (found->contradicted || found->verbatim || found->source == FFS_ANALYZER_INFERRED))
			ffs_error_set(
				err, FFS_UNSUPPORTED,
				"the terms of field \"%s\" are not those of the built-in \"%s\"; say with "
				"--analyzer %s=CHAIN how to make new ones",
				old->name, name, name);
	}
	return ffs_ok(err);
}

/* Whatever can be refused without reading a document is refused before anything is written. */
static bool survey(struct rewriting *r, struct ffs_buffer *lines, struct ffs_error *err)
{
	const struct ffs_searcher *source = r->request->source;
	bool *rebuilt = ffs_alloc(r->partial.count, sizeof(*rebuilt), err);
	for (size_t i = 0; rebuilt && i < source->count && prepare(r, source->readers[i].segment, err); i++) {
		for (uint32_t id = 0; id < r->partial.count && ffs_ok(err); id++) {
			if (!rebuilt[id] && r->partial.fields[id].tokenizer)
				trusts_tokenizer(r, r->partial.fields[id].tokenizer, err);
			rebuilt[id] |= r->plan.rebuilt[id].terms || r->plan.rebuilt[id].columns;
		}
	}
	if (rebuilt && ffs_ok(err)) {
		describe(r, rebuilt, lines);
		add_remarks(r, lines, err);
	}
	free(rebuilt);
	return ffs_buffer_ok(lines, err) && ffs_ok(err);
}

static bool finish_builder(struct rewriting *r, struct ffs_error *err)
{
	struct ffs_segment_meta info;
	if (r->builder && ffs_ok(err) && ffs_builder_finish(r->builder, &info, err) &&
	    (ffs_buffer_reserve(&r->built, sizeof(struct ffs_merge_input)) || ffs_fail_nomem(err))) {
		struct ffs_merge_input input = { ffs_segment_open_in(r->transaction->workspace.dir, &info,
								     r->target.meta, err) };
		if (input.segment)
			ffs_buffer_add(&r->built, &input, sizeof(input));
	}
	ffs_builder_free(r->builder);
	r->builder = NULL;
	return ffs_ok(err);
}

static bool add_document(struct rewriting *r, const struct ffs_buffer *document, struct ffs_error *err)
{
	const struct ffs_item *items = FFS_ITEMS(document, struct ffs_item);
	size_t count = FFS_ITEM_COUNT(document, struct ffs_item);
	struct ffs_document_size size;
	if (!ffs_document_check(&r->style, items, count, &size, err) || !r->transaction)
		return ffs_ok(err);
	if (r->builder && !ffs_builder_has_room(r->builder, size) && !finish_builder(r, err))
		return false;
	if (!r->builder) {
		struct ffs_segment_files files = { .dir = r->transaction->workspace.dir,
						   .style = &r->style,
						   .temporary = true };
		ffs_random_id(files.info.id);
		r->builder = ffs_builder_open(&files, &r->writing, err);
	}
	return r->builder && ffs_builder_add(r->builder, items, count, size, err);
}

static bool build(struct rewriting *r, const struct ffs_segment_reader *reader, struct ffs_error *err)
{
	const struct ffs_merge_options *options = &r->request->options;
	struct ffs_recovery recovery;
	const uint8_t *alive = NULL;
	if (ffs_recovery_open(&recovery, &r->plan, reader->segment, err))
		ffs_segment_alive(reader->segment, &alive, err);
	for (uint32_t doc = 0; doc < reader->segment->info.max_doc && ffs_ok(err); doc++) {
		if (ffs_is_alive(alive, doc) &&
		    !(ffs_recovery_read(&recovery, doc, err) && add_document(r, &recovery.items, err)))
			ffs_error_prefix(err, "document %ju", (uintmax_t)(reader->first_doc + doc));
		if (doc % DOCS_PER_STEP == 0 && ffs_may_continue(options->cancel, err) && options->progress)
			options->progress(options->context,
					  FFS_MIN(DOCS_PER_STEP, reader->segment->info.max_doc - doc));
	}
	ffs_recovery_free(&recovery);
	return finish_builder(r, err);
}

static void discard_built(struct rewriting *r)
{
	for (size_t i = 0; i < FFS_ITEM_COUNT(&r->built, struct ffs_merge_input); i++)
		ffs_segment_discard(r->transaction->workspace.dir,
				    FFS_ITEMS(&r->built, struct ffs_merge_input)[i].segment);
	r->built.len = 0;
}

static bool rewrite_segment(struct rewriting *r, const struct ffs_segment_reader *reader,
			    struct ffs_error *err)
{
	if (prepare(r, reader->segment, err) && build(r, reader, err) && r->built.len) {
		struct ffs_merge_options options = { r->writing, r->request->options.cancel };
		struct ffs_merge_job job = { .files = { .dir = r->transaction->workspace.dir,
							.style = &r->target.style },
					     .options = &options,
					     .rebuilt_fields = r->plan.rebuilt };
		ffs_random_id(job.files.info.id);
		if (ffs_merge_job_run(&job, &(struct ffs_merge_input){ reader->segment }, 1,
				      FFS_ITEMS(&r->built, struct ffs_merge_input),
				      FFS_ITEM_COUNT(&r->built, struct ffs_merge_input), err))
			ffs_transaction_add(r->transaction, &job.files.info);
	}
	discard_built(r);
	return ffs_ok(err);
}

/* With `strict` false, segment files may be those of a killed rewrite, which a transaction clears. */
static bool is_empty(int dir, bool strict, struct ffs_error *err)
{
	struct ffs_names names;
	ffs_names_read(dir, &names, err);
	for (size_t i = 0; i < names.count; i++)
		if (ffs_is_content(names.names[i]) && (strict || !ffs_is_announced(dir, names.names[i])))
			ffs_error_set(err, FFS_INVALID,
				      "the new index needs an empty folder, and this one holds %s",
				      names.names[i]);
	ffs_names_free(&names);
	return ffs_ok(err);
}

static bool begin(struct rewriting *r, int dir, struct ffs_error *err)
{
	if (is_empty(dir, false, err))
		r->transaction = ffs_transaction_begin(
			dir, &(struct ffs_transaction_options){ .lock = true, .base = r->target.meta }, err);
	if (r->transaction)
		r->transaction->target = &r->target;
	return r->transaction && is_empty(dir, true, err);
}

bool ffs_rewrite(int dir, const struct ffs_rewrite_request *request, struct ffs_rewrite_report *report,
		 struct ffs_error *err)
{
	const struct ffs_searcher *source = request->source;
	struct rewriting r = { request, ffs_writer_defaults(&request->options.writing) };
	*report = (struct ffs_rewrite_report){ .docs = source->docs - source->deleted };
	if (source->commit->schemaless)
		return ffs_fail(err, FFS_UNSUPPORTED,
				"the segments have no meta.json; run fastfs repair first");
	bool ok = choose_style(&r, err) && make_meta(&r, &report->lines, err) && make_plan(&r, err) &&
		  survey(&r, &report->lines, err) &&
		  (request->dry_run ? dir < 0 || is_empty(dir, false, err) : begin(&r, dir, err));
	for (size_t i = 0; ok && i < source->count; i++) {
		const struct ffs_segment_meta *info = &source->readers[i].segment->info;
		report->segments += info->max_doc > info->deleted;
		ok = rewrite_segment(&r, &source->readers[i], err);
	}
	if (ok && r.transaction)
		ffs_transaction_commit(r.transaction, err);
	report->release = r.plan.release;
	ffs_transaction_end(r.transaction);
	ffs_target_free(&r.target);
	ffs_schema_free(&r.partial);
	ffs_buffer_free(&r.built);
	free(r.plan.fields);
	free(r.plan.rebuilt);
	return ffs_ok(err);
}
