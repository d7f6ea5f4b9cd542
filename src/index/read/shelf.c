/* Pinning segments in S3, opening them, and closing the idle ones that were used longest ago. */
#include "index/read/shelf.h"

#include <assert.h>
#include <stdlib.h>

#include "index/read/prefetch.h"
#include "io/remote/object.h"

struct ffs_pin {
	struct ffs_hold *hold;
	struct ffs_shelved *shelved;
	struct ffs_pin *next_of_hold, *next_of_segment;
};

static _Thread_local struct ffs_hold *hold_in_use;

struct ffs_hold *ffs_hold_use(struct ffs_hold *hold)
{
	struct ffs_hold *before = hold_in_use;
	hold_in_use = hold;
	return before;
}

struct ffs_hold *ffs_hold_in_use(void)
{
	return hold_in_use;
}

/* From here to unpin(), the caller has the shelf's lock. */
static void leave_idle(struct ffs_shelved *shelved)
{
	if (!shelved->idle)
		return;
	*(shelved->older ? &shelved->older->newer : &shelved->shelf->oldest) = shelved->newer;
	*(shelved->newer ? &shelved->newer->older : &shelved->shelf->newest) = shelved->older;
	shelved->idle = false;
}

static void become_idle(struct ffs_shelved *shelved)
{
	struct ffs_shelf *shelf = shelved->shelf;
	if (shelved->pins || shelved->pinned_for_ever || !shelved->attached)
		return;
	shelved->older = shelf->newest;
	shelved->newer = NULL;
	*(shelf->newest ? &shelf->newest->newer : &shelf->oldest) = shelved;
	shelf->newest = shelved;
	shelved->idle = true;
}

/* Lets go of the lock meanwhile, as freeing a disk's blocks can take long. Who wants it waits for `opening`.
 */
static void close_segment(struct ffs_shelved *shelved)
{
	struct ffs_shelf *shelf = shelved->shelf;
	struct ffs_segment *segment = shelved->segment;
	leave_idle(shelved);
	shelved->is_open = false;
	shelved->closings++;
	pthread_mutex_lock(&shelved->opening);
	pthread_mutex_unlock(&shelf->lock);
	ffs_segment_forget_decoded(segment);
	for (enum ffs_component component = 0; component < FFS_COMPONENTS; component++)
		if (segment->files[component].mapping)
			ffs_object_vacate(segment->files[component].mapping);
	pthread_mutex_unlock(&shelved->opening);
	pthread_mutex_lock(&shelf->lock);
}

static void make_room(struct ffs_shelf *shelf)
{
	while (shelf->oldest && ffs_bucket_occupied(shelf->bucket) > shelf->most_bytes)
		close_segment(shelf->oldest);
}

static bool pin(struct ffs_shelved *shelved, struct ffs_hold *hold, struct ffs_error *err)
{
	shelved->pinned_for_ever |= !hold;
	struct ffs_pin *pin = shelved->pins;
	while (pin && pin->hold != hold)
		pin = pin->next_of_segment;
	if (hold && !pin) {
		pin = ffs_alloc(1, sizeof(*pin), err);
		if (!pin)
			return false;
		*pin = (struct ffs_pin){ hold, shelved, hold->pins, shelved->pins };
		hold->pins = shelved->pins = pin;
	}
	leave_idle(shelved);
	return true;
}

static void unpin(struct ffs_pin *pins)
{
	for (struct ffs_pin *pin = pins, *next; pin; pin = next) {
		next = pin->next_of_hold;
		struct ffs_pin **link = &pin->shelved->pins;
		while (*link != pin)
			link = &(*link)->next_of_segment;
		*link = pin->next_of_segment;
		become_idle(pin->shelved);
		free(pin);
	}
}

void ffs_hold_hand_over(struct ffs_hold *hold, struct ffs_hold *keeper)
{
	struct ffs_shelf *shelf = hold->commit->shelf;
	if (!shelf)
		return;
	pthread_mutex_lock(&shelf->lock);
	struct ffs_pin *ending = hold->pins;
	if (keeper && ending) {
		ending = keeper->pins;
		keeper->pins = hold->pins;
		for (struct ffs_pin *pin = keeper->pins; pin; pin = pin->next_of_hold)
			pin->hold = keeper;
	}
	hold->pins = NULL;
	unpin(ending);
	make_room(shelf);
	pthread_mutex_unlock(&shelf->lock);
}

void ffs_hold_end(struct ffs_hold *hold)
{
	ffs_hold_hand_over(hold, NULL);
}

static bool note_attached(struct ffs_shelved *shelved, struct ffs_error *err)
{
	struct ffs_footer footer;
	for (enum ffs_component component = 0; !shelved->release.format && component < FFS_DEL; component++) {
		struct ffs_error damage = { 0 };
		if (ffs_footer_read(shelved->segment->files[component].bytes, &footer, &damage))
			shelved->release = footer.release;
		else if (ffs_is_shortage(&damage))
			ffs_error_merge(err, &damage);
	}
	shelved->attached = true;
	return ffs_ok(err);
}

/* With `opening` held. */
static bool open_pinned(struct ffs_shelved *shelved, struct ffs_error *err)
{
	struct ffs_segment *segment = shelved->segment;
	if (shelved->failure)
		return ffs_fail(err, FFS_CORRUPT, "%s", shelved->failure);
	for (enum ffs_component component = 0; component < FFS_COMPONENTS; component++)
		if (segment->files[component].mapping &&
		    !ffs_object_occupy(segment->files[component].mapping, err))
			return false;
	shelved->is_open = (!shelved->open || shelved->open(segment, err)) &&
			   (shelved->attached || note_attached(shelved, err));
	return shelved->is_open;
}

bool ffs_shelf_take(struct ffs_shelved *shelved, struct ffs_error *err)
{
	struct ffs_shelf *shelf = shelved->shelf;
	struct ffs_hold *hold = hold_in_use && hold_in_use->commit->shelf == shelf ? hold_in_use : NULL;
	pthread_mutex_lock(&shelf->lock);
	bool pinned = pin(shelved, hold, err);
	make_room(shelf);
	pthread_mutex_unlock(&shelf->lock);
	if (!pinned || shelved->is_open)
		return pinned;
	/* The caller's error may hold an earlier failure, which is not this segment's. */
	struct ffs_error failure = { 0 };
	pthread_mutex_lock(&shelved->opening);
	bool opened = !shelved->is_open && open_pinned(shelved, &failure);
	pthread_mutex_unlock(&shelved->opening);
	if (opened && hold && hold->opens_ahead)
		ffs_open_ahead(hold, shelved->segment, &failure);
	ffs_error_merge(err, &failure);
	return ffs_ok(&failure);
}

bool ffs_shelf_add(struct ffs_segment *segment, const struct ffs_shelved *model, struct ffs_error *err)
{
	size_t name_size = model->split ? strlen(model->split) + 1 : 0;
	struct ffs_shelved *shelved = ffs_alloc(1, sizeof(*shelved) + name_size, err);
	if (!shelved)
		return false;
	*shelved = (struct ffs_shelved){ model->shelf,
					 segment,
					 model->open,
					 model->source,
					 name_size ? memcpy(shelved + 1, model->split, name_size) : NULL,
					 model->footer_bytes,
					 model->outline ? ffs_meta_retain(model->outline) : NULL };
	pthread_mutex_init(&shelved->opening, NULL);
	segment->shelved = shelved;
	return true;
}

bool ffs_shelf_opened(struct ffs_segment *segment, struct ffs_error *err)
{
	struct ffs_shelved *shelved = segment->shelved;
	shelved->is_open = note_attached(shelved, err);
	pthread_mutex_lock(&shelved->shelf->lock);
	become_idle(shelved);
	make_room(shelved->shelf);
	pthread_mutex_unlock(&shelved->shelf->lock);
	return ffs_ok(err);
}

void ffs_shelf_remove(struct ffs_segment *segment)
{
	struct ffs_shelved *shelved = segment->shelved;
	pthread_mutex_lock(&shelved->shelf->lock);
	assert(!shelved->pins);
	leave_idle(shelved);
	pthread_mutex_unlock(&shelved->shelf->lock);
	/* Another thread may be closing it. */
	pthread_mutex_lock(&shelved->opening);
	pthread_mutex_unlock(&shelved->opening);
	pthread_mutex_destroy(&shelved->opening);
	ffs_meta_release(shelved->outline);
	free(shelved->failure);
	free(shelved);
}
