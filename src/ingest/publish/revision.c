/* The loop around a conditional write. */
#include "ingest/publish/revision.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <unistr.h>

#include "base/threads.h"

#define GIVE_UP_MINUTES 5
#define LEAST_PAUSE_MS 4
#define MOST_PAUSE_MS 3000
#define MOST_DOUBLINGS 5
/* A refusal with no other writer to explain it. Amazon gives a few, for writes that then failed. */
#define MOST_IDLE_REFUSALS 8

/* Short of memory, json-c prints less in silence. And no writer must be shut out by a limit of the parser. */
static bool reads_back(const struct ffs_revision *revision, struct ffs_bytes text, struct ffs_error *err)
{
	struct ffs_origin origin = { revision->name, text.data, 0 };
	struct json_object *again = ffs_json_parse((struct ffs_slice){ text.data, text.len, &origin }, err);
	if (again && !json_object_equal(again, revision->json))
		ffs_error_set(err, FFS_NOMEM, "out of memory, or %s holds what is no JSON", revision->name);
	else if (again && u8_check(text.data, text.len))
		ffs_error_set(err, FFS_INVALID, "%s would hold text that is not UTF-8", revision->name);
	else if (err->status == FFS_CORRUPT)
		ffs_error_prefix(err, "after this change it could not be read");
	json_object_put(again);
	return ffs_ok(err);
}

static bool write_back(struct ffs_revision *revision, const char *version, bool *written,
		       struct ffs_error *err)
{
	const char *text = json_object_to_json_string_ext(
		revision->json, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);
	if (!text)
		return ffs_fail_nomem(err);
	if (!reads_back(revision, ffs_bytes_of(text), err))
		return false;
	revision->sent = true;
	return ffs_place_swap(revision->place, revision->name, ffs_bytes_of(text), version, written, err);
}

static bool read_present(struct ffs_revision *revision, char version[FFS_ETAG_SIZE], struct ffs_error *err)
{
	struct ffs_buffer text = { 0 };
	if (ffs_place_read(revision->place, revision->name, &text, version, err) && *version) {
		struct ffs_origin origin = { revision->name, text.data, 0 };
		struct ffs_slice slice = { text.data, text.len, &origin };
		if (!revision->check || revision->check(slice, err))
			revision->json = ffs_json_parse(slice, err);
	}
	ffs_buffer_free(&text);
	return ffs_ok(err);
}

static bool try_once(struct ffs_revision *revision, char version[FFS_ETAG_SIZE], bool *done,
		     struct ffs_error *err)
{
	revision->changed = false;
	*done = read_present(revision, version, err) && revision->edit(revision, err) && !revision->changed;
	if (ffs_ok(err) && !*done)
		write_back(revision, version, done, err);
	json_object_put(revision->json);
	revision->json = NULL;
	return ffs_ok(err);
}

/* Writers collide for as long as a try takes, so that is the unit. Chance spreads them out. */
static void back_off(uint64_t took_ms, unsigned conflicts)
{
	uint64_t most = FFS_MAX(took_ms, LEAST_PAUSE_MS) << FFS_MIN(conflicts, MOST_DOUBLINGS);
	usleep(arc4random_uniform((uint32_t)FFS_MIN(most, MOST_PAUSE_MS) * 1000));
}

bool ffs_revise(struct ffs_revision *revision, struct ffs_error *err)
{
	char version[FFS_ETAG_SIZE], before[FFS_ETAG_SIZE] = "";
	uint64_t deadline = ffs_now_ms() + GIVE_UP_MINUTES * UINT64_C(60000);
	for (unsigned conflicts = 1, idle = 0;; conflicts++) {
		uint64_t start = ffs_now_ms();
		bool done = false;
		if (!try_once(revision, version, &done, err) || done)
			return ffs_ok(err);
		idle = strcmp(version, before) == 0 ? idle + 1 : 0;
		memcpy(before, version, sizeof(before));
		if (idle == MOST_IDLE_REFUSALS)
			return ffs_fail_system(
				err, EREMOTEIO,
				"%s: the server refuses each conditional write, though nobody else "
				"changes the file",
				revision->name);
		if (ffs_now_ms() > deadline)
			return ffs_fail_system(err, EBUSY, "%s: other writers came first for %d minutes",
					       revision->name, GIVE_UP_MINUTES);
		back_off(ffs_now_ms() - start, conflicts);
	}
}
