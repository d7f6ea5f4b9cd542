/* Makes columns from the named groups of a PCRE2 expression. A line that does not match continues a record.
 */
#include "ingest/formats/logs/line_pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <inttypes.h>
#include <pcre2.h>
#include <stdlib.h>

#define HEAP_LIMIT_KIB (64 << 10)

struct ffs_line_pattern {
	pcre2_code *code;
	pcre2_match_context *limits;
	pcre2_match_data *first,
		*other; /* the groups in a record's first line, and in whatever was tried since */
	uint32_t groups;
	const char **names; /* of each group from 0, or NULL */
};

static bool fail_with(struct ffs_error *err, enum ffs_status status, const char *subject, int code)
{
	PCRE2_UCHAR cause[256];
	pcre2_get_error_message(code, cause, sizeof(cause));
	if (code == PCRE2_ERROR_NOMEMORY || code == PCRE2_ERROR_HEAP_FAILED)
		return ffs_fail_nomem(err);
	return ffs_fail(err, status, "%s: %s", subject, cause);
}

static bool list_names(struct ffs_line_pattern *pattern, struct ffs_error *err)
{
	uint32_t count, size;
	PCRE2_SPTR entry;
	pcre2_pattern_info(pattern->code, PCRE2_INFO_CAPTURECOUNT, &pattern->groups);
	pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMECOUNT, &count);
	pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMEENTRYSIZE, &size);
	pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMETABLE, &entry);
	if (!count)
		return ffs_fail(err, FFS_INVALID, "the pattern has no named group, such as (?<level>\\w+)");
	pattern->names = ffs_alloc(++pattern->groups, sizeof(*pattern->names), err);
	for (; pattern->names && count; count--, entry += size) {
		const char *name = (const char *)entry + 2;
		pattern->names[entry[0] << 8 | entry[1]] = strcmp(name, "line") == 0 ? "line_2" : name;
	}
	return pattern->names != NULL;
}

static bool prepare(struct ffs_line_pattern *pattern, const char *expression, struct ffs_error *err)
{
	int code;
	PCRE2_SIZE offset;
	pattern->code =
		pcre2_compile((PCRE2_SPTR)expression, PCRE2_ZERO_TERMINATED,
			      PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_DOTALL, &code, &offset, NULL);
	if (!pattern->code) {
		fail_with(err, FFS_INVALID, "bad pattern", code);
		ffs_error_prefix(err, "byte %zu of %s", offset, ffs_excerpt(ffs_bytes_of(expression)).text);
		return false;
	}
	/* Where this fails, the expression is interpreted. */
	pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE);
	pattern->limits = pcre2_match_context_create(NULL);
	pattern->first = pcre2_match_data_create_from_pattern(pattern->code, NULL);
	pattern->other = pcre2_match_data_create_from_pattern(pattern->code, NULL);
	if (!pattern->limits || !pattern->first || !pattern->other)
		return ffs_fail_nomem(err);
	pcre2_set_heap_limit(pattern->limits, HEAP_LIMIT_KIB);
	return list_names(pattern, err);
}

struct ffs_line_pattern *ffs_line_pattern_new(const char *expression, struct ffs_error *err)
{
	struct ffs_line_pattern *pattern = ffs_alloc(1, sizeof(*pattern), err);
	if (!pattern || prepare(pattern, expression, err))
		return pattern;
	ffs_line_pattern_free(pattern);
	return NULL;
}

void ffs_line_pattern_free(struct ffs_line_pattern *pattern)
{
	if (!pattern)
		return;
	pcre2_match_data_free(pattern->first);
	pcre2_match_data_free(pattern->other);
	pcre2_match_context_free(pattern->limits);
	pcre2_code_free(pattern->code);
	free(pattern->names);
	free(pattern);
}

static int match(const struct ffs_line_pattern *pattern, struct ffs_bytes text, pcre2_match_data *groups)
{
	int result = pcre2_match(pattern->code, text.data, text.len, 0, 0, groups, pattern->limits);
	if (result == PCRE2_ERROR_JIT_STACKLIMIT)
		result = pcre2_match(pattern->code, text.data, text.len, 0, PCRE2_NO_JIT, groups,
				     pattern->limits);
	return result;
}

/* `line` is the one that the scan has just passed. */
static bool matches(const struct ffs_line_pattern *pattern, struct ffs_scan *scan, struct ffs_bytes line,
		    pcre2_match_data *groups)
{
	int result = match(pattern, line, groups);
	if (result >= 0 || result == PCRE2_ERROR_NOMATCH)
		return result >= 0;
	fail_with(scan->err, FFS_LIMIT, "the pattern backtracks too much", result);
	ffs_error_prefix(scan->err, "line %" PRIu64, scan->line - 1);
	return false;
}

/* Widens `text` over the lines up to the next that matches. */
static enum ffs_step take_continuation(struct ffs_line_pattern *pattern, struct ffs_scan *scan,
				       uint8_t terminator, struct ffs_bytes *text)
{
	struct ffs_input_record next = { 0 };
	struct ffs_scan ahead = *scan;
	struct ffs_bytes line;
	enum ffs_step step;
	ahead.record = &next;
	while ((step = ffs_next_line(&ahead, terminator, &line)) == FFS_STEP_DONE &&
	       !matches(pattern, &ahead, line, pattern->other) && ffs_ok(scan->err)) {
		text->len = (size_t)(line.data + line.len - text->data);
		scan->at = ahead.at;
		scan->line = ahead.line;
	}
	return !ffs_ok(scan->err) ? FFS_STEP_FAILED : step == FFS_STEP_END ? FFS_STEP_DONE : step;
}

static struct ffs_bytes with_plain_line_ends(struct ffs_scan *scan, struct ffs_bytes text)
{
	if (!memchr(text.data, '\r', text.len))
		return text;
	uint8_t *start = scan->spare;
	for (size_t i = 0; i < text.len; i++)
		if (text.data[i] != '\r' || i + 1 == text.len || text.data[i + 1] != '\n')
			*scan->spare++ = text.data[i];
	return ffs_bytes_at(start, (size_t)(scan->spare - start));
}

/* The groups in all the record's lines, if they only add to what ended the first; else those in the first. */
static const PCRE2_SIZE *find_groups(struct ffs_line_pattern *pattern, struct ffs_bytes text,
				     size_t first_len)
{
	const PCRE2_SIZE *first = pcre2_get_ovector_pointer(pattern->first),
			 *all = pcre2_get_ovector_pointer(pattern->other);
	if (text.len == first_len || match(pattern, text, pattern->other) < 0)
		return first;
	for (size_t i = 0; i < 2 * (size_t)pattern->groups; i++)
		if (all[i] != first[i] && (i % 2 == 0 || first[i] != first_len))
			return first;
	return all;
}

enum ffs_step ffs_line_pattern_read(struct ffs_line_pattern *pattern, struct ffs_scan *scan,
				    uint8_t terminator, struct ffs_bytes first, bool *matched)
{
	struct ffs_bytes text = first;
	*matched = matches(pattern, scan, first, pattern->first);
	enum ffs_step step = *matched ? take_continuation(pattern, scan, terminator, &text) : FFS_STEP_DONE;
	if (step != FFS_STEP_DONE)
		return step;
	if (text.len > first.len)
		text = with_plain_line_ends(scan, text);
	ffs_scan_add(scan, ffs_bytes_of("line"), FFS_NODE_STRING, text);
	const PCRE2_SIZE *groups = *matched ? find_groups(pattern, text, first.len) : NULL;
	for (size_t i = 1; groups && i < pattern->groups; i++) {
		size_t start = groups[2 * i], end = groups[2 * i + 1];
		if (pattern->names[i] && start != PCRE2_UNSET && end > start)
			ffs_scan_add(scan, ffs_bytes_of(pattern->names[i]), FFS_NODE_CELL,
				     ffs_bytes_at(text.data + start, end - start));
	}
	return ffs_ok(scan->err) ? FFS_STEP_DONE : FFS_STEP_FAILED;
}
