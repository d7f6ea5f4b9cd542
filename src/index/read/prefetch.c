/* Rehearsing a read in every remote segment at once. */
#include "index/read/prefetch.h"

#include "index/read/inverted.h"
#include "index/read/pruning.h"
#include "io/remote/bucket.h"

struct rehearsal {
	void (*rehearse)(const void *context, size_t segment_ord, struct ffs_error *err);
	const void *context;
};

static bool rehearse_one(void *context, size_t segment_ord, struct ffs_error *err)
{
	const struct rehearsal *rehearsal = context;
	struct ffs_error failure = { 0 };
	rehearsal->rehearse(rehearsal->context, segment_ord, &failure);
	return !ffs_is_shortage(&failure) || ffs_error_merge(err, &failure);
}

bool ffs_prefetch(const struct ffs_searcher *searcher,
		  void (*rehearse)(const void *context, size_t segment_ord, struct ffs_error *err),
		  const void *context, struct ffs_error *err)
{
	return !searcher->commit->remote || searcher->count < 2 ||
	       ffs_requests_spread(searcher->count, rehearse_one, &(struct rehearsal){ rehearse, context },
				   err);
}

struct lookup {
	const struct ffs_searcher *searcher;
	const struct ffs_field *field;
	struct ffs_bytes key;
};

static void look_up(const void *context, size_t segment_ord, struct ffs_error *err)
{
	const struct lookup *lookup = context;
	struct ffs_segment *segment = lookup->searcher->readers[segment_ord].segment;
	struct ffs_inverted inverted;
	struct ffs_term_info info;
	if (ffs_segment_may_have_term(lookup->searcher->commit, segment, lookup->field, lookup->key) &&
	    ffs_inverted_open(&inverted, segment, lookup->field, err))
		ffs_termdict_get(&inverted.terms, lookup->key, &info, err);
}

bool ffs_prefetch_term(const struct ffs_searcher *searcher, const struct ffs_field *field,
		       struct ffs_bytes key, struct ffs_error *err)
{
	return ffs_prefetch(searcher, look_up, &(struct lookup){ searcher, field, key }, err);
}
