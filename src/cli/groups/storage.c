/* The options that say which of a Quickwit index's splits to read, and where to keep what comes from S3. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/verb.h"
#include "codec/text/date.h"

static bool parse_seconds(const char *text, int64_t *nanos)
{
	char *end;
	errno = 0;
	long long seconds = strtoll(text, &end, 10);
	return *text && !*end && !errno && !__builtin_mul_overflow(seconds, FFS_NANOS_PER_SECOND, nanos);
}

static bool parse_day(const char *text, int64_t *nanos)
{
	char midnight[sizeof("2024-01-01T00:00:00Z")];
	return (size_t)snprintf(midnight, sizeof(midnight), "%sT00:00:00Z", text) < sizeof(midnight) &&
	       ffs_parse_date(ffs_bytes_of(midnight), nanos);
}

static bool set_instant(void *member, const char *value, bool listed, struct ffs_error *err)
{
	(void)listed;
	struct ffs_instant *instant = member;
	/* 2024 and 20240501 are more likely dates than moments of 1970. */
	const size_t fewest_digits = 9;
	instant->given = ffs_parse_date(ffs_bytes_of(value), &instant->nanos) ||
			 parse_day(value, &instant->nanos) ||
			 (strlen(value) >= fewest_digits && parse_seconds(value, &instant->nanos));
	return instant->given || ffs_fail(err, FFS_INVALID,
					  "--since and --until need a time such as 2024-05-01T10:00:00Z, "
					  "2024-05-01 or 1714557600");
}

static const struct ffs_option options[] = {
	{ "splits", "FILE", FFS_OPTION_TEXT, FFS_ARGUMENT(opening.splits),
	  "the live splits, in place of metastore.json" },
	{ "since", "TIME", FFS_OPTION_CUSTOM, FFS_ARGUMENT(opening.since),
	  "leave out splits that end before it", .set = set_instant },
	{ "until", "TIME", FFS_OPTION_CUSTOM, FFS_ARGUMENT(opening.until),
	  "leave out splits that start at it or later", .set = set_instant },
	{ "cache-dir", "DIR", FFS_OPTION_TEXT, FFS_ARGUMENT(opening.cache_dir),
	  "keep what is fetched from S3 here" },
	{ "cache-dir-size", "SIZE", FFS_OPTION_SIZE, FFS_ARGUMENT(opening.cache_dir_bytes),
	  "trim --cache-dir to this (10G)" },
	{ 0 },
};

static bool finish(struct ffs_arguments *arguments, struct ffs_error *err)
{
	const struct ffs_source_options *opening = &arguments->opening;
	return !opening->since.given || !opening->until.given ||
	       opening->since.nanos < opening->until.nanos ||
	       ffs_fail(err, FFS_INVALID, "--since must be before --until");
}

const struct ffs_option_group ffs_storage_options = { options, finish };
