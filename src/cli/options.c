#include "cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stddef.h>
#include <stdlib.h>

#include "base/threads.h"

#define MOUNT (1U << FFS_MOUNT)
#define READING (MOUNT | 1U << FFS_CAT | 1U << FFS_LS)
#define WRITING (MOUNT | 1U << FFS_INGEST)
#define ALL (READING | WRITING | 1U << FFS_CHECK)
#define AT(member) offsetof(struct ffs_arguments, member)
#define FIRST_LONG_OPTION 256

static const struct {
	const char *name, *operands, *help;
	size_t fewest, most; /* operands after the source */
} commands[] = {
	[FFS_MOUNT] = { "", "SOURCE MOUNTPOINT", "mount it; fusermount3 -u MOUNTPOINT unmounts", 1, 1 },
	[FFS_CAT] = { "cat", "SOURCE PATH...", "print files of the tree, without a mount", 1, SIZE_MAX },
	[FFS_LS] = { "ls", "SOURCE [PATH]", "list a folder of the tree, without a mount", 0, 1 },
	[FFS_CHECK] = { "check", "SOURCE", "verify checksums and structure", 0, 0 },
	[FFS_INGEST] = { "ingest", "SOURCE FILE...", "add each file's rows; - is standard input", 1,
			 SIZE_MAX },
};

static const struct setting {
	const char *name, *operand;
	enum { FLAG, TEXT, SIZE, THREADS, LIST } kind;
	size_t offset;
	unsigned commands;
	const char *help;
} settings[] = {
	{ "pad", NULL, FLAG, AT(tree.pad), READING, "ten-digit document numbers, for join and comm" },
	{ "deleted", NULL, FLAG, AT(tree.deleted), READING, "show deleted documents too" },
	{ "spreadsheet", NULL, FLAG, AT(tree.spreadsheet), READING,
	  "keep a spreadsheet from running text as a formula" },
	{ "verify", NULL, FLAG, AT(opening.verify), READING, "check a file's checksum at its first use" },
	{ "snapshot", NULL, FLAG, AT(opening.snapshot), READING, "stay at the present commit, read-only" },
	{ "cache", "SIZE", SIZE, AT(tree.cache), READING, "memory for decoded dictionaries and text (192M)" },
	{ "threads", "N", THREADS, AT(tree.threads), ALL, "threads for one file (one for each core)" },
	{ "schema", "FILE", TEXT, AT(opening.schema), ALL,
	  "of a new index, or of segments without a meta.json" },
	{ "format", "NAME", TEXT, AT(ingest.format), WRITING,
	  "csv, tsv, jsonl, json, text, combined, gv32 or gv64" },
	{ "encoding", "NAME", TEXT, AT(ingest.encoding), WRITING,
	  "of input files, as iconv names it (UTF-8)" },
	{ "null", "TEXT", TEXT, AT(ingest.null), WRITING, "a cell that means no value" },
	{ "type", "NAME=TYPE", LIST, AT(types), WRITING, "a column's type, in place of the inferred one" },
	{ "memory", "SIZE", SIZE, AT(ingest.memory), WRITING, "for adding rows (512M)" },
	{ "dry-run", NULL, FLAG, AT(ingest.dry_run), 1U << FFS_INGEST,
	  "ingest: check the files and print their schema" },
	{ "quick", NULL, FLAG, AT(quick), 1U << FFS_CHECK, "check: the checksums only" },
	{ "ro", NULL, FLAG, AT(mount.read_only), MOUNT, "mount: refuse drops into ingest/" },
	{ "allow_other", NULL, FLAG, AT(mount.allow_other), MOUNT,
	  "mount: let in those who may read SOURCE" },
	{ "direct_io", NULL, FLAG, AT(mount.direct_io), MOUNT,
	  "mount: skip the page cache, for large reads" },
};

/* What mount(8), fstab and systemd may hand on. A name that ends in = or - is a prefix. */
static const char *const for_libfuse[] = { "rw",           "dev",
					   "nodev",        "suid",
					   "nosuid",       "exec",
					   "noexec",       "atime",
					   "noatime",      "sync",
					   "async",        "dirsync",
					   "auto_unmount", "default_permissions",
					   "debug",        "context=",
					   "fscontext=",   "defcontext=",
					   "rootcontext=", NULL };
static const char *const for_mount_itself[] = { "defaults",    "auto",     "noauto",     "user",
						"nouser",      "users",    "owner",      "group",
						"nofail",      "_netdev",  "relatime",   "norelatime",
						"strictatime", "diratime", "nodiratime", "lazytime",
						"nolazytime",  "user=",    "comment=",   "x-",
						"X-",          NULL };

static bool is_among(const char *option, const char *const *names)
{
	for (; *names; names++) {
		size_t len = strlen(*names);
		if (strncmp(option, *names, strchr("=-", (*names)[len - 1]) ? len : len + 1) == 0)
			return true;
	}
	return false;
}

/* Bytes, or with K, M, G or T, optionally followed by B or iB. */
static bool parse_size(const char *text, uint64_t *size)
{
	static const char units[] = "KMGT";
	char *end;
	errno = 0;
	*size = strtoull(text, &end, 10);
	const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
	unsigned shift = unit ? 10 * (unsigned)(unit - units + 1) : 0;
	end += unit != NULL;
	bool ok = isdigit((unsigned char)*text) && !errno && *size <= UINT64_MAX >> shift &&
		  (!*end || strcasecmp(end, "B") == 0 || (unit && strcasecmp(end, "iB") == 0));
	*size <<= shift;
	return ok;
}

struct parser {
	struct ffs_arguments *arguments;
	bool given[FFS_COUNT(settings)];
	const char *mount_only; /* an option that was given and that only a mount takes */
	struct ffs_error *err;
};

static bool apply(struct parser *p, const struct setting *setting, const char *value)
{
	void *member = (char *)p->arguments + setting->offset;
	uint64_t number;
	if (!value != !setting->operand)
		return ffs_fail(p->err, FFS_INVALID, "the option %s %s", setting->name,
				value ? "takes no value" : "needs a value");
	p->given[setting - settings] = true;
	switch (setting->kind) {
	case FLAG:
		*(bool *)member = true;
		return true;
	case TEXT:
		*(const char **)member = value;
		return true;
	case LIST:
		ffs_buffer_add(member, (const void *)&value, sizeof(value));
		return ffs_buffer_ok(member, p->err);
	case SIZE:
		return (value && parse_size(value, member) && *(uint64_t *)member >= 1 << 20) ||
		       ffs_fail(p->err, FFS_INVALID, "%s must be a size of at least 1M, such as 256M or 2G",
				setting->name);
	default:
		if (!value || !parse_size(value, &number) || !number || number > FFS_MAX_THREADS)
			return ffs_fail(p->err, FFS_INVALID, "%s must be from 1 to %d", setting->name,
					FFS_MAX_THREADS);
		*(unsigned *)member = (unsigned)number;
		return true;
	}
}

static bool apply_word(struct parser *p, const char *option)
{
	size_t len = strcspn(option, "=");
	for (const struct setting *setting = settings; setting < settings + FFS_COUNT(settings); setting++)
		if (ffs_bytes_equal(ffs_bytes_at(option, len), ffs_bytes_of(setting->name)))
			return apply(p, setting, option[len] ? option + len + 1 : NULL);
	p->mount_only = option;
	if (is_among(option, for_libfuse))
		ffs_buffer_printf(&p->arguments->mount.passed, ",%s", option);
	else if (*option && !is_among(option, for_mount_itself))
		return ffs_fail(p->err, FFS_INVALID, "unknown option %s", option);
	return true;
}

/* Splits the list in place. A comma after a backslash belongs to the value. */
static bool apply_list(struct parser *p, char *list)
{
	for (char *word = list, *end = list;; list++) {
		char next = *list;
		bool escaped = next == '\\' && list[1];
		if (escaped || (next && next != ',')) {
			list += escaped;
			*end++ = *list;
			continue;
		}
		*end++ = '\0';
		if (!apply_word(p, word) || !next)
			return ffs_ok(p->err);
		word = end;
	}
}

static bool read_options(struct parser *p, int argc, char **argv)
{
	struct option known[FFS_COUNT(settings) + 4] = { { "foreground", no_argument, NULL, 'f' },
							 { "help", no_argument, NULL, 'h' },
							 { "version", no_argument, NULL, 'V' } };
	for (size_t i = 0; i < FFS_COUNT(settings); i++)
		known[i + 3] = (struct option){ settings[i].name,
						settings[i].operand ? required_argument : no_argument, NULL,
						FIRST_LONG_OPTION + (int)i };
	for (int letter; ffs_ok(p->err) && (letter = getopt_long(argc, argv, ":fho:V", known, NULL)) != -1;) {
		if (letter >= FIRST_LONG_OPTION) {
			apply(p, &settings[letter - FIRST_LONG_OPTION], optarg);
		} else if (letter == 'o') {
			apply_list(p, optarg);
		} else if (letter == 'f') {
			p->arguments->mount.foreground = true;
			p->mount_only = "-f";
		} else if (letter == 'h' || letter == 'V') {
			p->arguments->command = letter == 'h' ? FFS_HELP : FFS_VERSION;
			break;
		} else if (letter == ':') {
			ffs_error_set(p->err, FFS_INVALID, "the option %s needs a value", argv[optind - 1]);
		} else if (optopt && optopt < FIRST_LONG_OPTION) {
			ffs_error_set(p->err, FFS_INVALID, "unknown option -%c", optopt);
		} else {
			ffs_error_set(p->err, FFS_INVALID, "unknown option %s", argv[optind - 1]);
		}
	}
	return ffs_ok(p->err);
}

static bool read_operands(struct ffs_arguments *arguments, char **words, size_t count, struct ffs_error *err)
{
	for (enum ffs_command command = FFS_CAT; count && command < FFS_COUNT(commands); command++)
		if (strcmp(*words, commands[command].name) == 0)
			arguments->command = command;
	size_t named = arguments->command != FFS_MOUNT;
	if (count < named + 1 + commands[arguments->command].fewest ||
	    count - named - 1 > commands[arguments->command].most)
		return ffs_fail(err, FFS_INVALID, "expected %s%s%s%s", commands[arguments->command].name,
				named ? " " : "", commands[arguments->command].operands,
				named ? "" : ", or cat, ls, check or ingest");
	arguments->source = words[named];
	arguments->operands = words + named + 1;
	arguments->operand_count = count - named - 1;
	return true;
}

static bool options_suit_command(const struct parser *p)
{
	enum ffs_command command = p->arguments->command;
	const char *stray = command == FFS_MOUNT ? NULL : p->mount_only;
	for (size_t i = 0; i < FFS_COUNT(settings); i++)
		if (p->given[i] && !(settings[i].commands >> command & 1))
			stray = settings[i].name;
	return !stray || ffs_fail(p->err, FFS_INVALID, "the option %s is not for %s", stray,
				  command == FFS_MOUNT ? "a mount" : commands[command].name);
}

bool ffs_arguments_parse(struct ffs_arguments *arguments, int argc, char **argv, struct ffs_error *err)
{
	*arguments =
		(struct ffs_arguments){ .tree = { .threads = ffs_core_count(), .cache = FFS_DEFAULT_CACHE } };
	struct parser p = { .arguments = arguments, .err = err };
	if (!read_options(&p, argc, argv) || arguments->command >= FFS_HELP)
		return ffs_ok(err);
	if (!read_operands(arguments, argv + optind, (size_t)(argc - optind), err) ||
	    !options_suit_command(&p))
		return false;
	arguments->ingest.schema_file = arguments->opening.schema;
	arguments->ingest.threads = arguments->tree.threads;
	arguments->ingest.types = FFS_ITEMS(&arguments->types, const char *);
	arguments->ingest.type_count = FFS_ITEM_COUNT(&arguments->types, const char *);
	return ffs_buffer_ok(&arguments->mount.passed, err) &&
	       ffs_ingest_options_check(&arguments->ingest, err);
}

void ffs_arguments_free(struct ffs_arguments *arguments)
{
	ffs_buffer_free(&arguments->types);
	ffs_buffer_free(&arguments->mount.passed);
}

void ffs_print_help(FILE *out)
{
	fputs("Shows a tantivy index as plain text.\n\nUsage:\n", out);
	for (size_t i = 0; i < FFS_COUNT(commands); i++)
		fprintf(out, "  fastfs %s%s%-*s%s\n", commands[i].name, i ? " " : "",
			23 - (int)strlen(commands[i].name) - (i > 0), commands[i].operands, commands[i].help);
	fputs("\nSOURCE is an index's folder, an empty folder, a folder of segment files, a column\n"
	      "file, a Quickwit .split, or a folder of splits.\n\n"
	      "Options, each also as -o NAME[=VALUE],...:\n",
	      out);
	for (const struct setting *setting = settings; setting < settings + FFS_COUNT(settings); setting++)
		fprintf(out, "  --%s %-*s%s\n", setting->name, 17 - (int)strlen(setting->name),
			setting->operand ? setting->operand : "", setting->help);
	fputs("\n  -f, --foreground    mount: do not go into the background\n"
	      "  -h, --help          print this\n"
	      "  -V, --version       print the version\n\n"
	      "Exit status: 0 fine, 1 damaged, refused or missing, 2 wrong usage.\n"
	      "Start with: fastfs cat SOURCE README\n",
	      out);
}
