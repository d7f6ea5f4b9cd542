/* Checks the folder that takes the rows, and reads its schema. */
#include "ingest/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "format/container/meta.h"
#include "index/build/writer.h"
#include "io/files.h"
#include "io/folder.h"
#include "io/mapping.h"

static bool has(int dir, const char *name)
{
	return faccessat(dir, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0 || errno != ENOENT;
}

static bool refuse_visible_file(void *context, const char *name, struct ffs_error *err)
{
	(void)context;
	return !ffs_is_content(name) || ffs_fail(err, FFS_UNSUPPORTED,
						 "the folder holds %s but no meta.json; start a new index in "
						 "an empty folder, or mend a lost one with fastfs repair",
						 name);
}

bool ffs_destination_check(int dir, struct ffs_error *err)
{
	if (faccessat(dir, ".", W_OK, AT_EACCESS) != 0)
		return ffs_fail_system(err, EROFS, "cannot write to the index's folder");
	return has(dir, "meta.json") || has(dir, FFS_STATE_FOLDER) ||
	       ffs_folder_each(dir, refuse_visible_file, NULL, err);
}

struct ffs_meta *ffs_destination_meta(int dir, struct ffs_error *err)
{
	struct ffs_buffer text = { 0 };
	struct ffs_meta *meta = NULL;
	if (has(dir, "meta.json") &&
	    ffs_read_file(dir, "meta.json", FFS_MAX_SCHEMA_BYTES, &text, NULL, err)) {
		struct ffs_origin origin = { "meta.json", text.data, 0 };
		meta = ffs_meta_parse((struct ffs_slice){ text.data, text.len, &origin }, err);
	}
	ffs_buffer_free(&text);
	return meta;
}

bool ffs_destination_schema(int dir, struct ffs_schema *schema, struct ffs_error *err)
{
	struct ffs_meta *meta = ffs_destination_meta(dir, err);
	*schema = (struct ffs_schema){ 0 };
	/* A meta.json would hide the splits. */
	if (!meta && has(dir, "metastore.json"))
		return ffs_fail(err, FFS_UNSUPPORTED,
				"the folder became a Quickwit index meanwhile, so run or mount again");
	if (meta) {
		ffs_schema_read(meta->schema.json, schema, err);
		ffs_meta_release(meta);
	}
	return ffs_ok(err);
}

static bool check_agreement(const struct ffs_schema *own, const struct ffs_schema *given, const char *file,
			    struct ffs_error *err)
{
	const struct ffs_field *other = ffs_schema_difference(given, own);
	return !other || ffs_fail(err, FFS_INVALID,
				  "an index keeps its schema, and %s differs from it at the field \"%s\"",
				  file, other->name);
}

bool ffs_destination_schema_given(int dir, const char *file, struct ffs_bytes text, struct ffs_schema *schema,
				  struct ffs_error *err)
{
	struct ffs_origin origin = { file, text.data, 0 };
	struct ffs_schema given;
	if (!ffs_destination_schema(dir, schema, err))
		return false;
	if (!ffs_schema_parse((struct ffs_slice){ text.data, text.len, &origin }, &given, err))
		err->status = err->status == FFS_NOMEM ? FFS_NOMEM : FFS_INVALID;
	else if (schema->json)
		check_agreement(schema, &given, file, err);
	else
		ffs_schema_read(given.json, schema, err);
	ffs_schema_free(&given);
	return ffs_ok(err);
}
