/*
 * hotcache := u32 2557869106, u32 1, u32 length of the directory, directory, blobs.
 * directory := count, (name, file length)..., count, (name, offset of its blob)...
 * blob := the copied bytes, file length, count, (start, stop, address in the copied bytes)..., u64 their
 * length. Other numbers are LEB128, and a name is its length and its bytes.
 */
#include <limits.h>

#include "codec/varint.h"
#include "format/container/split.h"
#include "io/range.h"

#define MAGIC 2557869106U
#define WHAT "the hotcache"

struct reading {
	const struct ffs_split *split;
	bool (*visit)(const struct ffs_hot_range *range, struct ffs_error *err);
	struct ffs_cursor directory;
	char name[NAME_MAX + 1];
	bool bundled;
	struct ffs_slice file;
};

/* Quickwit puts .managed.json in the hotcache whether or not the split has it. */
static bool read_name(struct reading *r)
{
	struct ffs_slice name = ffs_take(&r->directory, ffs_read_leb128(&r->directory, WHAT), WHAT);
	if (!ffs_ok(r->directory.err) || !name.len || name.len > NAME_MAX)
		return ffs_corrupt(name, r->directory.err, "the hotcache has a bad name of a file");
	*(char *)mempcpy(r->name, name.data, name.len) = '\0';
	r->bundled = ffs_split_file(r->split, r->name, &r->file);
	return r->bundled || r->name[0] == '.' ||
	       ffs_corrupt(name, r->directory.err, "the hotcache has %s, which the split lacks", r->name);
}

static bool has_file_length(const struct reading *r, struct ffs_cursor *c)
{
	uint64_t len = ffs_read_leb128(c, WHAT);
	return ffs_ok(c->err) &&
	       (!r->bundled || len == r->file.len ||
		ffs_corrupt(c->rest, c->err, "the hotcache gives %s %ju bytes, but it has %zu", r->name,
			    (uintmax_t)len, r->file.len));
}

/* `budget` keeps ranges that share their copies from costing more time than the hotcache has bytes. */
static bool read_blob(const struct reading *r, struct ffs_slice blob, struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(blob, err);
	struct ffs_slice copies = ffs_take(&c, ffs_read_back_u64(&c, WHAT), WHAT);
	if (!r->bundled || !has_file_length(r, &c))
		return ffs_ok(err);
	uint64_t budget = copies.len;
	for (uint64_t count = ffs_read_leb128(&c, WHAT); count && ffs_ok(err); count--) {
		uint64_t start = ffs_read_leb128(&c, WHAT), stop = ffs_read_leb128(&c, WHAT);
		uint64_t address = ffs_read_leb128(&c, WHAT);
		struct ffs_hot_range range = { .file = r->name };
		if (!ffs_ok(err) || start > stop || stop > r->file.len || stop - start > budget)
			return ffs_corrupt(c.rest, err, "the hotcache has a bad range of %s", r->name);
		budget -= stop - start;
		if (!ffs_slice_range(r->file, start, stop, WHAT, &range.original, err) ||
		    !ffs_slice_range(copies, address, address + (stop - start), "a copy in the hotcache",
				     &range.copy, err) ||
		    !r->visit(&range, err))
			return false;
	}
	return ffs_ok(err);
}

static bool read_blobs(struct reading *r, struct ffs_slice blobs, struct ffs_error *err)
{
	for (uint64_t count = ffs_read_leb128(&r->directory, WHAT); count && read_name(r); count--) {
		uint64_t start = ffs_read_leb128(&r->directory, WHAT), end = blobs.len;
		if (count > 1) {
			struct ffs_cursor next = r->directory;
			ffs_take(&next, ffs_read_leb128(&next, WHAT), WHAT);
			end = ffs_read_leb128(&next, WHAT);
		}
		struct ffs_slice blob;
		if (!ffs_ok(err) ||
		    !ffs_slice_range(blobs, start, end, "a part of the hotcache", &blob, err) ||
		    !read_blob(r, blob, err))
			return false;
	}
	return ffs_ok(err);
}

bool ffs_hotcache_each(const struct ffs_split *split,
		       bool (*visit)(const struct ffs_hot_range *range, struct ffs_error *err),
		       struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(split->hotcache, err);
	if (!ffs_fetch(c.rest, err))
		return false;
	if (ffs_read_u32(&c, WHAT) != MAGIC)
		return ffs_corrupt(split->hotcache, err, "not a hotcache");
	uint32_t version = ffs_read_u32(&c, WHAT);
	if (version != 1)
		return ffs_unsupported(split->hotcache, err, "hotcache version %u; fastfs reads version 1",
				       version);
	struct reading r = { split, visit, ffs_cursor_on(ffs_take(&c, ffs_read_u32(&c, WHAT), WHAT), err) };
	uint64_t count = ffs_read_leb128(&r.directory, WHAT);
	while (count && read_name(&r) && has_file_length(&r, &r.directory))
		count--;
	return ffs_ok(err) && read_blobs(&r, c.rest, err);
}

static bool is_true_copy(const struct ffs_hot_range *range, struct ffs_error *err)
{
	if (!ffs_fetch(range->original, err))
		return false;
	size_t same = 0;
	while (same < range->copy.len && range->copy.data[same] == range->original.data[same])
		same++;
	return same == range->copy.len || ffs_corrupt(ffs_slice_from(range->copy, same), err,
						      "the hotcache differs from %s", range->file);
}

bool ffs_hotcache_verify(const struct ffs_split *split, struct ffs_error *err)
{
	return ffs_hotcache_each(split, is_true_copy, err);
}
