/* Removes orphans, but only from an index that is whole without them. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/threads.h"
#include "index/check/check.h"
#include "index/cure/cure.h"
#include "index/cure/garbage.h"
#include "index/cure/words.h"
#include "index/source/inventory.h"

static bool is_whole(const struct ffs_treatment *treatment, struct ffs_error *err)
{
	struct ffs_inventory inventory;
	ffs_inventory_take(treatment->source, &treatment->commit->all, &inventory, err);
	for (size_t i = 0; i < inventory.count && ffs_ok(err); i++) {
		const struct ffs_inventory_file *file = &inventory.files[i];
		if (file->state == FFS_FILE_MISSING || (file->state == FFS_FILE_LIVE && !file->version[0]))
			ffs_error_set(err, FFS_CORRUPT,
				      "the live file %s %s, so the orphans may be the only copy of its "
				      "documents; run "
				      "fastfs check",
				      file->name,
				      file->state == FFS_FILE_MISSING ? "is missing" : "has no footer");
	}
	ffs_inventory_free(&inventory);
	return ffs_ok(err);
}

static bool checksums_hold(const struct ffs_treatment *treatment, struct ffs_error *err)
{
	const struct ffs_cure_options *own = &treatment->options;
	struct ffs_check_options options = { .quick = true,
					     .threads = own->writing.threads ? own->writing.threads
									     : ffs_core_count(),
					     .on_progress = own->on_progress,
					     .context = own->context };
	struct ffs_check_report report;
	if (ffs_check(treatment->source, treatment->commit, &options, &report, err) && report.finding_count)
		ffs_error_set(err, FFS_CORRUPT,
			      "a live file is damaged, so the orphans may be the only sound copy: %s",
			      report.findings[0]);
	ffs_check_report_free(&report);
	return ffs_ok(err);
}

static bool remove_files(struct ffs_treatment *treatment, const struct ffs_garbage *garbage,
			 struct ffs_error *err)
{
	for (size_t i = 0; i < garbage->count; i++)
		ffs_transaction_remove_file(treatment->transaction, garbage->files[i].name);
	ffs_treatment_progress(treatment, "removing orphans", 0, garbage->count);
	return ffs_transaction_commit(treatment->transaction, err) &&
	       (!ffs_transaction_left_files(treatment->transaction) ||
		ffs_fail(
			err, FFS_INVALID,
			"some orphans could not be removed, or a reader kept .tantivy-meta.lock; try again"));
}

bool ffs_collect_garbage(struct ffs_treatment *treatment, const char *path, struct ffs_error *err)
{
	if (!ffs_treatment_begin(treatment, path, true, err) || !is_whole(treatment, err))
		return false;
	struct ffs_buffer *report = &treatment->report;
	struct ffs_garbage garbage;
	bool dry_run = treatment->options.dry_run;
	if (ffs_garbage_find(treatment->dir, treatment->commit->meta, &garbage, err) &&
	    (!garbage.count || checksums_hold(treatment, err))) {
		for (size_t i = 0; dry_run && i < garbage.count; i++)
			ffs_buffer_printf(report, "%s\n", garbage.files[i].name);
		ffs_buffer_add_string(report, dry_run ? "would remove " : "removed ");
		ffs_say_count(report, garbage.count, "orphan");
		ffs_buffer_printf(report, " of %" PRIu64 " bytes\n", garbage.bytes);
	}
	if (!ffs_ok(err) || !ffs_buffer_ok(report, err) ||
	    (!dry_run && !remove_files(treatment, &garbage, err)))
		report->len = 0;
	ffs_garbage_free(&garbage);
	return ffs_ok(err);
}
