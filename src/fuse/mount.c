/* The daemon's life: mount, serve, tidy up now and then, unmount. */
#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <syslog.h>

#include "base/threads.h"
#include "fuse/contents.h"
#include "fuse/drop_folder.h"
#include "fuse/mount_point.h"
#include "fuse/operations.h"

/* A sizing pass keeps its thread, so there must be far more threads than passes. */
#define MAX_THREADS 1024
#define IDLE_THREADS 16
#define TICK_NANOS 200000000
#define SWEEP_BATCH 256
/* A name is evicted after this many ticks without use: find comes back to what it listed only seconds later.
 */
#define IDLE_TICKS 20
#define IDLE_TICKS_IF_PRESSED 2
/* The shares of -o cache. Dictionaries get the rest. */
#define SPANS_SHARE 8
#define INODES_SHARE 4
#define KEPT_FREE_BYTES (4 << 20)

/* libfuse's log function has no argument of ours. */
static char libfuse_said[512];

static void keep_message(enum fuse_log_level level, const char *format, va_list args)
	__attribute__((format(printf, 2, 0)));

static void keep_message(enum fuse_log_level level, const char *format, va_list args)
{
	size_t len = strlen(libfuse_said);
	if (level <= FUSE_LOG_ERR)
		vsnprintf(libfuse_said + len, sizeof(libfuse_said) - len, format, args);
}

/* A message may have come in pieces, and others before it. */
static const char *messages_as_one_line(void)
{
	for (char *end; (end = strrchr(libfuse_said, '\n'));)
		*end = end[1] ? ' ' : '\0';
	return *libfuse_said ? libfuse_said : "fusermount3 refused";
}

void ffs_mount_option_add(struct ffs_buffer *list, const char *name, const char *value)
{
	ffs_buffer_printf(list, ",%s", name);
	for (; *value; value++) {
		ffs_buffer_add(list, "\\", *value == ',' || *value == '\\');
		ffs_buffer_add_byte(list, (uint8_t)*value);
	}
}

static void log_to_syslog(const char *path, const char *cause)
{
	syslog(LOG_ERR, "%s: %s", path, cause);
}

static void log_to_terminal(const char *path, const char *cause)
{
	fprintf(stderr, "fastfs: %s: %s\n", path, cause);
}

static bool start_session(struct ffs_daemon *daemon, const char *point, struct ffs_error *err)
{
	const struct ffs_mount_options *options = daemon->options;
	struct ffs_buffer list = { 0 };
	ffs_buffer_add_string(&list, "-osubtype=fastfs");
	ffs_mount_option_add(&list, "fsname=", daemon->tree->source->path);
	ffs_buffer_add_bytes(&list, ffs_buffer_bytes(&options->passed));
	if (options->allow_other)
		ffs_buffer_add_string(&list, ",allow_other,default_permissions");
	if (options->read_only || daemon->tree->source->options.snapshot)
		ffs_buffer_add_string(&list, ",ro");
	char *words[] = { PACKAGE_NAME, (char *)ffs_buffer_string(&list) };
	struct fuse_args args = FUSE_ARGS_INIT(FFS_COUNT(words), words);
	struct fuse_lowlevel_ops operations = ffs_operations;
	ffs_add_drop_name_operations(&operations);
	ffs_add_drop_file_operations(&operations);
	fuse_set_log_func(keep_message);
	daemon->session = ffs_buffer_ok(&list, err)
				  ? fuse_session_new(&args, &operations, sizeof(operations), daemon)
				  : NULL;
	bool mounted = daemon->session && fuse_session_mount(daemon->session, point) == 0;
	fuse_set_log_func(NULL);
	fuse_opt_free_args(&args);
	ffs_buffer_free(&list);
	return mounted ||
	       ffs_fail(err, FFS_UNSUPPORTED, "%s: cannot mount (%s): fastfs cat and fastfs ls need no mount",
			options->point, messages_as_one_line());
}

/* The kernel forgets a name only when it runs short of memory, or is told to. */
static void evict_inodes(struct ffs_daemon *daemon)
{
	uint64_t limit = daemon->inodes.most_bytes;
	struct ffs_inode *idle[SWEEP_BATCH];
	bool connected = true;
	pthread_mutex_lock(&daemon->lock);
	daemon->inodes.tick++;
	for (size_t rounds = daemon->inodes.bucket_count / SWEEP_BATCH / 4;
	     connected && rounds && daemon->inodes.bytes > limit; rounds--) {
		size_t count = ffs_inodes_sweep(
			&daemon->inodes,
			daemon->inodes.bytes > limit + limit / 4 ? IDLE_TICKS_IF_PRESSED : IDLE_TICKS, idle,
			SWEEP_BATCH);
		pthread_mutex_unlock(&daemon->lock);
		for (size_t i = 0; i < count && connected; i++) {
			int result =
				fuse_lowlevel_notify_inval_entry(daemon->session, ffs_id_of(idle[i]->parent),
								 idle[i]->name, strlen(idle[i]->name));
			connected = !result || result == -ENOENT;
		}
		pthread_mutex_lock(&daemon->lock);
		for (size_t i = 0; i < count; i++)
			ffs_inode_release(&daemon->inodes, idle[i], 1);
	}
	pthread_mutex_unlock(&daemon->lock);
}

/* By default each of many arenas keeps up to 64 MiB that was freed, which no share of the cache counts. */
static void limit_free_memory(void)
{
	mallopt(M_ARENA_MAX, 2 * (int)ffs_core_count());
	mallopt(M_MMAP_THRESHOLD, KEPT_FREE_BYTES);
	mallopt(M_TRIM_THRESHOLD, KEPT_FREE_BYTES);
}

/* What was freed in the middle of an arena goes back once no file is in use. `peak` is since the last time.
 */
static void return_free_memory(struct ffs_daemon *daemon, uint64_t *peak)
{
	pthread_mutex_lock(&daemon->lock);
	uint64_t bytes = daemon->holding ? UINT64_MAX : daemon->inodes.bytes;
	pthread_mutex_unlock(&daemon->lock);
	bool shrunk = bytes<*peak && * peak - bytes> KEPT_FREE_BYTES;
	if (shrunk)
		malloc_trim(0);
	*peak = shrunk ? bytes : FFS_MAX(*peak, bytes);
}

struct loop {
	struct ffs_daemon *daemon;
	pthread_t main_thread;
	atomic_bool ended;
	int result;
};

static void *run_loop(void *context)
{
	struct loop *loop = context;
	struct fuse_loop_config *config = fuse_loop_cfg_create();
	if (config) {
		fuse_loop_cfg_set_max_threads(config, MAX_THREADS);
		fuse_loop_cfg_set_idle_threads(config, IDLE_THREADS);
	}
	loop->result = config ? fuse_session_loop_mt(loop->daemon->session, config) : -ENOMEM;
	fuse_loop_cfg_destroy(config);
	loop->ended = true;
	pthread_kill(loop->main_thread, SIGHUP);
	return NULL;
}

static void *only_exit(void *context)
{
	pthread_exit(context);
}

/*
 * libfuse cancels its threads at the end. For the first cancel or exit, glibc loads its unwinder, and aborts
 * if the process has run out of mappings or descriptors by then.
 */
static void load_unwinder(void)
{
	pthread_t thread;
	if (pthread_create(&thread, NULL, only_exit, NULL) == 0)
		pthread_join(thread, NULL);
}

static void only_wake(int signal)
{
	(void)signal;
}

/*
 * This thread takes the signals between its chores. Evicting an inode waits for requests under way, so
 * requests must be served for as long as it may.
 */
static bool serve(struct ffs_daemon *daemon, const sigset_t *endings, struct ffs_error *err)
{
	struct loop loop = { .daemon = daemon, .main_thread = pthread_self() };
	pthread_t thread;
	uint64_t peak = 0;
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = only_wake }, NULL);
	load_unwinder();
	int failure = pthread_create(&thread, NULL, run_loop, &loop);
	if (failure)
		return ffs_fail_system(err, failure, "cannot start a thread");
	while (sigtimedwait(endings, NULL, &(struct timespec){ .tv_nsec = TICK_NANOS }) < 0) {
		ffs_contents_expire(daemon);
		evict_inodes(daemon);
		return_free_memory(daemon, &peak);
	}
	daemon->unmounted = loop.ended;
	daemon->stopping = true;
	/* The release of a file that was just closed may still be on its way. */
	if (!daemon->unmounted)
		ffs_drop_folder_settle(daemon);
	while (!loop.ended) {
		fuse_session_exit(daemon->session);
		pthread_kill(thread, SIGUSR1);
		sigtimedwait(endings, NULL, &(struct timespec){ .tv_nsec = TICK_NANOS });
	}
	pthread_join(thread, NULL);
	/* An unmount that overtakes a request aborts the read of it. */
	return loop.result >= 0 || loop.result == -ECONNABORTED ||
	       ffs_fail_system(err, -loop.result, "the connection to the kernel failed");
}

static bool mount_and_serve(struct ffs_daemon *daemon, const char *point, struct ffs_error *err)
{
	sigset_t endings;
	sigemptyset(&endings);
	sigaddset(&endings, SIGHUP);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &endings, NULL);
	signal(SIGPIPE, SIG_IGN);
	if (!ffs_drop_folder_open(daemon, err) || !start_session(daemon, point, err)) {
		ffs_drop_folder_close(daemon);
		return false;
	}
	openlog(PACKAGE_NAME, LOG_PID, LOG_DAEMON);
	daemon->tree->on_error = daemon->options->foreground ? log_to_terminal : log_to_syslog;
	if (fuse_daemonize(daemon->options->foreground) != 0)
		ffs_error_set_system(err, errno, "cannot go into the background");
	else if (!serve(daemon, &endings, err) && !daemon->options->foreground)
		log_to_syslog(point, err->message);
	ffs_drop_folder_close(daemon);
	fuse_session_unmount(daemon->session);
	return ffs_ok(err);
}

static bool is_readable(struct ffs_source *source, struct ffs_error *err)
{
	struct ffs_commit *commit = ffs_source_commit(source, &(struct ffs_error){ 0 });
	if (!ffs_commit_supported(commit, err))
		ffs_error_prefix(err, "%s", source->path);
	ffs_commit_release(commit);
	return ffs_ok(err);
}

bool ffs_mount(struct ffs_tree *tree, const struct ffs_mount_options *options,
	       const struct ffs_ingest_options *ingest, struct ffs_error *err)
{
	char point[PATH_MAX];
	if (!is_readable(tree->source, err) ||
	    !ffs_mount_point_check(options->point, tree->source, point, err))
		return false;
	struct ffs_daemon daemon = { .tree = tree,
				     .options = options,
				     .ingest = ingest,
				     .lock = PTHREAD_MUTEX_INITIALIZER,
				     .prepared = PTHREAD_COND_INITIALIZER };
	limit_free_memory();
	uint64_t cache = tree->options.cache;
	tree->options.cache -= cache / SPANS_SHARE + cache / INODES_SHARE;
	clock_gettime(CLOCK_REALTIME, &daemon.started);
	ffs_spans_init(&daemon.spans, cache / SPANS_SHARE);
	ffs_permissions_init(&daemon.permissions,
			     options->allow_other && !options->allow_group ? tree->source : NULL);
	if (options->allow_group)
		daemon.permissions.owner = (struct ffs_owner){ getuid(), options->group, 0550 };
	if (ffs_inodes_init(&daemon.inodes,
			    (struct ffs_contents_kind){ ffs_contents_weight, ffs_contents_free },
			    cache / INODES_SHARE, err))
		mount_and_serve(&daemon, point, err);
	if (daemon.session)
		fuse_session_destroy(daemon.session);
	ffs_close_open_folders(&daemon);
	ffs_spans_free(&daemon.spans);
	ffs_inodes_free(&daemon.inodes);
	return ffs_ok(err);
}
