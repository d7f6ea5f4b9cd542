/* Chooses the matchers for a clause in one segment. */
#include "search/match/match_boolean.h"

static struct ffs_part *new_parts(struct ffs_search *search, size_t most)
{
	return ffs_arena_alloc(&search->matchers, most, sizeof(struct ffs_part), search->err);
}

static size_t add_part(struct ffs_part *parts, size_t count, struct ffs_matcher *m, enum ffs_occur occur)
{
	parts[count] = (struct ffs_part){ .matcher = m, .occur = occur };
	return count + (m != NULL);
}

static bool is_intersection(const struct ffs_clause *clause)
{
	for (const struct ffs_clause *child = clause->children; child; child = child->next)
		if (child->occur != FFS_MUST)
			return false;
	return clause->kind == FFS_CLAUSE_BOOLEAN;
}

static bool matches_any(struct ffs_search *search, struct ffs_matcher *m)
{
	uint32_t max_doc = search->segment->info.max_doc;
	for (uint32_t doc = 0;
	     ffs_search_continues(search) && (doc = ffs_matcher_seek(m, doc, FFS_NO_FLOOR)) < max_doc;) {
		uint32_t end = doc + FFS_MIN(max_doc - doc, FFS_WINDOW);
		ffs_matcher_collect(m, doc, end, FFS_NO_FLOOR, search->hits);
		if (search->hits->count)
			return true;
		doc = end;
	}
	return false;
}

/* tantivy runs an intersection up to its first hit at once. If all are empty, only what matches everything is
 * left. */
static bool leaves_only_everything(struct ffs_search *search, const struct ffs_clause *group, size_t depth)
{
	for (const struct ffs_clause *child = group->children; child; child = child->next) {
		struct ffs_matcher *m = ffs_match_clause(search, child, false, depth + 1);
		if (m && !m->all &&
		    (child->occur != FFS_SHOULD || !is_intersection(child) || matches_any(search, m)))
			return false;
	}
	return true;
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
	if (scored && depth && count && everything && !kept[FFS_MUST] &&
	    leaves_only_everything(search, clause, depth))
		return everything;
	if (!kept[FFS_MUST])
		count = add_part(parts, count, everything, FFS_MUST);
	return ffs_match_boolean(search, parts, count, scored, depth);
}

static struct ffs_matcher *match_terms(struct ffs_search *search, const struct ffs_clause *clause,
				       bool scored)
{
	if (scored && ffs_scores_one(clause))
		return ffs_match_constant(ffs_match_phrase(search, clause, NULL), 1);
	struct ffs_bm25 *bm25 = scored ? search->weights[clause->first_term] : NULL;
	if (scored && !bm25) {
		bm25 = search->weights[clause->first_term] =
			ffs_arena_alloc(&search->lasting, 1, sizeof(*bm25), search->err);
		if (!bm25 || !ffs_bm25_init(bm25, search->query, clause, search->err))
			return NULL;
	}
	return clause->term_count > 1 || clause->pattern
		       ? ffs_match_phrase(search, clause, bm25)
		       : ffs_match_term(search, ffs_clause_terms(search->query, clause), bm25);
}

static struct ffs_matcher *match_set(struct ffs_search *search, const struct ffs_clause *set, size_t depth)
{
	size_t count = 0, most = set->term_count;
	for (const struct ffs_clause *child = set->children; child; child = child->next)
		most++;
	struct ffs_part *parts = new_parts(search, most);
	for (const struct ffs_clause *child = set->children; parts && child; child = child->next)
		count = add_part(parts, count, ffs_match_clause(search, child, false, depth + 1), FFS_SHOULD);
	for (size_t i = 0; parts && i < set->term_count; i++)
		count = add_part(parts, count,
				 ffs_match_term(search, ffs_clause_terms(search->query, set) + i, NULL),
				 FFS_SHOULD);
	return count ? ffs_match_boolean(search, parts, count, false, depth) : NULL;
}

static struct ffs_matcher *match_range(struct ffs_search *search, const struct ffs_clause *range)
{
	const struct ffs_field *own =
		ffs_own_field(&search->query->searcher->readers[search->segment_ord], range->target.field);
	if (!own)
		return NULL;
	if (ffs_ranges_use_column(own))
		return ffs_match_column_range(search, range);
	if (own->indexed && (own->type != FFS_JSON || range->key_start.len))
		return ffs_match_bitmap(search, range);
	ffs_error_set(search->err, FFS_INVALID,
		      "a range needs the field \"%s\" to be fast, which it is not in segment %s", own->name,
		      search->segment->info.id);
	return NULL;
}

/* Whether columns lie below the named one, in a JSON field. Such names sort right after it. */
static bool is_object(struct ffs_search *search, const struct ffs_clause *exists)
{
	struct ffs_column_walk walk = { .columnar = ffs_segment_columnar(search->segment, search->err) };
	bool ok = walk.columnar && ffs_column_walk_seek(&walk, exists->column, search->err);
	while (ok && ffs_column_walk_valid(&walk) && ffs_bytes_equal(walk.entry.name, exists->column))
		ok = ffs_column_walk_next(&walk, search->err);
	bool below =
		ok && ffs_column_walk_valid(&walk) && ffs_column_is_within(walk.entry.name, exists->column);
	ffs_column_walk_free(&walk);
	return below;
}

static struct ffs_matcher *match_exists(struct ffs_search *search, const struct ffs_clause *exists,
					size_t depth)
{
	if (exists->bitmaps && is_object(search, exists))
		return ffs_match_bitmap(search, exists);
	struct ffs_column_set set;
	if (!ffs_ok(search->err) || !ffs_search_columns(search, exists->column, &set))
		return NULL;
	struct ffs_part *parts = new_parts(search, set.count);
	size_t count = 0;
	for (size_t i = 0; parts && i < set.count; i++) {
		struct ffs_matcher *m = ffs_match_any_value(search, set.columns[i]);
		if (m && m->all)
			return m;
		count = add_part(parts, count, m, FFS_SHOULD);
	}
	return count ? ffs_match_boolean(search, parts, count, false, depth) : NULL;
}

static struct ffs_matcher *match_unscored(struct ffs_search *search, const struct ffs_clause *clause,
					  size_t depth)
{
	switch (clause->kind) {
	case FFS_CLAUSE_SET:
		return match_set(search, clause, depth);
	case FFS_CLAUSE_PATTERN:
		return ffs_match_bitmap(search, clause);
	case FFS_CLAUSE_RANGE:
		return match_range(search, clause);
	case FFS_CLAUSE_EXISTS:
		return match_exists(search, clause, depth);
	case FFS_CLAUSE_ALL:
		return ffs_match_all(search);
	default:
		return NULL;
	}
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
	struct ffs_matcher *m = match_unscored(search, clause, depth);
	return scored ? ffs_match_constant(m, clause->boost) : m;
}
