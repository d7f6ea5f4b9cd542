/* The values of options, by their kind. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "base/threads.h"
#include "cli/options.h"

/* Bytes, or with K, M, G or T, optionally followed by B or iB. */
static bool parse_size(const char *text, uint64_t *size)
{
	static const char units[] = "KMGT";
	char *end;
	errno = 0;
	*size = strtoull(text, &end, 10);
	const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
	unsigned shift = unit ? 10 * (unsigned)(unit - units + 1) : 0;
	end += unit != NULL;
	bool ok = isdigit((unsigned char)*text) && !errno && *size <= UINT64_MAX >> shift &&
		  (!*end || strcasecmp(end, "B") == 0 || (unit && strcasecmp(end, "iB") == 0));
	*size <<= shift;
	return ok;
}

static bool append(struct ffs_strings *list, const char *value, struct ffs_error *err)
{
	const char **items =
		(const char **)reallocarray((void *)list->items, list->count + 1, sizeof(*items));
	if (!items)
		return ffs_fail_nomem(err);
	items[list->count++] = value;
	list->items = items;
	return true;
}

static bool parse_number(const char *text, uint64_t *number)
{
	return !text[strspn(text, "0123456789")] && parse_size(text, number);
}

bool ffs_option_set(const struct ffs_option *option, void *member, const char *value, bool listed,
		    struct ffs_error *err)
{
	uint64_t number;
	if (!value != !option->operand)
		return ffs_fail(err, FFS_INVALID, "the option %s %s", option->name,
				value ? "takes no value" : "needs a value");
	if (option->kind == FFS_OPTION_CUSTOM)
		return option->set(member, value, listed, err);
	if (!value) {
		*(bool *)member = true;
		return true;
	}
	switch (option->kind) {
	case FFS_OPTION_LIST:
		return append(member, value, err);
	case FFS_OPTION_SIZE:
		return (parse_size(value, member) && *(uint64_t *)member >= 1 << 20) ||
		       ffs_fail(err, FFS_INVALID, "%s must be a size of at least 1M, such as 256M or 2G",
				option->name);
	case FFS_OPTION_NUMBER:
		return parse_number(value, member) ||
		       ffs_fail(err, FFS_INVALID, "%s must be a whole number", option->name);
	case FFS_OPTION_THREADS:
		if (!parse_size(value, &number) || !number || number > FFS_MAX_THREADS)
			return ffs_fail(err, FFS_INVALID, "%s must be from 1 to %d", option->name,
					FFS_MAX_THREADS);
		*(unsigned *)member = (unsigned)number;
		return true;
	default:
		*(const char **)member = value;
		return true;
	}
}
