/* Reads the lists of select/ and counts/, and gathers the chosen columns' values for a batch of documents. */
#include "tree/files/columns/choice.h"

#include "tree/engine/dynamic.h"

#define MAX_CHOICES 1024
/* Decoding this many values in bulk costs about as much as picking one. */
#define VALUES_PER_PICK 4
#define NOT_ASKED UINT16_MAX
static_assert(VALUES_PER_PICK * FFS_SCAN_BATCH <= FFS_MAX_STARTS, "the rows of a batch fit");

/* Takes the list's first name off it, with each %2C as the comma that it is in fast/. */
static bool take_name(struct ffs_bytes *list, char name[FFS_MAX_NAME_LEN + 1], struct ffs_error *err)
{
	for (size_t len = 0; list->len && list->data[0] != ','; len++) {
		bool comma = ffs_bytes_start_with(*list, ffs_bytes_of("%2C")) ||
			     ffs_bytes_start_with(*list, ffs_bytes_of("%2c"));
		if (len == FFS_MAX_NAME_LEN)
			return ffs_fail(err, FFS_NOT_FOUND, "no such column or field: %s...", name);
		name[len] = (char)(comma ? ',' : list->data[0]);
		*list = ffs_bytes_after(*list, comma ? 3 : 1);
	}
	return true;
}

bool ffs_choose(const struct ffs_node *node, ffs_choose_fn *choose, struct ffs_buffer *choices,
		struct ffs_error *err)
{
	for (struct ffs_bytes list = ffs_buffer_bytes(&node->key);; list = ffs_bytes_after(list, 1)) {
		size_t count = FFS_ITEM_COUNT(choices, struct ffs_choice);
		if (count == MAX_CHOICES)
			return ffs_fail(err, FFS_INVALID, "over the limit of %d columns", MAX_CHOICES);
		struct ffs_choice *choice = (void *)ffs_buffer_reserve(choices, sizeof(*choice));
		if (!choice)
			return ffs_fail_nomem(err);
		*choice = (struct ffs_choice){ 0 };
		choices->len += sizeof(*choice);
		if (!take_name(&list, choice->heading, err) || !choose(node, choice, err))
			return false;
		if (!list.len)
			return true;
	}
}

bool ffs_find_choices(struct ffs_node *node, struct ffs_bytes list, ffs_choose_fn *choose,
		      const struct ffs_file *file, struct ffs_error *err)
{
	if (!ffs_take_spelling(node, &list))
		return ffs_fail(err, FFS_NOT_FOUND, "a list of columns ends in .csv, .tsv or .jsonl");
	struct ffs_buffer choices = { 0 };
	node->key.len = 0;
	ffs_buffer_add_bytes(&node->key, list);
	node->folder = NULL;
	node->file = file;
	bool ok = ffs_buffer_ok(&node->key, err) && ffs_choose(node, choose, &choices, err);
	ffs_choices_free(&choices);
	if (err->status == FFS_NOT_FOUND)
		ffs_node_report_missing(node, err);
	return ok;
}

bool ffs_announce_choices(struct ffs_text *text, const struct ffs_buffer *choices, struct ffs_error *err)
{
	for (size_t i = 0; i < FFS_ITEM_COUNT(choices, struct ffs_choice); i++) {
		const struct ffs_choice *choice = &FFS_ITEMS(choices, struct ffs_choice)[i];
		ffs_frame_add_column(&text->frame, ffs_bytes_of(choice->own_heading ? choice->own_heading
										    : choice->heading));
		if (!ffs_warn_of_missing_values(&text->node, choice->field, err))
			return false;
	}
	return true;
}

void ffs_choices_free(struct ffs_buffer *choices)
{
	for (size_t i = 0; i < FFS_ITEM_COUNT(choices, struct ffs_choice); i++) {
		ffs_named_free(FFS_ITEMS(choices, struct ffs_choice)[i].column);
		ffs_named_free(FFS_ITEMS(choices, struct ffs_choice)[i].path);
	}
	ffs_buffer_free(choices);
}

bool ffs_choose_column(const struct ffs_node *node, struct ffs_bytes name, struct ffs_choice *choice,
		       struct ffs_error *err)
{
	choice->column = ffs_find_or_alias(node->searcher, name, ffs_find_column, err);
	choice->field = choice->column ? choice->column->field : NULL;
	return choice->column != NULL;
}

static size_t pick_codes(const struct ffs_column *column, const uint32_t *docs, size_t count, uint64_t *codes,
			 uint16_t *places, struct ffs_error *err)
{
	size_t found = 0;
	for (size_t i = 0; i < count; i++) {
		uint32_t first, end;
		if (!ffs_column_row(column, docs[i], &first, &end, err))
			return 0;
		if (first == end)
			continue;
		places[found] = (uint16_t)i;
		codes[found++] = ffs_values_get(&column->values, first);
	}
	return found;
}

/* For each row from the first document to the last, its index in `docs`. */
static void place_docs(const uint32_t *docs, size_t count, uint16_t *place_of)
{
	memset(place_of, 0xff, (docs[count - 1] - docs[0] + 1) * sizeof(*place_of));
	for (size_t i = 0; i < count; i++)
		place_of[docs[i] - docs[0]] = (uint16_t)i;
}

/* Every row of the scan is asked for. Its rows rise, and it has checked the first and the last. */
static size_t take_scan(struct ffs_column_scan *scan, uint32_t first, size_t count, uint64_t *codes,
			uint16_t *places, struct ffs_error *err)
{
	size_t found = ffs_column_scan_next(scan, err) ? FFS_MIN(scan->count, count) : 0;
	for (size_t i = 0; i < found; i++)
		places[i] = (uint16_t)(scan->rows[i] - first);
	memcpy(codes, scan->codes, found * sizeof(*codes));
	return found;
}

static size_t scan_codes(const struct ffs_column *column, const uint32_t *docs, size_t count, uint64_t *codes,
			 uint16_t *places, struct ffs_error *err)
{
	uint16_t place_of[VALUES_PER_PICK * FFS_SCAN_BATCH];
	uint32_t span = docs[count - 1] - docs[0] + 1;
	struct ffs_column_scan scan;
	size_t found = 0;
	if (!ffs_column_scan_start(&scan, column, docs[0], docs[0] + span, err))
		return 0;
	if (span == count)
		return take_scan(&scan, docs[0], count, codes, places, err);
	place_docs(docs, count, place_of);
	while (ffs_column_scan_next(&scan, err) && scan.count) {
		for (size_t i = 0; i < scan.count && found < count; i++) {
			uint32_t offset = scan.rows[i] - docs[0];
			places[found] = offset < span ? place_of[offset] : NOT_ASKED;
			codes[found] = scan.codes[i];
			/* Damage could name a row twice. */
			found += places[found] != NOT_ASKED && (!found || places[found] > places[found - 1]);
		}
	}
	return found;
}

size_t ffs_gather_codes(const struct ffs_column *column, const uint32_t *docs, size_t count, uint64_t *codes,
			uint16_t *places, struct ffs_error *err)
{
	assert(count && count <= FFS_SCAN_BATCH && column->cardinality != FFS_MULTIVALUED);
	uint32_t span = docs[count - 1] - docs[0] + 1;
	if (span > VALUES_PER_PICK * count)
		return pick_codes(column, docs, count, codes, places, err);
	if (column->cardinality != FFS_FULL)
		return scan_codes(column, docs, count, codes, places, err);
	uint64_t all[VALUES_PER_PICK * FFS_SCAN_BATCH];
	ffs_values_read(&column->values, docs[0], span, span == count ? codes : all);
	for (size_t i = 0; span > count && i < count; i++)
		codes[i] = all[docs[i] - docs[0]];
	return count;
}

bool ffs_gather_rows(const struct ffs_column *column, const uint32_t *docs, size_t count,
		     struct ffs_row_codes *rows, struct ffs_error *err)
{
	assert(count && count <= FFS_SCAN_BATCH);
	uint32_t span = docs[count - 1] - docs[0] + 1, starts[FFS_MAX_STARTS + 1];
	if (span > VALUES_PER_PICK * count || !ffs_column_starts(column, docs[0], span, starts, err) ||
	    starts[span] - starts[0] > FFS_MAX_ROW_CODES)
		return false;
	uint64_t all[FFS_MAX_ROW_CODES + FFS_ROW_CODES_SLACK];
	ffs_values_read(&column->values, starts[0], starts[span] - starts[0],
			span == count ? rows->codes : all);
	for (size_t i = 0; span == count && i <= count; i++)
		rows->starts[i] = starts[i] - starts[0];
	rows->starts[0] = 0;
	for (uint32_t i = 0, found = 0; span > count && i < count; rows->starts[++i] = found) {
		const uint32_t *start = starts + (docs[i] - docs[0]);
		const uint64_t *own = all + (start[0] - starts[0]);
		for (uint32_t k = 0; !k || k < start[1] - start[0]; k += FFS_ROW_CODES_SLACK)
			memcpy(rows->codes + found + k, own + k, FFS_ROW_CODES_SLACK * sizeof(*own));
		found += start[1] - start[0];
	}
	return true;
}
