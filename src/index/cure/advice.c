/* Measures each kind of waste from sizes and directories alone, and speaks of those past a threshold. */
#include "index/cure/advice.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

#include "index/cure/garbage.h"
#include "index/cure/names.h"
#include "index/cure/words.h"
#include "index/source/inventory.h"

#define MANY_SEGMENTS 20
/* Percentages: of the documents, and of the index's bytes. */
#define MANY_DELETES 5
#define MANY_POSITIONS 25
#define LARGE_STORE 50
/* Positions or a store below this are not worth a rewrite. */
#define WORTH_A_REWRITE (64U << 10)

struct advice {
	const struct ffs_source *source;
	const struct ffs_searcher *all;
	uint64_t bytes; /* of the live files */
	struct ffs_buffer *text;
	struct ffs_error *err;
	bool damaged;
};

static uint64_t percent(uint64_t part, uint64_t whole)
{
	return whole ? (uint64_t)((ffs_u128)part * 100 / whole) : 0;
}

static void end_with_command(const struct advice *advice, const char *verb, const char *rest)
{
	ffs_buffer_printf(advice->text, "fastfs %s ", verb);
	ffs_say_path(advice->text, advice->source->path);
	ffs_buffer_printf(advice->text, "%s\n", rest);
}

static uint64_t disk_bytes(const struct advice *advice, const struct ffs_segment *segment)
{
	uint64_t bytes = ffs_segment_size(advice->source, segment);
	struct stat status;
	for (enum ffs_component component = 0; component < FFS_COMPONENTS; component++)
		if (fstatat(advice->source->dir, segment->files[component].name, &status,
			    AT_SYMLINK_NOFOLLOW) == 0)
			bytes += (uint64_t)status.st_blocks * 512 - segment->files[component].bytes.len;
	return bytes;
}

static void advise_on_segments(const struct advice *advice)
{
	if (advice->all->count < MANY_SEGMENTS)
		return;
	uint64_t on_disk = 0;
	for (size_t i = 0; i < advice->all->count; i++)
		on_disk += disk_bytes(advice, advice->all->readers[i].segment);
	ffs_buffer_printf(advice->text,
			  "segments: %zu take %" PRIu64 " bytes of disk blocks for %" PRIu64
			  " bytes, and a search visits each. Cure: ",
			  advice->all->count, on_disk, advice->bytes);
	end_with_command(advice, "merge", "");
}

static void advise_on_deletes(const struct advice *advice)
{
	const struct ffs_searcher *all = advice->all;
	if (percent(all->deleted, all->docs) < MANY_DELETES)
		return;
	uint64_t bytes = 0;
	for (size_t i = 0; i < all->count; i++) {
		const struct ffs_segment *segment = all->readers[i].segment;
		if (segment->info.deleted)
			bytes += (uint64_t)((ffs_u128)ffs_segment_size(advice->source, segment) *
					    segment->info.deleted / segment->info.max_doc);
	}
	ffs_buffer_printf(advice->text,
			  "deletes: %" PRIu64 " of %" PRIu64
			  " documents are deleted, and their share is %" PRIu64 " bytes. Cure: ",
			  all->deleted, all->docs, bytes);
	end_with_command(advice, "merge", "");
}

static void advise_on_orphans(const struct advice *advice)
{
	struct ffs_garbage garbage;
	if (ffs_garbage_find(advice->source->dir, advice->all->commit->meta, &garbage, advice->err) &&
	    garbage.count) {
		ffs_buffer_add_string(advice->text, "orphans: ");
		ffs_say_count(advice->text, garbage.count, "file");
		ffs_buffer_printf(advice->text, " of %" PRIu64 " bytes that the commit does not need. ",
				  garbage.bytes);
		ffs_buffer_add_string(advice->text,
				      advice->damaged
					      ? "Keep them: they may hold a sound copy of what is damaged\n"
					      : "Cure: ");
		if (!advice->damaged)
			end_with_command(advice, "gc", "");
	}
	ffs_garbage_free(&garbage);
}

static void add_positions(const struct advice *advice, struct ffs_segment *segment, uint64_t *bytes)
{
	struct ffs_error left_for_check = { 0 };
	const struct ffs_composite *sections = ffs_segment_composite(segment, FFS_POS, &left_for_check);
	for (size_t i = 0; sections && i < sections->count; i++)
		if (sections->sections[i].field < advice->all->schema->count)
			bytes[sections->sections[i].field] += sections->sections[i].bytes.len;
	ffs_keep_shortage(advice->err, &left_for_check);
}

static void advise_on_positions(const struct advice *advice)
{
	const struct ffs_schema *schema = advice->all->schema;
	uint64_t *bytes = ffs_alloc(schema->count, sizeof(*bytes), advice->err);
	if (!bytes)
		return;
	for (size_t i = 0; i < advice->all->count; i++)
		add_positions(advice, advice->all->readers[i].segment, bytes);
	for (uint32_t id = 0; id < schema->count; id++) {
		if (bytes[id] < WORTH_A_REWRITE || percent(bytes[id], advice->bytes) < MANY_POSITIONS)
			continue;
		ffs_buffer_add_string(advice->text, "positions: those of ");
		ffs_say_name(advice->text, ffs_bytes_of(schema->fields[id].name));
		ffs_buffer_printf(
			advice->text,
			" take %" PRIu64 " bytes, %" PRIu64
			"%% of the index, and only phrases need them. Cure, with \"record\":\"freq\" "
			"for it in FILE: ",
			bytes[id], percent(bytes[id], advice->bytes));
		end_with_command(advice, "rewrite", " DEST --schema FILE");
	}
	free(bytes);
}

static void advise_on_store(const struct advice *advice)
{
	uint64_t bytes = 0;
	for (size_t i = 0; i < advice->all->count; i++)
		bytes += advice->all->readers[i].segment->files[FFS_STORE].bytes.len;
	if (bytes < WORTH_A_REWRITE || percent(bytes, advice->bytes) < LARGE_STORE)
		return;
	ffs_buffer_printf(
		advice->text,
		"store: it takes %" PRIu64 " bytes, %" PRIu64
		"%% of the index; store/fields.csv says which fields. Cure, with \"stored\":false in "
		"FILE for those that you keep elsewhere: ",
		bytes, percent(bytes, advice->bytes));
	end_with_command(advice, "rewrite", " DEST --schema FILE");
}

static void advise_on_lost_files(const struct advice *advice)
{
	struct ffs_folder_size size;
	struct ffs_error not_ours = { 0 };
	if (ffs_folder_measure(advice->source->dir, FFS_LOST_FOLDER, &size, &not_ours) && size.files) {
		ffs_buffer_add_string(advice->text, "lost: repair set aside ");
		ffs_say_count(advice->text, size.files, "file");
		ffs_buffer_printf(advice->text, " of %" PRIu64 " bytes. Cure, once you need none: rm -r ",
				  size.bytes);
		ffs_say_path(advice->text, advice->source->path);
		ffs_buffer_add_string(advice->text, "/" FFS_LOST_FOLDER "\n");
	}
	ffs_keep_shortage(advice->err, &not_ours);
}

static bool is_index(const struct ffs_source *source, const struct ffs_commit *commit)
{
	return source->kind == FFS_SOURCE_INDEX && source->dir >= 0 && commit->meta_text.len;
}

bool ffs_advise_on_waste(const struct ffs_source *source, const struct ffs_commit *commit,
			 struct ffs_buffer *text, struct ffs_error *err)
{
	static void (*const kinds[])(const struct advice *advice) = {
		advise_on_segments,  advise_on_deletes, advise_on_orphans,
		advise_on_positions, advise_on_store,   advise_on_lost_files,
	};
	struct advice advice = { source, &commit->all, 0, text, err };
	if (!is_index(source, commit))
		return true;
	for (size_t i = 0; i < commit->all.count; i++)
		advice.bytes += ffs_segment_size(source, commit->all.readers[i].segment);
	for (size_t i = 0; i < FFS_COUNT(kinds) && ffs_ok(err); i++)
		kinds[i](&advice);
	return ffs_buffer_ok(text, err) && ffs_ok(err);
}

static void name_cure(const struct advice *advice, enum ffs_cure cure)
{
	static const struct {
		const char *words, *verb;
	} cures[FFS_CURES] = {
		[FFS_CURE_META] = { "to make meta.json anew from the segments and their schema: ", "repair" },
		[FFS_CURE_MANAGED] = { "to make .managed.json anew: ", "gc" },
		[FFS_CURE_SEGMENT] = { "restore the bad files from a copy, or keep what can be read of "
				       "them: ",
				       "repair" },
		[FFS_CURE_ACCESS] = { "a file that cannot be opened may be sound: make it a regular file "
				      "that you may read" },
		[FFS_CURE_READER] = { "a file that fastfs does not read may be sound: open it with the "
				      "tantivy that wrote it" },
	};
	bool has_meta = advice->all->commit->meta_text.len;
	bool can_repair =
		is_index(advice->source, advice->all->commit) ||
		(!has_meta && (advice->source->kind == FFS_SOURCE_SALVAGE || cure == FFS_CURE_META));
	if (!cures[cure].verb) {
		ffs_buffer_printf(advice->text, "cure: %s\n", cures[cure].words);
	} else if (!can_repair && cure != FFS_CURE_MANAGED) {
		ffs_buffer_add_string(advice->text, "cure: restore the bad files from a copy; fastfs cat "
						    "--keep-going prints what can be read of them\n");
	} else {
		ffs_buffer_printf(advice->text, "cure: %s", cures[cure].words);
		end_with_command(advice, has_meta ? cures[cure].verb : "repair",
				 has_meta ? "" : " --schema FILE");
	}
}

bool ffs_advise_cures(const struct ffs_source *source, const struct ffs_commit *commit,
		      const struct ffs_check_report *report, struct ffs_buffer *text, struct ffs_error *err)
{
	struct advice advice = { source, &commit->all, 0, text, err };
	advice.damaged = report->cures & ~(1U << FFS_CURE_MANAGED);
	for (enum ffs_cure cure = 0; cure < FFS_CURES; cure++)
		if (report->cures >> cure & 1)
			name_cure(&advice, cure);
	if (is_index(source, commit))
		advise_on_orphans(&advice);
	return ffs_buffer_ok(text, err) && ffs_ok(err);
}
