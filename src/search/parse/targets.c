/* Finds where a leaf is searched: in the field that it names, at a path of JSON fields, or by default. */
#include <strings.h>

#include "codec/text/name.h"
#include "format/container/dynamic_field.h"
#include "format/terms/term_key.h"
#include "index/read/inverted.h"
#include "index/read/shelf.h"
#include "search/parse/resolver.h"

static bool has_key(struct ffs_segment *segment, const struct ffs_field *field, struct ffs_bytes start,
		    struct ffs_error *err)
{
	struct ffs_inverted inverted;
	struct ffs_term_cursor cursor;
	if (!ffs_inverted_open(&inverted, segment, field, err) || !inverted.terms.count)
		return false;
	ffs_term_cursor_init(&cursor, &inverted.terms);
	bool found = ffs_term_cursor_seek_key(&cursor, start, err) && ffs_term_cursor_valid(&cursor) &&
		     ffs_bytes_start_with(cursor.key, start);
	ffs_term_cursor_free(&cursor);
	return found;
}

static bool has_column(struct ffs_segment *segment, struct ffs_bytes name, enum ffs_type type,
		       struct ffs_error *err)
{
	struct ffs_column_set set;
	if (!ffs_segment_open_columns(segment, name, &set, err))
		return false;
	bool found = false;
	for (size_t i = 0; i < set.count; i++)
		found |= type == FFS_UNKNOWN || set.columns[i]->type == type;
	ffs_column_set_free(&set);
	return found;
}

/* r->key starts a term, or names a column. All of the commit counts, so that one segment reads a query alike.
 */
static bool any_segment_has(struct ffs_resolver *r, const struct ffs_field *field, enum ffs_type type)
{
	const struct ffs_searcher *all = &r->query->searcher->commit->all;
	struct ffs_bytes key = ffs_buffer_bytes(&r->key);
	for (size_t i = 0; i < all->count && ffs_buffer_ok(&r->key, r->err) && ffs_ok(r->err); i++) {
		/* Of splits in S3 the newest is open already. */
		struct ffs_segment *segment =
			all->readers[all->commit->deferred ? (i ? i : all->count) - 1 : i].segment;
		if (field->indexed ? has_key(segment, field, key, r->err)
				   : field->fast && has_column(segment, key, type, r->err))
			return true;
	}
	return false;
}

/* FFS_UNKNOWN stands for any type. */
bool ffs_path_has_type(struct ffs_resolver *r, struct ffs_target target, enum ffs_type type)
{
	if (target.field->indexed)
		ffs_write_key_start(r, target, type);
	else
		ffs_write_column_name(r, target);
	r->key.len -= target.field->indexed && type == FFS_UNKNOWN && !r->key.failed;
	return any_segment_has(r, target.field, type);
}

bool ffs_path_has_float_column(struct ffs_resolver *r, struct ffs_target target)
{
	const struct ffs_searcher *searcher = r->query->searcher;
	ffs_write_column_name(r, target);
	for (size_t i = 0; i < searcher->count && ffs_buffer_ok(&r->key, r->err) && ffs_ok(r->err); i++)
		if (has_column(searcher->readers[i].segment, ffs_buffer_bytes(&r->key), FFS_F64, r->err))
			return true;
	return false;
}

bool ffs_path_has_dates_as_text(struct ffs_resolver *r, struct ffs_target target)
{
	const struct ffs_searcher *searcher = r->query->searcher;
	for (size_t i = 0; i < searcher->count && ffs_ok(r->err); i++) {
		struct ffs_segment *segment = searcher->readers[i].segment;
		ffs_write_column_name(r, target);
		if (!ffs_buffer_ok(&r->key, r->err) ||
		    has_column(segment, ffs_buffer_bytes(&r->key), FFS_DATE, r->err) ||
		    !has_column(segment, ffs_buffer_bytes(&r->key), FFS_STR, r->err))
			continue;
		ffs_write_key_start(r, target, FFS_DATE);
		if (ffs_buffer_ok(&r->key, r->err) &&
		    has_key(segment, target.field, ffs_buffer_bytes(&r->key), r->err))
			return true;
	}
	return false;
}

/* Whether values lie at the path, or with `below` also under it. */
static bool has_path(struct ffs_resolver *r, struct ffs_target target, bool below)
{
	if (ffs_path_has_type(r, target, FFS_UNKNOWN))
		return true;
	if (!below || !target.field->indexed || !ffs_ok(r->err) || r->key.failed)
		return false;
	r->key.data[r->key.len - 1] = FFS_PATH_SEPARATOR;
	return any_segment_has(r, target.field, FFS_UNKNOWN);
}

static void add_target(struct ffs_resolver *r, struct ffs_target target)
{
	ffs_buffer_add(&r->targets, &target, sizeof(target));
}

/* Splits may give one name several types. */
static void add_namesakes(struct ffs_resolver *r, struct ffs_target target)
{
	const struct ffs_schema *schema = r->query->searcher->schema;
	const char *name = target.field->name;
	for (target.field = schema->fields; target.field < schema->fields + schema->count; target.field++)
		if (strcmp(target.field->name, name) == 0 &&
		    (!target.path.len || target.field->type == FFS_JSON))
			add_target(r, target);
}

/* The longest start of the name that is a field; in a start, a backslash may escape a dot. */
static void add_named(struct ffs_resolver *r, struct ffs_bytes name)
{
	const struct ffs_schema *schema = r->query->searcher->schema;
	struct ffs_target target = { .field = ffs_schema_find(schema, name) };
	r->key.len = 0;
	for (size_t i = 0, end = target.field ? 0 : name.len; i < end; i++) {
		const struct ffs_field *field =
			name.data[i] == '.' ? ffs_schema_find(schema, ffs_buffer_bytes(&r->key)) : NULL;
		if (field)
			target = (struct ffs_target){ .field = field, .path = ffs_bytes_after(name, i + 1) };
		i += name.data[i] == '\\' && i + 1 < name.len;
		ffs_buffer_add_byte(&r->key, name.data[i]);
	}
	if (ffs_buffer_ok(&r->key, r->err) && target.field)
		add_namesakes(r, target);
}

/* Text that is too long for a word, or all punctuation, has no terms. */
static bool has_later_column(struct ffs_resolver *r, struct ffs_target target, bool below)
{
	struct ffs_later_text text;
	return has_path(r, target, below) ||
	       (ffs_ok(r->err) && ffs_find_later_text(r, target, &text) && text.present);
}

/* A column that came later, whose name may hold dots of its own. */
static void add_later_column(struct ffs_resolver *r, struct ffs_bytes name, bool below)
{
	struct ffs_target target = { .field = ffs_dynamic_field(r->query->searcher->schema),
				     .path = name,
				     .later = true };
	if (!target.field)
		return;
	if (has_later_column(r, target, below))
		add_target(r, target);
	target.one_key = true;
	bool differs = (!target.field->expand_dots && memchr(name.data, '.', name.len)) ||
		       memchr(name.data, '\\', name.len);
	if (differs && has_later_column(r, target, below))
		add_target(r, target);
}

static const struct ffs_default_field *defaults(const struct ffs_resolver *r, size_t *count)
{
	*count = FFS_ITEM_COUNT(&r->defaults, struct ffs_default_field);
	return FFS_ITEMS(&r->defaults, const struct ffs_default_field);
}

/* As tantivy does, in each default JSON field. Without `must_exist`, also in those that lack the path. */
static void add_default_paths(struct ffs_resolver *r, const struct ffs_syntax *leaf, bool must_exist)
{
	size_t count;
	const struct ffs_default_field *fields = defaults(r, &count);
	for (size_t i = 0; i < count; i++) {
		struct ffs_target target = { .field = fields[i].target.field, .path = leaf->field };
		target.later = strcmp(target.field->name, FFS_DYNAMIC_FIELD) == 0 &&
			       !r->query->searcher->commit->splits.splits.len;
		if (target.field->type == FFS_JSON && !fields[i].target.path.len &&
		    (!must_exist || has_path(r, target, leaf->kind == FFS_SYNTAX_STAR)))
			add_target(r, target);
	}
}

static void add_any_paths(struct ffs_resolver *r, const struct ffs_syntax *leaf)
{
	const struct ffs_schema *schema = r->query->searcher->schema;
	for (size_t i = 0; i < schema->count; i++) {
		struct ffs_target target = { .field = &schema->fields[i], .path = leaf->field };
		if (target.field->type == FFS_JSON && has_path(r, target, leaf->kind == FFS_SYNTAX_STAR))
			add_target(r, target);
	}
}

/* A name that is no field. A path that no document has is more likely a slip, and so never a silent zero. */
static void add_paths(struct ffs_resolver *r, const struct ffs_syntax *leaf)
{
	add_default_paths(r, leaf, true);
	if (!r->targets.len)
		add_later_column(r, leaf->field, leaf->kind == FFS_SYNTAX_STAR);
	if (r->targets.len || r->options->strict)
		return;
	if (!r->defaults.len) {
		add_any_paths(r, leaf);
		return;
	}
	add_default_paths(r, leaf, false);
	if (r->targets.len)
		ffs_warn(r, "there is no field \"%.*s\", and no default field has such a path",
			 FFS_QUOTED(leaf->field));
}

/* Names a field that differs only in case, or of whose name only the last word was read. */
static bool refuse_unknown_field(struct ffs_resolver *r, const struct ffs_syntax *leaf)
{
	const struct ffs_schema *schema = r->query->searcher->schema;
	struct ffs_bytes name = leaf->field;
	for (size_t i = 0; i < schema->count; i++) {
		const char *known = schema->fields[i].name;
		size_t len = strlen(known), skipped = len - name.len;
		if (len >= name.len && (!skipped || known[skipped - 1] == ' ') &&
		    strncasecmp(known + skipped, (const char *)name.data, name.len) == 0)
			return ffs_refuse(r, leaf->at, "there is no field \"%.*s\", but there is \"%s\"%s",
					  FFS_QUOTED(name), known,
					  skipped ? ": put a backslash before each space" : "");
	}
	return ffs_refuse(r, leaf->at, "there is no field \"%.*s\"", FFS_QUOTED(name));
}

/* Values that did not fit their field lie in _dynamic under its name. Damage there is not this query's. */
static void warn_of_misfits(struct ffs_resolver *r, const struct ffs_field *field)
{
	struct ffs_target target = { ffs_dynamic_field(r->query->searcher->schema), ffs_bytes_of(field->name),
				     true };
	const struct ffs_searcher *searcher = r->query->searcher;
	/* Quickwit's splits have no misfits, and in S3 a look would cost a request. */
	if (!target.field || target.field == field || !ffs_ok(r->err) || !searcher->count ||
	    searcher->commit->splits.has_config || ffs_segment_is_remote(searcher->readers->segment))
		return;
	if (has_path(r, target, false))
		ffs_warn(r, "some values of the field \"%s\" did not fit it; search for them in %s.%s",
			 field->name, FFS_DYNAMIC_FIELD, field->name);
	else if (r->err->status != FFS_NOMEM)
		ffs_error_clear(r->err);
}

/* Why a split's own field would answer less than the one that the leaf is resolved for; or NULL. */
static const char *shortfall(const struct ffs_field *whole, const struct ffs_field *own,
			     const struct ffs_syntax *leaf)
{
	if (whole->expand_dots != own->expand_dots)
		return "reads dots otherwise";
	if (leaf->kind == FFS_SYNTAX_STAR)
		return whole->fast && !own->fast ? "is not fast" : NULL;
	if (leaf->kind == FFS_SYNTAX_RANGE && own->fast && own->precision != whole->precision)
		return "has another precision";
	if (leaf->kind == FFS_SYNTAX_RANGE && own->fast)
		return ffs_strings_equal(own->fast_tokenizer, whole->fast_tokenizer)
			       ? NULL
			       : "has another normalizer";
	if (!own->indexed)
		return whole->indexed || whole->fast != own->fast ? "is not indexed" : NULL;
	return own->tokenizer && strcmp(own->tokenizer, whole->tokenizer) != 0 ? "has another tokenizer"
									       : NULL;
}

/* Quickwit lets a doc mapping change, and leaves the older splits as they are. */
static void warn_of_other_mappings(struct ffs_resolver *r, const struct ffs_field *field,
				   const struct ffs_syntax *leaf)
{
	const struct ffs_searcher *searcher = r->query->searcher;
	const char *fault = NULL;
	bool unmapped = false;
	for (size_t i = 0; searcher->commit->splits.splits.len && i < searcher->count; i++) {
		const struct ffs_schema *schema = ffs_schema_brought_by(searcher, i);
		if (!schema)
			continue;
		const struct ffs_field *own = ffs_schema_match(schema, field);
		bool named = ffs_schema_find(schema, ffs_bytes_of(field->name));
		if (named && !fault)
			fault = own ? shortfall(field, own, leaf) : "has another type";
		unmapped |= !named;
	}
	if (fault)
		ffs_warn(r, "the field \"%s\" %s in some splits, whose hits may be missing", field->name,
			 fault);
	struct ffs_target later = { .field = ffs_dynamic_field(r->query->searcher->schema),
				    .path = ffs_bytes_of(field->name),
				    .later = true };
	if (unmapped && later.field && later.field != field && has_path(r, later, true))
		ffs_warn(r, "some splits have no field \"%s\"; search for their values in %s.%s", field->name,
			 FFS_DYNAMIC_FIELD, field->name);
}

static bool add_defaults(struct ffs_resolver *r, const struct ffs_syntax *leaf)
{
	const struct ffs_schema *schema = r->query->searcher->schema;
	if (leaf->kind == FFS_SYNTAX_RANGE || leaf->kind == FFS_SYNTAX_SET)
		return ffs_refuse(r, leaf->at, "a range or a set needs a field");
	if (r->options->strict)
		return ffs_refuse(r, leaf->at, "each word must name its field here, as in field:word");
	size_t count;
	const struct ffs_default_field *fields = defaults(r, &count);
	for (size_t i = 0; i < count; i++)
		add_target(r, fields[i].target);
	for (size_t i = 0; !count && i < schema->count; i++)
		if (schema->fields[i].indexed && schema->fields[i].type == FFS_STR)
			add_target(r, (struct ffs_target){ .field = &schema->fields[i] });
	return ffs_buffer_ok(&r->targets, r->err) &&
	       (r->targets.len ||
		ffs_refuse(r, leaf->at, "no text field is indexed, so a word needs a field: field:word"));
}

static bool add_targets(struct ffs_resolver *r, const struct ffs_syntax *leaf)
{
	add_named(r, leaf->field);
	if (r->targets.len)
		warn_of_misfits(r, FFS_ITEMS(&r->targets, struct ffs_target)->field);
	else
		add_paths(r, leaf);
	return ffs_buffer_ok(&r->targets, r->err) && ffs_ok(r->err) &&
	       (r->targets.len || refuse_unknown_field(r, leaf));
}

bool ffs_find_targets(struct ffs_resolver *r, const struct ffs_syntax *leaf)
{
	r->targets.len = 0;
	if (!(leaf->field.len ? add_targets : add_defaults)(r, leaf))
		return false;
	for (size_t i = 0; i < FFS_ITEM_COUNT(&r->targets, struct ffs_target) && ffs_ok(r->err); i++)
		warn_of_other_mappings(r, FFS_ITEMS(&r->targets, struct ffs_target)[i].field, leaf);
	return ffs_ok(r->err);
}

float ffs_field_boost(const struct ffs_resolver *r, struct ffs_target target)
{
	size_t count;
	const struct ffs_default_field *fields = defaults(r, &count);
	float boost = 1;
	for (size_t i = 0; i < count; i++) {
		if (fields[i].target.field != target.field)
			continue;
		if (ffs_bytes_equal(fields[i].target.path, target.path))
			return fields[i].boost;
		if (!fields[i].target.path.len)
			boost = fields[i].boost;
	}
	return boost;
}

/* Takes ^N off the end of an item. */
static bool read_boost(struct ffs_resolver *r, struct ffs_bytes *item, float *boost)
{
	const uint8_t *caret = memrchr(item->data, '^', item->len);
	*boost = 1;
	if (!caret)
		return true;
	struct ffs_bytes text = ffs_bytes_after(*item, (size_t)(caret - item->data) + 1);
	struct ffs_value value;
	item->len -= text.len + 1;
	double number =
		ffs_value_parse(FFS_F64, text, &r->decoded, &value) ? ffs_code_to_f64(value.code) : -1;
	if (!(number >= 0 && number <= FFS_MAX_BOOST))
		return ffs_buffer_ok(&r->decoded, r->err) &&
		       ffs_fail(r->err, FFS_INVALID, "--default-fields: \"%.*s\" is not a boost",
				FFS_QUOTED(text));
	*boost = (float)number;
	return true;
}

static bool read_default_field(struct ffs_resolver *r, struct ffs_bytes item)
{
	struct ffs_default_field field;
	struct ffs_bytes name;
	if (!read_boost(r, &item, &field.boost))
		return false;
	r->key.len = r->targets.len = 0;
	if (item.len)
		ffs_name_decode(item, &r->key);
	if (!ffs_keep_key(r, &name))
		return false;
	add_named(r, name);
	if (!r->targets.len && name.len)
		add_later_column(r, name, false);
	if (!ffs_ok(r->err) || !ffs_buffer_ok(&r->targets, r->err))
		return false;
	for (size_t i = 0; i < FFS_ITEM_COUNT(&r->targets, struct ffs_target); i++) {
		field.target = FFS_ITEMS(&r->targets, struct ffs_target)[i];
		ffs_buffer_add(&r->defaults, &field, sizeof(field));
	}
	/* A metastore may name a field that no split has yet. */
	if (!r->targets.len && r->options->default_fields)
		return ffs_fail(r->err, FFS_INVALID, "--default-fields: there is no field \"%.*s\"",
				FFS_QUOTED(item));
	return ffs_buffer_ok(&r->defaults, r->err);
}

bool ffs_read_default_fields(struct ffs_resolver *r)
{
	const char *rest = r->options->default_fields;
	for (rest = rest ? rest : r->query->searcher->commit->splits.default_fields; rest;) {
		size_t len = strcspn(rest, ",");
		if (!read_default_field(r, ffs_bytes_at(rest, len)))
			return false;
		rest = rest[len] ? rest + len + 1 : NULL;
	}
	return true;
}
