/*
 * composite file := sections, directory, u32 its length.
 * directory := VInt count, and for each section a VInt start delta, u32 field and VInt sub-index.
 */
#include "format/container/composite.h"

#include <stdlib.h>

#include "codec/varint.h"
#include "io/range.h"

#define MIN_ENTRY_BYTES 6

static int by_field(const void *a, const void *b)
{
	uint32_t left = ((const struct ffs_section *)a)->field,
		 right = ((const struct ffs_section *)b)->field;
	return (left > right) - (left < right);
}

static bool read_sections(struct ffs_composite *composite, struct ffs_cursor *directory,
			  struct ffs_slice data)
{
	struct ffs_cursor rest = ffs_cursor_on(data, directory->err);
	for (size_t i = 0; i < composite->count; i++) {
		struct ffs_slice before =
			ffs_take(&rest, ffs_read_vint(directory, "a section's start"), "a field's section");
		if (i)
			composite->sections[i - 1].bytes = before;
		composite->sections[i] =
			(struct ffs_section){ ffs_read_u32(directory, "a section's field"), rest.rest };
		if (ffs_read_vint(directory, "a section's number"))
			return ffs_corrupt(directory->rest, directory->err, "a field has a second section");
	}
	qsort(composite->sections, composite->count, sizeof(*composite->sections), by_field);
	for (size_t i = 1; i < composite->count; i++)
		if (composite->sections[i].field == composite->sections[i - 1].field)
			return ffs_corrupt(composite->sections[i].bytes, directory->err,
					   "a field has a second section");
	return ffs_ok(directory->err) && (!directory->rest.len || ffs_corrupt(directory->rest, directory->err,
									      "bytes follow the directory"));
}

struct ffs_composite *ffs_composite_read(struct ffs_slice body, struct ffs_error *err)
{
	struct ffs_cursor file = ffs_cursor_on(body, err);
	struct ffs_cursor directory = ffs_cursor_on(ffs_fetch_trailer(&file, "the directory"), err);
	uint64_t count = ffs_read_vint(&directory, "the number of sections");
	if (count > directory.rest.len / MIN_ENTRY_BYTES)
		ffs_cursor_overrun(&directory, "the list of sections");
	struct ffs_composite *composite =
		ffs_ok(err) ? ffs_alloc(1, sizeof(*composite) + count * sizeof(*composite->sections), err)
			    : NULL;
	if (!composite)
		return NULL;
	composite->count = count;
	if (read_sections(composite, &directory, file.rest))
		return composite;
	free(composite);
	return NULL;
}

const struct ffs_slice *ffs_composite_find(const struct ffs_composite *composite, uint32_t field)
{
	const struct ffs_section key = { .field = field };
	const struct ffs_section *section =
		bsearch(&key, composite->sections, composite->count, sizeof(key), by_field);
	return section ? &section->bytes : NULL;
}
