/* Prints postings. A row is a few moves of a fixed size, each of which the next partly overwrites. */
#include "tree/files/terms/posting_rows.h"

#include "codec/text/decimal.h"
#include "tree/files/terms/plain_term.h"

#define MOVE 16
/* With fewer numbers, calling a kernel costs more than it saves. */
#define FEW 8
#define MOST_ROWS 512
#define ZEROS UINT64_C(0x3030303030303030)

bool ffs_posting_rows_start(struct ffs_posting_rows *rows, struct ffs_out *out)
{
	const struct ffs_frame *frame = out->frame;
	*rows = (struct ffs_posting_rows){ .out = out,
					   .kernels = ffs_kernels(),
					   .middle = ffs_frame_glue(frame, frame->columns - 1),
					   .back = ffs_frame_glue(frame, frame->columns) };
	ffs_buffer_reserve(&rows->lead,
			   frame->glue.len + FFS_LONGEST_PLAIN_TERM + 2 * (size_t)FFS_PRINT_ROOM);
	ffs_buffer_add_bytes(&rows->lead, ffs_frame_glue(frame, 0));
	return ffs_buffer_ok(&rows->lead, out->err);
}

bool ffs_posting_rows_set_term(struct ffs_posting_rows *rows, const struct ffs_value *term)
{
	const struct ffs_frame *frame = rows->out->frame;
	struct ffs_bytes glue = ffs_frame_glue(frame, 1);
	struct ffs_buffer *lead = &rows->lead;
	lead->len = ffs_frame_glue(frame, 0).len;
	uint8_t *at = ffs_add_plain_term(lead->data + lead->len, &frame->style, term, false);
	if (!at) {
		ffs_quote_value(lead, frame->style, term);
		at = ffs_buffer_reserve(lead, MOVE + FFS_PRINT_ROOM);
		if (!at || lead->failed)
			return ffs_fail_nomem(rows->out->err);
	}
	memcpy(at, glue.data, MOVE);
	lead->len = (size_t)(at - lead->data) + glue.len;
	return true;
}

void ffs_posting_rows_free(struct ffs_posting_rows *rows)
{
	ffs_buffer_free(&rows->lead);
	ffs_buffer_free(&rows->sums);
}

FFS_INLINE uint8_t *add_moved(uint8_t *at, const uint8_t *text, size_t len, bool in_one)
{
	memcpy(at, text, MOVE);
	for (size_t done = MOVE; !in_one && done < len; done += MOVE)
		memcpy(at + done, text + done, MOVE);
	return at + len;
}

/* Eight digits without the first `skipped`. */
FFS_INLINE uint8_t *add_digits(uint8_t *at, uint64_t eight, unsigned skipped)
{
	eight >>= 8 * skipped;
	memcpy(at, &eight, sizeof(eight));
	return at + 8 - skipped;
}

FFS_INLINE unsigned leading_zeros(uint64_t eight)
{
	return (unsigned)__builtin_ctzll((eight ^ ZEROS) | UINT64_C(1) << 56) / 8;
}

FFS_INLINE uint8_t *add_number(uint8_t *at, uint64_t number)
{
	if (number > 9)
		return ffs_print_u64(at, number);
	*at = (uint8_t)('0' + number);
	return at + 1;
}

FFS_INLINE void print_eights(const struct ffs_posting_rows *rows, const uint32_t *values, size_t count,
			     uint32_t base, uint64_t *text)
{
	if (count >= FEW)
		rows->kernels->print_eights(values, count, base, text);
	for (size_t i = 0; count < FEW && i < count; i++)
		text[i] = ffs_eight_digits(values[i] + base);
}

/* Rows whose documents are alike but for the last eight digits, of which all skip as many. */
struct run {
	const uint32_t *numbers;
	size_t count;
	unsigned skipped;
	uint64_t docs[MOST_ROWS + 1]; /* one more, as each is loaded from its first digit on */
};

/* The usual rows: CSV or TSV, with numbers of one digit. */
FFS_INLINE uint8_t *join_short(const struct ffs_posting_rows *rows, uint8_t *restrict at,
			       const struct run *run, size_t lead_len, bool in_one)
{
	const uint8_t *lead = rows->lead.data, *digits = (const uint8_t *)run->docs + run->skipped;
	const uint32_t *numbers = run->numbers, ending = *rows->middle.data | '0' << 8 | '\n' << 16;
	const size_t doc_end = lead_len + 8 - run->skipped, count = run->count;
#pragma GCC unroll 2
	for (size_t i = 0; i < count; i++, at += doc_end + 3) {
		uint32_t text = ending + (numbers[i] << 8);
		memcpy(add_moved(at, lead, lead_len, in_one), digits + 8 * i, 8);
		memcpy(at + doc_end, &text, sizeof(text));
	}
	return at;
}

FFS_INLINE uint8_t *join_any(const struct ffs_posting_rows *rows, uint8_t *restrict at, const struct run *run,
			     size_t lead_len, uint32_t all_bits)
{
	const struct ffs_bytes middle = rows->middle, back = rows->back;
	const uint8_t *lead = rows->lead.data;
	const uint16_t ending = ffs_load_u16(back.data);
	const unsigned skipped = run->skipped;
	uint64_t numbers[MOST_ROWS];
	print_eights(rows, run->numbers, run->count, 0, numbers);
	for (size_t i = 0, count = run->count; i < count; i++) {
		at = add_digits(add_moved(at, lead, lead_len, false), run->docs[i], skipped);
		at = add_moved(at, middle.data, middle.len, true);
		at = all_bits < FFS_1E8 ? add_digits(at, numbers[i], leading_zeros(numbers[i]))
					: ffs_print_u64(at, run->numbers[i]);
		memcpy(at, &ending, sizeof(ending));
		at += back.len;
	}
	return at;
}

/* No number is above it, and it is below 16 only if all have one digit. */
FFS_INLINE uint32_t bits_of(const uint32_t *numbers, size_t count)
{
	uint32_t __attribute__((vector_size(16))) lanes = { 0 }, four;
	uint32_t bits = 0;
	size_t i = 0;
#pragma GCC unroll 2
	for (; i + 4 <= count; i += 4) {
		memcpy(&four, numbers + i, sizeof(four));
		lanes |= four | (four + 6);
	}
	for (; i < count; i++)
		bits |= numbers[i] | (numbers[i] + 6);
	return bits | lanes[0] | lanes[1] | lanes[2] | lanes[3];
}

/* The documents are `width` digits long, and share all above the last eight. */
FFS_INLINE void give_run(struct ffs_posting_rows *rows, const uint32_t *docs, const uint32_t *numbers,
			 size_t count, unsigned width)
{
	struct ffs_out *out = rows->out;
	size_t lead_len = rows->lead.len, bare = lead_len + width + rows->middle.len + rows->back.len;
	uint32_t bits = bits_of(numbers, count);
	if (out->counting) {
		out->counted += count * (bare + 1);
		for (size_t i = 0; bits >= 16 && i < count; i++)
			out->counted += ffs_digit_count(numbers[i]) - 1;
		return;
	}
	uint8_t *at = ffs_buffer_reserve(out->text, count * (bare + 10) + FFS_PRINT_ROOM);
	if (!at)
		return;
	uint64_t base = rows->reader->first_doc;
	if (width > 8) {
		uint64_t high = (base + docs[0]) / FFS_1E8;
		memset(rows->lead.data + lead_len, '0', FFS_PADDED_DIGITS);
		lead_len += width - 8;
		ffs_print_u64(rows->lead.data + lead_len - ffs_digit_count(high), high);
		base -= high * FFS_1E8;
	}
	struct run run;
	run.numbers = numbers;
	run.count = count;
	run.skipped = 8 - FFS_MIN(width, 8);
	print_eights(rows, docs, count, (uint32_t)base, run.docs);
	at = bits >= 16 || rows->middle.len > 1 ? join_any(rows, at, &run, lead_len, bits)
	     : lead_len <= MOVE                 ? join_short(rows, at, &run, lead_len, true)
						: join_short(rows, at, &run, lead_len, false);
	out->text->len = (size_t)(at - out->text->data);
}

/* Of documents whose first is below `end`. */
FFS_INLINE size_t count_below(const uint32_t *docs, size_t count, uint32_t end)
{
	size_t last = 0;
	for (; count > 1; count -= count / 2)
		last += docs[last + count / 2] < end ? count / 2 : 0;
	return last + 1;
}

/* Up to MOST_ROWS, whose documents never fall. */
static void give_runs(struct ffs_posting_rows *rows, const uint32_t *docs, const uint32_t *numbers,
		      size_t count)
{
	const uint64_t first = rows->reader->first_doc;
	const unsigned least_width = rows->out->frame->style.pad ? FFS_PADDED_DIGITS : 0;
	for (size_t len; count; docs += len, numbers += len, count -= len) {
		uint64_t doc = first + docs[0];
		unsigned width = ffs_digit_count(doc);
		uint64_t end = width <= 8 ? ffs_powers_of_ten[width] : doc - doc % FFS_1E8 + FFS_1E8;
		len = first + docs[count - 1] < end ? count
						    : count_below(docs, count, (uint32_t)(end - first));
		give_run(rows, docs, numbers, len, FFS_MAX(width, least_width));
	}
}

/* Most terms have so few rows that there is nothing to share. */
FFS_INLINE void give_rows(struct ffs_posting_rows *rows, const uint32_t *docs, const uint32_t *numbers,
			  size_t count)
{
	const uint64_t first = rows->reader->first_doc;
	struct ffs_buffer *text = rows->out->text;
	if (count >= FEW || rows->out->frame->style.pad || (count && first + docs[count - 1] >= FFS_1E8)) {
		give_runs(rows, docs, numbers, count);
		return;
	}
	const struct ffs_bytes lead = ffs_buffer_bytes(&rows->lead), middle = rows->middle, back = rows->back;
	uint8_t *at = ffs_buffer_reserve(text, FEW * (lead.len + FFS_PRINT_ROOM));
	if (!at)
		return;
	for (size_t i = 0; i < count; i++) {
		uint64_t eight = ffs_eight_digits((uint32_t)first + docs[i]);
		at = add_digits(add_moved(at, lead.data, lead.len, false), eight, leading_zeros(eight));
		at = add_number(add_moved(at, middle.data, middle.len, true), numbers[i]);
		at = add_moved(at, back.data, back.len, true);
	}
	text->len = (size_t)(at - text->data);
}

void ffs_rows_of_postings(struct ffs_posting_rows *rows, struct ffs_postings *postings, uint32_t from,
			  uint32_t to)
{
	const uint8_t *alive = rows->alive;
	uint32_t *docs = postings->docs, *tfs = postings->tfs;
	size_t end = alive ? from : to;
	for (size_t i = from; alive && i < to; i++) {
		uint32_t doc = docs[i];
		docs[end] = doc;
		tfs[end] = tfs[i];
		end += ffs_is_alive(alive, doc);
	}
	give_rows(rows, docs + from, tfs + from, end - from);
}

/* `sums` runs on through all their positions, which are at most MOST_ROWS. No branch follows a frequency. */
static void give_positions(struct ffs_posting_rows *rows, const uint32_t *docs, const uint32_t *tfs,
			   const uint32_t *sums, size_t total)
{
	uint32_t row_docs[MOST_ROWS], positions[MOST_ROWS], before[FFS_BLOCK_LEN + 1];
	uint8_t last[MOST_ROWS];
	memset(last, 0, total);
	before[0] = 0;
	for (size_t i = 0, end = 0; end < total; i++) {
		end += tfs[i];
		last[end - 1] = 1;
		before[i + 1] = sums[end - 1];
	}
	const uint8_t *alive = rows->alive;
	size_t kept = 0;
	for (size_t k = 0, i = 0; k < total; i += last[k++]) {
		row_docs[kept] = docs[i];
		positions[kept] = sums[k] - before[i];
		kept += ffs_is_alive(alive, docs[i]);
	}
	give_rows(rows, row_docs, positions, kept);
}

static void give_many_positions(struct ffs_posting_rows *rows, uint32_t doc, const uint32_t *positions,
				size_t total)
{
	uint32_t docs[MOST_ROWS];
	for (size_t i = 0; i < MOST_ROWS; i++)
		docs[i] = doc;
	for (size_t done = 0; done < total && ffs_out_ok(rows->out); done += MOST_ROWS)
		give_rows(rows, docs, positions + done, FFS_MIN(total - done, MOST_ROWS));
}

uint32_t ffs_rows_of_positions(struct ffs_posting_rows *rows, const struct ffs_postings *postings,
			       struct ffs_positions *positions, uint32_t from, uint32_t to)
{
	const uint32_t *docs = postings->docs, *tfs = postings->tfs;
	uint64_t first = postings->place.positions_before;
	for (uint32_t i = 0; i < from; i++)
		first += tfs[i];
	for (uint32_t end; from < to && !ffs_out_pause(rows->out); from = end) {
		uint64_t total = tfs[from];
		for (end = from + 1; end < to && total + tfs[end] <= MOST_ROWS; end++)
			total += tfs[end];
		first += total;
		if (end == from + 1 && !ffs_is_alive(rows->alive, docs[from]))
			continue;
		if (!ffs_positions_read(positions, first - total, (uint32_t)total, &rows->sums,
					rows->out->err))
			break;
		const uint32_t *sums = FFS_ITEMS(&rows->sums, uint32_t);
		if (total == 1)
			give_rows(rows, docs + from, sums, 1);
		else if (total <= MOST_ROWS)
			give_positions(rows, docs + from, tfs + from, sums, total);
		else
			give_many_positions(rows, docs[from], sums, total);
		if (!ffs_ok(rows->out->err))
			break;
	}
	return from;
}

/* A cell of a block's row, with its tab. */
FFS_INLINE uint8_t *add_if(uint8_t *at, bool exists, uint64_t number)
{
	*at = '-';
	at = exists ? add_number(at, number) : at + 1;
	*at = '\t';
	return at + 1;
}

FFS_INLINE uint8_t *add_word(uint8_t *at, const char *word)
{
	return mempcpy(at, word, strlen(word));
}

static uint8_t *add_doc(const struct ffs_posting_rows *rows, uint8_t *at, uint32_t own)
{
	uint64_t doc = rows->reader->first_doc + own;
	unsigned len = ffs_digit_count(doc);
	memset(at, '0', FFS_PADDED_DIGITS);
	return ffs_print_u64(at + (rows->out->frame->style.pad ? FFS_PADDED_DIGITS - FFS_MIN(len, 10) : 0),
			     doc);
}

/* With a comma after each. */
static uint8_t *add_docs(const struct ffs_posting_rows *rows, uint8_t *at, const uint32_t *docs, size_t count)
{
	uint64_t text[FFS_BLOCK_LEN], first = rows->reader->first_doc;
	bool usual = !rows->out->frame->style.pad && first + docs[count - 1] < FFS_1E8;
	print_eights(rows, docs, usual ? count : 0, (uint32_t)first, text);
	for (size_t i = 0; i < count; i++) {
		at = usual ? add_digits(at, text[i], leading_zeros(text[i])) : add_doc(rows, at, docs[i]);
		*at++ = ',';
	}
	return at;
}

/* The cells from `kind` to `tf_bytes`. */
static uint8_t *add_layout(const struct ffs_posting_rows *rows, uint8_t *at, const struct ffs_postings *block)
{
	bool has_tfs = block->record != FFS_RECORD_BASIC;
	at = block->packed ? add_word(at, "packed\t") : add_word(at, "vint\t");
	at = add_doc(rows, add_if(at, true, block->count), block->last_doc);
	if (block->packed) {
		at = add_if(add_word(at, "\t"), true, block->doc_bits);
		at = add_if(add_word(at, block->minus_one ? "true\t" : "false\t"), has_tfs, block->tf_bits);
		at = add_if(at, block->record == FFS_RECORD_POSITION, block->tf_sum);
		at = add_if(add_if(at, has_tfs, block->max_fieldnorm_id), has_tfs, block->max_tf);
	} else {
		at = add_word(at, "\t-\t-\t-\t-\t-\t-\t");
	}
	return add_if(add_if(at, true, block->doc_bytes), has_tfs, block->tf_bytes);
}

void ffs_row_of_block(struct ffs_posting_rows *rows, const struct ffs_postings *postings)
{
	const size_t cells = 15, longest = 21;
	const char *id = rows->reader->segment->info.id;
	struct ffs_buffer *text = rows->out->text;
	uint8_t *at = ffs_buffer_reserve(text, rows->lead.len + strlen(id) + FFS_PRINT_ROOM +
						       (cells + 2 * (size_t)postings->count) * longest);
	if (!at)
		return;
	at = add_word(add_word(add_moved(at, rows->lead.data, rows->lead.len, false), id), "\t");
	at = add_layout(rows, add_if(at, true, postings->place.block), postings);
	at = add_docs(rows, at, postings->docs, postings->count);
	at[-1] = '\t';
	if (postings->record == FFS_RECORD_BASIC)
		at = add_word(at, "-,");
	for (size_t i = 0, count = postings->record == FFS_RECORD_BASIC ? 0 : postings->count; i < count;
	     i++) {
		at = add_number(at, postings->tfs[i]);
		*at++ = ',';
	}
	at[-1] = '\n';
	text->len = (size_t)(at - text->data);
}
