/* Walks the names of the segments' columns, from the newest segment, until each name is found as it is. */
#include "ingest/schema/later_names.h"

#include <assert.h>
#include <ctype.h>
#include <stdlib.h>

#include "format/container/dynamic_field.h"
#include "format/terms/term_key.h"
#include "index/read/segment.h"
#include "ingest/destination.h"

struct matching {
	struct ffs_later_name *names;
	size_t count, unsettled;
};

static int compare_ignoring_case(const void *a, const void *b)
{
	const struct ffs_later_name *left = a, *right = b;
	if (left->own.len != right->own.len)
		return left->own.len < right->own.len ? -1 : 1;
	for (size_t i = 0; i < left->own.len; i++)
		if (tolower(left->own.data[i]) != tolower(right->own.data[i]))
			return tolower(left->own.data[i]) - tolower(right->own.data[i]);
	return 0;
}

static void meet(struct matching *m, struct ffs_bytes key)
{
	struct ffs_later_name *name = bsearch(&(struct ffs_later_name){ key }, m->names, m->count,
					      sizeof(*name), compare_ignoring_case);
	if (!name || name->settled)
		return;
	name->settled = ffs_bytes_equal(name->own, key);
	name->has_namesake = !name->settled;
	m->unsettled -= name->settled;
}

static void search_segment(struct matching *m, struct ffs_segment *segment, struct ffs_error *err)
{
	const uint8_t text[] = FFS_DYNAMIC_FIELD "\x01";
	static_assert(FFS_PATH_SEPARATOR == 1, "it ends the field's name");
	struct ffs_bytes start = ffs_bytes_at(text, sizeof(text) - 1);
	struct ffs_column_walk walk = { .columnar = ffs_segment_columnar(segment, err) };
	for (bool ok = walk.columnar && ffs_column_walk_seek(&walk, start, err);
	     ok && ffs_column_walk_valid(&walk) && ffs_bytes_start_with(walk.entry.name, start);
	     ok = ffs_column_walk_next(&walk, err))
		meet(m, ffs_bytes_after(walk.entry.name, start.len));
	ffs_column_walk_free(&walk);
}

bool ffs_find_namesakes(int dir, struct ffs_later_name *names, size_t count, struct ffs_error *err)
{
	struct matching m = { names, count };
	qsort(names, count, sizeof(*names), compare_ignoring_case);
	for (size_t i = 1; i < count; i++)
		if (compare_ignoring_case(&names[i - 1], &names[i]) == 0)
			names[i - 1].settled = names[i].settled = true;
	for (size_t i = 0; i < count; i++)
		m.unsettled += !names[i].settled;
	struct ffs_meta *meta = m.unsettled ? ffs_destination_meta(dir, err) : NULL;
	for (size_t i = meta ? meta->segment_count : 0; i-- && m.unsettled && ffs_ok(err);) {
		struct ffs_error trouble = { 0 };
		struct ffs_segment *segment = ffs_segment_new(&meta->segments[i], meta, false, err);
		if (segment && ffs_segment_map(segment, FFS_FAST, dir, &trouble))
			search_segment(&m, segment, &trouble);
		if (ffs_is_shortage(&trouble))
			ffs_error_merge(err, &trouble);
		ffs_segment_release(segment);
	}
	ffs_meta_release(meta);
	return ffs_ok(err);
}
