/* The test of the kernels, with the AVX-512 set in SIMDe's plain C, so that a CPU without it tests it too. */
#ifdef __x86_64__
#include <stdint.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

/* What SIMDe 0.7.4 lacks. */
static __m512i load_bytes(uint64_t mask, const uint8_t *at)
{
	uint8_t bytes[64];
	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = mask >> i & 1 ? at[i] : 0;
	return _mm512_loadu_si512(bytes);
}

static void store_bytes(uint8_t *at, uint64_t mask, __m512i vector)
{
	uint8_t bytes[64];
	_mm512_storeu_si512(bytes, vector);
	for (size_t i = 0; i < sizeof(bytes); i++)
		if (mask >> i & 1)
			at[i] = bytes[i];
}

static __m512i shift_signed(__m512i vector, unsigned bits)
{
	int64_t lanes[8];
	_mm512_storeu_si512(lanes, vector);
	for (size_t i = 0; i < 8; i++)
		lanes[i] >>= bits;
	return _mm512_loadu_si512(lanes);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-suspicious-include) */
#define _mm512_maskz_loadu_epi8 load_bytes
#define _mm512_mask_storeu_epi8 store_bytes
#define _mm512_srai_epi64 shift_signed
#define AVX512
#define CPU_HAS(feature) true
#include "codec/simd/avx512.c"
/* NOLINTEND(bugprone-reserved-identifier,bugprone-suspicious-include) */
#endif
