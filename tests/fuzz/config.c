/*
 * Any bytes as a Quickwit index config and then, after a NUL, as rows for it. What a metastore gets of a
 * config must mean the same when it is read back.
 */
#include "ingest/mapping/index_config.h"
#include "rows.h"

static void read_back(const struct ffs_index_config *config)
{
	struct ffs_error err = { 0 };
	struct json_object *first = ffs_index_config_json(config, "file:///logs", &err);
	struct ffs_index_config *own = ffs_index_config_read(first, &err);
	CHECK(own && ffs_index_config_agrees(config, own, &err));
	struct json_object *second = ffs_index_config_json(own, "file:///logs", &err);
	CHECK(json_object_equal(first, second));
	json_object_put(first);
	json_object_put(second);
	ffs_index_config_free(own);
}

static void map_rows(const struct ffs_index_config *config, struct ffs_bytes rows)
{
	struct ffs_job_request request = { .dir = -1,
					   .input = { "rows", memfd_create("rows", MFD_CLOEXEC), true },
					   .options = &dry_run,
					   .quickwit = config };
	struct ffs_buffer records = { 0 };
	CHECK(write(request.input.fd, rows.data, rows.len) == (ssize_t)rows.len);
	if (read_in_steps(&request.input, rows.len, rows.len, &records))
		check_verdict(&request, rows.len);
	ffs_buffer_free(&records);
	close(request.input.fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct ffs_error err = { 0 };
	size_t len = strnlen((const char *)data, size);
	struct ffs_index_config *config = ffs_index_config_parse("config", ffs_bytes_at(data, len), &err);
	CHECK(config ? ffs_ok(&err) : strncmp(err.message, "config: ", 8) == 0 && err.status != FFS_CORRUPT);
	if (config)
		read_back(config);
	if (config && len + 1 < size)
		map_rows(config, ffs_bytes_at(data + len + 1, size - len - 1));
	ffs_index_config_free(config);
	return 0;
}
