/* Fingerprints of JSON text that fastfs printed. The order of an object's members does not count. */
#ifndef FFS_INDEX_CURE_FINGERPRINT_H
#define FFS_INDEX_CURE_FINGERPRINT_H

#include "base/bytes.h"

/* Drawn at random, so that no two texts collide but by a chance of their length in 2^61. */
struct ffs_fingerprinter {
	uint64_t bytes, members;
};

struct ffs_json_member {
	struct ffs_bytes name, text; /* the name with its quotes; all of it, name and value */
	uint64_t fingerprint;
};

void ffs_fingerprinter_init(struct ffs_fingerprinter *printer);
/* Of any bytes, as they are. */
uint64_t ffs_fingerprint(const struct ffs_fingerprinter *printer, struct ffs_bytes text);
/* Takes the next member off `rest`, which starts as a whole object. False after the last. */
bool ffs_take_member(const struct ffs_fingerprinter *printer, struct ffs_bytes *rest,
		     struct ffs_json_member *member);
/* Adds a member to the fingerprint of its object, which starts as 1. */
uint64_t ffs_fingerprint_add(const struct ffs_fingerprinter *printer, uint64_t object, uint64_t member);

#endif
