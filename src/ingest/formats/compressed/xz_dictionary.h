/* The memory that an xz file takes to decode. */
#ifndef FFS_INGEST_FORMATS_COMPRESSED_XZ_DICTIONARY_H
#define FFS_INGEST_FORMATS_COMPRESSED_XZ_DICTIONARY_H

#include <stdint.h>

/* The most dictionary bytes that any block fills, as far as the file is sound. */
uint64_t ffs_xz_dictionary(int fd, uint64_t size);

#endif
