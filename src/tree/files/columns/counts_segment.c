/*
 * Counts one segment's documents by their digits: in an array where few combinations are possible, and else
 * in a hash table.
 */
#include <stdlib.h>

#include "codec/simd/kernels.h"
#include "tree/files/columns/counter.h"

/* Neighbours often share a cell, and would wait for each other's sum. A small array has copies for that. */
#define LANES 4
#define MAX_LANED_CELLS 1024
#define MAX_COMBINATIONS 1000000
/* Turning keys into values takes about this many times their table's memory. */
#define FLUSH_FACTOR 4

static bool flush_if_full(struct ffs_counter *counter, struct ffs_error *err)
{
	return ffs_tally_bytes(&counter->keys) * FLUSH_FACTOR <= counter->memory / 2 ||
	       ffs_counter_flush(counter, err);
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
	return !ffs_buffer_ok(&axis->own, err) ? 0 : rising ? kept : ffs_sort_distinct_digits(&axis->own);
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
			    ffs_sort_distinct_digits(&axis->own) > MAX_COMBINATIONS)
				return FFS_ITEM_COUNT(&axis->own, struct digit);
		}
	}
	return ffs_buffer_ok(&axis->own, err) ? ffs_sort_distinct_digits(&axis->own) : 0;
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
static bool add_rows_to_cells(struct ffs_counter *counter, size_t type, const uint32_t *docs, size_t count,
			      struct ffs_error *err)
{
	const struct ffs_digits *digits = &counter->axes->types[type];
	uint32_t *cells = counter->cells, *marks = counter->marks, first = docs[0],
		 span = docs[count - 1] - first + 1;
	const uint64_t least = digits->least - counter->axes->starts[type];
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
	if (counter->marks && docs[count - 1] - docs[0] < FFS_MAX_STARTS) {
		for (size_t type = 0; type < counter->axes->type_count && ffs_ok(err); type++)
			add_rows_to_cells(counter, type, docs, count, err);
		return ffs_ok(err);
	}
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
		bool marked = !counter->single && counts->width == 1 && 2 * cells <= most;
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
		ffs_counter_flush(counter, err);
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
