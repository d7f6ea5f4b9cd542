/* doc/<n>/: one document, from the columns and from the inverted index. */
#include <stdlib.h>

#include "codec/text/name.h"
#include "tree/engine/selection.h"
#include "tree/files/files.h"
#include "tree/render/dictionaries.h"
#include "tree/render/term_name.h"

#define TERMS_PER_PART 8192

struct place {
	struct ffs_segment *segment;
	uint32_t doc;
};

static struct place place_of(const struct ffs_node *node)
{
	const struct ffs_segment_reader *reader = ffs_searcher_locate(node->searcher, node->doc);
	return (struct place){ reader->segment, (uint32_t)(node->doc - reader->first_doc) };
}

/* A column in which the document has values. Only those are kept, however many the segment has. */
struct filled_column {
	char name[FFS_MAX_NAME_LEN + 1];
	uint64_t ordinal;
};

/* Free it also after a failure. */
static bool open_column(const struct ffs_column_walk *walk, struct ffs_column *column, struct ffs_error *err)
{
	return ffs_column_open(walk->entry.bytes, walk->entry.type, walk->columnar->rows,
			       walk->columnar->version, column, err);
}

static bool has_values(const struct ffs_column_walk *walk, uint32_t doc, struct ffs_error *err)
{
	struct ffs_column column;
	uint32_t first, end;
	bool filled = open_column(walk, &column, err) && ffs_column_row(&column, doc, &first, &end, err) &&
		      first < end;
	ffs_column_free(&column);
	return filled;
}

static int by_name(const void *a, const void *b)
{
	const struct filled_column *left = a, *right = b;
	int order = strcmp(left->name, right->name);
	return order ? order : (left->ordinal > right->ordinal) - (left->ordinal < right->ordinal);
}

static bool open_values(struct ffs_text *text, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	struct place place = place_of(&text->node);
	struct ffs_buffer *list = text->state = ffs_alloc(1, sizeof(*list), err), name = { 0 };
	struct ffs_column_walk walk = { list ? ffs_segment_columnar(place.segment, err) : NULL };
	for (bool ok = walk.columnar && ffs_column_walk_seek_index(&walk, 0, err);
	     ok && ffs_column_walk_valid(&walk);
	     ok = ffs_ok(err) && (walk.index % 4096 || ffs_may_continue(cancel, err)) &&
		  ffs_column_walk_next(&walk, err)) {
		if (!has_values(&walk, place.doc, err))
			continue;
		struct filled_column filled = { .ordinal = walk.index };
		ffs_name_column(text->node.searcher, walk.entry.name, &name);
		if (ffs_buffer_ok(&name, err))
			memcpy(filled.name, name.data, name.len);
		ffs_buffer_add(list, &filled, sizeof(filled));
	}
	ffs_column_walk_free(&walk);
	ffs_buffer_free(&name);
	if (list && ffs_buffer_ok(list, err) && list->len)
		qsort(list->data, FFS_ITEM_COUNT(list, struct filled_column), sizeof(struct filled_column),
		      by_name);
	return ffs_ok(err);
}

static void add_column_rows(const char *name, const struct ffs_field *field, const struct ffs_column *column,
			    uint32_t doc, struct ffs_out *out)
{
	struct ffs_formatter formatter;
	uint32_t at, end;
	if (!ffs_column_row(column, doc, &at, &end, out->err))
		return;
	ffs_formatter_init(&formatter, column, ffs_shown_type(field, column->type), out->frame->style);
	for (; at < end && ffs_out_ok(out); at++) {
		ffs_cell_string(out, name);
		ffs_cell_begin(out);
		ffs_formatter_add(&formatter, ffs_values_get(&column->values, at), out->text, out->err);
		ffs_cell_end(out);
	}
	ffs_formatter_free(&formatter);
}

static void produce_values(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	struct ffs_list_resume *resume = FFS_RESUME(struct ffs_list_resume, mark);
	const struct ffs_buffer *list = text->state;
	struct place place = place_of(&text->node);
	struct ffs_column_walk walk = { ffs_segment_columnar(place.segment, out->err) };
	for (; resume->next < FFS_ITEM_COUNT(list, struct filled_column) && ffs_out_ok(out) &&
	       !ffs_out_pause(out);
	     resume->next++) {
		const struct filled_column *filled = &FFS_ITEMS(list, struct filled_column)[resume->next];
		struct ffs_column column = { 0 };
		if (ffs_column_walk_seek_index(&walk, filled->ordinal, out->err) &&
		    open_column(&walk, &column, out->err))
			add_column_rows(filled->name, ffs_column_field(text->node.searcher, walk.entry.name),
					&column, place.doc, out);
		ffs_column_free(&column);
	}
	ffs_column_walk_free(&walk);
}

static void close_values(struct ffs_text *text)
{
	ffs_buffer_free(text->state);
	free(text->state);
}

/* A part of terms.csv is a stretch of one field's dictionary. */
struct stretch {
	const struct ffs_field *field;
	uint64_t first, end;
};

static bool open_terms(struct ffs_text *text, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	(void)cancel;
	struct ffs_segment *segment = place_of(&text->node).segment;
	const struct ffs_schema *schema = text->node.searcher->schema;
	struct ffs_buffer stretches = { 0 };
	struct ffs_inverted inverted;
	for (uint32_t id = 0;
	     id < schema->count && ffs_inverted_open(&inverted, segment, &schema->fields[id], err); id++) {
		/* A damaged count must not make parts without end. */
		uint64_t count = inverted.terms.count, step = FFS_MAX(TERMS_PER_PART, count / 65536);
		for (uint64_t first = 0, len; first < count; first += len) {
			len = FFS_MIN(step, count - first);
			ffs_buffer_add(&stretches,
				       &(struct stretch){ &schema->fields[id], first, first + len },
				       sizeof(struct stretch));
		}
	}
	text->state = stretches.data;
	text->parts = FFS_ITEM_COUNT(&stretches, struct stretch);
	return ffs_buffer_ok(&stretches, err) && ffs_ok(err);
}

/* Its place in the block that is left unpacked, or FFS_BLOCK_LEN if the term is not in the document. */
static size_t find_posting(struct ffs_postings *postings, uint32_t doc, struct ffs_error *err)
{
	if (ffs_postings_skip_to(postings, doc, err) && postings->count &&
	    ffs_postings_unpack_docs(postings, err))
		for (size_t i = 0; i < postings->count && postings->docs[i] <= doc; i++)
			if (postings->docs[i] == doc)
				return ffs_postings_unpack_tfs(postings, err) ? i : FFS_BLOCK_LEN;
	return FFS_BLOCK_LEN;
}

static void add_positions_cell(struct ffs_inverted *inverted, const struct ffs_term_info *info,
			       const struct ffs_postings *postings, size_t index, struct ffs_out *out)
{
	struct ffs_positions positions;
	if (!ffs_inverted_positions(inverted, info, &positions, out->err) ||
	    ffs_positions_empty(&positions)) {
		ffs_cell_none(out);
		return;
	}
	struct ffs_buffer list = { 0 };
	uint64_t first = postings->place.positions_before;
	size_t quotes = out->frame->style.spelling == FFS_JSONL;
	for (size_t i = 0; i < index; i++)
		first += postings->tfs[i];
	bool ok = ffs_positions_read(&positions, first, postings->tfs[index], &list, out->err);
	ffs_cell_begin(out);
	ffs_buffer_add(out->text, "\"", quotes);
	for (size_t i = 0; ok && i < postings->tfs[index]; i++) {
		ffs_buffer_add(out->text, " ", i > 0);
		ffs_out_number(out, FFS_ITEMS(&list, uint32_t)[i]);
	}
	ffs_buffer_add(out->text, "\"", quotes);
	ffs_cell_end(out);
	ffs_buffer_free(&list);
}

static void add_term_row(const struct ffs_node *node, const struct ffs_field *field,
			 struct ffs_inverted *inverted, const struct ffs_term_cursor *term, uint32_t doc,
			 struct ffs_out *out)
{
	struct ffs_term_info info;
	struct ffs_postings postings;
	struct ffs_value value;
	if (!ffs_term_cursor_info(term, &info, out->err) ||
	    !ffs_inverted_postings(inverted, &info, &postings, out->err))
		return;
	size_t index = find_posting(&postings, doc, out->err);
	if (index == FFS_BLOCK_LEN || !ffs_term_value(field, term, &value, out->err))
		return;
	struct ffs_buffer name = { 0 };
	ffs_name_field(node->searcher, field, term->key, &name);
	ffs_cell_text(out, ffs_buffer_bytes(&name));
	ffs_cell_value(out, &value);
	ffs_cell_u64(out, postings.tfs[index]);
	add_positions_cell(inverted, &info, &postings, index, out);
	ffs_buffer_ok(&name, out->err);
	ffs_buffer_free(&name);
}

static void produce_terms(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	struct ffs_list_resume *resume = FFS_RESUME(struct ffs_list_resume, mark);
	if (!text->state)
		return;
	const struct stretch *stretch = (const struct stretch *)text->state + mark->part;
	struct place place = place_of(&text->node);
	struct ffs_inverted inverted;
	struct ffs_term_cursor term;
	bool ok = ffs_inverted_open(&inverted, place.segment, stretch->field, out->err);
	ffs_term_cursor_init(&term, &inverted.terms);
	for (ok = ok && ffs_term_cursor_seek_ordinal(&term, stretch->first + resume->next, out->err);
	     ok && term.ordinal < stretch->end && !ffs_out_pause(out); resume->next++) {
		add_term_row(&text->node, stretch->field, &inverted, &term, place.doc, out);
		ok = ffs_ok(out->err) && ffs_term_cursor_next(&term, out->err);
	}
	ffs_term_cursor_free(&term);
}

static void close_terms(struct ffs_text *text)
{
	free(text->state);
}

static const struct ffs_file values_file = { FFS_TABLE, "column,value", .open = open_values,
					     .produce = produce_values, .close = close_values };
static const struct ffs_file terms_file = { FFS_TABLE, "field,term,tf,positions", .open = open_terms,
					    .produce = produce_terms, .close = close_terms };

static const struct ffs_entry document_entries[] = {
	{ "stored.json", .file = &ffs_stored_file, .exists = ffs_has_store },
	{ "values", .file = &values_file },
	{ "terms", .file = &terms_file },
	{ 0 },
};

static const struct ffs_folder document_folder = { .entries = document_entries };

static bool find_document(struct ffs_node *node, struct ffs_bytes name, struct ffs_error *err)
{
	node->doc = 0;
	for (size_t i = 0; i < name.len; i++) {
		node->doc = node->doc * 10 + (uint8_t)(name.data[i] - '0');
		if ((uint8_t)(name.data[i] - '0') > 9 || node->doc >= node->searcher->docs)
			return false;
	}
	struct place place = place_of(node);
	const uint8_t *alive;
	node->folder = &document_folder;
	return ffs_shown_docs(node, place.segment, &alive, err) &&
	       (ffs_is_alive(alive, place.doc) ||
		ffs_fail(err, FFS_NOT_FOUND, "the document is deleted; --deleted shows it"));
}

const struct ffs_folder ffs_doc_folder = { .find = find_document };
