/*
 * A term is the FNV-1a hash of the field's id as a u32 and of each key on the way to a value, each followed
 * by 0xFF. From Quickwit 0.9 an object has one too, with a further 0xFF.
 */
#include "ingest/mapping/presence.h"

#include <stdlib.h>

#include "format/store/document.h"

#define FNV_BASIS UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)
#define END_OF_PART 0xff

struct walk {
	const struct ffs_item *next;
	struct ffs_buffer *hashes;
	bool wanted, expand_dots, with_objects;
};

static uint64_t mix(uint64_t hash, uint8_t byte)
{
	return (hash ^ byte) * FNV_PRIME;
}

static void add(struct walk *walk, uint64_t hash)
{
	if (walk->wanted)
		ffs_buffer_add(walk->hashes, &hash, sizeof(hash));
}

static void add_object(struct walk *walk, uint64_t hash)
{
	if (walk->with_objects)
		add(walk, mix(hash, END_OF_PART));
}

static uint64_t follow_key(struct walk *walk, uint64_t hash, struct ffs_bytes key)
{
	for (size_t i = 0; walk->wanted && i < key.len; i++) {
		bool ends_part = walk->expand_dots && key.data[i] == '.';
		hash = mix(hash, ends_part ? END_OF_PART : key.data[i]);
		if (ends_part)
			add_object(walk, hash);
	}
	return mix(hash, END_OF_PART);
}

static void visit(struct walk *walk, uint64_t hash)
{
	const struct ffs_value *value = &walk->next++->value;
	bool object = value->type == FFS_OBJECT, nested = object || value->type == FFS_ARRAY;
	if (object)
		add_object(walk, hash);
	else if (!nested && value->type != FFS_NULL)
		add(walk, hash);
	for (uint64_t i = 0; nested && i < value->code; i++)
		visit(walk, object ? follow_key(walk, hash, walk->next->key) : hash);
}

static int by_value(const void *a, const void *b)
{
	uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
	return (left > right) - (left < right);
}

void ffs_presence_add(const struct ffs_index_config *config, struct ffs_buffer *items,
		      struct ffs_buffer *scratch)
{
	struct walk walk = { FFS_ITEMS(items, struct ffs_item), scratch, .with_objects = config->minor >= 9 };
	if (!items->len || items->failed)
		return;
	scratch->len = 0;
	for (const struct ffs_item *end = walk.next + FFS_ITEM_COUNT(items, struct ffs_item);
	     walk.next < end;) {
		const struct ffs_field *field = &config->plan.meta->schema.fields[walk.next->field];
		uint64_t hash = FNV_BASIS;
		for (unsigned shift = 0; shift < 32; shift += 8)
			hash = mix(hash, (uint8_t)(field->id >> shift));
		walk.wanted = field->indexed && !field->fast;
		walk.expand_dots = field->expand_dots;
		visit(&walk, mix(hash, END_OF_PART));
	}
	uint64_t *hashes = FFS_ITEMS(scratch, uint64_t);
	size_t count = FFS_ITEM_COUNT(scratch, uint64_t);
	if (count)
		qsort(hashes, count, sizeof(*hashes), by_value);
	for (size_t i = 0; i < count; i++) {
		struct ffs_item item = { FFS_PRESENCE_FIELD,
					 .value = { .type = FFS_U64, .code = hashes[i] } };
		if (!i || hashes[i] != hashes[i - 1])
			ffs_buffer_add(items, &item, sizeof(item));
	}
	items->failed |= scratch->failed;
}
