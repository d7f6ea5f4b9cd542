/* Adds clauses, terms and warnings to a query, within its limits. */
#include "search/parse/resolver.h"

#include <stdarg.h>
#include <stdio.h>

#include "format/terms/term_key.h"

#define MAX_BITMAP_BYTES (256U << 20)
#define MAX_WARNING 512

void ffs_resolver_free(struct ffs_resolver *r)
{
	ffs_buffer_free(&r->defaults);
	ffs_buffer_free(&r->targets);
	ffs_buffer_free(&r->words);
	ffs_buffer_free(&r->later_texts);
	ffs_buffer_free(&r->key);
	ffs_buffer_free(&r->decoded);
}

bool ffs_warn(struct ffs_resolver *r, const char *format, ...)
{
	char warning[MAX_WARNING];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(warning, sizeof(warning), format, arguments);
	va_end(arguments);
	for (const char *known = NULL; (known = ffs_query_warning(r->query, known));)
		if (strcmp(known, warning) == 0)
			return true;
	ffs_buffer_add(&r->query->warnings, warning, strlen(warning) + 1);
	return ffs_buffer_ok(&r->query->warnings, r->err);
}

bool ffs_doubt(struct ffs_resolver *r, size_t at, const char *format, ...)
{
	char cause[MAX_WARNING];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(cause, sizeof(cause), format, arguments);
	va_end(arguments);
	return r->options->strict ? ffs_refuse_query(r, at, "%s", cause) : ffs_warn(r, "%s", cause);
}

struct ffs_clause *ffs_clause_new(struct ffs_resolver *r, enum ffs_clause_kind kind, float boost)
{
	struct ffs_clause *clause = ffs_arena_alloc(&r->query->arena, 1, sizeof(*clause), r->err);
	if (!clause)
		return NULL;
	clause->kind = kind;
	clause->occur = FFS_SHOULD;
	clause->boost = boost;
	clause->first_term = FFS_ITEM_COUNT(&r->query->terms, struct ffs_query_term);
	return clause;
}

struct ffs_clause *ffs_add_clause(struct ffs_resolver *r, const struct ffs_leaf *leaf,
				  enum ffs_clause_kind kind)
{
	struct ffs_clause *clause = ffs_clause_new(r, kind, leaf->boost), **end = &leaf->any->children;
	if (!clause)
		return NULL;
	clause->target = leaf->target;
	clause->written = ffs_bytes_at(r->query->text.data + leaf->syntax->text_at,
				       leaf->syntax->end - leaf->syntax->text_at);
	while (*end)
		end = &(*end)->next;
	return *end = clause;
}

static void write_path(struct ffs_buffer *out, struct ffs_target target)
{
	for (size_t i = 0; i < target.path.len; i++) {
		bool escaped = !target.one_key && target.path.data[i] == '\\';
		if (escaped && ++i == target.path.len)
			break;
		bool splits = target.path.data[i] == '.' &&
			      (!(escaped || target.one_key) || target.field->expand_dots);
		ffs_buffer_add_byte(out, splits ? FFS_PATH_SEPARATOR : target.path.data[i]);
	}
}

void ffs_write_key_start(struct ffs_resolver *r, struct ffs_target target, enum ffs_type type)
{
	r->key.len = 0;
	if (target.field->type != FFS_JSON)
		return;
	write_path(&r->key, target);
	ffs_buffer_add_byte(&r->key, FFS_PATH_END);
	ffs_buffer_add_byte(&r->key, ffs_json_type_letter(type));
}

struct ffs_bytes ffs_write_key(struct ffs_resolver *r, struct ffs_target target,
			       const struct ffs_value *value)
{
	ffs_write_key_start(r, target, value->type);
	ffs_term_key_write(&r->key, value);
	return ffs_buffer_bytes(&r->key);
}

void ffs_write_column_name(struct ffs_resolver *r, struct ffs_target target)
{
	r->key.len = 0;
	ffs_buffer_add_string(&r->key, target.field->name);
	if (target.path.len)
		ffs_buffer_add_byte(&r->key, FFS_PATH_SEPARATOR);
	write_path(&r->key, target);
}

bool ffs_keep_key(struct ffs_resolver *r, struct ffs_bytes *copy)
{
	return ffs_buffer_ok(&r->key, r->err) &&
	       ffs_arena_copy(&r->query->arena, ffs_buffer_bytes(&r->key), copy, r->err);
}

bool ffs_add_term(struct ffs_resolver *r, const struct ffs_syntax *syntax, const struct ffs_value *value,
		  struct ffs_query_term term, struct ffs_clause *clause)
{
	struct ffs_query *query = r->query;
	struct ffs_buffer *terms = term.origin == FFS_TERM_DROPPED ? &query->dropped : &query->terms;
	if (FFS_ITEM_COUNT(terms, struct ffs_query_term) == FFS_MAX_QUERY_TERMS)
		return ffs_refuse_query(r, syntax->at, "the query becomes more than %d terms",
					FFS_MAX_QUERY_TERMS);
	ffs_write_key(r, clause->target, value);
	term.field = clause->target.field;
	if (!ffs_keep_key(r, &term.key))
		return false;
	ffs_buffer_add(terms, &term, sizeof(term));
	clause->term_count += term.origin != FFS_TERM_DROPPED;
	return ffs_buffer_ok(terms, r->err);
}

bool ffs_add_bitmaps(struct ffs_resolver *r, const struct ffs_leaf *leaf, struct ffs_clause *clause)
{
	struct ffs_query *query = r->query;
	const struct ffs_searcher *searcher = query->searcher;
	/* A deferred split is confirmed when the search enters it, if it ever does. */
	for (size_t i = 0; !r->bitmap_bytes && i < searcher->count; i++)
		if (!searcher->commit->deferred &&
		    !ffs_segment_confirm_docs(searcher->readers[i].segment, r->err))
			return false;
	r->bitmap_bytes += searcher->docs / 8 + searcher->count * sizeof(struct ffs_lazy);
	if (r->bitmap_bytes > MAX_BITMAP_BYTES)
		return ffs_refuse_query(
			r, leaf->syntax->at,
			"the patterns, and the ranges over fields that are not fast, need more "
			"than %u MiB",
			MAX_BITMAP_BYTES >> 20);
	clause->bitmaps = ffs_arena_alloc(&query->arena, searcher->count, sizeof(struct ffs_lazy), r->err);
	if (!clause->bitmaps)
		return false;
	for (size_t i = 0; i < searcher->count; i++)
		ffs_lazy_init(&clause->bitmaps[i]);
	ffs_buffer_add(&query->bitmaps, (const void *)&clause->bitmaps, sizeof(struct ffs_lazy *));
	return ffs_buffer_ok(&query->bitmaps, r->err);
}

bool ffs_add_unindexed(struct ffs_resolver *r, const struct ffs_leaf *leaf)
{
	if (r->options->allow_unindexed)
		return ffs_add_clause(r, leaf, FFS_CLAUSE_UNINDEXED) != NULL;
	const struct ffs_field *field = leaf->target.field;
	return ffs_refuse(r, leaf->syntax->at, "the field \"%s\" is not indexed%s", field->name,
			  field->fast_tokenizer ? ", and its column holds tokens, not whole values" : "");
}
