/* A Quickwit index config, checked: all that decides the bytes of the index's splits. */
#ifndef FFS_INGEST_MAPPING_INDEX_CONFIG_H
#define FFS_INGEST_MAPPING_INDEX_CONFIG_H

#include "base/json.h"

#define FFS_MAX_CONFIG_BYTES ((size_t)4 << 20)

/* It never changes, so jobs on any thread may share it. */
struct ffs_index_config;

/* From a user's file of YAML or JSON. An error names the file and the line. */
struct ffs_index_config *ffs_index_config_load(const char *path, struct ffs_error *err);
struct ffs_index_config *ffs_index_config_parse(const char *file, struct ffs_bytes text,
						struct ffs_error *err);
/* From the `index_config` of a metastore, which it copies. Refuses an option that fastfs would not honour. */
struct ffs_index_config *ffs_index_config_read(struct json_object *json, struct ffs_error *err);
void ffs_index_config_free(struct ffs_index_config *config);

const char *ffs_index_config_id(const struct ffs_index_config *config);
/* NULL if it names none. */
const char *ffs_index_config_uri(const struct ffs_index_config *config);
/* "0.8" or "0.9": the Quickwit that its splits are for, and the `version` of all its parts in a metastore. */
const char *ffs_index_config_version(const struct ffs_index_config *config);

/* The `index_config` for a new metastore, with this `index_uri`. The caller owns it. */
struct json_object *ffs_index_config_json(const struct ffs_index_config *config, const char *uri,
					  struct ffs_error *err);
/* Fails, naming the first difference, unless both make the same splits of the same rows. */
bool ffs_index_config_agrees(const struct ffs_index_config *given, const struct ffs_index_config *own,
			     struct ffs_error *err);

#endif
