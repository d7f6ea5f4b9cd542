/*
 * The Porter2 stemmer for English, with the rules of 2018 that tantivy had up to 0.26, or those of 2026 that
 * it has since 0.27. A libstemmer has one set of rules at most, and Debian's lacks the newer.
 *
 * R1 is what follows the first consonant after a vowel, and R2 the same within R1. A y that acts as a
 * consonant is written Y meanwhile.
 */
#include "analysis/steps/step.h"

struct word {
	uint8_t *text;
	size_t len, r1, r2;
	bool new_rules;
};

struct rule {
	const char *suffix;
	size_t len;
	const char *replacement;
	const char *after; /* if set, one of these letters must come before */
	bool in_r2, is_new;
};

#define RULE(suffix, ...)                                                                                    \
	{                                                                                                    \
		suffix, sizeof(suffix) - 1, __VA_ARGS__                                                      \
	}

/* In each step a longer suffix comes before one that it ends with. Only the first that fits is tried. */
static const struct rule derivations[] = { RULE("ational", "ate"),       RULE("tional", "tion"),
					   RULE("enci", "ence"),         RULE("anci", "ance"),
					   RULE("abli", "able"),         RULE("entli", "ent"),
					   RULE("izer", "ize"),          RULE("ization", "ize"),
					   RULE("ation", "ate"),         RULE("ator", "ate"),
					   RULE("alism", "al"),          RULE("aliti", "al"),
					   RULE("alli", "al"),           RULE("fulness", "ful"),
					   RULE("ousli", "ous"),         RULE("ousness", "ous"),
					   RULE("iveness", "ive"),       RULE("iviti", "ive"),
					   RULE("biliti", "ble"),        RULE("bli", "ble"),
					   RULE("ogi", "og", "l"),       RULE("ogist", "og", .is_new = true),
					   RULE("fulli", "ful"),         RULE("lessli", "less"),
					   RULE("li", "", "cdeghkmnrt"), { 0 } };

static const struct rule adjectives[] = { RULE("ational", "ate"),
					  RULE("tional", "tion"),
					  RULE("alize", "al"),
					  RULE("icate", "ic"),
					  RULE("iciti", "ic"),
					  RULE("ical", "ic"),
					  RULE("ful", ""),
					  RULE("ness", ""),
					  RULE("ative", "", .in_r2 = true),
					  { 0 } };

static const struct rule endings[] = { RULE("al", ""),
				       RULE("ance", ""),
				       RULE("ence", ""),
				       RULE("er", ""),
				       RULE("ic", ""),
				       RULE("able", ""),
				       RULE("ible", ""),
				       RULE("ant", ""),
				       RULE("ement", ""),
				       RULE("ment", ""),
				       RULE("ent", ""),
				       RULE("ism", ""),
				       RULE("ate", ""),
				       RULE("iti", ""),
				       RULE("ous", ""),
				       RULE("ive", ""),
				       RULE("ize", ""),
				       RULE("ion", "", "st"),
				       { 0 } };

static const struct rule exceptions[] = { RULE("skis", "ski"),
					  RULE("skies", "sky"),
					  RULE("dying", "die"),
					  RULE("lying", "lie"),
					  RULE("tying", "tie"),
					  RULE("idly", "idl"),
					  RULE("gently", "gentl"),
					  RULE("ugly", "ugli"),
					  RULE("early", "earli"),
					  RULE("only", "onli"),
					  RULE("singly", "singl"),
					  RULE("sky", "sky"),
					  RULE("news", "news"),
					  RULE("howe", "howe"),
					  RULE("atlas", "atlas"),
					  RULE("cosmos", "cosmos"),
					  RULE("bias", "bias"),
					  RULE("andes", "andes"),
					  { 0 } };

static bool is_vowel(uint8_t c)
{
	static const bool vowels[256] = { ['a'] = 1, ['e'] = 1, ['i'] = 1, ['o'] = 1, ['u'] = 1, ['y'] = 1 };
	return vowels[c];
}

static bool is_one_of(uint8_t c, const char *letters)
{
	return c && strchr(letters, c);
}

FFS_INLINE bool ends_with(const struct word *w, const char *suffix)
{
	size_t len = strlen(suffix);
	return len <= w->len && w->text[w->len - len] == (uint8_t)suffix[0] &&
	       memcmp(w->text + w->len - len, suffix, len) == 0;
}

FFS_INLINE bool is_word(const struct word *w, const char *text)
{
	return w->len && w->text[0] == (uint8_t)text[0] && w->len == strlen(text) && ends_with(w, text);
}

FFS_INLINE bool cut(struct word *w, const char *suffix)
{
	bool found = ends_with(w, suffix);
	w->len -= found ? strlen(suffix) : 0;
	return found;
}

static void append(struct word *w, const char *text)
{
	while (*text)
		w->text[w->len++] = (uint8_t)*text++;
}

/* The start of the character that ends at `end`, which is above 0. */
static size_t previous(const struct word *w, size_t end)
{
	while (--end && (w->text[end] & 0xc0) == 0x80)
		continue;
	return end;
}

static bool has_vowel(const struct word *w, size_t end)
{
	while (end && !is_vowel(w->text[end - 1]))
		end--;
	return end > 0;
}

static size_t region_after(const struct word *w, size_t at)
{
	while (at < w->len && !is_vowel(w->text[at]))
		at++;
	while (at < w->len && is_vowel(w->text[at]))
		at++;
	while (at < w->len && ++at < w->len && (w->text[at] & 0xc0) == 0x80)
		continue;
	return at;
}

static void mark_regions(struct word *w)
{
	static const char *const starts[] = { "gener", "commun", "arsen", "past", "univers",
					      "later", "emerg",  "organ", "inter" };
	const size_t old_count = 3;
	w->r1 = region_after(w, 0);
	for (size_t i = 0; i < (w->new_rules ? FFS_COUNT(starts) : old_count); i++)
		if (w->text[0] == (uint8_t)starts[i][0] &&
		    ffs_bytes_start_with(ffs_bytes_at(w->text, w->len), ffs_bytes_of(starts[i])))
			w->r1 = strlen(starts[i]);
	w->r2 = region_after(w, w->r1);
}

static bool ends_in_short_syllable(const struct word *w)
{
	size_t last = w->len ? previous(w, w->len) : 0;
	if (w->new_rules && ends_with(w, "past"))
		return true;
	if (!last || is_vowel(w->text[last]) || !is_vowel(w->text[last - 1]))
		return false;
	return last == 1 || (!is_vowel(w->text[last - 2]) && !is_one_of(w->text[last], "wxY"));
}

static void remove_plural(struct word *w)
{
	if (!cut(w, "'s'") && !cut(w, "'s"))
		cut(w, "'");
	if (cut(w, "sses"))
		append(w, "ss");
	else if (cut(w, "ied") || cut(w, "ies"))
		append(w, w->len && previous(w, w->len) ? "i" : "ie");
	else if (w->len > 1 && !ends_with(w, "us") && !ends_with(w, "ss") &&
		 has_vowel(w, previous(w, w->len - 1)))
		cut(w, "s");
}

static bool only_looks_inflected(const struct word *w)
{
	static const char *const words[] = { "inning",  "outing",  "canning", "herring",
					     "earring", "proceed", "exceed",  "succeed" };
	for (size_t i = 0; i < FFS_COUNT(words); i++)
		if (is_word(w, words[i]))
			return true;
	return w->new_rules && (is_word(w, "evening") || is_word(w, "proceedly") || is_word(w, "exceedly") ||
				is_word(w, "succeedly"));
}

/* hopping becomes hop, and hoping hope. */
static void mend_stem(struct word *w)
{
	uint8_t last = w->text[w->len - 1];
	bool doubled = w->len > 1 && w->text[w->len - 2] == last && is_one_of(last, "bdfgmnprt");
	if (doubled)
		w->len -= !(w->new_rules && w->len == 3 && is_one_of(w->text[0], "aeo"));
	else if (ends_with(w, "at") || ends_with(w, "bl") || ends_with(w, "iz") ||
		 (w->len == w->r1 && ends_in_short_syllable(w)))
		append(w, "e");
}

static void remove_inflection(struct word *w)
{
	struct word stem = *w;
	if (cut(&stem, "eedly") || cut(&stem, "eed")) {
		if (stem.len >= w->r1)
			w->len = stem.len + strlen("ee");
	} else if (w->new_rules && cut(&stem, "ying") && stem.len && !previous(w, stem.len) &&
		   !is_vowel(w->text[0])) {
		w->len = stem.len;
		append(w, "ie");
	} else {
		stem.len = w->len;
		if ((cut(&stem, "edly") || cut(&stem, "ed") || cut(&stem, "ingly") || cut(&stem, "ing")) &&
		    has_vowel(w, stem.len)) {
			w->len = stem.len;
			mend_stem(w);
		}
	}
}

static void soften_y(struct word *w)
{
	if (w->len > 1 && is_one_of(w->text[w->len - 1], "yY") && !is_vowel(w->text[w->len - 2]) &&
	    previous(w, w->len - 1))
		w->text[w->len - 1] = 'i';
}

static bool fits(const struct word *w, const struct rule *rule)
{
	return w->text[w->len - 1] == (uint8_t)rule->suffix[rule->len - 1] && ends_with(w, rule->suffix) &&
	       (w->new_rules || !rule->is_new);
}

static void apply(struct word *w, const struct rule *rule, size_t region)
{
	if (w->len <= region)
		return;
	while (rule->suffix && !fits(w, rule))
		rule++;
	if (!rule->suffix)
		return;
	size_t start = w->len - rule->len;
	if (start < (rule->in_r2 ? w->r2 : region) ||
	    (rule->after && !is_one_of(w->text[start - 1], rule->after)))
		return;
	w->len = start;
	append(w, rule->replacement);
}

static void remove_last_letter(struct word *w)
{
	struct word stem = *w;
	if (cut(&stem, "e") ? stem.len >= w->r2 || (stem.len >= w->r1 && !ends_in_short_syllable(&stem))
			    : ends_with(w, "ll") && w->len > w->r2)
		w->len--;
}

static bool replace_exception(struct word *w)
{
	for (const struct rule *rule = exceptions; rule->suffix; rule++) {
		if (w->len == rule->len && is_word(w, rule->suffix)) {
			w->len = 0;
			append(w, rule->replacement);
			return true;
		}
	}
	return false;
}

static bool mark_consonant_y(struct word *w)
{
	bool found = false;
	for (size_t i = 0; i < w->len; i++) {
		if (w->text[i] == 'y' && (!i || is_vowel(w->text[i - 1]))) {
			w->text[i] = 'Y';
			found = true;
		}
	}
	return found;
}

static void remove_suffixes(struct word *w)
{
	mark_regions(w);
	remove_plural(w);
	bool inflected = !only_looks_inflected(w);
	if (!inflected && !w->new_rules)
		return;
	if (inflected)
		remove_inflection(w);
	soften_y(w);
	apply(w, derivations, w->r1);
	apply(w, adjectives, w->r1);
	apply(w, endings, w->r2);
	remove_last_letter(w);
}

size_t ffs_stem_english(uint8_t *word, size_t len, bool new_rules)
{
	struct word w = { word, len, .new_rules = new_rules };
	size_t characters = 0;
	for (size_t end = len; end && characters < 3; end = previous(&w, end))
		characters++;
	if (characters < 3 || replace_exception(&w))
		return w.len;
	if (word[0] == '\'')
		memmove(word, word + 1, --w.len);
	bool has_y = mark_consonant_y(&w);
	remove_suffixes(&w);
	for (size_t i = 0; has_y && i < w.len; i++)
		if (word[i] == 'Y')
			word[i] = 'y';
	return w.len;
}
