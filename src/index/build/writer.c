/* Cuts the documents into segments that fit in memory, and commits them as one transaction. */
#include "index/build/writer.h"

#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/threads.h"
#include "index/build/segment_builder.h"
#include "index/commit/changes.h"
#include "index/source/loaders.h"
#include "io/folder.h"

/* A document of this weight is taken however little memory is allowed, and none that would overfill a block.
 */
#define ALWAYS_TAKEN (1U << 20)
#define NEVER_TAKEN (FFS_MAX_STORE_BLOCK / 2)

struct ffs_writer {
	struct ffs_writer_options options;
	struct ffs_target target;
	struct ffs_transaction *transaction;
	struct ffs_segment_builder *builder; /* NULL between segments */
	struct ffs_buffer seen;              /* a byte for each field */
	struct ffs_error failure;            /* once rows are lost, nothing may be committed */
};

/* A new meta.json would disown them, and tantivy might then collect them. */
static bool has_no_stray_segments(int index, struct ffs_error *err)
{
	struct ffs_names names;
	ffs_names_read(index, &names, err);
	/* Another writer's first commit may be under way, or over. */
	for (size_t i = 0; i < names.count && ffs_ok(err); i++)
		if (ffs_is_segment_file(names.names[i]) && !ffs_is_announced(index, names.names[i]) &&
		    faccessat(index, FFS_META_FILE, F_OK, AT_SYMLINK_NOFOLLOW) != 0)
			ffs_error_set(err, FFS_UNSUPPORTED,
				      "the folder holds segment files, such as %s, but no meta.json; start a "
				      "new index in an empty folder",
				      names.names[i]);
	ffs_names_free(&names);
	return ffs_ok(err);
}

struct ffs_writer *ffs_writer_open(int dir, const struct ffs_schema *schema,
				   const struct ffs_writer_options *options, struct ffs_error *err)
{
	struct ffs_writer *writer = ffs_alloc(1, sizeof(*writer), err);
	if (!writer)
		return NULL;
	writer->options = ffs_writer_defaults(options);
	if (ffs_target_read(dir, schema, options, &writer->target, err))
		writer->transaction = ffs_transaction_begin(dir, &(struct ffs_transaction_options){ 0 }, err);
	if (writer->transaction && (writer->target.meta || has_no_stray_segments(dir, err))) {
		writer->transaction->target = &writer->target;
		return writer;
	}
	ffs_writer_close(writer);
	return NULL;
}

struct ffs_writer_options ffs_writer_defaults(const struct ffs_writer_options *options)
{
	struct ffs_writer_options filled = *options;
	filled.memory = options->memory ? options->memory : FFS_DEFAULT_MEMORY;
	filled.threads = options->threads ? options->threads : ffs_core_count();
	return filled;
}

unsigned ffs_writer_release(const struct ffs_writer *writer)
{
	return writer->target.style.dialect.release.minor;
}

static bool start_segment(struct ffs_writer *writer)
{
	struct ffs_segment_files files = { .dir = ffs_transaction_folder(writer->transaction),
					   .style = &writer->target.style,
					   .temporary = writer->options.splits != NULL };
	ffs_random_id(files.info.id);
	writer->builder = ffs_builder_open(&files, &writer->options, &writer->failure);
	return writer->builder != NULL;
}

static bool finish_segment(struct ffs_writer *writer)
{
	struct ffs_segment_meta info;
	if (writer->builder && ffs_ok(&writer->failure) &&
	    ffs_builder_finish(writer->builder, &info, &writer->failure))
		ffs_transaction_add(writer->transaction, &info);
	ffs_builder_free(writer->builder);
	writer->builder = NULL;
	/* What the segment's threads freed would otherwise stay resident beside the next one's memory. */
	malloc_trim(0);
	return ffs_buffer_ok(&writer->transaction->changes, &writer->failure) && ffs_ok(&writer->failure);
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

static bool repeats_fast_field(struct ffs_writer *writer, const struct ffs_item *items, size_t count)
{
	const struct ffs_schema *schema = writer->target.style.schema;
	uint8_t *seen = ffs_buffer_reserve(&writer->seen, schema->count);
	if (!seen)
		return ffs_fail_nomem(&writer->failure);
	memset(seen, 0, schema->count);
	for (size_t i = 0; i < count; i++)
		if (schema->fields[items[i].field].fast && seen[items[i].field]++)
			return true;
	return false;
}

/* From 0.24, tantivy's merge moves the values of an older multivalued column to other documents. */
static void leave_oldest_format_if_needed(struct ffs_writer *writer, const struct ffs_item *items,
					  size_t count)
{
	struct ffs_segment_style *style = &writer->target.style;
	if (ffs_is_any_release(style->dialect.release) && repeats_fast_field(writer, items, count) &&
	    finish_segment(writer))
		ffs_style_set_release(style, FFS_NEWEST_DIALECT.release);
}

bool ffs_writer_takes(const struct ffs_writer *writer, const struct ffs_item *items, size_t count,
		      struct ffs_error *err)
{
	struct ffs_document_size size;
	return ffs_document_check(&writer->target.style, items, count, &size, err) &&
	       check_weight(writer, size.weight, err);
}

bool ffs_writer_add(struct ffs_writer *writer, const struct ffs_item *items, size_t count,
		    struct ffs_error *err)
{
	struct ffs_document_size size;
	if (!ffs_document_check(&writer->target.style, items, count, &size, err) ||
	    !check_weight(writer, size.weight, err))
		return false;
	leave_oldest_format_if_needed(writer, items, count);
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
	const struct ffs_buffer *changes = &writer->transaction->changes;
	for (size_t i = 0; i < FFS_ITEM_COUNT(changes, struct ffs_change); i++) {
		const struct ffs_segment_meta *segment = &FFS_ITEMS(changes, struct ffs_change)[i].next;
		ffs_buffer_printf(&summary->segments, "%s%s", i ? " " : "", segment->id);
		summary->docs += segment->max_doc;
	}
	return ffs_buffer_ok(&summary->segments, err) &&
	       (!summary->docs || ffs_target_notes(&writer->target, writer->transaction->workspace.index,
						   &summary->notes, err));
}

const struct ffs_segment_meta *ffs_writer_segment(const struct ffs_writer *writer, size_t index)
{
	const struct ffs_buffer *changes = &writer->transaction->changes;
	return index < FFS_ITEM_COUNT(changes, struct ffs_change)
		       ? &FFS_ITEMS(changes, struct ffs_change)[index].next
		       : NULL;
}

int ffs_writer_folder(const struct ffs_writer *writer)
{
	return ffs_transaction_folder(writer->transaction);
}

bool ffs_writer_commit(struct ffs_writer *writer, struct ffs_error *err)
{
	if (!finish_segment(writer))
		return ffs_error_merge(err, &writer->failure);
	if (!ffs_transaction_commit(writer->transaction, err) && writer->transaction->over)
		writer->failure = *err;
	return ffs_ok(err);
}

void ffs_writer_close(struct ffs_writer *writer)
{
	if (!writer)
		return;
	ffs_builder_free(writer->builder);
	ffs_transaction_end(writer->transaction);
	ffs_target_free(&writer->target);
	ffs_buffer_free(&writer->seen);
	free(writer);
}
