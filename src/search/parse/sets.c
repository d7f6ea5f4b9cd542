/* field:IN [a b], whose elements become terms of one clause, or its children. */
#include <ctype.h>

#include "search/parse/resolver.h"

/* tantivy does not analyze a set's text in a JSON field, so it may be no term at all. */
static bool add_json_text(struct ffs_resolver *r, const struct ffs_leaf *element)
{
	const struct ffs_syntax *text = element->syntax;
	if (!ffs_analyze_words(r, text, element->target))
		return false;
	bool is_term = FFS_ITEM_COUNT(&r->words, struct ffs_word) == 1 &&
		       ffs_bytes_equal(FFS_ITEMS(&r->words, struct ffs_word)->text, text->text);
	return (is_term ||
		ffs_doubt(
			r, text->at,
			"as in tantivy, a set takes \"%.*s\" as it is written, though the JSON field \"%s\" "
			"makes other terms of it",
			FFS_QUOTED(text->text), element->target.field->name)) &&
	       ffs_resolve_value(r, element);
}

/* Nor does it look for the text of what reads as a number, a date or a bool. */
static bool add_json_value(struct ffs_resolver *r, const struct ffs_leaf *element)
{
	const struct ffs_syntax *text = element->syntax;
	struct ffs_query_term term = { .field = element->target.field,
				       .key = ffs_write_key(
					       r, element->target,
					       &(struct ffs_value){ .type = FFS_STR, .bytes = text->text }) };
	uint64_t doc_freq = 0;
	/* In S3, a look would cost a request for each split. */
	if (!r->query->searcher->commit->remote &&
	    !(ffs_buffer_ok(&r->key, r->err) && ffs_query_doc_freq(r->query, &term, &doc_freq, r->err)))
		return false;
	return (!doc_freq ||
		ffs_doubt(r, text->at,
			  "as in tantivy, a set does not take %.*s as text, which the JSON field \"%s\" "
			  "also has; join the values with OR",
			  FFS_QUOTED(text->text), element->target.field->name)) &&
	       ffs_resolve_value(r, element);
}

static bool add_element_word(struct ffs_resolver *r, const struct ffs_leaf *element, struct ffs_word word)
{
	return ffs_add_term(r, element->syntax, &(struct ffs_value){ .type = FFS_STR, .bytes = word.text },
			    (struct ffs_query_term){ .origin = word.origin }, element->any);
}

/* A later column may hold as text what reads as a number, such as a postal code. */
static bool add_later_element(struct ffs_resolver *r, const struct ffs_leaf *element, bool is_text)
{
	struct ffs_later_text text;
	struct ffs_word word;
	bool done;
	if (!ffs_find_later_text(r, element->target, &text) || (!is_text && !ffs_resolve_value(r, element)) ||
	    !ffs_resolve_whole_text(r, element, &done))
		return false;
	if (done || (!is_text && !text.present))
		return true;
	/* Digits and bools are words. A sign or a point would be cut off. */
	struct ffs_bytes spelled = element->syntax->text;
	for (size_t i = 0; !is_text && i < spelled.len; i++)
		if (!isalnum(spelled.data[i]))
			return ffs_add_column_value(r, element,
						    (struct ffs_value){ .type = FFS_STR, .bytes = spelled });
	return ffs_analyze_word(r, element->syntax, element->target, &word) &&
	       add_element_word(r, element, word);
}

static bool add_element(struct ffs_resolver *r, const struct ffs_leaf *element)
{
	const struct ffs_field *field = element->target.field;
	struct ffs_word word;
	if (field->type == FFS_JSON && field->indexed) {
		bool is_text = ffs_is_json_text(r, element);
		if (element->target.later)
			return add_later_element(r, element, is_text);
		return is_text ? add_json_text(r, element) : add_json_value(r, element);
	}
	if (field->type != FFS_STR || !field->indexed)
		return ffs_resolve_value(r, element);
	return ffs_analyze_word(r, element->syntax, element->target, &word) &&
	       add_element_word(r, element, word);
}

bool ffs_resolve_set(struct ffs_resolver *r, const struct ffs_leaf *leaf)
{
	const struct ffs_field *field = leaf->target.field;
	if (leaf->syntax->children && !field->indexed && !ffs_has_whole_values(field))
		return ffs_add_unindexed(r, leaf);
	struct ffs_leaf element = *leaf;
	element.any = ffs_add_clause(r, leaf, FFS_CLAUSE_SET);
	if (!element.any)
		return false;
	for (element.syntax = leaf->syntax->children; element.syntax; element.syntax = element.syntax->next)
		if (!add_element(r, &element))
			return false;
	return true;
}
