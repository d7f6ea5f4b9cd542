/* What all readers of a tree share: the count of cached memory, and the file `errors`. */
#include "tree/engine/tree.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/printable.h"
#include "codec/text/date.h"
#include "codec/text/decimal.h"
#include "tree/files/files.h"

void ffs_tree_init(struct ffs_tree *tree, struct ffs_source *source, const struct ffs_tree_options *options)
{
	*tree = (struct ffs_tree){ .source = source, .options = *options };
	pthread_mutex_init(&tree->errors_lock, NULL);
}

void ffs_tree_end(struct ffs_tree *tree)
{
	for (size_t i = 0; i < FFS_ERRORS_KEPT; i++)
		free(tree->errors[i]);
	pthread_mutex_destroy(&tree->errors_lock);
}

bool ffs_cache_charge(struct ffs_tree *tree, uint64_t bytes)
{
	for (uint_fast64_t used = tree->cache_used; bytes <= tree->options.cache - used;)
		if (atomic_compare_exchange_weak(&tree->cache_used, &used, used + bytes))
			return true;
	return false;
}

void ffs_cache_refund(struct ffs_tree *tree, uint64_t bytes)
{
	assert(bytes <= tree->cache_used);
	tree->cache_used -= bytes;
}

/* With the lock held. The kernel tries a failed read again, and each open gives the same warning. */
static bool is_repeated(const struct ffs_tree *tree, const char *line, bool warning)
{
	const char *last = tree->errors[(tree->error_count + FFS_ERRORS_KEPT - 1) % FFS_ERRORS_KEPT];
	for (size_t i = 0; warning && i < FFS_ERRORS_KEPT && tree->errors[i]; i++)
		if (strcmp(strchr(tree->errors[i], '\t'), strchr(line, '\t')) == 0)
			return true;
	return last && strcmp(last, line) == 0;
}

static void add_line(struct ffs_tree *tree, const char *path, const char *cause, bool warning)
{
	char now[FFS_PRINT_ROOM], safe_path[1024], *line;
	*ffs_print_date((uint8_t *)now, time(NULL) * FFS_NANOS_PER_SECOND) = '\0';
	ffs_printable(ffs_bytes_of(path), safe_path, sizeof(safe_path));
	bool repeated = false;
	if (asprintf(&line, "%s\t%s\t%s\n", now, safe_path, cause) >= 0) {
		pthread_mutex_lock(&tree->errors_lock);
		repeated = is_repeated(tree, line, warning);
		if (!repeated) {
			char **slot = &tree->errors[tree->error_count++ % FFS_ERRORS_KEPT], *oldest = *slot;
			*slot = line;
			line = oldest;
		}
		pthread_mutex_unlock(&tree->errors_lock);
		free(line);
	}
	if (!repeated && warning && tree->on_warning)
		tree->on_warning(safe_path, cause);
	else if (!repeated && tree->on_error)
		tree->on_error(safe_path, cause);
}

void ffs_tree_report(struct ffs_tree *tree, const char *path, const struct ffs_error *err)
{
	if (!ffs_ok(err) && err->status != FFS_NOT_FOUND && err->status != FFS_INTERRUPTED)
		add_line(tree, path, err->message, false);
}

void ffs_node_report_missing(const struct ffs_node *node, const struct ffs_error *err)
{
	add_line(node->tree, node->path + strspn(node->path, "/"), err->message, false);
}

void ffs_node_warn(const struct ffs_node *node, const char *format, ...)
{
	char text[1024];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	struct ffs_error warning = { 0 };
	ffs_error_set(&warning, FFS_INVALID, "warning: %s", text);
	add_line(node->tree, node->path + strspn(node->path, "/"), warning.message, true);
}

struct ffs_commit *ffs_tree_commit(struct ffs_tree *tree)
{
	struct ffs_error news;
	ffs_error_clear(&news);
	struct ffs_commit *commit = ffs_source_commit(tree->source, &news);
	ffs_tree_report(tree, "meta.json", &news);
	return commit;
}

static void produce_errors(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	(void)mark;
	struct ffs_tree *tree = text->node.tree;
	pthread_mutex_lock(&tree->errors_lock);
	for (size_t i = 0; i < FFS_ERRORS_KEPT; i++) {
		const char *line = tree->errors[(tree->error_count + i) % FFS_ERRORS_KEPT];
		if (line)
			ffs_buffer_add_string(out->text, line);
	}
	pthread_mutex_unlock(&tree->errors_lock);
}

const struct ffs_file ffs_errors_file = { .changing = true, .produce = produce_errors };
