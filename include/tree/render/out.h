/* Where a file's rows go. A table gives cells in order; this spells them as CSV, TSV or JSON Lines, or only
 * counts. */
#ifndef FFS_TREE_RENDER_OUT_H
#define FFS_TREE_RENDER_OUT_H

#include "base/cancel.h"
#include "tree/render/quoting.h"

#define FFS_PADDED_DIGITS 10
/* This many bytes after any glue can be read. */
#define FFS_GLUE_SLACK 32
/* Of the rows of one document or term, which cannot be split. */
#define FFS_MAX_PIECE_BYTES (512U << 20)

/* The text between the cells of a row. */
struct ffs_frame {
	struct ffs_style style;
	size_t columns;
	struct ffs_buffer header; /* the file's first line, if the spelling has one */
	struct ffs_buffer glue;   /* what comes before each cell, and after the last */
	struct ffs_buffer starts; /* size_t: where each of those starts in `glue`, and where the last ends */
};

/* Zero it and set `style`; add the columns, then finish it. */
void ffs_frame_add_column(struct ffs_frame *frame, struct ffs_bytes name);
bool ffs_frame_finish(struct ffs_frame *frame, struct ffs_error *err);
void ffs_frame_free(struct ffs_frame *frame);

static inline struct ffs_bytes ffs_frame_glue(const struct ffs_frame *frame, size_t column)
{
	const size_t *starts = FFS_ITEMS(&frame->starts, size_t);
	return ffs_bytes_at(frame->glue.data + starts[column], starts[column + 1] - starts[column]);
}

struct ffs_out {
	struct ffs_buffer *text; /* a file that is no table appends here */
	const struct ffs_frame *frame;
	const struct ffs_cancel *cancel;
	struct ffs_error *err;
	bool counting; /* only the length is wanted: add to `counted` in place of printing, where that is
			  faster */
	uint64_t counted;
	uint64_t budget;
	bool paused;
	size_t column;
};

static inline uint64_t ffs_out_length(const struct ffs_out *out)
{
	return out->counted + out->text->len;
}

/* False after any failure, a cancellation, or too much text without a pause. */
bool ffs_out_ok(struct ffs_out *out);
/* Call it wherever the mark could be saved. If it is true, save the mark and return. */
static inline bool ffs_out_pause(struct ffs_out *out)
{
	out->paused = ffs_out_length(out) >= out->budget || out->text->failed;
	return out->paused;
}

/* The next cell. A row ends with its last. */
void ffs_cell_u64(struct ffs_out *out, uint64_t number);
void ffs_cell_doc(struct ffs_out *out, uint64_t doc);
void ffs_cell_bool(struct ffs_out *out, bool flag);
void ffs_cell_text(struct ffs_out *out, struct ffs_bytes text);
void ffs_cell_string(struct ffs_out *out, const char *text);
void ffs_cell_value(struct ffs_out *out, const struct ffs_value *value);
/* In a `blocks` file: the number, or - where there is no such thing. */
void ffs_cell_if(struct ffs_out *out, bool exists, uint64_t number);
/* Empty, or null in JSON. */
void ffs_cell_none(struct ffs_out *out);
/* Between these two, append a cell that is already spelled to out->text. */
void ffs_cell_begin(struct ffs_out *out);
void ffs_cell_end(struct ffs_out *out);

/* Bare digits, for lists inside a cell and for files that are no table. */
void ffs_out_number(struct ffs_out *out, uint64_t number);
/* key=value and a newline, with the value made safe for one line. */
void ffs_out_setting(struct ffs_out *out, const char *key, const char *format, ...) FFS_PRINTF(3);

#endif
