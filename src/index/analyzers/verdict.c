/* A declared chain is always used, a built-in one unless the index speaks against it, and else one that fits.
 */
#include "index/analyzers/verdict.h"

#include "index/analyzers/agreement.h"

#define MOST_FIELDS_SAMPLED 8
/* Short of a chain that fits, a few odd tokens are no contradiction: a newer Unicode gives some. */
#define LEAST_UNCONTRADICTED 0.99
/* Down to here, a built-in chain serves a query better than none. */
#define LEAST_USEFUL 0.9

static const struct ffs_effort efforts[] = {
	[FFS_AT_A_GLANCE] = { .segments = 1, .store_bytes = 8192, .openings = 6, .spares_postings = true },
	[FFS_IN_BRIEF] = { .segments = 4, .store_bytes = 128 << 10, .openings = 8, .words = 64, .terms = 4 },
	[FFS_IN_DEPTH] = { .segments = 1024,
			   .store_bytes = 4 << 20,
			   .openings = 24,
			   .words = 300,
			   .terms = 16,
			   .short_terms = 48 },
};

/* Each term may cost a request. */
static const struct ffs_effort remote_effort = {
	.segments = 1, .store_bytes = 64 << 10, .openings = 2, .words = 8, .terms = 1
};

struct witnesses {
	size_t count;
	const struct ffs_field *fields[MOST_FIELDS_SAMPLED];
};

/* The stored fields that have the field's tokenizer, starting with itself. */
static struct witnesses find_witnesses(const struct ffs_question *q)
{
	const struct ffs_schema *schema = q->searcher->schema;
	struct witnesses w = { q->field->stored, { q->field } };
	for (const struct ffs_field *other = schema->fields; other < schema->fields + schema->count; other++)
		if (w.count < MOST_FIELDS_SAMPLED && other != q->field && other->stored && other->tokenizer &&
		    strcmp(other->tokenizer, q->field->tokenizer) == 0)
			w.fields[w.count++] = other;
	return w;
}

static bool is_remote(const struct ffs_searcher *searcher)
{
	return searcher->count && ffs_segment_is_remote(searcher->readers[0].segment);
}

/* Compares the named chain, if any. In depth, also looks for another unless that one fits. */
static bool examine(const struct ffs_question *q, struct witnesses w, enum ffs_scrutiny scrutiny,
		    struct ffs_verdict *v, struct ffs_error *err)
{
	struct ffs_sample sample = { 0 };
	struct ffs_agreement agreement = { 0 };
	v->nearest = (struct ffs_inference){ .agreement = -1 };
	if (w.count &&
	    ffs_sample_take(&sample, q->searcher, w.fields, w.count, q->dialect,
			    is_remote(q->searcher) ? remote_effort : efforts[scrutiny], err) &&
	    v->analyzer.chain.count)
		ffs_compare(&sample, &v->analyzer.chain, FFS_COMPARE_ALL, INT64_MAX, &agreement, err);
	v->named_agreement = ffs_agreement_share(&agreement);
	bool fits = v->analyzer.chain.count && !agreement.differed;
	if (!fits && scrutiny == FFS_IN_DEPTH && sample.specimens.len && ffs_ok(err))
		fits = ffs_infer_chain(&sample, q->dialect, &v->nearest, err) && v->nearest.agreement == 1;
	ffs_sample_free(&sample);
	return fits;
}

/* Fields with one tokenizer bear witness together. If they quarrel, a stored one speaks for itself. */
static void gather_evidence(const struct ffs_question *q, struct ffs_verdict *v, struct ffs_error *err)
{
	struct witnesses all = find_witnesses(q), alone = all;
	alone.count = q->field->stored ? 1 : all.count;
	if (q->scrutiny != FFS_IN_DEPTH && v->analyzer.chain.count &&
	    (is_remote(q->searcher) || examine(q, alone, FFS_MAX(q->scrutiny, FFS_AT_A_GLANCE), v, err)))
		return;
	v->shared = ffs_ok(err) && examine(q, all, FFS_IN_DEPTH, v, err);
	if (!v->shared && alone.count < all.count && ffs_ok(err))
		examine(q, alone, FFS_IN_DEPTH, v, err);
}

/* The dictionary alone cannot confirm a chain, but it can refute one. */
static double refutation(const struct ffs_question *q, const struct ffs_chain *chain, struct ffs_error *err)
{
	struct ffs_agreement agreement;
	if (q->field->type != FFS_STR || strcmp(q->field->tokenizer, "raw") == 0 || is_remote(q->searcher) ||
	    !ffs_compare_dictionary(q->searcher, q->field, *chain, &agreement, err))
		return -1;
	return ffs_agreement_share(&agreement) < LEAST_USEFUL ? ffs_agreement_share(&agreement) : -1;
}

double ffs_dictionary_agreement(const struct ffs_question *q, const struct ffs_analyzer *analyzer,
				struct ffs_error *err)
{
	return q->field->stored || analyzer->source == FFS_ANALYZER_DECLARED
		       ? -1
		       : refutation(q, &analyzer->chain, err);
}

/* Where the field's own text is not there. That of others may be too plain to tell chains apart. */
static void consult_dictionary(const struct ffs_question *q, struct ffs_verdict *v, struct ffs_error *err)
{
	struct ffs_chain inferred;
	bool unwitnessed = v->named_agreement < 0;
	if (v->meaning == FFS_MEANS_BUILTIN && (unwitnessed || !q->field->stored)) {
		double share = refutation(q, &v->analyzer.chain, err);
		v->shared &= !unwitnessed && share < 0;
		v->named_agreement = share < 0 ? v->named_agreement : share;
	}
	if (!q->field->stored && v->nearest.agreement == 1 && ffs_ok(err) &&
	    ffs_chain_read(&inferred, v->nearest.chain, err)) {
		double share = refutation(q, &inferred, err);
		v->shared &= share < 0;
		v->nearest.agreement = share < 0 ? 1 : share;
	}
}

static void make_verbatim(const struct ffs_field *field, struct ffs_verdict *v, struct ffs_error *err)
{
	v->analyzer.verbatim = true;
	v->shared = false;
	ffs_chain_read(&v->analyzer.chain, field->record == FFS_RECORD_POSITION ? "whitespace" : "raw", err);
}

static void choose(const struct ffs_question *q, struct ffs_verdict *v, struct ffs_error *err)
{
	struct ffs_analyzer *a = &v->analyzer;
	bool named = a->chain.count, inferred = v->nearest.agreement == 1;
	v->overruled =
		named && v->named_agreement >= 0 && (inferred || v->named_agreement < LEAST_UNCONTRADICTED);
	if (v->meaning == FFS_MEANS_DECLARED ||
	    (named && !inferred && (!v->overruled || v->named_agreement >= LEAST_USEFUL))) {
		a->source = v->meaning == FFS_MEANS_DECLARED ? FFS_ANALYZER_DECLARED : FFS_ANALYZER_BUILTIN;
		a->agreement = v->named_agreement;
		a->contradicted = v->overruled;
	} else if (inferred) {
		a->source = FFS_ANALYZER_INFERRED;
		a->agreement = 1;
		ffs_chain_read(&a->chain, v->nearest.chain, err);
		a->chain.new_stems = ffs_has_new_stems(q->dialect);
	} else {
		a->source = FFS_ANALYZER_UNKNOWN;
		make_verbatim(q->field, v, err);
	}
}

void ffs_verdict_explain(const struct ffs_verdict *v, const char *tokenizer, struct ffs_buffer *text)
{
	if (v->overruled)
		ffs_buffer_printf(text, "the index contradicts the %s analyzer \"%s\" (agreement %.3f)",
				  v->meaning == FFS_MEANS_DECLARED ? "declared" : "built-in", tokenizer,
				  ffs_in_thousandths(v->named_agreement));
	else
		ffs_buffer_printf(text, "the tokenizer \"%s\" is the application's own", tokenizer);
	if (v->nearest.agreement == 1)
		ffs_buffer_printf(text,
				  "; its terms fit %s, so give --analyzer %s=inferred, or declare a chain",
				  v->nearest.chain, tokenizer);
	else if (v->nearest.agreement > 0)
		ffs_buffer_printf(text,
				  ", and no chain fits its terms (the nearest is %s, with agreement %.3f)",
				  v->nearest.chain, ffs_in_thousandths(v->nearest.agreement));
	else
		ffs_buffer_add_string(text, v->nearest.agreement == 0
						    ? ", and no chain fits its terms"
						    : ", and no stored text shows what it does");
	if (v->nearest.agreement < 1)
		ffs_buffer_printf(text, "; declare it with --analyzer %s=CHAIN", tokenizer);
}

static void warn(const char *tokenizer, struct ffs_verdict *v, struct ffs_error *err)
{
	struct ffs_analyzer *a = &v->analyzer;
	struct ffs_buffer text = { 0 };
	if (a->source == FFS_ANALYZER_UNKNOWN || a->contradicted) {
		ffs_buffer_add_string(&text, a->verbatim ? "words are taken as exact terms: " : "");
		ffs_verdict_explain(v, tokenizer, &text);
		ffs_error_set(&v->warning, FFS_UNSUPPORTED, "%s", ffs_buffer_string(&text));
	} else if (!ffs_chain_is_exact(&a->chain, &v->warning)) {
		if (v->warning.status == FFS_NOMEM)
			ffs_error_merge(err, &v->warning);
		ffs_error_prefix(&v->warning, "the analyzer \"%s\" can miss words", tokenizer);
	}
	a->warning = ffs_ok(&v->warning) ? NULL : v->warning.message;
	a->exact = !a->warning && !a->verbatim;
	ffs_buffer_ok(&text, err);
	ffs_buffer_free(&text);
}

enum ffs_meaning ffs_named_chain(const struct ffs_question *q, struct ffs_chain *chain, struct ffs_error *err)
{
	const char *name = q->field->tokenizer;
	const char *mapped = q->searcher->commit ? ffs_commit_tokenizer(q->searcher->commit, name) : NULL;
	enum ffs_meaning meaning = ffs_analyzers_find(q->declared, name, q->dialect, chain);
	if (!mapped || (meaning != FFS_MEANS_NOTHING && meaning != FFS_MEANS_BUILTIN))
		return meaning;
	struct ffs_error trouble;
	ffs_error_clear(&trouble);
	if (ffs_chain_read(chain, mapped, &trouble))
		return FFS_MEANS_DECLARED;
	if (trouble.status == FFS_NOMEM)
		ffs_error_merge(err, &trouble);
	chain->count = 0;
	return FFS_MEANS_NOTHING;
}

bool ffs_verdict_reach(const struct ffs_question *q, struct ffs_verdict *v, struct ffs_error *err)
{
	*v = (struct ffs_verdict){ .analyzer.agreement = -1, .named_agreement = -1, .nearest.agreement = -1 };
	v->meaning = ffs_named_chain(q, &v->analyzer.chain, err);
	if (!ffs_ok(err))
		return false;
	if (v->meaning == FFS_MEANS_VERBATIM) {
		v->analyzer.source = FFS_ANALYZER_DECLARED;
		make_verbatim(q->field, v, err);
		return ffs_ok(err);
	}
	bool trusted = q->scrutiny == FFS_ON_TRUST && v->meaning == FFS_MEANS_BUILTIN;
	if (!trusted)
		gather_evidence(q, v, err);
	if (!trusted && ffs_ok(err))
		consult_dictionary(q, v, err);
	if (ffs_ok(err))
		choose(q, v, err);
	if (ffs_ok(err))
		warn(q->field->tokenizer, v, err);
	return ffs_ok(err);
}
