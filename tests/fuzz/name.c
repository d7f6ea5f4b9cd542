/* Any bytes get a name that is legal and stands for them; and as a path in a sound tree they meet no damage.
 */
#include "codec/text/name.h"

#include "../unit/check.h"
#include "support/scratch.h"
#include "support/walk.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_round_trip(struct ffs_bytes text)
{
	struct ffs_buffer name = { 0 }, decoded = { 0 };
	ffs_name_append(&name, text, "");
	ffs_name_finish(&name);
	const char *spelled = ffs_buffer_string(&name);
	CHECK(name.len && name.len <= FFS_MAX_NAME_LEN && strlen(spelled) == name.len &&
	      !strpbrk(spelled, "/\n\033") && spelled[0] != '.');
	if (ffs_name_decode(ffs_buffer_bytes(&name), &decoded))
		CHECK(ffs_bytes_equal(text, ffs_buffer_bytes(&decoded)));
	else
		CHECK(ffs_bytes_start_with(text, ffs_buffer_bytes(&decoded)));
	ffs_buffer_free(&name);
	ffs_buffer_free(&decoded);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const fixtures[] = { "names", "long-names", "json-small", "types-small" };
	static struct ffs_tree trees[FFS_COUNT(fixtures)];
	check_round_trip(ffs_bytes_at(data, size));
	char *path = strndup(size ? (const char *)data : "", size);
	for (size_t i = 0; i < FFS_COUNT(fixtures); i++) {
		if (!trees[i].source) {
			struct ffs_source *source = ffs_source_open(
				fixture_path(ffs_bytes_of(fixtures[i])),
				&(struct ffs_source_options){ .snapshot = true }, &(struct ffs_error){ 0 });
			CHECK(source);
			ffs_tree_init(&trees[i], source,
				      &(struct ffs_tree_options){ .threads = 1, .cache = FFS_DEFAULT_CACHE });
		}
		walk_sound_path(&trees[i], path);
	}
	free(path);
	return 0;
}
