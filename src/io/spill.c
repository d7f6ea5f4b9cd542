/* Bytes that move to a temporary file when they outgrow their memory. */
#include "io/spill.h"

#include <sys/mman.h>
#include <unistd.h>

#include "io/files.h"

#define HUGE_PAGES_FROM (3U << 20)

void ffs_spill_expect(struct ffs_spill *spill, size_t size)
{
	struct ffs_buffer *buffer = &spill->buffer;
	if (spill->spilled || size <= buffer->capacity || !ffs_buffer_reserve(buffer, size - buffer->len) ||
	    size < HUGE_PAGES_FROM)
		return;
	/* All its pages, as a mapping that advice has cut in two can grow only by a copy. */
	size_t before = (uintptr_t)buffer->data % (size_t)getpagesize();
	madvise(buffer->data - before, before + buffer->capacity, MADV_HUGEPAGE);
}

bool ffs_spill_out(struct ffs_spill *spill)
{
	if (!spill->spilled) {
		spill->fd = ffs_open_temporary();
		spill->spilled = true;
	}
	bool ok = !spill->buffer.failed &&
		  ffs_write_at(spill->fd, ffs_buffer_bytes(&spill->buffer), spill->written,
			       "a temporary file", &(struct ffs_error){ 0 });
	spill->written += spill->buffer.len;
	ffs_buffer_free(&spill->buffer);
	return ok;
}

const void *ffs_spill_finish(struct ffs_spill *spill)
{
	if (!spill->spilled)
		return spill->buffer.failed ? NULL : spill->buffer.data;
	void *mapped = ffs_spill_out(spill) ? mmap(NULL, spill->written, PROT_READ, MAP_SHARED, spill->fd, 0)
					    : MAP_FAILED;
	ffs_close(spill->fd);
	spill->fd = -1;
	return spill->mapped = mapped == MAP_FAILED ? NULL : mapped;
}

void ffs_spill_free(struct ffs_spill *spill)
{
	if (spill->mapped)
		munmap(spill->mapped, spill->written);
	if (spill->spilled)
		ffs_close(spill->fd);
	ffs_buffer_free(&spill->buffer);
	*spill = (struct ffs_spill){ 0 };
}
