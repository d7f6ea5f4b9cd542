/* Reads the words, names and quoted strings of a query, with the escapes of tantivy's grammar. */
#include "search/parse/scanner.h"

#include <stdarg.h>
#include <stdio.h>
#include <unictype.h>
#include <unistr.h>

#define SPACES " \t\r\n"
#define DIGITS "0123456789"
#define WORD_ENDS "^`:{}\"'[]()"
#define NAME_ENDS WORD_ENDS "+!* "
#define BOUND_ENDS "{}\"[]()"

void ffs_query_error(struct ffs_bytes text, size_t at, struct ffs_error *err, const char *format, ...)
{
	char cause[sizeof(err->message)];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(cause, sizeof(cause), format, arguments);
	va_end(arguments);
	ffs_error_set(err, FFS_INVALID, "position %zu: %s", 1 + (at ? u8_mbsnlen(text.data, at) : 0), cause);
}

/* No set holds a small letter, and most of a query is those. */
static bool among(int byte, const char *set)
{
	return byte > 0 && (byte < 'a' || byte > 'z') && strchr(set, byte);
}

static int byte_after_next(const struct ffs_scanner *s)
{
	return s->at + 1 < s->text.len ? s->text.data[s->at + 1] : -1;
}

/* Whether a word ends here: at the end, at one of `ends`, or at any of Unicode's white space. */
static bool at_word_end(const struct ffs_scanner *s, const char *ends)
{
	int byte = ffs_scan_peek(s);
	if (byte < 0x80)
		return byte < 0 || among(byte, SPACES "\v\f") || among(byte, ends);
	ucs4_t character;
	u8_mbtouc(&character, s->text.data + s->at, s->text.len - s->at);
	return uc_is_property_white_space(character);
}

static bool go_back(struct ffs_scanner *s, size_t start)
{
	s->at = start;
	return false;
}

static bool keep_scratch(struct ffs_scanner *s, struct ffs_bytes *text)
{
	return ffs_buffer_ok(&s->scratch, s->err) &&
	       ffs_arena_copy(s->arena, ffs_buffer_bytes(&s->scratch), text, s->err);
}

bool ffs_scan_literal(struct ffs_scanner *s, const char *literal)
{
	if (ffs_scan_peek(s) != *literal ||
	    !ffs_bytes_start_with(ffs_bytes_after(s->text, s->at), ffs_bytes_of(literal)))
		return false;
	s->at += strlen(literal);
	return true;
}

static bool scan_run(struct ffs_scanner *s, const char *set)
{
	size_t start = s->at;
	while (among(ffs_scan_peek(s), set))
		s->at++;
	return s->at > start;
}

bool ffs_scan_spaces(struct ffs_scanner *s)
{
	return scan_run(s, SPACES);
}

bool ffs_scan_digits(struct ffs_scanner *s)
{
	return scan_run(s, DIGITS);
}

bool ffs_scan_keyword(struct ffs_scanner *s, const char *keyword)
{
	size_t start = s->at;
	return (ffs_scan_literal(s, keyword) && ffs_scan_spaces(s)) || go_back(s, start);
}

bool ffs_scan_star(struct ffs_scanner *s)
{
	int after = byte_after_next(s);
	return (after < 0 || among(after, SPACES WORD_ENDS)) && ffs_scan_literal(s, "*");
}

static bool scan_regex(struct ffs_scanner *s, bool pairs, struct ffs_bytes *pattern)
{
	size_t start = s->at;
	if (!ffs_scan_literal(s, "/"))
		return false;
	s->scratch.len = 0;
	for (; s->at < s->text.len && ffs_scan_peek(s) != '/'; s->at++) {
		if (pairs && ffs_scan_peek(s) == '\\' && byte_after_next(s) == '\\')
			ffs_buffer_add_byte(&s->scratch, s->text.data[s->at++]);
		else
			s->at += ffs_scan_peek(s) == '\\' && byte_after_next(s) == '/';
		ffs_buffer_add_byte(&s->scratch, s->text.data[s->at]);
	}
	bool closed = s->at > start + 1 && ffs_scan_literal(s, "/");
	if (!closed || (s->at < s->text.len && !among(ffs_scan_peek(s), SPACES ")^")))
		return go_back(s, start);
	return keep_scratch(s, pattern);
}

/* To tantivy, any backslash before a slash escapes it, so an expression cannot end in an escaped backslash.
 */
bool ffs_scan_regex(struct ffs_scanner *s, struct ffs_bytes *pattern)
{
	return scan_regex(s, false, pattern) || (ffs_ok(s->err) && scan_regex(s, true, pattern));
}

bool ffs_scan_number(struct ffs_scanner *s)
{
	if (!ffs_scan_digits(s))
		return false;
	if (ffs_scan_literal(s, ".") && !ffs_scan_digits(s))
		s->at--;
	return true;
}

static bool scan_negative_number(struct ffs_scanner *s, struct ffs_bytes *text)
{
	size_t start = s->at;
	if (!ffs_scan_literal(s, "-") || !ffs_scan_number(s))
		return go_back(s, start);
	size_t end = s->at;
	bool exponent = ffs_scan_literal(s, "e") || ffs_scan_literal(s, "E");
	if (exponent && !ffs_scan_literal(s, "-"))
		ffs_scan_literal(s, "+");
	if (!exponent || !ffs_scan_digits(s))
		s->at = end;
	*text = ffs_scan_since(s, start);
	return true;
}

bool ffs_scan_field(struct ffs_scanner *s, struct ffs_bytes *name)
{
	size_t start = s->at;
	s->scratch.len = 0;
	for (int byte; (byte = ffs_scan_peek(s)) >= 0 && !among(byte, NAME_ENDS); s->at++) {
		if (byte == '\\' && among(byte_after_next(s), NAME_ENDS "\\"))
			s->at++;
		else if (s->at == start && among(byte, "-\\"))
			return false;
		ffs_buffer_add_byte(&s->scratch, s->text.data[s->at]);
	}
	if (s->at == start)
		return false;
	ffs_scan_spaces(s);
	if (!ffs_scan_literal(s, ":"))
		return go_back(s, start);
	ffs_scan_spaces(s);
	return keep_scratch(s, name);
}

bool ffs_scan_bound(struct ffs_scanner *s, struct ffs_bytes *text)
{
	size_t start = s->at;
	if (scan_negative_number(s, text))
		return true;
	if (ffs_scan_peek(s) == '`')
		return false;
	while (!at_word_end(s, BOUND_ENDS))
		s->at++;
	*text = ffs_scan_since(s, start);
	return s->at > start;
}

static bool scan_quoted(struct ffs_scanner *s, struct ffs_bytes *text)
{
	size_t start = s->at++;
	for (; ffs_scan_peek(s) != s->text.data[start]; s->at++) {
		ffs_scan_literal(s, "\\");
		if (s->at == s->text.len)
			return ffs_scan_fail(s, start, "this quote is never closed");
		ffs_buffer_add_byte(&s->scratch, s->text.data[s->at]);
	}
	s->at++;
	return keep_scratch(s, text);
}

/* tantivy takes the operators of other query languages as text, and then silently finds nothing. */
static bool check_plain_word(struct ffs_scanner *s, size_t start)
{
	static const char *const keywords[] = { "AND", "OR", "NOT", "IN" };
	struct ffs_bytes word = ffs_scan_since(s, start);
	for (size_t i = 0; i < FFS_COUNT(keywords); i++)
		if (ffs_bytes_equal(word, ffs_bytes_of(keywords[i])))
			return ffs_scan_fail(s, start, "%s is out of place; quote it to search for the word",
					     keywords[i]);
	if (ffs_bytes_equal(word, ffs_bytes_of("&&")) || ffs_bytes_equal(word, ffs_bytes_of("||")))
		return ffs_scan_fail(s, start, "write AND for && and OR for ||");
	if (word.len > 1 && word.data[0] == '!')
		return ffs_scan_fail(s, start, "write - for ! to exclude a word");
	if (ffs_bytes_start_with(word, ffs_bytes_of("\u201C")) ||
	    ffs_bytes_start_with(word, ffs_bytes_of("\u201E")))
		return ffs_scan_fail(s, start, "a phrase needs straight quotes");
	for (size_t i = 0; i + 1 < word.len; i += 1 + (word.data[i] == '\\'))
		if (word.data[i] == '\\' && word.data[i + 1] == '*')
			return ffs_scan_fail(s, start + i, "quote the word to search for a *");
	return true;
}

static bool scan_word(struct ffs_scanner *s, struct ffs_bytes *text)
{
	size_t start = s->at;
	if (ffs_scan_peek(s) == '-' || at_word_end(s, WORD_ENDS))
		return ffs_scan_expected(s, "a word, a phrase, a range or a group");
	for (; !at_word_end(s, WORD_ENDS); s->at++) {
		if (ffs_scan_literal(s, "\\")) {
			if (s->at == s->text.len)
				return ffs_scan_fail(s, s->at - 1, "nothing follows this backslash");
			/* Before a character that needs no escape, a backslash stands for itself. */
			if (!at_word_end(s, WORD_ENDS "\\-"))
				ffs_buffer_add_byte(&s->scratch, '\\');
		}
		ffs_buffer_add_byte(&s->scratch, s->text.data[s->at]);
	}
	return check_plain_word(s, start) && keep_scratch(s, text);
}

bool ffs_scan_term(struct ffs_scanner *s, struct ffs_bytes *text, char *quote)
{
	s->scratch.len = 0;
	*quote = (char)(among(ffs_scan_peek(s), "\"'") ? ffs_scan_peek(s) : 0);
	return *quote ? scan_quoted(s, text) : scan_negative_number(s, text) || scan_word(s, text);
}

bool ffs_scan_expected(struct ffs_scanner *s, const char *expected)
{
	if (s->at == s->text.len)
		return ffs_scan_fail(s, s->at, "expected %s, but the query ends", expected);
	ucs4_t found;
	u8_mbtouc(&found, s->text.data + s->at, s->text.len - s->at);
	if (found >= ' ' && found <= '~')
		return ffs_scan_fail(s, s->at, "expected %s, but found '%c'", expected, (char)found);
	return ffs_scan_fail(s, s->at, "expected %s, but found U+%04X", expected, found);
}
