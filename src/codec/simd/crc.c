/*
 * CRC-32 by carry-less multiplication of 256 or 512 bits, which Debian's libdeflate does not use. It only
 * shortens the input to one with the same checksum, and the library does the rest.
 */
#include <libdeflate.h>

#include "codec/simd/avx2.h"

#ifdef __x86_64__
#define STRIDE 256
/* x^(8 * STRIDE + 32) and x^(8 * STRIDE - 32) modulo the polynomial, with 33 bits in reverse order. */
#define FOLD _mm_set_epi64x(0x1322d1430, 0x11542778a)

/* Each moves the sums on over so many strides, and adds those to them. */
typedef void fold_fn(uint8_t sums[STRIDE], const uint8_t *data, size_t strides);

__attribute__((target("avx2,vpclmulqdq"))) static void fold_256(uint8_t sums[STRIDE], const uint8_t *data,
								size_t strides)
{
	__m256i ways[8], fold = _mm256_broadcastsi128_si256(FOLD);
	memcpy(ways, sums, STRIDE);
	while (strides--) {
#pragma GCC unroll 8
		for (size_t i = 0; i < FFS_COUNT(ways); i++, data += sizeof(*ways))
			ways[i] = _mm256_clmulepi64_epi128(ways[i], fold, 0x00) ^
				  _mm256_clmulepi64_epi128(ways[i], fold, 0x11) ^ LOAD(data);
	}
	memcpy(sums, ways, STRIDE);
}

__attribute__((target("avx512f,vpclmulqdq"))) static void fold_512(uint8_t sums[STRIDE], const uint8_t *data,
								   size_t strides)
{
	__m512i ways[4], fold = _mm512_broadcast_i32x4(FOLD);
	memcpy(ways, sums, STRIDE);
	while (strides--) {
#pragma GCC unroll 4
		for (size_t i = 0; i < FFS_COUNT(ways); i++, data += sizeof(*ways))
			ways[i] = _mm512_clmulepi64_epi128(ways[i], fold, 0x00) ^
				  _mm512_clmulepi64_epi128(ways[i], fold, 0x11) ^ _mm512_loadu_si512(data);
	}
	memcpy(sums, ways, STRIDE);
}

static uint32_t checksum(struct ffs_bytes bytes, fold_fn *fold)
{
	size_t strides = bytes.len / STRIDE;
	if (strides < 2)
		return ffs_scalar_kernels.checksum(bytes);
	uint8_t sums[STRIDE];
	memcpy(sums, bytes.data, STRIDE);
	/* A CRC-32 starts from ones. That is done here, and so undone for the library below. */
	for (size_t i = 0; i < sizeof(uint32_t); i++)
		sums[i] ^= UINT8_MAX;
	fold(sums, bytes.data + STRIDE, strides - 1);
	return libdeflate_crc32(libdeflate_crc32(UINT32_MAX, sums, STRIDE), bytes.data + strides * STRIDE,
				bytes.len % STRIDE);
}

static uint32_t checksum_256(struct ffs_bytes bytes)
{
	return checksum(bytes, fold_256);
}

static uint32_t checksum_512(struct ffs_bytes bytes)
{
	return checksum(bytes, fold_512);
}

void ffs_add_crc(struct ffs_kernels *set, bool avx512)
{
	if (__builtin_cpu_supports("vpclmulqdq"))
		set->checksum = avx512 && __builtin_cpu_supports("avx512f") ? checksum_512 : checksum_256;
}
#endif
