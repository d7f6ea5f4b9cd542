/* YAML, and so JSON too, as json-c's values. Each remembers its line. */
#ifndef FFS_INGEST_MAPPING_YAML_TREE_H
#define FFS_INGEST_MAPPING_YAML_TREE_H

#include "base/json.h"

/* The one mapping that the text holds. A fraction such as 0.8 stays text. An error names the line. */
struct json_object *ffs_yaml_parse(struct ffs_bytes text, struct ffs_error *err);

/* That of its key, if it has one. 0 for a value that came from elsewhere. */
static inline size_t ffs_yaml_line(struct json_object *value)
{
	return (uintptr_t)json_object_get_userdata(value);
}

#endif
