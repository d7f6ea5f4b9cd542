/* One split's segments, from its list of files and its meta.json. In S3 the hotcache stands in for their
 * ends. */
#include "index/source/split_opener.h"

#include <errno.h>
#include <inttypes.h>

#include "format/container/split.h"
#include "index/source/loaders.h"

/* What to ask for where no metastore tells the length of the list of files and the hotcache. */
#define GUESSED_FOOTER_BYTES (64U << 10)

void ffs_split_opener_init(struct ffs_split_opener *opener, const struct ffs_source *source)
{
	*opener = (struct ffs_split_opener){ .source = source };
	pthread_mutex_init(&opener->lock, NULL);
}

void ffs_split_opener_end(struct ffs_split_opener *opener)
{
	ffs_meta_release(opener->latest);
	pthread_mutex_destroy(&opener->lock);
}

void ffs_segments_release(struct ffs_buffer *segments)
{
	for (size_t i = 0; i < FFS_ITEM_COUNT(segments, struct ffs_segment *); i++)
		ffs_segment_release(FFS_ITEMS(segments, struct ffs_segment *)[i]);
	ffs_buffer_free(segments);
}

static bool differ_only_in_segments(const struct ffs_meta *a, const struct ffs_meta *b)
{
	return json_object_equal(a->schema.json, b->schema.json) &&
	       json_object_equal(a->plugin_extensions, b->plugin_extensions) &&
	       json_object_equal(ffs_json_member(a->json, "index_settings", json_type_object),
				 ffs_json_member(b->json, "index_settings", json_type_object));
}

/* For the caller to release. */
static struct ffs_meta *share(struct ffs_split_opener *opener, struct ffs_meta *meta)
{
	pthread_mutex_lock(&opener->lock);
	if (!opener->latest || !differ_only_in_segments(opener->latest, meta)) {
		ffs_meta_release(opener->latest);
		opener->latest = ffs_meta_retain(meta);
	}
	struct ffs_meta *shared = ffs_meta_retain(opener->latest);
	pthread_mutex_unlock(&opener->lock);
	return shared;
}

static void attach_files(struct ffs_segment *segment, const struct ffs_split *split,
			 struct ffs_mapping *mapping)
{
	struct ffs_slice file;
	for (enum ffs_component component = 0; component < FFS_COMPONENTS; component++)
		if (segment->files[component].name[0] &&
		    ffs_split_file(split, segment->files[component].name, &file))
			ffs_segment_attach(segment, component, mapping, ffs_slice_bytes(file));
}

static bool add_segments(struct ffs_split_opener *opener, struct ffs_meta *meta,
			 const struct ffs_split *split, struct ffs_mapping *mapping,
			 struct ffs_buffer *segments, struct ffs_error *err)
{
	struct ffs_meta *shared = share(opener, meta);
	bool ok = ffs_buffer_reserve(segments, meta->segment_count * sizeof(struct ffs_segment *)) ||
		  ffs_fail_nomem(err);
	for (size_t i = 0; ok && i < meta->segment_count; i++) {
		struct ffs_segment *segment =
			ffs_source_new_segment(opener->source, &meta->segments[i], shared, err);
		ok = segment != NULL;
		if (ok) {
			attach_files(segment, split, mapping);
			ffs_buffer_add(segments, &segment, sizeof(struct ffs_segment *));
		}
	}
	ffs_meta_release(shared);
	return ok;
}

static bool take_copy(const struct ffs_hot_range *range, struct ffs_error *err)
{
	return ffs_remote_fill(range->original, range->copy.data, err);
}

static bool pass_over(const struct ffs_hot_range *range, struct ffs_error *err)
{
	(void)range, (void)err;
	return true;
}

/* It only saves requests, so one that is malformed is left for `check` to report. */
static bool use_hotcache(const struct ffs_split *split, struct ffs_error *err)
{
	return ffs_fetch(split->hotcache, err) &&
	       (!ffs_hotcache_each(split, pass_over, &(struct ffs_error){ 0 }) ||
		ffs_hotcache_each(split, take_copy, err));
}

static struct ffs_meta *read_meta(const struct ffs_split *split, const char *name, struct ffs_buffer *copy,
				  struct ffs_error *err)
{
	struct ffs_slice text;
	if (!ffs_split_file(split, "meta.json", &text)) {
		ffs_slice_error(split->contents, err, FFS_CORRUPT, "the split has no meta.json");
		return NULL;
	}
	if (text.len > FFS_MAX_META_BYTES)
		ffs_slice_error(text, err, FFS_CORRUPT, "meta.json is over the limit of %u bytes",
				FFS_MAX_META_BYTES);
	if (!ffs_ok(err) || !ffs_fetch(text, err))
		return NULL;
	if (copy)
		ffs_buffer_add(copy, text.data, text.len);
	if (copy && !ffs_buffer_ok(copy, err))
		return NULL;
	struct ffs_origin origin = { "meta.json", text.data, 0 };
	struct ffs_meta *meta = ffs_meta_parse((struct ffs_slice){ text.data, text.len, &origin }, err);
	ffs_error_prefix(err, "%s", name);
	return meta;
}

static bool count_docs(struct ffs_split_info *info, const struct ffs_meta *meta, struct ffs_error *err)
{
	uint64_t docs = 0;
	for (size_t i = 0; i < meta->segment_count; i++)
		docs += meta->segments[i].max_doc - meta->segments[i].deleted;
	if (info->has_docs && info->docs != docs)
		return ffs_fail(err, FFS_CORRUPT,
				"%s: it has %" PRIu64 " documents, but the metastore says %" PRIu64,
				info->file, docs, info->docs);
	info->has_docs = true;
	info->docs = docs;
	info->opstamp = meta->opstamp;
	return true;
}

static struct ffs_slice whole_split(const struct ffs_mapping *mapping, struct ffs_origin *origin)
{
	*origin = (struct ffs_origin){ mapping->name, mapping->bytes.data, 0, mapping->remote };
	return (struct ffs_slice){ mapping->bytes.data, mapping->bytes.len, origin };
}

/* Free the bundle also after a failure. */
static bool open_bundle(const struct ffs_source *source, struct ffs_slice bytes, struct ffs_split *bundle,
			struct ffs_error *err)
{
	return ffs_split_open(bytes, bundle, err) && (!bytes.origin->remote || !source->options.by_range ||
						      source->options.verify || use_hotcache(bundle, err));
}

struct ffs_meta *ffs_split_opener_open(struct ffs_split_opener *opener, struct ffs_split_info *split,
				       struct ffs_buffer *segments, struct ffs_buffer *meta_text,
				       struct ffs_error *err)
{
	const struct ffs_source *source = opener->source;
	const char *name = source->kind == FFS_SOURCE_SPLIT && !source->bucket ? source->path : split->file;
	struct ffs_mapping *mapping = ffs_source_map(
		source, name, split->footer_bytes ? split->footer_bytes : GUESSED_FOOTER_BYTES, err);
	if (!mapping)
		return NULL;
	split->bytes = mapping->bytes.len;
	struct ffs_origin origin;
	struct ffs_split bundle;
	bool ok = open_bundle(source, whole_split(mapping, &origin), &bundle, err);
	struct ffs_meta *meta = ok ? read_meta(&bundle, split->file, meta_text, err) : NULL;
	if (meta &&
	    !(count_docs(split, meta, err) && add_segments(opener, meta, &bundle, mapping, segments, err))) {
		ffs_meta_release(meta);
		meta = NULL;
	}
	ffs_split_free(&bundle);
	ffs_mapping_release(mapping);
	return meta;
}

bool ffs_is_fault_of_split(const struct ffs_error *failure)
{
	return failure->status == FFS_CORRUPT || failure->status == FFS_UNSUPPORTED ||
	       (failure->status == FFS_SYSTEM && !ffs_is_shortage(failure) && failure->system != EREMOTEIO);
}

/* NULL if it has none of its files. */
static const struct ffs_mapping *mapping_of(const struct ffs_segment *segment)
{
	const struct ffs_mapping *mapping = NULL;
	for (enum ffs_component component = 0; !mapping && component < FFS_COMPONENTS; component++)
		mapping = segment->files[component].mapping;
	return mapping;
}

bool ffs_split_fetch_hotcache(const struct ffs_source *source, const struct ffs_segment *segment,
			      uint64_t footer_bytes, struct ffs_error *err)
{
	const struct ffs_mapping *mapping = mapping_of(segment);
	if (!mapping)
		return true;
	struct ffs_origin origin;
	struct ffs_slice bytes = whole_split(mapping, &origin);
	struct ffs_split bundle = { 0 };
	bool ok = ffs_fetch(ffs_slice_from(bytes, bytes.len - FFS_MIN(footer_bytes, bytes.len)), err) &&
		  open_bundle(source, bytes, &bundle, err);
	ffs_split_free(&bundle);
	return ok;
}

bool ffs_split_check_hotcache(const struct ffs_segment *segment, struct ffs_error *err)
{
	const struct ffs_mapping *mapping = mapping_of(segment);
	if (!mapping)
		return true;
	struct ffs_origin origin;
	struct ffs_slice bytes = whole_split(mapping, &origin);
	origin.file = basename(mapping->name);
	struct ffs_split split;
	bool ok = ffs_split_open(bytes, &split, err) && ffs_hotcache_verify(&split, err);
	ffs_split_free(&split);
	return ok;
}
