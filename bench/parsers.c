/*
 * Reads every value of a file, unescaped and typed, and prints the least seconds that took and some totals.
 * usage: parsers FILE.jsonl | parsers FILE.csv NAME=TYPE...
 */
#include <fcntl.h>
#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "../tests/unit/check.h"
#include "codec/simd/kernels.h"
#include "ingest/formats/json_file.h"
#include "ingest/formats/reader.h"
#include "ingest/schema/cells/number.h"
#include "ingest/schema/converter.h"
#include "io/mapping.h"

#define ROUNDS 5
#define MAX_COLUMNS 16
/* As much as an ingest holds at a time. */
#define WINDOW_BYTES ((size_t)128 << 10)

struct totals {
	uint64_t text_bytes, integers;
	double largest_float;
	int64_t latest_date;
};

static inline void add_value(struct totals *totals, const struct ffs_value *value)
{
	if (value->type == FFS_STR)
		totals->text_bytes += value->bytes.len;
	else if (value->type == FFS_I64)
		totals->integers += (uint64_t)ffs_code_to_i64(value->code);
	else if (value->type == FFS_F64)
		totals->largest_float = FFS_MAX(totals->largest_float, ffs_code_to_f64(value->code));
	else
		totals->latest_date = FFS_MAX(totals->latest_date, ffs_code_to_i64(value->code));
}

static void add_json_record(struct totals *totals, const struct ffs_input_record *record)
{
	const struct ffs_input_node *nodes = ffs_record_begin(record),
				    *end = nodes + ffs_record_count(record);
	for (const struct ffs_input_node *node = nodes; node < end; node++) {
		struct ffs_value value;
		totals->text_bytes += node->key.len + (node->kind == FFS_NODE_STRING ? node->text.len : 0);
		if (node->kind == FFS_NODE_NUMBER) {
			CHECK(ffs_json_number_read(node->text, &value, &(bool){ false }));
			add_value(totals, &value);
		}
	}
}

/* From memory, as simdjson reads it. */
static struct totals read_json(struct ffs_bytes text)
{
	static uint8_t spare[2 * WINDOW_BYTES];
	struct ffs_error err = { 0 };
	struct ffs_input_record record = { 0 };
	struct ffs_json_place place = { 0 };
	struct totals totals = { 0 };
	while (text.len) {
		const uint8_t *last = memrchr(text.data, '\n', FFS_MIN(text.len, WINDOW_BYTES));
		CHECK(last);
		struct ffs_bytes window = ffs_bytes_at(text.data, (size_t)(last + 1 - text.data));
		struct ffs_scan scan = { window.data, last + 1, 1, true, spare, &record, &err };
		CHECK(ffs_kernels()->is_utf8(window));
		for (; ffs_json_next_record(&scan, NULL, &place) == FFS_STEP_DONE; scan.spare = spare)
			add_json_record(&totals, &record);
		CHECK(ffs_ok(&err));
		text = ffs_bytes_after(text, window.len);
	}
	ffs_buffer_free(&record.nodes);
	return totals;
}

/* From the file, as DuckDB reads it. */
static struct totals read_csv(const char *path, char *const *types, size_t count)
{
	struct ffs_error err = { 0 };
	struct ffs_converter converters[MAX_COLUMNS] = { 0 };
	struct ffs_buffer scratch = { 0 };
	struct totals totals = { 0 };
	CHECK(count <= MAX_COLUMNS);
	for (size_t i = 0; i < count; i++)
		CHECK(ffs_column_type_parse(types[i], &(struct ffs_bytes){ 0 }, &converters[i].as, &err));
	const struct ffs_input input = { path, open(path, O_RDONLY | O_CLOEXEC) };
	const struct ffs_ingest_options options = { 0 };
	struct ffs_reader *reader = ffs_reader_open(&input, &options, &err);
	uint64_t size = (uint64_t)lseek(input.fd, 0, SEEK_END);
	const struct ffs_input_record *record;
	CHECK(reader && ffs_reader_end(reader, &err));
	while (ffs_reader_next(reader, size, &record, &err) == FFS_STEP_DONE) {
		CHECK(ffs_record_count(record) == count);
		for (size_t i = 0; i < count; i++) {
			struct ffs_value value;
			CHECK(ffs_converter_read(&converters[i], record, ffs_record_begin(record) + i,
						 &scratch, &value));
			add_value(&totals, &value);
		}
	}
	CHECK(ffs_ok(&err));
	ffs_reader_close(reader);
	ffs_buffer_free(&scratch);
	close(input.fd);
	return totals;
}

int main(int count, char **arguments)
{
	struct ffs_buffer text = { 0 };
	struct totals totals;
	double best = 1e9;
	CHECK(count > 2 || (count == 2 && ffs_read_file(AT_FDCWD, arguments[1], SIZE_MAX, &text, NULL,
							&(struct ffs_error){ 0 })));
	for (size_t round = 0; round < ROUNDS; round++) {
		clock_t start = clock();
		totals = count > 2 ? read_csv(arguments[1], arguments + 2, (size_t)count - 2)
				   : read_json(ffs_buffer_bytes(&text));
		double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
		best = FFS_MIN(best, seconds);
	}
	printf("%.6f %" PRIu64 " %" PRId64 " %.17g %" PRId64 "\n", best, totals.text_bytes,
	       (int64_t)totals.integers, totals.largest_float, totals.latest_date / 1000);
	ffs_buffer_free(&text);
	return 0;
}
