/*
 * libarchive gives xz's decoder no memory limit, so the headers are walked first. Damage is left for the
 * decoder to report.
 *
 * file   := (stream, zeros)...
 * stream := 7 bytes, u8 check kind, CRC32, block..., index, 12 bytes
 * block  := u8 (header length / 4 - 1), u8 flags, [varint], [varint], filter..., padding, CRC32,
 *           chunk..., 0, padding to 4, check
 * filter := varint id, varint length, properties; the last is LZMA2, whose one byte is the dictionary's size
 * chunk  := u8 1 or 2, u16be (length - 1), bytes
 *         | u8 0x80 and up, u16be (decoded length - 1; 5 more bits in the first byte), u16be (length - 1),
 *           a byte more from 0xc0, bytes
 * index  := 0, varint count, (varint, varint)..., padding to 4, CRC32
 */
#include "ingest/formats/compressed/xz_dictionary.h"

#include <errno.h>
#include <unistd.h>

#include "base/bytes.h"

struct walk {
	int fd;
	uint64_t at, size;
	uint64_t held_at; /* where `held` is from */
	size_t held_len;
	uint8_t held[4096];
};

/* 0 past the end. */
static unsigned take(struct walk *walk)
{
	if (walk->at - walk->held_at >= walk->held_len && walk->at < walk->size) {
		ssize_t got =
			TEMP_FAILURE_RETRY(pread(walk->fd, walk->held, sizeof(walk->held), (off_t)walk->at));
		walk->held_at = walk->at;
		walk->held_len = (size_t)FFS_MAX(got, 0);
		walk->size = got > 0 ? walk->size : 0;
	}
	return walk->at < walk->size ? walk->held[walk->at++ - walk->held_at] : 0;
}

static uint64_t take_varint(struct walk *walk)
{
	uint64_t value = 0;
	for (unsigned shift = 0, byte = 0x80; byte & 0x80 && shift < 63; shift += 7) {
		byte = take(walk);
		value |= (uint64_t)(byte & 0x7f) << shift;
	}
	return value;
}

static unsigned take_length(struct walk *walk)
{
	unsigned high = take(walk);
	return (high << 8 | take(walk)) + 1;
}

static void skip_padding(struct walk *walk)
{
	walk->at = ffs_div_ceil(walk->at, 4) * 4;
}

/* From after the first byte of a block's header. */
static uint64_t declared_size(struct walk *walk)
{
	unsigned flags = take(walk), code = 0;
	for (int sizes = __builtin_popcount(flags & 0xc0); sizes; sizes--)
		take_varint(walk);
	for (unsigned filter = 0; filter <= (flags & 3); filter++) {
		take_varint(walk);
		for (unsigned left = (uint8_t)take_varint(walk); left; left--)
			code = take(walk);
	}
	return code >= 40 ? UINT32_MAX : (uint64_t)(2 | (code & 1)) << (code / 2 + 11);
}

static uint64_t decoded_size(struct walk *walk)
{
	uint64_t total = 0;
	for (unsigned control; (control = take(walk));) {
		unsigned length = take_length(walk);
		total += length;
		if (control >= 0x80) {
			total += (control & 0x1f) << 16;
			length = take_length(walk) + (control >= 0xc0);
		}
		walk->at += length;
	}
	return total;
}

static uint64_t walk_stream(struct walk *walk)
{
	uint64_t most = 0;
	walk->at += 7;
	unsigned check = take(walk) & 0xf;
	walk->at += 4;
	for (uint64_t words; (words = take(walk));) {
		uint64_t data = walk->at + 4 * words + 3, declared = declared_size(walk);
		walk->at = data;
		uint64_t decoded = decoded_size(walk);
		most = FFS_MAX(most, FFS_MIN(declared, decoded));
		skip_padding(walk);
		walk->at += check ? 4U << (check - 1) / 3 : 0;
	}
	for (uint64_t left = 2 * take_varint(walk); left && walk->at < walk->size; left--)
		take_varint(walk);
	skip_padding(walk);
	walk->at += 4 + 12;
	return most;
}

uint64_t ffs_xz_dictionary(int fd, uint64_t size)
{
	struct walk walk = { .fd = fd, .size = size };
	uint64_t most = 0;
	while (walk.at < walk.size) {
		if (!take(&walk))
			continue;
		walk.at--;
		uint64_t needed = walk_stream(&walk);
		most = FFS_MAX(most, needed);
	}
	return most;
}
