/* Opens and locks the index that a cure is to change. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "index/commit/target.h"
#include "index/cure/cure.h"
#include "io/files.h"

static bool refuse_source(struct ffs_error *err)
{
	return ffs_fail(err, FFS_UNSUPPORTED,
			"only an index in a local folder can be changed: these are splits, for which "
			"Quickwit's janitor and delete tasks do such work");
}

static bool is_no_split(void *context, const char *name, struct ffs_error *err)
{
	(void)context;
	return !ffs_bytes_end_with(ffs_bytes_of(name), ffs_bytes_of(".split")) || refuse_source(err);
}

static bool has_meta(int dir)
{
	return faccessat(dir, FFS_META_FILE, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

bool ffs_treatment_open(struct ffs_treatment *treatment, const char *path, struct ffs_error *err)
{
	treatment->dir = ffs_is_remote_path(path) ? -1 : open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (treatment->dir < 0)
		return ffs_is_remote_path(path) || errno == ENOTDIR
			       ? refuse_source(err)
			       : ffs_fail_system(err, errno, "cannot open the folder %s", path);
	return has_meta(treatment->dir) || ffs_folder_each(treatment->dir, is_no_split, NULL, err);
}

static bool refuse_without_meta(struct ffs_error *err)
{
	return ffs_fail(err, FFS_NOT_FOUND,
			"the folder has no " FFS_META_FILE ", so nothing tells which of its files are live; "
			"fastfs repair makes one");
}

bool ffs_treatment_begin(struct ffs_treatment *treatment, const char *path, bool mend, struct ffs_error *err)
{
	if (!ffs_treatment_open(treatment, path, err))
		return false;
	if (!has_meta(treatment->dir))
		return refuse_without_meta(err);
	struct ffs_transaction_options locking = { .lock = true, .mend = mend };
	if (!treatment->options.dry_run &&
	    !(treatment->transaction = ffs_transaction_begin(treatment->dir, &locking, err)))
		return false;
	treatment->source =
		ffs_source_open(path, &(struct ffs_source_options){ .verify = true, .snapshot = true }, err);
	if (!treatment->source)
		return false;
	treatment->commit = ffs_source_commit(treatment->source, err);
	return treatment->commit->meta_text.len || refuse_without_meta(err);
}

void ffs_treatment_end(struct ffs_treatment *treatment)
{
	ffs_commit_release(treatment->commit);
	ffs_source_close(treatment->source);
	ffs_transaction_end(treatment->transaction);
	ffs_close(treatment->dir);
	ffs_buffer_free(&treatment->report);
}
