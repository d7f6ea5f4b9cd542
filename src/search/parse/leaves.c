/* Resolves a leaf in each of its fields. As in tantivy, a field that cannot take it is left out. */
#include "search/parse/resolver.h"

/* In a JSON field, `42` looks for both the number and the text. */
static bool resolve_words(struct ffs_resolver *r, struct ffs_leaf *leaf)
{
	const struct ffs_field *field = leaf->target.field;
	float field_boost = ffs_field_boost(r, leaf->target);
	if ((double)leaf->boost * field_boost > FFS_MAX_BOOST)
		return ffs_refuse_query(r, leaf->syntax->at, "the boost is above %g", FFS_MAX_BOOST);
	leaf->boost *= field_boost;
	if (leaf->syntax->kind != FFS_SYNTAX_WORDS)
		return ffs_resolve_pattern(r, leaf);
	bool has_text = field->indexed && (field->type == FFS_STR || field->type == FFS_JSON);
	return ((has_text && field->type == FFS_STR) || ffs_resolve_value(r, leaf)) &&
	       (!has_text || ffs_resolve_text(r, leaf));
}

static bool resolve_exists(struct ffs_resolver *r, const struct ffs_leaf *leaf)
{
	if (!leaf->target.field->fast)
		return ffs_refuse(r, leaf->syntax->at, "field:* needs a fast field, and \"%s\" is not one",
				  leaf->target.field->name);
	struct ffs_clause *clause = ffs_add_clause(r, leaf, FFS_CLAUSE_EXISTS);
	ffs_write_column_name(r, leaf->target);
	return clause && ffs_keep_key(r, &clause->column) &&
	       (leaf->target.field->type != FFS_JSON || ffs_add_bitmaps(r, leaf, clause));
}

static bool resolve_in_field(struct ffs_resolver *r, struct ffs_leaf *leaf)
{
	switch (leaf->syntax->kind) {
	case FFS_SYNTAX_SET:
		return ffs_resolve_set(r, leaf);
	case FFS_SYNTAX_RANGE:
		return ffs_resolve_range(r, leaf);
	case FFS_SYNTAX_STAR:
		return resolve_exists(r, leaf);
	case FFS_SYNTAX_REGEX:
		return ffs_resolve_pattern(r, leaf);
	default:
		return resolve_words(r, leaf);
	}
}

/* Adds to `any` what the leaf is in one field. If that field refuses it, only `refusal` changes. */
static bool try_field(struct ffs_resolver *r, const struct ffs_syntax *syntax, struct ffs_target target,
		      struct ffs_clause *any, struct ffs_error *refusal)
{
	struct ffs_clause **end = &any->children;
	while (*end)
		end = &(*end)->next;
	size_t terms = r->query->terms.len, dropped = r->query->dropped.len;
	if (resolve_in_field(r, &(struct ffs_leaf){ syntax, target, any, any->boost }))
		return true;
	if (r->err->status != FFS_INVALID || r->fatal || r->options->strict)
		return false;
	ffs_error_merge(refusal, r->err);
	ffs_error_clear(r->err);
	r->query->terms.len = terms;
	r->query->dropped.len = dropped;
	*end = NULL;
	return true;
}

struct ffs_clause *ffs_resolve_leaf(struct ffs_resolver *r, const struct ffs_syntax *syntax, float boost)
{
	if (!syntax->field.len && syntax->kind == FFS_SYNTAX_STAR)
		return ffs_clause_new(r, FFS_CLAUSE_ALL, boost);
	struct ffs_clause *any = ffs_clause_new(r, FFS_CLAUSE_BOOLEAN, boost);
	struct ffs_error refusal;
	ffs_error_clear(&refusal);
	if (!any || !ffs_find_targets(r, syntax))
		return NULL;
	for (size_t i = 0; i < FFS_ITEM_COUNT(&r->targets, struct ffs_target); i++)
		if (!try_field(r, syntax, FFS_ITEMS(&r->targets, struct ffs_target)[i], any, &refusal))
			return NULL;
	if (!any->children)
		return ffs_error_merge(r->err, &refusal) ? any : NULL;
	return any->children->next ? any : any->children;
}
