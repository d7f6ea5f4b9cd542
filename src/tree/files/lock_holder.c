/* Who holds the writer lock. Trying to take it could make a writer fail, so the kernel's list is read. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "io/files.h"
#include "io/folder.h"
#include "tree/files/files.h"

#define WRITER_LOCK ".tantivy-writer.lock"
#define MAX_LOCKS_BYTES (64U << 20)

/* False also where it cannot be read: then nothing is known. */
static bool read_proc(const char *path, struct ffs_buffer *text, struct ffs_error *err)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = -1;
	for (uint8_t *room; fd >= 0 && text->len < MAX_LOCKS_BYTES &&
			    (room = ffs_buffer_reserve(text, 4096)) && (got = read(fd, room, 4096)) > 0;)
		text->len += (size_t)got;
	ffs_close(fd);
	ffs_buffer_string(text);
	return ffs_buffer_ok(text, err) && !got;
}

/* Under btrfs and overlayfs, the list names another device than stat(2) does. */
static bool has_open(unsigned long pid, const struct stat *file, struct ffs_error *err)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/%lu/fd", pid);
	int dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct ffs_names names = { 0 };
	struct ffs_error failure = { 0 };
	bool found = false;
	if (dir >= 0 && !ffs_names_read(dir, &names, &failure) && ffs_is_shortage(&failure))
		ffs_error_merge(err, &failure);
	for (size_t i = 0; !found && i < names.count; i++) {
		/* A link may lead to a file system that hangs, so only those of the right name are followed.
		 */
		char target[4096];
		ssize_t len = readlinkat(dir, names.names[i], target, sizeof(target));
		struct stat status;
		found = len > 0 &&
			ffs_bytes_end_with(ffs_bytes_at(target, (size_t)len), ffs_bytes_of(WRITER_LOCK)) &&
			fstatat(dir, names.names[i], &status, 0) == 0 && status.st_dev == file->st_dev &&
			status.st_ino == file->st_ino;
	}
	ffs_names_free(&names);
	ffs_close(dir);
	return found;
}

/* A line is "1: FLOCK  ADVISORY  WRITE pid major:minor:inode 0 EOF". One that waits has "->" before FLOCK. */
static unsigned long holder_in(char *line, const struct stat *file, struct ffs_error *err)
{
	char *words[6], *rest = NULL, *end;
	for (size_t i = 0; i < FFS_COUNT(words); i++)
		if (!(words[i] = strtok_r(i ? NULL : line, " ", &rest)))
			return 0;
	unsigned long pid = strtoul(words[4], NULL, 10), major_number = strtoul(words[5], &end, 16);
	unsigned long minor_number = *end == ':' ? strtoul(end + 1, &end, 16) : 0;
	if (strcmp(words[1], "FLOCK") != 0 || *end != ':' || strtoull(end + 1, NULL, 10) != file->st_ino)
		return 0;
	bool same_device = major_number == major(file->st_dev) && minor_number == minor(file->st_dev);
	return same_device || has_open(pid, file, err) ? pid : 0;
}

static unsigned long find_holder(int dir, struct ffs_error *err)
{
	struct stat file;
	struct ffs_buffer locks = { 0 };
	unsigned long pid = 0;
	if (dir >= 0 && fstatat(dir, WRITER_LOCK, &file, 0) == 0 && read_proc("/proc/locks", &locks, err)) {
		char *rest = NULL;
		for (char *line = strtok_r((char *)locks.data, "\n", &rest); line && !pid;
		     line = strtok_r(NULL, "\n", &rest))
			pid = holder_in(line, &file, err);
	}
	ffs_buffer_free(&locks);
	return pid;
}

void ffs_out_lock_holder(const struct ffs_source *source, struct ffs_out *out)
{
	unsigned long pid = find_holder(source->dir, out->err);
	struct ffs_buffer command = { 0 };
	char text[64] = "";
	if (pid)
		snprintf(text, sizeof(text), "%lu", pid);
	ffs_out_setting(out, "writer_pid", "%s", text);
	snprintf(text, sizeof(text), "/proc/%lu/comm", pid);
	if (pid && read_proc(text, &command, out->err) && command.len)
		command.len--;
	ffs_out_setting(out, "writer_command", "%s", pid ? ffs_buffer_string(&command) : "");
	ffs_buffer_free(&command);
}
