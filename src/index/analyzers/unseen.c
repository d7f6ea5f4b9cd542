/* A filter that no stored text showed at work, but that would explain why a word of a query is no term. */
#include "index/analyzers/analyzer.h"
#include "index/analyzers/sample.h"
#include "index/read/shelf.h"

#define TERMS_SAMPLED 128
#define SHORTEST_WORD 4
/* Fewer say too little against a built-in name. */
#define FEWEST_WORDS 16
/* Stemming changes every other English word, and a few of the stems once more. */
#define WORDS_PER_CHANGED_STEM 6

struct inquiry {
	const struct ffs_searcher *all;
	const struct ffs_field *field;
	struct ffs_tokens filter;
	struct ffs_error trouble, *err;
};

struct tally {
	size_t words, changed;
};

static bool has_term(struct inquiry *q, struct ffs_bytes term)
{
	struct ffs_term_info info = { 0 };
	for (size_t i = 0; i < q->all->count && !info.doc_freq && ffs_ok(q->err); i++) {
		struct ffs_inverted place;
		if (!ffs_inverted_open(&place, q->all->readers[i].segment, q->field, &q->trouble) ||
		    !ffs_termdict_get(&place.terms, term, &info, &q->trouble))
			ffs_forgive_damage(place.segment, &q->trouble, q->err);
	}
	return info.doc_freq > 0;
}

/* False if the filter drops the text. Else its token is in q->filter. */
static bool passes(struct inquiry *q, struct ffs_bytes text)
{
	ffs_tokens_start(&q->filter, text);
	return ffs_ok(q->err) && ffs_tokens_next(&q->filter, q->err);
}

static bool is_word(struct ffs_bytes term)
{
	for (size_t i = 0; i < term.len; i++)
		if (term.data[i] < 'a')
			return false;
	return term.len >= SHORTEST_WORD;
}

/* What the filter does to words from all over the largest dictionary. */
static struct tally filter_dictionary(struct inquiry *q)
{
	struct ffs_inverted largest = { 0 }, place;
	struct ffs_term_cursor cursor;
	struct tally tally = { 0 };
	for (size_t i = 0; i < q->all->count && ffs_ok(q->err); i++)
		if (!ffs_inverted_open(&place, q->all->readers[i].segment, q->field, &q->trouble))
			ffs_forgive_damage(place.segment, &q->trouble, q->err);
		else if (place.terms.count > largest.terms.count)
			largest = place;
	ffs_term_cursor_init(&cursor, &largest.terms);
	uint64_t count = FFS_MIN(largest.terms.count, TERMS_SAMPLED);
	for (uint64_t i = 0;
	     i < count && ffs_term_cursor_seek_ordinal(&cursor, largest.terms.count * i / count, &q->trouble);
	     i++)
		if (is_word(cursor.key) && passes(q, cursor.key)) {
			tally.words++;
			tally.changed += !ffs_bytes_equal(q->filter.token, cursor.key);
		}
	ffs_term_cursor_free(&cursor);
	ffs_forgive_damage(largest.segment, &q->trouble, q->err);
	return tally;
}

static bool makes_a_term(struct inquiry *q, struct ffs_bytes word)
{
	return passes(q, word) && !ffs_bytes_equal(q->filter.token, word) && has_term(q, q->filter.token);
}

static bool may_fold(struct inquiry *q, struct ffs_bytes word)
{
	return makes_a_term(q, word) && !filter_dictionary(q).changed;
}

static bool may_stem(struct inquiry *q, struct ffs_bytes word)
{
	if (!makes_a_term(q, word))
		return false;
	struct tally tally = filter_dictionary(q);
	return tally.words >= FEWEST_WORDS && tally.changed * WORDS_PER_CHANGED_STEM <= tally.words;
}

static bool may_stop(struct inquiry *q, struct ffs_bytes word)
{
	static const char *const commonest[] = { "the", "of", "and", "to" };
	if (passes(q, word))
		return false;
	for (size_t i = 0; i < FFS_COUNT(commonest); i++)
		if (has_term(q, ffs_bytes_of(commonest[i])))
			return false;
	return filter_dictionary(q).words >= FEWEST_WORDS;
}

static const struct suspect {
	const char *name, *chain;
	bool (*explains)(struct inquiry *q, struct ffs_bytes word);
} suspects[] = {
	{ "fold", "raw+fold", may_fold },
	{ "stop", "raw+stop:en", may_stop },
	{ "stem", "raw+stem:en", may_stem },
};

/* A query that `fold` could change has had the whole sample, and an absent stop word hints at nothing. */
static const struct suspect hint = { "stem", "raw+stem:en", makes_a_term };

static bool leaves_room(const struct inquiry *q, const struct ffs_analyzer *analyzer)
{
	return q->field->type == FFS_STR && ffs_chain_makes_words(&analyzer->chain) && q->all->count &&
	       !ffs_commit_is_quickwit(q->all->commit) && !ffs_segment_is_remote(q->all->readers[0].segment);
}

static const char *find_filter(const struct suspect *first, size_t count, const struct ffs_searcher *searcher,
			       const struct ffs_field *field, const struct ffs_analyzer *analyzer,
			       struct ffs_bytes token, struct ffs_error *err)
{
	struct inquiry q;
	q.all = &searcher->commit->all;
	q.field = field;
	q.err = err;
	ffs_error_clear(&q.trouble);
	if (!leaves_room(&q, analyzer) || has_term(&q, token))
		return NULL;
	for (const struct suspect *s = first; s < first + count; s++) {
		struct ffs_chain chain;
		if (ffs_chain_find(&analyzer->chain, s->name) || !ffs_ok(err) ||
		    !ffs_chain_read(&chain, s->chain, err))
			continue;
		chain.new_stems = analyzer->chain.new_stems;
		bool explains =
			ffs_tokens_open(&q.filter, &chain, FFS_TOKENS_PLAIN, err) && s->explains(&q, token);
		ffs_tokens_free(&q.filter);
		if (explains && ffs_ok(err))
			return s->chain + strlen("raw+");
	}
	return NULL;
}

const char *ffs_unseen_filter(const struct ffs_searcher *searcher, const struct ffs_field *field,
			      const struct ffs_analyzer *analyzer, struct ffs_bytes token,
			      struct ffs_error *err)
{
	return analyzer->source == FFS_ANALYZER_INFERRED ||
			       (analyzer->source == FFS_ANALYZER_BUILTIN && !field->stored)
		       ? find_filter(suspects, FFS_COUNT(suspects), searcher, field, analyzer, token, err)
		       : NULL;
}

bool ffs_hints_at_filter(const struct ffs_searcher *searcher, const struct ffs_field *field,
			 const struct ffs_analyzer *analyzer, struct ffs_bytes token, struct ffs_error *err)
{
	return analyzer->source == FFS_ANALYZER_BUILTIN && field->stored &&
	       find_filter(&hint, 1, searcher, field, analyzer, token, err);
}
