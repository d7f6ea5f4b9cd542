/* What a tokenizer's name means: the chains that the user declared, and the built-in ones. */
#ifndef FFS_ANALYSIS_REGISTRY_H
#define FFS_ANALYSIS_REGISTRY_H

#include "analysis/chain.h"

/* The declared ones. NULL is none. Safe on any thread once all are declared. */
struct ffs_analyzers;

enum ffs_meaning {
	FFS_MEANS_NOTHING,
	FFS_MEANS_BUILTIN,
	FFS_MEANS_DECLARED,
	FFS_MEANS_VERBATIM, /* NAME=verbatim */
	FFS_MEANS_INFERRED, /* NAME=inferred */
};

/* Adds NAME=CHAIN, and reads the files that it names. Makes the registry if there is none. */
bool ffs_analyzers_declare(struct ffs_analyzers **analyzers, const char *declaration, bool may_run_commands,
			   struct ffs_error *err);
bool ffs_analyzers_run_commands(const struct ffs_analyzers *analyzers);
/* The name of a declaration, counting from the last. NULL after the first. */
const char *ffs_analyzers_name(const struct ffs_analyzers *analyzers, size_t index);
void ffs_analyzers_free(struct ffs_analyzers *analyzers);

/* Gives the declared chain, or else the built-in one, or else one without steps. */
enum ffs_meaning ffs_analyzers_find(const struct ffs_analyzers *analyzers, const char *name,
				    struct ffs_dialect dialect, struct ffs_chain *chain);

#endif
