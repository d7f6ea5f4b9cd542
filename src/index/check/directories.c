/* The verdict on each checksum, and then what each file lists: sections, columns, blocks or deletes. */
#include "index/check/checker.h"

static bool sections_fit_schema(struct ffs_segment *segment, enum ffs_component component,
				struct ffs_error *err)
{
	const struct ffs_schema *schema = &segment->meta->schema;
	const struct ffs_composite *composite = ffs_segment_composite(segment, component, err);
	for (size_t i = 0; composite && i < composite->count; i++) {
		const struct ffs_section *section = &composite->sections[i];
		if (section->field >= schema->count || !schema->fields[section->field].indexed)
			return ffs_corrupt(section->bytes, err,
					   "field %u has a section, but the schema does not index it",
					   section->field);
	}
	const uint8_t *ids;
	for (uint32_t id = 0; component == FFS_FIELDNORM && ffs_ok(err) && id < schema->count; id++)
		ffs_segment_fieldnorms(segment, &schema->fields[id], &ids, err);
	return ffs_ok(err);
}

static bool open_file(struct ffs_segment *segment, enum ffs_component component, struct ffs_error *err)
{
	const uint8_t *alive;
	switch (component) {
	case FFS_FAST:
		return ffs_segment_columnar(segment, err);
	case FFS_STORE:
		return ffs_segment_store(segment, err);
	case FFS_DEL:
		return ffs_segment_alive(segment, &alive, err);
	default:
		return sections_fit_schema(segment, component, err);
	}
}

static void check_file(struct ffs_check_task *task, struct ffs_error *err)
{
	struct ffs_checked *checked = task->checked;
	enum ffs_component component = task->component;
	checked->bad_crc[component] =
		!checked->segment->bare &&
		!ffs_footer_has_crc(checked->footers[component], checked->crcs[component], err);
	ffs_check_note(task, err);
	if (!checked->checker->options->quick && !open_file(checked->segment, component, err))
		checked->footers[component] = NULL;
}

void ffs_plan_directories(struct ffs_checked *checked)
{
	for (enum ffs_component component = 0; component < FFS_COMPONENTS; component++)
		if (checked->footers[component])
			ffs_check_add((struct ffs_check_task){
				.run = check_file, .checked = checked, .component = component });
}
