/* One version of an object behind a mapping: which ranges are there, and fetching those that are not. */
#include "io/remote/object.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "io/remote/bucket_state.h"

/* The most that one request asks for, and so holds in memory. */
#define PIECE_BYTES (UINT64_C(2) << 20)
#define MOST_READ_AHEAD (UINT64_C(16) << 20)
/* S3's own limit. */
#define MAX_OBJECT_BYTES (UINT64_C(5) << 40)

struct flight {
	struct ffs_range range;
	struct flight *next;
};

struct object {
	struct ffs_remote_file file; /* first, so that either pointer is the other */
	struct ffs_bucket *bucket;
	struct ffs_mapping *mapping; /* which owns the object */
	struct ffs_room room;
	char etag[FFS_ETAG_SIZE];

	pthread_mutex_t lock; /* never held during a request */
	pthread_cond_t landed;
	struct ffs_buffer present; /* struct ffs_range: rising, and none touches the next */
	uint64_t occupied;         /* by those */
	bool vacant;
	struct flight *flights;
};

static size_t range_count(const struct object *object)
{
	return FFS_ITEM_COUNT(&object->present, struct ffs_range);
}

/* The index of the first present range that ends at `offset` or later. */
static size_t first_reaching(const struct object *object, uint64_t offset)
{
	size_t low = 0;
	for (size_t high = range_count(object); low < high;) {
		size_t middle = low + (high - low) / 2;
		if (FFS_ITEMS(&object->present, struct ffs_range)[middle].end < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool mark_present(struct object *object, struct ffs_range range, struct ffs_error *err)
{
	if (!ffs_buffer_reserve(&object->present, sizeof(range))) {
		object->present.failed = false;
		return ffs_fail_nomem(err);
	}
	struct ffs_range *ranges = FFS_ITEMS(&object->present, struct ffs_range);
	size_t count = range_count(object), first = first_reaching(object, range.start), end = first;
	uint64_t joined = 0;
	for (; end < count && ranges[end].start <= range.end; end++) {
		joined += ffs_range_room(ranges[end]);
		range = (struct ffs_range){ FFS_MIN(range.start, ranges[end].start),
					    FFS_MAX(range.end, ranges[end].end) };
	}
	object->occupied += ffs_range_room(range) - joined;
	object->bucket->cache.occupied += ffs_range_room(range) - joined;
	memmove(ranges + first + 1, ranges + end, (count - end) * sizeof(range));
	ranges[first] = range;
	object->present.len = (count - (end - first) + 1) * sizeof(range);
	return true;
}

/* The first run of absent bytes that `wanted` meets. `before` is the length of the present run before it. */
struct hole {
	struct ffs_range range;
	uint64_t before;
};

static bool find_hole(const struct object *object, struct ffs_range wanted, struct hole *hole)
{
	const struct ffs_range *ranges = FFS_ITEMS(&object->present, struct ffs_range);
	size_t count = range_count(object), next = first_reaching(object, wanted.start);
	next += next < count && ranges[next].start <= wanted.start;
	hole->range = (struct ffs_range){ next ? ranges[next - 1].end : 0,
					  next < count ? ranges[next].start : object->room.size };
	hole->before = next ? ranges[next - 1].end - ranges[next - 1].start : 0;
	return hole->range.start < wanted.end;
}

/*
 * A request costs as much time as many kilobytes, so a small one takes its neighbours along. One that goes on
 * from present bytes takes as many again, so reading a section through needs few requests.
 */
static struct ffs_range plan(const struct object *object, struct hole hole, struct ffs_range wanted,
			     struct ffs_range section)
{
	uint64_t least = object->bucket->read_ahead;
	struct ffs_range range = { FFS_MAX(wanted.start, hole.range.start),
				   FFS_MIN(wanted.end, hole.range.end) };
	struct ffs_range bounds = { FFS_MAX(section.start, hole.range.start),
				    FFS_MIN(section.end, hole.range.end) };
	uint64_t ahead = least && range.start == hole.range.start ? FFS_MIN(hole.before, MOST_READ_AHEAD) : 0;
	range.end = FFS_MIN(FFS_MAX(range.end + ahead, range.start + least), bounds.end);
	if (range.end - range.start < least)
		range.start = range.end - FFS_MIN(least, range.end - bounds.start);
	return range;
}

/* Leaves out of `range` what other threads are fetching. False if that is its `needed` byte. */
static bool avoid_flights(const struct object *object, uint64_t needed, struct ffs_range *range)
{
	for (const struct flight *other = object->flights; other; other = other->next) {
		if (other->range.end <= needed)
			range->start = FFS_MAX(range->start, other->range.end);
		else if (other->range.start > needed)
			range->end = FFS_MIN(range->end, other->range.start);
		else
			return false;
	}
	return true;
}

/* A failure of the cache says nothing of the index, so it must not pass for damage or for a missing file. */
static bool cache_failed(const char *name, const struct ffs_error *failure, struct ffs_error *err)
{
	return failure->status == FFS_NOMEM ? ffs_error_merge(err, failure)
					    : ffs_fail_remote(err, name, "%s", failure->message);
}

static bool store(const struct object *object, uint64_t offset, struct ffs_bytes bytes, bool keep,
		  struct ffs_error *err)
{
	struct ffs_error failure = { 0 };
	if (ffs_room_write(&object->room, offset, bytes, keep, &failure))
		return true;
	if (failure.status == FFS_NOT_FOUND)
		object->mapping->changed = true;
	return cache_failed(object->mapping->name, &failure, err);
}

static bool download_piece(const struct object *object, struct ffs_range piece, struct ffs_buffer *body,
			   struct ffs_error *err)
{
	char range[48];
	snprintf(range, sizeof(range), "%" PRIu64 "-%" PRIu64, piece.start, piece.end - 1);
	struct ffs_request request = { .name = object->mapping->name,
				       .range = range,
				       .if_match = object->etag,
				       .body = body,
				       .limit = piece.end - piece.start };
	struct ffs_error failure = { 0 };
	bool ok = ffs_bucket_ask(object->bucket, &request, &failure);
	if (ok ? strcmp(request.etag, object->etag) != 0 || request.size != object->room.size
	       : request.status == 404 || request.status == 412 || request.status == 416) {
		object->mapping->changed = true;
		return ffs_fail_remote(err, request.name,
				       "the object was replaced or deleted while it was open");
	}
	if (!ok)
		return ffs_error_merge(err, &failure);
	if (request.first != piece.start || body->len != request.limit)
		return ffs_fail_remote(err, request.name, "the reply is not the range that was asked for");
	return store(object, piece.start, ffs_buffer_bytes(body), true, err);
}

struct download {
	const struct object *object;
	struct ffs_range range;
};

static bool download_nth_piece(void *context, size_t index, struct ffs_error *err)
{
	const struct download *d = context;
	struct ffs_buffer body = { 0 };
	uint64_t start = d->range.start + index * PIECE_BYTES;
	bool ok = download_piece(d->object,
				 (struct ffs_range){ start, FFS_MIN(start + PIECE_BYTES, d->range.end) },
				 &body, err);
	ffs_buffer_free(&body);
	return ok;
}

/* Called with the lock, which it lets go of meanwhile. */
static bool fly(struct object *object, struct ffs_range range, struct ffs_error *err)
{
	struct flight flight = { range, object->flights };
	object->flights = &flight;
	pthread_mutex_unlock(&object->lock);
	bool ok = ffs_requests_spread(ffs_div_ceil(range.end - range.start, PIECE_BYTES), download_nth_piece,
				      &(struct download){ object, range }, err);
	pthread_mutex_lock(&object->lock);
	struct flight **link = &object->flights;
	while (*link != &flight)
		link = &(*link)->next;
	*link = flight.next;
	pthread_cond_broadcast(&object->landed);
	return ok && mark_present(object, range, err);
}

/* For a tenth of a second at most, as the reader may give up. */
static bool await_landing(struct object *object, struct ffs_error *err)
{
	const long second = 1000000000;
	struct timespec until;
	clock_gettime(CLOCK_MONOTONIC, &until);
	until.tv_nsec += second / 10;
	until.tv_sec += until.tv_nsec / second;
	until.tv_nsec %= second;
	pthread_cond_clockwait(&object->landed, &object->lock, CLOCK_MONOTONIC, &until);
	return ffs_may_continue(ffs_requests_cancel(), err);
}

static struct ffs_range range_of(const struct object *object, struct ffs_bytes bytes)
{
	uint64_t start = (uint64_t)(bytes.data - object->mapping->bytes.data);
	assert(start <= object->room.size && bytes.len <= object->room.size - start);
	return (struct ffs_range){ start, start + bytes.len };
}

static bool fetch(struct ffs_remote_file *file, struct ffs_bytes bytes, struct ffs_bytes around,
		  struct ffs_error *err)
{
	struct object *object = (struct object *)file;
	struct ffs_range wanted = range_of(object, bytes), section = range_of(object, around);
	assert(section.start <= wanted.start && wanted.end <= section.end);
	pthread_mutex_lock(&object->lock);
	bool ok = !object->vacant || ffs_fail_remote(err, object->mapping->name, "it was read while closed");
	for (struct hole hole; ok && find_hole(object, wanted, &hole);) {
		struct ffs_range range = plan(object, hole, wanted, section);
		ok = avoid_flights(object, FFS_MAX(wanted.start, hole.range.start), &range)
			     ? fly(object, range, err)
			     : await_landing(object, err);
	}
	pthread_mutex_unlock(&object->lock);
	return ok;
}

static void forget_ranges(struct object *object)
{
	object->bucket->cache.occupied -= object->occupied;
	object->occupied = 0;
	ffs_buffer_free(&object->present);
}

static void close_object(struct ffs_remote_file *file)
{
	struct object *object = (struct object *)file;
	ffs_room_free(&object->room);
	forget_ranges(object);
	ffs_bucket_release(object->bucket);
	pthread_cond_destroy(&object->landed);
	pthread_mutex_destroy(&object->lock);
	free(object);
}

bool ffs_remote_fill(struct ffs_slice place, const uint8_t *copy, struct ffs_error *err)
{
	struct object *object = (struct object *)place.origin->remote;
	assert(object->file.fetch == fetch);
	struct ffs_range wanted = range_of(object, ffs_slice_bytes(place));
	bool ok = true;
	pthread_mutex_lock(&object->lock);
	for (struct hole hole; ok && place.len && find_hole(object, wanted, &hole);) {
		struct ffs_range range = { FFS_MAX(wanted.start, hole.range.start),
					   FFS_MIN(wanted.end, hole.range.end) };
		ok = store(object, range.start,
			   ffs_bytes_at(copy + (range.start - wanted.start), range.end - range.start), false,
			   err) &&
		     mark_present(object, range, err);
	}
	pthread_mutex_unlock(&object->lock);
	return ok;
}

/* Learns the size and the version. Kept ranges may make the tail needless, so then it is not asked for. */
static bool first_request(struct ffs_bucket *bucket, struct ffs_request *request, uint64_t tail,
			  struct ffs_error *err)
{
	char range[24];
	struct ffs_error failure = { 0 };
	request->limit = FFS_MIN(FFS_MAX(tail, 1), PIECE_BYTES);
	request->head = bucket->cache.dir >= 0;
	snprintf(range, sizeof(range), "-%zu", request->limit);
	request->range = request->head ? NULL : range;
	bool ok = ffs_bucket_ask(bucket, request, &failure);
	request->range = NULL;
	/* An empty object has no last byte. */
	if (!ok && request->status == 416 && !request->head) {
		request->head = true;
		ffs_error_clear(&failure);
		ok = ffs_bucket_ask(bucket, request, &failure);
	}
	if (!ok)
		return ffs_error_merge(err, &failure);
	return (*request->etag && request->size <= MAX_OBJECT_BYTES) ||
	       ffs_fail_remote(err, request->name, "the reply has no ETag, or an impossible size");
}

static bool open_room(struct object *object, const char *name, struct ffs_error *err)
{
	struct ffs_bucket *bucket = object->bucket;
	struct ffs_buffer identity = { 0 }, kept = { 0 };
	struct ffs_error failure = { 0 };
	ffs_buffer_add_bytes(&identity, ffs_buffer_bytes(&bucket->client.url));
	ffs_buffer_add_bytes(&identity, ffs_buffer_bytes(&bucket->prefix));
	ffs_buffer_printf(&identity, "%s %s %" PRIu64 "\n", name, object->etag, object->room.size);
	bool ok = (ffs_buffer_ok(&identity, &failure) &&
		   ffs_room_open(&object->room, &object->mapping, name, ffs_buffer_bytes(&identity), &kept,
				 &failure)) ||
		  cache_failed(name, &failure, err);
	for (size_t i = 0; ok && i < FFS_ITEM_COUNT(&kept, struct ffs_range); i++)
		ok = mark_present(object, FFS_ITEMS(&kept, struct ffs_range)[i], err);
	ffs_buffer_free(&identity);
	ffs_buffer_free(&kept);
	return ok;
}

static bool take_tail(struct object *object, const struct ffs_request *reply, uint64_t tail,
		      struct ffs_error *err)
{
	struct ffs_bytes body = ffs_buffer_bytes(reply->body), all = object->mapping->bytes;
	struct ffs_bytes last = ffs_bytes_after(all, all.len - FFS_MIN(tail, all.len));
	if (body.len &&
	    !(store(object, reply->first, body, true, err) &&
	      mark_present(object, (struct ffs_range){ reply->first, reply->first + body.len }, err)))
		return false;
	return !last.len || fetch(&object->file, last, last, err);
}

static struct ffs_mapping *open_object(struct ffs_bucket *bucket, const struct ffs_request *reply,
				       uint64_t tail, struct ffs_error *err)
{
	struct object *object = ffs_alloc(1, sizeof(*object), err);
	if (!object)
		return NULL;
	object->file = (struct ffs_remote_file){ fetch, close_object };
	object->bucket = bucket;
	object->room = (struct ffs_room){ &bucket->cache, reply->size };
	bucket->references++;
	memcpy(object->etag, reply->etag, sizeof(object->etag));
	pthread_mutex_init(&object->lock, NULL);
	pthread_cond_init(&object->landed, NULL);
	if (open_room(object, reply->name, err) && take_tail(object, reply, tail, err)) {
		object->mapping->remote = &object->file;
		return object->mapping;
	}
	ffs_mapping_release(object->mapping);
	close_object(&object->file);
	return NULL;
}

struct ffs_mapping *ffs_bucket_map(struct ffs_bucket *bucket, const char *name, uint64_t tail,
				   struct ffs_error *err)
{
	struct ffs_buffer body = { 0 };
	struct ffs_request request = { .name = name, .body = &body };
	if (!bucket->read_ahead)
		tail = 0;
	struct ffs_mapping *mapping =
		first_request(bucket, &request, tail, err) ? open_object(bucket, &request, tail, err) : NULL;
	ffs_buffer_free(&body);
	return mapping;
}

void ffs_object_vacate(struct ffs_mapping *mapping)
{
	struct object *object = (struct object *)mapping->remote;
	pthread_mutex_lock(&object->lock);
	assert(!object->flights);
	forget_ranges(object);
	if (!object->vacant)
		ffs_room_vacate(&object->room, mapping);
	object->vacant = true;
	pthread_mutex_unlock(&object->lock);
}

bool ffs_object_occupy(struct ffs_mapping *mapping, struct ffs_error *err)
{
	struct object *object = (struct object *)mapping->remote;
	pthread_mutex_lock(&object->lock);
	bool ok = !object->vacant || open_room(object, mapping->name, err);
	object->vacant = false;
	pthread_mutex_unlock(&object->lock);
	if (!ok)
		ffs_object_vacate(mapping);
	return ok;
}

uint64_t ffs_bucket_occupied(const struct ffs_bucket *bucket)
{
	return bucket->cache.occupied;
}

uint64_t ffs_bucket_trim_to(struct ffs_bucket *bucket, uint64_t bytes)
{
	if (bytes)
		bucket->cache.folder_bytes = bytes;
	return bucket->cache.trims ? bucket->cache.folder_bytes : UINT64_MAX;
}
