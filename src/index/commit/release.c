/* Learns an index's release from its segments, and knows the formats of the published releases. */
#include "index/commit/release.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "format/terms/termdict.h"
#include "index/build/writer.h"
#include "io/files.h"

#define RELEASE_FILE "release"
#define OLDEST_RELEASE 20
/* Never published. Revisions that call themselves so differ in the versions of their layers. */
#define UNPUBLISHED_RELEASE 23

bool ffs_release_parse(const char *text, unsigned *minor, struct ffs_error *err)
{
	char *end = NULL;
	unsigned long number = strncmp(text, "0.2", 3) == 0 ? strtoul(text + 2, &end, 10) : 0;
	if (end && end[0] == '.' && end[1])
		end += 1 + strspn(end + 1, "0123456789");
	if (!end || *end || number < OLDEST_RELEASE || number > FFS_NEWEST_DIALECT.release.minor ||
	    number == UNPUBLISHED_RELEASE)
		return ffs_fail(
			err, FFS_INVALID,
			"\"%s\" is not a release that fastfs writes for: 0.20 to 0.22, or 0.24 to 0.%u", text,
			FFS_NEWEST_DIALECT.release.minor);
	*minor = (unsigned)number;
	return true;
}

struct ffs_release ffs_published_release(unsigned minor)
{
	return (struct ffs_release){ 0, minor, 0, minor < 22 ? 5 : minor < 24 ? 6 : 7 };
}

bool ffs_is_any_release(struct ffs_release release)
{
	return release.format == FFS_OLDEST_INDEX_FORMAT && release.minor >= 27;
}

void ffs_style_set_release(struct ffs_segment_style *style, struct ffs_release release)
{
	style->dialect.release = release;
	style->columnar_version = style->store.version = release.format < 7 ? 1 : 2;
	style->sstable_version = release.format < 6 ? 2 : 3;
	style->store.json_as_text = release.minor < 22;
}

/* NULL without an error if the file is missing: a running tantivy may just have merged it away. */
static const struct ffs_footer *footer_of(struct ffs_segment *segment, enum ffs_component component, int dir,
					  struct ffs_error *err)
{
	if (faccessat(dir, segment->files[component].name, F_OK, 0) != 0 && errno == ENOENT)
		return NULL;
	const struct ffs_footer *footer = ffs_segment_map(segment, component, dir, err)
						  ? ffs_segment_footer(segment, component, err)
						  : NULL;
	if (!footer && !ffs_is_shortage(err) &&
	    faccessat(dir, segment->files[component].name, F_OK, 0) != 0 && errno == ENOENT)
		ffs_error_clear(err);
	return footer && ffs_footer_supported(footer, err) ? footer : NULL;
}

/* Each section of .term ends with the kind of its dictionary. 0 if there is none. */
static uint32_t dictionary_kind(struct ffs_segment *segment, struct ffs_error *err)
{
	const struct ffs_composite *fields = ffs_segment_composite(segment, FFS_TERM, err);
	if (!fields || !fields->count)
		return 0;
	struct ffs_cursor section = ffs_cursor_on(fields->sections[0].bytes, err);
	return ffs_read_back_u32(&section, "dictionary type");
}

/* Builds between two releases, Quickwit's among them, may have newer layers than their stamp says. */
static void learn_layers(struct ffs_segment_style *style, const struct ffs_segment_meta *info, int dir,
			 struct ffs_error *err)
{
	struct ffs_error unreadable = { 0 };
	struct ffs_segment *segment = ffs_segment_new(info, NULL, false, err);
	if (!segment || !ffs_segment_map(segment, FFS_FAST, dir, err) ||
	    !ffs_segment_map(segment, FFS_STORE, dir, err)) {
		ffs_segment_release(segment);
		return;
	}
	const struct ffs_columnar *columnar = ffs_segment_columnar(segment, &unreadable);
	const struct ffs_store *store = columnar ? ffs_segment_store(segment, &unreadable) : NULL;
	if (store) {
		style->columnar_version = columnar->version;
		style->sstable_version = columnar->directory.version;
		style->store.version = store->version;
	}
	if (ffs_is_shortage(&unreadable) || unreadable.status == FFS_UNSUPPORTED)
		ffs_error_merge(err, &unreadable);
	ffs_segment_release(segment);
}

/* True if the segment has a dictionary. */
static bool learn_from(struct ffs_segment_style *style, const struct ffs_segment_meta *info, int dir,
		       struct ffs_error *err)
{
	struct ffs_segment *segment = ffs_segment_new(info, NULL, false, err);
	const struct ffs_footer *footer = segment ? footer_of(segment, FFS_TERM, dir, err) : NULL;
	uint32_t kind = footer ? dictionary_kind(segment, err) : 0;
	for (enum ffs_component component = FFS_IDX; component < FFS_DEL && !footer && ffs_ok(err);
	     component++)
		footer = footer_of(segment, component, dir, err);
	struct ffs_release known = style->dialect.release;
	if (footer && !ffs_is_any_release(footer->release))
		ffs_dialect_learn(&style->dialect, footer->release, kind == FFS_TERMDICT_SSTABLE);
	else
		kind = 0;
	ffs_segment_release(segment);
	struct ffs_release release = style->dialect.release;
	if (release.minor != known.minor || release.format != known.format) {
		ffs_style_set_release(style, release);
		if (release.minor <= UNPUBLISHED_RELEASE)
			learn_layers(style, info, dir, err);
	}
	return kind != 0;
}

bool ffs_style_learn(struct ffs_segment_style *style, int dir, const struct ffs_meta *meta,
		     const struct ffs_live *known, struct ffs_error *err)
{
	style->dialect = (struct ffs_dialect){ 0 };
	bool has_dictionary = false;
	/* From the last, which is likely the newest; nothing can outrank the newest release that there is. */
	for (size_t i = meta->segment_count; i-- && ffs_ok(err);) {
		if (!known || !ffs_live_find(known, meta->segments[i].id))
			has_dictionary |= learn_from(style, &meta->segments[i], dir, err);
		if (has_dictionary && style->dialect.release.minor == FFS_NEWEST_DIALECT.release.minor)
			break;
	}
	return ffs_ok(err);
}

/* The checksum ties the note to one meta.json, so that it says nothing of an index that is made anew. */
static void spell_note(char note[32], struct ffs_bytes meta_text, unsigned minor)
{
	snprintf(note, 32, "0.%u %08x\n", minor, libdeflate_crc32(0, meta_text.data, meta_text.len));
}

bool ffs_release_remember(int dir, struct ffs_bytes meta_text, unsigned minor, struct ffs_error *err)
{
	char note[32];
	spell_note(note, meta_text, minor);
	int state = ffs_folder_open(dir, FFS_STATE_FOLDER, false, err);
	int file = state < 0 ? -1 : ffs_folder_shared_file(state, RELEASE_FILE, err);
	bool ok = file >= 0 && ffs_write_at(file, ffs_bytes_of(note), 0, RELEASE_FILE, err) &&
		  ffs_sync(file, RELEASE_FILE, err);
	ffs_close(file);
	ffs_close(state);
	return ok;
}

unsigned ffs_release_recall(int dir, struct ffs_bytes meta_text)
{
	struct ffs_error ignored = { 0 };
	char found[32] = { 0 }, note[32];
	int state = ffs_folder_open(dir, FFS_STATE_FOLDER, false, &ignored);
	int file = state < 0 ? -1 : ffs_folder_file(state, RELEASE_FILE, O_RDONLY, 0, &ignored);
	bool has_note = file >= 0 && read(file, found, sizeof(found) - 1) > 0;
	ffs_close(file);
	ffs_close(state);
	for (unsigned minor = OLDEST_RELEASE; has_note && minor <= FFS_NEWEST_DIALECT.release.minor;
	     minor++) {
		spell_note(note, meta_text, minor);
		if (strcmp(found, note) == 0)
			return minor;
	}
	return 0;
}
