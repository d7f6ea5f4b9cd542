/* Every segment file ends with: JSON of the writer's version and a CRC-32, u32 its length, u32 1337. */
#ifndef FFS_FORMAT_CONTAINER_FOOTER_H
#define FFS_FORMAT_CONTAINER_FOOTER_H

#include "base/cursor.h"

#define FFS_FOOTER_MAGIC 1337
#define FFS_OLDEST_INDEX_FORMAT 5
#define FFS_NEWEST_INDEX_FORMAT 7

struct ffs_release {
	uint32_t major, minor, patch;
	uint32_t format; /* the index format version */
};

struct ffs_footer {
	struct ffs_release release;
	uint32_t crc;
	struct ffs_slice body; /* what comes before the footer */
};

bool ffs_footer_read(struct ffs_slice file, struct ffs_footer *footer, struct ffs_error *err);
/* Refuses, by name and version, a file from before tantivy 0.20 or of a newer index format. */
bool ffs_footer_supported(const struct ffs_footer *footer, struct ffs_error *err);
bool ffs_footer_verify(const struct ffs_footer *footer, struct ffs_error *err);
/* The same in parts: the checksum is the XOR of those of ranges that cover the body, in any order. */
uint32_t ffs_footer_partial_crc(const struct ffs_footer *footer, size_t start, size_t end);
bool ffs_footer_has_crc(const struct ffs_footer *footer, uint32_t crc, struct ffs_error *err);

#endif
