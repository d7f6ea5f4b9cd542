/* Runs the tasks of a stage on every thread, and turns their errors into findings. */
#include "index/check/checker.h"

#include <assert.h>
#include <stdlib.h>

#include "base/printable.h"
#include "base/threads.h"
#include "io/files.h"

void ffs_check_add(struct ffs_check_task task)
{
	struct ffs_checker *checker = task.checked->checker;
	ffs_buffer_add(&checker->tasks, &task, sizeof(task));
	checker->bytes += task.bytes;
}

void ffs_check_advance(struct ffs_check_task *task, uint64_t bytes)
{
	struct ffs_checker *checker = task->checked->checker;
	const struct ffs_check_options *options = checker->options;
	bytes = FFS_MIN(bytes, task->bytes);
	task->bytes -= bytes;
	if (!bytes || !options->on_progress || !checker->stage)
		return;
	pthread_mutex_lock(&checker->lock);
	checker->bytes_done += bytes;
	assert(checker->bytes_done <= checker->bytes);
	options->on_progress(options->context, checker->stage, checker->bytes_done, checker->bytes);
	pthread_mutex_unlock(&checker->lock);
}

void ffs_check_count_file(struct ffs_checker *checker, uint64_t bytes)
{
	pthread_mutex_lock(&checker->lock);
	checker->files++;
	checker->file_bytes += bytes;
	pthread_mutex_unlock(&checker->lock);
}

/* Whether the error blames a file whose checksum holds, while the task also read one whose checksum fails. */
static bool blames_a_sound_file(const struct ffs_check_task *task, const struct ffs_error *err)
{
	bool misled = false;
	for (enum ffs_component component = 0; component < FFS_COMPONENTS; component++) {
		if (!(task->reads >> component & 1) || !task->checked->bad_crc[component])
			continue;
		if (ffs_bytes_start_with(ffs_bytes_of(err->message),
					 ffs_bytes_of(task->checked->segment->files[component].name)))
			return false;
		misled = true;
	}
	return misled;
}

static void add_printable(struct ffs_buffer *line, struct ffs_bytes text)
{
	char safe[512];
	ffs_buffer_add_string(line, ffs_printable(text, safe, sizeof(safe)));
}

static void add_place(struct ffs_buffer *line, const struct ffs_check_task *task)
{
	const struct ffs_segment *segment = task->checked->segment;
	const struct ffs_mapping *mapping = segment->files[task->component].mapping;
	ffs_buffer_printf(line, " (segment %s", segment->info.id);
	if (mapping && task->checked->checker->source->kind == FFS_SOURCE_SPLITS) {
		ffs_buffer_add_string(line, " of ");
		add_printable(line, ffs_bytes_of(mapping->name));
	}
	if (task->field.data) {
		ffs_buffer_add_string(line, ", field \"");
		add_printable(line, task->field);
		ffs_buffer_add_byte(line, '"');
	}
	ffs_buffer_add_byte(line, ')');
}

/* The caller holds the lock. */
static void add_finding(struct ffs_checker *checker, const struct ffs_check_task *task, enum ffs_cure cure,
			const struct ffs_error *err)
{
	struct ffs_buffer line = { 0 };
	ffs_buffer_add_string(&line, err->message);
	if (task)
		add_place(&line, task);
	ffs_buffer_add_byte(&line, '\0');
	checker->cures |= 1U << cure;
	if (!line.failed && ffs_buffer_reserve(&checker->findings, sizeof(char *))) {
		ffs_buffer_add(&checker->findings, &line.data, sizeof(char *));
	} else {
		ffs_buffer_free(&line);
		ffs_error_set(&checker->failure, FFS_NOMEM, "out of memory");
	}
}

/* Under a checksum that fails, a strange version or size is only more damage. */
static enum ffs_cure cure_for(const struct ffs_check_task *task, const struct ffs_error *err)
{
	const struct ffs_checked *checked = task->checked;
	if (task->subject == FFS_CHECK_PLUGIN_FILE)
		return err->status == FFS_CORRUPT || ffs_is_missing(err) ? FFS_CURE_SEGMENT : FFS_CURE_ACCESS;
	if (err->status == FFS_SYSTEM || checked->segment->files[task->component].failure)
		return FFS_CURE_ACCESS;
	bool beyond = err->status != FFS_CORRUPT || strstr(err->message, " the limit of ");
	for (enum ffs_component component = 0; component < FFS_COMPONENTS; component++)
		if (component == task->component || task->reads >> component & 1)
			beyond = beyond && !checked->bad_crc[component];
	return beyond ? FFS_CURE_READER : FFS_CURE_SEGMENT;
}

static void add_damage(const struct ffs_check_task *task, enum ffs_cure cure)
{
	struct ffs_segment_damage *damage = task->checked->damage;
	struct ffs_buffer *list = task->subject == FFS_CHECK_FIELD ? &damage->fields : &damage->columns;
	damage->cures |= 1U << cure;
	if (task->subject == FFS_CHECK_FILE)
		damage->files |= 1U << task->component;
	else if (task->subject == FFS_CHECK_PLUGIN_FILE)
		damage->plugin_file = true;
	else
		ffs_buffer_add(list, &task->first, sizeof(task->first));
	ffs_buffer_ok(list, &task->checked->checker->failure);
}

void ffs_check_note(const struct ffs_check_task *task, struct ffs_error *err)
{
	if (ffs_ok(err))
		return;
	struct ffs_checker *checker = task->checked->checker;
	enum ffs_cure cure = cure_for(task, err);
	pthread_mutex_lock(&checker->lock);
	if (ffs_is_shortage(err)) {
		ffs_error_merge(&checker->failure, err);
	} else {
		add_damage(task, cure);
		if (!blames_a_sound_file(task, err))
			add_finding(checker, task, cure, err);
	}
	pthread_mutex_unlock(&checker->lock);
	ffs_error_clear(err);
}

void ffs_check_note_index(struct ffs_checker *checker, enum ffs_cure cure, struct ffs_error *err)
{
	if (ffs_is_shortage(err))
		ffs_error_merge(&checker->failure, err);
	else if (!ffs_ok(err))
		add_finding(checker, NULL, err->status == FFS_SYSTEM ? FFS_CURE_ACCESS : cure, err);
	ffs_error_clear(err);
}

static void *work(void *context)
{
	struct ffs_checker *checker = context;
	struct ffs_hold *before = ffs_hold_use(&checker->hold);
	struct ffs_error err = { 0 };
	for (size_t next;
	     (next = checker->next_task++) < FFS_ITEM_COUNT(&checker->tasks, struct ffs_check_task);) {
		struct ffs_check_task *task = &FFS_ITEMS(&checker->tasks, struct ffs_check_task)[next];
		task->run(task, &err);
		ffs_check_note(task, &err);
		ffs_check_advance(task, task->bytes);
	}
	ffs_hold_use(before);
	return NULL;
}

/* Equal parts of one file keep their order, so that a disk reads ahead. */
static int largest_first(const void *a, const void *b)
{
	const struct ffs_check_task *left = a, *right = b;
	if (left->bytes != right->bytes)
		return left->bytes < right->bytes ? 1 : -1;
	if (left->checked != right->checked)
		return left->checked > right->checked ? 1 : -1;
	if (left->component != right->component)
		return left->component > right->component ? 1 : -1;
	return (left->first > right->first) - (left->first < right->first);
}

void ffs_check_run(struct ffs_checker *checker, const char *stage)
{
	size_t count = FFS_ITEM_COUNT(&checker->tasks, struct ffs_check_task);
	checker->stage = stage;
	if (ffs_buffer_ok(&checker->tasks, &checker->failure) && ffs_ok(&checker->failure) && count) {
		qsort(checker->tasks.data, count, sizeof(struct ffs_check_task), largest_first);
		ffs_run_parallel(FFS_MIN(checker->options->threads, count), work, checker);
	}
	checker->next_task = checker->tasks.len = 0;
	checker->bytes = checker->bytes_done = 0;
}
