#include "index/build/writer.h"

#include <malloc.h>
#include <stdlib.h>

#include "base/threads.h"
#include "index/build/segment_builder.h"
#include "index/commit/publish.h"

/* A document of this weight is taken however little memory is allowed, and none that would overfill a block.
 */
#define ALWAYS_TAKEN (1U << 20)
#define NEVER_TAKEN (FFS_MAX_STORE_BLOCK / 2)

struct ffs_writer {
	struct ffs_writer_options options;
	struct ffs_segment_style style;
	struct ffs_workspace workspace;
	struct ffs_segment_builder *builder; /* NULL between segments */
	struct ffs_buffer segments;          /* struct ffs_segment_meta of those that are finished */
	struct ffs_error failure;            /* once rows are lost, nothing may be committed */
};

struct ffs_writer *ffs_writer_open(int dir, const struct ffs_schema *schema,
				   const struct ffs_writer_options *options, struct ffs_error *err)
{
	struct ffs_target target;
	struct ffs_writer *writer =
		ffs_target_read(dir, schema, &target, err) ? ffs_alloc(1, sizeof(*writer), err) : NULL;
	ffs_target_free(&target);
	if (!writer)
		return NULL;
	writer->options = *options;
	writer->options.memory = options->memory ? options->memory : FFS_DEFAULT_MEMORY;
	writer->options.threads = options->threads ? options->threads : ffs_core_count();
	writer->style = target.style;
	writer->style.schema = schema;
	if (ffs_workspace_open(&writer->workspace, dir, err))
		return writer;
	ffs_writer_close(writer);
	return NULL;
}

static bool start_segment(struct ffs_writer *writer)
{
	struct ffs_segment_files files = { .dir = writer->workspace.dir, .style = &writer->style };
	ffs_random_id(files.info.id);
	writer->builder = ffs_builder_open(&files, &writer->options, &writer->failure);
	return writer->builder != NULL;
}

static bool finish_segment(struct ffs_writer *writer)
{
	struct ffs_segment_meta info;
	if (writer->builder && ffs_ok(&writer->failure) &&
	    ffs_builder_finish(writer->builder, &info, &writer->failure))
		ffs_buffer_add(&writer->segments, &info, sizeof(info));
	ffs_builder_free(writer->builder);
	writer->builder = NULL;
	/* What the segment's threads freed would otherwise stay resident beside the next one's memory. */
	malloc_trim(0);
	return ffs_buffer_ok(&writer->segments, &writer->failure) && ffs_ok(&writer->failure);
}

static bool check_weight(const struct ffs_writer *writer, uint64_t weight, struct ffs_error *err)
{
	if (weight > NEVER_TAKEN)
		return ffs_fail(err, FFS_LIMIT,
				"the document is over %u MiB, the most that fastfs takes in one",
				NEVER_TAKEN >> 20);
	return weight <= FFS_MAX(writer->options.memory / FFS_GROWTH, ALWAYS_TAKEN) ||
	       ffs_fail(err, FFS_LIMIT,
			"indexing this one document may take %u MiB; raise the memory option to that",
			(unsigned)ffs_div_ceil(weight * FFS_GROWTH, 1U << 20));
}

bool ffs_writer_add(struct ffs_writer *writer, const struct ffs_item *items, size_t count,
		    struct ffs_error *err)
{
	struct ffs_document_size size;
	if (!ffs_document_check(&writer->style, items, count, &size, err) ||
	    !check_weight(writer, size.weight, err))
		return false;
	if (writer->builder && !ffs_builder_has_room(writer->builder, size))
		finish_segment(writer);
	if (ffs_ok(&writer->failure) && (writer->builder || start_segment(writer)))
		ffs_builder_add(writer->builder, items, count, size, &writer->failure);
	return ffs_error_merge(err, &writer->failure);
}

bool ffs_writer_prepare(struct ffs_writer *writer, struct ffs_commit_summary *summary, struct ffs_error *err)
{
	*summary = (struct ffs_commit_summary){ 0 };
	if (!finish_segment(writer))
		return ffs_error_merge(err, &writer->failure);
	const struct ffs_segment_meta *segments = FFS_ITEMS(&writer->segments, struct ffs_segment_meta);
	for (size_t i = 0; i < FFS_ITEM_COUNT(&writer->segments, struct ffs_segment_meta); i++) {
		ffs_buffer_printf(&summary->segments, "%s%s", i ? " " : "", segments[i].id);
		summary->docs += segments[i].max_doc;
	}
	return ffs_buffer_ok(&summary->segments, err);
}

bool ffs_writer_commit(struct ffs_writer *writer, struct ffs_error *err)
{
	if (!finish_segment(writer))
		return ffs_error_merge(err, &writer->failure);
	int lock = ffs_workspace_lock(&writer->workspace, err);
	if (lock < 0)
		return false;
	if (ffs_publish(&writer->workspace, &writer->style,
			FFS_ITEMS(&writer->segments, struct ffs_segment_meta),
			FFS_ITEM_COUNT(&writer->segments, struct ffs_segment_meta), &writer->failure))
		writer->segments.len = 0;
	ffs_workspace_unlock(&writer->workspace, lock);
	return ffs_error_merge(err, &writer->failure);
}

void ffs_writer_close(struct ffs_writer *writer)
{
	if (!writer)
		return;
	ffs_builder_free(writer->builder);
	ffs_workspace_close(&writer->workspace);
	ffs_buffer_free(&writer->segments);
	free(writer);
}
