/* The file operations on drops. What takes time is left to the worker. */
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "ingest/drops/drop_state.h"
#include "ingest/formats/file_name.h"
#include "io/files.h"

#define REPORT_SIZE (NAME_MAX + sizeof(FFS_ERROR_SUFFIX))

/* The newest of that name that is not finished. */
static struct ffs_drop *find_live(const struct ffs_drops *drops, const char *name)
{
	struct ffs_drop *drop = drops->live;
	while (drop &&
	       (drop->removed || drop->stage == FFS_DROP_FINISHED || strcmp(drop->file.name, name) != 0))
		drop = drop->next;
	return drop;
}

static struct ffs_drop *find_open(const struct ffs_drops *drops, const char *name)
{
	struct ffs_drop *drop = find_live(drops, name);
	return drop && drop->stage == FFS_DROP_OPEN ? drop : NULL;
}

static bool forget_accepted(struct ffs_drops *drops, const char *name)
{
	struct ffs_accepted_file *accepted = ffs_drops_find_accepted(drops, name);
	if (accepted)
		accepted->until = 0;
	return accepted != NULL;
}

/* The daemon must stay able to read and write it. */
static mode_t spool_mode(mode_t mode)
{
	return (mode & ACCESSPERMS) | S_IRUSR | S_IWUSR;
}

static bool stat_spooled(const struct ffs_drops *drops, const char *name, struct stat *status,
			 struct ffs_error *err)
{
	int fd = ffs_spool_open(drops->setup.dir, name, O_RDONLY, err);
	bool ok =
		fd >= 0 && (fstat(fd, status) == 0 || ffs_fail_system(err, errno, "cannot examine %s", name));
	ffs_close(fd);
	return ok;
}

static bool stat_error(const struct ffs_drops *drops, const char *name, char report[REPORT_SIZE],
		       struct stat *status)
{
	snprintf(report, REPORT_SIZE, "%s" FFS_ERROR_SUFFIX, name);
	return stat_spooled(drops, report, status, &(struct ffs_error){ 0 });
}

/* rsync passes over a file of the same size and time, and succeeds. So no finished drop shows its own time.
 */
bool ffs_drops_stat(struct ffs_drops *drops, const char *name, struct stat *status, struct ffs_error *err)
{
	struct ffs_error trial = { 0 };
	pthread_mutex_lock(&drops->lock);
	const struct ffs_drop *drop = find_live(drops, name);
	if (drop && fstat(drop->file.fd, status) != 0)
		ffs_error_set_system(&trial, errno, "cannot examine %s", name);
	const struct ffs_accepted_file *accepted = drop || stat_spooled(drops, name, status, &trial)
							   ? NULL
							   : ffs_drops_find_accepted(drops, name);
	char report[REPORT_SIZE];
	if (accepted) {
		*status = accepted->status;
		status->st_mtim = (struct timespec){ 0 };
	} else if (!drop && ffs_ok(&trial) && stat_error(drops, name, report, &(struct stat){ 0 })) {
		status->st_mtim.tv_sec = (time_t)((uint64_t)status->st_mtim.tv_sec + 1);
	}
	pthread_mutex_unlock(&drops->lock);
	return accepted || ffs_error_merge(err, &trial);
}

static bool change_file(int fd, const struct ffs_file_change *change, struct ffs_error *err)
{
	return ((!change->has_size || ftruncate(fd, (off_t)change->size) == 0) &&
		(!change->has_mode || fchmod(fd, spool_mode(change->mode)) == 0) &&
		futimens(fd, change->times) == 0) ||
	       ffs_fail_system(err, errno, "cannot change a dropped file");
}

static void note_change(struct ffs_drop *drop, uint64_t from, uint64_t size)
{
	drop->rewritten |= from < drop->read_size;
	drop->size = size;
	drop->changes++;
}

bool ffs_drops_change(struct ffs_drops *drops, struct ffs_drop *drop, const char *name,
		      const struct ffs_file_change *change, struct ffs_error *err)
{
	struct ffs_error trial = { 0 };
	pthread_mutex_lock(&drops->lock);
	drop = drop ? drop : find_live(drops, name);
	int fd = drop ? -1 : ffs_spool_open(drops->setup.dir, name, O_RDWR, &trial);
	struct ffs_accepted_file *accepted = drop || fd >= 0 ? NULL : ffs_drops_find_accepted(drops, name);
	if (change->has_size && (accepted || (drop && drop->stage != FFS_DROP_OPEN)))
		ffs_error_set_system(err, EPERM, "cannot change the size of %s, which was closed", name);
	else if (accepted)
		accepted->status.st_mode =
			change->has_mode ? S_IFREG | spool_mode(change->mode) : accepted->status.st_mode;
	else if (ffs_error_merge(err, &trial) && change_file(drop ? drop->file.fd : fd, change, err) &&
		 drop && change->has_size && change->size != drop->size)
		note_change(drop, change->size, change->size);
	/* The file's time gives a syslog its year, and `cp -p` sets it after the last byte. */
	if (drop && !drop->flushed_changes && change->times[1].tv_nsec != UTIME_OMIT)
		drop->rewritten |= drop->read_size > 0;
	pthread_mutex_unlock(&drops->lock);
	ffs_close(fd);
	return ffs_ok(err);
}

/* Its error goes with it, and answers a while longer for the `rm *` that has already listed it. */
static bool remove_kept(struct ffs_drops *drops, const char *name, struct ffs_error *err)
{
	struct ffs_error absent = { 0 };
	struct stat status;
	char report[REPORT_SIZE];
	if (!ffs_spool_remove(drops->setup.dir, name, err))
		return false;
	if (stat_error(drops, name, report, &status) && ffs_spool_remove(drops->setup.dir, report, &absent))
		ffs_drops_add_accepted(drops, report, &status);
	return true;
}

bool ffs_drops_unlink(struct ffs_drops *drops, const char *name, struct ffs_error *err)
{
	struct ffs_error trial = { 0 };
	pthread_mutex_lock(&drops->lock);
	struct ffs_drop *drop = find_live(drops, name);
	if (drop && drop->stage == FFS_DROP_OPEN) {
		drop->removed = true;
		ffs_spool_discard(&drop->file);
	}
	bool accepted = forget_accepted(drops, name);
	if (!drop && !remove_kept(drops, name, &trial) && !(accepted && ffs_is_missing(&trial)))
		ffs_error_merge(err, &trial);
	pthread_mutex_unlock(&drops->lock);
	return ffs_ok(err);
}

/* Starts with the kept file `from`, or else empty. */
static struct ffs_drop *add_drop(struct ffs_drops *drops, struct ffs_drop_path path, const char *from,
				 struct ffs_error *err)
{
	const char *name = path.name;
	struct stat status;
	struct ffs_drop *drop = ffs_drops_start_worker(drops, err) ? ffs_alloc(1, sizeof(*drop), err) : NULL;
	if (!drop || !ffs_spool_begin(drops->setup.dir, name, from, &drop->file, err)) {
		free(drop);
		return NULL;
	}
	drop->drops = drops;
	snprintf(drop->options, sizeof(drop->options), "%s", path.options);
	if (fstat(drop->file.fd, &status) == 0)
		drop->size = (uint64_t)status.st_size;
	else
		ffs_error_set_system(&drop->damage, errno, "cannot examine %s", name);
	drop->changes = drop->size > 0;
	drop->next = drops->live;
	drops->live = drop;
	forget_accepted(drops, name);
	return drop;
}

static bool is_kept(const struct ffs_drops *drops, const char *name)
{
	struct ffs_error absent = { 0 };
	int fd = ffs_spool_open(drops->setup.dir, name, O_RDWR, &absent);
	ffs_close(fd);
	return !ffs_is_missing(&absent);
}

/* Only root can give the file to its writer. Otherwise it stays the daemon's, which harms no drop. */
static bool set_owner(int fd, const struct ffs_new_file *new_file)
{
	return fchmod(fd, spool_mode(new_file->mode)) == 0 &&
	       fchown(fd, new_file->user, new_file->group) == 0;
}

struct ffs_drop *ffs_drops_begin(struct ffs_drops *drops, struct ffs_drop_path path, bool truncate,
				 const struct ffs_new_file *new_file, struct ffs_error *err)
{
	pthread_mutex_lock(&drops->lock);
	struct ffs_drop *drop = truncate ? NULL : find_open(drops, path.name);
	if (!drop) {
		bool continued = !truncate && is_kept(drops, path.name);
		drop = add_drop(drops, path, continued ? path.name : NULL, err);
		if (drop && !continued)
			set_owner(drop->file.fd, new_file);
	}
	if (drop)
		drop->handles++;
	pthread_mutex_unlock(&drops->lock);
	return drop;
}

/* Its writer has closed or synced it and now names it, though some process may have inherited a descriptor.
 */
static bool is_completed_by_rename(const struct ffs_drop *drop, const char *from, const char *to)
{
	return drop->size && drop->changes == drop->flushed_changes && !drop->writes &&
	       ffs_file_name_is_temporary(from) && !ffs_file_name_is_temporary(to);
}

/* With --partial --times, an interrupted rsync renames .NAME.XXXXXX all the same, having set its time to 0.
 */
static bool is_left_by_rsync(const struct ffs_drop *drop, const char *from)
{
	size_t len = strlen(drop->file.name);
	struct stat status;
	return strlen(from) == len + strlen("..XXXXXX") && from[0] == '.' && from[len + 1] == '.' &&
	       fstat(drop->file.fd, &status) == 0 && !status.st_mtim.tv_sec;
}

static void commit_renamed(struct ffs_drop *drop, const char *from, struct ffs_drop_reply reply)
{
	if (is_left_by_rsync(drop, from))
		ffs_error_set(&drop->damage, FFS_INVALID,
			      "rsync marked this copy as unfinished, by a time of 0; run rsync again, after "
			      "touching the original if that has this time");
	if (strcmp(from, drop->file.name) != 0)
		snprintf(drop->renamed_from, sizeof(drop->renamed_from), "%s", from);
	drop->finish.reply = reply;
	ffs_drops_hand_over(drop);
}

/* Returns whether the worker will reply. */
static bool rename_file(struct ffs_drops *drops, const char *from, struct ffs_drop_path path,
			struct ffs_drop_reply reply, struct ffs_error *err)
{
	const char *to = path.name;
	struct ffs_error absent = { 0 };
	struct ffs_drop *drop = find_open(drops, from);
	struct ffs_accepted_file *accepted =
		drop || is_kept(drops, from) ? NULL : ffs_drops_find_accepted(drops, from);
	if (!drop && !accepted) {
		drop = add_drop(drops, path, from, err);
		if (drop)
			commit_renamed(drop, from, reply);
		return drop != NULL;
	}
	if (drop && !ffs_spool_rename(&drop->file, to, err))
		return false;
	bool completed = drop && is_completed_by_rename(drop, from, to);
	if (drop || strcmp(from, to) != 0)
		forget_accepted(drops, to);
	if (drop) {
		snprintf(drop->options, sizeof(drop->options), "%s", path.options);
		drop->rewritten = true;
		drop->changes++;
	} else {
		snprintf(accepted->name, sizeof(accepted->name), "%s", to);
	}
	remove_kept(drops, to, &absent);
	if (completed)
		commit_renamed(drop, from, reply);
	return completed;
}

void ffs_drops_rename(struct ffs_drops *drops, const char *from, struct ffs_drop_path to,
		      struct ffs_drop_reply reply)
{
	struct ffs_error err = { 0 };
	pthread_mutex_lock(&drops->lock);
	bool queued = ffs_spool_check_name(to.name, &err) && rename_file(drops, from, to, reply, &err);
	pthread_mutex_unlock(&drops->lock);
	if (!queued)
		reply.send(reply.context, ffs_error_errno(&err));
}

int ffs_drop_descriptor(const struct ffs_drop *drop)
{
	return drop->file.fd;
}

bool ffs_drop_write(struct ffs_drop *drop, struct ffs_bytes bytes, uint64_t offset, struct ffs_error *err)
{
	pthread_mutex_t *lock = &drop->drops->lock;
	pthread_mutex_lock(lock);
	uint64_t start = offset == FFS_DROP_APPEND ? drop->size : offset, end = start + bytes.len;
	bool open = drop->stage == FFS_DROP_OPEN;
	drop->writes += open;
	pthread_mutex_unlock(lock);
	if (!open)
		return ffs_fail_system(err, EPERM,
				       "cannot write to a file after the rename that completed it");
	if (ffs_write_at(drop->file.fd, bytes, start, "the dropped file", err) &&
	    start / FFS_DROP_STRETCH != end / FFS_DROP_STRETCH)
		sync_file_range(drop->file.fd, (off_t)(start - start % FFS_DROP_STRETCH), FFS_DROP_STRETCH,
				SYNC_FILE_RANGE_WRITE);
	pthread_mutex_lock(lock);
	drop->writes--;
	note_change(drop, start, FFS_MAX(drop->size, end));
	ffs_error_merge(&drop->damage, err);
	if (start / FFS_DROP_STRETCH != end / FFS_DROP_STRETCH)
		pthread_cond_broadcast(&drop->drops->changed);
	pthread_mutex_unlock(lock);
	return ffs_ok(err);
}

void ffs_drop_flush(struct ffs_drop *drop, bool more_may_come, struct ffs_drop_reply reply)
{
	struct ffs_drops *drops = drop->drops;
	struct ffs_error err = { 0 };
	pthread_mutex_lock(&drops->lock);
	/* A shell flushes before the first byte, which need not wait behind other drops. */
	struct ffs_drop_task *task =
		drop->changes && drop->stage == FFS_DROP_OPEN ? ffs_alloc(1, sizeof(*task), &err) : NULL;
	if (task) {
		*task = (struct ffs_drop_task){ .drop = drop,
						.more_may_come = more_may_come,
						.reply = reply };
		ffs_drops_enqueue(drops, task);
	}
	ffs_error_merge(&drop->damage, &err);
	pthread_mutex_unlock(&drops->lock);
	if (!task)
		reply.send(reply.context, ffs_error_errno(&err));
}

void ffs_drop_release(struct ffs_drop *drop)
{
	struct ffs_drops *drops = drop->drops;
	pthread_mutex_lock(&drops->lock);
	assert(drop->handles);
	if (!--drop->handles && drop->stage == FFS_DROP_OPEN)
		ffs_drops_hand_over(drop);
	else if (!drop->handles && drop->stage == FFS_DROP_FINISHED)
		ffs_drops_remove(drop);
	pthread_mutex_unlock(&drops->lock);
}
