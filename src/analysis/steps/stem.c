/*
 * The `stem` filter. tantivy has Snowball's rules of 2018 up to 0.26 and those of 2026 since, and libstemmer
 * has those of its own release, so it is asked for words on which they differ.
 */
#include <libstemmer.h>
#include <limits.h>
#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "analysis/steps/step.h"
#include "base/library.h"

#define STEMMER_CALLS(X)                                                                                     \
	X(sb_stemmer_list) X(sb_stemmer_new) X(sb_stemmer_stem) X(sb_stemmer_length) X(sb_stemmer_delete)
FFS_LIBRARY(libstemmer, FFS_STEMMER_LIBRARY, STEMMER_CALLS)

/* Most words come again and again, so a stage that has stemmed this many remembers the latest. */
#define MEMO_FROM 8192
#define MEMOS 16384

struct memo {
	uint8_t word_len, stem_len;
	uint8_t text[46]; /* the word, and then its stem */
};

struct stemmer {
	const struct libstemmer *calls;
	struct sb_stemmer *handle; /* NULL for English */
};

struct stemming {
	struct stemmer stemmer;
	size_t words;
	struct memo *memos;
};

static const struct language {
	const char *code, *algorithm;
	struct probe {
		const char *word, *old_stem, *new_stem;
	} probes[2];
	const char *old_algorithm; /* libstemmer 3 keeps the old rules under this name */
} languages[] = {
	{ "en" },
	{ "ar", "arabic", { { "usa:n", "usan", "usa:n" } } },
	{ "da", "danish", { { "0x0e00", "0x0e0", "0x0e00" }, { "pc'en", "pc'en", "pc" } } },
	{ "de", "german", { { "wechseln", "wechseln", "wechsel" }, { "gasp'", "gasp'", "gasp" } } },
	{ "el", "greek", { { "ίσα", "", "ισ" } } },
	{ "es", "spanish", { { "evaluacion", "evaluacion", "evalu" } } },
	{ "fi", "finnish", { { "1899", "189", "1899" }, { "deutschen", "deutschen", "deutsch" } } },
	{ "fr", "french", { { "héroïcité", "héroïc", "héro" }, { "japonaise", "japonais", "japon" } } },
	{ "hu", "hungarian" },
	{ "it", "italian", { { "divano", "div", "divan" }, { "l'amico", "l'amic", "amic" } } },
	{ "nl", "dutch", { { "digitaal", "digital", "digitaal" } }, "dutch_porter" },
	{ "no", "norwegian", { { "tvers", "tver", "tvers" }, { "pc'en", "pc'en", "pc" } } },
	{ "pt", "portuguese" },
	{ "ro", "romanian", { { "şcoala", "şcoal", "școal" } } },
	{ "ru", "russian", { { "мёд", "мёд", "мед" } } },
	{ "sv", "swedish", { { "fartyget", "fartyget", "fartyg" } } },
	{ "ta", "tamil" },
	{ "tr", "turkish", { { "gasp'", "gasp'", "gasp" } } },
};

bool ffs_stem_read(struct ffs_step *step, const char *argument, struct ffs_error *err)
{
	for (size_t i = 0; i < FFS_COUNT(languages); i++)
		if (strcmp(languages[i].code, argument) == 0)
			step->data = &languages[i];
	return step->data || ffs_fail(err, FFS_INVALID, "it needs one of " FFS_STEM_LANGUAGES);
}

static bool is_listed(const struct libstemmer *calls, const char *algorithm)
{
	const char **listed = calls->sb_stemmer_list();
	while (*listed && strcmp(*listed, algorithm) != 0)
		listed++;
	return *listed != NULL;
}

static struct stemmer new_stemmer(const struct language *language, bool new_stems, struct ffs_error *err)
{
	const struct libstemmer *calls = language->algorithm ? libstemmer(err) : NULL;
	if (!calls)
		return (struct stemmer){ 0 };
	bool renamed = !new_stems && language->old_algorithm && is_listed(calls, language->old_algorithm);
	struct sb_stemmer *handle =
		calls->sb_stemmer_new(renamed ? language->old_algorithm : language->algorithm, NULL);
	if (!handle && !is_listed(calls, language->algorithm))
		ffs_error_set(err, FFS_UNSUPPORTED, "the linked libstemmer has no %s stemmer",
			      language->algorithm);
	if (!handle)
		ffs_error_set(err, FFS_NOMEM, "out of memory");
	return (struct stemmer){ calls, handle };
}

static void free_stemmer(struct stemmer stemmer)
{
	if (stemmer.handle)
		stemmer.calls->sb_stemmer_delete(stemmer.handle);
}

static bool run_stemmer(struct stemmer stemmer, struct ffs_bytes *word, struct ffs_error *err)
{
	const sb_symbol *stem = stemmer.calls->sb_stemmer_stem(stemmer.handle, word->data, (int)word->len);
	if (stem)
		*word = ffs_bytes_at(stem, (size_t)stemmer.calls->sb_stemmer_length(stemmer.handle));
	return stem || ffs_fail_nomem(err);
}

bool ffs_stem_is_exact(const struct ffs_step *step, bool new_stems, struct ffs_error *err)
{
	const struct language *language = step->data;
	struct stemmer stemmer = new_stemmer(language, new_stems, err);
	for (size_t i = 0; stemmer.handle && i < FFS_COUNT(language->probes) && language->probes[i].word;
	     i++) {
		const struct probe *probe = &language->probes[i];
		const char *expected = new_stems ? probe->new_stem : probe->old_stem;
		struct ffs_bytes stem = ffs_bytes_of(probe->word);
		if (run_stemmer(stemmer, &stem, err) && !ffs_bytes_equal(stem, ffs_bytes_of(expected)))
			ffs_error_set(
				err, FFS_UNSUPPORTED,
				"under stem:%s the linked libstemmer makes \"%.*s\" of \"%s\", where tantivy "
				"%s makes \"%s\"",
				language->code, (int)stem.len, stem.data, probe->word,
				new_stems ? "since 0.27" : "up to 0.26", expected);
	}
	free_stemmer(stemmer);
	return ffs_ok(err);
}

bool ffs_stem_open(struct ffs_stage *stage, const struct ffs_chain *chain, struct ffs_error *err)
{
	const struct language *language = stage->step->data;
	struct stemming *stemming = stage->state = ffs_alloc(1, sizeof(*stemming), err);
	if (stemming)
		stemming->stemmer = new_stemmer(language, chain->new_stems, err);
	return ffs_ok(err);
}

void ffs_stem_close(struct ffs_stage *stage)
{
	struct stemming *stemming = stage->state;
	free_stemmer(stemming->stemmer);
	free(stemming->memos);
	free(stemming);
}

static bool stem_anew(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err)
{
	const struct stemming *stemming = stage->state;
	if (stemming->stemmer.handle)
		return run_stemmer(stemming->stemmer, &t->token, err);
	stage->text.len = 0;
	ffs_buffer_add_bytes(&stage->text, t->token);
	stage->text.len = ffs_stem_english(stage->text.data, stage->text.len, t->chain.new_stems);
	return ffs_give_text(t, stage, err);
}

/* Where the token's stem is or would be remembered; NULL while nothing is. */
static struct memo *memo_of(struct ffs_tokens *t, struct stemming *stemming, struct ffs_error *err)
{
	if (!stemming->memos && ++stemming->words == MEMO_FROM) {
		stemming->memos = ffs_alloc(MEMOS, sizeof(struct memo), err);
		t->memory += MEMOS * sizeof(struct memo);
	}
	return stemming->memos ? &stemming->memos[XXH3_64bits(t->token.data, t->token.len) % MEMOS] : NULL;
}

bool ffs_stem(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err)
{
	struct ffs_bytes word = t->token;
	if (!word.len || word.len > INT_MAX / 2)
		return true;
	struct memo *memo = memo_of(t, stage->state, err);
	if (memo && ffs_bytes_equal(word, ffs_bytes_at(memo->text, memo->word_len))) {
		t->token = ffs_bytes_at(memo->text + word.len, memo->stem_len);
		return true;
	}
	if (!ffs_ok(err) || !stem_anew(t, stage, err))
		return false;
	if (memo && word.len + t->token.len <= sizeof(memo->text)) {
		memo->word_len = (uint8_t)word.len;
		memo->stem_len = (uint8_t)t->token.len;
		memcpy(mempcpy(memo->text, word.data, word.len), t->token.data, t->token.len);
	}
	return true;
}
