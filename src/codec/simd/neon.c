/* The kernels for AArch64, whose every CPU has NEON. */
#include "codec/group_varint.h"
#include "codec/simd/sets.h"

#ifdef __aarch64__
#include <arm_neon.h>

#include "codec/simd/gv32_shuffles.h"
#include "codec/simd/utf8_faults.h"

static inline uint32x4_t load_words(const uint8_t *at)
{
	return vreinterpretq_u32_u8(vld1q_u8(at));
}

/* A negative shift goes right. Where a row lies in one word, the "next" word's bits fall outside the mask. */
static void unpack_block(const uint8_t *packed, unsigned bits, uint32_t out[FFS_BLOCK_LEN])
{
	if (!bits) {
		memset(out, 0, FFS_BLOCK_LEN * sizeof(*out));
		return;
	}
	uint32x4_t mask = vdupq_n_u32((uint32_t)ffs_low_mask(bits));
	for (size_t i = 0, bit = 0; i < FFS_BLOCK_LEN; i += 4, bit += bits) {
		int shift = (int)(bit % 32);
		uint32x4_t low = vshlq_u32(load_words(packed + bit / 32 * 16), vdupq_n_s32(-shift));
		uint32x4_t next = load_words(packed + (bit + bits - 1) / 32 * 16);
		vst1q_u32(out + i, vandq_u32(vorrq_u32(low, vshlq_u32(next, vdupq_n_s32(32 - shift))), mask));
	}
}

static void prefix_sum(uint32_t values[FFS_BLOCK_LEN], uint32_t base, uint32_t step)
{
	uint32x4_t carry = vdupq_n_u32(base), steps = vdupq_n_u32(step), zero = vdupq_n_u32(0);
	for (size_t i = 0; i < FFS_BLOCK_LEN; i += 4) {
		uint32x4_t sums = vaddq_u32(vld1q_u32(values + i), steps);
		sums = vaddq_u32(sums, vextq_u32(zero, sums, 3));
		sums = vaddq_u32(sums, vextq_u32(zero, sums, 2));
		vst1q_u32(values + i, vaddq_u32(sums, carry));
		carry = vaddq_u32(carry, vdupq_laneq_u32(sums, 3));
	}
}

/* A true comparison is -1. */
static inline size_t count_below(uint32x4_t target, const uint32_t *values, size_t count)
{
	uint32x4_t below = vdupq_n_u32(0);
	for (size_t i = 0; i < count; i += 4)
		below = vsubq_u32(below, vcltq_u32(vld1q_u32(values + i), target));
	return vaddvq_u32(below);
}

/* Finds the sixteen values that hold the place, and then the place among them. */
static uint64_t locate(const uint32_t block[FFS_BLOCK_LEN], const uint32_t *targets, size_t count,
		       uint8_t *places)
{
	const uint32_t lasts[] = { block[15], block[31], block[47],  block[63],
				   block[79], block[95], block[111], UINT32_MAX };
	uint64_t found = 0;
	for (size_t i = 0; i < count; i++) {
		uint32x4_t target = vdupq_n_u32(targets[i]);
		size_t place = 16 * count_below(target, lasts, FFS_COUNT(lasts));
		place += count_below(target, block + place, 16);
		found |= (uint64_t)(block[place] == targets[i]) << i;
		places[i] = (uint8_t)place;
	}
	return found;
}

static uint64_t score(const uint32_t *tfs, float *scores, size_t count, float weight, float floor)
{
	static const uint32_t lane_bits[] = { 1, 2, 4, 8 };
	uint64_t strong = 0;
	size_t i = 0;
	for (; i + 4 <= count; i += 4) {
		float32x4_t tf = vcvtq_f32_u32(vminq_u32(vld1q_u32(tfs + i), vdupq_n_u32(INT32_MAX)));
		float32x4_t four = vmulq_n_f32(vdivq_f32(tf, vaddq_f32(tf, vld1q_f32(scores + i))), weight);
		vst1q_f32(scores + i, four);
		uint32x4_t above = vandq_u32(vcgtq_f32(four, vdupq_n_f32(floor)), vld1q_u32(lane_bits));
		strong |= (uint64_t)vaddvq_u32(above) << i;
	}
	if (i < count)
		strong |= ffs_scalar_kernels.score(tfs + i, scores + i, count - i, weight, floor) << i;
	return strong;
}

/* Eight values fill `bits` bytes, so the shuffle and shifts for values k and k + 1 serve every eight. */
struct pair_plan {
	size_t at;
	uint8x16_t shuffle;
	int64x2_t shift;
};

static struct pair_plan plan_pair(uint64_t bit, unsigned bits)
{
	const uint64_t in_order = 0x0706050403020100, second = bit + bits;
	const uint64_t shuffle[] = { in_order, in_order + (second / 8 - bit / 8) * 0x0101010101010101 };
	const int64_t shift[] = { -(int64_t)(bit % 8), -(int64_t)(second % 8) };
	return (struct pair_plan){ bit / 8, vreinterpretq_u8_u64(vld1q_u64(shuffle)), vld1q_s64(shift) };
}

static void unpack_stream(struct ffs_bytes stream, unsigned bits, uint64_t first, size_t count, uint64_t *out)
{
	struct pair_plan plans[4];
	for (size_t k = 0; k < 4; k++)
		plans[k] = plan_pair((first + 2 * k) * bits, bits);
	uint64x2_t mask = vdupq_n_u64(ffs_low_mask(bits));
	size_t done = 0;
	for (size_t at = 0; done + 8 <= count && at + plans[3].at + 16 <= stream.len; at += bits, done += 8) {
#pragma GCC unroll 4
		for (size_t k = 0; k < 4; k++) {
			uint8x16_t bytes =
				vqtbl1q_u8(vld1q_u8(stream.data + at + plans[k].at), plans[k].shuffle);
			vst1q_u64(out + done + 2 * k,
				  vandq_u64(vshlq_u64(vreinterpretq_u64_u8(bytes), plans[k].shift), mask));
		}
	}
	ffs_scalar_kernels.unpack_stream(stream, bits, first + done, count - done, out + done);
}

/* The index of the first byte that is all ones, among bytes that are that or zero; or 16. */
static inline size_t first_marked(uint8x16_t marks)
{
	uint64_t nibbles = vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(marks), 4)), 0);
	return nibbles ? (size_t)__builtin_ctzll(nibbles) / 4 : 16;
}

/* `text` has at least 16 bytes. */
FFS_INLINE size_t json_copy(struct ffs_bytes text, uint8_t *out, uint8_t highest)
{
	for (size_t at = 0;; at = FFS_MIN(at + 16, text.len - 16)) {
		uint8x16_t bytes = vld1q_u8(text.data + at);
		uint8x16_t marks =
			vorrq_u8(vceqq_u8(bytes, vdupq_n_u8('"')), vceqq_u8(bytes, vdupq_n_u8('\\')));
		uint8x16_t outside =
			vorrq_u8(vcltq_u8(bytes, vdupq_n_u8(0x20)), vcgtq_u8(bytes, vdupq_n_u8(highest)));
		size_t plain = first_marked(vorrq_u8(marks, outside));
		vst1q_u8(out + at, bytes);
		if (plain < 16 || at + 16 == text.len)
			return at + plain;
	}
}

static size_t json_copy_plain(struct ffs_bytes text, uint8_t *out)
{
	return text.len < 16 ? ffs_scalar_kernels.json_copy_plain(text, out) : json_copy(text, out, 0x7f);
}

static size_t json_copy_utf8(struct ffs_bytes text, uint8_t *out)
{
	return text.len < 16 ? ffs_scalar_kernels.json_copy_utf8(text, out) : json_copy(text, out, 0xff);
}

static inline uint8x16_t faults_of(uint8x16_t before, uint8x16_t bytes)
{
	uint8x16_t last = vextq_u8(before, bytes, 15);
	uint8x16_t pairs = vandq_u8(vqtbl1q_u8(vld1q_u8(utf8_faults[0]), vshrq_n_u8(last, 4)),
				    vqtbl1q_u8(vld1q_u8(utf8_faults[1]), vandq_u8(last, vdupq_n_u8(15))));
	pairs = vandq_u8(pairs, vqtbl1q_u8(vld1q_u8(utf8_faults[2]), vshrq_n_u8(bytes, 4)));
	uint8x16_t third = vcgeq_u8(vextq_u8(before, bytes, 14), vdupq_n_u8(0xe0));
	uint8x16_t fourth = vcgeq_u8(vextq_u8(before, bytes, 13), vdupq_n_u8(0xf0));
	return veorq_u8(pairs, vandq_u8(vorrq_u8(third, fourth), vdupq_n_u8(CONTINUED)));
}

static bool is_utf8(struct ffs_bytes text)
{
	uint8x16_t before = vdupq_n_u8(0), faults = before;
	size_t at = 0;
	for (; at + 16 <= text.len; at += 16) {
		uint8x16_t bytes = vld1q_u8(text.data + at);
		faults = vorrq_u8(faults, faults_of(before, bytes));
		before = bytes;
	}
	/* The zeros after the end show a character that it cuts. */
	uint8_t rest[16] = { 0 };
	if (at < text.len)
		memcpy(rest, text.data + at, text.len - at);
	return !vmaxvq_u8(vorrq_u8(faults, faults_of(before, vld1q_u8(rest))));
}

static size_t decode_gv32(struct ffs_bytes *rest, size_t most, uint32_t *out)
{
	size_t groups = 0, at = 0;
	for (; groups < most && at + FFS_GV32_MAX_BYTES <= rest->len; groups++, out += FFS_GV32_VALUES) {
		size_t header = rest->data[at], pairs = (header & 0x33) + (header >> 2 & 0x33);
		uint8x16_t shuffle = vreinterpretq_u8_u32(vld1q_u32(gv32_shuffles[header]));
		vst1q_u32(out, vreinterpretq_u32_u8(vqtbl1q_u8(vld1q_u8(rest->data + at + 1), shuffle)));
		at += 1 + FFS_GV32_VALUES + (pairs & 15) + (pairs >> 4);
	}
	*rest = ffs_bytes_after(*rest, at);
	return groups;
}

void ffs_add_neon(struct ffs_kernels *set)
{
	set->unpack_block = unpack_block;
	set->prefix_sum = prefix_sum;
	set->locate = locate;
	set->score = score;
	set->unpack_stream = unpack_stream;
	set->json_copy_plain = json_copy_plain;
	set->json_copy_utf8 = json_copy_utf8;
	set->is_utf8 = is_utf8;
	set->decode_gv32 = decode_gv32;
}
#endif
