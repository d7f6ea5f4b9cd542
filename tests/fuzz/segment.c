/*
 * Any bytes as one file of a test index, under a footer with the right checksum; support/walk.h has the
 * properties. An input is "FIXTURE/FILE\n", 4 bytes of choices and the file's body.
 */
#include <fcntl.h>
#include <limits.h>
#include <sanitizer/asan_interface.h>
#include <unistd.h>
#include <zlib.h>

#include "../unit/check.h"
#include "codec/packing.h"
#include "support/scratch.h"
#include "support/walk.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
	struct ffs_bytes rest = ffs_bytes_at(data, size);
	take_until(&rest, '\n');
	if (rest.len >= sizeof(seed) && seed % 4 == 0)
		memcpy(data + size - rest.len, &(uint32_t){ seed / 4 }, sizeof(seed));
	return mutate_in_place(data, size, max_size, size - rest.len, seed);
}

static bool replace_body(const char *name, struct ffs_bytes body)
{
	struct ffs_error err = { 0 };
	struct ffs_buffer file = { 0 };
	struct ffs_footer footer;
	bool found = !strchr(name, '/') &&
		     ffs_read_file(AT_FDCWD, scratch_path(name), SIZE_MAX, &file, NULL, &err) &&
		     ffs_footer_read((struct ffs_slice){ file.data, file.len, NULL }, &footer, &err);
	if (found) {
		const struct ffs_release *release = &footer.release;
		file.len = 0;
		ffs_buffer_add_bytes(&file, body);
		ffs_buffer_printf(&file,
				  "{\"version\":{\"major\":%u,\"minor\":%u,\"patch\":%u,\"index_format_"
				  "version\":%u},\"crc\":%lu}",
				  release->major, release->minor, release->patch, release->format,
				  crc32_z(0, body.data, body.len));
		ffs_write_uint(&file, file.len - body.len, 4);
		ffs_write_uint(&file, FFS_FOOTER_MAGIC, 4);
		scratch_write(name, ffs_buffer_bytes(&file));
	}
	ffs_buffer_free(&file);
	return found;
}

/* ASan does not know where a mapped body ends unless it is told. */
static void guard_footers(const struct ffs_searcher *searcher, bool poison)
{
	for (size_t i = 0; i < searcher->count; i++) {
		for (enum ffs_component component = 0; component < FFS_COMPONENTS; component++) {
			struct ffs_segment *segment = searcher->readers[i].segment;
			const struct ffs_footer *footer =
				ffs_segment_footer(segment, component, &(struct ffs_error){ 0 });
			size_t page = (size_t)getpagesize();
			if (!footer)
				continue;
			const uint8_t *end = footer->body.data + footer->body.len;
			size_t len = ffs_div_ceil(segment->files[component].bytes.len, page) * page -
				     footer->body.len;
			ASAN_UNPOISON_MEMORY_REGION(end, len);
			if (poison)
				ASAN_POISON_MEMORY_REGION(end, len);
		}
	}
}

/* The other segments would mostly cost time. */
static void keep_one_segment(const char *file)
{
	struct json_object *json = json_object_from_file(scratch_path("meta.json")),
			   *segments = ffs_json_member(json, "segments", json_type_array);
	CHECK(segments);
	for (size_t i = json_object_array_length(segments); i--;)
		if (strncmp(ffs_json_string(json_object_array_get_idx(segments, i), "segment_id"), file, 8) !=
		    0)
			json_object_array_del_idx(segments, i, 1);
	scratch_write("meta.json", ffs_bytes_of(json_object_to_json_string(json)));
	json_object_put(json);
}

static enum walk_part parts_that_read(const char *name)
{
	return strstr(name, ".fast")    ? WALK_COLUMNS
	       : strstr(name, ".store") ? WALK_STORE
	       : strstr(name, ".del")   ? WALK_ALL
					: WALK_TERMS;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct ffs_bytes input = ffs_bytes_at(data, size), fixture = take_until(&input, '/'),
			 file = take_until(&input, '\n');
	char name[NAME_MAX + 1];
	snprintf(name, sizeof(name), "%.*s", (int)file.len, (const char *)file.data);
	if (input.len < 4 || !scratch_copy(fixture) || !replace_body(name, ffs_bytes_after(input, 4)))
		return 0;
	uint32_t choice = ffs_load_u32(input.data);
	bool salvage = (choice & 0xc0) == 0xc0;
	if (salvage)
		CHECK(unlink(scratch_path("meta.json")) == 0);
	else if (choice % 7)
		keep_one_segment(name);
	struct ffs_error err = { 0 };
	struct ffs_source *source =
		ffs_source_open(scratch_path(""), &(struct ffs_source_options){ .snapshot = true }, &err);
	CHECK(source || salvage);
	if (source) {
		guard_footers(&source->commit->all, true);
		walk_source(source, parts_that_read(name), choice);
		guard_footers(&source->commit->all, false);
	}
	ffs_source_close(source);
	return 0;
}
