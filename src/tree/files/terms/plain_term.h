/* Most terms are short text that needs no escape, and are then copied and checked in one go. */
#ifndef FFS_TREE_FILES_TERMS_PLAIN_TERM_H
#define FFS_TREE_FILES_TERMS_PLAIN_TERM_H

#include "codec/simd/kernels.h"
#include "tree/render/quoting.h"

#define FFS_LONGEST_PLAIN_TERM 64

typedef uint8_t ffs_term_bytes __attribute__((vector_size(16)));
typedef uint64_t ffs_term_words __attribute__((vector_size(16)));

/* Copies 1 to 15 bytes, and returns sixteen in which each of them occurs, and no other. */
FFS_INLINE ffs_term_bytes ffs_copy_short_term(uint8_t *out, struct ffs_bytes text)
{
	if (text.len >= 8) {
		uint64_t front = ffs_load_u64(text.data), back = ffs_load_u64(text.data + text.len - 8);
		memcpy(out, &front, 8);
		memcpy(out + text.len - 8, &back, 8);
		return (ffs_term_bytes)(ffs_term_words){ front, back };
	}
	uint32_t front, back;
	if (text.len >= 4) {
		front = ffs_load_u32(text.data), back = ffs_load_u32(text.data + text.len - 4);
		memcpy(out + text.len - 4, &back, 4);
	} else {
		front = back =
			text.data[0] | text.data[text.len / 2] << 8 | text.data[text.len - 1] * 0x1010000U;
	}
	memcpy(out, &front, 4);
	uint64_t both = front | (uint64_t)back << 32;
	return (ffs_term_bytes)(ffs_term_words){ both, both };
}

/* 1 for each byte that some spelling escapes, and 0x80 for each that is not ASCII. */
FFS_INLINE ffs_term_bytes ffs_mark_term_bytes(ffs_term_bytes bytes, bool as_name)
{
	ffs_term_bytes special =
		(ffs_term_bytes)((bytes < 0x20) | (bytes == '"') | (bytes == ',') | (bytes == '\\'));
	if (as_name)
		special |=
			(ffs_term_bytes)((bytes == '%') | (bytes == '/') | (bytes == 0x7f) | (bytes == '@'));
	return (special & 1) | (bytes & 0x80);
}

/*
 * Writes a term's cell, and returns its end; NULL unless the term is text that goes there as it is, and with
 * `as_name` is its folder's name too. Needs room for FFS_LONGEST_PLAIN_TERM and two quotes.
 */
FFS_INLINE uint8_t *ffs_add_plain_term(uint8_t *at, const struct ffs_style *style,
				       const struct ffs_value *term, bool as_name)
{
	const struct ffs_bytes text = term->bytes;
	if (term->type != FFS_STR || text.len - 1 >= FFS_LONGEST_PLAIN_TERM || style->spreadsheet ||
	    (as_name && *text.data == '.'))
		return NULL;
	const bool quoted = style->spelling == FFS_JSONL;
	*at = '"';
	at += quoted;
	ffs_term_bytes marks = { 0 }, bytes;
	if (text.len < 16)
		marks = ffs_mark_term_bytes(ffs_copy_short_term(at, text), as_name);
	for (size_t done = 0; text.len >= 16 && done < text.len; done += 16) {
		size_t from = FFS_MIN(done, text.len - 16);
		memcpy(&bytes, text.data + from, 16);
		memcpy(at + from, &bytes, 16);
		marks |= ffs_mark_term_bytes(bytes, as_name);
	}
	uint64_t found = ((ffs_term_words)marks)[0] | ((ffs_term_words)marks)[1];
	if (found && (found & 0x0101010101010101 || ((quoted || as_name) && !ffs_kernels()->is_utf8(text))))
		return NULL;
	at[text.len] = '"';
	return at + text.len + quoted;
}

#endif
