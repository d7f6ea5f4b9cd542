/* A range over a field that has no column: the postings of all its terms, gathered into a bit for each
 * document. */
#include <stdlib.h>

#include "format/terms/term_key.h"
#include "search/match/matcher.h"

struct bitmap {
	uint64_t count;
	uint64_t words[];
};

struct term_range {
	struct ffs_matcher matcher;
	const struct ffs_clause *clause;
	const struct bitmap *bitmap;
};

static bool add_postings(struct ffs_inverted *inverted, const struct ffs_term_cursor *cursor,
			 struct bitmap *bitmap, struct ffs_error *err)
{
	struct ffs_term_info info;
	struct ffs_postings postings;
	if (!ffs_term_cursor_info(cursor, &info, err) ||
	    !ffs_inverted_postings(inverted, &info, &postings, err))
		return false;
	while (postings.count) {
		if (!ffs_postings_unpack_docs(&postings, err))
			return false;
		for (size_t i = 0; i < postings.count; i++)
			bitmap->words[postings.docs[i] / 64] |= UINT64_C(1) << postings.docs[i] % 64;
		if (!ffs_postings_next_block(&postings, err))
			return false;
	}
	return true;
}

static void add_terms(struct term_range *range, struct ffs_inverted *inverted, struct ffs_bytes lowest,
		      struct ffs_bytes highest, struct bitmap *bitmap)
{
	struct ffs_search *search = range->matcher.search;
	const struct ffs_bound *lower = &range->clause->lower, *upper = &range->clause->upper;
	struct ffs_term_cursor cursor;
	ffs_term_cursor_init(&cursor, &inverted->terms);
	ffs_term_cursor_seek_key(&cursor, lowest, search->err);
	while (ffs_search_continues(search) && ffs_term_cursor_valid(&cursor) &&
	       (!upper->present || ffs_bytes_compare(cursor.key, highest) < upper->inclusive)) {
		bool excluded = lower->present && !lower->inclusive && ffs_bytes_equal(cursor.key, lowest);
		if (excluded || add_postings(inverted, &cursor, bitmap, search->err))
			ffs_term_cursor_next(&cursor, search->err);
	}
	ffs_term_cursor_free(&cursor);
}

static void *build_bitmap(void *context, struct ffs_error *err)
{
	struct term_range *range = context;
	const struct ffs_clause *clause = range->clause;
	struct ffs_segment *segment = range->matcher.search->segment;
	struct ffs_buffer lowest = { 0 }, highest = { 0 };
	struct ffs_inverted inverted;
	if (clause->lower.present)
		ffs_term_key_write(&lowest, &clause->lower.value);
	if (clause->upper.present)
		ffs_term_key_write(&highest, &clause->upper.value);
	size_t words = ffs_div_ceil(segment->info.max_doc, 64);
	struct bitmap *bitmap = ffs_alloc(1 + words, sizeof(uint64_t), err);
	if (bitmap && ffs_buffer_ok(&lowest, err) && ffs_buffer_ok(&highest, err) &&
	    ffs_inverted_open(&inverted, segment, clause->field, err))
		add_terms(range, &inverted, ffs_buffer_bytes(&lowest), ffs_buffer_bytes(&highest), bitmap);
	ffs_buffer_free(&lowest);
	ffs_buffer_free(&highest);
	if (!bitmap || !ffs_ok(err)) {
		free(bitmap);
		return NULL;
	}
	for (size_t i = 0; i < words; i++)
		bitmap->count += (uint64_t)__builtin_popcountll(bitmap->words[i]);
	return bitmap;
}

static void collect(struct ffs_matcher *m, uint32_t first, uint32_t end, double floor, struct ffs_hits *hits)
{
	(void)floor;
	const uint64_t *words = ((struct term_range *)m)->bitmap->words;
	for (uint64_t doc = first; doc < end; doc = (doc | 63) + 1) {
		uint64_t bits = words[doc / 64] >> doc % 64 & ffs_low_mask((unsigned)(end - doc));
		for (; bits; bits &= bits - 1)
			hits->docs[hits->count++] = (uint32_t)doc + (uint32_t)__builtin_ctzll(bits);
	}
}

static void filter(struct ffs_matcher *m, struct ffs_hits *hits)
{
	const uint64_t *words = ((struct term_range *)m)->bitmap->words;
	size_t kept = 0;
	for (size_t i = 0; i < hits->count; i++)
		kept = ffs_hits_keep(hits, kept, i, words[hits->docs[i] / 64] >> hits->docs[i] % 64 & 1);
	hits->count = kept;
}

struct ffs_matcher *ffs_match_term_range(struct ffs_search *search, const struct ffs_clause *clause)
{
	static const struct ffs_matcher_ops ops = { ffs_seek_here, NULL, collect, filter };
	struct term_range *range = ffs_matcher_new(search, sizeof(*range), &ops, 0);
	if (!range)
		return NULL;
	range->clause = clause;
	range->bitmap = ffs_lazy_get(&clause->bitmaps[search->segment_ord], build_bitmap, range, search->err);
	if (!range->bitmap)
		return NULL;
	range->matcher.cost = range->bitmap->count;
	range->matcher.counted = true;
	return &range->matcher;
}
