#include "ingest/formats/reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistr.h>

#include "codec/group_varint.h"
#include "codec/text/decimal.h"
#include "ingest/formats/csv.h"
#include "ingest/formats/file_name.h"
#include "ingest/formats/json_record.h"
#include "ingest/formats/lines.h"

#define SEPARATORS ",;\t|"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* A text with CR but no LF in this many bytes has CR for its line end. */
#define LINE_END_LOOKAHEAD (1 << 20)

/* All that reading a record changes. */
struct place {
	size_t at; /* in the window */
	uint64_t line, empty_rows, trimmed_cells;
	bool started, final;
	enum ffs_format format;
	uint8_t terminator;
	enum ffs_json_place json;
	size_t in_group;
};

struct ffs_reader {
	struct ffs_stream *stream;
	struct ffs_strings nulls;
	struct place place, before_end;
	struct ffs_csv csv;
	struct ffs_input_record record;
	struct ffs_buffer spare;
	uint64_t total_line; /* that of the last row, if it seems to sum the others up */
	struct ffs_bytes stem;
	struct ffs_buffer stem_type;
	const char *stem_types[2];
	uint8_t number[FFS_PRINT_ROOM];
};

static bool is_binary(enum ffs_format format)
{
	return format == FFS_FORMAT_GV32 || format == FFS_FORMAT_GV64;
}

static struct ffs_bytes rest_of(const struct ffs_scan *scan)
{
	return ffs_bytes_at(scan->at, (size_t)(scan->end - scan->at));
}

static bool holds(struct ffs_bytes text, int byte)
{
	return memchr(text.data, byte, text.len) != NULL;
}

static enum ffs_format format_by_content(enum ffs_format named, struct ffs_bytes line, struct ffs_scan *scan)
{
	uint8_t *spare = scan->spare;
	if (named == FFS_FORMAT_LOG)
		return ffs_json_whole_record(line, scan->record, &spare) ? FFS_FORMAT_JSON : FFS_FORMAT_TEXT;
	struct ffs_bytes second = ffs_trim(ffs_bytes_after(line, 1));
	if (line.data[0] == '{' ||
	    (line.data[0] == '[' && (!second.len || second.data[0] == '{' || second.data[0] == ']')))
		return FFS_FORMAT_JSON;
	for (const char *separator = SEPARATORS; named == FFS_FORMAT_PIPE && *separator; separator++)
		if (holds(line, *separator))
			return FFS_FORMAT_CSV;
	return FFS_FORMAT_UNKNOWN;
}

/* Settles the line end and the format from the first line. */
static enum ffs_step look_at_first_line(struct ffs_scan scan, struct place *place)
{
	struct ffs_bytes text = rest_of(&scan), line;
	if (!holds(text, '\n') && !scan.final && text.len < LINE_END_LOOKAHEAD)
		return FFS_STEP_MORE;
	const uint8_t *first_return = holds(text, '\n') ? NULL : memchr(text.data, '\r', text.len);
	place->terminator = first_return && first_return + 1 < scan.end ? '\r' : '\n';
	enum ffs_step step = ffs_next_line(&scan, place->terminator, &line);
	bool by_content = place->format == FFS_FORMAT_UNKNOWN || place->format == FFS_FORMAT_PIPE ||
			  place->format == FFS_FORMAT_LOG;
	if (step == FFS_STEP_MORE &&
	    (text.len < LINE_END_LOOKAHEAD || place->format == FFS_FORMAT_LOG || !ffs_trim(text).len))
		return step;
	if (step == FFS_STEP_END) {
		place->format = FFS_FORMAT_TEXT;
		return FFS_STEP_DONE;
	}
	/* An array on one line may be longer than any record. */
	if (step == FFS_STEP_MORE)
		line = text;
	scan.line = scan.record->line;
	if (line.len > 1 && (!line.data[0] || !line.data[1]))
		return ffs_scan_fail(&scan, FFS_INVALID,
				     "found NUL bytes, so this is not UTF-8 text; if it is UTF-16, say so "
				     "with --encoding or -o encoding=");
	if (by_content)
		place->format = format_by_content(place->format, ffs_trim(line), &scan);
	if (place->format == FFS_FORMAT_UNKNOWN)
		return ffs_scan_fail(&scan, FFS_INVALID,
				     "neither the name nor the start %s tells the format; set --format or -o "
				     "format= to " FFS_FORMAT_NAMES,
				     ffs_excerpt(line).text);
	return FFS_STEP_DONE;
}

static enum ffs_step start(struct ffs_reader *reader, struct ffs_scan *scan, struct place *place)
{
	if (is_binary(place->format))
		return FFS_STEP_DONE;
	if (ffs_bytes_start_with(rest_of(scan), ffs_bytes_of(BYTE_ORDER_MARK)))
		scan->at += strlen(BYTE_ORDER_MARK);
	reader->record.line = 1;
	enum ffs_step step = look_at_first_line(*scan, place);
	reader->record.tabular = place->format == FFS_FORMAT_CSV || place->format == FFS_FORMAT_TSV;
	if (step == FFS_STEP_DONE && reader->record.tabular)
		step = ffs_csv_start(scan, place->format == FFS_FORMAT_TSV ? "\t" : SEPARATORS, &reader->csv);
	reader->record.comma_separated = reader->record.tabular && reader->csv.separator == ',';
	return step;
}

static enum ffs_step next_varint(struct ffs_reader *reader, struct ffs_scan *scan, struct place *place)
{
	enum ffs_gv_width width = place->format == FFS_FORMAT_GV32 ? FFS_GV32 : FFS_GV64;
	struct ffs_bytes rest = rest_of(scan);
	uint64_t values[FFS_GV64_VALUES];
	size_t count;
	if (!ffs_gv_read(width, &rest, scan->final, values, ffs_gv_group_values(width), &count, scan->err))
		return FFS_STEP_FAILED;
	if (!count)
		return scan->final ? FFS_STEP_END : FFS_STEP_MORE;
	size_t len = (size_t)(ffs_print_u64(reader->number, values[place->in_group++]) - reader->number);
	if (place->in_group == count) {
		place->in_group = 0;
		scan->at = scan->end - rest.len;
	}
	scan->record->line = scan->line++;
	return ffs_scan_add(scan, reader->stem, width == FFS_GV32 ? FFS_NODE_NUMBER : FFS_NODE_ZIGZAG,
			    ffs_bytes_at(reader->number, len))
		       ? FFS_STEP_DONE
		       : FFS_STEP_FAILED;
}

static enum ffs_step next_record(struct ffs_reader *reader, struct ffs_scan *scan, struct place *place)
{
	if (place->format == FFS_FORMAT_JSON)
		return ffs_json_next_record(scan, &place->json);
	if (reader->record.tabular)
		return ffs_csv_next_record(scan, &reader->csv);
	if (is_binary(place->format))
		return next_varint(reader, scan, place);
	struct ffs_bytes line;
	enum ffs_step step = ffs_next_line(scan, place->terminator, &line);
	if (step != FFS_STEP_DONE)
		return step;
	if (place->format == FFS_FORMAT_COMBINED)
		return ffs_access_log_record(scan, line);
	return ffs_scan_add(scan, ffs_bytes_of("line"), FFS_NODE_STRING, line) ? step : FFS_STEP_FAILED;
}

static enum ffs_step refuse_size(struct ffs_scan *scan)
{
	return ffs_scan_fail(scan, FFS_LIMIT, "the record size is over the limit of %zu MiB",
			     FFS_MAX_RECORD_BYTES >> 20);
}

/* Parses the start of the input or a record from the window, and moves on only if it was whole. */
static enum ffs_step parse(struct ffs_reader *reader, struct ffs_error *err)
{
	struct place place = reader->place;
	struct ffs_bytes text = ffs_bytes_after(ffs_stream_window(reader->stream), place.at);
	struct ffs_scan from = { text.data,
				 text.data + text.len,
				 place.line,
				 place.final,
				 ffs_buffer_reserve(&reader->spare, text.len),
				 &reader->record,
				 err,
				 place.empty_rows,
				 place.trimmed_cells },
			scan = from;
	if (!ffs_buffer_ok(&reader->spare, err))
		return FFS_STEP_FAILED;
	reader->record.nodes.len = 0;
	enum ffs_step step =
		place.started ? next_record(reader, &scan, &place) : start(reader, &scan, &place);
	reader->record.size = step == FFS_STEP_MORE ? text.len : (size_t)(scan.at - text.data);
	if (step != FFS_STEP_FAILED && reader->record.size > FFS_MAX_RECORD_BYTES)
		return refuse_size(&from);
	if (step == FFS_STEP_DONE) {
		place.at += reader->record.size;
		place.line = scan.line;
		place.empty_rows = scan.empty_rows;
		place.trimmed_cells = scan.trimmed_cells;
		place.started = true;
		reader->place = place;
	}
	return step;
}

/* A fault of the stream lies just past the window. */
static void name_last_line(const struct ffs_reader *reader, struct ffs_error *err)
{
	struct ffs_bytes text = ffs_bytes_after(ffs_stream_window(reader->stream), reader->place.at);
	uint64_t line = reader->place.line;
	for (size_t i = 0; i < text.len; i++)
		line += text.data[i] == '\n' ||
			(text.data[i] == '\r' && (i + 1 == text.len || text.data[i + 1] != '\n'));
	if (!is_binary(reader->place.format))
		ffs_error_prefix(err, "line %" PRIu64, line);
}

static void blank_nulls(struct ffs_reader *reader)
{
	struct ffs_input_node *nodes = FFS_ITEMS(&reader->record.nodes, struct ffs_input_node);
	for (size_t i = 0; i < ffs_record_count(&reader->record); i += nodes[i].span)
		for (size_t j = 0; nodes[i].kind < FFS_NODE_ARRAY && j < reader->nulls.count; j++)
			if (ffs_bytes_equal(nodes[i].text, ffs_bytes_of(reader->nulls.items[j])))
				nodes[i].kind = FFS_NODE_NULL;
}

static bool is_total(const struct ffs_input_record *row)
{
	struct ffs_bytes label = ffs_record_begin(row)->text;
	return ffs_equal_ignoring_case(label, "total") || ffs_equal_ignoring_case(label, "totals") ||
	       ffs_equal_ignoring_case(label, "grand total");
}

enum ffs_step ffs_reader_next(struct ffs_reader *reader, uint64_t size,
			      const struct ffs_input_record **record, struct ffs_error *err)
{
	*record = &reader->record;
	for (;;) {
		bool started = reader->place.started;
		enum ffs_step step = parse(reader, err);
		if (step == FFS_STEP_DONE && !started)
			continue;
		if (step == FFS_STEP_DONE && reader->nulls.count)
			blank_nulls(reader);
		if (step == FFS_STEP_DONE && reader->record.tabular)
			reader->total_line = is_total(&reader->record) ? reader->record.line : 0;
		if (step != FFS_STEP_MORE)
			return step;
		bool grew = ffs_stream_slide(reader->stream, reader->place.at, size, err);
		reader->place.at = 0;
		if (!ffs_ok(err)) {
			name_last_line(reader, err);
			return FFS_STEP_FAILED;
		}
		if (!grew)
			return FFS_STEP_MORE;
	}
}

bool ffs_reader_end(struct ffs_reader *reader, struct ffs_error *err)
{
	reader->before_end = reader->place;
	reader->place.final = true;
	if (!ffs_stream_may_end(reader->stream, err))
		name_last_line(reader, err);
	return ffs_ok(err);
}

void ffs_reader_resume(struct ffs_reader *reader)
{
	reader->place = reader->before_end;
}

const char *const *ffs_reader_types(const struct ffs_reader *reader)
{
	static const char *const text[] = { "line=text", NULL };
	if (is_binary(reader->place.format))
		return reader->stem_types;
	if (reader->place.format == FFS_FORMAT_COMBINED)
		return ffs_access_log_types;
	return reader->place.format == FFS_FORMAT_TEXT ? text : text + 1;
}

uint64_t ffs_reader_offset(const struct ffs_reader *reader)
{
	return ffs_stream_offset(reader->stream);
}

void ffs_reader_digest(const struct ffs_reader *reader, char digest[FFS_DIGEST_SIZE])
{
	ffs_stream_digest(reader->stream, digest, FFS_DIGEST_SIZE);
}

void ffs_reader_notes(const struct ffs_reader *reader, struct ffs_buffer *notes)
{
	if (reader->record.tabular && reader->csv.title_lines)
		ffs_buffer_printf(notes, "skipped a title above the header, up to line %" PRIu64 "\n",
				  reader->csv.title_lines);
	if (reader->record.tabular && reader->csv.doubtful)
		ffs_buffer_add_string(notes,
				      "the first row was taken as the header, though it holds values\n");
	if (reader->total_line)
		ffs_buffer_printf(notes, "line %" PRIu64 " looks like a total, and was taken as a row\n",
				  reader->total_line);
	if (reader->place.empty_rows)
		ffs_buffer_printf(notes, "empty rows skipped: %" PRIu64 "\n", reader->place.empty_rows);
	if (reader->place.trimmed_cells)
		ffs_buffer_printf(notes,
				  "cells trimmed of the spaces around them, which quotes would keep: %" PRIu64
				  "\n",
				  reader->place.trimmed_cells);
}

struct ffs_reader *ffs_reader_open(const struct ffs_input *input, const struct ffs_ingest_options *options,
				   struct ffs_error *err)
{
	struct ffs_reader *reader = ffs_alloc(1, sizeof(*reader), err);
	if (!reader)
		return NULL;
	struct ffs_file_name name = ffs_file_name_read(input->name);
	enum ffs_format format = options->format ? ffs_format_named(options->format) : name.format;
	if (format == FFS_FORMAT_UNKNOWN && input->piped)
		format = FFS_FORMAT_PIPE;
	reader->place = (struct place){ .line = 1, .format = format };
	reader->nulls = options->nulls;
	reader->stem = (input->piped && name.format == FFS_FORMAT_UNKNOWN) || !name.stem.len
			       ? ffs_bytes_of("value")
			       : name.stem;
	ffs_buffer_add_bytes(&reader->stem_type, reader->stem);
	ffs_buffer_add_string(&reader->stem_type, "=u64");
	reader->stem_types[0] = ffs_buffer_string(&reader->stem_type);
	/* Any bytes can begin a stream of varints, so there only the name tells of compression. */
	struct ffs_stream_options stream = { is_binary(format) ? name.compression : FFS_COMPRESSION_SNIFFED,
					     is_binary(format), options->encoding };
	if (stream.binary && u8_check(reader->stem.data, reader->stem.len))
		ffs_error_set(err, FFS_INVALID, "the file's name, which names the column, is not UTF-8");
	if (ffs_buffer_ok(&reader->stem_type, err) && ffs_ok(err))
		reader->stream = ffs_stream_open(input->fd, &stream, err);
	if (reader->stream)
		return reader;
	ffs_reader_close(reader);
	return NULL;
}

void ffs_reader_close(struct ffs_reader *reader)
{
	if (!reader)
		return;
	ffs_stream_close(reader->stream);
	ffs_csv_free(&reader->csv);
	ffs_buffer_free(&reader->record.nodes);
	ffs_buffer_free(&reader->spare);
	ffs_buffer_free(&reader->stem_type);
	free(reader);
}
