/* The program's standard input and output are one socket, to which writing raises no SIGPIPE. */
#include "analysis/steps/child.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/threads.h"

#define DEFAULT_SECONDS 30
#define MOST_SECONDS 86400
#define READ_SIZE 65536

struct ffs_child {
	pthread_mutex_t lock; /* held from a question to its answer */
	int socket;           /* -1 while nothing runs */
	pid_t pid, parent;
	long seconds;
	char *folder; /* a mount leaves the working directory before the first question */
	char *argv[];
};

struct ffs_child *ffs_child_new(struct ffs_bytes words, struct ffs_error *err)
{
	size_t count = 0;
	for (size_t i = 0; i < words.len; i++)
		count += !words.data[i];
	struct ffs_child *child =
		ffs_alloc(1, sizeof(*child) + (count + 1) * sizeof(char *) + words.len, err);
	if (!child)
		return NULL;
	char *word = memcpy(child->argv + count + 1, words.data, words.len);
	for (size_t i = 0; i < count; i++, word += strlen(word) + 1)
		child->argv[i] = word;
	const char *seconds = getenv("FASTFS_EXEC_SECONDS");
	child->seconds = seconds ? strtol(seconds, NULL, 10) : DEFAULT_SECONDS;
	child->socket = -1;
	child->folder = getcwd(NULL, 0);
	pthread_mutex_init(&child->lock, NULL);
	if (!child->folder)
		ffs_error_set_system(err, errno, "the working directory");
	if (child->seconds < 1 || child->seconds > MOST_SECONDS)
		ffs_error_set(err, FFS_INVALID, "FASTFS_EXEC_SECONDS must be from 1 to %d", MOST_SECONDS);
	if (ffs_ok(err))
		return child;
	ffs_child_free(child);
	return NULL;
}

/* One that was started before a mount went into the background is no longer ours, and ends with its input. */
static void stop(struct ffs_child *child)
{
	if (child->socket < 0)
		return;
	close(child->socket);
	child->socket = -1;
	if (child->parent != getpid())
		return;
	kill(child->pid, SIGKILL);
	while (waitpid(child->pid, NULL, 0) < 0 && errno == EINTR)
		continue;
}

/* The program gets the socket and standard error, and so none of our locks. Returns an errno. */
static int plan_files(posix_spawn_file_actions_t *files, const struct ffs_child *child, int socket)
{
	int failure = posix_spawn_file_actions_adddup2(files, socket, STDIN_FILENO);
	if (!failure)
		failure = posix_spawn_file_actions_adddup2(files, socket, STDOUT_FILENO);
	if (!failure)
		failure = posix_spawn_file_actions_addclosefrom_np(files, STDERR_FILENO + 1);
	return failure ? failure : posix_spawn_file_actions_addchdir_np(files, child->folder);
}

static int spawn(struct ffs_child *child, int socket)
{
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t none, all;
	sigemptyset(&none);
	sigfillset(&all);
	posix_spawn_file_actions_init(&files);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
	int failure = plan_files(&files, child, socket);
	if (!failure)
		failure =
			posix_spawnp(&child->pid, child->argv[0], &files, &attributes, child->argv, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&files);
	return failure;
}

/* Not as a failed system call, whose ENOENT would say that the file being read is missing. */
static bool fail_with(int number, const char *what, struct ffs_error *err)
{
	return number == ENOMEM ? ffs_fail_nomem(err)
				: ffs_fail(err, FFS_UNSUPPORTED, "%s: %s", what, strerror(number));
}

static bool start(struct ffs_child *child, struct ffs_error *err)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return fail_with(errno, "cannot start it", err);
	int failure = spawn(child, ends[1]);
	close(ends[1]);
	if (failure)
		close(ends[0]);
	child->socket = failure ? -1 : ends[0];
	child->parent = getpid();
	return !failure || fail_with(failure, "cannot start it", err);
}

static bool receive(int socket, struct ffs_buffer *answer, bool *complete, struct ffs_error *err)
{
	uint8_t *room = ffs_buffer_reserve(answer, READ_SIZE);
	if (!room)
		return ffs_fail_nomem(err);
	ssize_t got = recv(socket, room, READ_SIZE, MSG_DONTWAIT);
	if (got <= 0)
		return (got < 0 && (errno == EAGAIN || errno == EINTR)) ||
		       ffs_fail(err, FFS_UNSUPPORTED, "it ended without an answer");
	const uint8_t *end = memchr(room, '\n', (size_t)got);
	answer->len += (size_t)got;
	*complete = end != NULL;
	return !end || end == room + got - 1 ||
	       ffs_fail(err, FFS_UNSUPPORTED, "it answered with more than one line");
}

static bool exchange(struct ffs_child *child, struct ffs_bytes line, size_t longest_answer,
		     struct ffs_buffer *answer, struct ffs_error *err)
{
	uint64_t deadline = ffs_now_ms() + (uint64_t)child->seconds * 1000;
	uint8_t stray;
	if (recv(child->socket, &stray, 1, MSG_DONTWAIT) > 0)
		return ffs_fail(err, FFS_UNSUPPORTED, "it answered with more than one line");
	for (bool complete = false; !complete;) {
		struct pollfd ready = { child->socket, line.len ? POLLIN | POLLOUT : POLLIN };
		int64_t left = (int64_t)(deadline - ffs_now_ms());
		if (left <= 0)
			return ffs_fail(err, FFS_UNSUPPORTED, "it gave no answer within %ld s",
					child->seconds);
		if (poll(&ready, 1, (int)left) < 0 && errno != EINTR)
			return fail_with(errno, "cannot wait for it", err);
		ssize_t sent = ready.revents & POLLOUT
				       ? send(child->socket, line.data, line.len, MSG_DONTWAIT | MSG_NOSIGNAL)
				       : 0;
		line = ffs_bytes_after(line, sent > 0 ? (size_t)sent : 0);
		if (ready.revents & ~POLLOUT && !receive(child->socket, answer, &complete, err))
			return false;
		if (answer->len > longest_answer)
			return ffs_fail(err, FFS_LIMIT, "its answer is over %zu bytes long", longest_answer);
	}
	return !line.len || ffs_fail(err, FFS_UNSUPPORTED, "it answered before it had read the line");
}

bool ffs_child_ask(struct ffs_child *child, struct ffs_bytes line, size_t longest_answer,
		   struct ffs_buffer *answer, struct ffs_error *err)
{
	answer->len = 0;
	pthread_mutex_lock(&child->lock);
	bool ok = (child->socket >= 0 || start(child, err)) &&
		  exchange(child, line, longest_answer, answer, err);
	if (!ok)
		stop(child);
	pthread_mutex_unlock(&child->lock);
	return ok;
}

void ffs_child_free(struct ffs_child *child)
{
	if (!child)
		return;
	stop(child);
	pthread_mutex_destroy(&child->lock);
	free(child->folder);
	free(child);
}
