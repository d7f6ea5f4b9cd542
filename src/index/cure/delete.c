/* Marks documents as deleted, or merges each of their segments alone and without them. */
#include <inttypes.h>
#include <stdlib.h>

#include "index/commit/publish.h"
#include "index/cure/cure.h"
#include "index/cure/garbage.h"
#include "index/cure/names.h"
#include "index/cure/words.h"
#include "index/merge/merge.h"
#include "index/source/inventory.h"

#define SAMPLES 3

struct work {
	struct ffs_treatment *treatment;
	const struct ffs_deletion *deletion;
	struct ffs_buffer docs;
	uint64_t live, dead; /* of those that were selected */
	size_t segments;     /* that change */
};

static bool mark(struct work *work, const struct ffs_segment_reader *reader, uint8_t *alive,
		 struct ffs_error *err)
{
	for (size_t i = 0; i < FFS_ITEM_COUNT(&work->docs, uint32_t); i++) {
		uint32_t doc = FFS_ITEMS(&work->docs, uint32_t)[i];
		if (!ffs_is_alive(alive, doc)) {
			work->dead++;
			continue;
		}
		alive[doc / 8] &= (uint8_t) ~(1U << doc % 8);
		if (work->live++ < SAMPLES &&
		    !work->deletion->show(work->deletion->context, reader->first_doc + doc,
					  &work->treatment->report, err))
			return false;
	}
	return true;
}

static bool change(struct work *work, struct ffs_segment *segment, const uint8_t *alive,
		   struct ffs_error *err)
{
	struct ffs_transaction *transaction = work->treatment->transaction;
	work->segments++;
	if (!transaction)
		return true;
	if (!work->deletion->purge)
		return ffs_transaction_set_deletes(transaction, segment, alive, err);
	struct ffs_merge_options options = { .writing = work->treatment->options.writing };
	struct ffs_segment_meta merged;
	return ffs_merge(transaction, &(struct ffs_merge_input){ segment, alive }, 1, &options, &merged, err);
}

static bool delete_from(struct work *work, const struct ffs_segment_reader *reader, struct ffs_error *err)
{
	const uint8_t *before;
	work->docs.len = 0;
	if (!ffs_segment_alive(reader->segment, &before, err) ||
	    !work->deletion->select(work->deletion->context, reader, &work->docs, err) || !work->docs.len)
		return ffs_ok(err);
	size_t size = ffs_div_ceil(reader->segment->info.max_doc, 64) * 8;
	uint8_t *alive = ffs_alloc(size, 1, err);
	if (!alive)
		return false;
	if (before)
		memcpy(alive, before, size);
	else
		memset(alive, UINT8_MAX, size);
	uint64_t live = work->live;
	if (mark(work, reader, alive, err) && (work->live > live || work->deletion->purge))
		change(work, reader->segment, alive, err);
	free(alive);
	return ffs_ok(err);
}

static void name_place(struct ffs_buffer *report, const char *place, uint64_t files, const char *cure)
{
	if (!files)
		return;
	ffs_buffer_printf(report, "they may remain in %s (", place);
	ffs_say_count(report, files, "file");
	ffs_buffer_printf(report, "): %s\n", cure);
}

/* The commit is still the old one, so a segment that it rewrites is not among the orphans. */
static bool name_other_places(struct ffs_treatment *treatment, struct ffs_error *err)
{
	struct ffs_garbage garbage;
	struct ffs_folder_size kept, open, lost;
	if (ffs_garbage_find(treatment->dir, treatment->commit->meta, &garbage, err) &&
	    ffs_folder_measure(treatment->dir, FFS_DROPS_FOLDER "/kept", &kept, err) &&
	    ffs_folder_measure(treatment->dir, FFS_DROPS_FOLDER "/open", &open, err) &&
	    ffs_folder_measure(treatment->dir, FFS_LOST_FOLDER, &lost, err)) {
		struct ffs_buffer *report = &treatment->report;
		name_place(report, "orphans", garbage.count, "fastfs gc removes those");
		name_place(report, FFS_DROPS_FOLDER "/kept", kept.files, "these are kept drops; remove them");
		name_place(report, FFS_DROPS_FOLDER "/open", open.files, "these drops are not yet committed");
		name_place(report, FFS_LOST_FOLDER, lost.files, "repair set these aside; remove them");
	}
	ffs_garbage_free(&garbage);
	return ffs_ok(err);
}

static bool sum_up(const struct work *work, struct ffs_error *err)
{
	struct ffs_buffer *report = &work->treatment->report;
	bool dry_run = work->treatment->options.dry_run;
	ffs_buffer_add_string(report, dry_run ? "would delete " : "deleted ");
	ffs_say_count(report, work->live, "document");
	if (work->deletion->purge) {
		ffs_buffer_add_string(report, dry_run ? " and rewrite " : " and rewrote ");
		ffs_say_count(report, work->segments, "segment");
		if (work->dead)
			ffs_buffer_printf(report, ", which also held %" PRIu64 " deleted earlier",
					  work->dead);
	}
	ffs_buffer_add_byte(report, '\n');
	return (!work->deletion->purge || name_other_places(work->treatment, err)) &&
	       ffs_buffer_ok(report, err);
}

bool ffs_delete(struct ffs_treatment *treatment, const struct ffs_deletion *deletion, struct ffs_error *err)
{
	const struct ffs_searcher *all = &treatment->commit->all;
	struct work work = { .treatment = treatment, .deletion = deletion };
	for (size_t i = 0; i < all->count && ffs_ok(err); i++) {
		ffs_treatment_progress(treatment, "deleting", all->readers[i].first_doc, all->docs);
		delete_from(&work, &all->readers[i], err);
	}
	ffs_buffer_free(&work.docs);
	struct ffs_transaction *transaction = work.segments ? treatment->transaction : NULL;
	if (!ffs_ok(err) || !sum_up(&work, err) ||
	    (transaction && !ffs_transaction_commit(transaction, err))) {
		treatment->report.len = 0;
		return false;
	}
	return !transaction || !deletion->purge || !ffs_transaction_left_files(transaction) ||
	       ffs_fail(err, FFS_INVALID,
			"the documents are deleted, but the old segments' files are still there; run fastfs "
			"gc");
}
