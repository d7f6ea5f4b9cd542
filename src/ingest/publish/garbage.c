/*
 * Removing splits that were staged and never published. They are first marked, by a conditional write, after
 * which no writer can publish them. Then their files go, and last their entries.
 */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <time.h>

#include "ingest/drops/journal.h"
#include "ingest/publish/publisher_state.h"

#define DAY_SECONDS 86400

struct sweep {
	struct json_object *ids; /* as keys, each with its split's bytes if known */
	bool dry_run;
	bool published;  /* of those that were named */
	uint64_t recent; /* of those that gc leaves */
};

static bool add_id(struct sweep *sweep, const char *id, uint64_t bytes, struct ffs_error *err)
{
	/* It becomes the name of a file to remove. */
	if (strlen(id) != FFS_ULID_SIZE - 1 || id[strspn(id, "0123456789ABCDEFGHJKMNPQRSTVWXYZ")])
		return ffs_fail(err, FFS_CORRUPT, "\"%.80s\" is not the id of a split that fastfs wrote", id);
	return ffs_json_set(sweep->ids, id, json_object_new_uint64(bytes), err);
}

static bool is_named(const struct sweep *sweep, struct json_object *entry)
{
	return json_object_object_get_ex(sweep->ids, ffs_entry_id(entry), NULL);
}

static bool mark(struct ffs_revision *revision, const struct sweep *sweep, struct ffs_error *err)
{
	for (size_t i = 0; i < ffs_entry_count(revision->json) && ffs_ok(err); i++) {
		struct json_object *entry = ffs_entry_at(revision->json, i);
		if (is_named(sweep, entry) && ffs_entry_state(entry) == FFS_SPLIT_STAGED)
			revision->changed |= ffs_entry_set_state(entry, FFS_SPLIT_MARKED, err);
	}
	return ffs_ok(err);
}

static bool is_swept(void *sweep, struct json_object *entry)
{
	return is_named(sweep, entry) && !ffs_entry_was_published(entry);
}

static bool forget(struct ffs_revision *revision, struct ffs_metastore_change *change, struct ffs_error *err)
{
	size_t before = ffs_entry_count(revision->json);
	if (before && !ffs_entries_remove(revision->json, is_swept, change->context, err))
		return false;
	revision->changed = ffs_entry_count(revision->json) != before;
	return true;
}

static bool remove_marked(struct ffs_publisher *publisher, struct sweep *sweep, struct ffs_error *err)
{
	json_object_object_foreach(sweep->ids, id, bytes)
	{
		char name[NAME_MAX + 1];
		(void)bytes;
		snprintf(name, sizeof(name), "%s" FFS_SPLIT_SUFFIX, id);
		if (!ffs_place_remove(&publisher->place, name, err))
			return false;
	}
	return ffs_change_metastore(&(struct ffs_metastore_change){ forget, publisher, sweep }, err);
}

static bool mark_unless_published(struct ffs_revision *revision, struct ffs_metastore_change *change,
				  struct ffs_error *err)
{
	struct sweep *sweep = change->context;
	for (size_t i = 0; i < ffs_entry_count(revision->json); i++) {
		struct json_object *entry = ffs_entry_at(revision->json, i);
		sweep->published |= is_named(sweep, entry) && ffs_entry_was_published(entry);
	}
	return sweep->published || mark(revision, sweep, err);
}

bool ffs_publisher_settle(struct ffs_publisher *publisher, struct ffs_bytes ids, bool *published,
			  struct ffs_error *err)
{
	struct sweep sweep = { .ids = json_object_new_object() };
	if (!sweep.ids)
		return ffs_fail_nomem(err);
	for (struct ffs_bytes id; ffs_ok(err) && ffs_journal_next_segment(&ids, &id);) {
		char text[NAME_MAX + 1];
		snprintf(text, sizeof(text), "%.*s", (int)id.len, (const char *)id.data);
		add_id(&sweep, text, 0, err);
	}
	/* What stays behind once they are marked, gc takes. */
	if (ffs_ok(err) &&
	    ffs_change_metastore(&(struct ffs_metastore_change){ mark_unless_published, publisher, &sweep },
				 err) &&
	    !sweep.published)
		remove_marked(publisher, &sweep, &(struct ffs_error){ 0 });
	*published = sweep.published;
	json_object_put(sweep.ids);
	return ffs_ok(err);
}

static bool mark_stale(struct ffs_revision *revision, struct ffs_metastore_change *change,
		       struct ffs_error *err)
{
	struct sweep *sweep = change->context;
	if (!revision->json)
		return ffs_fail(err, FFS_NOT_FOUND,
				"no metastore.json is there, and in S3 gc is only for Quickwit indexes");
	json_object_put(sweep->ids);
	sweep->ids = json_object_new_object();
	sweep->recent = 0;
	if (!sweep->ids)
		return ffs_fail_nomem(err);
	int64_t day_ago = time(NULL) - DAY_SECONDS, staged_at;
	for (size_t i = 0; i < ffs_entry_count(revision->json) && ffs_ok(err); i++) {
		struct json_object *entry = ffs_entry_at(revision->json, i);
		uint64_t bytes;
		if (!ffs_entry_is_ours(entry, &staged_at) || ffs_entry_was_published(entry))
			continue;
		ffs_json_uint(ffs_json_member(entry, "footer_offsets", json_type_object), "end", INT64_MAX,
			      &bytes);
		if (staged_at < day_ago)
			add_id(sweep, ffs_entry_id(entry), bytes, err);
		else
			sweep->recent++;
	}
	return ffs_ok(err) && (sweep->dry_run || mark(revision, sweep, err));
}

static void describe(const struct sweep *sweep, struct ffs_buffer *report)
{
	json_object_object_foreach(sweep->ids, id, bytes)
	{
		ffs_buffer_printf(
			report, "%s %s" FFS_SPLIT_SUFFIX " (%" PRIu64 " bytes), which was never published\n",
			sweep->dry_run ? "would remove" : "removed", id, json_object_get_uint64(bytes));
	}
	if (!json_object_object_length(sweep->ids))
		ffs_buffer_add_string(report, "nothing to remove\n");
	if (sweep->recent)
		ffs_buffer_printf(report, "left %" PRIu64 " unpublished split%s of the last day\n",
				  sweep->recent, sweep->recent == 1 ? "" : "s");
}

bool ffs_publisher_collect(struct ffs_publisher *publisher, bool dry_run, struct ffs_buffer *report,
			   struct ffs_error *err)
{
	struct sweep sweep = { .dry_run = dry_run };
	if (ffs_change_metastore(&(struct ffs_metastore_change){ mark_stale, publisher, &sweep }, err) &&
	    (dry_run || !json_object_object_length(sweep.ids) || remove_marked(publisher, &sweep, err)))
		describe(&sweep, report);
	json_object_put(sweep.ids);
	return ffs_buffer_ok(report, err) && ffs_ok(err);
}
