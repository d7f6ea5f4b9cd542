/* The weight of a term or a phrase, from the statistics of all segments. */
#include "search/match/bm25.h"

#include <math.h>

static float average_length(uint64_t tokens, uint64_t docs)
{
	return (float)FFS_MAX(tokens, 1) / (float)FFS_MAX(docs, 1);
}

bool ffs_bm25_init(struct ffs_bm25 *bm25, const struct ffs_query *query, const struct ffs_clause *clause,
		   struct ffs_error *err)
{
	const struct ffs_searcher *searcher = query->searcher;
	uint64_t tokens = 0, doc_freq;
	for (size_t i = 0; i < searcher->count; i++) {
		struct ffs_inverted inverted;
		if (!ffs_segment_confirm_docs(searcher->readers[i].segment, err) ||
		    !ffs_inverted_open(&inverted, searcher->readers[i].segment, clause->target.field, err) ||
		    !ffs_inverted_load(&inverted, err))
			return false;
		tokens += inverted.total_tokens;
	}
	float idf = 0;
	for (size_t i = 0; i < clause->term_count; i++) {
		if (!ffs_query_doc_freq(query, ffs_clause_terms(query, clause) + i, &doc_freq, err))
			return false;
		idf += logf(1 + ((float)(searcher->docs - FFS_MIN(doc_freq, searcher->docs)) + 0.5F) /
					((float)doc_freq + 0.5F));
	}
	bm25->idf = idf;
	bm25->weight = idf * (1 + FFS_BM25_K1) * clause->boost;
	bm25->average_length = average_length(tokens, searcher->docs);
	ffs_length_norms_init(&bm25->norms, FFS_MAX(tokens, 1), FFS_MAX(searcher->docs, 1));
	return true;
}

/*
 * A skip entry names the document that is best under the segment's own average length. Under the searcher's,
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
				       .base = shrink * FFS_BM25_K1 * (1 - FFS_BM25_B),
				       .slope = shrink * FFS_BM25_K1 * FFS_BM25_B / own_average };
	return ffs_segment_fieldnorms(inverted->segment, inverted->field, &scorer->fieldnorms, err);
}
