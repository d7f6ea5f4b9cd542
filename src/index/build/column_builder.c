/* Gathers the values of each column, and hands them to the columnar writer in the order of their names. */
#include "index/build/column_builder.h"

#include <stdlib.h>

#include "codec/text/decimal.h"
#include "format/columnar/columnar_writer.h"
#include "format/container/footer_writer.h"
#include "index/build/inverter.h"

#define MAX_JSON_DEPTH 20
/* Sorted strings lie all over memory, so each is fetched this many ahead. */
#define LOOK_AHEAD 8
/* For each value while its column is written: the row, the code and an offset; for an address, sorting too.
 */
#define DRAFT_BYTES 20
#define IP_DRAFT_BYTES 72

struct column {
	enum ffs_type
		type; /* a field's, or a JSON leaf's; FFS_JSON for JSON numbers, whose type is still open */
	uint32_t count;
	uint32_t in_step;          /* so many leading values are in the row of their own number */
	struct ffs_word_list rows; /* of the others */
	struct ffs_word_list
		values; /* a string's handle, or an address, or a code after a JSON number's type */
	bool beyond_i64, beyond_u64;
};

static enum ffs_type column_type(const struct column *column)
{
	switch (column->type) {
	case FFS_JSON:
		return !column->beyond_i64 ? FFS_I64 : !column->beyond_u64 ? FFS_U64 : FFS_F64;
	case FFS_FACET:
		return FFS_STR;
	case FFS_TIE_BREAKER:
		return FFS_I64;
	default:
		return column->type;
	}
}

static uint32_t find_column(struct ffs_column_builder *builder, const struct ffs_field *field,
			    struct ffs_bytes path, enum ffs_type type, struct ffs_error *err)
{
	struct ffs_buffer *key = &builder->key;
	key->len = 0;
	ffs_buffer_add_string(key, field->name);
	ffs_buffer_add_bytes(key, path);
	ffs_buffer_add_byte(key, 0);
	ffs_buffer_add_byte(key, (uint8_t)column_type(&(struct column){ .type = type }));
	uint32_t handle = ffs_buffer_ok(key, err)
				  ? ffs_keys_intern(&builder->columns, 0, ffs_buffer_bytes(key), err)
				  : 0;
	if (handle)
		((struct column *)ffs_keys_record(&builder->columns, handle))->type = type;
	return handle;
}

bool ffs_columns_init(struct ffs_column_builder *builder, const struct ffs_segment_style *style,
		      struct ffs_error *err)
{
	*builder = (struct ffs_column_builder){ .schema = style->schema,
						.json_dates_as_text = style->store.json_as_text };
	builder->fields = ffs_alloc(style->schema->count, sizeof(*builder->fields), err);
	if (!builder->fields || !ffs_keys_init(&builder->columns, sizeof(struct column), err) ||
	    !ffs_keys_init(&builder->strings, sizeof(uint32_t), err))
		return false;
	for (uint32_t id = 0; id < style->schema->count && ffs_ok(err); id++) {
		const struct ffs_field *field = &style->schema->fields[id];
		struct ffs_fast_field *state = &builder->fields[id];
		if (field->fast && field->type != FFS_JSON)
			state->column = find_column(builder, field, ffs_bytes_of(""), field->type, err);
		state->tokenizer =
			field->fast_tokenizer ? ffs_alloc(1, sizeof(*state->tokenizer), err) : NULL;
		if (state->tokenizer)
			ffs_tokens_open(state->tokenizer, &style->chains[id].column, FFS_TOKENS_PLAIN, err);
	}
	return ffs_ok(err);
}

void ffs_columns_free(struct ffs_column_builder *builder)
{
	for (uint32_t id = 0; builder->fields && id < builder->schema->count; id++) {
		if (builder->fields[id].tokenizer)
			ffs_tokens_free(builder->fields[id].tokenizer);
		free(builder->fields[id].tokenizer);
	}
	free(builder->fields);
	ffs_keys_free(&builder->columns);
	ffs_keys_free(&builder->strings);
	ffs_key_queue_free(&builder->queue);
	ffs_region_free(&builder->pool.memory);
	ffs_buffer_free(&builder->leaves.path);
	ffs_buffer_free(&builder->key);
}

uint64_t ffs_columns_memory(const struct ffs_column_builder *builder)
{
	uint64_t tokenizers = 0;
	for (uint32_t id = 0; id < builder->schema->count; id++)
		tokenizers += builder->fields[id].tokenizer ? builder->fields[id].tokenizer->memory : 0;
	/* The directory holds the names again, and a tie-breaker has a value for each document. */
	return tokenizers + 2 * ffs_keys_memory(&builder->columns) + ffs_keys_memory(&builder->strings) +
	       ffs_word_pool_bytes(&builder->pool) +
	       FFS_MAX(builder->largest_draft, (uint64_t)builder->doc * DRAFT_BYTES);
}

static void add_words(struct ffs_column_builder *builder, struct column *column, const void *words,
		      size_t size, struct ffs_error *err)
{
	for (size_t at = 0; at < size; at += sizeof(uint32_t))
		ffs_words_add(&builder->pool, &column->values, ffs_load_u32((const uint8_t *)words + at),
			      err);
}

static void add_row(struct ffs_column_builder *builder, struct column *column, struct ffs_error *err)
{
	if (column->in_step == column->count && column->count == builder->doc)
		column->in_step++;
	else
		ffs_words_add(&builder->pool, &column->rows, builder->doc, err);
	uint64_t draft = (uint64_t)++column->count * (column->type == FFS_IP ? IP_DRAFT_BYTES : DRAFT_BYTES);
	builder->largest_draft = FFS_MAX(builder->largest_draft, draft);
}

/* A string's group is the handle of its column. */
static void empty_queue(struct ffs_column_builder *builder, struct ffs_error *err)
{
	const struct ffs_key_queue *queue = &builder->queue;
	size_t count = ffs_key_queue_intern(&builder->queue, &builder->strings, err);
	for (size_t i = 0; i < count; i++) {
		struct column *column = ffs_keys_record(&builder->columns, queue->probes[i].entry.group);
		ffs_words_add(&builder->pool, &column->values, queue->handles[i], err);
	}
}

static void add_string(struct ffs_column_builder *builder, uint32_t handle, struct ffs_bytes text,
		       struct ffs_error *err)
{
	text.len = FFS_MIN(text.len, FFS_MAX_COLUMN_TEXT);
	ffs_key_queue_add(&builder->queue, &builder->strings, handle, text);
	if (ffs_key_queue_is_full(&builder->queue))
		empty_queue(builder, err);
	add_row(builder, ffs_keys_record(&builder->columns, handle), err);
}

static void add_scalar(struct ffs_column_builder *builder, struct column *column,
		       const struct ffs_value *value, struct ffs_error *err)
{
	if (column->type == FFS_JSON) {
		/* tantivy does not count i64's largest value as fitting when it comes as a u64. */
		column->beyond_i64 |=
			value->type == FFS_F64 || (value->type == FFS_U64 && value->code >= INT64_MAX);
		column->beyond_u64 |= value->type == FFS_F64 ||
				      (value->type == FFS_I64 && ffs_code_to_i64(value->code) < 0);
		ffs_words_add(&builder->pool, &column->values, value->type, err);
	}
	if (value->type == FFS_IP) {
		ffs_u128 number = ffs_ip_number(value);
		add_words(builder, column, &number, sizeof(number), err);
	} else {
		add_words(builder, column, &value->code, sizeof(value->code), err);
	}
	add_row(builder, column, err);
}

/* A JSON path gets its column with its first value, so text without tokens makes none. */
static void add_value(struct ffs_column_builder *builder, const struct ffs_field *field,
		      struct ffs_bytes path, struct ffs_value value, struct ffs_error *err)
{
	uint8_t spelled[FFS_PRINT_ROOM];
	if (value.type == FFS_DATE && field->type == FFS_JSON && builder->json_dates_as_text)
		value = (struct ffs_value){
			FFS_STR,
			.bytes = ffs_bytes_at(spelled, (size_t)(ffs_print_scalar(spelled, &value) - spelled))
		};
	struct ffs_tokens *tokenizer = value.type == FFS_STR ? builder->fields[field->id].tokenizer : NULL;
	if (tokenizer) {
		ffs_tokens_start(tokenizer, value.bytes);
		if (!ffs_tokens_next(tokenizer, err))
			return;
		value.bytes = tokenizer->token;
	}
	uint32_t handle = builder->fields[field->id].column;
	if (!handle)
		handle =
			find_column(builder, field, path, value.type <= FFS_F64 ? FFS_JSON : value.type, err);
	if (!handle)
		return;
	if (value.type == FFS_DATE && !path.len)
		value.code =
			ffs_cut_date(value.code, field->type == FFS_JSON ? FFS_SECOND : field->precision);
	if (ffs_type_is_text(value.type))
		add_string(builder, handle, value.bytes, err);
	else
		add_scalar(builder, ffs_keys_record(&builder->columns, handle), &value, err);
	while (tokenizer && ffs_tokens_next(tokenizer, err))
		add_string(builder, handle, tokenizer->token, err);
}

void ffs_columns_add(struct ffs_column_builder *builder, const struct ffs_item *items, size_t count,
		     struct ffs_error *err)
{
	struct ffs_json_leaves *leaves = &builder->leaves;
	for (const struct ffs_item *item = items; item < items + count;) {
		const struct ffs_field *field = &builder->schema->fields[item->field];
		if (!field->fast || field->type != FFS_JSON) {
			if (field->fast)
				add_value(builder, field, ffs_bytes_of(""), item->value, err);
			item++;
			continue;
		}
		ffs_json_leaves_start(leaves, field, item);
		for (const struct ffs_value *leaf; (leaf = ffs_json_leaves_next(leaves));)
			if (leaves->depth <= MAX_JSON_DEPTH && ffs_buffer_ok(&leaves->path, err))
				add_value(builder, field, ffs_buffer_bytes(&leaves->path), *leaf, err);
		item = leaves->next;
	}
	builder->doc++;
}

/* Also gives each string its ordinal. */
static void write_dictionary(struct ffs_column_builder *builder, uint32_t column,
			     const struct ffs_columnar_writer *writer)
{
	size_t count;
	const struct ffs_sorted_key *sorted = ffs_keys_of_group(&builder->strings, column, &count);
	struct ffs_sstable_writer table;
	ffs_sstable_writer_start(&table, writer->out, FFS_SSTABLE_KEYS_ONLY, writer->sstable_version);
	table.threads = builder->threads;
	for (uint32_t ordinal = 0; ordinal < count; ordinal++) {
		if (ordinal + LOOK_AHEAD < count)
			ffs_keys_prefetch(&builder->strings, sorted[ordinal + LOOK_AHEAD].handle);
		ffs_sstable_writer_add(&table, ffs_keys_key(&builder->strings, sorted[ordinal].handle), NULL);
		*(uint32_t *)ffs_keys_record(&builder->strings, sorted[ordinal].handle) = ordinal;
	}
	ffs_sstable_writer_end(&table);
}

static uint64_t next_code(struct ffs_word_reader *values)
{
	uint64_t low = ffs_words_next(values);
	return low | (uint64_t)ffs_words_next(values) << 32;
}

static uint64_t next_json_number(struct ffs_word_reader *values, enum ffs_type wanted)
{
	enum ffs_type type = ffs_words_next(values);
	return ffs_widen_number(next_code(values), type, wanted);
}

static void fill_draft(const struct ffs_column_builder *builder, const struct column *column,
		       struct ffs_column_draft *draft)
{
	struct ffs_word_reader rows = ffs_words_read(&builder->pool, &column->rows);
	struct ffs_word_reader values = ffs_words_read(&builder->pool, &column->values);
	for (uint32_t i = 0; i < column->count; i++) {
		draft->rows[i] = i < column->in_step ? i : ffs_words_next(&rows);
		if (ffs_type_is_text(column->type)) {
			draft->codes[i] =
				*(uint32_t *)ffs_keys_record(&builder->strings, ffs_words_next(&values));
		} else if (column->type == FFS_IP) {
			draft->ips[i] = next_code(&values);
			draft->ips[i] |= (ffs_u128)next_code(&values) << 64;
		} else {
			draft->codes[i] = column->type == FFS_JSON ? next_json_number(&values, draft->type)
								   : next_code(&values);
		}
	}
}

/* Consecutive numbers from a random start, all within 32 bits. */
static void fill_tie_breaker(struct ffs_column_draft *draft)
{
	int64_t start = INT32_MIN + (int64_t)arc4random_uniform(UINT32_MAX - (uint32_t)draft->count);
	for (uint32_t i = 0; i < draft->count; i++) {
		draft->rows[i] = i;
		draft->codes[i] = ffs_code_from_i64(start + i);
	}
}

static int compare_codes(const void *a, const void *b)
{
	return (ffs_load_u64(a) > ffs_load_u64(b)) - (ffs_load_u64(a) < ffs_load_u64(b));
}

static void sort_within_rows(struct ffs_column_draft *draft)
{
	for (size_t first = 0, end = 0; first < draft->count; first = end) {
		while (end < draft->count && draft->rows[end] == draft->rows[first])
			end++;
		qsort(draft->codes + first, end - first, sizeof(*draft->codes), compare_codes);
	}
}

static bool write_column(struct ffs_column_builder *builder, uint32_t handle,
			 struct ffs_columnar_writer *writer, struct ffs_region *scratch,
			 struct ffs_error *err)
{
	const struct column *column = ffs_keys_record(&builder->columns, handle);
	struct ffs_column_draft draft = { .type = column_type(column),
					  .tie_breaker = column->type == FFS_TIE_BREAKER };
	draft.count = draft.tie_breaker ? builder->doc : column->count;
	size_t value_bytes = draft.count * (draft.type == FFS_IP ? sizeof(*draft.ips) : sizeof(*draft.codes));
	if (!ffs_region_fit(scratch, value_bytes + draft.count * sizeof(*draft.rows), err))
		return false;
	draft.codes = scratch->data;
	draft.rows = (uint32_t *)scratch->data + value_bytes / sizeof(*draft.rows);
	if (ffs_type_is_text(draft.type))
		write_dictionary(builder, handle, writer);
	if (draft.tie_breaker)
		fill_tie_breaker(&draft);
	else
		fill_draft(builder, column, &draft);
	if (column->type == FFS_FACET)
		sort_within_rows(&draft);
	struct ffs_bytes key = ffs_keys_key(&builder->columns, handle);
	return ffs_columnar_write_column(writer, ffs_bytes_at(key.data, key.len - 2), &draft, err);
}

bool ffs_columns_write(struct ffs_column_builder *builder, const struct ffs_segment_files *files,
		       unsigned threads, struct ffs_error *err)
{
	struct ffs_sink out;
	empty_queue(builder, err);
	if (!ffs_ok(err) || !ffs_segment_file_create(files, FFS_FAST, &out, err))
		return false;
	ffs_keys_sort(&builder->columns, 1);
	builder->threads = threads;
	ffs_keys_sort(&builder->strings, threads);
	struct ffs_columnar_writer writer = { .out = &out,
					      .rows = builder->doc,
					      .version = files->style->columnar_version,
					      .sstable_version = files->style->sstable_version };
	struct ffs_region scratch = { 0 };
	size_t count;
	const struct ffs_sorted_key *sorted = ffs_keys_of_group(&builder->columns, 0, &count);
	for (size_t i = 0; i < count && ffs_ok(err); i++)
		write_column(builder, sorted[i].handle, &writer, &scratch, err);
	ffs_region_free(&scratch);
	ffs_columnar_writer_end(&writer);
	if (ffs_ok(err))
		ffs_footer_write(&out, files->style->dialect.release, err);
	ffs_sink_free(&out);
	return ffs_ok(err);
}
