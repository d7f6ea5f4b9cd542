/* A short list of printed spans, the latest used first, within a limit of bytes. */
#include "fuse/spans.h"

#include <assert.h>
#include <stdlib.h>

#define MAX_KEPT 256

void ffs_spans_init(struct ffs_spans *spans, uint64_t limit)
{
	*spans = (struct ffs_spans){ .lock = PTHREAD_MUTEX_INITIALIZER,
				     .printed = PTHREAD_COND_INITIALIZER,
				     .limit = limit };
}

static void discard(struct ffs_printed **link)
{
	struct ffs_printed *printed = *link;
	*link = printed->next;
	ffs_buffer_free(&printed->text);
	free(printed);
}

void ffs_spans_free(struct ffs_spans *spans)
{
	while (spans->first)
		discard(&spans->first);
}

static struct ffs_printed *move_to_front(struct ffs_spans *spans, struct ffs_printed **link)
{
	struct ffs_printed *printed = *link;
	*link = printed->next;
	printed->next = spans->first;
	return spans->first = printed;
}

static struct ffs_printed **find(struct ffs_spans *spans, const struct ffs_spanned *file, size_t span)
{
	for (struct ffs_printed **link = &spans->first; *link; link = &(*link)->next)
		if ((*link)->state != FFS_BLANK && (*link)->span == span && (*link)->path == file->path &&
		    (*link)->version == file->version)
			return link;
	return NULL;
}

/* The latest that was read to its end, as its memory is still in the CPU's cache; else a new one. */
static struct ffs_printed *make_room(struct ffs_spans *spans, struct ffs_error *err)
{
	uint64_t bytes = 0, count = 0;
	struct ffs_printed **spent = NULL;
	for (struct ffs_printed **link = &spans->first; *link;) {
		bool idle = !(*link)->users;
		bytes += idle ? (*link)->text.capacity : 0;
		if (idle && (bytes > spans->limit || ++count > MAX_KEPT)) {
			discard(link);
			continue;
		}
		if (idle && !spent && ((*link)->state == FFS_BLANK || (*link)->served >= (*link)->text.len))
			spent = link;
		link = &(*link)->next;
	}
	struct ffs_printed *fresh = spent ? NULL : ffs_alloc(1, sizeof(*fresh), err);
	return spent || fresh ? move_to_front(spans, spent ? spent : &fresh) : NULL;
}

/* With the lock held, which it lets go of while it prints. */
static struct ffs_printed *print(struct ffs_spans *spans, const struct ffs_spanned *file, size_t span,
				 struct ffs_error *err)
{
	struct ffs_printed *printed = make_room(spans, err);
	if (!printed)
		return NULL;
	*printed = (struct ffs_printed){ printed->text, printed->next, file->path,           file->version,
					 .span = span,  .users = 1,    .state = FFS_PRINTING };
	pthread_mutex_unlock(&spans->lock);
	bool ok = ffs_text_render(file->text, file->layout, span, &printed->text, err);
	pthread_mutex_lock(&spans->lock);
	printed->state = ok ? FFS_PRINTED : FFS_BLANK;
	pthread_cond_broadcast(&spans->printed);
	if (ok)
		return printed;
	ffs_buffer_free(&printed->text);
	printed->users--;
	return NULL;
}

struct ffs_printed *ffs_spans_take(struct ffs_spans *spans, const struct ffs_spanned *file, size_t span,
				   struct ffs_error *err)
{
	struct ffs_printed **link, *printed;
	pthread_mutex_lock(&spans->lock);
	while ((link = find(spans, file, span)) && (*link)->state == FFS_PRINTING)
		pthread_cond_wait(&spans->printed, &spans->lock);
	if (link) {
		printed = move_to_front(spans, link);
		printed->users++;
	} else {
		printed = print(spans, file, span, err);
	}
	pthread_mutex_unlock(&spans->lock);
	return printed;
}

void ffs_spans_give_back(struct ffs_spans *spans, struct ffs_printed *printed, size_t served)
{
	pthread_mutex_lock(&spans->lock);
	assert(printed->users);
	printed->served += served;
	printed->users--;
	pthread_mutex_unlock(&spans->lock);
}

void ffs_spans_print_ahead(struct ffs_spans *spans, const struct ffs_spanned *file, size_t first, size_t end)
{
	/* A failure is met again, and reported, by the read that needs the span. */
	struct ffs_error err = { 0 };
	pthread_mutex_lock(&spans->lock);
	for (size_t span = first; span < FFS_MIN(end, file->layout->count) && ffs_ok(&err); span++) {
		struct ffs_printed *printed = find(spans, file, span) ? NULL : print(spans, file, span, &err);
		if (printed)
			printed->users--;
	}
	pthread_mutex_unlock(&spans->lock);
}
