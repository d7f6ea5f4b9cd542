/* search/<query>/ */
#include "search/collect/search.h"

#include <math.h>
#include <stdlib.h>

#include "codec/text/name.h"
#include "tree/engine/selection.h"
#include "tree/files/files.h"
#include "tree/render/batch.h"
#include "tree/render/term_name.h"

#define HITS_PER_PART 65536
#define LISTED_TOP 10

static struct ffs_search_options options_of(const struct ffs_text *text, const struct ffs_cancel *cancel)
{
	return (struct ffs_search_options){ .deleted = text->node.tree->options.deleted, .cancel = cancel };
}

static void produce_count(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	(void)mark;
	struct ffs_search_options options = options_of(text, out->cancel);
	uint64_t count;
	if (!ffs_search_count(text->node.query, &options, &count, out->err))
		return;
	ffs_out_number(out, count);
	ffs_buffer_add_byte(out->text, '\n');
}

static bool open_hits(struct ffs_text *text, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	(void)cancel, (void)err;
	ffs_cut_by_docs(text, HITS_PER_PART);
	return true;
}

static void emit_hits(const struct ffs_text *text, struct ffs_run *run, struct ffs_out *out)
{
	struct ffs_buffer docs = { 0 };

	size_t total = ffs_run_docs(text, run, &docs, out) ? FFS_ITEM_COUNT(&docs, uint32_t) : 0;
	for (size_t done = 0; done < total; done += FFS_BATCH) {
		size_t count = FFS_MIN(total - done, FFS_BATCH);
		ffs_out_docs(out, (struct ffs_docs){ run->reader->first_doc,
						     FFS_ITEMS(&docs, uint32_t) + done, count });
	}
	ffs_buffer_free(&docs);
}

static void produce_hits(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	ffs_produce_runs(text, mark, out, emit_hits);
}

static bool open_top(struct ffs_text *text, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	struct ffs_search_options options = options_of(text, cancel);
	text->state = ffs_alloc(1, sizeof(struct ffs_buffer), err);
	return text->state && ffs_search_top(text->node.query, &options, text->node.top, text->state, err);
}

static void close_top(struct ffs_text *text)
{
	ffs_buffer_free(text->state);
	free(text->state);
}

/* The double that is spelled as the shortest decimal that reads back as this float. */
static double with_fewest_digits(float score)
{
	int magnitude = score > 0 ? (int)floor(log10((double)score)) : 0;
	for (int digits = 6; digits <= 9; digits++) {
		int places = digits - 1 - magnitude;
		if (abs(places) >= (int)FFS_COUNT(ffs_powers_of_ten))
			break;
		double power = (double)ffs_powers_of_ten[abs(places)];
		double rounded = places < 0 ? rint(score / power) * power : rint(score * power) / power;
		if ((float)rounded == score)
			return rounded;
	}
	return score;
}

static void produce_top(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	struct ffs_list_resume *resume = FFS_RESUME(struct ffs_list_resume, mark);
	const struct ffs_buffer *ranked = text->state;
	while (resume->next < FFS_ITEM_COUNT(ranked, struct ffs_ranked)) {
		struct ffs_ranked hit = FFS_ITEMS(ranked, struct ffs_ranked)[resume->next++];
		ffs_cell_doc(out, hit.doc);
		ffs_cell_value(
			out, &(struct ffs_value){ .type = FFS_F64,
						  .code = ffs_code_from_f64(with_fewest_digits(hit.score)) });
		if (ffs_out_pause(out))
			return;
	}
}

static void produce_terms(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	struct ffs_list_resume *resume = FFS_RESUME(struct ffs_list_resume, mark);
	struct ffs_buffer field = { 0 };
	size_t count;
	const struct ffs_query_term *terms = ffs_query_terms(text->node.query, &count);
	while (resume->next < count) {
		const struct ffs_query_term *term = &terms[resume->next++];
		struct ffs_value value;
		uint64_t doc_freq;
		ffs_name_field(text->node.searcher, term->field, term->key, &field);
		if (!ffs_term_value(term->field, &(struct ffs_term_cursor){ .key = term->key }, &value,
				    out->err) ||
		    !ffs_query_doc_freq(text->node.query, term, &doc_freq, out->err) ||
		    !ffs_buffer_ok(&field, out->err))
			break;
		ffs_cell_text(out, ffs_buffer_bytes(&field));
		ffs_cell_value(out, &value);
		ffs_cell_u64(out, doc_freq);
		ffs_cell_string(out, term->tokenized ? "tokenized" : "verbatim");
		if (ffs_out_pause(out))
			break;
	}
	ffs_buffer_free(&field);
}

static const struct ffs_file count_file = { .produce = produce_count };
static const struct ffs_file hits_file = { FFS_TABLE, "doc", .open = open_hits, .produce = produce_hits };
static const struct ffs_file top_file = { FFS_TABLE, "doc,score", .open = open_top, .produce = produce_top,
					  .close = close_top };
static const struct ffs_file terms_file = { FFS_TABLE, "field,term,doc_freq,analysis",
					    .produce = produce_terms };

/* top<N>, with N spelled in its one plain way. */
static bool find_top(struct ffs_node *node, struct ffs_bytes name, struct ffs_error *err)
{
	(void)err;
	struct ffs_bytes start = ffs_bytes_of("top");
	struct ffs_buffer unused = { 0 };
	struct ffs_value most;
	if (!ffs_take_spelling(node, &name) || !ffs_bytes_start_with(name, start) ||
	    !ffs_value_parse(FFS_U64, ffs_bytes_after(name, start.len), &unused, &most) ||
	    name.len != start.len + ffs_digit_count(most.code))
		return false;
	node->top = most.code;
	node->folder = NULL;
	node->file = &top_file;
	return true;
}

static const struct ffs_folder query_folder = {
	.entries =
		(const struct ffs_entry[]){
			{ "count", .file = &count_file },
			{ "hits", .file = &hits_file },
			{ "top10", .file = &top_file },
			{ "docs.jsonl", .file = &ffs_docs_file, .exists = ffs_has_store },
			{ "terms", .file = &terms_file },
			{ "select", .folder = &ffs_select_folder },
			{ 0 },
		},
	.find = find_top,
};

static bool find_query(struct ffs_node *node, struct ffs_bytes name, struct ffs_error *err)
{
	struct ffs_buffer text = { 0 };
	if (!ffs_name_decode(name, &text))
		ffs_error_set(err, FFS_INVALID, "a query cannot be cut short with %%~; write a %% as %%25");
	else if (ffs_buffer_ok(&text, err))
		node->query = ffs_query_parse(node->searcher, ffs_buffer_bytes(&text), err);
	ffs_buffer_free(&text);
	node->folder = &query_folder;
	node->top = LISTED_TOP;
	return node->query != NULL;
}

const struct ffs_folder ffs_search_folder = { .find = find_query };
