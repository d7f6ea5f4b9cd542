/* Gives each column of a table a name of its own, and says what was assumed about the header. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistr.h>

#include "codec/text/name.h"
#include "ingest/formats/csv.h"

/* Room for "column", "_" and two numbers. */
#define ADDED_BYTES 32

struct name {
	struct ffs_bytes text;
	size_t column;
	bool invented;
};

static int compare_texts(const void *a, const void *b)
{
	return ffs_bytes_compare(((const struct name *)a)->text, ((const struct name *)b)->text);
}

/* Of equal names, the first that the header really has keeps it. */
static int compare_claims(const void *a, const void *b)
{
	const struct name *one = a, *other = b;
	int order = compare_texts(a, b);
	order = order ? order : one->invented - other->invented;
	return order ? order : (one->column > other->column) - (one->column < other->column);
}

/* `name_text` has room, so it does not move. */
static struct ffs_bytes add_name(struct ffs_csv *csv, struct ffs_bytes stem, const char *joint, size_t number)
{
	size_t start = csv->name_text.len;
	ffs_buffer_add_bytes(&csv->name_text, stem);
	if (joint)
		ffs_buffer_printf(&csv->name_text, "%s%zu", joint, number);
	return ffs_bytes_after(ffs_buffer_bytes(&csv->name_text), start);
}

static void count_renamed(struct ffs_csv *csv, size_t column)
{
	if (column < csv->named && (!csv->renamed++ || column < csv->first_renamed))
		csv->first_renamed = column;
}

static void make_distinct(struct ffs_csv *csv, struct name *sorted, size_t count)
{
	struct ffs_bytes *names = FFS_ITEMS(&csv->names, struct ffs_bytes);
	qsort(sorted, count, sizeof(*sorted), compare_claims);
	for (size_t i = 0, number = 1; i < count; i++) {
		bool repeated = i && compare_texts(&sorted[i - 1], &sorted[i]) == 0;
		struct name name = sorted[i];
		number = repeated ? number : 1;
		for (size_t start = csv->name_text.len;
		     repeated && bsearch(&name, sorted, count, sizeof(name), compare_texts);) {
			csv->name_text.len = start;
			name.text = add_name(csv, sorted[i].text, "_", ++number);
		}
		names[name.column] = name.text;
		if (repeated || name.invented)
			count_renamed(csv, name.column);
	}
	csv->names.len = count * sizeof(*names);
}

/* fastfs heads a column with its file's name, which has %XX for some bytes. */
static struct ffs_bytes add_header_name(struct ffs_csv *csv, struct ffs_bytes text)
{
	size_t start = csv->name_text.len;
	if (csv->dialect.exact && ffs_name_decode(text, &csv->name_text)) {
		struct ffs_bytes name = ffs_bytes_after(ffs_buffer_bytes(&csv->name_text), start);
		if (name.len && !u8_check(name.data, name.len))
			return name;
	}
	csv->name_text.len = start;
	return add_name(csv, text, NULL, 0);
}

bool ffs_csv_keep_names(struct ffs_csv *csv, const struct ffs_input_record *header, struct ffs_error *err)
{
	const struct ffs_input_node *cells = ffs_record_begin(header);
	size_t count = ffs_record_count(header), room = 0;
	for (size_t i = 0; i < count; i++)
		room += 2 * (cells[i].text.len + ADDED_BYTES);
	ffs_buffer_reserve(&csv->name_text, room + 1024);
	ffs_buffer_reserve(&csv->names, count * sizeof(struct ffs_bytes));
	struct name *names = ffs_alloc(count, sizeof(*names), err);
	bool ok = names && ffs_buffer_ok(&csv->name_text, err) && ffs_buffer_ok(&csv->names, err);
	for (size_t i = 0; ok && i < count; i++) {
		struct ffs_bytes text = csv->dialect.exact ? cells[i].text : ffs_trim(cells[i].text);
		names[i] = (struct name){ text.len ? add_header_name(csv, text)
						   : add_name(csv, text, "column", i + 1),
					  i, !text.len };
		csv->named = text.len ? i + 1 : csv->named;
	}
	if (ok)
		make_distinct(csv, names, count);
	free(names);
	return ok;
}

static bool holds_separator(struct ffs_bytes text)
{
	for (const char *separator = FFS_SEPARATORS; *separator; separator++)
		if (memchr(text.data, *separator, text.len))
			return true;
	return false;
}

void ffs_csv_notes(const struct ffs_csv *csv, const struct ffs_tally *tally, struct ffs_buffer *notes)
{
	const struct ffs_bytes *names = FFS_ITEMS(&csv->names, struct ffs_bytes);
	size_t renamed = csv->renamed + (tally->widest_row > csv->named ? tally->widest_row - csv->named : 0);
	size_t first = csv->renamed ? csv->first_renamed : csv->named;
	if (csv->title_lines)
		ffs_buffer_printf(notes, "skipped a title above the header, up to line %" PRIu64 "\n",
				  csv->title_lines);
	if (csv->doubtful)
		ffs_buffer_add_string(notes, "the first row was taken as the header, though it holds values; "
					     "--columns a,b,c names the columns of a table without one\n");
	if (renamed)
		ffs_buffer_printf(notes,
				  "empty or repeated names in the header: %zu; column %zu was named %s\n",
				  renamed, first + 1, ffs_excerpt(names[first]).text);
	if (tally->first_quoted_row)
		ffs_buffer_printf(notes,
				  "quotes on line %" PRIu64 " make one cell of several lines with tabs; "
				  "--format tsv-escaped takes quotes as text\n",
				  tally->first_quoted_row);
	if (csv->dialect.separator == '\t' && csv->names.len == sizeof(*names) && holds_separator(names[0]))
		ffs_buffer_printf(
			notes,
			"the header %s has no tab, so it is one column; --format csv finds the separator\n",
			ffs_excerpt(names[0]).text);
}

void ffs_csv_free(struct ffs_csv *csv)
{
	ffs_buffer_free(&csv->names);
	ffs_buffer_free(&csv->name_text);
	*csv = (struct ffs_csv){ 0 };
}
