/* The `input_formats` of a datetime field. */
#ifndef FFS_INGEST_MAPPING_DATETIME_H
#define FFS_INGEST_MAPPING_DATETIME_H

#include "base/buffer.h"
#include "ingest/mapping/settings.h"

/* Checks the formats of a field's entry, and fills in the default ones. */
bool ffs_datetime_formats_check(struct ffs_config_reading *r, struct json_object *field);

/* By the first of the formats that fits. */
bool ffs_datetime_from_text(struct json_object *formats, struct ffs_bytes text, int64_t *nanos);
/* A JSON number fits only unix_timestamp. */
bool ffs_datetime_from_number(struct json_object *formats, struct ffs_bytes text, struct ffs_buffer *scratch,
			      int64_t *nanos);

#endif
