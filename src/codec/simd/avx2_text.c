/* AVX2 kernels that scan and check text. */
#include "codec/simd/avx2.h"
#include "codec/simd/utf8_faults.h"

#ifdef __x86_64__
AVX2 FFS_INLINE uint32_t json_special_bytes(__m256i bytes, bool utf8)
{
	__m256i marks = _mm256_or_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('"')),
					_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\\')));
	/* As signed bytes, those that are not ASCII are below a space too. */
	__m256i low = utf8 ? _mm256_cmpeq_epi8(_mm256_min_epu8(bytes, _mm256_set1_epi8(0x1f)), bytes)
			   : _mm256_cmpgt_epi8(_mm256_set1_epi8(0x20), bytes);
	return (uint32_t)_mm256_movemask_epi8(_mm256_or_si256(marks, low));
}

/* A short text is its first and its last `half` bytes, which overlap. */
AVX2 FFS_INLINE size_t json_copy_halves(struct ffs_bytes text, uint8_t *out, size_t half, bool utf8)
{
	__m128i front = _mm_setzero_si128(), back = front;
	memcpy(&front, text.data, half);
	memcpy(&back, text.data + text.len - half, half);
	memcpy(out, &front, half);
	memcpy(out + text.len - half, &back, half);
	uint32_t special = json_special_bytes(_mm256_setr_m128i(front, back), utf8), mask = (1U << half) - 1;
	return _tzcnt_u32((special & mask) | (special >> 16 & mask) << (text.len - half) | 1U << text.len);
}

AVX2 FFS_INLINE size_t json_copy(struct ffs_bytes text, uint8_t *out, bool utf8)
{
	if (text.len < 32)
		return text.len >= 16  ? json_copy_halves(text, out, 16, utf8)
		       : text.len >= 8 ? json_copy_halves(text, out, 8, utf8)
		       : text.len >= 4 ? json_copy_halves(text, out, 4, utf8)
		       : utf8          ? ffs_scalar_kernels.json_copy_utf8(text, out)
				       : ffs_scalar_kernels.json_copy_plain(text, out);
	for (size_t at = 0;; at = FFS_MIN(at + 32, text.len - 32)) {
		__m256i bytes = LOAD(text.data + at);
		uint32_t special = json_special_bytes(bytes, utf8);
		STORE(out + at, bytes);
		if (special || at + 32 == text.len)
			return at + _tzcnt_u32(special);
	}
}

AVX2 static size_t json_copy_plain(struct ffs_bytes text, uint8_t *out)
{
	return json_copy(text, out, false);
}

AVX2 static size_t json_copy_utf8(struct ffs_bytes text, uint8_t *out)
{
	return json_copy(text, out, true);
}

AVX2 FFS_INLINE __m256i faults_by_half(size_t table, __m256i halves)
{
	return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(LOAD_HALF(utf8_faults[table])),
				   _mm256_and_si256(halves, _mm256_set1_epi8(15)));
}

AVX2 FFS_INLINE __m256i faults_of(__m256i before, __m256i bytes)
{
	__m256i across = _mm256_permute2x128_si256(before, bytes, 0x21),
		last = _mm256_alignr_epi8(bytes, across, 15);
	__m256i pairs = _mm256_and_si256(
		_mm256_and_si256(faults_by_half(0, _mm256_srli_epi16(last, 4)), faults_by_half(1, last)),
		faults_by_half(2, _mm256_srli_epi16(bytes, 4)));
	__m256i third =
		_mm256_subs_epu8(_mm256_alignr_epi8(bytes, across, 14), _mm256_set1_epi8(0xe0 - 0x80));
	__m256i fourth =
		_mm256_subs_epu8(_mm256_alignr_epi8(bytes, across, 13), _mm256_set1_epi8(0xf0 - 0x80));
	return _mm256_xor_si256(pairs,
				_mm256_and_si256(_mm256_or_si256(third, fourth), _mm256_set1_epi8(INT8_MIN)));
}

AVX2 static bool is_utf8(struct ffs_bytes text)
{
	__m256i before = _mm256_setzero_si256(), faults = before;
	size_t at = 0;
	for (; at + 32 <= text.len; at += 32) {
		__m256i bytes = LOAD(text.data + at);
		faults = _mm256_or_si256(faults, faults_of(before, bytes));
		before = bytes;
	}
	/* The zeros after the end show a character that it cuts. */
	uint8_t rest[64] = { 0 };
	size_t left = text.len - at;
	if (at)
		STORE(rest, LOAD(text.data + text.len - 32));
	else if (left)
		memcpy(rest + 32 - left, text.data, left);
	faults = _mm256_or_si256(faults, faults_of(before, LOAD(rest + 32 - left)));
	return _mm256_testz_si256(faults, faults);
}

void ffs_add_avx2_text(struct ffs_kernels *set)
{
	set->json_copy_plain = json_copy_plain;
	set->json_copy_utf8 = json_copy_utf8;
	set->is_utf8 = is_utf8;
}
#endif
