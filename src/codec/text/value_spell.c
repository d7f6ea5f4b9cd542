/* Gives each value its one spelling as text. */
#include <resolv.h>

#include "codec/text/date.h"
#include "codec/text/decimal.h"
#include "codec/value.h"

const char *ffs_type_name(enum ffs_type type)
{
	static const char *const names[] = { "i64",     "u64",  "f64",   "bytes", "str",         "bool",
					     "ip",      "date", "facet", "json",  "tie_breaker", "custom",
					     "unknown", "null", "array", "object" };
	return names[type];
}

static uint8_t *print_ipv4(uint8_t *out, const uint8_t *octets)
{
	for (size_t i = 0; i < 4; i++) {
		unsigned octet = octets[i], digits = 1 + (octet > 9) + (octet > 99);
		uint32_t text = (octet / 100 | octet / 10 % 10 << 8 | octet % 10 << 16 | 0x2e303030) >>
				(8 * (3 - digits));
		memcpy(out, &text, 4);
		out += digits + 1;
	}
	return out - 1;
}

/* RFC 5952. inet_ntop() spells ::102:304 as ::1.2.3.4, and goes through sprintf. */
static uint8_t *print_ip(uint8_t *out, const uint8_t ip[16])
{
	if (!ffs_load_u64(ip) && ffs_load_u32(ip + 8) == 0xffff0000)
		return print_ipv4(out, ip + 12);
	size_t gap_at = 8, gap_len = 1;
	for (size_t i = 0, run = 0; i < 8; i++) {
		run = ffs_load_u16(ip + 2 * i) ? 0 : run + 1;
		if (run > gap_len) {
			gap_len = run;
			gap_at = i + 1 - run;
		}
	}
	for (size_t i = 0; i < 8; i++) {
		if (i == gap_at) {
			out = mempcpy(out, "::", 2);
			i += gap_len - 1;
			continue;
		}
		if (i && i != gap_at + gap_len)
			*out++ = ':';
		unsigned group = (unsigned)ip[2 * i] << 8 | ip[2 * i + 1];
		for (int shift = (31 - __builtin_clz(group | 1)) & 12; shift >= 0; shift -= 4)
			*out++ = (uint8_t) "0123456789abcdef"[group >> shift & 15];
	}
	return out;
}

uint8_t *ffs_print_scalar(uint8_t *out, const struct ffs_value *value)
{
	switch (value->type) {
	case FFS_I64:
		return ffs_print_i64(out, ffs_code_to_i64(value->code));
	case FFS_F64:
		return ffs_print_f64(out, ffs_code_to_f64(value->code));
	case FFS_BOOL:
		return value->code ? mempcpy(out, "true", 4) : mempcpy(out, "false", 5);
	case FFS_DATE:
		return ffs_print_date(out, ffs_code_to_i64(value->code));
	case FFS_IP:
		return print_ip(out, value->ip);
	default:
		return ffs_print_u64(out, value->code);
	}
}

static void spell_facet(struct ffs_buffer *out, struct ffs_bytes parts)
{
	ffs_buffer_add_byte(out, '/');
	for (size_t i = 0; i < parts.len; i++) {
		if (parts.data[i] == '/' || parts.data[i] == '\\')
			ffs_buffer_add_byte(out, '\\');
		ffs_buffer_add_byte(out, parts.data[i] ? parts.data[i] : '/');
	}
}

static void spell_base64(struct ffs_buffer *out, struct ffs_bytes bytes)
{
	size_t len = ffs_div_ceil(bytes.len, 3) * 4;
	char *room = (char *)ffs_buffer_reserve(out, len + 1);
	if (room && b64_ntop(bytes.data, bytes.len, room, len + 1) >= 0)
		out->len += len;
}

void ffs_value_spell(struct ffs_buffer *out, const struct ffs_value *value)
{
	if (value->type == FFS_STR) {
		ffs_buffer_add_bytes(out, value->bytes);
	} else if (value->type == FFS_FACET) {
		spell_facet(out, value->bytes);
	} else if (value->type == FFS_BYTES) {
		spell_base64(out, value->bytes);
	} else {
		uint8_t *room = ffs_buffer_reserve(out, FFS_PRINT_ROOM);
		if (room)
			out->len += (size_t)(ffs_print_scalar(room, value) - room);
	}
}
