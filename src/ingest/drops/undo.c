/* Finds a drop in the log and its rows in the commit, and removes their segments or marks them deleted. */
#include "ingest/drops/undo.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/printable.h"
#include "index/commit/transaction.h"
#include "ingest/drops/journal.h"
#include "ingest/drops/ranges.h"
#include "ingest/drops/spool.h"

#define MAX_LISTED 20

struct undoing {
	int dir;
	struct ffs_transaction *transaction; /* NULL in a dry run */
	struct ffs_meta *meta;
	struct ffs_buffer log, ranges;
	struct ffs_journal_entry drop;
	struct ffs_undo *result;
};

static bool is_called(const struct ffs_journal_entry *entry, const char *which)
{
	char number[24];
	snprintf(number, sizeof(number), "%" PRIu64, entry->number);
	if (strcmp(which, number) == 0 || ffs_bytes_equal(entry->name, ffs_bytes_of(basename(which))))
		return true;
	for (struct ffs_bytes segments = entry->segments, id; ffs_journal_next_segment(&segments, &id);)
		if (ffs_bytes_equal(id, ffs_bytes_of(which)))
			return true;
	return false;
}

static bool explain_absence(struct ffs_bytes log, const char *which, struct ffs_error *err)
{
	struct ffs_journal_entry entry, last = { 0 };
	for (struct ffs_journal_cursor cursor = { log }; ffs_journal_next(&cursor, &entry);)
		if (is_called(&entry, which))
			last = entry;
	if (!last.number)
		return ffs_fail(err, FFS_NOT_FOUND,
				"no drop in ingest.csv has the number, name or segment \"%s\"", which);
	return ffs_fail(err, FFS_INVALID, "drop %" PRIu64 " %s", last.number,
			last.state == FFS_DROP_UNDONE ? "was undone already" : "added no rows");
}

static bool choose_drop(struct undoing *u, const char *given, struct ffs_error *err)
{
	struct ffs_buffer standing = { 0 }, numbers = { 0 };
	char which[4 * PATH_MAX];
	size_t matches = 0;
	/* As the log spells it. */
	ffs_printable(ffs_bytes_of(given), which, sizeof(which));
	if (ffs_journal_read(u->dir, &u->log, err))
		ffs_journal_standing(ffs_buffer_bytes(&u->log), false, &standing, err);
	for (size_t i = 0; ffs_ok(err) && i < FFS_ITEM_COUNT(&standing, struct ffs_journal_entry); i++) {
		const struct ffs_journal_entry *entry = &FFS_ITEMS(&standing, struct ffs_journal_entry)[i];
		if (!is_called(entry, which))
			continue;
		u->drop = *entry;
		if (matches++ < MAX_LISTED)
			ffs_buffer_printf(&numbers, "%s%" PRIu64, numbers.len ? ", " : "", entry->number);
	}
	if (matches > 1)
		ffs_error_set(err, FFS_INVALID,
			      "\"%s\" could mean the drops %s%s; give a number or a segment from ingest.csv",
			      which, ffs_buffer_string(&numbers), matches > MAX_LISTED ? " and more" : "");
	else if (!matches && ffs_ok(err))
		explain_absence(ffs_buffer_bytes(&u->log), which, err);
	ffs_buffer_free(&numbers);
	ffs_buffer_free(&standing);
	return ffs_ok(err);
}

static int by_place(const void *left, const void *right)
{
	const struct ffs_drop_range *a = left, *b = right;
	return (a->segment_ord > b->segment_ord) - (a->segment_ord < b->segment_ord);
}

static bool find_rows(struct undoing *u, struct ffs_error *err)
{
	struct ffs_buffer all = { 0 };
	uint64_t docs = 0;
	u->meta = ffs_current_meta(u->dir, err);
	bool known = u->meta && ffs_ranges_read(u->dir, u->meta, &all, err) &&
		     ffs_ranges_find(&all, u->drop.segments, &u->ranges);
	ffs_buffer_free(&all);
	size_t count = FFS_ITEM_COUNT(&u->ranges, struct ffs_drop_range);
	for (size_t i = 0; i < count; i++)
		docs += FFS_ITEMS(&u->ranges, struct ffs_drop_range)[i].origin.docs;
	if (!ffs_ok(err) || !ffs_buffer_ok(&u->ranges, err))
		return false;
	if (!known || !count || docs > u->drop.docs)
		return ffs_fail(err, FFS_UNSUPPORTED,
				"fastfs no longer knows where the rows of drop %" PRIu64
				" are: another program has "
				"merged its segments, or they were repaired or removed; fastfs delete "
				"removes rows by a query",
				u->drop.number);
	qsort(u->ranges.data, count, sizeof(struct ffs_drop_range), by_place);
	return true;
}

static struct ffs_segment *open_segment(const struct undoing *u, size_t ord, struct ffs_error *err)
{
	struct ffs_segment *segment = ffs_segment_new(&u->meta->segments[ord], u->meta, true, err);
	for (enum ffs_component component = 0; segment && component < FFS_COMPONENTS && ffs_ok(err);
	     component++)
		if (component != FFS_DEL || segment->info.has_deletes)
			ffs_segment_map(segment, component, u->dir, err);
	return segment;
}

/* Returns how many were alive. */
static uint32_t clear_range(uint8_t *alive, const struct ffs_drop_range *range)
{
	uint32_t cleared = 0;
	for (uint32_t doc = range->first; doc < range->first + range->origin.docs; doc++) {
		cleared += ffs_is_alive(alive, doc);
		alive[doc / 8] &= (uint8_t) ~(1U << doc % 8);
	}
	return cleared;
}

static bool mark_deleted(struct undoing *u, const struct ffs_drop_range *ranges, size_t count,
			 struct ffs_error *err)
{
	struct ffs_segment *segment = open_segment(u, ranges->segment_ord, err);
	size_t size = ffs_div_ceil(u->meta->segments[ranges->segment_ord].max_doc, 8);
	const uint8_t *before = NULL;
	uint8_t *alive =
		ffs_ok(err) && ffs_segment_alive(segment, &before, err) ? ffs_alloc(size, 1, err) : NULL;
	uint32_t cleared = 0;
	if (alive && before)
		memcpy(alive, before, size);
	else if (alive)
		memset(alive, 0xff, size);
	for (size_t i = 0; alive && i < count; i++) {
		assert(ranges[i].first + ranges[i].origin.docs <= segment->info.max_doc);
		cleared += clear_range(alive, &ranges[i]);
	}
	if (cleared && u->transaction)
		ffs_transaction_set_deletes(u->transaction, segment, alive, err);
	u->result->removed += cleared;
	u->result->only_marked |= cleared && cleared < segment->info.max_doc - segment->info.deleted;
	free(alive);
	if (segment)
		ffs_segment_release(segment);
	return ffs_ok(err);
}

static bool remove_rows(struct undoing *u, struct ffs_error *err)
{
	const struct ffs_drop_range *ranges = FFS_ITEMS(&u->ranges, struct ffs_drop_range);
	size_t count = FFS_ITEM_COUNT(&u->ranges, struct ffs_drop_range);
	for (size_t first = 0, end = 0; first < count && ffs_ok(err); first = end) {
		const struct ffs_segment_meta *info = &u->meta->segments[ranges[first].segment_ord];
		uint64_t docs = 0;
		for (; end < count && ranges[end].segment_ord == ranges[first].segment_ord; end++)
			docs += ranges[end].origin.docs;
		/* A segment that is all the drop's needs no reading, so it goes even if it is damaged. */
		if (docs != info->max_doc) {
			mark_deleted(u, &ranges[first], end - first, err);
			continue;
		}
		u->result->removed += info->max_doc - info->deleted;
		if (u->transaction)
			ffs_transaction_remove(u->transaction, info);
	}
	return ffs_ok(err);
}

static void log_undo(const struct undoing *u, struct ffs_error *log_err)
{
	const struct ffs_journal_entry entry = { .number = u->drop.number,
						 .name = u->drop.name,
						 .state = FFS_DROP_UNDONE,
						 .docs = u->result->removed,
						 .segments = u->drop.segments };
	ffs_journal_append(u->dir, &entry, log_err);
}

bool ffs_drop_undo(int dir, const char *which, bool dry_run, struct ffs_undo *result, struct ffs_error *err,
		   struct ffs_error *log_err)
{
	struct undoing u = { .dir = dir, .result = result };
	*result = (struct ffs_undo){ 0 };
	/* The first look keeps a mistyped command from leaving a state folder behind. */
	if ((dry_run || ffs_spool_recover(dir, NULL, err)) && choose_drop(&u, which, err) && !dry_run) {
		u.transaction =
			ffs_transaction_begin(dir, &(struct ffs_transaction_options){ .lock = true }, err);
		u.log.len = 0;
		if (u.transaction)
			choose_drop(&u, which, err);
	}
	if (ffs_ok(err) && find_rows(&u, err) && remove_rows(&u, err) && u.transaction &&
	    ffs_transaction_commit(u.transaction, err))
		log_undo(&u, log_err);
	result->number = u.drop.number;
	result->added = u.drop.docs;
	ffs_printable(u.drop.name, result->name, sizeof(result->name));
	ffs_transaction_end(u.transaction);
	if (u.meta)
		ffs_meta_release(u.meta);
	ffs_buffer_free(&u.ranges);
	ffs_buffer_free(&u.log);
	return ffs_ok(err);
}
