/* A segment's files: finding them, their footers, and decoding each once. */
#include "index/read/segment.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "codec/bits.h"
#include "index/read/shelf.h"
#include "index/source/loaders.h"
#include "io/range.h"

const char *ffs_component_name(enum ffs_component component)
{
	static const char *const names[] = { "term", "idx", "pos", "fieldnorm", "fast", "store", "del" };
	return names[component];
}

void ffs_segment_file_name(const struct ffs_segment_meta *info, enum ffs_component component,
			   char name[FFS_FILE_NAME_SIZE])
{
	if (component != FFS_DEL)
		snprintf(name, FFS_FILE_NAME_SIZE, "%s.%s", info->id, ffs_component_name(component));
	else if (info->has_deletes)
		snprintf(name, FFS_FILE_NAME_SIZE, "%s.%" PRIu64 ".del", info->id, info->delete_opstamp);
	else
		name[0] = '\0';
}

struct ffs_segment *ffs_segment_new(const struct ffs_segment_meta *info, struct ffs_meta *meta, bool verify,
				    struct ffs_error *err)
{
	struct ffs_segment *segment = ffs_alloc(1, sizeof(*segment), err);
	if (!segment)
		return NULL;
	segment->references = 1;
	segment->info = *info;
	segment->meta = meta ? ffs_meta_retain(meta) : NULL;
	segment->verify = verify;
	for (enum ffs_component component = 0; component < FFS_COMPONENTS; component++) {
		struct ffs_segment_file *file = &segment->files[component];
		ffs_segment_file_name(info, component, file->name);
		file->segment = segment;
		ffs_lazy_init(&file->footer);
		ffs_lazy_init(&file->contents);
	}
	return segment;
}

void ffs_segment_attach(struct ffs_segment *segment, enum ffs_component component,
			struct ffs_mapping *mapping, struct ffs_bytes bytes)
{
	struct ffs_segment_file *file = &segment->files[component];
	file->mapping = ffs_mapping_retain(mapping);
	file->origin = (struct ffs_origin){ segment->bare ? mapping->name : file->name, bytes.data, 0,
					    mapping->remote };
	file->bytes = (struct ffs_slice){ bytes.data, bytes.len, &file->origin };
}

bool ffs_segment_map(struct ffs_segment *segment, enum ffs_component component, int dir,
		     struct ffs_error *err)
{
	struct ffs_segment_file *file = &segment->files[component];
	struct ffs_error failure = { 0 };
	struct ffs_mapping *mapping = file->name[0] ? ffs_mapping_open(dir, file->name, &failure) : NULL;
	if (mapping) {
		ffs_segment_attach(segment, component, mapping, mapping->bytes);
		ffs_mapping_release(mapping);
	} else if (ffs_is_shortage(&failure) || failure.status == FFS_LIMIT) {
		return ffs_error_merge(err, &failure);
	} else if (!ffs_ok(&failure) && ffs_error_errno(&failure) != ENOENT) {
		file->failure = strdup(failure.message);
		return file->failure || ffs_fail_nomem(err);
	}
	return true;
}

struct ffs_segment *ffs_segment_retain(struct ffs_segment *segment)
{
	segment->references++;
	return segment;
}

void ffs_segment_forget_decoded(struct ffs_segment *segment)
{
	for (enum ffs_component component = 0; component < FFS_COMPONENTS; component++) {
		struct ffs_segment_file *file = &segment->files[component];
		void *contents = atomic_exchange(&file->contents.value, NULL);
		if (component == FFS_FAST)
			ffs_columnar_free(contents);
		else
			free(contents);
		free(atomic_exchange(&file->footer.value, NULL));
	}
}

void ffs_segment_release(struct ffs_segment *segment)
{
	if (!segment || --segment->references)
		return;
	if (segment->shelved)
		ffs_shelf_remove(segment);
	ffs_segment_forget_decoded(segment);
	for (enum ffs_component component = 0; component < FFS_COMPONENTS; component++) {
		struct ffs_segment_file *file = &segment->files[component];
		ffs_lazy_end(&file->contents);
		ffs_lazy_end(&file->footer);
		free(file->failure);
		ffs_mapping_release(file->mapping);
	}
	free(segment->plugin_bytes);
	ffs_meta_release(segment->meta);
	free(segment);
}

bool ffs_segment_file_intact(const struct ffs_segment_file *file, struct ffs_error *err)
{
	return !ffs_segment_is_attached(file->segment) || !file->mapping ||
	       ffs_mapping_intact(file->mapping) ||
	       ffs_corrupt(file->bytes, err, "the %s while it was open",
			   file->mapping->remote ? "object was replaced or deleted"
						 : "file was cut or rewritten");
}

/* A file that a commit needs and cannot have is damage, whatever the errno was. */
static bool is_readable(const struct ffs_segment_file *file, struct ffs_error *err)
{
	if (file->failure)
		return ffs_fail(err, FFS_CORRUPT, "%s", file->failure);
	if (!file->mapping)
		return ffs_fail(err, FFS_CORRUPT, "%s: offset 0: the file is missing", file->name);
	return ffs_segment_file_intact(file, err);
}

/* One release writes all of a segment's files, so a footer on any of them rules out age. */
static bool has_any_footer(const struct ffs_segment *segment)
{
	struct ffs_footer footer;
	for (enum ffs_component component = 0; component < FFS_DEL; component++)
		if (ffs_footer_read(segment->files[component].bytes, &footer, &(struct ffs_error){ 0 }))
			return true;
	return false;
}

static bool is_not_cut(const struct ffs_segment_file *file, struct ffs_error *err)
{
	struct ffs_slice magic = ffs_slice_from(file->bytes, file->bytes.len - FFS_MIN(file->bytes.len, 4));
	if (!file->bytes.len)
		return ffs_corrupt(magic, err, "no tantivy footer: the file is cut short to nothing");
	if (!ffs_fetch_within(file->bytes, magic, err))
		return false;
	return (magic.len == 4 && ffs_load_u32(magic.data) == FFS_FOOTER_MAGIC) ||
	       !has_any_footer(file->segment) ||
	       ffs_corrupt(magic, err, "no tantivy footer: the file is cut short, or its end is overwritten");
}

static void *read_footer(void *context, struct ffs_error *err)
{
	const struct ffs_segment_file *file = context;
	if (!file->segment->by_range && !ffs_fetch(file->bytes, err))
		return NULL;
	struct ffs_footer *footer = ffs_alloc(1, sizeof(*footer), err);
	if (!footer)
		return NULL;
	footer->body = file->bytes;
	if (file->segment->bare || (is_not_cut(file, err) && ffs_footer_read(file->bytes, footer, err)))
		return footer;
	free(footer);
	return NULL;
}

const struct ffs_footer *ffs_segment_footer(struct ffs_segment *segment, enum ffs_component component,
					    struct ffs_error *err)
{
	struct ffs_segment_file *file = &segment->files[component];
	return ffs_segment_open(segment, err) && is_readable(file, err)
		       ? ffs_lazy_get(&file->footer, read_footer, file, err)
		       : NULL;
}

/* deletes := u32 max_doc, then a bit for each document in whole u64s, set if it is alive. */
static void *read_deletes(const struct ffs_segment_meta *info, struct ffs_slice body, struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(body, err);
	uint64_t alive = 0, words = ffs_div_ceil(info->max_doc, 64);
	bool fits = ffs_read_u32(&c, "the number of documents") == info->max_doc && c.rest.len == words * 8;
	for (size_t i = 0; fits && i < words; i++) {
		uint64_t word = ffs_load_u64(c.rest.data + i * 8);
		fits = !(word & ~ffs_low_mask((unsigned)FFS_MIN(info->max_doc - i * 64, 64)));
		alive += (uint64_t)__builtin_popcountll(word);
	}
	if (!fits || alive != info->max_doc - info->deleted)
		ffs_slice_error(body, err, FFS_CORRUPT,
				"these are not the %u deletes among %u documents that meta.json states",
				info->deleted, info->max_doc);
	struct ffs_slice *bits = ffs_ok(err) ? ffs_alloc(1, sizeof(*bits), err) : NULL;
	if (bits)
		*bits = c.rest;
	return bits;
}

static bool holds_every_doc(const struct ffs_segment *segment, uint32_t docs, struct ffs_slice body,
			    struct ffs_error *err)
{
	return docs == segment->info.max_doc ||
	       ffs_corrupt(ffs_slice_from(body, body.len), err,
			   "the file has %u documents, but the segment %u", docs, segment->info.max_doc);
}

bool ffs_segment_trusts(const struct ffs_segment *segment, const struct ffs_footer *footer,
			struct ffs_error *err)
{
	return segment->bare ||
	       (ffs_footer_supported(footer, err) && (!segment->verify || ffs_footer_verify(footer, err)));
}

static void *read_contents(void *context, struct ffs_error *err)
{
	const struct ffs_segment_file *file = context;
	const struct ffs_segment *segment = file->segment;
	const struct ffs_footer *footer = atomic_load(&file->footer.value);
	if (!ffs_segment_trusts(segment, footer, err))
		return NULL;
	if (file == &segment->files[FFS_DEL])
		return ffs_fetch(footer->body, err) ? read_deletes(&segment->info, footer->body, err) : NULL;
	if (file == &segment->files[FFS_FAST]) {
		struct ffs_columnar *columnar = ffs_columnar_open(footer->body, err);
		if (columnar && holds_every_doc(segment, columnar->rows, footer->body, err))
			return columnar;
		ffs_columnar_free(columnar);
		return NULL;
	}
	if (file == &segment->files[FFS_STORE]) {
		struct ffs_store *store = ffs_store_open(footer->body, err);
		if (store && holds_every_doc(segment, store->checkpoints[store->block_count].first_doc,
					     footer->body, err))
			return store;
		free(store);
		return NULL;
	}
	return ffs_composite_read(footer->body, err);
}

static const void *contents_of(struct ffs_segment *segment, enum ffs_component component,
			       struct ffs_error *err)
{
	struct ffs_segment_file *file = &segment->files[component];
	return ffs_segment_footer(segment, component, err)
		       ? ffs_lazy_get(&file->contents, read_contents, file, err)
		       : NULL;
}

const struct ffs_composite *ffs_segment_composite(struct ffs_segment *segment, enum ffs_component component,
						  struct ffs_error *err)
{
	return contents_of(segment, component, err);
}

const struct ffs_columnar *ffs_segment_columnar(struct ffs_segment *segment, struct ffs_error *err)
{
	return contents_of(segment, FFS_FAST, err);
}

const struct ffs_store *ffs_segment_store(struct ffs_segment *segment, struct ffs_error *err)
{
	return contents_of(segment, FFS_STORE, err);
}

static bool docs_in_body(struct ffs_slice body, enum ffs_component component, uint32_t *docs,
			 struct ffs_error *err)
{
	if (component == FFS_FAST)
		return ffs_columnar_rows(body, docs, err);
	if (component == FFS_STORE) {
		struct ffs_store *store = ffs_store_open(body, err);
		*docs = store ? store->checkpoints[store->block_count].first_doc : 0;
		free(store);
	} else if (component == FFS_FIELDNORM) {
		struct ffs_composite *composite = ffs_composite_read(body, err);
		if (composite && composite->count)
			*docs = (uint32_t)FFS_MIN(composite->sections->bytes.len, UINT32_MAX);
		else
			ffs_slice_error(body, err, FFS_CORRUPT, "no field has lengths");
		free(composite);
	} else if (ffs_fetch_head(body, sizeof(*docs), err)) {
		struct ffs_cursor c = ffs_cursor_on(body, err);
		*docs = ffs_read_u32(&c, "the number of documents");
	}
	return ffs_ok(err);
}

bool ffs_segment_docs_in(struct ffs_segment *segment, enum ffs_component component, uint32_t *docs,
			 struct ffs_error *err)
{
	const struct ffs_footer *footer = ffs_segment_footer(segment, component, err);
	*docs = 0;
	return footer && (segment->bare || ffs_footer_supported(footer, err)) &&
	       docs_in_body(footer->body, component, docs, err) &&
	       (*docs <= INT32_MAX || ffs_corrupt(footer->body, err, "over 2^31 documents"));
}

/* True too if no file can tell; `unread` then says why. */
static bool docs_are_uncontradicted(struct ffs_segment *segment, struct ffs_error *unread,
				    struct ffs_error *err)
{
	static const enum ffs_component witnesses[] = { FFS_FAST, FFS_STORE, FFS_FIELDNORM, FFS_DEL };
	struct ffs_error contradiction = { 0 };
	if (!ffs_segment_open(segment, err))
		return false;
	for (size_t i = 0; i < FFS_COUNT(witnesses); i++) {
		struct ffs_error trial = { 0 };
		uint32_t docs;
		if (!ffs_segment_docs_in(segment, witnesses[i], &docs, &trial)) {
			if (trial.status != FFS_CORRUPT && trial.status != FFS_UNSUPPORTED)
				return ffs_error_merge(err, &trial);
			ffs_error_merge(unread, &trial);
			continue;
		}
		const struct ffs_footer *footer = atomic_load(&segment->files[witnesses[i]].footer.value);
		if (holds_every_doc(segment, docs, footer->body, &contradiction)) {
			segment->docs_confirmed = true;
			return true;
		}
	}
	return ffs_error_merge(err, &contradiction);
}

bool ffs_segment_confirm_docs(struct ffs_segment *segment, struct ffs_error *err)
{
	if (segment->docs_confirmed)
		return true;
	struct ffs_error unread = { 0 };
	return docs_are_uncontradicted(segment, &unread, err) &&
	       (segment->docs_confirmed || ffs_error_merge(err, &unread));
}

bool ffs_segment_alive(struct ffs_segment *segment, const uint8_t **alive, struct ffs_error *err)
{
	*alive = NULL;
	if (!segment->info.has_deletes)
		return segment->docs_confirmed ||
		       docs_are_uncontradicted(segment, &(struct ffs_error){ 0 }, err);
	/* The deletes are held to max_doc too. */
	const struct ffs_slice *bits = contents_of(segment, FFS_DEL, err);
	*alive = bits ? bits->data : NULL;
	return bits != NULL;
}

bool ffs_segment_fieldnorms(struct ffs_segment *segment, const struct ffs_field *field, const uint8_t **ids,
			    struct ffs_error *err)
{
	*ids = NULL;
	if (!ffs_segment_open(segment, err))
		return false;
	field = ffs_schema_match(&segment->meta->schema, field);
	if (!field || !field->fieldnorms)
		return true;
	const struct ffs_composite *composite = ffs_segment_composite(segment, FFS_FIELDNORM, err);
	const struct ffs_slice *section = composite ? ffs_composite_find(composite, field->id) : NULL;
	if (composite && (!section || section->len != segment->info.max_doc))
		return ffs_corrupt(section ? *section : segment->files[FFS_FIELDNORM].bytes, err,
				   "field \"%s\" does not have a length for each document", field->name);
	if (!composite || !ffs_fetch(*section, err))
		return false;
	*ids = section->data;
	return true;
}

bool ffs_segment_open_columns(struct ffs_segment *segment, struct ffs_bytes name, struct ffs_column_set *set,
			      struct ffs_error *err)
{
	const struct ffs_columnar *columnar = ffs_segment_columnar(segment, err);
	set->count = 0;
	set->owned = false;
	return columnar && ffs_columnar_find(columnar, name, set, err);
}

bool ffs_segment_is_remote(const struct ffs_segment *segment)
{
	if (segment->shelved)
		return true;
	for (enum ffs_component component = 0; component < FFS_COMPONENTS; component++)
		if (segment->files[component].origin.remote)
			return true;
	return false;
}
