/* search/<query>/explain/<doc>.csv */
#include "search/collect/explain.h"

#include "tree/files/queries/queries.h"

static void cell_score_if(struct ffs_out *out, bool exists, float score)
{
	if (exists)
		ffs_cell_score(out, score);
	else
		ffs_cell_none(out);
}

static void cell_count_if(struct ffs_out *out, bool exists, uint32_t count)
{
	if (exists)
		ffs_cell_u64(out, count);
	else
		ffs_cell_none(out);
}

static void give_row(void *context, const struct ffs_explanation *row)
{
	struct ffs_out *out = context;
	ffs_cell_text(out, row->clause);
	ffs_cell_bool(out, row->matched);
	cell_score_if(out, row->scored, row->score);
	cell_count_if(out, row->weighed, row->tf);
	cell_score_if(out, row->weighed, row->idf);
	cell_count_if(out, row->weighed, row->length);
	cell_score_if(out, row->leaf, row->boost);
	if (row->why.len)
		ffs_cell_text(out, row->why);
	else
		ffs_cell_none(out);
	ffs_out_ok(out);
}

static void produce_explanation(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	(void)mark;
	struct ffs_search_options options = ffs_search_options_of(text, out->cancel);
	ffs_search_explain(text->node.query, &options, text->node.doc,
			   (struct ffs_explainer){ give_row, out }, out->err);
}

static const struct ffs_file explanation_file = { FFS_TABLE, "clause,matched,score,tf,idf,length,boost,why",
						  .produce = produce_explanation };

/* Zeros may lead, as they do under --pad. */
static bool find_document(struct ffs_node *node, struct ffs_bytes name, struct ffs_error *err)
{
	struct ffs_buffer unused = { 0 };
	struct ffs_value doc;
	if (!ffs_take_spelling(node, &name) || !ffs_value_parse(FFS_U64, name, &unused, &doc) ||
	    name.data[0] == '+')
		return false;
	if (doc.code >= node->searcher->docs)
		return ffs_fail(err, FFS_NOT_FOUND, "there are only %ju documents",
				(uintmax_t)node->searcher->docs);
	node->doc = doc.code;
	node->folder = NULL;
	node->file = &explanation_file;
	return true;
}

const struct ffs_folder ffs_explain_folder = { .find = find_document };
