/* Estimates what each codec would take, as tantivy does, so that the same one is chosen. */
#include "format/columnar/column_survey.h"

#include <math.h>

#include "codec/packing.h"

/* Residues are kept around the middle of the range, so that they can be ordered although they wrap. */
#define MIDDLE (UINT64_MAX / 2)

static uint64_t slope_between(uint64_t first, uint64_t last, uint64_t steps)
{
	bool rising = last - first <= UINT64_C(1) << 63;
	uint64_t distance = rising ? last - first : first - last;
	if (distance >= UINT64_C(1) << 31)
		return 0;
	uint64_t slope = (distance << 32) / steps;
	return rising ? slope : ~slope;
}

/* Through the first and last values, then lowered until no value is below it. */
static struct ffs_line fit_line(const uint64_t *values, size_t count)
{
	struct ffs_line line = { 0 };
	if (count < 2)
		return line;
	line.slope = slope_between(values[0], values[count - 1], count - 1);
	uint64_t origin = values[0] - UINT32_MAX, lowest = UINT64_MAX;
	for (size_t i = 0; i < count; i++)
		lowest = FFS_MIN(lowest, values[i] - ffs_line_at(line, i) - origin);
	line.intercept = lowest + origin;
	return line;
}

struct ffs_value_block ffs_fit_block(const uint64_t *values, size_t count)
{
	struct ffs_line line = fit_line(values, count);
	uint64_t any = 0;
	for (size_t i = 0; i < count; i++)
		any |= values[i] - ffs_line_at(line, i);
	return (struct ffs_value_block){ .line = line, .bits = (uint8_t)ffs_stream_width(any) };
}

uint64_t ffs_block_size(struct ffs_value_block block, uint64_t count)
{
	return ffs_vint_size(block.line.slope) + ffs_vint_size(block.line.intercept) + 1 +
	       ffs_div_ceil(count * block.bits, 8);
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
	while (b) {
		uint64_t rest = a % b;
		a = b;
		b = rest;
	}
	return a;
}

void ffs_survey_add(struct ffs_survey *survey, const uint64_t *values, size_t count)
{
	struct ffs_value_block block = ffs_fit_block(values, count);
	struct ffs_survey s = *survey;
	if (!s.count) {
		s.first = s.min = s.max = values[0];
		s.line = block.line;
		s.lowest_residue = UINT64_MAX;
	}
	for (size_t i = 0; i < count; i++) {
		uint64_t value = values[i], residue = value + MIDDLE - ffs_line_at(s.line, s.count + i);
		s.min = FFS_MIN(s.min, value);
		s.max = FFS_MAX(s.max, value);
		s.lowest_residue = FFS_MIN(s.lowest_residue, residue);
		s.highest_residue = FFS_MAX(s.highest_residue, residue);
		if (s.gcd != 1)
			s.gcd = common_divisor(value > s.first ? value - s.first : s.first - value, s.gcd);
	}
	s.count += count;
	s.block_bytes += ffs_block_size(block, count);
	*survey = s;
}

bool ffs_survey_has_price(const struct ffs_survey *survey, enum ffs_codec codec)
{
	return codec != FFS_LINEAR || survey->count >= FFS_VALUE_BLOCK_LEN;
}

uint64_t ffs_survey_header_size(const struct ffs_survey *survey)
{
	return ffs_vint_size(survey->min) + ffs_vint_size(ffs_survey_gcd(survey)) +
	       ffs_vint_size(ffs_survey_steps(survey)) + ffs_vint_size(survey->count);
}

struct ffs_value_block ffs_survey_line(const struct ffs_survey *survey)
{
	return (struct ffs_value_block){
		.line = { survey->line.slope, survey->line.intercept + survey->lowest_residue - MIDDLE },
		.bits = (uint8_t)ffs_stream_width(survey->highest_residue - survey->lowest_residue),
	};
}

uint64_t ffs_survey_estimate(const struct ffs_survey *survey, enum ffs_codec codec)
{
	uint64_t header = ffs_survey_header_size(survey);
	if (codec == FFS_BITPACKED)
		return header + ffs_div_ceil(survey->count * ffs_stream_width(ffs_survey_steps(survey)), 8);
	if (codec == FFS_LINEAR)
		return header + ffs_block_size(ffs_survey_line(survey), survey->count);
	/* The blocks were fitted before the gcd was known. tantivy guesses its worth in single precision. */
	uint64_t undivided = header + survey->block_bytes + sizeof(uint32_t);
	uint64_t gain = (uint64_t)(floorf(log2f((float)ffs_survey_gcd(survey))) * (float)survey->count / 8);
	return undivided - FFS_MIN(gain, undivided);
}

bool ffs_codec_is_candidate(enum ffs_codec codec, enum ffs_values_role role)
{
	return codec == FFS_LINEAR ? role != FFS_ROLE_VALUES
				   : codec == FFS_BITPACKED || role != FFS_ROLE_OFFSETS;
}

enum ffs_codec ffs_survey_choose(const struct ffs_survey *survey, enum ffs_values_role role)
{
	enum ffs_codec best = FFS_BITPACKED;
	for (enum ffs_codec codec = FFS_LINEAR; codec < FFS_U64_CODECS; codec++)
		if (ffs_codec_is_candidate(codec, role) && ffs_survey_has_price(survey, codec) &&
		    ffs_survey_estimate(survey, codec) < ffs_survey_estimate(survey, best))
			best = codec;
	return best;
}
