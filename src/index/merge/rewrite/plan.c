/* Compares each new field with the old one of its name. */
#include "index/merge/rewrite/plan.h"

#include "analysis/registry.h"
#include "format/container/dynamic_field.h"
#include "index/read/variants.h"

/* The releases from which whole JSON floats are indexed as integers, JSON dates have columns, and stems
 * differ. */
#define WHOLE_FLOATS 26
#define DATE_COLUMNS 22
#define NEW_STEMS 27

struct comparison {
	const struct ffs_rewrite_plan *plan;
	const struct ffs_field *old, *next;
	unsigned release; /* of the segment */
};

/* Segments that are older than their index are carried over as they are, as its own merges would. */
static bool crosses(const struct comparison *c, unsigned change)
{
	return (c->release < change) != (c->plan->release < change) &&
	       (c->old->stored || (c->plan->index_release < change) != (c->plan->release < change));
}

static bool same_tokens(const struct comparison *c, const char *old, const char *next)
{
	if (!old || !next)
		return old == next;
	struct ffs_chain chain;
	enum ffs_meaning meaning = ffs_analyzers_find(c->plan->request->options.writing.analyzers, next,
						      FFS_NEWEST_DIALECT, &chain);
	return strcmp(old, next) == 0 && meaning != FFS_MEANS_DECLARED &&
	       !(ffs_chain_find(&chain, "stem") && crosses(c, NEW_STEMS));
}

static bool same_terms(const struct comparison *c)
{
	const struct ffs_field *old = c->old, *next = c->next;
	return old->indexed && old->record >= next->record && old->fieldnorms >= next->fieldnorms &&
	       same_tokens(c, old->tokenizer, next->tokenizer) &&
	       !(old->type == FFS_JSON && crosses(c, WHOLE_FLOATS));
}

static bool same_columns(const struct comparison *c)
{
	const struct ffs_field *old = c->old, *next = c->next;
	return old->fast && old->precision == next->precision &&
	       same_tokens(c, old->fast_tokenizer, next->fast_tokenizer) &&
	       !(old->type == FFS_JSON && crosses(c, DATE_COLUMNS));
}

/* A column of tokens, of JSON paths or of coarser dates does not give the values back. */
static enum ffs_value_source source_of(const struct ffs_field *old, const struct ffs_field *next)
{
	if (old->stored)
		return FFS_FROM_STORE;
	bool coarser = old->type == FFS_DATE && next->type == FFS_DATE && next->fast &&
		       old->precision > next->precision;
	return old->fast && !old->fast_tokenizer && old->type != FFS_JSON && !coarser ? FFS_FROM_COLUMN
										      : FFS_NO_VALUES;
}

/* Stored dates were cut to microseconds if a release up to 0.22 ever held them. */
static bool column_is_exact(const struct comparison *c)
{
	return c->old->type == FFS_DATE && c->old->fast && c->old->precision == 1;
}

static bool plan_field(struct ffs_rewrite_plan *plan, const struct comparison *c, struct ffs_error *err)
{
	const struct ffs_field *old = c->old, *next = c->next;
	struct ffs_field_plan *field = &plan->fields[next->id];
	struct ffs_rebuilt_field *rebuilt = &plan->rebuilt[next->id];
	bool same_values = old && !field->converts && !field->claims &&
			   old->expand_dots == next->expand_dots && old != plan->catch_all;
	rebuilt->terms = next->indexed && !(same_values && same_terms(c));
	rebuilt->columns = next->fast && !(same_values && same_columns(c));
	field->source = FFS_NO_VALUES;
	if (!old || next->type == FFS_TIE_BREAKER || !(next->stored || rebuilt->terms || rebuilt->columns) ||
	    !(old->stored || old->indexed || old->fast))
		return true;
	field->source = (rebuilt->columns || field->converts) && column_is_exact(c) ? FFS_FROM_COLUMN
										    : source_of(old, next);
	return field->source != FFS_NO_VALUES ||
	       ffs_fail(
		       err, FFS_UNSUPPORTED,
		       "field \"%s\": its values are needed to %s, and the index has them neither stored nor "
		       "whole in a column; %s, or leave it out of --schema",
		       next->name,
		       rebuilt->terms     ? "make its terms for this type, analyzer and release"
		       : rebuilt->columns ? "make its column"
					  : "store them",
		       ffs_field_variants(plan->request->source, old).differ
			       ? "splits differ in it, so take only some with --splits or --since"
			       : "keep the field as it is");
}

bool ffs_rewrite_plan_segment(struct ffs_rewrite_plan *plan, struct ffs_segment *segment,
			      struct ffs_error *err)
{
	const struct ffs_schema *schema = plan->schema, *old_schema = &segment->meta->schema;
	const struct ffs_field *catch_all = ffs_schema_find(old_schema, ffs_bytes_of(FFS_DYNAMIC_FIELD));
	const struct ffs_footer *footer = ffs_segment_footer(segment, FFS_TERM, err);
	plan->catch_all = NULL;
	for (const struct ffs_field *next = schema->fields; next < schema->fields + schema->count; next++) {
		const struct ffs_field *old = ffs_schema_find(old_schema, ffs_bytes_of(next->name));
		struct ffs_field_plan *field = &plan->fields[next->id];
		*field = (struct ffs_field_plan){ old, .converts = !old || old->type != next->type ||
								   plan->request->retyped[next->id] };
		field->claims = field->converts && catch_all && catch_all != old &&
				catch_all->type == FFS_JSON && catch_all->stored &&
				next->type != FFS_TIE_BREAKER;
		if (field->claims)
			plan->catch_all = catch_all;
	}
	for (uint32_t id = 0; footer && id < schema->count && ffs_ok(err); id++)
		plan_field(plan,
			   &(struct comparison){ plan, plan->fields[id].old, &schema->fields[id],
						 footer->release.minor },
			   err);
	return ffs_ok(err);
}
