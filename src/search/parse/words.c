/* Passes the words of a query through their field's analyzer, and notes those that it drops. */
#include "index/analyzers/analyzer.h"
#include "search/parse/resolver.h"

static const struct ffs_analyzer *find_analyzer(struct ffs_resolver *r, const struct ffs_syntax *words,
						const struct ffs_field *field, bool in_depth)
{
	const struct ffs_searcher *searcher = r->query->searcher;
	const struct ffs_analyzers *declared = r->options->analyzers;
	const struct ffs_analyzer *analyzer =
		in_depth || r->options->strict
			? ffs_field_analyzer(searcher, field, declared, r->err)
			: ffs_query_analyzer(searcher, field, declared, words->text, r->err);
	r->fatal = !analyzer;
	if (!analyzer)
		return NULL;
	struct ffs_error mistake;
	ffs_error_clear(&mistake);
	if (!ffs_check_declared_name(searcher->schema, field, declared, &mistake) &&
	    !ffs_doubt(r, words->at, "%s", mistake.message))
		return NULL;
	bool named = analyzer->source == FFS_ANALYZER_BUILTIN || analyzer->source == FFS_ANALYZER_DECLARED;
	/* A few odd tokens may be an application's stop words, which a delete cannot risk. */
	bool doubted = analyzer->source == FFS_ANALYZER_BUILTIN && analyzer->agreement >= 0 &&
		       analyzer->agreement < 1;
	if (r->options->strict && !(named && analyzer->exact && !doubted)) {
		ffs_query_error(r->query->text, words->at, r->err,
				"the analyzer of the field \"%s\" is %s; declare it with --analyzer %s=CHAIN",
				field->name,
				analyzer->contradicted ? "contradicted by the index"
				: doubted              ? "not borne out by every sampled token"
				: named                ? "not exactly the application's"
						       : "neither built in nor declared",
				field->tokenizer);
		return NULL;
	}
	return !analyzer->warning || ffs_warn(r, "%s", analyzer->warning) ? analyzer : NULL;
}

static bool add_word(struct ffs_resolver *r, const struct ffs_syntax *words, struct ffs_word word)
{
	if (FFS_ITEM_COUNT(&r->words, struct ffs_word) == FFS_MAX_QUERY_TERMS)
		return ffs_refuse_query(r, words->at, "the query becomes more than %d terms",
					FFS_MAX_QUERY_TERMS);
	if (!ffs_arena_copy(&r->query->arena, word.text, &word.text, r->err))
		return false;
	ffs_buffer_add(&r->words, &word, sizeof(word));
	return ffs_buffer_ok(&r->words, r->err);
}

static bool drop_word(struct ffs_resolver *r, const struct ffs_syntax *words, struct ffs_target target,
		      struct ffs_bytes word)
{
	if (r->options->strict)
		return ffs_refuse_query(r, words->text_at, "the analyzer of the field \"%s\" drops \"%.*s\"",
					target.field->name, FFS_QUOTED(word));
	return ffs_add_term(r, words, &(struct ffs_value){ .type = FFS_STR, .bytes = word },
			    (struct ffs_query_term){ .origin = FFS_TERM_DROPPED },
			    &(struct ffs_clause){ .target = target });
}

static bool run_analyzer(struct ffs_resolver *r, const struct ffs_syntax *words, struct ffs_target target,
			 const struct ffs_analyzer *analyzer)
{
	struct ffs_tokens tokens;
	enum ffs_term_origin origin = analyzer->verbatim ? FFS_TERM_VERBATIM : FFS_TERM_TOKENIZED;
	bool any = false, ok = ffs_tokens_open(&tokens, &analyzer->chain, FFS_TOKENS_DROPPED, r->err);
	r->words.len = 0;
	for (ffs_tokens_start(&tokens, words->text); ok && ffs_tokens_next(&tokens, r->err); any = true)
		ok = tokens.dropped_by
			     ? drop_word(r, words, target, tokens.token)
			     : add_word(r, words, (struct ffs_word){ tokens.token, tokens.position, origin });
	ffs_tokens_free(&tokens);
	return ffs_ok(r->err) && (any || drop_word(r, words, target, words->text));
}

static bool check_absent_words(struct ffs_resolver *r, const struct ffs_syntax *words,
			       const struct ffs_field *field, const struct ffs_analyzer *analyzer)
{
	const struct ffs_word *word = FFS_ITEMS(&r->words, struct ffs_word);
	for (size_t i = 0; i + words->prefix < FFS_ITEM_COUNT(&r->words, struct ffs_word) && ffs_ok(r->err);
	     i++) {
		const char *filter =
			ffs_unseen_filter(r->query->searcher, field, analyzer, word[i].text, r->err);
		if (filter)
			return ffs_doubt(r, words->text_at,
					 "the field \"%s\" has no term \"%.*s\", and its terms look as if "
					 "the analyzer also had %s; "
					 "declare it with --analyzer %s=CHAIN",
					 field->name, FFS_QUOTED(word[i].text), filter, field->tokenizer);
	}
	r->fatal = !ffs_ok(r->err);
	return !r->fatal;
}

static bool needs_closer_look(struct ffs_resolver *r, const struct ffs_field *field,
			      const struct ffs_analyzer *analyzer)
{
	const struct ffs_word *word = FFS_ITEMS(&r->words, struct ffs_word);
	for (size_t i = 0; i < FFS_ITEM_COUNT(&r->words, struct ffs_word) && ffs_ok(r->err); i++)
		if (ffs_hints_at_filter(r->query->searcher, field, analyzer, word[i].text, r->err))
			return true;
	return false;
}

bool ffs_analyze_words(struct ffs_resolver *r, const struct ffs_syntax *words, struct ffs_target target)
{
	size_t dropped = r->query->dropped.len;
	const struct ffs_analyzer *analyzer = find_analyzer(r, words, target.field, false);
	if (!analyzer || !run_analyzer(r, words, target, analyzer))
		return false;
	if (!r->options->strict && needs_closer_look(r, target.field, analyzer)) {
		r->query->dropped.len = dropped;
		analyzer = find_analyzer(r, words, target.field, true);
		if (!analyzer || !run_analyzer(r, words, target, analyzer))
			return false;
	}
	return check_absent_words(r, words, target.field, analyzer);
}

bool ffs_analyze_word(struct ffs_resolver *r, const struct ffs_syntax *words, struct ffs_target target,
		      struct ffs_word *word)
{
	const struct ffs_analyzer *analyzer = find_analyzer(r, words, target.field, false);
	if (!analyzer)
		return false;
	if (analyzer->verbatim) {
		*word = (struct ffs_word){ .text = words->text, .origin = FFS_TERM_VERBATIM };
		return true;
	}
	if (!run_analyzer(r, words, target, analyzer))
		return false;
	if (FFS_ITEM_COUNT(&r->words, struct ffs_word) != 1)
		return ffs_refuse(r, words->text_at, "\"%.*s\" is not exactly one term of the field \"%s\"",
				  FFS_QUOTED(words->text), target.field->name);
	*word = *FFS_ITEMS(&r->words, struct ffs_word);
	return true;
}

/* Whether the tokenizer cuts the text, or takes something off it. No term then holds it as it is. */
static bool is_cut(struct ffs_resolver *r, struct ffs_chain chain, struct ffs_bytes text)
{
	struct ffs_tokens tokens;
	chain.count = 1;
	bool whole = false, any = false, open = ffs_tokens_open(&tokens, &chain, FFS_TOKENS_OFFSETS, r->err);
	for (ffs_tokens_start(&tokens, text); open && !whole && ffs_tokens_next(&tokens, r->err); any = true)
		whole = tokens.start == 0 && tokens.end == text.len;
	ffs_tokens_free(&tokens);
	/* A text may be too short for a gram or a pattern, and still be part of a term. */
	return !whole && (any || ffs_chain_find(&chain, "simple"));
}

static bool check_pieces(struct ffs_resolver *r, const struct ffs_syntax *wildcard,
			 const struct ffs_field *field, const struct ffs_chain *chain)
{
	for (struct ffs_bytes rest = wildcard->text; rest.len && ffs_ok(r->err);) {
		const uint8_t *star = memchr(rest.data, '*', rest.len);
		struct ffs_bytes piece =
			ffs_bytes_at(rest.data, star ? (size_t)(star - rest.data) : rest.len);
		if (piece.len && is_cut(r, *chain, piece))
			return ffs_refuse(
				r, wildcard->text_at,
				"a wildcard fits one term, but the field \"%s\" cuts \"%.*s\"; the start of "
				"a phrase is written \"a b\"*",
				field->name, FFS_QUOTED(piece));
		rest = ffs_bytes_after(rest, piece.len + (star != NULL));
	}
	return ffs_ok(r->err);
}

/* In `running*`, the letters before the star go on past their stem, which the wildcard then misses. */
static bool check_stem(struct ffs_resolver *r, const struct ffs_syntax *wildcard,
		       const struct ffs_field *field, const struct ffs_chain *chain, struct ffs_bytes text)
{
	struct ffs_tokens tokens;
	if (!ffs_ok(r->err) || !ffs_chain_find(chain, "stem") || !ffs_chain_makes_words(chain) ||
	    text.len < 2 || memchr(text.data, '*', text.len) != text.data + text.len - 1)
		return ffs_ok(r->err);
	struct ffs_bytes word = ffs_bytes_at(text.data, text.len - 1);
	if (ffs_tokens_open(&tokens, chain, FFS_TOKENS_PLAIN, r->err)) {
		ffs_tokens_start(&tokens, word);
		if (ffs_tokens_next(&tokens, r->err) && !ffs_bytes_start_with(tokens.token, word))
			ffs_doubt(r, wildcard->text_at,
				  "the field \"%s\" holds \"%.*s\" as its stem \"%.*s\", which \"%.*s\" "
				  "misses; put the * after the stem",
				  field->name, FFS_QUOTED(word), FFS_QUOTED(tokens.token), FFS_QUOTED(text));
	}
	ffs_tokens_free(&tokens);
	return ffs_ok(r->err);
}

bool ffs_analyze_wildcard(struct ffs_resolver *r, const struct ffs_syntax *wildcard, struct ffs_target target,
			  struct ffs_bytes *text)
{
	const struct ffs_analyzer *analyzer = find_analyzer(r, wildcard, target.field, false);
	*text = wildcard->text;
	if (!analyzer || analyzer->verbatim)
		return analyzer != NULL;
	if (!check_pieces(r, wildcard, target.field, &analyzer->chain))
		return false;
	struct ffs_chain normalizer = ffs_chain_normalizer(&analyzer->chain);
	struct ffs_tokens tokens;
	if (ffs_tokens_open(&tokens, &normalizer, FFS_TOKENS_PLAIN, r->err)) {
		ffs_tokens_start(&tokens, wildcard->text);
		if (ffs_tokens_next(&tokens, r->err))
			ffs_arena_copy(&r->query->arena, tokens.token, text, r->err);
	}
	ffs_tokens_free(&tokens);
	return check_stem(r, wildcard, target.field, &analyzer->chain, *text);
}
