/* The newest segment speaks for an index, since an older release could not have opened it. */
#include "analysis/dialect.h"

void ffs_dialect_learn(struct ffs_dialect *dialect, struct ffs_release release, bool sstables)
{
	struct ffs_release known = dialect->release;
	if (release.major || release.minor > FFS_NEWEST_DIALECT.release.minor)
		release = FFS_NEWEST_DIALECT.release;
	if (release.format > known.format || (release.format == known.format && release.minor > known.minor))
		dialect->release = release;
	dialect->quickwit |= sstables;
}
