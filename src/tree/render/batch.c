/* Rows are put together from fixed-size moves, each of which the next partly overwrites. */
#include "tree/render/batch.h"

#include "codec/simd/kernels.h"

#define GLUE_MOVE 16
/* Documents closer together than this share their thousands often enough to keep that text. */
#define CLOSE_GAP 32
/* With fewer rows, calling a kernel costs more than it saves. */
#define FEW_ROWS 4
/* Room is made for the longest cell in every row. */
#define LONGEST_LOOKED_UP 256
/* Of those that are close. */
#define LONGEST_DOC 11

struct glue {
	uint8_t text[GLUE_MOVE];
	size_t len;
};

static struct glue glue_of(const struct ffs_frame *frame, size_t column)
{
	struct ffs_bytes bytes = ffs_frame_glue(frame, column);
	struct glue glue = { .len = bytes.len };
	memcpy(glue.text, bytes.data, GLUE_MOVE);
	return glue;
}

FFS_INLINE uint8_t *add_glue(uint8_t *at, struct glue glue)
{
	memcpy(at, glue.text, GLUE_MOVE);
	return at + glue.len;
}

static unsigned doc_width(const struct ffs_out *out, uint64_t doc)
{
	return FFS_MAX(ffs_digit_count(doc), out->frame->style.pad ? FFS_PADDED_DIGITS : 0);
}

/* Zeros fill it up to `width`. */
FFS_INLINE uint8_t *add_number(uint8_t *at, uint64_t number, unsigned width)
{
	if (width <= 8)
		return ffs_print_padded(at, (uint32_t)number, width);
	memset(at, '0', 16);
	return ffs_print_u64(at + width - ffs_digit_count(number), number);
}

/* Of the documents, and of all that is between the cells. */
static uint64_t count_without_cells(const struct ffs_out *out, struct ffs_docs docs, size_t glue)
{
	if (!docs.count)
		return 0;
	unsigned first = doc_width(out, docs.first + docs.own[0]);
	uint64_t total = docs.count * (glue + first);
	for (size_t i = docs.count; doc_width(out, docs.first + docs.own[--i]) > first;)
		total += doc_width(out, docs.first + docs.own[i]) - first;
	return total;
}

void ffs_out_docs(struct ffs_out *out, struct ffs_docs docs)
{
	const struct glue front = glue_of(out->frame, 0), back = glue_of(out->frame, 1);
	uint64_t len = count_without_cells(out, docs, out->frame->glue.len);
	uint8_t *at = out->counting ? NULL : ffs_buffer_reserve(out->text, len + FFS_PRINT_ROOM);
	for (size_t i = 0; at && i < docs.count; i++)
		at = add_glue(add_number(add_glue(at, front), docs.first + docs.own[i],
					 doc_width(out, docs.first + docs.own[i])),
			      back);
	*(at ? &out->text->len : &out->counted) += len;
}

/* Their thousands must also be one to eight digits, and all but the cell must fit a lead. */
static bool are_close(const struct ffs_out *out, struct ffs_docs docs)
{
	return docs.count > FEW_ROWS && docs.own[docs.count - 1] - docs.own[0] < docs.count * CLOSE_GAP &&
	       out->frame->glue.len + LONGEST_DOC <= FFS_MAX_LEAD && docs.first < ffs_powers_of_ten[10] &&
	       (out->frame->style.pad || docs.first + docs.own[0] >= 1000);
}

/* Each row starts by writing the end of the one before, which is then one move less. */
static void set_thousand(const struct ffs_out *out, uint64_t first, uint32_t own, struct ffs_row_run *run)
{
	uint64_t doc = first + own;
	uint8_t *at = add_glue(add_glue(run->lead, glue_of(out->frame, 2)), glue_of(out->frame, 0));
	at = ffs_print_padded(at, (uint32_t)(doc / 1000), doc_width(out, doc) - 3);
	memset(at, 0, 4);
	run->digits_at = (size_t)(at - run->lead);
	run->lead_len = (size_t)(add_glue(at + 3, glue_of(out->frame, 1)) - run->lead);
	run->base = own - (uint32_t)(doc % 1000);
}

/* The documents are close. */
static void join(struct ffs_out *out, struct ffs_docs docs, struct ffs_row_cells cells, uint64_t cell_bytes)
{
	const struct ffs_frame *frame = out->frame;
	uint8_t *at = ffs_buffer_reserve(out->text, docs.count * (frame->glue.len + LONGEST_DOC) +
							    cell_bytes + FFS_CELL_SLACK);
	uint64_t doc = docs.first + docs.own[0], cell = cells.indexes ? cells.indexes[0] : 0;
	if (!at)
		return;
	at = add_glue(add_number(add_glue(at, glue_of(frame, 0)), doc, doc_width(out, doc)),
		      glue_of(frame, 1));
	at = ffs_copy_cell(at, cells.text + cells.start[cell],
			   cells.indexes ? cells.start[cell + 1] - cells.start[cell] : cells.len[0],
			   SIZE_MAX);
	struct ffs_row_run run;
	run.docs = docs.own;
	run.count = docs.count;
	run.consecutive = docs.distinct && docs.own[docs.count - 1] - docs.own[0] == docs.count - 1;
	run.cells = cells;
	for (size_t done = 1; done < docs.count;) {
		set_thousand(out, docs.first, docs.own[done], &run);
		done = ffs_kernels()->join_rows(&run, done, &at);
	}
	out->text->len = (size_t)(add_glue(at, glue_of(frame, 2)) - out->text->data);
}

void ffs_out_count_rows(struct ffs_out *out, struct ffs_docs docs, uint64_t cell_bytes)
{
	out->counted += count_without_cells(out, docs, out->frame->glue.len) + cell_bytes;
}

void ffs_out_cells(struct ffs_out *out, struct ffs_docs docs, const struct ffs_cells *cells)
{
	if (out->counting || !are_close(out, docs))
		ffs_out_rows(out, docs, &cells);
	else
		join(out, docs,
		     (struct ffs_row_cells){ cells->text, cells->start, cells->len, cells->bound,
					     .far = cells->far },
		     ffs_cells_bound(cells, docs.count));
}

bool ffs_out_looked_up(struct ffs_out *out, struct ffs_docs docs, const uint64_t *codes,
		       const struct ffs_cell_table *table)
{
	uint32_t indexes[FFS_BATCH + FFS_ROW_SLACK];
	if (out->counting || table->longest > LONGEST_LOOKED_UP ||
	    table->starts[table->count] > FFS_NEAR_TABLE || !are_close(out, docs) ||
	    !ffs_kernels()->index_codes(codes, docs.count, table->first_code, table->count, indexes))
		return false;
	memset(indexes + docs.count, 0, FFS_ROW_SLACK * sizeof(*indexes));
	join(out, docs, (struct ffs_row_cells){ table->text, table->starts, NULL, table->longest, indexes },
	     docs.count * table->longest);
	return true;
}
