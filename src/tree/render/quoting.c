/* Quotes and escapes text for CSV, TSV and JSON. */
#include "tree/render/quoting.h"

#include "base/printable.h"
#include "codec/simd/kernels.h"
#include "codec/text/cells.h"

/* Escapes, or copies, the character that starts `text`. Returns its length. */
static size_t add_json_special(struct ffs_buffer *out, struct ffs_bytes text)
{
	static const char raw[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
	uint8_t byte = text.data[0];
	if (byte >= 0x80) {
		size_t len = ffs_utf8_length(text);
		ffs_buffer_add_bytes(out, len ? ffs_bytes_at(text.data, len) : ffs_bytes_of("\xef\xbf\xbd"));
		return len ? len : 1;
	}
	const char *named = memchr(raw, byte, sizeof(raw) - 1);
	if (named)
		ffs_buffer_add(out, (const char[]){ '\\', letters[named - raw] }, 2);
	else
		ffs_buffer_printf(out, "\\u%04x", byte);
	return 1;
}

static void quote_json(struct ffs_buffer *out, struct ffs_bytes text)
{
	const struct ffs_kernels *kernels = ffs_kernels();
	enum { UNCHECKED, SOUND, UNSOUND } utf8 = UNCHECKED;
	ffs_buffer_add_byte(out, '"');
	while (text.len) {
		uint8_t *room = ffs_buffer_reserve(out, text.len);
		if (!room)
			return;
		size_t plain =
			(utf8 == SOUND ? kernels->json_copy_utf8 : kernels->json_copy_plain)(text, room);
		out->len += plain;
		text = ffs_bytes_after(text, plain);
		if (text.len && text.data[0] >= 0x80 && utf8 == UNCHECKED)
			utf8 = kernels->is_utf8(text) ? SOUND : UNSOUND;
		else if (text.len)
			text = ffs_bytes_after(text, add_json_special(out, text));
	}
	ffs_buffer_add_byte(out, '"');
}

FFS_INLINE ffs_sixteen_bytes marks_of(ffs_sixteen_bytes bytes, uint8_t a, uint8_t b)
{
	return (ffs_sixteen_bytes)((bytes == a) | (bytes == b) | (bytes == '\n') | (bytes == '\r'));
}

/* The last 16 bytes, or all of a shorter text, with some of them twice. */
FFS_INLINE ffs_sixteen_bytes tail_of(struct ffs_bytes text)
{
	const uint8_t *end = text.data + text.len;
	uint64_t __attribute__((vector_size(16))) halves = { 0 };
	if (text.len >= 8) {
		halves[0] = ffs_load_u64(end - FFS_MIN(text.len, 16));
		halves[1] = ffs_load_u64(end - 8);
	} else if (text.len >= 4) {
		halves[0] = ffs_load_u32(text.data);
		halves[1] = ffs_load_u32(end - 4);
	} else {
		halves[0] = (uint32_t)(text.data[0] | text.data[text.len / 2] << 8 | end[-1] << 16);
	}
	return (ffs_sixteen_bytes)halves;
}

FFS_INLINE bool any_of(ffs_sixteen_bytes marks)
{
	return ffs_load_u64(&marks) | ffs_load_u64((const uint8_t *)&marks + 8);
}

/* Whether it has either byte or a line end. */
FFS_INLINE bool has_any(struct ffs_bytes text, uint8_t a, uint8_t b)
{
	if (!text.len)
		return false;
	ffs_sixteen_bytes marks = marks_of(tail_of(text), a, b);
	for (size_t at = 0; at + 16 < text.len;) {
		for (size_t end = FFS_MIN(at + 512, text.len - 16); at < end; at += 16)
			marks |= marks_of(ffs_load_sixteen(text.data + at), a, b);
		if (any_of(marks))
			return true;
	}
	return any_of(marks);
}

static void quote_csv(struct ffs_buffer *out, struct ffs_bytes text, bool guard)
{
	if (text.len && !guard && !has_any(text, ',', '"')) {
		ffs_buffer_add_bytes(out, text);
		return;
	}
	ffs_buffer_add(out, "\"'", 1U + guard);
	for (const uint8_t *quote; text.len && (quote = memchr(text.data, '"', text.len));) {
		size_t len = (size_t)(quote - text.data) + 1;
		ffs_buffer_add(out, text.data, len);
		ffs_buffer_add_byte(out, '"');
		text = ffs_bytes_after(text, len);
	}
	ffs_buffer_add_bytes(out, text);
	ffs_buffer_add_byte(out, '"');
}

static void quote_tsv(struct ffs_buffer *out, struct ffs_bytes text, bool guard)
{
	static const uint8_t letters[256] = { ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r', ['\\'] = '\\' };
	ffs_buffer_add(out, "'", guard);
	if (!has_any(text, '\t', '\\')) {
		ffs_buffer_add_bytes(out, text);
		return;
	}
	uint8_t *start = ffs_buffer_reserve(out, 2 * text.len), *at = start;
	for (size_t i = 0; start && i < text.len; i++) {
		uint8_t letter = letters[text.data[i]];
		*at = '\\';
		at += letter != 0;
		*at++ = letter ? letter : text.data[i];
	}
	out->len += start ? (size_t)(at - start) : 0;
}

static bool starts_a_formula(struct ffs_bytes text, enum ffs_spelling spelling)
{
	/* A spreadsheet takes the quotes off a TSV cell too, and would run what is inside. */
	return text.len && text.data[0] &&
	       (strchr("=+-@\t\r", text.data[0]) || (spelling == FFS_TSV && text.data[0] == '"'));
}

void ffs_quote_text(struct ffs_buffer *out, struct ffs_style style, struct ffs_bytes text)
{
	bool guard = style.spreadsheet && starts_a_formula(text, style.spelling);
	if (style.spelling == FFS_JSONL)
		quote_json(out, text);
	else if (style.spelling == FFS_CSV)
		quote_csv(out, text, guard);
	else
		quote_tsv(out, text, guard);
}

/* Whether each part of the text is a cell as it stands, or in JSON between quotes. May use `out`'s room. */
static bool is_plain(struct ffs_buffer *out, struct ffs_style style, struct ffs_bytes text)
{
	if (style.spelling != FFS_JSONL)
		return !style.spreadsheet &&
		       !(style.spelling == FFS_CSV ? has_any(text, ',', '"') : has_any(text, '\t', '\\'));
	uint8_t *room = ffs_buffer_reserve(out, text.len);
	return room && ffs_kernels()->json_copy_plain(text, room) == text.len;
}

static void add_plain(struct ffs_buffer *out, bool quoted, struct ffs_bytes text, uint32_t *lens,
		      size_t count)
{
	if (!quoted) {
		ffs_buffer_add_bytes(out, text);
		return;
	}
	uint8_t *at = ffs_buffer_reserve(out, text.len + 2 * count + FFS_CELL_SLACK);
	for (size_t i = 0; at && i < count; text.data += lens[i], lens[i++] += 2) {
		*at = '"';
		at = ffs_copy_cell(at + 1, text.data, lens[i], SIZE_MAX);
		*at++ = '"';
	}
	out->len += at ? text.len + 2 * count : 0;
}

static void quote_each(struct ffs_buffer *out, struct ffs_style style, enum ffs_type type,
		       struct ffs_bytes text, uint32_t *lens, size_t count)
{
	struct ffs_buffer spelled = { 0 };
	for (size_t i = 0; i < count; i++) {
		size_t before = out->len;
		struct ffs_value value = { type, .bytes = ffs_bytes_at(text.data, lens[i]) };
		text.data += lens[i];
		spelled.len = 0;
		if (type != FFS_STR)
			ffs_value_spell(&spelled, &value);
		ffs_quote_text(out, style, type == FFS_STR ? value.bytes : ffs_buffer_bytes(&spelled));
		lens[i] = (uint32_t)(out->len - before);
	}
	out->failed |= spelled.failed;
	ffs_buffer_free(&spelled);
}

void ffs_quote_texts(struct ffs_buffer *out, struct ffs_style style, enum ffs_type type,
		     struct ffs_bytes text, uint32_t *lens, size_t count)
{
	uint32_t shortest = UINT32_MAX;
	for (size_t i = 0; i < count; i++)
		shortest = FFS_MIN(shortest, lens[i]);
	if (type == FFS_STR && shortest && is_plain(out, style, text)) {
		add_plain(out, style.spelling == FFS_JSONL, text, lens, count);
	} else if (type == FFS_STR && style.spelling == FFS_CSV && !style.spreadsheet) {
		uint8_t *room = ffs_buffer_reserve(out, 2 * (text.len + count) + FFS_CELL_SLACK);
		out->len +=
			room ? (size_t)(ffs_kernels()->quote_csv(text.data, lens, count, room) - room) : 0;
	} else {
		quote_each(out, style, type, text, lens, count);
	}
}

uint8_t *ffs_quote_scalar(uint8_t *out, enum ffs_spelling spelling, const struct ffs_value *value)
{
	return spelling == FFS_JSONL ? ffs_print_json_scalar(out, value) : ffs_print_scalar(out, value);
}

void ffs_quote_value(struct ffs_buffer *out, struct ffs_style style, const struct ffs_value *value)
{
	if (value->type == FFS_STR) {
		ffs_quote_text(out, style, value->bytes);
	} else if (ffs_type_is_text(value->type)) {
		struct ffs_buffer spelled = { 0 };
		ffs_value_spell(&spelled, value);
		ffs_quote_text(out, style, ffs_buffer_bytes(&spelled));
		out->failed |= spelled.failed;
		ffs_buffer_free(&spelled);
	} else {
		uint8_t *room = ffs_buffer_reserve(out, FFS_PRINT_ROOM + 2);
		if (room)
			out->len += (size_t)(ffs_quote_scalar(room, style.spelling, value) - room);
	}
}
