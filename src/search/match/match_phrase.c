/*
 * The documents in which words follow one another. A phrase is no more frequent than any of its words, so
 * their blocks, weighed as the phrase, bound its score. Only three or more words with slop can count higher.
 */
#include <stdlib.h>

#include "search/match/slop.h"
#include "search/match/term_reader.h"

struct word {
	struct ffs_term_reader reader;
	struct ffs_positions positions;
	uint32_t index, offset; /* among the words, and in positions */
	uint32_t next;          /* of an ending: its first document from the last that was asked about */
	uint32_t summed_block;  /* plus one */
	uint32_t tf_sums[FFS_BLOCK_LEN]; /* of that block, up to and with each document */
	uint8_t places[FFS_MAX_TARGETS]; /* of the candidates in the current block */
};

struct phrase {
	struct ffs_matcher matcher;
	const struct ffs_clause *clause;
	bool bounded; /* by its words */
	uint32_t last_offset, last_count;
	uint32_t next_ending; /* the least `next` of the endings */
	size_t count, ending_count;
	struct word *endings; /* the terms that a prefix stands for */
	struct word words[];  /* rarest first */
};

/* The first document from `doc` on that holds an ending. Documents must not fall from call to call. */
static uint32_t find_ending(struct phrase *phrase, uint32_t doc)
{
	if (!phrase->endings || phrase->next_ending >= doc)
		return FFS_MAX(doc, phrase->next_ending);
	phrase->next_ending = FFS_NO_DOC;
	for (struct word *word = phrase->endings; word < phrase->endings + phrase->ending_count; word++) {
		if (word->next < doc)
			word->next = ffs_term_reader_next(&word->reader, doc);
		phrase->next_ending = FFS_MIN(phrase->next_ending, word->next);
	}
	return phrase->next_ending;
}

static uint32_t seek(struct ffs_matcher *m, uint32_t doc, double floor)
{
	struct phrase *phrase = (struct phrase *)m;
	doc = find_ending(phrase, doc);
	for (size_t i = 0; i < phrase->count && doc != FFS_NO_DOC; i++)
		doc = ffs_term_reader_seek(&phrase->words[i].reader, doc,
					   phrase->bounded ? floor : FFS_NO_FLOOR);
	return doc;
}

static double bound(struct ffs_matcher *m, uint32_t first, uint32_t end)
{
	struct phrase *phrase = (struct phrase *)m;
	return phrase->bounded ? ffs_term_reader_bound(&phrase->words[0].reader, first, end) : m->max_score;
}

static uint32_t word_tf(struct word *word, size_t candidate)
{
	return ffs_term_reader_tf(&word->reader, word->places[candidate]);
}

static bool read_positions(struct word *word, size_t candidate, struct ffs_buffer *out)
{
	struct ffs_search *search = word->reader.search;
	const struct ffs_postings *postings = &word->reader.postings;
	uint32_t tf = word_tf(word, candidate);
	if (word->summed_block != postings->place.block + 1) {
		word->summed_block = postings->place.block + 1;
		memcpy(word->tf_sums, ffs_term_reader_tfs(&word->reader), sizeof(word->tf_sums));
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

/* Leaves in search->starts where the rarest word is in each. */
static uint32_t count_exact(struct phrase *phrase, size_t candidate)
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

/* Shifted to where the last word would be. */
static bool read_shifted(const struct phrase *phrase, struct word *word, size_t candidate,
			 struct ffs_buffer *out)
{
	if (!read_positions(word, candidate, out))
		return false;
	for (size_t i = 0; i < FFS_ITEM_COUNT(out, uint32_t); i++)
		FFS_ITEMS(out, uint32_t)[i] += phrase->last_offset - word->offset;
	return true;
}

static uint32_t count_sloppy(struct phrase *phrase, size_t candidate)
{
	struct ffs_search *search = phrase->matcher.search;
	struct ffs_buffer *anchors = search->anchors, *positions = &search->positions;
	uint32_t slop = phrase->clause->slop, count = 0;
	if (!read_shifted(phrase, &phrase->words[0], candidate, &search->starts))
		return 0;
	if (phrase->count == 2)
		return read_shifted(phrase, &phrase->words[1], candidate, positions)
			       ? ffs_count_near_pairs(&search->starts, positions, slop)
			       : 0;
	ffs_anchors_start(&anchors[1], &search->starts, search->err);
	for (size_t i = 1; i < phrase->count; i++) {
		if (!anchors[i % 2].len || !ffs_ok(search->err) ||
		    !read_shifted(phrase, &phrase->words[i], candidate, positions))
			return 0;
		count = ffs_anchors_meet(&anchors[i % 2], positions, slop,
					 i + 1 < phrase->count ? &anchors[(i + 1) % 2] : NULL, search->err);
	}
	return count;
}

/* Whether one of the endings follows one of the `count` starts. */
static bool is_ended(struct phrase *phrase, uint32_t doc, size_t count)
{
	struct ffs_search *search = phrase->matcher.search;
	struct ffs_buffer *starts = &search->anchors[0];
	for (struct word *word = phrase->endings; word < phrase->endings + phrase->ending_count; word++) {
		if (word->next > doc || !ffs_term_reader_load(&word->reader, doc) ||
		    !search->kernels->locate(word->reader.postings.docs, &doc, 1, word->places))
			continue;
		starts->len = 0;
		ffs_buffer_add(starts, search->starts.data, count * sizeof(uint32_t));
		if (!ffs_buffer_ok(starts, search->err) || !read_positions(word, 0, &search->positions))
			return false;
		if (keep_followed(FFS_ITEMS(starts, uint32_t), count, &search->positions,
				  (int64_t)phrase->clause->prefix_position - phrase->words[0].offset))
			return true;
	}
	return false;
}

/* As in tantivy, a prefix decides whether a document matches, and the words before it what it scores. */
static uint32_t count_occurrences(struct phrase *phrase, size_t candidate, uint32_t doc)
{
	if (phrase->clause->slop)
		return count_sloppy(phrase, candidate);
	uint32_t count = count_exact(phrase, candidate);
	return !count || !phrase->endings || is_ended(phrase, doc, count) ? count : 0;
}

/*
 * Looks for the first few of `docs` in one block of each word. Returns how many those are, or 0 if a word has
 * ended. `candidates` gets a bit for each that holds every word.
 */
static size_t find_candidates(struct phrase *phrase, const uint32_t *docs, size_t count, uint64_t *candidates)
{
	for (size_t i = 0; i < phrase->count; i++) {
		if (!ffs_term_reader_reach(&phrase->words[i].reader, docs[0]))
			return 0;
		count = ffs_docs_through(docs, count, phrase->words[i].reader.postings.last_doc);
	}
	*candidates = UINT64_MAX;
	for (struct word *word = phrase->words + phrase->count; word > phrase->words && *candidates;) {
		word--;
		*candidates &= ffs_term_reader_locate(&word->reader, docs, count, word->places);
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

/* To the first of the hits from index `at` on that holds an ending, if the phrase needs one. */
static size_t pass_unended(struct phrase *phrase, const struct ffs_hits *hits, size_t at)
{
	while (at < hits->count && find_ending(phrase, hits->docs[at]) > hits->docs[at])
		at++;
	return at;
}

/* Filters the hits from index `done` on. */
static void verify(struct phrase *phrase, struct ffs_hits *hits, size_t done, double floor)
{
	const struct ffs_scorer *scorer = &phrase->words[0].reader.scorer;
	uint64_t candidates;
	size_t kept = done, taken;
	for (; (done = pass_unended(phrase, hits, done)) < hits->count &&
	       (taken = find_candidates(phrase, hits->docs + done, hits->count - done, &candidates));
	     done += taken) {
		for (; candidates; candidates &= candidates - 1) {
			size_t candidate = (size_t)__builtin_ctzll(candidates), hit = done + candidate;
			if (find_ending(phrase, hits->docs[hit]) > hits->docs[hit] ||
			    (floor >= 0 && !may_beat(phrase, candidate, hits->docs[hit], floor)))
				continue;
			uint32_t tf = phrase->last_count =
				count_occurrences(phrase, candidate, hits->docs[hit]);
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
	if (!phrase->bounded)
		floor = FFS_NO_FLOOR;
	while ((first = find_ending(phrase, first)) < end) {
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

uint32_t ffs_phrase_last_count(const struct ffs_matcher *m)
{
	return ((const struct phrase *)m)->last_count;
}

/* With slop the order shows in the counts, so it is tantivy's among equals too. */
static int rarest_first(const void *a, const void *b)
{
	const struct word *left = a, *right = b;
	if (left->reader.postings.doc_freq != right->reader.postings.doc_freq)
		return left->reader.postings.doc_freq < right->reader.postings.doc_freq ? -1 : 1;
	return (left->index > right->index) - (left->index < right->index);
}

struct expansion {
	struct ffs_term_info infos[FFS_PREFIX_EXPANSIONS];
	size_t count;
};

static bool add_expansion(void *context, const struct ffs_term_cursor *cursor, struct ffs_error *err)
{
	struct expansion *expansion = context;
	return ffs_term_cursor_info(cursor, &expansion->infos[expansion->count], err) &&
	       ++expansion->count < FFS_PREFIX_EXPANSIONS;
}

/* False if there is none. */
static bool open_endings(struct phrase *phrase)
{
	struct ffs_search *search = phrase->matcher.search;
	struct ffs_inverted inverted;
	struct expansion found = { 0 };
	if (!ffs_inverted_open(&inverted, search->segment, phrase->clause->target.field, search->err) ||
	    !ffs_pattern_walk(phrase->clause->pattern, &inverted.terms,
			      (struct ffs_term_visitor){ add_expansion, &found }, NULL, search->err) ||
	    !(phrase->endings =
		      ffs_arena_alloc(&search->matchers, found.count, sizeof(struct word), search->err)))
		return false;
	for (struct word *word = phrase->endings; phrase->ending_count < found.count; word++)
		if (!ffs_term_reader_open_at(&word->reader, search, &inverted,
					     &found.infos[phrase->ending_count++], NULL, &word->positions))
			return false;
	return found.count;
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
		struct word *word = &phrase->words[phrase->count];
		word->index = (uint32_t)phrase->count++;
		word->offset = term->position;
		phrase->last_offset = FFS_MAX(phrase->last_offset, word->offset);
		if (!ffs_term_reader_open(&word->reader, search, term, bm25, &word->positions))
			return NULL;
	}
	phrase->clause = clause;
	phrase->bounded = !clause->slop || phrase->count == 2;
	if (clause->pattern && !open_endings(phrase))
		return NULL;
	qsort(phrase->words, phrase->count, sizeof(struct word), rarest_first);
	phrase->matcher.cost = (uint64_t)phrase->words[0].reader.postings.doc_freq * phrase->count;
	phrase->matcher.lead = &phrase->words[0].reader.postings;
	phrase->matcher.max_score = bm25 ? bm25->weight : 0;
	return &phrase->matcher;
}
