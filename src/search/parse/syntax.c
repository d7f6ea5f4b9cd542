/* Parses a query by recursive descent. The grammar is in syntax.h. */
#include "search/parse/syntax.h"

#include <float.h>
#include <math.h>
#include <unistr.h>

#include "search/parse/query.h"
#include "search/pattern/pattern.h"

struct parser {
	struct ffs_scanner s;
	struct ffs_bytes field; /* of the innermost field:(...) */
	size_t clauses, levels;
	size_t negations; /* of the current conjunction's clauses, those under NOT */
};

enum joint { NO_JOINT, AND, OR };

static struct ffs_syntax *parse_query(struct parser *p);

static struct ffs_syntax *new_node(struct parser *p, enum ffs_syntax_kind kind, size_t at)
{
	struct ffs_syntax *node = ffs_arena_alloc(p->s.arena, 1, sizeof(*node), p->s.err);
	if (node)
		*node = (struct ffs_syntax){
			.kind = kind, .occur = FFS_UNMARKED, .at = at, .text_at = p->s.at
		};
	return node;
}

/* A new parent for `children`, or NULL if they are. */
static struct ffs_syntax *wrap(struct parser *p, enum ffs_syntax_kind kind, struct ffs_syntax *children)
{
	struct ffs_syntax *parent = children ? new_node(p, kind, children->at) : NULL;
	if (parent)
		parent->children = children;
	return parent;
}

static bool count_clause(struct parser *p, size_t at)
{
	return ++p->clauses <= FFS_MAX_QUERY_CLAUSES ||
	       ffs_scan_fail(&p->s, at, "the query has more than %d clauses", FFS_MAX_QUERY_CLAUSES);
}

static bool descend(struct parser *p, size_t at)
{
	return ++p->levels <= FFS_MAX_QUERY_LEVELS ||
	       ffs_scan_fail(&p->s, at, "the query has more than %d levels", FFS_MAX_QUERY_LEVELS);
}

/* Makes `range` one whose bounds are both still open. */
static bool add_bounds(struct parser *p, struct ffs_syntax *range)
{
	range->kind = FFS_SYNTAX_RANGE;
	for (size_t i = 0; i < 2; i++) {
		struct ffs_syntax *bound = new_node(p, FFS_SYNTAX_WORDS, range->at);
		if (!bound)
			return false;
		bound->text = ffs_bytes_of("*");
		bound->next = range->children;
		range->children = bound;
	}
	return true;
}

static void set_bound(struct ffs_syntax *bound, size_t at, struct ffs_bytes text, bool inclusive)
{
	bound->text_at = at;
	bound->text = text;
	bound->inclusive = inclusive && !ffs_bytes_equal(text, ffs_bytes_of("*"));
}

/* False, without an error, unless a bound follows the sign: the sign is then a word. */
static bool parse_comparison(struct parser *p, struct ffs_syntax *range)
{
	struct ffs_scanner *s = &p->s;
	bool above = ffs_scan_literal(s, ">");
	if (!above && !ffs_scan_literal(s, "<"))
		return false;
	bool inclusive = ffs_scan_literal(s, "=");
	ffs_scan_spaces(s);
	size_t at = s->at;
	struct ffs_bytes text;
	if (ffs_scan_peek(s) == '"' && at == range->text_at + 1 + inclusive)
		return ffs_scan_expected(s, "a bound without quotes");
	if (!ffs_scan_bound(s, &text) || !add_bounds(p, range)) {
		s->at = range->text_at;
		return false;
	}
	set_bound(above ? range->children : range->children->next, at, text, inclusive);
	return true;
}

static bool parse_interval(struct parser *p, struct ffs_syntax *range)
{
	struct ffs_scanner *s = &p->s;
	struct ffs_bytes text;
	bool inclusive = s->text.data[s->at++] == '[';
	ffs_scan_spaces(s);
	size_t at = s->at;
	if (!add_bounds(p, range) || !ffs_scan_bound(s, &text))
		return ffs_scan_expected(s, "a lower bound without quotes");
	set_bound(range->children, at, text, inclusive);
	if (!ffs_scan_spaces(s) || !ffs_scan_keyword(s, "TO"))
		return ffs_scan_expected(s, "TO and an upper bound");
	at = s->at;
	if (!ffs_scan_bound(s, &text))
		return ffs_scan_expected(s, "an upper bound without quotes");
	ffs_scan_spaces(s);
	set_bound(range->children->next, at, text, ffs_scan_peek(s) == ']');
	return ffs_scan_literal(s, "]") || ffs_scan_literal(s, "}") || ffs_scan_expected(s, "] or }");
}

/* Where the ~ is that only digits follow, or Lucene's similarity such as 0.8. Else 0. */
static size_t find_tilde(struct ffs_bytes word)
{
	size_t at = word.len ? word.len - 1 : 0;
	while (at && word.data[at] >= '0' && word.data[at] <= '9')
		at--;
	if (at > 2 && at + 1 < word.len && memcmp(word.data + at - 2, "~0.", 3) == 0)
		return at - 2;
	return at && word.data[at] == '~' ? at : 0;
}

/* A word or a quoted string. Notes whether it is a wildcard or fuzzy. */
static bool parse_term(struct parser *p, struct ffs_syntax *term)
{
	if (!ffs_scan_term(&p->s, &term->text, &term->quote))
		return false;
	if (term->quote)
		return true;
	struct ffs_bytes word = term->text;
	size_t tilde = find_tilde(word);
	if (memchr(word.data, '*', word.len))
		term->kind = FFS_SYNTAX_WILDCARD;
	if (!tilde)
		return true;
	size_t digits = word.len - tilde - 1, at = p->s.at - digits - 1;
	if (term->kind == FFS_SYNTAX_WILDCARD || word.data[tilde - 1] == '\\')
		return ffs_scan_fail(&p->s, at,
				     "only a plain word can be fuzzy; quote it to search for the ~");
	term->kind = FFS_SYNTAX_FUZZY;
	term->text.len = tilde;
	term->slop = digits ? word.data[tilde + 1] - (uint32_t)'0' : FFS_MAX_EDITS;
	return (digits <= 1 && term->slop <= FFS_MAX_EDITS) ||
	       ffs_scan_fail(&p->s, at, "a fuzzy word allows at most %d edits, written as a whole number",
			     FFS_MAX_EDITS);
}

static bool parse_set(struct parser *p, struct ffs_syntax *set)
{
	struct ffs_scanner *s = &p->s;
	set->kind = FFS_SYNTAX_SET;
	if (!ffs_scan_literal(s, "["))
		return ffs_scan_expected(s, "[ after IN");
	ffs_scan_spaces(s);
	for (struct ffs_syntax **end = &set->children; !ffs_scan_literal(s, "]"); end = &(*end)->next) {
		if (set->children &&
		    !(ffs_scan_spaces(s) ? count_clause(p, s->at) : ffs_scan_expected(s, "]")))
			return false;
		*end = new_node(p, FFS_SYNTAX_WORDS, s->at);
		if (!*end || !parse_term(p, *end))
			return false;
		if ((*end)->kind != FFS_SYNTAX_WORDS)
			return ffs_scan_fail(
				s, (*end)->at,
				"a set holds exact terms; quote this one, or write field:(a* b)");
		(*end)->end = s->at;
	}
	return true;
}

/* The number that was just scanned. */
static bool read_number(struct parser *p, size_t start, enum ffs_type type, uint64_t *code)
{
	struct ffs_value value;
	if (!ffs_value_parse(type, ffs_scan_since(&p->s, start), &p->s.scratch, &value))
		return ffs_scan_fail(&p->s, start, "this number is too large");
	*code = value.code;
	return true;
}

static bool parse_words(struct parser *p, struct ffs_syntax *words)
{
	struct ffs_scanner *s = &p->s;
	if (!parse_term(p, words))
		return false;
	size_t at = s->at;
	uint64_t slop;
	words->prefix = ffs_scan_literal(s, "*");
	if (words->prefix)
		return true;
	if (!ffs_scan_literal(s, "~") || !ffs_scan_digits(s)) {
		s->at = at;
		return true;
	}
	if (!read_number(p, at + 1, FFS_U64, &slop))
		return false;
	words->slop = (uint32_t)slop;
	return slop <= UINT32_MAX || ffs_scan_fail(s, at + 1, "this number is too large");
}

static bool parse_value(struct parser *p, struct ffs_syntax *leaf)
{
	struct ffs_scanner *s = &p->s;
	if (ffs_scan_star(s)) {
		leaf->kind = FFS_SYNTAX_STAR;
		return ffs_scan_peek(s) != ':' ||
		       ffs_scan_fail(s, leaf->text_at,
				     "* is no field; write * for *:*, and a word alone for *:word");
	}
	if (ffs_scan_peek(s) == '[' || ffs_scan_peek(s) == '{')
		return parse_interval(p, leaf);
	if (ffs_scan_keyword(s, "IN"))
		return parse_set(p, leaf);
	if (ffs_scan_regex(s, &leaf->text)) {
		leaf->kind = FFS_SYNTAX_REGEX;
		return true;
	}
	return parse_comparison(p, leaf) || (ffs_ok(s->err) && parse_words(p, leaf));
}

static struct ffs_syntax *parse_group(struct parser *p, struct ffs_bytes field)
{
	size_t at = p->s.at++;
	struct ffs_bytes outer_field = p->field;
	p->field = field;
	struct ffs_syntax *group = descend(p, at) ? parse_query(p) : NULL;
	p->field = outer_field;
	p->levels--;
	return group && (ffs_scan_literal(&p->s, ")") || ffs_scan_fail(&p->s, at, "this ( is never closed"))
		       ? group
		       : NULL;
}

static struct ffs_syntax *parse_leaf(struct parser *p)
{
	size_t at = p->s.at;
	if (ffs_scan_keyword(&p->s, "NOT")) {
		struct ffs_syntax *excluded = descend(p, at) ? parse_leaf(p) : NULL;
		p->levels--;
		if (excluded)
			excluded->occur = FFS_MUST_NOT;
		return wrap(p, FFS_SYNTAX_GROUP, excluded);
	}
	struct ffs_bytes field = p->field;
	ffs_scan_field(&p->s, &field);
	if (ffs_scan_peek(&p->s) == '(')
		return parse_group(p, field);
	struct ffs_syntax *leaf = new_node(p, FFS_SYNTAX_WORDS, at);
	if (!leaf || !count_clause(p, at) || !parse_value(p, leaf))
		return NULL;
	leaf->field = field;
	leaf->end = p->s.at;
	return leaf;
}

static struct ffs_syntax *parse_boosted(struct parser *p)
{
	struct ffs_syntax *leaf = parse_leaf(p);
	if (!leaf || !ffs_scan_literal(&p->s, "^"))
		return leaf;
	size_t at = p->s.at;
	uint64_t code = 0;
	if (!(ffs_scan_number(&p->s) ? read_number(p, at, FFS_F64, &code)
				     : ffs_scan_expected(&p->s, "a number")))
		return NULL;
	if (fabs(ffs_code_to_f64(code) - 1) <= DBL_EPSILON)
		return leaf;
	struct ffs_syntax *boosted = wrap(p, FFS_SYNTAX_BOOST, leaf);
	if (boosted)
		boosted->boost = ffs_code_to_f64(code);
	return boosted;
}

/* Makes a group that only excludes match everything else. */
static struct ffs_syntax *add_everything(struct parser *p, struct ffs_syntax *group)
{
	struct ffs_syntax *everything = new_node(p, FFS_SYNTAX_STAR, group->at);
	if (!everything)
		return NULL;
	everything->occur = FFS_SHOULD;
	everything->next = group->children;
	group->children = everything;
	return group;
}

/* NOT beside AND or OR. tantivy leaves it a group that only excludes, and so never matches. */
static struct ffs_syntax *join_negation(struct parser *p, struct ffs_syntax *clause, enum ffs_occur implied)
{
	struct ffs_syntax *group = clause->kind == FFS_SYNTAX_BOOST ? clause->children : clause;
	if (implied == FFS_MUST) {
		p->negations++;
		return group->children;
	}
	clause->occur = FFS_SHOULD;
	return add_everything(p, group) ? clause : NULL;
}

/* A clause and the joint after it. A joint beside an unmarked clause decides how that occurs. */
static struct ffs_syntax *parse_clause(struct parser *p, bool first, enum joint *joint)
{
	struct ffs_scanner *s = &p->s;
	enum ffs_occur mark = ffs_scan_literal(s, "-")   ? FFS_MUST_NOT
			      : ffs_scan_literal(s, "+") ? FFS_MUST
							 : FFS_UNMARKED;
	size_t at = s->at;
	bool negated = ffs_scan_keyword(s, "NOT");
	s->at = at;
	size_t negations = p->negations;
	struct ffs_syntax *clause = parse_boosted(p);
	p->negations = negations;
	if (!clause)
		return NULL;
	/* tantivy asks for a space only after the first. */
	if (!ffs_scan_spaces(s) && first && s->at < s->text.len && ffs_scan_peek(s) != ')') {
		ffs_scan_expected(s, "a space, or quotes around the value");
		return NULL;
	}
	enum joint before = *joint, after = ffs_scan_literal(s, "AND ")  ? AND
					    : ffs_scan_literal(s, "OR ") ? OR
									 : NO_JOINT;
	ffs_scan_spaces(s);
	enum ffs_occur implied = before == AND || after == AND ? FFS_MUST
				 : before == OR || after == OR ? FFS_SHOULD
							       : FFS_UNMARKED;
	*joint = after;
	if (negated && implied != FFS_UNMARKED && mark == FFS_UNMARKED)
		return join_negation(p, clause, implied);
	if (negated && implied != FFS_UNMARKED) {
		ffs_query_error(s->text, at, s->err, "beside AND or OR, NOT cannot follow + or -");
		return NULL;
	}
	clause->occur = mark == FFS_UNMARKED ? implied : mark;
	if (mark == FFS_MUST_NOT && implied == FFS_SHOULD && (clause = wrap(p, FFS_SYNTAX_GROUP, clause)))
		clause->occur = FFS_SHOULD;
	return clause;
}

/* Clauses joined by AND, which binds tightest, as one clause. */
static struct ffs_syntax *parse_conjunction(struct parser *p, bool first, enum joint *joint)
{
	p->negations = 0;
	struct ffs_syntax *head = parse_clause(p, first, joint), *last = head;
	while (last && *joint == AND)
		last = last->next = parse_clause(p, false, joint);
	if (!last || last == head)
		return last;
	struct ffs_syntax *group = wrap(p, FFS_SYNTAX_GROUP, head);
	if (!group)
		return NULL;
	group->occur = FFS_SHOULD;
	while (head && head->occur == FFS_MUST_NOT)
		head = head->next;
	return p->negations && !head ? add_everything(p, group) : group;
}

static struct ffs_syntax *parse_query(struct parser *p)
{
	enum joint joint = NO_JOINT;
	ffs_scan_spaces(&p->s);
	struct ffs_syntax *head = parse_conjunction(p, true, &joint), *last = head;
	while (last && (joint == OR || (p->s.at < p->s.text.len && ffs_scan_peek(&p->s) != ')')))
		last = last->next = parse_conjunction(p, false, &joint);
	if (!last)
		return NULL;
	if (last != head || head->occur == FFS_MUST_NOT)
		return wrap(p, FFS_SYNTAX_GROUP, head);
	head->occur = FFS_UNMARKED;
	return head;
}

static bool same(const struct ffs_syntax *a, const struct ffs_syntax *b)
{
	if (a->kind != b->kind || a->occur != b->occur || !ffs_bytes_equal(a->text, b->text) ||
	    !ffs_bytes_equal(a->field, b->field) || a->quote != b->quote || a->inclusive != b->inclusive ||
	    a->prefix != b->prefix || a->slop != b->slop || a->boost != b->boost)
		return false;
	for (a = a->children, b = b->children; a && b; a = a->next, b = b->next)
		if (!same(a, b))
			return false;
	return a == b;
}

/* A repeated clause counts once, and an unmarked group of one gives way to it: `a (-b)` is `a -b`. */
static void tidy(struct ffs_syntax *group)
{
	if (group->kind != FFS_SYNTAX_GROUP)
		return;
	for (struct ffs_syntax **link = &group->children; *link;) {
		struct ffs_syntax *clause = *link, *twin = group->children;
		tidy(clause);
		while (twin != clause && !same(twin, clause))
			twin = twin->next;
		if (twin == clause)
			link = &clause->next;
		else
			*link = clause->next;
	}
	for (struct ffs_syntax *clause = group->children; clause; clause = clause->next) {
		if (clause->kind == FFS_SYNTAX_GROUP && clause->occur == FFS_UNMARKED &&
		    !clause->children->next) {
			clause->children->next = clause->next;
			*clause = *clause->children;
		}
	}
}

struct ffs_syntax *ffs_syntax_parse(struct ffs_bytes text, struct ffs_arena *arena, struct ffs_error *err)
{
	const uint8_t *invalid = text.len ? u8_check(text.data, text.len) : NULL;
	if (invalid) {
		ffs_query_error(text, (size_t)(invalid - text.data), err, "the query is not UTF-8");
		return NULL;
	}
	struct parser p = { .s = { .text = text, .arena = arena, .err = err } };
	ffs_scan_spaces(&p.s);
	struct ffs_syntax *root = p.s.at < text.len ? parse_query(&p) : new_node(&p, FFS_SYNTAX_GROUP, 0);
	ffs_buffer_free(&p.s.scratch);
	if (root && p.s.at < text.len)
		ffs_query_error(text, p.s.at, err, "this ) closes nothing");
	if (!root || !ffs_ok(err))
		return NULL;
	tidy(root);
	return root;
}
