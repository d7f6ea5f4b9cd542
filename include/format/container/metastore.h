/* Which splits a Quickwit index has, and what its metastore says of each. */
#ifndef FFS_FORMAT_CONTAINER_METASTORE_H
#define FFS_FORMAT_CONTAINER_METASTORE_H

#include "base/buffer.h"
#include "base/json.h"

#define FFS_SPLIT_SUFFIX ".split"
/* Marks a metastore that fastfs created. Quickwit passes over the key, and drops it when it writes. */
#define FFS_OWN_KEY "fastfs"

enum ffs_split_state {
	FFS_SPLIT_UNKNOWN, /* it lies in a folder, and may have been merged away */
	FFS_SPLIT_PUBLISHED,
	FFS_SPLIT_STAGED,
	FFS_SPLIT_MARKED,
};

struct ffs_split_info {
	char *file;        /* its id and FFS_SPLIT_SUFFIX */
	char *mapping_uid; /* its doc_mapping_uid, or NULL */
	enum ffs_split_state state;
	bool has_docs, has_times;
	uint64_t docs;
	uint64_t bytes, footer_bytes;      /* 0 if not known */
	int64_t first_second, last_second; /* both inclusive */
	struct ffs_buffer
		tags; /* "field:value", and "field!" where a field's are complete; each ends in NUL */

	/* Filled by whoever loads it. */
	bool shown;
	size_t first_segment, segments; /* in the commit */
	uint64_t opstamp;
	char *failure; /* why it could not be opened */
};

/* Zero is empty. Each text may be NULL. */
struct ffs_metastore {
	struct ffs_buffer splits; /* struct ffs_split_info, by file */
	bool has_config;          /* the rest comes from a whole metastore.json */
	bool by_fastfs;           /* it has FFS_OWN_KEY */
	char *index_uri, *timestamp_field;
	char *default_fields;         /* separated by commas */
	struct ffs_buffer tokenizers; /* a name and its chain as --analyzer spells it, each ending in NUL */
	struct ffs_buffer arrays;     /* the last part of the name of each field that takes several values */
};

static inline size_t ffs_split_count(const struct ffs_metastore *metastore)
{
	return FFS_ITEM_COUNT(&metastore->splits, struct ffs_split_info);
}

static inline struct ffs_split_info *ffs_split_at(const struct ffs_metastore *metastore, size_t index)
{
	return &FFS_ITEMS(&metastore->splits, struct ffs_split_info)[index];
}

/* Free it also after a failure. */
bool ffs_metastore_parse(struct ffs_slice text, struct ffs_metastore *metastore, struct ffs_error *err);
/* The same for a metastore.json, a JSON array of its splits, an object with one as "splits", or lines of ids.
 */
bool ffs_split_list_parse(struct ffs_slice text, struct ffs_metastore *metastore, struct ffs_error *err);
/* Adds one that is known only by its file's name, which must come after the others. */
bool ffs_metastore_add_file(struct ffs_metastore *metastore, const char *file, struct ffs_error *err);
/* Leaves it empty. */
void ffs_metastore_free(struct ffs_metastore *metastore);

const struct ffs_split_info *ffs_metastore_find(const struct ffs_metastore *metastore, const char *file);
/* NULL unless the doc mapping defines a tokenizer of that name, out of parts that fastfs has. */
const char *ffs_metastore_tokenizer(const struct ffs_metastore *metastore, const char *name);
/* False only if the doc mapping gives the field at most one value in a document. */
bool ffs_metastore_allows_several(const struct ffs_metastore *metastore, const char *field);
/* Appends the chain of an entry of a doc mapping's `tokenizers`. False if fastfs lacks a part of it. */
bool ffs_custom_tokenizer_spell(struct json_object *json, struct ffs_buffer *chain);
/* "unknown", "published", "staged" or "marked_for_deletion". */
const char *ffs_split_state_name(enum ffs_split_state state);

#endif
