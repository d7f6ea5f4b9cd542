/* The top of the tree, and of each segment's. */
#include <inttypes.h>
#include <stdlib.h>

#include "codec/simd/kernels.h"
#include "index/cure/advice.h"
#include "index/read/prefetch.h"
#include "index/read/shelf.h"
#include "index/source/inventory.h"
#include "tree/engine/selection.h"
#include "tree/files/files.h"

static const char readme[] =
	"This is a tantivy index as plain text, served by fastfs.\n"
	"\n"
	"  info  errors  meta.json  segments.csv  files.csv  space.csv  advice\n"
	"  fast/<column>/        values.csv codec blocks costs.csv dictionary.csv\n"
	"  idx/<field>/<term>/   postings.csv positions.csv blocks\n"
	"  fields/<field>/       info terms.csv sizes.csv postings.csv positions.csv blocks\n"
	"                        lengths.csv analyze/<text>/tokens.csv\n"
	"  store/                docs.jsonl export.jsonl table.csv fields.csv info\n"
	"  segments/<id>/        the same for one segment, and deleted.csv\n"
	"  orphans/<id>/         the same for one that no commit names; not listed here\n"
	"  ingest/               copy a file here to add its rows; see ingest.csv\n"
	"\n"
	"These list as empty and answer by name:\n"
	"  doc/<n>/              stored.json values.csv terms.csv\n"
	"  select/<a>,<b>.csv    columns and stored fields side by side\n"
	"  counts/<a>,<b>.csv    documents for each combination; ts@1h is a bucket\n"
	"  search/<query>/       count hits.csv top10.csv docs.jsonl terms.csv select/\n"
	"                        counts/ explain/<doc>.csv\n"
	"  ingest-with/<options>/  ingest/ with options, such as format=csv,skip=2\n"
	"\n"
	"Every X.csv also opens as X.tsv and X.jsonl. A failed read says why in errors.\n"
	"\n"
	"  cat fast/*/codec\n"
	"  sort -t, -k4,4nr space.csv | head\n"
	"  awk -F'\\t' 'NR>1 {s+=$2} END {print s}' fast/COLUMN/values.tsv\n"
	"  cat 'search/+FIELD:WORD -OTHER:WORD/count'\n";

static void produce_readme(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	(void)text, (void)mark;
	ffs_buffer_add_string(out->text, readme);
}

static void produce_meta(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	(void)mark;
	ffs_buffer_add_bytes(out->text, ffs_buffer_bytes(&text->node.searcher->commit->meta_text));
}

static int by_version(const void *a, const void *b)
{
	return strverscmp(a, b);
}

/* Damage is passed over, for the files that read those bytes to report. No split is opened for this. */
static const struct ffs_release *release_of(struct ffs_segment *segment, struct ffs_error *err)
{
	const struct ffs_shelved *shelved = segment->shelved;
	if (shelved)
		return shelved->attached && shelved->release.format ? &shelved->release : NULL;
	const struct ffs_footer *footer = NULL;
	for (enum ffs_component component = 0; !footer && !segment->bare && component < FFS_DEL;
	     component++) {
		struct ffs_error failure = { 0 };
		footer = ffs_segment_footer(segment, component, &failure);
		if (!footer && ffs_is_shortage(&failure))
			ffs_error_merge(err, &failure);
	}
	return footer ? &footer->release : NULL;
}

static void add_writer_versions(const struct ffs_searcher *searcher, struct ffs_out *out)
{
	char(*versions)[FFS_RELEASE_NAME_SIZE] = ffs_alloc(searcher->count, sizeof(*versions), out->err);
	if (!versions)
		return;
	for (size_t i = 0; i < searcher->count; i++) {
		const struct ffs_release *release = release_of(searcher->readers[i].segment, out->err);
		if (release)
			ffs_release_name(release, versions[i]);
		else
			memcpy(versions[i], "unknown", sizeof("unknown"));
	}
	qsort(versions, searcher->count, sizeof(*versions), by_version);
	ffs_buffer_add_string(out->text, "writer_versions=");
	for (size_t i = 0; i < searcher->count; i++)
		if (!i || strcmp(versions[i - 1], versions[i]) != 0)
			ffs_buffer_printf(out->text, "%s%s", i ? "," : "", versions[i]);
	ffs_buffer_add_byte(out->text, '\n');
	free(versions);
}

static bool is_plugin_field(const struct ffs_field *field)
{
	return field->type == FFS_CUSTOM;
}

static void produce_info(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	(void)mark;
	const struct ffs_searcher *searcher = text->node.searcher;
	ffs_out_setting(out, "docs", "%" PRIu64, searcher->docs);
	ffs_out_setting(out, "deleted", "%" PRIu64, searcher->deleted);
	ffs_out_setting(out, "segments", "%zu", searcher->count);
	ffs_out_setting(out, "opstamp", "%" PRIu64, searcher->commit->meta->opstamp);
	add_writer_versions(searcher, out);
	ffs_out_setting(out, "kernels", "%s", ffs_kernels()->name);
	ffs_out_setting(out, "live_docs", "%" PRIu64, searcher->docs - searcher->deleted);
	ffs_out_setting(out, "source", "%s", ffs_source_kind_name(text->node.tree->source->kind));
	ffs_out_field_list(searcher->schema, "plugin_fields", is_plugin_field, out);
	if (ffs_is_whole_index(&text->node))
		ffs_out_lock_holder(text->node.tree->source, out);
	ffs_out_storage(text->node.tree->source, out);
}

static void produce_segments(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	(void)mark;
	const struct ffs_searcher *searcher = text->node.searcher;
	if (!ffs_attach_all(searcher, out->err))
		return;
	for (size_t i = 0; i < searcher->count; i++) {
		const struct ffs_segment *segment = searcher->readers[i].segment;
		ffs_cell_string(out, segment->info.id);
		ffs_cell_doc(out, searcher->readers[i].first_doc);
		ffs_cell_u64(out, segment->info.max_doc);
		ffs_cell_u64(out, segment->info.deleted);
		ffs_cell_u64(out, ffs_segment_size(text->node.tree->source, segment));
	}
}

static void produce_deleted(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	struct ffs_list_resume *resume = FFS_RESUME(struct ffs_list_resume, mark);
	struct ffs_segment *segment = text->node.searcher->readers->segment;
	const uint8_t *alive;
	if (!ffs_segment_alive(segment, &alive, out->err) || !alive)
		return;
	for (; resume->next < segment->info.max_doc && !ffs_out_pause(out); resume->next++)
		if (!ffs_is_alive(alive, (uint32_t)resume->next))
			ffs_cell_doc(out, resume->next);
}

static void produce_advice(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	(void)mark;
	ffs_advise_on_waste(text->node.tree->source, text->node.searcher->commit, out->text, out->err);
}

static const struct ffs_file advice_file = { .changing = true, .produce = produce_advice };
static const struct ffs_file readme_file = { .is_small = ffs_always, .produce = produce_readme };
static const struct ffs_file meta_file = { .is_small = ffs_always, .produce = produce_meta };
static const struct ffs_file info_file = { .changing = true, .produce = produce_info };
#define SEGMENTS_COLUMNS "segment,first_doc,docs,deleted,bytes"
static const struct ffs_file segments_file = { FFS_TABLE, SEGMENTS_COLUMNS, .changing = true,
					       .produce = produce_segments };
static const struct ffs_file remote_segments_file = { FFS_TABLE, SEGMENTS_COLUMNS,
						      .produce = produce_segments };
static const struct ffs_file deleted_file = { FFS_TABLE, "doc", .produce = produce_deleted };

static bool find_attached(struct ffs_node *node, struct ffs_bytes name)
{
	struct ffs_commit *commit = node->searcher->commit;
	for (size_t i = 0; i < commit->all.count; i++) {
		const struct ffs_segment *segment = commit->all.readers[i].segment;
		if ((ffs_segment_is_attached(segment) || segment->shelved->failure) &&
		    ffs_bytes_equal(name, ffs_bytes_at(segment->info.id, FFS_SEGMENT_ID_LEN))) {
			node->searcher = &commit->single[i].searcher;
			node->folder = &ffs_root_folder;
			return true;
		}
	}
	return false;
}

static bool find_segment(struct ffs_node *node, struct ffs_bytes name, struct ffs_error *err)
{
	return name.len == FFS_SEGMENT_ID_LEN &&
	       (find_attached(node, name) ||
		(ffs_attach_all(node->searcher, err) && find_attached(node, name)));
}

static bool list_segments(struct ffs_listing *listing, struct ffs_error *err)
{
	const struct ffs_searcher *searcher = listing->node->searcher;
	if (!listing->index && !ffs_attach_all(searcher, err))
		return false;
	if (listing->index < searcher->count)
		ffs_buffer_add_string(&listing->name, searcher->readers[listing->index].segment->info.id);
	return true;
}

static const struct ffs_folder segments_folder = { .find = find_segment, .list = list_segments };

bool ffs_is_whole_index(const struct ffs_node *node)
{
	return node->searcher == &node->searcher->commit->all;
}

static bool is_one_segment(const struct ffs_node *node)
{
	return !ffs_is_whole_index(node);
}

static bool has_meta(const struct ffs_node *node)
{
	return node->searcher->commit->meta_text.len;
}

/*
 * A mount prints a changing file as soon as it is named, even by ls -l. Of splits in S3 that would open them
 * all, so there segments.csv and files.csv tell only of what never changes.
 */
static bool has_remote_splits(const struct ffs_node *node)
{
	return node->tree->source->bucket && node->tree->source->kind == FFS_SOURCE_SPLITS;
}

static bool has_no_remote_splits(const struct ffs_node *node)
{
	return !has_remote_splits(node);
}

static bool has_local_split_list(const struct ffs_node *node)
{
	return ffs_has_splits(node) && !has_remote_splits(node);
}

static bool has_remote_split_list(const struct ffs_node *node)
{
	return ffs_has_splits(node) && has_remote_splits(node);
}

bool ffs_has_store(const struct ffs_node *node)
{
	return node->tree->source->kind != FFS_SOURCE_COLUMN_FILE;
}

#define INVERTED (1U << FFS_TERM | 1U << FFS_IDX | 1U << FFS_POS | 1U << FFS_FIELDNORM)
#define COLUMNS (1U << FFS_FAST)
#define STORE (1U << FFS_STORE)

static const struct ffs_entry root_entries[] = {
	{ "README", .file = &readme_file },
	{ "info", .file = &info_file },
	{ "errors", .file = &ffs_errors_file },
	{ "meta.json", .file = &meta_file, .exists = has_meta },
	{ "segments", .file = &segments_file, .exists = has_no_remote_splits },
	{ "segments", .file = &remote_segments_file, .exists = has_remote_splits },
	{ "splits", .file = &ffs_splits_file, .exists = has_local_split_list },
	{ "splits", .file = &ffs_remote_splits_file, .exists = has_remote_split_list },
	{ "files", .file = &ffs_files_file, .exists = has_no_remote_splits },
	{ "files", .file = &ffs_remote_files_file, .exists = has_remote_splits },
	{ "space", .file = &ffs_space_file },
	{ "advice", .file = &advice_file, .exists = ffs_is_whole_index },
	{ "deleted", .file = &deleted_file, .exists = is_one_segment },
	{ "store", .folder = &ffs_store_folder, .exists = ffs_has_store, .unread = INVERTED },
	{ "fast", .folder = &ffs_fast_folder, .unread = INVERTED | STORE },
	{ "idx", .folder = &ffs_idx_folder, .unread = COLUMNS | STORE },
	{ "fields", .folder = &ffs_fields_folder, .unread = COLUMNS | STORE },
	{ "doc", .folder = &ffs_doc_folder },
	{ "select", .folder = &ffs_select_folder, .unread = INVERTED | STORE },
	{ "counts", .folder = &ffs_counts_folder, .unread = INVERTED | STORE },
	{ "search", .folder = &ffs_search_folder },
	{ "segments", .folder = &segments_folder, .exists = ffs_is_whole_index },
	/* A writer at work leaves half-written ones, which would fail a search through the whole tree. */
	{ "orphans", .folder = &ffs_orphans_folder, .exists = ffs_may_have_orphans, .unlisted = true },
	{ "ingest", .folder = &ffs_ingest_folder, .exists = ffs_is_whole_index },
	{ "ingest-with", .folder = &ffs_ingest_with_folder, .exists = ffs_is_whole_index },
	{ "ingest", .file = &ffs_ingest_log_file, .exists = ffs_is_whole_index },
	{ 0 },
};

const struct ffs_folder ffs_root_folder = { .entries = root_entries };
