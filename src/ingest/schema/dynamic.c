/*
 * Fills _dynamic. A column without a field is typed as a first file's would be, by all its values. Until they
 * have been seen each gets the type that it shows, which is mostly right, so that one reading is enough.
 */
#include "ingest/schema/dynamic.h"

#include <stdlib.h>

/* `converter`, if there is one, hears of a number that loses its spelling. */
static unsigned add_as_shown(struct ffs_conversion *conversion, struct ffs_converter *converter,
			     uint32_t field, const struct ffs_member *member)
{
	unsigned types = ffs_convert_json(conversion, field, member->node);
	if (converter && member->node->kind == FFS_NODE_CELL && types == FFS_TYPE_BIT(FFS_F64))
		ffs_converter_watch_float(converter, conversion->record, member->node->text);
	return types;
}

/* A rewrite to text must get the cell back, so a date or a bool keeps that type only if it is spelled so. */
static void add_misfit(struct ffs_conversion *conversion, uint32_t field, const struct ffs_member *member)
{
	unsigned types = add_as_shown(conversion, member->field, field, member);
	if (member->node->kind != FFS_NODE_CELL || conversion->record->derived || conversion->items.failed ||
	    !(types & (FFS_TYPE_BIT(FFS_DATE) | FFS_TYPE_BIT(FFS_BOOL))))
		return;
	struct ffs_value *value =
		&FFS_ITEMS(&conversion->items,
			   struct ffs_item)[FFS_ITEM_COUNT(&conversion->items, struct ffs_item) - 1]
			 .value;
	conversion->scratch.len = 0;
	ffs_value_spell(&conversion->scratch, value);
	if (!ffs_bytes_equal(ffs_buffer_bytes(&conversion->scratch), member->node->text))
		*value = (struct ffs_value){ .type = FFS_STR, .bytes = member->node->text };
}

static void observe(struct ffs_input_column *column, const struct ffs_input_node *node,
		    const struct ffs_input_record *record)
{
	column->has_cells |= node->kind == FFS_NODE_CELL;
	/* JSON's own types stay, so all that matters is that this is no column of dates. */
	if (node->kind == FFS_NODE_NUMBER || node->kind == FFS_NODE_BOOL || node->kind == FFS_NODE_ZIGZAG)
		column->evidence.object = true;
	else
		ffs_evidence_add(&column->evidence, node, record);
}

static bool add_later_column(struct ffs_conversion *conversion, struct ffs_inference *columns, uint32_t field,
			     const struct ffs_member *member, struct ffs_error *err)
{
	struct ffs_input_column *column = ffs_inference_column(columns, member->node->key, err);
	if (!column) {
		add_as_shown(conversion, NULL, field, member);
		return ffs_ok(err);
	}
	struct ffs_converter *converter = &column->converter;
	column->records += !columns->settled;
	if (converter->declared ||
	    (columns->settled && (column->has_cells || converter->as.type == FFS_DATE))) {
		const struct ffs_input_node *misfit =
			ffs_convert_member(conversion, converter, field, member->node);
		if (!misfit)
			return true;
		if (converter->declared && !conversion->record->derived && !columns->options->keep_misfits)
			return ffs_refuse_misfit(conversion, converter, member->node->key, misfit, err);
	} else if (!columns->settled) {
		observe(column, member->node, conversion->record);
	}
	column->stored_as |= add_as_shown(conversion, converter, field, member);
	return true;
}

static int compare_keys(const void *a, const void *b)
{
	return ffs_bytes_compare(((const struct ffs_member *)a)->key, ((const struct ffs_member *)b)->key);
}

static bool check_keys(struct ffs_member *members, size_t count, uint64_t line, struct ffs_error *err)
{
	qsort(members, count, sizeof(*members), compare_keys);
	for (size_t i = 1; i < count; i++) {
		if (compare_keys(&members[i - 1], &members[i]) == 0) {
			ffs_error_set(err, FFS_INVALID, FFS_REPEATED_COLUMN);
			return ffs_blame_column(err, line, members[i].key);
		}
	}
	return true;
}

static void add_own_member(struct ffs_buffer *members, const struct ffs_input_node *node)
{
	struct ffs_member member = { node, node->key, FFS_OWN_MEMBER, NULL };
	if (!node->shadowed)
		ffs_buffer_add(members, &member, sizeof(member));
}

/* The record's own column _dynamic joins the members if it is an object, and else is a value by itself. */
static bool take_own(struct ffs_conversion *conversion, uint32_t field, const struct ffs_input_node *own,
		     struct ffs_buffer *members, struct ffs_error *err)
{
	if (own->kind == FFS_NODE_CELL ? own->text.data[0] == '{'
				       : !members->len || own->kind != FFS_NODE_OBJECT) {
		struct ffs_converter json = { .as = { .type = FFS_JSON, .styles = FFS_EITHER_STYLE } };
		const struct ffs_input_node *misfit = ffs_convert(conversion, &json, field, own);
		return !misfit || ffs_refuse_misfit(conversion, &json, own->key, misfit, err);
	}
	if (own->kind == FFS_NODE_CELL)
		add_own_member(members, own);
	for (size_t i = 1; i < own->span; i += own[i].span)
		add_own_member(members, &own[i]);
	return true;
}

bool ffs_dynamic_convert(struct ffs_conversion *conversion, struct ffs_inference *columns, uint32_t field,
			 const struct ffs_input_node *own, struct ffs_buffer *members, struct ffs_error *err)
{
	if ((own && !take_own(conversion, field, own, members, err)) || !ffs_buffer_ok(members, err))
		return false;
	struct ffs_member *member = FFS_ITEMS(members, struct ffs_member);
	size_t count = FFS_ITEM_COUNT(members, struct ffs_member);
	if (!count)
		return true;
	struct ffs_item object = { .field = field, .value = { .type = FFS_OBJECT, .code = count } };
	ffs_buffer_add(&conversion->items, &object, sizeof(object));
	for (size_t i = 0; i < count; i++) {
		size_t first = FFS_ITEM_COUNT(&conversion->items, struct ffs_item);
		if (member[i].origin == FFS_MISFIT)
			add_misfit(conversion, field, &member[i]);
		else if (member[i].origin == FFS_OWN_MEMBER)
			add_as_shown(conversion, NULL, field, &member[i]);
		else if (!add_later_column(conversion, columns, field, &member[i], err))
			return false;
		if (first < FFS_ITEM_COUNT(&conversion->items, struct ffs_item))
			FFS_ITEMS(&conversion->items, struct ffs_item)[first].key = member[i].key;
	}
	return conversion->record->tabular || check_keys(member, count, conversion->record->line, err);
}
