/* How well a chain gives the index's terms from a sample of its stored text. */
#ifndef FFS_INDEX_ANALYZERS_AGREEMENT_H
#define FFS_INDEX_ANALYZERS_AGREEMENT_H

#include "index/analyzers/novelty.h"
#include "index/analyzers/sample.h"

enum ffs_scope {
	FFS_COMPARE_OPENINGS,
	FFS_COMPARE_TOKENS, /* words too */
	FFS_COMPARE_ALL,    /* and terms, which takes whole documents */
};

struct ffs_agreement {
	int64_t agreed, differed;
	int64_t lacking; /* of `differed`, those that the index has and the chain does not give */
	/* By their length in the text, for a limit on it: the longest token that agreed, and those that did
	 * not. */
	size_t longest_agreed;
	bool length_differed[FFS_LONGEST_SAMPLED_WORD + 1];
};

/* Gives up once more than `most_differing` differ. */
bool ffs_compare(struct ffs_sample *sample, const struct ffs_chain *chain, enum ffs_scope scope,
		 int64_t most_differing, struct ffs_agreement *agreement, struct ffs_error *err);

/* For want of stored text: whether the chain, short of its stems, leaves some of the field's terms as they
 * are. */
bool ffs_compare_dictionary(const struct ffs_searcher *searcher, const struct ffs_field *field,
			    struct ffs_chain chain, struct ffs_agreement *agreement, struct ffs_error *err);

/* From 0 to 1, or -1 if nothing was compared. */
static inline double ffs_agreement_share(const struct ffs_agreement *a)
{
	return a->agreed + a->differed ? (double)a->agreed / (double)(a->agreed + a->differed) : -1;
}

#endif
