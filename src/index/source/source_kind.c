/* Telling what a path or an s3:// URL leads to. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "index/source/loaders.h"

#define MANIFEST_FILE "manifest.json"
#define SEVERAL_INDEXES "not a tantivy index: if this is Quickwit's list of indexes, give the folder of one"

static bool ends_with(const char *name, const char *suffix)
{
	return ffs_bytes_end_with(ffs_bytes_of(name), ffs_bytes_of(suffix));
}

static bool has_file(int dir, const char *name)
{
	return faccessat(dir, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool has_meta(int dir)
{
	return has_file(dir, "meta.json");
}

static bool use_split_list(struct ffs_source *source, enum ffs_split_list list)
{
	source->kind = FFS_SOURCE_SPLITS;
	source->split_list = list;
	return true;
}

static bool classify_folder(struct ffs_source *source, struct ffs_error *err)
{
	source->dir = open(source->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (source->dir < 0)
		return ffs_fail_system(err, errno, "cannot open the folder");
	if (source->list_path)
		return use_split_list(source, FFS_SPLITS_OF_OPTION);
	if (has_meta(source->dir))
		return true;
	if (has_file(source->dir, FFS_METASTORE_FILE))
		return use_split_list(source, FFS_SPLITS_OF_METASTORE);
	struct ffs_names names;
	bool splits = false, segments = false, others = false, ok = ffs_names_read(source->dir, &names, err);
	for (size_t i = 0; i < names.count; i++) {
		/* The files of a first commit that is under way, or was cut off, are no rows yet. */
		if (ffs_is_segment_file(names.names[i]) && ffs_is_announced(source->dir, names.names[i]))
			continue;
		splits |= ends_with(names.names[i], ".split");
		segments |= ffs_is_segment_file(names.names[i]);
		others |= ffs_is_content(names.names[i]);
	}
	ffs_names_free(&names);
	/* That commit may have ended meanwhile. */
	if (has_meta(source->dir))
		return ok;
	source->kind = splits ? FFS_SOURCE_SPLITS : segments ? FFS_SOURCE_SALVAGE : FFS_SOURCE_INDEX;
	if (ok && !splits && !segments && has_file(source->dir, MANIFEST_FILE))
		return ffs_fail(err, FFS_UNSUPPORTED, SEVERAL_INDEXES);
	if (ok && others && !splits && !segments)
		return ffs_fail(err, FFS_UNSUPPORTED,
				"not a tantivy index: give the folder that holds meta.json, or an empty one "
				"to start an index");
	return ok;
}

static bool classify_path(struct ffs_source *source, const char *path, struct ffs_error *err)
{
	struct stat status;
	source->path = realpath(path, NULL);
	if (!source->path || stat(source->path, &status) != 0)
		return errno == ENOENT ? ffs_fail(err, FFS_NOT_FOUND,
						  "no such file or folder: check the path, or make the "
						  "folder to start an index")
				       : ffs_fail_system(err, errno, "cannot be opened");
	if (S_ISDIR(status.st_mode))
		return classify_folder(source, err);
	source->kind = ends_with(path, ".split") ? FFS_SOURCE_SPLIT : FFS_SOURCE_COLUMN_FILE;
	return source->kind == FFS_SOURCE_SPLIT || ends_with(path, ".fast") || ends_with(path, ".columnar") ||
	       ffs_fail(err, FFS_UNSUPPORTED,
			"not a tantivy index: give the folder that holds meta.json, or a .split, .fast or "
			".columnar file");
}

static bool judge_listing(struct ffs_source *source, const struct ffs_names *names, struct ffs_error *err)
{
	bool splits = false, manifest = false;
	for (size_t i = 0; i < names->count; i++) {
		const char *name = names->names[i];
		/* Its splits alone would show those too that were merged away. */
		if (strcmp(name, FFS_METASTORE_FILE) == 0)
			return use_split_list(source, FFS_SPLITS_OF_METASTORE);
		if (strcmp(name, "meta.json") == 0) {
			source->kind = FFS_SOURCE_REMOTE_INDEX;
			return true;
		}
		splits |= ends_with(name, FFS_SPLIT_SUFFIX);
		manifest |= strcmp(name, MANIFEST_FILE) == 0;
	}
	if (splits)
		return use_split_list(source, FFS_SPLITS_OF_FOLDER);
	return manifest ? ffs_fail(err, FFS_UNSUPPORTED, SEVERAL_INDEXES)
			: ffs_fail(err, FFS_NOT_FOUND,
				   "no metastore.json, meta.json or split is under this prefix");
}

static bool classify_prefix(struct ffs_source *source, struct ffs_error *err)
{
	if (source->list_path)
		return use_split_list(source, FFS_SPLITS_OF_OPTION);
	if (!ffs_bucket_etag(source->bucket, FFS_METASTORE_FILE, source->version, err))
		return false;
	if (*source->version)
		return use_split_list(source, FFS_SPLITS_OF_METASTORE);
	source->kind = FFS_SOURCE_REMOTE_INDEX;
	if (!ffs_bucket_etag(source->bucket, "meta.json", source->version, err) || *source->version)
		return ffs_ok(err);
	struct ffs_names names;
	uint32_t digest;
	bool ok = ffs_bucket_list(source->bucket, &names, &digest, err) && judge_listing(source, &names, err);
	snprintf(source->version, sizeof(source->version), "%" PRIu32, digest);
	ffs_names_free(&names);
	return ok;
}

static bool classify_url(struct ffs_source *source, const char *url, struct ffs_error *err)
{
	const char *name = basename(url);
	bool one_split = ends_with(name, FFS_SPLIT_SUFFIX) && name != url + strlen(FFS_S3_SCHEME);
	char *folder = strndup(url, one_split ? (size_t)(name - url) : strlen(url));
	source->path = strdup(url);
	if (folder && source->path)
		source->bucket = ffs_bucket_open(folder, source->options.cache_dir, err);
	else
		ffs_error_set(err, FFS_NOMEM, "out of memory");
	free(folder);
	if (!source->bucket)
		return false;
	source->kind = FFS_SOURCE_SPLIT;
	return one_split ? source->options.snapshot ||
				   ffs_bucket_etag(source->bucket, name, source->version, err)
			 : classify_prefix(source, err);
}

bool ffs_source_classify(struct ffs_source *source, const char *path, struct ffs_error *err)
{
	const struct ffs_source_options *options = &source->options;
	/* A mount reads it again later, from another working directory. */
	struct stat status;
	if (options->splits && stat(options->splits, &status) == 0 && S_ISFIFO(status.st_mode))
		return ffs_fail(err, FFS_INVALID, "--splits needs a file that can be read again, not a pipe");
	source->list_path = options->splits ? realpath(options->splits, NULL) : NULL;
	if (options->splits && !source->list_path)
		return ffs_fail_system(err, errno, "--splits %s", options->splits);
	if (!(ffs_is_remote_path(path) ? classify_url : classify_path)(source, path, err))
		return false;
	if (source->kind != FFS_SOURCE_SPLITS && options->splits)
		return ffs_fail(err, FFS_INVALID,
				"--splits needs the folder or prefix that holds the splits");
	return source->kind == FFS_SOURCE_SPLITS || !(options->since.given || options->until.given) ||
	       ffs_fail(err, FFS_INVALID, FFS_PERIOD_NEEDS);
}
