/*
 * Quickwit's list of indexes, in the folder above theirs.
 * manifest.json := {"version", "indexes": {id: "creating" | "active" | "deleting"}, "templates": [...]}
 */
#include "ingest/publish/publisher_state.h"

#define MANIFEST_FILE "manifest.json"
#define OLDER_FILE "indexes_states.json"

/* Quickwit turns the older list into a manifest only if there is none, so a new one would hide its indexes.
 */
static bool start_manifest(struct ffs_revision *revision, struct ffs_error *err)
{
	struct ffs_buffer older = { 0 };
	char version[FFS_ETAG_SIZE];
	if (ffs_place_read(revision->place, OLDER_FILE, &older, version, err) && *version)
		ffs_error_set(err, FFS_UNSUPPORTED,
			      "the list there is " OLDER_FILE ", of a Quickwit before 0.8");
	ffs_buffer_free(&older);
	revision->json = json_object_new_object();
	return ffs_ok(err) && ffs_json_set(revision->json, "version", json_object_new_string("0.8"), err) &&
	       ffs_json_set(revision->json, "indexes", json_object_new_object(), err) &&
	       ffs_json_set(revision->json, "templates", json_object_new_array(), err);
}

static bool add_index(struct ffs_revision *revision, struct ffs_error *err)
{
	const char *id = ffs_place_name(revision->context);
	if (!revision->json && !start_manifest(revision, err))
		return false;
	struct json_object *indexes = ffs_json_member(revision->json, "indexes", json_type_object);
	if (!indexes || !ffs_json_string(revision->json, "version") ||
	    !ffs_json_member(revision->json, "templates", json_type_array))
		return ffs_fail(err, FFS_UNSUPPORTED, "that file is not Quickwit's");
	const char *status = ffs_json_string(indexes, id);
	if (status)
		return strcmp(status, "active") == 0 ||
		       ffs_fail(err, FFS_UNSUPPORTED, "it is there as \"%.20s\"", status);
	revision->changed = true;
	return ffs_json_set(indexes, id, json_object_new_string("active"), err);
}

static bool only_read(struct ffs_revision *revision, struct ffs_metastore_change *change,
		      struct ffs_error *err)
{
	(void)revision, (void)change, (void)err;
	return true;
}

void ffs_publisher_enlist(struct ffs_publisher *publisher, struct ffs_buffer *note)
{
	struct ffs_error err = { 0 };
	struct ffs_place parent = { .dir = -1 };
	struct ffs_revision revision = { &parent, MANIFEST_FILE, add_index, .context = &publisher->place };
	if (!publisher->existed)
		ffs_change_metastore(&(struct ffs_metastore_change){ only_read, publisher }, &err);
	if (ffs_ok(&err) && publisher->by_fastfs && ffs_place_open_parent(&parent, &publisher->place, &err))
		ffs_revise(&revision, &err);
	if (!ffs_ok(&err))
		ffs_buffer_printf(
			note,
			"Quickwit may not find the index, as it cannot be listed in the " MANIFEST_FILE
			" beside it: %s\n",
			err.message);
	else if (revision.sent)
		ffs_buffer_add_string(note,
				      "listed the index for Quickwit in the " MANIFEST_FILE " beside it\n");
	ffs_place_close(&parent);
}
