/*
 * Any bytes as an input file. Read whole or while it grows, it gives the same records and the same verdict,
 * and the verdict that a flush would give is that of the commit, with an inferred schema and with a set one.
 */
#ifndef FFS_TESTS_FUZZ_ROWS_H
#define FFS_TESTS_FUZZ_ROWS_H

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../unit/check.h"
#include "ingest/formats/reader.h"
#include "ingest/formats/stream.h"
#include "ingest/job.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define FIELD(name, type) "{\"name\":\"" name "\",\"type\":\"" type "\",\"options\":{" STORED "}}"
#define STORED "\"indexed\":false,\"fieldnorms\":false,\"fast\":false,\"stored\":true"

/* clang-format off */
static const char every_type[] = "["
	FIELD("a", "i64") "," FIELD("b", "f64") "," FIELD("c", "date") "," FIELD("d", "u64") ","
	FIELD("e", "bool") "," FIELD("f", "ip_addr") "," FIELD("g", "bytes") "," FIELD("h", "facet") ","
	FIELD("i", "json_object") "," FIELD("j", "text") "," FIELD("_dynamic", "json_object") "]";
/* clang-format on */

static const struct ffs_ingest_options dry_run = { .dry_run = true };

static inline void describe_records(struct ffs_reader *reader, uint64_t size, struct ffs_buffer *out,
				    struct ffs_error *err)
{
	const struct ffs_input_record *record;
	while (ffs_reader_next(reader, size, &record, err) == FFS_STEP_DONE) {
		ffs_buffer_add(out, &record->line, sizeof(record->line));
		for (size_t i = 0; i < ffs_record_count(record); i++) {
			const struct ffs_input_node *node = ffs_record_begin(record) + i;
			CHECK(node->span && node->span <= ffs_record_count(record) - i);
			ffs_buffer_add_byte(out, (uint8_t)node->kind);
			ffs_buffer_add_bytes(out, node->key);
			ffs_buffer_add_bytes(out, node->text);
		}
	}
}

/* The input grows by `step` bytes at a time, and is taken to have ended after each. */
static inline bool read_in_steps(const struct ffs_input *input, size_t size, size_t step,
				 struct ffs_buffer *out)
{
	struct ffs_error err = { 0 };
	struct ffs_reader *reader = ffs_reader_open(input, &dry_run, &err);
	CHECK(reader);
	for (size_t part = FFS_MAGIC_BYTES + step; part < size && ffs_ok(&err); part += step) {
		struct ffs_error trial = { 0 };
		describe_records(reader, part, out, &err);
		size_t certain = out->len;
		if (ffs_reader_end(reader, &trial) && ffs_ok(&err))
			describe_records(reader, part, out, &trial);
		ffs_reader_resume(reader);
		out->len = certain;
	}
	if (ffs_ok(&err))
		describe_records(reader, size, out, &err);
	if (ffs_ok(&err) && ffs_reader_end(reader, &err))
		describe_records(reader, size, out, &err);
	CHECK(ffs_ok(&err) || strncmp(err.message, "line ", 5) == 0);
	ffs_reader_close(reader);
	return ffs_ok(&err);
}

static inline void check_verdict(const struct ffs_job_request *request, size_t size)
{
	struct ffs_error early = { 0 }, flushed = { 0 }, committed = { 0 };
	struct ffs_outcome outcome = { 0 };
	struct ffs_job *job = ffs_job_new(request, &early);
	CHECK(job);
	if (ffs_job_read(job, size / 2, false, &early))
		ffs_job_try_ending(job, &early);
	bool promised = ffs_job_read(job, size, false, &flushed) && ffs_job_try_ending(job, &flushed);
	if (ffs_job_prepare(job, size, &outcome, &committed) != promised)
		fprintf(stderr, "flush: %s\ncommit: %s\n", flushed.message, committed.message);
	CHECK(ffs_ok(&committed) == promised);
	CHECK(promised || strncmp(committed.message, "line ", 5) == 0);
	ffs_outcome_free(&outcome);
	ffs_job_free(job);
}

/* It stands for an index that does not exist yet. */
static inline int open_removed_folder(void)
{
	char path[] = P_tmpdir "/fastfs-XXXXXX";
	CHECK(mkdtemp(path));
	int dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	CHECK(dir >= 0 && rmdir(path) == 0);
	return dir;
}

static inline void check_rows(const char *name, const uint8_t *data, size_t size)
{
	static int dir = -1;
	dir = dir < 0 ? open_removed_folder() : dir;
	struct ffs_job_request request = { .dir = dir,
					   .input = { name, memfd_create(name, MFD_CLOEXEC), false },
					   .options = &dry_run };
	CHECK(write(request.input.fd, data, size) == (ssize_t)size);

	struct ffs_buffer whole = { 0 }, grown = { 0 };
	bool sound = read_in_steps(&request.input, size, size, &whole);
	CHECK(read_in_steps(&request.input, size, size / 5 + 1, &grown) == sound);
	CHECK(!sound || ffs_bytes_equal(ffs_buffer_bytes(&whole), ffs_buffer_bytes(&grown)));
	ffs_buffer_free(&whole);
	ffs_buffer_free(&grown);

	if (sound) {
		check_verdict(&request, size);
		request.schema = ffs_bytes_of(every_type);
		check_verdict(&request, size);
	}
	close(request.input.fd);
}

#endif
