/* Parses the command line by the verbs' tables, and prints them as --help. */
#ifndef FFS_CLI_OPTIONS_H
#define FFS_CLI_OPTIONS_H

#include "cli/verb.h"

/* FFS_INVALID is wrong usage. Free them also after a failure. --help and --version come back as verbs. */
bool ffs_arguments_parse(struct ffs_arguments *arguments, int argc, char **argv, struct ffs_error *err);
void ffs_arguments_free(struct ffs_arguments *arguments);

/* A verb's shared groups by number, the common one first. NULL after the last. */
const struct ffs_option_group *ffs_verb_group(const struct ffs_verb *verb, size_t index);

/* Gives an option's member its value, which is NULL if none was written. */
bool ffs_option_set(const struct ffs_option *option, void *member, const char *value, bool listed,
		    struct ffs_error *err);

/* "cat, ls and a mount": those that have the group, or for NULL the named verbs. */
void ffs_name_verbs(const struct ffs_option_group *group, char *text, size_t size);

extern const struct ffs_verb ffs_help_verb, ffs_version_verb;

#endif
