/* orphans/<id>/: a segment whose files are in the index's folder, though the commit does not name it. */
#include <stdlib.h>

#include "index/source/inventory.h"
#include "tree/files/files.h"

/* An orphan is a commit of its own, which no meta.json describes. */
bool ffs_is_orphan(const struct ffs_node *node)
{
	const struct ffs_commit *commit = node->searcher->commit;
	return node->tree->source->kind == FFS_SOURCE_INDEX && commit->all.count && !commit->meta_text.len;
}

bool ffs_may_have_orphans(const struct ffs_node *node)
{
	const struct ffs_source *source = node->tree->source;
	return ffs_is_whole_index(node) && source->kind == FFS_SOURCE_INDEX && source->dir >= 0;
}

static bool is_live(const struct ffs_searcher *searcher, struct ffs_bytes id)
{
	for (size_t i = 0; i < searcher->count; i++)
		if (ffs_bytes_equal(id, ffs_bytes_of(searcher->readers[i].segment->info.id)))
			return true;
	return false;
}

static bool find_orphan(struct ffs_node *node, struct ffs_bytes name, struct ffs_error *err)
{
	struct ffs_commit *commit = node->searcher->commit;
	/* A mount opens a file again in the commit where it found it. */
	if (is_live(node->searcher, name) != ffs_is_orphan(node))
		return false;
	if (!ffs_is_orphan(node)) {
		struct ffs_commit *orphan = ffs_open_orphan(node->tree->source, commit, name, err);
		if (!orphan)
			return false;
		ffs_commit_release(commit);
		commit = orphan;
	}
	node->searcher = &commit->single->searcher;
	node->folder = &ffs_root_folder;
	return true;
}

struct orphan_list {
	struct ffs_inventory inventory;
	size_t next;
};

static void end_orphans(void *state)
{
	ffs_inventory_free(&((struct orphan_list *)state)->inventory);
	free(state);
}

static struct ffs_bytes id_of(const char *file)
{
	size_t len = strspn(file, "0123456789abcdef");
	return ffs_bytes_at(file, len == FFS_SEGMENT_ID_LEN && file[len] == '.' ? len : 0);
}

static bool list_orphans(struct ffs_listing *listing, struct ffs_error *err)
{
	const struct ffs_node *node = listing->node;
	struct orphan_list *list = listing->state;
	if (!list) {
		list = listing->state = ffs_alloc(1, sizeof(*list), err);
		if (!list || !ffs_inventory_take(node->tree->source, node->searcher, &list->inventory, err))
			return false;
	}
	const struct ffs_inventory_file *files = list->inventory.files;
	while (list->next < list->inventory.count && !listing->name.len) {
		struct ffs_bytes id = id_of(files[list->next].name);
		bool orphaned = true;
		for (;
		     list->next < list->inventory.count && ffs_bytes_equal(id_of(files[list->next].name), id);
		     list->next++)
			orphaned &= files[list->next].state == FFS_FILE_ORPHAN;
		if (orphaned)
			ffs_buffer_add_bytes(&listing->name, id);
	}
	return true;
}

const struct ffs_folder ffs_orphans_folder = { .find = find_orphan,
					       .list = list_orphans,
					       .end_list = end_orphans };
