/* Reads a cell as a number, a date, a bool or an address, and tells which of them it is. */
#include "ingest/schema/cells/cell.h"

#include <ctype.h>

#include "ingest/formats/record.h"

static bool read_ip(struct ffs_bytes text, struct ffs_value *value)
{
	uint8_t room[64];
	struct ffs_buffer scratch = { .data = room, .capacity = sizeof(room) };
	return text.len + 2 < sizeof(room) && ffs_value_parse(FFS_IP, text, &scratch, value);
}

bool ffs_cell_read(enum ffs_type type, struct ffs_bytes text, enum ffs_notation style,
		   struct ffs_value *value)
{
	struct ffs_number number;
	struct ffs_date date;
	value->type = type;
	switch (type) {
	case FFS_BOOL:
		value->code = ffs_equal_ignoring_case(text, "true");
		return value->code || ffs_equal_ignoring_case(text, "false");
	case FFS_DATE:
		if (!ffs_date_read(text, style, &date))
			return false;
		value->code = ffs_code_from_i64(date.nanos);
		return true;
	case FFS_IP:
		return read_ip(text, value);
	default:
		if (ffs_number_read(text, style, &number))
			return ffs_number_value(&number, type, value);
		return type == FFS_F64 && ffs_nonfinite_read(text, value);
	}
}

unsigned ffs_cell_types(struct ffs_bytes text, enum ffs_notation style, unsigned wanted)
{
	struct ffs_number number;
	struct ffs_value value;
	struct ffs_date date;
	if (wanted & FFS_NUMBER_TYPES && ffs_number_read(text, style, &number))
		return ffs_number_types(&number) & wanted;
	if (wanted & FFS_TYPE_BIT(FFS_DATE) && ffs_date_read(text, style, &date))
		return date.exact ? FFS_TYPE_BIT(FFS_DATE) : 0;
	static const enum ffs_type others[] = { FFS_F64, FFS_BOOL, FFS_IP };
	for (size_t i = 0; i < FFS_COUNT(others); i++)
		if (wanted & FFS_TYPE_BIT(others[i]) && ffs_cell_read(others[i], text, style, &value))
			return FFS_TYPE_BIT(others[i]);
	return 0;
}

bool ffs_cell_has_style(struct ffs_bytes text)
{
	for (size_t at = 0; at < text.len; at++) {
		uint8_t byte = text.data[at];
		if (byte == '.' || byte == ',')
			return true;
		/* A date that starts with its year, or names its month, has one reading. */
		if (at && (byte == '-' || byte == '/'))
			return at <= 2 && at + 1 < text.len && isdigit(text.data[at + 1]);
		if (isalpha(byte))
			break;
	}
	return false;
}

static bool reads_two_ways(enum ffs_type type, struct ffs_bytes text)
{
	struct ffs_value one, other;
	return ffs_cell_read(type, text, FFS_DECIMAL_COMMA, &other) &&
	       ffs_cell_read(type, text, FFS_DECIMAL_POINT, &one) && one.code != other.code;
}

bool ffs_cell_is_ambiguous(struct ffs_bytes text)
{
	return reads_two_ways(FFS_F64, text) || reads_two_ways(FFS_DATE, text);
}

bool ffs_cell_is_typed(struct ffs_bytes text)
{
	struct ffs_value value;
	return !ffs_nonfinite_read(text, &value) &&
	       (ffs_cell_types(text, FFS_DECIMAL_POINT, ~0U) || ffs_cell_types(text, FFS_DECIMAL_COMMA, ~0U));
}
