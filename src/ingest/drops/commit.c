/* Commits a drop: unless it is a repeat to skip, its bad records are set aside, its rows go in, and it is
 * logged. */
#include "ingest/drops/commit.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/printable.h"
#include "base/threads.h"
#include "ingest/drops/spool_layout.h"
#include "io/files.h"

#define LOCK_POLL_MICROS 20000

static bool has_index(int dir)
{
	return faccessat(dir, "meta.json", F_OK, AT_SYMLINK_NOFOLLOW) == 0 || errno != ENOENT;
}

static void note_repeat(struct ffs_drop_commit *drop, const struct ffs_buffer *standing)
{
	for (size_t i = 0; i < FFS_ITEM_COUNT(standing, struct ffs_journal_entry); i++) {
		const struct ffs_journal_entry *earlier = &FFS_ITEMS(standing, struct ffs_journal_entry)[i];
		if (!ffs_bytes_equal(earlier->content, ffs_bytes_of(drop->outcome->content)))
			continue;
		char name[NAME_MAX + 1];
		drop->skipped = drop->once;
		/* The other notes are about rows that will not be added. */
		if (drop->skipped)
			drop->outcome->notes.len = 0;
		ffs_buffer_printf(
			&drop->outcome->notes,
			"the same content was loaded before, as drop %" PRIu64 " (%s)%s\n", earlier->number,
			ffs_printable(earlier->name, name, sizeof(name)),
			drop->once ? "" : "; --once skips such a file, and fastfs undo takes a drop out");
		return;
	}
}

static struct ffs_publication publication_of(const struct ffs_drop_commit *drop)
{
	return (struct ffs_publication){ drop->job, drop->outcome->content, drop->once };
}

static void note_earlier_split(struct ffs_drop_commit *drop, const char *id)
{
	char safe[4 * FFS_ULID_SIZE];
	drop->skipped = drop->once;
	if (drop->skipped)
		drop->outcome->notes.len = 0;
	ffs_buffer_printf(&drop->outcome->notes, "the same content was loaded before, as split %s%s\n",
			  ffs_printable(ffs_bytes_of(id), safe, sizeof(safe)),
			  drop->once ? "" : "; --once skips such a file");
}

/* The metastore knows the files of every machine, and the log only those of this one. */
static bool check_published(struct ffs_drop_commit *drop, struct ffs_error *err)
{
	struct ffs_publication publication = publication_of(drop);
	if (drop->outcome->commit.docs && ffs_publisher_find_earlier(drop->publisher, &publication, err) &&
	    *publication.earlier)
		note_earlier_split(drop, publication.earlier);
	return ffs_ok(err) && ffs_buffer_ok(&drop->outcome->notes, err);
}

bool ffs_drop_check_repeat(struct ffs_drop_commit *drop, struct ffs_error *err)
{
	if (drop->publisher)
		return check_published(drop, err);
	const char *content = drop->outcome->content;
	struct ffs_buffer log = { 0 }, standing = { 0 };
	struct ffs_error trial = { 0 };
	if (*content && drop->outcome->commit.docs && has_index(drop->dir) &&
	    ffs_journal_may_hold(drop->dir, content) && ffs_journal_read(drop->dir, &log, &trial) &&
	    ffs_journal_standing(ffs_buffer_bytes(&log), true, &standing, &trial))
		note_repeat(drop, &standing);
	ffs_buffer_free(&standing);
	ffs_buffer_free(&log);
	/* A log that cannot be read costs only a note, unless the answer decides. */
	return ((!drop->once && trial.status != FFS_NOMEM) || ffs_error_merge(err, &trial)) &&
	       ffs_buffer_ok(&drop->outcome->notes, err);
}

static bool set_aside(const struct ffs_drop_commit *drop, char name[NAME_MAX + 1], struct ffs_error *err)
{
	char safe[4 * NAME_MAX];
	if (!drop->outcome->set_aside.len)
		return true;
	if (!ffs_spool_set_aside(drop->dir, drop->name, ffs_buffer_bytes(&drop->outcome->set_aside), name,
				 err))
		return false;
	ffs_buffer_printf(&drop->outcome->notes, "the records that were set aside are in ingest/%s\n",
			  ffs_printable(ffs_bytes_of(name), safe, sizeof(safe)));
	return ffs_buffer_ok(&drop->outcome->notes, err);
}

static bool commit_when_free(const struct ffs_drop_commit *drop, struct ffs_error *err)
{
	while (!ffs_job_commit(drop->job, err) && ffs_error_errno(err) == EBUSY &&
	       ffs_now_ms() < drop->wait_until) {
		ffs_error_clear(err);
		usleep(LOCK_POLL_MICROS);
	}
	return ffs_ok(err);
}

/* Another writer may publish the same content first. */
static bool publish(struct ffs_drop_commit *drop, struct ffs_error *err)
{
	struct ffs_publication publication = publication_of(drop);
	if (ffs_publisher_publish(drop->publisher, &publication, err) && drop->once && *publication.earlier)
		note_earlier_split(drop, publication.earlier);
	return ffs_ok(err);
}

static struct ffs_journal_entry entry_for(const struct ffs_drop_commit *drop)
{
	const struct ffs_outcome *outcome = drop->outcome;
	struct ffs_journal_entry entry = { .name = ffs_bytes_of(drop->name),
					   .state = drop->skipped ? FFS_DROP_SKIPPED : FFS_DROP_DONE,
					   .reason = ffs_buffer_bytes(&outcome->notes),
					   .content = ffs_bytes_of(outcome->content),
					   .new_index = !drop->publisher && !has_index(drop->dir) };
	if (!drop->skipped) {
		entry.docs = outcome->commit.docs;
		entry.segments = ffs_buffer_bytes(&outcome->commit.segments);
	}
	return entry;
}

static void log_and_discard(const struct ffs_drop_commit *drop, const struct ffs_spooled *file,
			    const struct ffs_journal_entry *entry, struct ffs_error *log_err)
{
	bool logged = ffs_journal_append(drop->dir, entry, file ? &(struct ffs_error){ 0 } : log_err);
	if (!file)
		return;
	ffs_spool_discard(file);
	/* On a full disk there is now room for the line. */
	if (!logged)
		ffs_spool_log_once(drop->dir, entry, log_err);
}

/* `file` takes the note from which recovery can log the drop. It may be NULL. */
static bool commit_and_log(struct ffs_drop_commit *drop, const struct ffs_spooled *file,
			   struct ffs_error *err, struct ffs_error *log_err)
{
	char aside[NAME_MAX + 1] = "";
	bool ok = ffs_drop_check_repeat(drop, err) && (drop->skipped || set_aside(drop, aside, err));
	struct ffs_journal_entry entry = entry_for(drop);
	if (ok && !drop->skipped) {
		ok = (!file || ffs_spool_write_note(file, &entry, err)) &&
		     (drop->publisher ? publish(drop, err) : commit_when_free(drop, err));
		if (drop->skipped)
			entry = entry_for(drop);
	}
	if (ok)
		log_and_discard(drop, file, &entry, log_err);
	if (*aside && (!ok || drop->skipped))
		ffs_spool_remove(drop->dir, aside, &(struct ffs_error){ 0 });
	return ffs_ok(err);
}

/*
 * With `once`, the log must know every commit. So such drops take turns, each first logs what a killed one
 * committed, and even a file of the user's leaves a note.
 */
static bool commit_once(struct ffs_drop_commit *drop, struct ffs_error *err, struct ffs_error *log_err)
{
	struct ffs_spooled note_only = { .folder = -1, .fd = -1 };
	int turn = ffs_spool_area(drop->dir, ".", true, err);
	if (turn >= 0 && TEMP_FAILURE_RETRY(flock(turn, LOCK_EX)) != 0)
		ffs_error_set_system(err, errno, "cannot lock the drops");
	if (ffs_ok(err) && ffs_spool_recover(drop->dir, NULL, err) &&
	    (drop->file || ffs_spool_begin_note(drop->dir, &note_only, err)))
		commit_and_log(drop, drop->file ? drop->file : &note_only, err, log_err);
	if (note_only.folder >= 0)
		ffs_spool_discard(&note_only);
	ffs_spool_end(&note_only);
	ffs_close(turn);
	return ffs_ok(err);
}

bool ffs_drop_commit(struct ffs_drop_commit *drop, struct ffs_error *err, struct ffs_error *log_err)
{
	return drop->once && !drop->publisher ? commit_once(drop, err, log_err)
					      : commit_and_log(drop, drop->file, err, log_err);
}
