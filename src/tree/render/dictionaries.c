/* Spells a column's values, from a table of cells where that pays and fits. */
#include "tree/render/dictionaries.h"

#include <stdlib.h>

#include "codec/simd/kernels.h"
#include "codec/text/address.h"
#include "io/spill.h"

#define MAX_TABLED_NUMBERS 4096
/* Addresses take longer to find and to spell. */
#define MAX_TABLED_ADDRESSES 65536
/* A table of numbers pays only if each is used about this often. */
#define USES_WORTH_A_TABLE 16

/* The cache is charged this much at a time. */
#define CHARGE_STEP (64U << 10)

/* A table of so many bytes is made again in a few milliseconds. */
#define SMALL_TABLE (2U << 20)

#define BUCKETS 256
/* What a slot takes beside its cells, about. */
#define SLOT_BYTES 512

struct ffs_dictionary_slot {
	struct ffs_dictionary_slot *next; /* in its bucket */
	struct ffs_dictionary_key key;
	atomic_uint users;    /* it rises only under the lock of all slots */
	pthread_mutex_t lock; /* held while it is filled */
	enum { EMPTY, FILLED, TOO_LARGE } state;
	uint64_t charged;
	struct ffs_spill text, starts;
	struct ffs_cell_table quoted;
};

struct ffs_dictionaries {
	struct ffs_tree *tree;
	pthread_mutex_t lock; /* may be taken with a slot's held */
	struct ffs_dictionary_slot *buckets[BUCKETS];
	struct ffs_dictionary_slot spare; /* only the memory of a table that was left, and its charge */
};

struct ffs_dictionaries *ffs_dictionaries_new(struct ffs_tree *tree, struct ffs_error *err)
{
	struct ffs_dictionaries *dictionaries = ffs_alloc(1, sizeof(*dictionaries), err);
	if (dictionaries) {
		dictionaries->tree = tree;
		pthread_mutex_init(&dictionaries->lock, NULL);
	}
	return dictionaries;
}

static void empty(struct ffs_tree *tree, struct ffs_dictionary_slot *slot)
{
	ffs_cache_refund(tree, slot->charged);
	slot->charged = 0;
	slot->state = EMPTY;
	ffs_spill_free(&slot->text);
	ffs_spill_free(&slot->starts);
}

/* One that is large and not in memory took long to make, and frees nothing. */
static bool is_worth_keeping(const struct ffs_dictionary_slot *slot)
{
	return slot->state == TOO_LARGE || slot->text.written > CHARGE_STEP;
}

static void evict(struct ffs_dictionaries *dictionaries, bool all)
{
	pthread_mutex_lock(&dictionaries->lock);
	empty(dictionaries->tree, &dictionaries->spare);
	for (size_t i = 0; i < BUCKETS; i++) {
		for (struct ffs_dictionary_slot **link = &dictionaries->buckets[i], *slot; (slot = *link);) {
			if (!all && (slot->users || is_worth_keeping(slot))) {
				link = &slot->next;
				continue;
			}
			*link = slot->next;
			empty(dictionaries->tree, slot);
			pthread_mutex_destroy(&slot->lock);
			free(slot);
		}
	}
	pthread_mutex_unlock(&dictionaries->lock);
}

void ffs_dictionaries_free(struct ffs_dictionaries *dictionaries)
{
	if (!dictionaries)
		return;
	evict(dictionaries, true);
	pthread_mutex_destroy(&dictionaries->lock);
	free(dictionaries);
}

/* `to` has none. */
static void move_memory(struct ffs_dictionary_slot *from, struct ffs_dictionary_slot *to)
{
	to->charged = from->charged;
	to->text = from->text;
	to->starts = from->starts;
	to->text.buffer.len = to->starts.buffer.len = from->charged = 0;
	from->text = from->starts = (struct ffs_spill){ 0 };
	from->state = EMPTY;
}

/* With the caller among its users. */
static struct ffs_dictionary_slot *take_slot(struct ffs_dictionaries *dictionaries,
					     struct ffs_dictionary_key key, struct ffs_error *err)
{
	pthread_mutex_lock(&dictionaries->lock);
	struct ffs_dictionary_slot **bucket =
		&dictionaries->buckets[(key.segment_ord + key.column * 31) % BUCKETS];
	struct ffs_dictionary_slot *slot = *bucket;
	while (slot && (slot->key.segment_ord != key.segment_ord || slot->key.column != key.column))
		slot = slot->next;
	if (!slot && (slot = ffs_alloc(1, sizeof(*slot), err))) {
		slot->next = *bucket;
		slot->key = key;
		pthread_mutex_init(&slot->lock, NULL);
		move_memory(&dictionaries->spare, slot);
		*bucket = slot;
	}
	if (slot)
		slot->users++;
	pthread_mutex_unlock(&dictionaries->lock);
	return slot;
}

/* Keeps what the slot has in memory within the cache. False if it can be kept nowhere. */
static bool make_room(struct ffs_dictionaries *dictionaries, struct ffs_dictionary_slot *slot)
{
	struct ffs_tree *tree = dictionaries->tree;
	uint64_t needed = SLOT_BYTES + slot->text.buffer.len + slot->starts.buffer.len;
	if (needed <= (slot->text.spilled ? CHARGE_STEP : slot->charged))
		return true;
	if (!slot->text.spilled) {
		uint64_t more = needed - slot->charged + FFS_MIN(slot->charged, CHARGE_STEP);
		bool fits = ffs_cache_charge(tree, more);
		if (!fits)
			evict(dictionaries, false);
		if (fits || ffs_cache_charge(tree, more)) {
			slot->charged += more;
			return true;
		}
	}
	ffs_cache_refund(tree, slot->charged);
	slot->charged = 0;
	return ffs_spill_out(&slot->text) && ffs_spill_out(&slot->starts);
}

/* Takes in cells that were appended to the slot's text from `start` on. False if they do not fit. */
static bool add_cells(struct ffs_dictionaries *dictionaries, struct ffs_dictionary_slot *slot, uint64_t start,
		      uint32_t *lens, size_t count)
{
	struct ffs_cell_table *table = &slot->quoted;
	uint32_t shortest = table->shortest, longest = table->longest;
	for (size_t i = 0; i < count; i++) {
		shortest = FFS_MIN(shortest, lens[i]);
		longest = FFS_MAX(longest, lens[i]);
		lens[i] = (uint32_t)(start += lens[i]);
	}
	ffs_buffer_add(&slot->starts.buffer, lens, count * sizeof(*lens));
	table->shortest = shortest;
	table->longest = longest;
	table->count += count;
	return start <= UINT32_MAX && make_room(dictionaries, slot);
}

/* Judging by the cells so far. */
static void expect_cells(const struct ffs_tree *tree, struct ffs_dictionary_slot *slot, uint64_t count)
{
	uint64_t each = ffs_spill_length(&slot->text) / slot->quoted.count + 1, most = tree->options.cache;
	count = FFS_MIN(count, most / (each + sizeof(uint32_t)));
	ffs_spill_expect(&slot->text, count * each + count * each / 8);
	ffs_spill_expect(&slot->starts, (count + 2) * sizeof(uint32_t));
}

/* Both are false if the cells do not fit. */
static bool add_texts(struct ffs_dictionaries *dictionaries, struct ffs_dictionary_slot *slot,
		      struct ffs_formatter *formatter, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	struct ffs_sstable_cursor *cursor = &formatter->cursor;
	bool fits = true, expected = false;
	ffs_sstable_seek_ordinal(cursor, 0, err);
	for (size_t round = 1; fits && ffs_ok(err) && cursor->ordinal < cursor->table.count &&
			       (round % 256 || ffs_may_continue(cancel, err));
	     round++) {
		uint32_t lens[FFS_BATCH];
		uint64_t start = ffs_spill_length(&slot->text);
		size_t count = ffs_sstable_take_keys(cursor, &formatter->spelled, lens, FFS_BATCH, err);
		if (!count)
			break;
		ffs_quote_texts(&slot->text.buffer, formatter->style, formatter->type,
				ffs_buffer_bytes(&formatter->spelled), lens, count);
		fits = add_cells(dictionaries, slot, start, lens, count);
		if (fits && !expected && (expected = start > CHARGE_STEP / 4))
			expect_cells(dictionaries->tree, slot, cursor->table.count);
	}
	return fits;
}

static bool add_numbers(struct ffs_dictionaries *dictionaries, struct ffs_dictionary_slot *slot,
			struct ffs_formatter *formatter, struct ffs_error *err)
{
	const struct ffs_values *values = &formatter->column->values;
	struct ffs_cells cells;
	uint64_t codes[FFS_BATCH];
	for (size_t count;
	     (count = FFS_MIN(values->max - values->min + 1 - slot->quoted.count, FFS_BATCH));) {
		uint64_t start = ffs_spill_length(&slot->text);
		for (size_t i = 0; i < count; i++)
			codes[i] = values->min + slot->quoted.count + i;
		if (!ffs_formatter_spell(formatter, codes, count, &cells, err))
			break;
		for (size_t i = 0; i < count; i++)
			ffs_buffer_add(&slot->text.buffer, cells.text + cells.start[i], cells.len[i]);
		if (!add_cells(dictionaries, slot, start, cells.len, count))
			return false;
	}
	return true;
}

static bool fill(struct ffs_dictionaries *dictionaries, struct ffs_dictionary_slot *slot,
		 struct ffs_formatter *formatter, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	struct ffs_cell_table *quoted = &slot->quoted;
	bool text = ffs_type_is_text(formatter->type);
	*quoted = (struct ffs_cell_table){ .first_code = text ? 0 : formatter->column->values.min,
					   .shortest = UINT32_MAX };
	ffs_buffer_add(&slot->text.buffer, ffs_cell_slack, FFS_CELL_SLACK);
	ffs_buffer_add(&slot->starts.buffer, &(uint32_t){ FFS_CELL_SLACK }, sizeof(uint32_t));
	bool fits = text ? add_texts(dictionaries, slot, formatter, cancel, err)
			 : add_numbers(dictionaries, slot, formatter, err);
	ffs_buffer_add(&slot->text.buffer, ffs_cell_slack, FFS_CELL_SLACK);
	quoted->text = fits && ffs_ok(err) ? ffs_spill_finish(&slot->text) : NULL;
	quoted->starts = quoted->text ? ffs_spill_finish(&slot->starts) : NULL;
	fits = quoted->starts != NULL;
	if (!fits)
		empty(dictionaries->tree, slot);
	/* Looking each value up then loses only the documents that need the damaged part. */
	if (ffs_goes_past(dictionaries->tree, err))
		ffs_error_clear(err);
	if (ffs_ok(err))
		slot->state = fits ? FILLED : TOO_LARGE;
	return ffs_ok(err);
}

void ffs_formatter_init(struct ffs_formatter *formatter, const struct ffs_column *column, enum ffs_type type,
			struct ffs_style style)
{
	*formatter = (struct ffs_formatter){
		.column = column, .type = type, .style = style, .cursor.table = column->dictionary
	};
}

bool ffs_formatter_use_cache(struct ffs_formatter *formatter, struct ffs_dictionaries *dictionaries,
			     struct ffs_dictionary_key key, struct ffs_out *out)
{
	const struct ffs_values *values = &formatter->column->values;
	uint64_t most = formatter->type == FFS_IP ? MAX_TABLED_ADDRESSES : MAX_TABLED_NUMBERS;
	if (!ffs_type_is_text(formatter->type) &&
	    values->max - values->min >= FFS_MIN(most, values->count / USES_WORTH_A_TABLE))
		return true;
	struct ffs_dictionary_slot *slot = formatter->slot = take_slot(dictionaries, key, out->err);
	if (!slot)
		return false;
	pthread_mutex_lock(&slot->lock);
	bool ok = slot->state != EMPTY || fill(dictionaries, slot, formatter, out->cancel, out->err);
	formatter->quoted = slot->state == FILLED ? &slot->quoted : NULL;
	pthread_mutex_unlock(&slot->lock);
	return ok;
}

bool ffs_formatter_add(struct ffs_formatter *formatter, uint64_t code, struct ffs_buffer *out,
		       struct ffs_error *err)
{
	if (formatter->quoted) {
		uint64_t index = code - formatter->quoted->first_code;
		if (index >= formatter->quoted->count)
			return (!ffs_type_is_text(formatter->type) ||
				ffs_column_has_ordinal(formatter->column, code, err)) &&
			       ffs_corrupt(formatter->column->values.bytes, err,
					   "a value lies outside its column's bounds");
		const uint32_t *start = formatter->quoted->starts + index;
		ffs_buffer_add(out, formatter->quoted->text + start[0], start[1] - start[0]);
		return true;
	}
	struct ffs_value value;
	if (!ffs_column_value(formatter->column, code, &formatter->cursor, &value, err))
		return false;
	value.type = formatter->type;
	ffs_quote_value(out, formatter->style, &value);
	return true;
}

/* False if a code is not in the table. */
static bool look_up(struct ffs_cell_table table, const uint64_t *codes, size_t count, struct ffs_cells *cells)
{
	uint32_t indexes[FFS_BATCH];
	if (!ffs_kernels()->index_codes(codes, count, table.first_code, table.count, indexes))
		return false;
	/* Ids are mostly of one length, which spares a miss of the cache for each. */
	if (table.shortest == table.longest) {
		for (size_t i = 0; i < count; i++) {
			cells->start[i] = FFS_CELL_SLACK + indexes[i] * table.longest;
			cells->len[i] = table.longest;
		}
	} else {
#pragma GCC unroll 4
		for (size_t i = 0; i < count; i++) {
			uint64_t bounds = ffs_load_u64(table.starts + indexes[i]);
			cells->start[i] = (uint32_t)bounds;
			cells->len[i] = (uint32_t)((bounds >> 32) - bounds);
		}
	}
	cells->text = table.text;
	cells->bound = table.longest;
	cells->far = table.starts[table.count] > FFS_NEAR_TABLE;
	for (size_t i = 0; cells->far && i < FFS_MIN(count, FFS_CELLS_AHEAD); i++)
		ffs_prefetch_cell(table.text + cells->start[i], cells->len[i]);
	return true;
}

static bool spell_one_by_one(struct ffs_formatter *formatter, const uint64_t *codes, size_t count,
			     struct ffs_cells *cells, struct ffs_error *err)
{
	struct ffs_buffer *spelled = &formatter->spelled;
	ffs_cells_begin(spelled);
	for (size_t i = 0; i < count; i++) {
		cells->start[i] = (uint32_t)spelled->len;
		if (!ffs_formatter_add(formatter, codes[i], spelled, err))
			return false;
		cells->len[i] = (uint32_t)spelled->len - cells->start[i];
	}
	return ffs_cells_in(cells, count, spelled, err);
}

bool ffs_formatter_spell(struct ffs_formatter *formatter, const uint64_t *codes, size_t count,
			 struct ffs_cells *cells, struct ffs_error *err)
{
	if (formatter->quoted && look_up(*formatter->quoted, codes, count, cells))
		return true;
	/* That is also the way to the error for a code that is not in the table. */
	if (formatter->quoted || ffs_type_is_text(formatter->type))
		return spell_one_by_one(formatter, codes, count, cells, err);
	if (formatter->type != FFS_IP) {
		ffs_spell_codes(cells, formatter->style.spelling, formatter->type, codes, count);
		return true;
	}
	ffs_u128 addresses[FFS_BATCH];
	if (!ffs_values_ips(&formatter->column->values, codes, count, addresses, err))
		return false;
	ffs_spell_addresses(addresses, count, formatter->style.spelling == FFS_JSONL, cells);
	return true;
}

uint32_t ffs_formatter_null(const struct ffs_formatter *formatter, struct ffs_cells *cells)
{
	if (formatter->quoted || ffs_type_is_text(formatter->type))
		return FFS_NULL_AT;
	uint32_t unused = FFS_BATCH * FFS_PRINT_ROOM - 8;
	memcpy(ffs_cells_room(cells) + unused, "null", 4);
	return unused;
}

size_t ffs_formatter_add_row(struct ffs_formatter *formatter, uint32_t row, struct ffs_buffer *out,
			     struct ffs_error *err)
{
	uint32_t first, end;
	if (!ffs_column_row(formatter->column, row, &first, &end, err))
		return 0;
	for (uint32_t at = first;
	     at < end &&
	     ffs_formatter_add(formatter, ffs_values_get(&formatter->column->values, at), out, err);
	     at++) {
		if (out->len > FFS_MAX_PIECE_BYTES)
			break;
		ffs_buffer_add_byte(out, ',');
	}
	return end - first;
}

void ffs_formatter_leave(struct ffs_formatter *formatter, struct ffs_dictionaries *dictionaries)
{
	struct ffs_dictionary_slot *slot = formatter->slot;
	if (!formatter->quoted || slot->text.spilled || slot->text.buffer.len > SMALL_TABLE)
		return;
	/* With no other user, nobody holds the slot's lock or can come to. */
	pthread_mutex_lock(&dictionaries->lock);
	if (slot->users == 1) {
		empty(dictionaries->tree, &dictionaries->spare);
		move_memory(slot, &dictionaries->spare);
	}
	pthread_mutex_unlock(&dictionaries->lock);
	formatter->quoted = NULL;
}

void ffs_formatter_free(struct ffs_formatter *formatter)
{
	if (formatter->slot)
		formatter->slot->users--;
	ffs_sstable_cursor_free(&formatter->cursor);
	ffs_buffer_free(&formatter->spelled);
}
