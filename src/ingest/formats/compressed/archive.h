/* A whole bzip2 or xz file, or the one file in a zip. */
#ifndef FFS_INGEST_FORMATS_COMPRESSED_ARCHIVE_H
#define FFS_INGEST_FORMATS_COMPRESSED_ARCHIVE_H

#include "ingest/formats/stream.h"

#define FFS_WORKBOOK_ADVICE "this is a workbook or another office document; save each sheet as CSV"

struct ffs_archive *ffs_archive_open(int fd, uint64_t size, enum ffs_compression kind, uint64_t memory,
				     struct ffs_error *err);
void ffs_archive_close(struct ffs_archive *archive);

/* Appends up to a chunk. False at the end, where the checksums have been compared. */
bool ffs_archive_read(struct ffs_archive *archive, struct ffs_buffer *out, struct ffs_error *err);
uint64_t ffs_archive_offset(const struct ffs_archive *archive);
/* The memory that xz's decoder takes, or 0. */
uint64_t ffs_archive_dictionary(const struct ffs_archive *archive);
/* The name of the file in a zip, or NULL. */
const char *ffs_archive_name(const struct ffs_archive *archive);

#endif
