/*
 * A clause over any number of terms or columns: a pattern, a range without a column, or whether a JSON object
 * exists. Their documents are gathered once for each segment, into a bit for each.
 */
#include <assert.h>
#include <stdlib.h>

#include "search/match/matcher.h"

struct bitmap {
	uint64_t count;
	bool full_column; /* one column has a value in every row */
	uint64_t words[];
};

struct bitmap_matcher {
	struct ffs_matcher matcher;
	const struct bitmap *bitmap;
};

struct gathering {
	struct ffs_search *search;
	const struct ffs_clause *clause;
	struct ffs_inverted inverted;
	struct bitmap *bitmap;
};

/* Counting as they come spares a pass over a bitmap that is mostly empty. */
static void add_docs(struct bitmap *bitmap, const uint32_t *docs, size_t count, uint32_t end)
{
	uint64_t added = 0;
	for (size_t i = 0; i < count; i++) {
		if (docs[i] >= end)
			continue;
		uint64_t *word = &bitmap->words[docs[i] / 64], bit = UINT64_C(1) << docs[i] % 64;
		added += !(*word & bit);
		*word |= bit;
	}
	bitmap->count += added;
}

static bool add_postings(void *context, const struct ffs_term_cursor *cursor, struct ffs_error *err)
{
	struct gathering *g = context;
	struct ffs_term_info info;
	struct ffs_postings postings;
	if (!ffs_term_cursor_info(cursor, &info, err) ||
	    !ffs_inverted_postings(&g->inverted, &info, &postings, err))
		return false;
	while (postings.count) {
		if (!ffs_postings_unpack_docs(&postings, err))
			return false;
		add_docs(g->bitmap, postings.docs, postings.count, postings.max_doc);
		if (!ffs_postings_next_block(&postings, err))
			return false;
	}
	return true;
}

static void add_terms_between(struct gathering *g, struct ffs_bytes lowest, struct ffs_bytes highest)
{
	struct ffs_search *search = g->search;
	const struct ffs_bound *lower = &g->clause->lower, *upper = &g->clause->upper;
	struct ffs_term_cursor cursor;
	ffs_term_cursor_init(&cursor, &g->inverted.terms);
	ffs_term_cursor_seek_key(&cursor, lowest, search->err);
	while (ffs_search_continues(search) && ffs_term_cursor_valid(&cursor) &&
	       (!upper->present || ffs_bytes_compare(cursor.key, highest) < upper->inclusive)) {
		bool excluded = lower->present && !lower->inclusive && ffs_bytes_equal(cursor.key, lowest);
		if (excluded || add_postings(g, &cursor, search->err))
			ffs_term_cursor_next(&cursor, search->err);
	}
	ffs_term_cursor_free(&cursor);
}

static void add_range(struct gathering *g)
{
	const struct ffs_clause *range = g->clause;
	struct ffs_buffer lowest = { 0 }, highest = { 0 };
	assert(!range->key_start.len || (range->lower.present && range->upper.present));
	ffs_buffer_add_bytes(&lowest, range->key_start);
	ffs_buffer_add_bytes(&highest, range->key_start);
	if (range->lower.present)
		ffs_term_key_write(&lowest, &range->lower.value);
	if (range->upper.present)
		ffs_term_key_write(&highest, &range->upper.value);
	if (ffs_buffer_ok(&lowest, g->search->err) && ffs_buffer_ok(&highest, g->search->err))
		add_terms_between(g, ffs_buffer_bytes(&lowest), ffs_buffer_bytes(&highest));
	ffs_buffer_free(&lowest);
	ffs_buffer_free(&highest);
}

static void add_rows(struct gathering *g, const struct ffs_column *column)
{
	struct ffs_column_scan scan;
	uint32_t end = FFS_MIN(column->rows, g->search->segment->info.max_doc);
	g->bitmap->full_column = column->cardinality == FFS_FULL && column->values.count;
	if (g->bitmap->full_column || !end || !ffs_column_scan_start(&scan, column, 0, end, g->search->err))
		return;
	while (ffs_column_scan_next(&scan, g->search->err) && scan.count)
		add_docs(g->bitmap, scan.rows, scan.count, end);
}

/* One column is open at a time, since an object may have a million. */
static void add_columns(struct gathering *g)
{
	struct ffs_error *err = g->search->err;
	const struct ffs_columnar *columnar = ffs_segment_columnar(g->search->segment, err);
	if (!columnar)
		return;
	struct ffs_column_walk walk = { .columnar = columnar };
	ffs_column_walk_seek(&walk, g->clause->column, err);
	while (ffs_search_continues(g->search) && !g->bitmap->full_column && ffs_column_walk_valid(&walk) &&
	       ffs_column_is_within(walk.entry.name, g->clause->column)) {
		struct ffs_column column;
		if (ffs_column_open(walk.entry.bytes, walk.entry.type, columnar->rows, columnar->version,
				    &column, err))
			add_rows(g, &column);
		ffs_column_free(&column);
		ffs_column_walk_next(&walk, err);
	}
	ffs_column_walk_free(&walk);
}

static void gather(struct gathering *g)
{
	struct ffs_search *search = g->search;
	if (g->clause->kind == FFS_CLAUSE_EXISTS)
		add_columns(g);
	else if (!ffs_inverted_open(&g->inverted, search->segment, g->clause->target.field, search->err))
		return;
	else if (g->clause->kind == FFS_CLAUSE_RANGE)
		add_range(g);
	else
		ffs_pattern_walk(g->clause->pattern, &g->inverted.terms,
				 (struct ffs_term_visitor){ add_postings, g }, search->options->cancel,
				 search->err);
}

static void *build_bitmap(void *context, struct ffs_error *err)
{
	struct gathering *g = context;
	size_t words = ffs_div_ceil(g->search->segment->info.max_doc, 64);
	g->bitmap = ffs_alloc(1, sizeof(struct bitmap) + words * sizeof(uint64_t), err);
	if (!g->bitmap)
		return NULL;
	gather(g);
	if (!ffs_ok(err)) {
		free(g->bitmap);
		return NULL;
	}
	return g->bitmap;
}

static void collect(struct ffs_matcher *m, uint32_t first, uint32_t end, double floor, struct ffs_hits *hits)
{
	(void)floor;
	const uint64_t *words = ((struct bitmap_matcher *)m)->bitmap->words;
	for (uint64_t doc = first; doc < end; doc = (doc | 63) + 1) {
		uint64_t bits = words[doc / 64] >> doc % 64 & ffs_low_mask((unsigned)(end - doc));
		for (; bits; bits &= bits - 1)
			hits->docs[hits->count++] = (uint32_t)doc + (uint32_t)__builtin_ctzll(bits);
	}
}

static void filter(struct ffs_matcher *m, struct ffs_hits *hits)
{
	const uint64_t *words = ((struct bitmap_matcher *)m)->bitmap->words;
	size_t kept = 0;
	for (size_t i = 0; i < hits->count; i++)
		kept = ffs_hits_keep(hits, kept, i, words[hits->docs[i] / 64] >> hits->docs[i] % 64 & 1);
	hits->count = kept;
}

struct ffs_matcher *ffs_match_bitmap(struct ffs_search *search, const struct ffs_clause *clause)
{
	static const struct ffs_matcher_ops ops = { ffs_seek_here, NULL, collect, filter };
	assert(clause->bitmaps);
	struct gathering gathering = { .search = search, .clause = clause };
	const struct bitmap *bitmap =
		ffs_lazy_get(&clause->bitmaps[search->segment_ord], build_bitmap, &gathering, search->err);
	if (bitmap && bitmap->full_column)
		return ffs_match_all(search);
	struct bitmap_matcher *m =
		bitmap && bitmap->count ? ffs_matcher_new(search, sizeof(*m), &ops, bitmap->count) : NULL;
	if (!m)
		return NULL;
	m->bitmap = bitmap;
	m->matcher.counted = true;
	return &m->matcher;
}
