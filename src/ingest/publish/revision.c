/* The loop around a conditional write. */
#include "ingest/publish/revision.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/threads.h"

#define GIVE_UP_MINUTES 5
#define LEAST_PAUSE_MS 4
#define MOST_PAUSE_MS 3000
#define MOST_DOUBLINGS 5
/* A refusal with no other writer to explain it. Amazon gives a few, for writes that then failed. */
#define MOST_IDLE_REFUSALS 8

static bool passes(const struct ffs_revision *revision, struct ffs_bytes text, struct ffs_error *err)
{
	struct ffs_origin origin = { revision->name, text.data, 0 };
	return !revision->check || revision->check((struct ffs_slice){ text.data, text.len, &origin }, err);
}

static bool write_back(struct ffs_revision *revision, const char *version, bool *written,
		       struct ffs_error *err)
{
	size_t len;
	const char *printed = json_object_to_json_string_length(
		revision->json, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE, &len);
	if (!printed)
		return ffs_fail_nomem(err);
	struct ffs_bytes text = ffs_bytes_at(printed, len);
	if (!passes(revision, text, err))
		return false;
	revision->sent = true;
	return ffs_place_swap(revision->place, revision->name, text, version, written, err);
}

static bool try_once(struct ffs_revision *revision, char version[FFS_ETAG_SIZE], bool *done,
		     struct ffs_error *err)
{
	struct ffs_buffer text = { 0 };
	revision->changed = false;
	if (ffs_place_read(revision->place, revision->name, &text, version, err) && *version) {
		struct ffs_origin origin = { revision->name, text.data, 0 };
		revision->json = ffs_json_parse((struct ffs_slice){ text.data, text.len, &origin }, err);
	}
	if (ffs_ok(err) && revision->edit(revision, err)) {
		if (revision->changed)
			write_back(revision, version, done, err);
		else
			*done = !*version || passes(revision, ffs_buffer_bytes(&text), err);
	}
	json_object_put(revision->json);
	revision->json = NULL;
	ffs_buffer_free(&text);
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
