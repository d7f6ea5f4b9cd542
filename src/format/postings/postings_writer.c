/* Packs a term's documents and frequencies in blocks, with skip entries. See postings.c for the layout. */
#include "format/postings/postings_writer.h"

#include "codec/packing.h"
#include "codec/varint.h"
#include "format/postings/postings.h"

static void pack_frequencies(struct ffs_postings_writer *writer)
{
	uint32_t stored[FFS_BLOCK_LEN], sum = 0, less = !writer->plain;
	for (size_t i = 0; i < FFS_BLOCK_LEN; i++) {
		stored[i] = writer->tfs[i] - less;
		sum += writer->tfs[i];
	}
	ffs_buffer_add_byte(&writer->skip, ffs_write_block(&writer->data, stored));
	if (writer->record == FFS_RECORD_POSITION)
		ffs_write_uint(&writer->skip, sum, 4);
	struct ffs_block_max max = { 0 };
	if (writer->fieldnorm_ids)
		max = ffs_block_max_choose(&writer->norms, writer->fieldnorm_ids, writer->docs, writer->tfs);
	ffs_buffer_add_byte(&writer->skip, max.fieldnorm_id);
	ffs_buffer_add_byte(&writer->skip, max.tf);
}

void ffs_postings_writer_pack(struct ffs_postings_writer *writer)
{
	uint32_t skipped[FFS_BLOCK_LEN], less = !writer->plain;
	skipped[0] = writer->docs[0] - (writer->previous_doc ? writer->previous_doc + less : 0);
	for (size_t i = 1; i < FFS_BLOCK_LEN; i++)
		skipped[i] = writer->docs[i] - writer->docs[i - 1] - less;
	writer->previous_doc = writer->docs[FFS_BLOCK_LEN - 1];
	ffs_write_uint(&writer->skip, writer->previous_doc, 4);
	ffs_buffer_add_byte(&writer->skip,
			    ffs_write_block(&writer->data, skipped) | (less ? FFS_MINUS_ONE_FLAG : 0));
	if (writer->record != FFS_RECORD_BASIC)
		pack_frequencies(writer);
}

void ffs_postings_writer_add_many(struct ffs_postings_writer *writer, const uint32_t *docs,
				  const uint32_t *tfs, uint32_t count)
{
	for (uint32_t done = 0; done < count; done++) {
		uint32_t at = writer->doc_freq % FFS_BLOCK_LEN,
			 before_last = FFS_MIN(count - done, FFS_BLOCK_LEN - at) - 1;
		if (before_last) {
			memcpy(writer->docs + at, docs + done, before_last * sizeof(*docs));
			memcpy(writer->tfs + at, tfs + done, before_last * sizeof(*tfs));
		}
		writer->doc_freq += before_last;
		done += before_last;
		ffs_postings_writer_add(writer, docs[done], tfs[done]);
	}
}

uint32_t ffs_postings_writer_end_term(struct ffs_postings_writer *writer, struct ffs_sink *out)
{
	uint32_t doc_freq = writer->doc_freq, tail = doc_freq % FFS_BLOCK_LEN;
	if (doc_freq >= FFS_BLOCK_LEN) {
		ffs_write_vint(&out->buffer, writer->skip.len);
		ffs_sink_move(out, &writer->skip);
		ffs_sink_move(out, &writer->data);
	}
	for (size_t i = tail; i--;)
		writer->docs[i] -= i ? writer->docs[i - 1] : writer->previous_doc;
	ffs_write_vints(&out->buffer, writer->docs, tail);
	if (writer->record != FFS_RECORD_BASIC)
		ffs_write_vints(&out->buffer, writer->tfs, tail);
	ffs_sink_drain(out);
	writer->doc_freq = writer->previous_doc = 0;
	return doc_freq;
}

void ffs_postings_writer_free(struct ffs_postings_writer *writer)
{
	ffs_buffer_free(&writer->skip);
	ffs_buffer_free(&writer->data);
}
