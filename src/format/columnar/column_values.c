/*
 * u64 values := codec byte, VInts of min, gcd, (max - min) / gcd and count, then
 *   Bitpacked:        the stream                                    min + gcd * stored
 *   Linear:           VInt slope, VInt intercept, width, the stream   line + stored
 *   BlockwiseLinear:  the stream, those three per block, u32 their length   min + gcd * (line + stored)
 * IP addresses := VInt count, byte 1, the stream, a footer with the ranges, u32 its length.
 */
#include "format/columnar/column_values.h"

#include <stdlib.h>

#include "codec/simd/kernels.h"
#include "codec/varint.h"

const char *ffs_codec_name(enum ffs_codec codec)
{
	static const char *const names[] = { "Bitpacked", "Linear", "BlockwiseLinear", "CompactSpace" };
	return names[codec];
}

static bool allocate_blocks(struct ffs_values *values, size_t count, struct ffs_error *err)
{
	values->blocks = ffs_ok(err) ? ffs_alloc(count, sizeof(*values->blocks), err) : NULL;
	values->block_count = count;
	return values->blocks != NULL;
}

static void read_width(struct ffs_cursor *c, struct ffs_value_block *block)
{
	block->bits = ffs_read_u8(c, "a bit width");
	if (!ffs_stream_width_valid(block->bits))
		ffs_slice_error(c->rest, c->err, FFS_CORRUPT, "bad bit width %u", block->bits);
}

static void read_line(struct ffs_cursor *c, struct ffs_value_block *block)
{
	block->line.slope = ffs_read_vint(c, "a line's slope");
	block->line.intercept = ffs_read_vint(c, "a line's intercept");
	read_width(c, block);
}

static bool take_stream(struct ffs_cursor *c, struct ffs_values *values, uint64_t len)
{
	values->data = ffs_take(c, len, "a column's values");
	return ffs_ok(c->err) &&
	       (!c->rest.len || ffs_corrupt(c->rest, c->err, "bytes follow a column's values"));
}

static bool take_single_stream(struct ffs_cursor *c, struct ffs_values *values)
{
	return take_stream(c, values, ffs_div_ceil((uint64_t)values->count * values->blocks->bits, 8));
}

static bool open_blockwise(struct ffs_cursor *c, struct ffs_values *values)
{
	struct ffs_cursor lines = ffs_cursor_on(ffs_take_trailer(c, "the blocks' lines"), c->err);
	size_t count = ffs_div_ceil(values->count, FFS_VALUE_BLOCK_LEN);
	if (count > lines.rest.len / 3)
		ffs_cursor_overrun(&lines, "the blocks' lines");
	if (!allocate_blocks(values, count, c->err))
		return false;
	uint64_t offset = 0;
	for (size_t i = 0; i < count; i++) {
		read_line(&lines, &values->blocks[i]);
		values->blocks[i].offset = offset;
		offset += ffs_div_ceil(FFS_MIN(values->count - i * FFS_VALUE_BLOCK_LEN, FFS_VALUE_BLOCK_LEN) *
					       values->blocks[i].bits,
				       8);
	}
	return take_stream(c, values, offset);
}

bool ffs_values_open(struct ffs_slice bytes, struct ffs_values *values, struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(bytes, err);
	uint8_t codec = ffs_read_u8(&c, "a column's codec");
	*values = (struct ffs_values){ .bytes = bytes };
	if (codec > FFS_BLOCKWISE_LINEAR)
		return ffs_unsupported(bytes, err, "unknown column codec %u", codec);
	values->codec = (enum ffs_codec)codec;
	values->min = ffs_read_vint(&c, "a column's minimum");
	values->gcd = ffs_read_vint(&c, "a column's gcd");
	uint64_t steps = ffs_read_vint(&c, "a column's range");
	values->count = ffs_read_vint32(&c, "a column's length");
	if (!values->gcd || __builtin_mul_overflow(steps, values->gcd, &values->max) ||
	    __builtin_add_overflow(values->max, values->min, &values->max))
		return ffs_corrupt(bytes, err, "bad statistics of a column");
	if (codec == FFS_BLOCKWISE_LINEAR)
		return open_blockwise(&c, values);
	if (!allocate_blocks(values, 1, err))
		return false;
	if (codec == FFS_LINEAR)
		read_line(&c, values->blocks);
	else
		values->blocks->bits = (uint8_t)ffs_stream_width(steps);
	return take_single_stream(&c, values);
}

static bool read_ranges(struct ffs_cursor *c, struct ffs_values *values)
{
	const char *what = "a range of addresses";
	uint64_t count = ffs_read_vint(c, what), code = 1;
	if (count > c->rest.len / 2)
		ffs_cursor_overrun(c, what);
	values->ranges = ffs_ok(c->err) ? ffs_alloc(count, sizeof(*values->ranges), c->err) : NULL;
	if (!values->ranges)
		return false;
	ffs_u128 address = 0;
	for (; values->range_count < count; values->range_count++) {
		address += ffs_read_vint128(c, what);
		values->ranges[values->range_count] = (struct ffs_ip_range){ address, (uint32_t)code };
		/* Many ranges are one address. */
		ffs_u128 span = c->rest.len && c->rest.data[0] == 0x80 ? ffs_read_vint(c, what)
								       : ffs_read_vint128(c, what);
		if (span > UINT32_MAX || code + span > UINT32_MAX)
			return ffs_corrupt(c->rest, c->err, "the ranges hold over 2^32 addresses");
		address += span;
		code += (uint64_t)span + 1;
	}
	values->min = values->gcd = 1;
	values->max = code - 1;
	return ffs_ok(c->err);
}

/* About an entry for each range, so that a search is mostly among one or two. */
static bool make_guide(struct ffs_values *values, struct ffs_error *err)
{
	if (values->range_count <= 1 || values->max == values->range_count)
		return true;
	values->guide_shift = ffs_bit_length(values->max / values->range_count / 2);
	size_t entries = (values->max >> values->guide_shift) + 2;
	values->guide = ffs_alloc(entries, sizeof(*values->guide), err);
	if (!values->guide)
		return false;
	for (size_t i = 1; i < values->range_count; i++)
		values->guide[((values->ranges[i].first_code - 1) >> values->guide_shift) + 1]++;
	for (size_t i = 1; i < entries; i++)
		values->guide[i] += values->guide[i - 1];
	return true;
}

bool ffs_values_open_ips(struct ffs_slice bytes, struct ffs_values *values, struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(bytes, err);
	*values = (struct ffs_values){ .codec = FFS_COMPACT_SPACE,
				       .bytes = bytes,
				       .count = ffs_read_vint32(&c, "a column's length") };
	uint8_t codec = ffs_read_u8(&c, "a column's codec");
	if (codec != 1)
		return ffs_unsupported(bytes, err, "unknown address codec %u", codec);
	const char *what = "the address column's footer";
	struct ffs_cursor footer = ffs_cursor_on(ffs_take_trailer(&c, what), err);
	ffs_read_u64(&footer, what);
	values->min_ip = ffs_read_vint128(&footer, what);
	values->max_ip = ffs_read_vint128(&footer, what);
	if (ffs_read_vint128(&footer, what) != values->count)
		return ffs_corrupt(footer.rest, err, "an address column has two lengths");
	if (!allocate_blocks(values, 1, err))
		return false;
	read_width(&footer, values->blocks);
	return read_ranges(&footer, values) && take_single_stream(&c, values) && make_guide(values, err);
}

void ffs_values_free(struct ffs_values *values)
{
	free(values->blocks);
	free(values->ranges);
	free(values->guide);
}

/* value = base + factor * (line + stored) */
struct scaling {
	uint64_t base, factor;
};

static struct scaling scaling_of(const struct ffs_values *values)
{
	bool scaled = values->codec == FFS_BITPACKED || values->codec == FFS_BLOCKWISE_LINEAR;
	return scaled ? (struct scaling){ values->min, values->gcd } : (struct scaling){ 0, 1 };
}

/* Also turns `index` into the index in that block. */
static const struct ffs_value_block *block_of(const struct ffs_values *values, uint32_t *index)
{
	if (values->codec != FFS_BLOCKWISE_LINEAR)
		return values->blocks;
	const struct ffs_value_block *block = &values->blocks[*index / FFS_VALUE_BLOCK_LEN];
	*index %= FFS_VALUE_BLOCK_LEN;
	return block;
}

void ffs_values_read(const struct ffs_values *values, uint32_t first, size_t count, uint64_t *out)
{
	const struct ffs_kernels *kernels = ffs_kernels();
	struct scaling scaling = scaling_of(values);
	while (count) {
		uint32_t x = first;
		const struct ffs_value_block *block = block_of(values, &x);
		size_t run = values->codec == FFS_BLOCKWISE_LINEAR ? FFS_MIN(count, FFS_VALUE_BLOCK_LEN - x)
								   : count;
		kernels->unpack_stream(ffs_slice_bytes(ffs_slice_from(values->data, block->offset)),
				       block->bits, x, run, out);
		if (scaling.base || scaling.factor != 1 || block->line.slope || block->line.intercept)
			kernels->add_line(out, run, block->line, x, scaling.base, scaling.factor);
		first += (uint32_t)run;
		out += run;
		count -= run;
	}
}

uint64_t ffs_values_get(const struct ffs_values *values, uint32_t index)
{
	struct scaling scaling = scaling_of(values);
	const struct ffs_value_block *block = block_of(values, &index);
	uint64_t stored = ffs_bits_at(ffs_slice_bytes(values->data),
				      block->offset * 8 + (uint64_t)index * block->bits, block->bits);
	return scaling.base + scaling.factor * (ffs_line_at(block->line, index) + stored);
}

/* The ranges among which a code lies. */
struct search {
	uint32_t first, count;
};

/* Each range has a code at least, so a range is no further from a known one than its code is. */
static inline struct search guided(const struct ffs_values *values, uint64_t code)
{
	uint64_t entry = code >> values->guide_shift;
	int64_t next_code = (int64_t)FFS_MIN((entry + 1) << values->guide_shift, values->max);
	int64_t last = values->guide[entry + 1],
		first = FFS_MAX((int64_t)values->guide[entry], last - (next_code - (int64_t)code));
	return (struct search){ (uint32_t)first, (uint32_t)(last - first + 1) };
}

static size_t keep_open(const struct search *searches, uint16_t *open, size_t count)
{
	size_t left = 0;
	for (size_t k = 0; k < count; k++)
		left += searches[open[left] = open[k]].count > 1;
	return left;
}

/* All searches take each step together, so that their misses of the cache overlap and no branch is guessed.
 */
static void find_ranges(const struct ffs_values *values, const uint64_t *codes, size_t count,
			struct search *searches)
{
	const struct ffs_ip_range *ranges = values->ranges;
	uint16_t open[FFS_VALUE_BLOCK_LEN];
	for (size_t i = 0; i < count; i++) {
		searches[i] = guided(values, codes[i]);
		open[i] = (uint16_t)i;
	}
	/* Where ranges are single addresses the first is right, so the one after it is tried before the
	 * middle. */
	for (bool halving = false; (count = keep_open(searches, open, count)); halving = true) {
		for (size_t k = 0; k < count; k++) {
			struct search *search = &searches[open[k]];
			uint32_t step = halving ? search->count / 2 : 1;
			uint32_t beyond =
				-(uint32_t)(ranges[search->first + step].first_code <= codes[open[k]]);
			search->first += step & beyond;
			search->count = step + ((search->count - 2 * step) & beyond);
		}
	}
}

bool ffs_values_ips(const struct ffs_values *values, const uint64_t *codes, size_t count, ffs_u128 *ips,
		    struct ffs_error *err)
{
	const struct ffs_values own = *values;
	struct search searches[FFS_VALUE_BLOCK_LEN];
	for (size_t i = 0; i < count; i++) {
		if (codes[i] - 1 >= own.max)
			return ffs_corrupt(own.data, err, "the address code %ju lies in no range",
					   (uintmax_t)codes[i]);
		searches[i].first = own.range_count > 1 ? (uint32_t)codes[i] - 1 : 0;
	}
	if (own.guide)
		find_ranges(&own, codes, count, searches);
	for (size_t i = 0; i < count; i++) {
		const struct ffs_ip_range *range = &own.ranges[searches[i].first];
		ips[i] = range->first + (codes[i] - range->first_code);
	}
	return true;
}

bool ffs_values_ip(const struct ffs_values *values, uint64_t code, ffs_u128 *ip, struct ffs_error *err)
{
	return ffs_values_ips(values, &code, 1, ip, err);
}
