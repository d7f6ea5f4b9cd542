/* Writes sorted keys in blocks, then the index of the blocks. See sstable.h for the layout. */
#include "format/terms/sstable_writer.h"

#include <zstd.h>

#include "base/threads.h"
#include "codec/packing.h"
#include "codec/varint.h"
#include "format/terms/fst_writer.h"

#define NEWEST_VERSION 3
#define BLOCK_KEY_BYTES 4000
#define COMPRESS_ABOVE 2048
#define ZSTD_LEVEL 3
#define LONG_LENGTHS 1
#define SHARE_BYTES (256U << 10)
#define GROUP_LEN 128

struct block {
	uint64_t start, end, first_ordinal;
	size_t separator_start;
};

/* Predicts the i-th of some rising numbers as i * slope, give or take what `bits` holds with a sign. */
struct trend {
	uint32_t slope;
	unsigned bits;
};

void ffs_sstable_writer_start(struct ffs_sstable_writer *writer, struct ffs_sink *out,
			      enum ffs_sstable_values kind, uint32_t version)
{
	*writer = (struct ffs_sstable_writer){ .out = out,
					       .kind = kind,
					       .version = version ? version : NEWEST_VERSION,
					       .threads = 1,
					       .start = ffs_sink_offset(out) };
}

static void move_into(struct ffs_buffer *to, struct ffs_buffer *from)
{
	ffs_buffer_add_bytes(to, ffs_buffer_bytes(from));
	to->failed |= from->failed;
	from->len = 0;
}

static void assemble_block(struct ffs_sstable_writer *writer, struct ffs_buffer *plain)
{
	uint64_t count = writer->count - writer->first_ordinal;
	size_t start = plain->len;
	ffs_write_uint(plain, 0, 4);
	if (writer->kind == FFS_SSTABLE_RANGES) {
		ffs_write_leb128(plain, count + 1);
		ffs_write_leb128(plain, writer->first_value.postings_start);
	} else if (writer->kind == FFS_SSTABLE_BLOCK_ADDRESSES) {
		ffs_write_leb128(plain, count);
		ffs_write_leb128(plain, writer->first_value.postings_start);
	} else if (writer->kind == FFS_SSTABLE_TERM_INFOS) {
		ffs_write_vint(plain, count);
		ffs_write_vint(plain, writer->first_value.postings_start);
		ffs_write_vint(plain, writer->first_value.positions_start);
	}
	move_into(plain, &writer->values);
	move_into(plain, &writer->keys);
	if (!plain->failed)
		memcpy(plain->data + start, &(uint32_t){ (uint32_t)(plain->len - start - 4) }, 4);
}

/* A block is compressed only if that is worth it. */
static void pack_block(struct ffs_sstable_share *share, struct ffs_bytes plain)
{
	size_t bound = ZSTD_compressBound(plain.len), len = plain.len;
	uint8_t *room = ffs_buffer_reserve(&share->packed, 5 + bound);
	if (plain.len > COMPRESS_ABOVE) {
		share->zstd = share->zstd ? share->zstd : ZSTD_createCCtx();
		len = room && share->zstd ? ZSTD_compressCCtx(share->zstd, room + 5, bound, plain.data,
							      plain.len, ZSTD_LEVEL)
					  : 0;
	}
	share->packed.failed |= !len || ZSTD_isError(len);
	if (!room || share->packed.failed)
		return;
	room[4] = len < plain.len;
	if (!room[4])
		memcpy(room + 5, plain.data, len = plain.len);
	memcpy(room, &(uint32_t){ (uint32_t)len + 1 }, 4);
	share->packed.len += 5 + len;
}

static void pack_share(void *context, size_t index, struct ffs_error *err)
{
	struct ffs_sstable_share *share = (struct ffs_sstable_share *)context + index;
	(void)err;
	share->packed.failed |= share->plain.failed;
	for (size_t at = 0, len; at < share->plain.len && !share->packed.failed; at += 4 + len) {
		len = ffs_load_u32(share->plain.data + at);
		pack_block(share, ffs_bytes_at(share->plain.data + at + 4, len));
	}
	share->plain.len = 0;
}

static void write_shares(struct ffs_sstable_writer *writer, size_t count)
{
	struct ffs_sink *out = writer->out;
	ffs_run_each(count, count, pack_share, writer->shares, &(struct ffs_error){ 0 });
	for (struct ffs_sstable_share *share = writer->shares; share < writer->shares + count; share++) {
		uint64_t start = ffs_sink_offset(out) - writer->start;
		for (size_t at = 0; at < share->packed.len && !out->buffer.failed;) {
			struct block *block = &FFS_ITEMS(&writer->blocks, struct block)[writer->written++];
			block->start = start + at;
			at += 4 + ffs_load_u32(share->packed.data + at);
			block->end = start + at;
		}
		ffs_sink_move(out, &share->packed);
	}
	writer->filling = 0;
}

static void close_block(struct ffs_sstable_writer *writer)
{
	struct ffs_buffer *plain = &writer->shares[writer->filling].plain;
	struct block block = { .first_ordinal = writer->first_ordinal,
			       .separator_start = writer->separators.len };
	assemble_block(writer, plain);
	ffs_buffer_add(&writer->blocks, &block, sizeof(block));
	move_into(&writer->separators, &writer->last_key);
	writer->out->buffer.failed |= plain->failed || writer->blocks.failed || writer->separators.failed;
	writer->first_ordinal = writer->count;
	if (writer->threads <= 1 ||
	    (plain->len >= SHARE_BYTES && ++writer->filling == FFS_MIN(writer->threads, FFS_SSTABLE_SHARES)))
		write_shares(writer, FFS_MAX(writer->filling, 1));
}

/* Cuts the last separator as soon after its difference from `next` as a byte can be raised. */
static void shorten_separator(struct ffs_sstable_writer *writer, struct ffs_bytes next)
{
	struct ffs_buffer *all = &writer->separators;
	size_t blocks = FFS_ITEM_COUNT(&writer->blocks, struct block);
	size_t start = FFS_ITEMS(&writer->blocks, struct block)[blocks - 1].separator_start;
	size_t at = start + ffs_common_prefix(ffs_bytes_after(ffs_buffer_bytes(all), start), next) + 1;
	while (at < all->len && all->data[at] == UINT8_MAX)
		at++;
	if (at < all->len) {
		all->data[at]++;
		all->len = at + 1;
	}
}

static void add_value(struct ffs_sstable_writer *writer, const struct ffs_term_info *value)
{
	if (writer->count == writer->first_ordinal)
		writer->first_value = *value;
	if (writer->kind != FFS_SSTABLE_TERM_INFOS) {
		ffs_write_leb128(&writer->values, value->postings_end - value->postings_start);
		/* A block's first ordinal counts from the one before, and from 0 where the index starts a
		 * block. */
		if (writer->kind == FFS_SSTABLE_BLOCK_ADDRESSES)
			ffs_write_leb128(&writer->values,
					 value->positions_end - (writer->count == writer->first_ordinal
									 ? 0
									 : value->positions_start));
		return;
	}
	ffs_write_vint(&writer->values, value->doc_freq);
	ffs_write_vint(&writer->values, value->postings_end - value->postings_start);
	ffs_write_vint(&writer->values, value->positions_end - value->positions_start);
}

void ffs_sstable_writer_add(struct ffs_sstable_writer *writer, struct ffs_bytes key,
			    const struct ffs_term_info *value)
{
	if (writer->count == writer->first_ordinal && writer->blocks.len && !writer->out->buffer.failed)
		shorten_separator(writer, key);
	size_t kept = ffs_common_prefix(ffs_buffer_bytes(&writer->last_key), key);
	struct ffs_bytes added = ffs_bytes_after(key, kept);
	if (kept < 16 && added.len < 16) {
		ffs_buffer_add_byte(&writer->keys, (uint8_t)(kept | added.len << 4));
	} else {
		ffs_buffer_add_byte(&writer->keys, LONG_LENGTHS);
		ffs_write_leb128(&writer->keys, kept);
		ffs_write_leb128(&writer->keys, added.len);
	}
	ffs_buffer_add_bytes(&writer->keys, added);
	writer->last_key.len = kept;
	ffs_buffer_add_bytes(&writer->last_key, added);
	if (value)
		add_value(writer, value);
	writer->count++;
	if (writer->keys.len > BLOCK_KEY_BYTES)
		close_block(writer);
}

/* Of numbers[1] to numbers[last]: a slope between the flattest and the steepest, the later of equals. */
static struct trend fit_trend(const uint64_t *numbers, size_t last)
{
	size_t flat = 1, steep = 1;
	for (size_t i = 1; i <= last; i++) {
		flat = numbers[i] / i <= numbers[flat] / flat ? i : flat;
		steep = numbers[i] / i >= numbers[steep] / steep ? i : steep;
	}
	uint64_t slope = last ? (numbers[flat] + numbers[steep] + (flat + steep) / 2) / (flat + steep) : 0;
	uint64_t errors = 0;
	for (size_t i = 1; i <= last; i++)
		errors |= numbers[i] > slope * i ? numbers[i] - slope * i : slope * i - numbers[i];
	return (struct trend){ (uint32_t)slope, ffs_bit_length(errors) + 1 };
}

static void write_deviation(struct ffs_bit_writer *bits, struct trend trend, const uint64_t *numbers,
			    size_t i)
{
	ffs_write_bits(bits, numbers[i] - trend.slope * i + (UINT64_C(1) << (trend.bits - 1)), trend.bits);
}

static void write_group(struct ffs_buffer *records, struct ffs_buffer *packed, const struct block *blocks,
			size_t count)
{
	uint64_t offsets[GROUP_LEN + 1] = { 0 }, ordinals[GROUP_LEN] = { 0 };
	for (size_t i = 0; i < count; i++) {
		offsets[i + 1] = blocks[i].end - blocks[0].start;
		ordinals[i] = blocks[i].first_ordinal - blocks[0].first_ordinal;
	}
	struct trend offset_trend = fit_trend(offsets, count), ordinal_trend = fit_trend(ordinals, count - 1);
	ffs_write_uint(records, packed->len, 8);
	ffs_write_uint(records, blocks[0].start, 8);
	ffs_write_uint(records, blocks[0].first_ordinal, 8);
	ffs_write_uint(records, offset_trend.slope, 4);
	ffs_write_uint(records, ordinal_trend.slope, 4);
	ffs_write_uint(records, ordinal_trend.bits, 1);
	ffs_write_uint(records, offset_trend.bits, 1);
	ffs_write_uint(records, count - 1, 2);
	struct ffs_bit_writer bits = { .out = packed };
	for (size_t i = 1; i <= count; i++) {
		write_deviation(&bits, offset_trend, offsets, i);
		if (i < count)
			write_deviation(&bits, ordinal_trend, ordinals, i);
	}
	ffs_end_bits(&bits);
}

static struct ffs_bytes separator(const struct ffs_sstable_writer *writer, const struct block *blocks,
				  size_t count, size_t i)
{
	size_t end = i + 1 < count ? blocks[i + 1].separator_start : writer->separators.len;
	return ffs_bytes_after(ffs_bytes_at(writer->separators.data, end), blocks[i].separator_start);
}

/* Returns the length of the FST with which the index starts. */
static uint64_t write_index(struct ffs_sstable_writer *writer, const struct block *blocks, size_t count)
{
	struct ffs_sink *out = writer->out;
	struct ffs_fst_writer fst;
	ffs_fst_writer_start(&fst, out);
	for (size_t i = 0; i < count; i++)
		ffs_fst_writer_add(&fst, separator(writer, blocks, count, i));
	ffs_fst_writer_end(&fst);
	uint64_t fst_len = ffs_sink_offset(out) - fst.start;

	struct ffs_buffer *records = &writer->values, *packed = &writer->keys;
	for (size_t i = 0; i < count; i += GROUP_LEN)
		write_group(records, packed, blocks + i, FFS_MIN(count - i, GROUP_LEN));
	ffs_write_uint(&out->buffer, records->len, 8);
	ffs_sink_move(out, records);
	ffs_sink_move(out, packed);
	return fst_len;
}

static void end_blocks(struct ffs_sstable_writer *writer)
{
	if (writer->count > writer->first_ordinal)
		close_block(writer);
	write_shares(writer, writer->filling + 1);
	ffs_write_uint(&writer->out->buffer, 0, 4);
}

static void free_writer(struct ffs_sstable_writer *writer)
{
	struct ffs_buffer *buffers[] = { &writer->last_key, &writer->values, &writer->keys, &writer->blocks,
					 &writer->separators };
	for (size_t i = 0; i < FFS_COUNT(buffers); i++) {
		writer->out->buffer.failed |= buffers[i]->failed;
		ffs_buffer_free(buffers[i]);
	}
	for (size_t i = 0; i < FFS_SSTABLE_SHARES; i++) {
		ffs_buffer_free(&writer->shares[i].plain);
		ffs_buffer_free(&writer->shares[i].packed);
		ZSTD_freeCCtx(writer->shares[i].zstd);
	}
}

/* The index of version 2 is the blocks of another table, from each separator to its block's address. */
static void write_old_index(const struct ffs_sstable_writer *writer, const struct block *blocks, size_t count)
{
	struct ffs_sstable_writer index;
	ffs_sstable_writer_start(&index, writer->out, FFS_SSTABLE_BLOCK_ADDRESSES, writer->version);
	for (size_t i = 0; i < count; i++)
		ffs_sstable_writer_add(
			&index, separator(writer, blocks, count, i),
			&(struct ffs_term_info){ .postings_start = blocks[i].start,
						 .postings_end = blocks[i].end,
						 .positions_start = i ? blocks[i - 1].first_ordinal : 0,
						 .positions_end = blocks[i].first_ordinal });
	end_blocks(&index);
	free_writer(&index);
}

void ffs_sstable_writer_end(struct ffs_sstable_writer *writer)
{
	struct ffs_sink *out = writer->out;
	end_blocks(writer);
	uint64_t index_offset = ffs_sink_offset(out) - writer->start;
	const struct block *blocks = FFS_ITEMS(&writer->blocks, struct block);
	size_t count = out->buffer.failed ? 0 : FFS_ITEM_COUNT(&writer->blocks, struct block);
	if (writer->version < NEWEST_VERSION)
		write_old_index(writer, blocks, count);
	else
		ffs_write_uint(&out->buffer, count > 1 ? write_index(writer, blocks, count) : 0, 8);
	ffs_write_uint(&out->buffer, index_offset, 8);
	ffs_write_uint(&out->buffer, writer->count, 8);
	ffs_write_uint(&out->buffer, writer->version, 4);
	free_writer(writer);
}
