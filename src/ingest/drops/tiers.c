/*
 * Merges by tiers. A segment's tier is the number of digits in its count of documents. Only neighbours are
 * merged, so documents keep their numbers: ten or more in a row, up to the last one of their highest tier.
 */
#include "ingest/drops/tiers.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <xxhash.h>

#include "index/merge/merge.h"
#include "ingest/drops/journal.h"
#include "ingest/drops/ranges.h"

#define TIER_FACTOR 10
/* So that one damaged segment holds up few others. */
#define MAX_SOURCES 100

struct group {
	size_t first, count;
	uint64_t docs;
};

static unsigned tier_of(uint32_t docs)
{
	unsigned tier = 0;
	for (; docs >= TIER_FACTOR; docs /= TIER_FACTOR)
		tier++;
	return tier;
}

/* Cuts the segments from `first` to `end` into groups. One that is cut short by the limit is worth a merge
 * too. */
static void plan_window(const struct ffs_meta *meta, size_t first, size_t end, struct ffs_buffer *groups)
{
	while (end - first >= TIER_FACTOR) {
		struct group group = { .first = first };
		while (first < end && group.count < MAX_SOURCES &&
		       group.docs + meta->segments[first].max_doc <= FFS_MAX_TIER_DOCS) {
			group.docs += meta->segments[first++].max_doc;
			group.count++;
		}
		assert(group.count > 1);
		ffs_buffer_add(groups, &group, sizeof(group));
	}
}

static void plan_run(const struct ffs_meta *meta, size_t first, size_t end, struct ffs_buffer *groups)
{
	while (first < end) {
		size_t last = first;
		for (size_t i = first; i < end; i++)
			if (tier_of(meta->segments[i].max_doc) >= tier_of(meta->segments[last].max_doc))
				last = i;
		plan_window(meta, first, last + 1, groups);
		first = last + 1;
	}
}

/* The segments of all drops that are done, in a hash table that points into the log. */
struct logged {
	struct ffs_buffer log;
	const uint8_t **slots;
	size_t slot_count;
};

/* The slot that holds the id, or the free one for it. */
static const uint8_t **slot_of(const struct logged *logged, const void *id)
{
	size_t at = XXH3_64bits(id, FFS_SEGMENT_ID_LEN) % logged->slot_count;
	while (logged->slots[at] && memcmp(logged->slots[at], id, FFS_SEGMENT_ID_LEN) != 0)
		at = (at + 1) % logged->slot_count;
	return &logged->slots[at];
}

static bool read_logged(int dir, struct logged *logged, struct ffs_error *err)
{
	struct ffs_journal_entry entry;
	if (!ffs_journal_read(dir, &logged->log, err))
		return false;
	/* Half of them stay free even if the log is nothing but ids. */
	logged->slot_count = 2 * (logged->log.len / FFS_SEGMENT_ID_LEN) + 1;
	logged->slots = (const uint8_t **)ffs_alloc(logged->slot_count, sizeof(*logged->slots), err);
	for (struct ffs_journal_cursor cursor = { ffs_buffer_bytes(&logged->log) };
	     logged->slots && ffs_journal_next(&cursor, &entry);)
		for (struct ffs_bytes id;
		     entry.state == FFS_DROP_DONE && ffs_journal_next_segment(&entry.segments, &id);)
			if (id.len == FFS_SEGMENT_ID_LEN)
				*slot_of(logged, id.data) = id.data;
	return logged->slots != NULL;
}

static bool is_logged(const struct logged *logged, const char *id)
{
	return *slot_of(logged, id) != NULL;
}

/* Whether every one of its documents came from such a drop. */
static bool is_own(int dir, const struct ffs_segment_meta *segment, const struct logged *logged,
		   struct ffs_error *err)
{
	struct ffs_buffer origins = { 0 };
	if (is_logged(logged, segment->id))
		return true;
	bool own = ffs_origins_read(dir, segment->id, segment->max_doc, &origins, err);
	for (size_t i = 0; own && i < FFS_ITEM_COUNT(&origins, struct ffs_segment_origin); i++)
		own = is_logged(logged, FFS_ITEMS(&origins, struct ffs_segment_origin)[i].id);
	ffs_buffer_free(&origins);
	return own;
}

static bool is_newest(const struct ffs_tier_merge *merge, const char *id)
{
	return merge->newest.len && memmem(merge->newest.data, merge->newest.len, id, FFS_SEGMENT_ID_LEN);
}

/* Without `logged`, every segment passes for fastfs's own. Any two that may be merged fit in one. */
static bool may_merge(const struct ffs_tier_merge *merge, const struct ffs_segment_meta *segment,
		      const struct logged *logged, struct ffs_error *err)
{
	return !segment->has_deletes && segment->max_doc <= FFS_MAX_TIER_DOCS / 2 &&
	       !is_newest(merge, segment->id) && (!logged || is_own(merge->dir, segment, logged, err));
}

static bool plan(const struct ffs_tier_merge *merge, const struct ffs_meta *meta, const struct logged *logged,
		 struct ffs_buffer *groups, struct ffs_error *err)
{
	groups->len = 0;
	for (size_t first = 0, end = 0; first < meta->segment_count; first = ++end) {
		while (end < meta->segment_count && may_merge(merge, &meta->segments[end], logged, err))
			end++;
		plan_run(meta, first, end, groups);
	}
	return ffs_ok(err) && ffs_buffer_ok(groups, err);
}

/* Returns whether it merged anything. */
static bool merge_once(struct ffs_tier_merge *merge, struct ffs_error *err)
{
	struct logged logged = { 0 };
	struct ffs_buffer groups = { 0 };
	struct ffs_meta *meta = ffs_current_meta(merge->dir, err);
	const struct ffs_merge_options options = { .writing = *merge->options, .cancel = merge->cancel };
	bool merged = false, stopped = false;
	/* Most drops find no full tier, and need not read the log. */
	if (!meta || !plan(merge, meta, NULL, &groups, err) || !groups.len ||
	    !read_logged(merge->dir, &logged, err) || !plan(merge, meta, &logged, &groups, err))
		groups.len = 0;
	for (size_t i = 0; i < FFS_ITEM_COUNT(&groups, struct group) && !stopped; i++) {
		const struct group *group = &FFS_ITEMS(&groups, struct group)[i];
		struct ffs_error trial = { 0 };
		merge->left_out |= group->docs > merge->most_docs;
		if (group->docs > merge->most_docs)
			continue;
		merged |= ffs_merge_neighbours(merge->dir, &meta->segments[group->first], group->count,
					       &options, &(struct ffs_segment_meta){ 0 }, &trial);
		int number = ffs_error_errno(&trial);
		stopped = number == EBUSY || number == ESTALE || trial.status == FFS_INTERRUPTED;
		if (!stopped)
			ffs_error_merge(err, &trial);
	}
	ffs_buffer_free(&groups);
	ffs_buffer_free(&logged.log);
	free((void *)logged.slots);
	if (meta)
		ffs_meta_release(meta);
	return merged && !stopped;
}

bool ffs_merge_tiers(struct ffs_tier_merge *merge, struct ffs_error *err)
{
	bool merged = false;
	while (merge_once(merge, err))
		merged = true;
	if (merged)
		ffs_ranges_forget_gone(merge->dir);
	if (!ffs_ok(err))
		ffs_error_prefix(err, "the rows are in, but earlier drops could not be merged");
	return ffs_ok(err);
}
