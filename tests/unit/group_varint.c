/* GroupVarint against Folly's bytes. Inputs are allocated to the byte, for the sanitizers. */
#include "codec/group_varint.h"

#include "check.h"
#include "codec/simd/kernels.h"

#define MOST 2000

static struct ffs_buffer encode(enum ffs_gv_width width, const uint64_t *values, size_t count)
{
	struct ffs_gv_writer writer = { .width = width };
	struct ffs_buffer out = { 0 };
	for (size_t i = 0; i < count; i++)
		ffs_gv_write(&writer, values[i], &out);
	ffs_gv_finish(&writer, &out);
	CHECK(!out.failed);
	return out;
}

static uint8_t *exact_copy(const void *data, size_t len)
{
	uint8_t *copy = malloc(len ? len : 1);
	CHECK(copy);
	return len ? memcpy(copy, data, len) : copy;
}

/* Feeds the stream `step` bytes at a time. SIZE_MAX if it is refused. */
static size_t decode(enum ffs_gv_width width, struct ffs_bytes stream, size_t step, uint64_t *values)
{
	struct ffs_error err = { 0 };
	size_t total = 0, start = 0, end = 0, count;
	while (end < stream.len && ffs_ok(&err)) {
		end = FFS_MIN(end + step, stream.len);
		uint8_t *piece = exact_copy(stream.data + start, end - start);
		struct ffs_bytes rest = { piece, end - start };
		while (ffs_gv_read(width, &rest, end == stream.len, values + total, 5 + step, &count, &err) &&
		       count)
			total += count;
		start = end - rest.len;
		free(piece);
	}
	CHECK(ffs_ok(&err) ? start == stream.len : err.status == FFS_INVALID);
	return ffs_ok(&err) ? total : SIZE_MAX;
}

static void check_bytes(enum ffs_gv_width width, const uint64_t *values, size_t count, const char *bytes,
			size_t len)
{
	struct ffs_buffer out = encode(width, values, count);
	uint64_t back[64];
	CHECK(ffs_bytes_equal(ffs_buffer_bytes(&out), ffs_bytes_at(bytes, len)));
	CHECK(decode(width, ffs_bytes_at(bytes, len), len, back) == count);
	CHECK(memcmp(back, values, count * sizeof(*back)) == 0);
	ffs_buffer_free(&out);
}

static void test_known_bytes(void)
{
	static const uint64_t narrow[] = { 256, 131075, 67110150, 7, 0, 65535 };
	static const char folly[] = "\x39\x00\x01\x03\x00\x02\x06\x05\x00\x04\x07\x04\x00\xff\xff";
	check_bytes(FFS_GV32, narrow, 0, folly, 0);
	check_bytes(FFS_GV32, narrow, 4, folly, 11);
	check_bytes(FFS_GV32, narrow, 6, folly, 15);
	static const uint64_t wide[] = { 1, 0x0302, UINT64_MAX, 0, 0x0807060504, 9 };
	check_bytes(
		FFS_GV64, wide, 6,
		"\xc8\x41\x01\x02\x03\xff\xff\xff\xff\xff\xff\xff\xff\x00\x04\x05\x06\x07\x08\x00\x00\x09",
		22);

	/* Of the cuts, only those before a value of one byte look like a short group. */
	uint64_t back[64];
	for (size_t len = 1; len < 15; len++) {
		size_t expected = len == 10 ? 3 : len == 11 ? 4 : SIZE_MAX;
		CHECK(decode(FFS_GV32, ffs_bytes_at(folly, len), len, back) == expected);
	}
	CHECK(decode(FFS_GV64, ffs_bytes_at("\0", 1), 1, back) == SIZE_MAX);
	CHECK(decode(FFS_GV64, ffs_bytes_at("\0\0", 2), 2, back) == SIZE_MAX);
}

static void test_streams(enum ffs_gv_width width, uint64_t *seed)
{
	uint64_t values[MOST], back[MOST * 2 + 5];
	size_t count = next_random(seed) % MOST;
	for (size_t i = 0; i < count; i++)
		values[i] = next_random(seed) &
			    ffs_low_mask((unsigned)(next_random(seed) % (width == FFS_GV32 ? 33 : 65)));
	struct ffs_buffer out = encode(width, values, count);
	CHECK(decode(width, ffs_buffer_bytes(&out), 1 + next_random(seed) % (count + 1), back) == count);
	CHECK(memcmp(back, values, count * sizeof(*back)) == 0);
	ffs_buffer_free(&out);
}

static void test_kernel_against_scalar(uint64_t *seed)
{
	uint8_t noise[MOST];
	size_t len = next_random(seed) % MOST, most = next_random(seed) % 300, style = next_random(seed) % 4;
	for (size_t i = 0; i < len; i++)
		noise[i] = style == 0 ? 0 : style == 1 ? 0xff : (uint8_t)next_random(seed);
	uint8_t *stream = exact_copy(noise, len);
	uint32_t got[MOST], want[MOST];
	struct ffs_bytes scalar = { stream, len };
	size_t groups = ffs_scalar_kernels.decode_gv32(&scalar, most, want);
	CHECK(groups == most || scalar.len < FFS_GV32_MAX_BYTES);
	for (const struct ffs_kernels *const *set = ffs_kernel_sets(); *set; set++) {
		struct ffs_bytes rest = { stream, len };
		CHECK((*set)->decode_gv32(&rest, most, got) == groups && rest.len == scalar.len);
		CHECK(memcmp(got, want, groups * FFS_GV32_VALUES * sizeof(*got)) == 0);
	}
	free(stream);
}

int main(void)
{
	test_known_bytes();
	uint64_t seed = 1;
	for (size_t round = 0; round < 500; round++) {
		test_streams(FFS_GV32, &seed);
		test_streams(FFS_GV64, &seed);
		test_kernel_against_scalar(&seed);
	}
	return 0;
}
