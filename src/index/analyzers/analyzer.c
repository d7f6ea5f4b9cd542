/* The analyzers of a commit's fields, each found once. */
#include "index/analyzers/analyzer.h"

#include <assert.h>
#include <ctype.h>

#include "index/analyzers/verdict.h"
#include "index/read/shelf.h"

/* A word of this many bytes is long enough for a limit to matter. */
#define LONG_WORD 40

struct slot {
	_Atomic(const struct ffs_verdict *) found; /* `own`, or that of a field with the same tokenizer */
	struct ffs_verdict own;
};

/* Pages of it that no field uses are never touched. */
struct analyzers {
	pthread_mutex_t lock; /* held while a verdict is reached */
	struct ffs_dialect dialect;
	struct slot slots[][FFS_IN_DEPTH + 1]; /* by field and scrutiny */
};

const char *ffs_analyzer_source_name(enum ffs_analyzer_source source)
{
	static const char *const names[] = { "builtin", "declared", "inferred", "unknown" };
	return names[source];
}

bool ffs_searcher_dialect(const struct ffs_searcher *searcher, struct ffs_dialect *dialect,
			  struct ffs_error *err)
{
	*dialect = (struct ffs_dialect){ 0 };
	for (size_t i = 0; i < searcher->count && ffs_ok(err); i++) {
		struct ffs_segment *segment = searcher->readers[i].segment;
		/* The newest release decides, and the newest splits are never deferred. */
		if (ffs_segment_is_deferred(segment) && searcher->count > 1)
			continue;
		if (segment->shelved && segment->shelved->attached &&
		    ffs_commit_is_quickwit(searcher->commit))
			ffs_dialect_learn(dialect, segment->shelved->release, true);
		else
			ffs_segment_dialect(segment, dialect, err);
	}
	if (!dialect->release.format)
		*dialect = FFS_NEWEST_DIALECT;
	dialect->certain = ffs_commit_is_quickwit(searcher->commit);
	dialect->quickwit |= dialect->certain;
	return ffs_ok(err);
}

static void *make_analyzers(void *context, struct ffs_error *err)
{
	const struct ffs_searcher *all = context;
	struct ffs_dialect dialect;
	struct analyzers *a =
		ffs_searcher_dialect(all, &dialect, err)
			? ffs_alloc(1, sizeof(*a) + all->schema->count * sizeof(a->slots[0]), err)
			: NULL;
	if (a) {
		pthread_mutex_init(&a->lock, NULL);
		a->dialect = dialect;
	}
	return a;
}

bool ffs_check_declared_name(const struct ffs_schema *schema, const struct ffs_field *field,
			     const struct ffs_analyzers *declared, struct ffs_error *err)
{
	const char *name;
	for (size_t i = 0; (name = ffs_analyzers_name(declared, i)) && strcmp(name, field->name) != 0; i++)
		continue;
	for (const struct ffs_field *f = schema->fields; name && f < schema->fields + schema->count; f++)
		if ((f->tokenizer && strcmp(f->tokenizer, name) == 0) ||
		    (f->fast_tokenizer && strcmp(f->fast_tokenizer, name) == 0))
			return true;
	return !name || ffs_fail(err, FFS_INVALID,
				 "--analyzer %s=... has no effect: it takes a tokenizer's name, and that of "
				 "the field \"%s\" is \"%s\"",
				 name, name, field->tokenizer);
}

static const struct ffs_verdict *find_shared(struct analyzers *a, const struct ffs_question *q,
					     struct ffs_error *err)
{
	const struct ffs_schema *schema = q->searcher->schema;
	for (size_t i = 0; i < schema->count; i++) {
		const char *name = schema->fields[i].tokenizer;
		if (!name || strcmp(name, q->field->tokenizer) != 0)
			continue;
		const struct ffs_verdict *verdict = a->slots[i][FFS_IN_DEPTH].found;
		if (verdict && verdict->shared)
			return ffs_dictionary_agreement(q, &verdict->analyzer, err) < 0 && ffs_ok(err)
				       ? verdict
				       : NULL;
	}
	return NULL;
}

static bool fill_slot(struct analyzers *a, const struct ffs_question *q, struct slot *slot,
		      struct ffs_error *err)
{
	pthread_mutex_lock(&a->lock);
	if (!slot->found && q->scrutiny == FFS_IN_DEPTH)
		slot->found = find_shared(a, q, err);
	if (!slot->found && ffs_ok(err) && ffs_verdict_reach(q, &slot->own, err))
		slot->found = &slot->own;
	pthread_mutex_unlock(&a->lock);
	return slot->found != NULL;
}

static const struct ffs_analyzer *find_analyzer(struct ffs_question q, enum ffs_scrutiny scrutiny,
						struct ffs_error *err)
{
	struct ffs_commit *commit = q.searcher->commit;
	struct analyzers *a = ffs_lazy_get(&commit->analyzers, make_analyzers, &commit->all, err);
	if (!a)
		return NULL;
	q = (struct ffs_question){ &commit->all, ffs_schema_match(commit->all.schema, q.field), q.declared,
				   a->dialect, scrutiny };
	assert(q.field && q.field->tokenizer);
	struct slot *slots = a->slots[q.field - q.searcher->schema->fields], *slot = &slots[scrutiny];
	struct ffs_chain named;
	if (!slot->found) {
		ffs_named_chain(&q, &named, err);
		q.scrutiny = named.count ? scrutiny : FFS_IN_DEPTH;
		if (q.scrutiny != scrutiny && fill_slot(a, &q, &slots[FFS_IN_DEPTH], err))
			slot->found = slots[FFS_IN_DEPTH].found;
	}
	return slot->found || (ffs_ok(err) && fill_slot(a, &q, slot, err)) ? &slot->found->analyzer : NULL;
}

const struct ffs_analyzer *ffs_field_analyzer(const struct ffs_searcher *searcher,
					      const struct ffs_field *field,
					      const struct ffs_analyzers *declared, struct ffs_error *err)
{
	return find_analyzer((struct ffs_question){ searcher, field, declared }, FFS_IN_DEPTH, err);
}

/* A glance may meet no punctuation, and even a longer look no accent or very long word. */
static enum ffs_scrutiny scrutiny_for(struct ffs_bytes words, const char *tokenizer)
{
	bool splits = strcmp(tokenizer, "raw") != 0, punctuated = false;
	size_t run = 0;
	for (size_t i = 0; i < words.len; i++) {
		run = isalnum(words.data[i]) ? run + 1 : 0;
		punctuated |= !run && words.data[i] != ' ';
		if (words.data[i] >= 0x80 || (splits && run == LONG_WORD))
			return FFS_IN_DEPTH;
	}
	return splits && punctuated ? FFS_IN_BRIEF : FFS_AT_A_GLANCE;
}

const struct ffs_analyzer *ffs_query_analyzer(const struct ffs_searcher *searcher,
					      const struct ffs_field *field,
					      const struct ffs_analyzers *declared, struct ffs_bytes words,
					      struct ffs_error *err)
{
	struct ffs_question q = { searcher, field, declared };
	const struct ffs_analyzer *trusted = find_analyzer(q, FFS_ON_TRUST, err);
	if (!trusted || (searcher->count && ffs_segment_is_remote(searcher->readers[0].segment)))
		return trusted;
	enum ffs_scrutiny scrutiny = scrutiny_for(words, field->tokenizer);
	/* Any but a built-in one has had its glance already. */
	if (scrutiny == FFS_AT_A_GLANCE && trusted->source != FFS_ANALYZER_BUILTIN)
		return trusted;
	return find_analyzer(q, scrutiny, err);
}
