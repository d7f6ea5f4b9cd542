/*
 * Bytes by range. Every file has addresses for all its bytes, so slices are cut from it freely. A mapped
 * file's bytes are all there. A remote object's are there once they were fetched, and stay for as long as
 * the file is held. So a decoder fetches a slice before it reads it, which for a mapped file is one test.
 */
#ifndef FFS_IO_RANGE_H
#define FFS_IO_RANGE_H

#include "base/cursor.h"

struct ffs_remote_file {
	/* `wanted` lies within `section`, which bounds any reading ahead. Called on any thread. */
	bool (*fetch)(struct ffs_remote_file *file, struct ffs_bytes wanted, struct ffs_bytes section,
		      struct ffs_error *err);
	void (*close)(struct ffs_remote_file *file);
};

/* Fetches a part of a section whose later parts may well be read next. */
static inline bool ffs_fetch_within(struct ffs_slice section, struct ffs_slice part, struct ffs_error *err)
{
	struct ffs_remote_file *remote = part.origin ? part.origin->remote : NULL;
	return !remote || !part.len ||
	       remote->fetch(remote, ffs_slice_bytes(part), ffs_slice_bytes(section), err);
}

static inline bool ffs_fetch(struct ffs_slice slice, struct ffs_error *err)
{
	return ffs_fetch_within(slice, slice, err);
}

/* Its first or last `len` bytes, or all if it has fewer. */
static inline bool ffs_fetch_head(struct ffs_slice slice, uint64_t len, struct ffs_error *err)
{
	return ffs_fetch_within(slice,
				(struct ffs_slice){ slice.data, FFS_MIN(len, slice.len), slice.origin }, err);
}

static inline bool ffs_fetch_tail(struct ffs_slice slice, uint64_t len, struct ffs_error *err)
{
	return ffs_fetch_within(slice, ffs_slice_from(slice, slice.len - FFS_MIN(len, slice.len)), err);
}

/* ffs_take_trailer(), for a cursor on bytes that may not be there. The trailer is empty after a failure. */
static inline struct ffs_slice ffs_fetch_trailer(struct ffs_cursor *c, const char *what)
{
	struct ffs_slice all = c->rest, trailer = { all.data, 0, all.origin };
	if (ffs_fetch_tail(all, sizeof(uint32_t), c->err))
		trailer = ffs_take_trailer(c, what);
	if (!ffs_fetch_within(all, trailer, c->err))
		trailer.len = 0;
	return trailer;
}

#endif
