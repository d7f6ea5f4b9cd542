/* Asking a split's tags and time range. */
#include "index/read/pruning.h"

#include <inttypes.h>
#include <stdio.h>

#include "codec/text/date.h"
#include "index/read/shelf.h"

static const struct ffs_split_info *split_of(const struct ffs_commit *commit,
					     const struct ffs_segment *segment)
{
	if (segment->shelved)
		return segment->shelved->split ? ffs_metastore_find(&commit->splits, segment->shelved->split)
					       : NULL;
	for (enum ffs_component component = 0; commit->splits.splits.len && component < FFS_COMPONENTS;
	     component++)
		if (segment->files[component].mapping)
			return ffs_metastore_find(&commit->splits, segment->files[component].mapping->name);
	return NULL;
}

static bool has_tag(const struct ffs_split_info *split, const char *field, char mark, struct ffs_bytes value)
{
	size_t len = strlen(field);
	for (size_t at = 0; at < split->tags.len;) {
		const char *tag = (const char *)split->tags.data + at;
		if (strncmp(tag, field, len) == 0 && tag[len] == mark &&
		    ffs_bytes_equal(ffs_bytes_of(tag + len + 1), value))
			return true;
		at += strlen(tag) + 1;
	}
	return false;
}

bool ffs_segment_may_have_term(const struct ffs_commit *commit, const struct ffs_segment *segment,
			       const struct ffs_field *field, struct ffs_bytes key)
{
	const struct ffs_split_info *split = split_of(commit, segment);
	if (!split || !has_tag(split, field->name, '!', ffs_bytes_of("")))
		return true;
	if (field->type == FFS_STR)
		return has_tag(split, field->name, ':', key);
	if ((field->type != FFS_U64 && field->type != FFS_I64) || key.len != sizeof(uint64_t))
		return true;
	char number[24];
	uint64_t code = __builtin_bswap64(ffs_load_u64(key.data));
	if (field->type == FFS_U64)
		snprintf(number, sizeof(number), "%" PRIu64, code);
	else
		snprintf(number, sizeof(number), "%" PRId64, (int64_t)(code ^ FFS_SIGN_BIT));
	return has_tag(split, field->name, ':', ffs_bytes_of(number));
}

bool ffs_segment_may_have_dates(const struct ffs_commit *commit, const struct ffs_segment *segment,
				const struct ffs_field *field, int64_t first, int64_t last)
{
	const char *timestamp = commit->splits.timestamp_field;
	const struct ffs_split_info *split =
		timestamp && field->type == FFS_DATE && strcmp(field->name, timestamp) == 0
			? split_of(commit, segment)
			: NULL;
	/* Quickwit cuts times to seconds towards 1970, so before it a split may start a second earlier. */
	return !split || !split->has_times ||
	       (split->last_second >= ffs_floor_div(first, FFS_NANOS_PER_SECOND) &&
		split->first_second <= ffs_floor_div(last, FFS_NANOS_PER_SECOND) + (last < 0));
}
