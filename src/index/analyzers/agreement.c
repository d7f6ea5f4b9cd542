/*
 * A token agrees if the index has its term for that document, at that position. What a chain fails to give
 * shows in the document's fieldnorm, and in the terms that were taken from the dictionary.
 */
#include "index/analyzers/agreement.h"

#include <ctype.h>
#include <xxhash.h>

#include "analysis/tokens.h"
#include "format/postings/fieldnorm.h"

#define TOKENS_OF_AN_OPENING 32
#define TOKENS_OF_A_WORD 48
#define LONG_WORD 20
#define TERMS_OF_A_DICTIONARY 32
#define MOST_TOKENS_FOR_A_TERM (1U << 18)
/* Chains that are alike ask the same questions. A slot holds the hash of one, and its answer in the last bit.
 */
#define VERDICT_SLOTS (1U << 16)
#define FEWEST_SPECIMENS_TO_REMEMBER 16

struct comparison {
	struct ffs_sample *sample;
	struct ffs_agreement *agreement;
	struct ffs_tokens tokens;
	bool takes_pieces;
	struct ffs_buffer key, positions;
	struct ffs_error trouble, *err;
};

static bool has_position(struct comparison *c, struct ffs_inverted *place, const struct ffs_term_info *info,
			 struct ffs_postings *postings, uint32_t rank)
{
	struct ffs_positions positions;
	uint64_t first = postings->place.positions_before;
	if (!ffs_postings_unpack_tfs(postings, &c->trouble))
		return false;
	for (uint32_t i = 0; i < rank; i++)
		first += postings->tfs[i];
	if (!ffs_inverted_positions(place, info, &positions, &c->trouble) ||
	    !ffs_positions_read(&positions, first, postings->tfs[rank], &c->positions, &c->trouble))
		return false;
	for (size_t i = 0; i < FFS_ITEM_COUNT(&c->positions, uint32_t); i++)
		if (FFS_ITEMS(&c->positions, uint32_t)[i] == c->tokens.position)
			return true;
	return false;
}

static void make_key(struct comparison *c, const struct ffs_specimen *specimen)
{
	c->key.len = 0;
	ffs_buffer_add_bytes(&c->key, ffs_sample_bytes(c->sample, specimen->path));
	ffs_buffer_add_bytes(&c->key, c->tokens.token);
}

static bool is_indexed(struct comparison *c, const struct ffs_specimen *specimen, struct ffs_inverted *place)
{
	struct ffs_term_info info;
	struct ffs_postings postings;
	if (!ffs_buffer_ok(&c->key, &c->trouble) ||
	    !ffs_termdict_get(&place->terms, ffs_buffer_bytes(&c->key), &info, &c->trouble) || !info.doc_freq)
		return false;
	if (c->sample->spares_postings)
		return true;
	if (!ffs_inverted_postings(place, &info, &postings, &c->trouble) ||
	    !ffs_postings_skip_to(&postings, specimen->doc, &c->trouble) || !postings.count ||
	    !ffs_postings_unpack_docs(&postings, &c->trouble))
		return false;
	for (uint32_t i = 0; i < postings.count; i++)
		if (postings.docs[i] == specimen->doc)
			return !specimen->has_positions || has_position(c, place, &info, &postings, i);
	return false;
}

/* Damage counts for neither side. */
static void judge_token(struct comparison *c, const struct ffs_specimen *specimen, size_t number)
{
	const struct ffs_tokens *t = &c->tokens;
	struct ffs_inverted *place = &FFS_ITEMS(&c->sample->places, struct ffs_inverted)[specimen->place];
	const uint64_t parts[] = { XXH3_64bits(t->token.data, t->token.len), number,
				   specimen->has_positions ? t->position : 0 };
	uint64_t question = XXH3_64bits(parts, sizeof(parts)) << 2 | 2, unkept = 0;
	uint64_t *verdict =
		c->sample->verdicts ? &c->sample->verdicts[question / 4 % VERDICT_SLOTS] : &unkept;
	if ((*verdict ^ question) > 1) {
		make_key(c, specimen);
		bool indexed = is_indexed(c, specimen, place);
		if (!ffs_ok(&c->trouble)) {
			ffs_forgive_damage(place->segment, &c->trouble, c->err);
			return;
		}
		*verdict = question | indexed;
	}
	struct ffs_agreement *a = c->agreement;
	size_t len = FFS_MIN(t->end - t->start, FFS_LONGEST_SAMPLED_WORD);
	if (*verdict & 1) {
		a->agreed++;
		a->longest_agreed = FFS_MAX(a->longest_agreed, len);
	} else {
		a->differed++;
		a->length_differed[len] = true;
	}
}

/* A long word that the chain drops must not be there, as it is or in lower case. No other word could give it.
 */
static void judge_dropped(struct comparison *c, const struct ffs_specimen *specimen)
{
	struct ffs_inverted *place = &FFS_ITEMS(&c->sample->places, struct ffs_inverted)[specimen->place];
	if (c->tokens.token.len < LONG_WORD)
		return;
	make_key(c, specimen);
	bool indexed = is_indexed(c, specimen, place);
	for (size_t i = specimen->path.len; i < c->key.len; i++)
		c->key.data[i] = (uint8_t)tolower(c->key.data[i]);
	indexed = indexed || is_indexed(c, specimen, place);
	c->agreement->differed += indexed;
	c->agreement->lacking += indexed;
	ffs_forgive_damage(place->segment, &c->trouble, c->err);
}

static void compare_tokens(struct comparison *c, const struct ffs_specimen *specimen, size_t number)
{
	struct ffs_bytes text =
		ffs_sample_bytes(c->sample, c->takes_pieces ? specimen->piece : specimen->value);
	uint32_t most = specimen->kind == FFS_SPECIMEN_WORD ? TOKENS_OF_A_WORD : TOKENS_OF_AN_OPENING,
		 count = 0;
	int64_t differed = c->agreement->differed;
	bool countable = specimen->fieldnorm_id >= 0;
	if (!text.len)
		return;
	ffs_tokens_start(&c->tokens, text);
	while ((count < most || countable) && ffs_ok(c->err) && ffs_tokens_next(&c->tokens, c->err)) {
		if (c->tokens.dropped_by) {
			judge_dropped(c, specimen);
			continue;
		}
		countable &= !c->tokens.disputed;
		if (count++ < most && !c->tokens.disputed)
			judge_token(c, specimen, number);
	}
	if (!countable || ffs_fieldnorm_id(count) == specimen->fieldnorm_id)
		return;
	uint32_t length = ffs_fieldnorm_length((uint8_t)specimen->fieldnorm_id);
	int64_t lacking =
		length > count
			? (int64_t)ffs_div_ceil((uint64_t)(length - count) * FFS_MIN(length, most), length)
			: 0;
	c->agreement->lacking += lacking;
	c->agreement->differed += lacking ? lacking : c->agreement->differed == differed;
}

static void compare_term(struct comparison *c, const struct ffs_specimen *specimen)
{
	struct ffs_bytes values = ffs_sample_bytes(c->sample, specimen->value);
	struct ffs_bytes term = ffs_sample_bytes(c->sample, specimen->piece);
	for (size_t len, count = 0; values.len && ffs_ok(c->err);
	     values = ffs_bytes_after(values, sizeof(len) + len)) {
		memcpy(&len, values.data, sizeof(len));
		ffs_tokens_start(&c->tokens, ffs_bytes_at(values.data + sizeof(len), len));
		while (ffs_tokens_next(&c->tokens, c->err)) {
			bool found = !c->tokens.dropped_by && ffs_bytes_equal(c->tokens.token, term);
			c->agreement->agreed += found;
			if (found || ++count == MOST_TOKENS_FOR_A_TERM)
				return;
		}
	}
	c->agreement->differed++;
}

bool ffs_compare(struct ffs_sample *sample, const struct ffs_chain *chain, enum ffs_scope scope,
		 int64_t most_differing, struct ffs_agreement *agreement, struct ffs_error *err)
{
	const struct ffs_specimen *specimens = FFS_ITEMS(&sample->specimens, struct ffs_specimen);
	size_t count = FFS_ITEM_COUNT(&sample->specimens, struct ffs_specimen);
	struct comparison c = { sample, agreement, .takes_pieces = ffs_chain_is_local(chain), .err = err };
	*agreement = (struct ffs_agreement){ 0 };
	if (!sample->verdicts && count >= FEWEST_SPECIMENS_TO_REMEMBER)
		sample->verdicts = ffs_alloc(VERDICT_SLOTS, sizeof(*sample->verdicts), err);
	if (count)
		ffs_tokens_open(&c.tokens, chain, FFS_TOKENS_DROPPED, err);
	for (size_t i = 0; i < count && ffs_ok(err) && agreement->differed <= most_differing; i++) {
		if (specimens[i].kind == FFS_SPECIMEN_TERM && scope == FFS_COMPARE_ALL)
			compare_term(&c, &specimens[i]);
		else if (specimens[i].kind == FFS_SPECIMEN_OPENING ||
			 (specimens[i].kind == FFS_SPECIMEN_WORD && scope != FFS_COMPARE_OPENINGS))
			compare_tokens(&c, &specimens[i], i);
	}
	ffs_tokens_free(&c.tokens);
	ffs_buffer_free(&c.key);
	ffs_buffer_free(&c.positions);
	return ffs_ok(err);
}

/* Beyond ASCII, `lower` can make a term that `simple` would split. */
static void compare_with_itself(struct comparison *c, struct ffs_bytes term)
{
	for (size_t i = 0; i < term.len; i++)
		if (term.data[i] >= 0x80)
			return;
	ffs_tokens_start(&c->tokens, term);
	bool made = false;
	while (!made && ffs_tokens_next(&c->tokens, c->err))
		made = ffs_bytes_equal(c->tokens.token, term);
	c->agreement->agreed += made;
	c->agreement->differed += !made;
}

/* A stem may be stemmed again, or be a stop word, and a filter may take a gram out of its sizes. */
static struct ffs_chain steps_that_keep_terms(struct ffs_chain chain)
{
	static const char *const cuts[] = { "stem", "stop" };
	if (chain.steps[0].least && (ffs_chain_find(&chain, "stem") || ffs_chain_find(&chain, "fold"))) {
		chain.steps[0].least = 1;
		chain.steps[0].most *= 2;
	}
	for (size_t i = 0; i < FFS_COUNT(cuts); i++) {
		const struct ffs_step *cut = ffs_chain_find(&chain, cuts[i]);
		chain.count = cut ? (size_t)(cut - chain.steps) : chain.count;
	}
	return chain;
}

bool ffs_compare_dictionary(const struct ffs_searcher *searcher, const struct ffs_field *field,
			    struct ffs_chain chain, struct ffs_agreement *agreement, struct ffs_error *err)
{
	struct comparison c = { .agreement = agreement, .err = err };
	struct ffs_inverted place = { 0 };
	struct ffs_term_cursor cursor;
	*agreement = (struct ffs_agreement){ 0 };
	for (size_t i = 0; i < searcher->count && !place.terms.count && ffs_ok(err); i++)
		if (!ffs_inverted_open(&place, searcher->readers[i].segment, field, &c.trouble))
			ffs_forgive_damage(place.segment, &c.trouble, err);
	chain = steps_that_keep_terms(chain);
	ffs_term_cursor_init(&cursor, &place.terms);
	ffs_tokens_open(&c.tokens, &chain, FFS_TOKENS_PLAIN, err);
	uint64_t count = FFS_MIN(place.terms.count, TERMS_OF_A_DICTIONARY);
	for (uint64_t i = 0; i < count && ffs_ok(err) &&
			     ffs_term_cursor_seek_ordinal(&cursor, place.terms.count * i / count, &c.trouble);
	     i++)
		compare_with_itself(&c, cursor.key);
	ffs_tokens_free(&c.tokens);
	ffs_term_cursor_free(&cursor);
	return ffs_forgive_damage(place.segment, &c.trouble, err);
}
