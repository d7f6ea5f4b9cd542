/* file := body, JSON of the writer's version and the body's CRC-32, u32 its length, u32 1337. */
#include "format/container/footer.h"

#include <stdlib.h>
#include <zlib.h>

#include "base/json.h"
#include "codec/simd/kernels.h"
#include "format/columnar/columnar.h"
#include "format/container/composite.h"
#include "io/range.h"

#define MAX_FOOTER_JSON 50000

static bool read_u32_member(struct json_object *object, const char *key, uint32_t *out)
{
	uint64_t value;
	bool found = ffs_json_uint(object, key, UINT32_MAX, &value);
	*out = (uint32_t)value;
	return found;
}

bool ffs_footer_read(struct ffs_slice file, struct ffs_footer *footer, struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(file, err);
	if (!ffs_fetch_tail(file, 8, err))
		return false;
	if (file.len < 8 || ffs_read_back_u32(&c, "the footer") != FFS_FOOTER_MAGIC)
		return ffs_corrupt(ffs_slice_from(file, c.rest.len), err,
				   "no tantivy footer: the file is cut short, or too old (fastfs reads "
				   "tantivy 0.20 and later; re-index it)");
	struct ffs_slice text = ffs_take_trailer(&c, "the footer");
	if (text.len > MAX_FOOTER_JSON)
		return ffs_corrupt(text, err, "the footer is too long");
	struct json_object *json =
		ffs_ok(err) && ffs_fetch_within(file, text, err) ? ffs_json_parse(text, err) : NULL;
	struct json_object *version = ffs_json_member(json, "version", json_type_object);
	struct ffs_release *release = &footer->release;
	bool whole = read_u32_member(version, "major", &release->major) &&
		     read_u32_member(version, "minor", &release->minor) &&
		     read_u32_member(version, "patch", &release->patch) &&
		     read_u32_member(version, "index_format_version", &release->format) &&
		     read_u32_member(json, "crc", &footer->crc);
	json_object_put(json);
	footer->body = c.rest;
	return whole || ffs_corrupt(text, err, "the footer lacks its version or checksum");
}

/*
 * Quickwit 0.6.0 was built shortly before 0.20, and writes its layouts under the name 0.19.0. They differ
 * from the real 0.19's in two files: .fast ends with the columnar's magic, and a dictionary with its kind.
 */
static bool has_layout_of_0_20(const struct ffs_footer *footer)
{
	struct ffs_error err = { 0 };
	const char *extension = footer->body.origin ? strrchr(footer->body.origin->file, '.') : NULL;
	struct ffs_cursor c = ffs_cursor_on(footer->body, &err);
	if (footer->release.minor != 19 || !extension)
		return false;
	if (strcmp(extension, ".fast") == 0)
		return !ffs_fetch_tail(c.rest, sizeof(uint32_t), &err) ||
		       ffs_read_back_u32(&c, "the magic") == FFS_COLUMNAR_MAGIC;
	struct ffs_composite *fields =
		strcmp(extension, ".term") == 0 ? ffs_composite_read(footer->body, &err) : NULL;
	if (!fields || !fields->count) {
		free(fields);
		return true;
	}
	c = ffs_cursor_on(fields->sections[0].bytes, &err);
	free(fields);
	return !ffs_fetch_tail(c.rest, sizeof(uint32_t), &err) ||
	       ffs_read_back_u32(&c, "the dictionary's kind") != 0;
}

bool ffs_footer_supported(const struct ffs_footer *footer, struct ffs_error *err)
{
	const struct ffs_release *release = &footer->release;
	bool old = release->format < FFS_OLDEST_INDEX_FORMAT ||
		   (release->format == FFS_OLDEST_INDEX_FORMAT && !release->major && release->minor < 20 &&
		    !has_layout_of_0_20(footer));
	if (!old && release->format <= FFS_NEWEST_INDEX_FORMAT)
		return true;
	return ffs_unsupported(ffs_slice_from(footer->body, footer->body.len), err,
			       "index format %u of tantivy %u.%u.%u is too %s", release->format,
			       release->major, release->minor, release->patch,
			       old ? "old: fastfs reads tantivy 0.20 and later; re-index it"
				   : "new: fastfs reads up to format 7; upgrade fastfs");
}

uint32_t ffs_footer_partial_crc(const struct ffs_footer *footer, size_t start, size_t end)
{
	uint32_t crc =
		ffs_kernels()->checksum(ffs_bytes_at(ffs_slice_from(footer->body, start).data, end - start));
	return (uint32_t)crc32_combine(crc, 0, (z_off_t)(footer->body.len - end));
}

bool ffs_footer_verify(const struct ffs_footer *footer, struct ffs_error *err)
{
	return ffs_fetch(footer->body, err) &&
	       ffs_footer_has_crc(footer, ffs_footer_partial_crc(footer, 0, footer->body.len), err);
}

bool ffs_footer_has_crc(const struct ffs_footer *footer, uint32_t crc, struct ffs_error *err)
{
	return crc == footer->crc ||
	       ffs_corrupt(footer->body, err,
			   "the checksum of these %zu bytes is %08x, but the footer says %08x",
			   footer->body.len, crc, footer->crc);
}
