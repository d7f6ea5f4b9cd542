/* Spells a column's values, from a table of cells where that pays and fits. */
#include "tree/render/dictionaries.h"

#include <stdlib.h>

#include "io/spill.h"

#define MAX_TABLED_NUMBERS 4096
/* A table of numbers pays only if each is used about this often. */
#define USES_WORTH_A_TABLE 16

/* The cache is charged this much at a time. */
#define CHARGE_STEP (64U << 10)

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

/* False if it does not fit. */
static bool add_cell(struct ffs_dictionaries *dictionaries, struct ffs_dictionary_slot *slot,
		     struct ffs_style style, const struct ffs_value *value)
{
	struct ffs_cell_table *table = &slot->quoted;
	uint64_t start = ffs_spill_length(&slot->text);
	ffs_quote_value(&slot->text.buffer, style, value);
	uint64_t end = ffs_spill_length(&slot->text);
	ffs_buffer_add(&slot->starts.buffer, &(uint32_t){ (uint32_t)end }, sizeof(uint32_t));
	table->shortest = (uint32_t)FFS_MIN(table->shortest, end - start);
	table->longest = (uint32_t)FFS_MAX(table->longest, end - start);
	table->count++;
	return end <= UINT32_MAX && make_room(dictionaries, slot);
}

static bool fill(struct ffs_dictionaries *dictionaries, struct ffs_dictionary_slot *slot,
		 struct ffs_formatter *formatter, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	struct ffs_cell_table *quoted = &slot->quoted;
	struct ffs_sstable_cursor *cursor = &formatter->cursor;
	const struct ffs_values *values = &formatter->column->values;
	bool fits = true, text = ffs_type_is_text(formatter->type);
	*quoted = (struct ffs_cell_table){ .first_code = text ? 0 : values->min, .shortest = UINT32_MAX };
	ffs_buffer_add(&slot->starts.buffer, &(uint32_t){ 0 }, sizeof(uint32_t));
	for (bool ok = text && ffs_sstable_seek_ordinal(cursor, 0, err);
	     ok && fits && cursor->ordinal < cursor->table.count;
	     ok = ffs_sstable_next(cursor, err) && (cursor->ordinal % 65536 || ffs_may_continue(cancel, err)))
		fits = add_cell(dictionaries, slot, formatter->style,
				&(struct ffs_value){ .type = formatter->type,
						     .bytes = ffs_buffer_bytes(&cursor->key) });
	while (!text && fits && quoted->count <= values->max - values->min)
		fits = add_cell(
			dictionaries, slot, formatter->style,
			&(struct ffs_value){ .type = formatter->type, .code = values->min + quoted->count });
	ffs_buffer_add(&slot->text.buffer, (const uint8_t[FFS_CELL_SLACK]){ 0 }, FFS_CELL_SLACK);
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
	bool integers =
		formatter->type == FFS_U64 || formatter->type == FFS_I64 || formatter->type == FFS_BOOL;
	if (!ffs_type_is_text(formatter->type) &&
	    !(integers &&
	      values->max - values->min < FFS_MIN(MAX_TABLED_NUMBERS, values->count / USES_WORTH_A_TABLE)))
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

void ffs_formatter_free(struct ffs_formatter *formatter)
{
	if (formatter->slot)
		formatter->slot->users--;
	ffs_sstable_cursor_free(&formatter->cursor);
}
