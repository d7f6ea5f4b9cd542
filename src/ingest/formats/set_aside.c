/* Keeps each bad record as a line of JSON, with its line number and the reason. */
#include "ingest/formats/set_aside.h"

#include <inttypes.h>
#include <json.h>
#include <unistr.h>

#include "base/printable.h"

/* JSON cannot hold a byte that is not UTF-8, so that is spelled \xNN. */
static void add_quoted(struct ffs_buffer *out, struct ffs_bytes text)
{
	struct ffs_buffer valid = { 0 };
	for (const uint8_t *bad; text.len && (bad = u8_check(text.data, text.len));) {
		ffs_buffer_add(&valid, text.data, (size_t)(bad - text.data));
		ffs_buffer_printf(&valid, "\\x%02x", *bad);
		text = ffs_bytes_after(text, (size_t)(bad - text.data) + 1);
	}
	ffs_buffer_add_bytes(&valid, text);
	struct json_object *string =
		json_object_new_string_len(ffs_buffer_string(&valid), valid.failed ? 0 : (int)valid.len);
	const char *quoted =
		string ? json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE) : NULL;
	ffs_buffer_add_string(out, quoted ? quoted : "");
	out->failed |= valid.failed || !quoted;
	json_object_put(string);
	ffs_buffer_free(&valid);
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
