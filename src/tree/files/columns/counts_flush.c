/* Turns the combinations of digits that were met in a segment into values, and adds them to the rows. */
#include <stdlib.h>

#include "tree/files/columns/counter.h"

static int by_digit(const void *a, const void *b)
{
	const struct digit *left = a, *right = b;
	if (left->type != right->type)
		return left->type < right->type ? -1 : 1;
	return (left->value > right->value) - (left->value < right->value);
}

size_t ffs_sort_distinct_digits(struct ffs_buffer *list)
{
	struct digit *digits = FFS_ITEMS(list, struct digit);
	size_t count = FFS_ITEM_COUNT(list, struct digit), sorted = 1, kept = count > 0;
	while (sorted < count && by_digit(&digits[sorted - 1], &digits[sorted]) <= 0)
		sorted++;
	if (count > 16 && sorted < count)
		qsort(digits, count, sizeof(*digits), by_digit);
	for (; count <= 16 && sorted < count; sorted++) {
		struct digit next = digits[sorted];
		size_t at = sorted;
		for (; at && by_digit(&digits[at - 1], &next) > 0; at--)
			digits[at] = digits[at - 1];
		digits[at] = next;
	}
	for (size_t i = 1; i < count; i++)
		if (by_digit(&digits[kept - 1], &digits[i]))
			digits[kept++] = digits[i];
	list->len = kept * sizeof(*digits);
	return kept;
}

static struct digit key_digit(const uint8_t *key, size_t column)
{
	return (struct digit){ __builtin_bswap64(ffs_load_u64(key + column * KEY_PART + 1)),
			       key[column * KEY_PART] };
}

/* Its texts, in the order of their digits, so that each dictionary is read from front to back. */
static bool spell_axis(struct ffs_counter *counter, size_t column, struct ffs_error *err)
{
	struct axis *axis = &counter->axes[column];
	axis->own.len = axis->bytes.len = axis->ends.len = 0;
	/* Where the keys outnumber the texts, taking every text spares a sort and the searches. */
	const struct ffs_digits *only = axis->types;
	axis->has_all = axis->type_count == 1 && ffs_type_is_text(only->type) &&
			only->greatest - only->least < counter->keys.count / 2;
	for (uint64_t i = 0; axis->has_all && i <= only->greatest - only->least; i++)
		ffs_buffer_add(&axis->own, &(struct digit){ only->least + i }, sizeof(struct digit));
	for (size_t i = 0; !axis->has_all && i < counter->keys.count; i++) {
		struct digit digit = key_digit(ffs_tally_at(&counter->keys, i)->key, column);
		if (ffs_type_is_text(axis->types[digit.type].type))
			ffs_buffer_add(&axis->own, &digit, sizeof(digit));
	}
	size_t count = ffs_sort_distinct_digits(&axis->own), at = 0;
	const struct digit *digits = FFS_ITEMS(&axis->own, struct digit);
	ffs_buffer_add(&axis->ends, &at, sizeof(size_t));
	for (size_t type = 0; type < axis->type_count; type++) {
		struct ffs_sstable_cursor cursor = { .table = axis->types[type].column->dictionary };
		for (; at < count && digits[at].type == type &&
		       ffs_digit_bytes(&axis->types[type], digits[at].value, &cursor, &axis->bytes, err) &&
		       ffs_counts_may_hold(counter->counts, axis->bytes.len, err);
		     at++)
			ffs_buffer_add(&axis->ends, &axis->bytes.len, sizeof(size_t));
		ffs_sstable_cursor_free(&cursor);
	}
	return ffs_buffer_ok(&axis->own, err) && ffs_buffer_ok(&axis->ends, err) && ffs_ok(err);
}

static size_t place_of(const struct axis *axis, struct digit digit)
{
	if (axis->has_all)
		return digit.value - axis->types->least;
	const struct digit *own = FFS_ITEMS(&axis->own, struct digit);
	const struct digit *found =
		bsearch(&digit, own, FFS_ITEM_COUNT(&axis->own, struct digit), sizeof(digit), by_digit);
	assert(found);
	return (size_t)(found - own);
}

static void add_values(const struct ffs_counter *counter, const uint8_t *key, struct ffs_buffer *values,
		       struct ffs_error *err)
{
	for (size_t column = 0; column < counter->width; column++) {
		const struct axis *axis = &counter->axes[column];
		struct digit digit = key_digit(key, column);
		if (!ffs_type_is_text(axis->types[digit.type].type)) {
			ffs_digit_bytes(&axis->types[digit.type], digit.value, NULL, values, err);
			continue;
		}
		const size_t *ends = FFS_ITEMS(&axis->ends, size_t) + place_of(axis, digit);
		ffs_buffer_add(values, axis->bytes.data + ends[0], ends[1] - ends[0]);
	}
}

static void add_rows(struct ffs_counter *counter, size_t first, size_t count, struct ffs_buffer *values,
		     struct ffs_error *err)
{
	size_t ends[KEYS_AT_ONCE + 1] = { values->len = 0 };
	for (size_t i = 0; i < count; i++) {
		add_values(counter, ffs_tally_at(&counter->keys, first + i)->key, values, err);
		if (!ffs_buffer_ok(values, err) || !ffs_ok(err))
			return;
		ends[i + 1] = values->len;
		ffs_tally_expect(&counter->counts->rows,
				 ffs_bytes_at(values->data + ends[i], ends[i + 1] - ends[i]));
	}
	for (size_t i = 0; i < count && ffs_ok(err); i++)
		ffs_counts_add(counter->counts, ffs_bytes_at(values->data + ends[i], ends[i + 1] - ends[i]),
			       ffs_tally_at(&counter->keys, first + i)->count, err);
}

bool ffs_counter_flush(struct ffs_counter *counter, struct ffs_error *err)
{
	struct ffs_buffer values = { 0 };
	ffs_tally_list(&counter->keys);
	for (size_t column = 0; counter->keys.count && column < counter->width && ffs_ok(err); column++)
		spell_axis(counter, column, err);
	pthread_mutex_lock(&counter->counts->lock);
	for (size_t i = 0; i < counter->keys.count && ffs_ok(err); i += KEYS_AT_ONCE)
		add_rows(counter, i, FFS_MIN(counter->keys.count - i, KEYS_AT_ONCE), &values, err);
	pthread_mutex_unlock(&counter->counts->lock);
	ffs_buffer_free(&values);
	ffs_tally_free(&counter->keys);
	return ffs_ok(err);
}
