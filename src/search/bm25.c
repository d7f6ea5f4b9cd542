#include "bm25.h"

#include <math.h>

#include "format/fieldnorm.h"

#define K1 1.2F
#define B 0.75F
#define UNBOUNDED_TF 255
/* More than the rounding of a score. */
#define MARGIN 1e-5

static float average_length(uint64_t tokens, uint64_t docs)
{
	return (float)FFS_MAX(tokens, 1) / (float)FFS_MAX(docs, 1);
}

bool ffs_bm25_init(struct ffs_bm25 *bm25, const struct ffs_query *query, const struct ffs_clause *clause,
		   struct ffs_error *err)
{
	const struct ffs_view *view = query->view;
	uint64_t tokens = 0, doc_freq;
	for (size_t i = 0; i < view->count; i++) {
		struct ffs_inverted inverted;
		if (!ffs_inverted_open(&inverted, view->members[i].segment, clause->field, err) ||
		    !ffs_inverted_load(&inverted, err))
			return false;
		tokens += inverted.total_tokens;
	}
	float idf = 0;
	for (size_t i = 0; i < clause->term_count; i++) {
		if (!ffs_query_doc_freq(query, ffs_clause_terms(query, clause) + i, &doc_freq, err))
			return false;
		idf += logf(1 + ((float)(view->docs - FFS_MIN(doc_freq, view->docs)) + 0.5F) /
					((float)doc_freq + 0.5F));
	}
	bm25->weight = idf * (1 + K1) * clause->boost;
	bm25->average_length = average_length(tokens, view->docs);
	for (size_t id = 0; id < FFS_COUNT(bm25->norms); id++)
		bm25->norms[id] =
			K1 * (1 - B + B * (float)ffs_fieldnorm_length((uint8_t)id) / bm25->average_length);
	return true;
}

/*
 * A skip entry names the document that is best under the segment's own average length. Under the view's,
 * another may be better, but no norm shrinks by more than the ratio of the two averages.
 */
bool ffs_scorer_init(struct ffs_scorer *scorer, const struct ffs_bm25 *bm25, struct ffs_inverted *inverted,
		     struct ffs_error *err)
{
	if (!ffs_inverted_load(inverted, err))
		return false;
	float own_average = average_length(inverted->total_tokens, inverted->segment->info.max_doc);
	double shrink = FFS_MIN((double)own_average / bm25->average_length, 1);
	*scorer = (struct ffs_scorer){ .bm25 = bm25,
				       .same_average = own_average == bm25->average_length,
				       .base = shrink * K1 * (1 - B),
				       .slope = shrink * K1 * B / own_average };
	return ffs_segment_fieldnorms(inverted->segment, inverted->field, &scorer->fieldnorms, err);
}

double ffs_scorer_bound(const struct ffs_scorer *scorer, struct ffs_skip_entry block)
{
	const struct ffs_bm25 *bm25 = scorer->bm25;
	if (block.max_tf == UNBOUNDED_TF || block.tf_bits >= 16)
		return bm25->weight;
	/* Without a best document, the width of the frequencies limits them. */
	if (!block.max_tf || !scorer->fieldnorms)
		return ffs_bm25_score(bm25, 1, 1U << block.tf_bits);
	if (scorer->same_average)
		return ffs_bm25_score(bm25, block.max_fieldnorm_id, block.max_tf);
	double norm = scorer->base + scorer->slope * ffs_fieldnorm_length(block.max_fieldnorm_id);
	return bm25->weight * FFS_MIN(block.max_tf / (block.max_tf + norm) * (1 + MARGIN), 1);
}
