/*
 * record := (id " " docs LF)+ checksum LF
 * The checksum is 16 hex digits: XXH3 of the lines before it, seeded with XXH3 of the merged segment's id.
 */
#include "index/commit/origins.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "index/build/writer.h"
#include "index/read/segment.h"
#include "io/files.h"
#include "io/mapping.h"

#define CHECKSUM_LINE_LEN 17
#define MAX_RECORD_BYTES ((size_t)1 << 30)

static void print_checksum(const char *id, struct ffs_bytes lines, char line[CHECKSUM_LINE_LEN + 1])
{
	snprintf(line, CHECKSUM_LINE_LEN + 1, "%016" PRIx64 "\n",
		 (uint64_t)XXH3_64bits_withSeed(lines.data, lines.len, XXH3_64bits(id, strlen(id))));
}

/* False unless the record is whole, and accounts for exactly `max_doc` documents. */
static bool parse(const char *id, uint32_t max_doc, struct ffs_buffer *record, struct ffs_buffer *origins)
{
	char checksum[CHECKSUM_LINE_LEN + 1];
	const char *at = ffs_buffer_string(record);
	if (record->failed || record->len <= CHECKSUM_LINE_LEN)
		return false;
	const char *end = at + record->len - CHECKSUM_LINE_LEN;
	print_checksum(id, ffs_bytes_at(at, (size_t)(end - at)), checksum);
	if (strcmp(end, checksum) != 0)
		return false;
	while (end - at > FFS_SEGMENT_ID_LEN && at[FFS_SEGMENT_ID_LEN] == ' ') {
		char *after;
		unsigned long docs = strtoul(at + FFS_SEGMENT_ID_LEN + 1, &after, 10);
		if (*after != '\n' || docs > max_doc)
			return false;
		struct ffs_segment_origin origin = { .docs = (uint32_t)docs };
		memcpy(origin.id, at, FFS_SEGMENT_ID_LEN);
		ffs_buffer_add(origins, &origin, sizeof(origin));
		max_doc -= origin.docs;
		at = after + 1;
	}
	return at == end && !max_doc;
}

bool ffs_origins_read(int dir, const char *id, uint32_t max_doc, struct ffs_buffer *origins,
		      struct ffs_error *err)
{
	struct ffs_error trial = { 0 };
	struct ffs_buffer record = { 0 };
	size_t before = origins->len;
	int state = ffs_folder_open(dir, FFS_STATE_FOLDER, false, &trial);
	int folder = state >= 0 ? ffs_folder_open(state, FFS_ORIGINS_FOLDER, false, &trial) : -1;
	if (folder < 0 || !ffs_read_file(folder, id, MAX_RECORD_BYTES, &record, NULL, &trial) ||
	    !parse(id, max_doc, &record, origins)) {
		struct ffs_segment_origin itself = { .docs = max_doc };
		snprintf(itself.id, sizeof(itself.id), "%s", id);
		origins->len = before;
		ffs_buffer_add(origins, &itself, sizeof(itself));
	}
	bool ok = (ffs_is_missing(&trial) || ffs_error_merge(err, &trial)) && ffs_buffer_ok(&record, err) &&
		  ffs_buffer_ok(origins, err);
	ffs_buffer_free(&record);
	ffs_close(folder);
	ffs_close(state);
	return ok;
}

static bool print_source(int dir, const struct ffs_merge_source *source, struct ffs_buffer *record,
			 struct ffs_error *err)
{
	struct ffs_buffer origins = { 0 };
	uint32_t doc = 0;
	bool ok = ffs_origins_read(dir, source->id, source->max_doc, &origins, err);
	for (size_t i = 0; ok && i < FFS_ITEM_COUNT(&origins, struct ffs_segment_origin); i++) {
		const struct ffs_segment_origin *origin = &FFS_ITEMS(&origins, struct ffs_segment_origin)[i];
		uint32_t live = origin->docs;
		for (uint32_t at = 0; source->alive && at < origin->docs; at++)
			live -= !ffs_is_alive(source->alive, doc + at);
		doc += origin->docs;
		ffs_buffer_printf(record, "%s %" PRIu32 "\n", origin->id, live);
	}
	assert(!ok || doc == source->max_doc);
	ffs_buffer_free(&origins);
	return ok;
}

static bool write_record(int state, const char *id, struct ffs_buffer *record, struct ffs_error *err)
{
	static const char what[] = "the origins of a merged segment";
	char checksum[CHECKSUM_LINE_LEN + 1];
	print_checksum(id, ffs_buffer_bytes(record), checksum);
	ffs_buffer_add_string(record, checksum);
	int folder = ffs_buffer_ok(record, err) ? ffs_folder_open(state, FFS_ORIGINS_FOLDER, true, err) : -1;
	int fd = folder >= 0 ? ffs_folder_shared_file(folder, id, err) : -1;
	bool ok = fd >= 0 && ffs_write_at(fd, ffs_buffer_bytes(record), 0, what, err) &&
		  ffs_sync(fd, what, err);
	if (!ok && fd >= 0)
		unlinkat(folder, id, 0);
	ffs_close(fd);
	ffs_close(folder);
	return ok;
}

bool ffs_origins_record(int dir, const char *merged_id, const struct ffs_merge_source *sources, size_t count,
			struct ffs_error *err)
{
	if (faccessat(dir, FFS_STATE_FOLDER "/" FFS_JOURNAL_FILE, F_OK, AT_SYMLINK_NOFOLLOW) != 0 &&
	    errno == ENOENT)
		return true;
	struct ffs_buffer record = { 0 };
	int state = ffs_folder_open(dir, FFS_STATE_FOLDER, false, err);
	bool ok = state >= 0;
	for (size_t i = 0; ok && i < count; i++)
		ok = print_source(dir, &sources[i], &record, err);
	ok = ok && write_record(state, merged_id, &record, err);
	ffs_buffer_free(&record);
	ffs_close(state);
	return ok;
}
