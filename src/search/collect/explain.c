/* Puts one document to each clause's own matcher, so that what it explains is what a search does. */
#include "search/collect/explain.h"

#include <assert.h>

#include "search/collect/describe.h"
#include "search/match/term_reader.h"

/* A phrase that misses is tried with up to this much slop. */
#define MOST_SLOP_TRIED 50

struct inquiry {
	struct ffs_search search;
	uint32_t doc; /* in its segment */
	struct ffs_buffer clause, why;
	struct ffs_explainer explainer;
};

/* The matcher lasts until the next call. */
static struct ffs_matcher *ask(struct inquiry *q, const struct ffs_clause *clause,
			       struct ffs_explanation *row)
{
	struct ffs_search *search = &q->search;
	struct ffs_matcher *m = ffs_search_enter(search, search->segment_ord)
					? ffs_match_clause(search, clause, true, 0)
					: NULL;
	*row = (struct ffs_explanation){ .leaf = clause->kind != FFS_CLAUSE_BOOLEAN, .boost = clause->boost };
	if (!m || ffs_matcher_seek(m, q->doc, FFS_NO_FLOOR) != q->doc)
		return m;
	ffs_matcher_collect(m, q->doc, q->doc + 1, FFS_NO_FLOOR, search->hits);
	row->matched = row->scored = search->hits->count;
	row->score = row->matched ? (float)search->hits->scores[0] : 0;
	return m;
}

static bool matches(struct inquiry *q, const struct ffs_clause *clause)
{
	struct ffs_explanation row;
	ask(q, clause, &row);
	return row.matched;
}

static uint32_t term_frequency(struct inquiry *q, const struct ffs_query_term *term)
{
	struct ffs_term_reader reader = { 0 };
	if (!ffs_term_reader_open(&reader, &q->search, term, NULL, NULL) ||
	    !ffs_term_reader_load(&reader, q->doc))
		return 0;
	for (size_t i = 0; i < reader.postings.count; i++)
		if (reader.postings.docs[i] == q->doc)
			return ffs_term_reader_tfs(&reader)[i];
	return 0;
}

static void weigh(struct inquiry *q, const struct ffs_clause *clause, const struct ffs_matcher *m,
		  struct ffs_explanation *row)
{
	struct ffs_search *search = &q->search;
	const struct ffs_bm25 *bm25 = search->weights[clause->first_term];
	const struct ffs_field *own =
		ffs_own_field(&search->query->searcher->readers[search->segment_ord], clause->target.field);
	const uint8_t *fieldnorms = NULL;
	if (!bm25 || (own && !ffs_segment_fieldnorms(search->segment, own, &fieldnorms, search->err)))
		return;
	row->weighed = true;
	row->idf = bm25->idf;
	row->length = fieldnorms ? ffs_fieldnorm_length(fieldnorms[q->doc]) : 1;
	if (row->matched)
		row->tf = clause->term_count > 1 ? ffs_phrase_last_count(m)
						 : term_frequency(q, ffs_clause_terms(search->query, clause));
}

static void say(struct inquiry *q, const char *why)
{
	ffs_buffer_add_string(&q->why, why);
}

static bool blame_term(struct inquiry *q, const struct ffs_query_term *term)
{
	uint64_t doc_freq;
	if (term_frequency(q, term) || !ffs_query_doc_freq(q->search.query, term, &doc_freq, q->search.err))
		return false;
	say(q, "the term ");
	ffs_describe_term(&q->why, term);
	say(q, doc_freq ? " is absent from this document" : " is absent from every document");
	return true;
}

static void blame_words(struct inquiry *q, const struct ffs_clause *clause)
{
	for (size_t i = 0; i < clause->term_count; i++)
		if (blame_term(q, ffs_clause_terms(q->search.query, clause) + i))
			return;
	struct ffs_clause looser = *clause;
	looser.pattern = NULL;
	if (clause->pattern && matches(q, &looser)) {
		ffs_buffer_printf(&q->why, "none of the first %d terms that start with '%.*s' comes next",
				  FFS_PREFIX_EXPANSIONS, FFS_QUOTED(clause->pattern->text));
		return;
	}
	say(q, "the words are too far apart or out of order");
	while (!clause->pattern && looser.slop < MOST_SLOP_TRIED) {
		looser.slop++;
		if (matches(q, &looser)) {
			ffs_buffer_printf(&q->why, "; ~%u would match", looser.slop);
			return;
		}
	}
}

static void blame_leaf(struct inquiry *q, const struct ffs_clause *clause)
{
	const struct ffs_search *search = &q->search;
	const struct ffs_field *field = clause->target.field;
	if (!field)
		say(q, "nothing is left to look for");
	else if (clause->kind == FFS_CLAUSE_UNINDEXED)
		say(q, "the field is not indexed");
	else if (!ffs_own_field(&search->query->searcher->readers[search->segment_ord], field))
		say(q, "this document's segment lacks the field");
	else if (clause->kind == FFS_CLAUSE_TERMS)
		blame_words(q, clause);
	else if (clause->kind == FFS_CLAUSE_PATTERN)
		say(q, "no term of this document fits the pattern");
	else if (clause->kind == FFS_CLAUSE_EXISTS)
		say(q, "this document has no value");
	else
		say(q, clause->kind == FFS_CLAUSE_SET ? "this document has none of the values"
						      : "this document has no such value");
}

static void blame(struct inquiry *q, const struct ffs_clause *clause);

static void blame_group(struct inquiry *q, const struct ffs_clause *group)
{
	const struct ffs_clause *missing = NULL, *excluding = NULL, *optional = NULL;
	size_t optionals = 0;
	bool found = false;
	for (const struct ffs_clause *child = group->children; child && !missing; child = child->next) {
		bool matched = matches(q, child);
		found |= matched && child->occur != FFS_MUST_NOT;
		if (child->occur == FFS_MUST && !matched)
			missing = child;
		else if (child->occur == FFS_MUST_NOT && matched && !excluding)
			excluding = child;
		else if (child->occur == FFS_SHOULD)
			optional = child, optionals++;
	}
	if (!missing && !found && optionals == 1)
		missing = optional;
	if (missing && missing->kind != FFS_CLAUSE_BOOLEAN) {
		ffs_describe_clause(&q->why, missing);
		say(q, " does not match: ");
	}
	if (missing) {
		blame(q, missing);
	} else if (found && excluding) {
		say(q, "excluded by ");
		ffs_describe_clause(&q->why, excluding);
	} else if (optionals) {
		say(q, "no clause of ");
		ffs_describe_clause(&q->why, group);
		say(q, " matches");
	} else {
		say(q, group->children ? "a group that only excludes matches nothing"
				       : "nothing is left to look for");
	}
}

/* Says why a clause does not match. */
static void blame(struct inquiry *q, const struct ffs_clause *clause)
{
	if (clause->kind == FFS_CLAUSE_BOOLEAN)
		blame_group(q, clause);
	else
		blame_leaf(q, clause);
}

static void give(struct inquiry *q, struct ffs_explanation *row)
{
	row->clause = ffs_buffer_bytes(&q->clause);
	row->why = ffs_buffer_bytes(&q->why);
	if (ffs_buffer_ok(&q->clause, q->search.err) && ffs_buffer_ok(&q->why, q->search.err) &&
	    ffs_ok(q->search.err))
		q->explainer.row(q->explainer.context, row);
	q->clause.len = q->why.len = 0;
}

/* Fills the row, and says why if the clause misses. True if tantivy knows it to match all of the segment. */
static bool examine(struct inquiry *q, const struct ffs_clause *clause, struct ffs_explanation *row)
{
	const struct ffs_matcher *m = ask(q, clause, row);
	bool all = m && m->all;
	if (clause->kind == FFS_CLAUSE_TERMS && !ffs_scores_one(clause) && ffs_ok(q->search.err))
		weigh(q, clause, m, row);
	if (!row->matched)
		blame(q, clause);
	return all;
}

/*
 * Of the parts that match a whole segment only one scores, and none does beside a required part that tells
 * documents apart. Returns that one, or NULL.
 */
static const struct ffs_clause *find_scoring_all(struct inquiry *q, const struct ffs_clause *group)
{
	const struct ffs_clause *scoring = NULL;
	for (const struct ffs_clause *child = group->children; child; child = child->next) {
		struct ffs_explanation row;
		const struct ffs_matcher *m = child->occur == FFS_MUST_NOT ? NULL : ask(q, child, &row);
		if (child->occur == FFS_MUST && !(m && m->all))
			return NULL;
		if (m && m->all && !scoring)
			scoring = child;
	}
	return scoring;
}

static void explain_parts(struct inquiry *q, const struct ffs_clause *group, bool excluded)
{
	const struct ffs_clause *scoring_all = find_scoring_all(q, group);
	for (const struct ffs_clause *child = group->children; child && ffs_ok(q->search.err);
	     child = child->next) {
		struct ffs_explanation row;
		bool excludes = child->occur == FFS_MUST_NOT;
		if (examine(q, child, &row) && !excludes && child != scoring_all) {
			row.score = 0;
			say(q, "it matches all of the segment and so adds nothing");
		}
		if (excludes && row.matched)
			say(q, "it matches and so excludes this document");
		row.scored &= !excluded && !excludes;
		ffs_describe_clause(&q->clause, child);
		give(q, &row);
		if (child->kind == FFS_CLAUSE_BOOLEAN)
			explain_parts(q, child, excluded || excludes);
	}
}

static void explain_root(struct inquiry *q, bool deleted)
{
	const struct ffs_query *query = q->search.query;
	struct ffs_explanation row;
	examine(q, query->root, &row);
	if (deleted) {
		q->why.len = row.matched = row.scored = false;
		say(q, "the document is deleted");
	}
	ffs_buffer_add_bytes(&q->clause, query->text);
	give(q, &row);
	if (query->root->kind == FFS_CLAUSE_BOOLEAN)
		explain_parts(q, query->root, false);
	for (size_t i = 0; i < FFS_ITEM_COUNT(&query->dropped, struct ffs_query_term); i++) {
		ffs_describe_dropped(&q->clause, FFS_ITEMS(&query->dropped, struct ffs_query_term) + i);
		say(q, "analysis dropped this word");
		give(q, &(struct ffs_explanation){ 0 });
	}
}

bool ffs_search_explain(const struct ffs_query *query, const struct ffs_search_options *options, uint64_t doc,
			struct ffs_explainer explainer, struct ffs_error *err)
{
	assert(doc < query->searcher->docs);
	const struct ffs_segment_reader *reader = ffs_searcher_locate(query->searcher, doc);
	struct inquiry q = { .doc = (uint32_t)(doc - reader->first_doc), .explainer = explainer };
	const uint8_t *alive = NULL;
	if (ffs_search_start(&q.search, query, options, err) &&
	    ffs_search_enter(&q.search, (size_t)(reader - query->searcher->readers)) &&
	    (options->deleted || ffs_segment_alive(reader->segment, &alive, err)))
		explain_root(&q, !ffs_is_alive(alive, q.doc));
	ffs_buffer_free(&q.clause);
	ffs_buffer_free(&q.why);
	return ffs_search_end(&q.search);
}
