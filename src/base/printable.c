/* Escapes what a terminal or a line of a log must not be given. */
#include "base/printable.h"

#include <stdio.h>
#include <unictype.h>
#include <unistr.h>

size_t ffs_utf8_length(struct ffs_bytes text)
{
	ucs4_t character;
	int len = u8_mbtoucr(&character, text.data, text.len);
	return len > 0 ? (size_t)len : 0;
}

static bool is_control(const uint8_t *at, size_t len)
{
	return len == 1 ? at[0] < 0x20 || at[0] == 0x7f : at[0] == 0xc2 && at[1] < 0xa0;
}

char *ffs_printable(struct ffs_bytes text, char *out, size_t size)
{
	size_t used = 0;
	while (text.len && used + 4 < size) {
		size_t len = ffs_utf8_length(text);
		if (len && !is_control(text.data, len)) {
			memcpy(out + used, text.data, len);
			used += len;
		} else {
			len = 1;
			used += (size_t)snprintf(out + used, 5, "\\x%02x", text.data[0]);
		}
		text = ffs_bytes_after(text, len);
	}
	out[used] = '\0';
	return out;
}

bool ffs_holds_white_space(struct ffs_bytes text)
{
	for (size_t at = 0; at < text.len;) {
		ucs4_t character = text.data[at];
		if (character > ' ' && character < 0x80) {
			at++;
			continue;
		}
		at += (size_t)u8_mbtouc(&character, text.data + at, text.len - at);
		if (uc_is_property_white_space(character))
			return true;
	}
	return false;
}
