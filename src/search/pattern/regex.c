/* Judges terms with PCRE2, whose partial matching tells whether a start can still grow into a term that fits.
 */
#include "search/pattern/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <unistr.h>

#define MATCH_OPTIONS (PCRE2_PARTIAL_SOFT | PCRE2_NO_UTF_CHECK)
/* Backtracking is fastest. A term that takes more steps than these goes to the automaton. */
#define STEPS_PER_TERM 500
#define STEPS_PER_BYTE 8
#define BACKTRACKING_KIB 1024
/* The automaton compares its live states with one another at each character. */
#define FEWEST_STATES 16
#define MOST_STATES 1024
#define COMPARISONS_PER_WALK (UINT64_C(1) << 31)
/* PCRE2 keeps two lists of states of three numbers each. */
#define WORKSPACE_INTS(states) (2 + 6 * (states))

static pcre2_code *compile(struct ffs_bytes source, pcre2_compile_context *context, struct ffs_error *err)
{
	int cause;
	PCRE2_SIZE offset;
	PCRE2_UCHAR message[128];
	pcre2_set_newline(context, PCRE2_NEWLINE_LF);
	pcre2_code *regex =
		pcre2_compile(source.data, source.len, PCRE2_UTF | PCRE2_ANCHORED | PCRE2_NO_AUTO_CAPTURE,
			      &cause, &offset, context);
	if (regex) {
		/* Where the system forbids this, PCRE2 interprets the pattern. */
		pcre2_jit_compile(regex, PCRE2_JIT_PARTIAL_SOFT);
	} else if (cause == PCRE2_ERROR_HEAP_FAILED) {
		ffs_error_set(err, FFS_NOMEM, "out of memory");
	} else {
		pcre2_get_error_message(cause, message, sizeof(message));
		ffs_error_set(err, FFS_INVALID, "in the regular expression: %s", (const char *)message);
	}
	return regex;
}

pcre2_code *ffs_regex_compile(struct ffs_bytes text, struct ffs_error *err)
{
	if (text.len > FFS_MAX_REGEX_BYTES) {
		ffs_error_set(err, FFS_INVALID, "a regular expression has at most %d bytes",
			      FFS_MAX_REGEX_BYTES);
		return NULL;
	}
	struct ffs_buffer source = { 0 };
	pcre2_compile_context *context = pcre2_compile_context_create(NULL);
	pcre2_code *regex = NULL;
	if ((context || ffs_fail_nomem(err)) && ffs_regex_translate(text, &source, err))
		regex = compile(ffs_buffer_bytes(&source), context, err);
	pcre2_compile_context_free(context);
	ffs_buffer_free(&source);
	return regex;
}

void ffs_regex_free(pcre2_code *regex)
{
	pcre2_code_free(regex);
}

bool ffs_regex_start(struct ffs_regex_run *run, const pcre2_code *regex, struct ffs_error *err)
{
	*run = (struct ffs_regex_run){ .regex = regex,
				       .match = pcre2_match_data_create(1, NULL),
				       .context = pcre2_match_context_create(NULL),
				       .comparisons_left = COMPARISONS_PER_WALK };
	if (!run->match || !run->context)
		return ffs_fail_nomem(err);
	pcre2_set_heap_limit(run->context, BACKTRACKING_KIB);
	return true;
}

void ffs_regex_end(struct ffs_regex_run *run)
{
	pcre2_match_data_free(run->match);
	pcre2_match_context_free(run->context);
}

/* PCRE2 does not tell how many states it used, so it gets room for a few, and more if those run out. */
static int run_automaton(struct ffs_regex_run *run, struct ffs_bytes text)
{
	int workspace[WORKSPACE_INTS(MOST_STATES)], result = PCRE2_ERROR_DFA_WSSIZE;
	for (size_t states = FEWEST_STATES; states <= MOST_STATES && result == PCRE2_ERROR_DFA_WSSIZE;
	     states *= 2) {
		uint64_t comparisons = (uint64_t)(text.len + 1) * states * states;
		if (comparisons > run->comparisons_left)
			break;
		run->comparisons_left -= comparisons;
		result = pcre2_dfa_match(run->regex, text.data, text.len, 0, MATCH_OPTIONS, run->match, NULL,
					 workspace, WORKSPACE_INTS(states));
	}
	return result;
}

static int match(struct ffs_regex_run *run, struct ffs_bytes text, struct ffs_error *err)
{
	if (!text.len)
		text = ffs_bytes_of("");
	pcre2_set_match_limit(run->context, (uint32_t)(STEPS_PER_TERM + STEPS_PER_BYTE * text.len));
	int result = pcre2_match(run->regex, text.data, text.len, 0, MATCH_OPTIONS, run->match, run->context);
	if (result < PCRE2_ERROR_PARTIAL)
		result = run_automaton(run, text);
	if (result == PCRE2_ERROR_NOMEMORY)
		ffs_error_set(err, FFS_NOMEM, "out of memory");
	else if (result < PCRE2_ERROR_PARTIAL)
		ffs_error_set(
			err, FFS_INVALID,
			"the regular expression costs too much; avoid a repetition inside or beside another");
	return result;
}

/* The end of the character that holds the byte at `at`. */
static size_t character_end(struct ffs_bytes term, size_t at)
{
	for (at++; at < term.len && (term.data[at] & 0xc0) == 0x80;)
		at++;
	return at;
}

struct ffs_verdict ffs_regex_judge(struct ffs_regex_run *run, struct ffs_bytes term, struct ffs_error *err)
{
	if (term.len && u8_check(term.data, term.len))
		return (struct ffs_verdict){ 0 };
	int result = match(run, term, err);
	if (result != PCRE2_ERROR_NOMATCH || !term.len)
		return (struct ffs_verdict){ .fits = result >= 0 };
	size_t low = 0, high = term.len - 1;
	while (low < high && ffs_ok(err)) {
		size_t middle = (low + high) / 2;
		if (match(run, ffs_bytes_at(term.data, character_end(term, middle)), err) ==
		    PCRE2_ERROR_NOMATCH)
			high = middle;
		else
			low = middle + 1;
	}
	return (struct ffs_verdict){ .dead_end = character_end(term, high) };
}
