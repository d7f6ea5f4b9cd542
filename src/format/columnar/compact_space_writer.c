/* IP addresses become small codes once the widest gaps between them are left out of the numbering. */
#include <stdlib.h>

#include "base/region.h"
#include "codec/packing.h"
#include "codec/varint.h"
#include "format/columnar/column_values_writer.h"

#define CODEC_BYTE 1
#define NARROWEST_GAP 3
#define BITS_TO_LIST_A_GAP 36
#define MAX_CODE_BITS 32

struct space {
	ffs_u128 *ips; /* distinct and rising; gap i follows ips[i] */
	uint32_t *codes;
	uint32_t *gaps; /* a heap, the widest first; those taken from it collect behind it */
	bool *skipped;
	size_t count, gap_count;
};

static int compare_ips(const void *a, const void *b)
{
	ffs_u128 x = *(const ffs_u128 *)a, y = *(const ffs_u128 *)b;
	return (x > y) - (x < y);
}

static unsigned bit_length128(ffs_u128 value)
{
	return value >> 64 ? 64 + ffs_bit_length((uint64_t)(value >> 64)) : ffs_bit_length((uint64_t)value);
}

static ffs_u128 width(const struct space *s, uint32_t gap)
{
	return s->ips[gap + 1] - s->ips[gap] - 1;
}

static void settle(struct space *s, size_t hole, uint32_t gap)
{
	for (; hole && width(s, gap) > width(s, s->gaps[(hole - 1) / 2]); hole = (hole - 1) / 2)
		s->gaps[hole] = s->gaps[(hole - 1) / 2];
	s->gaps[hole] = gap;
}

/* Sinks the hole to the bottom before refilling it, as Rust's heap does: that orders gaps of equal width. */
static uint32_t take_widest(struct space *s)
{
	uint32_t widest = s->gaps[0], last = s->gaps[--s->gap_count];
	size_t hole = 0;
	for (size_t child = 1; child < s->gap_count; child = 2 * hole + 1) {
		child += child + 1 < s->gap_count && width(s, s->gaps[child]) <= width(s, s->gaps[child + 1]);
		s->gaps[hole] = s->gaps[child];
		hole = child;
	}
	settle(s, hole, last);
	return s->gaps[s->gap_count] = widest;
}

static void choose_gaps(struct space *s, size_t value_count)
{
	for (uint32_t gap = 0; gap + 1 < s->count; gap++)
		if (width(s, gap) >= NARROWEST_GAP)
			settle(s, s->gap_count++, gap);
	ffs_u128 size = s->ips[s->count - 1] - s->ips[0];
	size += size + 1 != 0;
	unsigned bits = bit_length128(size);
	for (size_t decided = s->gap_count; s->gap_count;) {
		size -= width(s, take_widest(s));
		size_t saved = (bits - bit_length128(size)) * value_count;
		if (!saved ||
		    (bits <= MAX_CODE_BITS && (decided - s->gap_count) * BITS_TO_LIST_A_GAP >= saved))
			continue;
		bits = bit_length128(size);
		while (decided > s->gap_count)
			s->skipped[s->gaps[--decided]] = true;
	}
}

/* Fills `codes`, and returns the number of ranges between the skipped gaps. */
static size_t number_addresses(struct space *s)
{
	size_t ranges = 1;
	s->codes[0] = 1;
	for (uint32_t i = 0; i + 1 < s->count; i++) {
		s->codes[i + 1] = s->codes[i] + 1 + (s->skipped[i] ? 0 : (uint32_t)width(s, i));
		ranges += s->skipped[i];
	}
	return ranges;
}

static void write_ranges(struct ffs_sink *out, const struct space *s)
{
	for (size_t first = 0, last = 0; last < s->count; last++) {
		if (!s->skipped[last] && last + 1 < s->count)
			continue;
		ffs_write_vint(&out->buffer, s->ips[first] - (first ? s->ips[first - 1] : 0));
		ffs_write_vint(&out->buffer, s->ips[last] - s->ips[first]);
		ffs_sink_drain(out);
		first = last + 1;
	}
}

/* Of an address that is there. Either half is as likely to hold it, so there is no branch. */
static size_t index_of(const struct space *s, ffs_u128 ip)
{
	size_t first = 0;
	for (size_t count = s->count; count > 1; count -= count / 2)
		first += count / 2 & -(size_t)(s->ips[first + count / 2] <= ip);
	return first;
}

static void write_space(struct ffs_sink *out, struct space *s, const ffs_u128 *ips, size_t count)
{
	size_t ranges = number_addresses(s);
	unsigned code_bits = ffs_bit_length(s->codes[s->count - 1]);
	ffs_write_vint(&out->buffer, count);
	ffs_buffer_add_byte(&out->buffer, CODEC_BYTE);
	struct ffs_bit_writer bits = { .out = &out->buffer };
	for (size_t i = 0; i < count; i++) {
		ffs_write_bits(&bits, s->codes[index_of(s, ips[i])], code_bits);
		ffs_sink_drain(out);
	}
	ffs_end_bits(&bits);

	uint64_t footer = ffs_sink_offset(out);
	ffs_write_uint(&out->buffer, 0, 8);
	ffs_write_vint(&out->buffer, s->ips[0]);
	ffs_write_vint(&out->buffer, s->ips[s->count - 1]);
	ffs_write_vint(&out->buffer, count);
	ffs_buffer_add_byte(&out->buffer, (uint8_t)code_bits);
	ffs_write_vint(&out->buffer, ranges);
	write_ranges(out, s);
	ffs_write_uint(&out->buffer, ffs_sink_offset(out) - footer, 4);
}

bool ffs_values_write_ips(struct ffs_sink *out, const ffs_u128 *ips, size_t count, struct ffs_error *err)
{
	/* An empty column describes the one address 0. */
	size_t room = FFS_MAX(count, 1);
	struct ffs_region memory = { 0 };
	if (!ffs_region_fit(&memory, room * (sizeof(*ips) + 2 * sizeof(uint32_t) + sizeof(bool)), err))
		return false;
	struct space s = { .ips = memory.data, .count = 1 };
	s.codes = (uint32_t *)(s.ips + room);
	s.gaps = s.codes + room;
	s.skipped = (bool *)(s.gaps + room);
	memcpy(s.ips, ips, count * sizeof(*ips));
	qsort(s.ips, count, sizeof(*ips), compare_ips);
	for (size_t i = 1; i < count; i++)
		if (s.ips[i] != s.ips[s.count - 1])
			s.ips[s.count++] = s.ips[i];
	choose_gaps(&s, count);
	write_space(out, &s, ips, count);
	ffs_region_free(&memory);
	return true;
}
