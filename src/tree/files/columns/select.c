/* select/<a>,<b>,....csv and store/table.csv: columns and stored fields side by side. */
#include <stdlib.h>

#include "index/read/prefetch.h"
#include "search/collect/ruled_out.h"
#include "tree/engine/dynamic.h"
#include "tree/engine/selection.h"
#include "tree/files/columns/select_cells.h"
#include "tree/files/files.h"

#define DOCS_PER_PART 16384
/* Rows that may be longer are printed one by one, so that a pause can come between them. */
#define MAX_BATCHED_ROW 8192
/* Past this, a piece ends inside a batch too. */
#define LONGEST_PIECE (4U << 20)

struct selection {
	struct ffs_buffer choices;
	size_t width;
	bool *multivalued; /* in any segment */
	bool reads_store;
	struct ffs_dictionaries *dictionaries;
};

/* What prints the rows of one run. */
struct printer {
	const struct selection *selection;
	struct ffs_run *run;
	struct ffs_cell_source *sources;
	struct ffs_stored stored;
	struct ffs_buffer scratch;
	struct ffs_out *out;
};

/* False, with nothing printed, unless every cell is in a batch and rows are short. */
static bool print_batch(struct printer *p, const uint32_t *docs, size_t count)
{
	const struct ffs_frame *frame = p->out->frame;
	const struct ffs_cells *batches[FFS_MAX_JOINED];
	size_t width = p->selection->width, longest = frame->glue.len + FFS_PRINT_ROOM;
	for (size_t column = 0; column < width; column++) {
		if (!p->sources[column].filled)
			return false;
		batches[column] = p->sources[column].batch;
		longest += batches[column]->bound;
	}
	if (longest > MAX_BATCHED_ROW)
		return false;
	ffs_out_rows(p->out, (struct ffs_docs){ p->run->reader->first_doc, docs, count, true }, batches);
	return true;
}

static void print_row(struct printer *p, uint32_t doc, size_t row)
{
	struct ffs_out *out = p->out;
	if (p->selection->reads_store) {
		if (!ffs_stored_read(&p->stored, doc, out->err))
			return;
		ffs_stored_sort(&p->stored);
	}
	ffs_cell_doc(out, p->run->reader->first_doc + doc);
	for (struct ffs_cell_source *source = p->sources; source < p->sources + p->selection->width;
	     source++) {
		ffs_cell_begin(out);
		if (source->filled)
			ffs_buffer_add(out->text, source->batch->text + source->batch->start[row],
				       source->batch->len[row]);
		else
			ffs_cell_source_add(source, doc, &p->stored, &p->scratch, out);
		ffs_cell_end(out);
	}
}

static void print_rows(struct printer *p, const uint32_t *docs, size_t count)
{
	struct ffs_out *out = p->out;
	for (size_t column = 0; column < p->selection->width; column++)
		ffs_cell_source_fill(&p->sources[column], docs, count, out);
	if (!ffs_out_ok(out) || print_batch(p, docs, count))
		return;
	for (size_t row = 0; row < count && ffs_out_ok(out); row++) {
		p->run->first = docs[row];
		if (ffs_out_length(out) > LONGEST_PIECE && ffs_out_pause(out))
			return;
		print_row(p, docs[row], row);
	}
}

static bool open_sources(const struct ffs_text *text, struct printer *p, uint64_t rows)
{
	const struct selection *selection = p->selection;
	const struct ffs_run *run = p->run;
	struct ffs_cell_place place = { &text->node, run,
					rows * run->reader->segment->info.max_doc / (run->end - run->first),
					selection->dictionaries };
	p->sources = ffs_alloc(selection->width, sizeof(*p->sources), p->out->err);
	for (; ffs_ok(p->out->err) && place.column < selection->width; place.column++) {
		struct ffs_cell_source *source = &p->sources[place.column];
		source->choice = &FFS_ITEMS(&selection->choices, struct ffs_choice)[place.column];
		source->multivalued = selection->multivalued[place.column];
		place.batched = place.column < FFS_MAX_JOINED;
		ffs_cell_source_open(source, &place, p->out);
	}
	return ffs_ok(p->out->err) &&
	       (!selection->reads_store ||
		ffs_stored_open(&p->stored, text->node.searcher, run->reader->segment, p->out->err));
}

static void emit_rows(const struct ffs_text *text, struct ffs_run *run, struct ffs_out *out)
{
	struct printer p = { text->state, run, .out = out };
	struct ffs_buffer list = { 0 };
	size_t rows = ffs_run_docs(text, run, &list, out) ? FFS_ITEM_COUNT(&list, uint32_t) : 0;
	const uint32_t *docs = FFS_ITEMS(&list, uint32_t);
	bool ok = rows && open_sources(text, &p, rows);
	size_t batch = FFS_BATCH;
	for (size_t column = 0; ok && column < p.selection->width; column++)
		batch = FFS_MIN(batch, ffs_cell_source_batch(&p.sources[column]));
	for (size_t done = 0; ok && done < rows && !out->paused && ffs_out_ok(out); done += batch) {
		run->first = docs[done];
		if (!ffs_out_pause(out))
			print_rows(&p, docs + done, FFS_MIN(rows - done, batch));
	}
	for (size_t column = 0; p.sources && column < p.selection->width; column++)
		ffs_cell_source_free(&p.sources[column]);
	free(p.sources);
	ffs_stored_free(&p.stored);
	ffs_buffer_free(&p.scratch);
	ffs_buffer_free(&list);
}

struct survey {
	const struct ffs_node *node;
	const struct ffs_named *named;
	bool skips_ruled_out;
	atomic_bool multivalued;
};

static bool survey_segment(void *context, size_t segment_ord, struct ffs_error *err)
{
	struct survey *survey = context;
	const struct ffs_node *node = survey->node;
	struct ffs_column_set set;
	if (survey->multivalued ||
	    (survey->skips_ruled_out &&
	     ffs_is_ruled_out(node->query, node->searcher->readers[segment_ord].segment)))
		return true;
	/* The rows of that segment meet the damage again. */
	if (!ffs_named_columns(survey->named, segment_ord, &set, err) && ffs_goes_past(node->tree, err))
		ffs_error_clear(err);
	for (size_t type = 0; type < set.count; type++)
		if (set.columns[type]->cardinality == FFS_MULTIVALUED)
			survey->multivalued = true;
	return ffs_ok(err);
}

/* No query changes the answer, so a split is spared its fetch only where the doc mapping answers for it. */
static bool is_multivalued(const struct ffs_node *node, const struct ffs_named *named, struct ffs_error *err)
{
	const struct ffs_commit *commit = node->searcher->commit;
	const struct ffs_field *field = named->field;
	struct survey survey = { node, named,
				 node->query && commit->remote && field && field->type != FFS_JSON &&
					 !ffs_metastore_allows_several(&commit->splits, field->name) };
	return ffs_visit_segments(node->searcher, survey_segment, &survey, err) && survey.multivalued;
}

/* Once the choices are made. */
static bool prepare(struct ffs_text *text, struct ffs_error *err)
{
	struct selection *selection = text->state;
	struct ffs_node *node = &text->node;
	selection->width = FFS_ITEM_COUNT(&selection->choices, struct ffs_choice);
	selection->multivalued = ffs_alloc(selection->width, sizeof(bool), err);
	for (size_t i = 0; ffs_ok(err) && i < selection->width; i++) {
		const struct ffs_choice *choice = &FFS_ITEMS(&selection->choices, struct ffs_choice)[i];
		selection->multivalued[i] = choice->column && is_multivalued(node, choice->column, err);
		selection->reads_store |= !choice->column && choice->field->stored;
	}
	if (!ffs_ok(err) || !ffs_announce_choices(text, &selection->choices, err))
		return false;
	if (selection->reads_store)
		node->unread &= ~(1U << FFS_STORE);
	ffs_cut_by_docs(text, selection->reads_store
				      ? ffs_stored_docs_per_part(node->searcher) * (node->query ? 16 : 1)
				      : DOCS_PER_PART);
	selection->dictionaries = ffs_dictionaries_new(node->tree, err);
	return ffs_ok(err);
}

static void produce_select(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	ffs_produce_runs(text, mark, out, emit_rows);
}

static void close_select(struct ffs_text *text)
{
	struct selection *selection = text->state;
	ffs_dictionaries_free(selection->dictionaries);
	ffs_choices_free(&selection->choices);
	free(selection->multivalued);
	free(selection);
}

/* Whether a table has the field whole: from the store, or put together from a JSON field's columns. */
static bool is_whole(const struct ffs_field *field)
{
	return field->stored || (field->fast && field->type == FFS_JSON);
}

static const struct ffs_field *field_named(const struct ffs_searcher *searcher, const char *heading,
					   struct ffs_error *err)
{
	const struct ffs_field *found = NULL;
	struct ffs_buffer name = { 0 };
	for (uint32_t id = 0; !found && id < searcher->schema->count; id++) {
		ffs_name_field(searcher, &searcher->schema->fields[id], ffs_bytes_of(""), &name);
		if (ffs_buffer_ok(&name, err) &&
		    ffs_bytes_equal(ffs_buffer_bytes(&name), ffs_bytes_of(heading)))
			found = &searcher->schema->fields[id];
	}
	ffs_buffer_free(&name);
	return found;
}

/* A column if there is one; else a field, or a path that a stored JSON field's terms know. */
static bool choose(const struct ffs_node *node, struct ffs_choice *choice, struct ffs_error *err)
{
	struct ffs_bytes name = ffs_bytes_of(choice->heading);
	struct ffs_error missing = { 0 };
	if (ffs_choose_column(node, name, choice, &missing) || missing.status != FFS_NOT_FOUND ||
	    node->searcher->commit->schemaless)
		return ffs_error_merge(err, &missing);
	choice->field = field_named(node->searcher, choice->heading, err);
	if (!choice->field && ffs_ok(err)) {
		choice->path = ffs_find_or_alias(node->searcher, name, ffs_find_field_or_object, err);
		choice->field = choice->path ? choice->path->field : NULL;
	}
	return choice->field &&
	       ((choice->path ? choice->field->stored : is_whole(choice->field)) ||
		ffs_fail(err, FFS_NOT_FOUND, "%s is neither fast nor stored", choice->heading));
}

static bool open_select(struct ffs_text *text, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	(void)cancel;
	struct selection *selection = text->state = ffs_alloc(1, sizeof(*selection), err);
	return selection && ffs_choose(&text->node, choose, &selection->choices, err) && prepare(text, err);
}

static const struct ffs_file select_file = { FFS_TABLE, "_doc", .open = open_select,
					     .produce = produce_select, .close = close_select };

static bool find_select(struct ffs_node *node, struct ffs_bytes list, struct ffs_error *err)
{
	return ffs_find_choices(node, list, choose, &select_file, err);
}

const struct ffs_folder ffs_select_folder = { .find = find_select };

static void choose_field(const struct ffs_node *node, const struct ffs_field *field,
			 struct ffs_buffer *choices, struct ffs_error *err)
{
	/* JSON has the keys of docs.jsonl, so that it loads back. */
	struct ffs_choice choice = { .own_heading = node->spelling == FFS_JSONL ? field->name : NULL,
				     .field = field };
	struct ffs_buffer name = { 0 };
	ffs_name_field(node->searcher, field, ffs_bytes_of(""), &name);
	if (ffs_buffer_ok(&name, err) &&
	    (ffs_buffer_reserve(choices, sizeof(choice)) || ffs_fail_nomem(err))) {
		memcpy(choice.heading, name.data, name.len);
		ffs_name_column(node->searcher, ffs_bytes_of(field->name), &name);
		if (!is_whole(field) && ffs_buffer_ok(&name, err))
			ffs_choose_column(node, ffs_buffer_bytes(&name), &choice, err);
		ffs_buffer_add(choices, &choice, sizeof(choice));
	}
	ffs_buffer_free(&name);
}

static bool open_table(struct ffs_text *text, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	(void)cancel;
	const struct ffs_schema *schema = text->node.searcher->schema;
	struct selection *selection = text->state = ffs_alloc(1, sizeof(*selection), err);
	for (uint32_t id = 0; ffs_ok(err) && id < schema->count; id++) {
		const struct ffs_field *field = &schema->fields[id];
		if (field->stored || ffs_is_unstored(field))
			choose_field(&text->node, field, &selection->choices, err);
	}
	return ffs_ok(err) && ffs_warn_of_lost_fields(&text->node, err) && prepare(text, err);
}

const struct ffs_file ffs_table_file = { FFS_TABLE, "_doc", .open = open_table, .produce = produce_select,
					 .close = close_select };
