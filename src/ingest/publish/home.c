/* Where the drops, the log and the unfinished splits of an index in S3 lie: in the user's XDG state folder.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "ingest/publish/publisher_state.h"
#include "io/files.h"

#define MOST_NAME_BYTES 64

/* A mount from fstab has no HOME. */
static void add_state_folder(struct ffs_buffer *path)
{
	const char *state = secure_getenv("XDG_STATE_HOME"), *home = secure_getenv("HOME");
	if (state && *state == '/') {
		ffs_buffer_add_string(path, state);
		return;
	}
	const struct passwd *user = home && *home ? NULL : getpwuid(geteuid());
	ffs_buffer_printf(path, "%s/.local/state", user ? user->pw_dir : home ? home : "");
}

/* The index's name is for people, and the hash tells servers and buckets apart. */
static void add_own_folder(struct ffs_buffer *path, const struct ffs_bucket *bucket)
{
	struct ffs_buffer address = { 0 };
	ffs_bucket_address(bucket, &address);
	address.len -= address.len > 0;
	const char *name = basename(ffs_buffer_string(&address));
	ffs_buffer_printf(path, "/fastfs/%.*s-%016" PRIx64, MOST_NAME_BYTES, name,
			  XXH3_64bits(address.data, address.len));
	path->failed |= address.failed;
	ffs_buffer_free(&address);
}

static int open_making_all(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, S_IRWXU);
		*slash = '/';
	}
	return mkdir(path, S_IRWXU) == 0 || errno == EEXIST ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
							    : -1;
}

static int open_remote_home(const struct ffs_bucket *bucket, bool create, struct ffs_error *err)
{
	struct ffs_buffer path = { 0 };
	add_state_folder(&path);
	add_own_folder(&path, bucket);
	const char *text = ffs_buffer_string(&path);
	int dir = ffs_buffer_ok(&path, err) ? open(text, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
	if (dir < 0 && ffs_ok(err) && create && (dir = open_making_all((char *)path.data)) < 0)
		ffs_error_set_system(
			err, errno,
			"cannot make %s, for the log and unfinished splits (XDG_STATE_HOME names "
			"another place)",
			text);
	ffs_buffer_free(&path);
	return dir;
}

int ffs_publisher_home(struct ffs_publisher *publisher, bool create, struct ffs_error *err)
{
	struct ffs_place *place = &publisher->place;
	if (place->bucket)
		return open_remote_home(place->bucket, create, err);
	if ((create && !ffs_place_make(place, err)) || place->dir < 0)
		return -1;
	if (create && faccessat(place->dir, ".", W_OK, AT_EACCESS) != 0) {
		ffs_error_set_system(err, EROFS, "cannot write to the index's folder");
		return -1;
	}
	return ffs_folder_open(place->dir, ".", false, err);
}

int ffs_home_of(const struct ffs_source *source, struct ffs_error *err)
{
	if (source->bucket)
		return source->split_list == FFS_SPLITS_OF_METASTORE
			       ? open_remote_home(source->bucket, false, err)
			       : -1;
	return source->dir >= 0 ? ffs_folder_open(source->dir, ".", false, err) : -1;
}
