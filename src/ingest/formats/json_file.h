/* Where the records of a JSON file are: one after another, in arrays, under a path, or after bulk actions. */
#ifndef FFS_INGEST_FORMATS_JSON_FILE_H
#define FFS_INGEST_FORMATS_JSON_FILE_H

#include "ingest/formats/record.h"

enum ffs_json_state {
	FFS_JSON_OUTSIDE,
	FFS_JSON_ARRAY_START,
	FFS_JSON_AFTER_COMMA,
	FFS_JSON_AFTER_RECORD,
	FFS_JSON_OBJECT_START, /* of one on the path to the array */
	FFS_JSON_AFTER_MEMBER,
};

/* Zero it at the start. */
struct ffs_json_place {
	enum ffs_json_state state;
	unsigned depth; /* the objects on the path that are open */
	bool found;     /* the array, in the outermost of them */
	bool started, bulk;
};

/* `path` is NULL, or the keys that lead to the array, joined by dots. */
enum ffs_step ffs_json_next_record(struct ffs_scan *scan, const char *path, struct ffs_json_place *place);
/* Whether a line that starts with this byte is a part of an indented record. */
bool ffs_json_continues(uint8_t first);

/* Appends a note for a file that is only this record, if that holds an array of objects. */
void ffs_json_note_wrapper(const struct ffs_input_record *record, struct ffs_buffer *notes);

#endif
