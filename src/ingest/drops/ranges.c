/* Follows the segments of a drop into those that fastfs has merged them into. */
#include "ingest/drops/ranges.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "index/build/writer.h"
#include "index/commit/transaction.h"
#include "ingest/destination.h"
#include "ingest/drops/journal.h"
#include "io/files.h"
#include "io/folder.h"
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

/* While it has a file, it is live, or a repair may bring it back. */
static bool is_gone(int dir, const char *id)
{
	struct ffs_segment_meta segment = { 0 };
	snprintf(segment.id, sizeof(segment.id), "%s", id);
	for (enum ffs_component component = 0; component < FFS_DEL; component++) {
		char name[FFS_FILE_NAME_SIZE];
		ffs_segment_file_name(&segment, component, name);
		if (faccessat(dir, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0 || errno != ENOENT)
			return false;
	}
	return true;
}

void ffs_ranges_forget_gone(int dir)
{
	struct ffs_error ignored = { 0 };
	struct ffs_names records = { 0 };
	struct ffs_transaction *locked = NULL;
	int state = ffs_folder_open(dir, FFS_STATE_FOLDER, false, &ignored);
	int folder = state >= 0 ? ffs_folder_open(state, FFS_ORIGINS_FOLDER, false, &ignored) : -1;
	if (folder >= 0)
		ffs_names_read(folder, &records, &ignored);
	for (size_t i = 0; i < records.count && ffs_ok(&ignored); i++) {
		if (!is_gone(dir, records.names[i]))
			continue;
		/* A merge writes its record before its files are there, but holds the lock from one to the
		 * other. */
		if (!locked)
			locked = ffs_transaction_begin(dir, &(struct ffs_transaction_options){ .lock = true },
						       &ignored);
		if (locked && is_gone(dir, records.names[i]))
			unlinkat(folder, records.names[i], 0);
	}
	ffs_transaction_end(locked);
	ffs_names_free(&records);
	ffs_close(folder);
	ffs_close(state);
}
