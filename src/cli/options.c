/* Options may come before the verb, so they are first collected, and set once the verb is known. */
#include "cli/options.h"

#include <assert.h>
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/threads.h"

#define MAX_OPTIONS 96
#define FIRST_LONG_OPTION 256

struct given {
	struct ffs_bytes name;
	const char *value; /* NULL if it has none */
	bool listed;       /* after -o, where `name` starts the whole word */
};

struct parser {
	struct ffs_arguments *arguments;
	struct option known[MAX_OPTIONS + 1]; /* of all verbs */
	size_t known_count;
	char letters[16];
	struct ffs_buffer given;
	struct ffs_error *err;
};

const struct ffs_option_group *ffs_verb_group(const struct ffs_verb *verb, size_t index)
{
	if (!index)
		return &ffs_common_options;
	return index <= FFS_MAX_OPTION_GROUPS ? verb->groups[index - 1] : NULL;
}

static const struct option *find_known(const struct parser *p, struct ffs_bytes name)
{
	for (size_t i = 0; i < p->known_count; i++)
		if (ffs_bytes_equal(name, ffs_bytes_of(p->known[i].name)))
			return &p->known[i];
	return NULL;
}

static void learn_options(struct parser *p, const struct ffs_option *option)
{
	for (; option && option->name; option++) {
		if (find_known(p, ffs_bytes_of(option->name)))
			continue;
		assert(p->known_count < MAX_OPTIONS && strlen(p->letters) + 1 < sizeof(p->letters));
		p->letters[strlen(p->letters)] = option->letter;
		p->known[p->known_count] = (struct option){
			option->name, option->operand ? required_argument : no_argument, NULL,
			option->letter ? option->letter : FIRST_LONG_OPTION + (int)p->known_count
		};
		p->known_count++;
	}
}

static void learn_verbs(struct parser *p)
{
	learn_options(p, (const struct ffs_option[]){
				 { "help", .letter = 'h' }, { "version", .letter = 'V' }, { 0 } });
	for (const struct ffs_verb *const *verb = ffs_verbs; *verb; verb++) {
		for (size_t i = 0; ffs_verb_group(*verb, i); i++)
			learn_options(p, ffs_verb_group(*verb, i)->options);
		learn_options(p, (*verb)->own_options);
	}
}

static void collect(struct parser *p, struct given given)
{
	ffs_buffer_add(&p->given, &given, sizeof(given));
}

/* Splits the list in place. A comma after a backslash, or in a quoted SELinux context, belongs to the value.
 */
static void collect_list(struct parser *p, char *list)
{
	bool quoted = false;
	for (char *word = list, *end = list;; list++) {
		char next = *list;
		bool escaped = next == '\\' && list[1];
		if (next == '"')
			quoted = !quoted && ffs_bytes_end_with(ffs_bytes_at(word, (size_t)(end - word)),
							       ffs_bytes_of("context="));
		if (escaped || (next && (next != ',' || quoted))) {
			list += escaped;
			*end++ = *list;
			continue;
		}
		*end++ = '\0';
		size_t len = strcspn(word, "=");
		collect(p,
			(struct given){ ffs_bytes_at(word, len), word[len] ? word + len + 1 : NULL, true });
		if (!next)
			return;
		word = end;
	}
}

static void collect_known(struct parser *p, int code)
{
	for (size_t i = 0; i < p->known_count; i++)
		if (p->known[i].val == code)
			collect(p, (struct given){ ffs_bytes_of(p->known[i].name),
						   p->known[i].has_arg ? optarg : NULL });
}

static bool collect_options(struct parser *p, int argc, char **argv)
{
	for (int code;
	     ffs_ok(p->err) && (code = getopt_long(argc, argv, p->letters, p->known, NULL)) != -1;) {
		if (code == 'h' || code == 'V') {
			p->arguments->verb = code == 'h' ? &ffs_help_verb : &ffs_version_verb;
			break;
		}
		if (code == 'o')
			collect_list(p, optarg);
		else if (code == ':')
			ffs_error_set(p->err, FFS_INVALID, "the option %s needs a value", argv[optind - 1]);
		else if (code != '?')
			collect_known(p, code);
		else if (optopt && optopt < FIRST_LONG_OPTION)
			ffs_error_set(p->err, FFS_INVALID, "unknown option -%c", optopt);
		else
			ffs_error_set(p->err, FFS_INVALID, "unknown option %s", argv[optind - 1]);
	}
	return ffs_buffer_ok(&p->given, p->err) && ffs_ok(p->err);
}

/* A first word that is neither a verb nor a file, and does not look like a path. */
static bool is_mistyped_verb(const char *word)
{
	struct stat status;
	return *word && !strpbrk(word, "/.") && lstat(word, &status) != 0 && errno == ENOENT;
}

static bool refuse_mount(char **words, size_t count, struct ffs_error *err)
{
	char verbs[256];
	ffs_name_verbs(NULL, verbs, sizeof(verbs));
	if (count && is_mistyped_verb(*words))
		return ffs_fail(err, FFS_INVALID,
				"\"%s\" is no verb, and no folder to mount; the verbs are %s", *words, verbs);
	return ffs_fail(err, FFS_INVALID, "expected %s, or a verb: %s", ffs_verbs[0]->operands, verbs);
}

/* Every later message would repeat it. */
static bool has_password(const char *source)
{
	const char *rest = ffs_is_remote_path(source) ? strstr(source, "//") + 2 : "";
	return rest[strcspn(rest, ":/")] == ':' && strchr(rest, '@');
}

static bool read_operands(struct ffs_arguments *arguments, char **words, size_t count, struct ffs_error *err)
{
	const struct ffs_verb *verb = ffs_verbs[0];
	for (size_t i = 1; count && ffs_verbs[i]; i++)
		if (strcmp(*words, ffs_verbs[i]->name) == 0)
			verb = ffs_verbs[i];
	size_t named = verb != ffs_verbs[0];
	if (count < named + 1 + verb->fewest || count - named - 1 > verb->most)
		return named ? ffs_fail(err, FFS_INVALID, "expected %s %s", verb->name, verb->operands)
			     : refuse_mount(words, count, err);
	if (!named && is_mistyped_verb(*words)) {
		/* To a script, this is still a source that is missing. */
		refuse_mount(words, count, err);
		err->status = FFS_NOT_FOUND;
		return false;
	}
	if (has_password(words[named]))
		return ffs_fail(err, FFS_INVALID,
				"SOURCE takes no keys: give them in the AWS_* variables or a profile");
	arguments->verb = verb;
	arguments->source = ffs_source_path(words[named]);
	arguments->operands = words + named + 1;
	arguments->operand_count = count - named - 1;
	arguments->own = ffs_alloc(1, verb->own_size, err);
	return arguments->own != NULL;
}

static const struct ffs_option *find_option(const struct ffs_option *option, struct ffs_bytes name)
{
	for (; option && option->name; option++)
		if (ffs_bytes_equal(name, ffs_bytes_of(option->name)))
			return option;
	return NULL;
}

static bool apply(struct parser *p, const struct given *given)
{
	struct ffs_arguments *arguments = p->arguments;
	const struct ffs_verb *verb = arguments->verb;
	const struct ffs_option *option = find_option(verb->own_options, given->name);
	char *base = option ? arguments->own : (void *)arguments;
	for (size_t i = 0; !option && ffs_verb_group(verb, i); i++)
		option = find_option(ffs_verb_group(verb, i)->options, given->name);
	if (option)
		return ffs_option_set(option, base + option->offset, given->value, given->listed, p->err);
	const char *word = (const char *)given->name.data;
	if (given->listed && verb->take_word && verb->take_word(arguments, word))
		return true;
	if (!find_known(p, given->name))
		return ffs_fail(p->err, FFS_INVALID, "unknown option %s", word);
	return ffs_fail(p->err, FFS_INVALID, "the option %.*s is not for %s", (int)given->name.len, word,
			*verb->name ? verb->name : "a mount");
}

static bool apply_all(struct parser *p)
{
	const struct ffs_verb *verb = p->arguments->verb;
	/* There threads mostly wait for replies. */
	if (ffs_is_remote_path(p->arguments->source))
		p->arguments->tree.threads = FFS_MAX(p->arguments->tree.threads, FFS_REMOTE_THREADS / 2);
	for (size_t i = 0; i < FFS_ITEM_COUNT(&p->given, struct given); i++)
		if (!apply(p, &FFS_ITEMS(&p->given, struct given)[i]))
			return false;
	for (size_t i = 0; ffs_verb_group(verb, i); i++)
		if (ffs_verb_group(verb, i)->finish && !ffs_verb_group(verb, i)->finish(p->arguments, p->err))
			return false;
	return true;
}

bool ffs_arguments_parse(struct ffs_arguments *arguments, int argc, char **argv, struct ffs_error *err)
{
	*arguments =
		(struct ffs_arguments){ .tree = { .threads = ffs_core_count(), .cache = FFS_DEFAULT_CACHE } };
	struct parser p = { .arguments = arguments, .letters = ":o:", .err = err };
	learn_verbs(&p);
	if (collect_options(&p, argc, argv) && !arguments->verb &&
	    read_operands(arguments, argv + optind, (size_t)(argc - optind), err))
		apply_all(&p);
	ffs_buffer_free(&p.given);
	return ffs_ok(err);
}

static void free_lists(const struct ffs_option *option, void *base)
{
	for (; option && option->name; option++)
		if (option->kind == FFS_OPTION_LIST)
			free((void *)((struct ffs_strings *)(void *)((char *)base + option->offset))->items);
}

void ffs_arguments_free(struct ffs_arguments *arguments)
{
	if (!arguments->own)
		return;
	const struct ffs_option_group *group;
	for (size_t i = 0; (group = ffs_verb_group(arguments->verb, i)); i++) {
		if (group->end)
			group->end(arguments);
		free_lists(group->options, arguments);
	}
	free_lists(arguments->verb->own_options, arguments->own);
	free(arguments->own);
}
