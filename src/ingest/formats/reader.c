/* From bytes to records: slides a window over the input, and has the format's parser take each record from
 * it. */
#include "ingest/formats/reader.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistr.h>

#include "codec/group_varint.h"
#include "ingest/formats/csv.h"
#include "ingest/formats/detect.h"
#include "ingest/formats/json_file.h"
#include "ingest/formats/logs/line_pattern.h"
#include "ingest/formats/stream.h"

/* All that reading a record changes. */
struct place {
	size_t at; /* in the window */
	uint64_t line, records;
	uint64_t total_line; /* that of the last row, if it seems to sum the others up */
	struct ffs_tally tally;
	bool started;
	struct ffs_detection found;
	struct ffs_json_place json;
	size_t in_group;
};

struct ffs_reader {
	const struct ffs_ingest_options *options;
	struct ffs_stream *stream;
	struct place place, before_end;
	struct ffs_csv csv;
	struct ffs_log log;
	struct ffs_input_record record;
	struct ffs_buffer spare;
	struct ffs_buffer wrapper_note; /* in case the first record is the only one */
	struct ffs_bytes stem;
	struct ffs_buffer stem_type;
	const char *stem_types[2];
	uint8_t number[FFS_PRINT_ROOM];
};

static bool is_binary(enum ffs_format format)
{
	return format == FFS_FORMAT_GV32 || format == FFS_FORMAT_GV64;
}

static bool is_table(enum ffs_format format)
{
	return format >= FFS_FORMAT_CSV && format <= FFS_FORMAT_TSV_ESCAPED;
}

static enum ffs_step skip_line(struct ffs_scan *scan)
{
	if (scan->at == scan->end && scan->final)
		return FFS_STEP_END;
	while (scan->at < scan->end && *scan->at != '\n' && *scan->at != '\r')
		scan->at++;
	if (scan->at == scan->end)
		return scan->final ? FFS_STEP_DONE : FFS_STEP_MORE;
	return ffs_scan_line_end(scan);
}

/* The name of the file in a zip counts where the zip's own says nothing. */
static enum ffs_format named_format(const struct ffs_reader *reader, enum ffs_format outer)
{
	const char *name = ffs_stream_inner_name(reader->stream);
	enum ffs_format inner = name ? ffs_file_name_read(name).format : FFS_FORMAT_UNKNOWN;
	return outer <= FFS_FORMAT_PIPE && inner != FFS_FORMAT_UNKNOWN && !is_binary(inner) ? inner : outer;
}

static enum ffs_step start_text(struct ffs_reader *reader, struct ffs_scan *scan, struct place *place)
{
	struct ffs_input_record *record = &reader->record;
	if (ffs_bytes_start_with(ffs_scan_rest(scan), ffs_bytes_of(FFS_BYTE_ORDER_MARK)))
		scan->at += strlen(FFS_BYTE_ORDER_MARK);
	place->found.format = named_format(reader, place->found.format);
	enum ffs_step step = ffs_detect(*scan, reader->options, &reader->log, &place->found);
	if (step != FFS_STEP_DONE)
		return step;
	enum ffs_format format = reader->log.format = place->found.format;
	if (format >= FFS_FORMAT_TEXT)
		ffs_log_start(&reader->log, record);
	if (is_table(format)) {
		step = ffs_csv_start(scan, format, reader->options->columns, &reader->csv);
		record->tabular = true;
		record->comma_separated = reader->csv.dialect.separator == ',';
		record->semicolon_separated = reader->csv.dialect.separator == ';';
	}
	return step;
}

/* Moves over one of the lines to skip, or else settles the format and moves over its header. */
static enum ffs_step start(struct ffs_reader *reader, struct ffs_scan *scan, struct place *place)
{
	bool binary = is_binary(place->found.format);
	enum ffs_step step = FFS_STEP_DONE;
	reader->record = (struct ffs_input_record){ .nodes = reader->record.nodes,
						    .text.data = scan->at,
						    .types = reader->stem_types + !binary };
	place->started = binary || scan->line > reader->options->skip;
	if (!binary)
		step = place->started ? start_text(reader, scan, place) : skip_line(scan);
	return step == FFS_STEP_DONE ? FFS_STEP_PASSED : step;
}

static enum ffs_step next_varint(struct ffs_reader *reader, struct ffs_scan *scan, struct place *place)
{
	enum ffs_gv_width width = place->found.format == FFS_FORMAT_GV32 ? FFS_GV32 : FFS_GV64;
	struct ffs_bytes rest = ffs_scan_rest(scan);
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
	scan->line++;
	return ffs_scan_add(scan, reader->stem, width == FFS_GV32 ? FFS_NODE_NUMBER : FFS_NODE_ZIGZAG,
			    ffs_bytes_at(reader->number, len))
		       ? FFS_STEP_DONE
		       : FFS_STEP_FAILED;
}

static enum ffs_step next_record(struct ffs_reader *reader, struct ffs_scan *scan, struct place *place)
{
	if (place->found.format == FFS_FORMAT_JSON)
		return ffs_json_next_record(scan, reader->options->records, &place->json);
	if (reader->record.tabular)
		return ffs_csv_next_record(scan, &reader->csv);
	if (is_binary(place->found.format))
		return next_varint(reader, scan, place);
	return ffs_log_next_record(&reader->log, scan);
}

/* A program that logs JSON still prints its crashes as text. */
static enum ffs_step keep_as_line(struct ffs_scan *scan)
{
	struct ffs_input_record *record = scan->record;
	struct ffs_bytes line = ffs_bytes_at(record->text.data, (size_t)(scan->at - record->text.data));
	ffs_error_clear(scan->err);
	ffs_count_unmatched(scan);
	record->nodes.len = 0;
	return ffs_scan_add(scan, ffs_bytes_of("line"), FFS_NODE_STRING, ffs_without_line_end(line))
		       ? FFS_STEP_DONE
		       : FFS_STEP_FAILED;
}

/* After a record failed to parse, moves to the line on which the next can be expected. */
static enum ffs_step step_over(struct ffs_reader *reader, struct ffs_scan *scan)
{
	bool json = reader->place.found.format == FFS_FORMAT_JSON;
	bool skips = reader->options->skip_bad > 0;
	if (!(skips || reader->place.found.json_log) || scan->err->status != FFS_INVALID ||
	    !reader->place.started ||
	    (json ? reader->options->records || reader->place.json.state != FFS_JSON_OUTSIDE
		  : !reader->record.tabular))
		return FFS_STEP_FAILED;
	scan->at = reader->record.text.data;
	scan->line = reader->record.line;
	enum ffs_step step = skip_line(scan);
	while (json && step == FFS_STEP_DONE && (scan->at == scan->end || ffs_json_continues(*scan->at)))
		step = skip_line(scan);
	if (step != FFS_STEP_MORE)
		return skips ? FFS_STEP_BAD : keep_as_line(scan);
	ffs_error_clear(scan->err);
	return step;
}

/* With bad records allowed, the window is not checked as a whole. */
static enum ffs_step check_encoding(const struct ffs_reader *reader, struct ffs_scan *scan,
				    enum ffs_step step)
{
	const struct ffs_input_record *record = &reader->record;
	const char *encoding = reader->options->encoding;
	const uint8_t *bad = u8_check(record->text.data, record->text.len);
	if (!bad)
		return step;
	if (encoding)
		ffs_error_set(scan->err, FFS_INVALID, "line %" PRIu64 ": a byte is not valid %s",
			      record->line, encoding);
	else
		ffs_error_set(scan->err, FFS_INVALID,
			      "line %" PRIu64
			      ": the byte 0x%02x is not valid UTF-8 here; --encoding names another encoding",
			      record->line, *bad);
	return step == FFS_STEP_DONE ? FFS_STEP_BAD : FFS_STEP_FAILED;
}

/* As where files were joined with cat. */
static enum ffs_step check_not_header(const struct ffs_reader *reader, struct ffs_error *err)
{
	const struct ffs_input_record *row = &reader->record;
	for (size_t i = 0; i < FFS_MAX(reader->csv.named, 1); i++)
		if (!ffs_bytes_equal(ffs_record_begin(row)[i].text, ffs_record_begin(row)[i].key))
			return FFS_STEP_DONE;
	ffs_error_set(err, FFS_INVALID, "line %" PRIu64 ": the row repeats the header", row->line);
	return FFS_STEP_BAD;
}

static enum ffs_step refuse_size(struct ffs_scan *scan, uint64_t line)
{
	scan->line = line;
	ffs_error_clear(scan->err);
	return ffs_scan_fail(scan, FFS_LIMIT, "the record size is over the limit of %zu MiB",
			     FFS_MAX_RECORD_BYTES >> 20);
}

/* Parses the next thing in the window, and moves on only if it was whole. */
static enum ffs_step parse(struct ffs_reader *reader, struct ffs_error *err)
{
	struct place place = reader->place;
	struct ffs_input_record *record = &reader->record;
	struct ffs_bytes text = ffs_bytes_after(ffs_stream_window(reader->stream), place.at);
	struct ffs_scan scan = { text.data,
				 text.data + text.len,
				 place.line,
				 ffs_stream_is_exhausted(reader->stream),
				 ffs_buffer_reserve(&reader->spare, 2 * text.len),
				 record,
				 err,
				 place.tally };
	if (!ffs_buffer_ok(&reader->spare, err))
		return FFS_STEP_FAILED;
	ffs_scan_start_record(&scan);
	enum ffs_step step =
		place.started ? next_record(reader, &scan, &place) : start(reader, &scan, &place);
	if (!ffs_buffer_ok(&record->nodes, err))
		return FFS_STEP_FAILED;
	if (step == FFS_STEP_FAILED)
		step = step_over(reader, &scan);
	size_t size = step == FFS_STEP_MORE ? text.len : (size_t)(scan.at - text.data);
	if (step != FFS_STEP_FAILED && size > FFS_MAX_RECORD_BYTES)
		return refuse_size(&scan, place.line);
	if (step == FFS_STEP_MORE || step == FFS_STEP_END || step == FFS_STEP_FAILED)
		return step;
	record->text.len = scan.at > record->text.data ? (size_t)(scan.at - record->text.data) : 0;
	if (reader->options->skip_bad && step != FFS_STEP_BAD && place.started &&
	    !is_binary(place.found.format))
		step = check_encoding(reader, &scan, step);
	if (reader->options->skip_bad && step == FFS_STEP_DONE && record->tabular)
		step = check_not_header(reader, err);
	place.at += size;
	place.line = scan.line;
	place.tally = scan.tally;
	reader->place = place;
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
	if (!is_binary(reader->place.found.format))
		ffs_error_prefix(err, "line %" PRIu64, line);
}

static void blank_nulls(struct ffs_input_record *record, struct ffs_bytes null)
{
	struct ffs_input_node *nodes = FFS_ITEMS(&record->nodes, struct ffs_input_node);
	for (size_t i = 0; i < ffs_record_count(record); i += nodes[i].span)
		if (nodes[i].kind < FFS_NODE_ARRAY && ffs_bytes_equal(nodes[i].text, null))
			nodes[i].kind = FFS_NODE_NULL;
}

static bool is_total(const struct ffs_input_record *row)
{
	struct ffs_bytes label = ffs_record_begin(row)->text;
	return ffs_equal_ignoring_case(label, "total") || ffs_equal_ignoring_case(label, "totals") ||
	       ffs_equal_ignoring_case(label, "grand total");
}

static bool may_be_wrapper(const struct ffs_reader *reader)
{
	return reader->place.found.format == FFS_FORMAT_JSON && !reader->place.records &&
	       reader->place.json.state == FFS_JSON_OUTSIDE && !reader->place.json.bulk &&
	       !reader->options->records;
}

static void finish_record(struct ffs_reader *reader)
{
	struct ffs_input_record *record = &reader->record;
	for (size_t i = 0; i < reader->options->nulls.count; i++)
		blank_nulls(record, ffs_bytes_of(reader->options->nulls.items[i]));
	if (record->tabular)
		reader->place.total_line = is_total(record) ? record->line : 0;
	if (!reader->place.records)
		reader->wrapper_note.len = 0;
	if (may_be_wrapper(reader))
		ffs_json_note_wrapper(record, &reader->wrapper_note);
	reader->place.records++;
}

enum ffs_step ffs_reader_next(struct ffs_reader *reader, uint64_t size,
			      const struct ffs_input_record **record, struct ffs_error *err)
{
	*record = &reader->record;
	for (;;) {
		enum ffs_step step = parse(reader, err);
		if (step == FFS_STEP_PASSED)
			continue;
		if (step == FFS_STEP_DONE)
			finish_record(reader);
		if (step == FFS_STEP_FAILED && err->status == FFS_LIMIT && may_be_wrapper(reader))
			ffs_advise(err, "; if one object wraps the records, name their array with --records");
		if (step != FFS_STEP_MORE)
			return step;
		assert(!ffs_stream_is_exhausted(reader->stream));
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
	ffs_stream_end(reader->stream);
	return ffs_ok(err);
}

void ffs_reader_resume(struct ffs_reader *reader)
{
	reader->place = reader->before_end;
	ffs_stream_resume(reader->stream);
}

bool ffs_reader_seems_wrapped(const struct ffs_reader *reader)
{
	return reader->place.records == 1 && reader->wrapper_note.len;
}

uint64_t ffs_reader_offset(const struct ffs_reader *reader)
{
	return ffs_stream_offset(reader->stream);
}

uint64_t ffs_reader_dictionary(const struct ffs_reader *reader)
{
	return ffs_stream_dictionary(reader->stream);
}

void ffs_reader_digest(const struct ffs_reader *reader, char digest[FFS_DIGEST_SIZE])
{
	ffs_stream_digest(reader->stream, digest, FFS_DIGEST_SIZE);
}

static void note_count(struct ffs_buffer *notes, const char *what, uint64_t count)
{
	if (count)
		ffs_buffer_printf(notes, "%s: %" PRIu64 "\n", what, count);
}

static void note_unused_options(const struct ffs_reader *reader, struct ffs_buffer *notes)
{
	enum ffs_format format = reader->place.found.format;
	if (reader->options->pattern && format != FFS_FORMAT_PATTERN)
		ffs_buffer_add_string(notes, "the pattern was not used, since the file has another format\n");
	if (reader->options->columns && !is_table(format))
		ffs_buffer_add_string(notes, "the columns option was not used, since the file is no table\n");
	if (reader->options->records && format != FFS_FORMAT_JSON)
		ffs_buffer_add_string(notes, "the records option was not used, since the file is not JSON\n");
}

void ffs_reader_notes(const struct ffs_reader *reader, uint64_t last_bad_line, struct ffs_buffer *notes)
{
	const struct place *place = &reader->place;
	if (reader->record.tabular)
		ffs_csv_notes(&reader->csv, &place->tally, notes);
	if (place->found.format >= FFS_FORMAT_TEXT)
		ffs_log_notes(&reader->log, &place->tally, notes);
	if (place->found.json_log)
		ffs_note_unmatched(&place->tally, "JSON", notes);
	if (place->found.advice)
		ffs_buffer_printf(notes, "%s\n", place->found.advice);
	if (place->json.bulk)
		ffs_buffer_add_string(
			notes,
			"this is a bulk file; its actions, with their _id and _index, were passed over\n");
	if (place->records == 1)
		ffs_buffer_add_bytes(notes, ffs_buffer_bytes(&reader->wrapper_note));
	notes->failed |= reader->wrapper_note.failed;
	if (place->records)
		note_unused_options(reader, notes);
	if (place->total_line > last_bad_line)
		ffs_buffer_printf(notes, "line %" PRIu64 " looks like a total, and was taken as a row\n",
				  place->total_line);
	note_count(notes, "empty rows skipped", place->tally.empty_rows);
	note_count(notes, "cells trimmed of the spaces around them, which quotes would keep",
		   place->tally.trimmed_cells);
	note_count(notes, "cells with a JSON array, read as several values", place->tally.array_cells);
	note_count(notes,
		   place->found.format == FFS_FORMAT_LOGFMT
			   ? "repeated keys, of which the last was kept"
			   : "repeated keys in JSON objects, of which the last was kept",
		   place->tally.shadowed_keys);
}

/* A stream of varints has one column, named as the file is. */
static bool name_stream(struct ffs_reader *reader, const struct ffs_input *input,
			const struct ffs_file_name *name, struct ffs_error *err)
{
	bool nameless = (input->piped && name->format == FFS_FORMAT_UNKNOWN) || !name->stem.len;
	reader->stem = nameless ? ffs_bytes_of("value") : name->stem;
	ffs_buffer_add_bytes(&reader->stem_type, reader->stem);
	ffs_buffer_add_string(&reader->stem_type, "=u64");
	reader->stem_types[0] = ffs_buffer_string(&reader->stem_type);
	if (u8_check(reader->stem.data, reader->stem.len))
		return ffs_fail(err, FFS_INVALID, "the file's name, which names the column, is not UTF-8");
	return ffs_buffer_ok(&reader->stem_type, err);
}

static bool prepare_log(struct ffs_reader *reader, int fd, struct ffs_error *err)
{
	struct stat status;
	if (fstat(fd, &status) != 0)
		return ffs_fail_system(err, errno, "cannot read");
	reader->log.written = FFS_MAX(FFS_MIN(status.st_mtime, INT64_C(1) << 33), 0);
	reader->log.skips_bad = reader->options->skip_bad > 0;
	if (reader->options->pattern)
		reader->log.pattern = ffs_line_pattern_new(reader->options->pattern, err);
	return ffs_ok(err);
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
	reader->options = options;
	reader->place = (struct place){ .line = 1, .found.format = format };
	struct ffs_stream_options stream = {
		/* Any bytes can begin a stream of varints, so there only the name tells of compression. */
		.compression = is_binary(format) ? name.compression : FFS_COMPRESSION_SNIFFED,
		.binary = is_binary(format),
		.lenient = options->skip_bad > 0,
		.encoding = options->encoding,
		.memory = options->writing.memory ? options->writing.memory : FFS_DEFAULT_MEMORY,
	};
	if (stream.binary ? name_stream(reader, input, &name, err) : prepare_log(reader, input->fd, err))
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
	ffs_log_free(&reader->log);
	ffs_buffer_free(&reader->record.nodes);
	ffs_buffer_free(&reader->spare);
	ffs_buffer_free(&reader->wrapper_note);
	ffs_buffer_free(&reader->stem_type);
	free(reader);
}
