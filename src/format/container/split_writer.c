/* Writes a split and its hotcache. split.c and hotcache.c have their grammars. */
#include "format/container/split_writer.h"

#include <inttypes.h>

#include "codec/packing.h"
#include "codec/varint.h"
#include "format/container/hotcache.h"

struct hotcache {
	struct ffs_buffer lengths, offsets, blobs, ranges;
	size_t files;
};

static void add_entry(struct ffs_buffer *table, const char *name, uint64_t number)
{
	ffs_write_leb128(table, strlen(name));
	ffs_buffer_add_string(table, name);
	ffs_write_leb128(table, number);
}

static void add_blob(struct hotcache *hot, struct ffs_slice file)
{
	const struct ffs_file_range *ranges = FFS_ITEMS(&hot->ranges, struct ffs_file_range);
	size_t count = FFS_ITEM_COUNT(&hot->ranges, struct ffs_file_range);
	uint64_t address = 0;
	for (size_t i = 0; i < count; i++)
		ffs_buffer_add(&hot->blobs, file.data + ranges[i].start, ranges[i].stop - ranges[i].start);
	ffs_write_leb128(&hot->blobs, file.len);
	ffs_write_leb128(&hot->blobs, count);
	for (size_t i = 0; i < count; i++) {
		ffs_write_leb128(&hot->blobs, ranges[i].start);
		ffs_write_leb128(&hot->blobs, ranges[i].stop);
		ffs_write_leb128(&hot->blobs, address);
		address += ranges[i].stop - ranges[i].start;
	}
	ffs_write_uint(&hot->blobs, address, 8);
}

static void add_file(struct hotcache *hot, const struct ffs_bundled_file *file, struct ffs_error *err)
{
	if (!ffs_ok(err) || !ffs_hotcache_needs(file, &hot->ranges, err) || !hot->ranges.len)
		return;
	hot->files++;
	add_entry(&hot->lengths, file->name, file->bytes.len);
	add_entry(&hot->offsets, file->name, hot->blobs.len);
	add_blob(hot, file->bytes);
}

static void move(struct ffs_buffer *out, struct ffs_buffer *part)
{
	ffs_buffer_add_bytes(out, ffs_buffer_bytes(part));
	out->failed |= part->failed;
	ffs_buffer_free(part);
}

static void write_hotcache(struct ffs_buffer *out, const struct ffs_bundled_file *files, size_t count,
			   struct ffs_error *err)
{
	/* tantivy reads it at every opening, though no split has it. */
	static const struct ffs_bundled_file managed = { ".managed.json", { (const uint8_t *)"[]", 2 } };
	struct hotcache hot = { 0 };
	struct ffs_buffer directory = { 0 };
	add_file(&hot, &managed, err);
	for (size_t i = 0; i < count; i++)
		add_file(&hot, &files[i], err);
	ffs_write_leb128(&directory, hot.files);
	move(&directory, &hot.lengths);
	ffs_write_leb128(&directory, hot.files);
	move(&directory, &hot.offsets);
	ffs_write_uint(out, FFS_HOTCACHE_MAGIC, 4);
	ffs_write_uint(out, 1, 4);
	ffs_write_uint(out, directory.len, 4);
	move(out, &directory);
	move(out, &hot.blobs);
	ffs_buffer_free(&hot.ranges);
}

static void write_list(struct ffs_buffer *out, const struct ffs_bundled_file *files, size_t count)
{
	uint64_t start = 0;
	ffs_write_uint(out, FFS_SPLIT_LIST_MAGIC, 4);
	ffs_write_uint(out, 1, 4);
	ffs_buffer_add_string(out, "{\"files\":{");
	for (size_t i = 0; i < count; start += files[i++].bytes.len)
		ffs_buffer_printf(out, "%s\"%s\":{\"start\":%" PRIu64 ",\"end\":%" PRIu64 "}", i ? "," : "",
				  files[i].name, start, start + files[i].bytes.len);
	ffs_buffer_add_string(out, "}}");
}

static void add_trailer(struct ffs_sink *out, struct ffs_buffer *part, struct ffs_error *err)
{
	if (part->len > UINT32_MAX)
		ffs_error_set(err, FFS_LIMIT, "a split's hotcache is over the limit of 4 GiB");
	ffs_write_uint(part, part->len, 4);
	ffs_sink_move(out, part);
}

bool ffs_split_write(struct ffs_sink *out, const struct ffs_bundled_file *files, size_t count,
		     uint64_t *footer_start, struct ffs_error *err)
{
	struct ffs_buffer part = { 0 };
	for (size_t i = 0; i < count; i++)
		ffs_sink_add(out, ffs_slice_bytes(files[i].bytes));
	*footer_start = ffs_sink_offset(out);
	write_list(&part, files, count);
	add_trailer(out, &part, err);
	write_hotcache(&part, files, count, err);
	add_trailer(out, &part, err);
	ffs_buffer_free(&part);
	return ffs_ok(err) && ffs_sink_commit(out, err);
}
