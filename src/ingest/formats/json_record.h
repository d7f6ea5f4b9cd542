/*
 * JSON objects as records. json-c is not used here: it clamps integers that do not fit, and is many times
 * slower (bench/by_hand.c).
 */
#ifndef FFS_INGEST_FORMATS_JSON_RECORD_H
#define FFS_INGEST_FORMATS_JSON_RECORD_H

#include "ingest/formats/record.h"

enum ffs_json_place {
	FFS_JSON_OUTSIDE, /* of any array */
	FFS_JSON_ARRAY_START,
	FFS_JSON_AFTER_COMMA,
	FFS_JSON_AFTER_MEMBER,
};

/* The next of a run of objects, or of arrays of objects. `place` starts as FFS_JSON_OUTSIDE. */
enum ffs_step ffs_json_next_record(struct ffs_scan *scan, enum ffs_json_place *place);

/*
 * Whether `text` is one object and no more. Its members are then the nodes of `record`. `*spare` has room for
 * `text.len` bytes, and moves past those that were used.
 */
bool ffs_json_whole_record(struct ffs_bytes text, struct ffs_input_record *record, uint8_t **spare);

#endif
