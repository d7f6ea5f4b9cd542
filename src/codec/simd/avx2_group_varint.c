/* The AVX2 kernel that decodes GroupVarint. */
#include "codec/group_varint.h"
#include "codec/simd/avx2.h"
#include "codec/simd/gv32_shuffles.h"

#ifdef __x86_64__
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
