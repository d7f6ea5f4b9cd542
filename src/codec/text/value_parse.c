/* Reads a value of a known type from text: a name in idx/, or a bound of a query. */
#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <resolv.h>
#include <stdlib.h>

#include "codec/text/date.h"
#include "codec/value.h"

static bool parse_integer(struct ffs_bytes text, enum ffs_type type, uint64_t *code)
{
	bool negative = text.len && text.data[0] == '-';
	size_t at = negative || (text.len && text.data[0] == '+');
	uint64_t magnitude = 0;
	if (at == text.len)
		return false;
	for (; at < text.len; at++) {
		unsigned digit = text.data[at] - (unsigned)'0';
		if (digit > 9 || __builtin_mul_overflow(magnitude, 10, &magnitude) ||
		    __builtin_add_overflow(magnitude, digit, &magnitude))
			return false;
	}
	if (type == FFS_U64) {
		*code = magnitude;
		return !negative;
	}
	*code = (negative ? -magnitude : magnitude) ^ FFS_SIGN_BIT;
	return magnitude < FFS_SIGN_BIT + negative;
}

/* NULL if the text holds a NUL or white space, which the C library would stop at or skip. */
static const char *as_word(struct ffs_bytes text, struct ffs_buffer *scratch)
{
	for (size_t i = 0; i < text.len; i++)
		if (!text.data[i] || isspace(text.data[i]))
			return NULL;
	ffs_buffer_add_bytes(scratch, text);
	const char *word = ffs_buffer_string(scratch);
	return scratch->failed ? NULL : word;
}

static bool parse_float(const char *word, uint64_t *code)
{
	if (!word || !*word || strpbrk(word, "xX("))
		return false;
	char *end;
	errno = 0;
	double value = strtod(word, &end);
	*code = ffs_code_from_f64(value);
	return !*end && !(errno == ERANGE && isinf(value));
}

static bool parse_ip(const char *word, uint8_t ip[16])
{
	memset(ip, 0, 10);
	memset(ip + 10, 0xff, 2);
	return word && (inet_pton(AF_INET, word, ip + 12) == 1 || inet_pton(AF_INET6, word, ip) == 1);
}

static bool parse_base64(struct ffs_bytes text, struct ffs_buffer *scratch, struct ffs_bytes *out)
{
	uint8_t *room = as_word(text, scratch) ? ffs_buffer_reserve(scratch, text.len + 4) : NULL;
	if (!room)
		return false;
	int len = b64_pton((const char *)scratch->data, room + 1, text.len + 3);
	*out = ffs_bytes_at(room + 1, (size_t)FFS_MAX(len, 0));
	return len >= 0;
}

static bool parse_facet(struct ffs_bytes text, struct ffs_buffer *scratch, struct ffs_bytes *out)
{
	if (!text.len || text.data[0] != '/')
		return false;
	for (size_t i = 1; i < text.len; i++) {
		if (text.data[i] == '\\' && i + 1 < text.len)
			ffs_buffer_add_byte(scratch, text.data[++i]);
		else
			ffs_buffer_add_byte(scratch, text.data[i] == '/' ? 0 : text.data[i]);
	}
	*out = ffs_buffer_bytes(scratch);
	return !scratch->failed;
}

bool ffs_value_parse(enum ffs_type type, struct ffs_bytes text, struct ffs_buffer *scratch,
		     struct ffs_value *out)
{
	int64_t nanos;
	scratch->len = 0;
	*out = (struct ffs_value){ .type = type };
	switch (type) {
	case FFS_I64:
	case FFS_U64:
		return parse_integer(text, type, &out->code);
	case FFS_F64:
		return parse_float(as_word(text, scratch), &out->code);
	case FFS_BOOL:
		out->code = ffs_bytes_equal(text, ffs_bytes_of("true"));
		return out->code || ffs_bytes_equal(text, ffs_bytes_of("false"));
	case FFS_DATE:
		if (!ffs_parse_date(text, &nanos))
			return false;
		out->code = ffs_code_from_i64(nanos);
		return true;
	case FFS_IP:
		return parse_ip(as_word(text, scratch), out->ip);
	case FFS_BYTES:
		return parse_base64(text, scratch, &out->bytes);
	case FFS_FACET:
		return parse_facet(text, scratch, &out->bytes);
	case FFS_STR:
		out->bytes = text;
		return true;
	default:
		return false;
	}
}
