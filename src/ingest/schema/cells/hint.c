/* Finds the --type that reads a spelling which inference leaves as text. */
#include "ingest/schema/cells/hint.h"

#include <ctype.h>

#include "base/printable.h"
#include "ingest/schema/cells/date.h"
#include "ingest/schema/cells/number.h"

#define DATE "date:"

static const char *const types[] = {
	"f64:point",
	"f64:comma",
	DATE "%d.%m.%y",
	DATE "%d.%m.%y %H:%M",
	DATE "%d.%m.%y %H:%M:%S",
	DATE "%m/%d/%y",
	DATE "%d/%m/%y",
	DATE "%m/%d/%y %H:%M",
	DATE "%d/%m/%y %H:%M",
	DATE "%m/%d/%y %H:%M:%S",
	DATE "%d/%m/%y %H:%M:%S",
	DATE "%m/%d/%y %I:%M %p",
	DATE "%d-%m-%y",
	DATE "%y-%m-%d",
	DATE "%d-%b-%y",
	DATE "%d %b %y",
	DATE "%Y.%m.%d",
	DATE "%Y.%m.%d %H:%M:%S",
	DATE "%Y-%m",
	DATE "%b %Y",
	DATE "%Y%m%dT%H%M%S",
	DATE "%Y%m%dT%H%M%S%z",
	DATE "%a, %d %b %Y %H:%M:%S %z",
	DATE "%a, %d %b %Y %H:%M:%S GMT",
	DATE "%a %b %d %H:%M:%S %Y",
	DATE "%a %b %d %H:%M:%S %z %Y",
	DATE "%a, %b %d, %Y",
};

static bool is_amount(struct ffs_bytes text, enum ffs_notation style)
{
	struct ffs_number number;
	uint32_t currency;
	/* A plain number that stayed text is a code or an id. */
	return ffs_amount_read(text, style, &number, &currency) && !number.padded &&
	       (memchr(text.data, ',', text.len) || (!ffs_number_read(text, FFS_DECIMAL_POINT, &number) &&
						     !ffs_number_read(text, FFS_DECIMAL_COMMA, &number)));
}

unsigned ffs_hints_for(struct ffs_bytes text, unsigned wanted)
{
	unsigned hints = 0;
	struct ffs_date date;
	/* 1.2.10 is more often a version. */
	bool short_dotted = text.len < strlen("01.02.03") && memchr(text.data, '.', text.len);
	for (unsigned i = 0, bit = 1; i < FFS_COUNT(types); i++, bit <<= 1)
		if (wanted & bit &&
		    (bit & FFS_AMOUNT_HINTS
			     ? is_amount(text, (enum ffs_notation)bit)
			     : !short_dotted && ffs_date_read_as(text, types[i] + strlen(DATE), &date)))
			hints |= bit;
	return hints;
}

void ffs_print_type_option(struct ffs_buffer *out, struct ffs_bytes name, const char *type)
{
	char shown[128];
	bool plain = !strchr(type, ' ');
	ffs_printable(name, shown, sizeof(shown));
	for (const char *at = shown; *at; at++)
		plain &= isalnum((uint8_t)*at) || strchr("_.-", *at);
	ffs_buffer_add_string(out, plain ? "--type " : "--type '");
	for (const char *at = shown; *at; at++)
		ffs_buffer_add_bytes(out, *at == '\'' ? ffs_bytes_of("'\\''") : ffs_bytes_at(at, 1));
	ffs_buffer_printf(out, "=%s%s", type, plain ? "" : "'");
}

void ffs_hints_print(struct ffs_buffer *out, unsigned hints, struct ffs_bytes name)
{
	ffs_print_type_option(out, name, types[__builtin_ctz(hints)]);
	hints &= hints - 1;
	if (hints) {
		ffs_buffer_add_string(out, " or ");
		ffs_print_type_option(out, name, types[__builtin_ctz(hints)]);
	}
}
