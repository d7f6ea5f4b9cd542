/* The folders and files that one source file of the tree offers to another. */
#ifndef FFS_TREE_FILES_FILES_H
#define FFS_TREE_FILES_FILES_H

#include "index/read/inverted.h"
#include "tree/engine/file.h"

extern const struct ffs_folder ffs_root_folder, ffs_fast_folder, ffs_idx_folder, ffs_fields_folder,
	ffs_field_folder, ffs_store_folder, ffs_doc_folder, ffs_search_folder, ffs_orphans_folder;

extern const struct ffs_folder ffs_ingest_folder, ffs_ingest_with_folder;

extern const struct ffs_file ffs_ingest_log_file, ffs_errors_file, ffs_files_file, ffs_space_file,
	ffs_splits_file, ffs_remote_files_file, ffs_remote_splits_file;
extern const struct ffs_file ffs_values_file, ffs_values_gv64_file, ffs_dictionary_file;
extern const struct ffs_file ffs_term_blocks_file, ffs_term_postings_file, ffs_term_positions_file,
	ffs_term_gv32_file;
extern const struct ffs_file ffs_field_postings_file, ffs_field_positions_file, ffs_field_blocks_file,
	ffs_stored_file, ffs_export_file, ffs_table_file;

/* For an entry's `exists`. */
bool ffs_is_whole_index(const struct ffs_node *node);
bool ffs_has_store(const struct ffs_node *node);
bool ffs_has_positions(const struct ffs_node *node);
bool ffs_has_splits(const struct ffs_node *node);
bool ffs_may_have_orphans(const struct ffs_node *node);
bool ffs_is_orphan(const struct ffs_node *node);

/* The lines of `info` on who holds the writer lock. */
void ffs_out_lock_holder(const struct ffs_source *source, struct ffs_out *out);
/* Those that only splits and S3 have. */
void ffs_out_storage(const struct ffs_source *source, struct ffs_out *out);
/* A line of key=name,name,... */
void ffs_out_field_list(const struct ffs_schema *schema, const char *key,
			bool (*belongs)(const struct ffs_field *field), struct ffs_out *out);

/* For a file that exports documents. Fails only for lack of memory. */
bool ffs_warn_of_lost_fields(const struct ffs_node *node, struct ffs_error *err);

/* The node's term in one segment. */
bool ffs_node_term(const struct ffs_node *node, size_t segment_ord, struct ffs_inverted *inverted,
		   struct ffs_term_info *info, struct ffs_error *err);

/* Of the node's column in one segment. */
static inline bool ffs_node_columns(const struct ffs_node *node, size_t segment_ord,
				    struct ffs_column_set *set, struct ffs_error *err)
{
	return ffs_named_columns(node->named, segment_ord, set, err);
}

#endif
