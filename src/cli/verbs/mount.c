/* fastfs SOURCE MOUNTPOINT */
#include <grp.h>
#include <unistd.h>

#include "cli/verb.h"

/* What mount(8), fstab and systemd may hand on. A name that ends in = or - is a prefix. */
static const char *const for_libfuse[] = { "rw",
					   "dev",
					   "nodev",
					   "suid",
					   "nosuid",
					   "exec",
					   "noexec",
					   "noatime",
					   "sync",
					   "async",
					   "dirsync",
					   "auto_unmount",
					   "default_permissions",
					   "debug",
					   NULL };
static const char *const for_selinux[] = { "context=", "fscontext=", "defcontext=", "rootcontext=", NULL };
/* These are for mount(8) itself, or about what the tree lacks: access times, links and locks. */
static const char *const without_effect[] = {
	"defaults",   "auto",       "noauto",      "user",          "nouser",     "users",      "nousers",
	"owner",      "noowner",    "group",       "nogroup",       "nofail",     "_netdev",    "atime",
	"relatime",   "norelatime", "strictatime", "nostrictatime", "diratime",   "nodiratime", "lazytime",
	"nolazytime", "symfollow",  "nosymfollow", "iversion",      "noiversion", "mand",       "nomand",
	"silent",     "loud",       "seclabel",    "user=",         "comment=",   "helper=",    "uhelper=",
	"x-",         "X-",         NULL
};

static bool is_among(const char *option, const char *const *names)
{
	for (; *names; names++) {
		size_t len = strlen(*names);
		if (strncmp(option, *names, strchr("=-", (*names)[len - 1]) ? len : len + 1) == 0)
			return true;
	}
	return false;
}

static bool take_word(struct ffs_arguments *arguments, const char *word)
{
	bool is_label = is_among(word, for_selinux);
	/* A kernel without SELinux refuses a label, so mount(8) leaves it out there too. */
	bool passed = is_label ? access("/sys/fs/selinux/enforce", F_OK) == 0 : is_among(word, for_libfuse);
	if (passed)
		ffs_mount_option_add(&arguments->mount.passed, "", word);
	return passed || is_label || !*word || is_among(word, without_effect);
}

/* Objects have no owner and mode that the tree could take on. */
static bool find_group(struct ffs_mount_options *mount, const char *source, struct ffs_error *err)
{
	if (!mount->allow_other || !ffs_is_remote_path(source))
		return !mount->allow_group ||
		       ffs_fail(err, FFS_INVALID, "allow_group is for allow_other with a SOURCE in S3");
	if (!mount->allow_group)
		return ffs_fail(err, FFS_INVALID, "with a SOURCE in S3, allow_other needs allow_group=GROUP");
	const struct group *group = getgrnam(mount->allow_group);
	if (!group)
		return ffs_fail(err, FFS_INVALID, "there is no group %s", mount->allow_group);
	mount->group = group->gr_gid;
	return true;
}

static bool finish(struct ffs_arguments *arguments, struct ffs_error *err)
{
	arguments->mount.point = *arguments->operands;
	return ffs_buffer_ok(&arguments->mount.passed, err) &&
	       find_group(&arguments->mount, arguments->source, err);
}

static void end(struct ffs_arguments *arguments)
{
	ffs_buffer_free(&arguments->mount.passed);
}

static const struct ffs_option options[] = {
	{ "ro", NULL, FFS_OPTION_FLAG, FFS_ARGUMENT(mount.read_only), "refuse drops into ingest/" },
	{ "allow_other", NULL, FFS_OPTION_FLAG, FFS_ARGUMENT(mount.allow_other),
	  "let in those who may read SOURCE" },
	{ "allow_group", "GROUP", FFS_OPTION_TEXT, FFS_ARGUMENT(mount.allow_group),
	  "with allow_other, who may read a SOURCE in S3" },
	{ "direct_io", NULL, FFS_OPTION_FLAG, FFS_ARGUMENT(mount.direct_io),
	  "skip the page cache, for large reads" },
	{ "foreground", NULL, FFS_OPTION_FLAG, FFS_ARGUMENT(mount.foreground),
	  "do not go into the background", 'f' },
	{ 0 },
};

static const struct ffs_option_group mounting_options = { options, finish, end };

static int serve(struct ffs_arguments *arguments, struct ffs_tree *tree, struct ffs_error *err)
{
	return !ffs_mount(tree, &arguments->mount, &arguments->ingest, err);
}

static int run(struct ffs_arguments *arguments, struct ffs_error *err)
{
	return ffs_run_on_tree(arguments, serve, err);
}

/* See ingest.c. */
extern const struct ffs_option_group ffs_dropping_options;

const struct ffs_verb ffs_mount_verb = {
	"",
	"SOURCE MOUNTPOINT",
	"mount it; fusermount3 -u MOUNTPOINT unmounts",
	.fewest = 1,
	.most = 1,
	.groups = { &ffs_reading_options, &ffs_storage_options, &ffs_input_options, &ffs_dropping_options,
		    &ffs_publishing_options, &ffs_writing_options, &ffs_memory_options, &mounting_options },
	.take_word = take_word,
	.run = run,
};
