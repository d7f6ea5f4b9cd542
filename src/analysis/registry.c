/* The names of analyzers: tantivy's, Quickwit's, and those that the user declared. */
#include "analysis/registry.h"

#include <assert.h>
#include <stdlib.h>

#include "analysis/steps/step.h"

/* Quickwit 0.6 still had tantivy's limit on the length of a word. */
#define FIRST_RELEASE_OF_QUICKWIT_LIMITS 21

struct builtin {
	const char *name, *chain;
	uint32_t disputed_length;
};

static const struct builtin of_tantivy[] = {
	{ "default", "simple+long:40+lower" },
	{ "en_stem", "simple+long:40+lower+stem:en" },
	{ "raw", "raw" },
	{ "whitespace", "whitespace" },
	{ 0 },
};

/* Where Quickwit and tantivy differ, these keep what either does. */
static const struct builtin of_both[] = {
	{ "default", "simple+long:255+lower", 40 },
	{ "en_stem", "simple+long:255+lower+stem:en", 40 },
	{ "raw", "raw", 255 },
	{ 0 },
};

static const struct builtin raw_of_quickwit = { "raw", "raw+long:255" };

static const struct builtin of_quickwit[] = {
	{ "lowercase", "raw+lower+long:255" },
	{ "raw_lowercase", "raw+lower+long:255" },
	{ "chinese_compatible", "chinese+long:255+lower" },
	{ "source_code_default", "code+long:255+lower+fold" },
	{ "source_code_with_hex", "hexcode+long:255+lower+fold" },
	{ "unicode_segmenter", "unicode+lower+long:255" },
	{ "datadog", "unicode+lower+long:255" },
	{ 0 },
};

struct ffs_analyzers {
	struct ffs_analyzers *next; /* declared earlier */
	struct ffs_buffer text;     /* the name, a NUL, and the chain */
	enum ffs_meaning meaning;
	struct ffs_chain chain;
};

static const struct builtin *find_builtin(const struct builtin *builtin, struct ffs_bytes name)
{
	for (; builtin->name; builtin++)
		if (ffs_bytes_equal(name, ffs_bytes_of(builtin->name)))
			return builtin;
	return NULL;
}

static const struct builtin *builtin_in(struct ffs_dialect dialect, struct ffs_bytes name)
{
	const struct builtin *builtin = dialect.quickwit ? find_builtin(of_quickwit, name) : NULL;
	if (!builtin && dialect.quickwit && dialect.release.minor >= FIRST_RELEASE_OF_QUICKWIT_LIMITS)
		builtin = dialect.certain && ffs_bytes_equal(name, ffs_bytes_of("raw"))
				  ? &raw_of_quickwit
				  : find_builtin(of_both, name);
	return builtin ? builtin : find_builtin(of_tantivy, name);
}

static const struct ffs_analyzers *find_declared(const struct ffs_analyzers *declared, const char *name)
{
	while (declared && strcmp((const char *)declared->text.data, name) != 0)
		declared = declared->next;
	return declared;
}

enum ffs_meaning ffs_analyzers_find(const struct ffs_analyzers *analyzers, const char *name,
				    struct ffs_dialect dialect, struct ffs_chain *chain)
{
	const struct ffs_analyzers *declared = find_declared(analyzers, name);
	const struct builtin *builtin = builtin_in(dialect, ffs_bytes_of(name));
	*chain = (struct ffs_chain){ 0 };
	if (declared && declared->meaning == FFS_MEANS_DECLARED) {
		*chain = declared->chain;
	} else if (builtin) {
		struct ffs_error never;
		ffs_error_clear(&never);
		ffs_chain_read(chain, builtin->chain, &never);
		assert(ffs_ok(&never));
		chain->disputed_length = dialect.certain ? 0 : builtin->disputed_length;
	}
	chain->new_stems = ffs_has_new_stems(dialect);
	return declared ? declared->meaning : builtin ? FFS_MEANS_BUILTIN : FFS_MEANS_NOTHING;
}

/* A chain may start with the name of a built-in analyzer, which stands for its steps. */
static void spell_out(const char *chain, struct ffs_buffer *text)
{
	struct ffs_bytes first = ffs_bytes_at(chain, strcspn(chain, "+"));
	const struct builtin *builtin = find_builtin(of_tantivy, first);
	if (!builtin)
		builtin = find_builtin(of_quickwit, first);
	ffs_buffer_printf(text, "%s%s", builtin ? builtin->chain : "", chain + (builtin ? first.len : 0));
}

static bool read_meaning(struct ffs_analyzers *entry, const char *chain, bool may_run_commands,
			 struct ffs_error *err)
{
	entry->meaning = strcmp(chain, "verbatim") == 0   ? FFS_MEANS_VERBATIM
			 : strcmp(chain, "inferred") == 0 ? FFS_MEANS_INFERRED
							  : FFS_MEANS_DECLARED;
	if (!may_run_commands && ffs_bytes_start_with(ffs_bytes_of(chain), ffs_bytes_of("exec:")))
		return ffs_fail(err, FFS_INVALID, "exec: is refused after -o; give it with --analyzer");
	return entry->meaning != FFS_MEANS_DECLARED || ffs_chain_load(&entry->chain, chain, err);
}

bool ffs_analyzers_declare(struct ffs_analyzers **analyzers, const char *declaration, bool may_run_commands,
			   struct ffs_error *err)
{
	size_t name_len = strcspn(declaration, "=");
	if (!name_len || !declaration[name_len])
		return ffs_fail(err, FFS_INVALID,
				"an analyzer is declared as NAME=CHAIN, such as app=simple+lower+stem:en");
	struct ffs_analyzers *entry = ffs_alloc(1, sizeof(*entry), err);
	if (!entry)
		return false;
	ffs_buffer_add(&entry->text, declaration, name_len);
	ffs_buffer_add_byte(&entry->text, '\0');
	spell_out(declaration + name_len + 1, &entry->text);
	const char *name = ffs_buffer_string(&entry->text);
	if (ffs_buffer_ok(&entry->text, err) && find_declared(*analyzers, name))
		ffs_error_set(err, FFS_INVALID, "it is declared twice");
	if (!ffs_ok(err) || !read_meaning(entry, name + name_len + 1, may_run_commands, err)) {
		ffs_error_prefix(err, "analyzer \"%.*s\"", (int)name_len, declaration);
		ffs_analyzers_free(entry);
		return false;
	}
	entry->next = *analyzers;
	*analyzers = entry;
	return true;
}

bool ffs_analyzers_run_commands(const struct ffs_analyzers *analyzers)
{
	while (analyzers && !ffs_chain_find(&analyzers->chain, "exec"))
		analyzers = analyzers->next;
	return analyzers != NULL;
}

const char *ffs_analyzers_name(const struct ffs_analyzers *analyzers, size_t index)
{
	while (analyzers && index--)
		analyzers = analyzers->next;
	return analyzers ? (const char *)analyzers->text.data : NULL;
}

void ffs_analyzers_free(struct ffs_analyzers *analyzers)
{
	while (analyzers) {
		struct ffs_analyzers *next = analyzers->next;
		ffs_chain_discard(&analyzers->chain);
		ffs_buffer_free(&analyzers->text);
		free(analyzers);
		analyzers = next;
	}
}
