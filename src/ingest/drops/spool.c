/* One dropped file on disk: begun, committed with a note for recovery, or kept. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

#include "ingest/drops/ranges.h"
#include "ingest/drops/spool_layout.h"
#include "io/files.h"
#include "io/mapping.h"

#define RESERVED_BYTES (16 << 10)
#define MAX_NOTE_BYTES (16 << 20)
#define MAX_NAME_LEN (NAME_MAX - sizeof(FFS_ERROR_SUFFIX) + 1)
#define MAX_NAMESAKES 9999

int ffs_spool_area(int dir, const char *area, bool create, struct ffs_error *err)
{
	int state = ffs_folder_open(dir, FFS_STATE_FOLDER, create, err);
	int drops = state >= 0 ? ffs_folder_open(state, "drops", create, err) : -1;
	int folder = drops >= 0 ? ffs_folder_open(drops, area, create, err) : -1;
	ffs_close(state);
	ffs_close(drops);
	return folder;
}

bool ffs_spool_check_name(const char *name, struct ffs_error *err)
{
	if (strlen(name) > MAX_NAME_LEN)
		return ffs_fail_system(err, ENAMETOOLONG, "a drop's name is over the limit of %zu bytes",
				       MAX_NAME_LEN);
	if (ffs_bytes_end_with(ffs_bytes_of(name), ffs_bytes_of(FFS_ERROR_SUFFIX)))
		return ffs_fail_system(err, EPERM,
				       "names that end in " FFS_ERROR_SUFFIX " are for fastfs's own reports");
	return ffs_is_entry_name(name) || ffs_fail(err, FFS_INVALID, "\"%s\" cannot name a file", name);
}

static void remove_error(int kept, const char *name)
{
	char report[NAME_MAX + sizeof(FFS_ERROR_SUFFIX)];
	snprintf(report, sizeof(report), "%s" FFS_ERROR_SUFFIX, name);
	unlinkat(kept, report, 0);
}

static bool make_folder(struct ffs_spooled *file, struct ffs_error *err)
{
	uint64_t random;
	int area = ffs_spool_area(file->dir, FFS_SPOOL_OPEN, true, err);
	if (area < 0)
		return false;
	/* The shared lock keeps recovery away until the new folder has its own. */
	if (getrandom(&random, sizeof(random), 0) == sizeof(random) &&
	    TEMP_FAILURE_RETRY(flock(area, LOCK_SH)) == 0) {
		snprintf(file->id, sizeof(file->id), "%016" PRIx64, random);
		file->folder = ffs_folder_open(area, file->id, true, err);
	}
	if (file->folder < 0 || flock(file->folder, LOCK_EX | LOCK_NB) != 0)
		ffs_error_set_system(err, errno, "cannot start a drop");
	close(area);
	return ffs_ok(err);
}

static bool reserve_note(const struct ffs_spooled *file, struct ffs_error *err)
{
	int note = ffs_folder_shared_file(file->folder, FFS_SPOOL_NOTE, err);
	int failure = note >= 0 ? posix_fallocate(note, 0, RESERVED_BYTES) : 0;
	ffs_close(note);
	return note >= 0 && (!failure || ffs_fail_system(err, failure, "cannot start a drop"));
}

bool ffs_spool_begin_note(int dir, struct ffs_spooled *file, struct ffs_error *err)
{
	*file = (struct ffs_spooled){ .dir = dir, .folder = -1, .fd = -1 };
	return make_folder(file, err) && reserve_note(file, err);
}

bool ffs_spool_begin(int dir, const char *name, const char *from, struct ffs_spooled *file,
		     struct ffs_error *err)
{
	*file = (struct ffs_spooled){ .dir = dir, .folder = -1, .fd = -1 };
	if (!ffs_spool_check_name(name, err) || (from && !ffs_spool_check_name(from, err)))
		return false;
	/* Or else `touch *` would add the reasons as rows. */
	if (from && ffs_bytes_end_with(ffs_bytes_of(name), ffs_bytes_of(FFS_SKIPPED_SUFFIX)))
		return ffs_fail_system(err, EPERM, "%s is a report of bad records, not a file to try again",
				       name);
	snprintf(file->name, sizeof(file->name), "%s", name);
	int kept = ffs_spool_area(dir, FFS_SPOOL_KEPT, true, err);
	if (kept >= 0 && make_folder(file, err) && reserve_note(file, err))
		file->fd = from ? ffs_folder_file(kept, from, O_RDWR, 0, err)
				: ffs_folder_file(file->folder, name, O_RDWR | O_CREAT | O_EXCL,
						  S_IRUSR | S_IWUSR, err);
	if (file->fd >= 0 && from && renameat(kept, from, file->folder, name) != 0)
		ffs_error_set_system(err, errno, "cannot move %s", from);
	if (ffs_ok(err)) {
		unlinkat(kept, name, 0);
		remove_error(kept, name);
		if (from)
			remove_error(kept, from);
	} else {
		if (file->folder >= 0)
			ffs_spool_discard(file);
		ffs_spool_end(file);
	}
	ffs_close(kept);
	return ffs_ok(err);
}

bool ffs_spool_rename(struct ffs_spooled *file, const char *name, struct ffs_error *err)
{
	if (renameat(file->folder, file->name, file->folder, name) != 0)
		return ffs_fail_system(err, errno, "cannot rename %s", file->name);
	snprintf(file->name, sizeof(file->name), "%s", name);
	return true;
}

bool ffs_spool_sync_name(const struct ffs_spooled *file, struct ffs_error *err)
{
	return ffs_sync(file->folder, "a drop's folder", err);
}

bool ffs_spool_write_note(const struct ffs_spooled *file, const struct ffs_journal_entry *entry,
			  struct ffs_error *err)
{
	struct ffs_buffer text = { 0 };
	ffs_buffer_printf(&text, "%" PRIu64 " ", entry->docs);
	ffs_buffer_add_bytes(&text, entry->segments);
	ffs_buffer_add_byte(&text, '\n');
	ffs_buffer_add_bytes(&text, entry->content);
	ffs_buffer_printf(&text, "\n%s\n", entry->new_index ? "new" : "");
	ffs_buffer_add_bytes(&text, entry->name);
	int note = ffs_folder_file(file->folder, FFS_SPOOL_NOTE, O_WRONLY, 0, err);
	bool ok = note >= 0 && ffs_buffer_ok(&text, err) &&
		  ffs_write_at(note, ffs_buffer_bytes(&text), 0, "a drop's note", err) &&
		  ffs_sync(note, "a drop's note", err) && ffs_spool_sync_name(file, err);
	ffs_close(note);
	ffs_buffer_free(&text);
	return ok;
}

static bool is_logged(int dir, struct ffs_bytes segments, struct ffs_error *err)
{
	struct ffs_buffer log = { 0 };
	struct ffs_error trial = { 0 };
	struct ffs_journal_entry entry;
	bool logged = false;
	if (segments.len && !ffs_journal_read(dir, &log, &trial) && trial.status == FFS_NOMEM)
		ffs_error_merge(err, &trial);
	for (struct ffs_journal_cursor cursor = { ffs_buffer_bytes(&log) };
	     !logged && ffs_journal_next(&cursor, &entry);)
		logged = ffs_bytes_equal(entry.segments, segments);
	ffs_buffer_free(&log);
	return logged;
}

bool ffs_spool_log_once(int dir, const struct ffs_journal_entry *entry, struct ffs_error *err)
{
	return is_logged(dir, entry->segments, err) || (ffs_ok(err) && ffs_journal_append(dir, entry, err));
}

/* Whether any of them is there, by itself or in a segment that fastfs has merged it into. */
static bool is_in_index(int dir, struct ffs_bytes segments, struct ffs_error *err)
{
	struct ffs_buffer all = { 0 }, found = { 0 };
	struct ffs_meta *meta = ffs_current_meta(dir, err);
	if (meta && ffs_ranges_read(dir, meta, &all, err))
		ffs_ranges_find(&all, segments, &found);
	bool any = ffs_buffer_ok(&found, err) && found.len;
	ffs_buffer_free(&found);
	ffs_buffer_free(&all);
	if (meta)
		ffs_meta_release(meta);
	return any;
}

static struct ffs_bytes take_line(const char **text)
{
	struct ffs_bytes line = ffs_bytes_at(*text, strcspn(*text, "\n"));
	*text += line.len + ((*text)[line.len] != '\0');
	return line;
}

/* False while it is still blank. */
static bool parse_note(const char *text, const char *name, struct ffs_journal_entry *entry)
{
	char *end;
	entry->docs = strtoull(text, &end, 10);
	if (*end != ' ')
		return false;
	text = end + 1;
	entry->segments = take_line(&text);
	entry->content = take_line(&text);
	entry->new_index = take_line(&text).len > 0;
	entry->name = ffs_bytes_of(*text ? text : name);
	return true;
}

bool ffs_spool_read_note(const struct ffs_spooled *file, struct ffs_spool_note *note, struct ffs_error *err)
{
	struct ffs_error trial = { 0 };
	*note = (struct ffs_spool_note){ .entry.state = FFS_DROP_DONE, .fate = FFS_SPOOL_UNCOMMITTED };
	ffs_read_file(file->folder, FFS_SPOOL_NOTE, MAX_NOTE_BYTES, &note->text, NULL, &trial);
	const char *text = ffs_buffer_string(&note->text);
	if ((ffs_is_missing(&trial) || ffs_error_merge(err, &trial)) && ffs_buffer_ok(&note->text, err) &&
	    parse_note(text, file->name, &note->entry)) {
		/* The log still knows segments that tantivy has since merged away. */
		bool found = is_in_index(file->dir, note->entry.segments, err) ||
			     is_logged(file->dir, note->entry.segments, err);
		note->fate = found ? FFS_SPOOL_COMMITTED : FFS_SPOOL_COMMIT_NOT_FOUND;
	}
	return ffs_ok(err);
}

static bool name_set_aside(int kept, const char *drop, char name[NAME_MAX + 1], struct ffs_error *err)
{
	struct stat status;
	int room = (int)(MAX_NAME_LEN - sizeof(".4294967295" FFS_SKIPPED_SUFFIX));
	snprintf(name, NAME_MAX + 1, "%.*s" FFS_SKIPPED_SUFFIX, room, drop);
	for (unsigned n = 1; fstatat(kept, name, &status, AT_SYMLINK_NOFOLLOW) == 0; n++)
		snprintf(name, NAME_MAX + 1, "%.*s.%u" FFS_SKIPPED_SUFFIX, room, drop, n);
	return errno == ENOENT || ffs_fail_system(err, errno, "cannot examine %s", name);
}

bool ffs_spool_set_aside(int dir, const char *drop, struct ffs_bytes records, char name[NAME_MAX + 1],
			 struct ffs_error *err)
{
	char chosen[NAME_MAX + 1];
	int kept = ffs_spool_area(dir, FFS_SPOOL_KEPT, true, err), fd = -1;
	if (kept >= 0 && TEMP_FAILURE_RETRY(flock(kept, LOCK_EX)) != 0)
		ffs_error_set_system(err, errno, "cannot lock the kept drops");
	if (ffs_ok(err) && name_set_aside(kept, strcmp(drop, "-") == 0 ? "stdin" : drop, chosen, err))
		fd = ffs_folder_shared_file(kept, chosen, err);
	if (fd >= 0)
		memcpy(name, chosen, sizeof(chosen));
	bool ok = fd >= 0 && ffs_write_at(fd, records, 0, name, err) && ffs_sync(fd, name, err);
	ffs_close(fd);
	ffs_close(kept);
	return ok;
}

/* Another drop of the same name may have been refused meanwhile; this one is then name.1, as logs rotate. */
static bool move_to_kept(const struct ffs_spooled *file, int kept, char name[NAME_MAX + 1],
			 struct ffs_error *err)
{
	struct stat status;
	snprintf(name, NAME_MAX + 1, "%s", file->name);
	for (int n = 1; n <= MAX_NAMESAKES && fstatat(kept, name, &status, AT_SYMLINK_NOFOLLOW) == 0; n++)
		snprintf(name, NAME_MAX + 1, "%.*s.%d", (int)(MAX_NAME_LEN - sizeof("9999")), file->name, n);
	return renameat(file->folder, file->name, kept, name) == 0 ||
	       ffs_fail_system(err, errno, "cannot keep %s", name);
}

static bool write_error(const struct ffs_spooled *file, int kept, const char *name,
			const struct ffs_error *why, struct ffs_error *err)
{
	char report[NAME_MAX + sizeof(FFS_ERROR_SUFFIX)], line[sizeof(why->message) + 1];
	snprintf(report, sizeof(report), "%s" FFS_ERROR_SUFFIX, name);
	snprintf(line, sizeof(line), "%s\n", why->message);
	unlinkat(kept, report, 0);
	int fd = ffs_folder_shared_file(kept, report, err);
	if (fd >= 0)
		ffs_write_at(fd, ffs_bytes_of(line), 0, report, err);
	ffs_close(fd);
	struct ffs_error log_err = { 0 };
	ffs_journal_append_failure(file->dir, file->name, why, &log_err);
	return ffs_error_merge(err, &log_err);
}

bool ffs_spool_keep(const struct ffs_spooled *file, const struct ffs_error *why, struct ffs_error *err)
{
	char name[NAME_MAX + 1];
	unlinkat(file->folder, FFS_SPOOL_NOTE, 0);
	int kept = ffs_spool_area(file->dir, FFS_SPOOL_KEPT, true, err);
	bool ok = kept >= 0 && move_to_kept(file, kept, name, err) &&
		  (ffs_ok(why) || write_error(file, kept, name, why, err)) &&
		  ffs_sync(kept, "the kept drops", err);
	ffs_close(kept);
	return ok;
}

void ffs_spool_link_back(const struct ffs_spooled *file, const char *name)
{
	struct ffs_error ignored = { 0 };
	int kept = ffs_spool_area(file->dir, FFS_SPOOL_KEPT, false, &ignored);
	/* Where that fails the file is still kept, under its new name alone. */
	if (kept >= 0 && linkat(file->folder, file->name, kept, name, 0) == 0)
		fsync(kept);
	ffs_close(kept);
}

void ffs_spool_discard(const struct ffs_spooled *file)
{
	if (unlinkat(file->folder, file->name, 0) == 0 || errno == ENOENT)
		unlinkat(file->folder, FFS_SPOOL_NOTE, 0);
}

void ffs_spool_end(struct ffs_spooled *file)
{
	struct ffs_error ignored = { 0 };
	int area = file->folder >= 0 ? ffs_spool_area(file->dir, FFS_SPOOL_OPEN, false, &ignored) : -1;
	if (area >= 0)
		unlinkat(area, file->id, AT_REMOVEDIR);
	ffs_close(area);
	ffs_close(file->folder);
	ffs_close(file->fd);
	file->folder = file->fd = -1;
}

bool ffs_spool_remove(int dir, const char *name, struct ffs_error *err)
{
	int kept = ffs_spool_area(dir, FFS_SPOOL_KEPT, false, err);
	if (kept >= 0 && (!ffs_is_entry_name(name) || unlinkat(kept, name, 0) != 0))
		ffs_error_set_system(err, ffs_is_entry_name(name) ? errno : ENOENT, "cannot remove %s", name);
	ffs_close(kept);
	return ffs_ok(err);
}
