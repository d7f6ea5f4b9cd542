/* Keeps the facts of each segment's rows, and bundles the segments one by one. */
#include "index/splits/packer.h"

#include <assert.h>
#include <stdio.h>
#include <unistd.h>

#include "codec/text/date.h"
#include "format/container/metastore.h"
#include "format/container/split_writer.h"
#include "index/splits/contents.h"
#include "index/splits/partitions.h"

/* One PUT takes at most 5 GiB, and a split may be larger than its input. */
#define MOST_INPUT_BYTES (UINT64_C(2) << 30)

static size_t split_count(const struct ffs_packer *packer)
{
	return FFS_ITEM_COUNT(&packer->splits, struct ffs_split_facts);
}

static struct ffs_split_facts *split_at(const struct ffs_packer *packer, size_t index)
{
	return &FFS_ITEMS(&packer->splits, struct ffs_split_facts)[index];
}

/* Before 1970, a column of seconds rounds up and a reader of the store down. The range holds both. */
static void add_time(struct ffs_split_facts *split, int64_t nanos)
{
	int64_t first = ffs_floor_div(nanos, FFS_NANOS_PER_SECOND), last = nanos / FFS_NANOS_PER_SECOND;
	split->first_second = split->has_times ? FFS_MIN(split->first_second, first) : first;
	split->last_second = split->has_times ? FFS_MAX(split->last_second, last) : last;
	split->has_times = true;
}

static bool cut_segment(struct ffs_writer *writer, struct ffs_error *err)
{
	struct ffs_commit_summary summary;
	bool ok = ffs_writer_prepare(writer, &summary, err);
	ffs_buffer_free(&summary.segments);
	ffs_buffer_free(&summary.notes);
	return ok;
}

static bool write_row(struct ffs_packer *packer, struct ffs_writer *writer, const struct ffs_split_row *row,
		      struct ffs_error *err)
{
	const struct ffs_split_plan *plan = packer->plan;
	if (!ffs_writer_add(writer, row->items, row->count, err))
		return false;
	if (!split_count(packer) || ffs_writer_segment(writer, split_count(packer) - 1))
		ffs_buffer_add(&packer->splits, &(struct ffs_split_facts){ 0 },
			       sizeof(struct ffs_split_facts));
	if (!ffs_buffer_ok(&packer->splits, err))
		return false;
	struct ffs_split_facts *split = split_at(packer, split_count(packer) - 1);
	split->docs++;
	split->input_bytes += row->input_bytes;
	for (size_t i = 0; plan->timestamp && i < row->count; i++)
		if (row->items[i].field == plan->timestamp->id)
			add_time(split, ffs_code_to_i64(row->items[i].value.code));
	return (split->docs < plan->most_docs && split->input_bytes < MOST_INPUT_BYTES) ||
	       cut_segment(writer, err);
}

bool ffs_packer_add(struct ffs_packer *packer, struct ffs_writer *writer, const struct ffs_split_row *row,
		    struct ffs_error *err)
{
	if (!packer->plan->most_partitions)
		return write_row(packer, writer, row, err);
	if (!ffs_writer_takes(writer, row->items, row->count, err))
		return false;
	if (!packer->partitions)
		packer->partitions = ffs_partitions_new(packer->plan->most_partitions, err);
	return packer->partitions && ffs_partitions_add(packer->partitions, row, err);
}

static bool write_partitions(struct ffs_packer *packer, struct ffs_writer *writer, struct ffs_error *err)
{
	struct ffs_split_row row;
	for (bool first; ffs_ok(err) && ffs_partitions_next(packer->partitions, &row, &first, err);)
		if (!first || cut_segment(writer, err))
			write_row(packer, writer, &row, err);
	ffs_partitions_free(packer->partitions);
	packer->partitions = NULL;
	return ffs_ok(err);
}

static struct ffs_bundled_file text_file(const char *name, const struct ffs_buffer *text)
{
	return (struct ffs_bundled_file){ name, { text->data, text->len } };
}

static bool bundle(struct ffs_segment *segment, const struct ffs_buffer *meta,
		   const struct ffs_buffer *fields, int folder, struct ffs_split_facts *split,
		   struct ffs_error *err)
{
	struct ffs_bundled_file files[FFS_DEL + 2];
	for (enum ffs_component c = 0; c < FFS_DEL; c++)
		files[c] = (struct ffs_bundled_file){ segment->files[c].name, segment->files[c].bytes };
	files[FFS_DEL] = text_file("meta.json", meta);
	files[FFS_DEL + 1] = text_file("split_fields", fields);
	char name[FFS_FILE_NAME_SIZE];
	ffs_ulid_new(split->id);
	snprintf(name, sizeof(name), "%s" FFS_SPLIT_SUFFIX, split->id);
	struct ffs_sink out;
	if (ffs_sink_create(&out, folder, name, err)) {
		out.temporary = true;
		ffs_split_write(&out, files, FFS_COUNT(files), &split->footer_start, err);
		split->bytes = ffs_sink_offset(&out);
	}
	ffs_sink_free(&out);
	return ffs_ok(err);
}

/* A mapped file outlasts its name, so the disk holds each segment twice only while it is packed. */
static bool take_files(struct ffs_segment *segment, int folder, struct ffs_error *err)
{
	for (enum ffs_component c = 0; c < FFS_DEL; c++) {
		if (!ffs_segment_map(segment, c, folder, err) || !ffs_segment_footer(segment, c, err))
			return false;
		unlinkat(folder, segment->files[c].name, 0);
	}
	return true;
}

static bool pack(const struct ffs_split_plan *plan, const struct ffs_segment_meta *info, int folder,
		 struct ffs_split_facts *split, struct ffs_error *err)
{
	struct ffs_buffer meta = { 0 }, fields = { 0 };
	struct ffs_segment *segment = ffs_segment_new(info, plan->meta, false, err);
	ffs_split_plan_print_meta(plan, info, &meta);
	bool ok = segment && ffs_buffer_ok(&meta, err) && take_files(segment, folder, err) &&
		  ffs_segment_tags(segment, plan, &split->tags, err) &&
		  ffs_split_fields_write(segment, &fields, err) &&
		  bundle(segment, &meta, &fields, folder, split, err);
	ffs_segment_release(segment);
	ffs_buffer_free(&meta);
	ffs_buffer_free(&fields);
	return ok;
}

bool ffs_packer_finish(struct ffs_packer *packer, struct ffs_writer *writer,
		       struct ffs_commit_summary *summary, struct ffs_error *err)
{
	if ((packer->partitions && !write_partitions(packer, writer, err)) ||
	    !ffs_writer_prepare(writer, summary, err))
		return false;
	summary->segments.len = 0;
	for (size_t i = 0; i < split_count(packer); i++) {
		struct ffs_split_facts *split = split_at(packer, i);
		const struct ffs_segment_meta *info = ffs_writer_segment(writer, i);
		assert(info && info->max_doc == split->docs);
		if (!pack(packer->plan, info, ffs_writer_folder(writer), split, err))
			return false;
		ffs_buffer_printf(&summary->segments, "%s%s", i ? " " : "", split->id);
	}
	return ffs_buffer_ok(&summary->segments, err);
}

void ffs_packer_clear(struct ffs_packer *packer)
{
	for (size_t i = 0; i < split_count(packer); i++)
		ffs_buffer_free(&split_at(packer, i)->tags);
	ffs_buffer_free(&packer->splits);
	ffs_partitions_free(packer->partitions);
	packer->partitions = NULL;
}
