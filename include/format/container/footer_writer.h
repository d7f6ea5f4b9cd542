/* Ends a segment file. */
#ifndef FFS_FORMAT_CONTAINER_FOOTER_WRITER_H
#define FFS_FORMAT_CONTAINER_FOOTER_WRITER_H

#include "format/container/footer.h"
#include "io/sink.h"

/* Appends the footer, then syncs and closes the file. */
bool ffs_footer_write(struct ffs_sink *out, struct ffs_release release, struct ffs_error *err);

#endif
