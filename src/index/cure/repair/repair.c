/* A repair from start to end, as one commit under the writer lock. */
#include "index/cure/repair/repair.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/threads.h"
#include "index/commit/publish.h"
#include "index/cure/names.h"
#include "index/cure/words.h"
#include "index/merge/job.h"
#include "index/source/inventory.h"
#include "index/source/loaders.h"
#include "io/files.h"

/* Of those segments, with their files in `dir`. */
static struct ffs_commit *check_segments(const struct ffs_repair *repair, int dir,
					 const struct ffs_segment_meta *segments, size_t count,
					 struct ffs_check_report *report, struct ffs_error *err)
{
	const struct ffs_cure_options *own = &repair->treatment->options;
	struct ffs_check_options options = { .threads = own->writing.threads ? own->writing.threads
									     : ffs_core_count(),
					     .segments_only = true,
					     .on_progress = own->on_progress,
					     .context = own->context };
	struct ffs_commit *commit = ffs_commit_new(err);
	if (!commit)
		return NULL;
	commit->meta = ffs_meta_retain(repair->base);
	for (size_t i = 0; i < count && ffs_ok(err); i++)
		if (ffs_commit_add(commit, ffs_segment_open_in(dir, &segments[i], repair->base, err), err))
			ffs_supply_cut_footers(commit->all.readers[i].segment, err);
	if (ffs_ok(err) && ffs_commit_seal(commit, err))
		ffs_check(&(struct ffs_source){ .kind = FFS_SOURCE_INDEX, .dir = dir }, commit, &options,
			  report, err);
	return commit;
}

static bool are_sound(const struct ffs_repair *repair, int dir, const struct ffs_segment_meta *segments,
		      size_t count, const char *otherwise, struct ffs_error *err)
{
	struct ffs_check_report report = { 0 };
	ffs_commit_release(check_segments(repair, dir, segments, count, &report, err));
	if (report.finding_count)
		ffs_error_set(err, FFS_CORRUPT, "%s: %s", otherwise, report.findings[0]);
	ffs_check_report_free(&report);
	return ffs_ok(err);
}

static const char *finding_in(const struct ffs_repair *repair, const char *id)
{
	for (size_t i = 0; i < repair->check.finding_count; i++)
		if (strstr(repair->check.findings[i], id))
			return repair->check.findings[i];
	return id;
}

static bool is_as_written(struct ffs_segment *segment, const struct ffs_segment_damage *damage,
			  struct ffs_error *err)
{
	struct ffs_error cut = { 0 };
	const struct ffs_footer *first = ffs_segment_footer(segment, FFS_TERM, &cut), *footer;
	bool same = !damage->bad_crc && !damage->plugin_file;
	for (enum ffs_component component = 0; first && component < FFS_DEL; component++)
		same &= (footer = ffs_segment_footer(segment, component, &cut)) &&
			memcmp(&footer->release, &first->release, sizeof(first->release)) == 0;
	return ffs_keep_shortage(err, &cut) && first && same;
}

static bool was_listed(const struct ffs_repair *repair, const char *id)
{
	for (size_t i = 0; !repair->meta_lost && i < repair->found->segment_count; i++)
		if (strcmp(repair->found->segments[i].id, id) == 0)
			return true;
	return false;
}

/* What only looks like damage must not be mended away. */
static bool is_damage(const struct ffs_repair *repair, size_t index, struct ffs_error *err)
{
	const struct ffs_segment_damage *damage = &repair->check.damage[index];
	struct ffs_segment *segment = repair->commit->all.readers[index].segment;
	if (damage->cures != 1U << FFS_CURE_SEGMENT)
		return ffs_fail(err, FFS_UNSUPPORTED,
				"segment %s may be sound, but fastfs cannot read it: %s", segment->info.id,
				finding_in(repair, segment->info.id));
	if (!was_listed(repair, segment->info.id) && is_as_written(segment, damage, err))
		return ffs_fail(err, FFS_INVALID,
				"the schema does not fit a segment whose checksums hold: %s",
				finding_in(repair, segment->info.id));
	return ffs_ok(err);
}

/* `next` gets the segments of the new commit. */
static bool rebuild_damaged(struct ffs_repair *repair, struct ffs_segment_meta *next, size_t *count,
			    struct ffs_error *err)
{
	struct ffs_transaction *transaction = repair->treatment->transaction;
	const struct ffs_meta *base = repair->base;
	for (size_t i = 0; i < base->segment_count; i++)
		if (repair->check.damage[i].cures && !is_damage(repair, i, err))
			return false;
	for (size_t i = 0; i < base->segment_count; i++) {
		struct ffs_segment_meta *segment = &next[*count];
		*segment = base->segments[i];
		bool damaged = repair->check.damage[i].cures;
		if (damaged && !ffs_repair_rebuild(repair, i, segment, err))
			return false;
		*count += segment->max_doc > 0;
		if (!damaged || !transaction)
			continue;
		if (!segment->max_doc)
			ffs_transaction_remove(transaction, &base->segments[i]);
		else if (are_sound(repair, ffs_transaction_folder(transaction), segment, 1,
				   "a rebuilt segment is still not sound, so nothing was changed (--leave "
				   "leaves it out)",
				   err))
			ffs_transaction_replace(transaction, &base->segments[i], segment);
	}
	return ffs_ok(err);
}

/* The time, and enough of an id to tell two repairs of one second apart. */
static void name_folder(char name[FFS_FILE_NAME_SIZE])
{
	struct tm now;
	size_t len =
		strftime(name, FFS_FILE_NAME_SIZE, "%Y%m%dT%H%M%SZ", gmtime_r(&(time_t){ time(NULL) }, &now));
	snprintf(name + len, FFS_FILE_NAME_SIZE - len, "-%08" PRIx32, arc4random());
}

static bool commit(struct ffs_treatment *treatment, const struct ffs_garbage *left_out, struct ffs_error *err)
{
	char folder[FFS_FILE_NAME_SIZE];
	name_folder(folder);
	for (size_t i = 0; i < left_out->count; i++)
		ffs_transaction_remove_file(treatment->transaction, left_out->files[i].name);
	if (!ffs_buffer_ok(&treatment->report, err) || !ffs_lost_keep(treatment, left_out, folder, err) ||
	    !ffs_transaction_commit(treatment->transaction, err)) {
		ffs_lost_undo(treatment, folder);
		return false;
	}
	ffs_buffer_printf(&treatment->report,
			  "this report and the files that were replaced are in " FFS_LOST_FOLDER "/%s\n",
			  folder);
	return true;
}

static void sum_up(struct ffs_treatment *treatment, const struct ffs_meta *next)
{
	uint64_t docs = 0;
	for (size_t i = 0; i < next->segment_count; i++)
		docs += next->segments[i].max_doc - next->segments[i].deleted;
	ffs_buffer_add_string(&treatment->report,
			      treatment->transaction ? "the index keeps " : "the index would keep ");
	ffs_say_count(&treatment->report, docs, "document");
	ffs_buffer_add_string(&treatment->report, " in ");
	ffs_say_count(&treatment->report, next->segment_count, "segment");
	ffs_buffer_add_byte(&treatment->report, '\n');
}

static bool mend_segments(struct ffs_repair *repair, struct ffs_error *err)
{
	struct ffs_treatment *treatment = repair->treatment;
	struct ffs_meta next = { .plugin_extensions = repair->base->plugin_extensions,
				 .segments = ffs_alloc(repair->base->segment_count, sizeof(*next.segments),
						       err) };
	struct ffs_garbage left_out = { 0 };
	/* It could only be chosen under the lock, so after the transaction began. */
	if (treatment->transaction)
		treatment->transaction->options.base = ffs_meta_retain(repair->base);
	bool ok = next.segments && rebuild_damaged(repair, next.segments, &next.segment_count, err);
	if (ok)
		sum_up(treatment, &next);
	if (ok && treatment->transaction) {
		ok = ffs_garbage_find(treatment->dir, &next, &left_out, err) &&
		     commit(treatment, &left_out, err);
		if (ok && are_sound(repair, treatment->dir, next.segments, next.segment_count, "check", err))
			ffs_buffer_add_string(&treatment->report, "check: ok\n");
		if (ok && !(ffs_buffer_ok(&treatment->report, err) && ffs_ok(err)))
			ffs_error_prefix(err, "the repair is committed, but its last step failed");
	}
	if (!ok)
		treatment->report.len = 0;
	ffs_garbage_free(&left_out);
	free(next.segments);
	return ffs_ok(err);
}

static bool mend_managed_list(struct ffs_treatment *treatment, struct ffs_error *err)
{
	struct ffs_error fault = { 0 };
	json_object_put(ffs_read_managed_list(treatment->dir, &fault));
	if (fault.status != FFS_CORRUPT) {
		ffs_buffer_add_string(&treatment->report, "nothing to repair\n");
		return ffs_keep_shortage(err, &fault);
	}
	if (treatment->transaction && !ffs_transaction_commit(treatment->transaction, err))
		return false;
	ffs_buffer_printf(&treatment->report, ".managed.json %s anew\n",
			  treatment->transaction ? "was made" : "would be made");
	return true;
}

static bool lock(struct ffs_treatment *treatment, struct ffs_error *err)
{
	struct ffs_transaction_options options = { .lock = true, .mend = true };
	return treatment->options.dry_run ||
	       (treatment->transaction = ffs_transaction_begin(treatment->dir, &options, err));
}

static bool note_if_announced(void *context, const char *name, struct ffs_error *err)
{
	struct ffs_repair *repair = context;
	if (ffs_is_segment_file(name) && ffs_is_announced(repair->treatment->dir, name)) {
		ffs_buffer_add(&repair->announced, name, FFS_SEGMENT_ID_LEN);
		ffs_buffer_add_byte(&repair->announced, '\0');
	}
	return ffs_buffer_ok(&repair->announced, err);
}

/* Taking the lock leaves files in a folder that may be no index, and clears the notes of killed writers. */
static bool look_before_locking(struct ffs_repair *repair, struct ffs_error *err)
{
	struct ffs_repair trial = { repair->treatment, repair->request };
	if (ffs_repair_read_meta(&trial, err) && !trial.has_list)
		ffs_folder_each(repair->treatment->dir, note_if_announced, repair, err);
	ffs_meta_release(trial.found);
	ffs_meta_release(trial.given);
	repair->treatment->report.len = 0;
	return ffs_ok(err);
}

bool ffs_repair(struct ffs_treatment *treatment, const char *path, const struct ffs_repair_request *request,
		struct ffs_error *err)
{
	struct ffs_repair repair = { treatment, request };
	if (ffs_treatment_open(treatment, path, err) && look_before_locking(&repair, err) &&
	    lock(treatment, err) && ffs_repair_read_meta(&repair, err) &&
	    ffs_repair_choose_segments(&repair, err))
		repair.commit = check_segments(&repair, treatment->dir, repair.base->segments,
					       repair.base->segment_count, &repair.check, err);
	if (ffs_ok(err) && (repair.base_differs || repair.check.finding_count))
		mend_segments(&repair, err);
	else if (ffs_ok(err))
		mend_managed_list(treatment, err);
	ffs_check_report_free(&repair.check);
	ffs_commit_release(repair.commit);
	ffs_meta_release(repair.base);
	ffs_meta_release(repair.found);
	ffs_meta_release(repair.given);
	ffs_buffer_free(&repair.announced);
	return ffs_buffer_ok(&treatment->report, err) && ffs_ok(err);
}
