/* Turns the syntax tree into clauses: groups and boosts here, leaves in leaves.c. */
#include <stdlib.h>

#include "index/read/inverted.h"
#include "index/read/prefetch.h"
#include "index/read/pruning.h"
#include "search/parse/resolver.h"

static struct ffs_clause *resolve(struct ffs_resolver *r, const struct ffs_syntax *node, float boost,
				  bool *positive);

/* Whether the clause's children can take its place. */
static bool dissolves(const struct ffs_clause *clause)
{
	for (const struct ffs_clause *child = clause->children; child; child = child->next)
		if (child->occur != clause->occur || child->occur == FFS_MUST_NOT)
			return false;
	return clause->kind == FFS_CLAUSE_BOOLEAN;
}

static bool only_excludes(const struct ffs_clause *clause)
{
	for (const struct ffs_clause *child = clause->children; child; child = child->next)
		if (child->occur != FFS_MUST_NOT)
			return false;
	return clause->kind == FFS_CLAUSE_BOOLEAN && clause->children;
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
	if (only_excludes(group) &&
	    !ffs_doubt(r, node->at,
		       "a group that only excludes matches nothing; start it with *, as in (* -b)"))
		return NULL;
	return group;
}

static struct ffs_clause *resolve_boost(struct ffs_resolver *r, const struct ffs_syntax *node, float boost,
					bool *positive)
{
	if (node->boost > FFS_MAX_BOOST || node->boost * boost > FFS_MAX_BOOST) {
		ffs_query_error(r->query->text, node->at, r->err, "the boost is above %g", FFS_MAX_BOOST);
		return NULL;
	}
	struct ffs_clause *clause = resolve(r, node->children, boost * (float)node->boost, positive);
	/* tantivy drops an empty clause, but keeps a boosted one, which matches nothing. */
	if (clause && ffs_clause_is_empty(clause))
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
	if (clause && !ffs_clause_is_empty(clause))
		*positive = true;
	return clause;
}

static void resolve_root(struct ffs_resolver *r, const struct ffs_syntax *root)
{
	bool positive = false;
	r->query->root = resolve(r, root, 1, &positive);
	if (!positive && root->children && root->kind != FFS_SYNTAX_RANGE)
		ffs_query_error(r->query->text, 0, r->err,
				"the query has nothing to look for; to only exclude, start with *");
	else if (r->query->root && !positive && r->query->dropped.len)
		ffs_warn(r, "the analyzer drops every word of the query, so nothing matches");
}

struct ffs_query *ffs_query_parse_with(const struct ffs_searcher *searcher, struct ffs_bytes text,
				       const struct ffs_query_options *options, struct ffs_error *err)
{
	struct ffs_query *query = ffs_alloc(1, sizeof(*query), err);
	if (!query)
		return NULL;
	query->searcher = searcher;
	struct ffs_resolver r = { .query = query, .options = options, .err = err };
	const struct ffs_syntax *root = ffs_arena_copy(&query->arena, text, &query->text, err)
						? ffs_syntax_parse(query->text, &query->arena, err)
						: NULL;
	if (root && ffs_read_default_fields(&r))
		resolve_root(&r, root);
	ffs_resolver_free(&r);
	if (ffs_ok(err))
		return query;
	ffs_query_free(query);
	return NULL;
}

void ffs_query_free(struct ffs_query *query)
{
	if (!query)
		return;
	for (size_t i = 0; i < FFS_ITEM_COUNT(&query->bitmaps, struct ffs_lazy *); i++)
		for (size_t segment_ord = 0; segment_ord < query->searcher->count; segment_ord++)
			free(ffs_lazy_end(&FFS_ITEMS(&query->bitmaps, struct ffs_lazy *)[i][segment_ord]));
	for (size_t i = 0; i < FFS_ITEM_COUNT(&query->patterns, struct ffs_pattern *); i++)
		ffs_pattern_free(FFS_ITEMS(&query->patterns, struct ffs_pattern *)[i]);
	ffs_buffer_free(&query->bitmaps);
	ffs_buffer_free(&query->patterns);
	ffs_buffer_free(&query->terms);
	ffs_buffer_free(&query->dropped);
	ffs_buffer_free(&query->warnings);
	ffs_arena_free(&query->arena);
	free(query);
}

struct ffs_bytes ffs_query_text(const struct ffs_query *query)
{
	return query->text;
}

const char *ffs_query_warning(const struct ffs_query *query, const char *previous)
{
	const char *all = (const char *)query->warnings.data;
	size_t at = previous ? (size_t)(previous - all) + strlen(previous) + 1 : 0;
	return at < query->warnings.len ? all + at : NULL;
}

struct tally {
	const struct ffs_searcher *searcher;
	const struct ffs_query_term *term;
	atomic_uint_fast64_t docs;
};

static bool add_doc_freq(void *context, size_t segment_ord, struct ffs_error *err)
{
	struct tally *tally = context;
	const struct ffs_query_term *term = tally->term;
	struct ffs_segment *segment = tally->searcher->readers[segment_ord].segment;
	struct ffs_inverted inverted;
	struct ffs_term_info info;
	if (!ffs_segment_may_have_term(tally->searcher->commit, segment, term->field, term->key))
		return true;
	if (!ffs_inverted_open(&inverted, segment, term->field, err) ||
	    !ffs_termdict_get(&inverted.terms, term->key, &info, err))
		return false;
	tally->docs += info.doc_freq;
	return true;
}

bool ffs_query_doc_freq(const struct ffs_query *query, const struct ffs_query_term *term, uint64_t *doc_freq,
			struct ffs_error *err)
{
	struct tally tally = { query->searcher, term };
	bool ok = ffs_visit_segments(query->searcher, add_doc_freq, &tally, err);
	*doc_freq = tally.docs;
	return ok;
}
