/*
 * The documents in which words follow one another. A phrase is no more frequent than any of its words, so
 * their blocks, weighed as the phrase, bound its score.
 */
#include <stdlib.h>

#include "search/match/term_reader.h"

struct word {
	struct ffs_term_reader reader;
	struct ffs_positions positions;
	uint32_t offset;                 /* in the phrase */
	uint32_t summed_block;           /* plus one */
	uint32_t tf_sums[FFS_BLOCK_LEN]; /* of that block, up to and with each document */
	uint8_t places[FFS_MAX_TARGETS]; /* of the candidates in the current block */
};

struct phrase {
	struct ffs_matcher matcher;
	size_t count;
	struct word words[]; /* rarest first */
};

static uint32_t seek(struct ffs_matcher *m, uint32_t doc, double floor)
{
	struct phrase *phrase = (struct phrase *)m;
	for (size_t i = 0; i < phrase->count && doc != FFS_NO_DOC; i++)
		doc = ffs_term_reader_seek(&phrase->words[i].reader, doc, floor);
	return doc;
}

static double bound(struct ffs_matcher *m, uint32_t first, uint32_t end)
{
	return ffs_term_reader_bound(&((struct phrase *)m)->words[0].reader, first, end);
}

static uint32_t word_tf(struct word *word, size_t candidate)
{
	return ffs_term_reader_tfs(&word->reader)[word->places[candidate]];
}

static bool read_positions(struct word *word, size_t candidate, struct ffs_buffer *out)
{
	struct ffs_search *search = word->reader.search;
	const struct ffs_postings *postings = &word->reader.postings;
	uint32_t tf = word_tf(word, candidate);
	if (word->summed_block != postings->place.block + 1) {
		word->summed_block = postings->place.block + 1;
		memcpy(word->tf_sums, postings->tfs, sizeof(word->tf_sums));
		search->kernels->prefix_sum(word->tf_sums, 0, 0);
	}
	uint64_t first = postings->place.positions_before + (word->tf_sums[word->places[candidate]] - tf);
	return ffs_positions_read(&word->positions, first, tf, out, search->err);
}

/* Keeps those of `starts` that have one of `positions` at `distance` from them. Returns their number. */
static size_t keep_followed(uint32_t *starts, size_t count, const struct ffs_buffer *positions,
			    int64_t distance)
{
	const uint32_t *at = FFS_ITEMS(positions, uint32_t), *end = at + FFS_ITEM_COUNT(positions, uint32_t);
	size_t kept = 0;
	for (size_t i = 0; i < count && at < end;) {
		int64_t ahead = starts[i] + distance - *at;
		starts[kept] = starts[i];
		kept += ahead == 0;
		i += ahead <= 0;
		at += ahead >= 0;
	}
	return kept;
}

static uint32_t count_occurrences(struct phrase *phrase, size_t candidate)
{
	struct ffs_search *search = phrase->matcher.search;
	if (!read_positions(&phrase->words[0], candidate, &search->starts))
		return 0;
	size_t count = FFS_ITEM_COUNT(&search->starts, uint32_t);
	for (struct word *word = phrase->words + 1; word < phrase->words + phrase->count && count; word++) {
		if (!read_positions(word, candidate, &search->positions))
			return 0;
		count = keep_followed(FFS_ITEMS(&search->starts, uint32_t), count, &search->positions,
				      (int64_t)word->offset - phrase->words[0].offset);
	}
	return (uint32_t)count;
}

/*
 * Looks for the first few of `docs` in one block of each word. Returns how many those are, or 0 if a word has
 * ended. `candidates` gets a bit for each that holds every word.
 */
static size_t find_candidates(struct phrase *phrase, const uint32_t *docs, size_t count, uint64_t *candidates)
{
	for (size_t i = 0; i < phrase->count; i++) {
		if (!ffs_term_reader_load(&phrase->words[i].reader, docs[0]))
			return 0;
		count = ffs_docs_through(docs, count, phrase->words[i].reader.postings.last_doc);
	}
	*candidates = UINT64_MAX;
	for (struct word *word = phrase->words + phrase->count; word > phrase->words && *candidates;) {
		word--;
		*candidates &= phrase->matcher.search->kernels->locate(word->reader.postings.docs, docs,
								       count, word->places);
	}
	return count;
}

static bool may_beat(struct phrase *phrase, size_t candidate, uint32_t doc, double floor)
{
	uint32_t least = UINT32_MAX;
	for (size_t i = 0; i < phrase->count; i++) {
		uint32_t tf = word_tf(&phrase->words[i], candidate);
		least = FFS_MIN(least, tf);
	}
	return ffs_score(&phrase->words[0].reader.scorer, doc, least) > floor;
}

/* Filters the hits from index `done` on. */
static void verify(struct phrase *phrase, struct ffs_hits *hits, size_t done, double floor)
{
	const struct ffs_scorer *scorer = &phrase->words[0].reader.scorer;
	uint64_t candidates;
	size_t kept = done, taken;
	for (; done < hits->count &&
	       (taken = find_candidates(phrase, hits->docs + done, hits->count - done, &candidates));
	     done += taken) {
		for (; candidates; candidates &= candidates - 1) {
			size_t candidate = (size_t)__builtin_ctzll(candidates), hit = done + candidate;
			if (floor >= 0 && !may_beat(phrase, candidate, hits->docs[hit], floor))
				continue;
			uint32_t tf = count_occurrences(phrase, candidate);
			if (tf && scorer->bm25)
				hits->scores[hit] += ffs_score(scorer, hits->docs[hit], tf);
			kept = ffs_hits_keep(hits, kept, hit, tf);
		}
	}
	hits->count = kept;
}

static void collect(struct ffs_matcher *m, uint32_t first, uint32_t end, double floor, struct ffs_hits *hits)
{
	struct phrase *phrase = (struct phrase *)m;
	while (first < end) {
		size_t before = hits->count;
		first = ffs_term_reader_collect_block(&phrase->words[0].reader, first, end, floor, hits);
		memset(hits->scores + before, 0, (hits->count - before) * sizeof(*hits->scores));
		verify(phrase, hits, before, floor);
	}
}

static void filter(struct ffs_matcher *m, struct ffs_hits *hits)
{
	verify((struct phrase *)m, hits, 0, FFS_NO_FLOOR);
}

static int rarest_first(const void *a, const void *b)
{
	uint32_t left = ((const struct word *)a)->reader.postings.doc_freq,
		 right = ((const struct word *)b)->reader.postings.doc_freq;
	return (left > right) - (left < right);
}

struct ffs_matcher *ffs_match_phrase(struct ffs_search *search, const struct ffs_clause *clause,
				     const struct ffs_bm25 *bm25)
{
	static const struct ffs_matcher_ops ops = { seek, bound, collect, filter };
	struct phrase *phrase =
		ffs_matcher_new(search, sizeof(*phrase) + clause->term_count * sizeof(struct word), &ops, 0);
	if (!phrase)
		return NULL;
	for (const struct ffs_query_term *term = ffs_clause_terms(search->query, clause);
	     phrase->count < clause->term_count; term++) {
		struct word *word = &phrase->words[phrase->count++];
		word->offset = term->position;
		if (!ffs_term_reader_open(&word->reader, search, term, bm25, &word->positions))
			return NULL;
	}
	qsort(phrase->words, phrase->count, sizeof(struct word), rarest_first);
	phrase->matcher.cost = (uint64_t)phrase->words[0].reader.postings.doc_freq * phrase->count;
	phrase->matcher.lead = &phrase->words[0].reader.postings;
	phrase->matcher.max_score = bm25 ? bm25->weight : 0;
	return &phrase->matcher;
}
