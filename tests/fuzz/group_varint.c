/* Any bytes as a GroupVarint stream: reading it whole or in two pieces agrees, and encodes back to the same
 * values. */
#include "codec/group_varint.h"

#include "../unit/check.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The first `cut` bytes come on their own. False if the stream is refused. */
static bool decode(enum ffs_gv_width width, struct ffs_bytes stream, size_t cut, struct ffs_buffer *values)
{
	struct ffs_error err = { 0 };
	struct ffs_bytes rest = ffs_bytes_at(stream.data, cut);
	uint64_t batch[1000];
	for (int last = 0; last < 2 && ffs_ok(&err); last++) {
		rest.len += last ? stream.len - cut : 0;
		for (size_t count;
		     ffs_gv_read(width, &rest, last, batch, FFS_COUNT(batch), &count, &err) && count;)
			ffs_buffer_add(values, batch, count * sizeof(*batch));
	}
	CHECK(!ffs_ok(&err) || !rest.len);
	return ffs_ok(&err);
}

static void check_stream(enum ffs_gv_width width, struct ffs_bytes stream)
{
	struct ffs_buffer whole = { 0 }, pieces = { 0 }, encoded = { 0 }, again = { 0 };
	bool sound = decode(width, stream, 0, &whole);
	CHECK(decode(width, stream, stream.len / 3, &pieces) == sound);
	if (sound) {
		struct ffs_gv_writer writer = { .width = width };
		for (size_t i = 0; i < FFS_ITEM_COUNT(&whole, uint64_t); i++)
			ffs_gv_write(&writer, FFS_ITEMS(&whole, uint64_t)[i], &encoded);
		ffs_gv_finish(&writer, &encoded);
		CHECK(encoded.len <= stream.len && decode(width, ffs_buffer_bytes(&encoded), 0, &again));
		CHECK(ffs_bytes_equal(ffs_buffer_bytes(&whole), ffs_buffer_bytes(&pieces)));
		CHECK(ffs_bytes_equal(ffs_buffer_bytes(&whole), ffs_buffer_bytes(&again)));
	}
	ffs_buffer_free(&whole);
	ffs_buffer_free(&pieces);
	ffs_buffer_free(&encoded);
	ffs_buffer_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	check_stream(FFS_GV32, ffs_bytes_at(data, size));
	check_stream(FFS_GV64, ffs_bytes_at(data, size));
	return 0;
}
