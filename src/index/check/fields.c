/* A field's terms: their order and form, that they fill .idx and .pos, and the lengths they add up to. */
#include <stdlib.h>

#include "format/postings/fieldnorm.h"
#include "format/terms/term_key.h"
#include "index/check/field_check.h"

#define PROGRESS_BYTES (1U << 20)
/* tantivy cuts a longer key, wherever that falls. */
#define LONGEST_WHOLE_KEY 65000

static const struct ffs_slice *section_of(const struct ffs_checked *checked, enum ffs_component component,
					  uint32_t field)
{
	struct ffs_error opened_before = { 0 };
	const struct ffs_composite *composite =
		checked->footers[component]
			? ffs_segment_composite(checked->segment, component, &opened_before)
			: NULL;
	return composite ? ffs_composite_find(composite, field) : NULL;
}

/* Up to tantivy 0.21 a path could hold a NUL, so any one may be its end. */
static bool read_json_key(struct ffs_bytes key, struct ffs_value *value)
{
	for (size_t at = 0; at < key.len; at++)
		if (key.data[at] == FFS_PATH_END && ffs_json_term_read(ffs_bytes_after(key, at + 1), value))
			return true;
	return key.len > LONGEST_WHOLE_KEY;
}

static bool check_key(const struct ffs_field_check *check, const struct ffs_term_cursor *cursor,
		      struct ffs_buffer *previous, bool *json_scalar)
{
	enum ffs_type type = check->inverted.field->type;
	struct ffs_slice place = ffs_termdict_place(&cursor->dict);
	struct ffs_value value = { .type = FFS_UNKNOWN };
	if (previous->data && ffs_bytes_compare(cursor->key, ffs_buffer_bytes(previous)) <= 0)
		return ffs_corrupt(place, check->err, "key %ju of a dictionary is out of order",
				   (uintmax_t)cursor->ordinal);
	bool fits = type == FFS_JSON ? read_json_key(cursor->key, &value)
				     : ffs_term_key_read(type, cursor->key, &value);
	if (!check->schemaless && (!fits || (value.type == FFS_BOOL && value.code > 1)))
		return ffs_corrupt(place, check->err, "term %ju is no %s value", (uintmax_t)cursor->ordinal,
				   ffs_type_name(type));
	*json_scalar = type == FFS_JSON && value.type != FFS_STR;
	previous->len = 0;
	ffs_buffer_add_bytes(previous, cursor->key);
	return ffs_buffer_ok(previous, check->err);
}

/* Leaves the last term's info in `info`. */
static bool check_terms(struct ffs_check_task *task, struct ffs_field_check *check,
			struct ffs_term_info *info)
{
	const struct ffs_termdict *dict = &check->inverted.terms;
	struct ffs_error *err = check->err;
	struct ffs_term_cursor cursor;
	struct ffs_buffer previous = { 0 };
	uint64_t counted = 0;
	ffs_term_cursor_init(&cursor, dict);
	bool ok = (dict->kind == FFS_TERMDICT_SSTABLE ? ffs_sstable_verify(&dict->table, err)
						      : ffs_fst_verify(&dict->fst, err)) &&
		  ffs_term_cursor_seek_ordinal(&cursor, 0, err);
	while (ok && ffs_term_cursor_valid(&cursor)) {
		struct ffs_term_info before = *info;
		bool json_scalar;
		ok = check_key(check, &cursor, &previous, &json_scalar) &&
		     ffs_term_cursor_info(&cursor, info, err) &&
		     ((info->postings_start == before.postings_end &&
		       info->positions_start == before.positions_end) ||
		      ffs_corrupt(ffs_termdict_place(dict), err,
				  "term %ju does not start where the one before it ends",
				  (uintmax_t)cursor.ordinal)) &&
		     (!check->has_postings || ffs_check_postings(check, info, json_scalar)) &&
		     ffs_term_cursor_next(&cursor, err);
		uint64_t done = info->postings_end + info->positions_end;
		if (done - counted >= PROGRESS_BYTES) {
			ffs_check_advance(task, done - counted);
			counted = done;
		}
	}
	ffs_term_cursor_free(&cursor);
	ffs_buffer_free(&previous);
	return ok;
}

static bool ends_at(const struct ffs_slice *section, uint64_t end, struct ffs_error *err)
{
	return !section || section->len == end ||
	       ffs_corrupt(ffs_slice_from(*section, end), err,
			   "the field's section does not end with its last term");
}

static bool check_lengths(const struct ffs_field_check *check, struct ffs_slice section)
{
	for (size_t doc = 0; doc < section.len; doc++) {
		uint8_t stated = section.data[doc], found = ffs_fieldnorm_id(check->lengths[doc]);
		if (stated != found && !(check->lengths_are_least && found && stated > found))
			return ffs_corrupt(ffs_slice_from(section, doc), check->err,
					   "document %zu has the length %u, but %u tokens in the postings",
					   doc, ffs_fieldnorm_length(stated), check->lengths[doc]);
	}
	return true;
}

/* tantivy opens the positions of every field that has postings, even if it records none. */
static bool has_section_of_positions(const struct ffs_checked *checked, uint32_t field, struct ffs_error *err)
{
	return !checked->footers[FFS_POS] || !section_of(checked, FFS_IDX, field) ||
	       section_of(checked, FFS_POS, field) ||
	       ffs_corrupt(checked->footers[FFS_POS]->body, err,
			   "the field has postings, but no section here");
}

static void check_field(struct ffs_check_task *task, struct ffs_error *err)
{
	const struct ffs_checked *checked = task->checked;
	const struct ffs_field *field = &checked->segment->meta->schema.fields[task->first];
	const struct ffs_slice *fieldnorms =
		field->fieldnorms ? section_of(checked, FFS_FIELDNORM, field->id) : NULL;
	struct ffs_field_check check = {
		.schemaless = checked->checker->schemaless,
		.has_postings = checked->footers[FFS_IDX],
		.has_positions = checked->footers[FFS_POS] && field->record == FFS_RECORD_POSITION,
		.err = err,
	};
	if (!has_section_of_positions(checked, field->id, err) ||
	    !ffs_inverted_open(&check.inverted, checked->segment, field, err) ||
	    (check.has_postings && !ffs_inverted_load(&check.inverted, err)))
		return;
	if (fieldnorms && check.has_postings) {
		check.fieldnorm_ids = fieldnorms->data;
		check.lengths = ffs_alloc(fieldnorms->len, sizeof(*check.lengths), err);
		ffs_length_norms_init(&check.norms, check.inverted.total_tokens, fieldnorms->len);
	}
	struct ffs_term_info last = { 0 };
	if (ffs_ok(err) && check_terms(task, &check, &last) &&
	    ends_at(section_of(checked, FFS_IDX, field->id),
		    sizeof(check.inverted.total_tokens) + last.postings_end, err) &&
	    ends_at(section_of(checked, FFS_POS, field->id), last.positions_end, err) && fieldnorms &&
	    check.lengths)
		check_lengths(&check, *fieldnorms);
	free(check.lengths);
}

void ffs_plan_fields(struct ffs_checked *checked)
{
	const struct ffs_schema *schema = &checked->segment->meta->schema;
	for (uint32_t id = 0; checked->footers[FFS_TERM] && id < schema->count; id++) {
		struct ffs_check_task task = { .run = check_field,
					       .checked = checked,
					       .subject = FFS_CHECK_FIELD,
					       .first = id,
					       .field = ffs_bytes_of(schema->fields[id].name) };
		for (enum ffs_component component = FFS_TERM; component <= FFS_FIELDNORM; component++) {
			const struct ffs_slice *section = section_of(checked, component, id);
			task.reads |= 1U << component;
			task.bytes += section ? section->len + 1 : 0;
		}
		if (task.bytes)
			ffs_check_add(task);
	}
}
