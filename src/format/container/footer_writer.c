/* Appends the footer that footer.c reads. */
#include "format/container/footer_writer.h"

#include "codec/packing.h"

bool ffs_footer_write(struct ffs_sink *out, struct ffs_release release, struct ffs_error *err)
{
	ffs_sink_flush(out);
	ffs_buffer_printf(&out->buffer,
			  "{\"version\":{\"major\":%u,\"minor\":%u,\"patch\":%u,\"index_format_version\":%u},"
			  "\"crc\":%u}",
			  release.major, release.minor, release.patch, release.format, out->crc);
	ffs_write_uint(&out->buffer, out->buffer.len, 4);
	ffs_write_uint(&out->buffer, FFS_FOOTER_MAGIC, 4);
	return ffs_sink_commit(out, err);
}
