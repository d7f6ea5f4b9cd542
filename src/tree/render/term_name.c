/* Turns a term's key into its folder's name in idx/, and back. */
#include "tree/render/term_name.h"

#include <inttypes.h>
#include <math.h>

#include "codec/text/name.h"
#include "format/terms/term_key.h"

/* Starts the name of a value that its spelling does not tell from another. */
#define RAW_MARK "%="

bool ffs_terms_are_known(const struct ffs_field *field, struct ffs_error *err)
{
	return field->type != FFS_UNKNOWN || ffs_fail(err, FFS_UNSUPPORTED,
						      "the bytes do not tell the type of %s's terms: give "
						      "the schema with -o schema=FILE or --schema FILE",
						      field->name);
}

bool ffs_term_value(const struct ffs_field *field, const struct ffs_term_cursor *term,
		    struct ffs_value *value, struct ffs_error *err)
{
	struct ffs_bytes key = term->key;
	bool ok = true;
	if (field->type == FFS_STR) {
		*value = (struct ffs_value){ .type = FFS_STR, .bytes = key };
	} else if (field->type == FFS_JSON) {
		const uint8_t *path_end = key.len ? memchr(key.data, FFS_PATH_END, key.len) : NULL;
		ok = path_end &&
		     ffs_json_term_read(ffs_bytes_after(key, (size_t)(path_end - key.data) + 1), value);
	} else {
		ok = field->type <= FFS_FACET && ffs_term_key_read(field->type, key, value);
	}
	if (ok || !ffs_terms_are_known(field, err))
		return ok;
	return ffs_corrupt(ffs_termdict_place(&term->dict), err,
			   "term %" PRIu64 " of field \"%s\" is not a %s value", term->ordinal, field->name,
			   ffs_type_name(field->type));
}

/* The type that a name's ending stands for, or FFS_STR; `stem` is the rest. */
static enum ffs_type take_type_suffix(struct ffs_bytes *stem)
{
	const uint8_t *at = stem->len ? memrchr(stem->data, '@', stem->len) : NULL;
	for (enum ffs_type type = 0; at && type < FFS_COLUMN_TYPES; type++) {
		size_t len = (size_t)(at - stem->data);
		if (type != FFS_STR && ffs_json_type_letter(type) &&
		    ffs_bytes_equal(ffs_bytes_after(*stem, len + 1), ffs_bytes_of(ffs_type_name(type)))) {
			stem->len = len;
			return type;
		}
	}
	return FFS_STR;
}

static bool is_ambiguous(const struct ffs_value *value)
{
	if (value->type == FFS_F64)
		return isnan(ffs_code_to_f64(value->code)) && value->code != ffs_code_from_f64(NAN);
	return value->type == FFS_BOOL && value->code > 1;
}

void ffs_term_name(const struct ffs_field *field, const struct ffs_value *value, struct ffs_buffer *name)
{
	name->len = 0;
	if (value->type == FFS_STR) {
		struct ffs_bytes stem = value->bytes;
		bool looks_typed = field->type == FFS_JSON && take_type_suffix(&stem) != FFS_STR;
		ffs_name_append(name, stem, "");
		if (looks_typed)
			ffs_name_append(name, ffs_bytes_after(value->bytes, stem.len), "@");
	} else if (is_ambiguous(value)) {
		ffs_buffer_printf(name, "%s%016" PRIx64, RAW_MARK, value->code);
	} else if (ffs_type_is_text(value->type)) {
		struct ffs_buffer spelled = { 0 };
		ffs_value_spell(&spelled, value);
		ffs_name_append(name, ffs_buffer_bytes(&spelled), "");
		name->failed |= spelled.failed;
		ffs_buffer_free(&spelled);
	} else {
		ffs_value_spell(name, value);
	}
	if (field->type == FFS_JSON && value->type != FFS_STR) {
		ffs_buffer_add_byte(name, '@');
		ffs_buffer_add_string(name, ffs_type_name(value->type));
	}
	ffs_name_finish(name);
}

/* Drops the end of a cut spelling that only what came after it would explain. */
static void trim_cut_spelling(enum ffs_type type, struct ffs_buffer *text)
{
	if (type == FFS_BYTES)
		text->len -= text->len % 4;
	while (type == FFS_FACET && text->len && text->data[text->len - 1] == '\\')
		text->len--;
}

enum ffs_name_match ffs_term_key_of_name(const struct ffs_named *field, struct ffs_bytes name,
					 struct ffs_buffer *key)
{
	enum ffs_type type = field->field->type;
	key->len = 0;
	ffs_buffer_add_bytes(key, field->key);
	if (type == FFS_JSON) {
		type = take_type_suffix(&name);
		ffs_buffer_add_byte(key, ffs_json_type_letter(type));
	}
	if (!ffs_type_is_text(type) && ffs_bytes_start_with(name, ffs_bytes_of(RAW_MARK)))
		return ffs_hex_decode(ffs_bytes_after(name, strlen(RAW_MARK)), key) ? FFS_WHOLE_KEY
										    : FFS_NO_KEY;

	struct ffs_buffer text = { 0 }, scratch = { 0 };
	struct ffs_value value;
	bool whole = ffs_name_decode(name, &text);
	if (!whole)
		trim_cut_spelling(type, &text);
	bool parsed = ffs_value_parse(type, ffs_buffer_bytes(&text), &scratch, &value);
	if (parsed)
		ffs_term_key_write(key, &value);
	key->failed |= text.failed || scratch.failed;
	ffs_buffer_free(&text);
	ffs_buffer_free(&scratch);
	return !parsed ? FFS_NO_KEY : whole ? FFS_WHOLE_KEY : FFS_KEY_PREFIX;
}
