/* Merges the cursors of several dictionaries through a tournament, in which equal keys tie. */
#include "index/read/term_merge.h"

#include <stdlib.h>

/* The winners among some cursors. Match 1 is the final, 2n and 2n + 1 play n, and leaves are cursors. */
struct ffs_term_match {
	uint64_t head;    /* of their key */
	uint64_t winners; /* the first of them, plus ONE for each; 0 if all have ended */
};

#define ONE (UINT64_C(1) << 32)

static const struct ffs_term_match ended = { .head = UINT64_MAX };

FFS_INLINE uint32_t first_of(uint64_t winners)
{
	return (uint32_t)winners;
}

bool ffs_term_merge_init(struct ffs_term_merge *merge, const struct ffs_termdict *dicts, size_t count,
			 struct ffs_bytes prefix, struct ffs_error *err)
{
	*merge = (struct ffs_term_merge){ .prefix = prefix, .leaves = 1 };
	while (merge->leaves < count)
		merge->leaves *= 2;
	merge->cursors = ffs_alloc(count, sizeof(*merge->cursors), err);
	merge->holders = ffs_alloc(count, sizeof(*merge->holders), err);
	merge->matches = ffs_alloc(2 * merge->leaves, sizeof(*merge->matches), err);
	for (size_t i = 0; merge->matches && i < 2 * merge->leaves; i++)
		merge->matches[i] = ended;
	for (; ffs_ok(err) && merge->count < count; merge->count++)
		ffs_term_cursor_init(&merge->cursors[merge->count], &dicts[merge->count]);
	return ffs_ok(err);
}

/* The first eight bytes after the prefix, as a number that orders keys wherever it differs. */
FFS_INLINE uint64_t head_of(const struct ffs_term_merge *merge, struct ffs_bytes key)
{
	key = ffs_bytes_after(key, merge->prefix.len);
	uint64_t head = 0;
	if (key.len >= sizeof(head))
		return __builtin_bswap64(ffs_load_u64(key.data));
	if (key.len >= sizeof(uint32_t))
		return __builtin_bswap64(ffs_load_u32(key.data) |
					 (uint64_t)ffs_load_u32(key.data + key.len - 4) << 8 * (key.len - 4));
	for (size_t i = 0; i < key.len; i++)
		head |= (uint64_t)key.data[i] << (56 - 8 * i);
	return head;
}

FFS_INLINE int order_past_heads(const struct ffs_term_merge *merge, struct ffs_bytes a, struct ffs_bytes b)
{
	size_t same = merge->prefix.len + sizeof(uint64_t);
	if (a.len <= same || b.len <= same)
		return (a.len > b.len) - (a.len < b.len);
	return ffs_bytes_compare(ffs_bytes_after(a, same), ffs_bytes_after(b, same));
}

/* Between two that have the same head. */
FFS_INLINE uint64_t play_closely(const struct ffs_term_merge *merge, uint64_t a, uint64_t b)
{
	if (!a || !b)
		return a | b;
	int order = order_past_heads(merge, merge->cursors[first_of(a)].key, merge->cursors[first_of(b)].key);
	return order ? (order < 0 ? a : b) : a + b - FFS_MAX(first_of(a), first_of(b));
}

/* Plays a leaf's matches again, but for those that `later`, a leaf after it or 0, will play. */
FFS_INLINE void replay(struct ffs_term_merge *merge, size_t at, size_t later)
{
	struct ffs_term_match *matches = merge->matches;
	uint64_t head = matches[at].head, winners = matches[at].winners;
	for (; at / 2 != later / 2; at /= 2, later /= 2) {
		const struct ffs_term_match *rival = &matches[at ^ 1];
		if (rival->head == head) {
			winners = play_closely(merge, winners, rival->winners);
		} else {
			/* Without a branch, as either is as likely to win. */
			winners ^= (winners ^ rival->winners) & -(uint64_t)(rival->head < head);
			head = FFS_MIN(head, rival->head);
		}
		matches[at / 2].head = head;
		matches[at / 2].winners = winners;
	}
}

static bool out_of_order(const struct ffs_term_cursor *cursor, struct ffs_error *err)
{
	return ffs_corrupt(ffs_termdict_place(&cursor->dict), err, "key %ju of a dictionary is out of order",
			   (uintmax_t)cursor->ordinal);
}

/* Enters the key that a cursor has moved to. False if it has none with the prefix. */
FFS_INLINE bool enter(struct ffs_term_merge *merge, size_t index)
{
	const struct ffs_term_cursor *cursor = &merge->cursors[index];
	bool playing = ffs_term_cursor_valid(cursor) && ffs_bytes_start_with(cursor->key, merge->prefix);
	merge->matches[merge->leaves + index] =
		playing ? (struct ffs_term_match){ head_of(merge, cursor->key), ONE + index } : ended;
	return playing;
}

static bool seek_one(struct ffs_term_merge *merge, size_t index, struct ffs_bytes key, struct ffs_error *err)
{
	struct ffs_term_cursor *cursor = &merge->cursors[index];
	if (!ffs_term_cursor_seek_key(cursor, key, err))
		return false;
	enter(merge, index);
	return !ffs_term_cursor_valid(cursor) || ffs_bytes_compare(cursor->key, key) >= 0 ||
	       out_of_order(cursor, err);
}

FFS_INLINE bool advance_one(struct ffs_term_merge *merge, size_t index, struct ffs_error *err)
{
	struct ffs_term_cursor *cursor = &merge->cursors[index];
	const struct ffs_term_match *leaf = &merge->matches[merge->leaves + index];
	uint64_t head = leaf->head;
	return ffs_term_cursor_next(cursor, err) &&
	       ((enter(merge, index) && leaf->head > head) || !ffs_term_cursor_valid(cursor) ||
		ffs_bytes_compare(cursor->key, ffs_buffer_bytes(&merge->key)) > 0 ||
		out_of_order(cursor, err));
}

static void add_holders(struct ffs_term_merge *merge, size_t at)
{
	const struct ffs_term_match *matches = merge->matches;
	while (matches[at].winners >= 2 * ONE) {
		uint64_t all = matches[at].winners, left = matches[2 * at].winners;
		bool left_won = left && first_of(left) == first_of(all), tied = left_won && left != all;
		if (tied)
			add_holders(merge, 2 * at);
		at = 2 * at + (tied || !left_won);
	}
	merge->holders[merge->holder_count++] = first_of(matches[at].winners);
}

/* Once the holders have moved, or one has failed to. */
FFS_INLINE bool take_least(struct ffs_term_merge *merge, struct ffs_error *err)
{
	for (size_t i = 0; merge->leaves > 1 && i < merge->holder_count && ffs_ok(err); i++)
		replay(merge, merge->leaves + merge->holders[i],
		       i + 1 < merge->holder_count ? merge->leaves + merge->holders[i + 1] : 0);
	const uint64_t winners = merge->matches[1].winners;
	merge->holder_count = merge->key.len = 0;
	if (!winners || !ffs_ok(err))
		return ffs_ok(err);
	ffs_buffer_add_bytes(&merge->key, merge->cursors[first_of(winners)].key);
	if (winners < 2 * ONE)
		merge->holders[merge->holder_count++] = first_of(winners);
	else
		add_holders(merge, 1);
	return ffs_buffer_ok(&merge->key, err);
}

static bool seek_holders(struct ffs_term_merge *merge, struct ffs_bytes key, struct ffs_error *err)
{
	for (size_t i = 0; i < merge->holder_count && seek_one(merge, merge->holders[i], key, err);)
		i++;
	return take_least(merge, err);
}

bool ffs_term_merge_seek(struct ffs_term_merge *merge, struct ffs_bytes key, struct ffs_error *err)
{
	for (merge->holder_count = 0; merge->holder_count < merge->count; merge->holder_count++)
		merge->holders[merge->holder_count] = merge->holder_count;
	return seek_holders(merge, key, err);
}

bool ffs_term_merge_next(struct ffs_term_merge *merge, struct ffs_error *err)
{
	for (size_t i = 0; i < merge->holder_count && advance_one(merge, merge->holders[i], err);)
		i++;
	return take_least(merge, err);
}

bool ffs_term_merge_skip_to(struct ffs_term_merge *merge, struct ffs_bytes key, struct ffs_error *err)
{
	while (merge->holder_count && ffs_bytes_compare(ffs_buffer_bytes(&merge->key), key) < 0)
		if (!seek_holders(merge, key, err))
			return false;
	return true;
}

void ffs_term_merge_free(struct ffs_term_merge *merge)
{
	for (size_t i = 0; i < merge->count; i++)
		ffs_term_cursor_free(&merge->cursors[i]);
	free(merge->cursors);
	free(merge->holders);
	free(merge->matches);
	ffs_buffer_free(&merge->key);
}
