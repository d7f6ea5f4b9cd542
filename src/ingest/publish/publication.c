/* The way of a file's splits into the index: staged, stored, and published together. */
#include <stdio.h>

#include "ingest/publish/publisher_state.h"

struct attempt {
	struct ffs_publication *publication;
	const struct ffs_split_facts *splits;
	size_t count;
	int folder;
};

/* How many of the attempt's splits the metastore has. */
struct census {
	size_t listed, staged, published;
};

static bool is_among(const struct attempt *attempt, struct json_object *entry)
{
	const char *id = ffs_entry_id(entry);
	for (size_t i = 0; i < attempt->count; i++)
		if (strcmp(attempt->splits[i].id, id) == 0)
			return true;
	return false;
}

/* Also finds the publication's `earlier`. */
static struct census take_census(const struct attempt *attempt, struct json_object *metastore)
{
	struct ffs_publication *publication = attempt->publication;
	struct census census = { 0 };
	*publication->earlier = '\0';
	for (size_t i = 0; i < ffs_entry_count(metastore); i++) {
		struct json_object *entry = ffs_entry_at(metastore, i);
		if (is_among(attempt, entry)) {
			census.listed++;
			census.staged += ffs_entry_state(entry) == FFS_SPLIT_STAGED;
			census.published += ffs_entry_was_published(entry);
		} else if (!*publication->earlier && ffs_entry_has_content(entry, publication->content) &&
			   ffs_entry_state(entry) == FFS_SPLIT_PUBLISHED) {
			snprintf(publication->earlier, sizeof(publication->earlier), "%s",
				 ffs_entry_id(entry));
		}
	}
	/* Once its own rows are in, a file is not skipped, whatever else came meanwhile. */
	if (census.published && publication->once)
		*publication->earlier = '\0';
	return census;
}

static bool is_skipped(const struct ffs_publication *publication)
{
	return publication->once && *publication->earlier;
}

static bool look(struct ffs_revision *revision, struct ffs_metastore_change *change, struct ffs_error *err)
{
	(void)err;
	take_census(change->context, revision->json);
	return true;
}

bool ffs_publisher_find_earlier(struct ffs_publisher *publisher, struct ffs_publication *publication,
				struct ffs_error *err)
{
	return ffs_change_metastore(
		&(struct ffs_metastore_change){ look, publisher, &(struct attempt){ publication } }, err);
}

static bool make(struct ffs_revision *revision, struct ffs_metastore_change *change, struct ffs_error *err)
{
	return ffs_publisher_fits(change->publisher, revision, err);
}

static bool stage(struct ffs_revision *revision, struct ffs_metastore_change *change, struct ffs_error *err)
{
	const struct attempt *attempt = change->context;
	if (!ffs_publisher_fits(change->publisher, revision, err))
		return false;
	if (take_census(attempt, revision->json).listed || is_skipped(attempt->publication))
		return true;
	revision->changed = true;
	for (size_t i = 0; i < attempt->count && ffs_ok(err); i++)
		ffs_entry_stage(revision->json, &attempt->splits[i], attempt->publication->content, err);
	return ffs_ok(err);
}

static bool store(const struct ffs_place *place, const struct attempt *attempt, struct ffs_error *err)
{
	for (size_t i = 0; i < attempt->count && ffs_ok(err); i++) {
		char name[FFS_ULID_SIZE + sizeof(FFS_SPLIT_SUFFIX)];
		snprintf(name, sizeof(name), "%s" FFS_SPLIT_SUFFIX, attempt->splits[i].id);
		ffs_place_add(place, attempt->folder, name, err);
	}
	return ffs_ok(err);
}

static bool publish(struct ffs_revision *revision, struct ffs_metastore_change *change, struct ffs_error *err)
{
	const struct attempt *attempt = change->context;
	struct census census = take_census(attempt, revision->json);
	if (census.published || is_skipped(attempt->publication))
		return true;
	if (!ffs_publisher_fits(change->publisher, revision, err))
		return false;
	if (census.staged != attempt->count)
		return ffs_fail(
			err, FFS_UNSUPPORTED,
			"a split was marked or taken out of the metastore before it could be published, "
			"by gc or by Quickwit; no row was added");
	revision->changed = true;
	for (size_t i = 0; i < ffs_entry_count(revision->json) && ffs_ok(err); i++)
		if (is_among(attempt, ffs_entry_at(revision->json, i)))
			ffs_entry_set_state(ffs_entry_at(revision->json, i), FFS_SPLIT_PUBLISHED, err);
	return ffs_ok(err);
}

static bool settle(struct ffs_publisher *publisher, const struct attempt *attempt, bool *published,
		   struct ffs_error *err)
{
	struct ffs_buffer ids = { 0 };
	for (size_t i = 0; i < attempt->count; i++)
		ffs_buffer_printf(&ids, "%s%s", i ? " " : "", attempt->splits[i].id);
	bool ok = ffs_buffer_ok(&ids, err) &&
		  ffs_publisher_settle(publisher, ffs_buffer_bytes(&ids), published, err);
	ffs_buffer_free(&ids);
	return ok;
}

/* `doubtful`: a write that publishes was tried, and may have taken effect or be on its way. */
static bool clear_up(struct ffs_publisher *publisher, const struct attempt *attempt, bool doubtful,
		     struct ffs_error *err)
{
	bool published = false, known = settle(publisher, attempt, &published, &(struct ffs_error){ 0 });
	if (doubtful && !known) {
		ffs_error_prefix(
			err,
			"the rows may have been added: they were if splits.csv calls %s published, and "
			"with --once it is safe to try again",
			attempt->splits[0].id);
	} else if (published && publisher->place.bucket) {
		ffs_error_clear(err);
	} else if (published) {
		ffs_error_prefix(err, "the rows were added, but a crash may yet lose them");
	}
	if (published && attempt->publication->once)
		*attempt->publication->earlier = '\0';
	return ffs_ok(err);
}

bool ffs_publisher_publish(struct ffs_publisher *publisher, struct ffs_publication *publication,
			   struct ffs_error *err)
{
	struct attempt attempt = { publication };
	attempt.splits = ffs_job_splits(publication->job, &attempt.count, &attempt.folder);
	if (!attempt.count)
		return ffs_change_metastore(&(struct ffs_metastore_change){ make, publisher }, err);
	struct ffs_metastore_change staging = { stage, publisher, &attempt },
				    publishing = { publish, publisher, &attempt };
	if (ffs_change_metastore(&staging, err) && !is_skipped(publication) &&
	    store(&publisher->place, &attempt, err) && ffs_change_metastore(&publishing, err) &&
	    !is_skipped(publication))
		return true;
	/* A write that was refused for a newer metastore cannot take effect later, so a skip is certain. */
	return staging.sent ? clear_up(publisher, &attempt, publishing.sent && !ffs_ok(err), err)
			    : ffs_ok(err);
}
