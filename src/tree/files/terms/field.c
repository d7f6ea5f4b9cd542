/* The files of fields/<field>/, but for postings.csv. */
#include <inttypes.h>
#include <math.h>

#include "codec/text/name.h"
#include "format/postings/fieldnorm.h"
#include "index/analyzers/analyzer.h"
#include "tree/engine/selection.h"
#include "tree/engine/term_walk.h"
#include "tree/files/files.h"
#include "tree/files/terms/plain_term.h"
#include "tree/render/batch.h"
#include "tree/render/term_name.h"

static bool count_terms(const struct ffs_term_plan *plan, uint64_t *count, struct ffs_out *out)
{
	*count = plan->count == 1 ? plan->lead_count : 0;
	if (plan->count == 1)
		return true;
	struct ffs_term_merge merge;
	bool ok = ffs_term_merge_init(&merge, plan->dicts, plan->count, plan->prefix, out->err) &&
		  ffs_term_merge_seek(&merge, plan->prefix, out->err);
	for (; ok && merge.holder_count; ++*count)
		ok = (*count % 4096 || ffs_may_continue(out->cancel, out->err)) &&
		     ffs_term_merge_next(&merge, out->err);
	ffs_term_merge_free(&merge);
	return ok;
}

static const struct ffs_analyzer *analyzer_of(const struct ffs_node *node, struct ffs_error *err)
{
	return ffs_field_analyzer(node->searcher, node->named->field, node->tree->options.analyzers, err);
}

static bool has_tokenizer(const struct ffs_node *node)
{
	return node->named->field->tokenizer != NULL;
}

static void add_analyzer(const struct ffs_node *node, struct ffs_out *out)
{
	const struct ffs_analyzer *analyzer = has_tokenizer(node) ? analyzer_of(node, out->err) : NULL;
	struct ffs_buffer chain = { 0 };
	if (analyzer && analyzer->verbatim)
		ffs_buffer_add_string(&chain, "verbatim");
	else if (analyzer)
		ffs_chain_spell(&analyzer->chain, &chain);
	ffs_out_setting(out, "analyzer", "%s", ffs_buffer_string(&chain));
	ffs_out_setting(out, "analyzer_source", "%s",
			analyzer ? ffs_analyzer_source_name(analyzer->source) : "");
	if (analyzer && analyzer->agreement >= 0)
		ffs_out_setting(out, "agreement", "%.3f", ffs_in_thousandths(analyzer->agreement));
	else
		ffs_out_setting(out, "agreement", "%s", "");
	ffs_buffer_ok(&chain, out->err);
	ffs_buffer_free(&chain);
}

static void produce_info(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	(void)mark;
	const struct ffs_searcher *searcher = text->node.searcher;
	const struct ffs_field *field = text->node.named->field;
	struct ffs_term_plan *plan = ffs_term_plan_of_field(&text->node, out->err);
	uint64_t terms = 0, tokens = 0;
	bool ok = plan && count_terms(plan, &terms, out);
	ffs_term_plan_free(plan);
	for (size_t i = 0; ok && i < searcher->count; i++) {
		struct ffs_inverted inverted;
		ok = ffs_inverted_open(&inverted, searcher->readers[i].segment, field, out->err) &&
		     ffs_inverted_load(&inverted, out->err);
		tokens += inverted.total_tokens;
	}
	bool record_known = !searcher->commit->schemaless || field->record == FFS_RECORD_POSITION;
	ffs_out_setting(out, "type", "%s", ffs_schema_type_name(field->type));
	ffs_out_setting(out, "tokenizer", "%s", field->tokenizer ? field->tokenizer : "");
	ffs_out_setting(out, "record", "%s", record_known ? ffs_record_name(field->record) : "unknown");
	ffs_out_setting(out, "terms", "%" PRIu64, terms);
	ffs_out_setting(out, "total_num_tokens", "%" PRIu64, tokens);
	if (ok)
		add_analyzer(&text->node, out);
}

static bool read_term(const struct ffs_text *text, const struct ffs_term_merge *term, struct ffs_value *value,
		      struct ffs_out *out)
{
	return ffs_term_value(text->node.named->field, &term->cursors[term->holders[0]], value, out->err);
}

FFS_INLINE uint8_t *add_glue(uint8_t *at, const struct ffs_frame *frame, size_t column)
{
	struct ffs_bytes glue = ffs_frame_glue(frame, column);
	memcpy(at, glue.data, FFS_GLUE_SLACK);
	return at + glue.len;
}

/* Whether a folder is named by the term's plain spelling, with its type in a JSON field. */
static bool is_plain_scalar(const struct ffs_value *term)
{
	return !ffs_type_is_text(term->type) && term->type != FFS_BOOL &&
	       (term->type != FFS_F64 || !isnan(ffs_code_to_f64(term->code)));
}

/* Spells the term once, for its own cell and its name's. False, with nothing added, if they differ more. */
static bool add_plain_row(const struct ffs_field *field, const struct ffs_value *term, uint64_t doc_freq,
			  struct ffs_out *out)
{
	const struct ffs_frame *frame = out->frame;
	uint8_t *cell = ffs_buffer_reserve(out->text, frame->glue.len + 4 * (size_t)FFS_LONGEST_PLAIN_TERM);
	if (!cell || frame->style.spreadsheet)
		return false;
	cell = add_glue(cell, frame, 0);
	uint8_t *end = is_plain_scalar(term) ? ffs_quote_scalar(cell, frame->style.spelling, term)
					     : ffs_add_plain_term(cell, &frame->style, term, true);
	if (!end)
		return false;
	uint8_t *at = add_glue(ffs_print_u64(add_glue(end, frame, 1), doc_freq), frame, 2);
	size_t had_quotes = *cell == '"', needs_quotes = frame->style.spelling == FFS_JSONL;
	*at = '"';
	at = mempcpy(at + needs_quotes, cell + had_quotes, (size_t)(end - cell) - 2 * had_quotes);
	if (field->type == FFS_JSON && term->type != FFS_STR) {
		*at = '@';
		at = (uint8_t *)stpcpy((char *)at + 1, ffs_type_name(term->type));
	}
	*at = '"';
	out->text->len = (size_t)(add_glue(at + needs_quotes, frame, 3) - out->text->data);
	return true;
}

static void add_terms_row(const struct ffs_text *text, const struct ffs_term_merge *term, struct ffs_out *out)
{
	struct ffs_value value;
	struct ffs_term_info info;
	uint64_t doc_freq = 0;
	if (!read_term(text, term, &value, out))
		return;
	for (size_t i = 0; i < term->holder_count &&
			   ffs_term_cursor_info(&term->cursors[term->holders[i]], &info, out->err);
	     i++)
		doc_freq += info.doc_freq;
	if (add_plain_row(text->node.named->field, &value, doc_freq, out))
		return;
	struct ffs_buffer name = { 0 };
	ffs_term_name(text->node.named->field, &value, &name);
	ffs_cell_value(out, &value);
	ffs_cell_u64(out, doc_freq);
	ffs_cell_text(out, ffs_buffer_bytes(&name));
	ffs_buffer_ok(&name, out->err);
	ffs_buffer_free(&name);
}

static size_t skip_bytes(const struct ffs_node *node, size_t segment_ord, const struct ffs_term_info *info,
			 struct ffs_error *err)
{
	struct ffs_inverted inverted;
	struct ffs_postings postings;
	bool found = info->doc_freq >= FFS_BLOCK_LEN &&
		     ffs_inverted_open(&inverted, node->searcher->readers[segment_ord].segment,
				       node->named->field, err) &&
		     ffs_inverted_postings(&inverted, info, &postings, err);
	return found ? postings.skip_bytes : 0;
}

static void add_sizes_row(const struct ffs_text *text, const struct ffs_term_merge *term, struct ffs_out *out)
{
	struct ffs_value value;
	struct ffs_term_info info;
	uint64_t postings = 0, skip = 0, positions = 0;
	if (!read_term(text, term, &value, out))
		return;
	ffs_cell_value(out, &value);
	for (size_t i = 0; i < term->holder_count &&
			   ffs_term_cursor_info(&term->cursors[term->holders[i]], &info, out->err);
	     i++) {
		postings += info.postings_end - info.postings_start;
		skip += skip_bytes(&text->node, term->holders[i], &info, out->err);
		positions += info.positions_end - info.positions_start;
	}
	ffs_cell_u64(out, postings);
	ffs_cell_u64(out, skip);
	ffs_cell_u64(out, positions);
}

static void produce_terms(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	ffs_produce_terms(text, text->state, mark, out, add_terms_row);
}

static void produce_sizes(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	ffs_produce_terms(text, text->state, mark, out, add_sizes_row);
}

static void emit_lengths(const struct ffs_text *text, struct ffs_run *run, struct ffs_out *out)
{
	const uint8_t *ids;
	struct ffs_cells cells;
	if (!ffs_segment_fieldnorms(run->reader->segment, text->node.named->field, &ids, out->err) || !ids)
		return;
	while (run->first < run->end && !ffs_out_pause(out)) {
		uint32_t docs[FFS_BATCH];
		uint64_t lengths[FFS_BATCH];
		size_t count = 0;
		for (; count < FFS_BATCH && run->first < run->end; run->first++) {
			docs[count] = run->first;
			lengths[count] = ffs_fieldnorm_length(ids[run->first]);
			count += ffs_is_alive(run->alive, run->first);
		}
		if (!count)
			continue;
		ffs_spell_codes(&cells, out->frame->style.spelling, FFS_U64, lengths, count);
		ffs_out_cells(out, (struct ffs_docs){ run->reader->first_doc, docs, count, true }, &cells);
	}
}

static bool open_lengths(struct ffs_text *text, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	(void)cancel, (void)err;
	ffs_cut_by_docs(text, 65536);
	return true;
}

static void produce_lengths(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	ffs_produce_runs(text, mark, out, emit_lengths);
}

static bool has_lengths(const struct ffs_node *node)
{
	return node->named->field->fieldnorms;
}

static bool open_tokens(struct ffs_text *text, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	(void)cancel;
	const struct ffs_analyzer *analyzer = analyzer_of(&text->node, err);
	if (analyzer && analyzer->warning)
		ffs_node_warn(&text->node, "%s", analyzer->warning);
	return analyzer != NULL;
}

static void produce_tokens(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	(void)mark;
	const struct ffs_analyzer *analyzer = analyzer_of(&text->node, out->err);
	struct ffs_tokens tokens;
	if (!analyzer)
		return;
	ffs_tokens_open(&tokens, &analyzer->chain, FFS_TOKENS_OFFSETS, out->err);
	ffs_tokens_start(&tokens, ffs_bytes_at(text->node.key.data, text->node.key.len));
	while (ffs_ok(out->err) && ffs_tokens_next(&tokens, out->err) && ffs_out_ok(out)) {
		ffs_cell_text(out, tokens.token);
		ffs_cell_u64(out, tokens.position);
		ffs_cell_u64(out, tokens.start);
		ffs_cell_u64(out, tokens.end);
	}
	ffs_tokens_free(&tokens);
}

static const struct ffs_file tokens_file = { FFS_TABLE, "term,position,start,end", .open = open_tokens,
					     .produce = produce_tokens };
static const struct ffs_folder text_folder = { .entries = (const struct ffs_entry[]){
						       { "tokens", .file = &tokens_file }, { 0 } } };

static bool find_text(struct ffs_node *node, struct ffs_bytes name, struct ffs_error *err)
{
	node->folder = &text_folder;
	node->key.len = 0;
	if (!ffs_name_decode(name, &node->key))
		return ffs_fail(err, FFS_INVALID, "a text cannot be cut short with %%~; write a %% as %%25");
	ffs_buffer_string(&node->key);
	return ffs_buffer_ok(&node->key, err);
}

static const struct ffs_folder analyze_folder = { .find = find_text };
static const struct ffs_file info_file = { .produce = produce_info };
static const struct ffs_file terms_file = { FFS_TABLE, "term,doc_freq,name", .open = ffs_open_field_terms,
					    .produce = produce_terms, .close = ffs_close_field_terms };
static const struct ffs_file sizes_file = { FFS_TABLE, "term,postings_bytes,skip_bytes,positions_bytes",
					    .open = ffs_open_field_terms, .produce = produce_sizes,
					    .close = ffs_close_field_terms };
static const struct ffs_file lengths_file = { FFS_TABLE, "doc,length", .open = open_lengths,
					      .produce = produce_lengths };

static const struct ffs_entry field_entries[] = {
	{ "info", .file = &info_file },
	{ "terms", .file = &terms_file },
	{ "sizes", .file = &sizes_file },
	{ "postings", .file = &ffs_field_postings_file },
	{ "positions", .file = &ffs_field_positions_file, .exists = ffs_has_positions },
	{ "blocks", .file = &ffs_field_blocks_file },
	{ "lengths", .file = &lengths_file, .exists = has_lengths },
	{ "analyze", .folder = &analyze_folder, .exists = has_tokenizer },
	{ 0 },
};

const struct ffs_folder ffs_field_folder = { .entries = field_entries };
