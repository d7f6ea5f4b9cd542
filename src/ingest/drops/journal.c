/* line := time, name, state, docs, segments and reason, each ended by a tab, then LF */
#include "ingest/drops/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "base/printable.h"
#include "codec/text/date.h"
#include "index/build/writer.h"
#include "io/files.h"
#include "io/mapping.h"

#define JOURNAL "ingest.log"
#define MAX_JOURNAL_BYTES ((size_t)1 << 30)

enum { TIME, NAME, STATE, DOCS, SEGMENTS, REASON, PARTS };

static void add_part(struct ffs_buffer *line, struct ffs_bytes text)
{
	size_t size = 4 * text.len + 8;
	char *room = (char *)ffs_buffer_reserve(line, size);
	if (room)
		line->len += strlen(ffs_printable(text, room, size));
	ffs_buffer_add_byte(line, '\t');
}

static void add_outcome(struct ffs_buffer *line, const struct ffs_outcome *outcome)
{
	ffs_buffer_printf(line, "done\t%" PRIu64 "\t", outcome->commit.docs);
	add_part(line, ffs_buffer_bytes(&outcome->commit.segments));
	/* The notes are printable already. */
	for (size_t i = 0; i + 1 < outcome->notes.len; i++) {
		if (outcome->notes.data[i] == '\n')
			ffs_buffer_add_string(line, "; ");
		else
			ffs_buffer_add_byte(line, outcome->notes.data[i]);
	}
}

static bool append_line(int fd, const char *name, const struct ffs_outcome *outcome,
			const struct ffs_error *result, struct ffs_error *err)
{
	struct stat status;
	char last = '\n';
	if (TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) != 0 || fstat(fd, &status) != 0 ||
	    (status.st_size && pread(fd, &last, 1, status.st_size - 1) < 0))
		return ffs_fail_system(err, errno, "cannot append to " JOURNAL);
	struct ffs_buffer line = { 0 };
	ffs_buffer_printf(&line, "%s%jd\t", last == '\n' ? "" : "\n", (intmax_t)time(NULL));
	add_part(&line, ffs_bytes_of(name));
	if (ffs_ok(result))
		add_outcome(&line, outcome);
	else
		ffs_buffer_printf(&line, "failed\t0\t\t%s", result->message);
	ffs_buffer_add_string(&line, "\t\n");
	bool ok = ffs_buffer_ok(&line, err) &&
		  ffs_write_at(fd, ffs_buffer_bytes(&line), (uint64_t)status.st_size, JOURNAL, err) &&
		  ffs_sync(fd, JOURNAL, err);
	ffs_buffer_free(&line);
	return ok;
}

bool ffs_journal_record(int dir, const char *name, const struct ffs_outcome *outcome,
			const struct ffs_error *result, struct ffs_error *err)
{
	int state = ffs_folder_open(dir, FFS_STATE_FOLDER, true, err);
	int fd = state >= 0 ? ffs_folder_shared_file(state, JOURNAL, err) : -1;
	bool ok = fd >= 0 && append_line(fd, name, outcome, result, err);
	ffs_close(fd);
	ffs_close(state);
	return ok;
}

bool ffs_journal_read(int dir, struct ffs_buffer *text, struct ffs_error *err)
{
	struct ffs_error trial = { 0 };
	int state = ffs_folder_open(dir, FFS_STATE_FOLDER, false, &trial);
	if (state >= 0)
		ffs_read_file(state, JOURNAL, MAX_JOURNAL_BYTES, text, NULL, &trial);
	ffs_close(state);
	return ffs_is_missing(&trial) || ffs_error_merge(err, &trial);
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

bool ffs_journal_next(struct ffs_bytes *text, struct ffs_journal_entry *entry)
{
	for (struct ffs_bytes line; cut(text, '\n', &line);) {
		struct ffs_bytes parts[PARTS];
		struct ffs_buffer unused = { 0 };
		struct ffs_value seconds, docs;
		size_t count = 0;
		while (count < PARTS && cut(&line, '\t', &parts[count]))
			count++;
		if (count < PARTS || !ffs_value_parse(FFS_U64, parts[TIME], &unused, &seconds) ||
		    seconds.code > INT64_MAX / FFS_NANOS_PER_SECOND ||
		    !ffs_value_parse(FFS_U64, parts[DOCS], &unused, &docs))
			continue;
		*entry = (struct ffs_journal_entry){ (int64_t)seconds.code * FFS_NANOS_PER_SECOND,
						     parts[NAME],
						     ffs_bytes_equal(parts[STATE], ffs_bytes_of("done")),
						     docs.code,
						     parts[SEGMENTS],
						     parts[REASON] };
		return true;
	}
	return false;
}
