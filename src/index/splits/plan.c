/* The meta.json of splits, and the formats and chains of each Quickwit. */
#include "index/splits/plan.h"

#include <stdlib.h>

#include "analysis/registry.h"
#include "index/commit/release.h"

void ffs_split_plan_print_meta(const struct ffs_split_plan *plan, const struct ffs_segment_meta *segment,
			       struct ffs_buffer *text)
{
	ffs_buffer_add_string(text, "{\"index_settings\":");
	ffs_buffer_add_bytes(text, ffs_buffer_bytes(&plan->settings));
	ffs_buffer_add_string(text, ",\"schema\":");
	ffs_buffer_add_bytes(text, ffs_buffer_bytes(&plan->schema));
	ffs_buffer_add_string(text, ",\"segments\":[");
	if (segment)
		ffs_buffer_printf(
			text, "{\"segment_id\":\"%.8s-%.4s-%.4s-%.4s-%s\",\"max_doc\":%u,\"deletes\":null}",
			segment->id, segment->id + 8, segment->id + 12, segment->id + 16, segment->id + 20,
			segment->max_doc);
	ffs_buffer_printf(text, "],\"opstamp\":%u}\n", segment ? segment->max_doc : 0);
}

static bool read_meta(struct ffs_split_plan *plan, struct ffs_error *err)
{
	struct ffs_buffer text = { 0 };
	ffs_split_plan_print_meta(plan, NULL, &text);
	struct ffs_origin origin = { "the schema", text.data, 0 };
	if (ffs_buffer_ok(&plan->settings, err) && ffs_buffer_ok(&plan->schema, err) &&
	    ffs_buffer_ok(&text, err))
		plan->meta = ffs_meta_parse((struct ffs_slice){ text.data, text.len, &origin }, err);
	ffs_buffer_free(&text);
	return plan->meta != NULL;
}

static bool find_chain(const struct ffs_split_plan *plan, const char *name, struct ffs_chain *chain,
		       struct ffs_error *err)
{
	if (name && ffs_analyzers_find(plan->analyzers, name, plan->dialect, chain) == FFS_MEANS_NOTHING)
		return ffs_fail(err, FFS_UNSUPPORTED, "fastfs has no tokenizer \"%s\"", name);
	return !name || ffs_chain_is_exact(chain, err);
}

bool ffs_split_plan_settle(struct ffs_split_plan *plan, unsigned minor, struct ffs_error *err)
{
	plan->dialect = (struct ffs_dialect){ ffs_published_release(minor < 9 ? 22 : 26), true, true };
	if (!read_meta(plan, err))
		return false;
	struct ffs_schema *schema = &plan->meta->schema;
	plan->chains = ffs_alloc(schema->count, sizeof(*plan->chains), err);
	for (uint32_t id = 0; id < schema->count && ffs_ok(err); id++) {
		struct ffs_field *field = &schema->fields[id];
		/* tantivy's `raw` changes nothing, but Quickwit's leaves long texts out. */
		if (field->fast && !field->fast_tokenizer &&
		    (field->type == FFS_STR || field->type == FFS_JSON))
			field->fast_tokenizer = "raw";
		if (!find_chain(plan, field->tokenizer, &plan->chains[id].terms, err) ||
		    !find_chain(plan, field->fast_tokenizer, &plan->chains[id].column, err))
			ffs_error_prefix(err, "field \"%s\"", field->name);
	}
	return ffs_ok(err);
}

void ffs_split_plan_free(struct ffs_split_plan *plan)
{
	ffs_buffer_free(&plan->settings);
	ffs_buffer_free(&plan->schema);
	ffs_buffer_free(&plan->tag_fields);
	ffs_analyzers_free(plan->analyzers);
	ffs_meta_release(plan->meta);
	free(plan->chains);
}
