#include "analysis/tokenizer.h"

#include "base/buffer.h"
#include "check.h"

#define FORTY "0123456789012345678901234567890123456789"

static const struct ffs_dialect older = { .release = { 0, 26, 0, 7 } };
static const struct ffs_dialect quickwit = { .release = { 0, 23, 0, 7 }, .quickwit = true };

/* `expected` lists "token@position ", with a ? after a disputed one. */
static void expect(const char *name, struct ffs_dialect dialect, const char *text, const char *expected)
{
	struct ffs_error err = { 0 };
	struct ffs_tokenizer t;
	struct ffs_buffer seen = { 0 };
	CHECK(ffs_tokenizer_open(&t, name, dialect, &err));
	for (ffs_tokenizer_start(&t, ffs_bytes_of(text)); ffs_tokenizer_next(&t, &err);) {
		ffs_buffer_add_bytes(&seen, t.token);
		ffs_buffer_printf(&seen, "@%u%s ", t.position, t.disputed ? "?" : "");
	}
	CHECK(ffs_ok(&err) && strcmp(ffs_buffer_string(&seen), expected) == 0);
	ffs_buffer_free(&seen);
	ffs_tokenizer_free(&t);
}

static void expect_refusal(const char *name, const char *reason)
{
	struct ffs_error err = { 0 };
	enum ffs_tokenizer_kind kind;
	CHECK(!ffs_tokenizer_find(name, FFS_NEWEST_DIALECT, &kind, &err));
	CHECK(err.status == FFS_UNSUPPORTED && strstr(err.message, reason));
}

/* Short ASCII words are split 64 bytes at a time, so each kind of word is tried at every distance from an
 * edge. */
static void test_every_offset(void)
{
	for (int spaces = 0; spaces < 130; spaces++) {
		char text[300];
		snprintf(text, sizeof(text), "%*sAb %.39s " FORTY " cÉd,e—%.31s f", spaces, "", FORTY, FORTY);
		expect("default", older, text,
		       "ab@0 012345678901234567890123456789012345678@1 céd@3 e@4 "
		       "0123456789012345678901234567890@5 f@6 ");
	}
}

int main(void)
{
	test_every_offset();
	expect("raw", older, "", "@0 ");
	expect("raw", older, " A b", " A b@0 ");
	expect("whitespace", older, " A\vb\tc, " FORTY, "A\vb@0 c,@1 " FORTY "@2 ");
	expect("default", older, "It's snake_Case09, AZaz@[`{/:", "it@0 s@1 snake@2 case09@3 azaz@4 ");
	expect("default", older, "a " FORTY " b", "a@0 b@2 ");
	expect("default", older, "ΟΔΟΣ İ x²½ 日本語、e\xcc\x81z\xffq",
	       "οδοσ@0 i\xcc\x87@1 x²½@2 日本語@3 e@4 z@5 q@6 ");
	expect("default", quickwit, "a " FORTY " " FORTY FORTY FORTY FORTY FORTY FORTY FORTY " b",
	       "a@0 " FORTY "@1? b@3 ");
	expect("en_stem", older, "Running universities", "run@0 univers@1 ");
	expect_refusal("en_stem", "up to 0.26");
	expect_refusal("ngram3", "\"ngram3\"");
	return 0;
}
