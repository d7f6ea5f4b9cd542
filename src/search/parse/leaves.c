#include "search/parse/leaves.h"

#include <math.h>
#include <strings.h>

#include "analysis/tokenizer.h"
#include "codec/text/date.h"
#include "format/terms/term_key.h"
#include "index/read/inverted.h"

#define MAX_BITMAP_BYTES (256U << 20)

#define refuse(r, at, ...) (ffs_query_error((r)->text, at, (r)->err, __VA_ARGS__), false)

/* A field, and inside a JSON field a path as the query spells it. */
struct target {
	const struct ffs_field *field;
	struct ffs_bytes path;
};

struct ffs_clause *ffs_clause_new(struct ffs_resolver *r, enum ffs_clause_kind kind, float boost)
{
	struct ffs_clause *clause = ffs_arena_alloc(&r->query->arena, 1, sizeof(*clause), r->err);
	if (clause)
		*clause = (struct ffs_clause){ .kind = kind,
					       .occur = FFS_SHOULD,
					       .boost = boost,
					       .first_term = FFS_ITEM_COUNT(&r->query->terms,
									    struct ffs_query_term) };
	return clause;
}

static bool keep_key(struct ffs_resolver *r, struct ffs_bytes *copy)
{
	return ffs_buffer_ok(&r->key, r->err) &&
	       ffs_arena_copy(&r->query->arena, ffs_buffer_bytes(&r->key), copy, r->err);
}

/* Names a field that differs only in case, or of whose name only the last word was read. */
static bool refuse_unknown_field(struct ffs_resolver *r, const struct ffs_syntax *leaf)
{
	const struct ffs_schema *schema = r->query->searcher->schema;
	struct ffs_bytes name = leaf->field;
	for (size_t i = 0; i < schema->count; i++) {
		const char *known = schema->fields[i].name;
		size_t len = strlen(known), skipped = len - name.len;
		if (len >= name.len && (!skipped || known[skipped - 1] == ' ') &&
		    strncasecmp(known + skipped, (const char *)name.data, name.len) == 0)
			return refuse(r, leaf->at, "there is no field \"%.*s\", but there is \"%s\"%s",
				      FFS_QUOTED(name), known,
				      skipped ? ": put a backslash before each space" : "");
	}
	return refuse(r, leaf->at, "there is no field \"%.*s\"", FFS_QUOTED(name));
}

/* The longest start of the name that is a field; in a start, a backslash may escape a dot. */
static bool find_target(struct ffs_resolver *r, const struct ffs_syntax *leaf, struct target *target)
{
	const struct ffs_schema *schema = r->query->searcher->schema;
	struct ffs_bytes name = leaf->field;
	if (!name.len)
		return refuse(r, leaf->at, "a range or a set needs a field");
	*target = (struct target){ .field = ffs_schema_find(schema, name) };
	if (target->field)
		return true;
	r->key.len = 0;
	for (size_t i = 0; i < name.len; i++) {
		const struct ffs_field *field =
			name.data[i] == '.' ? ffs_schema_find(schema, ffs_buffer_bytes(&r->key)) : NULL;
		if (field)
			*target = (struct target){ field, ffs_bytes_after(name, i + 1) };
		i += name.data[i] == '\\' && i + 1 < name.len;
		ffs_buffer_add_byte(&r->key, name.data[i]);
	}
	return target->field ? ffs_buffer_ok(&r->key, r->err) : refuse_unknown_field(r, leaf);
}

static bool require_indexed(struct ffs_resolver *r, const struct ffs_syntax *leaf,
			    const struct ffs_field *field)
{
	bool has_ranges = ffs_ranges_use_column(field) && !field->fast_tokenizer;
	return field->indexed || refuse(r, leaf->at, "the field \"%s\" is not indexed%s", field->name,
					has_ranges ? "; a range such as [a TO a] searches its column" : "");
}

static void write_path(struct ffs_buffer *out, struct target target)
{
	for (size_t i = 0; i < target.path.len; i++) {
		bool escaped = target.path.data[i] == '\\';
		if (escaped && ++i == target.path.len)
			break;
		bool splits = target.path.data[i] == '.' && (!escaped || target.field->expand_dots);
		ffs_buffer_add_byte(out, splits ? FFS_PATH_SEPARATOR : target.path.data[i]);
	}
}

static bool name_column(struct ffs_resolver *r, struct target target, struct ffs_clause *clause)
{
	r->key.len = 0;
	ffs_buffer_add_string(&r->key, target.field->name);
	if (target.path.len)
		ffs_buffer_add_byte(&r->key, FFS_PATH_SEPARATOR);
	write_path(&r->key, target);
	clause->field = target.field;
	return keep_key(r, &clause->column);
}

static bool add_term(struct ffs_resolver *r, const struct ffs_syntax *leaf, struct target target,
		     const struct ffs_value *value, struct ffs_query_term term, struct ffs_clause *clause)
{
	struct ffs_buffer *terms = &r->query->terms;
	r->over_limit = FFS_ITEM_COUNT(terms, struct ffs_query_term) == FFS_MAX_QUERY_TERMS;
	if (r->over_limit)
		return refuse(r, leaf->at, "the query becomes more than %d terms", FFS_MAX_QUERY_TERMS);
	r->key.len = 0;
	if (target.field->type == FFS_JSON) {
		write_path(&r->key, target);
		ffs_buffer_add_byte(&r->key, FFS_PATH_END);
		ffs_buffer_add_byte(&r->key, ffs_json_type_letter(value->type));
	}
	ffs_term_key_write(&r->key, value);
	term.field = clause->field = target.field;
	if (!keep_key(r, &term.key))
		return false;
	ffs_buffer_add(terms, &term, sizeof(term));
	clause->term_count++;
	return ffs_buffer_ok(terms, r->err);
}

static bool parse_typed(struct ffs_resolver *r, const struct ffs_syntax *words, const struct ffs_field *field,
			struct ffs_value *value)
{
	enum ffs_type type = field->type == FFS_TIE_BREAKER ? FFS_I64 : field->type;
	const char *form = type == FFS_DATE ? ", such as \"2024-05-01T12:00:00Z\", in the years 1678 to 2261"
			   : type == FFS_BYTES ? ", in base64"
			   : type == FFS_FACET ? ", such as \"/a/b\""
					       : "";
	if (type == FFS_UNKNOWN)
		return refuse(r, words->at, "the type of the field \"%s\" is not known without the schema",
			      field->name);
	return ffs_value_parse(type, words->text, &r->decoded, value) ||
	       refuse(r, words->text_at, "\"%.*s\" is not a value of the %s field \"%s\"%s",
		      FFS_QUOTED(words->text), ffs_type_name(type), field->name, form);
}

/* What the text is in a JSON field, where a whole float is indexed as an integer. */
static struct ffs_value guess_json_value(struct ffs_resolver *r, struct ffs_bytes text)
{
	static const enum ffs_type types[] = { FFS_DATE, FFS_I64, FFS_U64, FFS_F64, FFS_BOOL, FFS_STR };
	struct ffs_value value;
	for (size_t i = 0; !ffs_value_parse(types[i], text, &r->decoded, &value); i++)
		continue;
	double number = value.type == FFS_F64 ? ffs_code_to_f64(value.code) : NAN;
	if (number != trunc(number) || number < -0x1p63 || number >= 0x1p64)
		return value;
	if (number >= 0x1p63)
		return (struct ffs_value){ .type = FFS_U64, .code = (uint64_t)number };
	return (struct ffs_value){ .type = FFS_I64, .code = ffs_code_from_i64((int64_t)number) };
}

static bool find_dialect(const struct ffs_searcher *searcher, const struct ffs_field *field,
			 struct ffs_dialect *dialect, struct ffs_error *err)
{
	*dialect = (struct ffs_dialect){ 0 };
	for (size_t i = 0; i < searcher->count; i++) {
		struct ffs_inverted inverted;
		if (!ffs_inverted_open(&inverted, searcher->readers[i].segment, field, err))
			return false;
		if (!inverted.terms.count)
			continue;
		const struct ffs_footer *footer = ffs_segment_footer(inverted.segment, FFS_TERM, err);
		if (!footer)
			return false;
		if (footer->release.major || footer->release.minor > dialect->release.minor)
			dialect->release = footer->release;
		dialect->quickwit |= inverted.terms.kind == FFS_TERMDICT_SSTABLE;
	}
	return true;
}

/* Without the field's own tokenizer, words are exact terms, split at spaces only if they can be a `phrase`.
 */
static bool start_tokenizer(struct ffs_resolver *r, const struct ffs_field *field, struct ffs_bytes text,
			    bool phrase, struct ffs_tokenizer *tokenizer, bool *own)
{
	struct ffs_dialect dialect;
	struct ffs_error why_not;
	ffs_error_clear(&why_not);
	enum ffs_tokenizer_kind kind;
	if (!find_dialect(r->query->searcher, field, &dialect, r->err))
		return false;
	*own = field->tokenizer && ffs_tokenizer_find(field->tokenizer, dialect, &kind, &why_not);
	if (!ffs_tokenizer_open(tokenizer,
				*own     ? field->tokenizer
				: phrase ? "whitespace"
					 : "raw",
				dialect, r->err))
		return false;
	ffs_tokenizer_start(tokenizer, text);
	return true;
}

static bool add_tokens(struct ffs_resolver *r, const struct ffs_syntax *words, struct target target,
		       struct ffs_clause *clause)
{
	struct ffs_tokenizer tokenizer;
	struct ffs_query_term term = { 0 };
	bool has_positions = target.field->record == FFS_RECORD_POSITION;
	if (!start_tokenizer(r, target.field, words->text, has_positions, &tokenizer, &term.tokenized))
		return false;
	while (ffs_ok(r->err) && ffs_tokenizer_next(&tokenizer, r->err)) {
		term.position = tokenizer.position;
		add_term(r, words, target, &(struct ffs_value){ .type = FFS_STR, .bytes = tokenizer.token },
			 term, clause);
	}
	ffs_tokenizer_free(&tokenizer);
	return ffs_ok(r->err);
}

/* The one value that a bound or an element of a set stands for. Its text lasts as long as the query. */
static bool parse_single(struct ffs_resolver *r, const struct ffs_syntax *words,
			 const struct ffs_field *field, struct ffs_value *value, bool *tokenized)
{
	struct ffs_arena *arena = &r->query->arena;
	*tokenized = false;
	if (field->type != FFS_STR) {
		if (field->type == FFS_JSON)
			*value = guess_json_value(r, words->text);
		else if (!parse_typed(r, words, field, value))
			return false;
		return !ffs_type_is_text(value->type) ||
		       ffs_arena_copy(arena, value->bytes, &value->bytes, r->err);
	}
	struct ffs_tokenizer tokenizer;
	if (!start_tokenizer(r, field, words->text, false, &tokenizer, tokenized))
		return false;
	*value = (struct ffs_value){ .type = FFS_STR };
	bool single = ffs_tokenizer_next(&tokenizer, r->err) &&
		      ffs_arena_copy(arena, tokenizer.token, &value->bytes, r->err) &&
		      !ffs_tokenizer_next(&tokenizer, r->err);
	ffs_tokenizer_free(&tokenizer);
	return (single && ffs_ok(r->err)) ||
	       refuse(r, words->text_at, "\"%.*s\" is not exactly one term of the field \"%s\"",
		      FFS_QUOTED(words->text), field->name);
}

static void add_alternative(struct ffs_clause *any, struct ffs_clause *clause)
{
	clause->next = any->children;
	any->children = clause;
}

static bool add_typed(struct ffs_resolver *r, const struct ffs_syntax *words, struct target target,
		      struct ffs_clause *any)
{
	struct ffs_value value;
	if (target.field->type == FFS_JSON)
		value = guess_json_value(r, words->text);
	else if (!parse_typed(r, words, target.field, &value))
		return false;
	if (value.type == FFS_STR)
		return true;
	if (value.type == FFS_DATE)
		value.code = ffs_code_from_i64(ffs_code_to_i64(value.code) / FFS_NANOS_PER_SECOND *
					       FFS_NANOS_PER_SECOND);
	struct ffs_clause *clause = ffs_clause_new(r, FFS_CLAUSE_TERMS, any->boost);
	if (!clause || !add_term(r, words, target, &value, (struct ffs_query_term){ 0 }, clause))
		return false;
	add_alternative(any, clause);
	return true;
}

/* A phrase in a field without positions adds nothing, and sets `lacking` to the field. */
static bool add_text(struct ffs_resolver *r, const struct ffs_syntax *words, struct target target,
		     struct ffs_clause *any, const struct ffs_field **lacking)
{
	struct ffs_clause *clause = ffs_clause_new(r, FFS_CLAUSE_TERMS, any->boost);
	if (!clause || !add_tokens(r, words, target, clause))
		return false;
	if (clause->term_count > 1 && target.field->record != FFS_RECORD_POSITION) {
		*lacking = target.field;
		r->query->terms.len = clause->first_term * sizeof(struct ffs_query_term);
	} else if (clause->term_count > 1 && words->slop) {
		return refuse(r, words->text_at, "a phrase with slop is not supported");
	} else if (clause->term_count) {
		add_alternative(any, clause);
	}
	return true;
}

static bool refuse_phrase(struct ffs_resolver *r, const struct ffs_syntax *words,
			  const struct ffs_field *field)
{
	return refuse(r, words->text_at, "\"%.*s\" is a phrase, but the field \"%s\" has no positions",
		      FFS_QUOTED(words->text), field->name);
}

static bool resolve_bare_words(struct ffs_resolver *r, const struct ffs_syntax *words, struct ffs_clause *any)
{
	const struct ffs_schema *schema = r->query->searcher->schema;
	const struct ffs_field *lacking = NULL;
	bool searched = false;
	for (const struct ffs_field *field = schema->fields; field < schema->fields + schema->count;
	     field++) {
		if (!field->indexed || field->type != FFS_STR)
			continue;
		searched = true;
		if (!add_text(r, words, (struct target){ .field = field }, any, &lacking))
			return false;
	}
	if (!searched)
		return refuse(r, words->at, "no text field is indexed, so a word needs a field: field:word");
	return any->children || !lacking || refuse_phrase(r, words, lacking);
}

/* In a JSON field, `42` looks for both the number and the text. */
static bool resolve_words(struct ffs_resolver *r, const struct ffs_syntax *words, struct target target,
			  struct ffs_clause *any)
{
	const struct ffs_field *lacking = NULL;
	bool text = target.field->type == FFS_STR;
	if (!require_indexed(r, words, target.field) || (!text && !add_typed(r, words, target, any)))
		return false;
	if ((text || target.field->type == FFS_JSON) && !add_text(r, words, target, any, &lacking))
		return false;
	return !lacking || refuse_phrase(r, words, lacking);
}

static bool resolve_set(struct ffs_resolver *r, const struct ffs_syntax *set, struct target target,
			struct ffs_clause *clause)
{
	clause->kind = FFS_CLAUSE_SET;
	for (const struct ffs_syntax *element = set->children; element; element = element->next) {
		struct ffs_value value;
		struct ffs_query_term term = { 0 };
		if (!require_indexed(r, set, target.field) ||
		    !parse_single(r, element, target.field, &value, &term.tokenized) ||
		    !add_term(r, element, target, &value, term, clause))
			return false;
	}
	return true;
}

static bool resolve_bound(struct ffs_resolver *r, const struct ffs_syntax *words,
			  const struct ffs_field *field, struct ffs_bound *bound)
{
	bool tokenized;
	*bound = (struct ffs_bound){ .present = !ffs_bytes_equal(words->text, ffs_bytes_of("*")),
				     .inclusive = words->inclusive };
	if (!bound->present)
		return true;
	bool column = ffs_ranges_use_column(field);
	if (field->type == FFS_JSON && !column)
		return refuse(r, words->at, "a range in the JSON field \"%s\" needs it to be fast",
			      field->name);
	/* tantivy tokenizes such a bound too, and so compares "t" with the column's "Texas". */
	if (column && field->type == FFS_STR && !field->fast_tokenizer) {
		bound->value.type = FFS_STR;
		return ffs_arena_copy(&r->query->arena, words->text, &bound->value.bytes, r->err);
	}
	return ((column && field->type != FFS_STR) || require_indexed(r, words, field)) &&
	       parse_single(r, words, field, &bound->value, &tokenized);
}

static bool prepare_bitmaps(struct ffs_resolver *r, const struct ffs_syntax *range, struct ffs_clause *clause)
{
	struct ffs_query *query = r->query;
	const struct ffs_searcher *searcher = query->searcher;
	bool needed = false;
	for (size_t i = 0; i < searcher->count; i++) {
		const struct ffs_field *own = ffs_own_field(&searcher->readers[i], clause->field);
		needed |= own && !ffs_ranges_use_column(own);
	}
	if (!needed)
		return true;
	r->bitmap_bytes += searcher->docs / 8 + searcher->count * sizeof(struct ffs_lazy);
	r->over_limit = r->bitmap_bytes > MAX_BITMAP_BYTES;
	if (r->over_limit)
		return refuse(r, range->at, "the ranges over fields that are not fast need more than %u MiB",
			      MAX_BITMAP_BYTES >> 20);
	clause->bitmaps = ffs_arena_alloc(&query->arena, searcher->count, sizeof(struct ffs_lazy), r->err);
	if (!clause->bitmaps)
		return false;
	for (size_t i = 0; i < searcher->count; i++)
		ffs_lazy_init(&clause->bitmaps[i]);
	ffs_buffer_add(&query->ranges, (const void *)&clause->bitmaps, sizeof(struct ffs_lazy *));
	return ffs_buffer_ok(&query->ranges, r->err);
}

static bool resolve_range(struct ffs_resolver *r, const struct ffs_syntax *range, struct target target,
			  struct ffs_clause *clause)
{
	struct ffs_bound *lower = &clause->lower, *upper = &clause->upper;
	if (!resolve_bound(r, range->children, target.field, lower) ||
	    !resolve_bound(r, range->children->next, target.field, upper))
		return false;
	/* tantivy drops [* TO *]. */
	if (!lower->present && !upper->present)
		return true;
	if (lower->present && upper->present && !ffs_types_comparable(lower->value.type, upper->value.type))
		return refuse(r, range->text_at, "one bound is of type %s and the other of type %s",
			      ffs_type_name(lower->value.type), ffs_type_name(upper->value.type));
	clause->kind = FFS_CLAUSE_RANGE;
	return name_column(r, target, clause) && prepare_bitmaps(r, range, clause);
}

static bool resolve_in_field(struct ffs_resolver *r, const struct ffs_syntax *leaf, struct target target,
			     struct ffs_clause *clause)
{
	if (target.path.len && target.field->type != FFS_JSON)
		return refuse_unknown_field(r, leaf);
	switch (leaf->kind) {
	case FFS_SYNTAX_WORDS:
		return resolve_words(r, leaf, target, clause);
	case FFS_SYNTAX_SET:
		return resolve_set(r, leaf, target, clause);
	case FFS_SYNTAX_RANGE:
		return resolve_range(r, leaf, target, clause);
	default:
		clause->kind = FFS_CLAUSE_EXISTS;
		return target.field->fast
			       ? name_column(r, target, clause)
			       : refuse(r, leaf->at, "field:* needs a fast field, and \"%s\" is not one",
					target.field->name);
	}
}

static struct ffs_clause *only_child_or_itself(struct ffs_clause *clause)
{
	return clause->children && !clause->children->next ? clause->children : clause;
}

/* Splits may give one name several types. It is searched in each that can take the leaf. */
static bool resolve_named(struct ffs_resolver *r, const struct ffs_syntax *leaf, struct ffs_clause *any)
{
	const struct ffs_schema *schema = r->query->searcher->schema;
	struct ffs_error refusal;
	ffs_error_clear(&refusal);
	struct target target;
	if (!find_target(r, leaf, &target))
		return false;
	const char *name = target.field->name;
	for (target.field = schema->fields; target.field < schema->fields + schema->count; target.field++) {
		if (strcmp(target.field->name, name) != 0)
			continue;
		struct ffs_clause *clause = ffs_clause_new(r, FFS_CLAUSE_BOOLEAN, any->boost);
		if (clause && resolve_in_field(r, leaf, target, clause)) {
			add_alternative(any, only_child_or_itself(clause));
			continue;
		}
		if (!clause || r->err->status != FFS_INVALID || r->over_limit)
			return false;
		ffs_error_merge(&refusal, r->err);
		ffs_error_clear(r->err);
		r->query->terms.len = clause->first_term * sizeof(struct ffs_query_term);
	}
	return any->children || ffs_error_merge(r->err, &refusal);
}

struct ffs_clause *ffs_resolve_leaf(struct ffs_resolver *r, const struct ffs_syntax *leaf, float boost)
{
	if (!leaf->field.len && leaf->kind == FFS_SYNTAX_STAR)
		return ffs_clause_new(r, FFS_CLAUSE_ALL, boost);
	struct ffs_clause *any = ffs_clause_new(r, FFS_CLAUSE_BOOLEAN, boost);
	bool bare = !leaf->field.len && leaf->kind == FFS_SYNTAX_WORDS;
	if (!any || !(bare ? resolve_bare_words(r, leaf, any) : resolve_named(r, leaf, any)))
		return NULL;
	return only_child_or_itself(any);
}
