/* search/<query>/: the folder, and its files count, hits.csv and terms.csv. */
#include <stdlib.h>

#include "codec/text/name.h"
#include "search/collect/terms.h"
#include "tree/engine/selection.h"
#include "tree/files/files.h"
#include "tree/files/queries/queries.h"
#include "tree/render/batch.h"
#include "tree/render/term_name.h"

#define HITS_PER_PART 65536
#define LISTED_TOP 10

static void produce_count(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	(void)mark;
	struct ffs_search_options options = ffs_search_options_of(text, out->cancel);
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

static bool open_terms(struct ffs_text *text, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	text->state = ffs_alloc(1, sizeof(struct ffs_term_list), err);
	return text->state && ffs_query_list_terms(text->node.query, cancel, text->state, err);
}

static void close_terms(struct ffs_text *text)
{
	ffs_term_list_free(text->state);
	free(text->state);
}

static const char *const origin_names[] = { [FFS_TERM_VERBATIM] = "verbatim",
					    [FFS_TERM_TOKENIZED] = "tokenized",
					    [FFS_TERM_EXPANDED] = "expanded",
					    [FFS_TERM_DROPPED] = "dropped" };

static void produce_terms(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	struct ffs_list_resume *resume = FFS_RESUME(struct ffs_list_resume, mark);
	struct ffs_buffer field = { 0 };
	const struct ffs_buffer *terms = &((const struct ffs_term_list *)text->state)->terms;
	while (resume->next < FFS_ITEM_COUNT(terms, struct ffs_query_term)) {
		const struct ffs_query_term *term = FFS_ITEMS(terms, struct ffs_query_term) + resume->next++;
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
		ffs_cell_string(out, origin_names[term->origin]);
		if (ffs_out_pause(out))
			break;
	}
	ffs_buffer_free(&field);
}

static const struct ffs_file count_file = { .produce = produce_count };
static const struct ffs_file hits_file = { FFS_TABLE, "doc", .open = open_hits, .produce = produce_hits };
static const struct ffs_file terms_file = { FFS_TABLE, "field,term,doc_freq,analysis", .open = open_terms,
					    .produce = produce_terms, .close = close_terms };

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
	node->file = &ffs_top_file;
	return true;
}

static const struct ffs_folder query_folder = {
	.entries =
		(const struct ffs_entry[]){
			{ "count", .file = &count_file },
			{ "hits", .file = &hits_file },
			{ "top10", .file = &ffs_top_file },
			{ "docs.jsonl", .file = &ffs_docs_file, .exists = ffs_has_store },
			{ "terms", .file = &terms_file },
			{ "select", .folder = &ffs_select_folder },
			{ "counts", .folder = &ffs_counts_folder },
			{ "explain", .folder = &ffs_explain_folder },
			{ 0 },
		},
	.find = find_top,
};

static struct ffs_query *parse(const struct ffs_node *node, struct ffs_bytes text, bool allow_unindexed,
			       struct ffs_error *err)
{
	const struct ffs_tree_options *tree = &node->tree->options;
	struct ffs_query_options options = { .analyzers = tree->analyzers,
					     .default_fields =
						     *tree->default_fields ? tree->default_fields : NULL,
					     .allow_unindexed = allow_unindexed };
	return ffs_query_parse_with(node->searcher, text, &options, err);
}

static bool refuse_again(const struct ffs_node *node, struct ffs_error *err)
{
	ffs_query_free(parse(node, ffs_query_text(node->query), false, err));
	return false;
}

static bool find_refused(struct ffs_node *node, struct ffs_bytes name, struct ffs_error *err)
{
	(void)name;
	return refuse_again(node, err);
}

static bool list_refused(struct ffs_listing *listing, struct ffs_error *err)
{
	return refuse_again(listing->node, err);
}

/* A query on a field that is not indexed has no answers, but explain/ can tell why. */
static const struct ffs_folder refused_folder = {
	.entries = (const struct ffs_entry[]){ { "explain", .folder = &ffs_explain_folder, .unlisted = true },
					       { 0 } },
	.find = find_refused,
	.list = list_refused,
};

static void enter_query(struct ffs_node *node, struct ffs_bytes text, struct ffs_error *err)
{
	node->folder = &query_folder;
	node->query = parse(node, text, false, err);
	if (node->query || err->status != FFS_INVALID)
		return;
	struct ffs_error again = { 0 };
	node->folder = &refused_folder;
	node->query = parse(node, text, true, &again);
	if (node->query)
		ffs_error_clear(err);
}

static bool find_query(struct ffs_node *node, struct ffs_bytes name, struct ffs_error *err)
{
	struct ffs_buffer text = { 0 };
	if (!ffs_name_decode(name, &text))
		ffs_error_set(err, FFS_INVALID, "a query cannot be cut short with %%~; write a %% as %%25");
	else if (ffs_buffer_ok(&text, err))
		enter_query(node, ffs_buffer_bytes(&text), err);
	ffs_buffer_free(&text);
	if (!node->query)
		return false;
	node->top = LISTED_TOP;
	for (const char *warning = NULL; (warning = ffs_query_warning(node->query, warning));)
		ffs_node_warn(node, "%s", warning);
	return true;
}

const struct ffs_folder ffs_search_folder = { .find = find_query };
