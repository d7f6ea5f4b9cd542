/* The chains for new rows. A wrong one would spoil an index unseen, so nothing is guessed. */
#include <stdlib.h>

#include "index/analyzers/verdict.h"

#define MOST_SEGMENTS_OPENED 64

static bool add_segment(struct ffs_commit *commit, int dir, size_t i, struct ffs_error *err)
{
	static const enum ffs_component needed[] = { FFS_TERM, FFS_IDX, FFS_POS, FFS_FIELDNORM, FFS_STORE };
	struct ffs_segment *segment = ffs_segment_new(&commit->meta->segments[i], commit->meta, false, err);
	for (size_t c = 0; segment && c < FFS_COUNT(needed) && ffs_ok(err); c++)
		ffs_segment_map(segment, needed[c], dir, err);
	return ffs_commit_add(commit, segment, err) && ffs_ok(err);
}

/* Some of the index's segments, from all over it. Release it also after a failure. */
static struct ffs_commit *open_some(int dir, struct ffs_meta *meta, size_t most, struct ffs_error *err)
{
	struct ffs_commit *commit = ffs_commit_new(err);
	if (!commit)
		return NULL;
	commit->meta = ffs_meta_retain(meta);
	size_t count = FFS_MIN(meta->segment_count, most);
	for (size_t i = 0; i < count && add_segment(commit, dir, i * meta->segment_count / count, err); i++)
		continue;
	if (ffs_ok(err))
		ffs_commit_seal(commit, err);
	return commit;
}

static bool can_stem(const struct ffs_chain *chain, const char *name, struct ffs_dialect dialect,
		     struct ffs_error *err)
{
	if (dialect.assumed && ffs_chain_find(chain, "stem"))
		return ffs_fail(
			err, FFS_UNSUPPORTED,
			"the analyzer \"%s\" stems, tantivy 0.27 changed some stems, and an empty index does "
			"not tell its release: name that with --release",
			name);
	return ffs_chain_is_exact(chain, err);
}

static bool refuse(const struct ffs_verdict *verdict, const char *name, struct ffs_error *err)
{
	struct ffs_buffer why = { 0 };
	ffs_verdict_explain(verdict, name, &why);
	if (ffs_buffer_ok(&why, err))
		ffs_error_set(err, FFS_UNSUPPORTED, "%s", ffs_buffer_string(&why));
	ffs_buffer_free(&why);
	return false;
}

/* A chain that the stored fields of its tokenizer have borne out together. */
struct confirmed {
	const char *name;
	const struct ffs_chain *chain;
};

static bool take_confirmed(const struct ffs_buffer *confirmed, const struct ffs_field *field,
			   struct ffs_chain *chain)
{
	const struct confirmed *all = FFS_ITEMS(confirmed, struct confirmed);
	for (size_t i = 0; field->stored && i < FFS_ITEM_COUNT(confirmed, struct confirmed); i++) {
		if (strcmp(all[i].name, field->tokenizer) == 0) {
			*chain = *all[i].chain;
			return true;
		}
	}
	return false;
}

/* An inferred chain borrows its text, which goes to `text`. */
static bool choose_for_terms(const struct ffs_question *q, struct ffs_buffer *confirmed,
			     struct ffs_chain *chain, char *text, struct ffs_error *err)
{
	struct ffs_verdict v;
	const char *name = q->field->tokenizer;
	if (!ffs_check_declared_name(q->searcher->schema, q->field, q->declared, err))
		return false;
	if (take_confirmed(confirmed, q->field, chain))
		return true;
	if (!ffs_verdict_reach(q, &v, err))
		return false;
	if (v.meaning == FFS_MEANS_VERBATIM)
		return ffs_fail(err, FFS_UNSUPPORTED,
				"the analyzer \"%s\" is declared verbatim, which is only for searching",
				name);
	*chain = v.analyzer.chain;
	if (v.analyzer.source == FFS_ANALYZER_INFERRED && v.meaning == FFS_MEANS_INFERRED) {
		memcpy(text, v.nearest.chain, FFS_CHAIN_TEXT_SIZE);
		ffs_chain_read(chain, text, err);
		chain->new_stems = v.analyzer.chain.new_stems;
	} else if (v.overruled || v.analyzer.source == FFS_ANALYZER_INFERRED || v.analyzer.verbatim) {
		return refuse(&v, name, err);
	}
	if (v.shared)
		ffs_buffer_add(confirmed, &(struct confirmed){ name, chain }, sizeof(struct confirmed));
	return ffs_buffer_ok(confirmed, err) && ffs_ok(err) && can_stem(chain, name, q->dialect, err);
}

/* A column's tokenizer is registered apart from the others, so it is never inferred. */
static bool choose_for_column(const struct ffs_question *q, struct ffs_chain *chain, struct ffs_error *err)
{
	const char *name = q->field->fast_tokenizer;
	ffs_analyzers_find(q->declared, name, q->dialect, chain);
	if (!chain->count)
		return ffs_fail(
			err, FFS_UNSUPPORTED,
			"the tokenizer \"%s\" of its column is the application's own; declare it with "
			"--analyzer %s=CHAIN",
			name, name);
	return can_stem(chain, name, q->dialect, err);
}

static bool needs_inference(const struct ffs_schema *schema, const struct ffs_analyzers *declared,
			    struct ffs_dialect dialect)
{
	for (const struct ffs_field *field = schema->fields; field < schema->fields + schema->count;
	     field++) {
		struct ffs_chain chain;
		enum ffs_meaning meaning =
			field->tokenizer ? ffs_analyzers_find(declared, field->tokenizer, dialect, &chain)
					 : FFS_MEANS_BUILTIN;
		if (meaning == FFS_MEANS_NOTHING || meaning == FFS_MEANS_INFERRED)
			return true;
	}
	return false;
}

struct ffs_field_chains *ffs_chains_to_write(int dir, struct ffs_meta *meta, const struct ffs_schema *schema,
					     struct ffs_dialect dialect, const struct ffs_analyzers *declared,
					     bool briefly, struct ffs_error *err)
{
	bool in_depth = !briefly || needs_inference(schema, declared, dialect);
	struct ffs_field_chains *chains =
		ffs_alloc(schema->count, sizeof(*chains) + FFS_CHAIN_TEXT_SIZE, err);
	struct ffs_commit *commit =
		chains && meta ? open_some(dir, meta, in_depth ? MOST_SEGMENTS_OPENED : 4, err) : NULL;
	struct ffs_buffer confirmed = { 0 };
	struct ffs_searcher empty = { .schema = schema };
	struct ffs_question q = { commit ? &commit->all : &empty, NULL, declared, dialect,
				  in_depth ? FFS_IN_DEPTH : FFS_IN_BRIEF };
	for (uint32_t id = 0; chains && id < schema->count && ffs_ok(err); id++) {
		char *text = (char *)(chains + schema->count) + (size_t)id * FFS_CHAIN_TEXT_SIZE;
		const struct ffs_field *own = ffs_schema_match(q.searcher->schema, &schema->fields[id]);
		q.field = own ? own : &schema->fields[id];
		if ((q.field->tokenizer && !choose_for_terms(&q, &confirmed, &chains[id].terms, text, err)) ||
		    (q.field->fast_tokenizer && !choose_for_column(&q, &chains[id].column, err)))
			ffs_error_prefix(err, "field \"%s\"", q.field->name);
	}
	ffs_buffer_free(&confirmed);
	ffs_commit_release(commit);
	if (ffs_ok(err))
		return chains;
	free(chains);
	return NULL;
}
