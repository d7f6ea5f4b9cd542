/* Lists a query's terms, with those that its patterns find in any segment. */
#include "search/collect/terms.h"

#include <stdlib.h>

#include "index/read/inverted.h"
#include "search/parse/clause.h"

/* The lowest keys so far, rising and without repeats. */
struct expansion {
	struct ffs_bytes keys[FFS_LISTED_EXPANSIONS];
	size_t count;
	size_t at;   /* a segment's terms rise, so the next one belongs here or later */
	size_t left; /* how many more the segment may give */
};

static bool add_key(void *context, const struct ffs_term_cursor *cursor, struct ffs_error *err)
{
	struct expansion *e = context;
	while (e->at < e->count && ffs_bytes_compare(e->keys[e->at], cursor->key) < 0)
		e->at++;
	if (e->at == FFS_LISTED_EXPANSIONS || !e->left--)
		return false;
	if (e->at < e->count && ffs_bytes_equal(e->keys[e->at], cursor->key))
		return true;
	uint8_t *copy = ffs_alloc(cursor->key.len, 1, err);
	if (!copy)
		return false;
	if (cursor->key.len)
		memcpy(copy, cursor->key.data, cursor->key.len);
	if (e->count == FFS_LISTED_EXPANSIONS)
		free((void *)e->keys[--e->count].data);
	memmove(e->keys + e->at + 1, e->keys + e->at, (e->count++ - e->at) * sizeof(*e->keys));
	e->keys[e->at] = ffs_bytes_at(copy, cursor->key.len);
	return true;
}

static bool expand(const struct ffs_searcher *searcher, const struct ffs_clause *clause,
		   const struct ffs_cancel *cancel, struct ffs_term_list *list, struct ffs_error *err)
{
	struct expansion e = { 0 };
	if (!ffs_buffer_reserve(&list->keys, FFS_LISTED_EXPANSIONS * sizeof(void *)))
		return ffs_fail_nomem(err);
	for (size_t i = 0; i < searcher->count && ffs_ok(err); i++) {
		struct ffs_inverted inverted;
		e.at = 0;
		e.left = clause->kind == FFS_CLAUSE_TERMS ? FFS_PREFIX_EXPANSIONS : SIZE_MAX;
		if (ffs_inverted_open(&inverted, searcher->readers[i].segment, clause->target.field, err))
			ffs_pattern_walk(clause->pattern, &inverted.terms,
					 (struct ffs_term_visitor){ add_key, &e }, cancel, err);
	}
	for (size_t i = 0; i < e.count; i++) {
		struct ffs_query_term term = { clause->target.field, e.keys[i], 0, FFS_TERM_EXPANDED };
		ffs_buffer_add(&list->keys, (const void *)&term.key.data, sizeof(void *));
		ffs_buffer_add(&list->terms, &term, sizeof(term));
	}
	return ffs_ok(err);
}

static bool expand_all(const struct ffs_searcher *searcher, const struct ffs_clause *clause,
		       const struct ffs_cancel *cancel, struct ffs_term_list *list, struct ffs_error *err)
{
	for (; clause; clause = clause->next)
		if ((clause->pattern && !expand(searcher, clause, cancel, list, err)) ||
		    !expand_all(searcher, clause->children, cancel, list, err))
			return false;
	return true;
}

bool ffs_query_list_terms(const struct ffs_query *query, const struct ffs_cancel *cancel,
			  struct ffs_term_list *list, struct ffs_error *err)
{
	ffs_buffer_add_bytes(&list->terms, ffs_buffer_bytes(&query->terms));
	if (!expand_all(query->searcher, query->root, cancel, list, err))
		return false;
	ffs_buffer_add_bytes(&list->terms, ffs_buffer_bytes(&query->dropped));
	return ffs_buffer_ok(&list->terms, err);
}

void ffs_term_list_free(struct ffs_term_list *list)
{
	for (size_t i = 0; i < FFS_ITEM_COUNT(&list->keys, void *); i++)
		free(FFS_ITEMS(&list->keys, void *)[i]);
	ffs_buffer_free(&list->keys);
	ffs_buffer_free(&list->terms);
}
