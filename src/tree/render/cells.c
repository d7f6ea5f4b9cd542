/* The cells of a batch of numbers. */
#include "codec/simd/kernels.h"
#include "tree/render/batch.h"

#define SLOT 32

void ffs_cells_measure(struct ffs_cells *cells, size_t count)
{
	uint32_t total = 0, longer = 0;
	for (size_t i = 0; i < count; i++) {
		total += cells->len[i];
		longer |= cells->len[i] - 1;
	}
	cells->total = total;
	cells->bound = longer + (longer < UINT32_MAX);
}

static void fill_decimals(struct ffs_cells *cells, const uint64_t *numbers, size_t count)
{
	cells->text = cells->room;
	ffs_kernels()->print_decimals(numbers, count, cells->room, cells->start, cells->len);
}

static uint64_t count_negatives(const uint64_t *codes, size_t count)
{
	uint64_t negatives = 0;
	for (size_t i = 0; i < count; i++)
		negatives += ~codes[i] >> 63;
	return negatives;
}

/* The byte before a cell may be the last digit of the one before, so signed cells move to slots of their own.
 */
static void add_signs(struct ffs_cells *cells, const uint64_t *codes, size_t count)
{
	uint8_t *slots = cells->room + (size_t)FFS_BATCH * FFS_DECIMAL_SLOT;
	for (size_t i = 0; i < count; i++) {
		uint32_t negative = (uint32_t)(~codes[i] >> 63);
		uint8_t *slot = slots + i * FFS_DECIMAL_SLOT, digits[FFS_DECIMAL_SLOT];
		memcpy(digits, cells->room + cells->start[i], sizeof(digits));
		*slot = '-';
		memcpy(slot + negative, digits, sizeof(digits));
		cells->start[i] = (uint32_t)(slot - cells->room);
		cells->len[i] += negative;
	}
}

static void take_magnitudes(const uint64_t *codes, size_t count, uint64_t *magnitudes)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t negative = ~codes[i] >> 63;
		magnitudes[i] = ((codes[i] ^ FFS_SIGN_BIT) ^ -negative) + negative;
	}
}

/* Prices, coordinates and measurements: floats that are short decimals print as integers do. */
struct short_floats {
	uint64_t digits[FFS_BATCH];
	int32_t extra[FFS_BATCH];
	uint32_t decimals;
};

static bool are_short(const uint64_t *codes, size_t count, struct short_floats *floats)
{
	/* A wrong guess mostly fails at the first values. */
	static const uint8_t guesses[] = { 2, 5, 7, FFS_MAX_DECIMALS };
	for (size_t i = 0; i < FFS_COUNT(guesses); i++) {
		floats->decimals = guesses[i];
		if (ffs_kernels()->fix_floats(codes, count, floats->decimals, floats->digits, floats->extra))
			return true;
	}
	return false;
}

static uint64_t count_short_floats(const struct short_floats *floats, size_t count)
{
	int32_t extra = 0;
	for (size_t i = 0; i < count; i++)
		extra += floats->extra[i];
	return ffs_kernels()->count_digits(floats->digits, count) + extra;
}

static void fill_short_floats(struct ffs_cells *cells, const struct short_floats *floats, size_t count)
{
	const uint32_t from_point = floats->decimals + 1;
	fill_decimals(cells, floats->digits, count);
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++)
		cells->room[cells->start[i] + cells->len[i] - from_point] = '.';
	/* Eight digits have no zero before them, so a float below one gets its own in another slot. */
	for (size_t i = 0; from_point == 8 && i < count; i++) {
		if (cells->len[i] != from_point)
			continue;
		/* Not at its start, which add_signs() overwrites from the slot before. */
		uint8_t *slot = cells->room + (FFS_BATCH + i) * FFS_DECIMAL_SLOT + 8;
		*slot = '0';
		memcpy(slot + 1, cells->room + cells->start[i], 8);
		cells->start[i] = (uint32_t)(slot + 1 - cells->room);
	}
	for (size_t i = 0; i < count; i++) {
		cells->start[i] -= cells->len[i] == from_point;
		cells->len[i] += floats->extra[i];
	}
}

static void fill_slots(struct ffs_cells *cells, enum ffs_spelling spelling, enum ffs_type type,
		       const uint64_t *codes, size_t count)
{
	cells->text = cells->room;
	for (size_t i = 0; i < count; i++) {
		cells->start[i] = (uint32_t)i * SLOT;
		uint8_t *slot = cells->room + i * SLOT;
		cells->len[i] =
			(uint32_t)(ffs_quote_scalar(slot, spelling,
						    &(struct ffs_value){ .type = type, .code = codes[i] }) -
				   slot);
	}
}

void ffs_cells_codes(const struct ffs_out *out, struct ffs_cells *cells, enum ffs_type type,
		     const uint64_t *codes, size_t count)
{
	uint64_t magnitudes[FFS_BATCH];
	struct short_floats floats;
	bool integers = type == FFS_U64 || type == FFS_I64;
	if (!integers && !(type == FFS_F64 && are_short(codes, count, &floats))) {
		fill_slots(cells, out->frame->style.spelling, type, codes, count);
		ffs_cells_measure(cells, count);
		return;
	}
	uint64_t negatives = type == FFS_U64 ? 0 : count_negatives(codes, count);
	if (type == FFS_I64)
		take_magnitudes(codes, count, magnitudes);
	const uint64_t *numbers = type == FFS_I64 ? magnitudes : codes;
	if (out->counting) {
		cells->total = negatives + (integers ? ffs_kernels()->count_digits(numbers, count)
						     : count_short_floats(&floats, count));
		return;
	}
	if (integers)
		fill_decimals(cells, numbers, count);
	else
		fill_short_floats(cells, &floats, count);
	if (negatives)
		add_signs(cells, codes, count);
	ffs_cells_measure(cells, count);
}
