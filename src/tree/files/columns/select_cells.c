/* The cells of select/: a batch at a time from a column, and else one by one. */
#include "tree/files/columns/select_cells.h"

#include <stdlib.h>

/* Looking one text up costs about as much as decoding this many of a dictionary's terms. */
#define TERMS_PER_LOOKUP 128
/* A batch of arrays or of several types is copied, so its texts must be short. */
#define LONGEST_BATCHED_ITEM 512

static bool can_batch(const struct ffs_cell_source *source)
{
	bool can = source->types <= 1 || !source->multivalued;
	for (size_t i = 0; i < source->types; i++) {
		const struct ffs_formatter *formatter =
			source->multivalued ? &source->listed[i] : &source->alone[i];
		bool copied = source->multivalued || source->types > 1;
		can &= !ffs_type_is_text(formatter->type) ||
		       (formatter->quoted && (!copied || formatter->quoted->longest <= LONGEST_BATCHED_ITEM));
	}
	return can;
}

static void open_columns(struct ffs_cell_source *source, const struct ffs_cell_place *place,
			 struct ffs_out *out)
{
	struct ffs_column_set set;
	if (!ffs_named_columns(source->choice->column, place->run->index, &set, out->err))
		return;
	source->alone = ffs_alloc(2 * set.count, sizeof(*source->alone), out->err);
	for (size_t i = 0; source->alone && i < set.count; i = ++source->types) {
		enum ffs_type type = ffs_shown_type(source->choice->field, set.columns[i]->type);
		source->listed = source->alone + set.count;
		ffs_formatter_init(&source->alone[i], set.columns[i], type, out->frame->style);
		ffs_formatter_init(&source->listed[i], set.columns[i], type, FFS_JSON_STYLE);
		if (place->rows * TERMS_PER_LOOKUP >= set.columns[i]->dictionary.count && place->rows >= 16)
			ffs_formatter_use_cache(
				source->multivalued ? &source->listed[i] : &source->alone[i],
				place->dictionaries,
				(struct ffs_dictionary_key){ place->run->index,
							     place->column * FFS_COLUMN_TYPES + i },
				out);
	}
	if (!place->batched || !source->alone || !ffs_ok(out->err) || !can_batch(source))
		return;
	/* Not zeroed: it is large, and most of it is never touched. */
	source->batch = malloc(sizeof(*source->batch));
	if (!source->batch)
		ffs_error_set(out->err, FFS_NOMEM, "out of memory");
}

void ffs_cell_source_open(struct ffs_cell_source *source, const struct ffs_cell_place *place,
			  struct ffs_out *out)
{
	const struct ffs_field *field = source->choice->field;
	struct ffs_segment *segment = place->run->reader->segment;
	if (source->choice->column) {
		open_columns(source, place, out);
		return;
	}
	const struct ffs_field *own = ffs_schema_match(&segment->meta->schema, field);
	if (own && own->stored)
		source->stored = own;
	else if (own || !field->stored)
		ffs_unstored_open(&source->object, place->node, place->run, field, place->dictionaries, out);
}

/* Writes the byte, and keeps it if it is wanted. */
FFS_INLINE uint8_t *add_if(uint8_t *at, uint8_t byte, bool wanted)
{
	*at = byte;
	return at + wanted;
}

/*
 * Puts the documents' values into source->lists as JSON arrays, and says where each value ends. `csv` quotes
 * them too, which is right unless they have a backslash: only then can a text have a quote inside.
 */
static bool spell_lists(struct ffs_cell_source *source, const struct ffs_row_codes *rows, size_t count,
			bool csv, uint32_t *ends, struct ffs_error *err)
{
	const struct ffs_cells *items = source->batch;
	struct ffs_buffer *lists = &source->lists;
	size_t total = rows->starts[count];
	bool firsts[FFS_MAX_ROW_CODES + 1];
	memset(firsts, 0, total);
	for (size_t row = 0; row <= count; row++)
		firsts[rows->starts[row]] = true;
	ffs_cells_begin(lists);
	ends[0] = FFS_CELL_SLACK;
	for (size_t done = 0, size; (size = FFS_MIN(total - done, FFS_BATCH)); done += size) {
		if (!ffs_formatter_spell(source->listed, rows->codes + done, size, source->batch, err))
			return false;
		const uint8_t *text = items->text;
		const size_t bound = items->bound;
		uint8_t *data =
			ffs_buffer_reserve(lists, size * (bound + 6) + FFS_CELL_SLACK) ? lists->data : NULL;
		if (!data)
			break;
		uint8_t *at = data + lists->len;
		for (size_t i = 0; i < size; i++) {
			const uint8_t *item = text + items->start[i];
			bool first = firsts[done + i], last = firsts[done + i + 1],
			     string = csv & (*item == '"');
			bool quoted = csv & (string | !(first & last));
			at = add_if(add_if(add_if(at, '"', first & quoted), '[', first), '"', string);
			at = add_if(ffs_copy_cell(at, item, items->len[i], bound), '"', string);
			at = add_if(add_if(at, (uint8_t)(',' + last * (']' - ',')), true), '"',
				    last & quoted);
			ends[done + i + 1] = (uint32_t)(at - data);
		}
		lists->len = (size_t)(at - data);
	}
	return ffs_buffer_ok(lists, err);
}

/* From source->lists into source->quoted. */
static bool quote_lists(struct ffs_cell_source *source, size_t count, struct ffs_out *out)
{
	struct ffs_cells *batch = source->batch;
	struct ffs_buffer *quoted = &source->quoted;
	ffs_cells_begin(quoted);
	for (size_t row = 0; row < count; row++) {
		struct ffs_bytes list = ffs_bytes_at(source->lists.data + batch->start[row], batch->len[row]);
		batch->start[row] = (uint32_t)quoted->len;
		if (list.len)
			ffs_quote_text(quoted, out->frame->style, list);
		batch->len[row] = (uint32_t)quoted->len - batch->start[row];
	}
	return ffs_cells_in(batch, count, quoted, out->err);
}

static bool fill_lists(struct ffs_cell_source *source, const uint32_t *docs, size_t count,
		       struct ffs_out *out)
{
	struct ffs_cells *batch = source->batch;
	enum ffs_spelling spelling = out->frame->style.spelling;
	struct ffs_row_codes rows;
	uint32_t ends[FFS_MAX_ROW_CODES + 1];
	if (!ffs_gather_rows(source->listed->column, docs, count, &rows, out->err) ||
	    !spell_lists(source, &rows, count, spelling == FFS_CSV, ends, out->err))
		return false;
	bool escaped = spelling != FFS_JSONL && ffs_type_is_text(source->listed->type) &&
		       memchr(source->lists.data, '\\', source->lists.len);
	if (escaped && spelling == FFS_CSV && !spell_lists(source, &rows, count, false, ends, out->err))
		return false;
	for (size_t row = 0; row < count; row++) {
		uint32_t start = ends[rows.starts[row]], len = ends[rows.starts[row + 1]] - start;
		uint32_t null = spelling == FFS_JSONL ? -(uint32_t)!len : 0;
		batch->start[row] = (start & ~null) | (FFS_NULL_AT & null);
		batch->len[row] = len | (4 & null);
	}
	return escaped ? quote_lists(source, count, out)
		       : ffs_cells_in(batch, count, &source->lists, out->err);
}

static void fill_values(struct ffs_cell_source *source, const uint32_t *docs, size_t count,
			struct ffs_out *out)
{
	struct ffs_cells *batch = source->batch;
	uint64_t codes[FFS_BATCH];
	uint16_t places[FFS_BATCH];
	size_t found = source->types
			       ? ffs_gather_codes(source->alone->column, docs, count, codes, places, out->err)
			       : 0;
	if (!ffs_ok(out->err) ||
	    (found && !ffs_formatter_spell(source->alone, codes, found, batch, out->err)) || found == count)
		return;
	uint32_t none = found ? ffs_formatter_null(source->alone, batch) : 0;
	uint32_t none_len = out->frame->style.spelling == FFS_JSONL ? 4 : 0, start[FFS_BATCH], len[FFS_BATCH];
	if (!found)
		memcpy(ffs_cells_room(batch), "null", 4);
	batch->bound = FFS_MAX(found ? batch->bound : 0, none_len);
	memcpy(start, batch->start, found * sizeof(*start));
	memcpy(len, batch->len, found * sizeof(*len));
	for (size_t row = 0; row < count; row++) {
		batch->start[row] = none;
		batch->len[row] = none_len;
	}
	for (size_t i = 0; i < found; i++) {
		batch->start[places[i]] = start[i];
		batch->len[places[i]] = len[i];
	}
}

/* False without an error if a document has values of two types, and so an array. */
static bool fill_mixed(struct ffs_cell_source *source, const uint32_t *docs, size_t count,
		       struct ffs_out *out)
{
	struct ffs_cells *batch = source->batch, own;
	uint64_t codes[FFS_BATCH];
	uint16_t places[FFS_BATCH];
	ffs_cells_begin(&source->lists);
	for (size_t row = 0; row < count; row++) {
		batch->start[row] = FFS_NULL_AT;
		batch->len[row] = out->frame->style.spelling == FFS_JSONL ? 4 : 0;
	}
	for (struct ffs_formatter *formatter = source->alone; formatter < source->alone + source->types;
	     formatter++) {
		size_t found = ffs_gather_codes(formatter->column, docs, count, codes, places, out->err);
		if (!ffs_ok(out->err) ||
		    (found && !ffs_formatter_spell(formatter, codes, found, &own, out->err)))
			return false;
		for (size_t i = 0; i < found; i++) {
			size_t row = found == count ? i : places[i];
			if (batch->start[row] != FFS_NULL_AT)
				return false;
			ffs_cells_copy(batch, row, &source->lists, &own, i);
		}
	}
	return ffs_cells_in(batch, count, &source->lists, out->err);
}

size_t ffs_cell_source_batch(const struct ffs_cell_source *source)
{
	if (!source->batch || !source->multivalued || !source->types)
		return FFS_BATCH;
	const struct ffs_column *column = source->listed->column;
	uint64_t docs = FFS_MAX_ROW_CODES / 2 * (uint64_t)column->rows / (column->values.count + UINT64_C(1));
	return FFS_MAX(FFS_MIN(docs, FFS_BATCH), 1);
}

void ffs_cell_source_fill(struct ffs_cell_source *source, const uint32_t *docs, size_t count,
			  struct ffs_out *out)
{
	source->filled = source->batch != NULL;
	if (source->filled && source->types > 1)
		source->filled = fill_mixed(source, docs, count, out);
	else if (source->filled && source->types && source->multivalued)
		source->filled = fill_lists(source, docs, count, out);
	else if (source->filled)
		fill_values(source, docs, count, out);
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

/* Each of these appends a plain value to out->text, or JSON to `json`, or neither where there is no value. */
static void add_column_cell(struct ffs_cell_source *source, uint32_t doc, struct ffs_buffer *json,
			    struct ffs_out *out)
{
	size_t start = out->text->len;
	/* A JSON path has several values also where it has one of each of several types. */
	if (!source->multivalued && add_all(source->alone, source->types, doc, out->text, out->err) <= 1)
		return;
	out->text->len = start;
	ffs_buffer_add_byte(json, '[');
	if (add_all(source->listed, source->types, doc, json, out->err))
		ffs_buffer_add_byte(json, ']');
	else
		json->len = 0;
}

static void add_stored_cell(const struct ffs_cell_source *source, const struct ffs_stored *stored,
			    struct ffs_buffer *json, struct ffs_out *out)
{
	const struct ffs_named *named = source->choice->path;
	struct ffs_bytes path = named ? ffs_bytes_at(named->key.data, named->key.len - 1) : ffs_bytes_of("");
	const struct ffs_value *plain = ffs_stored_pick(stored, source->stored, path, json);
	if (plain)
		ffs_quote_value(out->text, out->frame->style, plain);
}

void ffs_cell_source_add(struct ffs_cell_source *source, uint32_t doc, const struct ffs_stored *stored,
			 struct ffs_buffer *scratch, struct ffs_out *out)
{
	size_t start = out->text->len;
	scratch->len = 0;
	if (source->choice->column)
		add_column_cell(source, doc, scratch, out);
	else if (source->stored)
		add_stored_cell(source, stored, scratch, out);
	else if (source->object.count)
		ffs_unstored_add_value(&source->object, doc, scratch, out->err);
	out->text->failed |= scratch->failed;
	if (out->frame->style.spelling != FFS_JSONL && scratch->len)
		ffs_quote_text(out->text, out->frame->style, ffs_buffer_bytes(scratch));
	else if (scratch->len)
		ffs_buffer_add_bytes(out->text, ffs_buffer_bytes(scratch));
	else if (out->frame->style.spelling == FFS_JSONL && out->text->len == start)
		ffs_buffer_add_string(out->text, "null");
}

void ffs_cell_source_free(struct ffs_cell_source *source)
{
	for (size_t i = 0; i < source->types; i++) {
		ffs_formatter_free(&source->alone[i]);
		ffs_formatter_free(&source->listed[i]);
	}
	free(source->alone);
	free(source->batch);
	ffs_buffer_free(&source->quoted);
	ffs_buffer_free(&source->lists);
	ffs_unstored_free(&source->object);
}
