/*
 * A document is new if the segment that it was first committed in is. Numbers do not tell, since tantivy
 * reorders its segments. Our own merges record those first segments; after another writer's, only a key can.
 */
#include "tree/engine/follow.h"

#include <inttypes.h>
#include <stdlib.h>

#include "index/commit/origins.h"
#include "index/read/prefetch.h"
#include "index/read/shelf.h"
#include "tree/engine/dynamic.h"

struct seen {
	char id[FFS_SEGMENT_ID_LEN + 1];
	char holder[FFS_SEGMENT_ID_LEN + 1]; /* the live segment that has its documents */
	uint32_t docs;
	bool still_here;
};

/* One commit against the last. */
struct step {
	struct ffs_follower *follower;
	struct ffs_text *text;
	struct ffs_window *windows;
	struct ffs_buffer seen;
	struct ffs_buffer holders; /* the last commit's struct seen, by holder */
	bool has_new;
	struct ffs_error *err;
};

static int by_id(const void *a, const void *b)
{
	return strcmp(((const struct seen *)a)->id, ((const struct seen *)b)->id);
}

static int by_holder(const void *a, const void *b)
{
	return strcmp(((const struct seen *)a)->holder, ((const struct seen *)b)->holder);
}

static size_t count_of(const struct ffs_buffer *list)
{
	return FFS_ITEM_COUNT(list, struct seen);
}

static void sort(struct ffs_buffer *list, int (*order)(const void *a, const void *b))
{
	if (list->len)
		qsort(list->data, count_of(list), sizeof(struct seen), order);
}

static struct seen *find(const struct ffs_buffer *list, const struct seen *key,
			 int (*order)(const void *a, const void *b))
{
	return list->len ? bsearch(key, list->data, count_of(list), sizeof(*key), order) : NULL;
}

/* Returns whether it is new. */
static bool note(struct step *s, const struct seen *origin)
{
	struct seen *known = find(&s->follower->seen, origin, by_id);
	if (known)
		known->still_here = true;
	ffs_buffer_add(&s->seen, origin, sizeof(*origin));
	s->has_new |= !known && origin->docs;
	return !known;
}

/* False unless the last commit had the segment. */
static bool note_unchanged(struct step *s, const struct seen *key)
{
	const struct seen *all = FFS_ITEMS(&s->holders, struct seen), *at = find(&s->holders, key, by_holder);
	if (!at)
		return false;
	while (at > all && !by_holder(at - 1, key))
		at--;
	for (; at < all + count_of(&s->holders) && !by_holder(at, key); at++)
		note(s, at);
	return true;
}

static void read_origins(const struct step *s, const struct ffs_segment_meta *info,
			 struct ffs_buffer *origins)
{
	const struct ffs_source *source = s->follower->tree->source;
	struct ffs_segment_origin itself = { .docs = info->max_doc };
	memcpy(itself.id, info->id, FFS_SEGMENT_ID_LEN);
	if (source->kind == FFS_SOURCE_INDEX && source->dir >= 0)
		ffs_origins_read(source->dir, info->id, info->max_doc, origins, s->err);
	else
		ffs_buffer_add(origins, &itself, sizeof(itself));
	ffs_buffer_ok(origins, s->err);
}

static void note_segment(struct step *s, struct ffs_segment *segment, struct ffs_window *window)
{
	struct seen origin = { 0 };
	memcpy(origin.holder, segment->info.id, FFS_SEGMENT_ID_LEN);
	if (note_unchanged(s, &origin))
		return;
	const uint8_t *alive = NULL;
	/* A deferred split has no deletes, and is confirmed by the read that prints it. */
	if (!ffs_segment_is_deferred(segment) &&
	    !(s->follower->tree->options.deleted ? ffs_segment_confirm_docs(segment, s->err)
						 : ffs_segment_alive(segment, &alive, s->err)))
		return;
	struct ffs_buffer origins = { 0 };
	read_origins(s, &segment->info, &origins);
	window->shown = ffs_alloc(ffs_div_ceil(segment->info.max_doc, 8), 1, s->err);
	uint32_t doc = 0;
	for (size_t i = 0; ffs_ok(s->err) && i < FFS_ITEM_COUNT(&origins, struct ffs_segment_origin); i++) {
		const struct ffs_segment_origin *next = &FFS_ITEMS(&origins, struct ffs_segment_origin)[i];
		memcpy(origin.id, next->id, FFS_SEGMENT_ID_LEN);
		origin.docs = next->docs;
		bool is_new = note(s, &origin);
		for (uint32_t at = doc; is_new && at < doc + next->docs; at++)
			window->shown[at / 8] |= (uint8_t)(ffs_is_alive(alive, at) << at % 8);
		doc += next->docs;
	}
	ffs_buffer_free(&origins);
}

/* A segment that went while none came was only emptied by deletes. */
static bool may_be_renumbered(const struct step *s)
{
	const struct seen *seen = FFS_ITEMS(&s->follower->seen, struct seen);
	for (size_t i = 0; s->has_new && i < count_of(&s->follower->seen); i++)
		if (!seen[i].still_here && seen[i].docs)
			return true;
	return false;
}

static struct ffs_named *find_key(struct step *s)
{
	struct ffs_follower *follower = s->follower;
	struct ffs_named *key = ffs_find_or_alias(s->text->node.searcher, ffs_bytes_of(follower->key),
						  ffs_find_column, s->err);
	const unsigned ordered = 1U << FFS_I64 | 1U << FFS_U64 | 1U << FFS_F64 | 1U << FFS_DATE;
	follower->key_type |= key ? key->types : 0;
	bool no_column = s->err->status == FFS_NOT_FOUND &&
			 ffs_schema_find(s->text->node.searcher->schema, ffs_bytes_of(follower->key));
	if (no_column)
		ffs_error_clear(s->err);
	if (no_column ||
	    (key && (follower->key_type & ~ordered || __builtin_popcount(follower->key_type) != 1)))
		ffs_error_set(s->err, FFS_INVALID, "%s is not a column of numbers of one type, or of dates",
			      follower->key);
	if (!ffs_ok(s->err))
		ffs_error_prefix(s->err, "--key");
	return key;
}

/* Raises *highest to the keys of the documents shown. Sets the bit in `above`, if given, for each of them
 * whose key is above the follower's last. */
static void scan_keys(const struct step *s, const struct ffs_column *column, const uint8_t *shown,
		      uint8_t *above, struct ffs_follower *highest)
{
	struct ffs_column_scan scan;
	if (!ffs_column_scan_start(&scan, column, 0, column->rows, s->err))
		return;
	while (ffs_column_scan_next(&scan, s->err) && scan.count) {
		for (size_t i = 0; i < scan.count; i++) {
			uint32_t doc = scan.rows[i];
			if (doc >= column->rows || !ffs_is_alive(shown, doc))
				continue;
			highest->has_key = true;
			highest->last_key = FFS_MAX(highest->last_key, scan.codes[i]);
			if (above && (!s->follower->has_key || scan.codes[i] > s->follower->last_key))
				above[doc / 8] |= (uint8_t)(1U << doc % 8);
		}
	}
}

static uint64_t count_bits(const uint8_t *bits, size_t len)
{
	uint64_t count = 0;
	for (size_t i = 0; i < len; i++)
		count += (uint64_t)__builtin_popcount(bits[i]);
	return count;
}

/* Notes the highest key. If `narrow`, leaves only the documents above the last one, and returns their number.
 */
static uint64_t apply_key(struct step *s, bool narrow)
{
	const struct ffs_searcher *searcher = s->text->node.searcher;
	struct ffs_named *key = find_key(s);
	struct ffs_follower highest = *s->follower;
	uint64_t left = 0;
	for (size_t i = 0; ffs_ok(s->err) && i < searcher->count; i++) {
		uint8_t **shown = &s->windows[i].shown;
		size_t len = ffs_div_ceil(searcher->readers[i].segment->info.max_doc, 8);
		struct ffs_column_set set;
		if (!*shown || !ffs_named_columns(key, i, &set, s->err))
			continue;
		uint8_t *above = narrow ? ffs_alloc(len, 1, s->err) : NULL;
		if (set.count && ffs_ok(s->err))
			scan_keys(s, set.columns[0], *shown, above, &highest);
		if (above) {
			free(*shown);
			*shown = above;
			left += count_bits(above, len);
		}
	}
	ffs_named_free(key);
	s->follower->has_key = highest.has_key;
	s->follower->last_key = highest.last_key;
	return left;
}

static bool choose_documents(struct step *s)
{
	struct ffs_follower *follower = s->follower;
	const struct ffs_searcher *searcher = s->text->node.searcher;
	ffs_buffer_add_bytes(&s->holders, ffs_buffer_bytes(&follower->seen));
	sort(&s->holders, by_holder);
	for (size_t i = 0; ffs_buffer_ok(&s->holders, s->err) && ffs_ok(s->err) && i < searcher->count; i++)
		note_segment(s, searcher->readers[i].segment, &s->windows[i]);
	if (!ffs_buffer_ok(&s->seen, s->err) || !ffs_ok(s->err))
		return false;
	bool renumbered = may_be_renumbered(s);
	if (renumbered && !follower->key)
		return ffs_fail(
			s->err, FFS_INVALID,
			"a merge by another writer has renumbered the documents, so the new ones cannot be "
			"told; --key FIELD follows by a field whose values rise");
	uint64_t live = searcher->docs - (follower->tree->options.deleted ? 0 : searcher->deleted);
	uint64_t above = follower->key ? apply_key(s, renumbered) : 0;
	if (renumbered && ffs_ok(s->err) && live > follower->live_docs + above)
		ffs_node_warn(&s->text->node,
			      "a merge hides %" PRIu64
			      " new documents whose %s is not above the last, at opstamp %" PRIu64,
			      live - follower->live_docs - above, follower->key,
			      searcher->commit->meta->opstamp);
	follower->live_docs = live;
	return ffs_ok(s->err);
}

static bool print_news(struct ffs_follower *follower, struct ffs_text *text, struct ffs_outlet outlet,
		       struct ffs_error *err)
{
	size_t count = text->node.searcher->count;
	struct step s = { follower, text, ffs_alloc(count, sizeof(*s.windows), err), .err = err };
	struct ffs_hold *before = ffs_hold_use(text->node.hold);
	bool chosen = s.windows && ffs_attach_all(text->node.searcher, err) && choose_documents(&s);
	ffs_hold_use(before);
	if (chosen && (s.has_new || !follower->started)) {
		if (follower->started) {
			text->windows = s.windows;
			text->frame.header.len = 0;
		}
		ffs_text_stream(text, outlet, err);
	}
	for (size_t i = 0; s.windows && i < count; i++)
		free(s.windows[i].shown);
	free(s.windows);
	ffs_buffer_free(&s.holders);
	ffs_buffer_free(&follower->seen);
	follower->seen = s.seen;
	sort(&follower->seen, by_id);
	for (size_t i = 0; i < count_of(&follower->seen); i++)
		FFS_ITEMS(&follower->seen, struct seen)[i].still_here = false;
	return ffs_ok(err);
}

bool ffs_follow(struct ffs_follower *follower, struct ffs_outlet outlet, struct ffs_error *err)
{
	struct ffs_commit *commit = ffs_source_commit(follower->tree->source, err);
	struct ffs_node node = { 0 };
	struct ffs_text *text = NULL;
	if (ffs_ok(err) && (!follower->started || commit->generation != follower->generation) &&
	    ffs_node_open_in(&node, follower->tree, commit, follower->path, err)) {
		text = node.file ? ffs_text_open(&node, NULL, err) : NULL;
		if (text && text->docs_per_part)
			print_news(follower, text, outlet, err);
		else
			ffs_error_set(
				err, FFS_INVALID,
				"only a file whose rows go by document can be followed, such as hits.csv, "
				"docs.jsonl or one of select/");
		follower->started = true;
		follower->generation = commit->generation;
	}
	ffs_text_close(text);
	ffs_node_free(&node);
	ffs_commit_release(commit);
	return ffs_ok(err);
}

void ffs_follower_free(struct ffs_follower *follower)
{
	ffs_buffer_free(&follower->seen);
}
