/* One pass over a column's values that learns what tantivy chooses a codec by. */
#ifndef FFS_FORMAT_COLUMNAR_COLUMN_SURVEY_H
#define FFS_FORMAT_COLUMNAR_COLUMN_SURVEY_H

#include "format/columnar/column_values.h"

#define FFS_U64_CODECS 3

/* What the numbers are for, which decides the codecs that tantivy considers. */
enum ffs_values_role { FFS_ROLE_VALUES, FFS_ROLE_OFFSETS, FFS_ROLE_TIE_BREAKER };

/* Starts zeroed. */
struct ffs_survey {
	uint64_t count, first, min, max;
	uint64_t gcd;         /* of the distances between values; 0 while all are equal */
	struct ffs_line line; /* fitted to the first block, if that is full */
	uint64_t lowest_residue, highest_residue;
	uint64_t block_bytes; /* with a line for each block */
};

/* Takes FFS_VALUE_BLOCK_LEN values, or fewer the last time. */
void ffs_survey_add(struct ffs_survey *survey, const uint64_t *values, size_t count);
/* Linear needs a full block. */
bool ffs_survey_has_price(const struct ffs_survey *survey, enum ffs_codec codec);
/* Without the codec byte. Exact, except for BlockwiseLinear. */
uint64_t ffs_survey_estimate(const struct ffs_survey *survey, enum ffs_codec codec);
/* The bytes of the four statistics that follow the codec byte. */
uint64_t ffs_survey_header_size(const struct ffs_survey *survey);
/* The one line and width of the Linear codec. */
struct ffs_value_block ffs_survey_line(const struct ffs_survey *survey);
enum ffs_codec ffs_survey_choose(const struct ffs_survey *survey, enum ffs_values_role role);

static inline uint64_t ffs_survey_gcd(const struct ffs_survey *survey)
{
	return survey->gcd ? survey->gcd : 1;
}

/* The largest value, counted in steps of the gcd from the smallest. */
static inline uint64_t ffs_survey_steps(const struct ffs_survey *survey)
{
	return (survey->max - survey->min) / ffs_survey_gcd(survey);
}

bool ffs_codec_is_candidate(enum ffs_codec codec, enum ffs_values_role role);
/* The line and width for one block of at least one value. */
struct ffs_value_block ffs_fit_block(const uint64_t *values, size_t count);
/* What `count` values take under it, with the line and the width. */
uint64_t ffs_block_size(struct ffs_value_block block, uint64_t count);

#endif
