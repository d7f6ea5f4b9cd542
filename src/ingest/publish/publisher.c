/* Opening a Quickwit index for writing, and the rules for which ones fastfs writes. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "ingest/formats/file_name.h"
#include "ingest/publish/publisher_state.h"
#include "io/files.h"

#define METASTORE_FILE "metastore.json"

static bool has_file(int dir, const char *name)
{
	return dir >= 0 && faccessat(dir, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

bool ffs_needs_publisher(const char *path)
{
	if (ffs_is_remote_path(path))
		return true;
	int dir = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	bool needs = has_file(dir, METASTORE_FILE) && !has_file(dir, "meta.json");
	ffs_close(dir);
	return needs;
}

/* Quickwit finds the metastore by the index's id, and the splits by its URI. */
static bool belongs_here(const struct ffs_place *place, const char *whose, const char *id, const char *uri,
			 struct ffs_error *err)
{
	if (strcmp(id, ffs_place_name(place)) != 0)
		return ffs_fail(
			err, FFS_INVALID,
			"%s has the index_id \"%.255s\", and Quickwit needs the index's path to end in that",
			whose, id);
	return !uri || ffs_place_is(place, uri, err) ||
	       ffs_fail(err, FFS_INVALID,
			"%s has the index_uri %.300s, and fastfs writes splits only beside their metastore, "
			"in %s",
			whose, uri, place->uri);
}

static bool load_given(struct ffs_publisher *publisher, const char *file, struct ffs_error *err)
{
	publisher->given = ffs_index_config_load(file, err);
	return publisher->given &&
	       belongs_here(&publisher->place, file, ffs_index_config_id(publisher->given),
			    ffs_index_config_uri(publisher->given), err);
}

struct ffs_publisher *ffs_publisher_open(const char *path, const struct ffs_drop_options *options,
					 struct ffs_error *err)
{
	struct ffs_publisher *publisher = ffs_alloc(1, sizeof(*publisher), err);
	if (!publisher)
		return NULL;
	publisher->no_quickwit_writer = options->no_quickwit_writer;
	if (ffs_place_open(&publisher->place, path, err) &&
	    (!options->quickwit || load_given(publisher, options->quickwit, err)))
		return publisher;
	ffs_publisher_close(publisher);
	return NULL;
}

void ffs_publisher_close(struct ffs_publisher *publisher)
{
	if (!publisher)
		return;
	ffs_index_config_free(publisher->given);
	ffs_index_config_free(publisher->own);
	ffs_place_close(&publisher->place);
	free(publisher);
}

static bool may_write(struct ffs_publisher *publisher, struct json_object *metastore, struct ffs_error *err)
{
	struct json_object *config = ffs_config_in(metastore);
	const char *id = ffs_json_string(config, "index_id"), *uri = ffs_json_string(config, "index_uri");
	publisher->existed = true;
	publisher->by_fastfs = json_object_object_get_ex(metastore, FFS_OWN_KEY, NULL);
	if (!publisher->by_fastfs && !publisher->no_quickwit_writer)
		return ffs_fail(
			err, FFS_UNSUPPORTED,
			"fastfs did not create this index, or Quickwit has written to it since, and a "
			"Quickwit that writes it would undo what fastfs does; if none does, give "
			"--no-quickwit-writer");
	if (!id || !uri)
		return ffs_fail(err, FFS_CORRUPT, METASTORE_FILE ": it has no index_id or no index_uri");
	return belongs_here(&publisher->place, METASTORE_FILE, id, uri, err);
}

static bool edit_if_allowed(struct ffs_revision *revision, struct ffs_error *err)
{
	struct ffs_metastore_change *change = revision->context;
	struct ffs_publisher *publisher = change->publisher;
	bool missing = !revision->json;
	if ((!missing && !may_write(publisher, revision->json, err)) || !change->edit(revision, change, err))
		return false;
	if (revision->changed && publisher->place.bucket && !publisher->tested_conditions)
		publisher->tested_conditions =
			ffs_bucket_check_conditions(publisher->place.bucket, missing, err);
	return ffs_ok(err);
}

/* One that readers refuse is left as it is. */
static bool is_readable(struct ffs_slice text, struct ffs_error *err)
{
	struct ffs_metastore metastore = { 0 };
	bool ok = ffs_metastore_parse(text, &metastore, err);
	ffs_metastore_free(&metastore);
	return ok;
}

bool ffs_change_metastore(struct ffs_metastore_change *change, struct ffs_error *err)
{
	struct ffs_revision revision = { .place = &change->publisher->place,
					 .name = METASTORE_FILE,
					 .edit = edit_if_allowed,
					 .check = change->publisher->existed ? NULL : is_readable,
					 .context = change };
	bool ok = ffs_revise(&revision, err);
	change->sent = revision.sent;
	return ok;
}

static struct ffs_index_config *read_config(struct json_object *metastore, struct ffs_error *err)
{
	struct ffs_index_config *config = ffs_index_config_read(ffs_config_in(metastore), err);
	ffs_error_prefix(err, METASTORE_FILE);
	return config;
}

bool ffs_publisher_fits(struct ffs_publisher *publisher, struct ffs_revision *revision, struct ffs_error *err)
{
	if (!revision->json && publisher->existed)
		return ffs_fail(err, FFS_UNSUPPORTED, METASTORE_FILE " was removed meanwhile");
	if (!revision->json && has_file(publisher->place.dir, "meta.json"))
		return ffs_fail(err, FFS_UNSUPPORTED, "the folder became a tantivy index meanwhile");
	if (!revision->json) {
		revision->json = ffs_new_metastore(publisher->config, publisher->place.uri, err);
		revision->changed = true;
		return revision->json != NULL;
	}
	struct ffs_index_config *now = read_config(revision->json, err);
	if (!now)
		return false;
	if (!ffs_strings_equal(ffs_index_config_version(now), ffs_index_config_version(publisher->config)))
		ffs_error_set(err, FFS_INVALID, "it is for Quickwit %s", ffs_index_config_version(now));
	else
		ffs_index_config_agrees(publisher->config, now, err);
	ffs_error_prefix(err, "the index got another config meanwhile, so run or mount again");
	ffs_index_config_free(now);
	return ffs_ok(err);
}

static bool read_own_config(struct ffs_revision *revision, struct ffs_metastore_change *change,
			    struct ffs_error *err)
{
	struct ffs_publisher *publisher = change->publisher;
	ffs_index_config_free(publisher->own);
	publisher->own = revision->json ? read_config(revision->json, err) : NULL;
	return ffs_ok(err);
}

/* Splits that are there already may be live by a metastore elsewhere, which this one would hide. */
static bool may_create(struct ffs_metastore_change *reading, struct ffs_error *err)
{
	struct ffs_publisher *publisher = reading->publisher;
	if (!publisher->given)
		return ffs_fail(err, FFS_UNSUPPORTED,
				"no " METASTORE_FILE
				" is there: in S3 fastfs writes only Quickwit indexes, and "
				"--quickwit CONFIG creates one");
	struct ffs_names names;
	const char *other = NULL;
	ffs_place_list(&publisher->place, &names, err);
	for (size_t i = 0; i < names.count && !other; i++)
		other = ffs_is_content(names.names[i]) ? names.names[i] : NULL;
	/* Another writer may just have created the index. */
	if (other && ffs_ok(err) && ffs_change_metastore(reading, err) && !publisher->own)
		ffs_error_set(err, FFS_UNSUPPORTED,
			      "it holds %s but no " METASTORE_FILE
			      "; start a Quickwit index in an empty place",
			      other);
	ffs_names_free(&names);
	return ffs_ok(err);
}

bool ffs_publisher_prepare(struct ffs_publisher *publisher, struct ffs_error *err)
{
	struct ffs_metastore_change reading = { read_own_config, publisher };
	if (publisher->config)
		return true;
	if (!ffs_change_metastore(&reading, err) || (!publisher->own && !may_create(&reading, err)))
		return false;
	if (publisher->given && publisher->own &&
	    !ffs_index_config_agrees(publisher->given, publisher->own, err))
		return false;
	publisher->config = publisher->own ? publisher->own : publisher->given;
	return true;
}

bool ffs_publisher_takes_options(const struct ffs_ingest_options *options, struct ffs_error *err)
{
	const char *option = options->schema_file         ? "schema"
			     : options->types.count       ? "type"
			     : options->keep_misfits      ? "keep-misfits"
			     : options->writing.analyzers ? "analyzer"
			     : options->writing.release   ? "release"
							  : NULL;
	return !option ||
	       ffs_fail(err, FFS_INVALID,
			"the option %s is not for writing a Quickwit index, whose config decides that",
			option);
}

bool ffs_publisher_direct(struct ffs_publisher *publisher, struct ffs_job_request *request,
			  struct ffs_error *err)
{
	if (ffs_file_name_is_schema(request->input.name))
		return ffs_fail(err, FFS_INVALID,
				"a Quickwit index takes no schema: its doc mapping is that");
	bool ok = ffs_publisher_takes_options(request->options, err) && ffs_publisher_prepare(publisher, err);
	request->quickwit = publisher->config;
	return ok;
}
