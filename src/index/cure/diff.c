/*
 * Reads each side twice. The first time it keeps only fingerprints, which are sorted and matched. The second
 * time it prints the documents that found no equal.
 */
#include "index/cure/diff.h"

#include <assert.h>
#include <stdlib.h>

#include "index/cure/fingerprint.h"
#include "io/spill.h"

#define HELD_BYTES (8U << 20)
#define UNPAIRED UINT64_MAX

struct row {
	uint64_t key;      /* 0 if it has none */
	uint64_t contents; /* once rows are matched: the number of its pair, or UNPAIRED */
	uint64_t line;
};

struct held_line {
	uint64_t start, len;
};

struct comparison {
	struct ffs_diff *diff;
	struct ffs_fingerprinter printer;
	struct ffs_buffer rows[2];

	/* The first halves of pairs wait here for the second. */
	struct ffs_spill held;
	const uint8_t *held_text;
	struct held_line *pairs;

	/* The side that is being read. */
	size_t side, next_row;
	uint64_t line;
	struct ffs_buffer partial, out, members;
	bool (*take)(struct comparison *c, struct ffs_bytes line, struct ffs_error *err);
};

static bool flush(struct comparison *c, struct ffs_error *err)
{
	bool ok = ffs_buffer_ok(&c->out, err) &&
		  (!c->out.len || c->diff->outlet(c->diff->context, ffs_buffer_bytes(&c->out), err));
	c->out.len = 0;
	return ok;
}

static void add_json(struct ffs_buffer *out, struct json_object *json)
{
	const char *text = json_object_to_json_string_ext(json, JSON_C_TO_STRING_NOSLASHESCAPE);
	out->failed |= !text;
	ffs_buffer_add_string(out, text ? text : "");
}

/* Returns whether the fields that both have are in another order. */
static bool compare_fields(struct comparison *c, size_t side)
{
	const struct ffs_schema *own = c->diff->sides[side].schema, *other = c->diff->sides[!side].schema;
	bool reordered = false;
	for (uint32_t id = 0, last = 0; id < own->count; id++) {
		const struct ffs_field *field = &own->fields[id], *twin = ffs_schema_match(other, field);
		reordered |= twin && twin->id < last;
		last = twin ? twin->id : last;
		if (twin && ffs_fields_equal(field, twin))
			continue;
		ffs_buffer_printf(&c->out, "%c field ", "<>"[side]);
		add_json(&c->out, field->json);
		ffs_buffer_add_byte(&c->out, '\n');
	}
	return reordered;
}

static bool compare_schemas(struct comparison *c, struct ffs_error *err)
{
	bool reordered = compare_fields(c, 0);
	compare_fields(c, 1);
	for (size_t side = 0; reordered && side < 2; side++) {
		const struct ffs_schema *schema = c->diff->sides[side].schema;
		ffs_buffer_printf(&c->out, "%c order [", "<>"[side]);
		for (uint32_t id = 0; id < schema->count; id++) {
			ffs_buffer_add(&c->out, ",", id > 0);
			add_json(&c->out, ffs_json_member(schema->fields[id].json, "name", json_type_string));
		}
		ffs_buffer_add_string(&c->out, "]\n");
	}
	c->diff->schemas_differ = c->out.len;
	return flush(c, err);
}

static bool cut_into_lines(void *context, struct ffs_bytes text, struct ffs_error *err)
{
	struct comparison *c = context;
	for (const uint8_t *end; text.len && (end = memchr(text.data, '\n', text.len)); c->line++) {
		struct ffs_bytes line = ffs_bytes_at(text.data, (size_t)(end - text.data));
		text = ffs_bytes_after(text, line.len + 1);
		if (c->partial.len) {
			ffs_buffer_add_bytes(&c->partial, line);
			line = ffs_buffer_bytes(&c->partial);
			c->partial.len = 0;
		}
		if (!ffs_buffer_ok(&c->partial, err) || !c->take(c, line, err))
			return false;
	}
	ffs_buffer_add_bytes(&c->partial, text);
	return ffs_buffer_ok(&c->partial, err) && flush(c, err);
}

static bool read_side(struct comparison *c, size_t side, struct ffs_error *err)
{
	const struct ffs_diff_side *reading = &c->diff->sides[side];
	c->side = side;
	c->line = c->next_row = 0;
	return reading->stream(reading->source, cut_into_lines, c, err);
}

/* A document's number is shown, but not compared. */
static struct ffs_bytes take_number(const struct comparison *c, struct ffs_bytes *line)
{
	struct ffs_json_member number = { 0 };
	ffs_take_member(&c->printer, line, &number);
	return number.text;
}

static bool remember(struct comparison *c, struct ffs_bytes line, struct ffs_error *err)
{
	struct row row = { .contents = 1, .line = c->line };
	take_number(c, &line);
	for (struct ffs_json_member member; ffs_take_member(&c->printer, &line, &member);) {
		row.contents = ffs_fingerprint_add(&c->printer, row.contents, member.fingerprint);
		if (ffs_bytes_equal(member.name, c->diff->key))
			row.key = member.fingerprint + 1;
	}
	ffs_buffer_add(&c->rows[c->side], &row, sizeof(row));
	return ffs_buffer_ok(&c->rows[c->side], err);
}

static int order_of(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int by_line(const void *a, const void *b)
{
	return order_of(((const struct row *)a)->line, ((const struct row *)b)->line);
}

static int by_contents(const void *a, const void *b)
{
	int order = order_of(((const struct row *)a)->contents, ((const struct row *)b)->contents);
	return order ? order : by_line(a, b);
}

static int by_key(const void *a, const void *b)
{
	int order = order_of(((const struct row *)a)->key, ((const struct row *)b)->key);
	return order ? order : by_line(a, b);
}

static void sort_rows(struct comparison *c, int (*order)(const void *, const void *))
{
	for (size_t side = 0; side < 2; side++)
		if (c->rows[side].len)
			qsort(c->rows[side].data, FFS_ITEM_COUNT(&c->rows[side], struct row),
			      sizeof(struct row), order);
}

static struct row *row_at(const struct comparison *c, size_t side, size_t index)
{
	return index < FFS_ITEM_COUNT(&c->rows[side], struct row)
		       ? &FFS_ITEMS(&c->rows[side], struct row)[index]
		       : NULL;
}

static void drop_equal_rows(struct comparison *c)
{
	size_t at[2] = { 0 }, kept[2] = { 0 };
	sort_rows(c, by_contents);
	for (;;) {
		const struct row *a = row_at(c, 0, at[0]), *b = row_at(c, 1, at[1]);
		if (!a && !b)
			break;
		if (a && b && a->contents == b->contents) {
			at[0]++, at[1]++;
			continue;
		}
		const struct row *lesser = !a || (b && b->contents < a->contents) ? b : a;
		size_t side = lesser == b;
		FFS_ITEMS(&c->rows[side], struct row)
		[kept[side]++] = (struct row){ lesser->key, UNPAIRED, lesser->line };
		at[side]++;
	}
	for (size_t side = 0; side < 2; side++) {
		c->rows[side].len = kept[side] * sizeof(struct row);
		c->diff->only_in[side] = kept[side];
	}
}

/* Where a key repeats, its rows pair in their order. */
static void pair_rows(struct comparison *c)
{
	sort_rows(c, by_key);
	struct row *a, *b;
	for (size_t at[2] = { 0 }; (a = row_at(c, 0, at[0])) && (b = row_at(c, 1, at[1]));) {
		if (a->key && a->key == b->key)
			a->contents = b->contents = c->diff->changed++;
		at[0] += a->key <= b->key;
		at[1] += b->key <= a->key;
	}
	c->diff->only_in[0] -= c->diff->changed;
	c->diff->only_in[1] -= c->diff->changed;
	sort_rows(c, by_line);
}

static int by_number(const void *a, const void *b)
{
	return order_of(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The key, and the members that `other` lacks. */
static void add_half(struct comparison *c, char sign, struct ffs_bytes own, struct ffs_bytes other)
{
	struct ffs_json_member member;
	take_number(c, &other);
	for (c->members.len = 0; ffs_take_member(&c->printer, &other, &member);)
		ffs_buffer_add(&c->members, &member.fingerprint, sizeof(member.fingerprint));
	size_t count = FFS_ITEM_COUNT(&c->members, uint64_t);
	if (count)
		qsort(c->members.data, count, sizeof(uint64_t), by_number);
	ffs_buffer_printf(&c->out, "%c {", sign);
	ffs_buffer_add_bytes(&c->out, take_number(c, &own));
	while (ffs_take_member(&c->printer, &own, &member)) {
		if (count && !ffs_bytes_equal(member.name, c->diff->key) &&
		    bsearch(&member.fingerprint, c->members.data, count, sizeof(uint64_t), by_number))
			continue;
		ffs_buffer_add_byte(&c->out, ',');
		ffs_buffer_add_bytes(&c->out, member.text);
	}
	ffs_buffer_add_string(&c->out, "}\n");
}

static bool no_room(struct ffs_error *err)
{
	return ffs_fail(err, FFS_NOMEM, "out of memory, or of room for a temporary file");
}

static bool print(struct comparison *c, struct ffs_bytes line, struct ffs_error *err)
{
	const struct row *row = row_at(c, c->side, c->next_row);
	if (!row || row->line != c->line)
		return true;
	c->next_row++;
	if (row->contents == UNPAIRED) {
		ffs_buffer_printf(&c->out, "%c ", "<>"[c->side]);
		ffs_buffer_add_bytes(&c->out, line);
		ffs_buffer_add_byte(&c->out, '\n');
		return true;
	}
	assert(row->contents < c->diff->changed);
	struct held_line *first = &c->pairs[row->contents];
	if (c->side == 0) {
		*first = (struct held_line){ ffs_spill_length(&c->held), line.len };
		ffs_buffer_add_bytes(&c->held.buffer, line);
		return c->held.buffer.len < HELD_BYTES || ffs_spill_out(&c->held) || no_room(err);
	}
	struct ffs_bytes before = ffs_bytes_at(c->held_text + first->start, first->len);
	add_half(c, '-', before, line);
	add_half(c, '+', line, before);
	return ffs_buffer_ok(&c->members, err);
}

static bool print_differences(struct comparison *c, struct ffs_error *err)
{
	c->take = print;
	c->pairs = ffs_alloc(c->diff->changed, sizeof(*c->pairs), err);
	if (!c->pairs || (c->rows[0].len && !read_side(c, 0, err)))
		return false;
	if (c->diff->changed && !(c->held_text = ffs_spill_finish(&c->held)))
		return no_room(err);
	return !c->rows[1].len || read_side(c, 1, err);
}

bool ffs_diff_run(struct ffs_diff *diff, struct ffs_error *err)
{
	struct comparison c = { .diff = diff, .take = remember };
	ffs_fingerprinter_init(&c.printer);
	if (compare_schemas(&c, err) && read_side(&c, 0, err) && read_side(&c, 1, err)) {
		drop_equal_rows(&c);
		pair_rows(&c);
		print_differences(&c, err);
	}
	struct ffs_buffer *buffers[] = { &c.rows[0], &c.rows[1], &c.partial, &c.out, &c.members };
	for (size_t i = 0; i < FFS_COUNT(buffers); i++)
		ffs_buffer_free(buffers[i]);
	ffs_spill_free(&c.held);
	free(c.pairs);
	return ffs_ok(err);
}
