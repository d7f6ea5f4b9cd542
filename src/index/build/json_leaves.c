/* Walks a JSON value without recursion, keeping the path of each leaf. */
#include "index/build/json_leaves.h"

#include "format/terms/term_key.h"

void ffs_json_leaves_start(struct ffs_json_leaves *leaves, const struct ffs_field *field,
			   const struct ffs_item *value)
{
	leaves->next = value;
	leaves->expand_dots = field->expand_dots;
	leaves->levels[0] = (struct ffs_json_level){ .left = 1 };
	leaves->open = 1;
}

static void extend_path(struct ffs_json_leaves *leaves, struct ffs_bytes key)
{
	size_t at = leaves->path.len;
	ffs_buffer_add_byte(&leaves->path, FFS_PATH_SEPARATOR);
	ffs_buffer_add_bytes(&leaves->path, key);
	for (; leaves->expand_dots && at < leaves->path.len; at++)
		if (leaves->path.data[at] == '.')
			leaves->path.data[at] = FFS_PATH_SEPARATOR;
}

const struct ffs_value *ffs_json_leaves_next(struct ffs_json_leaves *leaves)
{
	while (leaves->open) {
		struct ffs_json_level *level = &leaves->levels[leaves->open - 1];
		if (!level->left--) {
			leaves->open--;
			continue;
		}
		const struct ffs_item *item = leaves->next++;
		bool hidden = level->hidden, object = item->value.type == FFS_OBJECT;
		leaves->path.len = level->path_len;
		leaves->depth = level->depth;
		if (level->object) {
			hidden |= item->key.len && memchr(item->key.data, FFS_PATH_END, item->key.len);
			extend_path(leaves, item->key);
		}
		if (object || item->value.type == FFS_ARRAY)
			leaves->levels[leaves->open++] = (struct ffs_json_level){
				.left = item->value.code,
				.path_len = leaves->path.len,
				.depth = level->depth + (object || level->depth),
				.object = object,
				.hidden = hidden,
			};
		else if (!hidden && item->value.type != FFS_NULL)
			return &item->value;
	}
	return NULL;
}
