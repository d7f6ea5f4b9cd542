/*
 * Ranks the tokenizers, and then adds, swaps, moves and removes one filter at a time for as long as more of
 * the sample agrees. So a filter is in the chain only if some token calls for it, but for `lower`: nearly
 * every application has that.
 */
#include "index/analyzers/infer.h"

#include <stdio.h>

#include "index/analyzers/agreement.h"

#define STEP_SIZE 28
#define MOST_STEPS 7
#define MOST_CANDIDATES 16
#define CANDIDATES_REFINED 4
#define MOST_ROUNDS 4
#define NEARLY 0.95
/* What bounds the time where no chain fits. */
#define MOST_TOKENS_COMPARED 1500000
#define LONGEST_GRAM 300
/* Filters may spoil most grams of a size that the tokenizer does make. */
#define LEAST_SHARE_OF_A_GRAM_SIZE 0.1
/* A shorter limit would explain a wrong chain's misses away. */
#define SHORTEST_LIMIT 4

/* Of those that fit, the first is taken. N-grams come last. */
static const char *const tokenizers[] = {
	"simple", "whitespace", "raw",     ("regex:" FFS_WORD_PATTERN),       "chinese",
	"code",   "hexcode",    "unicode", ("regex:" FFS_ASCII_WORD_PATTERN), "regex:[^,]%2B",
};
/* Where each goes at first. */
static const char *const usual_order[] = { "long", "lower", "fold", "alnum", "stop", "stem" };
static const unsigned usual_limits[] = { 40, 255, 256, 100, 128, 64, 50, 32, 30, 20, 80, 200 };

struct candidate {
	size_t count;
	char steps[MOST_STEPS][STEP_SIZE];
	struct ffs_agreement agreement;
};

struct search {
	struct ffs_sample *sample;
	struct ffs_dialect dialect;
	struct ffs_error *err;
	int64_t compared;
};

static void spell(const struct candidate *c, char text[FFS_CHAIN_TEXT_SIZE])
{
	for (size_t i = 0, len = 0; i < c->count; i++)
		len += (size_t)snprintf(text + len, FFS_CHAIN_TEXT_SIZE - len, "%s%s", i ? "+" : "",
					c->steps[i]);
}

static void measure(struct search *s, struct candidate *c, enum ffs_scope scope, int64_t most_differing)
{
	char text[FFS_CHAIN_TEXT_SIZE] = "";
	struct ffs_chain chain;
	spell(c, text);
	c->agreement = (struct ffs_agreement){ 0 };
	if (!ffs_ok(s->err) || !ffs_chain_read(&chain, text, s->err))
		return;
	chain.new_stems = ffs_has_new_stems(s->dialect);
	ffs_compare(s->sample, &chain, scope, most_differing, &c->agreement, s->err);
	s->compared += c->agreement.agreed + c->agreement.differed;
}

static int64_t merit(const struct candidate *c)
{
	return c->agreement.agreed - c->agreement.differed;
}

/* Takes the variant if it is better. One of which more differs is not measured to the end. */
static bool try(struct search *s, struct candidate *best, struct candidate variant)
{
	if (s->compared > MOST_TOKENS_COMPARED)
		return false;
	measure(s, &variant, FFS_COMPARE_TOKENS, best->agreement.differed);
	bool better = variant.agreement.differed <= best->agreement.differed && merit(&variant) > merit(best);
	if (better)
		*best = variant;
	return better;
}

static bool is_kind(const char *step, const char *name)
{
	size_t len = strcspn(name, ":");
	return strncmp(step, name, len) == 0 && (!step[len] || step[len] == ':');
}

static size_t usual_place(const char *step)
{
	size_t place = 0;
	while (!is_kind(step, usual_order[place]))
		place++;
	return place;
}

static struct candidate without(struct candidate c, size_t i)
{
	memmove(c.steps[i], c.steps[i] + STEP_SIZE, (--c.count - i) * STEP_SIZE);
	return c;
}

static struct candidate with_at(struct candidate c, size_t i, const char *step)
{
	memmove(c.steps[i] + STEP_SIZE, c.steps[i], (c.count++ - i) * STEP_SIZE);
	snprintf(c.steps[i], STEP_SIZE, "%s", step);
	return c;
}

static struct candidate without_kind(struct candidate c, const char *step)
{
	for (size_t i = 1; i < c.count; i++)
		if (is_kind(c.steps[i], step))
			return without(c, i);
	return c;
}

/* In place of the filter of its kind, or else where it usually is. */
static struct candidate with(struct candidate c, const char *step)
{
	size_t i = 1;
	while (i < c.count && !is_kind(c.steps[i], step))
		i++;
	if (i < c.count)
		return with_at(without(c, i), i, step);
	while (i > 1 && usual_place(c.steps[i - 1]) > usual_place(step))
		i--;
	return with_at(c, i, step);
}

/* Where all agrees, no filter is added, but another in the place of one may keep more tokens. */
static void try_filter(struct search *s, struct candidate *best, const char *step, bool anywhere)
{
	struct candidate rest = without_kind(*best, step);
	if (!best->agreement.differed && rest.count == best->count)
		return;
	if (!anywhere)
		try(s, best, with(*best, step));
	for (size_t i = 1; anywhere && i <= rest.count; i++)
		try(s, best, with_at(rest, i, step));
}

static void try_languages(struct search *s, struct candidate *best, const char *name, const char *codes,
			  bool anywhere)
{
	for (size_t at = 0; at < strlen(codes); at += strlen("en ")) {
		char step[STEP_SIZE];
		snprintf(step, sizeof(step), "%s:%.2s", name, codes + at);
		try_filter(s, best, step, anywhere);
	}
}

static void try_limit(struct search *s, struct candidate *best, size_t limit)
{
	char step[STEP_SIZE];
	snprintf(step, sizeof(step), "long:%u", (unsigned)limit);
	if (limit >= SHORTEST_LIMIT)
		try_filter(s, best, step, true);
}

/* The limit lies above the longest token that agrees, and at or below the next longer one. */
static void try_limits(struct search *s, struct candidate *best)
{
	struct candidate unlimited = without_kind(*best, "long");
	if (!best->agreement.differed)
		return;
	measure(s, &unlimited, FFS_COMPARE_TOKENS, INT64_MAX);
	size_t low = unlimited.agreement.longest_agreed + 1, high = low;
	while (high <= FFS_LONGEST_SAMPLED_WORD && !unlimited.agreement.length_differed[high])
		high++;
	size_t limit = high;
	for (size_t i = FFS_COUNT(usual_limits); i--;)
		if (usual_limits[i] >= low && usual_limits[i] <= high)
			limit = usual_limits[i];
	if (high <= FFS_LONGEST_SAMPLED_WORD)
		try_limit(s, best, limit);
	/* After `fold` or `stem`, a token may be shorter than its text. */
	for (size_t shorter = 1; shorter <= 8 && shorter < low && best->agreement.differed && best->count > 2;
	     shorter++)
		try_limit(s, best, low - shorter);
}

/* A wrong stemmer can make terms that happen to be there, so those are nothing in its favour. */
static bool try_without(struct search *s, struct candidate *best, size_t i)
{
	struct candidate variant = without(*best, i);
	measure(s, &variant, FFS_COMPARE_TOKENS, best->agreement.differed);
	bool better = variant.agreement.differed <= best->agreement.differed &&
		      (is_kind(best->steps[i], "stem") ||
		       merit(&variant) >= merit(best) + is_kind(best->steps[i], "lower"));
	if (better)
		*best = variant;
	return better;
}

static void try_other_orders(struct search *s, struct candidate *best)
{
	for (size_t i = 1; i < best->count; i++) {
		struct candidate before = *best;
		if (try_without(s, best, i))
			continue;
		for (size_t to = 1; to < before.count; to++)
			if (to != i)
				try(s, best, with_at(without(before, i), to, before.steps[i]));
	}
}

/* For a chain that no single move improves. The filters before `from` stay. */
static void try_all_orders(struct search *s, struct candidate *best, struct candidate c, size_t from)
{
	if (from + 1 >= c.count)
		try(s, best, c);
	for (size_t i = from; from + 1 < c.count && i < c.count && best->agreement.differed; i++)
		try_all_orders(s, best, with_at(without(c, i), from, c.steps[i]), from + 1);
}

static struct candidate with_grams(struct candidate c, const char *name, unsigned least, unsigned most)
{
	snprintf(c.steps[0], STEP_SIZE, "%s:%u:%u", name, least, most);
	return c;
}

static void try_other_sizes(struct search *s, struct candidate *best)
{
	struct ffs_chain chain;
	const char *name = is_kind(best->steps[0], "ngram") ? "ngram" : "edge";
	struct candidate first = *best;
	if (!is_kind(first.steps[0], name) || !ffs_chain_read(&chain, first.steps[0], s->err))
		return;
	unsigned least = chain.steps[0].least, most = chain.steps[0].most;
	while (most < LONGEST_GRAM && try(s, best, with_grams(*best, name, least, most + 1)))
		most++;
	while (least < most && try(s, best, with_grams(*best, name, least, most - 1)))
		most--;
	while (least > 1 && try(s, best, with_grams(*best, name, least - 1, most)))
		least--;
	while (least < most && try(s, best, with_grams(*best, name, least + 1, most)))
		least++;
}

/* A filter, or its place, that was right for the chain of its time may no longer be needed. */
static void simplify(struct search *s, struct candidate *best)
{
	for (size_t i = best->count; --i;)
		try_without(s, best, i);
	struct candidate usual = *best;
	usual.count = 1;
	for (size_t i = 1; i < best->count; i++)
		usual = with(usual, best->steps[i]);
	measure(s, &usual, FFS_COMPARE_TOKENS, best->agreement.differed);
	if (usual.agreement.differed <= best->agreement.differed && merit(&usual) >= merit(best))
		*best = usual;
}

static void refine(struct search *s, struct candidate *best)
{
	measure(s, best, FFS_COMPARE_TOKENS, INT64_MAX);
	for (int round = 0; round < MOST_ROUNDS && ffs_ok(s->err); round++) {
		int64_t before = merit(best);
		try_other_sizes(s, best);
		try_filter(s, best, "lower", round > 0);
		try_filter(s, best, "fold", round > 0);
		try_languages(s, best, "stem", FFS_STEM_LANGUAGES, false);
		try_languages(s, best, "stop", FFS_STOP_LANGUAGES, round > 0);
		try_filter(s, best, "alnum", round > 0);
		try_limits(s, best);
		try_other_orders(s, best);
		if (merit(best) == before && round && best->count < MOST_STEPS &&
		    ffs_agreement_share(&best->agreement) > NEARLY)
			try_all_orders(s, best, *best, 1);
		if (merit(best) == before && (round || !best->agreement.differed))
			break;
	}
	simplify(s, best);
	measure(s, best, FFS_COMPARE_ALL, INT64_MAX);
}

/* The tokenizer, with `lower` unless the openings speak against that. */
static struct candidate start_with(struct search *s, const char *tokenizer)
{
	struct candidate plain = with_at((struct candidate){ 0 }, 0, tokenizer),
			 lowered = with(plain, "lower");
	measure(s, &plain, FFS_COMPARE_OPENINGS, INT64_MAX);
	measure(s, &lowered, FFS_COMPARE_OPENINGS, INT64_MAX);
	return merit(&lowered) >= merit(&plain) ? lowered : plain;
}

/* Tries each size alone. False if none has terms. */
static bool find_sizes(struct search *s, const char *name, struct candidate *found)
{
	unsigned least = 0, most = 0;
	for (unsigned size = 1; size <= LONGEST_GRAM && size <= most + 8; size++) {
		struct candidate one = start_with(s, with_grams(*found, name, size, size).steps[0]);
		int64_t tokens = one.agreement.agreed + one.agreement.differed - one.agreement.lacking;
		if ((double)one.agreement.agreed > LEAST_SHARE_OF_A_GRAM_SIZE * (double)tokens) {
			least = least ? least : size;
			most = size;
		} else if (most) {
			break;
		}
	}
	if (most)
		*found = start_with(s, with_grams(*found, name, least, most).steps[0]);
	return most > 0;
}

static struct candidate *most_promising(struct candidate *candidates, size_t count)
{
	struct candidate *best = NULL;
	for (struct candidate *c = candidates; c < candidates + count; c++)
		if (c->count &&
		    (!best || ffs_agreement_share(&c->agreement) > ffs_agreement_share(&best->agreement)))
			best = c;
	return best;
}

bool ffs_infer_chain(struct ffs_sample *sample, struct ffs_dialect dialect, struct ffs_inference *best,
		     struct ffs_error *err)
{
	struct search s = { sample, dialect, err };
	struct candidate candidates[MOST_CANDIDATES] = { 0 };
	size_t count = 0;
	for (; count < FFS_COUNT(tokenizers); count++)
		candidates[count] = start_with(&s, tokenizers[count]);
	count += find_sizes(&s, "ngram", &candidates[count]);
	count += find_sizes(&s, "edge", &candidates[count]);
	*best = (struct ffs_inference){ .agreement = -1 };
	for (size_t i = 0; i < CANDIDATES_REFINED && best->agreement < 1 && ffs_ok(err); i++) {
		struct candidate *c = most_promising(candidates, count);
		refine(&s, c);
		if (ffs_agreement_share(&c->agreement) > best->agreement) {
			best->agreement = ffs_agreement_share(&c->agreement);
			spell(c, best->chain);
		}
		c->count = 0;
	}
	return ffs_ok(err);
}
