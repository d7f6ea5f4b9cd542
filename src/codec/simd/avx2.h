/* What the AVX2 kernels share. Each function enables AVX2 for itself, so one program runs everywhere. */
#ifndef FFS_CODEC_SIMD_AVX2_H
#define FFS_CODEC_SIMD_AVX2_H

#include "codec/simd/sets.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi,bmi2,fma,lzcnt")))
#define LOAD(at) _mm256_loadu_si256((const __m256i *)(const void *)(at))
#define STORE(at, vector) _mm256_storeu_si256((__m256i *)(void *)(at), vector)
#define LOAD_HALF(at) _mm_loadu_si128((const __m128i *)(const void *)(at))
#define STORE_HALF(at, vector) _mm_storeu_si128((__m128i *)(void *)(at), vector)
#define ALL64(value) _mm256_set1_epi64x((long long)(value))
#endif

#endif
