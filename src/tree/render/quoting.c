/* Quotes and escapes text for CSV, TSV and JSON. */
#include "tree/render/quoting.h"

#include <math.h>

#include "base/printable.h"
#include "codec/simd/kernels.h"
#include "codec/text/decimal.h"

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

/* One pass with no branch per byte, which the compiler vectorizes. */
FFS_INLINE bool has_any(struct ffs_bytes text, uint8_t a, uint8_t b)
{
	uint8_t found = 0;
	for (size_t i = 0; i < text.len; i++)
		found |= (uint8_t)((text.data[i] == a) | (text.data[i] == b) | (text.data[i] == '\n') |
				   (text.data[i] == '\r'));
	return found;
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

uint8_t *ffs_quote_scalar(uint8_t *out, enum ffs_spelling spelling, const struct ffs_value *value)
{
	if (spelling != FFS_JSONL || !(value->type == FFS_DATE || value->type == FFS_IP ||
				       (value->type == FFS_F64 && !isfinite(ffs_code_to_f64(value->code)))))
		return ffs_print_scalar(out, value);
	*out = '"';
	out = ffs_print_scalar(out + 1, value);
	*out = '"';
	return out + 1;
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
