/* Respells a regular expression of tantivy, which uses Rust's syntax, for PCRE2. */
#include "search/pattern/regex.h"

#define WORD_CHARACTERS "\\p{Alphabetic}\\p{M}\\p{Nd}\\p{Pc}\\p{Join_Control}"
#define NO_ANCHORS "a regular expression always fits a whole term, so it takes no ^, $ or \\b"

struct translator {
	struct ffs_bytes text;
	size_t at, depth;
	bool repeated; /* a repetition came last */
	struct ffs_buffer *out;
	struct ffs_error *err;
};

static bool next_is(const struct translator *t, const char *literal)
{
	return ffs_bytes_start_with(ffs_bytes_after(t->text, t->at), ffs_bytes_of(literal));
}

static bool next_among(const struct translator *t, const char *set)
{
	return t->at < t->text.len && t->text.data[t->at] && strchr(set, t->text.data[t->at]);
}

static bool copy_byte(struct translator *t)
{
	if (t->at == t->text.len)
		return ffs_fail(t->err, FFS_INVALID, "the regular expression ends too early");
	ffs_buffer_add_byte(t->out, t->text.data[t->at++]);
	return true;
}

static bool copy_among(struct translator *t, const char *set)
{
	return next_among(t, set) && copy_byte(t);
}

static bool copy_run(struct translator *t, const char *set)
{
	size_t start = t->at;
	while (copy_among(t, set))
		continue;
	return t->at > start;
}

static bool copy_through(struct translator *t, const char *end)
{
	while (!next_is(t, end))
		if (!copy_byte(t))
			return false;
	return copy_byte(t);
}

static bool refuse(struct translator *t, const char *what)
{
	return ffs_fail(t->err, FFS_INVALID, "in the regular expression: %s is not supported", what);
}

/* Without braces, PCRE2 would take fewer digits than Rust does. */
static bool translate_code_point(struct translator *t, size_t digits)
{
	ffs_buffer_add_string(t->out, "\\x");
	if (next_is(t, "{"))
		return copy_through(t, "}");
	ffs_buffer_add_byte(t->out, '{');
	while (digits--)
		if (!copy_among(t, "0123456789abcdefABCDEF"))
			return refuse(t, "a code point with too few digits");
	ffs_buffer_add_byte(t->out, '}');
	return true;
}

static const char *class_of(uint8_t letter, bool in_class)
{
	switch (letter) {
	case 'd':
		return "\\p{Nd}";
	case 'D':
		return "\\P{Nd}";
	case 's':
		return "\\p{White_Space}";
	case 'S':
		return "\\P{White_Space}";
	case 'w':
		return in_class ? WORD_CHARACTERS : "[" WORD_CHARACTERS "]";
	case 'W':
		return in_class ? NULL : "[^" WORD_CHARACTERS "]";
	case 'v':
		return "\\x0b";
	default:
		return NULL;
	}
}

static bool translate_escape(struct translator *t, bool in_class)
{
	if (++t->at == t->text.len)
		return copy_byte(t);
	if (next_among(t, "bBAz<>"))
		return ffs_fail(t->err, FFS_INVALID, NO_ANCHORS);
	uint8_t letter = t->text.data[t->at++];
	const char *class = class_of(letter, in_class);
	if (class) {
		ffs_buffer_add_string(t->out, class);
		return true;
	}
	if ((letter | 0x20) == 'u' || letter == 'x')
		return translate_code_point(t, letter == 'x' ? 2 : letter == 'u' ? 4 : 8);
	bool alphanumeric =
		(letter >= '0' && letter <= '9') || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
	if (letter >= 0x80 || (alphanumeric && !strchr("afnrtpP", letter)))
		return refuse(t, letter == 'W' ? "\\W inside [ ]" : "such an escape");
	ffs_buffer_add_byte(t->out, '\\');
	ffs_buffer_add_byte(t->out, letter);
	return (letter | 0x20) != 'p' || (next_is(t, "{") ? copy_through(t, "}") : copy_byte(t));
}

static bool translate_class(struct translator *t)
{
	copy_byte(t);
	copy_among(t, "^");
	copy_among(t, "]");
	while (!next_is(t, "]")) {
		if (next_is(t, "&&") || next_is(t, "--") || next_is(t, "~~") ||
		    (next_is(t, "[") && !next_is(t, "[:")))
			return refuse(t, "an operation on classes, or a class inside another,");
		if (!(next_is(t, "\\")  ? translate_escape(t, true)
		      : next_is(t, "[") ? copy_through(t, "]")
					: copy_byte(t)))
			return false;
	}
	return copy_byte(t);
}

static bool translate_group(struct translator *t)
{
	t->depth++;
	copy_byte(t);
	if (next_is(t, "*"))
		return refuse(t, "a repetition of nothing");
	if (next_is(t, "?P<") || (next_is(t, "?<") && !next_is(t, "?<=") && !next_is(t, "?<!")))
		return copy_through(t, ">");
	if (!copy_among(t, "?"))
		return true;
	bool flags = copy_run(t, "is-");
	return copy_among(t, ":") || (flags && next_is(t, ")")) ||
	       refuse(t, "looking around, or a flag other than i and s,");
}

/* Rust allows spaces around it. */
static bool copy_number(struct translator *t)
{
	while (next_among(t, " \t"))
		t->at++;
	bool found = copy_run(t, "0123456789");
	while (next_among(t, " \t"))
		t->at++;
	return found;
}

static bool translate_count(struct translator *t)
{
	copy_byte(t);
	bool least = copy_number(t);
	if (copy_among(t, ","))
		copy_number(t);
	return (least && copy_among(t, "}")) || refuse(t, "a { that does not start {n}, {n,} or {n,m}");
}

static bool translate_next(struct translator *t)
{
	bool repeated = t->repeated;
	t->repeated = next_among(t, "*+?{");
	if (repeated && t->repeated)
		return refuse(t, "a lazy or doubled repetition");
	switch (t->text.data[t->at]) {
	case '\\':
		return translate_escape(t, false);
	case '[':
		return translate_class(t);
	case '(':
		return translate_group(t);
	case ')':
		return t->depth-- ? copy_byte(t) : refuse(t, "a ) that closes nothing");
	case '{':
		return translate_count(t);
	case '^':
	case '$':
		return ffs_fail(t->err, FFS_INVALID, NO_ANCHORS);
	default:
		return copy_byte(t);
	}
}

bool ffs_regex_translate(struct ffs_bytes text, struct ffs_buffer *out, struct ffs_error *err)
{
	struct translator t = { .text = text, .out = out, .err = err };
	ffs_buffer_add_string(out, "(?:");
	while (t.at < text.len)
		if (!translate_next(&t))
			return false;
	ffs_buffer_add_string(out, ")\\z");
	return ffs_buffer_ok(out, err);
}
