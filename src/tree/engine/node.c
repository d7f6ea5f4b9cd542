/* Following a path through the folders of the tree, and listing them. */
#include <errno.h>
#include <stdlib.h>

#include "index/read/shelf.h"
#include "search/parse/query.h"
#include "tree/files/files.h"

bool ffs_always(const struct ffs_node *node)
{
	(void)node;
	return true;
}

bool ffs_take_spelling(struct ffs_node *node, struct ffs_bytes *name)
{
	static const char *const extensions[] = {
		[FFS_CSV] = ".csv", [FFS_TSV] = ".tsv", [FFS_JSONL] = ".jsonl"
	};
	for (enum ffs_spelling spelling = FFS_CSV; spelling <= FFS_JSONL; spelling++) {
		if (ffs_bytes_end_with(*name, ffs_bytes_of(extensions[spelling]))) {
			name->len -= strlen(extensions[spelling]);
			node->spelling = spelling;
			return true;
		}
	}
	return false;
}

static bool is_table(const struct ffs_entry *entry)
{
	return entry->file && entry->file->form == FFS_TABLE;
}

static bool enter_entry(struct ffs_node *node, struct ffs_bytes name)
{
	struct ffs_bytes stem = name;
	bool spelled = ffs_take_spelling(node, &stem);
	for (const struct ffs_entry *entry = node->folder->entries; entry && entry->name; entry++) {
		if ((is_table(entry) && !spelled) ||
		    !ffs_bytes_equal(is_table(entry) ? stem : name, ffs_bytes_of(entry->name)) ||
		    (entry->exists && !entry->exists(node)))
			continue;
		node->folder = entry->folder;
		node->file = entry->file;
		node->unread |= entry->unread;
		if (entry->file && entry->file->form == FFS_TABBED)
			node->spelling = FFS_TSV;
		return true;
	}
	return false;
}

/* Moves into a child. */
static bool node_enter(struct ffs_node *node, struct ffs_bytes name, struct ffs_error *err)
{
	const struct ffs_folder *folder = node->folder;
	if (!folder)
		return ffs_fail_system(err, ENOTDIR, "%.*s", (int)name.len, (const char *)name.data);
	if (enter_entry(node, name) || (folder->find && folder->find(node, name, err)))
		return ffs_buffer_ok(&node->key, err);
	return ffs_fail(err, FFS_NOT_FOUND, "no such file or folder: %.*s", (int)name.len,
			(const char *)name.data);
}

static bool follow_path(struct ffs_node *node, const char *path, struct ffs_error *err)
{
	while (*(path += strspn(path, "/"))) {
		struct ffs_bytes name = ffs_bytes_at(path, strcspn(path, "/"));
		if (!ffs_bytes_equal(name, ffs_bytes_of(".")) && !node_enter(node, name, err))
			return false;
		path += name.len;
	}
	return true;
}

bool ffs_node_open_in(struct ffs_node *node, struct ffs_tree *tree, struct ffs_commit *commit,
		      const char *path, struct ffs_error *err)
{
	*node = (struct ffs_node){ .tree = tree,
				   .searcher = &ffs_commit_retain(commit)->all,
				   .path = strdup(path),
				   .folder = &ffs_root_folder };
	if (!node->path)
		return ffs_fail_nomem(err);
	if (!commit->shelf)
		return follow_path(node, path, err);
	node->hold = ffs_alloc(1, sizeof(*node->hold), err);
	if (!node->hold)
		return false;
	*node->hold = (struct ffs_hold){ commit, .opens_ahead = true };
	struct ffs_hold *before = ffs_hold_use(node->hold);
	bool found = follow_path(node, path, err);
	ffs_hold_use(before);
	return found;
}

bool ffs_node_open(struct ffs_node *node, struct ffs_tree *tree, const char *path, struct ffs_error *err)
{
	struct ffs_commit *commit = ffs_tree_commit(tree);
	bool found = ffs_node_open_in(node, tree, commit, path, err);
	ffs_commit_release(commit);
	return found;
}

void ffs_node_free(struct ffs_node *node)
{
	ffs_query_free(node->query);
	ffs_named_free(node->named);
	if (node->hold)
		ffs_hold_end(node->hold);
	free(node->hold);
	if (node->searcher)
		ffs_commit_release(node->searcher->commit);
	ffs_buffer_free(&node->key);
	free(node->path);
	*node = (struct ffs_node){ 0 };
}

bool ffs_listing_next(struct ffs_listing *listing, struct ffs_error *err)
{
	const struct ffs_folder *folder = listing->node->folder;
	listing->name.len = 0;
	while (folder->entries && folder->entries[listing->fixed].name) {
		const struct ffs_entry *entry = &folder->entries[listing->fixed++];
		if (entry->unlisted || (entry->exists && !entry->exists(listing->node)))
			continue;
		ffs_buffer_add_string(&listing->name, entry->name);
		ffs_buffer_add_string(&listing->name, is_table(entry) ? ".csv" : "");
		listing->is_folder = entry->folder != NULL;
		return ffs_buffer_ok(&listing->name, err);
	}
	listing->is_folder = true;
	struct ffs_hold *before = ffs_hold_use(listing->node->hold);
	bool ok = !folder->list || folder->list(listing, err);
	ffs_hold_use(before);
	if (!ok)
		return false;
	listing->index += listing->name.len > 0;
	return ffs_buffer_ok(&listing->name, err);
}

void ffs_listing_free(struct ffs_listing *listing)
{
	if (listing->state)
		listing->node->folder->end_list(listing->state);
	ffs_buffer_free(&listing->name);
}

bool ffs_list_names(struct ffs_listing *listing,
		    struct ffs_name_list *(*start)(const struct ffs_searcher *searcher,
						   struct ffs_error *err),
		    struct ffs_error *err)
{
	if (!listing->state)
		listing->state = start(listing->node->searcher, err);
	return listing->state && ffs_name_list_next(listing->state, &listing->name, err);
}

void ffs_end_names(void *list)
{
	ffs_name_list_free(list);
}
