/* Writes each column's row index and values, and then the directory. See columnar.c for the layout. */
#include "format/columnar/columnar_writer.h"

#include "base/region.h"
#include "codec/packing.h"
#include "format/columnar/column_values_writer.h"
#include "format/columnar/columnar.h"
#include "format/columnar/optional_index_writer.h"

static enum ffs_cardinality cardinality_of(const struct ffs_column_draft *column, uint32_t rows)
{
	for (size_t i = 1; column->rows && i < column->count; i++)
		if (column->rows[i] == column->rows[i - 1])
			return FFS_MULTIVALUED;
	return column->count == rows ? FFS_FULL : FFS_OPTIONAL;
}

/* Version 1 has an offset for every row. */
static bool write_old_multivalued_index(struct ffs_sink *out, const struct ffs_column_draft *column,
					uint32_t rows, struct ffs_error *err)
{
	struct ffs_region memory = { 0 };
	if (!ffs_region_fit(&memory, ((size_t)rows + 1) * sizeof(uint64_t), err))
		return false;
	uint64_t *offsets = memory.data;
	for (size_t row = 0, before = 0; row <= rows; row++) {
		while (before < column->count && column->rows[before] < row)
			before++;
		offsets[row] = before;
	}
	ffs_values_write(out, offsets, (size_t)rows + 1, FFS_ROLE_OFFSETS);
	ffs_region_free(&memory);
	return true;
}

static bool write_multivalued_index(struct ffs_sink *out, const struct ffs_column_draft *column,
				    uint32_t rows, struct ffs_error *err)
{
	struct ffs_region memory = { 0 };
	if (!ffs_region_fit(&memory, (column->count + 1) * sizeof(uint64_t), err))
		return false;
	uint64_t *offsets = memory.data, start = ffs_sink_offset(out);
	size_t present = 0;
	for (size_t i = 0; i < column->count; i++) {
		if (present && column->rows[i] == column->rows[present - 1])
			continue;
		offsets[present] = i;
		column->rows[present++] = column->rows[i];
	}
	offsets[present] = column->count;
	ffs_optional_write(out, column->rows, present, rows);
	uint64_t optional_len = ffs_sink_offset(out) - start;
	ffs_values_write(out, offsets, present + 1, FFS_ROLE_OFFSETS);
	ffs_write_uint(&out->buffer, optional_len, 4);
	ffs_region_free(&memory);
	return true;
}

bool ffs_columnar_write_column(struct ffs_columnar_writer *writer, struct ffs_bytes name,
			       const struct ffs_column_draft *column, struct ffs_error *err)
{
	struct ffs_sink *out = writer->out;
	uint64_t index_start = ffs_sink_offset(out);
	enum ffs_cardinality cardinality = cardinality_of(column, writer->rows);
	ffs_buffer_add_byte(&out->buffer, (uint8_t)cardinality);
	if (cardinality == FFS_OPTIONAL)
		ffs_optional_write(out, column->rows, column->count, writer->rows);
	if (cardinality == FFS_MULTIVALUED &&
	    !(writer->version == 1 ? write_old_multivalued_index
				   : write_multivalued_index)(out, column, writer->rows, err))
		return false;
	uint64_t index_len = ffs_sink_offset(out) - index_start;
	if (index_len > UINT32_MAX || index_start - writer->column_start > UINT32_MAX)
		return ffs_fail(err, FFS_LIMIT,
				"a column's dictionary or row index would pass 4 GiB in one segment");

	if (column->type != FFS_IP)
		ffs_values_write(out, column->codes, column->count,
				 column->tie_breaker ? FFS_ROLE_TIE_BREAKER : FFS_ROLE_VALUES);
	else if (!ffs_values_write_ips(out, column->ips, column->count, err))
		return false;
	ffs_write_uint(&out->buffer, index_len, 4);
	if (ffs_type_is_text(column->type))
		ffs_write_uint(&out->buffer, index_start - writer->column_start, 4);

	writer->column_start = ffs_sink_offset(out);
	ffs_write_uint(&writer->entries, writer->column_start, 8);
	ffs_write_uint(&writer->entries, name.len + 2, 4);
	ffs_buffer_add_bytes(&writer->entries, name);
	ffs_buffer_add_byte(&writer->entries, 0);
	ffs_buffer_add_byte(&writer->entries, (uint8_t)column->type);
	return ffs_buffer_ok(&writer->entries, err) && ffs_sink_ok(out, err);
}

void ffs_columnar_writer_end(struct ffs_columnar_writer *writer)
{
	struct ffs_sink *out = writer->out;
	struct ffs_sstable_writer directory;
	ffs_sstable_writer_start(&directory, out, FFS_SSTABLE_RANGES, writer->sstable_version);
	struct ffs_term_info range = { 0 };
	for (size_t at = 0; at < writer->entries.len && !writer->entries.failed;) {
		const uint8_t *entry = writer->entries.data + at;
		struct ffs_bytes key = ffs_bytes_at(entry + 12, ffs_load_u32(entry + 8));
		range.postings_start = range.postings_end;
		range.postings_end = ffs_load_u64(entry);
		ffs_sstable_writer_add(&directory, key, &range);
		at += 12 + key.len;
	}
	ffs_sstable_writer_end(&directory);
	ffs_write_uint(&out->buffer, ffs_sink_offset(out) - writer->column_start, 8);
	ffs_write_uint(&out->buffer, writer->rows, 4);
	ffs_write_uint(&out->buffer, writer->version ? writer->version : FFS_NEWEST_COLUMNAR, 4);
	ffs_write_uint(&out->buffer, FFS_COLUMNAR_MAGIC, 4);
	ffs_buffer_free(&writer->entries);
}
