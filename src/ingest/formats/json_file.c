/*
 * Finds the records in a JSON file.
 *
 * file    := (record | array)... | (action, record)... | wrapper...
 * array   := '[', [record, (',', record)...], ']'
 * action  := {"index": {...}} or {"create": {...}}, as in Elasticsearch's bulk files
 * wrapper := an object with the path's first key, whose value is the array or the wrapper for the next key
 */
#include "ingest/formats/json_file.h"

#include "ingest/formats/json_record.h"

static bool is_among(struct ffs_bytes key, const char *const *words)
{
	while (*words && !ffs_bytes_equal(key, ffs_bytes_of(*words)))
		words++;
	return *words != NULL;
}

static bool is_action(const struct ffs_input_record *record)
{
	static const char *const verbs[] = { "index", "create", "update", "delete", NULL };
	static const char *const details[] = { "_id",
					       "_index",
					       "_type",
					       "_routing",
					       "routing",
					       "_parent",
					       "pipeline",
					       "version",
					       "version_type",
					       "if_seq_no",
					       "if_primary_term",
					       "require_alias",
					       "retry_on_conflict",
					       "dynamic_templates",
					       NULL };
	const struct ffs_input_node *nodes = ffs_record_begin(record);
	size_t count = ffs_record_count(record);
	if (!count || nodes[0].kind != FFS_NODE_OBJECT || nodes[0].span != count ||
	    !is_among(nodes[0].key, verbs))
		return false;
	for (size_t i = 1; i < count; i += nodes[i].span)
		if (!is_among(nodes[i].key, details))
			return false;
	return true;
}

/* The record is an action. */
static enum ffs_step read_bulk_document(struct ffs_scan *scan)
{
	const uint8_t *action = scan->record->text.data;
	uint64_t line = scan->record->line;
	uint8_t verb = ffs_record_begin(scan->record)->key.data[0];
	enum ffs_step step = verb == 'd' ? FFS_STEP_DONE : ffs_json_find_token(scan, false);
	if (step == FFS_STEP_DONE && verb != 'd')
		step = ffs_json_read_record(scan);
	if (step != FFS_STEP_DONE || verb == 'i' || verb == 'c')
		return step;
	struct ffs_scan at_action = *scan;
	scan->record->text.data = action;
	scan->record->line = at_action.line = line;
	ffs_scan_error(&at_action, FFS_INVALID,
		       "the bulk action \"%s\" adds no document, as index and create do",
		       verb == 'd' ? "delete" : "update");
	return FFS_STEP_BAD;
}

/* The key at a depth of 1 or more. `last`: its value is the array. */
static struct ffs_bytes key_at(const char *path, unsigned depth, bool *last)
{
	path += *path == '.';
	while (--depth)
		path = strchr(path, '.') + 1;
	size_t len = strcspn(path, ".");
	*last = !path[len];
	return ffs_bytes_at(path, len);
}

static enum ffs_step enter(struct ffs_scan *scan, bool array, struct ffs_json_place *place)
{
	if (*scan->at != (array ? '[' : '{'))
		return ffs_json_unexpected(scan, array ? "the array that the records option names"
						       : "an object on the path of the records option");
	scan->at++;
	place->found = array || (place->depth && place->found);
	place->depth += !array;
	place->state = array ? FFS_JSON_ARRAY_START : FFS_JSON_OBJECT_START;
	return FFS_STEP_PASSED;
}

/* Moves over one member or bracket of a wrapper. */
static enum ffs_step walk_wrapper(struct ffs_scan *scan, const char *path, struct ffs_json_place *place)
{
	if (place->state == FFS_JSON_OUTSIDE)
		return enter(scan, false, place);
	if (*scan->at == '}') {
		scan->at++;
		place->state = --place->depth ? FFS_JSON_AFTER_MEMBER : FFS_JSON_OUTSIDE;
		if (!place->depth && !place->found)
			return ffs_scan_fail(scan, FFS_INVALID, "the object has no array at %s",
					     ffs_excerpt(ffs_bytes_of(path)).text);
		return FFS_STEP_PASSED;
	}
	if (place->state == FFS_JSON_AFTER_MEMBER && *scan->at != ',')
		return ffs_json_unexpected(scan, "a comma or }");
	scan->at += place->state == FFS_JSON_AFTER_MEMBER;
	struct ffs_bytes key;
	bool last;
	enum ffs_step step = ffs_json_read_key(scan, &key);
	if (step != FFS_STEP_DONE)
		return step;
	if (ffs_bytes_equal(key, key_at(path, place->depth, &last)))
		return enter(scan, last, place);
	place->state = FFS_JSON_AFTER_MEMBER;
	step = ffs_json_read_value(scan);
	return step == FFS_STEP_DONE ? FFS_STEP_PASSED : step;
}

static enum ffs_step next_in_array(struct ffs_scan *scan, const char *path, struct ffs_json_place *place)
{
	if (*scan->at == ']' && place->state != FFS_JSON_AFTER_COMMA) {
		place->state = path ? FFS_JSON_AFTER_MEMBER : FFS_JSON_OUTSIDE;
	} else if (place->state != FFS_JSON_AFTER_RECORD) {
		place->state = FFS_JSON_AFTER_RECORD;
		return ffs_json_read_record(scan);
	} else if (*scan->at == ',') {
		place->state = FFS_JSON_AFTER_COMMA;
	} else {
		return ffs_json_unexpected(scan, "a comma or ]");
	}
	scan->at++;
	return FFS_STEP_PASSED;
}

static enum ffs_step next_outside(struct ffs_scan *scan, struct ffs_json_place *place)
{
	if (*scan->at == '[') {
		/* Only an array of objects is one; "[INFO] ..." is a bad line. */
		struct ffs_scan inside = *scan;
		inside.at++;
		enum ffs_step step = ffs_json_find_token(&inside, false);
		if (step != FFS_STEP_DONE)
			return step;
		if (*inside.at == '{' || *inside.at == ']') {
			*scan = inside;
			place->state = FFS_JSON_ARRAY_START;
			return FFS_STEP_PASSED;
		}
	}
	enum ffs_step step = ffs_json_read_record(scan);
	bool action = step == FFS_STEP_DONE && (place->bulk || !place->started) && is_action(scan->record);
	place->bulk |= action;
	place->started = true;
	return action ? read_bulk_document(scan) : step;
}

enum ffs_step ffs_json_next_record(struct ffs_scan *scan, const char *path, struct ffs_json_place *place)
{
	enum ffs_step step = ffs_json_find_token(scan, place->state == FFS_JSON_OUTSIDE);
	if (step != FFS_STEP_DONE)
		return step;
	ffs_scan_start_record(scan);
	if (place->state != FFS_JSON_OUTSIDE && place->state <= FFS_JSON_AFTER_RECORD)
		return next_in_array(scan, path, place);
	return path ? walk_wrapper(scan, path, place) : next_outside(scan, place);
}

bool ffs_json_continues(uint8_t first)
{
	return first == ' ' || first == '\t' || first == '"' || first == '}' || first == ']';
}

/* Appends the path of the first array of objects among the members, or within them. */
static bool find_array(const struct ffs_input_node *nodes, size_t count, struct ffs_buffer *path)
{
	for (size_t i = 0, start = path->len; i < count; i += nodes[i].span, path->len = start) {
		const struct ffs_input_node *node = &nodes[i];
		if (node->span == 1 || !node->key.len || memchr(node->key.data, '.', node->key.len))
			continue;
		ffs_buffer_add(path, ".", start > 0);
		ffs_buffer_add_bytes(path, node->key);
		if (node->kind == FFS_NODE_ARRAY ? node[1].kind == FFS_NODE_OBJECT
						 : find_array(node + 1, node->span - 1, path))
			return true;
	}
	return false;
}

void ffs_json_note_wrapper(const struct ffs_input_record *record, struct ffs_buffer *notes)
{
	struct ffs_buffer path = { 0 };
	if (find_array(ffs_record_begin(record), ffs_record_count(record), &path)) {
		struct ffs_excerpt quoted = ffs_excerpt(ffs_buffer_bytes(&path));
		ffs_buffer_printf(
			notes,
			"the file is one object, and so one row; --records %.*s makes a row of each "
			"object in that array\n",
			(int)strlen(quoted.text) - 2, quoted.text + 1);
	}
	notes->failed |= path.failed;
	ffs_buffer_free(&path);
}
