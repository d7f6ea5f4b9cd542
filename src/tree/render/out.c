/* Gives a row cell by cell, with the text between cells that its spelling needs. */
#include "tree/render/out.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/printable.h"
#include "codec/text/decimal.h"

static void end_glue(struct ffs_frame *frame)
{
	if (!frame->starts.len)
		ffs_buffer_add(&frame->starts, &(size_t){ 0 }, sizeof(size_t));
	ffs_buffer_add(&frame->starts, &frame->glue.len, sizeof(size_t));
}

void ffs_frame_add_column(struct ffs_frame *frame, struct ffs_bytes name)
{
	const char *separator = !frame->columns ? "" : frame->style.spelling == FFS_TSV ? "\t" : ",";
	if (frame->style.spelling == FFS_JSONL) {
		ffs_buffer_add_string(&frame->glue, frame->columns ? separator : "{");
		ffs_quote_text(&frame->glue, frame->style, name);
		ffs_buffer_add_byte(&frame->glue, ':');
	} else {
		ffs_buffer_add_string(&frame->glue, separator);
		ffs_buffer_add_string(&frame->header, separator);
		ffs_quote_text(&frame->header, frame->style, name);
	}
	end_glue(frame);
	frame->columns++;
}

bool ffs_frame_finish(struct ffs_frame *frame, struct ffs_error *err)
{
	if (frame->header.len)
		ffs_buffer_add_byte(&frame->header, '\n');
	ffs_buffer_add_string(&frame->glue, frame->style.spelling == FFS_JSONL ? "}\n" : "\n");
	end_glue(frame);
	ffs_buffer_reserve(&frame->glue, FFS_GLUE_SLACK);
	return ffs_buffer_ok(&frame->header, err) && ffs_buffer_ok(&frame->glue, err) &&
	       ffs_buffer_ok(&frame->starts, err);
}

void ffs_frame_free(struct ffs_frame *frame)
{
	ffs_buffer_free(&frame->header);
	ffs_buffer_free(&frame->glue);
	ffs_buffer_free(&frame->starts);
}

bool ffs_out_ok(struct ffs_out *out)
{
	if (ffs_out_length(out) > FFS_MAX_PIECE_BYTES)
		return ffs_fail(out->err, FFS_LIMIT,
				"the text of one document or term is over the limit of %u bytes",
				FFS_MAX_PIECE_BYTES);
	return ffs_buffer_ok(out->text, out->err) && ffs_ok(out->err);
}

void ffs_cell_begin(struct ffs_out *out)
{
	ffs_buffer_add_bytes(out->text, ffs_frame_glue(out->frame, out->column));
}

void ffs_cell_end(struct ffs_out *out)
{
	if (++out->column == out->frame->columns) {
		ffs_cell_begin(out);
		out->column = 0;
	}
}

void ffs_out_number(struct ffs_out *out, uint64_t number)
{
	uint8_t *room = ffs_buffer_reserve(out->text, FFS_PRINT_ROOM);
	if (room)
		out->text->len += (size_t)(ffs_print_u64(room, number) - room);
}

void ffs_cell_u64(struct ffs_out *out, uint64_t number)
{
	ffs_cell_begin(out);
	ffs_out_number(out, number);
	ffs_cell_end(out);
}

void ffs_cell_doc(struct ffs_out *out, uint64_t doc)
{
	ffs_cell_begin(out);
	if (out->frame->style.pad && ffs_digit_count(doc) < FFS_PADDED_DIGITS)
		ffs_buffer_add(out->text, "000000000", FFS_PADDED_DIGITS - ffs_digit_count(doc));
	ffs_out_number(out, doc);
	ffs_cell_end(out);
}

void ffs_cell_value(struct ffs_out *out, const struct ffs_value *value)
{
	ffs_cell_begin(out);
	ffs_quote_value(out->text, out->frame->style, value);
	ffs_cell_end(out);
}

void ffs_cell_bool(struct ffs_out *out, bool flag)
{
	ffs_cell_value(out, &(struct ffs_value){ .type = FFS_BOOL, .code = flag });
}

void ffs_cell_text(struct ffs_out *out, struct ffs_bytes text)
{
	ffs_cell_value(out, &(struct ffs_value){ .type = FFS_STR, .bytes = text });
}

void ffs_cell_string(struct ffs_out *out, const char *text)
{
	ffs_cell_text(out, ffs_bytes_of(text));
}

void ffs_cell_if(struct ffs_out *out, bool exists, uint64_t number)
{
	ffs_cell_begin(out);
	if (exists)
		ffs_out_number(out, number);
	else
		ffs_buffer_add_byte(out->text, '-');
	ffs_cell_end(out);
}

void ffs_cell_none(struct ffs_out *out)
{
	ffs_cell_begin(out);
	if (out->frame->style.spelling == FFS_JSONL)
		ffs_buffer_add_string(out->text, "null");
	ffs_cell_end(out);
}

void ffs_out_setting(struct ffs_out *out, const char *key, const char *format, ...)
{
	char raw[1024], safe[4 * sizeof(raw)];
	va_list args;
	va_start(args, format);
	vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);
	ffs_buffer_printf(out->text, "%s=%s\n", key, ffs_printable(ffs_bytes_of(raw), safe, sizeof(safe)));
}
