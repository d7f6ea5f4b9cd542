/* An index config, as its reader leaves it for the mapper of rows. */
#ifndef FFS_INGEST_MAPPING_MAPPING_H
#define FFS_INGEST_MAPPING_MAPPING_H

#include "index/splits/plan.h"
#include "ingest/mapping/index_config.h"
#include "ingest/mapping/settings.h"

#define FFS_PRESENCE_FIELD 0

enum ffs_mapping_mode { FFS_MODE_DYNAMIC, FFS_MODE_LENIENT, FFS_MODE_STRICT };

/* An entry of `field_mappings`, or the root of them all. */
struct ffs_field_mapping {
	struct ffs_bytes key;
	enum ffs_type type; /* FFS_OBJECT has members in place of a field */
	uint32_t field;
	bool array, coerce, hex;
	uint32_t concatenations; /* a bit for each `concatenate` field that takes its values */
	struct json_object *date_formats;
	struct ffs_field_mapping *members; /* by key */
	size_t count;
};

struct ffs_index_config {
	struct json_object *json; /* with its defaults spelled out */
	struct ffs_buffer text;   /* the same, printed */
	unsigned minor;
	struct ffs_split_plan plan;
	struct ffs_field_mapping root;
	enum ffs_mapping_mode mode;
	bool indexes_presence;
	uint32_t field_count;
	uint32_t dynamic_field, length_field, source_field; /* 0 where there is none */
	uint32_t first_concatenation, concatenation_count;  /* the last fields */
	uint32_t dynamic_concatenations;
	struct ffs_buffer partition_key; /* struct ffs_partition_term */
};

/* Makes the plan's schema, and settles the plan. */
bool ffs_doc_mapping_read(struct ffs_config_reading *r, struct json_object *json,
			  struct ffs_index_config *config);

/* These two append their fields to the schema. */
bool ffs_field_mappings_read(struct ffs_config_reading *r, struct json_object *list,
			     struct ffs_index_config *config);
bool ffs_dynamic_mapping_read(struct ffs_config_reading *r, struct json_object *json,
			      struct ffs_index_config *config);
/* Starts the schema's next entry, up to its options, and returns its id. */
uint32_t ffs_start_schema_entry(struct ffs_index_config *config, struct ffs_bytes name, enum ffs_type type);
const struct ffs_field_mapping *ffs_field_mapping_find(const struct ffs_field_mapping *object,
						       struct ffs_bytes key);
/* By the name of its field in the schema; or NULL. */
const struct ffs_field_mapping *ffs_field_mapping_named(const struct ffs_field_mapping *root,
							struct ffs_bytes name);
void ffs_field_mapping_free(struct ffs_field_mapping *mapping);

/* Checks what only Quickwit acts on: the merge policy, resources, ingest_settings and retention. */
bool ffs_cluster_settings_check(struct ffs_config_reading *r, struct json_object *config);

#endif
