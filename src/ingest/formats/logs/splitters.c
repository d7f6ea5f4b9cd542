/* The ways to cut a line that the kinds of log share. */
#include "ingest/formats/logs/splitters.h"

#include <ctype.h>
#include <unistr.h>

#define UNICODE_ESCAPE_LEN 6

/* Writes the character of a \uXXXX that starts the text, and returns its length; or 0. */
static size_t undo_unicode_escape(struct ffs_bytes text, uint8_t *out)
{
	if (text.len < UNICODE_ESCAPE_LEN || !ffs_bytes_start_with(text, ffs_bytes_of("\\u")))
		return 0;
	ucs4_t character = ffs_hex_number(text.data + 2);
	int len = character <= 0xffff ? u8_uctomb(out, character, UNICODE_ESCAPE_LEN) : 0;
	return len > 0 ? (size_t)len : 0;
}

/* A \xNN stays as it is, since it need not be UTF-8. */
bool ffs_cut_quoted(struct ffs_scan *scan, struct ffs_bytes *rest, bool controls, struct ffs_bytes *part)
{
	static const char letters[5] = "\"\\nrt", meanings[5] = "\"\\\n\r\t";
	if (!rest->len || rest->data[0] != '"')
		return false;
	const uint8_t *close = memchr(rest->data + 1, '"', rest->len - 1);
	*part = ffs_bytes_at(rest->data + 1, close ? (size_t)(close - rest->data) - 1 : 0);
	if (close && !memchr(part->data, '\\', part->len)) {
		*rest = ffs_trim(ffs_bytes_after(*rest, part->len + 2));
		return true;
	}
	*part = ffs_bytes_at(scan->spare, 0);
	size_t at = 1;
	for (; at < rest->len && rest->data[at] != '"'; at++) {
		size_t written =
			controls ? undo_unicode_escape(ffs_bytes_after(*rest, at), scan->spare + part->len)
				 : 0;
		if (written) {
			part->len += written;
			at += UNICODE_ESCAPE_LEN - 1;
			continue;
		}
		const char *letter =
			rest->data[at] == '\\' && at + 1 < rest->len
				? memchr(letters, rest->data[at + 1], controls ? sizeof(letters) : 2)
				: NULL;
		scan->spare[part->len++] = letter ? (uint8_t)meanings[letter - letters] : rest->data[at];
		at += letter != NULL;
	}
	if (at == rest->len)
		return false;
	scan->spare += part->len;
	*rest = ffs_trim(ffs_bytes_after(*rest, at + 1));
	return true;
}

bool ffs_all_digits(struct ffs_bytes text)
{
	for (size_t i = 0; i < text.len; i++)
		if (!isdigit(text.data[i]))
			return false;
	return text.len > 0;
}
