/*
 * Reads a source's tree, and aborts unless: every failure names its place; a file gives the same text
 * streamed as sized and read in spans; every listed name opens; and nothing is damaged where check finds
 * nothing.
 */
#ifndef FFS_TESTS_FUZZ_SUPPORT_WALK_H
#define FFS_TESTS_FUZZ_SUPPORT_WALK_H

#include "tree/engine/tree.h"

/* A bit for each of these, or all of them. */
enum walk_part { WALK_COLUMNS = 1, WALK_TERMS = 2, WALK_STORE = 4, WALK_LISTS = 8, WALK_ALL = 15 };

/* `choice` picks the options, the spelling, and which few of a folder's many children are read. */
void walk_source(struct ffs_source *source, enum walk_part parts, uint64_t choice);
/* One file, or one folder's list, of a source that is sound. */
void walk_sound_path(struct ffs_tree *tree, const char *path);

#endif
