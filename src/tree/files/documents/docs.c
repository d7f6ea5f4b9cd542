/* docs.jsonl, export.jsonl and stored.json: a line for each document. */
#include <stdlib.h>

#include "tree/engine/selection.h"
#include "tree/files/documents/direct_json.h"
#include "tree/files/files.h"
#include "tree/render/unstored.h"

/* Past this, a piece ends inside a store block too, though the next must then unpack that again. */
#define LONGEST_PIECE (4U << 20)

/* `direct` may be NULL. */
FFS_INLINE bool add_line(struct ffs_stored *stored, struct ffs_direct_json *direct,
			 struct ffs_unstored *unstored, const struct ffs_segment_reader *reader, uint32_t doc,
			 struct ffs_out *out)
{
	struct ffs_slice bytes;
	if (!ffs_store_get(&stored->reader, doc, &bytes, out->err))
		return false;
	size_t before = out->text->len;
	ffs_buffer_add_string(out->text, "{\"_doc\":");
	ffs_out_number(out, reader->first_doc + doc);
	if (!direct || !ffs_direct_json_add(direct, ffs_slice_bytes(bytes), out->text)) {
		if (!ffs_stored_read(stored, doc, out->err)) {
			out->text->len = before;
			return false;
		}
		ffs_stored_add_fields(stored, out->text);
	}
	if (unstored->count && !ffs_unstored_add_fields(unstored, doc, out->text, out->err))
		return false;
	ffs_buffer_add_string(out->text, "}\n");
	return ffs_out_ok(out);
}

static void emit_lines(const struct ffs_text *text, struct ffs_run *run, struct ffs_out *out)
{
	struct ffs_dictionaries *dictionaries = text->state; /* only an export has them */
	const struct ffs_searcher *searcher = text->node.searcher;
	struct ffs_buffer docs = { 0 };
	struct ffs_stored stored = { 0 };
	struct ffs_direct_json direct = { 0 };
	struct ffs_unstored unstored = { 0 };
	bool ok = ffs_run_docs(text, run, &docs, out) && docs.len &&
		  ffs_stored_open(&stored, searcher, run->reader->segment, out->err) &&
		  (!dictionaries || ffs_unstored_open(&unstored, &text->node, run, NULL, dictionaries, out));
	if (ok)
		ffs_direct_json_start(&direct, &stored);
	for (size_t i = 0; ok && i < FFS_ITEM_COUNT(&docs, uint32_t); i++) {
		run->first = FFS_ITEMS(&docs, uint32_t)[i];
		bool unpacked = run->first - stored.reader.first_doc < stored.reader.doc_count;
		ok = !((!unpacked || ffs_out_length(out) > LONGEST_PIECE) && ffs_out_pause(out)) &&
		     add_line(&stored, &direct, &unstored, run->reader, run->first, out);
	}
	ffs_unstored_free(&unstored);
	ffs_direct_json_free(&direct);
	ffs_stored_free(&stored);
	ffs_buffer_free(&docs);
}

static void produce_lines(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	ffs_produce_runs(text, mark, out, emit_lines);
}

static bool open_docs(struct ffs_text *text, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	(void)cancel, (void)err;
	ffs_cut_by_docs(text, ffs_stored_docs_per_part(text->node.searcher) * (text->node.query ? 16 : 1));
	return true;
}

const struct ffs_file ffs_docs_file = { .open = open_docs, .produce = produce_lines };

static bool open_export(struct ffs_text *text, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	text->state = ffs_dictionaries_new(text->node.tree, err);
	return text->state && ffs_warn_of_lost_fields(&text->node, err) && open_docs(text, cancel, err);
}

static void close_export(struct ffs_text *text)
{
	ffs_dictionaries_free(text->state);
}

const struct ffs_file ffs_export_file = { .open = open_export,
					  .produce = produce_lines,
					  .close = close_export };

static void produce_stored(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	(void)mark;
	const struct ffs_segment_reader *reader = ffs_searcher_locate(text->node.searcher, text->node.doc);
	struct ffs_stored stored;
	if (ffs_stored_open(&stored, text->node.searcher, reader->segment, out->err))
		add_line(&stored, NULL, &(struct ffs_unstored){ 0 }, reader,
			 (uint32_t)(text->node.doc - reader->first_doc), out);
	ffs_stored_free(&stored);
}

const struct ffs_file ffs_stored_file = { .produce = produce_stored };
