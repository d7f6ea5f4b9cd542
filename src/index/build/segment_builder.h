/* Builds one segment from documents: inverting, columns and the store each run as a lane of a pipeline. */
#ifndef FFS_INDEX_BUILD_SEGMENT_BUILDER_H
#define FFS_INDEX_BUILD_SEGMENT_BUILDER_H

#include "index/build/document_check.h"
#include "index/build/segment_files.h"
#include "index/build/writer.h"

/* Files are created in files->dir, and are the caller's to remove. */
struct ffs_segment_builder *ffs_builder_open(const struct ffs_segment_files *files,
					     const struct ffs_writer_options *options, struct ffs_error *err);
/* Whether a document of that size would stay within the memory. An empty builder takes any. */
bool ffs_builder_has_room(struct ffs_segment_builder *builder, struct ffs_document_size size);
/* Copies a document that passed ffs_document_check(). A failure may be that of an earlier one. */
bool ffs_builder_add(struct ffs_segment_builder *builder, const struct ffs_item *items, size_t count,
		     struct ffs_document_size size, struct ffs_error *err);
/* Writes and syncs all six files. */
bool ffs_builder_finish(struct ffs_segment_builder *builder, struct ffs_segment_meta *info,
			struct ffs_error *err);
void ffs_builder_free(struct ffs_segment_builder *builder);

/* No document makes the builder grow by more than this many times its weight. */
#define FFS_GROWTH 16

#endif
