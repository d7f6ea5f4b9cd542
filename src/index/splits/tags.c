/* A split's tags: "field:value" for each term of a tag field, and "field!" to say that those are all. */
#include <stdlib.h>

#include "base/order.h"
#include "format/terms/term_key.h"
#include "index/read/inverted.h"
#include "index/splits/contents.h"

#define MOST_TERMS 1000

/* False for a term that a tag cannot hold. */
static bool add_tag(struct ffs_buffer *tags, const struct ffs_field *field, struct ffs_bytes key)
{
	struct ffs_value value;
	if (!ffs_term_key_read(field->type, key, &value) ||
	    (field->type == FFS_STR && key.len && memchr(key.data, 0, key.len)))
		return false;
	ffs_buffer_printf(tags, "%s:", field->name);
	ffs_value_spell(tags, &value);
	ffs_buffer_add_byte(tags, 0);
	return true;
}

static bool add_field(struct ffs_buffer *tags, struct ffs_segment *segment, const struct ffs_field *field,
		      struct ffs_error *err)
{
	struct ffs_inverted inverted;
	if (!ffs_inverted_open(&inverted, segment, field, err) || inverted.terms.count > MOST_TERMS)
		return ffs_ok(err);
	size_t before = tags->len;
	struct ffs_term_cursor cursor;
	ffs_term_cursor_init(&cursor, &inverted.terms);
	bool ok = ffs_term_cursor_seek_ordinal(&cursor, 0, err);
	while (ok && ffs_term_cursor_valid(&cursor))
		ok = add_tag(tags, field, cursor.key) && ffs_term_cursor_next(&cursor, err);
	ffs_term_cursor_free(&cursor);
	ffs_buffer_printf(tags, "%s!", field->name);
	ffs_buffer_add_byte(tags, 0);
	if (!ok)
		tags->len = before;
	return ffs_ok(err) && ffs_buffer_ok(tags, err);
}

static bool add_sorted(struct ffs_buffer *tags, const struct ffs_buffer *found, struct ffs_error *err)
{
	struct ffs_buffer order = { 0 };
	for (size_t at = 0; at < found->len; at += strlen((const char *)found->data + at) + 1)
		ffs_buffer_add(&order, &(const uint8_t *){ found->data + at }, sizeof(const char *));
	const char **sorted = FFS_ITEMS(&order, const char *);
	size_t count = FFS_ITEM_COUNT(&order, const char *);
	if (count)
		qsort(sorted, count, sizeof(*sorted), ffs_order_strings);
	for (size_t i = 0; i < count; i++)
		ffs_buffer_add(tags, sorted[i], strlen(sorted[i]) + 1);
	tags->failed |= order.failed;
	ffs_buffer_free(&order);
	return ffs_buffer_ok(tags, err);
}

bool ffs_segment_tags(struct ffs_segment *segment, const struct ffs_split_plan *plan, struct ffs_buffer *tags,
		      struct ffs_error *err)
{
	struct ffs_buffer found = { 0 };
	for (size_t i = 0; i < FFS_ITEM_COUNT(&plan->tag_fields, uint32_t) && ffs_ok(err); i++)
		add_field(&found, segment,
			  &plan->meta->schema.fields[FFS_ITEMS(&plan->tag_fields, uint32_t)[i]], err);
	if (ffs_ok(err))
		add_sorted(tags, &found, err);
	ffs_buffer_free(&found);
	return ffs_ok(err);
}
