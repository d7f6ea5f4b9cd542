/* Collects a transaction's changes, and holds its locks. */
#include "index/commit/transaction.h"

#include <assert.h>
#include <stdlib.h>

#include "codec/packing.h"
#include "format/container/footer_writer.h"
#include "index/commit/live.h"
#include "index/commit/publish.h"
#include "index/source/loaders.h"

struct ffs_transaction *ffs_transaction_begin(int index, const struct ffs_transaction_options *options,
					      struct ffs_error *err)
{
	struct ffs_transaction *t = ffs_alloc(1, sizeof(*t), err);
	if (!t)
		return NULL;
	t->options = *options;
	if (options->base)
		ffs_meta_retain(options->base);
	if (ffs_workspace_open(&t->workspace, index, err) &&
	    (!options->lock || ffs_workspace_lock(&t->workspace, err)))
		return t;
	ffs_transaction_end(t);
	return NULL;
}

int ffs_transaction_folder(const struct ffs_transaction *transaction)
{
	return transaction->workspace.dir;
}

void ffs_transaction_replace(struct ffs_transaction *transaction, const struct ffs_segment_meta *old,
			     const struct ffs_segment_meta *next)
{
	struct ffs_change change = { *old, *next };
	ffs_buffer_add(&transaction->changes, &change, sizeof(change));
}

void ffs_transaction_add(struct ffs_transaction *transaction, const struct ffs_segment_meta *segment)
{
	ffs_transaction_replace(transaction, &(struct ffs_segment_meta){ 0 }, segment);
}

void ffs_transaction_remove(struct ffs_transaction *transaction, const struct ffs_segment_meta *segment)
{
	ffs_transaction_replace(transaction, segment, &(struct ffs_segment_meta){ 0 });
}

void ffs_transaction_remove_file(struct ffs_transaction *transaction, const char *name)
{
	ffs_buffer_add(&transaction->unwanted, name, strlen(name) + 1);
}

static void note_opstamp(void *highest, const char *name)
{
	uint64_t opstamp;
	if (ffs_is_delete_file(name, &opstamp))
		*(uint64_t *)highest = FFS_MAX(*(uint64_t *)highest, opstamp);
}

/* Above every opstamp of the index and its orphans, so that the new .del files have names of their own. */
static bool choose_delete_opstamp(struct ffs_transaction *t, struct ffs_error *err)
{
	struct ffs_target present = { 0 };
	if (!t->options.base)
		ffs_target_read_meta(t->workspace.index, &present, err);
	const struct ffs_meta *meta = t->options.base ? t->options.base : present.meta;
	uint64_t highest = meta ? meta->opstamp : 0;
	for (size_t i = 0; meta && i < meta->segment_count; i++)
		highest = FFS_MAX(highest, meta->segments[i].delete_opstamp);
	ffs_target_free(&present);
	ffs_folder_scan(t->workspace.index, note_opstamp, &highest, err);
	t->delete_opstamp = ffs_ok(err) ? highest + 1 : 0;
	return t->delete_opstamp || ffs_fail(err, FFS_LIMIT, "the index has used up its opstamps");
}

/* The bits of documents 64 * `word` onwards. */
static uint64_t alive_word(const uint8_t *alive, uint32_t max_doc, size_t word)
{
	unsigned docs = (unsigned)FFS_MIN(max_doc - 64 * word, 64);
	uint64_t bits = 0;
	memcpy(&bits, alive + 8 * word, ffs_div_ceil(docs, 8));
	return bits & ffs_low_mask(docs);
}

static uint32_t count_deleted(const uint8_t *alive, uint32_t max_doc)
{
	uint32_t deleted = max_doc;
	for (size_t word = 0; word < ffs_div_ceil(max_doc, 64); word++)
		deleted -= (uint32_t)__builtin_popcountll(alive_word(alive, max_doc, word));
	return deleted;
}

bool ffs_transaction_write_deletes(struct ffs_transaction *transaction, struct ffs_segment_meta *segment,
				   const uint8_t *alive, struct ffs_release release, struct ffs_error *err)
{
	segment->deleted = count_deleted(alive, segment->max_doc);
	segment->has_deletes = segment->deleted > 0;
	if (!segment->has_deletes)
		return true;
	if (!transaction->delete_opstamp && !choose_delete_opstamp(transaction, err))
		return false;
	segment->delete_opstamp = transaction->delete_opstamp;
	char name[FFS_FILE_NAME_SIZE];
	ffs_segment_file_name(segment, FFS_DEL, name);
	struct ffs_sink out;
	if (ffs_sink_create(&out, transaction->workspace.dir, name, err)) {
		ffs_write_uint(&out.buffer, segment->max_doc, 4);
		for (size_t word = 0; word < ffs_div_ceil(segment->max_doc, 64); word++) {
			ffs_write_uint(&out.buffer, alive_word(alive, segment->max_doc, word), 8);
			ffs_sink_drain(&out);
		}
		ffs_footer_write(&out, release, err);
	}
	ffs_sink_free(&out);
	return ffs_ok(err);
}

bool ffs_transaction_set_deletes(struct ffs_transaction *transaction, struct ffs_segment *segment,
				 const uint8_t *alive, struct ffs_error *err)
{
	struct ffs_segment_meta next = segment->info;
	if (count_deleted(alive, next.max_doc) == next.max_doc) {
		ffs_transaction_remove(transaction, &segment->info);
		return true;
	}
	/* Whoever reads the segment reads a file that is stamped like it. */
	struct ffs_error unreadable = { 0 };
	const struct ffs_footer *footer = NULL;
	for (enum ffs_component component = 0; component < FFS_DEL && !footer; component++)
		footer = ffs_segment_footer(segment, component, &(struct ffs_error){ 0 });
	if (!footer) {
		ffs_segment_footer(segment, FFS_TERM, &unreadable);
		return ffs_error_merge(err, &unreadable) && ffs_fail_nomem(err);
	}
	if (!ffs_transaction_write_deletes(transaction, &next, alive, footer->release, err))
		return false;
	ffs_transaction_replace(transaction, &segment->info, &next);
	return true;
}

bool ffs_transaction_commit(struct ffs_transaction *transaction, struct ffs_error *err)
{
	assert(!transaction->over);
	if (!ffs_buffer_ok(&transaction->changes, err) || !ffs_buffer_ok(&transaction->unwanted, err) ||
	    !ffs_workspace_lock(&transaction->workspace, err))
		return false;
	transaction->over = true;
	ffs_publish(transaction, err);
	if (!transaction->options.lock)
		ffs_workspace_unlock(&transaction->workspace);
	return ffs_ok(err);
}

bool ffs_transaction_left_files(const struct ffs_transaction *transaction)
{
	return transaction->left_files;
}

void ffs_transaction_end(struct ffs_transaction *transaction)
{
	if (!transaction)
		return;
	ffs_workspace_close(&transaction->workspace);
	ffs_meta_release(transaction->options.base);
	ffs_target_free(&transaction->own_target);
	ffs_buffer_free(&transaction->changes);
	ffs_buffer_free(&transaction->unwanted);
	free(transaction);
}
