/* The kernels in plain C, which say what every other set must give. */
#include <libdeflate.h>
#include <math.h>
#include <unistr.h>

#include "codec/group_varint.h"
#include "codec/simd/kernels.h"
#include "codec/text/date.h"
#include "codec/text/row_run.h"
#include "codec/value.h"

static void unpack_block(const uint8_t *packed, unsigned bits, uint32_t out[FFS_BLOCK_LEN])
{
	if (!bits) {
		memset(out, 0, FFS_BLOCK_LEN * sizeof(*out));
		return;
	}
	for (size_t i = 0; i < FFS_BLOCK_LEN; i++) {
		size_t bit = i / 4 * bits, shift = bit % 32;
		const uint8_t *word = packed + bit / 32 * 16 + i % 4 * 4;
		uint64_t pair = ffs_load_u32(word);
		if (shift + bits > 32)
			pair |= (uint64_t)ffs_load_u32(word + 16) << 32;
		out[i] = (uint32_t)((pair >> shift) & ffs_low_mask(bits));
	}
}

static void prefix_sum(uint32_t values[FFS_BLOCK_LEN], uint32_t base, uint32_t step)
{
	for (size_t i = 0; i < FFS_BLOCK_LEN; i++)
		values[i] = base += values[i] + step;
}

static uint64_t locate(const uint32_t block[FFS_BLOCK_LEN], const uint32_t *targets, size_t count,
		       uint8_t *places)
{
	uint64_t found = 0;
	for (size_t i = 0; i < count; i++) {
		size_t place = 0;
#pragma GCC unroll 7
		for (size_t step = FFS_BLOCK_LEN / 2; step; step /= 2)
			place += step * (block[place + step - 1] < targets[i]);
		found |= (uint64_t)(block[place] == targets[i]) << i;
		places[i] = (uint8_t)place;
	}
	return found;
}

static bool probe(const uint8_t *packed, unsigned bits, uint32_t start, uint32_t last,
		  const uint32_t *targets, size_t count, uint8_t *places, uint64_t *found)
{
	/* For a set that has no twin of this, but has of these. */
	const struct ffs_kernels *kernels = ffs_kernels();
	uint32_t block[FFS_BLOCK_LEN];
	kernels->unpack_block(packed, bits, block);
	kernels->prefix_sum(block, start - 1, 1);
	*found = block[FFS_BLOCK_LEN - 1] == last ? kernels->locate(block, targets, count, places) : 0;
	return block[FFS_BLOCK_LEN - 1] == last;
}

static uint64_t score(const uint32_t *tfs, float *scores, size_t count, float weight, float floor)
{
	uint64_t strong = 0;
	for (size_t i = 0; i < count; i++) {
		scores[i] = ffs_saturate(weight, tfs[i], scores[i]);
		strong |= (uint64_t)(scores[i] > floor) << i;
	}
	return strong;
}

static size_t read_vints(struct ffs_bytes bytes, size_t count, uint32_t out[FFS_BLOCK_LEN])
{
	size_t at = 0;
	for (size_t i = 0; i < count; i++) {
		uint32_t value = 0;
		for (unsigned shift = 0, byte = 0; byte < 0x80; shift += 7) {
			if (at == bytes.len || shift == 28)
				return 0;
			byte = bytes.data[at++];
			value |= (byte & 0x7f) << shift;
		}
		out[i] = value;
	}
	return at;
}

static void print_eights(const uint32_t *values, size_t count, uint32_t base, uint64_t *text)
{
	for (size_t i = 0; i < count; i++)
		text[i] = ffs_eight_digits(values[i] + base);
}

static void unpack_stream(struct ffs_bytes stream, unsigned bits, uint64_t first, size_t count, uint64_t *out)
{
	for (size_t i = 0; i < count; i++)
		out[i] = ffs_bits_at(stream, (first + i) * bits, bits);
}

static void add_line(uint64_t *values, size_t count, struct ffs_line line, uint64_t x, uint64_t base,
		     uint64_t factor)
{
	for (size_t i = 0; i < count; i++)
		values[i] = base + factor * (values[i] + ffs_line_at(line, x + i));
}

static size_t list_bits(const uint8_t *words, size_t stride, size_t count, uint32_t first, size_t wanted,
			uint32_t *out)
{
	size_t found = 0;
	for (; count && found < wanted; count--, words += stride, first += 64)
		for (uint64_t bits = ffs_load_u64(words); bits; bits &= bits - 1)
			out[found++] = first + (uint32_t)__builtin_ctzll(bits);
	return found;
}

static size_t keep_alive(uint32_t *rows, uint64_t *codes, size_t count, struct ffs_bytes alive)
{
	size_t kept = 0;
	for (size_t i = 0; i < count; i++) {
		uint32_t row = rows[kept] = rows[i];
		codes[kept] = codes[i];
		kept += alive.data[row / 8] >> row % 8 & 1;
	}
	return kept;
}

#define SLOT 32

/* Returns the greater of `bound` and its length. */
static inline uint32_t end_cell(struct ffs_cells *cells, size_t i, const uint8_t *start, const uint8_t *end,
				uint32_t bound)
{
	cells->start[i] = (uint32_t)(i * SLOT);
	cells->len[i] = (uint32_t)(end - start);
	return FFS_MAX(bound, (uint32_t)(end - start));
}

static void spell_integers(const uint64_t *codes, size_t count, bool is_signed, struct ffs_cells *cells)
{
	uint8_t *slot = ffs_cells_room(cells);
	uint32_t bound = 0;
	for (size_t i = 0; i < count; i++, slot += SLOT)
		bound = end_cell(cells, i, slot,
				 is_signed ? ffs_print_i64(slot, ffs_code_to_i64(codes[i]))
					   : ffs_print_u64(slot, codes[i]),
				 bound);
	cells->bound = bound;
}

/* Prices and coordinates. A decimal of up to 15 digits is the shortest text of the double nearest to it. */
static inline uint8_t *print_if_short(uint8_t *out, double value)
{
	double magnitude = fabs(value);
	if (!(magnitude >= 1e-5 && magnitude < 1e7))
		return NULL;
	int64_t scaled = (int64_t)(magnitude * 1e7 + 0.5), whole = (int64_t)magnitude;
	if ((double)scaled / 1e7 != magnitude)
		return NULL;
	*out = '-';
	out = ffs_print_padded(out + (value < 0), (uint32_t)whole, ffs_digit_count((uint64_t)whole));
	uint64_t decimals = ffs_eight_digits((uint32_t)(scaled - whole * 10000000));
	memcpy(out, &(uint64_t){ decimals - ('0' - '.') }, 8);
	return out + 8 - __builtin_clzll((decimals ^ 0x3030303030303030) | 0x100) / 8;
}

static void spell_floats(const uint64_t *codes, size_t count, bool quoted, struct ffs_cells *cells)
{
	uint8_t *slot = ffs_cells_room(cells);
	uint32_t bound = 0;
	for (size_t i = 0; i < count; i++, slot += SLOT) {
		uint8_t *end = print_if_short(slot, ffs_code_to_f64(codes[i]));
		if (!end)
			end = (quoted ? ffs_print_json_scalar : ffs_print_scalar)(
				slot, &(struct ffs_value){ FFS_F64, .code = codes[i] });
		bound = end_cell(cells, i, slot, end, bound);
	}
	cells->bound = bound;
}

static void spell_dates(const uint64_t *codes, size_t count, bool quoted, struct ffs_cells *cells)
{
	struct ffs_date_printer printer = { 0 };
	uint8_t *slot = ffs_cells_room(cells);
	uint32_t bound = 0;
	for (size_t i = 0; i < count; i++, slot += SLOT) {
		*slot = '"';
		uint8_t *end = ffs_print_next_date(&printer, slot + quoted, ffs_code_to_i64(codes[i]));
		*end = '"';
		bound = end_cell(cells, i, slot, end + quoted, bound);
	}
	cells->bound = bound;
}

static bool index_codes(const uint64_t *codes, size_t count, uint64_t first, uint64_t limit,
			uint32_t *indexes)
{
	/* The sign of a difference is a comparison that any CPU vectorizes. */
	uint64_t outside = 0;
	for (size_t i = 0; i < count; i++) {
		outside |= (codes[i] - first) | (limit - 1 - (codes[i] - first));
		indexes[i] = (uint32_t)(codes[i] - first);
	}
	return !(outside >> 63);
}

/* The last three are constants, so each use becomes a loop of its own. */
FFS_INLINE size_t join(const struct ffs_row_run *run, size_t i, uint8_t **end, bool looked_up,
		       size_t lead_bound, size_t bound)
{
	const struct ffs_row_cells cells = run->cells;
	const size_t count = run->count, lead_len = run->lead_len, digits_at = run->digits_at;
	const uint32_t *docs = run->docs, base = run->base,
		       after_digits = ffs_load_u32(run->lead + digits_at);
	uint8_t lead[FFS_MAX_LEAD], *at = *end;
	memcpy(lead, run->lead, sizeof(lead));
	for (uint32_t low; i < count && (low = docs[i] - base) < 1000; i++) {
		size_t cell = looked_up ? cells.indexes[i] : i, start = cells.start[cell];
		size_t len = looked_up ? cells.start[cell + 1] - start : cells.len[i];
		memcpy(at, lead, lead_bound);
		memcpy(at + digits_at, &(uint32_t){ after_digits | ffs_three_digits[low] }, 4);
		at = ffs_copy_cell(at + lead_len, cells.text + start, len, bound);
	}
	*end = at;
	return i;
}

FFS_INLINE size_t join_by_bound(const struct ffs_row_run *run, size_t i, uint8_t **end, bool looked_up)
{
	return run->lead_len > 16       ? join(run, i, end, looked_up, FFS_MAX_LEAD, SIZE_MAX)
	       : run->cells.bound <= 16 ? join(run, i, end, looked_up, 16, 16)
					: join(run, i, end, looked_up, 16, SIZE_MAX);
}

static size_t join_rows(const struct ffs_row_run *run, size_t first, uint8_t **end)
{
	return run->cells.indexes ? join_by_bound(run, first, end, true)
				  : join_by_bound(run, first, end, false);
}

static uint8_t *join_columns(const struct ffs_glued *columns, size_t width, size_t first, size_t end,
			     uint8_t *at)
{
	for (size_t row = first; row < end; row++) {
		for (const struct ffs_glued *column = columns; column < columns + width; column++) {
			const struct ffs_cells *cells = column->cells;
			at = ffs_copy_cell(at, column->glue.data, column->glue.len, column->glue.len);
			at = ffs_copy_cell(at, cells->text + cells->start[row], cells->len[row],
					   cells->bound);
		}
	}
	return at;
}

static uint8_t *quote_csv(const uint8_t *text, uint32_t *lens, size_t count, uint8_t *out)
{
	for (size_t i = 0; i < count; i++) {
		const uint8_t *start = out, *end = text + lens[i];
		uint8_t quoted = text == end;
		for (const uint8_t *at = text; at < end; at++)
			quoted |= (uint8_t)((*at == '"') | (*at == ',') | (*at == '\n') | (*at == '\r'));
		*out = '"';
		for (out += quoted; text < end; out += 1 + (*text++ == '"'))
			out[0] = out[1] = *text;
		*out = '"';
		out += quoted;
		lens[i] = (uint32_t)(out - start);
	}
	return out;
}

static uint64_t count_digits(const uint64_t *values, size_t count)
{
	uint64_t sum = 0;
	for (size_t i = 0; i < count; i++)
		sum += ffs_digit_count(values[i]);
	return sum;
}

FFS_INLINE size_t json_copy(struct ffs_bytes text, uint8_t *out, uint8_t highest)
{
	size_t i = 0;
	for (; i < text.len && text.data[i] >= 0x20 && text.data[i] <= highest && text.data[i] != '"' &&
	       text.data[i] != '\\';
	     i++)
		out[i] = text.data[i];
	return i;
}

static size_t json_copy_plain(struct ffs_bytes text, uint8_t *out)
{
	return json_copy(text, out, 0x7f);
}

static size_t json_copy_utf8(struct ffs_bytes text, uint8_t *out)
{
	return json_copy(text, out, 0xff);
}

static bool is_utf8(struct ffs_bytes text)
{
	return !text.len || !u8_check(text.data, text.len);
}

static size_t decode_gv32(struct ffs_bytes *rest, size_t most, uint32_t *out)
{
	static const uint32_t masks[] = { 0xff, 0xffff, 0xffffff, 0xffffffff };
	struct ffs_bytes stream = *rest;
	size_t groups = 0, at = 0;
	for (; groups < most && at + FFS_GV32_MAX_BYTES <= stream.len; groups++) {
		size_t lengths = stream.data[at++];
#pragma GCC unroll 4
		for (size_t i = 0; i < FFS_GV32_VALUES; i++, lengths >>= 2) {
			*out++ = ffs_load_u32(stream.data + at) & masks[lengths & 3];
			at += 1 + (lengths & 3);
		}
	}
	*rest = ffs_bytes_after(stream, at);
	return groups;
}

static uint32_t checksum(struct ffs_bytes bytes)
{
	return libdeflate_crc32(0, bytes.data, bytes.len);
}

const struct ffs_kernels ffs_scalar_kernels = {
	.name = "scalar",
	.unpack_block = unpack_block,
	.prefix_sum = prefix_sum,
	.locate = locate,
	.probe = probe,
	.score = score,
	.read_vints = read_vints,
	.print_eights = print_eights,
	.unpack_stream = unpack_stream,
	.add_line = add_line,
	.list_bits = list_bits,
	.keep_alive = keep_alive,
	.spell_integers = spell_integers,
	.spell_floats = spell_floats,
	.spell_dates = spell_dates,
	.index_codes = index_codes,
	.join_rows = join_rows,
	.join_columns = join_columns,
	.quote_csv = quote_csv,
	.count_digits = count_digits,
	.json_copy_plain = json_copy_plain,
	.json_copy_utf8 = json_copy_utf8,
	.is_utf8 = is_utf8,
	.decode_gv32 = decode_gv32,
	.checksum = checksum,
};
