/*
 * Parses one JSON object into a record's nodes.
 *
 * object := '{', [string, ':', value, (',', string, ':', value)...], '}'
 * array  := '[', [value, (',', value)...], ']'
 * value  := object | array | string | number | true | false | null | NaN | Infinity | -Infinity
 */
#include "ingest/formats/json_record.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistr.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "codec/simd/kernels.h"
#include "format/store/document.h"

#define FEW_NODES 8
/* A string of up to this many bytes is not worth the call of a kernel. */
#define SHORT_TEXT 24

static enum ffs_step cut_short(struct ffs_scan *scan)
{
	return scan->final ? ffs_scan_fail(scan, FFS_INVALID, "the JSON is cut short") : FFS_STEP_MORE;
}

static __attribute__((cold)) enum ffs_step unexpected(struct ffs_scan *scan, const char *expected)
{
	size_t len = 0;
	while (scan->at + len < scan->end && scan->at[len] != '\n' && scan->at[len] != '\r')
		len++;
	return ffs_scan_fail(scan, FFS_INVALID, "bad JSON: expected %s, found %s", expected,
			     len ? ffs_excerpt(ffs_bytes_at(scan->at, len)).text : "the end of the line");
}

/* False at the end of the text. */
FFS_INLINE bool skip_space(struct ffs_scan *scan)
{
	while (scan->at < scan->end) {
		uint8_t byte = *scan->at;
		if (byte > ' ')
			return true;
		if (byte == ' ' || byte == '\t')
			scan->at++;
		else if (byte != '\n' && byte != '\r')
			return true;
		else if (ffs_scan_line_end(scan) == FFS_STEP_MORE)
			break;
	}
	return false;
}

/* The first quote, backslash or control byte, or the end. It may overwrite the unused spare room. */
FFS_INLINE const uint8_t *plain_text_end(const struct ffs_scan *scan, const uint8_t *at)
{
	size_t len = 0;
	if (scan->end - at >= SHORT_TEXT) {
#pragma GCC unroll 3
		for (; len < SHORT_TEXT; len += 8) {
			uint64_t word = ffs_load_u64(at + len);
			/* Flipping bit 1 moves the quote to 0x20, just above the control bytes. */
			uint64_t low = (word ^ FFS_EACH_BYTE(2)) - FFS_EACH_BYTE(0x21);
			uint64_t backslash = (word ^ FFS_EACH_BYTE('\\')) - FFS_EACH_BYTE(1);
			uint64_t found = (low | backslash) & ~word & FFS_EACH_BYTE(0x80);
			if (found)
				return at + len + (unsigned)__builtin_ctzll(found) / 8;
		}
	}
	at += len;
	return at + ffs_kernels()->json_copy_utf8(ffs_bytes_at(at, (size_t)(scan->end - at)), scan->spare);
}

/* Many programs spell every character beyond ASCII as \uXXXX. Takes a run of those that need no second half.
 */
static void read_escaped_letters(struct ffs_scan *scan)
{
	const uint8_t *at = scan->at, *end = scan->end;
	uint8_t *out = scan->spare;
	for (; end - at >= 6 && at[0] == '\\' && at[1] == 'u'; at += 6) {
		uint32_t c = ffs_hex_number(at + 2);
		if (c < 0x80 || c > 0xffff || c >> 11 == 0xd800 >> 11)
			break;
		if (c < 0x800) {
			*out++ = (uint8_t)(0xc0 | c >> 6);
		} else {
			*out++ = (uint8_t)(0xe0 | c >> 12);
			*out++ = (uint8_t)(0x80 | (c >> 6 & 0x3f));
		}
		*out++ = (uint8_t)(0x80 | (c & 0x3f));
	}
	scan->at = at;
	scan->spare = out;
}

/* \uXXXX */
static enum ffs_step read_code_unit(struct ffs_scan *scan, uint32_t *unit)
{
	*unit = 0;
	for (int i = 0; i < 6; i++) {
		if (scan->at + i == scan->end)
			return cut_short(scan);
		uint8_t byte = scan->at[i];
		if (i < 2 ? byte != (uint8_t) "\\u"[i] : !isxdigit(byte))
			return unexpected(scan, i < 2 ? "the second half of a surrogate pair"
						      : "\\u and four hex digits");
	}
	*unit = ffs_hex_number(scan->at + 2);
	scan->at += 6;
	return FFS_STEP_DONE;
}

static enum ffs_step read_escape(struct ffs_scan *scan)
{
	static const uint8_t meanings[256] = { ['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
					       ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t' };
	const uint8_t *start = scan->at;
	if (scan->end - start < 2)
		return cut_short(scan);
	if (start[1] != 'u') {
		if (!meanings[start[1]])
			return unexpected(scan, "a known escape");
		*scan->spare++ = meanings[start[1]];
		scan->at += 2;
		return FFS_STEP_DONE;
	}
	read_escaped_letters(scan);
	if (scan->at > start)
		return FFS_STEP_DONE;
	uint32_t character, low;
	enum ffs_step step = read_code_unit(scan, &character);
	if (step == FFS_STEP_DONE && character >> 10 == 0xd800 >> 10) {
		step = read_code_unit(scan, &low);
		if (low >> 10 == 0xdc00 >> 10)
			character = 0x10000 + ((character & 0x3ff) << 10 | (low & 0x3ff));
	}
	if (step != FFS_STEP_DONE)
		return step;
	int len = u8_uctomb(scan->spare, character, 4);
	if (len < 0) {
		scan->at = start;
		return unexpected(scan, "a whole surrogate pair");
	}
	scan->spare += len;
	return FFS_STEP_DONE;
}

static enum ffs_step read_escaped_string(struct ffs_scan *scan, struct ffs_bytes *text)
{
	const struct ffs_kernels *kernels = ffs_kernels();
	uint8_t *start = scan->spare;
	for (;;) {
		size_t plain = kernels->json_copy_utf8(ffs_scan_rest(scan), scan->spare);
		const uint8_t *stop = scan->at += plain;
		scan->spare += plain;
		if (stop == scan->end)
			return cut_short(scan);
		if (*stop == '"')
			break;
		enum ffs_step step =
			*stop == '\\' ? read_escape(scan) : unexpected(scan, "a closing quote or an escape");
		if (step != FFS_STEP_DONE)
			return step;
	}
	scan->at++;
	*text = ffs_bytes_at(start, (size_t)(scan->spare - start));
	return FFS_STEP_DONE;
}

/*
 * The take_ functions are for the usual spelling of a token, and keep their place in a register. They return
 * where it ends, before the end of the text; or NULL, and leave it to a read_ function, which knows all
 * cases.
 */
FFS_INLINE const uint8_t *take_string(const struct ffs_scan *scan, const uint8_t *quote,
				      struct ffs_bytes *text)
{
	const uint8_t *stop = plain_text_end(scan, quote + 1);
	*text = ffs_bytes_at(quote + 1, (size_t)(stop - quote) - 1);
	return scan->end - stop > 1 && *stop == '"' ? stop + 1 : NULL;
}

FFS_INLINE const uint8_t *take_digits(const uint8_t *at, const uint8_t *end)
{
	const uint8_t *start = at;
	for (; end - at >= 8; at += 8) {
		uint64_t others = ffs_other_than_digits(ffs_load_u64(at));
		if (others) {
			at += (unsigned)__builtin_ctzll(others) / 8;
			return at > start ? at : NULL;
		}
	}
	while (at < end && *at - (unsigned)'0' <= 9)
		at++;
	return at > start && at < end ? at : NULL;
}

static inline bool ends_word(uint8_t byte)
{
	return byte == ',' || (byte | 0x20) == '}' || byte <= ' ';
}

/* It takes every number. */
FFS_INLINE const uint8_t *take_number(const uint8_t *start, const uint8_t *end, struct ffs_bytes *text)
{
	const uint8_t *first = start + (*start == '-'), *at = take_digits(first, end);
	if (!at || ((*first == '0') & (at > first + 1)))
		return NULL;
	if (*at == '.')
		at = take_digits(at + 1, end);
	if (at && (*at | 0x20) == 'e')
		at = take_digits(at + 1 + (end - at > 1 && (at[1] == '+' || at[1] == '-')), end);
	if (!at || !ends_word(*at))
		return NULL;
	*text = ffs_bytes_at(start, (size_t)(at - start));
	return at;
}

/* With its colon. One space may come before it. */
FFS_INLINE const uint8_t *take_key(const struct ffs_scan *scan, const uint8_t *at, struct ffs_bytes *key)
{
	if (scan->end - at < 2 || (*at != '"' && (*at != ' ' || *++at != '"')))
		return NULL;
	at = take_string(scan, at, key);
	return at && *at == ':' ? at + 1 : NULL;
}

static enum ffs_step read_string(struct ffs_scan *scan, struct ffs_bytes *text)
{
	const uint8_t *next = take_string(scan, scan->at, text);
	scan->at = next ? next : scan->at + 1;
	return next ? FFS_STEP_DONE : read_escaped_string(scan, text);
}

/* A number or a literal. Python writes NaN and Infinity bare. */
static enum ffs_step read_word(struct ffs_scan *scan, enum ffs_node_kind *kind, struct ffs_bytes *word)
{
	static const struct {
		char text[10];
		uint8_t len;
		enum ffs_node_kind kind;
	} literals[] = { { "true", 4, FFS_NODE_BOOL },       { "false", 5, FFS_NODE_BOOL },
			 { "null", 4, FFS_NODE_NULL },       { "NaN", 3, FFS_NODE_NUMBER },
			 { "Infinity", 8, FFS_NODE_NUMBER }, { "-Infinity", 9, FFS_NODE_NUMBER } };
	const uint8_t *stop = scan->at;
	while (stop < scan->end && !ends_word(*stop))
		stop++;
	if (stop == scan->end)
		return cut_short(scan);
	*word = ffs_bytes_at(scan->at, (size_t)(stop - scan->at));
	size_t i = 0;
	while (i < FFS_COUNT(literals) &&
	       !ffs_bytes_equal(*word, ffs_bytes_at(literals[i].text, literals[i].len)))
		i++;
	if (i == FFS_COUNT(literals) && !take_number(scan->at, scan->end, word))
		return unexpected(scan, "a value");
	*kind = i < FFS_COUNT(literals) ? literals[i].kind : FFS_NODE_NUMBER;
	scan->at = stop;
	return FFS_STEP_DONE;
}

static bool repeats(const struct ffs_input_node *nodes, size_t count)
{
	for (size_t i = 0; i < count; i += nodes[i].span)
		for (size_t later = i + nodes[i].span; later < count; later += nodes[later].span)
			if (ffs_bytes_equal(nodes[i].key, nodes[later].key))
				return true;
	return false;
}

/* False if no two of the members in `nodes` can have one key. */
static bool may_repeat(const struct ffs_input_node *nodes, size_t count)
{
	if (count <= FEW_NODES)
		return repeats(nodes, count);
	uint64_t seen[64] = { 0 };
	for (size_t i = 0; i < count; i += nodes[i].span) {
		uint64_t hash = XXH3_64bits(nodes[i].key.data, nodes[i].key.len);
		uint64_t *word = &seen[hash % FFS_COUNT(seen)], bit = UINT64_C(1) << (hash >> 58);
		if (*word & bit)
			return true;
		*word |= bit;
	}
	return false;
}

static int compare_members(const void *a, const void *b)
{
	const struct ffs_input_node *one = *(struct ffs_input_node *const *)a,
				    *other = *(struct ffs_input_node *const *)b;
	int order = ffs_bytes_compare(one->key, other->key);
	return order ? order : (one > other) - (one < other);
}

/* Of the members that share a key, tantivy keeps the last. They are the record's nodes from `first` on. */
static enum ffs_step shadow_repeats(struct ffs_scan *scan, size_t first, uint32_t *members)
{
	size_t count = ffs_record_count(scan->record) - first, found = 0;
	if (*members < 2)
		return FFS_STEP_DONE;
	struct ffs_input_node *nodes = FFS_ITEMS(&scan->record->nodes, struct ffs_input_node) + first;
	if (!may_repeat(nodes, count))
		return FFS_STEP_DONE;
	struct ffs_input_node **sorted = ffs_alloc(*members, sizeof(struct ffs_input_node *), scan->err);
	/* Some callers take a failure to mean that the text is not JSON, and look here for this cause. */
	scan->record->nodes.failed |= !sorted;
	if (!sorted)
		return FFS_STEP_FAILED;
	for (size_t i = 0; i < count; i += nodes[i].span)
		sorted[found++] = &nodes[i];
	qsort(sorted, found, sizeof(struct ffs_input_node *), compare_members);
	for (size_t i = 1; i < found; i++) {
		sorted[i - 1]->shadowed = ffs_bytes_equal(sorted[i - 1]->key, sorted[i]->key);
		*members -= sorted[i - 1]->shadowed;
		scan->tally.shadowed_keys += sorted[i - 1]->shadowed;
	}
	free(sorted);
	return FFS_STEP_DONE;
}

static enum ffs_step read_members(struct ffs_scan *scan, unsigned depth, uint32_t *members);

static enum ffs_step read_container(struct ffs_scan *scan, struct ffs_bytes key, unsigned depth)
{
	size_t index = ffs_record_count(scan->record);
	const uint8_t *start = scan->at;
	uint32_t members;
	if (depth >= FFS_MAX_NESTING)
		return ffs_scan_fail(scan, FFS_LIMIT, "the nesting is over the limit of %d levels",
				     FFS_MAX_NESTING);
	if (!ffs_scan_add(scan, key, *start == '{' ? FFS_NODE_OBJECT : FFS_NODE_ARRAY,
			  ffs_bytes_at(start, 0)))
		return FFS_STEP_FAILED;
	enum ffs_step step = read_members(scan, depth + 1, &members);
	if (step == FFS_STEP_DONE && *start == '{')
		step = shadow_repeats(scan, index + 1, &members);
	struct ffs_input_node *node = FFS_ITEMS(&scan->record->nodes, struct ffs_input_node) + index;
	node->text.len = (size_t)(scan->at - start);
	node->members = members;
	node->span = (uint32_t)(ffs_record_count(scan->record) - index);
	return step;
}

static enum ffs_step read_value(struct ffs_scan *scan, struct ffs_bytes key, unsigned depth)
{
	enum ffs_node_kind kind = FFS_NODE_STRING;
	struct ffs_bytes text;
	if (*scan->at == '{' || *scan->at == '[')
		return read_container(scan, key, depth);
	enum ffs_step step = *scan->at == '"' ? read_string(scan, &text) : read_word(scan, &kind, &text);
	return step != FFS_STEP_DONE || ffs_scan_add(scan, key, kind, text) ? step : FFS_STEP_FAILED;
}

/* Moves to the next token, which must be `one` or `other`. A fault is on the line of the token before. */
static enum ffs_step expect(struct ffs_scan *scan, uint8_t one, uint8_t other, const char *expected)
{
	const uint8_t *from = scan->at;
	uint64_t line = scan->line;
	bool found = skip_space(scan);
	if (found && (*scan->at == one || *scan->at == other))
		return FFS_STEP_DONE;
	if (scan->line != line && (!found || *scan->at == '{')) {
		scan->at = from;
		scan->line = line;
	}
	return found ? unexpected(scan, expected) : cut_short(scan);
}

static enum ffs_step read_key(struct ffs_scan *scan, struct ffs_bytes *key)
{
	enum ffs_step step = expect(scan, '"', '"', "a key in double quotes");
	if (step == FFS_STEP_DONE)
		step = read_string(scan, key);
	if (step == FFS_STEP_DONE)
		step = expect(scan, ':', ':', "a colon");
	scan->at += step == FFS_STEP_DONE;
	return step;
}

/* Adds the value at `*place`, and moves that and the scan past it. */
FFS_INLINE enum ffs_step read_member(struct ffs_scan *scan, const uint8_t **place, struct ffs_bytes key,
				     unsigned depth)
{
	const uint8_t *at = *place, *next = NULL;
	struct ffs_bytes text;
	if (scan->end - at > 1) {
		if (*at == ' ')
			at++;
		next = *at == '"' ? take_string(scan, at, &text) : take_number(at, scan->end, &text);
	}
	if (next) {
		scan->at = *place = next;
		return ffs_scan_add(scan, key, *at == '"' ? FFS_NODE_STRING : FFS_NODE_NUMBER, text)
			       ? FFS_STEP_DONE
			       : FFS_STEP_FAILED;
	}
	scan->at = at;
	enum ffs_step step = skip_space(scan) ? read_value(scan, key, depth) : cut_short(scan);
	*place = scan->at;
	return step;
}

/* From the opening bracket of an array or object to past its closing one. */
static enum ffs_step read_members(struct ffs_scan *scan, unsigned depth, uint32_t *members)
{
	bool object = *scan->at++ == '{';
	uint8_t close = object ? '}' : ']';
	*members = 0;
	if (skip_space(scan) && *scan->at == close) {
		scan->at++;
		return FFS_STEP_DONE;
	}
	for (const uint8_t *at = scan->at;; scan->at = ++at) {
		struct ffs_bytes key = { 0 };
		enum ffs_step step = FFS_STEP_DONE;
		at = object ? take_key(scan, at, &key) : at;
		if (!at) {
			struct ffs_bytes other_key = { 0 };
			step = read_key(scan, &other_key);
			key = other_key;
			at = scan->at;
		}
		if (step == FFS_STEP_DONE)
			step = read_member(scan, &at, key, depth);
		if (step == FFS_STEP_DONE && (at == scan->end || (*at != ',' && *at != close))) {
			step = expect(scan, ',', close, object ? "a comma or }" : "a comma or ]");
			at = scan->at;
		}
		if (step != FFS_STEP_DONE)
			return step;
		++*members;
		if (*at == close) {
			scan->at = at + 1;
			return FFS_STEP_DONE;
		}
	}
}

enum ffs_step ffs_json_find_token(struct ffs_scan *scan, bool may_end)
{
	if (skip_space(scan))
		return FFS_STEP_DONE;
	return may_end && scan->final ? FFS_STEP_END : cut_short(scan);
}

enum ffs_step ffs_json_unexpected(struct ffs_scan *scan, const char *expected)
{
	return unexpected(scan, expected);
}

enum ffs_step ffs_json_read_key(struct ffs_scan *scan, struct ffs_bytes *key)
{
	enum ffs_step step = read_key(scan, key);
	return step == FFS_STEP_DONE ? ffs_json_find_token(scan, false) : step;
}

enum ffs_step ffs_json_read_value(struct ffs_scan *scan)
{
	return read_value(scan, ffs_bytes_of(""), 1);
}

enum ffs_step ffs_json_read_record(struct ffs_scan *scan)
{
	uint32_t members;
	ffs_scan_start_record(scan);
	return *scan->at == '{' ? read_members(scan, 1, &members) : unexpected(scan, "an object");
}

bool ffs_json_whole_record(struct ffs_bytes text, struct ffs_input_record *record, uint8_t **spare)
{
	struct ffs_error ignored = { 0 };
	struct ffs_scan scan = { .at = text.data,
				 .end = text.data + text.len,
				 .final = true,
				 .spare = *spare,
				 .record = record,
				 .err = &ignored };
	uint32_t members;
	record->nodes.len = 0;
	bool whole = skip_space(&scan) && *scan.at == '{' &&
		     read_members(&scan, 1, &members) == FFS_STEP_DONE && !skip_space(&scan) &&
		     shadow_repeats(&scan, 0, &members) == FFS_STEP_DONE;
	*spare = scan.spare;
	return whole;
}
