/*
 * A new file, written front to back. Writers append to `buffer` and call ffs_sink_drain() now and then.
 * A failure sticks, and ffs_sink_ok() or ffs_sink_commit() reports it.
 */
#ifndef FFS_IO_SINK_H
#define FFS_IO_SINK_H

#include "base/buffer.h"

#define FFS_SINK_CHUNK (256U << 10)

struct ffs_sink {
	struct ffs_buffer buffer;
	uint64_t flushed, written_back;
	uint32_t crc;   /* CRC-32 of what was flushed */
	int fd;         /* -1 once it is closed */
	int failure;    /* an errno */
	bool temporary; /* it need not reach the disk */
	char name[64];
};

/* Fails if the name exists. Free the sink also after a failure. */
bool ffs_sink_create(struct ffs_sink *sink, int dir, const char *name, struct ffs_error *err);
void ffs_sink_flush(struct ffs_sink *sink);
void ffs_sink_add(struct ffs_sink *sink, struct ffs_bytes bytes);
/* Appends `part`, with its failure if it has one, and empties it. */
void ffs_sink_move(struct ffs_sink *sink, struct ffs_buffer *part);
bool ffs_sink_ok(const struct ffs_sink *sink, struct ffs_error *err);
/* Flushes, syncs and closes. */
bool ffs_sink_commit(struct ffs_sink *sink, struct ffs_error *err);
/* A sink that is all zero may be freed too. */
void ffs_sink_free(struct ffs_sink *sink);

static inline uint64_t ffs_sink_offset(const struct ffs_sink *sink)
{
	return sink->flushed + sink->buffer.len;
}

static inline void ffs_sink_drain(struct ffs_sink *sink)
{
	if (sink->buffer.len >= FFS_SINK_CHUNK)
		ffs_sink_flush(sink);
}

#endif
