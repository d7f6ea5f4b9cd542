/* Keeps each bad record as a line of JSON, with its line number and the reason. */
#include "ingest/formats/set_aside.h"

#include <inttypes.h>

#include "base/printable.h"

/* JSON cannot hold a byte that is not UTF-8, so that is spelled \xNN. */
static void add_quoted(struct ffs_buffer *out, struct ffs_bytes text)
{
	ffs_buffer_add_byte(out, '"');
	for (size_t len; text.len; text = ffs_bytes_after(text, len)) {
		uint8_t byte = text.data[0];
		len = byte < 0x80 ? 1 : ffs_utf8_length(text);
		if (!len || byte < ' ')
			ffs_buffer_printf(out, !len ? "\\\\x%02x" : "\\u%04x", byte);
		else if (byte == '"' || byte == '\\')
			ffs_buffer_printf(out, "\\%c", byte);
		else
			ffs_buffer_add(out, text.data, len);
		len += !len;
	}
	ffs_buffer_add_byte(out, '"');
}

bool ffs_set_aside(struct ffs_set_aside *bad, uint64_t allowed, const struct ffs_input_record *record,
		   struct ffs_error *err)
{
	if (err->status != FFS_INVALID || !allowed)
		return false;
	if (bad->count == allowed) {
		ffs_advise(err, "; that is one bad record more than skip-bad allows");
		return false;
	}
	if (!bad->count++)
		ffs_printable(ffs_bytes_at(err->message, strcspn(err->message, ";")), bad->first_reason,
			      sizeof(bad->first_reason));
	bad->last_line = record->line;
	ffs_buffer_printf(&bad->lines, "{\"line\":%" PRIu64 ",\"reason\":", record->line);
	add_quoted(&bad->lines, ffs_bytes_of(err->message));
	ffs_buffer_add_string(&bad->lines, ",\"record\":");
	add_quoted(&bad->lines, ffs_without_line_end(record->text));
	ffs_buffer_add_string(&bad->lines, "}\n");
	ffs_error_clear(err);
	if (bad->lines.len > FFS_MAX_SET_ASIDE_BYTES)
		return ffs_fail(err, FFS_LIMIT,
				"line %" PRIu64 ": the bad records are over the limit of %zu MiB",
				record->line, FFS_MAX_SET_ASIDE_BYTES >> 20);
	return ffs_buffer_ok(&bad->lines, err);
}

void ffs_set_aside_rewind(struct ffs_set_aside *bad, const struct ffs_set_aside *earlier)
{
	bad->lines.len = earlier->lines.len;
	bad->count = earlier->count;
	bad->last_line = earlier->last_line;
}

void ffs_set_aside_note(const struct ffs_set_aside *bad, struct ffs_buffer *notes)
{
	if (bad->count)
		ffs_buffer_printf(notes, "bad records set aside: %" PRIu64 ", first %s\n", bad->count,
				  bad->first_reason);
}
