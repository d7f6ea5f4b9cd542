/*
 * hotcache := u32 2557869106, u32 1, u32 length of the directory, directory, blobs.
 * directory := count, (name, file length)..., count, (name, offset of its blob)...
 * blob := the copied bytes, file length, count, (start, stop, address in the copied bytes)..., u64 their
 * length. Other numbers are LEB128, and a name is its length and its bytes.
 */
#include "format/container/hotcache.h"

#include <limits.h>
#include <stdio.h>

#include "codec/varint.h"
#include "format/container/split.h"
#include "io/range.h"

#define WHAT "the hotcache"
/* Quickwit itself leaves out a read of this size, and makes it at each opening. */
#define LARGE_READ 10000000

struct reading {
	const struct ffs_split *split;
	bool (*visit)(const struct ffs_hot_range *range, struct ffs_error *err);
	struct json_object *judged; /* the names of the files that have all they need; NULL if nobody asks */
	struct ffs_buffer held, needed; /* struct ffs_file_range, of one file */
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

static bool refuse_lack(const struct reading *r, struct ffs_file_range range, struct ffs_error *err)
{
	return ffs_corrupt(
		r->split->hotcache, err,
		"the hotcache lacks bytes %ju to %ju of %s, without which Quickwit cannot open the split",
		(uintmax_t)range.start, (uintmax_t)range.stop, r->name);
}

/* A file that is too damaged to tell its needs has a finding of its own. */
static bool holds_needs(struct reading *r, struct ffs_error *err)
{
	struct ffs_error damage = { 0 };
	if (!ffs_fetch(r->file, err) || !ffs_buffer_ok(&r->held, err))
		return false;
	if (!ffs_hotcache_needs(&(struct ffs_bundled_file){ r->name, r->file }, &r->needed, &damage))
		return !ffs_is_shortage(&damage) || ffs_error_merge(err, &damage);
	ffs_file_ranges_join(&r->held);
	const struct ffs_file_range *held = FFS_ITEMS(&r->held, struct ffs_file_range);
	size_t count = FFS_ITEM_COUNT(&r->held, struct ffs_file_range), at = 0;
	for (size_t i = 0; i < FFS_ITEM_COUNT(&r->needed, struct ffs_file_range); i++) {
		struct ffs_file_range need = FFS_ITEMS(&r->needed, struct ffs_file_range)[i];
		while (at < count && held[at].stop < need.stop)
			at++;
		if ((at == count || held[at].start > need.start) && need.stop - need.start < LARGE_READ)
			return refuse_lack(r, need, err);
	}
	return true;
}

/* Each file is judged once, however often the hotcache names it. */
static bool judge_file(struct reading *r, struct ffs_error *err)
{
	return json_object_object_get_ex(r->judged, r->name, NULL) ||
	       ((!r->bundled || holds_needs(r, err)) &&
		ffs_json_set(r->judged, r->name, json_object_new_boolean(true), err));
}

/* `budget` keeps ranges that share their copies from costing more time than the hotcache has bytes. */
static bool read_blob(struct reading *r, struct ffs_slice blob, struct ffs_error *err)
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
		if (r->judged)
			ffs_buffer_add(&r->held, &(struct ffs_file_range){ start, stop },
				       sizeof(struct ffs_file_range));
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
		r->held.len = 0;
		if (!ffs_ok(err) ||
		    !ffs_slice_range(blobs, start, end, "a part of the hotcache", &blob, err) ||
		    !read_blob(r, blob, err) || (r->judged && !judge_file(r, err)))
			return false;
	}
	return ffs_ok(err);
}

static bool read_hotcache(struct reading *r, struct ffs_error *err)
{
	const struct ffs_split *split = r->split;
	struct ffs_cursor c = ffs_cursor_on(split->hotcache, err);
	if (!ffs_fetch(c.rest, err))
		return false;
	if (ffs_read_u32(&c, WHAT) != FFS_HOTCACHE_MAGIC)
		return ffs_corrupt(split->hotcache, err, "not a hotcache");
	uint32_t version = ffs_read_u32(&c, WHAT);
	if (version != 1)
		return ffs_unsupported(split->hotcache, err, "hotcache version %u; fastfs reads version 1",
				       version);
	r->directory = ffs_cursor_on(ffs_take(&c, ffs_read_u32(&c, WHAT), WHAT), err);
	uint64_t count = ffs_read_leb128(&r->directory, WHAT);
	while (count && read_name(r) && has_file_length(r, &r->directory))
		count--;
	return ffs_ok(err) && read_blobs(r, c.rest, err);
}

bool ffs_hotcache_each(const struct ffs_split *split,
		       bool (*visit)(const struct ffs_hot_range *range, struct ffs_error *err),
		       struct ffs_error *err)
{
	return read_hotcache(&(struct reading){ split, visit }, err);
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

/* With no file at all in its hotcache, a bundle was not made for Quickwit. */
static bool judge_files_left_out(struct reading *r, struct ffs_error *err)
{
	if (!json_object_object_length(r->judged))
		return true;
	json_object_object_foreach(r->split->files, name, range)
	{
		(void)range;
		r->held.len = 0;
		snprintf(r->name, sizeof(r->name), "%s", name);
		r->bundled = ffs_split_file(r->split, r->name, &r->file);
		if (!judge_file(r, err))
			return false;
	}
	return json_object_object_get_ex(r->judged, ".managed.json", NULL) ||
	       ffs_corrupt(r->split->hotcache, err,
			   "the hotcache lacks .managed.json, without which Quickwit cannot open the split");
}

bool ffs_hotcache_verify(const struct ffs_split *split, struct ffs_error *err)
{
	struct reading r = { split, is_true_copy, json_object_new_object() };
	bool ok =
		(r.judged || ffs_fail_nomem(err)) && read_hotcache(&r, err) && judge_files_left_out(&r, err);
	json_object_put(r.judged);
	ffs_buffer_free(&r.held);
	ffs_buffer_free(&r.needed);
	return ok;
}
