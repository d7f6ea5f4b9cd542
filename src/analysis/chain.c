/*
 * A chain as text.
 *
 * chain := tokenizer ("+" filter)*
 * step  := name [":" argument], where an argument has %XX for any byte, and must for "+" and "%"
 */
#include "analysis/steps/step.h"
#include "codec/text/name.h"

static const struct ffs_step_kind *find_kind(const struct ffs_step_kind *kind, struct ffs_bytes name)
{
	for (; kind->name; kind++)
		if (ffs_bytes_equal(name, ffs_bytes_of(kind->name)))
			return kind;
	return NULL;
}

static bool refuse_name(const struct ffs_step_kind *kinds, struct ffs_bytes name, struct ffs_error *err)
{
	struct ffs_buffer known = { 0 };
	for (const struct ffs_step_kind *kind = kinds; kind->name; kind++)
		ffs_buffer_printf(&known, "%s%s%s%s", kind == kinds ? "" : ", ", kind->name,
				  kind->operand ? ":" : "", kind->operand ? kind->operand : "");
	ffs_error_set(err, FFS_INVALID, "\"%.*s\" is not a %s one of %s", (int)name.len, name.data,
		      kinds == ffs_filter_kinds ? "filter; each later step is"
						: "tokenizer; a chain starts with",
		      ffs_buffer_string(&known));
	ffs_buffer_free(&known);
	return false;
}

bool ffs_step_argument(const struct ffs_step *step, struct ffs_buffer *text, struct ffs_error *err)
{
	struct ffs_bytes raw = step->argument;
	for (size_t at = 0; at < raw.len; at++) {
		if (raw.data[at] != '%') {
			ffs_buffer_add_byte(text, raw.data[at]);
			continue;
		}
		if (raw.len - at < 3 || memcmp(raw.data + at, "%00", 3) == 0 ||
		    !ffs_hex_decode(ffs_bytes_at(raw.data + at + 1, 2), text))
			return ffs_buffer_ok(text, err) &&
			       ffs_fail(err, FFS_INVALID, "write a %% as %%25, and a + as %%2B");
		at += 2;
	}
	ffs_buffer_string(text);
	return ffs_buffer_ok(text, err);
}

bool ffs_step_number(const char **text, uint32_t *number)
{
	const char *start = *text;
	for (*number = 0; **text >= '0' && **text <= '9' && *text - start < 9; ++*text)
		*number = *number * 10 + (uint32_t)(**text - '0');
	return *text > start;
}

/* A short argument without escapes needs no memory, so that reading a built-in chain cannot fail. */
static bool read_argument(struct ffs_step *step, struct ffs_error *err)
{
	char plain[16] = "";
	if (step->argument.len < sizeof(plain) && !memchr(step->argument.data, '%', step->argument.len)) {
		memcpy(plain, step->argument.data, step->argument.len);
		return step->kind->read(step, plain, err);
	}
	struct ffs_buffer text = { 0 };
	bool ok =
		ffs_step_argument(step, &text, err) && step->kind->read(step, ffs_buffer_string(&text), err);
	ffs_buffer_free(&text);
	return ok;
}

static bool add_step(struct ffs_chain *chain, const char *text, size_t len, struct ffs_error *err)
{
	const struct ffs_step_kind *kinds = chain->count ? ffs_filter_kinds : ffs_tokenizer_kinds;
	struct ffs_bytes name = ffs_bytes_at(text, strcspn(text, ":+"));
	const struct ffs_step_kind *kind = find_kind(kinds, name);
	if (!kind && chain->count == 1 && ffs_chain_find(chain, "regex") &&
	    !(len && *text >= 'a' && *text <= 'z'))
		return ffs_fail(err, FFS_INVALID,
				"a + starts the next step, so write one in a pattern as %%2B");
	if (!kind)
		return refuse_name(kinds, name, err);
	if (chain->count == FFS_MAX_STEPS)
		return ffs_fail(err, FFS_INVALID, "a chain has at most %d steps", FFS_MAX_STEPS);
	struct ffs_step *step = &chain->steps[chain->count++];
	*step = (struct ffs_step){ kind,
				   ffs_bytes_after(ffs_bytes_at(text, len), FFS_MIN(name.len + 1, len)) };
	if (!kind->operand)
		return name.len == len || ffs_fail(err, FFS_INVALID, "%s takes no argument", kind->name);
	if (!step->argument.len)
		return ffs_fail(err, FFS_INVALID, "write %s as %s:%s", kind->name, kind->name, kind->operand);
	if (read_argument(step, err))
		return true;
	ffs_error_prefix(err, "%.*s", (int)len, text);
	return false;
}

static bool read_steps(struct ffs_chain *chain, const char *text, bool from_user, struct ffs_error *err)
{
	*chain = (struct ffs_chain){ .new_stems = true };
	for (;; text++) {
		size_t len = strcspn(text, "+"), name_len = strcspn(text, ":+");
		bool names_file = chain->count && strncmp(text + name_len, ":@", 2) == 0;
		if (!from_user && (names_file || strncmp(text, "exec:", name_len + 1) == 0))
			return ffs_fail(err, FFS_INVALID, "only --analyzer can name a file or a command");
		if (!add_step(chain, text, len, err))
			return false;
		text += len;
		if (!*text)
			return true;
	}
}

bool ffs_chain_load(struct ffs_chain *chain, const char *text, struct ffs_error *err)
{
	return read_steps(chain, text, true, err);
}

void ffs_chain_discard(struct ffs_chain *chain)
{
	for (struct ffs_step *step = chain->steps; step < chain->steps + chain->count; step++)
		if (step->kind->discard)
			step->kind->discard(step);
	chain->count = 0;
}

bool ffs_chain_read(struct ffs_chain *chain, const char *text, struct ffs_error *err)
{
	return read_steps(chain, text, false, err);
}

void ffs_chain_spell(const struct ffs_chain *chain, struct ffs_buffer *text)
{
	for (const struct ffs_step *step = chain->steps; step < chain->steps + chain->count; step++) {
		ffs_buffer_printf(text, "%s%s%s", step == chain->steps ? "" : "+", step->kind->name,
				  step->argument.len ? ":" : "");
		ffs_buffer_add_bytes(text, step->argument);
	}
}

const struct ffs_step *ffs_chain_find(const struct ffs_chain *chain, const char *name)
{
	for (const struct ffs_step *step = chain->steps; step < chain->steps + chain->count; step++)
		if (strcmp(step->kind->name, name) == 0)
			return step;
	return NULL;
}

uint32_t ffs_chain_growth(const struct ffs_chain *chain)
{
	/* It is asked for each value of a document, and few tokenizers have sizes. */
	const struct ffs_step *grams = chain->steps[0].least ? ffs_chain_find(chain, "ngram") : NULL;
	return grams ? grams->most - grams->least + 1 : 1;
}

struct ffs_chain ffs_chain_normalizer(const struct ffs_chain *chain)
{
	struct ffs_chain normalizer = { 1, { { find_kind(ffs_tokenizer_kinds, ffs_bytes_of("raw")) } } };
	for (size_t i = 1; i < chain->count; i++)
		if (chain->steps[i].kind->normalizes)
			normalizer.steps[normalizer.count++] = chain->steps[i];
	return normalizer;
}

bool ffs_chain_is_local(const struct ffs_chain *chain)
{
	const struct ffs_step *tokenizer = &chain->steps[0];
	return tokenizer->kind->local ||
	       ffs_bytes_equal(tokenizer->argument, ffs_bytes_of(FFS_WORD_PATTERN)) ||
	       ffs_bytes_equal(tokenizer->argument, ffs_bytes_of(FFS_ASCII_WORD_PATTERN));
}

bool ffs_chain_is_exact(const struct ffs_chain *chain, struct ffs_error *err)
{
	for (const struct ffs_step *step = chain->steps; step < chain->steps + chain->count; step++)
		if (step->kind->run == ffs_stem && !ffs_stem_is_exact(step, chain->new_stems, err))
			return false;
	return true;
}
