/* The fields of an index, as meta.json declares them. */
#ifndef FFS_FORMAT_CONTAINER_SCHEMA_H
#define FFS_FORMAT_CONTAINER_SCHEMA_H

#include "base/json.h"
#include "codec/value.h"

enum ffs_record { FFS_RECORD_BASIC, FFS_RECORD_FREQ, FFS_RECORD_POSITION };

struct ffs_field {
	uint32_t id; /* its position in the schema */
	const char *name;
	enum ffs_type type;
	bool indexed, stored, fast, coerce;
	bool fieldnorms; /* whether .fieldnorm has it, whatever the options say */
	bool expand_dots;
	enum ffs_record record;
	const char *tokenizer;      /* of an indexed str or JSON field, else NULL */
	const char *fast_tokenizer; /* NULL if the column holds whole values */
	int64_t precision;          /* of a date column, in nanoseconds */
	struct json_object *json;   /* its entry in the schema */
};

struct ffs_schema {
	struct json_object *json; /* owns the fields' strings */
	struct ffs_field *fields;
	uint32_t count;
	const struct ffs_field **by_name;
};

/* Takes its own reference to `array`. Free the schema also after a failure. */
bool ffs_schema_read(struct json_object *array, struct ffs_schema *schema, struct ffs_error *err);
/* From the text of a schema array or of a whole meta.json. */
bool ffs_schema_parse(struct ffs_slice text, struct ffs_schema *schema, struct ffs_error *err);
void ffs_schema_free(struct ffs_schema *schema);
const struct ffs_field *ffs_schema_find(const struct ffs_schema *schema, struct ffs_bytes name);
/* Its entry for a field of another schema: the one of the same name and type, or NULL. */
const struct ffs_field *ffs_schema_match(const struct ffs_schema *schema, const struct ffs_field *field);

/* In meaning, however their options are spelled. */
bool ffs_fields_equal(const struct ffs_field *a, const struct ffs_field *b);
/* The first field in which they differ so, or NULL. */
const struct ffs_field *ffs_schema_difference(const struct ffs_schema *a, const struct ffs_schema *b);

/* FFS_COLUMN_TYPES or more where no one column holds the field. */
static inline enum ffs_type ffs_field_column_type(const struct ffs_field *field)
{
	return field->type == FFS_FACET ? FFS_STR : field->type == FFS_TIE_BREAKER ? FFS_I64 : field->type;
}

/* As meta.json spells them: "text", "ip_addr", "json_object", ...; "basic", "freq", "position". */
const char *ffs_schema_type_name(enum ffs_type type);
const char *ffs_record_name(enum ffs_record record);

#endif
