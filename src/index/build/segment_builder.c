/* Batches documents for the three lanes, and keeps count of their memory. */
#include "index/build/segment_builder.h"

#include <stdlib.h>

#include "format/container/footer_writer.h"
#include "format/store/document_writer.h"
#include "index/build/column_builder.h"
#include "index/build/inverter.h"
#include "index/build/pipeline.h"

#define BATCHES 32
#define SMALLEST_BATCH (4U << 10)
#define LARGEST_BATCH (128U << 10)
/* Left for the program itself, the reading of the input and the buffers of files. */
#define RESERVE (24U << 20)
/* Keeps every count and handle within 32 bits. */
#define LARGEST_BUDGET (UINT64_C(4) << 30)

enum lane { INVERTING, COLUMNS, STORING };

struct batch {
	struct ffs_buffer items, text;
	struct ffs_buffer counts; /* a size_t of items for each document */
	uint64_t weight;
	bool last; /* the lanes write their files after it */
	/* As each lane left it. */
	uint64_t memory[FFS_LANES];
	bool failed[FFS_LANES];
};

struct ffs_segment_builder {
	struct ffs_segment_files files;
	uint64_t budget, batch_weight;
	unsigned threads;
	struct ffs_pipeline pipeline;
	struct batch batches[BATCHES];
	uint64_t filling;           /* the number of the open batch */
	uint64_t settled;           /* so many batches are through all lanes */
	uint64_t memory, in_flight; /* taken by those; the weight of the others */
	bool failed;

	/* Each lane has cache lines of its own. */
	_Alignas(64) struct ffs_error errors[FFS_LANES];
	_Alignas(64) struct ffs_inverter inverter;
	_Alignas(64) struct ffs_column_builder columns;
	_Alignas(64) struct ffs_store_writer store;
};

static void add_to_lane(struct ffs_segment_builder *b, enum lane lane, const struct ffs_item *items,
			size_t count)
{
	if (lane == INVERTING) {
		ffs_inverter_add(&b->inverter, items, count, &b->errors[lane]);
	} else if (lane == COLUMNS) {
		ffs_columns_add(&b->columns, items, count, &b->errors[lane]);
	} else {
		ffs_document_write(&b->store.block, b->files.style->schema, items, count, &b->store.settings);
		ffs_store_end_document(&b->store);
		ffs_sink_ok(&b->store.out, &b->errors[lane]);
	}
}

static uint64_t lane_memory(const struct ffs_segment_builder *b, enum lane lane)
{
	if (lane == STORING)
		return 2 * (b->store.block.capacity + b->store.checkpoints.capacity);
	return lane == INVERTING ? ffs_inverter_memory(&b->inverter) : ffs_columns_memory(&b->columns);
}

static void write_lane(struct ffs_segment_builder *b, enum lane lane)
{
	struct ffs_error *err = &b->errors[lane];
	if (lane == INVERTING) {
		ffs_inverter_sort(&b->inverter, b->threads, err);
		ffs_inverter_write(&b->inverter, &b->files, b->threads, err);
	} else if (lane == COLUMNS) {
		ffs_columns_write(&b->columns, &b->files, b->threads, err);
	} else {
		ffs_store_writer_end(&b->store);
		ffs_footer_write(&b->store.out, b->files.style->dialect.release, err);
	}
}

static void run_lane(void *context, unsigned lane, uint64_t number)
{
	struct ffs_segment_builder *b = context;
	struct batch *batch = &b->batches[number % BATCHES];
	const struct ffs_item *items = FFS_ITEMS(&batch->items, struct ffs_item);
	const size_t *counts = FFS_ITEMS(&batch->counts, size_t);
	for (size_t i = 0; i < FFS_ITEM_COUNT(&batch->counts, size_t) && ffs_ok(&b->errors[lane]); i++) {
		add_to_lane(b, lane, items, counts[i]);
		items += counts[i];
	}
	if (batch->last && ffs_ok(&b->errors[lane]))
		write_lane(b, lane);
	batch->memory[lane] = lane_memory(b, lane);
	batch->failed[lane] = !ffs_ok(&b->errors[lane]);
}

static void free_batch(struct batch *batch)
{
	ffs_buffer_free(&batch->items);
	ffs_buffer_free(&batch->text);
	ffs_buffer_free(&batch->counts);
}

/* Memory is only read off finished batches, so segments are cut at the same rows however threads run. */
static void settle(struct ffs_segment_builder *b, uint64_t batches)
{
	ffs_pipeline_wait(&b->pipeline, batches);
	for (; b->settled < batches; b->settled++) {
		struct batch *batch = &b->batches[b->settled % BATCHES];
		b->in_flight -= batch->weight;
		b->memory = 0;
		for (enum lane lane = 0; lane < FFS_LANES; lane++) {
			b->memory += batch->memory[lane];
			b->failed |= batch->failed[lane];
		}
		if (batch->weight > b->batch_weight)
			free_batch(batch);
		batch->weight = batch->items.len = batch->text.len = batch->counts.len = 0;
	}
}

static void submit(struct ffs_segment_builder *b)
{
	ffs_pipeline_submit(&b->pipeline);
	if (++b->filling - b->settled == BATCHES)
		settle(b, b->settled + 1);
}

static bool report(struct ffs_segment_builder *b, struct ffs_error *err)
{
	settle(b, b->filling);
	for (enum lane lane = 0; lane < FFS_LANES; lane++)
		ffs_error_merge(err, &b->errors[lane]);
	return ffs_ok(err);
}

struct ffs_segment_builder *ffs_builder_open(const struct ffs_segment_files *files,
					     const struct ffs_writer_options *options, struct ffs_error *err)
{
	struct ffs_segment_builder *b = aligned_alloc(_Alignof(struct ffs_segment_builder), sizeof(*b));
	if (!b) {
		ffs_error_set(err, FFS_NOMEM, "out of memory");
		return NULL;
	}
	*b = (struct ffs_segment_builder){ .files = *files,
					   .threads = options->threads,
					   .store.settings = files->style->store };
	b->budget = FFS_MIN(options->memory - FFS_MIN(options->memory / 2, RESERVE), LARGEST_BUDGET);
	b->batch_weight =
		FFS_MIN(FFS_MAX(b->budget / 4 / BATCHES / FFS_GROWTH, SMALLEST_BATCH), LARGEST_BATCH);
	ffs_pipeline_start(&b->pipeline, options->threads, run_lane, b);
	if (ffs_inverter_init(&b->inverter, files->style, err) &&
	    ffs_columns_init(&b->columns, files->style, err) &&
	    ffs_segment_file_create(files, FFS_STORE, &b->store.out, err))
		return b;
	ffs_builder_free(b);
	return NULL;
}

bool ffs_builder_has_room(struct ffs_segment_builder *builder, struct ffs_document_size size)
{
	while (builder->memory + (builder->in_flight + size.weight) * FFS_GROWTH > builder->budget) {
		if (builder->settled == builder->filling)
			return !builder->files.info.max_doc;
		settle(builder, builder->settled + 1);
	}
	return true;
}

static struct ffs_bytes keep(uint8_t **room, struct ffs_bytes bytes)
{
	struct ffs_bytes kept = ffs_bytes_at(*room, bytes.len);
	if (bytes.len)
		*room = mempcpy(*room, bytes.data, bytes.len);
	return kept;
}

bool ffs_builder_add(struct ffs_segment_builder *builder, const struct ffs_item *items, size_t count,
		     struct ffs_document_size size, struct ffs_error *err)
{
	struct batch *batch = &builder->batches[builder->filling % BATCHES];
	if (batch->weight && batch->weight + size.weight > builder->batch_weight) {
		submit(builder);
		batch = &builder->batches[builder->filling % BATCHES];
	}
	if (builder->failed)
		return report(builder, err);
	/* Items point into `text`, so it gets all its room at once. */
	if (!batch->weight)
		ffs_buffer_reserve(&batch->text, FFS_MAX(size.text, builder->batch_weight));
	struct ffs_item *copies = (void *)ffs_buffer_reserve(&batch->items, count * sizeof(*items));
	if (!copies || batch->text.failed || !ffs_buffer_reserve(&batch->counts, sizeof(count)))
		return ffs_fail_nomem(err);
	uint8_t *room = batch->text.data + batch->text.len;
	for (size_t i = 0; i < count; i++) {
		copies[i] = items[i];
		copies[i].key = keep(&room, items[i].key);
		if (ffs_type_is_text(items[i].value.type))
			copies[i].value.bytes = keep(&room, items[i].value.bytes);
	}
	batch->text.len = (size_t)(room - batch->text.data);
	batch->items.len += count * sizeof(*items);
	ffs_buffer_add(&batch->counts, &count, sizeof(count));
	batch->weight += size.weight;
	builder->in_flight += size.weight;
	builder->files.info.max_doc++;
	return true;
}

bool ffs_builder_finish(struct ffs_segment_builder *builder, struct ffs_segment_meta *info,
			struct ffs_error *err)
{
	builder->batches[builder->filling % BATCHES].last = true;
	submit(builder);
	*info = builder->files.info;
	return report(builder, err);
}

void ffs_builder_free(struct ffs_segment_builder *builder)
{
	if (!builder)
		return;
	ffs_pipeline_stop(&builder->pipeline);
	for (size_t i = 0; i < BATCHES; i++)
		free_batch(&builder->batches[i]);
	ffs_inverter_free(&builder->inverter);
	ffs_columns_free(&builder->columns);
	ffs_store_writer_free(&builder->store);
	free(builder);
}
