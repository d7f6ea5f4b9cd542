/* Writes the new .fast: it walks the parts' directories together, and merges the columns of each name and
 * kind. */
#include <stdlib.h>

#include "format/container/footer_writer.h"
#include "format/terms/term_key.h"
#include "index/merge/column_values.h"
#include "index/read/term_merge.h"

/* A directory's key is a name, NUL and the type. */
#define KEY_SUFFIX 2

struct walk {
	struct ffs_merge_job *job;
	struct ffs_term_merge merge; /* of the directories of the old parts, then of the rebuilt ones */
	struct ffs_columnar_writer writer;
	struct ffs_merged_column column;
	struct ffs_buffer name;
	enum ffs_type kind;
	bool declared; /* the schema has it, so it is written even if it is empty */
};

static const struct ffs_merge_part *part_at(const struct ffs_merge_job *job, size_t index)
{
	return index < job->old.count ? &job->old.parts[index] : &job->rebuilt.parts[index - job->old.count];
}

static bool open_directories(struct walk *w, struct ffs_error *err)
{
	size_t count = w->job->old.count + w->job->rebuilt.count;
	struct ffs_termdict *directories = ffs_alloc(count, sizeof(*directories), err);
	for (size_t i = 0; i < count && ffs_ok(err); i++) {
		const struct ffs_columnar *columnar = ffs_segment_columnar(part_at(w->job, i)->segment, err);
		if (directories && columnar)
			directories[i] = ffs_termdict_of_sstable(&columnar->directory);
	}
	bool ok = ffs_ok(err) && ffs_term_merge_init(&w->merge, directories, count, ffs_bytes_of(""), err) &&
		  ffs_term_merge_seek(&w->merge, ffs_bytes_of(""), err);
	free(directories);
	return ok;
}

static bool write_column(struct walk *w, struct ffs_error *err)
{
	if (w->column.holders.len && (ffs_merged_column_prune(&w->column, err) || w->declared) &&
	    ffs_ok(err) && ffs_buffer_ok(&w->name, err) &&
	    ffs_merged_column_read(&w->column, &w->writer, err))
		ffs_columnar_write_column(&w->writer, ffs_buffer_bytes(&w->name), &w->column.draft, err);
	ffs_merged_column_clear(&w->column);
	return ffs_ok(err);
}

/* Decides which parts give the column: none, if it is of a field that a rewrite leaves without columns. */
static void start_column(struct walk *w, struct ffs_bytes name, enum ffs_type kind)
{
	struct ffs_merge_job *job = w->job;
	const uint8_t *path = name.len ? memchr(name.data, FFS_PATH_SEPARATOR, name.len) : NULL;
	const struct ffs_field *field = ffs_schema_find(job->files.style->schema, name);
	w->declared = field && field->type != FFS_JSON;
	if (!field && path)
		field = ffs_schema_find(job->files.style->schema,
					ffs_bytes_at(name.data, (size_t)(path - name.data)));
	w->column.parts = &job->old;
	if (job->rebuilt_fields && (!field || !field->fast || job->rebuilt_fields[field->id].columns))
		w->column.parts = &job->rebuilt;
	w->kind = kind;
	w->name.len = 0;
	ffs_buffer_add_bytes(&w->name, name);
}

static bool take_key(struct walk *w, struct ffs_error *err)
{
	struct ffs_bytes key = ffs_buffer_bytes(&w->merge.key);
	struct ffs_slice place = ffs_termdict_place(&w->merge.cursors[w->merge.holders[0]].dict);
	if (key.len < KEY_SUFFIX || key.data[key.len - KEY_SUFFIX])
		return ffs_corrupt(place, err, "a column's name has no type");
	enum ffs_type type = key.data[key.len - 1], kind = type <= FFS_F64 ? FFS_I64 : type;
	if (type >= FFS_COLUMN_TYPES)
		return ffs_unsupported(place, err, "unknown column type %u", type);
	struct ffs_bytes name = ffs_bytes_at(key.data, key.len - KEY_SUFFIX);
	if (!w->column.parts || kind != w->kind || !ffs_bytes_equal(name, ffs_buffer_bytes(&w->name))) {
		write_column(w, err);
		start_column(w, name, kind);
	}
	for (size_t i = 0; i < w->merge.holder_count && ffs_ok(err); i++) {
		size_t index = w->merge.holders[i];
		bool old = index < w->job->old.count;
		if (old != (w->column.parts == &w->job->old))
			continue;
		const struct ffs_columnar *columnar =
			ffs_segment_columnar(part_at(w->job, index)->segment, err);
		const struct ffs_term_info *range = &w->merge.cursors[index].table.value;
		struct ffs_slice bytes;
		if (columnar && ffs_slice_range(columnar->columns, range->postings_start, range->postings_end,
						"a column", &bytes, err))
			ffs_merged_column_add(&w->column, old ? index : index - w->job->old.count, type,
					      bytes, err);
	}
	return ffs_ok(err);
}

bool ffs_merge_columns(struct ffs_merge_job *job, struct ffs_error *err)
{
	const struct ffs_segment_style *style = job->files.style;
	struct ffs_sink out;
	if (!ffs_segment_file_create(&job->files, FFS_FAST, &out, err))
		return false;
	struct walk w = { .job = job,
			  .column.job = job,
			  .writer = { .out = &out,
				      .rows = job->files.info.max_doc,
				      .version = style->columnar_version,
				      .sstable_version = style->sstable_version } };
	for (bool ok = open_directories(&w, err); ok && w.merge.holder_count;)
		ok = take_key(&w, err) && ffs_term_merge_next(&w.merge, err);
	if (ffs_ok(err))
		write_column(&w, err);
	ffs_columnar_writer_end(&w.writer);
	if (ffs_ok(err))
		ffs_footer_write(&out, style->dialect.release, err);
	ffs_sink_free(&out);
	ffs_merged_column_free(&w.column);
	ffs_term_merge_free(&w.merge);
	ffs_buffer_free(&w.name);
	return ffs_ok(err);
}
