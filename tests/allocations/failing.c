/*
 * Linked into a second copy of fastfs with --wrap, so that it sees the allocations of fastfs's own code.
 * FAIL_ALLOCATION=N fails the Nth. With ALLOCATION_LOG=FILE, each writes a line that stands for its stack.
 */
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <json.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <zstd.h>

#define STACK_DEPTH 6

static unsigned long chosen;
static int log_fd = -1;

static __attribute__((constructor)) void read_settings(void)
{
	const char *number = getenv("FAIL_ALLOCATION"), *log = getenv("ALLOCATION_LOG");
	chosen = number ? strtoul(number, NULL, 10) : 0;
	if (log)
		log_fd = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
}

static void log_stack(void)
{
	void *frames[STACK_DEPTH];
	uintptr_t hash = 0;
	for (int i = backtrace(frames, STACK_DEPTH); i--;)
		hash = hash * 1000003 + (uintptr_t)frames[i];
	dprintf(log_fd, "%jx\n", (uintmax_t)hash);
}

static bool fails(void)
{
	static atomic_ulong count;
	if (log_fd >= 0)
		log_stack();
	if (++count != chosen)
		return false;
	errno = ENOMEM;
	return true;
}

/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#define WRAP(type, name, failure, parameters, arguments)                                                     \
	type __real_##name parameters;                                                                       \
	type __wrap_##name parameters;                                                                       \
	type __wrap_##name parameters                                                                        \
	{                                                                                                    \
		return fails() ? failure : __real_##name arguments;                                          \
	}

WRAP(void *, malloc, NULL, (size_t size), (size))
WRAP(void *, calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, NULL, (void *old, size_t size), (old, size))
WRAP(void *, reallocarray, NULL, (void *old, size_t count, size_t size), (old, count, size))
WRAP(void *, aligned_alloc, NULL, (size_t alignment, size_t size), (alignment, size))
WRAP(char *, strdup, NULL, (const char *text), (text))
WRAP(char *, strndup, NULL, (const char *text, size_t size), (text, size))
WRAP(void *, mmap, MAP_FAILED, (void *at, size_t size, int access, int flags, int fd, off_t offset),
     (at, size, access, flags, fd, offset))
WRAP(struct json_tokener *, json_tokener_new_ex, NULL, (int depth), (depth))
WRAP(struct json_object *, json_tokener_parse, NULL, (const char *text), (text))
WRAP(struct json_object *, json_object_new_object, NULL, (void), ())
WRAP(struct json_object *, json_object_new_array, NULL, (void), ())
WRAP(struct json_object *, json_object_new_string, NULL, (const char *text), (text))
WRAP(const char *, json_object_to_json_string_ext, NULL, (struct json_object * value, int flags),
     (value, flags))
WRAP(int, json_object_array_add, -1, (struct json_object * array, struct json_object *value), (array, value))
WRAP(int, json_object_object_add, -1,
     (struct json_object * object, const char *key, struct json_object *value), (object, key, value))
WRAP(ZSTD_CCtx *, ZSTD_createCCtx, NULL, (void), ())
WRAP(ZSTD_DCtx *, ZSTD_createDCtx, NULL, (void), ())
/* NOLINTEND(bugprone-macro-parentheses,bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
