/* The AVX2 kernel that decodes GroupVarint. */
#include "codec/group_varint.h"
#include "codec/simd/avx2.h"

#ifdef __x86_64__
/* For each header, the shuffle that spreads a group's bytes over four values. 0x80 gives a zero byte. */
#define GV_LANE(start, extra)                                                                                \
	((0x03020100U + (start)*0x01010101U) | (uint32_t)(UINT64_C(0x80808000) << 8 * (extra)))
#define GV_ROW(a, b, c, d)                                                                                   \
	{                                                                                                    \
		GV_LANE(0, a), GV_LANE(1 + (a), b), GV_LANE(2 + (a) + (b), c),                               \
			GV_LANE(3 + (a) + (b) + (c), d)                                                      \
	}
#define GV_ROWS4(b, c, d) GV_ROW(0, b, c, d), GV_ROW(1, b, c, d), GV_ROW(2, b, c, d), GV_ROW(3, b, c, d)
#define GV_ROWS16(c, d) GV_ROWS4(0, c, d), GV_ROWS4(1, c, d), GV_ROWS4(2, c, d), GV_ROWS4(3, c, d)
#define GV_ROWS64(d) GV_ROWS16(0, d), GV_ROWS16(1, d), GV_ROWS16(2, d), GV_ROWS16(3, d)
static _Alignas(16) const uint32_t gv32_shuffles[256][4] = { GV_ROWS64(0), GV_ROWS64(1), GV_ROWS64(2),
							     GV_ROWS64(3) };

#define GV_WINDOW 512
#define GV_SHORTEST 5

AVX2 static inline void expand_gv32(const uint8_t *group, uint32_t *out)
{
	STORE_HALF(out, _mm_shuffle_epi8(LOAD_HALF(group + 1), LOAD_HALF(gv32_shuffles[*group])));
}

/* Takes every byte for a header: `one` is how much its group exceeds the shortest, `two` the size of that and
 * the next. */
AVX2 static void measure_gv32(const uint8_t *window, uint8_t one[GV_WINDOW + 32], uint8_t two[GV_WINDOW])
{
	__m256i sums =
		_mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 2, 3, 1, 2, 3, 4, 2, 3, 4, 5, 3, 4, 5, 6));
	__m256i places = _mm256_broadcastsi128_si256(
		_mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
	__m256i nibble = _mm256_set1_epi8(15);
	for (size_t i = 0; i < GV_WINDOW + 32; i += 32) {
		__m256i low = _mm256_and_si256(LOAD(window + i), nibble);
		__m256i high = _mm256_and_si256(_mm256_srli_epi16(LOAD(window + i), 4), nibble);
		STORE(one + i,
		      _mm256_add_epi8(_mm256_shuffle_epi8(sums, low), _mm256_shuffle_epi8(sums, high)));
	}
	for (size_t i = 0; i < GV_WINDOW; i += 32) {
		__m256i first = LOAD(one + i), next = _mm256_add_epi8(first, places);
		__m256i second =
			_mm256_blendv_epi8(_mm256_shuffle_epi8(LOAD(one + i + GV_SHORTEST), next),
					   _mm256_shuffle_epi8(LOAD(one + i + GV_SHORTEST + 16), next),
					   _mm256_cmpgt_epi8(next, nibble));
		STORE(two + i,
		      _mm256_add_epi8(_mm256_add_epi8(first, second), _mm256_set1_epi8(2 * GV_SHORTEST)));
	}
}

/* Waiting for each header to find the next costs more than the shuffle, so sizes are worked out ahead. */
AVX2 static size_t decode_gv32(struct ffs_bytes *rest, size_t most, uint32_t *out)
{
	size_t groups = 0;
	while (groups + 2 <= most && rest->len >= GV_WINDOW + 2 * FFS_GV32_MAX_BYTES) {
		const uint8_t *window = rest->data;
		uint8_t one[GV_WINDOW + 32], two[GV_WINDOW];
		measure_gv32(window, one, two);
		size_t at = 0;
		for (; at < GV_WINDOW && groups + 2 <= most; at += two[at], groups += 2) {
			expand_gv32(window + at, out + groups * FFS_GV32_VALUES);
			expand_gv32(window + at + GV_SHORTEST + one[at],
				    out + (groups + 1) * FFS_GV32_VALUES);
		}
		*rest = ffs_bytes_after(*rest, at);
	}
	return groups + ffs_scalar_kernels.decode_gv32(rest, most - groups, out + groups * FFS_GV32_VALUES);
}

void ffs_add_avx2_group_varint(struct ffs_kernels *set)
{
	set->decode_gv32 = decode_gv32;
}
#endif
