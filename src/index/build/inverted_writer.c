/* The four files of the inverted index, as an ingest and a merge both write them. */
#include "index/build/inverted_writer.h"

#include <assert.h>

#include "format/container/footer_writer.h"
#include "format/terms/term_key.h"

bool ffs_inverted_writer_open(struct ffs_inverted_writer *writer, const struct ffs_segment_files *segment,
			      struct ffs_error *err)
{
	*writer = (struct ffs_inverted_writer){ .segment = segment,
						.postings.plain = ffs_has_old_postings(segment->style) };
	for (enum ffs_component c = 0; c < FFS_COUNT(writer->files) && ffs_ok(err); c++)
		ffs_segment_file_create(segment, c, &writer->files[c].out, err);
	return ffs_ok(err);
}

void ffs_inverted_start_field(struct ffs_inverted_writer *writer, const struct ffs_field *field,
			      const uint8_t *fieldnorm_ids)
{
	writer->field = field;
	writer->postings.fieldnorm_ids = field->fieldnorms ? fieldnorm_ids : NULL;
	if (!field->fieldnorms)
		return;
	ffs_composite_start_section(&writer->files[FFS_FIELDNORM], field->id);
	ffs_sink_add(&writer->files[FFS_FIELDNORM].out,
		     ffs_bytes_at(fieldnorm_ids, writer->segment->info.max_doc));
}

void ffs_inverted_start_postings(struct ffs_inverted_writer *writer, uint64_t tokens)
{
	ffs_composite_start_section(&writer->files[FFS_IDX], writer->field->id);
	ffs_composite_start_section(&writer->files[FFS_POS], writer->field->id);
	ffs_write_uint(&writer->files[FFS_IDX].out.buffer, tokens, 8);
	writer->postings_start = ffs_sink_offset(&writer->files[FFS_IDX].out);
	writer->info = (struct ffs_term_info){ 0 };
	ffs_length_norms_init(&writer->postings.norms, tokens, writer->segment->info.max_doc);
}

void ffs_inverted_start_dictionary(struct ffs_inverted_writer *writer, uint32_t field)
{
	const struct ffs_segment_style *style = writer->segment->style;
	ffs_composite_start_section(&writer->files[FFS_TERM], field);
	ffs_termdict_writer_start(&writer->dictionary, &writer->files[FFS_TERM].out,
				  style->dialect.quickwit ? FFS_TERMDICT_SSTABLE : FFS_TERMDICT_FST,
				  style->sstable_version);
}

void ffs_inverted_expect(struct ffs_inverted_writer *writer, struct ffs_bytes key)
{
	const struct ffs_field *field = writer->field;
	const uint8_t *end =
		field->type == FFS_JSON && key.len ? memchr(key.data, FFS_PATH_END, key.len - 1) : NULL;
	writer->counted = !end || end[1] == ffs_json_type_letter(FFS_STR);
	writer->with_positions = writer->counted && field->record == FFS_RECORD_POSITION;
	writer->postings.record =
		writer->counted || writer->postings.plain ? field->record : FFS_RECORD_BASIC;
}

const struct ffs_term_info *ffs_inverted_end_term(struct ffs_inverted_writer *writer)
{
	struct ffs_sink *idx = &writer->files[FFS_IDX].out, *pos = &writer->files[FFS_POS].out;
	struct ffs_term_info *info = &writer->info;
	info->doc_freq = ffs_postings_writer_end_term(&writer->postings, idx);
	assert(info->doc_freq);
	if (writer->field->record == FFS_RECORD_POSITION)
		ffs_positions_writer_end_term(&writer->positions, pos);
	info->postings_start = info->postings_end;
	info->positions_start = info->positions_end;
	info->postings_end = ffs_sink_offset(idx) - writer->postings_start;
	info->positions_end = ffs_sink_offset(pos) - writer->files[FFS_POS].section_start;
	return info;
}

bool ffs_inverted_writer_end(struct ffs_inverted_writer *writer, struct ffs_error *err)
{
	for (enum ffs_component c = 0; c < FFS_COUNT(writer->files); c++) {
		if (ffs_ok(err)) {
			ffs_composite_write_directory(&writer->files[c]);
			ffs_footer_write(&writer->files[c].out, writer->segment->style->dialect.release, err);
		}
		ffs_composite_writer_free(&writer->files[c]);
	}
	ffs_postings_writer_free(&writer->postings);
	ffs_positions_writer_free(&writer->positions);
	return ffs_ok(err);
}
