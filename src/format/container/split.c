/*
 * split := files end to end, list, u32 its length, hotcache, u32 its length, [u64, u32, "QWFT"].
 * list := u32 403881646, u32 1, JSON {"files": {name: {"start", "end"}}}.
 */
#include "format/container/split.h"

#include "format/container/hotcache.h"
#include "io/range.h"

#define TRAILER_BYTES 16
#define MAX_LIST_BYTES (16U << 20)

bool ffs_split_open(struct ffs_slice bytes, struct ffs_split *split, struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(bytes, err);
	*split = (struct ffs_split){ 0 };
	if (!ffs_fetch_tail(bytes, TRAILER_BYTES + sizeof(uint32_t), err))
		return false;
	if (ffs_bytes_end_with(ffs_slice_bytes(bytes), ffs_bytes_of("QWFT")))
		ffs_take_back(&c, TRAILER_BYTES, "the split's trailer");
	split->hotcache = ffs_take_trailer(&c, "the split's hotcache");
	if (!ffs_ok(err) || !ffs_fetch_tail(c.rest, sizeof(uint32_t), err))
		return false;
	struct ffs_cursor list = ffs_cursor_on(ffs_take_trailer(&c, "the split's list of files"), err);
	if (list.rest.len > MAX_LIST_BYTES)
		return ffs_corrupt(list.rest, err, "not a Quickwit split");
	if (!ffs_fetch(list.rest, err))
		return false;
	if (ffs_read_u32(&list, "the split's list of files") != FFS_SPLIT_LIST_MAGIC)
		return ffs_corrupt(list.rest, err, "not a Quickwit split");
	uint32_t version = ffs_read_u32(&list, "the split's version");
	if (version != 1)
		return ffs_unsupported(list.rest, err, "split version %u; fastfs reads version 1", version);
	split->contents = c.rest;
	split->json = ffs_json_parse(list.rest, err);
	split->files = ffs_json_member(split->json, "files", json_type_object);
	return split->files || ffs_corrupt(list.rest, err, "the split lists no files");
}

void ffs_split_free(struct ffs_split *split)
{
	json_object_put(split->json);
}

bool ffs_split_file(const struct ffs_split *split, const char *name, struct ffs_slice *file)
{
	struct json_object *range = ffs_json_member(split->files, name, json_type_object);
	uint64_t start, end;
	if (!ffs_json_uint(range, "end", split->contents.len, &end) ||
	    !ffs_json_uint(range, "start", end, &start))
		return false;
	*file = ffs_slice_from(split->contents, start);
	file->len = end - start;
	return true;
}
