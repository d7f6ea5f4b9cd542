#include "scratch.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "../../unit/check.h"
#include "io/folder.h"
#include "io/mapping.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static char folder[PATH_MAX / 2];

static bool for_each_file(const char *path, void (*visit)(int dir, const char *name))
{
	struct ffs_names names;
	int dir = open(path, O_RDONLY | O_DIRECTORY);
	if (dir < 0)
		return false;
	CHECK(ffs_names_read(dir, &names, &(struct ffs_error){ 0 }));
	for (size_t i = 0; i < names.count; i++)
		visit(dir, names.names[i]);
	ffs_names_free(&names);
	close(dir);
	return true;
}

static void remove_file(int dir, const char *name)
{
	CHECK(unlinkat(dir, name, 0) == 0);
}

static void remove_folder(void)
{
	for_each_file(folder, remove_file);
	rmdir(folder);
}

const char *scratch_path(const char *name)
{
	static char path[PATH_MAX];
	if (!folder[0]) {
		const char *parent = getenv("TMPDIR");
		snprintf(folder, sizeof(folder), "%s/fastfs-fuzz-XXXXXX", parent ? parent : P_tmpdir);
		CHECK(mkdtemp(folder) && atexit(remove_folder) == 0);
	}
	snprintf(path, sizeof(path), "%s/%s", folder, name);
	return path;
}

void scratch_write(const char *name, struct ffs_bytes contents)
{
	int fd = open(scratch_path(name), O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
	CHECK(fd >= 0 && write(fd, contents.data, contents.len) == (ssize_t)contents.len && close(fd) == 0);
}

const char *fixture_path(struct ffs_bytes fixture)
{
	static char path[PATH_MAX];
	const char *parent = getenv("FIXTURES");
	snprintf(path, sizeof(path), "%s/%.*s/index", parent ? parent : "tests/fixtures", (int)fixture.len,
		 (const char *)fixture.data);
	return path;
}

static void copy_file(int dir, const char *name)
{
	struct ffs_buffer contents = { 0 };
	if (name[0] == '.')
		return;
	CHECK(ffs_read_file(dir, name, SIZE_MAX, &contents, NULL, &(struct ffs_error){ 0 }));
	scratch_write(name, ffs_buffer_bytes(&contents));
	ffs_buffer_free(&contents);
}

bool scratch_copy(struct ffs_bytes fixture)
{
	for_each_file(scratch_path(""), remove_file);
	return fixture.len && !memchr(fixture.data, '/', fixture.len) &&
	       !memchr(fixture.data, 0, fixture.len) && for_each_file(fixture_path(fixture), copy_file);
}

struct ffs_bytes take_until(struct ffs_bytes *input, uint8_t end)
{
	const uint8_t *found = input->len ? memchr(input->data, end, input->len) : NULL;
	struct ffs_bytes taken =
		ffs_bytes_at(input->data, found ? (size_t)(found - input->data) : input->len);
	*input = ffs_bytes_after(*input, taken.len + (found != NULL));
	return taken;
}

size_t mutate_in_place(uint8_t *data, size_t size, size_t max_size, size_t spared, uint64_t seed)
{
	if (size <= spared)
		return LLVMFuzzerMutate(data, size, max_size);
	if (next_random(&seed) % 8 == 0)
		return spared + LLVMFuzzerMutate(data + spared, size - spared, max_size - spared);
	/* Directories and trailers are at the end. */
	size_t reach = next_random(&seed) % 4 ? size - spared : FFS_MIN(size - spared, 200);
	size_t left = 1 + next_random(&seed) % reach, wanted = 1 + next_random(&seed) % 12,
	       len = FFS_MIN(left, wanted);
	LLVMFuzzerMutate(data + size - left, len, len);
	return size;
}
