/* A file that has lost only a part of its footer still has its whole body, which ends where the footer
 * starts. */
#include "index/cure/repair/repair.h"
#include "index/source/inventory.h"

#define FOOTER_START "{\"version\":"
#define LONGEST_FOOTER 128

static void *copy_footer(void *footer, struct ffs_error *err)
{
	struct ffs_footer *copy = ffs_alloc(1, sizeof(*copy), err);
	if (copy)
		*copy = *(const struct ffs_footer *)footer;
	return copy;
}

static void stand_in(struct ffs_segment_file *file, struct ffs_release release, struct ffs_error *err)
{
	struct ffs_slice tail =
		ffs_slice_from(file->bytes, file->bytes.len - FFS_MIN(file->bytes.len, LONGEST_FOOTER));
	const uint8_t *start =
		tail.len ? memmem(tail.data, tail.len, FOOTER_START, strlen(FOOTER_START)) : NULL;
	if (!start)
		return;
	struct ffs_footer footer = { .release = release, .body = file->bytes };
	footer.body.len = (size_t)(start - file->bytes.data);
	/* A checksum that fails, so that the file counts as damaged and what is kept of it as unverified. */
	footer.crc = ~ffs_footer_partial_crc(&footer, 0, footer.body.len);
	ffs_lazy_get(&file->footer, copy_footer, &footer, err);
}

bool ffs_supply_cut_footers(struct ffs_segment *segment, struct ffs_error *err)
{
	const struct ffs_footer *footers[FFS_DEL], *sibling = NULL;
	for (enum ffs_component component = 0; component < FFS_DEL; component++) {
		struct ffs_error cut = { 0 };
		footers[component] = ffs_segment_footer(segment, component, &cut);
		sibling = sibling ? sibling : footers[component];
		ffs_keep_shortage(err, &cut);
	}
	for (enum ffs_component component = 0; sibling && component < FFS_DEL && ffs_ok(err); component++)
		if (!footers[component])
			stand_in(&segment->files[component], sibling->release, err);
	return ffs_ok(err);
}
