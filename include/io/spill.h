/* Growing bytes that can move to a nameless temporary file, whose pages the kernel may drop. Zero is empty.
 */
#ifndef FFS_IO_SPILL_H
#define FFS_IO_SPILL_H

#include "base/buffer.h"

struct ffs_spill {
	struct ffs_buffer buffer; /* append here */
	bool spilled;
	int fd;
	uint64_t written;
	void *mapped;
};

/* Makes room at once for about this many bytes in all, in huge pages if they are many. */
void ffs_spill_expect(struct ffs_spill *spill, size_t size);
/* Moves the buffer's bytes to the file. False if there is no room for them. */
bool ffs_spill_out(struct ffs_spill *spill);
/* All the bytes, of which there must be some; NULL after any failure. Nothing more can be appended. */
const void *ffs_spill_finish(struct ffs_spill *spill);
void ffs_spill_free(struct ffs_spill *spill);

static inline uint64_t ffs_spill_length(const struct ffs_spill *spill)
{
	return spill->written + spill->buffer.len;
}

#endif
