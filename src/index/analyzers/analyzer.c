/* The analyzers of a commit's fields, each found once. */
#include "index/analyzers/analyzer.h"

#include <assert.h>
#include <ctype.h>

#include "index/analyzers/verdict.h"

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
	struct {
		struct slot at_a_glance, in_depth;
	} fields[];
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
	for (size_t i = 0; i < searcher->count && ffs_ok(err); i++)
		ffs_segment_dialect(searcher->readers[i].segment, dialect, err);
	if (!dialect->release.format)
		*dialect = FFS_NEWEST_DIALECT;
	return ffs_ok(err);
}

static void *make_analyzers(void *context, struct ffs_error *err)
{
	const struct ffs_searcher *all = context;
	struct ffs_dialect dialect;
	struct analyzers *a =
		ffs_searcher_dialect(all, &dialect, err)
			? ffs_alloc(1, sizeof(*a) + all->schema->count * sizeof(a->fields[0]), err)
			: NULL;
	if (a) {
		pthread_mutex_init(&a->lock, NULL);
		a->dialect = dialect;
	}
	return a;
}

static const struct ffs_verdict *find_shared(struct analyzers *a, const struct ffs_question *q)
{
	const struct ffs_schema *schema = q->searcher->schema;
	for (size_t i = 0; i < schema->count; i++) {
		const char *name = schema->fields[i].tokenizer;
		if (!name || strcmp(name, q->field->tokenizer) != 0)
			continue;
		const struct ffs_verdict *verdict = a->fields[i].in_depth.found;
		if (verdict && verdict->shared)
			return verdict;
	}
	return NULL;
}

static const struct ffs_verdict *find_verdict(struct ffs_question q, struct ffs_error *err)
{
	struct ffs_commit *commit = q.searcher->commit;
	struct analyzers *a = ffs_lazy_get(&commit->analyzers, make_analyzers, &commit->all, err);
	if (!a)
		return NULL;
	struct ffs_chain named;
	q.searcher = &commit->all;
	q.field = ffs_schema_match(q.searcher->schema, q.field);
	q.dialect = a->dialect;
	assert(q.field && q.field->tokenizer);
	ffs_analyzers_find(q.declared, q.field->tokenizer, q.dialect, &named);
	q.scrutiny = named.count ? q.scrutiny : FFS_IN_DEPTH;
	size_t id = (size_t)(q.field - q.searcher->schema->fields);
	struct slot *slot = q.scrutiny == FFS_IN_DEPTH ? &a->fields[id].in_depth : &a->fields[id].at_a_glance;
	if (slot->found)
		return slot->found;
	pthread_mutex_lock(&a->lock);
	if (!slot->found && q.scrutiny == FFS_IN_DEPTH)
		slot->found = find_shared(a, &q);
	if (!slot->found && ffs_verdict_reach(&q, &slot->own, err))
		slot->found = &slot->own;
	const struct ffs_verdict *verdict = slot->found;
	pthread_mutex_unlock(&a->lock);
	return verdict;
}

const struct ffs_analyzer *ffs_field_analyzer(const struct ffs_searcher *searcher,
					      const struct ffs_field *field,
					      const struct ffs_analyzers *declared, struct ffs_error *err)
{
	const struct ffs_verdict *verdict = find_verdict(
		(struct ffs_question){ searcher, field, declared, .scrutiny = FFS_IN_DEPTH }, err);
	return verdict ? &verdict->analyzer : NULL;
}

/* A glance seldom meets an accent or a very long word, so it says little on what becomes of those. */
static bool is_plain(struct ffs_bytes words, const char *tokenizer)
{
	size_t run = 0;
	for (size_t i = 0; i < words.len; i++) {
		run = isalnum(words.data[i]) ? run + 1 : 0;
		if (words.data[i] >= 0x80 || (run == LONG_WORD && strcmp(tokenizer, "raw") != 0))
			return false;
	}
	return true;
}

const struct ffs_analyzer *ffs_query_analyzer(const struct ffs_searcher *searcher,
					      const struct ffs_field *field,
					      const struct ffs_analyzers *declared, struct ffs_bytes words,
					      struct ffs_error *err)
{
	bool glance = is_plain(words, field->tokenizer) ||
		      (searcher->count && ffs_segment_is_remote(searcher->readers[0].segment));
	const struct ffs_verdict *verdict =
		find_verdict((struct ffs_question){ searcher, field, declared,
						    .scrutiny = glance ? FFS_AT_A_GLANCE : FFS_IN_DEPTH },
			     err);
	return verdict ? &verdict->analyzer : NULL;
}
