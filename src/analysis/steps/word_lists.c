/* The filters that look tokens up in a list of words: `stop` and `compound`. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistr.h>

#include "analysis/steps/step.h"
#include "base/order.h"
#include "io/mapping.h"

#define MAX_FILE_BYTES (64U << 20)

/* One allocation: the words are sorted, and their text follows them. */
struct word_list {
	size_t count;
	struct ffs_bytes words[];
};

static struct word_list *make_list(struct ffs_bytes text, uint8_t separator, struct ffs_error *err)
{
	size_t most = 1;
	for (size_t i = 1; i < text.len; i++)
		most += text.data[i] == separator && text.data[i - 1] != separator;
	struct word_list *list = ffs_alloc(1, sizeof(*list) + most * sizeof(list->words[0]) + text.len, err);
	if (!list || !text.len)
		return list;
	const uint8_t *copy = memcpy(list->words + most, text.data, text.len);
	for (size_t start = 0, end = 0; end <= text.len; end++) {
		if (end < text.len && copy[end] != separator)
			continue;
		size_t len = end - start - (end > start && copy[end - 1] == '\r');
		if (len)
			list->words[list->count++] = ffs_bytes_at(copy + start, len);
		start = end + 1;
	}
	qsort(list->words, list->count, sizeof(list->words[0]), ffs_order_bytes);
	return list;
}

/* The last word that is not above the text, or NULL. */
static const struct ffs_bytes *find_floor(const struct word_list *list, struct ffs_bytes text)
{
	size_t low = 0, high = list->count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (ffs_bytes_compare(list->words[middle], text) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &list->words[low - 1] : NULL;
}

/* The length of the longest word that the text starts with, or 0. */
static size_t longest_start(const struct word_list *list, struct ffs_bytes text)
{
	for (const struct ffs_bytes *word; (word = find_floor(list, text));) {
		size_t shared = 0;
		while (shared < FFS_MIN(word->len, text.len) && word->data[shared] == text.data[shared])
			shared++;
		if (shared == word->len)
			return shared;
		text.len = shared;
	}
	return 0;
}

static bool names_file(const struct ffs_step *step)
{
	return step->argument.len && step->argument.data[0] == '@';
}

bool ffs_word_file_read(struct ffs_step *step, const char *argument, struct ffs_error *err)
{
	struct ffs_buffer text = { 0 };
	struct ffs_bytes mark = ffs_bytes_of("\xef\xbb\xbf");
	if (!names_file(step))
		return ffs_fail(err, FFS_INVALID, "it needs @FILE, with a word on each line");
	if (ffs_read_file(AT_FDCWD, argument + 1, MAX_FILE_BYTES, &text, NULL, err) && text.len &&
	    u8_check(text.data, text.len))
		ffs_error_set(err, FFS_INVALID, "the file is not UTF-8");
	struct ffs_bytes words = ffs_buffer_bytes(&text);
	if (ffs_ok(err))
		step->data = make_list(
			ffs_bytes_after(words, ffs_bytes_start_with(words, mark) ? mark.len : 0), '\n', err);
	ffs_buffer_free(&text);
	return ffs_ok(err);
}

void ffs_word_file_discard(struct ffs_step *step)
{
	if (names_file(step))
		free((void *)step->data);
}

bool ffs_stop_read(struct ffs_step *step, const char *argument, struct ffs_error *err)
{
	if (names_file(step))
		return ffs_word_file_read(step, argument, err);
	step->data = ffs_stop_words(argument);
	return step->data || ffs_fail(err, FFS_INVALID, "it needs @FILE or one of " FFS_STOP_LANGUAGES);
}

bool ffs_stop_open(struct ffs_stage *stage, const struct ffs_chain *chain, struct ffs_error *err)
{
	(void)chain;
	if (!names_file(stage->step))
		stage->state = make_list(ffs_bytes_of(stage->step->data), ' ', err);
	return ffs_ok(err);
}

void ffs_stop_close(struct ffs_stage *stage)
{
	free(stage->state);
}

bool ffs_stop(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err)
{
	(void)err;
	const struct ffs_bytes *word = find_floor(stage->state ? stage->state : stage->step->data, t->token);
	return !word || !ffs_bytes_equal(*word, t->token);
}

void ffs_compound_take_part(struct ffs_tokens *t, struct ffs_stage *stage)
{
	t->token = ffs_bytes_at(stage->rest.data, longest_start(stage->step->data, stage->rest));
	stage->rest = ffs_bytes_after(stage->rest, t->token.len);
}

/* A token is split only if the longest words, taken from the left, use all of it. Parts share its position.
 */
bool ffs_compound(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err)
{
	(void)err;
	struct ffs_bytes rest = t->token;
	for (size_t len; rest.len && (len = longest_start(stage->step->data, rest));)
		rest = ffs_bytes_after(rest, len);
	stage->rest = rest.len ? ffs_bytes_of("") : t->token;
	if (stage->rest.len)
		ffs_compound_take_part(t, stage);
	return true;
}
