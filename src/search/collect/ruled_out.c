/* Puts a query's terms and date ranges to a split's tags and time range. */
#include "search/collect/ruled_out.h"

#include "index/read/pruning.h"
#include "search/parse/clause.h"

static bool may_match(const struct ffs_query *query, const struct ffs_segment *segment,
		      const struct ffs_clause *clause);

static size_t possible_terms(const struct ffs_query *query, const struct ffs_segment *segment,
			     const struct ffs_clause *clause)
{
	size_t count = 0;
	for (size_t i = 0; i < clause->term_count; i++)
		count += ffs_segment_may_have_term(query->searcher->commit, segment, clause->target.field,
						   ffs_clause_terms(query, clause)[i].key);
	return count;
}

static bool children_may_match(const struct ffs_query *query, const struct ffs_segment *segment,
			       const struct ffs_clause *clause)
{
	bool any = false;
	for (const struct ffs_clause *child = clause->children; child; child = child->next) {
		bool possible = child->occur != FFS_MUST_NOT && may_match(query, segment, child);
		if (child->occur == FFS_MUST && !possible)
			return false;
		any |= possible;
	}
	return any;
}

static int64_t nanos_of(const struct ffs_bound *bound, int64_t open)
{
	return bound->present ? ffs_code_to_i64(bound->value.code) : open;
}

static bool may_match(const struct ffs_query *query, const struct ffs_segment *segment,
		      const struct ffs_clause *clause)
{
	switch (clause->kind) {
	case FFS_CLAUSE_BOOLEAN:
		return children_may_match(query, segment, clause);
	case FFS_CLAUSE_TERMS:
		return possible_terms(query, segment, clause) == clause->term_count;
	case FFS_CLAUSE_SET:
		return possible_terms(query, segment, clause) || children_may_match(query, segment, clause);
	case FFS_CLAUSE_RANGE:
		return clause->target.field->type != FFS_DATE ||
		       ffs_segment_may_have_dates(query->searcher->commit, segment, clause->target.field,
						  nanos_of(&clause->lower, INT64_MIN),
						  nanos_of(&clause->upper, INT64_MAX));
	default:
		return true;
	}
}

bool ffs_is_ruled_out(const struct ffs_query *query, const struct ffs_segment *segment)
{
	return query->searcher->commit->splits.splits.len && !may_match(query, segment, query->root);
}
