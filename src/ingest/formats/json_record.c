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

#include "format/store/document.h"

#define FEW_NODES 8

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

/* The first quote, backslash or control byte, or `end`. */
FFS_INLINE const uint8_t *plain_text_end(const uint8_t *at, const uint8_t *end)
{
	for (; end - at >= 8; at += 8) {
		uint64_t word = ffs_load_u64(at);
		/* Flipping bit 1 moves the quote to 0x20, just above the control bytes. */
		uint64_t low = (word ^ FFS_EACH_BYTE(2)) - FFS_EACH_BYTE(0x21);
		uint64_t backslash = (word ^ FFS_EACH_BYTE('\\')) - FFS_EACH_BYTE(1);
		uint64_t found = (low | backslash) & ~word & FFS_EACH_BYTE(0x80);
		if (found)
			return at + __builtin_ctzll(found) / 8;
	}
	while (at < end && *at >= ' ' && *at != '"' && *at != '\\')
		at++;
	return at;
}

/* Four hex digits as a number, or over 0xffff if they are not that. */
FFS_INLINE uint32_t hex_number(const uint8_t *digits)
{
	/* One more than each digit's value. */
	static const uint8_t values[256] = {
		['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
		12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16
	};
	return (values[digits[0]] - 1U) << 12 | (values[digits[1]] - 1U) << 8 |
	       (values[digits[2]] - 1U) << 4 | (values[digits[3]] - 1U);
}

/* Many programs spell every character beyond ASCII as \uXXXX. Takes a run of those that need no second half.
 */
static void read_escaped_letters(struct ffs_scan *scan)
{
	const uint8_t *at = scan->at, *end = scan->end;
	uint8_t *out = scan->spare;
	for (; end - at >= 6 && at[0] == '\\' && at[1] == 'u'; at += 6) {
		uint32_t c = hex_number(at + 2);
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
	*unit = hex_number(scan->at + 2);
	scan->at += 6;
	return FFS_STEP_DONE;
}

static enum ffs_step read_escape(struct ffs_scan *scan)
{
	static const char letters[8] = "\"\\/bfnrt", meanings[8] = "\"\\/\b\f\n\r\t";
	const uint8_t *start = scan->at;
	if (scan->end - start < 2)
		return cut_short(scan);
	if (start[1] != 'u') {
		const char *letter = memchr(letters, start[1], sizeof(letters));
		if (!letter)
			return unexpected(scan, "a known escape");
		*scan->spare++ = (uint8_t)meanings[letter - letters];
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
	uint8_t *start = scan->spare;
	for (;;) {
		const uint8_t *stop = plain_text_end(scan->at, scan->end);
		scan->spare = mempcpy(scan->spare, scan->at, (size_t)(stop - scan->at));
		scan->at = stop;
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

FFS_INLINE enum ffs_step read_string(struct ffs_scan *scan, struct ffs_bytes *text)
{
	const uint8_t *start = ++scan->at, *stop = plain_text_end(start, scan->end);
	if (stop == scan->end || *stop != '"')
		return read_escaped_string(scan, text);
	*text = ffs_bytes_at(start, (size_t)(stop - start));
	scan->at = stop + 1;
	return FFS_STEP_DONE;
}

static size_t digits_at(struct ffs_bytes word, size_t at)
{
	size_t count = 0;
	while (at + count < word.len && word.data[at + count] - (unsigned)'0' <= 9)
		count++;
	return count;
}

static bool is_number(struct ffs_bytes word)
{
	size_t at = word.len && word.data[0] == '-', digits = digits_at(word, at);
	if (!digits || (digits > 1 && word.data[at] == '0'))
		return false;
	at += digits;
	if (at < word.len && word.data[at] == '.') {
		digits = digits_at(word, ++at);
		at += digits;
	}
	if (digits && at < word.len && (word.data[at] | 0x20) == 'e') {
		at++;
		at += at < word.len && (word.data[at] == '+' || word.data[at] == '-');
		digits = digits_at(word, at);
		at += digits;
	}
	return digits && at == word.len;
}

/* A number or a literal. Python writes NaN and Infinity bare. */
FFS_INLINE enum ffs_step read_word(struct ffs_scan *scan, enum ffs_node_kind *kind, struct ffs_bytes *word)
{
	static const struct {
		const char *text;
		enum ffs_node_kind kind;
	} literals[] = { { "true", FFS_NODE_BOOL },       { "false", FFS_NODE_BOOL },
			 { "null", FFS_NODE_NULL },       { "NaN", FFS_NODE_NUMBER },
			 { "Infinity", FFS_NODE_NUMBER }, { "-Infinity", FFS_NODE_NUMBER } };
	const uint8_t *stop = scan->at;
	while (stop<scan->end && * stop> ' ' && *stop != ',' && (*stop | 0x20) != '}')
		stop++;
	if (stop == scan->end)
		return cut_short(scan);
	*word = ffs_bytes_at(scan->at, (size_t)(stop - scan->at));
	*kind = FFS_NODE_NUMBER;
	bool known = is_number(*word);
	for (size_t i = 0; !known && i < FFS_COUNT(literals); i++) {
		known = ffs_bytes_equal(*word, ffs_bytes_of(literals[i].text));
		*kind = literals[i].kind;
	}
	if (!known)
		return unexpected(scan, "a value");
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

FFS_INLINE enum ffs_step read_value(struct ffs_scan *scan, struct ffs_bytes key, unsigned depth)
{
	enum ffs_node_kind kind = FFS_NODE_STRING;
	struct ffs_bytes text;
	if (*scan->at == '{' || *scan->at == '[')
		return read_container(scan, key, depth);
	enum ffs_step step = *scan->at == '"' ? read_string(scan, &text) : read_word(scan, &kind, &text);
	return step != FFS_STEP_DONE || ffs_scan_add(scan, key, kind, text) ? step : FFS_STEP_FAILED;
}

/* Moves to the next token, which must be `one` or `other`. A fault is on the line of the token before. */
FFS_INLINE enum ffs_step expect(struct ffs_scan *scan, uint8_t one, uint8_t other, const char *expected)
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

FFS_INLINE enum ffs_step read_key(struct ffs_scan *scan, struct ffs_bytes *key)
{
	enum ffs_step step = expect(scan, '"', '"', "a key in double quotes");
	if (step == FFS_STEP_DONE)
		step = read_string(scan, key);
	if (step == FFS_STEP_DONE)
		step = expect(scan, ':', ':', "a colon");
	scan->at += step == FFS_STEP_DONE;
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
	do {
		struct ffs_bytes key = { 0 };
		enum ffs_step step = object ? read_key(scan, &key) : FFS_STEP_DONE;
		if (step == FFS_STEP_DONE)
			step = skip_space(scan) ? read_value(scan, key, depth) : cut_short(scan);
		if (step == FFS_STEP_DONE)
			step = expect(scan, ',', close, object ? "a comma or }" : "a comma or ]");
		if (step != FFS_STEP_DONE)
			return step;
		++*members;
	} while (*scan->at++ == ',');
	return FFS_STEP_DONE;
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
