/* Polynomials modulo the prime 2^61 - 1: a text's bytes are coefficients, and an object's members roots. */
#include "index/cure/fingerprint.h"

#include <stdlib.h>

#define PRIME ((UINT64_C(1) << 61) - 1)
#define BYTES_PER_STEP 7

static uint64_t multiply_add(uint64_t a, uint64_t b, uint64_t c)
{
	ffs_u128 whole = (ffs_u128)a * b + c;
	return (((uint64_t)whole & PRIME) + (uint64_t)(whole >> 61)) % PRIME;
}

void ffs_fingerprinter_init(struct ffs_fingerprinter *printer)
{
	arc4random_buf(printer, sizeof(*printer));
	printer->bytes %= PRIME;
	printer->members %= PRIME;
}

uint64_t ffs_fingerprint_add(const struct ffs_fingerprinter *printer, uint64_t object, uint64_t member)
{
	return multiply_add(object, (printer->members + member) % PRIME, 0);
}

uint64_t ffs_fingerprint(const struct ffs_fingerprinter *printer, struct ffs_bytes text)
{
	uint64_t print = text.len;
	for (size_t at = 0; at < text.len; at += BYTES_PER_STEP) {
		uint64_t step = 0;
		memcpy(&step, text.data + at, FFS_MIN(text.len - at, BYTES_PER_STEP));
		print = multiply_add(print, printer->bytes, step);
	}
	return multiply_add(print, printer->bytes, 0);
}

/* A string, a number or a word. */
static struct ffs_bytes take_leaf(struct ffs_bytes *rest)
{
	size_t len = 1;
	if (rest->data[0] == '"') {
		while (len < rest->len && rest->data[len] != '"')
			len += rest->data[len] == '\\' ? 2 : 1;
		len = FFS_MIN(len + 1, rest->len);
	} else {
		while (len < rest->len && !strchr(",]}", rest->data[len]))
			len++;
	}
	struct ffs_bytes leaf = ffs_bytes_at(rest->data, len);
	*rest = ffs_bytes_after(*rest, len);
	return leaf;
}

/* Passes the bracket or comma before an element. False, and past the closing bracket, if none follows. */
static bool has_element(struct ffs_bytes *rest, uint8_t closing)
{
	bool more = rest->len > 1 && rest->data[0] != closing && rest->data[1] != closing;
	size_t len = more || (rest->len && rest->data[0] == closing) ? 1 : 2;
	*rest = ffs_bytes_after(*rest, FFS_MIN(len, rest->len));
	return more;
}

/* The readers limit how deep a document is nested. */
static uint64_t take_value(const struct ffs_fingerprinter *printer, struct ffs_bytes *rest)
{
	uint8_t opening = rest->len ? rest->data[0] : '[';
	if (opening != '{' && opening != '[')
		return ffs_fingerprint(printer, take_leaf(rest));
	uint64_t print = 1;
	struct ffs_json_member member;
	while (opening == '{' && ffs_take_member(printer, rest, &member))
		print = ffs_fingerprint_add(printer, print, member.fingerprint);
	while (opening == '[' && has_element(rest, ']'))
		print = multiply_add(print, printer->members, take_value(printer, rest));
	/* Its bytes, and not its number, so that what holds it cannot be rearranged to the same polynomial.
	 */
	uint64_t sealed[] = { print, opening };
	return ffs_fingerprint(printer, ffs_bytes_at(sealed, sizeof(sealed)));
}

bool ffs_take_member(const struct ffs_fingerprinter *printer, struct ffs_bytes *rest,
		     struct ffs_json_member *member)
{
	if (!has_element(rest, '}'))
		return false;
	member->name = take_leaf(rest);
	*rest = ffs_bytes_after(*rest, FFS_MIN(rest->len, strlen(":")));
	uint64_t pair[2] = { ffs_fingerprint(printer, member->name) };
	pair[1] = take_value(printer, rest);
	member->fingerprint = ffs_fingerprint(printer, ffs_bytes_at(pair, sizeof(pair)));
	member->text = ffs_bytes_at(member->name.data, (size_t)(rest->data - member->name.data));
	return true;
}
