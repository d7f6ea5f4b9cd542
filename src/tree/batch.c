/* Rows are put together from fixed-size moves, each of which the next partly overwrites. */
#include "tree/batch.h"

#include "codec/kernels.h"

#define GLUE_MOVE 16
/* Documents closer together than this share their thousands often enough to keep that text. */
#define CLOSE_GAP 48
/* With fewer rows, calling a kernel costs more than it saves. */
#define FEW_ROWS 4

#define DIGITS1(n) (0x303030 + (n) / 100 + ((n) / 10 % 10 << 8) + ((n) % 10 << 16))
#define DIGITS10(n)                                                                                          \
	DIGITS1(n), DIGITS1((n) + 1), DIGITS1((n) + 2), DIGITS1((n) + 3), DIGITS1((n) + 4),                  \
		DIGITS1((n) + 5), DIGITS1((n) + 6), DIGITS1((n) + 7), DIGITS1((n) + 8), DIGITS1((n) + 9)
#define DIGITS50(n)                                                                                          \
	DIGITS10(n), DIGITS10((n) + 10), DIGITS10((n) + 20), DIGITS10((n) + 30), DIGITS10((n) + 40)
#define DIGITS250(n)                                                                                         \
	DIGITS50(n), DIGITS50((n) + 50), DIGITS50((n) + 100), DIGITS50((n) + 150), DIGITS50((n) + 200)
static const uint32_t three_digits[1000] = { DIGITS250(0), DIGITS250(250), DIGITS250(500), DIGITS250(750) };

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

FFS_INLINE uint8_t *add_cell(uint8_t *at, const uint8_t *cell, size_t len, bool narrow)
{
	memcpy(at, cell, 16);
	if (!narrow) {
		memcpy(at + 16, cell + 16, 16);
		if (len > 32)
			memcpy(at + 32, cell + 32, len - 32);
	}
	return at + len;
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
	unsigned first = doc_width(out, docs.first + docs.own[0]);
	uint64_t total = docs.count * (glue + first);
	for (size_t i = docs.count; doc_width(out, docs.first + docs.own[--i]) > first;)
		total += doc_width(out, docs.first + docs.own[i]) - first;
	return total;
}

void ffs_out_docs(struct ffs_out *out, struct ffs_docs docs)
{
	const struct glue front = glue_of(out->frame, 0), back = glue_of(out->frame, 1);
	uint64_t len = docs.count ? count_without_cells(out, docs, out->frame->glue.len) : 0;
	uint8_t *at = out->counting ? NULL : ffs_buffer_reserve(out->text, len + FFS_PRINT_ROOM);
	for (size_t i = 0; at && i < docs.count; i++)
		at = add_glue(add_number(add_glue(at, front), docs.first + docs.own[i],
					 doc_width(out, docs.first + docs.own[i])),
			      back);
	*(at ? &out->text->len : &out->counted) += len;
}

static bool are_close(const struct ffs_out *out, struct ffs_docs docs)
{
	return docs.count > FEW_ROWS && docs.own[docs.count - 1] - docs.own[0] < docs.count * CLOSE_GAP &&
	       (out->frame->style.pad || docs.first + docs.own[0] >= 1000);
}

/* The text of the documents from `base` to base + 999, but for their last three digits. */
struct thousands {
	struct glue digits;
	uint32_t base; /* as the member numbers it, so it may have wrapped */
};

static struct thousands thousands_of(const struct ffs_out *out, uint64_t first, uint32_t own)
{
	uint8_t text[FFS_PRINT_ROOM] = { 0 };
	uint64_t doc = first + own;
	struct thousands thousands = { .digits.len = doc_width(out, doc) - 3,
				       .base = own - (uint32_t)(doc % 1000) };
	add_number(text, doc / 1000, (unsigned)thousands.digits.len);
	memcpy(thousands.digits.text, text, GLUE_MOVE);
	return thousands;
}

/* Where a row's cell is: at codes[i] in a table if there are codes, and else at i. */
struct cell_source {
	const uint8_t *text;
	const uint32_t *start, *len;
	const uint64_t *codes;
	uint64_t first_code;
};

FFS_INLINE uint8_t *add_cell_of_row(uint8_t *at, struct cell_source source, size_t row, bool looked_up,
				    bool narrow)
{
	const uint32_t *start = source.start + (looked_up ? source.codes[row] - source.first_code : row);
	return add_cell(at, source.text + *start, looked_up ? start[1] - *start : source.len[row], narrow);
}

/* The flags are constants, so each use becomes a loop of its own. */
FFS_INLINE uint8_t *join_close(const struct ffs_out *out, uint8_t *at, struct ffs_docs docs,
			       struct cell_source source, bool looked_up, bool narrow, bool delimited)
{
	const struct glue front = glue_of(out->frame, 0), middle = glue_of(out->frame, 1),
			  back = glue_of(out->frame, 2);
	const uint32_t separator = (uint32_t)middle.text[0] << 24;
	for (size_t i = 0; i < docs.count;) {
		const struct thousands thousands = thousands_of(out, docs.first, docs.own[i]);
		for (uint32_t low; i < docs.count && (low = docs.own[i] - thousands.base) < 1000; i++) {
			uint32_t end = three_digits[low] | separator;
			at = add_glue(delimited ? at : add_glue(at, front), thousands.digits);
			memcpy(at, &end, 4);
			at = add_cell_of_row(delimited ? at + 4 : add_glue(at + 3, middle), source, i,
					     looked_up, narrow);
			if (delimited)
				*at++ = '\n';
			else
				at = add_glue(at, back);
		}
	}
	return at;
}

FFS_INLINE void join(struct ffs_out *out, struct ffs_docs docs, struct cell_source source, uint64_t most,
		     bool looked_up, bool narrow)
{
	uint8_t *at = ffs_buffer_reserve(out->text, most + FFS_PRINT_ROOM);
	if (!at)
		return;
	if (!are_close(out, docs)) {
		const struct glue front = glue_of(out->frame, 0), middle = glue_of(out->frame, 1),
				  back = glue_of(out->frame, 2);
		for (size_t i = 0; i < docs.count; i++) {
			uint64_t doc = docs.first + docs.own[i];
			at = add_glue(add_number(add_glue(at, front), doc, doc_width(out, doc)), middle);
			at = add_glue(add_cell_of_row(at, source, i, looked_up, false), back);
		}
	} else if (out->frame->style.spelling == FFS_JSONL) {
		at = join_close(out, at, docs, source, looked_up, false, false);
	} else if (narrow) {
		at = join_close(out, at, docs, source, looked_up, true, true);
	} else {
		at = join_close(out, at, docs, source, looked_up, false, true);
	}
	out->text->len = (size_t)(at - out->text->data);
}

void ffs_out_cells(struct ffs_out *out, struct ffs_docs docs, const struct ffs_cells *cells)
{
	uint64_t len = docs.count ? count_without_cells(out, docs, out->frame->glue.len) + cells->total : 0;
	if (out->counting)
		out->counted += len;
	else
		join(out, docs, (struct cell_source){ cells->text, cells->start, cells->len }, len, false,
		     cells->narrow);
}

static size_t first_outside(const uint64_t *codes, size_t count, const struct ffs_cell_table *table)
{
	/* A table is far smaller than 2^63, so this finds any such code without a branch. */
	uint64_t outside = 0;
	for (size_t i = 0; i < count; i++)
		outside |=
			(codes[i] - table->first_code) | (table->count - 1 - (codes[i] - table->first_code));
	size_t i = outside >> 63 ? 0 : count;
	while (i < count && codes[i] - table->first_code < table->count)
		i++;
	return i;
}

size_t ffs_out_looked_up(struct ffs_out *out, struct ffs_docs docs, const uint64_t *codes,
			 const struct ffs_cell_table *table)
{
	size_t sound = first_outside(codes, docs.count, table);
	if (!docs.count || sound < docs.count)
		return sound;
	const uint32_t *starts = FFS_ITEMS(&table->starts, uint32_t);
	uint64_t len = count_without_cells(out, docs, out->frame->glue.len);
	if (table->shortest == table->longest || (!out->counting && table->longest <= 256)) {
		len += docs.count * table->longest;
	} else {
		for (size_t i = 0; i < docs.count; i++)
			len += starts[codes[i] - table->first_code + 1] -
			       starts[codes[i] - table->first_code];
	}
	if (out->counting)
		out->counted += len;
	else
		join(out, docs,
		     (struct cell_source){ table->text.data, starts, NULL, codes, table->first_code }, len,
		     true, table->longest <= 16);
	return docs.count;
}

/* What follows a posting's document. */
struct ending {
	struct glue middle, back;
	uint32_t short_text; /* a number's one digit, as 0, with the glue around it; for delimited rows */
};

FFS_INLINE uint8_t *add_ending(uint8_t *at, uint32_t number, const struct ending *ending, bool delimited)
{
	if (!delimited || number > 9)
		return add_glue(ffs_print_u64(add_glue(at, ending->middle), number), ending->back);
	uint32_t text = ending->short_text + (number << 8);
	memcpy(at, &text, 4);
	return at + 3;
}

FFS_INLINE uint8_t *join_postings(const struct ffs_out *out, uint8_t *at, struct ffs_bytes lead,
				  struct ffs_docs docs, const uint32_t *numbers, bool usual)
{
	const struct ffs_frame *frame = out->frame;
	struct ending ending = { glue_of(frame, frame->columns - 1), glue_of(frame, frame->columns) };
	ending.short_text = ending.middle.text[0] | '0' << 8 | '\n' << 16;
	bool delimited = usual || frame->style.spelling != FFS_JSONL;
	if (usual && are_close(out, docs)) {
		for (size_t i = 0; i < docs.count;) {
			const struct thousands thousands = thousands_of(out, docs.first, docs.own[i]);
			for (uint32_t low; i < docs.count && (low = docs.own[i] - thousands.base) < 1000;
			     i++) {
				at = add_glue(add_cell(at, lead.data, lead.len, true), thousands.digits);
				memcpy(at, &three_digits[low], 4);
				at = add_ending(at + 3, numbers[i], &ending, true);
			}
		}
	} else if (usual && !frame->style.pad) {
		uint64_t wide[FFS_BATCH];
		uint32_t start[FFS_BATCH], len[FFS_BATCH];
		uint8_t text[FFS_BATCH * FFS_DECIMAL_SLOT + FFS_CELL_SLACK];
		wide[0] = 0;
		for (size_t i = 0; i < docs.count; i++)
			wide[i] = docs.first + docs.own[i];
		ffs_kernels()->print_decimals(wide, docs.count, text, start, len);
		for (size_t i = 0; i < docs.count; i++)
			at = add_ending(add_cell(add_cell(at, lead.data, lead.len, true), text + start[i],
						 len[i], true),
					numbers[i], &ending, true);
	} else {
		for (size_t i = 0; i < docs.count; i++) {
			uint64_t doc = docs.first + docs.own[i];
			at = add_ending(add_number(add_cell(at, lead.data, lead.len, false), doc,
						   doc_width(out, doc)),
					numbers[i], &ending, delimited);
		}
	}
	return at;
}

void ffs_out_postings(struct ffs_out *out, struct ffs_bytes lead, struct ffs_docs docs,
		      const uint32_t *numbers)
{
	const struct ffs_frame *frame = out->frame;
	if (!docs.count)
		return;
	size_t glue = lead.len + ffs_frame_glue(frame, frame->columns - 1).len +
		      ffs_frame_glue(frame, frame->columns).len;
	if (out->counting) {
		out->counted += count_without_cells(out, docs, glue + 1);
		for (size_t i = 0; i < docs.count; i++)
			if (numbers[i] > 9)
				out->counted += ffs_digit_count(numbers[i]) - 1;
		return;
	}
	uint8_t *at = ffs_buffer_reserve(out->text, docs.count * (glue + 32) + FFS_PRINT_ROOM);
	if (!at)
		return;
	bool usual = docs.count > FEW_ROWS && lead.len <= 16 && frame->style.spelling != FFS_JSONL &&
		     docs.first < ffs_powers_of_ten[15];
	at = usual ? join_postings(out, at, lead, docs, numbers, true)
		   : join_postings(out, at, lead, docs, numbers, false);
	out->text->len = (size_t)(at - out->text->data);
}
