/*
 * Text in a column that came later. _dynamic cuts all text into words, but a first file makes a column
 * without white space `raw`. Such a one is therefore searched by its whole values, which the fast column has.
 */
#include <ctype.h>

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
	for (size_t i = 0; i < text.len; i++)
		if (text.data[i] < 0x80 && !isalnum(text.data[i]))
			return false;
	return text.len && text.len < DROPPED_LEN;
}

/* Quickwit's own rules hold for its indexes. */
static bool is_later_column(const struct ffs_resolver *r, struct ffs_target target)
{
	const struct ffs_commit *commit = r->query->searcher->commit;
	return target.later && target.field->fast && !target.field->fast_tokenizer && target.field->indexed &&
	       !commit->splits.splits.len && !commit->deferred;
}

typedef void visit_fn(void *context, const struct ffs_column *column, struct ffs_error *err);

/* All of the commit counts, so that one segment reads a query alike. */
static bool each_column(struct ffs_resolver *r, struct ffs_target target, visit_fn *visit, void *context)
{
	const struct ffs_searcher *all = &r->query->searcher->commit->all;
	ffs_write_column_name(r, target);
	for (size_t i = 0; i < all->count && ffs_buffer_ok(&r->key, r->err) && ffs_ok(r->err); i++) {
		struct ffs_column_set set;
		if (!ffs_segment_open_columns(all->readers[i].segment, ffs_buffer_bytes(&r->key), &set,
					      r->err))
			break;
		for (size_t k = 0; k < set.count && ffs_ok(r->err); k++)
			visit(context, set.columns[k], r->err);
		ffs_column_set_free(&set);
	}
	r->fatal = !ffs_ok(r->err);
	return !r->fatal;
}

static void survey(void *context, const struct ffs_column *column, struct ffs_error *err)
{
	struct ffs_later_text *text = context;
	text->beside_other_types |= column->type != FFS_STR;
	if (column->type != FFS_STR || !column->dictionary.count)
		return;
	text->raw |= !text->present;
	text->present = true;
	struct ffs_sstable_cursor cursor = { .table = column->dictionary };
	for (bool ok = text->raw && ffs_sstable_seek_ordinal(&cursor, 0, err);
	     ok && cursor.ordinal < cursor.table.count; ok = text->raw && ffs_sstable_next(&cursor, err)) {
		struct ffs_bytes value = ffs_buffer_bytes(&cursor.key);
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

static void look_for(void *context, const struct ffs_column *column, struct ffs_error *err)
{
	struct wanted *wanted = context;
	if (wanted->found || column->type != FFS_STR)
		return;
	struct ffs_sstable_cursor cursor = { .table = column->dictionary };
	wanted->found = ffs_sstable_seek_key(&cursor, wanted->text, err) &&
			cursor.ordinal < cursor.table.count &&
			(wanted->prefix || cursor.key.len == wanted->text.len) &&
			ffs_bytes_start_with(ffs_buffer_bytes(&cursor.key), wanted->text);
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
	if (!ffs_find_later_text(r, leaf->target, &text) || !text.raw)
		return ffs_ok(r->err);
	struct wanted wanted = { syntax->text };
	wanted.prefix =
		syntax->kind == FFS_SYNTAX_WILDCARD && wanted.text.len &&
		memchr(wanted.text.data, '*', wanted.text.len) == wanted.text.data + wanted.text.len - 1;
	wanted.text.len -= wanted.prefix;
	if (wanted.prefix || (syntax->kind == FFS_SYNTAX_WORDS && !syntax->prefix && !syntax->slop)) {
		wanted.found = r->options->strict || !is_plain_word(wanted.text);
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
