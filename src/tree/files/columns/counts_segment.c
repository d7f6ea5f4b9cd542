/*
 * Counts one segment's documents by their digits: in an array where few combinations are possible, and else
 * in a hash table. Only the combinations that were met are turned into values.
 */
#include <stdlib.h>

#include "codec/simd/kernels.h"
#include "tree/files/columns/counts.h"

#define BATCH FFS_SCAN_BATCH
/* Neighbours often share a cell, and would wait for each other's sum. A small array has copies for that. */
#define LANES 4
#define MAX_LANED_CELLS 1024
#define MAX_COMBINATIONS 1000000
/* A key of the hash table has for each column an index of `types` and a big-endian digit. */
#define KEY_PART 9
/* Their places in a hash table are fetched together. */
#define KEYS_AT_ONCE 16
/* Turning keys into values takes about this many times their table's memory. */
#define FLUSH_FACTOR 4

struct digit {
	uint64_t value, type;
};

/* One chosen column. */
struct axis {
	size_t type_count;
	struct ffs_digits types[FFS_COLUMN_TYPES];
	uint64_t size,
		starts[FFS_COLUMN_TYPES]; /* along the array: of all, and where each type's digits lie */
	uint64_t digits[BATCH];           /* of a batch */
	struct ffs_row_codes *rows;       /* the same where documents have several; NULL until they do */
	bool has_rows;                    /* whether `rows` holds this batch */
	struct ffs_buffer own;            /* struct digit: of one document, or all that a flush meets */
	struct ffs_buffer bytes, ends;    /* in a flush: the texts of `own`, and where each ends */
	bool has_all;                     /* whether those are all from its least digit to its greatest */
};

struct ffs_counter {
	struct ffs_counts *counts;
	size_t width;
	uint64_t memory;
	bool empty;  /* a column has no values here, so nothing is counted */
	bool single; /* no document has several values in a column */
	uint32_t *cells;
	uint32_t *marks; /* after the cells, or NULL: for each, 1 more than a document */
	size_t cell_count, lanes;
	struct ffs_tally keys;
	struct axis axes[];
};

static int by_digit(const void *a, const void *b)
{
	const struct digit *left = a, *right = b;
	if (left->type != right->type)
		return left->type < right->type ? -1 : 1;
	return (left->value > right->value) - (left->value < right->value);
}

static size_t sort_distinct(struct ffs_buffer *list)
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
	size_t count = sort_distinct(&axis->own), at = 0;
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

/* Empties the hash table into the file's rows. */
static bool flush(struct ffs_counter *counter, struct ffs_error *err)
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

static bool flush_if_full(struct ffs_counter *counter, struct ffs_error *err)
{
	return ffs_tally_bytes(&counter->keys) * FLUSH_FACTOR <= counter->memory / 2 || flush(counter, err);
}

static struct ffs_bytes key_of(const struct ffs_counter *counter, const struct digit *digits, uint8_t *key)
{
	for (size_t column = 0; column < counter->width; column++) {
		key[column * KEY_PART] = (uint8_t)digits[column].type;
		memcpy(key + column * KEY_PART + 1, &(uint64_t){ __builtin_bswap64(digits[column].value) },
		       8);
	}
	return ffs_bytes_at(key, counter->width * KEY_PART);
}

static bool add_key(struct ffs_counter *counter, const struct digit *digits, uint64_t docs,
		    struct ffs_error *err)
{
	uint8_t key[FFS_MAX_COUNTED * KEY_PART];
	return ffs_tally_add(&counter->keys, key_of(counter, digits, key), docs, err);
}

static bool empty_cells(struct ffs_counter *counter, struct ffs_error *err)
{
	for (size_t cell = 0; cell < counter->cell_count; cell++) {
		uint64_t docs = 0, rest = cell;
		for (size_t lane = 0; lane < counter->lanes; lane++)
			docs += counter->cells[lane * counter->cell_count + cell];
		if (!docs)
			continue;
		struct digit digits[FFS_MAX_COUNTED];
		for (size_t column = counter->width; column--;) {
			const struct axis *axis = &counter->axes[column];
			uint64_t along = rest % axis->size, type = axis->type_count - 1;
			while (axis->starts[type] > along)
				type--;
			digits[column] =
				(struct digit){ along - axis->starts[type] + axis->types[type].least, type };
			rest /= axis->size;
		}
		if (!add_key(counter, digits, docs, err) || !flush_if_full(counter, err))
			return false;
	}
	return true;
}

/* Leaves the digits of the documents that have a value in every column. Returns how many do. */
static size_t gather_batch(struct ffs_counter *counter, const uint32_t *docs, size_t count,
			   struct ffs_error *err)
{
	uint32_t left[BATCH];
	uint16_t places[BATCH];
	for (size_t column = 0; count && column < counter->width; column++) {
		struct axis *axis = &counter->axes[column];
		size_t found = ffs_gather_codes(axis->types->column, docs, count, axis->digits, places, err);
		if (!ffs_ok(err) || !ffs_digits_of(axis->types, axis->digits, found, err))
			return 0;
		if (found == count)
			continue;
		for (size_t i = 0; i < found; i++)
			left[i] = docs[places[i]];
		for (struct axis *earlier = counter->axes; earlier < axis; earlier++)
			for (size_t i = 0; i < found; i++)
				earlier->digits[i] = earlier->digits[places[i]];
		docs = left;
		count = found;
	}
	return count;
}

static void add_to_cells(struct ffs_counter *counter, const uint32_t *cell, size_t count)
{
	const size_t lane = counter->lanes > 1 ? counter->cell_count : 0;
	uint32_t *cells = counter->cells;
	size_t i = 0;
	for (; i + 8 <= count; i += 8) {
		/* Where no load may pass a store to an unknown place, these would wait for each other. */
		size_t eight[8];
#pragma GCC unroll 8
		for (size_t k = 0; k < 8; k++)
			eight[k] = k % LANES * lane + cell[i + k];
#pragma GCC unroll 8
		for (size_t k = 0; k < 8; k++)
			cells[eight[k]]++;
	}
	for (; i < count; i++)
		cells[cell[i]]++;
}

static void add_batch_to_cells(struct ffs_counter *counter, size_t count)
{
	uint32_t cell[BATCH];
	memset(cell, 0, count * sizeof(*cell));
	for (const struct axis *axis = counter->axes; axis < counter->axes + counter->width; axis++) {
		const uint32_t size = (uint32_t)axis->size, least = (uint32_t)axis->types->least;
		for (size_t i = 0; i < count; i++)
			cell[i] = cell[i] * size + ((uint32_t)axis->digits[i] - least);
	}
	add_to_cells(counter, cell, count);
}

/* One column whose codes are its digits: they are checked as they become cells. */
static bool add_codes_to_cells(struct ffs_counter *counter, const uint32_t *docs, size_t count,
			       struct ffs_error *err)
{
	struct axis *axis = counter->axes;
	uint16_t places[BATCH];
	uint32_t cell[BATCH];
	count = ffs_gather_codes(axis->types->column, docs, count, axis->digits, places, err);
	if (!ffs_kernels()->index_codes(axis->digits, count, axis->types->least, axis->size, cell))
		return ffs_digits_of(axis->types, axis->digits, count, err);
	add_to_cells(counter, cell, count);
	return ffs_ok(err);
}

static void add_keys(struct ffs_counter *counter, size_t first, size_t count, struct ffs_error *err)
{
	uint8_t keys[KEYS_AT_ONCE][FFS_MAX_COUNTED * KEY_PART];
	for (size_t i = 0; i < count; i++) {
		struct digit digits[FFS_MAX_COUNTED];
		for (size_t column = 0; column < counter->width; column++)
			digits[column] = (struct digit){ counter->axes[column].digits[first + i] };
		ffs_tally_expect(&counter->keys, key_of(counter, digits, keys[i]));
	}
	for (size_t i = 0; i < count && ffs_ok(err); i++)
		ffs_tally_add(&counter->keys, ffs_bytes_at(keys[i], counter->width * KEY_PART), 1, err);
}

static bool add_batch(struct ffs_counter *counter, const uint32_t *docs, size_t count, struct ffs_error *err)
{
	if (counter->cells && counter->width == 1 && counter->axes->types->kind == FFS_DIGIT_CODE)
		return add_codes_to_cells(counter, docs, count, err);
	count = gather_batch(counter, docs, count, err);
	if (counter->cells) {
		add_batch_to_cells(counter, count);
		return ffs_ok(err);
	}
	for (size_t i = 0; i < count && ffs_ok(err); i += KEYS_AT_ONCE)
		add_keys(counter, i, FFS_MIN(count - i, KEYS_AT_ONCE), err);
	return ffs_ok(err) && flush_if_full(counter, err);
}

static bool gather_rows(struct axis *axis, const uint32_t *docs, size_t count, struct ffs_error *err)
{
	if (axis->type_count == 1 && !axis->rows)
		axis->rows = ffs_alloc(1, sizeof(*axis->rows), err);
	axis->has_rows = axis->rows && ffs_gather_rows(axis->types->column, docs, count, axis->rows, err) &&
			 ffs_digits_of(axis->types, axis->rows->codes, axis->rows->starts[count], err);
	return ffs_ok(err);
}

/* Both put a document's digits into axis->own, each once, and return how many there are. */
static size_t take_row(struct axis *axis, size_t place, struct ffs_error *err)
{
	const uint64_t *values = axis->rows->codes + axis->rows->starts[place];
	size_t count = axis->rows->starts[place + 1] - axis->rows->starts[place], kept = 0;
	axis->own.len = 0;
	struct digit *own = (void *)ffs_buffer_reserve(&axis->own, count * sizeof(*own));
	bool rising = true;
	for (size_t i = 0; own && i < count; i++) {
		own[kept] = (struct digit){ values[i] };
		kept += !i || values[i] != values[i - 1];
		rising &= !i || values[i] >= values[i - 1];
	}
	axis->own.len = kept * sizeof(*own);
	return !ffs_buffer_ok(&axis->own, err) ? 0 : rising ? kept : sort_distinct(&axis->own);
}

static size_t gather_document(struct axis *axis, uint32_t doc, struct ffs_error *err)
{
	axis->own.len = 0;
	for (size_t type = 0; type < axis->type_count; type++) {
		const struct ffs_digits *digits = &axis->types[type];
		uint32_t at, end;
		if (!ffs_column_row(digits->column, doc, &at, &end, err))
			return 0;
		for (size_t count; (count = FFS_MIN(end - at, BATCH)); at += (uint32_t)count) {
			ffs_values_read(&digits->column->values, at, count, axis->digits);
			if (!ffs_digits_of(digits, axis->digits, count, err))
				return 0;
			for (size_t i = 0; i < count; i++)
				ffs_buffer_add(&axis->own, &(struct digit){ axis->digits[i], type },
					       sizeof(struct digit));
			if (FFS_ITEM_COUNT(&axis->own, struct digit) > (size_t)2 * MAX_COMBINATIONS &&
			    sort_distinct(&axis->own) > MAX_COMBINATIONS)
				return FFS_ITEM_COUNT(&axis->own, struct digit);
		}
	}
	return ffs_buffer_ok(&axis->own, err) ? sort_distinct(&axis->own) : 0;
}

static bool add_combination(struct ffs_counter *counter, const size_t *at, struct ffs_error *err)
{
	struct digit digits[FFS_MAX_COUNTED];
	uint64_t cell = 0;
	for (size_t column = 0; column < counter->width; column++) {
		const struct axis *axis = &counter->axes[column];
		struct digit digit = digits[column] = FFS_ITEMS(&axis->own, struct digit)[at[column]];
		cell = cell * axis->size + axis->starts[digit.type] + digit.value -
		       axis->types[digit.type].least;
	}
	if (!counter->cells)
		return add_key(counter, digits, 1, err);
	counter->cells[cell]++;
	return true;
}

static bool add_document(struct ffs_counter *counter, uint32_t doc, size_t place, struct ffs_error *err)
{
	size_t sizes[FFS_MAX_COUNTED] = { 0 }, at[FFS_MAX_COUNTED] = { 0 };
	uint64_t combinations = 1;
	for (size_t column = 0; column < counter->width; column++) {
		struct axis *axis = &counter->axes[column];
		sizes[column] = axis->has_rows ? take_row(axis, place, err) : gather_document(axis, doc, err);
		if (!sizes[column])
			return ffs_ok(err);
		combinations = FFS_MIN(combinations * sizes[column], MAX_COMBINATIONS + 1);
	}
	if (combinations > MAX_COMBINATIONS)
		return ffs_fail(err, FFS_LIMIT, "a document is over the limit of %d combinations of values",
				MAX_COMBINATIONS);
	while (combinations--) {
		if (!add_combination(counter, at, err))
			return false;
		for (size_t column = 0; column < counter->width && ++at[column] == sizes[column]; column++)
			at[column] = 0;
	}
	return counter->cells || flush_if_full(counter, err);
}

/* With one column, each cell remembers the last document that it counted, which finds the repeats. */
static bool add_rows_to_cells(struct ffs_counter *counter, const uint32_t *docs, size_t count,
			      struct ffs_error *err)
{
	const struct ffs_digits *digits = counter->axes->types;
	uint32_t *cells = counter->cells, *marks = counter->marks, first = docs[0],
		 span = docs[count - 1] - first + 1;
	const uint64_t least = digits->least;
	uint8_t asked[FFS_MAX_STARTS];
	memset(asked, span == count, span);
	for (size_t i = 0; span > count && i < count; i++)
		asked[docs[i] - first] = 1;
	struct ffs_column_scan scan;
	if (!ffs_column_scan_start(&scan, digits->column, first, first + span, err))
		return false;
	while (ffs_column_scan_next(&scan, err) && scan.count &&
	       ffs_digits_of(digits, scan.codes, scan.count, err)) {
		for (size_t i = 0; i < scan.count; i++) {
			uint64_t cell = scan.codes[i] - least;
			uint32_t row = scan.rows[i];
			cells[cell] += (marks[cell] != row + 1) & asked[row - first];
			marks[cell] = row + 1;
		}
	}
	return ffs_ok(err);
}

static bool add_documents(struct ffs_counter *counter, const uint32_t *docs, size_t count,
			  struct ffs_error *err)
{
	if (counter->marks && docs[count - 1] - docs[0] < FFS_MAX_STARTS)
		return add_rows_to_cells(counter, docs, count, err);
	for (size_t column = 0; column < counter->width; column++)
		if (!gather_rows(&counter->axes[column], docs, count, err))
			return false;
	for (size_t i = 0; i < count; i++)
		if (!add_document(counter, docs[i], i, err))
			return false;
	return true;
}

bool ffs_counter_add(struct ffs_counter *counter, const uint32_t *docs, size_t count,
		     const struct ffs_cancel *cancel, struct ffs_error *err)
{
	for (size_t done = 0; !counter->empty && done < count; done += BATCH) {
		size_t size = FFS_MIN(count - done, BATCH);
		if (counter->single ? !add_batch(counter, docs + done, size, err)
				    : !add_documents(counter, docs + done, size, err) ||
					      !ffs_may_continue(cancel, err))
			return false;
	}
	return true;
}

/* A size past `most` stands for any such. */
static bool open_axis(struct axis *axis, const struct ffs_choice *choice, size_t segment_ord, uint64_t most,
		      struct ffs_error *err)
{
	struct ffs_column_set set;
	if (!ffs_named_columns(choice->column, segment_ord, &set, err))
		return false;
	for (size_t i = 0; i < set.count; i++) {
		if (!set.columns[i]->values.count || !ffs_bucket_takes(&choice->bucket, set.columns[i]->type))
			continue;
		struct ffs_digits *digits = &axis->types[axis->type_count];
		ffs_digits_init(digits, choice, set.columns[i]);
		axis->starts[axis->type_count++] = axis->size;
		axis->size += FFS_MIN(digits->greatest - digits->least, most) + 1;
	}
	return true;
}

struct ffs_counter *ffs_counter_new(struct ffs_counts *counts, size_t segment_ord, uint64_t memory,
				    struct ffs_error *err)
{
	const struct ffs_choice *choices = FFS_ITEMS(&counts->choices, struct ffs_choice);
	struct ffs_counter *counter =
		ffs_alloc(1, sizeof(*counter) + counts->width * sizeof(struct axis), err);
	if (!counter)
		return NULL;
	*counter = (struct ffs_counter){ counts, counts->width, memory, .single = true };
	/* Going through an array must not take much longer than filling it. */
	uint64_t docs = choices->column->searcher->readers[segment_ord].segment->info.max_doc, cells = 1;
	uint64_t most = FFS_MIN(FFS_MIN(memory / 2 / sizeof(*counter->cells), 16 * docs + 256), 1U << 28);
	for (size_t column = 0; column < counts->width && ffs_ok(err); column++) {
		struct axis *axis = &counter->axes[column];
		open_axis(axis, &choices[column], segment_ord, most, err);
		counter->empty |= !axis->type_count;
		counter->single &=
			axis->type_count == 1 && axis->types->column->cardinality != FFS_MULTIVALUED;
		cells = FFS_MIN(cells * axis->size, most + 1);
	}
	if (ffs_ok(err) && !counter->empty && cells <= most) {
		counter->lanes = cells <= MAX_LANED_CELLS ? LANES : 1;
		bool marked = !counter->single && counts->width == 1 && counter->axes->type_count == 1 &&
			      2 * cells <= most;
		counter->cells = ffs_alloc(cells * (counter->lanes + marked), sizeof(*counter->cells), err);
		counter->marks = marked && counter->cells ? counter->cells + cells * counter->lanes : NULL;
		counter->cell_count = cells;
	}
	if (ffs_ok(err))
		return counter;
	ffs_counter_end(counter, err);
	return NULL;
}

void ffs_counter_end(struct ffs_counter *counter, struct ffs_error *err)
{
	if (!counter)
		return;
	if (ffs_ok(err) && empty_cells(counter, err))
		flush(counter, err);
	for (size_t column = 0; column < counter->width; column++) {
		free(counter->axes[column].rows);
		ffs_buffer_free(&counter->axes[column].own);
		ffs_buffer_free(&counter->axes[column].bytes);
		ffs_buffer_free(&counter->axes[column].ends);
	}
	ffs_tally_free(&counter->keys);
	free(counter->cells);
	free(counter);
}
