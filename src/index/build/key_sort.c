/* The radix sort that ends a key table's life. */
#include <stdatomic.h>

#include "base/threads.h"
#include "index/build/key_table.h"

#define PREFIX_BYTES 7
#define FEW_KEYS 32
#define DIGITS 256
#define LOOK_AHEAD 8
/* Threads share pieces of up to a part in SHARES of the keys. Fewer than MANY_KEYS are not worth a thread. */
#define SHARES 16
#define MANY_KEYS 20000
#define MAX_PIECES 1024

/* Keys whose first `depth` bytes are equal or in their prefixes. */
struct piece {
	struct ffs_sorted_key *keys;
	size_t count, depth;
};

struct sorting {
	const struct ffs_key_table *table;
	size_t share; /* pieces up to this size are put off, for any thread to take; then 0 */
	size_t piece_count;
	atomic_size_t next;
	struct piece pieces[MAX_PIECES];
};

/* Seven bytes of each key from `depth`, then how many it has left, up to eight. */
static void load_prefixes(const struct ffs_key_table *table, struct piece *piece)
{
	struct ffs_sorted_key *keys = piece->keys;
	for (size_t i = 0; i < piece->count; i++) {
		if (i + LOOK_AHEAD < piece->count)
			__builtin_prefetch(ffs_keys_key(table, keys[i + LOOK_AHEAD].handle).data +
					   piece->depth);
		struct ffs_bytes rest = ffs_bytes_after(ffs_keys_key(table, keys[i].handle), piece->depth);
		uint64_t bytes =
			ffs_load_u64(rest.data) & ((UINT64_C(1) << 8 * FFS_MIN(rest.len, PREFIX_BYTES)) - 1);
		keys[i].prefix = __builtin_bswap64(bytes) | FFS_MIN(rest.len, PREFIX_BYTES + 1);
	}
	piece->depth += PREFIX_BYTES;
}

/* Each key goes straight to its rank, which takes more comparisons than insertion but no guess at a branch.
 */
static void order_few(struct ffs_sorted_key *keys, size_t count)
{
	struct ffs_sorted_key copy[FEW_KEYS];
	uint8_t taken[FEW_KEYS] = { 0 };
	memcpy(copy, keys, count * sizeof(*keys));
	for (size_t i = 0; i < count; i++) {
		size_t rank = 0;
		for (size_t other = 0; other < count; other++)
			rank += copy[other].prefix < copy[i].prefix;
		keys[rank + taken[rank]++] = copy[i];
	}
}

/* Orders the keys, in place, by the prefix's byte at `shift`. Digit d runs from starts[d] to starts[d + 1].
 */
static void distribute(struct ffs_sorted_key *keys, size_t count, unsigned shift, uint32_t starts[DIGITS + 1])
{
	uint32_t next[DIGITS] = { 0 };
	uint8_t open[DIGITS];
	size_t open_count = 0;
	for (size_t i = 0; i < count; i++)
		next[(uint8_t)(keys[i].prefix >> shift)]++;
	starts[0] = 0;
	for (size_t digit = 0; digit < DIGITS; digit++) {
		open[open_count] = (uint8_t)digit;
		open_count += next[digit] > 0;
		starts[digit + 1] = starts[digit] + next[digit];
		next[digit] = starts[digit];
	}
	/* The key that a swap displaces waits for the next round, so that no swap depends on the one before.
	 */
	while (open_count > 1) {
		size_t still_open = 0;
		for (size_t i = 0; i < open_count; i++) {
			uint8_t digit = open[i];
			for (uint32_t at = next[digit], end = starts[digit + 1]; at < end; at++) {
				struct ffs_sorted_key key = keys[at];
				uint32_t home = next[(uint8_t)(key.prefix >> shift)]++;
				keys[at] = keys[home];
				keys[home] = key;
			}
			open[still_open] = digit;
			still_open += next[digit] < starts[digit + 1];
		}
		open_count = still_open;
	}
}

static void sort_piece(struct sorting *sorting, struct piece piece);

/* Sorts a part of a piece, unless it is the largest so far: that is left in `largest`, so that recursion at
 * least halves the keys. */
static void take_part(struct sorting *sorting, struct piece part, struct piece *largest)
{
	struct piece smaller = part;
	if (part.count > largest->count) {
		smaller = *largest;
		*largest = part;
	}
	if (smaller.count > 1)
		sort_piece(sorting, smaller);
}

/* The prefixes are in order, and what is left to sort are the runs of equal ones. */
static struct piece split_at_prefixes(struct sorting *sorting, struct piece piece)
{
	struct piece largest = { 0 };
	for (size_t first = 0, end; first < piece.count; first = end) {
		for (end = first + 1;
		     end < piece.count && piece.keys[end].prefix == piece.keys[first].prefix;)
			end++;
		if (end - first > 1)
			take_part(sorting, (struct piece){ piece.keys + first, end - first, piece.depth },
				  &largest);
	}
	return largest;
}

static struct piece split_at_digits(struct sorting *sorting, struct piece piece, uint64_t differing)
{
	struct piece largest = { 0 };
	uint32_t starts[DIGITS + 1];
	distribute(piece.keys, piece.count, (unsigned)FFS_MAX(56 - __builtin_clzll(differing), 0), starts);
	for (size_t d = 0; d < DIGITS; d++)
		if (starts[d + 1] - starts[d] > 1)
			take_part(sorting,
				  (struct piece){ piece.keys + starts[d], starts[d + 1] - starts[d],
						  piece.depth },
				  &largest);
	return largest;
}

static void sort_piece(struct sorting *sorting, struct piece piece)
{
	while (piece.count > 1) {
		if (piece.count <= sorting->share && piece.count > FEW_KEYS &&
		    sorting->piece_count < MAX_PIECES) {
			sorting->pieces[sorting->piece_count++] = piece;
			return;
		}
		uint64_t differing = 0;
		bool rising = true;
		for (size_t i = 1; i < piece.count; i++) {
			differing |= piece.keys[i].prefix ^ piece.keys[0].prefix;
			rising &= piece.keys[i].prefix >= piece.keys[i - 1].prefix;
		}
		if (!differing) {
			load_prefixes(sorting->table, &piece);
		} else if (rising || piece.count <= FEW_KEYS) {
			if (!rising)
				order_few(piece.keys, piece.count);
			piece = split_at_prefixes(sorting, piece);
		} else {
			piece = split_at_digits(sorting, piece, differing);
		}
	}
}

static void *sort_pieces(void *context)
{
	struct sorting *sorting = context;
	for (size_t next; (next = sorting->next++) < sorting->piece_count;)
		sort_piece(sorting, sorting->pieces[next]);
	return NULL;
}

void ffs_keys_sort(struct ffs_key_table *table, unsigned threads)
{
	_Static_assert(sizeof(struct ffs_sorted_key) <= 2 * sizeof(struct ffs_key_slot),
		       "the slots hold them");
	struct ffs_sorted_key *keys = table->index.data;
	for (uint32_t i = 0, handle = 1; i < table->count; i++) {
		const struct ffs_key_entry *entry = ffs_keys_entry(table, handle);
		keys[i] = (struct ffs_sorted_key){ entry->group, entry->group, handle };
		handle += ffs_keys_entry_words(table, entry->len);
	}
	struct sorting sorting = { table,
				   threads > 1 && table->count >= MANY_KEYS ? table->count / SHARES : 0 };
	sort_piece(&sorting, (struct piece){ keys, table->count, 0 });
	sorting.share = 0;
	ffs_run_parallel(FFS_MIN(threads, sorting.piece_count), sort_pieces, &sorting);
}

static size_t first_of_group(const struct ffs_key_table *table, uint32_t group)
{
	const struct ffs_sorted_key *keys = table->index.data;
	size_t low = 0;
	for (size_t high = table->count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (keys[middle].group < group)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct ffs_sorted_key *ffs_keys_of_group(const struct ffs_key_table *table, uint32_t group,
					       size_t *count)
{
	size_t first = first_of_group(table, group);
	*count = first_of_group(table, group + 1) - first;
	return (const struct ffs_sorted_key *)table->index.data + first;
}
