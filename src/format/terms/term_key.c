/* The keys of JSON terms: a path, a type and a value. */
#include "format/terms/term_key.h"

static const uint8_t letters[FFS_COLUMN_TYPES] = {
	[FFS_I64] = 'i', [FFS_U64] = 'u', [FFS_F64] = 'f', [FFS_STR] = 's', [FFS_BOOL] = 'o', [FFS_DATE] = 'd'
};

void ffs_term_key_write(struct ffs_buffer *key, const struct ffs_value *value)
{
	if (ffs_type_is_text(value->type)) {
		ffs_buffer_add_bytes(key, value->bytes);
	} else if (value->type == FFS_IP) {
		ffs_buffer_add(key, value->ip, sizeof(value->ip));
	} else {
		uint64_t big_endian = __builtin_bswap64(value->code);
		ffs_buffer_add(key, &big_endian, sizeof(big_endian));
	}
}

bool ffs_term_key_read(enum ffs_type type, struct ffs_bytes key, struct ffs_value *value)
{
	value->type = type;
	if (ffs_type_is_text(type))
		value->bytes = key;
	else if (key.len != (type == FFS_IP ? sizeof(value->ip) : sizeof(value->code)))
		return false;
	else if (type == FFS_IP)
		memcpy(value->ip, key.data, sizeof(value->ip));
	else
		value->code = __builtin_bswap64(ffs_load_u64(key.data));
	return true;
}

uint8_t ffs_json_type_letter(enum ffs_type type)
{
	return type < FFS_COLUMN_TYPES ? letters[type] : 0;
}

bool ffs_json_term_read(struct ffs_bytes typed, struct ffs_value *value)
{
	const uint8_t *letter =
		typed.len && typed.data[0] ? memchr(letters, typed.data[0], sizeof(letters)) : NULL;
	return letter &&
	       ffs_term_key_read((enum ffs_type)(letter - letters), ffs_bytes_after(typed, 1), value);
}
