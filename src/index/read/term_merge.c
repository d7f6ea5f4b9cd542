/* Merges the cursors of several dictionaries through a heap. */
#include "index/read/term_merge.h"

#include <stdlib.h>

bool ffs_term_merge_init(struct ffs_term_merge *merge, const struct ffs_termdict *dicts, size_t count,
			 struct ffs_bytes prefix, struct ffs_error *err)
{
	*merge = (struct ffs_term_merge){ .prefix = prefix };
	merge->cursors = ffs_alloc(count, sizeof(*merge->cursors), err);
	merge->holders = ffs_alloc(count, sizeof(*merge->holders), err);
	merge->heap = ffs_alloc(count, sizeof(*merge->heap), err);
	for (; ffs_ok(err) && merge->count < count; merge->count++)
		ffs_term_cursor_init(&merge->cursors[merge->count], &dicts[merge->count]);
	return ffs_ok(err);
}

static bool precedes(const struct ffs_term_merge *merge, size_t a, size_t b)
{
	int order = ffs_bytes_compare(merge->cursors[a].key, merge->cursors[b].key);
	return order < 0 || (order == 0 && a < b);
}

/* Queues a cursor that has moved to a key that must not compare below `least_order` with `bound`. */
static bool push(struct ffs_term_merge *merge, size_t index, struct ffs_bytes bound, int least_order,
		 struct ffs_error *err)
{
	const struct ffs_term_cursor *cursor = &merge->cursors[index];
	if (!ffs_term_cursor_valid(cursor))
		return true;
	if (ffs_bytes_compare(cursor->key, bound) < least_order)
		return ffs_corrupt(ffs_termdict_place(&cursor->dict), err,
				   "key %ju of a dictionary is out of order", (uintmax_t)cursor->ordinal);
	if (!ffs_bytes_start_with(cursor->key, merge->prefix))
		return true;
	size_t at = merge->heap_len++;
	for (; at && precedes(merge, index, merge->heap[(at - 1) / 2]); at = (at - 1) / 2)
		merge->heap[at] = merge->heap[(at - 1) / 2];
	merge->heap[at] = index;
	return true;
}

static size_t pop(struct ffs_term_merge *merge)
{
	size_t *heap = merge->heap, top = heap[0], last = heap[--merge->heap_len], at = 0;
	for (size_t child; (child = 2 * at + 1) < merge->heap_len; at = child) {
		child += child + 1 < merge->heap_len && precedes(merge, heap[child + 1], heap[child]);
		if (precedes(merge, last, heap[child]))
			break;
		heap[at] = heap[child];
	}
	heap[at] = last;
	return top;
}

static bool take_least(struct ffs_term_merge *merge, struct ffs_error *err)
{
	merge->holder_count = merge->key.len = 0;
	if (!merge->heap_len || !ffs_ok(err))
		return ffs_ok(err);
	ffs_buffer_add_bytes(&merge->key, merge->cursors[merge->heap[0]].key);
	do
		merge->holders[merge->holder_count++] = pop(merge);
	while (merge->heap_len &&
	       ffs_bytes_equal(merge->cursors[merge->heap[0]].key, ffs_buffer_bytes(&merge->key)));
	return ffs_buffer_ok(&merge->key, err);
}

bool ffs_term_merge_seek(struct ffs_term_merge *merge, struct ffs_bytes key, struct ffs_error *err)
{
	merge->heap_len = 0;
	for (size_t i = 0; i < merge->count; i++)
		if (!ffs_term_cursor_seek_key(&merge->cursors[i], key, err) || !push(merge, i, key, 0, err))
			break;
	return take_least(merge, err);
}

bool ffs_term_merge_next(struct ffs_term_merge *merge, struct ffs_error *err)
{
	for (size_t i = 0; i < merge->holder_count; i++) {
		size_t index = merge->holders[i];
		if (!ffs_term_cursor_next(&merge->cursors[index], err) ||
		    !push(merge, index, ffs_buffer_bytes(&merge->key), 1, err))
			break;
	}
	return take_least(merge, err);
}

bool ffs_term_merge_skip_to(struct ffs_term_merge *merge, struct ffs_bytes key, struct ffs_error *err)
{
	while (merge->holder_count && ffs_bytes_compare(ffs_buffer_bytes(&merge->key), key) < 0) {
		for (size_t i = 0; i < merge->holder_count; i++)
			if (!ffs_term_cursor_seek_key(&merge->cursors[merge->holders[i]], key, err) ||
			    !push(merge, merge->holders[i], key, 0, err))
				break;
		if (!take_least(merge, err))
			return false;
	}
	return true;
}

void ffs_term_merge_free(struct ffs_term_merge *merge)
{
	for (size_t i = 0; i < merge->count; i++)
		ffs_term_cursor_free(&merge->cursors[i]);
	free(merge->cursors);
	free(merge->holders);
	free(merge->heap);
	ffs_buffer_free(&merge->key);
}
