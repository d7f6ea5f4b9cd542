/*
 * line := time, name, state, docs, segments, reason, content and remark, each ended by a tab, then LF
 * The remark is "new" for a drop that made the index, and for an undo the number of its drop. Lines of
 * fastfs 0.1 end after the reason.
 */
#include "ingest/drops/journal.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "base/printable.h"
#include "codec/text/date.h"
#include "index/build/writer.h"
#include "index/commit/origins.h"
#include "io/files.h"
#include "io/mapping.h"

#define MAX_JOURNAL_BYTES ((size_t)1 << 30)
#define SCAN_BYTES (32 << 10)
#define NEW_INDEX "new"

enum { TIME, NAME, STATE, DOCS, SEGMENTS, REASON, CONTENT, REMARK, PARTS };

static const char *const state_names[] = { [FFS_DROP_DONE] = "done",
					   [FFS_DROP_FAILED] = "failed",
					   [FFS_DROP_SKIPPED] = "skipped",
					   [FFS_DROP_UNDONE] = "undone" };

const char *ffs_drop_state_name(enum ffs_drop_state state)
{
	return state_names[state];
}

static void add_part(struct ffs_buffer *line, struct ffs_bytes text)
{
	size_t size = 4 * text.len + 8;
	char *room = (char *)ffs_buffer_reserve(line, size);
	if (room)
		line->len += strlen(ffs_printable(text, room, size));
	ffs_buffer_add_byte(line, '\t');
}

/* Notes and messages are printable already. */
static void add_reason(struct ffs_buffer *line, struct ffs_bytes reason)
{
	for (size_t i = 0; i < reason.len; i++) {
		if (reason.data[i] != '\n')
			ffs_buffer_add_byte(line, reason.data[i] == '\t' ? ' ' : reason.data[i]);
		else if (i + 1 < reason.len)
			ffs_buffer_add_string(line, "; ");
	}
	ffs_buffer_add_byte(line, '\t');
}

static void print_entry(const struct ffs_journal_entry *entry, struct ffs_buffer *line)
{
	ffs_buffer_printf(line, "%jd\t", (intmax_t)time(NULL));
	add_part(line, entry->name);
	ffs_buffer_printf(line, "%s\t%" PRIu64 "\t", state_names[entry->state], entry->docs);
	add_part(line, entry->segments);
	add_reason(line, entry->reason);
	add_part(line, entry->content);
	if (entry->state == FFS_DROP_UNDONE)
		ffs_buffer_printf(line, "%" PRIu64, entry->number);
	ffs_buffer_printf(line, "%s\t\n", entry->new_index ? NEW_INDEX : "");
}

static bool append_line(int fd, const struct ffs_journal_entry *entry, struct ffs_error *err)
{
	struct stat status;
	char last = '\n';
	if (TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) != 0 || fstat(fd, &status) != 0 ||
	    (status.st_size && pread(fd, &last, 1, status.st_size - 1) < 0))
		return ffs_fail_system(err, errno, "cannot append to " FFS_JOURNAL_FILE);
	struct ffs_buffer line = { 0 };
	ffs_buffer_add(&line, "\n", last != '\n');
	print_entry(entry, &line);
	bool ok =
		ffs_buffer_ok(&line, err) &&
		ffs_write_at(fd, ffs_buffer_bytes(&line), (uint64_t)status.st_size, FFS_JOURNAL_FILE, err) &&
		ffs_sync(fd, FFS_JOURNAL_FILE, err);
	ffs_buffer_free(&line);
	return ok;
}

bool ffs_journal_append(int dir, const struct ffs_journal_entry *entry, struct ffs_error *err)
{
	int state = ffs_folder_open(dir, FFS_STATE_FOLDER, true, err);
	int fd = state >= 0 ? ffs_folder_shared_file(state, FFS_JOURNAL_FILE, err) : -1;
	bool ok = fd >= 0 && append_line(fd, entry, err);
	ffs_close(fd);
	ffs_close(state);
	return ok;
}

bool ffs_journal_append_failure(int dir, const char *name, const struct ffs_error *why, struct ffs_error *err)
{
	const struct ffs_journal_entry entry = { .name = ffs_bytes_of(name),
						 .state = FFS_DROP_FAILED,
						 .reason = ffs_bytes_of(why->message) };
	return ffs_journal_append(dir, &entry, err);
}

bool ffs_journal_read(int dir, struct ffs_buffer *text, struct ffs_error *err)
{
	struct ffs_error trial = { 0 };
	int state = ffs_folder_open(dir, FFS_STATE_FOLDER, false, &trial);
	if (state >= 0)
		ffs_read_file(state, FFS_JOURNAL_FILE, MAX_JOURNAL_BYTES, text, NULL, &trial);
	ffs_close(state);
	return ffs_is_missing(&trial) || ffs_error_merge(err, &trial);
}

bool ffs_journal_may_hold(int dir, const char *text)
{
	struct ffs_error trial = { 0 };
	char chunk[SCAN_BYTES];
	size_t len = strlen(text);
	int state = ffs_folder_open(dir, FFS_STATE_FOLDER, false, &trial);
	int fd = state >= 0 ? ffs_folder_file(state, FFS_JOURNAL_FILE, O_RDONLY, 0, &trial) : -1;
	bool may = fd < 0 && !ffs_is_missing(&trial);
	assert(len < SCAN_BYTES);
	for (off_t at = 0; fd >= 0 && !may; at += (off_t)(SCAN_BYTES - len)) {
		ssize_t got = pread(fd, chunk, SCAN_BYTES, at);
		may = got < 0 || memmem(chunk, (size_t)got, text, len);
		if (got <= (ssize_t)len)
			break;
	}
	ffs_close(fd);
	ffs_close(state);
	return may;
}

static bool cut(struct ffs_bytes *text, int end, struct ffs_bytes *part)
{
	const uint8_t *stop = text->len ? memchr(text->data, end, text->len) : NULL;
	if (!stop)
		return false;
	*part = ffs_bytes_at(text->data, (size_t)(stop - text->data));
	*text = ffs_bytes_after(*text, part->len + 1);
	return true;
}

static bool parse_number(struct ffs_bytes text, uint64_t most, uint64_t *number)
{
	struct ffs_buffer unused = { 0 };
	struct ffs_value value;
	if (!text.len || !ffs_value_parse(FFS_U64, text, &unused, &value) || value.code > most)
		return false;
	*number = value.code;
	return true;
}

static enum ffs_drop_state state_named(struct ffs_bytes name)
{
	for (enum ffs_drop_state state = 0; state < FFS_COUNT(state_names); state++)
		if (ffs_bytes_equal(name, ffs_bytes_of(state_names[state])))
			return state;
	return FFS_DROP_FAILED;
}

static bool parse_entry(struct ffs_bytes line, struct ffs_journal_entry *entry)
{
	struct ffs_bytes parts[PARTS] = { 0 };
	uint64_t seconds;
	size_t count = 0;
	while (count < PARTS && cut(&line, '\t', &parts[count]))
		count++;
	if (count <= REASON || !parse_number(parts[TIME], INT64_MAX / FFS_NANOS_PER_SECOND, &seconds))
		return false;
	*entry = (struct ffs_journal_entry){ .time = (int64_t)seconds * FFS_NANOS_PER_SECOND,
					     .name = parts[NAME],
					     .state = state_named(parts[STATE]),
					     .segments = parts[SEGMENTS],
					     .reason = parts[REASON],
					     .content = parts[CONTENT],
					     .new_index = ffs_bytes_equal(parts[REMARK],
									  ffs_bytes_of(NEW_INDEX)) };
	return parse_number(parts[DOCS], INT64_MAX, &entry->docs) &&
	       (entry->state != FFS_DROP_UNDONE || parse_number(parts[REMARK], UINT64_MAX, &entry->number));
}

bool ffs_journal_next(struct ffs_journal_cursor *cursor, struct ffs_journal_entry *entry)
{
	for (struct ffs_bytes line; cut(&cursor->rest, '\n', &line);) {
		if (!parse_entry(line, entry))
			continue;
		if (entry->state != FFS_DROP_UNDONE)
			entry->number = ++cursor->drops;
		return true;
	}
	return false;
}

bool ffs_journal_next_segment(struct ffs_bytes *segments, struct ffs_bytes *id)
{
	if (cut(segments, ' ', id))
		return true;
	*id = *segments;
	segments->len = 0;
	return id->len > 0;
}

/* By its segments, which hold even if lines were taken out of the log. */
static void strike_out(struct ffs_buffer *entries, struct ffs_bytes segments)
{
	struct ffs_journal_entry *first = FFS_ITEMS(entries, struct ffs_journal_entry);
	size_t count = FFS_ITEM_COUNT(entries, struct ffs_journal_entry);
	for (size_t i = count; i--;) {
		if (ffs_bytes_equal(first[i].segments, segments)) {
			memmove(&first[i], &first[i + 1], (count - i - 1) * sizeof(*first));
			entries->len -= sizeof(*first);
			return;
		}
	}
}

bool ffs_journal_standing(struct ffs_bytes text, bool since_new_index, struct ffs_buffer *entries,
			  struct ffs_error *err)
{
	struct ffs_journal_entry entry;
	for (struct ffs_journal_cursor cursor = { text }; ffs_journal_next(&cursor, &entry);) {
		if (entry.new_index && since_new_index)
			entries->len = 0;
		if (entry.state == FFS_DROP_DONE && entry.segments.len)
			ffs_buffer_add(entries, &entry, sizeof(entry));
		else if (entry.state == FFS_DROP_UNDONE)
			strike_out(entries, entry.segments);
	}
	return ffs_buffer_ok(entries, err);
}
