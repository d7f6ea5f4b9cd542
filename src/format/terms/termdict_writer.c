/* Writes a dictionary as an FST with its term infos, or as an sstable. See termdict.c for the layout. */
#include "format/terms/termdict_writer.h"

#include "codec/packing.h"

#define FST_WRAPPER_VERSION 1

void ffs_termdict_writer_start(struct ffs_termdict_writer *writer, struct ffs_sink *out,
			       enum ffs_termdict_kind kind, uint32_t sstable_version)
{
	*writer = (struct ffs_termdict_writer){ .out = out, .kind = kind };
	if (kind == FFS_TERMDICT_FST)
		ffs_fst_writer_start(&writer->fst, out);
	else
		ffs_sstable_writer_start(&writer->table, out, FFS_SSTABLE_TERM_INFOS, sstable_version);
}

static void write_info_block(struct ffs_termdict_writer *writer)
{
	const struct ffs_term_info *infos = writer->infos, *last = &infos[writer->pending - 1];
	uint32_t doc_freqs = 0;
	for (size_t i = 1; i < writer->pending; i++)
		doc_freqs |= infos[i].doc_freq;
	unsigned doc_freq_bits = ffs_bit_length(doc_freqs);
	unsigned postings_bits = ffs_bit_length(last->postings_end - infos->postings_start);
	unsigned positions_bits = ffs_bit_length(last->positions_end - infos->positions_start);

	struct ffs_buffer *records = &writer->records;
	ffs_write_uint(records, writer->packed.len, 8);
	ffs_write_uint(records, infos->doc_freq, 4);
	ffs_write_uint(records, infos->postings_start, 8);
	ffs_write_uint(records, infos->postings_end - infos->postings_start, 4);
	ffs_write_uint(records, infos->positions_start, 8);
	ffs_write_uint(records, infos->positions_end - infos->positions_start, 4);
	ffs_write_uint(records, doc_freq_bits | postings_bits << 8 | positions_bits << 16, 3);

	struct ffs_bit_writer bits = { .out = &writer->packed };
	for (const struct ffs_term_info *info = infos; info <= last; info++) {
		ffs_write_bits(&bits, info->postings_end - infos->postings_start, postings_bits);
		ffs_write_bits(&bits, info->positions_end - infos->positions_start, positions_bits);
		if (info < last)
			ffs_write_bits(&bits, info[1].doc_freq, doc_freq_bits);
	}
	ffs_end_bits(&bits);
	writer->pending = 0;
}

void ffs_termdict_writer_add(struct ffs_termdict_writer *writer, struct ffs_bytes key,
			     const struct ffs_term_info *info)
{
	if (writer->kind == FFS_TERMDICT_SSTABLE) {
		ffs_sstable_writer_add(&writer->table, key, info);
		return;
	}

	writer->infos[writer->pending++] = *info;
	if (writer->pending == FFS_TERM_INFO_BLOCK_LEN)
		write_info_block(writer);
}

static void write_info_store(struct ffs_termdict_writer *writer)
{
	struct ffs_sink *out = writer->out;
	uint64_t start = ffs_sink_offset(out);
	if (writer->pending)
		write_info_block(writer);
	ffs_write_uint(&out->buffer, writer->records.len, 8);
	ffs_write_uint(&out->buffer, writer->fst.count, 8);
	ffs_sink_move(out, &writer->records);
	ffs_sink_move(out, &writer->packed);
	ffs_write_uint(&out->buffer, ffs_sink_offset(out) - start, 8);
	ffs_buffer_free(&writer->records);
	ffs_buffer_free(&writer->packed);
}

void ffs_termdict_writer_end(struct ffs_termdict_writer *writer)
{
	if (writer->kind == FFS_TERMDICT_SSTABLE) {
		ffs_sstable_writer_end(&writer->table);
	} else {
		ffs_fst_writer_end(&writer->fst);
		write_info_store(writer);
		ffs_write_uint(&writer->out->buffer, FST_WRAPPER_VERSION, 4);
	}
	ffs_write_uint(&writer->out->buffer, writer->kind, 4);
}
