/* fastfs ingest: a commit for each file in turn. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/printable.h"
#include "cli/progress.h"
#include "cli/verb.h"
#include "ingest/destination.h"
#include "ingest/drops/commit.h"
#include "ingest/drops/journal.h"
#include "ingest/drops/tiers.h"
#include "ingest/formats/file_name.h"
#include "ingest/job.h"
#include "io/files.h"

#define PIPE_CHUNK ((size_t)4 << 20)

struct command {
	const struct ffs_ingest_options *options;
	struct ffs_drop_options drop_options;
	struct ffs_publisher *publisher; /* NULL unless it is a Quickwit index, whose home is `dir` */
	int dir;
	struct ffs_buffer schema;
	char name[PATH_MAX]; /* of the file in hand, safe to print */
	uint64_t size;
	struct ffs_progress_line line;
	bool shows_progress;
};

static void show_progress(void *context, const struct ffs_progress *progress)
{
	struct command *command = context;
	char share[32] = "";
	if (command->size)
		snprintf(share, sizeof(share), ", %" PRIu64 "%%", progress->bytes * 100 / command->size);
	ffs_progress_show(&command->line, "%.40s: %s, %" PRIu64 " rows%s", command->name,
			  progress->writing ? "indexing" : "checking", progress->rows, share);
}

static void show_summary(struct command *command, const struct ffs_drop_commit *drop)
{
	const struct ffs_outcome *outcome = drop->outcome;
	/* A dry run's standard output is the schema alone. */
	FILE *out = command->options->dry_run ? stderr : stdout;
	struct ffs_bytes ids = ffs_buffer_bytes(&outcome->commit.segments),
			 notes = ffs_buffer_bytes(&outcome->notes);
	size_t segments = ids.len > 0;
	for (size_t i = 0; i < ids.len; i++)
		segments += ids.data[i] == ' ';
	for (const uint8_t *end; notes.len && (end = memchr(notes.data, '\n', notes.len));
	     notes = ffs_bytes_after(notes, (size_t)(end - notes.data) + 1))
		fprintf(stderr, "fastfs: %s: note: %.*s\n", command->name, (int)(end - notes.data),
			notes.data);
	if (drop->skipped) {
		fprintf(out, "%s: skipped\n", command->name);
		return;
	}
	fprintf(out, "%s: %" PRIu64 " row%s", command->name, outcome->commit.docs,
		outcome->commit.docs == 1 ? "" : "s");
	if (command->options->dry_run)
		fputs(" checked, nothing written\n", out);
	else
		fprintf(out, " in %zu %s%s%s\n", segments, command->publisher ? "split" : "segment",
			segments == 1 ? "" : "s", outcome->inferred ? ", with the inferred schema" : "");
	if (outcome->inferred && !command->options->dry_run)
		fwrite(outcome->schema.data, 1, outcome->schema.len, stdout);
}

/* A pipe is copied to a file as it is read, since the input may be needed twice. */
static bool copy_pipe(struct ffs_job *job, int from, int to, uint64_t *size, struct ffs_error *err)
{
	uint8_t *chunk = ffs_alloc(PIPE_CHUNK, 1, err);
	*size = 0;
	for (ssize_t got = 1; chunk && got > 0;) {
		size_t len = 0;
		while (len < PIPE_CHUNK &&
		       (got = TEMP_FAILURE_RETRY(read(from, chunk + len, PIPE_CHUNK - len))) > 0)
			len += (size_t)got;
		if (got < 0)
			ffs_error_set_system(err, errno, "cannot read");
		if (!ffs_ok(err) ||
		    !ffs_write_at(to, ffs_bytes_at(chunk, len), *size, "a copy of the input", err) ||
		    !ffs_job_read(job, *size += len, true, err))
			break;
	}
	free(chunk);
	return ffs_ok(err);
}

static int open_nameless_file(const struct command *command, struct ffs_error *err)
{
	const char *chosen = getenv("TMPDIR"), *fallback = chosen && *chosen ? chosen : P_tmpdir;
	int flags = O_TMPFILE | O_RDWR | O_CLOEXEC;
	int fd = command->options->dry_run ? -1 : openat(command->dir, ".", flags, S_IRUSR | S_IWUSR);
	if (fd < 0)
		fd = open(fallback, flags, S_IRUSR | S_IWUSR);
	if (fd < 0)
		ffs_error_set_system(err, errno, "cannot make a temporary file in %s", fallback);
	return fd;
}

static bool ingest_descriptor(struct command *command, const char *file, int fd, struct ffs_drop_commit *drop,
			      struct ffs_error *err, struct ffs_error *log_err)
{
	struct stat status;
	if (fstat(fd, &status) != 0)
		return ffs_fail_system(err, errno, "cannot read");
	/* Files in /proc have a size of 0. */
	bool whole_file = S_ISREG(status.st_mode) && status.st_size && lseek(fd, 0, SEEK_CUR) == 0;
	int copy = whole_file ? -1 : open_nameless_file(command, err);
	struct ffs_job_request request = {
		.dir = command->dir,
		.input = { file, whole_file ? fd : copy, fd == STDIN_FILENO || !whole_file },
		.options = command->options,
		.schema = command->publisher ? ffs_bytes_at(NULL, 0) : ffs_buffer_bytes(&command->schema),
		.on_progress = command->shows_progress ? show_progress : NULL,
		.context = command,
	};
	uint64_t size = command->size = whole_file ? (uint64_t)status.st_size : 0;
	if (command->publisher && ffs_ok(err))
		ffs_publisher_direct(command->publisher, &request, err);
	struct ffs_job *job = drop->job = ffs_ok(err) ? ffs_job_new(&request, err) : NULL;
	bool ok = job &&
		  (command->options->dry_run || command->publisher ||
		   ffs_writer_lock_is_free(command->dir, err)) &&
		  (whole_file || copy_pipe(job, fd, copy, &size, err)) &&
		  ffs_job_prepare(job, size, drop->outcome, err) &&
		  (command->options->dry_run ? ffs_drop_check_repeat(drop, err)
					     : ffs_drop_commit(drop, err, log_err));
	ffs_job_free(job);
	ffs_close(copy);
	return ok;
}

static bool report(const char *name, const struct ffs_error *err)
{
	if (!ffs_ok(err))
		fprintf(stderr, "fastfs: %s: %s\n", name, err->message);
	return ffs_ok(err);
}

static void merge_earlier(const struct command *command, const struct ffs_outcome *outcome)
{
	struct ffs_error trouble = { 0 };
	struct ffs_tier_merge tiers = { .dir = command->dir,
					.options = &command->options->writing,
					.newest = ffs_buffer_bytes(&outcome->commit.segments),
					.most_docs = FFS_MAX_TIER_DOCS };
	fflush(stdout);
	ffs_merge_tiers(&tiers, &trouble);
	report(command->name, &trouble);
}

static bool ingest_file(struct command *command, const char *file)
{
	struct ffs_error err = { 0 }, log_err = { 0 };
	struct ffs_outcome outcome = { 0 };
	struct ffs_drop_commit drop = { .dir = command->dir,
					.publisher = command->publisher,
					.name = basename(file),
					.outcome = &outcome,
					.once = command->drop_options.once };
	bool standard_input = strcmp(file, "-") == 0;
	int fd = standard_input ? STDIN_FILENO : open(file, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		ffs_error_set_system(&err, errno, "cannot open");
	ffs_printable(ffs_bytes_of(standard_input ? "standard input" : file), command->name,
		      sizeof(command->name));
	bool ok = fd >= 0 && ingest_descriptor(command, file, fd, &drop, &err, &log_err);
	if (command->shows_progress)
		ffs_progress_clear();
	if (report(command->name, &err))
		show_summary(command, &drop);
	else if (fd >= 0 && !command->options->dry_run)
		ffs_journal_append_failure(command->dir, drop.name, &err, &log_err);
	/* The rows are in, so a log that cannot be written must not make a script add them again. */
	report(command->name, &log_err);
	if (ok && !drop.skipped && outcome.commit.segments.len && !command->drop_options.no_merge &&
	    !command->publisher)
		merge_earlier(command, &outcome);
	if (ok && command->options->dry_run && outcome.schema.len) {
		/* The next file is checked against the schema that this one would have set. */
		ffs_buffer_free(&command->schema);
		command->schema = outcome.schema;
		outcome.schema = (struct ffs_buffer){ 0 };
	}
	ffs_outcome_free(&outcome);
	if (!standard_input)
		ffs_close(fd);
	return ok;
}

static bool open_source(struct command *command, const char *source, struct ffs_error *err)
{
	const struct ffs_ingest_options *options = command->options;
	command->dir = open(source, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (command->dir < 0 && errno == ENOTDIR)
		return ffs_fail_system(err, EROFS,
				       "only an index's folder takes rows, not a split or another file");
	if (command->dir < 0)
		return ffs_fail_system(err, errno, "cannot open the index's folder%s",
				       errno == ENOENT ? " (mkdir makes an empty one)" : "");
	return (options->dry_run ||
		(ffs_destination_check(command->dir, err) && ffs_spool_recover(command->dir, NULL, err))) &&
	       ffs_ingest_read_schema(options, &command->schema, err);
}

static bool open_quickwit(struct command *command, const char *source, struct ffs_error *err)
{
	bool writes = !command->options->dry_run;
	command->dir = -1;
	command->publisher = ffs_publisher_open(source, &command->drop_options, err);
	if (command->publisher && ffs_publisher_prepare(command->publisher, err))
		command->dir = ffs_publisher_home(command->publisher, writes, err);
	return ffs_ok(err) && (!writes || ffs_spool_recover(command->dir, command->publisher, err));
}

/* Each run with the config does it, in case the one that created the index was cut off. */
static void enlist(struct command *command, const char *source)
{
	struct ffs_buffer note = { 0 };
	ffs_publisher_enlist(command->publisher, &note);
	fflush(stdout);
	if (note.len)
		fprintf(stderr, "fastfs: %s: note: %s",
			ffs_printable(ffs_bytes_of(source), command->name, sizeof(command->name)),
			ffs_buffer_string(&note));
	ffs_buffer_free(&note);
}

static bool makes_splits(const char *source, const struct ffs_drop_options *drop_options)
{
	return drop_options->quickwit || ffs_needs_publisher(source);
}

static int ingest_files(const struct ffs_ingest_options *options, struct ffs_drop_options drop_options,
			const char *source, char *const *files, size_t count)
{
	struct command command = { .options = options,
				   .drop_options = drop_options,
				   .shows_progress = isatty(STDERR_FILENO) };
	struct ffs_error err = { 0 };
	ffs_printable(ffs_bytes_of(source), command.name, sizeof(command.name));
	(makes_splits(source, &drop_options) ? open_quickwit : open_source)(&command, source, &err);
	bool opened = report(command.name, &err), ok = opened;
	/* As with cp, a refused file does not hold up the others; but they must not set a schema in its
	 * place. */
	for (size_t i = 0; opened && i < count; i++) {
		bool done = ingest_file(&command, files[i]);
		ok &= done;
		opened = done || !ffs_file_name_is_schema(files[i]);
	}
	if (options->dry_run && ok && command.schema.len)
		fwrite(command.schema.data, 1, command.schema.len, stdout);
	if (opened && drop_options.quickwit && !options->dry_run)
		enlist(&command, source);
	ffs_publisher_close(command.publisher);
	ffs_buffer_free(&command.schema);
	ffs_close(command.dir);
	return !ok;
}

static int run(struct ffs_arguments *arguments, struct ffs_error *err)
{
	(void)err;
	return ingest_files(&arguments->ingest, arguments->mount.drops, arguments->source,
			    arguments->operands, arguments->operand_count);
}

static const struct ffs_option dropping_options[] = {
	{ "once", NULL, FFS_OPTION_FLAG, FFS_ARGUMENT(mount.drops.once),
	  "skip a file whose content was loaded before" },
	{ "no-merge", NULL, FFS_OPTION_FLAG, FFS_ARGUMENT(mount.drops.no_merge),
	  "do not merge the segments of earlier drops" },
	{ 0 },
};

/* A mount has them too. */
const struct ffs_option_group ffs_dropping_options = { dropping_options };

static const struct ffs_option creating[] = {
	{ "quickwit", "FILE", FFS_OPTION_TEXT, FFS_ARGUMENT(mount.drops.quickwit),
	  "create a Quickwit index from this config" },
	{ 0 },
};

static bool finish(struct ffs_arguments *arguments, struct ffs_error *err)
{
	return !makes_splits(arguments->source, &arguments->mount.drops) ||
	       ffs_publisher_takes_options(&arguments->ingest, err);
}

static const struct ffs_option_group creating_options = { creating, finish };

const struct ffs_verb ffs_ingest_verb = {
	"ingest",
	"SOURCE FILE...",
	"add each file's rows; - is standard input",
	.fewest = 1,
	.most = SIZE_MAX,
	.groups = { &ffs_input_options, &ffs_dropping_options, &ffs_publishing_options, &ffs_writing_options,
		    &ffs_memory_options, &ffs_dry_run_options, &creating_options },
	.run = run,
};
