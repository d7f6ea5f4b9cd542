#include "analysis/tokenizer.h"

#include <libstemmer.h>
#include <unicase.h>
#include <unictype.h>
#include <unistr.h>

/* Words of this many bytes, before lower-casing, are dropped. */
#define LONG_WORD 40
#define QUICKWIT_LONG_WORD 255
#define FIRST_RELEASE_OF_NEW_STEMS 27
#define CAPITAL_I_WITH_DOT 0x130
#define COMBINING_DOT_ABOVE 0x307
#define WINDOW 64

bool ffs_tokenizer_find(const char *name, struct ffs_dialect dialect, enum ffs_tokenizer_kind *kind,
			struct ffs_error *err)
{
	static const char *const names[] = { "raw", "whitespace", "default", "en_stem" };
	size_t i = 0;
	while (i < FFS_COUNT(names) && strcmp(name, names[i]) != 0)
		i++;
	if (i == FFS_COUNT(names))
		return ffs_fail(err, FFS_UNSUPPORTED,
				"the tokenizer \"%s\" is not one of raw, whitespace, default and en_stem: "
				"only the program that registered it knows what it does",
				name);
	*kind = (enum ffs_tokenizer_kind)i;
	if (*kind == FFS_TOKENIZER_EN_STEM &&
	    (dialect.release.major || dialect.release.minor >= FIRST_RELEASE_OF_NEW_STEMS))
		return ffs_fail(
			err, FFS_UNSUPPORTED,
			"the tokenizer \"en_stem\" of tantivy %u.%u stems some words differently from "
			"libstemmer, which matches releases up to 0.26",
			dialect.release.major, dialect.release.minor);
	return true;
}

bool ffs_tokenizer_open(struct ffs_tokenizer *tokenizer, const char *name, struct ffs_dialect dialect,
			struct ffs_error *err)
{
	*tokenizer = (struct ffs_tokenizer){ .quickwit = dialect.quickwit };
	if (!ffs_tokenizer_find(name, dialect, &tokenizer->kind, err))
		return false;
	if (tokenizer->kind != FFS_TOKENIZER_EN_STEM)
		return true;
	tokenizer->stemmer = sb_stemmer_new("english", "UTF_8");
	return tokenizer->stemmer || ffs_fail_nomem(err);
}

void ffs_tokenizer_free(struct ffs_tokenizer *tokenizer)
{
	sb_stemmer_delete(tokenizer->stemmer);
	tokenizer->stemmer = NULL;
}

static bool next_raw(struct ffs_tokenizer *t)
{
	t->token = t->rest;
	t->position = 0;
	t->disputed = t->quickwit && t->token.len >= QUICKWIT_LONG_WORD;
	return t->next_position++ == 0;
}

/* Rust's ASCII white space, which leaves out the vertical tab. */
static bool is_space(uint8_t c)
{
	return c == ' ' || c == '\t' || c == '\n' || c == '\f' || c == '\r';
}

static bool next_between_spaces(struct ffs_tokenizer *t)
{
	size_t start = 0;
	while (start < t->rest.len && is_space(t->rest.data[start]))
		start++;
	size_t end = start;
	while (end < t->rest.len && !is_space(t->rest.data[end]))
		end++;
	t->token = ffs_bytes_after(ffs_bytes_at(t->rest.data, end), start);
	t->rest = ffs_bytes_after(t->rest, end);
	t->position = t->next_position++;
	return end > start;
}

/* The lower case of an ASCII letter or digit; 0 for any other byte. */
static const uint8_t ascii_word_bytes[256] =
	"\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
	"\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
	"0123456789\0\0\0\0\0\0\0"
	"abcdefghijklmnopqrstuvwxyz\0\0\0\0\0\0"
	"abcdefghijklmnopqrstuvwxyz";

/* Rust lowers each character by itself, so no context and no language comes into it. */
static size_t put_lower(uint8_t *out, ucs4_t c)
{
	size_t len = (size_t)u8_uctomb(out, uc_tolower(c), 4);
	return c == CAPITAL_I_WITH_DOT ? len + (size_t)u8_uctomb(out + len, COMBINING_DOT_ABOVE, 4) : len;
}

/* Reads a run of letters and digits into `word`, as far as it fits. Returns its length in the text. */
static size_t read_word(struct ffs_tokenizer *t)
{
	const uint8_t *text = t->rest.data;
	size_t at = 0, end = t->rest.len, source_len = 0, len = 0;
	while (at < end) {
		uint8_t lower = ascii_word_bytes[text[at]];
		size_t size = 1;
		if (lower) {
			if (source_len++ < QUICKWIT_LONG_WORD)
				t->word[len++] = lower;
			at++;
			continue;
		}
		if (text[at] >= 0x80) {
			ucs4_t c;
			size = (size_t)u8_mbtouc(&c, text + at, end - at);
			if (uc_is_property_alphabetic(c) || uc_is_general_category(c, UC_CATEGORY_N)) {
				if (source_len < QUICKWIT_LONG_WORD)
					len += put_lower(t->word + len, c);
				source_len += size;
				at += size;
				continue;
			}
		}
		at += size;
		if (source_len)
			break;
	}
	t->rest = ffs_bytes_after(t->rest, at);
	t->token = ffs_bytes_at(t->word, len);
	return source_len;
}

static bool next_word(struct ffs_tokenizer *t)
{
	size_t len;
	do {
		len = read_word(t);
		t->position = t->next_position++;
	} while (len >= (t->quickwit ? QUICKWIT_LONG_WORD : LONG_WORD));
	t->disputed = len >= LONG_WORD;
	return len > 0;
}

/* A bit for each byte that is 1. */
static uint64_t gather_bits(const uint8_t flags[WINDOW])
{
	uint64_t bits = 0;
	for (size_t at = 0; at < WINDOW; at += 8)
		bits |= (ffs_load_u64(flags + at) * UINT64_C(0x0102040810204080)) >> 56 << at;
	return bits;
}

/* Finds all short ASCII words at the start of the rest at once, with no branch for each byte or word. */
static void split_window(struct ffs_tokenizer *t)
{
	uint8_t text[WINDOW] = { 0 }, in_word[WINDOW], beyond_ascii[WINDOW], any = 0;
	size_t len = FFS_MIN(t->rest.len, WINDOW);
	memcpy(text, t->rest.data, len);
	for (size_t i = 0; i < WINDOW; i++) {
		uint8_t lower = text[i] | 0x20;
		in_word[i] = ((uint8_t)(lower - 'a') < 26) | ((uint8_t)(text[i] - '0') < 10);
		beyond_ascii[i] = text[i] >> 7;
		any |= text[i];
		t->word[i] = lower;
	}
	uint64_t words = gather_bits(in_word), hard = words;
	/* Where 32 of them follow one another, the word may be too long. */
	for (unsigned run = 1; run < 32; run *= 2)
		hard &= hard >> run;
	if (any >> 7)
		hard |= gather_bits(beyond_ascii);
	uint64_t separators = ~words & (hard - 1) & ~hard;
	if (!separators)
		return;
	size_t last = 63 - (size_t)__builtin_clzll(separators);
	words &= (UINT64_C(1) << last) - 1;
	t->starts = words & ~(words << 1);
	t->ends = ~words & words << 1;
	t->disputed = false;
	t->rest = ffs_bytes_after(t->rest, FFS_MIN(last + 1, len));
}

static bool stem(struct ffs_tokenizer *t, struct ffs_error *err)
{
	const sb_symbol *stemmed = sb_stemmer_stem(t->stemmer, t->token.data, (int)t->token.len);
	t->token = ffs_bytes_at(stemmed, (size_t)sb_stemmer_length(t->stemmer));
	return stemmed || ffs_fail_nomem(err);
}

bool ffs_tokenizer_read_on(struct ffs_tokenizer *tokenizer, struct ffs_error *err)
{
	if (tokenizer->kind == FFS_TOKENIZER_RAW)
		return next_raw(tokenizer);
	if (tokenizer->kind == FFS_TOKENIZER_WHITESPACE)
		return next_between_spaces(tokenizer);
	if (!tokenizer->rest.len)
		return false;
	if (tokenizer->stemmer)
		return next_word(tokenizer) && stem(tokenizer, err);
	split_window(tokenizer);
	return ffs_tokenizer_take_waiting(tokenizer) || next_word(tokenizer);
}
