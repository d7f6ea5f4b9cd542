/* What is wasteful or damaged in an index, in words, with the command that cures it. */
#ifndef FFS_INDEX_CURE_ADVICE_H
#define FFS_INDEX_CURE_ADVICE_H

#include "index/check/check.h"

/* Appends a line for each kind of waste: "kind: what was measured. Cure: command". */
bool ffs_advise_on_waste(const struct ffs_source *source, const struct ffs_commit *commit,
			 struct ffs_buffer *text, struct ffs_error *err);
/* Appends a line for each cure that the findings need, and one for any orphans. */
bool ffs_advise_cures(const struct ffs_source *source, const struct ffs_commit *commit,
		      const struct ffs_check_report *report, struct ffs_buffer *text, struct ffs_error *err);

#endif
