/* Rows are put together from fixed-size moves, each of which the next partly overwrites. */
#include "tree/render/batch.h"

#include "codec/simd/kernels.h"

#define GLUE_MOVE 16
/* Documents closer together than this share their thousands often enough to keep that text. */
#define CLOSE_GAP 48
/* With fewer rows, calling a kernel costs more than it saves. */
#define FEW_ROWS 4
/* The cells of a larger table are best fetched ahead of their rows. */
#define NEAR_CELLS 16384
/* Of those that are close. */
#define LONGEST_DOC 11

#define DIGITS1(n) (0x303030 + (n) / 100 + ((n) / 10 % 10 << 8) + ((n) % 10 << 16))
#define DIGITS10(n)                                                                                          \
	DIGITS1(n), DIGITS1((n) + 1), DIGITS1((n) + 2), DIGITS1((n) + 3), DIGITS1((n) + 4),                  \
		DIGITS1((n) + 5), DIGITS1((n) + 6), DIGITS1((n) + 7), DIGITS1((n) + 8), DIGITS1((n) + 9)
#define DIGITS50(n)                                                                                          \
	DIGITS10(n), DIGITS10((n) + 10), DIGITS10((n) + 20), DIGITS10((n) + 30), DIGITS10((n) + 40)
#define DIGITS250(n)                                                                                         \
	DIGITS50(n), DIGITS50((n) + 50), DIGITS50((n) + 100), DIGITS50((n) + 150), DIGITS50((n) + 200)
/* With room on both sides, as an entry is loaded from as far before it as it lies into its row. */
static const uint32_t padded_digits[4 + 1000 + 4] = {
	[4] = DIGITS250(0), DIGITS250(250), DIGITS250(500), DIGITS250(750)
};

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

/* Their thousands must also be one to eight digits. */
static bool are_close(const struct ffs_out *out, struct ffs_docs docs)
{
	return docs.count > FEW_ROWS && docs.own[docs.count - 1] - docs.own[0] < docs.count * CLOSE_GAP &&
	       docs.first < ffs_powers_of_ten[10] &&
	       (out->frame->style.pad || docs.first + docs.own[0] >= 1000);
}

/* The text of the documents from `base` to base + 999 and of a separator, but for their last three digits. */
struct thousands {
	ffs_sixteen_bytes text, gap;
	size_t gap_at;
	uint32_t base; /* as the segment numbers it, so it may have wrapped */
};

FFS_INLINE struct thousands thousands_of(const struct ffs_out *out, uint64_t first, uint32_t own,
					 bool after_line_feed)
{
	static const ffs_sixteen_bytes places = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };
	uint64_t doc = first + own;
	unsigned width = doc_width(out, doc) - 3;
	/* In registers, as text that is stored in pieces and loaded whole stalls the CPU. */
	uint64_t digits = ffs_eight_digits((uint32_t)(doc / 1000)) >> (8 * (8 - width));
	uint64_t __attribute__((vector_size(16)))
	text = { after_line_feed ? digits << 8 | '\n' : digits, after_line_feed ? digits >> 56 : 0 };
	ffs_sixteen_bytes into_gap = places - (uint8_t)(width + after_line_feed);
	uint8_t separator = *ffs_frame_glue(out->frame, 1).data;
	return (struct thousands){ (ffs_sixteen_bytes)text | ((ffs_sixteen_bytes)(into_gap == 3) & separator),
				   (ffs_sixteen_bytes)(into_gap < 3), width + after_line_feed,
				   own - (uint32_t)(doc % 1000) };
}

/* In one move, as the number of moves is what bounds the speed. */
FFS_INLINE uint8_t *add_doc_and_separator(uint8_t *at, struct thousands thousands, size_t low)
{
	ffs_sixteen_bytes text;
	memcpy(&text, (const uint8_t *)(padded_digits + 4) - thousands.gap_at + 4 * low, sizeof(text));
	text = (text & thousands.gap) | thousands.text;
	memcpy(at, &text, sizeof(text));
	return at + thousands.gap_at + 4;
}

/* Where the rows' cells come from: the cell of a row, or with `codes` that of its code. */
struct cell_source {
	const uint8_t *text;
	const uint32_t *start, *len;
	const uint64_t *codes;
	uint64_t first_code, code_count;
};

/* What each use of these functions fixes, so that it becomes a loop of its own. */
struct manner {
	bool looked_up, json, consecutive;
	size_t bound;
};

/* NULL for a code that is not in the table. */
FFS_INLINE uint8_t *add_cell_of_row(uint8_t *at, struct cell_source source, size_t row, struct manner manner)
{
	if (!manner.looked_up)
		return ffs_copy_cell(at, source.text + source.start[row], source.len[row], manner.bound);
	uint64_t index = source.codes[row] - source.first_code;
	if (__builtin_expect(index >= source.code_count, 0))
		return NULL;
	return ffs_copy_cell(at, source.text + source.start[index],
			     source.start[index + 1] - source.start[index], manner.bound);
}

/* The rows from the second on. Each starts by writing the end of the one before, which is then one move less.
 */
FFS_INLINE uint8_t *join_close(const struct ffs_out *out, uint8_t *at, struct ffs_docs docs,
			       struct cell_source source, struct manner manner)
{
	const struct glue front = glue_of(out->frame, 0), middle = glue_of(out->frame, 1),
			  back = glue_of(out->frame, 2);
	struct glue between = back;
	memcpy(between.text + back.len, front.text, front.len);
	between.len += front.len;
	at -= back.len;
	for (size_t i = 1; i < docs.count;) {
		const struct thousands thousands = thousands_of(out, docs.first, docs.own[i], !manner.json);
		size_t first_low = docs.own[i] - thousands.base - i,
		       end = manner.consecutive ? FFS_MIN(docs.count, 1000 - first_low) : docs.count;
#pragma GCC unroll 2
		for (; i < end; i++) {
			size_t low = manner.consecutive ? first_low + i : docs.own[i] - thousands.base;
			if (!manner.consecutive && low >= 1000)
				break;
			at = manner.json
				     ? add_glue(add_doc_and_separator(add_glue(at, between), thousands, low) -
							1,
						middle)
				     : add_doc_and_separator(at, thousands, low);
			at = add_cell_of_row(at, source, i, manner);
			if (manner.looked_up && !at)
				return NULL;
		}
	}
	return add_glue(at, back);
}

FFS_INLINE uint8_t *join_by_bound(const struct ffs_out *out, uint8_t *at, struct ffs_docs docs,
				  struct cell_source source, struct manner m)
{
	if (m.bound <= 16)
		return join_close(out, at, docs, source,
				  (struct manner){ m.looked_up, m.json, m.consecutive, 16 });
	if (m.bound <= 32 || m.looked_up)
		return join_close(out, at, docs, source,
				  (struct manner){ m.looked_up, m.json, m.consecutive, 32 });
	return join_close(out, at, docs, source, (struct manner){ false, m.json, m.consecutive, SIZE_MAX });
}

/* The documents are close. False for a code that is not in the table. */
FFS_INLINE bool join(struct ffs_out *out, struct ffs_docs docs, struct cell_source source,
		     uint64_t cell_bytes, bool looked_up, size_t bound)
{
	const struct ffs_frame *frame = out->frame;
	uint8_t *at = ffs_buffer_reserve(out->text, docs.count * (frame->glue.len + LONGEST_DOC) +
							    cell_bytes + FFS_PRINT_ROOM);
	if (!at)
		return true;
	uint64_t doc = docs.first + docs.own[0];
	at = add_glue(add_number(add_glue(at, glue_of(frame, 0)), doc, doc_width(out, doc)),
		      glue_of(frame, 1));
	at = add_cell_of_row(at, source, 0, (struct manner){ looked_up, .bound = SIZE_MAX });
	if (!at)
		return false;
	at = add_glue(at, glue_of(frame, 2));
	if (frame->style.spelling == FFS_JSONL)
		at = join_by_bound(out, at, docs, source, (struct manner){ looked_up, true, false, bound });
	else if (docs.distinct && docs.own[docs.count - 1] - docs.own[0] == docs.count - 1)
		at = join_by_bound(out, at, docs, source, (struct manner){ looked_up, false, true, bound });
	else
		at = join_by_bound(out, at, docs, source, (struct manner){ looked_up, false, false, bound });
	if (at)
		out->text->len = (size_t)(at - out->text->data);
	return at != NULL;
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
		join(out, docs, (struct cell_source){ cells->text, cells->start, cells->len },
		     ffs_cells_bound(cells, docs.count), false, cells->bound);
}

bool ffs_out_looked_up(struct ffs_out *out, struct ffs_docs docs, const uint64_t *codes,
		       const struct ffs_cell_table *table)
{
	const struct cell_source source = { table->text, table->starts,     NULL,
					    codes,       table->first_code, table->count };
	return !out->counting && table->longest <= 32 && table->count <= NEAR_CELLS && are_close(out, docs) &&
	       join(out, docs, source, docs.count * table->longest, true, table->longest);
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
			const struct thousands thousands = thousands_of(out, docs.first, docs.own[i], false);
			for (uint32_t low; i < docs.count && (low = docs.own[i] - thousands.base) < 1000;
			     i++) {
				at = add_doc_and_separator(ffs_copy_cell(at, lead.data, lead.len, 16),
							   thousands, low);
				at = add_ending(at - 1, numbers[i], &ending, true);
			}
		}
	} else if (usual && !frame->style.pad) {
		uint64_t wide[FFS_BATCH];
		struct ffs_cells cells;
		wide[0] = 0;
		for (size_t i = 0; i < docs.count; i++)
			wide[i] = docs.first + docs.own[i];
		ffs_kernels()->spell_integers(wide, docs.count, false, &cells);
		for (size_t i = 0; i < docs.count; i++)
			at = add_ending(ffs_copy_cell(ffs_copy_cell(at, lead.data, lead.len, 16),
						      cells.text + cells.start[i], cells.len[i], 16),
					numbers[i], &ending, true);
	} else {
		for (size_t i = 0; i < docs.count; i++) {
			uint64_t doc = docs.first + docs.own[i];
			at = add_ending(add_number(ffs_copy_cell(at, lead.data, lead.len, SIZE_MAX), doc,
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
	bool usual = docs.count > FEW_ROWS && lead.len <= 16 && frame->style.spelling != FFS_JSONL;
	at = usual ? join_postings(out, at, lead, docs, numbers, true)
		   : join_postings(out, at, lead, docs, numbers, false);
	out->text->len = (size_t)(at - out->text->data);
}
