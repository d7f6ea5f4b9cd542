#include "walk.h"

#include <limits.h>
#include <stdarg.h>

#include "../../unit/check.h"
#include "index/check/check.h"
#include "tree/engine/text.h"

/* A few bytes can declare billions of equal values. Reading those is slow, and no fault. */
#define MOST_VALUES (1U << 18)
#define MOST_TEXT (1U << 20)
#define MOST_LISTED 300

struct walk {
	struct ffs_tree *tree;
	bool sound;
	uint64_t choice;
	struct ffs_check_report report;
};

static void judge(const struct walk *walk, const char *path, const struct ffs_error *err)
{
	if (err->status == FFS_NOMEM ||
	    (err->status == FFS_CORRUPT && (walk->sound || !strstr(err->message, ": offset ")))) {
		fprintf(stderr, "%s, in a %s source: %s\n", path, walk->sound ? "sound" : "damaged",
			err->message);
		abort();
	}
}

static bool collect(void *context, struct ffs_bytes bytes, struct ffs_error *err)
{
	struct ffs_buffer *text = context;
	ffs_buffer_add_bytes(text, bytes);
	return text->len < MOST_TEXT || ffs_fail(err, FFS_INTERRUPTED, "enough");
}

static void read_file(const struct walk *walk, const char *path, struct ffs_node *node, struct ffs_error *err)
{
	struct ffs_buffer whole = { 0 }, span = { 0 };
	struct ffs_text *text = ffs_text_open(node, NULL, err);
	bool streamed = text && ffs_text_stream(text, (struct ffs_outlet){ collect, &whole }, err);
	judge(walk, path, err);
	struct ffs_error sizing = { 0 };
	struct ffs_layout *layout =
		text && err->status != FFS_INTERRUPTED ? ffs_text_measure(text, NULL, &sizing) : NULL;
	CHECK(!streamed || !walk->sound || (layout && layout->size == whole.len));
	for (size_t i = 0; layout && i < layout->count && ffs_text_render(text, layout, i, &span, &sizing);
	     i++)
		CHECK(!streamed ||
		      ffs_bytes_start_with(ffs_bytes_after(ffs_buffer_bytes(&whole),
							   FFS_MIN(layout->spans[i].offset, whole.len)),
					   ffs_buffer_bytes(&span)));
	judge(walk, path, &sizing);
	free(layout);
	ffs_text_close(text);
	ffs_buffer_free(&whole);
	ffs_buffer_free(&span);
}

/* Appends each name with its NUL, and returns their number. */
static size_t list_folder(const struct ffs_node *node, struct ffs_buffer *names, struct ffs_error *err)
{
	struct ffs_listing listing = { .node = node };
	size_t count = 0;
	for (; count < MOST_LISTED && ffs_listing_next(&listing, err) && listing.name.len; count++) {
		const char *name = ffs_buffer_string(&listing.name);
		CHECK(strlen(name) == listing.name.len && listing.name.len <= NAME_MAX &&
		      !strpbrk(name, "/\n") && name[0] != '.');
		ffs_buffer_add(names, name, listing.name.len + 1);
	}
	ffs_listing_free(&listing);
	return count;
}

/* Reads a file, or lists a folder into `names`. */
static size_t open_path(const struct walk *walk, const char *path, bool listed, struct ffs_buffer *names)
{
	struct ffs_error err = { 0 };
	struct ffs_node node;
	size_t count = 0;
	if (!ffs_node_open(&node, walk->tree, path, &err))
		CHECK(!listed || !walk->sound || err.status != FFS_NOT_FOUND);
	else if (node.folder)
		count = list_folder(&node, names, &err);
	else
		read_file(walk, path, &node, &err);
	judge(walk, path, &err);
	ffs_node_free(&node);
	return count;
}

void walk_sound_path(struct ffs_tree *tree, const char *path)
{
	struct ffs_buffer names = { 0 };
	open_path(&(struct walk){ .tree = tree, .sound = true }, path, false, &names);
	ffs_buffer_free(&names);
}

static void FFS_PRINTF(3) visit(struct walk *walk, bool listed, const char *format, ...);

/* What answers by name, made from the names of a column or a term that is there. */
static void visit_unlisted(struct walk *walk, const char *path)
{
	char first[NAME_MAX + 1], second[NAME_MAX + 1];
	int end = 0;
	if (sscanf(path, "fast/%255[^/]%n", first, &end) == 1 && !path[end]) {
		visit(walk, false, "%s/values.gv64", path);
		visit(walk, false, "select/%s.csv", first);
		visit(walk, false, "search/%s:* %s:[1 TO *]/hits.csv", first, first);
	} else if (sscanf(path, "idx/%255[^/]/%255[^/]%n", first, second, &end) == 2 && !path[end]) {
		visit(walk, false, "%s/postings.gv32", path);
		visit(walk, false, "search/%s:%s/top3.csv", first, second);
		visit(walk, false, "search/+%s:%s +%s:[* TO %s]/count", first, second, first, second);
		visit(walk, false, "search/%s:\"%s %s\"~2 %s:%s/top3.csv", first, second, second, first,
		      second);
	}
}

/* Reading is slow beside checking, so it goes to one column or field, and to those that check finds damaged.
 */
static bool is_worth_a_visit(const struct walk *walk, const char *path, const char *name, size_t index,
			     size_t count)
{
	bool fields = strcmp(path, "fast") == 0 || strcmp(path, "idx") == 0 || strcmp(path, "fields") == 0;
	bool terms = strncmp(path, "idx/", 4) == 0 && !strchr(path + 4, '/');
	char mention[NAME_MAX + 16];
	snprintf(mention, sizeof(mention), "field \"%.*s", (int)strcspn(name, "."), name);
	for (size_t i = 0; fields && i < walk->report.finding_count; i++)
		if (strstr(walk->report.findings[i], mention) &&
		    (index + walk->choice) % (count / 16 + 1) == 0)
			return true;
	return !(fields || terms) || (walk->choice >> 8) % count == index;
}

static void visit(struct walk *walk, bool listed, const char *format, ...)
{
	static const char *const spellings[] = { "csv", "csv", "tsv", "jsonl" };
	char path[PATH_MAX];
	va_list args;
	va_start(args, format);
	int len = vsnprintf(path, sizeof(path) - 2, format, args);
	va_end(args);
	struct ffs_buffer names = { 0 };
	size_t count = open_path(walk, path, listed, &names);
	if (!count && ffs_bytes_end_with(ffs_bytes_of(path), ffs_bytes_of(".csv")) && walk->choice % 4 > 1) {
		memcpy(path + len - 3, spellings[walk->choice % 4], strlen(spellings[walk->choice % 4]) + 1);
		open_path(walk, path, false, &names);
	}
	visit_unlisted(walk, path);
	const char *name = (const char *)names.data;
	for (size_t i = 0; i < count; i++, name += strlen(name) + 1)
		if (is_worth_a_visit(walk, path, name, i, count))
			visit(walk, true, "%s/%s", path, name);
	ffs_buffer_free(&names);
}

static bool has_too_long_column(const struct ffs_columnar *columnar)
{
	struct ffs_error err = { 0 };
	struct ffs_column_walk walk = { .columnar = columnar };
	bool found = false;
	for (ffs_column_walk_seek_index(&walk, 0, &err); !found && ffs_column_walk_valid(&walk);
	     ffs_column_walk_next(&walk, &err)) {
		struct ffs_column column;
		found = ffs_column_open(walk.entry.bytes, walk.entry.type, columnar->rows, columnar->version,
					&column, &(struct ffs_error){ 0 }) &&
			column.values.count > MOST_VALUES;
		ffs_column_free(&column);
	}
	ffs_column_walk_free(&walk);
	return found;
}

static bool declares_too_much(const struct ffs_searcher *searcher)
{
	for (size_t i = 0; i < searcher->count; i++) {
		const struct ffs_columnar *columnar =
			ffs_segment_columnar(searcher->readers[i].segment, &(struct ffs_error){ 0 });
		if (columnar && has_too_long_column(columnar))
			return true;
	}
	return searcher->docs > MOST_VALUES;
}

void walk_source(struct ffs_source *source, enum walk_part parts, uint64_t choice)
{
	static const struct {
		enum walk_part parts;
		const char *path;
	} starts[] = {
		{ WALK_ALL, "space.csv" },   { WALK_LISTS, "info" },   { WALK_LISTS, "segments.csv" },
		{ WALK_LISTS, "files.csv" }, { WALK_COLUMNS, "fast" }, { WALK_LISTS, "store/export.jsonl" },
		{ WALK_TERMS, "idx" },       { WALK_TERMS, "fields" }, { WALK_STORE, "store" },
	};
	const struct ffs_searcher *searcher = &source->commit->all;
	if (declares_too_much(searcher))
		return;
	struct ffs_tree tree;
	ffs_tree_init(&tree, source,
		      &(struct ffs_tree_options){ .pad = choice & 4,
						  .deleted = choice & 8,
						  .spreadsheet = choice & 16,
						  .threads = 1,
						  .cache = choice % 11 ? FFS_DEFAULT_CACHE : 0 });
	struct walk walk = { .tree = &tree, .choice = choice };
	CHECK(ffs_check(source, source->commit, &(struct ffs_check_options){ .threads = 1 }, &walk.report,
			&(struct ffs_error){ 0 }));
	walk.sound = !walk.report.bad_files;
	for (size_t i = 0; i < FFS_COUNT(starts); i++)
		if (starts[i].parts & (parts | (choice % 5 ? 0 : WALK_LISTS)))
			visit(&walk, false, "%s", starts[i].path);
	if (searcher->docs && (parts == WALK_STORE || choice % 3 == 0)) {
		visit(&walk, false, "doc/%ju", (uintmax_t)((choice >> 8) % searcher->docs));
		visit(&walk, false, "segments/%s/deleted.csv",
		      searcher->readers[(choice >> 8) % searcher->count].segment->info.id);
	}
	ffs_check_report_free(&walk.report);
	ffs_tree_end(&tree);
}
