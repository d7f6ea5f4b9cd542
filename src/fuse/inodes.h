/*
 * The names that the kernel knows. A folder has one inode for its path, so that a working directory outlives
 * commits. A file has one for each version of its text, so that the page cache never mixes two. The caller
 * locks.
 */
#ifndef FFS_FUSE_INODES_H
#define FFS_FUSE_INODES_H

#include "base/buffer.h"

struct ffs_inode {
	struct ffs_inode *parent, *next;
	struct ffs_contents *contents; /* NULL for a folder */
	uint64_t number;               /* st_ino: a hash of the path */
	uint64_t references;           /* the kernel's lookups, its children and other holders */
	uint16_t used_at;              /* a tick */
	bool entered;                  /* it may be, or lead to, a working directory */
	bool asked;                    /* a child was looked up since it was last opened */
	char name[];
};

/* All that the table needs to know of a file's contents. */
struct ffs_contents_kind {
	uint64_t (*weight)(const struct ffs_contents *contents);
	void (*destroy)(struct ffs_contents *contents);
};

struct ffs_inodes {
	struct ffs_contents_kind contents;
	struct ffs_inode *root, **buckets;
	size_t bucket_count, count, hand;
	size_t entered, most_entered; /* past that many, being entered protects none */
	uint64_t bytes;               /* with their contents' */
	uint64_t most_bytes;
	uint16_t tick; /* the clock by which they age */
};

bool ffs_inodes_init(struct ffs_inodes *inodes, struct ffs_contents_kind contents, uint64_t most_bytes,
		     struct ffs_error *err);
void ffs_inodes_free(struct ffs_inodes *inodes);

uint64_t ffs_inode_number(const struct ffs_inode *parent, const char *name);
/* The next inode of that name after `previous`, which is NULL at first. */
struct ffs_inode *ffs_inode_find(const struct ffs_inodes *inodes, const struct ffs_inode *parent,
				 const char *name, const struct ffs_inode *previous);
/* With no reference yet. Takes over `contents`, unless it fails. */
struct ffs_inode *ffs_inode_add(struct ffs_inodes *inodes, struct ffs_inode *parent, const char *name,
				struct ffs_contents *contents, struct ffs_error *err);
/* Finds or adds it, and takes a reference. */
struct ffs_inode *ffs_inode_folder(struct ffs_inodes *inodes, struct ffs_inode *parent, const char *name,
				   struct ffs_error *err);
/* Keeps it and the folders above it from being swept. */
void ffs_inode_enter(struct ffs_inodes *inodes, struct ffs_inode *folder);
void ffs_inode_release(struct ffs_inodes *inodes, struct ffs_inode *inode, uint64_t count);
/* Fills `idle` with up to `most` that were not used for `ticks`, and takes a reference to each. */
size_t ffs_inodes_sweep(struct ffs_inodes *inodes, unsigned ticks, struct ffs_inode **idle, size_t most);

/* Appends the path of the inode, or of its child `name` unless that is NULL. Needs no lock. */
const char *ffs_inode_path(const struct ffs_inode *inode, const char *name, struct ffs_buffer *path);

#endif
