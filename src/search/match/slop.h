/*
 * How often the words of a phrase occur near enough, as tantivy counts it. Positions are shifted so that
 * those of an exact phrase are equal, and the slop is a budget that each next word spends on its distance.
 */
#ifndef FFS_SEARCH_MATCH_SLOP_H
#define FFS_SEARCH_MATCH_SLOP_H

#include "base/buffer.h"

/* A place at which the words so far can stand, and what that has cost. */
struct ffs_anchor {
	uint32_t position;
	uint8_t spent; /* in tantivy too it wraps */
};

/* Both take buffers of uint32_t. */
uint32_t ffs_count_near_pairs(const struct ffs_buffer *first, const struct ffs_buffer *second, uint32_t slop);
bool ffs_anchors_start(struct ffs_buffer *anchors, const struct ffs_buffer *positions, struct ffs_error *err);
/* Counts the anchors that the next word meets. Unless `next` is NULL, that gets those for the word after. */
uint32_t ffs_anchors_meet(const struct ffs_buffer *anchors, const struct ffs_buffer *positions, uint32_t slop,
			  struct ffs_buffer *next, struct ffs_error *err);

#endif
