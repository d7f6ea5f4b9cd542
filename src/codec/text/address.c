/* Prints addresses with no branch on their digits. inet_ntop() spells ::102:304 as ::1.2.3.4, and is slow. */
#include "codec/text/address.h"

#define LONGEST_V4 15
#define LONGEST_V6 39

#define EACH4(f, n) f(n), f((n) + 1), f((n) + 2), f((n) + 3)
#define EACH16(f, n) EACH4(f, n), EACH4(f, (n) + 4), EACH4(f, (n) + 8), EACH4(f, (n) + 12)
#define EACH64(f, n) EACH16(f, n), EACH16(f, (n) + 16), EACH16(f, (n) + 32), EACH16(f, (n) + 48)
#define EACH_BYTE(f) EACH64(f, 0), EACH64(f, 64), EACH64(f, 128), EACH64(f, 192)

#define OCTET_LEN(n) (2 + ((n) > 9) + ((n) > 99))
#define OCTET(n)                                                                                             \
	((0x2e303030 + (n) / 100 + ((n) / 10 % 10 << 8) + ((n) % 10 << 16)) >> 8 * (4 - OCTET_LEN(n)))
#define HEX_DIGIT(n) ((n) + ((n) < 10 ? '0' : 'a' - 10))
#define HEX(n) (HEX_DIGIT((n) / 16) | HEX_DIGIT((n) % 16) << 8)

/* With a dot after each. */
static const uint32_t octets[256] = { EACH_BYTE(OCTET) };
static const uint8_t octet_lens[256] = { EACH_BYTE(OCTET_LEN) };
static const uint16_t hex_pairs[256] = { EACH_BYTE(HEX) };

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

static uint8_t *print_v6(uint8_t *out, ffs_u128 address)
{
	unsigned groups[8], zeros = 0;
#pragma GCC unroll 8
	for (unsigned i = 0; i < 8; i++) {
		groups[i] = (uint16_t)(address >> (112 - 16 * i));
		zeros |= (unsigned)!groups[i] << i;
	}
	unsigned gap = gap_of(zeros);
	*out = ':';
	out += gap & 1;
#pragma GCC unroll 8
	for (unsigned i = 0; i < 8; i++) {
		/* Each is followed by a colon. The gap's first group leaves only that, and its others
		 * nothing. */
		unsigned digits = (35 - (unsigned)__builtin_clz(groups[i] | 1)) / 4;
		uint64_t text = hex_pairs[groups[i] >> 8] | (uint64_t)hex_pairs[groups[i] & 255] << 16 |
				(uint64_t)':' << 32;
		digits -= gap >> i & 1;
		text >>= 32 - 8 * digits;
		memcpy(out, &text, 8);
		out += digits + !((gap & gap << 1) >> i & 1);
	}
	return out - !(gap >> 7);
}

uint8_t *ffs_print_address(uint8_t *out, ffs_u128 address)
{
	return is_v4(address) ? print_v4(out, (uint32_t)address) : print_v6(out, address);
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
	uint8_t *at = text + v4_count * v4_slot;
	for (size_t k = 0; k < v6_count; k++, at += LONGEST_V6 + 2) {
		uint8_t *end = print_v6(at + quoted, addresses[v6[k]]);
		if (quoted)
			*at = *end++ = '"';
		cells->start[v6[k]] = (uint32_t)(at - text);
		cells->len[v6[k]] = (uint32_t)(end - at);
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
