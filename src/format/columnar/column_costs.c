/* What a column's values would take under each codec. */
#include "format/columnar/column_costs.h"

size_t ffs_values_costs(const struct ffs_values *values, enum ffs_values_role role,
			struct ffs_codec_cost costs[FFS_U64_CODECS])
{
	if (values->codec == FFS_COMPACT_SPACE) {
		costs[0] = (struct ffs_codec_cost){ FFS_COMPACT_SPACE, true, true, values->bytes.len };
		return 1;
	}
	struct ffs_survey survey = { 0 };
	uint64_t block[FFS_VALUE_BLOCK_LEN], divided_bytes = sizeof(uint32_t);
	while (survey.count < values->count) {
		size_t count = FFS_MIN(values->count - survey.count, FFS_VALUE_BLOCK_LEN);
		ffs_values_read(values, (uint32_t)survey.count, count, block);
		ffs_survey_add(&survey, block, count);
		for (size_t i = 0; i < count; i++)
			block[i] = (block[i] - values->min) / FFS_MAX(values->gcd, 1);
		divided_bytes += ffs_block_size(ffs_fit_block(block, count), count);
	}
	for (enum ffs_codec codec = 0; codec < FFS_U64_CODECS; codec++) {
		uint64_t bytes = codec == FFS_BLOCKWISE_LINEAR
					 ? ffs_survey_header_size(&survey) + divided_bytes
					 : ffs_survey_estimate(&survey, codec);
		bool priced = ffs_survey_has_price(&survey, codec);
		costs[codec] = (struct ffs_codec_cost){ codec, priced, ffs_codec_is_candidate(codec, role),
							priced ? 1 + bytes : 0 };
	}
	return FFS_U64_CODECS;
}
