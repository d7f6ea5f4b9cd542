/* A split in S3 that is opened at its first use, and again after each time that it was closed. */
#include <inttypes.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>

#include "index/read/shelf.h"
#include "index/source/loaders.h"
#include "index/source/split_opener.h"

#define OPEN_ALL "give --verify, which opens every split at the start"

struct ffs_segment_meta ffs_split_made_up_info(const struct ffs_split_info *split, size_t index)
{
	struct ffs_segment_meta info = { .max_doc = (uint32_t)split->docs };
	snprintf(info.id, sizeof(info.id), "%016d%08" PRIx32 "%08" PRIx32, 0, (uint32_t)index,
		 libdeflate_crc32(0, split->file, strlen(split->file)));
	return info;
}

bool ffs_split_is_plain(const struct ffs_buffer *segments)
{
	return FFS_ITEM_COUNT(segments, struct ffs_segment *) == 1 &&
	       !FFS_ITEMS(segments, struct ffs_segment *)[0]->info.has_deletes;
}

/* The tree's fields were settled without this split, so it must bring nothing that they leave out. */
static bool fits_outline(const struct ffs_shelved *shelved, const struct ffs_schema *schema,
			 struct ffs_error *err)
{
	for (const struct ffs_field *own = schema->fields; own < schema->fields + schema->count; own++) {
		const struct ffs_field *known = ffs_schema_match(&shelved->outline->schema, own);
		if (!known || own->fast != known->fast || own->indexed > known->indexed ||
		    own->stored > known->stored || own->fieldnorms > known->fieldnorms ||
		    own->record > known->record)
			return ffs_fail(err, FFS_UNSUPPORTED,
					"%s: its field \"%s\" is not as in the newest split of its doc "
					"mapping; " OPEN_ALL,
					shelved->split, own->name);
	}
	return true;
}

static void become(struct ffs_segment *segment, const struct ffs_segment *opened)
{
	memcpy(segment->info.id, opened->info.id, sizeof(segment->info.id));
	if (segment->meta != opened->meta) {
		ffs_meta_release(segment->meta);
		segment->meta = ffs_meta_retain(opened->meta);
	}
	for (enum ffs_component component = 0; component < FFS_COMPONENTS; component++) {
		const struct ffs_segment_file *file = &opened->files[component];
		memcpy(segment->files[component].name, file->name, sizeof(file->name));
		if (file->mapping)
			ffs_segment_attach(segment, component, file->mapping, ffs_slice_bytes(file->bytes));
	}
}

static bool attach(struct ffs_segment *segment, struct ffs_error *err)
{
	struct ffs_shelved *shelved = segment->shelved;
	struct ffs_split_info split = { .file = shelved->split,
					.has_docs = true,
					.docs = segment->info.max_doc,
					.footer_bytes = shelved->footer_bytes };
	struct ffs_split_opener opener;
	struct ffs_buffer segments = { 0 };
	ffs_split_opener_init(&opener, shelved->source);
	opener.latest = ffs_meta_retain(shelved->outline);
	struct ffs_meta *meta = ffs_split_opener_open(&opener, &split, &segments, NULL, err);
	if (meta && !ffs_split_is_plain(&segments))
		ffs_error_set(err, FFS_UNSUPPORTED,
			      "%s: unlike Quickwit's splits it is not one segment without deletes; " OPEN_ALL,
			      split.file);
	else if (meta && fits_outline(shelved, &meta->schema, err))
		become(segment, FFS_ITEMS(&segments, struct ffs_segment *)[0]);
	ffs_meta_release(meta);
	ffs_segments_release(&segments);
	ffs_split_opener_end(&opener);
	return ffs_ok(err);
}

static bool open_split(struct ffs_segment *segment, struct ffs_error *err)
{
	struct ffs_shelved *shelved = segment->shelved;
	if (shelved->attached)
		return ffs_split_fetch_hotcache(shelved->source, segment, shelved->footer_bytes, err);
	struct ffs_error failure = { 0 };
	if (attach(segment, &failure) || !ffs_is_fault_of_split(&failure))
		return ffs_error_merge(err, &failure);
	shelved->failure = strdup(failure.message);
	return shelved->failure ? ffs_fail(err, FFS_CORRUPT, "%s", failure.message) : ffs_fail_nomem(err);
}

static bool shelve(const struct ffs_source *source, const struct ffs_split_info *split,
		   struct ffs_segment *segment, struct ffs_meta *outline, struct ffs_error *err)
{
	const struct ffs_shelved model = { source->shelf,       NULL,   open_split, source, split->file,
					   split->footer_bytes, outline };
	return ffs_shelf_add(segment, &model, err);
}

bool ffs_split_shelve(const struct ffs_source *source, const struct ffs_split_info *split,
		      const struct ffs_buffer *segments, struct ffs_error *err)
{
	/* Several segments would share the object's bytes. */
	if (!source->shelf || FFS_ITEM_COUNT(segments, struct ffs_segment *) != 1)
		return true;
	struct ffs_segment *segment = FFS_ITEMS(segments, struct ffs_segment *)[0];
	return shelve(source, split, segment, NULL, err) && ffs_shelf_opened(segment, err);
}

bool ffs_split_defer(const struct ffs_source *source, const struct ffs_split_info *split, size_t index,
		     struct ffs_meta *outline, struct ffs_buffer *segments, struct ffs_error *err)
{
	struct ffs_segment_meta info = ffs_split_made_up_info(split, index);
	struct ffs_segment *segment =
		ffs_buffer_reserve(segments, sizeof(struct ffs_segment *)) || ffs_fail_nomem(err)
			? ffs_source_new_segment(source, &info, outline, err)
			: NULL;
	if (segment)
		ffs_buffer_add(segments, &segment, sizeof(struct ffs_segment *));
	return segment && shelve(source, split, segment, outline, err);
}
