/* Spells clauses in the syntax of queries, and terms as their values. */
#include "search/collect/describe.h"

#include "format/terms/term_key.h"

void ffs_describe_clause(struct ffs_buffer *out, const struct ffs_clause *clause)
{
	ffs_buffer_add_string(out, clause->occur == FFS_MUST       ? "+"
				   : clause->occur == FFS_MUST_NOT ? "-"
								   : "");
	if (clause->target.field) {
		ffs_buffer_add_string(out, clause->target.field->name);
		ffs_buffer_add_string(out, clause->target.path.len ? "." : "");
		ffs_buffer_add_bytes(out, clause->target.path);
		ffs_buffer_add_byte(out, ':');
		ffs_buffer_add_bytes(out, clause->written);
		if (clause->json_type)
			ffs_buffer_printf(out, " (%s)", clause->json_type);
	} else if (clause->kind == FFS_CLAUSE_ALL) {
		ffs_buffer_add_byte(out, '*');
	} else {
		ffs_buffer_add_byte(out, '(');
		for (const struct ffs_clause *child = clause->children; child; child = child->next) {
			ffs_describe_clause(out, child);
			ffs_buffer_add_string(out, child->next ? " " : "");
		}
		ffs_buffer_add_byte(out, ')');
	}
}

/* Of a JSON term, without its end; else empty. */
static struct ffs_bytes path_of(const struct ffs_query_term *term)
{
	const uint8_t *end =
		term->field->type == FFS_JSON ? memchr(term->key.data, FFS_PATH_END, term->key.len) : NULL;
	return ffs_bytes_at(term->key.data, end ? (size_t)(end - term->key.data) : 0);
}

void ffs_describe_term(struct ffs_buffer *out, const struct ffs_query_term *term)
{
	struct ffs_value value;
	if (term->field->type == FFS_JSON
		    ? !ffs_json_term_read(ffs_bytes_after(term->key, path_of(term).len + 1), &value)
		    : !ffs_term_key_read(term->field->type, term->key, &value))
		value = (struct ffs_value){ .type = FFS_BYTES, .bytes = term->key };
	ffs_buffer_add_string(out, value.type == FFS_STR ? "'" : "");
	ffs_value_spell(out, &value);
	if (value.type == FFS_STR)
		ffs_buffer_add_byte(out, '\'');
	else
		ffs_buffer_printf(out, " (%s)", ffs_type_name(value.type));
}

void ffs_describe_dropped(struct ffs_buffer *out, const struct ffs_query_term *word)
{
	struct ffs_bytes path = path_of(word);
	ffs_buffer_add_string(out, word->field->name);
	ffs_buffer_add_string(out, path.len ? "." : "");
	for (size_t i = 0; i < path.len; i++)
		ffs_buffer_add_byte(out, path.data[i] == FFS_PATH_SEPARATOR ? '.' : path.data[i]);
	ffs_buffer_add_byte(out, ':');
	ffs_describe_term(out, word);
}
