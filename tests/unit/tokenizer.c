#include "analysis/letters.h"
#include "analysis/registry.h"
#include "analysis/tokens.h"
#include "check.h"

#define FORTY "0123456789012345678901234567890123456789"

static const struct ffs_dialect older = { .release = { 0, 26, 0, 7 } };
static const struct ffs_dialect quickwit = { .release = { 0, 23, 0, 7 }, .quickwit = true };
static const struct ffs_dialect first_quickwit = { .release = { 0, 20, 2, 5 }, .quickwit = true };

/* `expected` lists "token@position ", with a ? after a disputed one, and the filter after a dropped one. */
static void expect_in(enum ffs_token_detail detail, const char *name, struct ffs_dialect dialect,
		      const char *text, const char *expected)
{
	struct ffs_error err = { 0 };
	struct ffs_chain chain;
	struct ffs_tokens t;
	struct ffs_buffer seen = { 0 };
	CHECK(ffs_analyzers_find(NULL, name, dialect, &chain) == FFS_MEANS_BUILTIN);
	CHECK(ffs_tokens_open(&t, &chain, detail, &err));
	for (ffs_tokens_start(&t, ffs_bytes_of(text)); ffs_tokens_next(&t, &err);) {
		ffs_buffer_add_bytes(&seen, t.token);
		ffs_buffer_printf(&seen, "@%u%s%s ", t.position, t.disputed ? "?" : "",
				  t.dropped_by ? t.dropped_by : "");
	}
	CHECK(ffs_ok(&err) && strcmp(ffs_buffer_string(&seen), expected) == 0);
	ffs_buffer_free(&seen);
	ffs_tokens_free(&t);
}

/* Without offsets, `default` takes a path of its own. */
static void expect(const char *name, struct ffs_dialect dialect, const char *text, const char *expected)
{
	expect_in(FFS_TOKENS_PLAIN, name, dialect, text, expected);
	expect_in(FFS_TOKENS_OFFSETS, name, dialect, text, expected);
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

/* Letters beyond ASCII are lowered in those 64 bytes too, unless that changes their length. */
static void test_random_texts_have_the_same_tokens_on_both_paths(void)
{
	static const char *const pieces[] = { " ",
					      " ",
					      " ",
					      "a",
					      "Zing",
					      "7",
					      "Σ",
					      "ώ",
					      "Я",
					      "한국어",
					      "İ",
					      "Ⱥ",
					      "K",
					      "ẞ",
					      "—",
					      "、",
					      "\u00a0",
					      "𐐀",
					      "😀",
					      "\xff",
					      "\xce",
					      "\xe2\x80",
					      "\xed\xa0\x80",
					      "\xc0\xaf",
					      "\xf0\x9f\x98",
					      "\xe0\x80\x80" };
	static const char *const names[] = { "default", "en_stem" };
	struct ffs_error err = { 0 };
	struct ffs_buffer text = { 0 };
	uint64_t seed = 1;
	for (size_t n = 0; n < FFS_COUNT(names); n++) {
		struct ffs_chain chain;
		struct ffs_tokens fast, slow;
		CHECK(ffs_analyzers_find(NULL, names[n], older, &chain) == FFS_MEANS_BUILTIN);
		CHECK(ffs_tokens_open(&fast, &chain, FFS_TOKENS_PLAIN, &err));
		/* `fast` comes to remember its stems, and `slow` is always new. */
		for (size_t round = 0; round < 3000; round++) {
			size_t kinds = 1 + next_random(&seed) % FFS_COUNT(pieces);
			text.len = 0;
			for (size_t left = next_random(&seed) % 120; left--;)
				ffs_buffer_add_string(&text, pieces[next_random(&seed) % kinds]);
			CHECK(ffs_tokens_open(&slow, &chain, FFS_TOKENS_OFFSETS, &err));
			ffs_tokens_start(&fast, ffs_buffer_bytes(&text));
			ffs_tokens_start(&slow, ffs_buffer_bytes(&text));
			while (ffs_tokens_next(&slow, &err))
				CHECK(ffs_tokens_next(&fast, &err) &&
				      ffs_bytes_equal(fast.token, slow.token) &&
				      fast.position == slow.position);
			CHECK(!ffs_tokens_next(&fast, &err) && ffs_ok(&err));
			ffs_tokens_free(&slow);
		}
		CHECK((fast.memory > 0) == (n > 0));
		ffs_tokens_free(&fast);
	}
	ffs_buffer_free(&text);
}

static void test_characters_are_read_as_libunistring_does(void)
{
	static const uint8_t thirds[] = { 0, 0x7f, 0x80, 0xbf, 0xc0 };
	for (uint32_t pair = 0; pair <= UINT16_MAX; pair++) {
		for (size_t i = 0; i < 4 * FFS_COUNT(thirds); i++) {
			const uint8_t bytes[] = { (uint8_t)(pair >> 8), (uint8_t)pair, thirds[i / 4], 0x80 };
			ucs4_t ours, theirs;
			size_t size = ffs_read_char(ffs_bytes_at(bytes, 1 + i % 4), 0, &ours);
			CHECK(size == (size_t)u8_mbtouc(&theirs, bytes, 1 + i % 4) && ours == theirs);
		}
	}
}

static void test_tantivy(void)
{
	expect("raw", older, "", "@0 ");
	expect("raw", older, " A b", " A b@0 ");
	expect("whitespace", older, " A\vb\tc, " FORTY, "A\vb@0 c,@1 " FORTY "@2 ");
	expect("default", older, "It's snake_Case09, AZaz@[`{/:", "it@0 s@1 snake@2 case09@3 azaz@4 ");
	expect("default", older, "a " FORTY " b", "a@0 b@2 ");
	expect_in(FFS_TOKENS_DROPPED, "default", older, "a " FORTY " b", "a@0 " FORTY "@1long b@2 ");
	expect("default", older, "ΟΔΟΣ İ x²½ 日本語、e\xcc\x81z\xffq",
	       "οδοσ@0 i\xcc\x87@1 x²½@2 日本語@3 e@4 z@5 q@6 ");
	expect("default", older, "x\u0363y \u0c04", "x\u0363y@0 \u0c04@1 ");
	expect("en_stem", older, "Running universities added", "run@0 univers@1 ad@2 ");
	expect("en_stem", FFS_NEWEST_DIALECT, "Running universities added", "run@0 universiti@1 add@2 ");
}

static void test_quickwit(void)
{
	expect("default", quickwit, "a " FORTY " " FORTY FORTY FORTY FORTY FORTY FORTY FORTY " b",
	       "a@0 " FORTY "@1? b@3 ");
	expect("default", first_quickwit, "a " FORTY " b", "a@0 b@2 ");
	expect("lowercase", quickwit, "A É", "a é@0 ");
	expect("chinese_compatible", quickwit, "Hi你好, かな1", "hi@0 你@1 好@2 かな1@3 ");
	expect("source_code_default", quickwit, "RPCResult2 PigCafé_TPig AB fa63",
	       "rpc@0 result@1 2@2 pig@3 cafe@4 t@5 pig@6 ab@7 fa@8 63@9 ");
	expect("source_code_with_hex", quickwit, "fa63-0FB9 fa6 Fa63 getFA63 12",
	       "fa63@0 0fb9@1 fa@2 6@3 fa@4 63@5 get@6 fa@7 63@8 12@9 ");
	expect("unicode_segmenter", quickwit, "Can't jump 32.3 (feet), a_b 你好",
	       "can't@0 jump@1 32.3@2 feet@3 a_b@4 你@5 好@6 ");
	struct ffs_chain chain;
	CHECK(ffs_analyzers_find(NULL, "lowercase", older, &chain) == FFS_MEANS_NOTHING);
}

static void test_only_the_user_names_files_and_commands(void)
{
	static const char *const texts[] = { "exec:true", "raw+stop:@/dev/null", "raw+compound:@/dev/null" };
	for (size_t i = 0; i < FFS_COUNT(texts); i++) {
		struct ffs_error err = { 0 };
		struct ffs_chain chain;
		CHECK(!ffs_chain_read(&chain, texts[i], &err) && strstr(err.message, "only --analyzer"));
	}
}

int main(void)
{
	test_every_offset();
	test_random_texts_have_the_same_tokens_on_both_paths();
	test_characters_are_read_as_libunistring_does();
	test_tantivy();
	test_quickwit();
	test_only_the_user_names_files_and_commands();
	return 0;
}
