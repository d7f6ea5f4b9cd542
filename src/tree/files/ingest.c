/* ingest.csv, the files that wait in ingest/, and the same under each set of options in ingest-with/. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "ingest/drops/folder_options.h"
#include "ingest/drops/journal.h"
#include "ingest/drops/ranges.h"
#include "ingest/drops/spool.h"
#include "io/files.h"
#include "tree/files/files.h"

#define READ_BYTES ((size_t)64 << 10)

static int open_spooled(const struct ffs_node *node, const char *name, struct ffs_error *err)
{
	int home = ffs_home_of(node->tree->source, err);
	int fd = home >= 0 ? ffs_spool_open(home, name, O_RDONLY, err) : -1;
	if (home < 0)
		ffs_error_set_system(err, ENOENT, "cannot open %s", name);
	ffs_close(home);
	return fd;
}

static void cell_unless_empty(struct ffs_out *out, struct ffs_bytes text)
{
	if (text.len)
		ffs_cell_text(out, text);
	else
		ffs_cell_none(out);
}

/* FIRST-LAST for each run of the documents in `found`. */
static void print_ranges(const struct ffs_searcher *searcher, const struct ffs_buffer *found,
			 struct ffs_buffer *text)
{
	const struct ffs_drop_range *ranges = FFS_ITEMS(found, struct ffs_drop_range);
	uint64_t start = 0, end = 0;
	for (size_t i = 0, count = FFS_ITEM_COUNT(found, struct ffs_drop_range); i <= count; i++) {
		uint64_t first =
			i < count ? searcher->readers[ranges[i].segment_ord].first_doc + ranges[i].first
				  : UINT64_MAX;
		if (first != end && start < end)
			ffs_buffer_printf(text, "%s%" PRIu64 "-%" PRIu64, text->len ? " " : "", start,
					  end - 1);
		start = first == end ? start : first;
		end = i < count ? first + ranges[i].origin.docs : 0;
	}
}

/* In a Quickwit index a drop is known by its splits. */
static bool find_splits(const struct ffs_searcher *searcher, struct ffs_bytes ids, struct ffs_buffer *found)
{
	for (struct ffs_bytes id; ffs_journal_next_segment(&ids, &id);) {
		char file[NAME_MAX + 1];
		snprintf(file, sizeof(file), "%.*s" FFS_SPLIT_SUFFIX, (int)id.len, (const char *)id.data);
		const struct ffs_split_info *split = ffs_metastore_find(&searcher->commit->splits, file);
		if (!split || split->segments != 1 || searcher != &searcher->commit->all)
			return false;
		struct ffs_drop_range range = { .origin.docs = (uint32_t)split->docs,
						.segment_ord = split->first_segment };
		ffs_buffer_add(found, &range, sizeof(range));
	}
	return true;
}

static void cell_ranges(const struct ffs_searcher *searcher, const struct ffs_buffer *all,
			struct ffs_bytes segments, struct ffs_out *out)
{
	struct ffs_buffer found = { 0 }, text = { 0 };
	if (ffs_split_count(&searcher->commit->splits) ? find_splits(searcher, segments, &found)
						       : ffs_ranges_find(all, segments, &found))
		print_ranges(searcher, &found, &text);
	if (ffs_buffer_ok(&found, out->err) && ffs_buffer_ok(&text, out->err))
		cell_unless_empty(out, ffs_buffer_bytes(&text));
	ffs_buffer_free(&found);
	ffs_buffer_free(&text);
}

static void cells_of_entry(const struct ffs_journal_entry *entry, struct ffs_out *out)
{
	/* An undo counts against the drops, so that the column still adds up. */
	int64_t docs = entry->state == FFS_DROP_UNDONE ? -(int64_t)entry->docs : (int64_t)entry->docs;
	ffs_cell_value(out, &(struct ffs_value){ .type = FFS_DATE, .code = ffs_code_from_i64(entry->time) });
	ffs_cell_text(out, entry->name);
	ffs_cell_string(out, ffs_drop_state_name(entry->state));
	ffs_cell_value(out, &(struct ffs_value){ .type = FFS_I64, .code = ffs_code_from_i64(docs) });
	cell_unless_empty(out, entry->segments);
	cell_unless_empty(out, entry->reason);
	ffs_cell_u64(out, entry->number);
}

static void produce_log(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	(void)mark;
	const struct ffs_searcher *searcher = text->node.searcher;
	const struct ffs_meta *meta = searcher->commit->meta;
	struct ffs_buffer log = { 0 }, ranges = { 0 };
	struct ffs_journal_entry entry;
	int dir = ffs_home_of(text->node.tree->source, out->err);
	if (dir >= 0 && ffs_journal_read(dir, &log, out->err) && log.len &&
	    text->node.tree->source->kind == FFS_SOURCE_INDEX && meta->segment_count == searcher->count)
		ffs_ranges_read(dir, meta, &ranges, out->err);
	for (struct ffs_journal_cursor cursor = { ffs_buffer_bytes(&log) };
	     ffs_ok(out->err) && ffs_journal_next(&cursor, &entry);) {
		cells_of_entry(&entry, out);
		cell_ranges(searcher, &ranges,
			    entry.state == FFS_DROP_DONE ? entry.segments : ffs_bytes_of(""), out);
	}
	ffs_buffer_free(&ranges);
	ffs_buffer_free(&log);
	ffs_close(dir);
}

const struct ffs_file ffs_ingest_log_file = { FFS_TABLE, "time,name,state,docs,segment,reason,drop,ranges",
					      .changing = true, .produce = produce_log };

static bool open_dropped(struct ffs_text *text, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	(void)cancel;
	int *fd = text->state = ffs_alloc(1, sizeof(*fd), err);
	if (fd)
		*fd = open_spooled(&text->node, ffs_buffer_string(&text->node.key), err);
	return ffs_ok(err);
}

static void produce_dropped(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	struct ffs_list_resume *resume = FFS_RESUME(struct ffs_list_resume, mark);
	for (ssize_t got = 1; got && !ffs_out_pause(out); resume->next += (size_t)got) {
		uint8_t *room = ffs_buffer_reserve(out->text, READ_BYTES);
		got = room ? pread(*(int *)text->state, room, READ_BYTES, (off_t)resume->next) : 0;
		if (got < 0) {
			ffs_error_set_system(out->err, errno, "cannot read");
			return;
		}
		out->text->len += (size_t)got;
	}
}

static void close_dropped(struct ffs_text *text)
{
	ffs_close(*(int *)text->state);
	free(text->state);
}

static const struct ffs_file dropped_file = { .open = open_dropped,
					      .produce = produce_dropped,
					      .close = close_dropped };

static bool find_dropped(struct ffs_node *node, struct ffs_bytes name, struct ffs_error *err)
{
	struct ffs_error trial = { 0 };
	ffs_buffer_add_bytes(&node->key, name);
	ffs_close(open_spooled(node, ffs_buffer_string(&node->key), &trial));
	node->folder = NULL;
	node->file = &dropped_file;
	return !ffs_is_missing(&trial) && ffs_error_merge(err, &trial);
}

static bool list_dropped(struct ffs_listing *listing, struct ffs_error *err)
{
	int home = listing->state ? -1 : ffs_home_of(listing->node->tree->source, err);
	if (home >= 0 && (listing->state = ffs_alloc(1, sizeof(struct ffs_names), err)))
		ffs_spool_list(home, listing->state, err);
	ffs_close(home);
	if (!ffs_ok(err))
		return false;
	const struct ffs_names *names = listing->state;
	if (names && listing->index < names->count)
		ffs_buffer_add_string(&listing->name, names->names[listing->index]);
	listing->is_folder = false;
	return true;
}

static void end_dropped(void *names)
{
	ffs_names_free(names);
	free(names);
}

const struct ffs_folder ffs_ingest_folder = { .find = find_dropped,
					      .list = list_dropped,
					      .end_list = end_dropped };

static bool find_options(struct ffs_node *node, struct ffs_bytes name, struct ffs_error *err)
{
	struct ffs_folder_options parsed;
	struct ffs_buffer text = { 0 };
	/* Tools look for such names everywhere. */
	if (name.data[0] == '.')
		return false;
	ffs_buffer_add_bytes(&text, name);
	const char *options = ffs_buffer_string(&text);
	bool ok = ffs_buffer_ok(&text, err) &&
		  ffs_folder_options_parse(options, &(struct ffs_ingest_options){ 0 }, &parsed, err);
	ffs_buffer_free(&text);
	node->folder = &ffs_ingest_folder;
	return ok;
}

const struct ffs_folder ffs_ingest_with_folder = { .find = find_options };
