#include <stdlib.h>

#include "index/read/inverted.h"
#include "search/parse/leaves.h"

/* Keeps the sum of all scores finite. */
#define MAX_BOOST 1e30

static struct ffs_clause *resolve(struct ffs_resolver *r, const struct ffs_syntax *node, float boost,
				  bool *positive);

static bool is_empty(const struct ffs_clause *clause)
{
	return clause->kind == FFS_CLAUSE_BOOLEAN && !clause->children;
}

/* Whether the clause's children can take its place. */
static bool dissolves(const struct ffs_clause *clause)
{
	for (const struct ffs_clause *child = clause->children; child; child = child->next)
		if (child->occur != clause->occur || child->occur == FFS_MUST_NOT)
			return false;
	return clause->kind == FFS_CLAUSE_BOOLEAN;
}

static struct ffs_clause *resolve_group(struct ffs_resolver *r, const struct ffs_syntax *node, float boost,
					bool *positive)
{
	struct ffs_clause *group = ffs_clause_new(r, FFS_CLAUSE_BOOLEAN, boost);
	if (!group)
		return NULL;
	struct ffs_clause **end = &group->children;
	for (const struct ffs_syntax *child = node->children; child; child = child->next) {
		bool excluded_positive;
		struct ffs_clause *clause = resolve(
			r, child, boost, child->occur == FFS_MUST_NOT ? &excluded_positive : positive);
		if (!clause)
			return NULL;
		clause->occur = child->occur == FFS_UNMARKED ? FFS_SHOULD : child->occur;
		for (*end = dissolves(clause) ? clause->children : clause; *end;)
			end = &(*end)->next;
	}
	return group;
}

static struct ffs_clause *resolve_boost(struct ffs_resolver *r, const struct ffs_syntax *node, float boost,
					bool *positive)
{
	if (node->boost > MAX_BOOST || node->boost * boost > MAX_BOOST) {
		ffs_query_error(r->text, node->at, r->err, "the boost is above %g", MAX_BOOST);
		return NULL;
	}
	struct ffs_clause *clause = resolve(r, node->children, boost * (float)node->boost, positive);
	/* tantivy drops an empty clause, but keeps a boosted one, which matches nothing. */
	if (clause && is_empty(clause))
		clause->kind = FFS_CLAUSE_SET;
	return clause;
}

/* Sets `positive` on finding something to look for that is not excluded. */
static struct ffs_clause *resolve(struct ffs_resolver *r, const struct ffs_syntax *node, float boost,
				  bool *positive)
{
	if (node->kind == FFS_SYNTAX_GROUP)
		return resolve_group(r, node, boost, positive);
	if (node->kind == FFS_SYNTAX_BOOST)
		return resolve_boost(r, node, boost, positive);
	struct ffs_clause *clause = ffs_resolve_leaf(r, node, boost);
	if (clause && !is_empty(clause))
		*positive = true;
	return clause;
}

static void resolve_root(struct ffs_resolver *r, const struct ffs_syntax *root)
{
	bool positive = false;
	r->query->root = resolve(r, root, 1, &positive);
	if (!positive && root->children && root->kind != FFS_SYNTAX_RANGE)
		ffs_query_error(r->text, 0, r->err,
				"the query has nothing to look for; to only exclude, start with *");
}

struct ffs_query *ffs_query_parse(const struct ffs_searcher *searcher, struct ffs_bytes text,
				  struct ffs_error *err)
{
	struct ffs_arena syntax = { 0 };
	struct ffs_resolver r = { .query = ffs_alloc(1, sizeof(struct ffs_query), err),
				  .text = text,
				  .err = err };
	const struct ffs_syntax *root = r.query ? ffs_syntax_parse(text, &syntax, err) : NULL;
	if (root) {
		r.query->searcher = searcher;
		resolve_root(&r, root);
	}
	ffs_arena_free(&syntax);
	ffs_buffer_free(&r.key);
	ffs_buffer_free(&r.decoded);
	if (ffs_ok(err))
		return r.query;
	ffs_query_free(r.query);
	return NULL;
}

void ffs_query_free(struct ffs_query *query)
{
	if (!query)
		return;
	for (size_t i = 0; i < FFS_ITEM_COUNT(&query->ranges, struct ffs_lazy *); i++)
		for (size_t segment_ord = 0; segment_ord < query->searcher->count; segment_ord++)
			free(ffs_lazy_end(&FFS_ITEMS(&query->ranges, struct ffs_lazy *)[i][segment_ord]));
	ffs_buffer_free(&query->ranges);
	ffs_buffer_free(&query->terms);
	ffs_arena_free(&query->arena);
	free(query);
}

const struct ffs_query_term *ffs_query_terms(const struct ffs_query *query, size_t *count)
{
	*count = FFS_ITEM_COUNT(&query->terms, struct ffs_query_term);
	return FFS_ITEMS(&query->terms, const struct ffs_query_term);
}

bool ffs_query_doc_freq(const struct ffs_query *query, const struct ffs_query_term *term, uint64_t *doc_freq,
			struct ffs_error *err)
{
	*doc_freq = 0;
	for (size_t i = 0; i < query->searcher->count; i++) {
		struct ffs_inverted inverted;
		struct ffs_term_info info;
		if (!ffs_inverted_open(&inverted, query->searcher->readers[i].segment, term->field, err) ||
		    !ffs_termdict_get(&inverted.terms, term->key, &info, err))
			return false;
		*doc_freq += info.doc_freq;
	}
	return true;
}
