/* Cuts several segments' dictionaries into parts, and walks the merged terms of one part. */
#include "tree/engine/term_walk.h"

#include <stdlib.h>

#define TERMS_PER_PART 2048
/* About what a cursor holds: an sstable's has a block and zstd's state. */
#define FST_CURSOR_BYTES 4096
#define SSTABLE_CURSOR_BYTES (128 << 10)

struct ffs_term_plan *ffs_term_plan_new(size_t count, struct ffs_bytes prefix, struct ffs_error *err)
{
	struct ffs_termdict *dicts = ffs_alloc(count, sizeof(*dicts), err);
	struct ffs_term_plan *plan = dicts ? ffs_alloc(1, sizeof(*plan), err) : NULL;
	if (plan)
		*plan = (struct ffs_term_plan){
			.count = count, .dicts = dicts, .prefix = prefix, .lock = PTHREAD_MUTEX_INITIALIZER
		};
	else
		free(dicts);
	return plan;
}

struct ffs_term_plan *ffs_term_plan_of_field(const struct ffs_node *node, struct ffs_error *err)
{
	struct ffs_term_plan *plan = ffs_term_plan_new(node->searcher->count, node->named->key, err);
	struct ffs_inverted inverted;
	if (plan)
		plan->tree = node->tree;
	for (size_t i = 0;
	     plan && i < plan->count &&
	     ffs_inverted_open(&inverted, node->searcher->readers[i].segment, node->named->field, err);
	     i++)
		plan->dicts[i] = inverted.terms;
	if (plan && ffs_ok(err) && ffs_term_plan_cut(plan, err))
		return plan;
	ffs_term_plan_free(plan);
	return NULL;
}

/* The ordinals of the keys under a prefix, which ends in NUL. */
static bool find_range(const struct ffs_termdict *dict, struct ffs_bytes prefix, uint64_t *first,
		       uint64_t *end, struct ffs_error *err)
{
	struct ffs_term_cursor cursor;
	struct ffs_buffer after = { 0 };
	ffs_term_cursor_init(&cursor, dict);
	ffs_buffer_add(&after, prefix.data, prefix.len - 1);
	ffs_buffer_add_byte(&after, 1);
	bool ok = ffs_buffer_ok(&after, err) && ffs_term_cursor_seek_key(&cursor, prefix, err);
	*first = cursor.ordinal;
	ok = ok && ffs_term_cursor_seek_key(&cursor, ffs_buffer_bytes(&after), err);
	*end = FFS_MAX(cursor.ordinal, *first);
	ffs_term_cursor_free(&cursor);
	ffs_buffer_free(&after);
	return ok;
}

bool ffs_term_plan_cut(struct ffs_term_plan *plan, struct ffs_error *err)
{
	for (size_t i = 0; i < plan->count; i++) {
		uint64_t first = 0, end = plan->dicts[i].count;
		if (end <= plan->lead_count)
			continue;
		if (plan->prefix.len && !find_range(&plan->dicts[i], plan->prefix, &first, &end, err))
			return false;
		if (end - first > plan->lead_count) {
			plan->lead = i;
			plan->lead_first = first;
			plan->lead_count = end - first;
		}
	}
	return true;
}

uint64_t ffs_term_plan_parts(const struct ffs_term_plan *plan)
{
	return ffs_div_ceil(plan->lead_count, TERMS_PER_PART);
}

static void free_walk(struct ffs_term_walk *walk)
{
	if (!walk)
		return;
	if (walk->charge)
		ffs_cache_refund(walk->plan->tree, walk->charge);
	ffs_term_merge_free(&walk->merge);
	free(walk->kept);
	free(walk);
}

void ffs_term_plan_free(struct ffs_term_plan *plan)
{
	for (size_t i = 0; plan && i < FFS_PARKED_WALKS; i++)
		free_walk(plan->parked[i]);
	if (plan)
		free(plan->dicts);
	free(plan);
}

bool ffs_open_field_terms(struct ffs_text *text, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	(void)cancel;
	struct ffs_term_plan *plan = text->state = ffs_term_plan_of_field(&text->node, err);
	if (plan)
		text->parts = ffs_term_plan_parts(plan);
	return plan != NULL;
}

void ffs_close_field_terms(struct ffs_text *text)
{
	ffs_term_plan_free(text->state);
}

static bool is_at(const struct ffs_term_walk *walk, struct ffs_term_resume term)
{
	const struct ffs_term_cursor *cursor = &walk->merge.cursors[term.dict];
	return cursor->ordinal == term.ordinal && walk->merge.holder_count &&
	       ffs_bytes_equal(cursor->key, ffs_buffer_bytes(&walk->merge.key));
}

static struct ffs_term_walk *unpark(struct ffs_term_plan *plan, struct ffs_term_resume term)
{
	struct ffs_term_walk *walk = NULL;
	pthread_mutex_lock(&plan->lock);
	for (size_t i = 0; i < FFS_PARKED_WALKS && !walk; i++) {
		if (plan->parked[i] && is_at(plan->parked[i], term)) {
			walk = plan->parked[i];
			plan->parked[i] = NULL;
		}
	}
	pthread_mutex_unlock(&plan->lock);
	return walk;
}

/* Returns the walk that it displaces, if any. */
static struct ffs_term_walk *park(struct ffs_term_plan *plan, struct ffs_term_walk *walk)
{
	size_t slots = 1 + FFS_MIN(plan->tree->options.threads, FFS_PARKED_WALKS - 1), slot = 0;
	pthread_mutex_lock(&plan->lock);
	while (slot < slots && plan->parked[slot])
		slot++;
	slot = slot < slots ? slot : plan->next_evicted++ % slots;
	struct ffs_term_walk *displaced = plan->parked[slot];
	plan->parked[slot] = walk;
	pthread_mutex_unlock(&plan->lock);
	return displaced;
}

static bool seek_term(struct ffs_term_walk *walk, struct ffs_term_resume term, struct ffs_error *err)
{
	struct ffs_term_cursor *cursor = &walk->merge.cursors[term.dict];
	struct ffs_buffer key = { 0 };
	if (ffs_term_cursor_seek_ordinal(cursor, term.ordinal, err))
		ffs_buffer_add_bytes(&key, cursor->key);
	bool ok = ffs_buffer_ok(&key, err) && ffs_ok(err) &&
		  ffs_term_merge_seek(&walk->merge, ffs_buffer_bytes(&key), err);
	ffs_buffer_free(&key);
	/* Otherwise terms could be given twice, or never. */
	return ok && (is_at(walk, term) || ffs_corrupt(ffs_termdict_place(&cursor->dict), err,
						       "a dictionary's index does not match its keys"));
}

static struct ffs_term_walk *new_walk(struct ffs_term_plan *plan, struct ffs_term_resume from,
				      struct ffs_error *err)
{
	struct ffs_term_walk *walk = ffs_alloc(1, sizeof(*walk), err);
	if (!walk)
		return NULL;
	walk->plan = plan;
	bool ok = ffs_term_merge_init(&walk->merge, plan->dicts, plan->count, plan->prefix, err);
	for (size_t i = 0; i < walk->merge.count; i++)
		walk->merge.cursors[i].reads_ahead = true;
	if (ok &&
	    (from.set ? seek_term(walk, from, err) : ffs_term_merge_seek(&walk->merge, plan->prefix, err)))
		return walk;
	free_walk(walk);
	return NULL;
}

struct ffs_term_walk *ffs_term_walk_start(struct ffs_term_plan *plan, uint64_t part,
					  struct ffs_term_resume from, struct ffs_error *err)
{
	uint64_t first = plan->lead_first + part * TERMS_PER_PART;
	if (part && !from.set)
		from = (struct ffs_term_resume){ (uint32_t)plan->lead, true, first };
	struct ffs_term_walk *walk = from.set ? unpark(plan, from) : NULL;
	if (!walk && !(walk = new_walk(plan, from, err)))
		return NULL;
	walk->lead = &walk->merge.cursors[plan->lead];
	walk->end = part + 1 < ffs_term_plan_parts(plan) ? first + TERMS_PER_PART : UINT64_MAX;
	return walk;
}

struct ffs_term_resume ffs_term_walk_save(const struct ffs_term_walk *walk)
{
	size_t holder = walk->merge.holders[0];
	return (struct ffs_term_resume){ (uint32_t)holder, true, walk->merge.cursors[holder].ordinal };
}

static bool charge_for(struct ffs_term_walk *walk)
{
	const struct ffs_term_plan *plan = walk->plan;
	uint64_t bytes = 0;
	for (size_t i = 0; i < plan->count; i++)
		bytes +=
			plan->dicts[i].kind == FFS_TERMDICT_SSTABLE ? SSTABLE_CURSOR_BYTES : FST_CURSOR_BYTES;
	walk->charge = plan->tree && ffs_cache_charge(plan->tree, bytes) ? bytes : 0;
	return walk->charge > 0;
}

void ffs_term_walk_end(struct ffs_term_walk *walk, const struct ffs_error *outcome)
{
	bool goes_on = walk && ffs_ok(outcome) && walk->merge.holder_count;
	free_walk(goes_on && (walk->charge || charge_for(walk)) ? park(walk->plan, walk) : walk);
}

void ffs_produce_terms(const struct ffs_text *text, struct ffs_term_plan *plan, struct ffs_mark *mark,
		       struct ffs_out *out,
		       void (*row)(const struct ffs_text *text, const struct ffs_term_merge *term,
				   struct ffs_out *out))
{
	struct ffs_term_resume *resume = FFS_RESUME(struct ffs_term_resume, mark);
	struct ffs_term_walk *walk = ffs_term_walk_start(plan, mark->part, *resume, out->err);
	for (bool ok = walk != NULL; ok && ffs_term_walk_valid(walk);
	     ok = ffs_ok(out->err) && ffs_term_merge_next(&walk->merge, out->err)) {
		if (ffs_out_pause(out)) {
			*resume = ffs_term_walk_save(walk);
			break;
		}
		row(text, &walk->merge, out);
	}
	ffs_term_walk_end(walk, out->err);
}
