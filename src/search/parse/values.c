/* Typed values: equality and ranges, answered from a field's terms or from its column. */
#include <ctype.h>
#include <float.h>
#include <math.h>

#include "codec/text/date.h"
#include "codec/text/name.h"
#include "index/read/shelf.h"
#include "search/parse/dates.h"
#include "search/parse/resolver.h"

#define MOST_SPELLINGS 4

static bool has_leading_zero(struct ffs_bytes text)
{
	size_t at = text.len && (text.data[0] == '-' || text.data[0] == '+');
	return text.len > at + 1 && text.data[at] == '0' && isdigit(text.data[at + 1]);
}

static bool parse_typed(struct ffs_resolver *r, const struct ffs_syntax *words, const struct ffs_field *field,
			struct ffs_value *value)
{
	enum ffs_type type = field->type == FFS_TIE_BREAKER ? FFS_I64 : field->type;
	const char *form = type == FFS_DATE    ? ", such as 2024-05-01 or \"2024-05-01T12:00:00Z\""
			   : type == FFS_BYTES ? ", in base64"
			   : type == FFS_FACET ? ", such as \"/a/b\""
					       : "";
	if (type == FFS_UNKNOWN)
		return ffs_refuse(r, words->at,
				  "the type of the field \"%s\" is not known without the schema",
				  field->name);
	if (r->options->strict && (type == FFS_I64 || type == FFS_U64 || type == FFS_F64) &&
	    has_leading_zero(words->text))
		return ffs_refuse(r, words->text_at,
				  "the field \"%s\" holds numbers, so \"%.*s\" would match one without its "
				  "leading zero",
				  field->name, FFS_QUOTED(words->text));
	return ffs_value_parse(type, words->text, &r->decoded, value) ||
	       (ffs_buffer_ok(&r->decoded, r->err) &&
		ffs_refuse(r, words->text_at, "\"%.*s\" is not a value of the %s field \"%s\"%s",
			   FFS_QUOTED(words->text), ffs_type_name(type), field->name, form));
}

/* What the text is in a JSON field, where tantivy 0.26 and later index a whole float as an integer. */
static struct ffs_value guess_json_value(struct ffs_resolver *r, struct ffs_bytes text)
{
	static const enum ffs_type types[] = { FFS_I64, FFS_U64, FFS_F64, FFS_BOOL, FFS_STR };
	struct ffs_value value;
	int64_t nanos;
	/* The widest rule, since an application's own build of an older release may have it too. */
	if (ffs_parse_json_date(text, FFS_DATES_WITH_ANY_JOINT, &nanos))
		return (struct ffs_value){ .type = FFS_DATE, .code = ffs_code_from_i64(nanos) };
	for (size_t i = 0; !ffs_value_parse(types[i], text, &r->decoded, &value); i++)
		continue;
	if (r->options->strict && has_leading_zero(text))
		return (struct ffs_value){ .type = FFS_STR, .bytes = text };
	double number = value.type == FFS_F64 ? ffs_code_to_f64(value.code) : NAN;
	if (number != trunc(number) || number < -0x1p63 || number >= 0x1p64)
		return value;
	if (number >= 0x1p63)
		return (struct ffs_value){ .type = FFS_U64, .code = (uint64_t)number };
	return (struct ffs_value){ .type = FFS_I64, .code = ffs_code_from_i64((int64_t)number) };
}

/* Its text lasts as long as the query. */
static bool parse_value(struct ffs_resolver *r, const struct ffs_syntax *words, const struct ffs_field *field,
			struct ffs_value *value)
{
	if (field->type == FFS_JSON)
		*value = guess_json_value(r, words->text);
	else if (!parse_typed(r, words, field, value))
		return false;
	return ffs_buffer_ok(&r->decoded, r->err) &&
	       (!ffs_type_is_text(value->type) ||
		ffs_arena_copy(&r->query->arena, value->bytes, &value->bytes, r->err));
}

/* Whether the text is a day, or an instant that no index can hold, in a place that has dates. */
static bool is_period(struct ffs_resolver *r, struct ffs_bytes text, struct ffs_target target,
		      struct ffs_period *period)
{
	enum ffs_type type = target.field->type;
	int64_t nanos;
	return (type == FFS_DATE || type == FFS_JSON) && !ffs_parse_date(text, &nanos) &&
	       ffs_period_parse(text, period) && (type == FFS_DATE || ffs_path_has_type(r, target, FFS_DATE));
}

static struct ffs_value cut_date(struct ffs_value date, int64_t unit)
{
	date.code = ffs_code_from_i64(ffs_code_to_i64(date.code) / unit * unit);
	return date;
}

/* An instant that is cut also matches its neighbours. */
static bool cut_instant(struct ffs_resolver *r, const struct ffs_leaf *leaf, int64_t unit,
			struct ffs_value *date)
{
	uint64_t given = date->code;
	*date = cut_date(*date, unit);
	return date->code == given ||
	       ffs_doubt(r, leaf->syntax->text_at,
			 "the field \"%s\" is not searched as finely as \"%.*s\", which matches other "
			 "instants too; cut its fraction if you mean them all",
			 leaf->target.field->name, FFS_QUOTED(leaf->syntax->text));
}

static bool is_finer_than_floats(struct ffs_bound bound)
{
	const int64_t limit = INT64_C(1) << DBL_MANT_DIG;
	int64_t integer = ffs_code_to_i64(bound.value.code);
	return bound.present && (bound.value.type == FFS_U64 ||
				 (bound.value.type == FFS_I64 && (integer >= limit || integer <= -limit)));
}

bool ffs_add_range(struct ffs_resolver *r, const struct ffs_leaf *leaf, struct ffs_bound lower,
		   struct ffs_bound upper)
{
	const struct ffs_searcher *searcher = r->query->searcher;
	const struct ffs_field *field = leaf->target.field;
	struct ffs_clause *clause = ffs_add_clause(r, leaf, FFS_CLAUSE_RANGE);
	if (!clause)
		return false;
	clause->lower = lower;
	clause->upper = upper;
	ffs_write_column_name(r, leaf->target);
	if (!ffs_keep_key(r, &clause->column))
		return false;
	if (field->type == FFS_JSON && !field->fast) {
		ffs_write_key_start(r, leaf->target, lower.value.type);
		return ffs_keep_key(r, &clause->key_start) && ffs_add_bitmaps(r, leaf, clause);
	}
	if (field->type == FFS_JSON && field->indexed &&
	    (lower.present ? lower : upper).value.type == FFS_DATE &&
	    ffs_path_has_dates_as_text(r, leaf->target))
		return ffs_doubt(
			r, leaf->syntax->at,
			"tantivy 0.21 and older keep the dates of the JSON field \"%s\" as text in its "
			"columns, so a day "
			"or a range misses them; an instant such as \"2024-05-01T12:00:00Z\" finds them",
			field->name);
	/* In S3, a look would open the splits that the query rules out. */
	if (field->type == FFS_JSON && !searcher->commit->remote &&
	    (is_finer_than_floats(lower) || is_finer_than_floats(upper)) &&
	    ffs_path_has_float_column(r, leaf->target))
		return ffs_doubt(
			r, leaf->syntax->text_at,
			"this path of the JSON field \"%s\" also has floats, so its column rounds integers "
			"this large, and a range may take in or miss their neighbours",
			field->name);
	if (!ffs_ok(r->err))
		return false;
	for (size_t i = 0; i < searcher->count; i++) {
		const struct ffs_field *own =
			ffs_schema_match(&ffs_segment_outline(searcher->readers[i].segment)->schema, field);
		if (own && !ffs_ranges_use_column(own))
			return ffs_add_bitmaps(r, leaf, clause);
	}
	return true;
}

static bool add_period(struct ffs_resolver *r, const struct ffs_leaf *leaf, struct ffs_period period)
{
	return ffs_add_range(r, leaf, ffs_period_bound(period, false, true),
			     ffs_period_bound(period, true, true));
}

bool ffs_add_column_value(struct ffs_resolver *r, const struct ffs_leaf *leaf, struct ffs_value value)
{
	struct ffs_bound bound = { true, true, value };
	return ffs_add_range(r, leaf, bound, bound);
}

bool ffs_has_whole_values(const struct ffs_field *field)
{
	return ffs_ranges_use_column(field) && !field->fast_tokenizer;
}

/* Equality in a field that is only fast. */
static bool add_column_equality(struct ffs_resolver *r, const struct ffs_leaf *leaf)
{
	const struct ffs_syntax *words = leaf->syntax;
	const struct ffs_field *field = leaf->target.field;
	struct ffs_value value;
	if (words->prefix || words->slop)
		return ffs_refuse(r, words->at, "the field \"%s\" is not indexed, so it has no phrases",
				  field->name);
	if (!parse_value(r, words, field, &value))
		return false;
	if (field->type == FFS_DATE && !cut_instant(r, leaf, FFS_MAX(field->precision, 1), &value))
		return false;
	return ffs_add_column_value(r, leaf, value) &&
	       (field->type != FFS_JSON || value.type == FFS_STR ||
		ffs_add_column_value(r, leaf, (struct ffs_value){ .type = FFS_STR, .bytes = words->text }));
}

/*
 * The other terms under which releases of tantivy index the same JSON value: up to 0.25 a whole float stays a
 * float, and up to 0.22 an unsigned integer stays unsigned. A merge keeps them, so no footer tells.
 */
static size_t other_spellings(struct ffs_value value, struct ffs_value others[MOST_SPELLINGS])
{
	if (value.type != FFS_I64 && value.type != FFS_U64)
		return 0;
	__int128 integer = value.type == FFS_I64 ? (__int128)ffs_code_to_i64(value.code) : value.code;
	size_t count = 0;
	if (value.type == FFS_I64 && integer >= 0)
		others[count++] = (struct ffs_value){ .type = FFS_U64, .code = (uint64_t)integer };
	if ((__int128)(double)integer == integer)
		others[count++] =
			(struct ffs_value){ .type = FFS_F64, .code = ffs_code_from_f64((double)integer) };
	if (!integer)
		others[count++] = (struct ffs_value){ .type = FFS_F64, .code = ffs_code_from_f64(-0.0) };
	return count;
}

/* From 0.26, the floats 2^63 and 2^64 are indexed as the integer one below. */
static bool is_saturated(struct ffs_resolver *r, struct ffs_bytes text, struct ffs_value *integer)
{
	struct ffs_value number;
	if (ffs_value_parse(FFS_U64, text, &r->decoded, &number) ||
	    !ffs_value_parse(FFS_F64, text, &r->decoded, &number))
		return false;
	double value = ffs_code_to_f64(number.code);
	*integer = (struct ffs_value){ .type = value == 0x1p63 ? FFS_I64 : FFS_U64, .code = UINT64_MAX };
	return value == 0x1p63 || value == 0x1p64;
}

/* Adds the term to a set, or else as a clause of its own. */
static bool add_value_term(struct ffs_resolver *r, const struct ffs_leaf *leaf, const struct ffs_value *value)
{
	struct ffs_clause *clause =
		leaf->any->kind == FFS_CLAUSE_SET ? leaf->any : ffs_add_clause(r, leaf, FFS_CLAUSE_TERMS);
	if (clause && clause->kind == FFS_CLAUSE_TERMS && leaf->target.field->type == FFS_JSON)
		clause->json_type = ffs_type_name(value->type);
	return clause && ffs_add_term(r, leaf->syntax, value, (struct ffs_query_term){ 0 }, clause);
}

static bool add_if_present(struct ffs_resolver *r, const struct ffs_leaf *leaf, const struct ffs_value *value)
{
	struct ffs_query_term term = { .field = leaf->target.field,
				       .key = ffs_write_key(r, leaf->target, value) };
	uint64_t doc_freq;
	return ffs_buffer_ok(&r->key, r->err) && ffs_query_doc_freq(r->query, &term, &doc_freq, r->err) &&
	       (!doc_freq || add_value_term(r, leaf, value));
}

static bool check_instant_of_set(struct ffs_resolver *r, const struct ffs_leaf *leaf, struct ffs_value date)
{
	return cut_date(date, FFS_NANOS_PER_SECOND).code == date.code ||
	       ffs_doubt(r, leaf->syntax->text_at,
			 "the field \"%s\" is not searched as finely as \"%.*s\", so as in tantivy a set may "
			 "miss it; cut its fraction",
			 leaf->target.field->name, FFS_QUOTED(leaf->syntax->text));
}

/* Dates are indexed in whole seconds, except in JSON fields up to tantivy 0.22. */
static bool add_value_terms(struct ffs_resolver *r, const struct ffs_leaf *leaf, struct ffs_value value)
{
	struct ffs_value usual = value, others[MOST_SPELLINGS];
	if (value.type == FFS_DATE &&
	    !(leaf->any->kind == FFS_CLAUSE_SET ? check_instant_of_set(r, leaf, value)
						: cut_instant(r, leaf, FFS_NANOS_PER_SECOND, &usual)))
		return false;
	if (!add_value_term(r, leaf, &usual))
		return false;
	if (leaf->target.field->type != FFS_JSON)
		return true;
	size_t count = other_spellings(value, others);
	count += is_saturated(r, leaf->syntax->text, &others[count]);
	if (value.type == FFS_DATE && usual.code != value.code)
		others[count++] = value;
	for (size_t i = 0; i < count; i++)
		if (!add_if_present(r, leaf, &others[i]))
			return false;
	return true;
}

/* Quickwit's users spell bytes in hex, and a trace id in hex is valid base64 too. False if it is not hex. */
static bool add_hex_value(struct ffs_resolver *r, const struct ffs_leaf *leaf)
{
	struct ffs_value value = { .type = FFS_BYTES };
	r->key.len = 0;
	return leaf->target.field->type == FFS_BYTES && r->query->searcher->commit->splits.splits.len &&
	       leaf->syntax->text.len && ffs_hex_decode(leaf->syntax->text, &r->key) &&
	       ffs_keep_key(r, &value.bytes) &&
	       (leaf->target.field->indexed ? add_value_term(r, leaf, &value)
					    : ffs_add_column_value(r, leaf, value));
}

bool ffs_resolve_value(struct ffs_resolver *r, const struct ffs_leaf *leaf)
{
	const struct ffs_field *field = leaf->target.field;
	struct ffs_period period;
	struct ffs_value value;
	if (!field->indexed && !ffs_has_whole_values(field))
		return ffs_add_unindexed(r, leaf);
	if (add_hex_value(r, leaf) && !ffs_value_parse(FFS_BYTES, leaf->syntax->text, &r->decoded, &value))
		return ffs_buffer_ok(&r->decoded, r->err);
	if (!ffs_ok(r->err))
		return false;
	if (is_period(r, leaf->syntax->text, leaf->target, &period)) {
		if (!add_period(r, leaf, period))
			return false;
		if (field->type == FFS_DATE)
			return true;
	}
	if (!field->indexed)
		return add_column_equality(r, leaf);
	if (!parse_value(r, leaf->syntax, field, &value) || !ffs_ok(r->err))
		return false;
	/* Outside a set, text goes through the analyzer. */
	return (value.type == FFS_STR && leaf->any->kind != FFS_CLAUSE_SET) ||
	       add_value_terms(r, leaf, value);
}

bool ffs_is_json_text(struct ffs_resolver *r, const struct ffs_leaf *leaf)
{
	struct ffs_period period;
	return guess_json_value(r, leaf->syntax->text).type == FFS_STR &&
	       !is_period(r, leaf->syntax->text, leaf->target, &period);
}

static bool is_open(const struct ffs_syntax *bound)
{
	return ffs_bytes_equal(bound->text, ffs_bytes_of("*"));
}

/* A date field keeps its values cut, to its precision in a column and to seconds in terms. */
static bool check_fraction(struct ffs_resolver *r, const struct ffs_syntax *words,
			   const struct ffs_field *field, struct ffs_value bound)
{
	int64_t unit = ffs_ranges_use_column(field) ? FFS_MAX(field->precision, 1) : FFS_NANOS_PER_SECOND;
	return field->type != FFS_DATE || cut_date(bound, unit).code == bound.code ||
	       ffs_doubt(r, words->text_at,
			 "the field \"%s\" is not searched as finely as \"%.*s\", so the range may take in "
			 "or miss the instants beside it",
			 field->name, FFS_QUOTED(words->text));
}

static bool resolve_bound(struct ffs_resolver *r, const struct ffs_syntax *words, struct ffs_target target,
			  bool upper, struct ffs_bound *bound)
{
	struct ffs_period period;
	struct ffs_word word;
	*bound = (struct ffs_bound){ .present = !is_open(words), .inclusive = words->inclusive };
	if (!bound->present)
		return true;
	if (is_period(r, words->text, target, &period)) {
		*bound = ffs_period_bound(period, upper, words->inclusive);
		return true;
	}
	/* tantivy tokenizes a bound on a column too, and so compares "t" with the column's "Texas". */
	if (target.field->type != FFS_STR || ffs_has_whole_values(target.field))
		return parse_value(r, words, target.field, &bound->value) && ffs_ok(r->err) &&
		       check_fraction(r, words, target.field, bound->value);
	if (!ffs_analyze_word(r, words, target, &word))
		return false;
	bound->value = (struct ffs_value){ .type = FFS_STR, .bytes = word.text };
	return true;
}

/* In a JSON path without dates, a day is text; but not beside a bound that is a date. */
static void match_date(const struct ffs_syntax *words, bool upper, const struct ffs_bound *other,
		       struct ffs_bound *bound)
{
	struct ffs_period period;
	if (other->present && other->value.type == FFS_DATE && ffs_period_parse(words->text, &period))
		*bound = ffs_period_bound(period, upper, words->inclusive);
}

/* Where a later column has only text, bounds that read as numbers or dates are text too. */
static bool match_later_text(struct ffs_resolver *r, const struct ffs_leaf *leaf, struct ffs_bound *lower,
			     struct ffs_bound *upper)
{
	const struct ffs_syntax *from = leaf->syntax->children;
	struct ffs_later_text text;
	if ((!lower->present || lower->value.type == FFS_STR) &&
	    (!upper->present || upper->value.type == FFS_STR))
		return true;
	if (!ffs_find_later_text(r, leaf->target, &text) || !text.present)
		return ffs_ok(r->err);
	if (text.has_other_types)
		return ffs_doubt(r, leaf->syntax->text_at,
				 "some values of the later column \"%.*s\" are text, which this range misses",
				 FFS_QUOTED(leaf->target.path));
	/* Dates that an old release keeps as text have a warning of their own. */
	if (ffs_path_has_type(r, leaf->target, FFS_DATE) || !ffs_ok(r->err))
		return ffs_ok(r->err);
	lower->value = (struct ffs_value){ .type = FFS_STR, .bytes = from->text };
	upper->value = (struct ffs_value){ .type = FFS_STR, .bytes = from->next->text };
	return true;
}

bool ffs_resolve_range(struct ffs_resolver *r, const struct ffs_leaf *leaf)
{
	const struct ffs_syntax *range = leaf->syntax, *from = range->children, *to = from->next;
	const struct ffs_field *field = leaf->target.field;
	struct ffs_bound lower, upper;
	if (is_open(from) && is_open(to))
		return ffs_doubt(r, range->text_at,
				 "as in tantivy, [* TO *] is left out of the query; write field:*");
	if (!field->indexed &&
	    !(field->type == FFS_STR ? ffs_has_whole_values(field) : ffs_ranges_use_column(field)))
		return ffs_add_unindexed(r, leaf);
	if (field->type == FFS_JSON && !field->fast)
		return ffs_refuse(r, range->at, "a range in the JSON field \"%s\" needs it to be fast",
				  field->name);
	if (!resolve_bound(r, from, leaf->target, false, &lower) ||
	    !resolve_bound(r, to, leaf->target, true, &upper))
		return false;
	match_date(from, false, &upper, &lower);
	match_date(to, true, &lower, &upper);
	if (!match_later_text(r, leaf, &lower, &upper))
		return false;
	if (lower.present && upper.present && !ffs_types_comparable(lower.value.type, upper.value.type))
		return ffs_refuse(r, range->text_at, "one bound is of type %s and the other of type %s",
				  ffs_type_name(lower.value.type), ffs_type_name(upper.value.type));
	return ffs_add_range(r, leaf, lower, upper);
}
