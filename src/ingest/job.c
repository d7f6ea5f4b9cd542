/*
 * The way of a row: the reader makes records of bytes, the mapper typed values of records, and the writer
 * segments and a commit of those. Each record is parsed once, unless its types depend on those that follow:
 * in a first file, and where a later one turns out to need another notation or type than was guessed.
 * For a Quickwit index, its doc mapping takes the mapper's place, and the segments become splits.
 */
#include "ingest/job.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "index/splits/packer.h"
#include "ingest/destination.h"
#include "ingest/formats/file_name.h"
#include "ingest/formats/reader.h"
#include "ingest/formats/set_aside.h"
#include "ingest/formats/stream.h"
#include "ingest/mapping/doc_mapper.h"
#include "ingest/mapping/partition_key.h"
#include "ingest/schema/mapper.h"

#define ROWS_PER_REPORT 4096

struct ffs_job {
	struct ffs_job_request request;
	uint64_t size, rows;
	uint64_t reserved;              /* the memory that decompression takes from the writer */
	struct ffs_schema schema;       /* its `json` is NULL while it is being inferred */
	struct ffs_reader *reader;      /* NULL before the first pass */
	struct ffs_inference inference; /* of all columns, or with a schema of those that have no field */
	struct ffs_mapper *mapper;
	struct ffs_writer *writer; /* holds every row that was read, or is NULL */
	struct ffs_doc_mapper *doc_mapper;
	struct ffs_losses losses;
	struct ffs_packer packer; /* it has a plan only for a Quickwit index */
	struct ffs_set_aside bad;
	struct ffs_error failure;
};

void ffs_outcome_free(struct ffs_outcome *outcome)
{
	ffs_buffer_free(&outcome->commit.segments);
	ffs_buffer_free(&outcome->commit.notes);
	ffs_buffer_free(&outcome->schema);
	ffs_buffer_free(&outcome->notes);
	ffs_buffer_free(&outcome->set_aside);
}

struct ffs_job *ffs_job_new(const struct ffs_job_request *request, struct ffs_error *err)
{
	struct ffs_job *job = ffs_alloc(1, sizeof(*job), err);
	if (job) {
		job->request = *request;
		job->inference.options = request->options;
		job->packer.plan = request->quickwit ? &request->quickwit->plan : NULL;
	}
	return job;
}

bool ffs_job_is_building(const struct ffs_job *job)
{
	return job->writer != NULL;
}

void ffs_job_discard_segments(struct ffs_job *job)
{
	if (job->writer)
		ffs_writer_close(job->writer);
	job->writer = NULL;
	ffs_packer_clear(&job->packer);
}

static void forget(struct ffs_job *job)
{
	ffs_job_discard_segments(job);
	ffs_reader_close(job->reader);
	ffs_mapper_free(job->mapper);
	ffs_doc_mapper_free(job->doc_mapper);
	ffs_inference_free(&job->inference);
	ffs_schema_free(&job->schema);
	ffs_buffer_free(&job->bad.lines);
	job->reader = NULL;
	job->mapper = NULL;
	job->doc_mapper = NULL;
	ffs_error_clear(&job->failure);
}

void ffs_job_free(struct ffs_job *job)
{
	if (job)
		forget(job);
	free(job);
}

static bool open_writer(struct ffs_job *job, struct ffs_error *err)
{
	struct ffs_writer_options options = job->request.options->writing;
	if (job->reserved)
		options.memory = (options.memory ? options.memory : FFS_DEFAULT_MEMORY) - job->reserved;
	options.splits = job->packer.plan;
	job->writer = ffs_writer_open(job->request.dir, &job->schema, &options, err);
	if (job->writer && job->mapper)
		ffs_mapper_set_release(job->mapper, ffs_writer_release(job->writer));
	return job->writer != NULL;
}

static bool start_pass(struct ffs_job *job, struct ffs_error *err)
{
	ffs_reader_close(job->reader);
	job->reader = ffs_reader_open(&job->request.input, job->request.options, err);
	job->rows = 0;
	job->losses = (struct ffs_losses){ 0 };
	ffs_set_aside_rewind(&job->bad, &(struct ffs_set_aside){ 0 });
	return job->reader != NULL;
}

static bool can_write(const struct ffs_job *job, const struct ffs_schema *schema, struct ffs_error *err)
{
	return ffs_writer_can_write(job->request.dir, schema, &job->request.options->writing, err);
}

/* Starts afresh unless the rows so far were read for the schema that the index has now. */
static bool plan(struct ffs_job *job, bool build, struct ffs_error *err)
{
	const struct ffs_job_request *request = &job->request;
	const char *file = request->options->schema_file ? request->options->schema_file : "the schema";
	struct ffs_schema schema;
	bool ok = request->schema.data
			  ? ffs_destination_schema_given(request->dir, file, request->schema, &schema, err)
			  : ffs_destination_schema(request->dir, &schema, err);
	if (!ok || (job->reader && job->size >= FFS_MAGIC_BYTES &&
		    json_object_equal(schema.json, job->schema.json))) {
		ffs_schema_free(&schema);
		return ok;
	}
	forget(job);
	job->schema = schema;
	if (schema.json && can_write(job, &schema, err))
		job->mapper = ffs_mapper_new(job->request.dir, &job->schema, &job->inference, err);
	if (job->mapper && build && !request->options->dry_run)
		open_writer(job, err);
	return ffs_ok(err) && start_pass(job, err);
}

/* A doc mapping never changes, so only a start that was too short to tell the format is read again. */
static bool plan_splits(struct ffs_job *job, bool build, struct ffs_error *err)
{
	if (job->reader && job->size >= FFS_MAGIC_BYTES)
		return true;
	forget(job);
	job->doc_mapper = ffs_doc_mapper_new(job->request.quickwit, err);
	if (job->doc_mapper && build && !job->request.options->dry_run)
		open_writer(job, err);
	return ffs_ok(err) && start_pass(job, err);
}

static bool is_inferring(const struct ffs_job *job)
{
	return !job->mapper && !job->doc_mapper;
}

static bool has_guessed(const struct ffs_job *job)
{
	return job->mapper && ffs_mapper_has_guessed(job->mapper);
}

/* Before the first row, when the reader has come to know what it needs. */
static bool reserve_memory(struct ffs_job *job, struct ffs_error *err)
{
	bool reopen = job->writer && job->reserved != ffs_reader_dictionary(job->reader);
	job->reserved = ffs_reader_dictionary(job->reader);
	if (reopen)
		ffs_job_discard_segments(job);
	return !reopen || open_writer(job, err);
}

static bool write_row(struct ffs_job *job, const struct ffs_input_record *record,
		      const struct ffs_buffer *row, struct ffs_error *err)
{
	const struct ffs_item *items = FFS_ITEMS(row, struct ffs_item);
	size_t count = FFS_ITEM_COUNT(row, struct ffs_item);
	if (!job->doc_mapper)
		return ffs_writer_add(job->writer, items, count, err);
	struct ffs_split_row split_row = { items, count, ffs_without_line_end(record->text).len,
					   ffs_partition_of(&job->request.quickwit->partition_key, record) };
	return ffs_packer_add(&job->packer, job->writer, &split_row, err);
}

static bool take(struct ffs_job *job, const struct ffs_input_record *record, struct ffs_error *err)
{
	if (!job->rows && !reserve_memory(job, err))
		return false;
	if (is_inferring(job))
		return ffs_inference_add(&job->inference, record, err);
	const struct ffs_buffer *items =
		job->mapper ? ffs_mapper_map(job->mapper, record, err)
			    : ffs_doc_mapper_map(job->doc_mapper, record, &job->losses, err);
	if (!items)
		return false;
	if (has_guessed(job))
		ffs_job_discard_segments(job);
	if (!job->writer || write_row(job, record, items, err))
		return true;
	if (err->status == FFS_INVALID || err->status == FFS_LIMIT)
		ffs_error_prefix(err, "line %" PRIu64, record->line);
	if (err->status == FFS_LIMIT && ffs_reader_seems_wrapped(job->reader))
		ffs_advise(err, ", or name the array of records with --records");
	return false;
}

static void count_row(struct ffs_job *job)
{
	if (++job->rows % ROWS_PER_REPORT == 0 && job->request.on_progress)
		job->request.on_progress(job->request.context,
					 &(struct ffs_progress){ job->writer != NULL,
								 ffs_reader_offset(job->reader), job->rows });
}

static bool take_all(struct ffs_job *job, struct ffs_error *err)
{
	for (const struct ffs_input_record *record;;) {
		enum ffs_step step = ffs_reader_next(job->reader, job->size, &record, err);
		if (step != FFS_STEP_DONE && step != FFS_STEP_BAD)
			return ffs_ok(err);
		if (step == FFS_STEP_DONE && take(job, record, err))
			count_row(job);
		else if (!ffs_set_aside(&job->bad, job->request.options->skip_bad, record, err))
			return false;
	}
}

static bool take_last(struct ffs_job *job, struct ffs_error *err)
{
	if (!ffs_reader_end(job->reader, err) || !take_all(job, err) ||
	    (job->mapper && !ffs_mapper_settle(job->mapper, err)))
		return false;
	if (has_guessed(job))
		ffs_job_discard_segments(job);
	return true;
}

static bool conclude(struct ffs_job *job, struct ffs_buffer *schema, struct ffs_error *err)
{
	return ffs_inference_conclude(&job->inference, job->bad.count < job->request.options->skip_bad,
				      schema, err);
}

static bool is_schema(const struct ffs_job *job)
{
	return ffs_file_name_is_schema(job->request.input.name);
}

/* The input is schema.json. */
static bool read_schema(struct ffs_job *job, struct ffs_error *err)
{
	if (job->request.quickwit)
		return ffs_fail(err, FFS_INVALID, "a Quickwit index takes its schema from its doc mapping");
	if (job->size > FFS_MAX_SCHEMA_BYTES)
		return ffs_fail(err, FFS_LIMIT, "the schema is over the limit of %zu MiB",
				FFS_MAX_SCHEMA_BYTES >> 20);
	uint8_t *text = ffs_alloc(job->size, 1, err);
	ssize_t len = text ? pread(job->request.input.fd, text, job->size, 0) : 0;
	if (len < 0)
		ffs_error_set_system(err, errno, "cannot read");
	forget(job);
	bool ok = ffs_ok(err) &&
		  ffs_destination_schema_given(job->request.dir, "schema.json",
					       ffs_bytes_at(text, (size_t)len), &job->schema, err) &&
		  can_write(job, &job->schema, err);
	free(text);
	return ok;
}

bool ffs_job_read(struct ffs_job *job, uint64_t size, bool build, struct ffs_error *err)
{
	if (!is_schema(job) && !(job->request.quickwit ? plan_splits : plan)(job, build, err))
		return false;
	job->size = size;
	if (job->reader && ffs_ok(&job->failure) && !take_all(job, &job->failure))
		ffs_job_discard_segments(job);
	return ffs_error_merge(err, &job->failure);
}

bool ffs_job_try_ending(struct ffs_job *job, struct ffs_error *err)
{
	if (is_schema(job))
		return read_schema(job, err);
	struct ffs_job before = *job;
	struct ffs_buffer schema = { 0 };
	job->writer = NULL;
	job->packer = (struct ffs_packer){ job->packer.plan };
	if (job->mapper)
		ffs_mapper_mark(job->mapper);
	if (ffs_inference_copy(&before.inference, &job->inference, err)) {
		if (take_last(job, err) && is_inferring(job) && job->rows)
			conclude(job, &schema, err);
		ffs_reader_resume(job->reader);
	}
	if (job->mapper)
		ffs_mapper_rewind(job->mapper);
	ffs_buffer_free(&schema);
	ffs_inference_free(&job->inference);
	ffs_set_aside_rewind(&job->bad, &before.bad);
	/* Not all of it, as the writer's threads are reading the schema. */
	job->rows = before.rows;
	job->reserved = before.reserved;
	job->inference = before.inference;
	job->writer = before.writer;
	job->losses = before.losses;
	job->packer = before.packer;
	return ffs_ok(err);
}

static bool adopt_inferred(struct ffs_job *job, struct ffs_outcome *outcome, struct ffs_error *err)
{
	outcome->inferred = true;
	if (!conclude(job, &outcome->schema, err))
		return false;
	struct ffs_origin origin = { "the inferred schema", outcome->schema.data, 0 };
	if (ffs_schema_parse((struct ffs_slice){ outcome->schema.data, outcome->schema.len, &origin },
			     &job->schema, err) &&
	    can_write(job, &job->schema, err))
		job->mapper = ffs_mapper_new(job->request.dir, &job->schema, &job->inference, err);
	return job->mapper != NULL;
}

static void print_schema(const struct ffs_schema *schema, struct ffs_buffer *out)
{
	ffs_buffer_add_byte(out, '[');
	for (size_t id = 0; id < schema->count; id++) {
		const char *entry = json_object_to_json_string_ext(schema->fields[id].json,
								   JSON_C_TO_STRING_NOSLASHESCAPE);
		ffs_buffer_printf(out, "%s%s", id ? ",\n " : "", entry ? entry : "");
		out->failed |= !entry;
	}
	ffs_buffer_add_string(out, "]\n");
}

static bool needs_another_pass(const struct ffs_job *job)
{
	/* A file without rows must not fix a schema without fields. */
	if (job->writer || !job->rows)
		return false;
	return is_inferring(job) || !job->request.options->dry_run || has_guessed(job);
}

/* Ends the first pass, and makes another if that could not index. */
static bool read_to_end(struct ffs_job *job, struct ffs_outcome *outcome, struct ffs_error *err)
{
	bool ok = take_last(job, err);
	while (ok && needs_another_pass(job)) {
		if (is_inferring(job) && !adopt_inferred(job, outcome, err))
			return false;
		if (job->mapper)
			ffs_mapper_restart(job->mapper);
		ok = (job->request.options->dry_run || open_writer(job, err)) && start_pass(job, err) &&
		     take_all(job, err) && take_last(job, err);
	}
	return ok;
}

static bool describe(struct ffs_job *job, struct ffs_outcome *outcome, struct ffs_error *err)
{
	outcome->commit.docs = job->rows;
	ffs_reader_digest(job->reader, outcome->content);
	ffs_reader_notes(job->reader, job->bad.last_line, &outcome->notes);
	if (job->mapper) {
		ffs_inference_notes(&job->inference, &outcome->notes);
		ffs_mapper_notes(job->mapper, &outcome->notes);
	}
	ffs_losses_note(&job->losses, &outcome->notes);
	ffs_set_aside_note(&job->bad, &outcome->notes);
	ffs_buffer_add_bytes(&outcome->set_aside, ffs_buffer_bytes(&job->bad.lines));
	return ffs_buffer_ok(&outcome->set_aside, err);
}

static void finish_splits(struct ffs_job *job, struct ffs_outcome *outcome, struct ffs_error *err)
{
	if (job->request.options->dry_run) {
		ffs_buffer_add_bytes(&outcome->schema, ffs_buffer_bytes(&job->packer.plan->schema));
		ffs_buffer_add_byte(&outcome->schema, '\n');
	} else if (job->writer) {
		ffs_packer_finish(&job->packer, job->writer, &outcome->commit, err);
	}
}

bool ffs_job_prepare(struct ffs_job *job, uint64_t size, struct ffs_outcome *outcome, struct ffs_error *err)
{
	if (!ffs_job_read(job, size, true, err) ||
	    !(is_schema(job) ? read_schema(job, err)
			     : read_to_end(job, outcome, err) && describe(job, outcome, err)))
		return false;
	if (job->doc_mapper) {
		finish_splits(job, outcome, err);
	} else if (job->schema.json && job->request.options->dry_run) {
		if (!outcome->inferred)
			print_schema(&job->schema, &outcome->schema);
	} else if (job->schema.json && (job->writer || open_writer(job, err))) {
		ffs_writer_prepare(job->writer, &outcome->commit, err);
		ffs_buffer_add_bytes(&outcome->notes, ffs_buffer_bytes(&outcome->commit.notes));
	}
	return ffs_ok(err) && ffs_buffer_ok(&outcome->schema, err) && ffs_buffer_ok(&outcome->notes, err);
}

const struct ffs_split_facts *ffs_job_splits(const struct ffs_job *job, size_t *count, int *folder)
{
	*count = FFS_ITEM_COUNT(&job->packer.splits, struct ffs_split_facts);
	*folder = job->writer ? ffs_writer_folder(job->writer) : -1;
	return FFS_ITEMS(&job->packer.splits, const struct ffs_split_facts);
}

bool ffs_job_commit(struct ffs_job *job, struct ffs_error *err)
{
	return !job->writer || ffs_writer_commit(job->writer, err);
}
