/* fast/, and the files that say how a column is stored. */
#include <inttypes.h>

#include "format/columnar/column_costs.h"
#include "tree/engine/dynamic.h"
#include "tree/files/files.h"

typedef void describe_fn(const char *segment, const struct ffs_column *column, struct ffs_out *out);

static void describe_each(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out,
			  describe_fn *describe)
{
	struct ffs_list_resume *resume = FFS_RESUME(struct ffs_list_resume, mark);
	const struct ffs_searcher *searcher = text->node.searcher;
	struct ffs_column_set set;
	for (; resume->next < searcher->count && !ffs_out_pause(out) &&
	       ffs_node_columns(&text->node, resume->next, &set, out->err);
	     resume->next++)
		for (size_t i = 0; i < set.count; i++)
			describe(searcher->readers[resume->next].segment->info.id, set.columns[i], out);
}

static void add_bound(struct ffs_buffer *line, const char *key, enum ffs_type type, uint64_t code,
		      ffs_u128 ip)
{
	struct ffs_value value = { .type = ffs_type_is_text(type) ? FFS_U64 : type, .code = code };
	if (type == FFS_IP)
		value = ffs_ip_value(ip);
	ffs_buffer_printf(line, " %s=", key);
	ffs_value_spell(line, &value);
}

static void describe_codec(const char *segment, const struct ffs_column *column, struct ffs_out *out)
{
	const struct ffs_values *values = &column->values;
	struct ffs_buffer *line = out->text;
	ffs_buffer_printf(line, "%s segment=%s type=%s cardinality=%s values=%" PRIu32,
			  ffs_codec_name(values->codec), segment, ffs_type_name(column->type),
			  ffs_cardinality_name(column->cardinality), values->count);
	add_bound(line, "min", column->type, values->min, values->min_ip);
	add_bound(line, "max", column->type, values->max, values->max_ip);
	ffs_buffer_printf(line,
			  " gcd=%" PRIu64 " bits_per_value=%.2f bytes=%zu index_bytes=%zu values_bytes=%zu",
			  values->gcd, values->count ? 8.0 * (double)values->bytes.len / values->count : 0.0,
			  column->bytes.len, column->index_bytes, values->bytes.len);
	if (ffs_type_is_text(column->type))
		ffs_buffer_printf(line, " terms=%" PRIu64 " dictionary_bytes=%zu", column->dictionary.count,
				  column->dictionary_bytes);
	if (column->cardinality != FFS_FULL)
		ffs_buffer_printf(line, " dense_blocks=%zu sparse_blocks=%zu", column->present.dense_blocks,
				  column->present.block_count - column->present.dense_blocks);
	if (column->cardinality == FFS_MULTIVALUED)
		ffs_buffer_printf(line, " offsets_codec=%s offsets_bytes=%zu",
				  ffs_codec_name(column->offsets.codec), column->offsets.bytes.len);
	ffs_buffer_add_byte(line, '\n');
}

static void produce_codec(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	describe_each(text, mark, out, describe_codec);
}

static void describe_block(const char *segment, const struct ffs_column *column, size_t index,
			   struct ffs_out *out)
{
	const struct ffs_values *values = &column->values;
	const struct ffs_value_block *block = &values->blocks[index];
	bool last = index + 1 == values->block_count;
	ffs_cell_string(out, segment);
	ffs_cell_string(out, ffs_type_name(column->type));
	ffs_cell_u64(out, index);
	ffs_cell_u64(out, last ? values->count - index * FFS_VALUE_BLOCK_LEN : FFS_VALUE_BLOCK_LEN);
	bool has_line = values->codec == FFS_LINEAR || values->codec == FFS_BLOCKWISE_LINEAR;
	ffs_cell_if(out, has_line, block->line.slope);
	ffs_cell_if(out, has_line, block->line.intercept);
	ffs_cell_u64(out, block->bits);
	ffs_cell_u64(out, (last ? values->data.len : block[1].offset) - block->offset);
}

struct blocks_resume {
	uint64_t segment, column, block;
};

static void produce_blocks(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	const struct ffs_searcher *searcher = text->node.searcher;
	struct blocks_resume *at = FFS_RESUME(struct blocks_resume, mark);
	for (struct ffs_column_set set;
	     at->segment < searcher->count && ffs_node_columns(&text->node, at->segment, &set, out->err);
	     at->segment++, at->column = 0) {
		for (; at->column < set.count; at->column++, at->block = 0) {
			for (; at->block < set.columns[at->column]->values.block_count; at->block++) {
				if (ffs_out_pause(out))
					return;
				describe_block(searcher->readers[at->segment].segment->info.id,
					       set.columns[at->column], at->block, out);
			}
		}
	}
}

/* A part is a segment. */
static void produce_costs(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	const struct ffs_node *node = &text->node;
	const struct ffs_field *field = node->named->field;
	enum ffs_values_role role =
		field && field->type == FFS_TIE_BREAKER ? FFS_ROLE_TIE_BREAKER : FFS_ROLE_VALUES;
	struct ffs_column_set set;
	if (mark->part >= node->searcher->count || !ffs_node_columns(node, mark->part, &set, out->err))
		return;
	for (size_t i = 0; i < set.count; i++) {
		struct ffs_codec_cost costs[FFS_U64_CODECS];
		size_t count = ffs_values_costs(&set.columns[i]->values, role, costs);
		for (const struct ffs_codec_cost *cost = costs; cost < costs + count; cost++) {
			ffs_cell_string(out, node->searcher->readers[mark->part].segment->info.id);
			ffs_cell_string(out, ffs_type_name(set.columns[i]->type));
			ffs_cell_string(out, ffs_codec_name(cost->codec));
			if (cost->priced)
				ffs_cell_u64(out, cost->bytes);
			else
				ffs_cell_none(out);
			ffs_cell_bool(out, cost->candidate);
			ffs_cell_bool(out, cost->codec == set.columns[i]->values.codec);
		}
	}
}

static bool cut_by_segments(struct ffs_text *text, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	(void)cancel, (void)err;
	text->parts = text->node.searcher->count;
	return true;
}

static const struct ffs_file costs_file = { FFS_TABLE, "segment,type,codec,bytes,candidate,chosen",
					    .open = cut_by_segments, .produce = produce_costs };
static const struct ffs_file codec_file = { .produce = produce_codec };
static const struct ffs_file blocks_file = { FFS_TABBED,
					     "segment,type,block,values,slope,intercept,bits,bytes",
					     .produce = produce_blocks };

static bool has_dictionary(const struct ffs_node *node)
{
	return node->named->types & (1U << FFS_STR | 1U << FFS_BYTES);
}

static bool has_only_integers(const struct ffs_node *node)
{
	return !(node->named->types & ~(1U << FFS_U64 | 1U << FFS_I64 | 1U << FFS_DATE));
}

static const struct ffs_entry column_entries[] = {
	{ "values", .file = &ffs_values_file },
	{ "codec", .file = &codec_file },
	{ "blocks", .file = &blocks_file },
	{ "costs", .file = &costs_file },
	{ "dictionary", .file = &ffs_dictionary_file, .exists = has_dictionary },
	{ "values.gv64", .file = &ffs_values_gv64_file, .exists = has_only_integers, .unlisted = true },
	{ 0 },
};

static const struct ffs_folder column_folder = { .entries = column_entries };

static bool find_column(struct ffs_node *node, struct ffs_bytes name, struct ffs_error *err)
{
	node->named = ffs_find_or_alias(node->searcher, name, ffs_find_column, err);
	node->folder = &column_folder;
	return node->named != NULL;
}

static bool list_columns(struct ffs_listing *listing, struct ffs_error *err)
{
	return ffs_list_names(listing, ffs_list_columns, err);
}

const struct ffs_folder ffs_fast_folder = { .find = find_column,
					    .list = list_columns,
					    .end_list = ffs_end_names };
