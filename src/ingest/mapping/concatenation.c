/* Gathers the leaves of a row's values, and repeats them in each field that concatenates them. */
#include "ingest/mapping/concatenation.h"

static void join_last(struct ffs_buffer *joined, uint32_t into, const struct ffs_buffer *items)
{
	if (items->failed)
		return;
	const struct ffs_item *last =
		FFS_ITEMS(items, struct ffs_item) + FFS_ITEM_COUNT(items, struct ffs_item) - 1;
	ffs_buffer_add(joined, &(struct ffs_item){ into, .value = last->value }, sizeof(*last));
}

void ffs_join_json(struct ffs_buffer *joined, uint32_t into, struct ffs_conversion *conversion,
		   const struct ffs_input_node *node, size_t count)
{
	struct ffs_buffer *items = &conversion->items;
	size_t before = items->len;
	for (size_t i = 0; into && i < count; i += node[i].shadowed ? node[i].span : 1) {
		if (node[i].shadowed || node[i].kind == FFS_NODE_NULL || node[i].kind == FFS_NODE_ARRAY ||
		    node[i].kind == FFS_NODE_OBJECT)
			continue;
		/* Here Quickwit leaves a date as its text. */
		struct ffs_item text = { into, .value = { .type = FFS_STR, .bytes = node[i].text } };
		if (ffs_convert_json(conversion, into, &node[i]) == FFS_TYPE_BIT(FFS_DATE))
			ffs_buffer_add(joined, &text, sizeof(text));
		else
			join_last(joined, into, items);
		items->len = before;
	}
}

void ffs_join_converted(struct ffs_buffer *joined, const struct ffs_field_mapping *mapping,
			struct ffs_conversion *conversion, const struct ffs_input_node *node)
{
	if (mapping->type != FFS_JSON)
		join_last(joined, mapping->concatenations, &conversion->items);
	else if (node->kind == FFS_NODE_CELL)
		ffs_join_json(joined, mapping->concatenations, conversion,
			      ffs_record_begin(&conversion->inner), ffs_record_count(&conversion->inner));
	else
		ffs_join_json(joined, mapping->concatenations, conversion, node, node->span);
}

void ffs_joined_add(const struct ffs_buffer *joined, const struct ffs_index_config *config,
		    struct ffs_buffer *items)
{
	for (unsigned bit = 0; bit < config->concatenation_count; bit++) {
		for (size_t i = 0; i < FFS_ITEM_COUNT(joined, struct ffs_item); i++) {
			struct ffs_item item = FFS_ITEMS(joined, struct ffs_item)[i];
			bool wanted = item.field >> bit & 1;
			item.field = config->first_concatenation + bit;
			if (wanted)
				ffs_buffer_add(items, &item, sizeof(item));
		}
	}
	items->failed |= joined->failed;
}
