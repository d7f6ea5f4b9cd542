/* Which release of tantivy new segments are written for, and what that means for their bytes. */
#ifndef FFS_INDEX_COMMIT_RELEASE_H
#define FFS_INDEX_COMMIT_RELEASE_H

#include "analysis/dialect.h"
#include "format/store/store_writer.h"
#include "index/analyzers/analyzer.h"
#include "index/commit/live.h"

/* All that decides the bytes of a segment, apart from its documents. */
struct ffs_segment_style {
	const struct ffs_schema *schema;
	struct ffs_dialect dialect;
	uint32_t columnar_version, sstable_version;
	struct ffs_store_settings store;
	const struct ffs_field_chains *chains; /* by field id; only for adding rows */
};

/* Sets the release and the versions of all layers, which are those of the published one of that format. */
void ffs_style_set_release(struct ffs_segment_style *style, struct ffs_release release);
/* 0.`minor`, which is published. */
struct ffs_release ffs_published_release(unsigned minor);

/* Before format 6, blocks of postings are not stored minus one, and JSON numbers have frequencies of 0. */
static inline bool ffs_has_old_postings(const struct ffs_segment_style *style)
{
	return style->dialect.release.format < 6;
}

/* The oldest format under the newest release's name. No release writes that, so it says nothing of the index.
 */
#define FFS_ANY_RELEASE                                                                                      \
	((struct ffs_release){ 0, FFS_NEWEST_DIALECT.release.minor, 0, FFS_OLDEST_INDEX_FORMAT })
bool ffs_is_any_release(struct ffs_release release);

/*
 * Takes the release, the layers' versions and the kind of dictionary from the segments that are not in
 * `known`, which may be NULL. Leaves the release's format 0 if they do not tell.
 */
bool ffs_style_learn(struct ffs_segment_style *style, int dir, const struct ffs_meta *meta,
		     const struct ffs_live *known, struct ffs_error *err);

/* For an index without segments, whose meta.json has this text, fastfs notes what release it was made for. */
bool ffs_release_remember(int dir, struct ffs_bytes meta_text, unsigned minor, struct ffs_error *err);
/* 0 if it made no such note. */
unsigned ffs_release_recall(int dir, struct ffs_bytes meta_text);

#endif
