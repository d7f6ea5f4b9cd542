/* --help, which lists each option under the verbs that take it, and --version. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/options.h"

#define HEADING_SIZE 256
#define USAGE_WIDTH 30
#define OPTION_WIDTH 25

static bool has_group(const struct ffs_verb *verb, const struct ffs_option_group *group)
{
	for (size_t i = 0; ffs_verb_group(verb, i); i++)
		if (ffs_verb_group(verb, i) == group)
			return true;
	return false;
}

void ffs_name_verbs(const struct ffs_option_group *group, char *text, size_t size)
{
	const char *held = group && has_group(ffs_verbs[0], group) ? "a mount" : NULL;
	size_t len = 0;
	/* Each name is held back until the next tells whether it was the last. */
	for (size_t i = 1; ffs_verbs[i] && len < size; i++) {
		if (group && !has_group(ffs_verbs[i], group))
			continue;
		if (held)
			len += (size_t)snprintf(text + len, size - len, "%s%s", len ? ", " : "", held);
		held = ffs_verbs[i]->name;
	}
	if (held && len < size)
		snprintf(text + len, size - len, "%s%s", len ? " and " : "", held);
}

/* `heading` is the last that was printed, which groups of the same verbs share. */
static void print_options(const char *verbs, const struct ffs_option *option, char heading[HEADING_SIZE])
{
	if (strcmp(verbs, heading) != 0)
		printf("\nFor %s:\n", verbs);
	snprintf(heading, HEADING_SIZE, "%s", verbs);
	for (; option->name; option++) {
		int len = option->letter ? printf("  -%c, ", option->letter) : printf("  ");
		len += printf("--%s %s", option->name, option->operand ? option->operand : "");
		printf("%*s%s\n", FFS_MAX(OPTION_WIDTH - len, 2), "", option->help);
	}
}

/* Each group comes with the first verb that has it. */
static void print_new_groups(size_t at, char heading[HEADING_SIZE])
{
	const struct ffs_option_group *group;
	for (size_t i = 0; (group = ffs_verb_group(ffs_verbs[at], i)); i++) {
		size_t first = 0;
		while (!has_group(ffs_verbs[first], group))
			first++;
		char verbs[HEADING_SIZE] = "a mount and every verb";
		if (group != &ffs_common_options)
			ffs_name_verbs(group, verbs, sizeof(verbs));
		if (first == at)
			print_options(verbs, group->options, heading);
	}
}

static int print_help(struct ffs_arguments *arguments, struct ffs_error *err)
{
	(void)arguments, (void)err;
	puts("Shows a tantivy index as plain text.\n\nUsage:");
	for (size_t i = 0; ffs_verbs[i]; i++) {
		int len = printf("  fastfs %s%s%s", ffs_verbs[i]->name, i ? " " : "", ffs_verbs[i]->operands);
		printf("%*s%s\n", FFS_MAX(USAGE_WIDTH + 2 - len, 2), "", ffs_verbs[i]->help);
	}
	puts("\nSOURCE is an index's folder, an empty folder, a folder of segment files, a column\n"
	     "file, a Quickwit index, .split or folder of splits, or s3://BUCKET/PREFIX.\n"
	     "Each option can also be given as -o NAME[=VALUE],...");
	char heading[HEADING_SIZE] = "";
	for (size_t i = 0; ffs_verbs[i]; i++) {
		print_new_groups(i, heading);
		if (ffs_verbs[i]->own_options)
			print_options(ffs_verbs[i]->name, ffs_verbs[i]->own_options, heading);
	}
	puts("\nOthers:\n"
	     "  -h, --help             print this\n"
	     "  -V, --version          print the version\n\n"
	     "Exit status: 0 fine, 1 damaged, refused or missing, 2 wrong usage.\n"
	     "Start with: fastfs cat SOURCE README");
	return EXIT_SUCCESS;
}

static int print_version(struct ffs_arguments *arguments, struct ffs_error *err)
{
	(void)arguments, (void)err;
	puts(PACKAGE_STRING);
	return EXIT_SUCCESS;
}

const struct ffs_verb ffs_help_verb = { .run = print_help }, ffs_version_verb = { .run = print_version };
