/* splits.csv, and the lines of `info` about splits and S3. */
#include <inttypes.h>

#include "codec/text/date.h"
#include "index/read/shelf.h"
#include "tree/files/files.h"

static void add_second(struct ffs_out *out, bool known, int64_t second)
{
	int64_t nanos;
	if (known && !__builtin_mul_overflow(second, FFS_NANOS_PER_SECOND, &nanos))
		ffs_cell_value(out,
			       &(struct ffs_value){ .type = FFS_DATE, .code = ffs_code_from_i64(nanos) });
	else
		ffs_cell_none(out);
}

static void add_count(struct ffs_out *out, bool known, uint64_t count)
{
	if (known)
		ffs_cell_u64(out, count);
	else
		ffs_cell_none(out);
}

static void add_tags(struct ffs_out *out, const struct ffs_buffer *tags)
{
	struct ffs_buffer list = { 0 };
	for (size_t at = 0; at < tags->len; at += strlen((const char *)tags->data + at) + 1)
		ffs_buffer_printf(&list, "%s%s", at ? " " : "", (const char *)tags->data + at);
	ffs_buffer_ok(&list, out->err);
	if (list.len)
		ffs_cell_text(out, ffs_buffer_bytes(&list));
	else
		ffs_cell_none(out);
	ffs_buffer_free(&list);
}

static void add_split(const struct ffs_commit *commit, const struct ffs_split_info *split,
		      struct ffs_out *out)
{
	ffs_cell_text(out, ffs_bytes_at(split->file, strlen(split->file) - strlen(FFS_SPLIT_SUFFIX)));
	ffs_cell_string(out, ffs_split_state_name(split->state));
	ffs_cell_bool(out, split->shown);
	if (split->segments)
		ffs_cell_doc(out, commit->all.readers[split->first_segment].first_doc);
	else
		ffs_cell_none(out);
	add_count(out, split->has_docs, split->docs);
	add_count(out, split->bytes, split->bytes);
	add_second(out, split->has_times, split->first_second);
	add_second(out, split->has_times, split->last_second);
	add_tags(out, &split->tags);
	const struct ffs_shelved *shelved =
		split->segments ? commit->all.readers[split->first_segment].segment->shelved : NULL;
	const char *failure = shelved ? atomic_load(&shelved->failure) : split->failure;
	if (failure)
		ffs_cell_string(out, failure);
	else
		ffs_cell_none(out);
}

static void produce_splits(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	struct ffs_list_resume *resume = FFS_RESUME(struct ffs_list_resume, mark);
	const struct ffs_commit *commit = text->node.searcher->commit;
	for (; resume->next < ffs_split_count(&commit->splits) && !ffs_out_pause(out); resume->next++)
		add_split(commit, ffs_split_at(&commit->splits, resume->next), out);
}

#define COLUMNS "split,state,shown,first_doc,docs,bytes,start,end,tags,error"
const struct ffs_file ffs_splits_file = { FFS_TABLE, COLUMNS, .produce = produce_splits };
/* A split's error appears when a read first meets it. */
const struct ffs_file ffs_remote_splits_file = { FFS_TABLE, COLUMNS, .changing = true,
						 .produce = produce_splits };

bool ffs_has_splits(const struct ffs_node *node)
{
	return ffs_is_whole_index(node) && node->tree->source->kind == FFS_SOURCE_SPLITS;
}

void ffs_out_storage(const struct ffs_source *source, struct ffs_out *out)
{
	static const char *const lists[] = {
		[FFS_SPLITS_OF_FOLDER] =
			"unknown: every split here is shown, and some may have been merged away",
		[FFS_SPLITS_OF_METASTORE] = "metastore.json",
		[FFS_SPLITS_OF_OPTION] = "--splits",
	};
	if (source->kind == FFS_SOURCE_SPLITS)
		ffs_out_setting(out, "live_splits", "%s", lists[source->split_list]);
	if (!source->bucket)
		return;
	struct ffs_traffic traffic = ffs_bucket_traffic(source->bucket);
	ffs_out_setting(out, "requests", "%" PRIu64, traffic.requests);
	ffs_out_setting(out, "bytes_fetched", "%" PRIu64, traffic.bytes);
}
