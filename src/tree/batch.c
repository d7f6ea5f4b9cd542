#include "tree/batch.h"

#include "codec/date.h"
#include "codec/kernels.h"

#define MAX_COLUMNS 3
#define GLUE_MOVE 16
#define DATE_LEN 20

void ffs_cells_measure(struct ffs_cells *cells, size_t count)
{
	uint32_t total = 0, longer = 0;
	for (size_t i = 0; i < count; i++) {
		total += cells->len[i];
		longer |= cells->len[i] - 1;
	}
	cells->total = total;
	cells->narrow = longer < 16;
}

static void fill_decimals(const struct ffs_out *out, struct ffs_cells *cells, const uint64_t *numbers,
			  size_t count)
{
	if (out->counting) {
		cells->total = ffs_kernels()->count_digits(numbers, count);
		return;
	}
	cells->text = cells->room;
	ffs_kernels()->print_decimals(numbers, count, cells->room, cells->start, cells->len);
	ffs_cells_measure(cells, count);
}

void ffs_cells_numbered_docs(const struct ffs_out *out, struct ffs_cells *cells, uint64_t *docs, size_t count)
{
	if (!out->frame->style.pad) {
		fill_decimals(out, cells, docs, count);
		return;
	}
	/* Printed under a leading 1, which is then left off. */
	for (size_t i = 0; i < count; i++)
		docs[i] += ffs_powers_of_ten[FFS_MAX(ffs_digit_count(docs[i]), FFS_PADDED_DIGITS)];
	fill_decimals(out, cells, docs, count);
	for (size_t i = 0; !out->counting && i < count; i++) {
		cells->start[i]++;
		cells->len[i]--;
	}
	cells->total -= count;
}

void ffs_cells_docs(const struct ffs_out *out, struct ffs_cells *cells, uint64_t first_doc,
		    const uint32_t *docs, size_t count)
{
	uint64_t numbers[FFS_BATCH];
	for (size_t i = 0; i < count; i++)
		numbers[i] = first_doc + docs[i];
	ffs_cells_numbered_docs(out, cells, numbers, count);
}

void ffs_cells_u32(const struct ffs_out *out, struct ffs_cells *cells, const uint32_t *numbers, size_t count)
{
	uint64_t wide[FFS_BATCH];
	for (size_t i = 0; i < count; i++)
		wide[i] = numbers[i];
	fill_decimals(out, cells, wide, count);
}

static void fill_signed(const struct ffs_out *out, struct ffs_cells *cells, const uint64_t *codes,
			size_t count)
{
	uint64_t magnitudes[FFS_BATCH], negatives = 0;
	magnitudes[0] = 0;
	for (size_t i = 0; i < count; i++) {
		uint64_t negative = ~codes[i] >> 63;
		magnitudes[i] = ((codes[i] ^ FFS_SIGN_BIT) ^ -negative) + negative;
		negatives += negative;
	}
	fill_decimals(out, cells, magnitudes, count);
	cells->total += negatives;
	if (out->counting || !negatives)
		return;
	/* The byte before a cell may be the last digit of the one before, so signed cells move to slots of
	 * their own. */
	uint8_t *slots = cells->room + (size_t)FFS_BATCH * FFS_DECIMAL_SLOT;
	for (size_t i = 0; i < count; i++) {
		uint32_t negative = (uint32_t)(~codes[i] >> 63);
		uint8_t *slot = slots + i * FFS_DECIMAL_SLOT;
		*slot = '-';
		memmove(slot + negative, cells->text + cells->start[i], FFS_DECIMAL_SLOT - 1);
		cells->start[i] = (uint32_t)(slot - cells->text);
		cells->len[i] += negative;
	}
	ffs_cells_measure(cells, count);
}

static uint32_t fraction_of(int64_t nanos, int64_t seconds)
{
	return (uint32_t)((uint64_t)nanos - (uint64_t)seconds * FFS_NANOS_PER_SECOND);
}

static void count_dates(struct ffs_cells *cells, const uint64_t *codes, size_t count, size_t quotes)
{
	uint64_t total = count * (DATE_LEN + 2 * quotes);
	for (size_t i = 0; i < count; i++) {
		int64_t nanos = ffs_code_to_i64(codes[i]);
		if (nanos % FFS_NANOS_PER_SECOND)
			total += nanos % 1000 ? 10 : nanos % 1000000 ? 7 : 4;
	}
	cells->total = total;
}

/* Neighbours mostly share their day, so its text is kept. */
static void fill_dates(struct ffs_cells *cells, const uint64_t *codes, size_t count, size_t quotes)
{
	uint8_t day_text[FFS_PRINT_ROOM] = { 0 };
	int64_t midnight = INT64_MIN / 2;
	for (size_t i = 0; i < count; i++) {
		int64_t nanos = ffs_code_to_i64(codes[i]),
			seconds = ffs_floor_div(nanos, FFS_NANOS_PER_SECOND);
		if ((uint64_t)(seconds - midnight) >= FFS_SECONDS_PER_DAY) {
			midnight = ffs_floor_div(seconds, FFS_SECONDS_PER_DAY) * FFS_SECONDS_PER_DAY;
			ffs_print_date(day_text, nanos);
		}
		uint8_t *slot = cells->room + i * 32, *at = slot + quotes;
		uint64_t clock = ffs_clock_text((uint32_t)(seconds - midnight));
		uint32_t fraction = fraction_of(nanos, seconds);
		*slot = '"';
		memcpy(at, day_text, 16);
		memcpy(at + 11, &clock, 8);
		at[DATE_LEN - 1] = 'Z';
		at = fraction ? ffs_print_date_end(at + DATE_LEN - 1, fraction) : at + DATE_LEN;
		*at = '"';
		cells->start[i] = (uint32_t)i * 32;
		cells->len[i] = (uint32_t)(at + quotes - slot);
	}
	cells->text = cells->room;
	ffs_cells_measure(cells, count);
}

static void fill_scalars(struct ffs_cells *cells, enum ffs_spelling spelling, enum ffs_type type,
			 const uint64_t *codes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint8_t *slot = cells->room + i * 32;
		uint8_t *end =
			type == FFS_F64 && spelling != FFS_JSONL
				? ffs_print_f64(slot, ffs_code_to_f64(codes[i]))
				: ffs_quote_scalar(slot, spelling,
						   &(struct ffs_value){ .type = type, .code = codes[i] });
		cells->start[i] = (uint32_t)i * 32;
		cells->len[i] = (uint32_t)(end - slot);
	}
	cells->text = cells->room;
	ffs_cells_measure(cells, count);
}

void ffs_cells_codes(const struct ffs_out *out, struct ffs_cells *cells, enum ffs_type type,
		     const uint64_t *codes, size_t count)
{
	enum ffs_spelling spelling = out->frame->style.spelling;
	if (type == FFS_U64)
		fill_decimals(out, cells, codes, count);
	else if (type == FFS_I64)
		fill_signed(out, cells, codes, count);
	else if (type == FFS_DATE)
		(out->counting ? count_dates : fill_dates)(cells, codes, count, spelling == FFS_JSONL);
	else
		fill_scalars(cells, spelling, type, codes, count);
}

FFS_INLINE uint8_t *copy_cell(uint8_t *at, const uint8_t *cell, uint32_t len, bool narrow)
{
	memcpy(at, cell, 16);
	if (!narrow) {
		memcpy(at + 16, cell + 16, 16);
		if (len > 32)
			memcpy(at + 32, cell + 32, len - 32);
	}
	return at + len;
}

/* `narrow` has a bit for each column. All but `count` are constants, so each use becomes a loop of its own.
 */
FFS_INLINE void join_delimited(uint8_t *at, const struct ffs_cells *columns, size_t count, uint8_t separator,
			       size_t width, unsigned narrow)
{
	const uint8_t *text[MAX_COLUMNS];
	for (size_t c = 0; c < width; c++)
		text[c] = columns[c].text;
	for (size_t i = 0; i < count; i++) {
#pragma GCC unroll 3
		for (size_t c = 0; c < width; c++) {
			at = copy_cell(at, text[c] + columns[c].start[i], columns[c].len[i], narrow >> c & 1);
			*at++ = c + 1 < width ? separator : '\n';
		}
	}
}

static void join_framed(uint8_t *at, const struct ffs_cells *columns, size_t count,
			const struct ffs_frame *frame)
{
	uint8_t glue[MAX_COLUMNS + 1][GLUE_MOVE] = { 0 };
	size_t width = frame->columns, glue_len[MAX_COLUMNS + 1] = { 0 };
	for (size_t c = 0; c <= width; c++) {
		glue_len[c] = ffs_frame_glue(frame, c).len;
		memcpy(glue[c], ffs_frame_glue(frame, c).data, glue_len[c]);
	}
	for (size_t i = 0; i < count; i++) {
		for (size_t c = 0; c < width; c++) {
			memcpy(at, glue[c], GLUE_MOVE);
			at = copy_cell(at + glue_len[c], columns[c].text + columns[c].start[i],
				       columns[c].len[i], false);
		}
		memcpy(at, glue[width], GLUE_MOVE);
		at += glue_len[width];
	}
}

void ffs_out_batch(struct ffs_out *out, const struct ffs_cells *columns, size_t count)
{
	const struct ffs_frame *frame = out->frame;
	uint64_t len = count * frame->glue.len;
	for (size_t c = 0; c < frame->columns; c++)
		len += columns[c].total;
	if (out->counting) {
		out->counted += len;
		return;
	}
	uint8_t *at = ffs_buffer_reserve(out->text, len + FFS_CELL_SLACK);
	if (!at)
		return;
	out->text->len += len;
	uint8_t separator = frame->style.spelling == FFS_TSV ? '\t' : ',';
	size_t delimited = frame->style.spelling == FFS_JSONL ? 0 : frame->columns;
	if (delimited == 2 && columns[0].narrow && columns[1].narrow)
		join_delimited(at, columns, count, separator, 2, 3);
	else if (delimited == 2 && columns[0].narrow)
		join_delimited(at, columns, count, separator, 2, 1);
	else if (delimited == 3 && columns[1].narrow && columns[2].narrow)
		join_delimited(at, columns, count, separator, 3, 6);
	else
		join_framed(at, columns, count, frame);
}
