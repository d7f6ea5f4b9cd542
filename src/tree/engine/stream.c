/*
 * Prints parts on every core and writes them in order. The thread whose part is due writes as it goes.
 * The others queue their pieces, and wait only when too much is queued.
 */
#include <stdlib.h>

#include "base/threads.h"
#include "tree/engine/piece.h"

#define MAX_QUEUED_BYTES (32U << 20)
#define WINDOW 256

struct chunk {
	struct chunk *next;
	struct ffs_buffer text;
	pthread_t printer;
};

struct queue {
	struct chunk *first, **end;
	bool finished;
};

struct stream {
	const struct ffs_text *text;
	struct ffs_outlet outlet;
	pthread_mutex_t lock;
	pthread_cond_t progress;
	uint64_t next_part, due_part, queued_bytes;
	uint64_t failed_part; /* the first; what comes before it is still written */
	bool writing;
	struct queue queues[WINDOW];
	struct chunk *spare;
	struct ffs_error failure;
};

static void fail_at(struct stream *s, uint64_t part, const struct ffs_error *err)
{
	if (part < s->failed_part) {
		s->failed_part = part;
		s->failure = *err;
	}
	pthread_cond_broadcast(&s->progress);
}

static void recycle(struct stream *s, struct chunk *chunk)
{
	chunk->next = s->spare;
	s->spare = chunk;
}

/* If it can be, one that this thread filled last: taking memory out of another core's cache is slow. */
static struct chunk *take_chunk(struct stream *s, struct ffs_error *err)
{
	struct chunk **link = &s->spare;
	while (*link && !pthread_equal((*link)->printer, pthread_self()))
		link = &(*link)->next;
	if (!*link)
		link = &s->spare;
	struct chunk *chunk = *link ? *link : ffs_alloc(1, sizeof(*chunk), err);
	if (!chunk)
		return NULL;
	*link = chunk->next;
	chunk->printer = pthread_self();
	return chunk;
}

/* With the lock held, which it lets go of around each write. */
static void write_what_is_due(struct stream *s)
{
	if (s->writing)
		return;
	s->writing = true;
	for (struct queue *queue; s->due_part < s->failed_part &&
				  ((queue = &s->queues[s->due_part % WINDOW])->first || queue->finished);) {
		struct chunk *chunk = queue->first;
		if (!chunk) {
			queue->finished = false;
			s->due_part++;
			continue;
		}
		queue->first = chunk->next;
		struct ffs_error err = { 0 };
		pthread_mutex_unlock(&s->lock);
		bool written = s->outlet.write(s->outlet.context, ffs_buffer_bytes(&chunk->text), &err);
		pthread_mutex_lock(&s->lock);
		s->queued_bytes -= chunk->text.capacity;
		recycle(s, chunk);
		if (!written)
			fail_at(s, 0, &err);
		pthread_cond_broadcast(&s->progress);
	}
	s->writing = false;
	pthread_cond_broadcast(&s->progress);
}

static void enqueue(struct stream *s, struct queue *queue, struct chunk *chunk)
{
	chunk->next = NULL;
	*(queue->first ? queue->end : &queue->first) = chunk;
	queue->end = &chunk->next;
	s->queued_bytes += chunk->text.capacity;
}

static bool must_wait(const struct stream *s, uint64_t part)
{
	if (part >= s->failed_part)
		return false;
	if (part - s->due_part >= WINDOW)
		return true;
	return s->queued_bytes > MAX_QUEUED_BYTES && (part != s->due_part || s->queues[part % WINDOW].first);
}

/* With the lock held, which it lets go of while it prints. */
static void print_part(struct stream *s, uint64_t part)
{
	for (struct ffs_mark mark = { .part = part }; mark.part == part;) {
		while (must_wait(s, part))
			pthread_cond_wait(&s->progress, &s->lock);
		if (part >= s->failed_part)
			return;
		struct ffs_error err = { 0 };
		struct chunk *chunk = take_chunk(s, &err);
		if (!chunk) {
			fail_at(s, part, &err);
			return;
		}
		pthread_mutex_unlock(&s->lock);
		chunk->text.len = 0;
		/* Growing in steps would remap it, which interrupts the other cores. */
		ffs_buffer_reserve(&chunk->text, 2 * FFS_PIECE_BYTES);
		bool ok = ffs_text_piece(
			s->text, &mark,
			&(struct ffs_out){ .text = &chunk->text, .err = &err, .budget = FFS_PIECE_BYTES });
		pthread_mutex_lock(&s->lock);
		if (ok && chunk->text.len)
			enqueue(s, &s->queues[part % WINDOW], chunk);
		else
			recycle(s, chunk);
		if (!ok)
			fail_at(s, part, &err);
		s->queues[part % WINDOW].finished = mark.part != part;
		write_what_is_due(s);
	}
}

static void *print_parts(void *context)
{
	struct stream *s = context;
	pthread_mutex_lock(&s->lock);
	while (s->next_part < FFS_MIN(s->text->parts, s->failed_part))
		print_part(s, s->next_part++);
	pthread_mutex_unlock(&s->lock);
	return NULL;
}

static void free_chunks(struct chunk *chunk)
{
	for (struct chunk *next; chunk; chunk = next) {
		next = chunk->next;
		ffs_buffer_free(&chunk->text);
		free(chunk);
	}
}

/* Setting up the queues would take longer than most small files do. */
static bool stream_alone(const struct ffs_text *text, struct ffs_outlet outlet, struct ffs_error *err)
{
	struct ffs_buffer piece = { 0 };
	for (struct ffs_mark mark = { 0 }; mark.part < text->parts && ffs_ok(err); piece.len = 0) {
		struct ffs_out out = { .text = &piece, .err = err, .budget = FFS_PIECE_BYTES };
		if (ffs_text_piece(text, &mark, &out) && piece.len)
			outlet.write(outlet.context, ffs_buffer_bytes(&piece), err);
	}
	ffs_buffer_free(&piece);
	return ffs_ok(err);
}

bool ffs_text_stream(const struct ffs_text *text, struct ffs_outlet outlet, struct ffs_error *err)
{
	if (ffs_text_threads(text) == 1)
		return stream_alone(text, outlet, err);
	struct stream s = { .text = text,
			    .outlet = outlet,
			    .lock = PTHREAD_MUTEX_INITIALIZER,
			    .progress = PTHREAD_COND_INITIALIZER,
			    .failed_part = UINT64_MAX };
	ffs_run_parallel(ffs_text_threads(text), print_parts, &s);
	free_chunks(s.spare);
	for (size_t i = 0; i < WINDOW; i++)
		free_chunks(s.queues[i].first);
	return ffs_error_merge(err, &s.failure);
}
