/* The parts of each file that tantivy reads to open a segment and its fields' dictionaries. */
#include <stdlib.h>

#include "format/columnar/columnar.h"
#include "format/container/composite.h"
#include "format/container/footer.h"
#include "format/container/hotcache.h"
#include "format/store/store.h"
#include "format/terms/termdict.h"

struct survey {
	struct ffs_slice file;
	struct ffs_buffer *ranges;
	struct ffs_error *err;
};

static const uint8_t *end_of(struct ffs_slice slice)
{
	return slice.data + slice.len;
}

static void need(struct survey *s, const uint8_t *start, const uint8_t *stop)
{
	struct ffs_file_range range = { (uint64_t)(start - s->file.data), (uint64_t)(stop - s->file.data) };
	ffs_buffer_add(s->ranges, &range, sizeof(range));
}

static void need_dictionary_index(struct survey *s, struct ffs_slice section)
{
	struct ffs_termdict dict;
	if (ffs_termdict_open(section, &dict, s->err) && dict.kind == FFS_TERMDICT_SSTABLE)
		need(s, end_of(dict.table.blocks), end_of(section));
}

static void need_token_count(struct survey *s, struct ffs_slice section)
{
	need(s, section.data, section.data + FFS_MIN(section.len, sizeof(uint64_t)));
}

static void need_sections(struct survey *s, struct ffs_slice body,
			  void (*of_section)(struct survey *s, struct ffs_slice section))
{
	struct ffs_composite *composite = ffs_composite_read(body, s->err);
	for (size_t i = 0; composite && of_section && i < composite->count; i++)
		of_section(s, composite->sections[i].bytes);
	struct ffs_cursor c = ffs_cursor_on(body, s->err);
	if (composite)
		need(s, ffs_take_trailer(&c, "the directory").data, end_of(s->file));
	free(composite);
}

static void need_of_terms(struct survey *s, struct ffs_slice body)
{
	need_sections(s, body, need_dictionary_index);
}

static void need_of_postings(struct survey *s, struct ffs_slice body)
{
	need_sections(s, body, need_token_count);
}

static void need_directory(struct survey *s, struct ffs_slice body)
{
	need_sections(s, body, NULL);
}

static void need_of_store(struct survey *s, struct ffs_slice body)
{
	struct ffs_store *store = ffs_store_open(body, s->err);
	if (store)
		need(s, end_of(store->blocks), end_of(s->file));
	free(store);
}

static void need_of_columns(struct survey *s, struct ffs_slice body)
{
	struct ffs_columnar *columnar = ffs_columnar_open(body, s->err);
	if (columnar)
		need(s, end_of(columnar->directory.blocks), end_of(s->file));
	ffs_columnar_free(columnar);
}

static int by_start(const void *a, const void *b)
{
	uint64_t left = ((const struct ffs_file_range *)a)->start,
		 right = ((const struct ffs_file_range *)b)->start;
	return (left > right) - (left < right);
}

void ffs_file_ranges_join(struct ffs_buffer *ranges)
{
	struct ffs_file_range *range = FFS_ITEMS(ranges, struct ffs_file_range);
	size_t count = FFS_ITEM_COUNT(ranges, struct ffs_file_range), last = 0;
	if (!count)
		return;
	qsort(range, count, sizeof(*range), by_start);
	for (size_t i = 1; i < count; i++) {
		if (range[i].start > range[last].stop)
			range[++last] = range[i];
		range[last].stop = FFS_MAX(range[last].stop, range[i].stop);
	}
	ranges->len = (last + 1) * sizeof(*range);
}

bool ffs_hotcache_needs(const struct ffs_bundled_file *file, struct ffs_buffer *ranges, struct ffs_error *err)
{
	static const struct {
		const char *extension;
		void (*survey)(struct survey *s, struct ffs_slice body);
	} kinds[] = {
		{ ".term", need_of_terms },       { ".idx", need_of_postings }, { ".pos", need_directory },
		{ ".fieldnorm", need_directory }, { ".store", need_of_store },  { ".fast", need_of_columns },
	};
	struct survey s = { file->bytes, ranges, err };
	struct ffs_bytes name = ffs_bytes_of(file->name);
	struct ffs_footer footer;
	ranges->len = 0;
	if (strcmp(file->name, "meta.json") == 0 || strcmp(file->name, ".managed.json") == 0)
		need(&s, s.file.data, end_of(s.file));
	for (size_t i = 0; i < FFS_COUNT(kinds); i++)
		if (ffs_bytes_end_with(name, ffs_bytes_of(kinds[i].extension)) &&
		    ffs_footer_read(s.file, &footer, err))
			kinds[i].survey(&s, footer.body);
	ffs_file_ranges_join(ranges);
	return ffs_ok(err) && ffs_buffer_ok(ranges, err);
}
