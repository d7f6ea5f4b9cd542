/* That each file is there, has a footer of a known version, and has the checksum that it states. */
#include <limits.h>
#include <stdio.h>

#include "index/check/checker.h"
#include "index/source/inventory.h"
#include "index/source/loaders.h"

#define PART_BYTES ((size_t)4 << 20)

static bool same_release(const struct ffs_footer *a, const struct ffs_footer *b)
{
	return a && b && memcmp(&a->release, &b->release, sizeof(a->release)) == 0;
}

/* No checksum covers a footer; but apart from its deletes, one release writes all of a segment's files. */
static bool has_usual_release(const struct ffs_footer *const footers[FFS_COMPONENTS],
			      enum ffs_component component, struct ffs_error *err)
{
	const struct ffs_footer *own = footers[component];
	for (enum ffs_component other = 0; component != FFS_DEL && other < FFS_DEL; other++) {
		size_t votes = 0;
		for (enum ffs_component voter = 0; voter < FFS_DEL; voter++)
			votes += same_release(footers[other], footers[voter]);
		if (votes <= FFS_DEL / 2 || same_release(own, footers[other]))
			continue;
		char ours[FFS_RELEASE_NAME_SIZE], theirs[FFS_RELEASE_NAME_SIZE];
		ffs_release_name(&own->release, ours);
		ffs_release_name(&footers[other]->release, theirs);
		return ffs_corrupt(
			ffs_slice_from(own->body, own->body.len), err,
			"the footer says tantivy %s and format %u, but the segment's other files %s and %u",
			ours, own->release.format, theirs, footers[other]->release.format);
	}
	return true;
}

static void read_footers(struct ffs_check_task *task, struct ffs_error *err)
{
	struct ffs_checked *checked = task->checked;
	struct ffs_segment *segment = checked->segment;
	const struct ffs_footer *footers[FFS_COMPONENTS] = { 0 };
	for (task->component = 0; task->component < FFS_COMPONENTS; task->component++) {
		if (!segment->files[task->component].name[0])
			continue;
		ffs_check_count_file(checked->checker, segment->files[task->component].bytes.len);
		footers[task->component] = ffs_segment_footer(segment, task->component, err);
		ffs_check_note(task, err);
	}
	for (task->component = 0; task->component < FFS_COMPONENTS; task->component++) {
		const struct ffs_footer *footer = footers[task->component];
		if (footer && (segment->bare || (has_usual_release(footers, task->component, err) &&
						 ffs_footer_supported(footer, err))))
			checked->footers[task->component] = footer;
		ffs_check_note(task, err);
	}
}

void ffs_plan_footers(struct ffs_checked *checked)
{
	ffs_check_add((struct ffs_check_task){ .run = read_footers, .checked = checked });
}

static void sum_part(struct ffs_check_task *task, struct ffs_error *err)
{
	(void)err;
	struct ffs_checked *checked = task->checked;
	const struct ffs_footer *footer = checked->footers[task->component];
	checked->crcs[task->component] ^= ffs_footer_partial_crc(footer, task->first, task->end);
	/* Or one core would take all the pages down at the end. */
	if (checked->checker->options->quick)
		ffs_mapping_done_with(checked->segment->files[task->component].mapping,
				      ffs_bytes_at(footer->body.data + task->first, task->end - task->first));
}

static void check_plugin_file(struct ffs_check_task *task, struct ffs_error *err)
{
	struct ffs_checker *checker = task->checked->checker;
	const struct ffs_segment *segment = task->checked->segment;
	char name[NAME_MAX + 1];
	snprintf(name, sizeof(name), "%s.%s", segment->info.id, ffs_plugin_extension(segment, task->first));
	struct ffs_mapping *mapping = ffs_source_map(checker->source, name, 0, err);
	ffs_check_count_file(checker, mapping ? mapping->bytes.len : 0);
	if (!mapping)
		return;
	struct ffs_origin origin = { name, mapping->bytes.data, 0, mapping->remote };
	struct ffs_footer footer;
	if (ffs_footer_read((struct ffs_slice){ mapping->bytes.data, mapping->bytes.len, &origin }, &footer,
			    err))
		ffs_footer_verify(&footer, err);
	ffs_mapping_release(mapping);
}

void ffs_plan_checksums(struct ffs_checked *checked)
{
	for (enum ffs_component component = 0; !checked->segment->bare && component < FFS_COMPONENTS;
	     component++) {
		size_t len = checked->footers[component] ? checked->footers[component]->body.len : 0;
		for (size_t first = 0, end; first < len; first = end) {
			end = FFS_MIN(first + PART_BYTES, len);
			ffs_check_add((struct ffs_check_task){ .run = sum_part,
							       .checked = checked,
							       .component = component,
							       .first = first,
							       .end = end,
							       .bytes = end - first });
		}
	}
	enum ffs_source_kind kind = checked->checker->source->kind;
	for (size_t i = 0; (kind == FFS_SOURCE_INDEX || kind == FFS_SOURCE_REMOTE_INDEX) &&
			   ffs_plugin_extension(checked->segment, i);
	     i++)
		ffs_check_add((struct ffs_check_task){ .run = check_plugin_file,
						       .checked = checked,
						       .subject = FFS_CHECK_PLUGIN_FILE,
						       .first = i });
}
