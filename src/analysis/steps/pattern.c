/* The `regex` tokenizer: a pattern in the syntax of Rust's regex crate, run by PCRE2. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>
#include <unistr.h>

#include "analysis/steps/step.h"

/* The crate's classes, which differ from PCRE2's. */
#define WORD "\\p{Alphabetic}\\p{M}\\p{Nd}\\p{Pc}\\p{Join_Control}"
#define SPACE "\\p{White_Space}"
#define MAX_JIT_STACK (8U << 20)

struct matcher {
	pcre2_code *code;
	pcre2_match_data *match;
	pcre2_match_context *context;
	pcre2_jit_stack *stack;
};

static const struct {
	char letter;
	const char *alone, *in_class;
} escapes[] = {
	{ 'w', "[" WORD "]", WORD },
	{ 'W', "[^" WORD "]", NULL },
	{ 's', SPACE, SPACE },
	{ 'S', "\\P{White_Space}", "\\P{White_Space}" },
	{ 'd', "\\p{Nd}", "\\p{Nd}" },
	{ 'D', "\\P{Nd}", "\\P{Nd}" },
	{ 'v', "\\x0b", "\\x0b" },
	{ 'b', "(?:(?<=[" WORD "])(?![" WORD "])|(?<![" WORD "])(?=[" WORD "]))", NULL },
	{ 'B', "(?:(?<=[" WORD "])(?=[" WORD "])|(?<![" WORD "])(?![" WORD "]))", NULL },
	{ '<', "(?<![" WORD "])(?=[" WORD "])", NULL },
	{ '>', "(?<=[" WORD "])(?![" WORD "])", NULL },
};

static bool starts(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

/* A script such as \p{Han} means its own characters, where PCRE2 would add those that it shares. */
static const char *translate_property(const char *at, struct ffs_buffer *out)
{
	size_t len = strcspn(at + 3, "}");
	struct ffs_buffer trial = { 0 };
	ffs_buffer_printf(&trial, "\\%c{sc:%.*s}", at[1], (int)len, at + 3);
	int problem;
	size_t offset;
	pcre2_code *script = pcre2_compile((PCRE2_SPTR)ffs_buffer_string(&trial), PCRE2_ZERO_TERMINATED,
					   PCRE2_UTF, &problem, &offset, NULL);
	len += strlen("\\p{") + (at[3 + len] == '}');
	ffs_buffer_add_bytes(out,
			     script && at[len - 1] == '}' ? ffs_buffer_bytes(&trial) : ffs_bytes_at(at, len));
	out->failed |= trial.failed || (!script && problem == PCRE2_ERROR_HEAP_FAILED);
	pcre2_code_free(script);
	ffs_buffer_free(&trial);
	return at + len;
}

/* Returns what follows the escape, or NULL if PCRE2 cannot say the same. */
static const char *translate_escape(const char *at, bool in_class, struct ffs_buffer *out)
{
	if (starts(at, "\\b{"))
		return NULL;
	if (starts(at, "\\p{") || starts(at, "\\P{"))
		return translate_property(at, out);
	for (size_t i = 0; i < FFS_COUNT(escapes); i++) {
		const char *text = in_class ? escapes[i].in_class : escapes[i].alone;
		if (escapes[i].letter != at[1])
			continue;
		if (text)
			ffs_buffer_add_string(out, text);
		return text ? at + 2 : NULL;
	}
	if ((at[1] == 'u' || at[1] == 'U') && at[2] == '{') {
		ffs_buffer_add_string(out, "\\x");
		return at + 2;
	}
	if (at[1] == 'u' && strspn(at + 2, "0123456789abcdefABCDEF") >= 4) {
		ffs_buffer_printf(out, "\\x{%.4s}", at + 2);
		return at + 6;
	}
	size_t len = at[1] ? 2 : 1;
	ffs_buffer_add(out, at, len);
	return at + len;
}

/* The length of the next piece of a class that means the same to both, or 0. */
static size_t piece_of_class(const char *at)
{
	if (starts(at, "[:") && strstr(at, ":]"))
		return (size_t)(strstr(at, ":]") - at) + 2;
	return *at != '[' && !starts(at, "&&") && !starts(at, "--") && !starts(at, "~~");
}

static bool translate(const char *at, struct ffs_buffer *out, struct ffs_error *err)
{
	for (bool in_class = false; at && *at;) {
		size_t len = 1;
		if (*at == '\\') {
			at = translate_escape(at, in_class, out);
			continue;
		}
		if (in_class) {
			len = piece_of_class(at);
			in_class = *at != ']';
		} else if (*at == '[') {
			len += at[len] == '^';
			len += at[len] == ']';
			in_class = true;
		}
		ffs_buffer_add(out, at, len);
		at = len ? at + len : NULL;
	}
	ffs_buffer_string(out);
	return ffs_buffer_ok(out, err) &&
	       (at || ffs_fail(err, FFS_INVALID,
			       "fastfs takes no \\b{...}, and inside [...] no \\W, [...], &&, -- or ~~"));
}

static bool fail_with(int problem, enum ffs_status status, struct ffs_error *err)
{
	uint8_t cause[200];
	pcre2_get_error_message(problem, cause, sizeof(cause));
	if (problem == PCRE2_ERROR_HEAP_FAILED || problem == PCRE2_ERROR_NOMEMORY)
		return ffs_fail_nomem(err);
	return ffs_fail(err, status, "the analyzer's pattern: %s", (const char *)cause);
}

static pcre2_code *compile(const char *pattern, struct ffs_error *err)
{
	struct ffs_buffer text = { 0 };
	pcre2_code *code = NULL;
	int problem;
	size_t offset;
	if (translate(pattern, &text, err)) {
		code = pcre2_compile(text.data, text.len,
				     PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_ALT_CIRCUMFLEX |
					     PCRE2_NEVER_BACKSLASH_C,
				     &problem, &offset, NULL);
		if (!code)
			fail_with(problem, FFS_INVALID, err);
	}
	ffs_buffer_free(&text);
	return code;
}

bool ffs_pattern_read(struct ffs_step *step, const char *argument, struct ffs_error *err)
{
	(void)step;
	pcre2_code_free(compile(argument, err));
	return ffs_ok(err);
}

bool ffs_pattern_open(struct ffs_stage *stage, const struct ffs_chain *chain, struct ffs_error *err)
{
	(void)chain;
	struct matcher *m = stage->state = ffs_alloc(1, sizeof(*m), err);
	if (!m || !ffs_step_argument(stage->step, &stage->text, err))
		return false;
	m->code = compile(ffs_buffer_string(&stage->text), err);
	m->match = pcre2_match_data_create(1, NULL);
	m->context = pcre2_match_context_create(NULL);
	if (!m->code || !m->match || !m->context)
		return ffs_fail_nomem(err);
	/* Where the system allows no compiled code, the pattern is interpreted. */
	if (pcre2_jit_compile(m->code, PCRE2_JIT_COMPLETE) == 0)
		m->stack = pcre2_jit_stack_create(32U << 10, MAX_JIT_STACK, NULL);
	pcre2_jit_stack_assign(m->context, NULL, m->stack);
	return true;
}

void ffs_pattern_close(struct ffs_stage *stage)
{
	struct matcher *m = stage->state;
	pcre2_jit_stack_free(m->stack);
	pcre2_match_context_free(m->context);
	pcre2_match_data_free(m->match);
	pcre2_code_free(m->code);
	free(m);
}

/* As in tantivy, each search takes the rest for a text of its own, and an empty match ends the tokens. */
bool ffs_pattern_next(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err)
{
	struct matcher *m = stage->state;
	struct ffs_bytes rest = ffs_bytes_after(t->text, t->at);
	if (!rest.len)
		return false;
	if (!t->at && u8_check(rest.data, rest.len))
		return ffs_fail(err, FFS_INVALID, "the analyzer's pattern needs a text in UTF-8");
	int found = pcre2_match(m->code, rest.data, rest.len, 0, PCRE2_NO_UTF_CHECK, m->match, m->context);
	if (found < 0)
		return found != PCRE2_ERROR_NOMATCH && fail_with(found, FFS_LIMIT, err);
	const size_t *edges = pcre2_get_ovector_pointer(m->match);
	return edges[0] < edges[1] && ffs_give_token(t, t->at + edges[0], t->at + edges[1]);
}
