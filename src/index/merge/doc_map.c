/* Gives each document that stays its number in the new segment. */
#include <stdlib.h>

#include "index/merge/column_values.h"

struct sort_key {
	uint64_t code;
	uint32_t doc;
	bool present;
};

static bool needs_map(const struct ffs_merge_job *job, const struct ffs_merge_part *part)
{
	return part->alive || job->sorting;
}

static bool count_docs(struct ffs_merge_part *part, const struct ffs_merge_input *input,
		       struct ffs_error *err)
{
	uint32_t max_doc = input->segment->info.max_doc;
	*part = (struct ffs_merge_part){ .segment = input->segment, .docs = max_doc };
	if (!ffs_segment_alive(input->segment, &part->alive, err))
		return false;
	if (input->alive)
		part->alive = input->alive;
	for (uint32_t doc = 0; part->alive && doc < max_doc; doc++)
		part->docs -= !ffs_is_alive(part->alive, doc);
	if (part->docs == max_doc)
		part->alive = NULL;
	return true;
}

bool ffs_merge_parts_init(struct ffs_merge_job *job, struct ffs_merge_parts *parts,
			  const struct ffs_merge_input *inputs, size_t count, struct ffs_error *err)
{
	uint64_t docs = 0, mapped = 0;
	parts->parts = ffs_alloc(count, sizeof(*parts->parts), err);
	for (size_t i = 0; parts->parts && i < count; i++) {
		struct ffs_merge_part *part = &parts->parts[parts->count];
		if (!count_docs(part, &inputs[i], err))
			return false;
		part->base = (uint32_t)docs;
		docs += part->docs;
		mapped += needs_map(job, part) ? part->segment->info.max_doc : 0;
		parts->count += part->docs > 0;
	}
	if (docs > FFS_MAX_SEGMENT_DOCS)
		return ffs_fail(err, FFS_LIMIT, "a segment holds at most %d documents", FFS_MAX_SEGMENT_DOCS);
	job->files.info.max_doc = (uint32_t)docs;
	uint32_t *map =
		ffs_ok(err) ? ffs_scratch_fit(&parts->maps, &job->scratch, mapped * sizeof(*map), err) : NULL;
	for (size_t i = 0; map && i < parts->count; i++) {
		struct ffs_merge_part *part = &parts->parts[i];
		part->new_docs = needs_map(job, part) ? map : NULL;
		for (uint32_t doc = 0, next = part->base; part->new_docs && doc < part->segment->info.max_doc;
		     doc++)
			*map++ = ffs_is_alive(part->alive, doc) ? next++ : FFS_DROPPED;
	}
	return ffs_ok(err);
}

void ffs_merge_parts_free(struct ffs_merge_parts *parts)
{
	free(parts->parts);
	ffs_scratch_free(&parts->maps);
}

/* A document without a value is the lowest, and equal ones keep their order. */
static int compare_keys(const void *left, const void *right, void *descending)
{
	const struct sort_key *a = left, *b = right;
	int order = a->present != b->present ? a->present - b->present
					     : (a->code > b->code) - (a->code < b->code);
	if (order)
		return *(const bool *)descending ? -order : order;
	return (a->doc > b->doc) - (a->doc < b->doc);
}

static bool add_sort_columns(struct ffs_merged_column *column, const struct ffs_field *field,
			     struct ffs_error *err)
{
	for (size_t i = 0; i < column->parts->count && ffs_ok(err); i++) {
		const struct ffs_columnar *columnar =
			ffs_segment_columnar(column->parts->parts[i].segment, err);
		struct ffs_column_walk walk = { .columnar = columnar };
		if (columnar && ffs_column_walk_seek(&walk, ffs_bytes_of(field->name), err) &&
		    ffs_column_walk_valid(&walk) &&
		    ffs_bytes_equal(walk.entry.name, ffs_bytes_of(field->name)) &&
		    walk.entry.type == field->type)
			ffs_merged_column_add(column, i, walk.entry.type, walk.entry.bytes, err);
		ffs_column_walk_free(&walk);
	}
	return ffs_ok(err);
}

/* Each document's first value, as it will be in the new column. */
static bool read_keys(struct ffs_merge_job *job, struct sort_key *keys, struct ffs_error *err)
{
	const char *name = ffs_json_string(job->sorting, "field");
	const struct ffs_field *field =
		name ? ffs_schema_find(job->files.style->schema, ffs_bytes_of(name)) : NULL;
	if (!field || !field->fast || field->type >= FFS_COLUMN_TYPES || field->type == FFS_IP)
		return ffs_fail(err, FFS_UNSUPPORTED,
				"the index is sorted by \"%s\", which has no column to sort by",
				name ? name : "");
	for (uint32_t doc = 0; doc < job->files.info.max_doc; doc++)
		keys[doc] = (struct sort_key){ .doc = doc };
	struct ffs_merged_column column = { .job = job, .parts = &job->old };
	if (add_sort_columns(&column, field, err) && column.holders.len &&
	    ffs_merged_column_read(&column, NULL, err))
		for (size_t i = column.draft.count; i--;) {
			uint32_t doc = column.draft.rows ? column.draft.rows[i] : (uint32_t)i;
			keys[doc] = (struct sort_key){ column.draft.codes[i], doc, true };
		}
	ffs_merged_column_free(&column);
	return ffs_ok(err);
}

static void renumber(struct ffs_merge_parts *parts, const uint32_t *ranks)
{
	for (const struct ffs_merge_part *part = parts->parts; part < parts->parts + parts->count; part++)
		for (uint32_t doc = 0; doc < part->segment->info.max_doc; doc++)
			if (part->new_docs[doc] != FFS_DROPPED)
				part->new_docs[doc] = ranks[part->new_docs[doc]];
}

bool ffs_merge_parts_sort(struct ffs_merge_job *job, struct ffs_error *err)
{
	const char *order = ffs_json_string(job->sorting, "order");
	if (!order || (strcmp(order, "Asc") != 0 && strcmp(order, "Desc") != 0))
		return ffs_fail(err, FFS_UNSUPPORTED,
				"the index is sorted in an order that fastfs does not know");
	bool descending = order[0] == 'D';
	size_t docs = job->files.info.max_doc;
	struct ffs_scratch scratch = { 0 };
	struct sort_key *keys =
		ffs_scratch_fit(&scratch, &job->scratch, docs * (sizeof(*keys) + sizeof(uint32_t)), err);
	if (keys && read_keys(job, keys, err)) {
		uint32_t *ranks = (uint32_t *)(keys + docs);
		qsort_r(keys, docs, sizeof(*keys), compare_keys, &descending);
		for (uint32_t rank = 0; rank < docs; rank++) {
			ranks[keys[rank].doc] = rank;
			job->interleaved |= keys[rank].doc != rank;
		}
		job->reordered |= job->interleaved;
		renumber(&job->old, ranks);
	}
	ffs_scratch_free(&scratch);
	return ffs_ok(err);
}
