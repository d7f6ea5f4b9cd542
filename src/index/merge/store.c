/* Writes the new .store: whole blocks where it can, else documents, which it encodes anew only if it must. */
#include <stdlib.h>

#include "format/container/footer_writer.h"
#include "format/store/document_writer.h"
#include "index/merge/job.h"

/* As in tantivy: a store of fewer blocks is packed anew, so that short blocks do not pile up. */
#define BLOCKS_WORTH_COPYING 6
#define DOCS_PER_STEP 4096

struct copy {
	struct ffs_merge_job *job;
	const struct ffs_merge_parts *parts;
	struct ffs_store_reader *readers;
	struct ffs_store_writer writer;
	struct ffs_document document;
	bool may_hold_dates;
};

/* The versions differ only in the unit of dates. */
static bool is_same_encoding(const struct copy *c, const struct ffs_store *store)
{
	return !c->may_hold_dates || store->version == c->writer.settings.version;
}

static bool copy_document(struct copy *c, struct ffs_store_reader *reader, uint32_t doc,
			  struct ffs_error *err)
{
	const struct ffs_schema *schema = c->job->files.style->schema;
	struct ffs_slice bytes;
	if (!ffs_store_get(reader, doc, &bytes, err))
		return false;
	if (is_same_encoding(c, reader->store))
		ffs_buffer_add_bytes(&c->writer.block, ffs_slice_bytes(bytes));
	else if (ffs_document_read(&c->document, bytes, reader->store->version, schema->count, err))
		ffs_document_write(&c->writer.block, schema, FFS_ITEMS(&c->document.items, struct ffs_item),
				   FFS_ITEM_COUNT(&c->document.items, struct ffs_item), &c->writer.settings);
	ffs_store_end_document(&c->writer);
	return c->writer.docs % DOCS_PER_STEP
		       ? ffs_ok(err)
		       : ffs_sink_ok(&c->writer.out, err) && ffs_merge_job_advance(c->job, 0, err);
}

static void copy_blocks(struct copy *c, const struct ffs_store *store, struct ffs_error *err)
{
	for (const struct ffs_store_checkpoint *at = store->checkpoints;
	     at < store->checkpoints + store->block_count; at++) {
		struct ffs_slice block;
		if (!ffs_slice_range(store->blocks, at->offset, at[1].offset, "a store block", &block, err) ||
		    !ffs_sink_ok(&c->writer.out, err) || !ffs_merge_job_advance(c->job, 0, err))
			return;
		ffs_store_add_block(&c->writer, ffs_slice_bytes(block), at[1].first_doc - at->first_doc);
	}
}

static void copy_part(struct copy *c, size_t index, struct ffs_error *err)
{
	const struct ffs_merge_part *part = &c->parts->parts[index];
	const struct ffs_store *store = c->readers[index].store;
	if (!part->alive && store->block_count >= BLOCKS_WORTH_COPYING &&
	    store->compressor == c->writer.settings.compressor && is_same_encoding(c, store))
		copy_blocks(c, store, err);
	else
		for (uint32_t doc = 0; doc < part->segment->info.max_doc && ffs_ok(err); doc++)
			if (ffs_is_alive(part->alive, doc))
				copy_document(c, &c->readers[index], doc, err);
	ffs_store_reader_free(&c->readers[index]);
	ffs_merge_job_advance(c->job, store->blocks.len, err);
}

static void copy_interleaved(struct copy *c, struct ffs_error *err)
{
	struct ffs_scratch scratch = { 0 };
	struct source {
		uint32_t part, doc;
	} *sources = ffs_scratch_fit(&scratch, &c->job->scratch,
				     c->job->files.info.max_doc * sizeof(*sources), err);
	for (uint32_t i = 0; sources && i < c->parts->count; i++)
		for (uint32_t doc = 0; doc < c->parts->parts[i].segment->info.max_doc; doc++)
			if (ffs_is_alive(c->parts->parts[i].alive, doc))
				sources[ffs_new_doc(&c->parts->parts[i], doc)] = (struct source){ i, doc };
	for (uint32_t doc = 0; sources && doc < c->job->files.info.max_doc && ffs_ok(err); doc++)
		copy_document(c, &c->readers[sources[doc].part], sources[doc].doc, err);
	for (size_t i = 0; i < c->parts->count; i++) {
		ffs_store_reader_free(&c->readers[i]);
		ffs_merge_job_advance(c->job, c->readers[i].store->blocks.len, err);
	}
	ffs_scratch_free(&scratch);
}

static bool open_stores(struct copy *c, struct ffs_error *err)
{
	const struct ffs_schema *schema = c->job->files.style->schema;
	for (const struct ffs_field *field = schema->fields; field < schema->fields + schema->count; field++)
		c->may_hold_dates |= field->stored && (field->type == FFS_DATE || field->type == FFS_JSON);
	c->readers = ffs_alloc(c->parts->count, sizeof(*c->readers), err);
	for (size_t i = 0; c->readers && i < c->parts->count; i++) {
		c->readers[i].store = ffs_segment_store(c->parts->parts[i].segment, err);
		if (!c->readers[i].store)
			return false;
		/* Whoever wrote that one reads its version, and an older one would cut its dates. */
		c->writer.settings.version =
			FFS_MAX(c->writer.settings.version, c->readers[i].store->version);
	}
	return c->readers != NULL;
}

bool ffs_merge_store(struct ffs_merge_job *job, struct ffs_error *err)
{
	struct copy c = { job, job->rebuilt_fields ? &job->rebuilt : &job->old,
			  .writer.settings = job->files.style->store };
	if (open_stores(&c, err) && ffs_segment_file_create(&job->files, FFS_STORE, &c.writer.out, err)) {
		if (job->interleaved)
			copy_interleaved(&c, err);
		for (size_t i = 0; !job->interleaved && i < c.parts->count && ffs_ok(err); i++)
			copy_part(&c, i, err);
	}
	if (ffs_ok(err)) {
		ffs_store_writer_end(&c.writer);
		ffs_footer_write(&c.writer.out, job->files.style->dialect.release, err);
	}
	ffs_store_writer_free(&c.writer);
	ffs_document_free(&c.document);
	free(c.readers);
	return ffs_ok(err);
}
