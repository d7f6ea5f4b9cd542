/* Spells a stored value as text, and reads that as a cell of the new type. */
#include "ingest/retype.h"

#include <stdlib.h>

#include "ingest/schema/converter.h"

struct ffs_retyper {
	struct ffs_bytes name;
	struct ffs_column_type type;
	uint32_t currency;
	struct ffs_witness rounded; /* the first value that lost digits */
	struct ffs_buffer text, scratch;
};

struct ffs_retyper *ffs_retyper_new(const char *word, struct ffs_error *err)
{
	struct ffs_retyper *retyper = ffs_alloc(1, sizeof(*retyper), err);
	if (!retyper || ffs_column_type_parse(word, &retyper->name, &retyper->type, err))
		return retyper;
	free(retyper);
	return NULL;
}

void ffs_retyper_free(struct ffs_retyper *retyper)
{
	if (!retyper)
		return;
	ffs_buffer_free(&retyper->text);
	ffs_buffer_free(&retyper->scratch);
	free(retyper);
}

struct ffs_bytes ffs_retyper_name(const struct ffs_retyper *retyper)
{
	return retyper->name;
}

bool ffs_retyper_print_field(const struct ffs_retyper *retyper, struct ffs_buffer *out, struct ffs_error *err)
{
	if (!ffs_is_field_name(retyper->name))
		return ffs_fail(err, FFS_INVALID, "%s cannot name a field", ffs_excerpt(retyper->name).text);
	return ffs_column_type_print(out, retyper->name, &retyper->type, err);
}

bool ffs_retype(struct ffs_retyper *retyper, const struct ffs_value *in, struct ffs_value *out,
		struct ffs_error *err)
{
	if (in->type == retyper->type.type || retyper->type.type == FFS_JSON) {
		*out = *in;
		return true;
	}
	retyper->text.len = 0;
	if (in->type != FFS_STR)
		ffs_value_spell(&retyper->text, in);
	if (!ffs_buffer_ok(&retyper->text, err))
		return false;
	bool number = FFS_TYPE_BIT(in->type) & FFS_NUMBER_TYPES;
	struct ffs_input_node node = { .text = in->type == FFS_STR ? in->bytes
								   : ffs_buffer_bytes(&retyper->text),
				       .kind = number ? FFS_NODE_NUMBER : FFS_NODE_CELL,
				       .span = 1 };
	/* The values may be from many files, so one teaches nothing about the notation of the next. */
	struct ffs_converter converter = { .as = retyper->type,
					   .declared = true,
					   .currency = retyper->currency };
	bool fits = ffs_converter_read(&converter, &(struct ffs_input_record){ .line = 1 }, &node,
				       &retyper->scratch, out);
	retyper->currency = converter.currency;
	if (!ffs_buffer_ok(&retyper->scratch, err))
		return false;
	if (!fits)
		return ffs_converter_refuse(&converter, retyper->name, node.text, err);
	if (converter.guessed)
		return ffs_fail(err, FFS_INVALID, "%s is ambiguous; add %s to its type",
				ffs_excerpt(node.text).text,
				converter.as.type == FFS_DATE ? ":dmy or :mdy" : ":point or :comma");
	if (!retyper->rounded.line && converter.surprise == FFS_LOST_DIGITS)
		retyper->rounded = converter.surprising;
	return true;
}

void ffs_retyper_note(const struct ffs_retyper *retyper, struct ffs_buffer *lines)
{
	if (retyper->rounded.line)
		ffs_buffer_printf(lines, "%.*s: %s has more digits than its new type keeps\n",
				  (int)retyper->name.len, (const char *)retyper->name.data,
				  retyper->rounded.cell.text);
}
