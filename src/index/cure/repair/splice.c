/* Writes a segment's files from the sections and columns of two others, which are copied as they are. */
#include <stdlib.h>

#include "codec/packing.h"
#include "format/columnar/columnar_writer.h"
#include "format/container/footer_writer.h"
#include "format/postings/fieldnorm.h"
#include "index/cure/repair/rebuild.h"
#include "index/read/catalog.h"
#include "index/read/inverted.h"

static void copy(struct ffs_sink *out, struct ffs_slice bytes)
{
	for (size_t at = 0; at < bytes.len; at += FFS_SINK_CHUNK) {
		ffs_buffer_add(&out->buffer, bytes.data + at, FFS_MIN(bytes.len - at, FFS_SINK_CHUNK));
		ffs_sink_drain(out);
	}
}

static bool add_frequencies(struct ffs_inverted *inverted, struct ffs_term_cursor *cursor, uint32_t *lengths,
			    struct ffs_error *err)
{
	struct ffs_term_info info;
	struct ffs_postings postings;
	bool ok = ffs_term_cursor_info(cursor, &info, err) &&
		  ffs_inverted_postings(inverted, &info, &postings, err);
	while (ok && postings.count) {
		ok = ffs_postings_unpack(&postings, err);
		for (size_t i = 0; ok && i < postings.count; i++)
			lengths[postings.docs[i]] += postings.tfs[i];
		ok = ok && ffs_postings_next_block(&postings, err);
	}
	return ok;
}

static void sum_lengths(struct ffs_segment *old, const struct ffs_field *field, uint32_t *lengths,
			struct ffs_error *err)
{
	struct ffs_inverted inverted;
	struct ffs_term_cursor cursor;
	if (!ffs_inverted_open(&inverted, old, field, err) || !ffs_inverted_load(&inverted, err))
		return;
	ffs_term_cursor_init(&cursor, &inverted.terms);
	for (bool ok = ffs_term_cursor_seek_ordinal(&cursor, 0, err); ok && ffs_term_cursor_valid(&cursor);)
		ok = add_frequencies(&inverted, &cursor, lengths, err) && ffs_term_cursor_next(&cursor, err);
	ffs_term_cursor_free(&cursor);
}

/* They are 0 for a field that is lost. */
static void write_lengths(const struct ffs_rebuild *rebuild, const struct ffs_field *field,
			  struct ffs_composite_writer *writer, struct ffs_error *err)
{
	uint32_t max_doc = rebuild->old->info.max_doc, *lengths = ffs_alloc(max_doc, sizeof(*lengths), err);
	if (!lengths)
		return;
	if (rebuild->fields[field->id].recount)
		sum_lengths(rebuild->old, field, lengths, err);
	ffs_composite_start_section(writer, field->id);
	for (uint32_t doc = 0; doc < max_doc; doc++) {
		ffs_buffer_add_byte(&writer->out.buffer, ffs_fieldnorm_id(lengths[doc]));
		ffs_sink_drain(&writer->out);
	}
	free(lengths);
}

static bool has_section(const struct ffs_field *field, enum ffs_component component)
{
	return component == FFS_FIELDNORM ? field->fieldnorms : field->indexed;
}

static void write_section(const struct ffs_rebuild *rebuild, const struct ffs_field *field,
			  enum ffs_component component, struct ffs_composite_writer *writer,
			  struct ffs_error *err)
{
	const struct ffs_field_plan *plan = &rebuild->fields[field->id];
	if (component == FFS_FIELDNORM && (plan->recount || plan->terms == FFS_FATE_LOST)) {
		write_lengths(rebuild, field, writer, err);
		return;
	}
	if (plan->terms == FFS_FATE_LOST)
		return;
	/* tantivy wants a section, if an empty one, also of a field that records no positions. */
	if (component == FFS_POS && field->record != FFS_RECORD_POSITION) {
		ffs_composite_start_section(writer, field->id);
		return;
	}
	const struct ffs_composite *from = ffs_segment_composite(
		plan->terms == FFS_FATE_REBUILT ? rebuild->donor : rebuild->old, component, err);
	const struct ffs_slice *section = from ? ffs_composite_find(from, field->id) : NULL;
	if (section) {
		ffs_composite_start_section(writer, field->id);
		copy(&writer->out, *section);
	}
}

static bool write_composite(const struct ffs_rebuild *rebuild, const struct ffs_segment_files *files,
			    enum ffs_component component, struct ffs_error *err)
{
	const struct ffs_schema *schema = rebuild->style.schema;
	struct ffs_composite_writer writer = { 0 };
	ffs_segment_file_create(files, component, &writer.out, err);
	for (uint32_t id = 0; id < schema->count && ffs_ok(err); id++)
		if (has_section(&schema->fields[id], component))
			write_section(rebuild, &schema->fields[id], component, &writer, err);
	if (ffs_ok(err)) {
		ffs_composite_write_directory(&writer);
		ffs_footer_write(&writer.out, rebuild->style.dialect.release, err);
	}
	ffs_composite_writer_free(&writer);
	return ffs_ok(err);
}

static bool is_kept(const struct ffs_rebuild *rebuild, const struct ffs_column_walk *old)
{
	const struct ffs_field *field =
		ffs_schema_find(rebuild->style.schema, ffs_column_root(old->entry.name));
	return field && field->fast && ffs_is_copied(rebuild->fields[field->id].columns) &&
	       !ffs_damage_lists(&rebuild->damage->columns, old->index);
}

static void copy_column(struct ffs_columnar_writer *writer, const struct ffs_column_walk *from)
{
	copy(writer->out, from->entry.bytes);
	writer->column_start = ffs_sink_offset(writer->out);
	ffs_write_uint(&writer->entries, writer->column_start, 8);
	ffs_write_uint(&writer->entries, from->entry.name.len + 2, 4);
	ffs_buffer_add_bytes(&writer->entries, from->entry.name);
	ffs_buffer_add(&writer->entries, (uint8_t[]){ 0, (uint8_t)from->entry.type }, 2);
}

/* No name is in both, as a field's columns all come from one. */
static bool merge_columns(const struct ffs_rebuild *rebuild, struct ffs_sink *out, struct ffs_error *err)
{
	static const struct ffs_columnar none;
	bool readable = !(rebuild->damage->unreadable & FFS_COMPONENT_BIT(FFS_FAST));
	struct ffs_column_walk new = { .columnar = ffs_segment_columnar(rebuild->donor, err) },
			       old = { .columnar =
					       readable ? ffs_segment_columnar(rebuild->old, err) : &none };
	if (!new.columnar || !old.columnar)
		return false;
	struct ffs_columnar_writer writer = { out, rebuild->old->info.max_doc,
					      rebuild->style.columnar_version,
					      rebuild->style.sstable_version };
	bool ok = ffs_column_walk_seek_index(&new, 0, err) &&
		  (!readable || ffs_column_walk_seek_index(&old, 0, err));
	while (ok && (ffs_column_walk_valid(&new) || ffs_column_walk_valid(&old))) {
		bool old_first = !ffs_column_walk_valid(&new) ||
				 (ffs_column_walk_valid(&old) &&
				  ffs_bytes_compare(old.entry.name, new.entry.name) < 0);
		if (!old_first || is_kept(rebuild, &old))
			copy_column(&writer, old_first ? &old : &new);
		ok = ffs_column_walk_next(old_first ? &old : &new, err);
	}
	ffs_buffer_ok(&writer.entries, err);
	ffs_columnar_writer_end(&writer);
	ffs_column_walk_free(&new);
	ffs_column_walk_free(&old);
	return ffs_ok(err);
}

static bool write_whole(const struct ffs_rebuild *rebuild, const struct ffs_segment_files *files,
			enum ffs_component component, struct ffs_error *err)
{
	struct ffs_sink out;
	bool damaged = rebuild->suspect & FFS_COMPONENT_BIT(component);
	const struct ffs_footer *from =
		ffs_segment_file_create(files, component, &out, err)
			? ffs_segment_footer(damaged ? rebuild->donor : rebuild->old, component, err)
			: NULL;
	if (from && damaged && component == FFS_FAST)
		merge_columns(rebuild, &out, err);
	else if (from)
		copy(&out, from->body);
	bool ok = ffs_ok(err) && ffs_footer_write(&out, rebuild->style.dialect.release, err);
	ffs_sink_free(&out);
	return ok;
}

bool ffs_rebuild_splice(const struct ffs_rebuild *rebuild, const struct ffs_segment_files *files,
			struct ffs_error *err)
{
	for (enum ffs_component component = 0; component < FFS_DEL && ffs_ok(err); component++)
		(component <= FFS_FIELDNORM ? write_composite : write_whole)(rebuild, files, component, err);
	return ffs_ok(err);
}
