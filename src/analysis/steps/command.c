/*
 * The `exec` tokenizer, which asks a program.
 *
 * question := the text as a JSON string, and a newline
 * answer   := a JSON array of [term, position, start, end] or [term, position, start, end, span], and a
 * newline
 */
#include <stdlib.h>
#include <unistr.h>

#include "analysis/steps/child.h"
#include "analysis/steps/step.h"
#include "base/json.h"

#define LONGEST_TEXT (4U << 20)
#define ANSWER_BYTES_FOR_EACH 256
#define LONGEST_ANSWER (64U << 20)
/* Positions run on through a document's values, and must not overflow. */
#define SPARE_POSITIONS 16

struct answered {
	struct ffs_bytes term; /* in stage->state, the parsed answer */
	uint32_t position, start, end, span;
	size_t order;
};

/* Splits at spaces before it resolves the escapes, so that %20 is a space within a word. */
bool ffs_command_read(struct ffs_step *step, const char *argument, struct ffs_error *err)
{
	(void)argument;
	struct ffs_buffer words = { 0 };
	struct ffs_bytes text = step->argument;
	for (size_t start = 0, end = 0; start < text.len; start = ++end) {
		while (end < text.len && text.data[end] != ' ')
			end++;
		struct ffs_step word = { .argument = ffs_bytes_at(text.data + start, end - start) };
		if (end > start && ffs_step_argument(&word, &words, err))
			ffs_buffer_add_byte(&words, '\0');
	}
	if (ffs_buffer_ok(&words, err) && !words.len)
		ffs_error_set(err, FFS_INVALID, "it needs a command");
	if (ffs_ok(err))
		step->data = ffs_child_new(ffs_buffer_bytes(&words), err);
	ffs_buffer_free(&words);
	return ffs_ok(err);
}

void ffs_command_discard(struct ffs_step *step)
{
	ffs_child_free((struct ffs_child *)step->data);
}

void ffs_command_close(struct ffs_stage *stage)
{
	json_object_put(stage->state);
	stage->state = NULL;
}

/* Not by json-c, which writes less than the whole when it is short of memory. */
static bool write_question(struct ffs_bytes text, struct ffs_buffer *line, struct ffs_error *err)
{
	if (text.len > LONGEST_TEXT)
		return ffs_fail(err, FFS_LIMIT, "a text for it is over %u bytes long", LONGEST_TEXT);
	if (text.len && u8_check(text.data, text.len))
		return ffs_fail(err, FFS_INVALID, "a text for it is not UTF-8");
	ffs_buffer_add_byte(line, '"');
	for (size_t i = 0; i < text.len; i++) {
		if (text.data[i] < ' ' || text.data[i] == '"' || text.data[i] == '\\')
			ffs_buffer_printf(line, "\\u%04x", text.data[i]);
		else
			ffs_buffer_add_byte(line, text.data[i]);
	}
	ffs_buffer_add_string(line, "\"\n");
	return ffs_buffer_ok(line, err);
}

static bool read_number(struct json_object *token, size_t i, size_t most, uint32_t *number)
{
	struct json_object *item = json_object_array_get_idx(token, i);
	int64_t value = json_object_is_type(item, json_type_int) ? json_object_get_int64(item) : -1;
	*number = (uint32_t)value;
	return value >= 0 && (uint64_t)value <= most;
}

static bool read_token(struct json_object *json, size_t text_len, struct answered *token)
{
	size_t count = json_object_is_type(json, json_type_array) ? json_object_array_length(json) : 0;
	struct json_object *term = count == 4 || count == 5 ? json_object_array_get_idx(json, 0) : NULL;
	if (!json_object_is_type(term, json_type_string))
		return false;
	token->term = ffs_bytes_at(json_object_get_string(term), (size_t)json_object_get_string_len(term));
	return !u8_check(token->term.data, token->term.len) &&
	       read_number(json, 1, text_len + SPARE_POSITIONS, &token->position) &&
	       read_number(json, 3, text_len, &token->end) &&
	       read_number(json, 2, token->end, &token->start) &&
	       (count == 4 || read_number(json, 4, text_len + SPARE_POSITIONS, &token->span));
}

/* An index needs the positions of a term to rise. */
static int by_position(const void *left, const void *right)
{
	const struct answered *a = left, *b = right;
	return a->position != b->position ? (a->position > b->position) - (a->position < b->position)
					  : (a->order > b->order) - (a->order < b->order);
}

static bool read_answer(struct ffs_stage *stage, struct ffs_bytes line, size_t text_len,
			struct ffs_error *err)
{
	struct ffs_origin origin = { "its answer", line.data, 0 };
	struct json_object *answer = stage->state =
		ffs_json_parse((struct ffs_slice){ line.data, line.len, &origin }, err);
	if (!json_object_is_type(answer, json_type_array))
		return ffs_fail(err, FFS_UNSUPPORTED, "its answer is not a JSON array");
	size_t count = json_object_array_length(answer);
	for (size_t i = 0; i < count; i++) {
		struct answered token = { .span = 1, .order = i };
		if (!read_token(json_object_array_get_idx(answer, i), text_len, &token))
			return ffs_fail(
				err, FFS_UNSUPPORTED,
				"token %zu of its answer is not [term, position, start, end] within the text",
				i + 1);
		ffs_buffer_add(&stage->text, &token, sizeof(token));
	}
	if (ffs_buffer_ok(&stage->text, err) && count)
		qsort(stage->text.data, count, sizeof(struct answered), by_position);
	return ffs_ok(err);
}

static bool ask(struct ffs_stage *stage, struct ffs_bytes text, struct ffs_error *err)
{
	struct ffs_buffer question = { 0 }, answer = { 0 };
	size_t longest = FFS_MIN((text.len + SPARE_POSITIONS) * ANSWER_BYTES_FOR_EACH, LONGEST_ANSWER);
	ffs_command_close(stage);
	stage->text.len = 0;
	bool ok = write_question(text, &question, err) &&
		  ffs_child_ask((struct ffs_child *)stage->step->data, ffs_buffer_bytes(&question), longest,
				&answer, err) &&
		  read_answer(stage, ffs_buffer_bytes(&answer), text.len, err);
	/* The fault is the program's, and not damage in the index. */
	if (!ok && err->status == FFS_CORRUPT)
		err->status = FFS_UNSUPPORTED;
	if (!ok)
		ffs_error_prefix(err, "the analyzer exec:%.*s", (int)stage->step->argument.len,
				 stage->step->argument.data);
	ffs_buffer_free(&question);
	ffs_buffer_free(&answer);
	return ok;
}

/* `at` counts the tokens that were given. */
bool ffs_command_next(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err)
{
	if ((!t->at && !ask(stage, t->text, err)) || t->at == FFS_ITEM_COUNT(&stage->text, struct answered))
		return false;
	const struct answered *token = &FFS_ITEMS(&stage->text, struct answered)[t->at++];
	t->token = token->term;
	t->position = token->position;
	t->span = token->span;
	t->start = token->start;
	t->end = token->end;
	return true;
}
