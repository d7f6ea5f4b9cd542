/* Goes through the spool as any process finds it: to list it, to read from it, and to recover. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/order.h"
#include "ingest/drops/spool_layout.h"
#include "ingest/formats/file_name.h"
#include "io/files.h"

struct survey {
	int dir, area;
	bool abandoned_only;
	struct ffs_publisher *publisher;
	/* Gets each drop in progress. Its `name` is empty if only the folder is left. */
	bool (*visit)(struct survey *survey, struct ffs_spooled *file, struct ffs_error *err);
	struct ffs_buffer *names; /* char *, each allocated */
	const char *wanted;
	int flags, fd;
};

static bool note_name(void *context, const char *name, struct ffs_error *err)
{
	struct ffs_spooled *file = context;
	(void)err;
	if (strcmp(name, FFS_SPOOL_NOTE) != 0)
		snprintf(file->name, sizeof(file->name), "%s", name);
	return true;
}

static bool visit_folder(void *context, const char *id, struct ffs_error *err)
{
	struct survey *survey = context;
	struct ffs_error strange = { 0 };
	struct ffs_spooled file = { .dir = survey->dir, .fd = -1 };
	snprintf(file.id, sizeof(file.id), "%s", id);
	file.folder = strcmp(id, file.id) == 0 ? ffs_folder_open(survey->area, id, false, &strange) : -1;
	/* A folder is locked for as long as its process lives. */
	bool ok = file.folder < 0 || (survey->abandoned_only && flock(file.folder, LOCK_EX | LOCK_NB) != 0) ||
		  !ffs_folder_each(file.folder, note_name, &file, &strange) ||
		  survey->visit(survey, &file, err);
	ffs_close(file.folder);
	return ok;
}

/* -1 without an error if there never was a drop. */
static int open_area(int dir, const char *name, struct ffs_error *err)
{
	struct ffs_error trial = { 0 };
	int area = ffs_spool_area(dir, name, false, &trial);
	if (!ffs_is_missing(&trial))
		ffs_error_merge(err, &trial);
	return area;
}

static bool run_survey(struct survey *survey, struct ffs_error *err)
{
	survey->area = open_area(survey->dir, FFS_SPOOL_OPEN, err);
	if (survey->area < 0)
		return ffs_ok(err);
	if (survey->abandoned_only && TEMP_FAILURE_RETRY(flock(survey->area, LOCK_EX)) != 0)
		ffs_error_set_system(err, errno, "cannot lock the drops");
	else
		ffs_folder_each(survey->area, visit_folder, survey, err);
	close(survey->area);
	return ffs_ok(err);
}

static void keep_interrupted(const struct ffs_spooled *file, const struct ffs_spool_note *note,
			     struct ffs_error *err)
{
	struct ffs_error why = { 0 };
	if (note->fate == FFS_SPOOL_COMMIT_NOT_FOUND)
		ffs_error_set(&why, FFS_INTERRUPTED,
			      "interrupted during its commit; no row was added, unless another "
			      "program has since merged away the segments %.*s",
			      (int)note->entry.segments.len, (const char *)note->entry.segments.data);
	else if (!ffs_file_name_is_temporary(file->name))
		ffs_error_set(&why, FFS_INTERRUPTED, FFS_INTERRUPTED_DROP);
	ffs_spool_keep(file, &why, err);
}

/* Only the metastore knows whether a Quickwit index took them. */
static bool ask_publisher(struct ffs_publisher *publisher, struct ffs_spool_note *note, struct ffs_error *err)
{
	bool published = false;
	if (publisher && note->fate == FFS_SPOOL_COMMIT_NOT_FOUND && note->entry.segments.len &&
	    ffs_publisher_settle(publisher, note->entry.segments, &published, err) && published)
		note->fate = FFS_SPOOL_COMMITTED;
	return ffs_ok(err);
}

static bool recover(struct survey *survey, struct ffs_spooled *file, struct ffs_error *err)
{
	struct ffs_spool_note note;
	if (ffs_spool_read_note(file, &note, err) && ask_publisher(survey->publisher, &note, err)) {
		if (note.fate != FFS_SPOOL_COMMITTED && file->name[0])
			keep_interrupted(file, &note, err);
		else if (note.fate != FFS_SPOOL_COMMITTED || ffs_spool_log_once(file->dir, &note.entry, err))
			ffs_spool_discard(file);
	}
	ffs_spool_end(file);
	ffs_buffer_free(&note.text);
	return ffs_ok(err);
}

bool ffs_spool_recover(int dir, struct ffs_publisher *publisher, struct ffs_error *err)
{
	return run_survey(
		&(struct survey){
			.dir = dir, .visit = recover, .abandoned_only = true, .publisher = publisher },
		err);
}

static bool is_uncommitted(const struct ffs_spooled *file)
{
	struct ffs_spool_note note;
	ffs_spool_read_note(file, &note, &(struct ffs_error){ 0 });
	ffs_buffer_free(&note.text);
	return file->name[0] && note.fate != FFS_SPOOL_COMMITTED;
}

static bool add_name(struct ffs_buffer *names, const char *name, struct ffs_error *err)
{
	char *copy = ffs_buffer_reserve(names, sizeof(copy)) ? strdup(name) : NULL;
	if (copy)
		ffs_buffer_add(names, &copy, sizeof(copy));
	/* NOLINTNEXTLINE(*unix.Malloc): the room for it was reserved */
	return copy || ffs_fail_nomem(err);
}

static bool list_drop(struct survey *survey, struct ffs_spooled *file, struct ffs_error *err)
{
	return !is_uncommitted(file) || add_name(survey->names, file->name, err);
}

static bool list_kept(void *context, const char *name, struct ffs_error *err)
{
	struct survey *survey = context;
	struct stat status;
	return fstatat(survey->area, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode) ||
	       add_name(survey->names, name, err);
}

static void sort_without_repeats(struct ffs_names *names)
{
	size_t kept = 0;
	if (names->count)
		qsort(names->names, names->count, sizeof(*names->names), ffs_order_strings);
	for (size_t i = 0; i < names->count; i++) {
		if (kept && strcmp(names->names[kept - 1], names->names[i]) == 0)
			free(names->names[i]);
		else
			names->names[kept++] = names->names[i];
	}
	names->count = kept;
}

bool ffs_spool_list(int dir, struct ffs_names *names, struct ffs_error *err)
{
	struct ffs_buffer found = { 0 };
	struct survey survey = { .dir = dir, .visit = list_drop, .names = &found };
	/* In this order a file that is being moved to the kept ones is seen at least once. */
	survey.area = run_survey(&survey, err) ? open_area(dir, FFS_SPOOL_KEPT, err) : -1;
	if (survey.area >= 0)
		ffs_folder_each(survey.area, list_kept, &survey, err);
	ffs_close(survey.area);
	*names = (struct ffs_names){ FFS_ITEMS(&found, char *), FFS_ITEM_COUNT(&found, char *) };
	sort_without_repeats(names);
	return ffs_ok(err);
}

static bool open_drop(struct survey *survey, struct ffs_spooled *file, struct ffs_error *err)
{
	struct ffs_error gone = { 0 };
	(void)err;
	if (strcmp(file->name, survey->wanted) == 0 && is_uncommitted(file))
		survey->fd = ffs_folder_file(file->folder, file->name, survey->flags, 0, &gone);
	return survey->fd < 0;
}

int ffs_spool_open(int dir, const char *name, int flags, struct ffs_error *err)
{
	struct survey survey = { .dir = dir, .visit = open_drop, .wanted = name, .flags = flags, .fd = -1 };
	if (!ffs_is_entry_name(name))
		ffs_error_set_system(err, ENOENT, "cannot open %s", name);
	if (!ffs_ok(err) || (flags == O_RDONLY && !run_survey(&survey, err)) || survey.fd >= 0)
		return survey.fd;
	int kept = ffs_spool_area(dir, FFS_SPOOL_KEPT, false, err);
	int fd = kept >= 0 ? ffs_folder_file(kept, name, flags, 0, err) : -1;
	ffs_close(kept);
	return fd;
}
