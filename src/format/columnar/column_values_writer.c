/* Writes u64 values as Bitpacked, Linear or BlockwiseLinear. See column_values.c for the layouts. */
#include "format/columnar/column_values_writer.h"

#include "codec/packing.h"
#include "codec/varint.h"

static void write_line(struct ffs_buffer *out, struct ffs_value_block block)
{
	ffs_write_vint(out, block.line.slope);
	ffs_write_vint(out, block.line.intercept);
	ffs_buffer_add_byte(out, block.bits);
}

static void write_residues(struct ffs_sink *out, const uint64_t *values, size_t count,
			   struct ffs_value_block block)
{
	struct ffs_bit_writer bits = { .out = &out->buffer };
	for (size_t i = 0; i < count; i++) {
		ffs_write_bits(&bits, values[i] - ffs_line_at(block.line, i), block.bits);
		ffs_sink_drain(out);
	}
	ffs_end_bits(&bits);
}

static void write_blockwise(struct ffs_sink *out, const uint64_t *values, size_t count)
{
	struct ffs_buffer lines = { 0 };
	for (size_t at = 0; at < count; at += FFS_VALUE_BLOCK_LEN) {
		size_t len = FFS_MIN(count - at, FFS_VALUE_BLOCK_LEN);
		struct ffs_value_block block = ffs_fit_block(values + at, len);
		write_residues(out, values + at, len, block);
		write_line(&lines, block);
	}
	ffs_write_uint(&lines, lines.len, 4);
	ffs_sink_move(out, &lines);
	ffs_buffer_free(&lines);
}

void ffs_values_write(struct ffs_sink *out, uint64_t *values, size_t count, enum ffs_values_role role)
{
	struct ffs_survey survey = { 0 };
	for (size_t at = 0; at < count; at += FFS_VALUE_BLOCK_LEN)
		ffs_survey_add(&survey, values + at, FFS_MIN(count - at, FFS_VALUE_BLOCK_LEN));
	enum ffs_codec codec = ffs_survey_choose(&survey, role);
	uint64_t gcd = ffs_survey_gcd(&survey), steps = ffs_survey_steps(&survey);
	ffs_buffer_add_byte(&out->buffer, (uint8_t)codec);
	ffs_write_vint(&out->buffer, survey.min);
	ffs_write_vint(&out->buffer, gcd);
	ffs_write_vint(&out->buffer, steps);
	ffs_write_vint(&out->buffer, count);
	if (codec == FFS_LINEAR) {
		write_line(&out->buffer, ffs_survey_line(&survey));
		write_residues(out, values, count, ffs_survey_line(&survey));
		return;
	}
	for (size_t i = 0; i < count; i++)
		values[i] = (values[i] - survey.min) / gcd;
	if (codec == FFS_BITPACKED)
		write_residues(out, values, count,
			       (struct ffs_value_block){ .bits = (uint8_t)ffs_stream_width(steps) });
	else
		write_blockwise(out, values, count);
}
