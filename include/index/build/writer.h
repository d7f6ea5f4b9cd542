/* Adds documents to an index directory as one commit: all of them, or none. */
#ifndef FFS_INDEX_BUILD_WRITER_H
#define FFS_INDEX_BUILD_WRITER_H

#include "format/container/meta.h"
#include "format/store/document.h"

/* The one folder of an index directory in which fastfs keeps its own files. */
#define FFS_STATE_FOLDER ".fastfs"

#define FFS_DEFAULT_MEMORY (UINT64_C(512) << 20)

/* Zero is the default of each. */
struct ffs_writer_options {
	uint64_t memory;                       /* bytes; a segment is cut before the writer would need more */
	unsigned threads;                      /* else one for each core */
	const struct ffs_analyzers *analyzers; /* those that the user declared, or NULL */
	unsigned release;                      /* for a new or empty index: 22 for tantivy 0.22 */
	const struct ffs_split_plan *splits;   /* if set, it stands in for the index, and `dir` is scratch */
};

struct ffs_writer_options ffs_writer_defaults(const struct ffs_writer_options *options);
/* Reads "0.22" or "0.22.1". Fails unless fastfs writes for that release. */
bool ffs_release_parse(const char *text, unsigned *minor, struct ffs_error *err);

struct ffs_commit_summary {
	uint64_t docs;
	struct ffs_buffer segments; /* their ids, in order, separated by spaces; the caller frees it */
	struct ffs_buffer notes;    /* a line for each thing that the user should know; the caller frees it */
};

/* Fails, saying why, unless fastfs can add rows of this schema to the index in `dir` exactly, or start one.
 */
bool ffs_writer_can_write(int dir, const struct ffs_schema *schema, const struct ffs_writer_options *options,
			  struct ffs_error *err);
/* Fails with EBUSY if another writer holds tantivy's writer lock. */
bool ffs_writer_lock_is_free(int dir, struct ffs_error *err);

/* `schema` must be the index's, if there is one, and outlive the writer. Clears what a killed writer left. */
struct ffs_writer *ffs_writer_open(int dir, const struct ffs_schema *schema,
				   const struct ffs_writer_options *options, struct ffs_error *err);
/* The minor release of tantivy that it writes for. */
unsigned ffs_writer_release(const struct ffs_writer *writer);
/* Copies one document. Each value has its field's type; a JSON field's may be an object or any JSON leaf. */
bool ffs_writer_add(struct ffs_writer *writer, const struct ffs_item *items, size_t count,
		    struct ffs_error *err);
/* Fails as ffs_writer_add() would for a fault of the document, and adds nothing. */
bool ffs_writer_takes(const struct ffs_writer *writer, const struct ffs_item *items, size_t count,
		      struct ffs_error *err);
/* Writes the last segment, still unseen by readers. The summary names what a commit will add. */
bool ffs_writer_prepare(struct ffs_writer *writer, struct ffs_commit_summary *summary, struct ffs_error *err);
/* One of the segments that are written, in order, or NULL after the last. Their files are in the folder. */
const struct ffs_segment_meta *ffs_writer_segment(const struct ffs_writer *writer, size_t index);
int ffs_writer_folder(const struct ffs_writer *writer);
/* Takes the writer lock, or fails with EBUSY. With no documents it only creates an index that is missing.
 * It may be called again only after a failure. */
bool ffs_writer_commit(struct ffs_writer *writer, struct ffs_error *err);
/* Removes whatever was not committed. */
void ffs_writer_close(struct ffs_writer *writer);

#endif
