/* A local folder or a prefix in S3, whose files are written whole, and durably. */
#ifndef FFS_IO_PLACE_H
#define FFS_IO_PLACE_H

#include "io/remote/bucket.h"

struct ffs_place {
	char *uri;                 /* s3://BUCKET/PREFIX, or file:// and a real path; no slash ends it */
	struct ffs_bucket *bucket; /* NULL for a folder */
	int dir;                   /* -1 in S3, and while the folder is missing */
};

/* `where` is a path or such a URI. Makes no request and no folder. Close it also after a failure. */
bool ffs_place_open(struct ffs_place *place, const char *where, struct ffs_error *err);
bool ffs_place_open_parent(struct ffs_place *parent, const struct ffs_place *place, struct ffs_error *err);
void ffs_place_close(struct ffs_place *place);
/* Makes a folder that is missing. */
bool ffs_place_make(struct ffs_place *place, struct ffs_error *err);

/* The last part of its path. Empty for the top of a bucket or of the file system. */
const char *ffs_place_name(const struct ffs_place *place);
/* Whether `where` is another spelling of it. Opens nothing. */
bool ffs_place_is(const struct ffs_place *place, const char *where, struct ffs_error *err);

/* Free them also after a failure. */
bool ffs_place_list(const struct ffs_place *place, struct ffs_names *names, struct ffs_error *err);
/* Replaces `text`. The version is empty if the file is missing. */
bool ffs_place_read(const struct ffs_place *place, const char *name, struct ffs_buffer *text,
		    char version[FFS_ETAG_SIZE], struct ffs_error *err);
/* Writes the file if it is still at that version. As with ffs_bucket_swap(), only success is certain. */
bool ffs_place_swap(const struct ffs_place *place, const char *name, struct ffs_bytes text,
		    const char *version, bool *written, struct ffs_error *err);
/* Uploads the file of that name in `folder`, or moves it in from there. */
bool ffs_place_add(const struct ffs_place *place, int folder, const char *name, struct ffs_error *err);
/* It is no failure that it is missing. */
bool ffs_place_remove(const struct ffs_place *place, const char *name, struct ffs_error *err);

#endif
