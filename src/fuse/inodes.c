/* A hash table of inodes by parent and name, with reference counts and a clock sweep. */
#include "fuse/inodes.h"

#include <assert.h>
#include <stdlib.h>
#include <xxhash.h>

#define FIRST_BUCKETS 1024
#define MALLOC_OVERHEAD 16
#define USUAL_WEIGHT 96

static size_t size_of(const char *name)
{
	return FFS_MAX(offsetof(struct ffs_inode, name) + strlen(name) + 1, sizeof(struct ffs_inode));
}

static uint64_t weight_of(const struct ffs_inodes *inodes, const struct ffs_inode *inode)
{
	return size_of(inode->name) + MALLOC_OVERHEAD +
	       (inode->contents ? inodes->contents.weight(inode->contents) : 0);
}

bool ffs_inodes_init(struct ffs_inodes *inodes, struct ffs_contents_kind contents, uint64_t most_bytes,
		     struct ffs_error *err)
{
	*inodes = (struct ffs_inodes){ .contents = contents,
				       .root = ffs_alloc(1, size_of(""), err),
				       .buckets = (struct ffs_inode **)ffs_alloc(
					       FIRST_BUCKETS, sizeof(struct ffs_inode *), err) };
	if (!inodes->root || !inodes->buckets)
		return false;
	inodes->bucket_count = FIRST_BUCKETS;
	inodes->most_bytes = most_bytes;
	inodes->most_entered = most_bytes / USUAL_WEIGHT;
	inodes->root->number = 1;
	return true;
}

static void destroy(const struct ffs_inodes *inodes, struct ffs_inode *inode)
{
	inodes->contents.destroy(inode->contents);
	free(inode);
}

void ffs_inodes_free(struct ffs_inodes *inodes)
{
	for (size_t i = 0; i < inodes->bucket_count; i++) {
		for (struct ffs_inode *inode = inodes->buckets[i], *next; inode; inode = next) {
			next = inode->next;
			destroy(inodes, inode);
		}
	}
	free((void *)inodes->buckets);
	free(inodes->root);
}

uint64_t ffs_inode_number(const struct ffs_inode *parent, const char *name)
{
	/* Never 0 or the root's, and not negative where a program takes it as signed. */
	return XXH3_64bits_withSeed(name, strlen(name), parent->number) >> 2 | UINT64_C(1) << 62;
}

static struct ffs_inode **bucket_of(const struct ffs_inodes *inodes, uint64_t number)
{
	return &inodes->buckets[number & (inodes->bucket_count - 1)];
}

struct ffs_inode *ffs_inode_find(const struct ffs_inodes *inodes, const struct ffs_inode *parent,
				 const char *name, const struct ffs_inode *previous)
{
	struct ffs_inode *inode =
		previous ? previous->next : *bucket_of(inodes, ffs_inode_number(parent, name));
	while (inode && (inode->parent != parent || strcmp(inode->name, name) != 0))
		inode = inode->next;
	return inode;
}

static void link_in(struct ffs_inodes *inodes, struct ffs_inode *inode)
{
	inode->next = *bucket_of(inodes, inode->number);
	*bucket_of(inodes, inode->number) = inode;
}

/* Without the memory for it, chains only get longer. */
static void grow(struct ffs_inodes *inodes)
{
	struct ffs_inodes old = *inodes;
	struct ffs_inode **buckets =
		(struct ffs_inode **)calloc(old.bucket_count * 4, sizeof(struct ffs_inode *));
	if (!buckets)
		return;
	inodes->buckets = buckets;
	inodes->bucket_count *= 4;
	for (size_t i = 0; i < old.bucket_count; i++) {
		for (struct ffs_inode *inode = old.buckets[i], *next; inode; inode = next) {
			next = inode->next;
			link_in(inodes, inode);
		}
	}
	free((void *)old.buckets);
}

struct ffs_inode *ffs_inode_add(struct ffs_inodes *inodes, struct ffs_inode *parent, const char *name,
				struct ffs_contents *contents, struct ffs_error *err)
{
	struct ffs_inode *inode = ffs_alloc(1, size_of(name), err);
	if (!inode)
		return NULL;
	*inode = (struct ffs_inode){ .parent = parent,
				     .contents = contents,
				     .number = ffs_inode_number(parent, name) };
	memcpy(inode->name, name, strlen(name) + 1);
	parent->references++;
	inodes->bytes += weight_of(inodes, inode);
	if (++inodes->count > inodes->bucket_count)
		grow(inodes);
	link_in(inodes, inode);
	return inode;
}

struct ffs_inode *ffs_inode_folder(struct ffs_inodes *inodes, struct ffs_inode *parent, const char *name,
				   struct ffs_error *err)
{
	struct ffs_inode *inode = NULL;
	do
		inode = ffs_inode_find(inodes, parent, name, inode);
	while (inode && inode->contents);
	if (!inode)
		inode = ffs_inode_add(inodes, parent, name, NULL, err);
	if (inode) {
		inode->references++;
		inode->used_at = parent->used_at = inodes->tick;
	}
	return inode;
}

void ffs_inode_enter(struct ffs_inodes *inodes, struct ffs_inode *folder)
{
	for (; folder && !folder->entered; folder = folder->parent, inodes->entered++)
		folder->entered = true;
}

void ffs_inode_release(struct ffs_inodes *inodes, struct ffs_inode *inode, uint64_t count)
{
	assert(!inode->parent || inode->references >= count);
	while (inode->parent && !(inode->references -= count)) {
		struct ffs_inode **link = bucket_of(inodes, inode->number), *parent = inode->parent;
		while (*link != inode)
			link = &(*link)->next;
		*link = inode->next;
		inodes->count--;
		inodes->entered -= inode->entered;
		inodes->bytes -= weight_of(inodes, inode);
		destroy(inodes, inode);
		inode = parent;
		count = 1;
	}
}

size_t ffs_inodes_sweep(struct ffs_inodes *inodes, unsigned ticks, struct ffs_inode **idle, size_t most)
{
	size_t count = 0;
	for (size_t step = 0; step < most * 4 && count < most; step++) {
		for (struct ffs_inode *inode = *bucket_of(inodes, inodes->hand++); inode && count < most;
		     inode = inode->next) {
			if ((uint16_t)(inodes->tick - inode->used_at) >= ticks &&
			    (!inode->entered || inodes->entered > inodes->most_entered) &&
			    inode->parent->parent) {
				inode->references++;
				idle[count++] = inode;
			}
		}
	}
	return count;
}

const char *ffs_inode_path(const struct ffs_inode *inode, const char *name, struct ffs_buffer *path)
{
	if (inode->parent) {
		ffs_inode_path(inode->parent, inode->name, path);
		ffs_buffer_add(path, "/", name != NULL);
	}
	ffs_buffer_add_string(path, name ? name : "");
	return ffs_buffer_string(path);
}
