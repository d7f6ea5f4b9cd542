/* How a verb and its options are described. A mount's -o name=value is a verb's --name value. */
#ifndef FFS_CLI_VERB_H
#define FFS_CLI_VERB_H

#include <limits.h>

#include "fuse/mount.h"

/* What the command line said. It borrows from argv. */
struct ffs_arguments {
	const struct ffs_verb *verb;
	const char *source;
	char **operands; /* those after the source */
	size_t operand_count;

	struct ffs_source_options opening;
	struct ffs_tree_options tree;
	struct ffs_ingest_options ingest;
	struct ffs_mount_options mount;
	void *own; /* the verb's own options, zeroed at first */
	char schema_path[PATH_MAX];
};

/* Each kind sets a member of one type. */
enum ffs_option_kind {
	FFS_OPTION_FLAG,    /* bool */
	FFS_OPTION_TEXT,    /* const char * */
	FFS_OPTION_LIST,    /* struct ffs_strings; it may be given several times */
	FFS_OPTION_SIZE,    /* uint64_t, at least 1M */
	FFS_OPTION_NUMBER,  /* uint64_t */
	FFS_OPTION_THREADS, /* unsigned */
	FFS_OPTION_CUSTOM,  /* whatever `set` makes of it */
};

struct ffs_option {
	const char *name;    /* one that several verbs have takes an operand in all or in none */
	const char *operand; /* NULL for a flag */
	enum ffs_option_kind kind;
	size_t offset; /* in struct ffs_arguments, or for a verb's own option in `own` */
	const char *help;
	char letter; /* its short form, if it has one */
	/* `listed`: it came in a list after -o, as fstab gives it. */
	bool (*set)(void *member, const char *value, bool listed, struct ffs_error *err);
};

#define FFS_ARGUMENT(member) offsetof(struct ffs_arguments, member)

/* Options that several verbs share. */
struct ffs_option_group {
	const struct ffs_option *options; /* ended by one without a name */
	/* Optional. Runs once all options are set; a failure is wrong usage. */
	bool (*finish)(struct ffs_arguments *arguments, struct ffs_error *err);
	/* Optional. Frees what `set` and `finish` made, whether or not they ran. */
	void (*end)(struct ffs_arguments *arguments);
};

extern const struct ffs_option_group ffs_common_options, ffs_reading_options, ffs_input_options,
	ffs_writing_options, ffs_memory_options, ffs_dry_run_options, ffs_storage_options,
	ffs_publishing_options;

#define FFS_MAX_OPTION_GROUPS 8

struct ffs_verb {
	const char *name; /* "" for the mount */
	const char *operands, *help;
	size_t fewest, most; /* operands after the source */
	/* Besides the common options. */
	const struct ffs_option_group *groups[FFS_MAX_OPTION_GROUPS];
	const struct ffs_option *own_options; /* may be NULL */
	size_t own_size;
	/* Optional. Takes a word of -o that is no option of fastfs; false if it is unknown here too. */
	bool (*take_word)(struct ffs_arguments *arguments, const char *word);
	/* For a verb that cannot change a Quickwit index: what Quickwit does in its place. */
	const char *in_quickwit;
	/* Returns the exit status. An error that it leaves set is printed. */
	int (*run)(struct ffs_arguments *arguments, struct ffs_error *err);
};

/* In the order of --help, the mount first, and then NULL. */
extern const struct ffs_verb *const ffs_verbs[];

/* For `run`: opens the source at one commit, or under a mount at each, and calls `use` with its tree. */
int ffs_run_on_tree(struct ffs_arguments *arguments,
		    int (*use)(struct ffs_arguments *arguments, struct ffs_tree *tree, struct ffs_error *err),
		    struct ffs_error *err);

/* Prints an error that is set as "fastfs: subject: cause". Returns the exit status for it. */
int ffs_report(const char *subject, const struct ffs_error *err);
/* Without the file:// with which Quickwit spells a folder. */
const char *ffs_source_path(const char *word);

#endif
