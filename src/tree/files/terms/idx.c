/* idx/<field>/: finding and listing terms. */
#include <stdlib.h>

#include "index/read/prefetch.h"
#include "tree/engine/term_walk.h"
#include "tree/files/files.h"
#include "tree/render/term_name.h"

bool ffs_has_positions(const struct ffs_node *node)
{
	return node->named->field->record == FFS_RECORD_POSITION;
}

static const struct ffs_entry term_entries[] = {
	{ "blocks", .file = &ffs_term_blocks_file },
	{ "postings", .file = &ffs_term_postings_file },
	{ "positions", .file = &ffs_term_positions_file, .exists = ffs_has_positions },
	{ "postings.gv32", .file = &ffs_term_gv32_file, .unlisted = true },
	{ 0 },
};

static const struct ffs_folder term_folder = { .entries = term_entries };

static void free_merge(void *merge)
{
	if (merge)
		ffs_term_merge_free(merge);
	free(merge);
}

/* At the first of the field's terms that start with `prefix`, which it borrows. */
static struct ffs_term_merge *merge_terms(const struct ffs_node *node, struct ffs_bytes prefix,
					  struct ffs_error *err)
{
	struct ffs_term_plan *plan = ffs_term_plan_of_field(node, err);
	struct ffs_term_merge *merge = plan ? ffs_alloc(1, sizeof(*merge), err) : NULL;
	if (merge && !(ffs_term_merge_init(merge, plan->dicts, plan->count, prefix, err) &&
		       ffs_term_merge_seek(merge, prefix, err))) {
		free_merge(merge);
		merge = NULL;
	}
	ffs_term_plan_free(plan);
	return merge;
}

static bool name_current(const struct ffs_node *node, const struct ffs_term_merge *merge,
			 struct ffs_buffer *name, struct ffs_error *err)
{
	struct ffs_value value;
	if (!ffs_term_value(node->named->field, &merge->cursors[merge->holders[0]], &value, err))
		return false;
	ffs_term_name(node->named->field, &value, name);
	return ffs_buffer_ok(name, err);
}

/* Extends node->key, the start that a cut name gives, to the term of that name. */
static bool complete_key(struct ffs_node *node, struct ffs_bytes name, struct ffs_error *err)
{
	struct ffs_term_merge *merge = merge_terms(node, ffs_buffer_bytes(&node->key), err);
	struct ffs_buffer candidate = { 0 };
	bool found = false;
	while (!found && merge && merge->holder_count && name_current(node, merge, &candidate, err)) {
		found = ffs_bytes_equal(ffs_buffer_bytes(&candidate), name);
		if (found)
			ffs_buffer_add_bytes(&node->key,
					     ffs_bytes_after(ffs_buffer_bytes(&merge->key), node->key.len));
		else
			ffs_term_merge_next(merge, err);
	}
	free_merge(merge);
	ffs_buffer_free(&candidate);
	return found;
}

bool ffs_node_term(const struct ffs_node *node, size_t segment_ord, struct ffs_inverted *inverted,
		   struct ffs_term_info *info, struct ffs_error *err)
{
	return ffs_inverted_open(inverted, node->searcher->readers[segment_ord].segment, node->named->field,
				 err) &&
	       ffs_termdict_get(&inverted->terms, ffs_buffer_bytes(&node->key), info, err);
}

static bool find_term(struct ffs_node *node, struct ffs_bytes name, struct ffs_error *err)
{
	if (!ffs_terms_are_known(node->named->field, err))
		return false;
	enum ffs_name_match match = ffs_term_key_of_name(node->named, name, &node->key);
	if (!ffs_buffer_ok(&node->key, err) || match == FFS_NO_KEY ||
	    (match == FFS_KEY_PREFIX && !complete_key(node, name, err)))
		return false;
	node->folder = &term_folder;
	node->doc_freq = 0;
	if (!ffs_prefetch_term(node->searcher, node->named->field, ffs_buffer_bytes(&node->key), err))
		return false;
	for (size_t i = 0; i < node->searcher->count; i++) {
		struct ffs_inverted inverted;
		struct ffs_term_info info;
		if (!ffs_node_term(node, i, &inverted, &info, err))
			return false;
		node->doc_freq += info.doc_freq;
	}
	return node->doc_freq > 0;
}

static bool list_terms(struct ffs_listing *listing, struct ffs_error *err)
{
	const struct ffs_node *node = listing->node;
	if (!listing->state)
		listing->state = merge_terms(node, node->named->key, err);
	else
		ffs_term_merge_next(listing->state, err);
	const struct ffs_term_merge *merge = listing->state;
	return merge && ffs_ok(err) &&
	       (!merge->holder_count || name_current(node, merge, &listing->name, err));
}

static const struct ffs_folder terms_folder = { .find = find_term,
						.list = list_terms,
						.end_list = free_merge };

static bool find_field(struct ffs_node *node, struct ffs_bytes name, struct ffs_error *err)
{
	node->named = ffs_find_field(node->searcher, name, err);
	node->folder = node->folder == &ffs_idx_folder ? &terms_folder : &ffs_field_folder;
	return node->named != NULL;
}

static bool list_fields(struct ffs_listing *listing, struct ffs_error *err)
{
	return ffs_list_names(listing, ffs_list_fields, err);
}

const struct ffs_folder ffs_idx_folder = { .find = find_field,
					   .list = list_fields,
					   .end_list = ffs_end_names };
const struct ffs_folder ffs_fields_folder = { .find = find_field,
					      .list = list_fields,
					      .end_list = ffs_end_names };
