/* Decides the format of a file whose name leaves it open. */
#include "ingest/formats/detect.h"

#include "ingest/formats/csv.h"
#include "ingest/formats/json_record.h"

#define LOOKAHEAD_LINES 8
/* A text with CR but no LF in this many bytes has CR for its line end. */
#define LOOKAHEAD_BYTES (1 << 20)

struct sample {
	struct ffs_bytes lines[LOOKAHEAD_LINES];
	size_t count;
};

static size_t count_of(struct ffs_bytes text, int byte)
{
	size_t count = 0;
	for (size_t i = 0; i < text.len; i++)
		count += text.data[i] == byte;
	return count;
}

/* The first line, and up to `wanted` that end within the lookahead. False if more text is needed. */
static bool take_sample(struct ffs_scan scan, uint8_t terminator, size_t wanted, struct sample *sample)
{
	const uint8_t *start = scan.at;
	while (sample->count < wanted) {
		enum ffs_step step = ffs_next_line(&scan, terminator, &sample->lines[sample->count]);
		if (step == FFS_STEP_MORE)
			return sample->count && scan.end - start > LOOKAHEAD_BYTES;
		if (step == FFS_STEP_END || (sample->count && scan.at - start > LOOKAHEAD_BYTES))
			break;
		sample->count++;
	}
	return true;
}

static bool starts_as_json(struct ffs_bytes line)
{
	line = ffs_trim(line);
	struct ffs_bytes second = ffs_trim(ffs_bytes_after(line, 1));
	uint8_t next = second.len ? second.data[0] : '\n';
	bool ends = next == '\n' || next == '\r';
	return (line.data[0] == '{' && (ends || next == '"' || next == '}')) ||
	       (line.data[0] == '[' && (ends || next == '{' || next == ']'));
}

static bool has_separator(struct ffs_bytes line)
{
	for (const char *separator = FFS_SEPARATORS; *separator; separator++)
		if (count_of(line, *separator))
			return true;
	return false;
}

static const char *advise(const struct sample *sample)
{
	if (starts_as_json(sample->lines[0]))
		return "the file was read as lines, but starts like JSON; --format json reads that";
	size_t objects = 0;
	for (size_t i = 0; i < sample->count; i++)
		objects += starts_as_json(sample->lines[i]);
	if (2 * objects >= sample->count)
		return "the file was read as lines, but many look like JSON; --format jsonl --skip-bad N "
		       "reads those";
	for (const char *separator = FFS_SEPARATORS; sample->count > 1 && *separator; separator++) {
		size_t wanted = count_of(sample->lines[0], *separator), agreeing = 1;
		while (agreeing < sample->count && count_of(sample->lines[agreeing], *separator) == wanted)
			agreeing++;
		/* Times in logs have commas too, but a header has no colon. */
		if (wanted && agreeing == sample->count && !count_of(sample->lines[0], ':'))
			return "the file was read as lines, but looks like a table; --format csv reads that";
	}
	return NULL;
}

static enum ffs_format implied_by(const struct ffs_ingest_options *options, enum ffs_format named)
{
	if (options->pattern && (named <= FFS_FORMAT_TXT || named == FFS_FORMAT_TEXT))
		return FFS_FORMAT_PATTERN;
	if (named <= FFS_FORMAT_TXT && (options->records || options->columns))
		return options->records ? FFS_FORMAT_JSON : FFS_FORMAT_CSV;
	return named;
}

static enum ffs_step guess(struct ffs_scan *scan, struct ffs_bytes first, struct ffs_log *log,
			   struct ffs_detection *found)
{
	enum ffs_format named = found->format;
	struct sample sample = { 0 };
	uint8_t *spare = scan->spare;
	found->json_log = (named == FFS_FORMAT_LOG || named == FFS_FORMAT_UNKNOWN) &&
			  ffs_json_whole_record(first, scan->record, &spare);
	if (found->json_log || (named <= FFS_FORMAT_PIPE && starts_as_json(first))) {
		found->format = FFS_FORMAT_JSON;
		return FFS_STEP_DONE;
	}
	if (named <= FFS_FORMAT_PIPE && memchr(first.data, 0, first.len))
		return ffs_scan_fail(
			scan, FFS_INVALID,
			"found NUL bytes, so this is no text; set --format or -o format= if it is "
			"gv32 or gv64");
	if (!take_sample(*scan, log->terminator, LOOKAHEAD_LINES, &sample))
		return FFS_STEP_MORE;
	found->format = ffs_log_guess(log, *scan, sample.lines, sample.count);
	log->guessed = true;
	if (found->format == FFS_FORMAT_TEXT && named == FFS_FORMAT_PIPE && has_separator(first))
		found->format = FFS_FORMAT_CSV;
	found->advice = found->format == FFS_FORMAT_TEXT ? advise(&sample) : NULL;
	return ffs_ok(scan->err) ? FFS_STEP_DONE : FFS_STEP_FAILED;
}

enum ffs_step ffs_detect(struct ffs_scan scan, const struct ffs_ingest_options *options, struct ffs_log *log,
			 struct ffs_detection *found)
{
	struct ffs_bytes text = ffs_scan_rest(&scan), first;
	bool has_feed = memchr(text.data, '\n', text.len) != NULL;
	if (!has_feed && !scan.final && text.len < LOOKAHEAD_BYTES)
		return FFS_STEP_MORE;
	const uint8_t *first_return = has_feed ? NULL : memchr(text.data, '\r', text.len);
	log->terminator = first_return && first_return + 1 < scan.end ? '\r' : '\n';
	log->guessed = false;
	*found = (struct ffs_detection){ .format = implied_by(options, found->format) };

	struct ffs_scan after = scan;
	enum ffs_step step = ffs_next_line(&after, log->terminator, &first);
	if (step == FFS_STEP_END) {
		found->format = FFS_FORMAT_TEXT;
		return FFS_STEP_DONE;
	}
	if (step == FFS_STEP_MORE) {
		/* An array on one line may be longer than any record. */
		first = ffs_scan_rest(&after);
		if (text.len < LOOKAHEAD_BYTES || found->format == FFS_FORMAT_LOG ||
		    (found->format <= FFS_FORMAT_TXT && !ffs_trim(first).len))
			return step;
	}
	if (first.len > 1 && (!first.data[0] || !first.data[1])) {
		scan.line = after.line - (step == FFS_STEP_DONE);
		return ffs_scan_fail(&scan, FFS_INVALID,
				     "found NUL bytes, so this is not UTF-8 text; if it is UTF-16, say so "
				     "with --encoding or -o encoding=");
	}
	return found->format <= FFS_FORMAT_TXT ? guess(&scan, first, log, found) : FFS_STEP_DONE;
}
