/* Prints the seconds that plumbing written by hand takes, and then the library that it stands in for. */
#include <inttypes.h>
#include <json.h>
#include <time.h>

#include "../tests/unit/check.h"
#include "codec/text/date.h"
#include "codec/text/decimal.h"
#include "ingest/formats/json_record.h"

#define CALLS 100000
#define ROUNDS 10

static const char log_line[] =
	"{\"ts\":\"2026-03-01T00:00:02Z\",\"level\":\"info\",\"host\":\"web-0123.example.org\",\"status\":"
	"200,"
	"\"bytes\":5120,\"body\":\"the upstream closed the connection while the reply to a request was read "
	"and it will be tried again on the next server 04de81a8e2a7c862\"}";

struct tools {
	struct ffs_input_record record;
	struct json_tokener *tokener;
	uint8_t text[sizeof(log_line)];
};

/* Does the job once, on input made of the noise. False if that failed. */
typedef bool job_fn(struct tools *tools, uint64_t noise);

static bool our_json(struct tools *tools, uint64_t noise)
{
	(void)noise;
	uint8_t *spare = tools->text;
	tools->record.nodes.len = 0;
	return ffs_json_whole_record(ffs_bytes_of(log_line), &tools->record, &spare);
}

static bool their_json(struct tools *tools, uint64_t noise)
{
	(void)noise;
	return json_object_put(json_tokener_parse_ex(tools->tokener, log_line, sizeof(log_line)));
}

static bool our_integer(struct tools *tools, uint64_t noise)
{
	return ffs_print_u64(tools->text, noise >> 32) > tools->text;
}

static bool their_integer(struct tools *tools, uint64_t noise)
{
	return snprintf((char *)tools->text, FFS_PRINT_ROOM, "%" PRIu64, noise >> 32) > 0;
}

static bool our_date(struct tools *tools, uint64_t noise)
{
	return ffs_print_date(tools->text, (int64_t)(noise >> 33) * FFS_NANOS_PER_SECOND) > tools->text;
}

static bool their_date(struct tools *tools, uint64_t noise)
{
	const time_t seconds = (time_t)(noise >> 33);
	struct tm parts;
	return strftime((char *)tools->text, FFS_PRINT_ROOM, "%FT%TZ", gmtime_r(&seconds, &parts)) > 0;
}

static double best_seconds(job_fn *job, struct tools *tools)
{
	double best = 1e9;
	for (size_t round = 0; round < ROUNDS; round++) {
		uint64_t seed = 1;
		clock_t start = clock();
		for (size_t i = 0; i < CALLS; i++)
			CHECK(job(tools, next_random(&seed)));
		double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
		best = FFS_MIN(best, seconds);
	}
	return best;
}

int main(void)
{
	static const struct {
		const char *name, *library;
		job_fn *ours, *theirs;
	} races[] = {
		{ "Parse JSON records", "json-c", our_json, their_json },
		{ "Print integers", "`snprintf`", our_integer, their_integer },
		{ "Print dates", "`strftime`", our_date, their_date },
	};
	struct tools tools = { .tokener = json_tokener_new() };
	CHECK(tools.tokener);
	for (size_t i = 0; i < FFS_COUNT(races); i++)
		printf("%s,%s,%.6f,%.6f\n", races[i].name, races[i].library,
		       best_seconds(races[i].ours, &tools), best_seconds(races[i].theirs, &tools));
	json_tokener_free(tools.tokener);
	ffs_buffer_free(&tools.record.nodes);
	return 0;
}
