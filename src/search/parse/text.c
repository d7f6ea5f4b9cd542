/* Words in a text field: terms, phrases, phrase prefixes and patterns. */
#include "index/read/inverted.h"
#include "search/parse/resolver.h"

/* Gives the clause a pattern over the text terms of its target. */
static bool add_pattern(struct ffs_resolver *r, const struct ffs_syntax *syntax, enum ffs_pattern_kind kind,
			struct ffs_bytes text, struct ffs_clause *clause)
{
	struct ffs_query *query = r->query;
	struct ffs_pattern *pattern = ffs_arena_alloc(&query->arena, 1, sizeof(*pattern), r->err);
	if (!pattern)
		return false;
	if (kind != FFS_PATTERN_PREFIX && ++r->patterns > FFS_MAX_QUERY_PATTERNS)
		return ffs_refuse_query(r, syntax->at, "the query becomes more than %d patterns",
					FFS_MAX_QUERY_PATTERNS);
	*pattern = (struct ffs_pattern){ .kind = kind, .text = text, .edits = syntax->slop };
	clause->pattern = pattern;
	ffs_write_key_start(r, clause->target, FFS_STR);
	ffs_buffer_add(&query->patterns, (const void *)&pattern, sizeof(struct ffs_pattern *));
	if (!ffs_keep_key(r, &pattern->key_start) || !ffs_buffer_ok(&query->patterns, r->err))
		return false;
	struct ffs_error cause;
	ffs_error_clear(&cause);
	if (ffs_pattern_compile(pattern, &cause))
		return true;
	return cause.status == FFS_INVALID ? ffs_refuse_query(r, syntax->text_at, "%s", cause.message)
					   : ffs_error_merge(r->err, &cause);
}

static bool count_expansion(void *context, const struct ffs_term_cursor *cursor, struct ffs_error *err)
{
	(void)cursor, (void)err;
	return ++*(size_t *)context <= FFS_PREFIX_EXPANSIONS;
}

static bool check_expansions(struct ffs_resolver *r, const struct ffs_syntax *words,
			     const struct ffs_clause *clause)
{
	const struct ffs_searcher *searcher = r->query->searcher;
	for (size_t i = 0; i < searcher->count; i++) {
		struct ffs_inverted inverted;
		size_t count = 0;
		if (!ffs_inverted_open(&inverted, searcher->readers[i].segment, clause->target.field,
				       r->err) ||
		    !ffs_pattern_walk(clause->pattern, &inverted.terms,
				      (struct ffs_term_visitor){ count_expansion, &count }, NULL, r->err))
			return false;
		if (count > FFS_PREFIX_EXPANSIONS)
			return ffs_doubt(
				r, words->text_at,
				"more than %d terms of the field \"%s\" start with \"%.*s\", and a phrase "
				"prefix tries only the first %d of each segment",
				FFS_PREFIX_EXPANSIONS, clause->target.field->name,
				FFS_QUOTED(clause->pattern->text), FFS_PREFIX_EXPANSIONS);
	}
	return true;
}

/* tantivy looks for the prefix at its own position only after one word, and else right after the last. */
static bool add_prefix(struct ffs_resolver *r, const struct ffs_syntax *words, const struct ffs_word *prefix,
		       struct ffs_clause *clause)
{
	clause->prefix_position = clause->term_count == 1 ? prefix->position : prefix[-1].position + 1;
	if (clause->prefix_position != prefix->position &&
	    !ffs_doubt(r, words->text_at,
		       "as in tantivy, the prefix \"%.*s\" has to come right after the term before it, "
		       "though the "
		       "field \"%s\" puts it elsewhere",
		       FFS_QUOTED(prefix->text), clause->target.field->name))
		return false;
	return add_pattern(r, words, FFS_PATTERN_PREFIX, prefix->text, clause) &&
	       check_expansions(r, words, clause);
}

bool ffs_resolve_text(struct ffs_resolver *r, const struct ffs_leaf *leaf)
{
	const struct ffs_syntax *syntax = leaf->syntax;
	const struct ffs_field *field = leaf->target.field;
	bool has_positions = field->record == FFS_RECORD_POSITION;
	bool done;
	if (!ffs_resolve_whole_text(r, leaf, &done) || done)
		return ffs_ok(r->err);
	if (!ffs_analyze_words(r, syntax, leaf->target))
		return false;
	const struct ffs_word *words = FFS_ITEMS(&r->words, struct ffs_word);
	size_t count = FFS_ITEM_COUNT(&r->words, struct ffs_word);
	if (syntax->prefix && count < 2)
		return ffs_refuse(r, syntax->text_at,
				  "a phrase prefix needs two terms of the field \"%s\"; for one, write word* "
				  "without quotes",
				  field->name);
	if (count > 1 && !has_positions)
		return ffs_refuse(r, syntax->text_at,
				  "\"%.*s\" is a phrase, but the field \"%s\" has no positions",
				  FFS_QUOTED(syntax->text), field->name);
	if (!count)
		return true;
	struct ffs_clause *clause = ffs_add_clause(r, leaf, FFS_CLAUSE_TERMS);
	if (!clause)
		return false;
	clause->slop = syntax->slop;
	for (const struct ffs_word *word = words; word < words + count - syntax->prefix; word++)
		if (!ffs_add_term(
			    r, syntax, &(struct ffs_value){ .type = FFS_STR, .bytes = word->text },
			    (struct ffs_query_term){ .position = word->position, .origin = word->origin },
			    clause))
			return false;
	return !syntax->prefix || add_prefix(r, syntax, &words[count - 1], clause);
}

bool ffs_resolve_pattern(struct ffs_resolver *r, const struct ffs_leaf *leaf)
{
	const struct ffs_syntax *syntax = leaf->syntax;
	const struct ffs_field *field = leaf->target.field;
	if (field->type != FFS_STR && field->type != FFS_JSON)
		return ffs_refuse(r, syntax->text_at,
				  "a pattern needs a text field, and \"%s\" is of type %s", field->name,
				  ffs_type_name(field->type));
	if (!field->indexed)
		return ffs_add_unindexed(r, leaf);
	bool done;
	if (!ffs_resolve_whole_text(r, leaf, &done) || done)
		return ffs_ok(r->err);
	enum ffs_pattern_kind kind = syntax->kind == FFS_SYNTAX_REGEX      ? FFS_PATTERN_REGEX
				     : syntax->kind == FFS_SYNTAX_WILDCARD ? FFS_PATTERN_WILDCARD
									   : FFS_PATTERN_FUZZY;
	struct ffs_word word = { .text = syntax->text };
	if ((kind == FFS_PATTERN_WILDCARD && !ffs_analyze_wildcard(r, syntax, leaf->target, &word.text)) ||
	    (kind == FFS_PATTERN_FUZZY && !ffs_analyze_word(r, syntax, leaf->target, &word)))
		return false;
	struct ffs_clause *clause = ffs_add_clause(r, leaf, FFS_CLAUSE_PATTERN);
	return clause && add_pattern(r, syntax, kind, word.text, clause) && ffs_add_bitmaps(r, leaf, clause);
}
