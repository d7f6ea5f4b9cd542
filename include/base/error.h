/* An error says what and where. The caller owns it and zeroes it, and the first one wins. */
#ifndef FFS_BASE_ERROR_H
#define FFS_BASE_ERROR_H

#include "base/bytes.h"

enum ffs_status {
	FFS_OK,
	FFS_CORRUPT,     /* damaged bytes on disk */
	FFS_UNSUPPORTED, /* sound, but of a kind or version that fastfs does not read */
	FFS_LIMIT,
	FFS_NOMEM,
	FFS_SYSTEM,  /* a system call failed with `system` */
	FFS_INVALID, /* a bad query, option or input row */
	FFS_NOT_FOUND,
	FFS_INTERRUPTED,
};

struct ffs_error {
	enum ffs_status status;
	int system;
	char message[1024]; /* one line: control bytes and invalid UTF-8 are written \xNN */
};

void ffs_error_set(struct ffs_error *err, enum ffs_status status, const char *format, ...) FFS_PRINTF(3);
/* Ends the message with the text of the errno `number`. */
void ffs_error_set_system(struct ffs_error *err, int number, const char *format, ...) FFS_PRINTF(3);
/* Puts "context: " before the message of an error that is set. */
void ffs_error_prefix(struct ffs_error *err, const char *format, ...) FFS_PRINTF(2);
/* The errno that a file system call returns for it. */
int ffs_error_errno(const struct ffs_error *err);

/* Each sets the error and is false, for `return ffs_fail(...)`. */
#define ffs_fail(...) (ffs_error_set(__VA_ARGS__), false)
#define ffs_fail_system(...) (ffs_error_set_system(__VA_ARGS__), false)
#define ffs_fail_nomem(err) ffs_fail(err, FFS_NOMEM, "out of memory")

static inline bool ffs_ok(const struct ffs_error *err)
{
	return err->status == FFS_OK;
}

static inline void ffs_error_clear(struct ffs_error *err)
{
	err->status = FFS_OK;
}

/* Whether the machine ran short of memory or descriptors, or a request to S3 failed or was interrupted. That
 * says nothing of the index, so it is never passed over as damage is. */
bool ffs_is_shortage(const struct ffs_error *err);

/* Hands an error over from another thread or a trial; returns ffs_ok(to). */
bool ffs_error_merge(struct ffs_error *to, const struct ffs_error *from);

/* Zeroed memory, never NULL for a count of 0. NULL sets the error. */
void *ffs_alloc(size_t count, size_t size, struct ffs_error *err) __attribute__((malloc));

#endif
