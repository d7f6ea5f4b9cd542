/* Chooses the matchers for a clause in one segment. */
#include "format/terms/term_key.h"
#include "search/match/match_boolean.h"

void *ffs_matcher_new(struct ffs_search *search, size_t size, const struct ffs_matcher_ops *ops,
		      uint64_t cost)
{
	struct ffs_matcher *m = ffs_arena_alloc(&search->matchers, 1, size, search->err);
	if (m)
		*m = (struct ffs_matcher){ .ops = ops, .search = search, .cost = cost };
	return m;
}

bool ffs_search_continues(struct ffs_search *search)
{
	return ffs_ok(search->err) && ffs_may_continue(search->options->cancel, search->err);
}

static struct ffs_part *new_parts(struct ffs_search *search, size_t most)
{
	return ffs_arena_alloc(&search->matchers, most, sizeof(struct ffs_part), search->err);
}

static size_t add_part(struct ffs_part *parts, size_t count, struct ffs_matcher *m, enum ffs_occur occur)
{
	parts[count] = (struct ffs_part){ .matcher = m, .occur = occur };
	return count + (m != NULL);
}

/* Parts that match everything drop out. They score 1 between them, and only if no other part must match. */
static struct ffs_matcher *match_boolean(struct ffs_search *search, const struct ffs_clause *clause,
					 bool scored, size_t depth)
{
	size_t count = 0, most = 1, kept[FFS_UNMARKED] = { 0 };
	for (const struct ffs_clause *child = clause->children; child; child = child->next)
		most++;
	struct ffs_part *parts = new_parts(search, most);
	if (!parts)
		return NULL;
	struct ffs_matcher *all[FFS_UNMARKED] = { 0 };
	for (const struct ffs_clause *child = clause->children; child; child = child->next) {
		struct ffs_matcher *m =
			ffs_match_clause(search, child, scored && child->occur != FFS_MUST_NOT, depth + 1);
		if (!m && child->occur == FFS_MUST)
			return NULL;
		if (m && m->all) {
			all[child->occur] = m;
		} else if (m) {
			count = add_part(parts, count, m, child->occur);
			kept[child->occur]++;
		}
	}
	struct ffs_matcher *everything = all[FFS_MUST] ? all[FFS_MUST] : all[FFS_SHOULD];
	if (all[FFS_MUST_NOT] || !(kept[FFS_MUST] || kept[FFS_SHOULD] || everything))
		return NULL;
	if (!kept[FFS_MUST])
		count = add_part(parts, count, everything, FFS_MUST);
	return ffs_match_boolean(search, parts, count, scored, depth);
}

static struct ffs_matcher *match_terms(struct ffs_search *search, const struct ffs_clause *clause,
				       bool scored)
{
	struct ffs_bm25 *bm25 = scored ? search->weights[clause->first_term] : NULL;
	if (scored && !bm25) {
		bm25 = search->weights[clause->first_term] =
			ffs_arena_alloc(&search->lasting, 1, sizeof(*bm25), search->err);
		if (!bm25 || !ffs_bm25_init(bm25, search->query, clause, search->err))
			return NULL;
	}
	return clause->term_count > 1 ? ffs_match_phrase(search, clause, bm25)
				      : ffs_match_term(search, ffs_clause_terms(search->query, clause), bm25);
}

static struct ffs_matcher *match_set(struct ffs_search *search, const struct ffs_clause *set, size_t depth)
{
	struct ffs_part *parts = new_parts(search, set->term_count);
	size_t count = 0;
	for (size_t i = 0; parts && i < set->term_count; i++)
		count = add_part(parts, count,
				 ffs_match_term(search, ffs_clause_terms(search->query, set) + i, NULL),
				 FFS_SHOULD);
	return count ? ffs_match_boolean(search, parts, count, false, depth) : NULL;
}

static struct ffs_matcher *match_range(struct ffs_search *search, const struct ffs_clause *range)
{
	const struct ffs_field *own =
		ffs_own_field(&search->query->searcher->readers[search->segment_ord], range->field);
	if (!own)
		return NULL;
	if (ffs_ranges_use_column(own))
		return ffs_match_column_range(search, range);
	if (own->indexed && own->type != FFS_JSON)
		return ffs_match_term_range(search, range);
	ffs_error_set(search->err, FFS_INVALID,
		      "a range needs the field \"%s\" to be fast, which it is not in segment %s", own->name,
		      search->segment->info.id);
	return NULL;
}

/* Whether a column is the named one, or lies below it in a JSON field. Such names sort together. */
static bool is_within(struct ffs_bytes column, const struct ffs_clause *exists)
{
	struct ffs_bytes name = exists->column;
	return ffs_bytes_start_with(column, name) &&
	       (column.len == name.len ||
		(exists->field->type == FFS_JSON && column.data[name.len] == FFS_PATH_SEPARATOR));
}

static struct ffs_matcher *match_exists(struct ffs_search *search, const struct ffs_clause *exists,
					size_t depth)
{
	const struct ffs_columnar *columnar = ffs_segment_columnar(search->segment, search->err);
	if (!columnar)
		return NULL;
	size_t first = ffs_columnar_lower_bound(columnar, exists->column), end = first, count = 0;
	while (end < columnar->count && is_within(columnar->entries[end].name, exists))
		end++;
	struct ffs_part *parts = new_parts(search, end - first);
	for (size_t i = first; parts && i < end; i++) {
		const struct ffs_column *column = ffs_columnar_column(columnar, i, search->err);
		struct ffs_matcher *m = column ? ffs_match_any_value(search, column) : NULL;
		if (m && m->all)
			return m;
		count = add_part(parts, count, m, FFS_SHOULD);
	}
	return count ? ffs_match_boolean(search, parts, count, false, depth) : NULL;
}

struct ffs_matcher *ffs_match_clause(struct ffs_search *search, const struct ffs_clause *clause, bool scored,
				     size_t depth)
{
	if (!ffs_search_continues(search))
		return NULL;
	if (clause->kind == FFS_CLAUSE_BOOLEAN)
		return match_boolean(search, clause, scored, depth);
	if (clause->kind == FFS_CLAUSE_TERMS)
		return match_terms(search, clause, scored);
	struct ffs_matcher *m = clause->kind == FFS_CLAUSE_SET      ? match_set(search, clause, depth)
				: clause->kind == FFS_CLAUSE_RANGE  ? match_range(search, clause)
				: clause->kind == FFS_CLAUSE_EXISTS ? match_exists(search, clause, depth)
								    : ffs_match_all(search);
	return scored ? ffs_match_constant(m, clause->boost) : m;
}
