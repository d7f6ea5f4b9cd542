/*
 * Text in a column that came later. _dynamic cuts all text into words, but a first file makes a column
 * without white space `raw`. Such a one is therefore searched by its whole values, which the fast column has.
 */
#include <stdlib.h>
#include <unictype.h>
#include <unistr.h>

#include "base/printable.h"
#include "search/parse/resolver.h"

/* The analyzer of _dynamic drops a word of so many bytes. */
#define DROPPED_LEN 40

struct known_text {
	struct ffs_target target;
	struct ffs_later_text text;
};

static bool is_plain_word(struct ffs_bytes text)
{
	for (size_t at = 0; at < text.len;) {
		ucs4_t character;
		at += (size_t)u8_mbtouc(&character, text.data + at, text.len - at);
		if (!uc_is_property_alphabetic(character) && !uc_is_digit(character))
			return false;
	}
	return text.len && text.len < DROPPED_LEN;
}

/* An object is a JSON field in a first file too. */
static bool is_inside_object(struct ffs_target target)
{
	for (size_t i = 0; !target.one_key && i < target.path.len; i += 1 + (target.path.data[i] == '\\'))
		if (target.path.data[i] == '.')
			return true;
	return false;
}

/* Quickwit's own rules hold for its indexes. */
static bool is_later_column(const struct ffs_resolver *r, struct ffs_target target)
{
	const struct ffs_commit *commit = r->query->searcher->commit;
	return target.later && target.field->fast && !target.field->fast_tokenizer && target.field->indexed &&
	       !commit->splits.splits.len && !commit->deferred && !is_inside_object(target);
}

/* Deleted documents have no say, or a merge would change what a query means. */
struct live_column {
	const struct ffs_column *column;
	uint8_t *ordinals; /* a bit for each text that a live document has; NULL if all count */
};

static bool is_live(const struct live_column *live, uint64_t ordinal)
{
	return !live->ordinals || live->ordinals[ordinal / 8] >> ordinal % 8 & 1;
}

/* Returns whether a live document has any value. */
static bool find_live(struct live_column *live, const uint8_t *alive, struct ffs_error *err)
{
	const struct ffs_column *column = live->column;
	uint64_t texts =
		column->type == FFS_STR ? FFS_MIN(column->dictionary.count, column->values.count) : 0;
	if (!alive || !column->values.count || (column->type == FFS_STR && texts < column->dictionary.count))
		return column->values.count;
	struct ffs_column_scan scan;
	bool any = false;
	live->ordinals = ffs_alloc(texts / 8 + 1, 1, err);
	if (!live->ordinals || !ffs_column_scan_start(&scan, column, 0, column->rows, err))
		return false;
	while ((texts || !any) && ffs_column_scan_next(&scan, err) && scan.count) {
		for (size_t i = 0; i < scan.count; i++) {
			if (!ffs_is_alive(alive, scan.rows[i]))
				continue;
			any = true;
			if (scan.codes[i] < texts)
				live->ordinals[scan.codes[i] / 8] |= (uint8_t)(1U << scan.codes[i] % 8);
		}
	}
	return any && ffs_ok(err);
}

typedef void visit_fn(void *context, const struct live_column *live, struct ffs_error *err);

/* All of the commit counts, so that one segment reads a query alike. */
static bool each_column(struct ffs_resolver *r, struct ffs_target target, visit_fn *visit, void *context)
{
	const struct ffs_searcher *all = &r->query->searcher->commit->all;
	ffs_write_column_name(r, target);
	for (size_t i = 0; i < all->count && ffs_buffer_ok(&r->key, r->err) && ffs_ok(r->err); i++) {
		struct ffs_segment *segment = all->readers[i].segment;
		struct ffs_column_set set;
		const uint8_t *alive = NULL;
		if (!ffs_segment_open_columns(segment, ffs_buffer_bytes(&r->key), &set, r->err))
			break;
		if (set.count)
			ffs_segment_alive(segment, &alive, r->err);
		for (size_t k = 0; k < set.count && ffs_ok(r->err); k++) {
			struct live_column live = { set.columns[k] };
			if (find_live(&live, alive, r->err))
				visit(context, &live, r->err);
			free(live.ordinals);
		}
		ffs_column_set_free(&set);
	}
	r->fatal = !ffs_ok(r->err);
	return !r->fatal;
}

static void survey(void *context, const struct live_column *live, struct ffs_error *err)
{
	struct ffs_later_text *text = context;
	text->has_other_types |= live->column->type != FFS_STR;
	if (live->column->type != FFS_STR)
		return;
	text->raw |= !text->present;
	text->present = true;
	struct ffs_sstable_cursor cursor = { .table = live->column->dictionary };
	for (bool ok = text->raw && ffs_sstable_seek_ordinal(&cursor, 0, err);
	     ok && cursor.ordinal < cursor.table.count; ok = text->raw && ffs_sstable_next(&cursor, err)) {
		struct ffs_bytes value = ffs_buffer_bytes(&cursor.key);
		if (!is_live(live, cursor.ordinal))
			continue;
		text->cut = text->cut || !is_plain_word(value);
		text->raw = !ffs_holds_white_space(value);
	}
	ffs_sstable_cursor_free(&cursor);
}

bool ffs_find_later_text(struct ffs_resolver *r, struct ffs_target target, struct ffs_later_text *text)
{
	*text = (struct ffs_later_text){ 0 };
	if (!is_later_column(r, target))
		return true;
	for (size_t i = 0; i < FFS_ITEM_COUNT(&r->later_texts, struct known_text); i++) {
		const struct known_text *known = &FFS_ITEMS(&r->later_texts, struct known_text)[i];
		if (known->target.one_key == target.one_key &&
		    ffs_bytes_equal(known->target.path, target.path)) {
			*text = known->text;
			return true;
		}
	}
	if (!each_column(r, target, survey, text))
		return false;
	ffs_buffer_add(&r->later_texts, &(struct known_text){ target, *text }, sizeof(struct known_text));
	return ffs_buffer_ok(&r->later_texts, r->err);
}

struct wanted {
	struct ffs_bytes text;
	bool prefix, found;
};

static void look_for(void *context, const struct live_column *live, struct ffs_error *err)
{
	struct wanted *wanted = context;
	if (wanted->found || live->column->type != FFS_STR)
		return;
	struct ffs_sstable_cursor cursor = { .table = live->column->dictionary };
	for (bool ok = ffs_sstable_seek_key(&cursor, wanted->text, err);
	     ok && cursor.ordinal < cursor.table.count &&
	     (wanted->prefix || cursor.key.len == wanted->text.len) &&
	     ffs_bytes_start_with(ffs_buffer_bytes(&cursor.key), wanted->text);
	     ok = !wanted->found && ffs_sstable_next(&cursor, err))
		wanted->found = is_live(live, cursor.ordinal);
	ffs_sstable_cursor_free(&cursor);
}

static bool add_whole(struct ffs_resolver *r, const struct ffs_leaf *leaf, struct wanted wanted)
{
	struct ffs_bound lower = { true, true, { .type = FFS_STR, .bytes = wanted.text } }, upper = lower;
	if (wanted.prefix) {
		/* No text has this byte. */
		r->key.len = 0;
		ffs_buffer_add_bytes(&r->key, wanted.text);
		ffs_buffer_add_byte(&r->key, 0xff);
		ffs_keep_key(r, &upper.value.bytes);
	}
	return ffs_ok(r->err) && ffs_add_range(r, leaf, lower, upper);
}

bool ffs_resolve_whole_text(struct ffs_resolver *r, const struct ffs_leaf *leaf, bool *done)
{
	const struct ffs_syntax *syntax = leaf->syntax;
	struct ffs_later_text text;
	*done = false;
	if (!ffs_find_later_text(r, leaf->target, &text))
		return false;
	if (syntax->kind != FFS_SYNTAX_WORDS && text.has_other_types &&
	    !ffs_doubt(r, syntax->text_at,
		       "some values of the later column \"%.*s\" are not text, which a pattern misses",
		       FFS_QUOTED(leaf->target.path)))
		return false;
	if (!text.raw)
		return true;
	struct wanted wanted = { syntax->text };
	wanted.prefix =
		syntax->kind == FFS_SYNTAX_WILDCARD && wanted.text.len &&
		memchr(wanted.text.data, '*', wanted.text.len) == wanted.text.data + wanted.text.len - 1;
	wanted.text.len -= wanted.prefix;
	if (wanted.prefix || (syntax->kind == FFS_SYNTAX_WORDS && !syntax->prefix && !syntax->slop)) {
		wanted.found = !is_plain_word(wanted.text);
		if (!wanted.found && !each_column(r, leaf->target, look_for, &wanted))
			return false;
		*done = wanted.found;
	}
	if (*done)
		return add_whole(r, leaf, wanted);
	return !text.cut || ffs_doubt(r, syntax->text_at,
				      "\"%.*s\" is looked for among the words of the later column \"%.*s\", "
				      "and not its whole "
				      "values; fastfs rewrite --schema can make that a raw field",
				      FFS_QUOTED(syntax->text), FFS_QUOTED(leaf->target.path));
}
