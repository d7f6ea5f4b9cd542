/* Sets the names in a folder beside the files of a commit: each is live, missing or an orphan. */
#include "index/source/inventory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "index/source/loaders.h"
#include "io/folder.h"

/* Enough for the footer of any release so far. */
#define FOOTER_BYTES 256

void ffs_release_name(const struct ffs_release *release, char name[FFS_RELEASE_NAME_SIZE])
{
	snprintf(name, FFS_RELEASE_NAME_SIZE, "%u.%u.%u", release->major, release->minor, release->patch);
}

const char *ffs_plugin_extension(const struct ffs_segment *segment, size_t index)
{
	struct json_object *list = segment->meta->plugin_extensions;
	return list ? json_object_get_string(json_object_array_get_idx(list, index)) : NULL;
}

static bool regular_file_size(int dir, const char *name, uint64_t *bytes)
{
	struct stat status;
	bool found = dir != AT_FDCWD && fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		     S_ISREG(status.st_mode);
	*bytes = found ? (uint64_t)status.st_size : 0;
	return found;
}

bool ffs_plugin_file_size(const struct ffs_source *source, const struct ffs_segment *segment,
			  const char *extension, uint64_t *bytes)
{
	for (size_t i = 0; segment->plugin_bytes && ffs_plugin_extension(segment, i); i++) {
		if (strcmp(ffs_plugin_extension(segment, i), extension) == 0 &&
		    segment->plugin_bytes[i] != UINT64_MAX) {
			*bytes = segment->plugin_bytes[i];
			return true;
		}
	}
	char name[NAME_MAX + 1];
	snprintf(name, sizeof(name), "%s.%s", segment->info.id, extension);
	return regular_file_size(source->dir, name, bytes);
}

/* NULL without an error if it is missing. */
static struct ffs_mapping *map_if_there(const struct ffs_source *source, const char *name,
					struct ffs_error *err)
{
	struct ffs_error failure = { 0 };
	struct ffs_mapping *mapping = ffs_source_map(source, name, FOOTER_BYTES, &failure);
	if (!mapping && ffs_error_errno(&failure) != ENOENT)
		ffs_error_merge(err, &failure);
	return mapping;
}

bool ffs_size_remote_plugin_files(const struct ffs_source *source, struct ffs_segment *segment,
				  struct ffs_error *err)
{
	if (segment->plugin_bytes || !ffs_plugin_extension(segment, 0))
		return true;
	size_t count = json_object_array_length(segment->meta->plugin_extensions);
	segment->plugin_bytes = ffs_alloc(count, sizeof(*segment->plugin_bytes), err);
	for (size_t i = 0; ffs_ok(err) && i < count; i++) {
		char name[NAME_MAX + 1];
		snprintf(name, sizeof(name), "%s.%s", segment->info.id, ffs_plugin_extension(segment, i));
		struct ffs_mapping *mapping = map_if_there(source, name, err);
		segment->plugin_bytes[i] = mapping ? mapping->bytes.len : UINT64_MAX;
		ffs_mapping_release(mapping);
	}
	return ffs_ok(err);
}

uint64_t ffs_segment_size(const struct ffs_source *source, const struct ffs_segment *segment)
{
	uint64_t total = 0, bytes;
	for (enum ffs_component component = 0; component < FFS_COMPONENTS; component++)
		total += segment->files[component].bytes.len;
	const char *extension;
	for (size_t i = 0; (extension = ffs_plugin_extension(segment, i)); i++)
		total += ffs_plugin_file_size(source, segment, extension, &bytes) ? bytes : 0;
	return total;
}

/* Valid until the next call. */
static struct ffs_inventory_file *add(struct ffs_buffer *files, const char *name, enum ffs_file_state state,
				      uint64_t bytes, struct ffs_error *err)
{
	struct ffs_inventory_file *file =
		(struct ffs_inventory_file *)(void *)ffs_buffer_reserve(files, sizeof(*file));
	char *copy = file ? strdup(name) : NULL;
	if (!copy) {
		ffs_error_set(err, FFS_NOMEM, "out of memory");
		return NULL;
	}
	*file = (struct ffs_inventory_file){ .name = copy, .bytes = bytes, .state = state };
	files->len += sizeof(*file);
	return file;
}

struct unread {
	const struct ffs_source *source;
	struct ffs_inventory_file *files;
};

/* Of a file that no segment holds open. In S3 the same request tells its size. */
static bool read_version(void *context, size_t index, struct ffs_error *err)
{
	const struct unread *unread = context;
	const struct ffs_source *source = unread->source;
	struct ffs_inventory_file *file = &unread->files[index];
	bool has_footer = ffs_is_segment_file(file->name);
	struct ffs_error no_version = { 0 };
	struct ffs_mapping *mapping =
		has_footer || source->bucket ? map_if_there(source, file->name, &no_version) : NULL;
	if (mapping) {
		struct ffs_origin origin = { file->name, mapping->bytes.data, 0, mapping->remote };
		struct ffs_footer footer;
		file->bytes = source->bucket ? mapping->bytes.len : file->bytes;
		if (has_footer &&
		    ffs_footer_read((struct ffs_slice){ mapping->bytes.data, mapping->bytes.len, &origin },
				    &footer, &no_version))
			ffs_release_name(&footer.release, file->version);
	}
	ffs_mapping_release(mapping);
	return ffs_keep_shortage(err, &no_version);
}

/* Of the files from the `first`. */
static void read_versions(const struct ffs_source *source, const struct ffs_buffer *files, size_t first,
			  struct ffs_error *err)
{
	size_t count = FFS_ITEM_COUNT(files, struct ffs_inventory_file);
	if (count > first && ffs_ok(err))
		ffs_source_spread(
			source, count - first, read_version,
			&(struct unread){ source, FFS_ITEMS(files, struct ffs_inventory_file) + first }, err);
}

static void add_segment(const struct ffs_source *source, struct ffs_segment *segment,
			struct ffs_buffer *files, struct ffs_error *err)
{
	struct ffs_error unopened = { 0 };
	if (!ffs_segment_open(segment, &unopened) && !ffs_keep_shortage(err, &unopened))
		return;
	for (enum ffs_component component = 0; component < FFS_COMPONENTS; component++) {
		const struct ffs_segment_file *own = &segment->files[component];
		struct ffs_inventory_file *file =
			own->name[0] ? add(files, own->name, own->mapping ? FFS_FILE_LIVE : FFS_FILE_MISSING,
					   own->bytes.len, err)
				     : NULL;
		struct ffs_error no_version = { 0 };
		const struct ffs_footer *footer =
			file && !segment->bare ? ffs_segment_footer(segment, component, &no_version) : NULL;
		if (footer)
			ffs_release_name(&footer->release, file->version);
		ffs_keep_shortage(err, &no_version);
	}
	const char *extension;
	for (size_t i = 0; (extension = ffs_plugin_extension(segment, i)); i++) {
		char name[NAME_MAX + 1];
		uint64_t bytes;
		snprintf(name, sizeof(name), "%s.%s", segment->info.id, extension);
		bool found = ffs_plugin_file_size(source, segment, extension, &bytes);
		if (add(files, name, found ? FFS_FILE_LIVE : FFS_FILE_MISSING, bytes, err) && found)
			read_versions(source, files, FFS_ITEM_COUNT(files, struct ffs_inventory_file) - 1,
				      err);
	}
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct ffs_inventory_file *)a)->name,
		      ((const struct ffs_inventory_file *)b)->name);
}

static void sort(struct ffs_buffer *files, struct ffs_inventory *inventory)
{
	*inventory = (struct ffs_inventory){ FFS_ITEMS(files, struct ffs_inventory_file),
					     FFS_ITEM_COUNT(files, struct ffs_inventory_file) };
	if (inventory->count)
		qsort(inventory->files, inventory->count, sizeof(*inventory->files), by_name);
}

static struct ffs_inventory_file *find(struct ffs_inventory_file *files, size_t count, const char *name)
{
	const struct ffs_inventory_file key = { .name = (char *)name };
	return count ? bsearch(&key, files, count, sizeof(key), by_name) : NULL;
}

static void add_orphans(const struct ffs_source *source, const char *prefix, struct ffs_buffer *files,
			struct ffs_error *err)
{
	struct ffs_names names;
	size_t needed = FFS_ITEM_COUNT(files, struct ffs_inventory_file);
	ffs_source_list(source, &names, err);
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.names[i];
		uint64_t bytes = 0;
		bool container = source->kind == FFS_SOURCE_SPLITS
					 ? ffs_bytes_end_with(ffs_bytes_of(name), ffs_bytes_of(".split")) ||
						   strcmp(name, "metastore.json") == 0
					 : strcmp(name, "meta.json") == 0;
		if (name[0] != '.' && !container && strncmp(name, prefix, strlen(prefix)) == 0 &&
		    !find(FFS_ITEMS(files, struct ffs_inventory_file), needed, name) &&
		    (source->bucket || regular_file_size(source->dir, name, &bytes)))
			add(files, name, FFS_FILE_ORPHAN, bytes, err);
	}
	read_versions(source, files, needed, err);
	ffs_names_free(&names);
}

struct json_object *ffs_source_managed_list(const struct ffs_source *source, struct ffs_error *err)
{
	struct ffs_buffer text = { 0 };
	bool found = ffs_source_read(source, ".managed.json", &text, err);
	struct ffs_origin origin = { ".managed.json", text.data, 0 };
	struct ffs_slice slice = { text.data, text.len, &origin };
	struct json_object *list = found ? ffs_json_parse(slice, err) : NULL;
	bool sound = json_object_is_type(list, json_type_array);
	for (size_t i = 0; sound && i < json_object_array_length(list); i++)
		sound = json_object_is_type(json_object_array_get_idx(list, i), json_type_string);
	if (!sound) {
		ffs_slice_error(slice, err, FFS_CORRUPT, "not an array of file names");
		json_object_put(list);
	}
	ffs_buffer_free(&text);
	return sound ? list : NULL;
}

struct json_object *ffs_read_managed_list(int dir, struct ffs_error *err)
{
	return ffs_source_managed_list(&(struct ffs_source){ .dir = dir }, err);
}

static void mark_managed(const struct ffs_source *source, struct ffs_inventory *inventory,
			 struct ffs_error *err)
{
	struct ffs_error manages_nothing = { 0 };
	struct json_object *list = ffs_source_managed_list(source, &manages_nothing);
	for (size_t i = 0; list && i < json_object_array_length(list); i++) {
		struct ffs_inventory_file *file =
			find(inventory->files, inventory->count,
			     json_object_get_string(json_object_array_get_idx(list, i)));
		if (file)
			file->managed = true;
	}
	ffs_keep_shortage(err, &manages_nothing);
	json_object_put(list);
}

bool ffs_inventory_take(const struct ffs_source *source, const struct ffs_searcher *searcher,
			struct ffs_inventory *inventory, struct ffs_error *err)
{
	struct ffs_buffer files = { 0 };
	for (size_t i = 0; i < searcher->count; i++)
		add_segment(source, searcher->readers[i].segment, &files, err);
	sort(&files, inventory);
	if ((source->dir != AT_FDCWD || source->kind == FFS_SOURCE_REMOTE_INDEX) && ffs_ok(err)) {
		add_orphans(source,
			    searcher == &searcher->commit->all ? "" : searcher->readers->segment->info.id,
			    &files, err);
		sort(&files, inventory);
		mark_managed(source, inventory, err);
	}
	return ffs_ok(err);
}

void ffs_inventory_free(struct ffs_inventory *inventory)
{
	for (size_t i = 0; i < inventory->count; i++)
		free(inventory->files[i].name);
	free(inventory->files);
}
