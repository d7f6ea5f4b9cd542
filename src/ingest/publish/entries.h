/* The parts of a metastore.json that fastfs writes. Whatever else it holds is left as it is. */
#ifndef FFS_INGEST_PUBLISH_ENTRIES_H
#define FFS_INGEST_PUBLISH_ENTRIES_H

#include "format/container/metastore.h"
#include "format/container/split_facts.h"
#include "ingest/mapping/index_config.h"

/* Of an index without splits. */
struct json_object *ffs_new_metastore(const struct ffs_index_config *config, const char *uri,
				      struct ffs_error *err);
/* NULL if it has none. */
struct json_object *ffs_config_in(struct json_object *metastore);

size_t ffs_entry_count(struct json_object *metastore);
struct json_object *ffs_entry_at(struct json_object *metastore, size_t index);
/* `content` is the digest of the file that the split's rows came from. */
bool ffs_entry_stage(struct json_object *metastore, const struct ffs_split_facts *facts, const char *content,
		     struct ffs_error *err);
/* Removes those for which `goes` holds. */
bool ffs_entries_remove(struct json_object *metastore, bool (*goes)(void *context, struct json_object *entry),
			void *context, struct ffs_error *err);

/* "" if it has none. */
const char *ffs_entry_id(struct json_object *entry);
enum ffs_split_state ffs_entry_state(struct json_object *entry);
bool ffs_entry_set_state(struct json_object *entry, enum ffs_split_state state, struct ffs_error *err);
/* Also true once Quickwit has marked it, in a merge or for its age. */
bool ffs_entry_was_published(struct json_object *entry);
/* Whether fastfs staged it, and if so when. */
bool ffs_entry_is_ours(struct json_object *entry, int64_t *staged_at);
bool ffs_entry_has_content(struct json_object *entry, const char *content);

#endif
