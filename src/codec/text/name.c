/*
 * Makes and reads the names of files.
 * name := "%" for the empty text | (a plain character | "%" 2 hex digits)+ ["%~" 16 hex digits, if it was
 * cut]
 */
#include "codec/text/name.h"

#include <ctype.h>
#include <inttypes.h>
#include <xxhash.h>

#include "base/printable.h"

/* %~ and 16 hex digits */
#define HASH_SUFFIX_LEN 18

static size_t plain_length(struct ffs_bytes text, const char *also)
{
	size_t at = 0;
	for (size_t len; at < text.len; at += len) {
		uint8_t byte = text.data[at];
		len = byte < 0x80 ? 1 : ffs_utf8_length(ffs_bytes_after(text, at));
		if (!len || byte < 0x20 || byte == 0x7f || byte == '%' || byte == '/' ||
		    (*also && strchr(also, byte)))
			break;
	}
	return at;
}

void ffs_name_append(struct ffs_buffer *name, struct ffs_bytes text, const char *also)
{
	while (text.len) {
		size_t plain = !name->len && text.data[0] == '.' ? 0 : plain_length(text, also);
		if (plain) {
			ffs_buffer_add(name, text.data, plain);
		} else {
			const char escape[] = { '%', "0123456789ABCDEF"[text.data[0] >> 4],
						"0123456789ABCDEF"[text.data[0] & 15] };
			ffs_buffer_add(name, escape, sizeof(escape));
		}
		text = ffs_bytes_after(text, plain ? plain : 1);
	}
}

void ffs_name_finish(struct ffs_buffer *name)
{
	if (!name->len)
		ffs_buffer_add_byte(name, '%');
	if (name->len <= FFS_MAX_NAME_LEN)
		return;
	uint64_t hash = XXH3_64bits(name->data, name->len);
	size_t len = FFS_MAX_NAME_LEN - HASH_SUFFIX_LEN;
	while ((name->data[len] & 0xc0) == 0x80)
		len--;
	name->len = name->data[len - 1] == '%' ? len - 1 : name->data[len - 2] == '%' ? len - 2 : len;
	ffs_buffer_printf(name, "%%~%016" PRIx64, hash);
}

static int hex_pair(const uint8_t *at)
{
	if (!isxdigit(at[0]) || !isxdigit(at[1]))
		return -1;
	return ((at[0] & 15) + (at[0] > '9' ? 9 : 0)) << 4 | ((at[1] & 15) + (at[1] > '9' ? 9 : 0));
}

bool ffs_name_decode(struct ffs_bytes name, struct ffs_buffer *text)
{
	bool cut =
		name.len > HASH_SUFFIX_LEN &&
		ffs_bytes_start_with(ffs_bytes_after(name, name.len - HASH_SUFFIX_LEN), ffs_bytes_of("%~"));
	if (cut)
		name.len -= HASH_SUFFIX_LEN;
	if (ffs_bytes_equal(name, ffs_bytes_of("%")))
		return true;
	for (size_t at = 0; at < name.len; at++) {
		int escaped = name.data[at] == '%' && at + 2 < name.len ? hex_pair(name.data + at + 1) : -1;
		ffs_buffer_add_byte(text, escaped < 0 ? name.data[at] : (uint8_t)escaped);
		at += escaped < 0 ? 0 : 2;
	}
	return !cut;
}

bool ffs_hex_decode(struct ffs_bytes hex, struct ffs_buffer *bytes)
{
	for (; hex.len >= 2 && hex_pair(hex.data) >= 0; hex = ffs_bytes_after(hex, 2))
		ffs_buffer_add_byte(bytes, (uint8_t)hex_pair(hex.data));
	return !hex.len;
}
