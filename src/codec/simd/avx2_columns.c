/* AVX2 kernels that unpack a column's values. */
#include "codec/simd/avx2.h"

#ifdef __x86_64__
/* Eight values fill `bits` bytes, so the shuffle and shifts for values k to k + 3 serve every eight. */
struct quad_plan {
	size_t low_at, high_at;
	__m256i shuffle, shift;
};

AVX2 static struct quad_plan plan_quad(uint64_t bit, unsigned bits)
{
	uint64_t at[4], shuffle[4], shift[4];
	for (size_t k = 0; k < 4; k++) {
		at[k] = (bit + k * bits) / 8;
		shift[k] = (bit + k * bits) % 8;
		shuffle[k] = 0x0706050403020100 + (at[k] - at[k & 2]) * 0x0101010101010101;
	}
	return (struct quad_plan){ at[0], at[2], LOAD(shuffle), LOAD(shift) };
}

AVX2 static inline __m256i unpack_quad(const uint8_t *group, const struct quad_plan *plan, __m256i mask)
{
	__m256i bytes = _mm256_set_m128i(LOAD_HALF(group + plan->high_at), LOAD_HALF(group + plan->low_at));
	return _mm256_and_si256(_mm256_srlv_epi64(_mm256_shuffle_epi8(bytes, plan->shuffle), plan->shift),
				mask);
}

AVX2 static void unpack_stream(struct ffs_bytes stream, unsigned bits, uint64_t first, size_t count,
			       uint64_t *out)
{
	if (!bits) {
		memset(out, 0, count * sizeof(*out));
		return;
	}
	size_t done = 0;
	if (count >= 8) {
		uint64_t bit = first * bits;
		struct quad_plan front = plan_quad(bit % 8, bits),
				 back = plan_quad(bit % 8 + (uint64_t)4 * bits, bits);
		__m256i mask = ALL64(ffs_low_mask(bits));
		uint64_t ahead = count * bits / 8;
		for (uint64_t at = bit / 8; done + 8 <= count && at + back.high_at + 16 <= stream.len;
		     at += bits, done += 8) {
			/* A scan's next batch then arrives while this one is printed. */
			__builtin_prefetch(stream.data + FFS_MIN(at + ahead, stream.len));
			STORE(out + done, unpack_quad(stream.data + at, &front, mask));
			STORE(out + done + 4, unpack_quad(stream.data + at, &back, mask));
		}
	}
	ffs_scalar_kernels.unpack_stream(stream, bits, first + done, count - done, out + done);
}

AVX2 static inline __m256i multiply64(__m256i a, uint64_t b)
{
	__m256i cross = _mm256_add_epi64(_mm256_mul_epu32(_mm256_srli_epi64(a, 32), ALL64(b)),
					 _mm256_mul_epu32(a, ALL64(b >> 32)));
	return _mm256_add_epi64(_mm256_mul_epu32(a, ALL64(b)), _mm256_slli_epi64(cross, 32));
}

AVX2 static void add_line(uint64_t *values, size_t count, struct ffs_line line, uint64_t x, uint64_t base,
			  uint64_t factor)
{
	__m256i product = multiply64(_mm256_add_epi64(ALL64(x), _mm256_setr_epi64x(0, 1, 2, 3)), line.slope);
	__m256i offset = ALL64(base + factor * line.intercept), stride = ALL64(4 * line.slope);
	size_t i = 0;
	for (; i + 4 <= count; i += 4, product = _mm256_add_epi64(product, stride)) {
		__m256i rise = _mm256_blend_epi32(_mm256_srli_epi64(product, 32),
						  _mm256_srai_epi32(product, 31), 0xaa);
		__m256i sum = _mm256_add_epi64(LOAD(values + i), rise);
		STORE(values + i, _mm256_add_epi64(factor == 1 ? sum : multiply64(sum, factor), offset));
	}
	ffs_scalar_kernels.add_line(values + i, count - i, line, x + i, base, factor);
}

void ffs_add_avx2_columns(struct ffs_kernels *set)
{
	set->unpack_stream = unpack_stream;
	set->add_line = add_line;
}
#endif
