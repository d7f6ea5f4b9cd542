/* Gives each value its one spelling as text. */
#include <math.h>
#include <resolv.h>

#include "codec/text/address.h"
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
		return ffs_print_address(out, ffs_ip_number(value));
	default:
		return ffs_print_u64(out, value->code);
	}
}

uint8_t *ffs_print_json_scalar(uint8_t *out, const struct ffs_value *value)
{
	if (value->type != FFS_DATE && value->type != FFS_IP &&
	    (value->type != FFS_F64 || isfinite(ffs_code_to_f64(value->code))))
		return ffs_print_scalar(out, value);
	*out = '"';
	out = ffs_print_scalar(out + 1, value);
	*out = '"';
	return out + 1;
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
