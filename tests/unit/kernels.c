/* Every kernel set that runs here against the scalar one. Inputs are allocated to the byte, for the
 * sanitizers. */
#include "codec/simd/kernels.h"
#include "codec/text/decimal.h"
#include "codec/text/row_run.h"

#include <unistr.h>

#include "check.h"

#define MOST 300

static const struct ffs_kernels *const scalar = &ffs_scalar_kernels;

static uint8_t *random_bytes(uint64_t *seed, size_t len)
{
	uint8_t *bytes = malloc(len ? len : 1);
	CHECK(bytes);
	for (size_t i = 0; i < len; i++)
		bytes[i] = (uint8_t)next_random(seed);
	return bytes;
}

static void test_blocks(const struct ffs_kernels *set, uint64_t *seed)
{
	for (unsigned bits = 0; bits <= 32; bits++) {
		uint8_t *packed = random_bytes(seed, (size_t)16 * bits);
		uint32_t got[FFS_BLOCK_LEN], want[FFS_BLOCK_LEN], base = (uint32_t)next_random(seed);
		set->unpack_block(packed, bits, got);
		scalar->unpack_block(packed, bits, want);
		CHECK(memcmp(got, want, sizeof(got)) == 0);
		set->prefix_sum(got, base, bits % 2);
		scalar->prefix_sum(want, base, bits % 2);
		CHECK(memcmp(got, want, sizeof(got)) == 0);
		free(packed);
	}
}

static void test_locate(const struct ffs_kernels *set, uint64_t *seed)
{
	uint32_t block[FFS_BLOCK_LEN], targets[FFS_BLOCK_LEN], doc = (uint32_t)next_random(seed) / 3;
	size_t count = 1 + next_random(seed) % FFS_BLOCK_LEN;
	memset(block, 0x7f, sizeof(block));
	for (size_t i = 0; i < count; i++) {
		block[i] = doc += 2 + (uint32_t)(next_random(seed) % 1000000);
		targets[i] = doc - (uint32_t)(next_random(seed) % 2);
	}
	uint8_t places[FFS_BLOCK_LEN];
	size_t first = count - FFS_MIN(count, FFS_MAX_TARGETS);
	uint64_t found = set->locate(block, targets + first, count - first, places);
	for (size_t i = first; i < count; i++, found >>= 1)
		CHECK(places[i - first] == i && (found & 1) == (block[i] == targets[i]));
	CHECK(!found);
}

static void test_probe(const struct ffs_kernels *set, uint64_t *seed)
{
	for (unsigned bits = 1; bits <= FFS_MAX_PROBED_BITS; bits++) {
		uint8_t *packed = random_bytes(seed, (size_t)16 * bits), got[FFS_MAX_TARGETS],
			want[FFS_MAX_TARGETS];
		if (next_random(seed) % 8 == 0)
			memset(packed, 0xff, (size_t)16 * bits);
		uint32_t block[FFS_BLOCK_LEN], targets[FFS_MAX_TARGETS];
		uint32_t start = next_random(seed) % 2 ? (uint32_t)next_random(seed) / 3 : 0;
		scalar->unpack_block(packed, bits, block);
		scalar->prefix_sum(block, start - 1, 1);
		uint32_t last = block[FFS_BLOCK_LEN - 1];
		size_t count = 1 + next_random(seed) % FFS_MAX_TARGETS;
		for (size_t i = 0; i < count; i++)
			targets[i] = i % 3 == 0   ? block[next_random(seed) % FFS_BLOCK_LEN]
				     : i % 3 == 1 ? start + (uint32_t)(next_random(seed) % (last - start))
						  : (uint32_t)(next_random(seed) % last);
		uint64_t found;
		CHECK(set->probe(packed, bits, start, last, targets, count, got, &found));
		CHECK(found == scalar->locate(block, targets, count, want) && memcmp(got, want, count) == 0);
		CHECK(!set->probe(packed, bits, start, last + 65536, targets, count, got, &found) && !found);
		free(packed);
	}
}

static void test_scores(const struct ffs_kernels *set, uint64_t *seed)
{
	size_t count = 1 + next_random(seed) % FFS_MAX_TARGETS;
	uint32_t *tfs = (uint32_t *)(void *)random_bytes(seed, count * sizeof(*tfs));
	float norms[FFS_MAX_TARGETS] = { 0 }, scores[FFS_MAX_TARGETS];
	for (size_t i = 0; i < count; i++) {
		tfs[i] >>= i % 2 ? 29 : i % 32;
		norms[i] = (float)(1 + next_random(seed) % 1000) / 300;
	}
	memcpy(scores, norms, sizeof(scores));
	float floor = ffs_saturate(2.5F, tfs[count / 2], norms[count / 2]);
	uint64_t strong = set->score(tfs, scores, count, 2.5F, floor);
	for (size_t i = 0; i < count; i++, strong >>= 1)
		CHECK(scores[i] == ffs_saturate(2.5F, tfs[i], norms[i]) &&
		      (strong & 1) == (scores[i] > floor));
	CHECK(!strong);
	free(tfs);
}

static void test_vints(const struct ffs_kernels *set, uint64_t *seed)
{
	for (size_t longest = 1; longest <= 5; longest++) {
		size_t count = 1 + next_random(seed) % FFS_BLOCK_LEN, len = next_random(seed) % (5 * count);
		uint8_t *bytes = random_bytes(seed, len);
		for (size_t i = 0, run = 0; i < len; run = bytes[i++] < 0x80 ? run + 1 : 0)
			bytes[i] |= run + 1 == longest ? 0x80 : 0;
		uint32_t got[FFS_BLOCK_LEN], want[FFS_BLOCK_LEN];
		size_t used = scalar->read_vints(ffs_bytes_at(bytes, len), count, want);
		CHECK(set->read_vints(ffs_bytes_at(bytes, len), count, got) == used);
		CHECK(!used || memcmp(got, want, count * sizeof(*got)) == 0);
		free(bytes);
	}
}

static void test_eights(const struct ffs_kernels *set, uint64_t *seed)
{
	size_t count = next_random(seed) % MOST;
	uint32_t *values = (uint32_t *)(void *)random_bytes(seed, count * sizeof(*values));
	uint64_t *text = (uint64_t *)(void *)random_bytes(seed, count * sizeof(*text));
	uint32_t base = (uint32_t)next_random(seed);
	for (size_t i = 0; i < count; i++)
		values[i] = (i % 3 ? values[i] % FFS_1E8 : (uint32_t)ffs_powers_of_ten[i % 8 + 1] - 1) - base;
	set->print_eights(values, count, base, text);
	for (size_t i = 0; i < count; i++)
		CHECK(text[i] == ffs_eight_digits(values[i] + base));
	free(values);
	free(text);
}

static void test_streams(const struct ffs_kernels *set, uint64_t *seed)
{
	for (unsigned bits = 0; bits <= 64; bits += bits == 56 ? 8 : 1) {
		size_t first = next_random(seed) % 20, count = next_random(seed) % MOST;
		size_t len = ffs_div_ceil((first + count) * bits, 8);
		uint8_t *stream = random_bytes(seed, len);
		uint64_t got[MOST], want[MOST], base = next_random(seed),
						factor = bits % 2 ? 1 : next_random(seed);
		struct ffs_line line = { bits % 3 ? next_random(seed) : 0, next_random(seed) };
		set->unpack_stream(ffs_bytes_at(stream, len), bits, first, count, got);
		scalar->unpack_stream(ffs_bytes_at(stream, len), bits, first, count, want);
		CHECK(memcmp(got, want, count * sizeof(*got)) == 0);
		set->add_line(got, count, line, first, base, factor);
		scalar->add_line(want, count, line, first, base, factor);
		CHECK(memcmp(got, want, count * sizeof(*got)) == 0);
		free(stream);
	}
}

static void test_listing(const struct ffs_kernels *set, uint64_t *seed)
{
	size_t words = 1 + next_random(seed) % 12, wanted = 1 + next_random(seed) % MOST;
	uint8_t *bytes = random_bytes(seed, words * 10 - 2);
	uint32_t got[MOST + FFS_LISTED_SLACK], want[MOST + FFS_LISTED_SLACK];
	size_t found = scalar->list_bits(bytes, 10, words, 640, wanted, want);
	CHECK(set->list_bits(bytes, 10, words, 640, wanted, got) == found);
	CHECK(memcmp(got, want, found * sizeof(*got)) == 0);
	free(bytes);
}

static void test_columns(const struct ffs_kernels *set, uint64_t *seed, size_t bound)
{
	static struct ffs_cells cells;
	static uint8_t got[3 * FFS_BATCH * 400], want[sizeof(got)];
	uint8_t *text = random_bytes(seed, bound + 256 + 2 * (size_t)FFS_CELL_SLACK);
	struct ffs_glued columns[3];
	cells.text = text + FFS_CELL_SLACK;
	cells.bound = (uint32_t)bound;
	cells.far = next_random(seed) % 2;
	size_t rows = next_random(seed) % 8 ? 20 : FFS_BATCH;
	for (size_t i = 0; i < rows; i++) {
		cells.start[i] = next_random(seed) % 256;
		cells.len[i] = (uint32_t)(next_random(seed) % (bound + 1));
	}
	for (size_t i = 0, longest = next_random(seed) % 2 * 40; i < 3; i++)
		columns[i] =
			(struct ffs_glued){ { text + i, longest ? next_random(seed) % longest : 1 }, &cells };
	size_t len = (size_t)(scalar->join_columns(columns, 3, 1, rows, want) - want);
	CHECK(set->join_columns(columns, 3, 1, rows, got) == got + len && memcmp(got, want, len) == 0);
	free(text);
}

static void test_quoting(const struct ffs_kernels *set, uint64_t *seed)
{
	uint32_t got_lens[20], want_lens[20];
	size_t len = 0, rarity = 1 + next_random(seed) % 100;
	for (size_t i = 0; i < 20; i++)
		len += got_lens[i] = want_lens[i] = (uint32_t)(next_random(seed) % (1 + 7 * i));
	uint8_t *text = random_bytes(seed, len + FFS_CELL_SLACK);
	uint8_t *got = malloc(2 * (len + 20) + FFS_CELL_SLACK),
		*want = malloc(2 * (len + 20) + FFS_CELL_SLACK);
	for (size_t i = 0; i < len; i++)
		text[i] = next_random(seed) % rarity ? text[i] | 0x40 : (uint8_t) "\"\"\",\n\r"[text[i] % 6];
	CHECK(got && want);
	size_t size = (size_t)(scalar->quote_csv(text, want_lens, 20, want) - want);
	CHECK(set->quote_csv(text, got_lens, 20, got) == got + size && memcmp(got, want, size) == 0);
	CHECK(memcmp(got_lens, want_lens, sizeof(got_lens)) == 0);
	free(text);
	free(got);
	free(want);
}

static void test_keeping(const struct ffs_kernels *set, uint64_t *seed)
{
	uint32_t rows[MOST], all[MOST], row = 0, widest = 1U << next_random(seed) % 8;
	uint64_t codes[MOST];
	size_t count = next_random(seed) % MOST, wanted = 0;
	for (size_t i = 0; i < count; i++) {
		all[i] = rows[i] = row += (uint32_t)(next_random(seed) % (widest + 1));
		codes[i] = i;
	}
	uint8_t *alive = random_bytes(seed, row / 8 + 1);
	size_t kept = set->keep_alive(rows, codes, count, ffs_bytes_at(alive, row / 8 + 1));
	for (size_t i = 0; i < count; i++)
		if (alive[all[i] / 8] >> all[i] % 8 & 1)
			CHECK(rows[wanted] == all[i] && codes[wanted++] == i);
	CHECK(kept == wanted);
	free(alive);
}

static void test_joining(const struct ffs_kernels *set, uint64_t *seed, size_t bound)
{
	uint32_t docs[MOST], start[MOST + 1] = { FFS_CELL_SLACK }, len[MOST + FFS_ROW_SLACK] = { 0 };
	uint32_t indexes[MOST + FFS_ROW_SLACK] = { 0 };
	uint64_t codes[MOST], choices = next_random(seed);
	struct ffs_row_run run = { .lead_len = 5 + next_random(seed) % (choices & 1 ? 6 : FFS_MAX_LEAD - 4),
				   .docs = docs,
				   .base = 7,
				   .count = MOST,
				   .consecutive = choices & 2 };
	run.digits_at = next_random(seed) % (run.lead_len - 3);
	memset(run.lead, '#', sizeof(run.lead));
	memset(run.lead + run.digits_at, 0, 3);
	for (size_t i = 0; i < MOST; i++) {
		docs[i] = (uint32_t)(i ? docs[i - 1] + (run.consecutive ? 1 : next_random(seed) % 3)
				       : 7 + next_random(seed) % 990);
		len[i] = (uint32_t)(next_random(seed) % (bound + 1));
		start[i + 1] = start[i] + len[i];
		codes[i] = 3 + next_random(seed) % MOST;
	}
	size_t stray = next_random(seed) % MOST;
	const uint64_t kept = codes[stray], strays[] = { 2, 3 + MOST, 3 + (UINT64_C(1) << 32) };
	codes[stray] = strays[choices / 16 % 3];
	CHECK(!set->index_codes(codes, MOST, 3, MOST, indexes));
	codes[stray] = kept;
	CHECK(set->index_codes(codes, MOST, 3, MOST, indexes) && indexes[stray] == kept - 3);
	size_t room = MOST * (run.lead_len + bound) + FFS_CELL_SLACK;
	uint8_t *text = random_bytes(seed, start[MOST] + FFS_CELL_SLACK), *got = malloc(room),
		*want = malloc(room);
	uint8_t *got_end = got, *want_end = want;
	run.cells =
		(struct ffs_row_cells){ text, start, len, bound, choices & 4 ? indexes : NULL, choices & 8 };
	CHECK(got && want && set->join_rows(&run, 1, &got_end) == scalar->join_rows(&run, 1, &want_end));
	CHECK(got_end - got == want_end - want && memcmp(got, want, (size_t)(got_end - got)) == 0);
	free(text);
	free(got);
	free(want);
}

static void test_json_scan(const struct ffs_kernels *set, uint64_t *seed)
{
	for (unsigned byte = 0; byte < 256; byte++) {
		size_t len = 1 + next_random(seed) % 70, at = next_random(seed) % len;
		uint8_t *text = random_bytes(seed, len);
		memset(text, 'x', len);
		text[at] = (uint8_t)byte;
		bool special = byte < 0x20 || byte > 0x7f || byte == '"' || byte == '\\';
		uint8_t *copy = random_bytes(seed, len);
		CHECK(set->json_copy_plain(ffs_bytes_at(text, len), copy) == (special ? at : len));
		CHECK(memcmp(copy, text, special ? at : len) == 0);
		special &= byte < 0x80;
		CHECK(set->json_copy_utf8(ffs_bytes_at(text, len), copy) == (special ? at : len));
		CHECK(memcmp(copy, text, special ? at : len) == 0);
		free(text);
		free(copy);
	}
}

/* Each run of four bytes from the edges of UTF-8's ranges, somewhere in a text. */
static void test_utf8(const struct ffs_kernels *set, uint64_t *seed)
{
	static const uint8_t edges[] = { 0x00, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc1, 0xc2,
					 0xdf, 0xe0, 0xe1, 0xed, 0xef, 0xf0, 0xf1, 0xf4, 0xf5, 0xff };
	const size_t kinds = FFS_COUNT(edges);
	CHECK(set->is_utf8(ffs_bytes_at(NULL, 0)));
	for (size_t run = 0; run < kinds * kinds * kinds * kinds; run++) {
		size_t before = next_random(seed) % 70,
		       len = before + 4 + (run % 2 ? 0 : next_random(seed) % 40);
		uint8_t *text = malloc(len);
		CHECK(text);
		memset(text, 'x', len);
		for (size_t i = 0, rest = run; i < 4; i++, rest /= kinds)
			text[before + i] = edges[rest % kinds];
		CHECK(set->is_utf8(ffs_bytes_at(text, len)) == !u8_check(text, len));
		free(text);
	}
}

static void test_checksum(const struct ffs_kernels *set, uint64_t *seed)
{
	CHECK(set->checksum(ffs_bytes_of("123456789")) == 0xcbf43926);
	for (size_t len = 0; len < 100000; len += len < 1100 ? 1 : len / 3) {
		uint8_t *bytes = random_bytes(seed, len);
		CHECK(set->checksum(ffs_bytes_at(bytes, len)) == scalar->checksum(ffs_bytes_at(bytes, len)));
		free(bytes);
	}
}

static void test_set(const struct ffs_kernels *set)
{
	uint64_t seed = 1;
	CHECK(ffs_kernels_select(set->name) == set);
	test_utf8(set, &seed);
	test_checksum(set, &seed);
	for (size_t round = 0; round < 50; round++) {
		test_blocks(set, &seed);
		test_locate(set, &seed);
		test_probe(set, &seed);
		test_scores(set, &seed);
		test_vints(set, &seed);
		test_eights(set, &seed);
		test_streams(set, &seed);
		test_keeping(set, &seed);
		for (size_t bound = 1; bound < 300; bound += 1 + bound / 2) {
			test_joining(set, &seed, bound);
			test_columns(set, &seed, bound);
		}
		test_listing(set, &seed);
		test_quoting(set, &seed);
		test_json_scan(set, &seed);
	}
}

int main(void)
{
	CHECK(ffs_kernels_select("scalar") == scalar && !ffs_kernels_select("abacus"));
	for (const struct ffs_kernels *const *set = ffs_kernel_sets(); *set; set++)
		test_set(*set);
	return 0;
}
