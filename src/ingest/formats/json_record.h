/*
 * JSON objects as records. json-c is not used here: it clamps integers that do not fit, and is many times
 * slower (bench/by_hand.c).
 */
#ifndef FFS_INGEST_FORMATS_JSON_RECORD_H
#define FFS_INGEST_FORMATS_JSON_RECORD_H

#include "ingest/formats/record.h"

/* Moves over white space. The three that follow must start at a token. */
enum ffs_step ffs_json_find_token(struct ffs_scan *scan, bool may_end);
/* An object, whose members become the record's nodes. */
enum ffs_step ffs_json_read_record(struct ffs_scan *scan);
/* A key and its colon, up to the first token of the value. */
enum ffs_step ffs_json_read_key(struct ffs_scan *scan, struct ffs_bytes *key);
enum ffs_step ffs_json_read_value(struct ffs_scan *scan);
enum ffs_step ffs_json_unexpected(struct ffs_scan *scan, const char *expected);

/*
 * Whether `text` is one object and no more. Its members are then the nodes of `record`. `*spare` has room for
 * `text.len` bytes, and moves past those that were used.
 */
bool ffs_json_whole_record(struct ffs_bytes text, struct ffs_input_record *record, uint8_t **spare);

#endif
