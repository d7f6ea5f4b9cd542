/* Checks a document against its schema and the limits, and weighs it. */
#include "index/build/document_check.h"

#include "format/terms/term_key.h"
#include "index/build/column_builder.h"

struct check {
	const struct ffs_segment_style *style;
	const struct ffs_field *field;
	const struct ffs_item *next, *end;
	struct ffs_document_size size;
	struct ffs_error *err;
};

static bool check_tokens(struct check *c, const char *name, const struct ffs_chain *chain,
			 struct ffs_bytes text)
{
	if (!name)
		return true;
	c->size.weight += text.len * ((uint64_t)ffs_chain_growth(chain) - 1);
	if (!chain->disputed_length || text.len < chain->disputed_length)
		return true;
	struct ffs_tokens tokenizer;
	if (ffs_tokens_open(&tokenizer, chain, FFS_TOKENS_PLAIN, c->err))
		for (ffs_tokens_start(&tokenizer, text); ffs_tokens_next(&tokenizer, c->err);)
			if (tokenizer.disputed)
				ffs_error_set(
					c->err, FFS_INVALID,
					"Quickwit and tantivy disagree on whether the tokenizer \"%s\" keeps "
					"a token of %zu "
					"bytes, and an index with Quickwit's dictionaries may be from either",
					name, tokenizer.token.len);
	ffs_tokens_free(&tokenizer);
	return ffs_ok(c->err);
}

static bool check_leaf(struct check *c, const struct ffs_value *value)
{
	bool fits = c->field->type == FFS_JSON ? value->type == FFS_NULL || ffs_json_type_letter(value->type)
					       : value->type == c->field->type && value->type <= FFS_FACET;
	if (!fits)
		return ffs_fail(c->err, FFS_INVALID, "it cannot hold a value of the type %s",
				ffs_type_name(value->type));
	if (ffs_type_is_text(value->type))
		c->size.text += value->bytes.len;
	for (size_t at = 0; value->type == FFS_FACET && at < FFS_MIN(value->bytes.len, FFS_MAX_TOKEN_LEN);
	     at++)
		c->size.weight += value->bytes.data[at] ? 0 : at;
	const struct ffs_field_chains *chains = &c->style->chains[c->field->id];
	return value->type != FFS_STR ||
	       (check_tokens(c, c->field->tokenizer, &chains->terms, value->bytes) &&
		check_tokens(c, c->field->fast_tokenizer, &chains->column, value->bytes));
}

static bool check_value(struct check *c, size_t depth, size_t path_len)
{
	if (c->next == c->end || c->next->field != c->field->id)
		return ffs_fail(c->err, FFS_INVALID, "an array or object lacks some of its members");
	const struct ffs_value *value = &c->next->value;
	c->size.text += c->next++->key.len;
	c->size.weight += path_len;
	if (path_len && path_len + strlen(c->field->name) > FFS_MAX_COLUMN_TEXT)
		return ffs_fail(c->err, FFS_LIMIT, "a JSON path is over %d bytes long", FFS_MAX_COLUMN_TEXT);
	if (c->field->type == FFS_JSON && !depth && value->type != FFS_OBJECT &&
	    c->style->dialect.release.minor < 23)
		return ffs_fail(c->err, FFS_INVALID,
				"in an index of tantivy 0.%u, a JSON field holds only objects",
				c->style->dialect.release.minor);
	if (c->field->type != FFS_JSON || (value->type != FFS_ARRAY && value->type != FFS_OBJECT))
		return check_leaf(c, value);
	if (depth == FFS_MAX_NESTING)
		return ffs_fail(c->err, FFS_LIMIT, "JSON is nested over %d deep", FFS_MAX_NESTING);
	for (uint64_t i = 0; i < value->code; i++) {
		size_t key_len = value->type == FFS_OBJECT && c->next < c->end ? 1 + c->next->key.len : 0;
		if (!check_value(c, depth + 1, path_len + key_len))
			return false;
	}
	return true;
}

bool ffs_document_check(const struct ffs_segment_style *style, const struct ffs_item *items, size_t count,
			struct ffs_document_size *size, struct ffs_error *err)
{
	struct check c = { .style = style, .next = items, .end = count ? items + count : items, .err = err };
	while (c.next != c.end) {
		if (c.next->field >= style->schema->count)
			return ffs_fail(err, FFS_INVALID, "the schema has no field %u", c.next->field);
		c.field = &style->schema->fields[c.next->field];
		if (!check_value(&c, 0, 0)) {
			ffs_error_prefix(err, "field \"%s\"", c.field->name);
			return false;
		}
	}
	*size = (struct ffs_document_size){ c.size.text,
					    c.size.weight + c.size.text + (count + 1) * sizeof(*items) };
	return true;
}
