/* Finds, sizes and holds the version of a file's text that a request means. */
#include "fuse/contents.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/threads.h"

#define HOLD_MS 2000
/* Any signal interrupts, and few programs try a stat again. So work that is nearly instant is left to end. */
#define UNINTERRUPTED_MS 300
#define WAIT_NANOS 50000000

uint64_t ffs_contents_weight(const struct ffs_contents *contents)
{
	return sizeof(*contents) + (contents->is_whole ? contents->size : 0) +
	       (contents->layout ? (contents->layout->count + 1) * sizeof(struct ffs_span) : 0);
}

void ffs_contents_free(struct ffs_contents *contents)
{
	if (!contents)
		return;
	ffs_text_close(contents->text);
	ffs_commit_release(contents->commit);
	ffs_buffer_free(&contents->retrying);
	free(contents->layout ? (void *)contents->layout : contents->whole);
	free(contents);
}

static pid_t *find_retrying(const struct ffs_contents *contents, pid_t pid)
{
	for (size_t i = 0; i < FFS_ITEM_COUNT(&contents->retrying, pid_t); i++)
		if (FFS_ITEMS(&contents->retrying, pid_t)[i] == pid)
			return &FFS_ITEMS(&contents->retrying, pid_t)[i];
	return NULL;
}

static struct ffs_inode *find_version(fuse_req_t request, struct ffs_inode *parent, const char *name,
				      uint64_t version)
{
	struct ffs_daemon *daemon = fuse_req_userdata(request);
	struct ffs_inode *found = NULL;
	for (struct ffs_inode *inode = NULL;
	     (inode = ffs_inode_find(&daemon->inodes, parent, name, inode));) {
		if (inode->contents && find_retrying(inode->contents, fuse_req_ctx(request)->pid))
			return inode;
		if (inode->contents && inode->contents->version == version)
			found = inode;
	}
	return found;
}

static void hold(struct ffs_daemon *daemon, struct ffs_inode *inode, struct ffs_commit *commit)
{
	struct ffs_contents *contents = inode->contents;
	contents->used_at = ffs_now_ms();
	if (contents->is_whole || contents->commit || commit->generation != contents->version)
		return;
	contents->commit = ffs_commit_retain(commit);
	contents->next_holding = daemon->holding;
	daemon->holding = inode;
	inode->references++;
}

static bool collect(void *whole, struct ffs_bytes bytes, struct ffs_error *err)
{
	ffs_buffer_add_bytes(whole, bytes);
	return ffs_buffer_ok(whole, err);
}

/* Takes over the node. */
static bool print_whole(struct ffs_node *node, struct ffs_contents *contents, struct ffs_error *err)
{
	struct ffs_buffer whole = { 0 };
	struct ffs_text *text = ffs_text_open(node, NULL, err);
	if (text && ffs_text_stream(text, (struct ffs_outlet){ collect, &whole }, err))
		contents->whole = ffs_alloc(whole.len, 1, err);
	if (contents->whole && whole.len)
		memcpy(contents->whole, whole.data, whole.len);
	contents->size = whole.len;
	contents->sized = contents->is_whole = true;
	ffs_buffer_free(&whole);
	ffs_text_close(text);
	return contents->whole != NULL;
}

static struct ffs_contents *new_contents(struct ffs_node *node, struct ffs_error *err)
{
	const struct ffs_file *file = node->file;
	struct ffs_contents *contents = ffs_alloc(1, sizeof(*contents), err);
	if (!contents)
		return NULL;
	contents->version = node->searcher->commit->generation;
	contents->time = node->searcher->commit->time;
	if ((file->changing || (file->is_small && file->is_small(node))) &&
	    !print_whole(node, contents, err)) {
		ffs_contents_free(contents);
		return NULL;
	}
	if (file->changing) {
		contents->version = XXH3_64bits(contents->whole, contents->size);
		clock_gettime(CLOCK_REALTIME, &contents->time);
	}
	return contents;
}

struct ffs_inode *ffs_contents_look_up(fuse_req_t request, struct ffs_inode *parent, const char *name,
				       struct ffs_node *node, bool *sized, struct ffs_error *err)
{
	struct ffs_daemon *daemon = fuse_req_userdata(request);
	struct ffs_commit *commit = ffs_commit_retain(node->searcher->commit);
	struct ffs_contents *fresh = NULL;
	pthread_mutex_lock(&daemon->lock);
	struct ffs_inode *inode =
		node->file->changing ? NULL : find_version(request, parent, name, commit->generation);
	if (!inode) {
		pthread_mutex_unlock(&daemon->lock);
		fresh = new_contents(node, err);
		pthread_mutex_lock(&daemon->lock);
		inode = fresh ? find_version(request, parent, name, fresh->version) : NULL;
	}
	if (!inode && fresh && (inode = ffs_inode_add(&daemon->inodes, parent, name, fresh, err)))
		fresh = NULL;
	if (inode) {
		inode->references++;
		inode->used_at = parent->used_at = daemon->inodes.tick;
		*sized = inode->contents->sized;
		hold(daemon, inode, commit);
	}
	pthread_mutex_unlock(&daemon->lock);
	ffs_contents_free(fresh);
	ffs_commit_release(commit);
	ffs_node_free(node);
	return inode;
}

bool ffs_contents_use(struct ffs_daemon *daemon, struct ffs_inode *inode, struct ffs_error *err)
{
	struct ffs_contents *contents = inode->contents;
	struct ffs_commit *latest = NULL;
	pthread_mutex_lock(&daemon->lock);
	if (!contents->is_whole && !contents->commit) {
		pthread_mutex_unlock(&daemon->lock);
		latest = ffs_tree_commit(daemon->tree);
		pthread_mutex_lock(&daemon->lock);
		hold(daemon, inode, latest);
	}
	bool usable = contents->is_whole || contents->commit;
	contents->users += usable;
	inode->references += usable;
	pthread_mutex_unlock(&daemon->lock);
	ffs_commit_release(latest);
	return usable || ffs_fail_system(err, ESTALE, "its commit is gone");
}

void ffs_contents_leave(struct ffs_daemon *daemon, struct ffs_inode *inode, bool finished)
{
	struct ffs_contents *contents = inode->contents;
	struct ffs_text *text = NULL;
	pthread_mutex_lock(&daemon->lock);
	contents->used_at = ffs_now_ms();
	assert(contents->users);
	if (!--contents->users && finished) {
		text = contents->text;
		contents->text = NULL;
	}
	ffs_inode_release(&daemon->inodes, inode, 1);
	pthread_mutex_unlock(&daemon->lock);
	ffs_text_close(text);
}

struct waiter {
	fuse_req_t request;
	uint64_t since;
	bool interruptible;
};

static bool has_given_up(void *context)
{
	const struct waiter *waiter = context;
	const struct ffs_daemon *daemon = fuse_req_userdata(waiter->request);
	return daemon->stopping ||
	       (waiter->interruptible && ffs_now_ms() - waiter->since > UNINTERRUPTED_MS &&
		fuse_req_interrupted(waiter->request));
}

static struct ffs_text *open_text(struct ffs_daemon *daemon, const struct ffs_inode *inode,
				  const struct ffs_cancel *cancel, struct ffs_error *err)
{
	struct ffs_buffer path = { 0 };
	struct ffs_node node = { 0 };
	const char *name = ffs_inode_path(inode, NULL, &path);
	struct ffs_text *text =
		ffs_buffer_ok(&path, err) &&
				ffs_node_open_in(&node, daemon->tree, inode->contents->commit, name, err)
			? ffs_text_open(&node, cancel, err)
			: NULL;
	ffs_node_free(&node);
	ffs_buffer_free(&path);
	return text;
}

/* With the lock held, which it lets go of while it works. */
static void prepare(struct ffs_daemon *daemon, struct ffs_inode *inode, const struct ffs_cancel *cancel,
		    struct ffs_error *err)
{
	struct ffs_contents *contents = inode->contents;
	contents->preparing = true;
	pthread_mutex_unlock(&daemon->lock);
	struct ffs_text *text = contents->text ? contents->text : open_text(daemon, inode, cancel, err);
	struct ffs_layout *layout = text && !contents->sized ? ffs_text_measure(text, cancel, err) : NULL;
	pthread_mutex_lock(&daemon->lock);
	if (!contents->text)
		contents->text = text;
	if (layout) {
		daemon->inodes.bytes -= ffs_contents_weight(contents);
		contents->layout = layout;
		contents->size = layout->size;
		contents->sized = true;
		contents->whole = layout->whole;
		contents->is_whole = layout->whole != NULL;
		daemon->inodes.bytes += ffs_contents_weight(contents);
	}
	contents->preparing = false;
	pthread_cond_broadcast(&daemon->prepared);
}

bool ffs_contents_prepare(fuse_req_t request, struct ffs_inode *inode, bool for_reading,
			  struct ffs_error *err)
{
	struct ffs_daemon *daemon = fuse_req_userdata(request);
	const struct ffs_contents *contents = inode->contents;
	const struct ffs_cancel cancel = { has_given_up,
					   &(struct waiter){ request, ffs_now_ms(), !for_reading } };
	pthread_mutex_lock(&daemon->lock);
	while (!contents->is_whole && (!contents->sized || (for_reading && !contents->text)) && ffs_ok(err) &&
	       ffs_may_continue(&cancel, err)) {
		if (!contents->preparing) {
			prepare(daemon, inode, &cancel, err);
			continue;
		}
		struct timespec until;
		clock_gettime(CLOCK_REALTIME, &until);
		until.tv_nsec += WAIT_NANOS;
		until.tv_sec += until.tv_nsec / 1000000000;
		until.tv_nsec %= 1000000000;
		pthread_cond_timedwait(&daemon->prepared, &daemon->lock, &until);
	}
	pthread_mutex_unlock(&daemon->lock);
	return ffs_ok(err);
}

bool ffs_contents_must_retry(fuse_req_t request, struct ffs_inode *inode, bool unsized)
{
	struct ffs_daemon *daemon = fuse_req_userdata(request);
	struct ffs_buffer *retrying = &inode->contents->retrying;
	pid_t pid = fuse_req_ctx(request)->pid;
	pthread_mutex_lock(&daemon->lock);
	pid_t *known = find_retrying(inode->contents, pid);
	/* Callers in another namespace all have the id 0. */
	bool retry = unsized && (!known || !pid);
	if (retry) {
		ffs_buffer_add(retrying, &pid, sizeof(pid));
	} else if (known) {
		retrying->len -= sizeof(pid);
		*known = FFS_ITEMS(retrying, pid_t)[FFS_ITEM_COUNT(retrying, pid_t)];
	}
	pthread_mutex_unlock(&daemon->lock);
	return retry;
}

struct expired {
	struct ffs_text *text;
	struct ffs_commit *commit;
};

void ffs_contents_expire(struct ffs_daemon *daemon)
{
	struct ffs_buffer list = { 0 };
	pthread_mutex_lock(&daemon->lock);
	uint64_t now = ffs_now_ms();
	for (struct ffs_inode **link = &daemon->holding, *inode;
	     (inode = *link) && ffs_buffer_reserve(&list, sizeof(struct expired));) {
		struct ffs_contents *contents = inode->contents;
		if (contents->users || now - contents->used_at < HOLD_MS) {
			link = &contents->next_holding;
			continue;
		}
		*link = contents->next_holding;
		ffs_buffer_add(&list, &(struct expired){ contents->text, contents->commit },
			       sizeof(struct expired));
		contents->text = NULL;
		contents->commit = NULL;
		ffs_buffer_free(&contents->retrying);
		ffs_inode_release(&daemon->inodes, inode, 1);
	}
	pthread_mutex_unlock(&daemon->lock);
	/* Unmapping a deleted file frees its blocks, which is too slow to do under the lock. */
	for (size_t i = 0; i < FFS_ITEM_COUNT(&list, struct expired); i++) {
		/* NOLINTNEXTLINE(*NullDereference): a list with items has an address */
		ffs_text_close(FFS_ITEMS(&list, struct expired)[i].text);
		ffs_commit_release(FFS_ITEMS(&list, struct expired)[i].commit);
	}
	ffs_buffer_free(&list);
}
