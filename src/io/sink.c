/* Buffers a new file, keeps its checksum, and starts the disk early. */
#include "io/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define WRITE_BACK_STEP (4U << 20)

bool ffs_sink_create(struct ffs_sink *sink, int dir, const char *name, struct ffs_error *err)
{
	*sink = (struct ffs_sink){ .fd = openat(dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666) };
	if (sink->fd < 0)
		return ffs_fail_system(err, errno, "cannot create %s", name);
	/* A file that root adds must stay usable by the index's owner. Nobody else may give a file away. */
	struct stat folder;
	if (!geteuid() && fstat(dir, &folder) == 0 && fchown(sink->fd, folder.st_uid, folder.st_gid) != 0 &&
	    errno == EDQUOT)
		sink->failure = EDQUOT;
	snprintf(sink->name, sizeof(sink->name), "%s", name);
	return true;
}

static void write_out(struct ffs_sink *sink, struct ffs_bytes bytes)
{
	if (bytes.len)
		sink->crc = libdeflate_crc32(sink->crc, bytes.data, bytes.len);
	sink->flushed += bytes.len;
	while (bytes.len && !sink->failure) {
		ssize_t written = write(sink->fd, bytes.data, bytes.len);
		if (written >= 0)
			bytes = ffs_bytes_after(bytes, (size_t)written);
		else if (errno != EINTR)
			sink->failure = errno;
	}
	/* Only a hint: the disk works while we do, and the closing sync finds little left. */
	if (!sink->temporary && sink->flushed - sink->written_back >= WRITE_BACK_STEP) {
		uint64_t len = (sink->flushed - sink->written_back) / WRITE_BACK_STEP * WRITE_BACK_STEP;
		sync_file_range(sink->fd, (off_t)sink->written_back, (off_t)len, SYNC_FILE_RANGE_WRITE);
		sink->written_back += len;
	}
}

void ffs_sink_flush(struct ffs_sink *sink)
{
	write_out(sink, ffs_buffer_bytes(&sink->buffer));
	sink->buffer.len = 0;
}

void ffs_sink_add(struct ffs_sink *sink, struct ffs_bytes bytes)
{
	if (bytes.len < FFS_SINK_CHUNK) {
		ffs_buffer_add_bytes(&sink->buffer, bytes);
		ffs_sink_drain(sink);
	} else {
		ffs_sink_flush(sink);
		write_out(sink, bytes);
	}
}

void ffs_sink_move(struct ffs_sink *sink, struct ffs_buffer *part)
{
	sink->buffer.failed |= part->failed;
	ffs_sink_add(sink, ffs_buffer_bytes(part));
	part->len = 0;
}

bool ffs_sink_ok(const struct ffs_sink *sink, struct ffs_error *err)
{
	if (sink->failure)
		return ffs_fail_system(err, sink->failure, "cannot write %s", sink->name);
	return ffs_buffer_ok(&sink->buffer, err);
}

bool ffs_sink_commit(struct ffs_sink *sink, struct ffs_error *err)
{
	ffs_sink_flush(sink);
	if (!sink->failure && !sink->temporary && fsync(sink->fd) != 0)
		sink->failure = errno;
	if (close(sink->fd) != 0 && !sink->failure)
		sink->failure = errno;
	sink->fd = -1;
	return ffs_sink_ok(sink, err);
}

void ffs_sink_free(struct ffs_sink *sink)
{
	if (sink->name[0] && sink->fd >= 0)
		close(sink->fd);
	ffs_buffer_free(&sink->buffer);
	*sink = (struct ffs_sink){ 0 };
}
