/* Merges the positions of a phrase's words, two lists at a time. The counts are tantivy's, since it scores
 * them. */
#include "search/match/slop.h"

#include <assert.h>

/* Each meeting can add every position within the slop. */
#define MAX_ANCHORS (1U << 22)

struct meeting {
	const struct ffs_anchor *anchor, *anchors_end;
	const uint32_t *position, *positions_end;
	uint32_t slop;
	struct ffs_buffer *next;
};

static uint64_t gap(uint32_t a, uint32_t b)
{
	return a < b ? b - a : a - b;
}

uint32_t ffs_count_near_pairs(const struct ffs_buffer *first, const struct ffs_buffer *second, uint32_t slop)
{
	const uint32_t *at = FFS_ITEMS(first, uint32_t), *partners = FFS_ITEMS(second, uint32_t);
	size_t left = FFS_ITEM_COUNT(first, uint32_t);
	uint32_t count = 0;
	for (size_t i = 0; i < FFS_ITEM_COUNT(second, uint32_t); i++) {
		while (left && *at < partners[i] && gap(*at, partners[i]) > slop)
			at++, left--;
		if (!left || gap(*at, partners[i]) > slop)
			continue;
		/* The pair uses up all that do not lie beyond the partner. */
		count++;
		do
			at++, left--;
		while (left && *at <= partners[i]);
	}
	return count;
}

bool ffs_anchors_start(struct ffs_buffer *anchors, const struct ffs_buffer *positions, struct ffs_error *err)
{
	anchors->len = 0;
	for (size_t i = 0; i < FFS_ITEM_COUNT(positions, uint32_t); i++)
		ffs_buffer_add(anchors, &(struct ffs_anchor){ FFS_ITEMS(positions, uint32_t)[i], 0 },
			       sizeof(struct ffs_anchor));
	return ffs_buffer_ok(anchors, err);
}

static void keep(struct ffs_buffer *next, uint32_t position, uint64_t spent)
{
	size_t count = FFS_ITEM_COUNT(next, struct ffs_anchor);
	struct ffs_anchor *kept = FFS_ITEMS(next, struct ffs_anchor), anchor = { position, (uint8_t)spent };
	if (count && kept[count - 1].position == position)
		kept[count - 1].spent = FFS_MIN(kept[count - 1].spent, anchor.spent);
	else
		ffs_buffer_add(next, &anchor, sizeof(anchor));
}

/* Keeps the earlier of the two, what follows it in its list up to the later, and the later. */
static void keep_stretch(const struct meeting *m)
{
	uint32_t later = FFS_MAX(m->anchor->position, *m->position);
	uint64_t spent = m->anchor->spent;
	if (m->anchor->position < *m->position) {
		for (const struct ffs_anchor *at = m->anchor; at < m->anchors_end && at->position <= later;
		     at++)
			keep(m->next, at->position, spent = m->anchor->spent + gap(at->position, later));
	} else {
		for (const uint32_t *at = m->position; at < m->positions_end && *at <= later; at++)
			keep(m->next, *at, spent = m->anchor->spent + gap(*at, later));
	}
	keep(m->next, later, spent);
}

/* What is left of one list is measured against the last of the other. */
static void keep_rest(const struct meeting *m)
{
	struct ffs_anchor last = m->anchors_end[-1];
	for (const uint32_t *at = m->position; at < m->positions_end; at++)
		if (last.spent + gap(last.position, *at) <= m->slop)
			keep(m->next, *at, last.spent + gap(last.position, *at));
	for (const struct ffs_anchor *at = m->anchor; at < m->anchors_end; at++)
		if (at->spent + gap(at->position, m->positions_end[-1]) <= m->slop)
			keep(m->next, at->position, at->spent + gap(at->position, m->positions_end[-1]));
}

uint32_t ffs_anchors_meet(const struct ffs_buffer *anchors, const struct ffs_buffer *positions, uint32_t slop,
			  struct ffs_buffer *next, struct ffs_error *err)
{
	assert(next != anchors);
	if (next)
		next->len = 0;
	if (!anchors->len || !positions->len)
		return 0;
	struct meeting m = { .anchor = FFS_ITEMS(anchors, struct ffs_anchor),
			     .position = FFS_ITEMS(positions, uint32_t),
			     .slop = slop,
			     .next = next };
	m.anchors_end = m.anchor + FFS_ITEM_COUNT(anchors, struct ffs_anchor);
	m.positions_end = m.position + FFS_ITEM_COUNT(positions, uint32_t);
	uint32_t count = 0;
	while (m.anchor < m.anchors_end && m.position < m.positions_end) {
		bool near = m.anchor->spent + gap(m.anchor->position, *m.position) <= slop;
		bool behind = m.anchor->position < *m.position;
		if (near && next)
			keep_stretch(&m);
		if (next && FFS_ITEM_COUNT(next, struct ffs_anchor) > MAX_ANCHORS)
			return ffs_fail(err, FFS_INVALID,
					"the phrase costs too much: it fits one document in more than %u "
					"ways; lower its slop",
					MAX_ANCHORS);
		count += near;
		m.anchor += near || behind;
		m.position += near || !behind;
	}
	if (next)
		keep_rest(&m);
	return !next || ffs_buffer_ok(next, err) ? count : 0;
}
