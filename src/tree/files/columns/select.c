/* select/<a>,<b>,....csv: columns side by side. */
#include <stdlib.h>

#include "tree/engine/selection.h"
#include "tree/files/files.h"
#include "tree/render/dictionaries.h"

#define MAX_COLUMNS 1024
#define DOCS_PER_PART 16384
/* Looking one text up costs about as much as decoding this many of a dictionary's terms. */
#define TERMS_PER_LOOKUP 128

/* The node's key is an array of these. */
struct choice {
	const struct ffs_named *named;
};

struct selection {
	struct ffs_dictionaries *dictionaries;
	bool multivalued[]; /* in any segment */
};

/* One chosen column in one segment. */
struct source {
	size_t count;
	struct ffs_formatter *alone, *listed; /* for each type: as a cell, and inside a JSON array */
};

static size_t width_of(const struct ffs_node *node)
{
	return FFS_ITEM_COUNT(&node->key, struct choice);
}

static const struct ffs_named *chosen(const struct ffs_node *node, size_t column)
{
	return FFS_ITEMS(&node->key, struct choice)[column].named;
}

static void open_source(const struct ffs_text *text, const struct ffs_run *run, size_t column, uint64_t rows,
			struct source *source, struct ffs_out *out)
{
	struct ffs_error *err = out->err;
	uint64_t segment_rows = rows * run->reader->segment->info.max_doc / (run->end - run->first);
	const struct selection *selection = text->state;
	const struct ffs_named *named = chosen(&text->node, column);
	struct ffs_column_set set;
	if (!ffs_segment_columns(run->reader->segment, named->key, &set, err))
		return;
	source->alone = ffs_alloc(2 * set.count, sizeof(*source->alone), err);
	for (size_t i = 0; source->alone && i < set.count; i = ++source->count) {
		enum ffs_type type = ffs_shown_type(named->field, set.columns[i]->type);
		source->listed = source->alone + set.count;
		ffs_formatter_init(&source->alone[i], set.columns[i], type, text->frame.style);
		ffs_formatter_init(&source->listed[i], set.columns[i], type, FFS_JSON_STYLE);
		if (ffs_type_is_text(type) &&
		    segment_rows * TERMS_PER_LOOKUP >= set.columns[i]->dictionary.count)
			ffs_formatter_use_cache(
				selection->multivalued[column] ? &source->listed[i] : &source->alone[i],
				selection->dictionaries,
				(run->index * width_of(&text->node) + column) * 2 + (type == FFS_BYTES), out);
	}
}

static size_t add_all(struct ffs_formatter *formatters, size_t types, uint32_t doc, struct ffs_buffer *text,
		      struct ffs_error *err)
{
	size_t count = 0;
	for (size_t i = 0; i < types; i++)
		count += ffs_formatter_add_row(&formatters[i], doc, text, err);
	/* The last comma. */
	text->len -= count && ffs_ok(err) && !text->failed;
	return count;
}

static void add_cell(const struct source *source, bool multivalued, uint32_t doc, struct ffs_buffer *list,
		     struct ffs_out *out)
{
	bool json = out->frame->style.spelling == FFS_JSONL;
	ffs_cell_begin(out);
	size_t start = out->text->len;
	size_t count = multivalued ? 0 : add_all(source->alone, source->count, doc, out->text, out->err);
	/* A JSON path has several values also where it has one of each of several types. */
	if (multivalued || count > 1) {
		out->text->len = start;
		list->len = 0;
		ffs_buffer_add_byte(list, '[');
		count = add_all(source->listed, source->count, doc, list, out->err);
		ffs_buffer_add_byte(list, ']');
		if (count && json)
			ffs_buffer_add_bytes(out->text, ffs_buffer_bytes(list));
		else if (count)
			ffs_quote_text(out->text, out->frame->style, ffs_buffer_bytes(list));
	}
	if (!count && json)
		ffs_buffer_add_string(out->text, "null");
	ffs_cell_end(out);
}

static void emit_rows(const struct ffs_text *text, struct ffs_run *run, struct ffs_out *out)
{
	const struct selection *selection = text->state;
	struct ffs_buffer docs = { 0 }, list = { 0 };
	size_t width = width_of(&text->node);
	size_t rows = ffs_run_docs(text, run, &docs, out) ? FFS_ITEM_COUNT(&docs, uint32_t) : 0;
	struct source *sources = rows ? ffs_alloc(width, sizeof(*sources), out->err) : NULL;
	for (size_t column = 0; sources && column < width; column++)
		open_source(text, run, column, rows, &sources[column], out);
	for (size_t row = 0; sources && row < rows && ffs_buffer_ok(&list, out->err) && ffs_out_ok(out);
	     row++) {
		run->first = FFS_ITEMS(&docs, uint32_t)[row];
		if (ffs_out_pause(out))
			break;
		ffs_cell_doc(out, run->reader->first_doc + run->first);
		for (size_t column = 0; column < width; column++)
			add_cell(&sources[column], selection->multivalued[column], run->first, &list, out);
	}
	for (size_t column = 0; sources && column < width; column++) {
		for (size_t i = 0; i < sources[column].count; i++) {
			ffs_formatter_free(&sources[column].alone[i]);
			ffs_formatter_free(&sources[column].listed[i]);
		}
		free(sources[column].alone);
	}
	ffs_buffer_ok(&list, out->err);
	free(sources);
	ffs_buffer_free(&list);
	ffs_buffer_free(&docs);
}

static bool is_multivalued(const struct ffs_searcher *searcher, const struct ffs_named *named,
			   struct ffs_error *err)
{
	struct ffs_column_set set;
	for (size_t i = 0;
	     i < searcher->count && ffs_segment_columns(searcher->readers[i].segment, named->key, &set, err);
	     i++)
		for (size_t type = 0; type < set.count; type++)
			if (set.columns[type]->cardinality == FFS_MULTIVALUED)
				return true;
	return false;
}

static bool open_select(struct ffs_text *text, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	(void)cancel;
	const struct ffs_node *node = &text->node;
	size_t width = width_of(node);
	struct selection *selection = text->state =
		ffs_alloc(1, sizeof(*selection) + width * sizeof(bool), err);
	if (!selection)
		return false;
	for (size_t column = 0; column < width; column++) {
		ffs_frame_add_column(&text->frame, chosen(node, column)->name);
		selection->multivalued[column] = is_multivalued(node->searcher, chosen(node, column), err);
	}

	ffs_cut_by_docs(text, DOCS_PER_PART);
	selection->dictionaries = ffs_dictionaries_new(node->tree, node->searcher->count * width * 2, err);
	return ffs_ok(err);
}

static void produce_select(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	ffs_produce_runs(text, mark, out, emit_rows);
}

static void close_select(struct ffs_text *text)
{
	struct selection *selection = text->state;
	ffs_dictionaries_free(selection->dictionaries);
	free(selection);
}

static const struct ffs_file select_file = { FFS_TABLE, "_doc", .open = open_select,
					     .produce = produce_select, .close = close_select };

/* Takes the list's first name off it, with each %2C as the comma that it is in fast/. */
static void take_name(struct ffs_bytes *list, struct ffs_buffer *name)
{
	name->len = 0;
	while (list->len && list->data[0] != ',') {
		bool comma = ffs_bytes_start_with(*list, ffs_bytes_of("%2C")) ||
			     ffs_bytes_start_with(*list, ffs_bytes_of("%2c"));
		ffs_buffer_add_byte(name, comma ? ',' : list->data[0]);
		*list = ffs_bytes_after(*list, comma ? 3 : 1);
	}
}

static bool find_select(struct ffs_node *node, struct ffs_bytes list, struct ffs_error *err)
{
	if (!ffs_take_spelling(node, &list))
		return ffs_fail(err, FFS_NOT_FOUND, "a list of columns ends in .csv, .tsv or .jsonl");
	struct ffs_buffer name = { 0 };
	for (node->key.len = 0; ffs_ok(err); list = ffs_bytes_after(list, 1)) {
		take_name(&list, &name);
		struct choice choice = { ffs_catalog_find(ffs_searcher_columns(node->searcher, err),
							  ffs_buffer_bytes(&name), err) };
		ffs_buffer_add(&node->key, &choice, sizeof(choice));
		if (width_of(node) > MAX_COLUMNS)
			ffs_error_set(err, FFS_INVALID, "over the limit of %d columns", MAX_COLUMNS);
		if (!list.len)
			break;
	}
	ffs_buffer_free(&name);
	node->folder = NULL;
	node->file = &select_file;
	return ffs_ok(err);
}

const struct ffs_folder ffs_select_folder = { .find = find_select };
