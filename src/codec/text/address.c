/* Prints addresses with no branch on their digits. inet_ntop() spells ::102:304 as ::1.2.3.4, and is slow. */
#include "codec/text/address.h"

#define LONGEST_V4 15
#define LONGEST_V6 39
#define V6_SLOT 44

#define EACH4(f, n) f(n), f((n) + 1), f((n) + 2), f((n) + 3)
#define EACH16(f, n) EACH4(f, n), EACH4(f, (n) + 4), EACH4(f, (n) + 8), EACH4(f, (n) + 12)
#define EACH64(f, n) EACH16(f, n), EACH16(f, (n) + 16), EACH16(f, (n) + 32), EACH16(f, (n) + 48)
#define EACH_BYTE(f) EACH64(f, 0), EACH64(f, 64), EACH64(f, 128), EACH64(f, 192)

#define OCTET_LEN(n) (2 + ((n) > 9) + ((n) > 99))
#define OCTET(n)                                                                                             \
	((0x2e303030 + (n) / 100 + ((n) / 10 % 10 << 8) + ((n) % 10 << 16)) >> 8 * (4 - OCTET_LEN(n)))
#define HEX_DIGIT(n) ((n) + ((n) < 10 ? '0' : 'a' - 10))
#define HEX(n) (HEX_DIGIT((n) / 16) | HEX_DIGIT((n) % 16) << 8)
#define SPREAD(n) ((uint64_t)((n) % 2) << 48 | (uint64_t)((n) / 2 % 2) << 32 | (n) / 4 % 2 << 16 | (n) / 8)

/* With a dot after each. */
static const uint32_t octets[256] = { EACH_BYTE(OCTET) };
static const uint8_t octet_lens[256] = { EACH_BYTE(OCTET_LEN) };
static const uint16_t hex_pairs[256] = { EACH_BYTE(HEX) };
/* Four bits, each as 1 in its group. */
static const uint64_t spread[16] = { EACH16(SPREAD, 0) };

static inline bool is_v4(ffs_u128 address)
{
	return address >> 32 == 0xffff;
}

FFS_INLINE uint8_t *print_v4(uint8_t *out, uint32_t address)
{
#pragma GCC unroll 4
	for (int shift = 24; shift >= 0; shift -= 8) {
		size_t octet = address >> shift & 255;
		memcpy(out, &octets[octet], 4);
		out += octet_lens[octet];
	}
	return out - 1;
}

/* Of a bit for each group that is 0, those of the first longest run, if that is two or more. */
static unsigned gap_of(unsigned zeros)
{
	unsigned starts = 0, run = 1;
	for (; (zeros &= zeros >> 1); run = 2 * run + 1)
		starts = zeros;
	return (starts & -starts) * run;
}

#define EACH_GROUP(n) ((n)*UINT64_C(0x0001000100010001))

/* For four groups of 16 bits, 1 in each that has one of these bits. */
static inline uint64_t have_any(uint64_t groups, uint64_t bits)
{
	groups &= EACH_GROUP(bits);
	return (((groups & EACH_GROUP(0x7fff)) + EACH_GROUP(0x7fff)) | groups) >> 15 & EACH_GROUP(1);
}

/* A bit for each of four groups that is 0; the first, which is the highest, has the lowest. */
static inline unsigned zeros_of(uint64_t groups)
{
	return (unsigned)((have_any(groups, 0xffff) ^ EACH_GROUP(1)) * 0x0008000400020001 >> 48);
}

/*
 * From the end, so that each group overwrites the leading zeros of the one after it. It uses up to
 * V6_SLOT bytes before `end`, and one there. Returns the start.
 */
static uint8_t *print_v6(uint8_t *end, ffs_u128 address)
{
	const uint64_t halves[2] = { (uint64_t)address, (uint64_t)(address >> 64) };
	const unsigned gap = gap_of(zeros_of(halves[1]) | zeros_of(halves[0]) << 4), hidden = gap & gap << 1;
	/* Each group is followed by a colon. The gap's first leaves only that, and its others nothing. */
	uint8_t *at = end + !(gap >> 7);
#pragma GCC unroll 2
	for (unsigned half = 0; half < 2; half++) {
		uint64_t groups = halves[half], nibble = half ? 0 : 4;
		uint64_t lens = EACH_GROUP(2) + have_any(groups, 0xfff0) + have_any(groups, 0xff00) +
				have_any(groups, 0xf000);
		lens -= spread[gap >> nibble & 15] + spread[hidden >> nibble & 15];
#pragma GCC unroll 4
		for (unsigned i = 0; i < 4; i++, groups >>= 16, lens >>= 16) {
			memcpy(at - 5,
			       &(uint32_t){ hex_pairs[groups >> 8 & 255] | (uint32_t)hex_pairs[groups & 255]
										   << 16 },
			       4);
			at[-1] = ':';
			at -= (uint16_t)lens;
		}
	}
	at[-1] = ':';
	return at - (gap & 1);
}

uint8_t *ffs_print_address(uint8_t *out, ffs_u128 address)
{
	if (is_v4(address))
		return print_v4(out, (uint32_t)address);
	uint8_t text[V6_SLOT + 1];
	const uint8_t *start = print_v6(text + V6_SLOT, address);
	return mempcpy(out, start, (size_t)(text + V6_SLOT - start));
}

FFS_INLINE void spell(const ffs_u128 *addresses, size_t count, bool quoted, struct ffs_cells *cells)
{
	const uint32_t v4_slot = quoted ? 20 : 16;
	uint8_t *text = ffs_cells_room(cells);
	uint16_t v6[FFS_BATCH];
	size_t v6_count = 0, v4_count = 0;
	/* All are first taken for IPv4, as the two kinds may come in any order. */
	for (size_t i = 0; i < count; i++) {
		uint32_t start = (uint32_t)v4_count * v4_slot;
		uint8_t *end = print_v4(text + start + quoted, (uint32_t)addresses[i]);
		if (quoted)
			text[start] = *end++ = '"';
		cells->start[i] = start;
		cells->len[i] = (uint32_t)(end - text) - start;
		v6[v6_count] = (uint16_t)i;
		v4_count += is_v4(addresses[i]);
		v6_count = i + 1 - v4_count;
	}
	uint8_t *end = text + v4_count * v4_slot + V6_SLOT;
	for (size_t k = 0; k < v6_count; k++, end += V6_SLOT + 1) {
		uint8_t *start = print_v6(end, addresses[v6[k]]) - quoted;
		if (quoted)
			*start = *end = '"';
		cells->start[v6[k]] = (uint32_t)(start - text);
		cells->len[v6[k]] = (uint32_t)(end + quoted - start);
	}
	cells->bound = (v6_count ? LONGEST_V6 : LONGEST_V4) + 2 * quoted;
}

void ffs_spell_addresses(const ffs_u128 *addresses, size_t count, bool quoted, struct ffs_cells *cells)
{
	if (quoted)
		spell(addresses, count, true, cells);
	else
		spell(addresses, count, false, cells);
}
