/* Cuts several segments' dictionaries into parts, and walks the merged terms of one part. */
#include "tree/engine/term_walk.h"

#include <stdlib.h>

#define TERMS_PER_PART 2048

struct ffs_term_plan *ffs_term_plan_new(size_t count, struct ffs_bytes prefix, struct ffs_error *err)
{
	struct ffs_termdict *dicts = ffs_alloc(count, sizeof(*dicts), err);
	struct ffs_term_plan *plan = dicts ? ffs_alloc(1, sizeof(*plan), err) : NULL;
	if (plan)
		*plan = (struct ffs_term_plan){ .count = count, .dicts = dicts, .prefix = prefix };
	else
		free(dicts);
	return plan;
}

struct ffs_term_plan *ffs_term_plan_of_field(const struct ffs_node *node, struct ffs_error *err)
{
	struct ffs_term_plan *plan = ffs_term_plan_new(node->searcher->count, node->named->key, err);
	struct ffs_inverted inverted;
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

void ffs_term_plan_free(struct ffs_term_plan *plan)
{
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

static bool copy_key(struct ffs_term_cursor *cursor, uint64_t ordinal, struct ffs_buffer *key,
		     struct ffs_error *err)
{
	if (!ffs_term_cursor_seek_ordinal(cursor, ordinal, err))
		return false;
	ffs_buffer_add_bytes(key, cursor->key);
	return ffs_buffer_ok(key, err);
}

bool ffs_term_walk_start(struct ffs_term_walk *walk, const struct ffs_term_plan *plan, uint64_t part,
			 struct ffs_term_resume from, struct ffs_error *err)
{
	*walk = (struct ffs_term_walk){ .bounded = part + 1 < ffs_term_plan_parts(plan) };
	if (!ffs_term_merge_init(&walk->merge, plan->dicts, plan->count, plan->prefix, err))
		return false;
	struct ffs_term_cursor *cursors = walk->merge.cursors;
	struct ffs_buffer start = { 0 };
	uint64_t first = plan->lead_first + part * TERMS_PER_PART;
	if (walk->bounded)
		copy_key(&cursors[plan->lead], first + TERMS_PER_PART, &walk->end, err);
	if (from.set)
		copy_key(&cursors[from.dict], from.ordinal, &start, err);
	else if (part)
		copy_key(&cursors[plan->lead], first, &start, err);
	else
		ffs_buffer_add_bytes(&start, plan->prefix);
	bool ok = ffs_buffer_ok(&start, err) && ffs_ok(err) &&
		  ffs_term_merge_seek(&walk->merge, ffs_buffer_bytes(&start), err);
	ffs_buffer_free(&start);
	/* Otherwise a pause could lead back to terms that were already given. */
	if (ok && from.set && cursors[from.dict].ordinal != from.ordinal)
		return ffs_corrupt(ffs_termdict_place(&plan->dicts[from.dict]), err,
				   "a dictionary's index does not match its keys");
	return ok;
}

struct ffs_term_resume ffs_term_walk_save(const struct ffs_term_walk *walk)
{
	size_t holder = walk->merge.holders[0];
	return (struct ffs_term_resume){ (uint32_t)holder, true, walk->merge.cursors[holder].ordinal };
}

void ffs_term_walk_free(struct ffs_term_walk *walk)
{
	ffs_term_merge_free(&walk->merge);
	ffs_buffer_free(&walk->end);
}

void ffs_produce_terms(const struct ffs_text *text, const struct ffs_term_plan *plan, struct ffs_mark *mark,
		       struct ffs_out *out,
		       void (*row)(const struct ffs_text *text, const struct ffs_term_merge *term,
				   struct ffs_out *out))
{
	struct ffs_term_resume *resume = FFS_RESUME(struct ffs_term_resume, mark);
	struct ffs_term_walk walk;
	for (bool ok = ffs_term_walk_start(&walk, plan, mark->part, *resume, out->err);
	     ok && ffs_term_walk_valid(&walk);
	     ok = ffs_ok(out->err) && ffs_term_merge_next(&walk.merge, out->err)) {
		if (ffs_out_pause(out)) {
			*resume = ffs_term_walk_save(&walk);
			break;
		}
		row(text, &walk.merge, out);
	}
	ffs_term_walk_free(&walk);
}
