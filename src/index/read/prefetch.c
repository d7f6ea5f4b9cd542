/* Rehearsing a read in every remote segment at once. */
#include "index/read/prefetch.h"

#include "index/read/inverted.h"
#include "index/read/pruning.h"
#include "index/read/shelf.h"
#include "io/remote/bucket.h"

#define MOST_OPENED_AHEAD 256

struct rehearsal {
	ffs_rehearse_fn *rehearse;
	const void *context;
	size_t first;
	struct ffs_hold *hold;
};

static _Thread_local bool rehearsing;

static bool rehearse_one(void *context, size_t index, struct ffs_error *err)
{
	const struct rehearsal *rehearsal = context;
	struct ffs_error failure = { 0 };
	struct ffs_hold *own = ffs_hold_use(rehearsal->hold);
	bool was_rehearsing = rehearsing;
	rehearsing = true;
	rehearsal->rehearse(rehearsal->context, rehearsal->first + index, &failure);
	rehearsing = was_rehearsing;
	ffs_hold_use(own);
	return !ffs_is_shortage(&failure) || ffs_error_merge(err, &failure);
}

bool ffs_prefetch_some(const struct ffs_searcher *searcher, size_t first, size_t end,
		       ffs_rehearse_fn *rehearse, const void *context, struct ffs_error *err)
{
	return !searcher->commit->remote || end - first < 2 ||
	       ffs_requests_spread(end - first, rehearse_one,
				   &(struct rehearsal){ rehearse, context, first, ffs_hold_in_use() }, err);
}

bool ffs_prefetch(const struct ffs_searcher *searcher, ffs_rehearse_fn *rehearse, const void *context,
		  struct ffs_error *err)
{
	return ffs_prefetch_some(searcher, 0, searcher->count, rehearse, context, err);
}

static void open_one(const void *searcher, size_t segment_ord, struct ffs_error *err)
{
	ffs_segment_open(((const struct ffs_searcher *)searcher)->readers[segment_ord].segment, err);
}

void ffs_open_ahead(struct ffs_hold *hold, const struct ffs_segment *segment, struct ffs_error *err)
{
	const struct ffs_searcher *all = &hold->commit->all;
	const char *name = segment->shelved->split;
	const struct ffs_split_info *split = name ? ffs_metastore_find(&hold->commit->splits, name) : NULL;
	size_t before = split && !rehearsing ? hold->opened++ : 0;
	if (!before)
		return;
	size_t first = split->first_segment + 1, count = FFS_MIN(before * before * 8, MOST_OPENED_AHEAD);
	ffs_prefetch_some(all, first, FFS_MIN(first + count, all->count), open_one, all, err);
}

bool ffs_prefetch_next(const struct ffs_searcher *searcher, size_t segment_ord, ffs_rehearse_fn *rehearse,
		       const void *context, struct ffs_error *err)
{
	const struct ffs_hold *hold = ffs_hold_in_use();
	size_t first = segment_ord + 1;
	return !hold || !hold->opens_ahead || rehearsing ||
	       ffs_prefetch_some(searcher, first, FFS_MIN(first + FFS_REMOTE_THREADS, searcher->count),
				 rehearse, context, err);
}

struct visiting {
	const struct ffs_searcher *searcher;
	ffs_visit_fn *visit;
	void *context;
};

static bool visit_one(void *context, size_t segment_ord, struct ffs_error *err)
{
	const struct visiting *v = context;
	struct ffs_hold hold = { v->searcher->commit }, *own = ffs_hold_use(&hold);
	bool ok = v->visit(v->context, segment_ord, err);
	ffs_hold_use(own);
	ffs_hold_end(&hold);
	return ok;
}

bool ffs_visit_segments(const struct ffs_searcher *searcher, ffs_visit_fn *visit, void *context,
			struct ffs_error *err)
{
	if (searcher->commit->remote)
		return ffs_requests_spread(searcher->count, visit_one,
					   &(struct visiting){ searcher, visit, context }, err);
	bool ok = true;
	for (size_t i = 0; ok && i < searcher->count; i++)
		ok = visit(context, i, err);
	return ok;
}

static bool attach_one(void *searcher, size_t segment_ord, struct ffs_error *err)
{
	struct ffs_segment *segment = ((const struct ffs_searcher *)searcher)->readers[segment_ord].segment;
	struct ffs_error failure = { 0 };
	return ffs_segment_is_attached(segment) || ffs_segment_open(segment, &failure) ||
	       segment->shelved->failure || ffs_error_merge(err, &failure);
}

bool ffs_attach_all(const struct ffs_searcher *searcher, struct ffs_error *err)
{
	bool done = true;
	for (size_t i = 0; done && searcher->commit->deferred && i < searcher->count; i++)
		done = ffs_segment_is_attached(searcher->readers[i].segment);
	return done || ffs_visit_segments(searcher, attach_one, (void *)searcher, err);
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
