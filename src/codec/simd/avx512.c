/*
 * The kernels that AVX-512 shortens, by its byte permutation, its masked loads and its wide multiplication.
 * They ask for VBMI, which leaves out the first CPUs, whose clock drops under wide vectors.
 */
#include "codec/simd/sets.h"

#ifdef __x86_64__
/* A test defines these itself, to run the kernels on any CPU. */
#ifndef AVX512
#include <immintrin.h>
#define AVX512 __attribute__((target("avx512f,avx512bw,avx512dq,avx512vbmi,bmi,bmi2,popcnt")))
#define CPU_HAS(feature) __builtin_cpu_supports(feature)
#endif

#define ALL64(value) _mm512_set1_epi64((long long)(value))

bool ffs_has_avx512(void)
{
	return CPU_HAS("avx512f") && CPU_HAS("avx512bw") && CPU_HAS("avx512dq") && CPU_HAS("avx512vbmi");
}

AVX512 static void prefix_sum(uint32_t values[FFS_BLOCK_LEN], uint32_t base, uint32_t step)
{
	__m512i carry = _mm512_set1_epi32((int)base), steps = _mm512_set1_epi32((int)step);
	__m512i zero = _mm512_setzero_si512(), last = _mm512_set1_epi32(15);
#pragma GCC unroll 8
	for (size_t i = 0; i < FFS_BLOCK_LEN; i += 16) {
		__m512i sums = _mm512_add_epi32(_mm512_loadu_si512(values + i), steps);
		sums = _mm512_add_epi32(sums, _mm512_slli_epi64(sums, 32));
		__m512i pairs = _mm512_shuffle_epi8(sums, _mm512_set4_epi32(0x07060504, 0x07060504, -1, -1));
		sums = _mm512_add_epi32(sums, pairs);
		__m512i fours = _mm512_set_epi32(11, 11, 11, 11, 0, 0, 0, 0, 3, 3, 3, 3, 0, 0, 0, 0);
		sums = _mm512_add_epi32(sums, _mm512_mask_permutexvar_epi32(zero, 0xf0f0, fours, sums));
		sums = _mm512_add_epi32(
			sums, _mm512_mask_permutexvar_epi32(zero, 0xff00, _mm512_set1_epi32(7), sums));
		_mm512_storeu_si512(values + i, _mm512_add_epi32(sums, carry));
		carry = _mm512_add_epi32(carry, _mm512_permutexvar_epi32(last, sums));
	}
}

/* Eight values fill `bits` bytes, so one permutation and one set of shifts serve every eight. */
AVX512 static void unpack_stream(struct ffs_bytes stream, unsigned bits, uint64_t first, size_t count,
				 uint64_t *out)
{
	if (!bits) {
		memset(out, 0, count * sizeof(*out));
		return;
	}
	__m512i lanes = _mm512_set_epi64(7, 6, 5, 4, 3, 2, 1, 0);
	__m512i starts = _mm512_add_epi64(_mm512_mul_epu32(lanes, ALL64(bits)), ALL64(first * bits % 8));
	__m512i lowest_bytes = _mm512_set4_epi64(0x0808080808080808, 0, 0x0808080808080808, 0);
	__m512i order = _mm512_add_epi64(_mm512_shuffle_epi8(_mm512_srli_epi64(starts, 3), lowest_bytes),
					 ALL64(0x0706050403020100));
	__m512i shift = _mm512_and_si512(starts, ALL64(7)), mask = ALL64(ffs_low_mask(bits));
	uint64_t ahead = count * bits / 8;
	size_t done = 0;
	for (uint64_t at = first * bits / 8; done + 8 <= count && at + 64 <= stream.len;
	     at += bits, done += 8) {
		/* A scan's next batch then arrives while this one is printed. */
		__builtin_prefetch(stream.data + FFS_MIN(at + ahead, stream.len));
		__m512i bytes = _mm512_permutexvar_epi8(order, _mm512_loadu_si512(stream.data + at));
		_mm512_storeu_si512(out + done, _mm512_and_si512(_mm512_srlv_epi64(bytes, shift), mask));
	}
	ffs_scalar_kernels.unpack_stream(stream, bits, first + done, count - done, out + done);
}

AVX512 static void add_line(uint64_t *values, size_t count, struct ffs_line line, uint64_t x, uint64_t base,
			    uint64_t factor)
{
	__m512i lanes = _mm512_set_epi64(7, 6, 5, 4, 3, 2, 1, 0);
	__m512i product = _mm512_mullo_epi64(_mm512_add_epi64(ALL64(x), lanes), ALL64(line.slope));
	__m512i offset = ALL64(base + factor * line.intercept), stride = ALL64(8 * line.slope);
	size_t i = 0;
	for (; i + 8 <= count; i += 8, product = _mm512_add_epi64(product, stride)) {
		__m512i sum =
			_mm512_add_epi64(_mm512_loadu_si512(values + i), _mm512_srai_epi64(product, 32));
		sum = factor == 1 ? sum : _mm512_mullo_epi64(sum, ALL64(factor));
		_mm512_storeu_si512(values + i, _mm512_add_epi64(sum, offset));
	}
	ffs_scalar_kernels.add_line(values + i, count - i, line, x + i, base, factor);
}

/* Bytes past the end load as zeros, which JSON does not take, so no length needs a branch of its own. */
AVX512 FFS_INLINE size_t json_copy(struct ffs_bytes text, uint8_t *out, bool utf8)
{
	for (size_t at = 0; at < text.len; at += 64) {
		uint64_t inside = ffs_low_mask((unsigned)FFS_MIN(text.len - at, 64));
		__m512i bytes = _mm512_maskz_loadu_epi8(inside, text.data + at),
			space = _mm512_set1_epi8(' ');
		_mm512_mask_storeu_epi8(out + at, inside, bytes);
		/* As signed bytes, those that are not ASCII are below a space too. */
		uint64_t special =
			(utf8 ? _mm512_cmplt_epu8_mask(bytes, space) : _mm512_cmplt_epi8_mask(bytes, space)) |
			_mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('"')) |
			_mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('\\'));
		if (special)
			return at + (size_t)__builtin_ctzll(special);
	}
	return text.len;
}

AVX512 static size_t json_copy_plain(struct ffs_bytes text, uint8_t *out)
{
	return json_copy(text, out, false);
}

AVX512 static size_t json_copy_utf8(struct ffs_bytes text, uint8_t *out)
{
	return json_copy(text, out, true);
}

void ffs_add_avx512(struct ffs_kernels *set)
{
	set->prefix_sum = prefix_sum;
	set->unpack_stream = unpack_stream;
	set->add_line = add_line;
	set->json_copy_plain = json_copy_plain;
	set->json_copy_utf8 = json_copy_utf8;
}
#endif
