/* Follows the segments of a drop into those that fastfs has merged them into. */
#include "ingest/drops/ranges.h"

#include <stdlib.h>

#include "ingest/destination.h"
#include "ingest/drops/journal.h"
#include "io/files.h"
#include "io/mapping.h"

struct ffs_meta *ffs_current_meta(int dir, struct ffs_error *err)
{
	struct ffs_error trial = { 0 };
	struct ffs_buffer text = { 0 };
	struct ffs_meta *meta = NULL;
	if (ffs_read_file(dir, "meta.json", FFS_MAX_SCHEMA_BYTES, &text, NULL, &trial)) {
		struct ffs_origin origin = { "meta.json", text.data, 0 };
		meta = ffs_meta_parse((struct ffs_slice){ text.data, text.len, &origin }, err);
	} else if (!ffs_is_missing(&trial)) {
		ffs_error_merge(err, &trial);
	}
	ffs_buffer_free(&text);
	return meta;
}

static int by_origin(const void *a, const void *b)
{
	return strcmp(((const struct ffs_drop_range *)a)->origin.id,
		      ((const struct ffs_drop_range *)b)->origin.id);
}

bool ffs_ranges_read(int dir, const struct ffs_meta *meta, struct ffs_buffer *all, struct ffs_error *err)
{
	struct ffs_buffer origins = { 0 };
	for (size_t ord = 0; ord < meta->segment_count && ffs_ok(err); ord++) {
		struct ffs_drop_range range = { .segment_ord = ord };
		origins.len = 0;
		ffs_origins_read(dir, meta->segments[ord].id, meta->segments[ord].max_doc, &origins, err);
		for (size_t i = 0; i < FFS_ITEM_COUNT(&origins, struct ffs_segment_origin); i++) {
			range.origin = FFS_ITEMS(&origins, struct ffs_segment_origin)[i];
			ffs_buffer_add(all, &range, sizeof(range));
			range.first += range.origin.docs;
		}
	}
	ffs_buffer_free(&origins);
	if (all->len)
		qsort(all->data, FFS_ITEM_COUNT(all, struct ffs_drop_range), sizeof(struct ffs_drop_range),
		      by_origin);
	return ffs_ok(err) && ffs_buffer_ok(all, err);
}

/* A repair may have brought a segment back beside the one that it was merged into, so there can be several.
 */
static bool find_segment(const struct ffs_buffer *all, struct ffs_bytes id, struct ffs_buffer *found)
{
	const struct ffs_drop_range *ranges = FFS_ITEMS(all, struct ffs_drop_range);
	size_t count = FFS_ITEM_COUNT(all, struct ffs_drop_range), first = 0;
	for (size_t past = count; first < past;) {
		size_t middle = first + (past - first) / 2;
		if (ffs_bytes_compare(ffs_bytes_of(ranges[middle].origin.id), id) < 0)
			first = middle + 1;
		else
			past = middle;
	}
	size_t end = first;
	for (; end < count && ffs_bytes_equal(ffs_bytes_of(ranges[end].origin.id), id); end++)
		ffs_buffer_add(found, &ranges[end], sizeof(*ranges));
	return end > first;
}

bool ffs_ranges_find(const struct ffs_buffer *all, struct ffs_bytes segments, struct ffs_buffer *found)
{
	bool whole = true;
	for (struct ffs_bytes id; ffs_journal_next_segment(&segments, &id);)
		whole &= find_segment(all, id, found);
	return whole;
}
