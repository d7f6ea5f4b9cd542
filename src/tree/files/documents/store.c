/* store/, and the files that describe it. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/printable.h"
#include "base/threads.h"
#include "codec/text/name.h"
#include "index/read/shelf.h"
#include "tree/engine/selection.h"
#include "tree/files/files.h"
#include "tree/render/stored.h"

static bool is_lost(const struct ffs_field *field)
{
	return !field->stored && (field->type == FFS_TIE_BREAKER || field->type == FFS_CUSTOM ||
				  (field->indexed && !field->fast));
}

/* A column keeps tokens and not their text, and a JSON value's leaves and not its arrays. */
static bool is_approximate(const struct ffs_field *field)
{
	return !field->stored && field->fast && (field->fast_tokenizer || field->type == FFS_JSON);
}

static void add_field_names(const struct ffs_schema *schema, bool (*belongs)(const struct ffs_field *field),
			    struct ffs_buffer *list)
{
	struct ffs_buffer name = { 0 };
	const char *separator = "";
	for (uint32_t id = 0; id < schema->count; id++) {
		if (!belongs(&schema->fields[id]))
			continue;
		name.len = 0;
		ffs_name_append(&name, ffs_bytes_of(schema->fields[id].name), ",");
		char safe[1024];
		ffs_buffer_printf(list, "%s%s", separator,
				  ffs_printable(ffs_buffer_bytes(&name), safe, sizeof(safe)));
		separator = ",";
	}
	list->failed |= name.failed;
	ffs_buffer_free(&name);
}

void ffs_out_field_list(const struct ffs_schema *schema, const char *key,
			bool (*belongs)(const struct ffs_field *field), struct ffs_out *out)
{
	ffs_buffer_printf(out->text, "%s=", key);
	add_field_names(schema, belongs, out->text);
	ffs_buffer_add_byte(out->text, '\n');
}

static bool warn_of_fields(const struct ffs_node *node, bool (*belongs)(const struct ffs_field *field),
			   const char *fate, struct ffs_error *err)
{
	struct ffs_buffer list = { 0 };
	add_field_names(node->searcher->schema, belongs, &list);
	const char *names = ffs_buffer_string(&list);
	if (*names)
		ffs_node_warn(node, "%s: %s", fate, names);
	bool ok = ffs_buffer_ok(&list, err);
	ffs_buffer_free(&list);
	return ok;
}

bool ffs_warn_of_lost_fields(const struct ffs_node *node, struct ffs_error *err)
{
	/* Without a schema, nothing says what is stored. */
	return node->searcher->commit->schemaless ||
	       (warn_of_fields(node, is_lost, "it leaves out fields that are not stored", err) &&
		warn_of_fields(node, is_approximate,
			       "it has only the tokens or leaves of fields that are not stored", err));
}

static bool has_schema(const struct ffs_node *node)
{
	return !node->searcher->commit->schemaless;
}

static void produce_info(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	(void)mark;
	const struct ffs_searcher *searcher = text->node.searcher;
	unsigned compressors = 0;
	uint64_t blocks = 0;
	ffs_buffer_add_string(out->text, "compressor=");
	for (size_t i = 0; i < searcher->count; i++) {
		const struct ffs_store *store = ffs_segment_store(searcher->readers[i].segment, out->err);
		if (!store)
			return;
		if (!(compressors >> store->compressor & 1))
			ffs_buffer_printf(out->text, "%s%s", compressors ? "," : "",
					  ffs_compressor_name(store->compressor));
		compressors |= 1U << store->compressor;
		blocks += store->block_count;
	}
	ffs_buffer_add_byte(out->text, '\n');
	ffs_out_setting(out, "blocks", "%" PRIu64, blocks);
	ffs_out_field_list(searcher->schema, "lost_fields", is_lost, out);
	ffs_out_field_list(searcher->schema, "approximate_fields", is_approximate, out);
}

struct total {
	uint64_t values, bytes;
};

/* What fields.csv adds up, on every core, when it is opened. */
struct census {
	const struct ffs_text *text;
	const struct ffs_cancel *cancel;
	atomic_uint_fast64_t next_part;
	pthread_mutex_t lock;
	struct ffs_buffer totals; /* by field of the searcher's schema */
	struct ffs_error failure;
};

static void add_total(struct ffs_buffer *totals, uint32_t field, struct total more)
{
	while (FFS_ITEM_COUNT(totals, struct total) <= field && !totals->failed)
		ffs_buffer_add(totals, &(struct total){ 0 }, sizeof(struct total));
	if (!totals->failed) {
		FFS_ITEMS(totals, struct total)[field].values += more.values;
		FFS_ITEMS(totals, struct total)[field].bytes += more.bytes;
	}
}

static void count_run(const struct ffs_text *text, struct ffs_run *run, struct ffs_out *out)
{
	struct census *census = text->state;
	struct ffs_buffer totals = { 0 };
	struct ffs_stored stored;
	bool ok = ffs_stored_open(&stored, text->node.searcher, run->reader->segment, out->err);
	for (uint32_t doc = run->first; ok && doc < run->end; doc++) {
		if (!ffs_is_alive(run->alive, doc))
			continue;
		ok = ffs_stored_read(&stored, doc, out->err);
		const struct ffs_stored_value *values =
			FFS_ITEMS(&stored.document.values, struct ffs_stored_value);
		for (size_t i = 0; i < FFS_ITEM_COUNT(&stored.document.values, struct ffs_stored_value); i++)
			add_total(&totals, values[i].field, (struct total){ 1, values[i].bytes });
	}
	pthread_mutex_lock(&census->lock);
	for (uint32_t id = 0; id < FFS_ITEM_COUNT(&totals, struct total); id++) {
		const struct ffs_field *field =
			id < stored.schema->count
				? ffs_schema_match(text->node.searcher->schema, &stored.schema->fields[id])
				: NULL;
		add_total(&census->totals, field ? field->id : id, FFS_ITEMS(&totals, struct total)[id]);
	}
	pthread_mutex_unlock(&census->lock);
	ffs_buffer_ok(&totals, out->err);
	ffs_buffer_free(&totals);
	ffs_stored_free(&stored);
}

static void *count_parts(void *context)
{
	struct census *census = context;
	struct ffs_error err = { 0 };
	struct ffs_out out = { .text = &(struct ffs_buffer){ 0 }, .err = &err, .budget = UINT64_MAX };
	struct ffs_hold hold = { census->text->node.searcher->commit };
	for (uint64_t part; ffs_ok(&err) && ffs_may_continue(census->cancel, &err) &&
			    (part = census->next_part++) < census->text->parts;)
		ffs_produce_part(census->text, part, &out, count_run, &hold, NULL);
	ffs_hold_end(&hold);
	pthread_mutex_lock(&census->lock);
	ffs_error_merge(&census->failure, &err);
	pthread_mutex_unlock(&census->lock);
	return NULL;
}

static bool open_fields(struct ffs_text *text, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	struct census *census = text->state = ffs_alloc(1, sizeof(*census), err);
	if (!census)
		return false;
	*census = (struct census){ .text = text, .cancel = cancel, .lock = PTHREAD_MUTEX_INITIALIZER };
	if (text->node.searcher->schema->count)
		add_total(&census->totals, text->node.searcher->schema->count - 1, (struct total){ 0 });
	ffs_cut_by_docs(text, ffs_stored_docs_per_part(text->node.searcher));
	ffs_run_parallel(FFS_MIN(text->parts, text->node.tree->options.threads), count_parts, census);
	text->parts = 1;
	text->docs_per_part = 0;
	return ffs_error_merge(err, &census->failure) && ffs_buffer_ok(&census->totals, err);
}

static void produce_fields(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	(void)mark;
	const struct census *census = text->state;
	const struct ffs_schema *schema = text->node.searcher->schema;
	struct ffs_buffer name = { 0 };
	for (uint32_t id = 0; id < FFS_ITEM_COUNT(&census->totals, struct total); id++) {
		struct total total = FFS_ITEMS(&census->totals, struct total)[id];
		if (!total.values && (id >= schema->count || !schema->fields[id].stored))
			continue;
		ffs_stored_field_name(schema, id, &name);
		ffs_cell_text(out, ffs_buffer_bytes(&name));
		ffs_cell_u64(out, total.values);
		ffs_cell_u64(out, total.bytes);
	}
	ffs_buffer_ok(&name, out->err);
	ffs_buffer_free(&name);
}

static void close_fields(struct ffs_text *text)
{
	struct census *census = text->state;
	ffs_buffer_free(&census->totals);
	free(census);
}

static const struct ffs_file info_file = { .produce = produce_info };
static const struct ffs_file fields_file = { FFS_TABLE, "field,values,bytes", .open = open_fields,
					     .produce = produce_fields, .close = close_fields };

static const struct ffs_entry store_entries[] = {
	{ "docs.jsonl", .file = &ffs_docs_file, .unread = 1U << FFS_FAST },
	{ "export.jsonl", .file = &ffs_export_file },
	{ "table", .file = &ffs_table_file, .exists = has_schema },
	{ "fields", .file = &fields_file },
	{ "info", .file = &info_file },
	{ 0 },
};

const struct ffs_folder ffs_store_folder = { .entries = store_entries };
