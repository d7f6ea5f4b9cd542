/* Builds values from libyaml's events, within limits that hold for what aliases repeat too. */
#include "ingest/mapping/yaml_tree.h"

#include <stdlib.h>
#include <yaml.h>

#include "base/library.h"
#include "codec/value.h"

#define YAML_CALLS(X)                                                                                        \
	X(yaml_parser_initialize)                                                                            \
	X(yaml_parser_set_input_string)                                                                      \
	X(yaml_parser_parse)                                                                                 \
	X(yaml_event_delete)                                                                                 \
	X(yaml_parser_delete)
FFS_LIBRARY(yaml_calls, "libyaml-0.so.2", YAML_CALLS)

#define MAX_DEPTH 64
#define MAX_VALUES 250000
#define MAX_TEXT_BYTES (8U << 20)

struct reading {
	const struct yaml_calls *calls;
	struct ffs_bytes text;
	yaml_parser_t parser;
	yaml_event_t event;
	struct json_object *anchors;
	size_t line, values, text_bytes;
	struct ffs_error *err;
};

static size_t line_of_problem(const struct reading *r)
{
	if (r->parser.error != YAML_READER_ERROR)
		return r->parser.problem_mark.line + 1;
	size_t line = 1;
	for (size_t i = 0; i < FFS_MIN(r->parser.problem_offset, r->text.len); i++)
		line += r->text.data[i] == '\n';
	return line;
}

static bool next(struct reading *r)
{
	r->calls->yaml_event_delete(&r->event);
	if (r->calls->yaml_parser_parse(&r->parser, &r->event)) {
		r->line = r->event.start_mark.line + 1;
		return true;
	}
	if (!r->parser.problem)
		return ffs_fail_nomem(r->err);
	r->line = line_of_problem(r);
	if (!r->parser.context)
		return ffs_fail(r->err, FFS_INVALID, "bad YAML or JSON: %s", r->parser.problem);
	return ffs_fail(r->err, FFS_INVALID, "bad YAML or JSON: %s %s that starts on line %zu",
			r->parser.problem, r->parser.context, r->parser.context_mark.line + 1);
}

static bool count(struct reading *r, size_t depth, size_t text_bytes)
{
	r->text_bytes += text_bytes;
	if (depth > MAX_DEPTH)
		return ffs_fail(r->err, FFS_LIMIT, "it is nested over %d deep", MAX_DEPTH);
	return (++r->values <= MAX_VALUES && r->text_bytes <= MAX_TEXT_BYTES) ||
	       ffs_fail(r->err, FFS_LIMIT, "with what its aliases repeat, it is over %d values or %u MiB",
			MAX_VALUES, MAX_TEXT_BYTES >> 20);
}

/* json-c keeps one pointer in each value for its user. */
static void set_line(struct json_object *value, size_t line)
{
	if (value)
		json_object_set_userdata(value, (void *)line, NULL);
}

static struct json_object *made(struct reading *r, struct json_object *value, size_t line)
{
	if (!value)
		ffs_error_set(r->err, FFS_NOMEM, "out of memory");
	set_line(value, line);
	return value;
}

/* Takes over `value`, which is NULL for a null. `key` is NULL in a list. */
static bool put(struct reading *r, struct json_object *parent, const char *key, struct json_object *value)
{
	if (ffs_ok(r->err) &&
	    (key ? json_object_object_add(parent, key, value) : json_object_array_add(parent, value)) == 0)
		return true;
	json_object_put(value);
	return ffs_fail_nomem(r->err);
}

static struct json_object *copy(struct reading *r, struct json_object *value, size_t depth)
{
	struct json_object *twin = NULL;
	if (!count(r, depth, (size_t)json_object_get_string_len(value)) || !value)
		return NULL;
	json_c_shallow_copy_default(value, NULL, NULL, 0, &twin);
	if (!made(r, twin, ffs_yaml_line(value)))
		return NULL;
	for (size_t i = 0; json_object_is_type(value, json_type_array) && ffs_ok(r->err) &&
			   i < json_object_array_length(value);
	     i++)
		put(r, twin, NULL, copy(r, json_object_array_get_idx(value, i), depth + 1));
	if (json_object_is_type(value, json_type_object)) {
		json_object_object_foreach(value, key, member)
		{
			if (!count(r, depth, strlen(key)) || !put(r, twin, key, copy(r, member, depth + 1)))
				break;
		}
	}
	return twin;
}

static struct json_object *read_alias(struct reading *r, size_t depth)
{
	const char *name = (const char *)r->event.data.alias.anchor;
	struct json_object *value;
	if (json_object_object_get_ex(r->anchors, name, &value))
		return copy(r, value, depth);
	ffs_error_set(r->err, FFS_INVALID, "*%.80s names no value that ends before it", name);
	return NULL;
}

static bool is_any(const char *text, const char *lower, const char *title, const char *upper)
{
	return strcmp(text, lower) == 0 || strcmp(text, title) == 0 || strcmp(text, upper) == 0;
}

static const char *scalar_text(struct reading *r, size_t depth)
{
	const char *text = (const char *)r->event.data.scalar.value;
	if (strlen(text) != r->event.data.scalar.length)
		ffs_error_set(r->err, FFS_INVALID, "a text holds a NUL");
	return ffs_ok(r->err) && count(r, depth, r->event.data.scalar.length) ? text : NULL;
}

static struct json_object *read_scalar(struct reading *r, size_t depth)
{
	const char *text = scalar_text(r, depth);
	bool plain = r->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
	struct ffs_value number;
	if (!text || (plain && (!*text || strcmp(text, "~") == 0 || is_any(text, "null", "Null", "NULL"))))
		return NULL;
	if (plain && (is_any(text, "true", "True", "TRUE") || is_any(text, "false", "False", "FALSE")))
		return made(r, json_object_new_boolean((*text | 0x20) == 't'), r->line);
	/* For Quickwit, digits after a leading zero are text, as a doc_mapping_uid may be. */
	if (plain && (*text != '0' || !text[1]) &&
	    ffs_value_parse(FFS_I64, ffs_bytes_of(text), &(struct ffs_buffer){ 0 }, &number))
		return made(r, json_object_new_int64(ffs_code_to_i64(number.code)), r->line);
	return made(r, json_object_new_string(text), r->line);
}

static struct json_object *read_value(struct reading *r, size_t depth);

static struct json_object *read_list(struct reading *r, size_t depth)
{
	struct json_object *list = count(r, depth, 0) ? made(r, json_object_new_array(), r->line) : NULL;
	while (ffs_ok(r->err) && next(r) && r->event.type != YAML_SEQUENCE_END_EVENT)
		put(r, list, NULL, read_value(r, depth + 1));
	return list;
}

static void read_member(struct reading *r, struct json_object *object, size_t depth)
{
	if (r->event.type != YAML_SCALAR_EVENT)
		ffs_error_set(r->err, FFS_INVALID, "a key must be text");
	const char *text = ffs_ok(r->err) ? scalar_text(r, depth) : NULL;
	if (text && json_object_object_get_ex(object, text, NULL))
		ffs_error_set(r->err, FFS_INVALID, "\"%.80s\" is given twice", text);
	char *key = text ? strdup(text) : NULL;
	size_t line = r->line;
	if (!key)
		ffs_error_set(r->err, FFS_NOMEM, "out of memory");
	if (key && ffs_ok(r->err) && next(r)) {
		struct json_object *value = read_value(r, depth + 1);
		set_line(value, line);
		put(r, object, key, value);
	}
	free(key);
}

static struct json_object *read_mapping(struct reading *r, size_t depth)
{
	struct json_object *object = count(r, depth, 0) ? made(r, json_object_new_object(), r->line) : NULL;
	while (ffs_ok(r->err) && next(r) && r->event.type != YAML_MAPPING_END_EVENT)
		read_member(r, object, depth);
	return object;
}

/* The caller frees it also after a failure. */
static struct json_object *read_value(struct reading *r, size_t depth)
{
	if (r->event.type == YAML_ALIAS_EVENT)
		return read_alias(r, depth);
	/* The three kinds of event start alike. */
	const char *name = (const char *)r->event.data.scalar.anchor;
	if (r->event.data.scalar.tag) {
		ffs_error_set(r->err, FFS_INVALID, "a YAML tag has no meaning here");
		return NULL;
	}
	char *anchor = name ? strdup(name) : NULL;
	if (name && !anchor)
		ffs_error_set(r->err, FFS_NOMEM, "out of memory");
	struct json_object *value = r->event.type == YAML_SCALAR_EVENT           ? read_scalar(r, depth)
				    : r->event.type == YAML_SEQUENCE_START_EVENT ? read_list(r, depth)
										 : read_mapping(r, depth);
	if (anchor)
		put(r, r->anchors, anchor, json_object_get(value));
	free(anchor);
	return value;
}

static bool next_is(struct reading *r, yaml_event_type_t type, const char *otherwise)
{
	return ffs_ok(r->err) && next(r) &&
	       (r->event.type == type || ffs_fail(r->err, FFS_INVALID, "%s", otherwise));
}

static struct json_object *read_document(struct reading *r)
{
	if (!next(r) || !next_is(r, YAML_DOCUMENT_START_EVENT, "it is empty") ||
	    !next_is(r, YAML_MAPPING_START_EVENT, "expected keys with values, such as index_id: logs"))
		return NULL;
	struct json_object *root = read_value(r, 0);
	if (ffs_ok(r->err) && next(r) && next_is(r, YAML_STREAM_END_EVENT, "a second document starts"))
		return root;
	json_object_put(root);
	return NULL;
}

struct json_object *ffs_yaml_parse(struct ffs_bytes text, struct ffs_error *err)
{
	struct reading r = { .calls = yaml_calls(err),
			     .text = text.len ? text : ffs_bytes_of(""),
			     .err = err };
	if (!r.calls)
		return NULL;
	if (!r.calls->yaml_parser_initialize(&r.parser)) {
		ffs_error_set(err, FFS_NOMEM, "out of memory");
		return NULL;
	}
	r.calls->yaml_parser_set_input_string(&r.parser, r.text.data, r.text.len);
	r.anchors = made(&r, json_object_new_object(), 0);
	struct json_object *root = r.anchors ? read_document(&r) : NULL;
	if (!root && err->status != FFS_NOMEM)
		ffs_error_prefix(err, "line %zu", r.line);
	r.calls->yaml_event_delete(&r.event);
	r.calls->yaml_parser_delete(&r.parser);
	json_object_put(r.anchors);
	return root;
}
