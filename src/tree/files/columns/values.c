/* fast/<column>/values.csv and values.gv64 */
#include <stdlib.h>

#include "codec/group_varint.h"
#include "codec/simd/kernels.h"
#include "codec/text/date.h"
#include "tree/engine/selection.h"
#include "tree/files/files.h"
#include "tree/render/batch.h"
#include "tree/render/dictionaries.h"

/* A part's text then stays in its core's cache while it waits for its turn. */
#define DOCS_PER_PART 16384
#define WHOLE_DATE_LEN 20

/* One type's values in a window of documents, without those of deleted ones. */
struct feed {
	struct ffs_column_scan scan;
	size_t at;
	const uint8_t *alive;
};

/* Leaves a count of 0 only at the end. */
static bool refill(struct feed *feed, struct ffs_error *err)
{
	struct ffs_column_scan *scan = &feed->scan;
	size_t kept = 0;
	feed->at = 0;
	while (!kept && ffs_column_scan_next(scan, err) && scan->count && feed->alive) {
		struct ffs_bytes alive = ffs_bytes_at(feed->alive, ffs_div_ceil(scan->column->rows, 8));
		kept = scan->count = ffs_kernels()->keep_alive(scan->rows, scan->codes, scan->count, alive);
	}
	return ffs_ok(err);
}

/* How many documents give about `values` values. */
static uint32_t window_for(const struct ffs_column_set *set, uint64_t values)
{
	uint64_t stored = 1;
	for (size_t i = 0; i < set->count; i++)
		stored += set->columns[i]->values.count;
	uint64_t docs = values * (set->columns[0]->rows + UINT64_C(1)) / stored;
	return (uint32_t)FFS_MAX(FFS_MIN(docs, DOCS_PER_PART), 1);
}

/* Takes feed->scan's values from feed->at up to `end`. */
typedef void consume_fn(void *context, size_t type, const struct feed *feed, size_t end, struct ffs_out *out);

/* Gives the next window's values by document, and within a document by type. */
static void merge_window(const struct ffs_column_set *set, struct feed *feeds, struct ffs_run *run,
			 uint32_t window, consume_fn *consume, void *context, struct ffs_out *out)
{
	uint32_t end = run->first + FFS_MIN(window, run->end - run->first);
	/* A size does not depend on which document has a value, if all are shown and are equally wide. */
	bool codes_only = out->counting && !run->alive &&
			  ffs_digit_count(run->reader->first_doc + run->first) ==
				  ffs_digit_count(run->reader->first_doc + end);
	for (size_t i = 0; i < set->count; i++) {
		feeds[i].alive = run->alive;
		if (!ffs_column_scan_start(&feeds[i].scan, set->columns[i], run->first, end, out->err))
			return;
		feeds[i].scan.codes_only = codes_only;
		if (!refill(&feeds[i], out->err))
			return;
	}
	run->first = end;
	while (ffs_out_ok(out)) {
		uint64_t least = UINT64_MAX, second = UINT64_MAX;
		for (size_t i = 0; i < set->count; i++) {
			uint64_t order =
				feeds[i].scan.count
					? (uint64_t)feeds[i].scan.rows[feeds[i].at] * FFS_COLUMN_TYPES + i
					: UINT64_MAX;
			second = FFS_MIN(second, FFS_MAX(least, order));
			least = FFS_MIN(least, order);
		}
		if (least == UINT64_MAX)
			return;
		size_t type = least % FFS_COLUMN_TYPES;
		struct feed *feed = &feeds[type];
		size_t stop = second == UINT64_MAX ? feed->scan.count : feed->at + 1;
		while (stop < feed->scan.count &&
		       (uint64_t)feed->scan.rows[stop] * FFS_COLUMN_TYPES + type < second)
			stop++;
		consume(context, type, feed, stop, out);
		feed->at = stop;
		if (stop == feed->scan.count)
			refill(feed, out->err);
	}
}

struct printer {
	uint64_t first_doc;
	struct ffs_formatter formatters[FFS_COLUMN_TYPES];
	struct ffs_cells cells;
};

/* Every value is the least plus a multiple of the gcd, except under Linear. */
static bool has_whole_seconds(const struct ffs_values *values)
{
	return values->codec != FFS_LINEAR && values->gcd % FFS_NANOS_PER_SECOND == 0 &&
	       ffs_code_to_i64(values->min) % FFS_NANOS_PER_SECOND == 0;
}

/* The length of all the values' cells, where that is known without spelling them; else 0. */
static uint64_t length_of(const struct ffs_formatter *formatter, const uint64_t *codes, size_t count)
{
	const struct ffs_cell_table *table = formatter->quoted;
	if (table && table->shortest == table->longest)
		return count * table->longest;
	if (formatter->type == FFS_U64 || formatter->type == FFS_I64)
		return ffs_integers_length(formatter->type, codes, count);
	if (formatter->type == FFS_DATE && has_whole_seconds(&formatter->column->values))
		return count * (WHOLE_DATE_LEN + (formatter->style.spelling == FFS_JSONL ? 2 : 0));
	return 0;
}

static void print_values(void *context, size_t type, const struct feed *feed, size_t end, struct ffs_out *out)
{
	struct printer *printer = context;
	struct ffs_formatter *formatter = &printer->formatters[type];
	const uint64_t *codes = feed->scan.codes + feed->at;
	struct ffs_docs docs = { printer->first_doc, feed->scan.rows + feed->at, end - feed->at,
				 formatter->column->cardinality != FFS_MULTIVALUED };
	uint64_t length = out->counting ? length_of(formatter, codes, docs.count) : 0;
	if (length)
		ffs_out_count_rows(out, docs, length);
	else if (!(formatter->quoted && ffs_out_looked_up(out, docs, codes, formatter->quoted)) &&
		 ffs_formatter_spell(formatter, codes, docs.count, &printer->cells, out->err))
		ffs_out_cells(out, docs, &printer->cells);
}

/* Where types take turns, each one's batch is spelled whole, and the cells are collected for their rows. */
struct mixer {
	struct printer *printer;
	struct ffs_cells of_type[FFS_COLUMN_TYPES];
	uint32_t docs[FFS_BATCH];
	size_t count;
	struct ffs_buffer text;
};

static void print_mixed(struct mixer *mixer, struct ffs_out *out)
{
	struct ffs_cells *cells = &mixer->printer->cells;
	if (mixer->count && ffs_cells_in(cells, mixer->count, &mixer->text, out->err))
		ffs_out_cells(out, (struct ffs_docs){ mixer->printer->first_doc, mixer->docs, mixer->count },
			      cells);
	mixer->count = 0;
}

static void mix_values(void *context, size_t type, const struct feed *feed, size_t end, struct ffs_out *out)
{
	struct mixer *mixer = context;
	struct printer *printer = mixer->printer;
	struct ffs_cells *own = &mixer->of_type[type];
	if (!feed->at && !ffs_formatter_spell(&printer->formatters[type], feed->scan.codes, feed->scan.count,
					      own, out->err))
		return;
	for (size_t i = feed->at; i < end; i++) {
		if (!mixer->count)
			ffs_cells_begin(&mixer->text);
		ffs_cells_copy(&printer->cells, mixer->count, &mixer->text, own, i);
		mixer->docs[mixer->count] = feed->scan.rows[i];
		if (++mixer->count == FFS_BATCH)
			print_mixed(mixer, out);
	}
}

static void emit_mixed(const struct ffs_column_set *set, struct feed *feeds, struct ffs_run *run,
		       uint32_t window, struct printer *printer, struct ffs_out *out)
{
	/* Not zeroed: it is large, and most of it is never touched. */
	struct mixer *mixer = malloc(sizeof(*mixer));
	if (!mixer) {
		ffs_error_set(out->err, FFS_NOMEM, "out of memory");
		return;
	}
	mixer->printer = printer;
	mixer->count = 0;
	mixer->text = (struct ffs_buffer){ 0 };
	while (run->first < run->end && ffs_out_ok(out) && !ffs_out_pause(out)) {
		merge_window(set, feeds, run, window, mix_values, mixer, out);
		print_mixed(mixer, out);
	}
	ffs_buffer_free(&mixer->text);
	free(mixer);
}

static void emit_values(const struct ffs_text *text, struct ffs_run *run, struct ffs_out *out)
{
	struct ffs_column_set set;
	if (!ffs_node_columns(&text->node, run->index, &set, out->err) || !set.count)
		return;
	struct feed feeds[FFS_COLUMN_TYPES];
	struct printer printer;
	printer.first_doc = run->reader->first_doc;
	uint32_t widest = 32;
	for (size_t i = 0; i < set.count; i++) {
		struct ffs_formatter *formatter = &printer.formatters[i];
		ffs_formatter_init(formatter, set.columns[i],
				   ffs_shown_type(text->node.named->field, set.columns[i]->type),
				   text->frame.style);
		ffs_formatter_use_cache(formatter, text->state, (struct ffs_dictionary_key){ run->index, i },
					out);
		if (ffs_type_is_text(formatter->type))
			widest = FFS_MAX(widest, formatter->quoted ? formatter->quoted->longest : 1024);
	}
	uint32_t window = window_for(&set, (size_t)4 * FFS_BATCH * 32 / widest);
	if (set.count > 1)
		emit_mixed(&set, feeds, run, window, &printer, out);
	while (set.count == 1 && run->first < run->end && ffs_out_ok(out) && !ffs_out_pause(out))
		merge_window(&set, feeds, run, window, print_values, &printer, out);
	for (size_t i = 0; i < set.count; i++) {
		if (!out->counting && run->first == run->reader->segment->info.max_doc)
			ffs_formatter_leave(&printer.formatters[i], text->state);
		ffs_formatter_free(&printer.formatters[i]);
	}
}

static bool open_values(struct ffs_text *text, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	(void)cancel;
	ffs_cut_by_docs(text, DOCS_PER_PART);
	text->state = ffs_dictionaries_new(text->node.tree, err);
	return text->state != NULL;
}

static void produce_values(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	ffs_produce_runs(text, mark, out, emit_values);
}

static void close_values(struct ffs_text *text)
{
	ffs_dictionaries_free(text->state);
}

const struct ffs_file ffs_values_file = { FFS_TABLE, "doc,value", .open = open_values,
					  .produce = produce_values, .close = close_values };

static void encode_values(void *context, size_t type, const struct feed *feed, size_t end,
			  struct ffs_out *out)
{
	(void)type;
	for (size_t i = feed->at; i < end; i++) {
		uint64_t code = feed->scan.codes[i], number = code ^ FFS_SIGN_BIT;
		ffs_gv_write(context,
			     feed->scan.column->type == FFS_U64 ? code : (number << 1) ^ -(number >> 63),
			     out->text);
	}
}

struct gv64_resume {
	uint64_t segment;
	uint32_t doc;
	size_t waiting_count; /* of the unfinished group */
	uint64_t waiting[FFS_GV64_VALUES - 1];
};

/* One part, as groups run across documents and segments. */
static void produce_gv64(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	const struct ffs_searcher *searcher = text->node.searcher;
	struct gv64_resume *resume = FFS_RESUME(struct gv64_resume, mark);
	struct ffs_gv_writer writer = { .width = FFS_GV64, .count = resume->waiting_count };
	struct feed feeds[FFS_COLUMN_TYPES];
	memcpy(writer.waiting, resume->waiting, sizeof(resume->waiting));
	for (; resume->segment < searcher->count; resume->segment++, resume->doc = 0) {
		struct ffs_segment *segment = searcher->readers[resume->segment].segment;
		struct ffs_run run = { .reader = &searcher->readers[resume->segment],
				       .first = resume->doc,
				       .end = segment->info.max_doc };
		struct ffs_column_set set;
		if (!ffs_node_columns(&text->node, resume->segment, &set, out->err) ||
		    !ffs_shown_docs(&text->node, segment, &run.alive, out->err))
			return;
		while (set.count && run.first < run.end && ffs_out_ok(out) && !ffs_out_pause(out))
			merge_window(&set, feeds, &run, window_for(&set, FFS_BATCH), encode_values, &writer,
				     out);
		if (out->paused || !ffs_out_ok(out)) {
			resume->doc = run.first;
			resume->waiting_count = writer.count;
			memcpy(resume->waiting, writer.waiting, sizeof(resume->waiting));
			return;
		}
	}
	ffs_gv_finish(&writer, out->text);
}

const struct ffs_file ffs_values_gv64_file = { .produce = produce_gv64 };
