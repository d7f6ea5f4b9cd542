/* Turns each value into terms, and notes where they occur. */
#include "index/build/inverter.h"

#include <math.h>
#include <stdlib.h>

#include "codec/text/date.h"
#include "format/terms/term_key.h"

/* tantivy's keys in memory have 65,535 bytes, of which the field takes 4, and a JSON path and type 5 more. */
#define MAX_KEY_LEN 65531
#define MAX_JSON_KEY_LEN 65526
#define FIRST_RELEASE_OF_WHOLE_FLOATS 26

/* The positions of a field, or of a JSON path, run on from value to value within a document. */
struct path {
	uint32_t doc, next_position;
};

/* What the terms of one value share. */
struct value_place {
	struct ffs_inverted_field *field;
	uint32_t path, longest_key;
};

bool ffs_inverter_init(struct ffs_inverter *inverter, const struct ffs_segment_style *style,
		       struct ffs_error *err)
{
	*inverter = (struct ffs_inverter){ .style = style };
	inverter->fields = ffs_alloc(style->schema->count, sizeof(*inverter->fields), err);
	if (!inverter->fields || !ffs_keys_init(&inverter->paths, sizeof(struct path), err) ||
	    !ffs_keys_init(&inverter->terms, sizeof(struct ffs_occurrences), err))
		return false;
	for (uint32_t id = 0; id < style->schema->count && ffs_ok(err); id++) {
		const struct ffs_chain *chain = &style->chains[id].terms;
		struct ffs_inverted_field *field = &inverter->fields[id];
		field->path = ffs_keys_intern(&inverter->paths, id, ffs_bytes_of(""), err);
		field->tokenizer = style->schema->fields[id].tokenizer
					   ? ffs_alloc(1, sizeof(*field->tokenizer), err)
					   : NULL;
		if (field->tokenizer)
			ffs_tokens_open(field->tokenizer, chain, FFS_TOKENS_PLAIN, err);
	}
	return ffs_ok(err);
}

void ffs_inverter_free(struct ffs_inverter *inverter)
{
	for (uint32_t id = 0; inverter->fields && id < inverter->style->schema->count; id++) {
		if (inverter->fields[id].tokenizer)
			ffs_tokens_free(inverter->fields[id].tokenizer);
		free(inverter->fields[id].tokenizer);
	}
	free(inverter->fields);
	ffs_keys_free(&inverter->paths);
	ffs_keys_free(&inverter->terms);
	ffs_region_free(&inverter->pool.memory);
	ffs_buffer_free(&inverter->leaves.path);
	ffs_key_queue_free(&inverter->queue);
	ffs_buffer_free(&inverter->key);
}

uint64_t ffs_inverter_memory(const struct ffs_inverter *inverter)
{
	/* Writing holds one field's fieldnorms, and one term's blocks, which pack its words to under an
	 * eighth. */
	uint64_t pool = ffs_word_pool_bytes(&inverter->pool);
	return ffs_keys_memory(&inverter->paths) + ffs_keys_memory(&inverter->terms) + pool + pool / 8 +
	       inverter->doc + inverter->tokenizer_memory;
}

FFS_INLINE void add_occurrence(struct ffs_word_pool *pool, struct ffs_occurrences *term, uint32_t doc,
			       uint32_t position, struct ffs_error *err)
{
	uint32_t gap = doc - term->last_doc;
	term->last_doc = doc;
	ffs_words_add(pool, &term->list,
		      FFS_MIN(gap, FFS_LONG_GAP) << FFS_POSITION_BITS | FFS_MIN(position, FFS_LONG_POSITION),
		      err);
	if (gap >= FFS_LONG_GAP)
		ffs_words_add(pool, &term->list, gap, err);
	if (position >= FFS_LONG_POSITION)
		ffs_words_add(pool, &term->list, position, err);
}

static void empty_queue(struct ffs_inverter *inverter, struct ffs_error *err)
{
	size_t count = ffs_key_queue_intern(&inverter->queue, &inverter->terms, err);
	struct ffs_occurrences *terms[FFS_KEY_QUEUE];
	for (size_t i = 0; i < count; i++) {
		terms[i] = ffs_keys_record(&inverter->terms, inverter->queue.handles[i]);
		ffs_words_prefetch(&inverter->pool, terms[i]->list.at);
	}
	for (size_t i = 0; i < count; i++)
		add_occurrence(&inverter->pool, terms[i], inverter->places[i].doc,
			       inverter->places[i].position, err);
}

static void add_term(struct ffs_inverter *inverter, struct value_place place, struct ffs_bytes key,
		     uint32_t position, struct ffs_error *err)
{
	key.len = FFS_MIN(key.len, place.longest_key);
	inverter->places[inverter->queue.count] = (struct ffs_token_place){ inverter->doc, position };
	ffs_key_queue_add(&inverter->queue, &inverter->terms, place.path, key);
	place.field->tokens++;
	if (ffs_key_queue_is_full(&inverter->queue))
		empty_queue(inverter, err);
}

/* add_term() for the short words that wait in the tokenizer, as far as they leave room in the queue. */
FFS_INLINE void add_waiting_words(struct ffs_inverter *inverter, struct value_place place, uint32_t start)
{
	struct ffs_tokens *tokenizer = place.field->tokenizer;
	struct ffs_waiting_words waiting = tokenizer->waiting;
	struct ffs_token_place at = { inverter->doc, start + tokenizer->next_position };
	size_t count = inverter->queue.count;
	for (; waiting.starts && count + 1 < FFS_KEY_QUEUE; count++, at.position++) {
		struct ffs_bytes word = ffs_first_waiting(tokenizer, waiting);
		if (word.len > FFS_KEY_HEAD)
			break;
		ffs_keys_probe_short(&inverter->terms, place.path, word, &inverter->queue.probes[count]);
		inverter->places[count] = at;
		waiting = ffs_other_waiting(waiting);
	}
	place.field->tokens += count - inverter->queue.count;
	inverter->queue.count = count;
	tokenizer->waiting = waiting;
	tokenizer->next_position = at.position - start;
	tokenizer->position = tokenizer->next_position - 1;
}

static void add_text(struct ffs_inverter *inverter, struct value_place place, struct ffs_bytes text,
		     struct ffs_error *err)
{
	struct ffs_tokens *tokenizer = place.field->tokenizer;
	struct path *path = ffs_keys_record(&inverter->paths, place.path);
	uint32_t start = path->doc == inverter->doc ? path->next_position : 0, end = start;
	inverter->tokenizer_memory -= tokenizer->memory;
	for (ffs_tokens_start(tokenizer, text); ffs_tokens_next(tokenizer, err);) {
		if (tokenizer->token.len > FFS_MAX_TOKEN_LEN)
			continue;
		add_term(inverter, place, tokenizer->token, start + tokenizer->position, err);
		if (tokenizer->unfiltered)
			add_waiting_words(inverter, place, start);
		end = FFS_MAX(end, start + tokenizer->position + tokenizer->span);
	}
	inverter->tokenizer_memory += tokenizer->memory;
	/* A position is left out, so that no phrase spans two values. */
	*path = (struct path){ inverter->doc, end + 1 };
}

/* The root, each ancestor and the facet itself. */
static void add_facet(struct ffs_inverter *inverter, struct value_place place, struct ffs_bytes facet,
		      struct ffs_error *err)
{
	for (size_t len = 0; len <= FFS_MIN(facet.len, FFS_MAX_TOKEN_LEN); len++)
		if (!len || len == facet.len || !facet.data[len])
			add_term(inverter, place, ffs_bytes_at(facet.data, len), 0, err);
}

static void add_whole(struct ffs_inverter *inverter, struct value_place place, const struct ffs_value *value,
		      struct ffs_error *err)
{
	inverter->key.len = 0;
	ffs_term_key_write(&inverter->key, value);
	if (ffs_buffer_ok(&inverter->key, err))
		add_term(inverter, place, ffs_buffer_bytes(&inverter->key), 0, err);
}

static void add_value(struct ffs_inverter *inverter, struct value_place place, struct ffs_value value,
		      struct ffs_error *err)
{
	if (value.type == FFS_DATE)
		value.code = ffs_cut_date(value.code, FFS_SECOND);
	if (value.type == FFS_STR)
		add_text(inverter, place, value.bytes, err);
	else if (value.type == FFS_FACET)
		add_facet(inverter, place, value.bytes, err);
	else
		add_whole(inverter, place, &value, err);
}

/* Gives a JSON number the first of i64, u64 and f64 that holds it. False if it has no term. */
static bool narrow_number(struct ffs_value *value, struct ffs_release release)
{
	if (value->type == FFS_U64 && value->code <= INT64_MAX)
		*value = (struct ffs_value){ .type = FFS_I64,
					     .code = ffs_code_from_i64((int64_t)value->code) };
	if (value->type != FFS_F64 || release.minor < FIRST_RELEASE_OF_WHOLE_FLOATS)
		return true;
	double number = ffs_code_to_f64(value->code);
	if (number != trunc(number) || number < -0x1p63 || number > 0x1p64)
		return isfinite(number);
	/* Both upper bounds count as fitting, and become the largest integer. */
	if (number <= 0x1p63)
		*value = (struct ffs_value){ .type = FFS_I64,
					     .code = ffs_code_from_i64(number < 0x1p63 ? (int64_t)number
										       : INT64_MAX) };
	else
		*value = (struct ffs_value){ .type = FFS_U64,
					     .code = number < 0x1p64 ? (uint64_t)number : UINT64_MAX };
	return true;
}

/* Before 0.22 a JSON value has no dates, and any string that reads as one is indexed as one. */
static struct ffs_value as_date_if_one(struct ffs_value value)
{
	int64_t nanos;
	if (value.type == FFS_STR && ffs_parse_json_date(value.bytes, 21, &nanos))
		return (struct ffs_value){ FFS_DATE, .code = ffs_code_from_i64(nanos) };
	return value;
}

/* The one before the first key. tantivy 0.22 also leaves out those after empty keys at the start. */
static size_t separators_left_out(const struct ffs_json_leaves *leaves, struct ffs_release release)
{
	const uint8_t *path = leaves->path.data;
	/* NOLINTNEXTLINE(*NullDereference): the path ends with its type */
	size_t count = path[0] == FFS_PATH_SEPARATOR;
	for (size_t i = 0; release.minor == 22 && count && i < leaves->open; i++)
		count += leaves->levels[i].path_len == count && path[count] == FFS_PATH_SEPARATOR;
	return count;
}

/* Returns the item after the value. */
static const struct ffs_item *add_json(struct ffs_inverter *inverter, const struct ffs_field *field,
				       const struct ffs_item *item, struct ffs_error *err)
{
	struct ffs_json_leaves *leaves = &inverter->leaves;
	ffs_json_leaves_start(leaves, field, item);
	for (const struct ffs_value *leaf; (leaf = ffs_json_leaves_next(leaves));) {
		struct ffs_value value = inverter->style->store.json_as_text ? as_date_if_one(*leaf) : *leaf;
		if (!narrow_number(&value, inverter->style->dialect.release))
			continue;
		ffs_buffer_add_byte(&leaves->path, FFS_PATH_END);
		ffs_buffer_add_byte(&leaves->path, ffs_json_type_letter(value.type));
		if (leaves->path.failed)
			continue;
		struct ffs_bytes path = ffs_buffer_bytes(&leaves->path);
		path = ffs_bytes_after(path, separators_left_out(leaves, inverter->style->dialect.release));
		struct value_place place = { &inverter->fields[field->id],
					     ffs_keys_intern(&inverter->paths, field->id, path, err),
					     MAX_JSON_KEY_LEN };
		if (place.path)
			add_value(inverter, place, value, err);
	}
	ffs_buffer_ok(&leaves->path, err);
	return leaves->next;
}

void ffs_inverter_add(struct ffs_inverter *inverter, const struct ffs_item *items, size_t count,
		      struct ffs_error *err)
{
	for (const struct ffs_item *item = items; item < items + count;) {
		const struct ffs_field *field = &inverter->style->schema->fields[item->field];
		struct ffs_inverted_field *state = &inverter->fields[item->field];
		if (field->indexed && field->type == FFS_JSON) {
			item = add_json(inverter, field, item, err);
			continue;
		}
		uint64_t tokens_before = state->tokens;
		if (field->indexed)
			add_value(inverter, (struct value_place){ state, state->path, MAX_KEY_LEN },
				  item->value, err);
		if (field->fieldnorms)
			add_occurrence(&inverter->pool, &state->lengths, inverter->doc,
				       (uint32_t)(state->tokens - tokens_before), err);
		item++;
	}
	inverter->doc++;
}

void ffs_inverter_sort(struct ffs_inverter *inverter, unsigned threads, struct ffs_error *err)
{
	empty_queue(inverter, err);
	if (!ffs_ok(err))
		return;
	ffs_keys_sort(&inverter->paths, 1);
	ffs_keys_sort(&inverter->terms, threads);
}
