/*
 * Rows gather in a buffer for each partition. When those are large together, they move to a temporary file.
 * row := input bytes, count, item*.  item := field, type, key, then a text or the value's own bytes.
 */
#include "index/splits/partitions.h"

#include <errno.h>
#include <stdlib.h>

#include "codec/varint.h"
#include "io/spill.h"

#define MOST_PENDING_BYTES (4U << 20)
#define WHAT "a row that was held back"

struct chunk {
	uint64_t start, len;
};

struct partition {
	struct ffs_buffer pending;
	struct ffs_buffer chunks; /* struct chunk, in the spill */
};

struct ffs_partitions {
	uint32_t most, count;
	uint64_t *hashes;
	struct partition *all; /* in the order of their first rows */
	size_t pending_bytes;
	struct ffs_spill spill;

	struct ffs_origin origin; /* has its base once reading has begun */
	struct ffs_slice unread;
	size_t next_partition, next_chunk;
	struct ffs_buffer items;
};

struct ffs_partitions *ffs_partitions_new(uint32_t most, struct ffs_error *err)
{
	struct ffs_partitions *partitions = ffs_alloc(1, sizeof(*partitions), err);
	if (!partitions)
		return NULL;
	partitions->most = most;
	partitions->origin.file = "a temporary file";
	partitions->hashes = ffs_alloc(most, sizeof(*partitions->hashes), err);
	partitions->all = ffs_alloc(most + 1, sizeof(*partitions->all), err);
	if (ffs_ok(err))
		return partitions;
	ffs_partitions_free(partitions);
	return NULL;
}

void ffs_partitions_free(struct ffs_partitions *partitions)
{
	if (!partitions)
		return;
	for (uint32_t i = 0; partitions->all && i <= partitions->count; i++) {
		ffs_buffer_free(&partitions->all[i].pending);
		ffs_buffer_free(&partitions->all[i].chunks);
	}
	ffs_spill_free(&partitions->spill);
	ffs_buffer_free(&partitions->items);
	free(partitions->hashes);
	free(partitions->all);
	free(partitions);
}

static struct partition *find(struct ffs_partitions *partitions, uint64_t hash)
{
	uint32_t i = 0;
	while (i < partitions->count && partitions->hashes[i] != hash)
		i++;
	if (i == partitions->count && i < partitions->most)
		partitions->hashes[partitions->count++] = hash;
	return &partitions->all[i];
}

static void write_text(struct ffs_buffer *out, struct ffs_bytes text)
{
	ffs_write_leb128(out, text.len);
	ffs_buffer_add_bytes(out, text);
}

static struct ffs_bytes read_text(struct ffs_cursor *c)
{
	return ffs_slice_bytes(ffs_take(c, ffs_read_leb128(c, WHAT), WHAT));
}

static void write_item(struct ffs_buffer *out, const struct ffs_item *item)
{
	ffs_write_leb128(out, item->field);
	ffs_buffer_add_byte(out, (uint8_t)item->value.type);
	write_text(out, item->key);
	if (ffs_type_is_text(item->value.type))
		write_text(out, item->value.bytes);
	else
		ffs_buffer_add(out, item->value.ip,
			       item->value.type == FFS_IP ? sizeof(item->value.ip)
							  : sizeof(item->value.code));
}

static struct ffs_item read_item(struct ffs_cursor *c)
{
	struct ffs_item item = { .field = (uint32_t)ffs_read_leb128(c, WHAT) };
	item.value.type = (enum ffs_type)ffs_read_u8(c, WHAT);
	item.key = read_text(c);
	if (ffs_type_is_text(item.value.type)) {
		item.value.bytes = read_text(c);
		return item;
	}
	struct ffs_slice own = ffs_take(
		c, item.value.type == FFS_IP ? sizeof(item.value.ip) : sizeof(item.value.code), WHAT);
	memcpy(item.value.ip, own.data, own.len);
	return item;
}

static bool gather_pending(struct ffs_partitions *partitions, struct ffs_error *err)
{
	for (uint32_t i = 0; i <= partitions->count && ffs_ok(err); i++) {
		struct partition *partition = &partitions->all[i];
		struct chunk chunk = { ffs_spill_length(&partitions->spill), partition->pending.len };
		if (!chunk.len)
			continue;
		ffs_buffer_add(&partition->chunks, &chunk, sizeof(chunk));
		ffs_buffer_add_bytes(&partitions->spill.buffer, ffs_buffer_bytes(&partition->pending));
		ffs_buffer_free(&partition->pending);
		ffs_buffer_ok(&partition->chunks, err);
	}
	partitions->pending_bytes = 0;
	return ffs_buffer_ok(&partitions->spill.buffer, err) && ffs_ok(err);
}

static bool lacks_room(struct ffs_error *err)
{
	return ffs_fail_system(
		err, EIO, "partition_key needs a temporary file, and $TMPDIR or /var/tmp is missing or full");
}

bool ffs_partitions_add(struct ffs_partitions *partitions, const struct ffs_split_row *row,
			struct ffs_error *err)
{
	struct ffs_buffer *out = &find(partitions, row->partition)->pending;
	size_t before = out->len;
	ffs_write_leb128(out, row->input_bytes);
	ffs_write_leb128(out, row->count);
	for (size_t i = 0; i < row->count; i++)
		write_item(out, &row->items[i]);
	if (!ffs_buffer_ok(out, err))
		return false;
	partitions->pending_bytes += out->len - before;
	return partitions->pending_bytes < MOST_PENDING_BYTES ||
	       (gather_pending(partitions, err) && (ffs_spill_out(&partitions->spill) || lacks_room(err)));
}

static bool start_reading(struct ffs_partitions *partitions, struct ffs_error *err)
{
	if (!gather_pending(partitions, err))
		return false;
	partitions->origin.base = ffs_spill_finish(&partitions->spill);
	return partitions->origin.base || lacks_room(err);
}

static bool next_chunk(struct ffs_partitions *partitions, bool *first)
{
	for (; partitions->next_partition <= partitions->count; partitions->next_partition++) {
		const struct ffs_buffer *chunks = &partitions->all[partitions->next_partition].chunks;
		if (partitions->next_chunk < FFS_ITEM_COUNT(chunks, struct chunk)) {
			*first = !partitions->next_chunk;
			struct chunk chunk = FFS_ITEMS(chunks, struct chunk)[partitions->next_chunk++];
			partitions->unread = (struct ffs_slice){ partitions->origin.base + chunk.start,
								 chunk.len, &partitions->origin };
			return true;
		}
		partitions->next_chunk = 0;
	}
	return false;
}

bool ffs_partitions_next(struct ffs_partitions *partitions, struct ffs_split_row *row, bool *first,
			 struct ffs_error *err)
{
	*first = false;
	if ((!partitions->origin.base && !start_reading(partitions, err)) ||
	    (!partitions->unread.len && !next_chunk(partitions, first)))
		return false;
	struct ffs_cursor c = ffs_cursor_on(partitions->unread, err);
	row->input_bytes = ffs_read_leb128(&c, WHAT);
	row->count = ffs_read_leb128(&c, WHAT);
	partitions->items.len = 0;
	for (size_t i = 0; i < row->count && ffs_ok(err); i++) {
		struct ffs_item item = read_item(&c);
		ffs_buffer_add(&partitions->items, &item, sizeof(item));
	}
	row->items = FFS_ITEMS(&partitions->items, struct ffs_item);
	partitions->unread = c.rest;
	return ffs_buffer_ok(&partitions->items, err) && ffs_ok(err);
}
