/* fastfs diff: compares the schemas and the exports of two sources, with the exit codes of diff(1). */
#include <errno.h>
#include <stdio.h>

#include "base/printable.h"
#include "cli/verb.h"
#include "index/cure/diff.h"
#include "tree/engine/text.h"

enum { SAME, DIFFERENT, TROUBLE };

struct diff_options {
	const char *key;
};

struct side {
	const char *path;
	struct ffs_source *source;
	struct ffs_tree tree;
	struct ffs_commit *commit;
};

static bool stream(void *source, ffs_diff_outlet *outlet, void *context, struct ffs_error *err)
{
	struct side *side = source;
	struct ffs_node node;
	struct ffs_text *text = ffs_node_open_in(&node, &side->tree, side->commit, "store/export.jsonl", err)
					? ffs_text_open(&node, NULL, err)
					: NULL;
	if (!text || !ffs_text_stream(text, (struct ffs_outlet){ outlet, context }, err))
		ffs_error_prefix(err, "%s", side->path);
	ffs_text_close(text);
	ffs_node_free(&node);
	return ffs_ok(err);
}

static bool write_out(void *context, struct ffs_bytes text, struct ffs_error *err)
{
	(void)context;
	return (fwrite(text.data, 1, text.len, stdout) == text.len && fflush(stdout) == 0) ||
	       ffs_fail_system(err, errno, "cannot write");
}

static bool has_values(const struct ffs_field *field)
{
	return field->stored || (field->fast && field->type != FFS_TIE_BREAKER);
}

static bool open_side(struct side *side, const struct ffs_arguments *arguments, const char *key,
		      struct ffs_error *err)
{
	side->source = ffs_source_open(side->path, &arguments->opening, err);
	if (!side->source)
		return false;
	ffs_tree_init(&side->tree, side->source, &arguments->tree);
	side->commit = ffs_source_commit(side->source, err);
	const struct ffs_field *field =
		key ? ffs_schema_find(side->commit->all.schema, ffs_bytes_of(key)) : NULL;
	if (key && (!field || !has_values(field)))
		return ffs_fail(err, FFS_INVALID, "%s: it has no stored or fast field \"%s\" to be the key",
				side->path, key);
	return ffs_ok(err);
}

static void close_side(struct side *side)
{
	if (!side->source)
		return;
	ffs_commit_release(side->commit);
	ffs_tree_end(&side->tree);
	ffs_source_close(side->source);
}

static void note_uncompared(const struct ffs_schema *a, const struct ffs_schema *b)
{
	for (uint32_t id = 0; id < a->count; id++) {
		const struct ffs_field *field = &a->fields[id], *twin = ffs_schema_match(b, field);
		char safe[256];
		if (twin && !has_values(field) && !has_values(twin) &&
		    (field->indexed || field->type == FFS_CUSTOM))
			fprintf(stderr,
				"fastfs: field \"%s\" is neither stored nor fast, so it was not compared\n",
				ffs_printable(ffs_bytes_of(field->name), safe, sizeof(safe)));
	}
}

static int compare(struct side sides[2], const char *key, struct ffs_error *err)
{
	struct ffs_buffer quoted = { 0 };
	if (key)
		ffs_quote_text(&quoted, FFS_JSON_STYLE, ffs_bytes_of(key));
	struct ffs_diff diff = { .key = ffs_buffer_bytes(&quoted), .outlet = write_out };
	for (size_t i = 0; i < 2; i++)
		diff.sides[i] = (struct ffs_diff_side){ sides[i].commit->all.schema, stream, &sides[i] };
	bool ok = ffs_buffer_ok(&quoted, err) && ffs_diff_run(&diff, err);
	ffs_buffer_free(&quoted);
	if (!ok)
		return TROUBLE;
	note_uncompared(diff.sides[0].schema, diff.sides[1].schema);
	return diff.schemas_differ || diff.only_in[0] || diff.only_in[1] || diff.changed ? DIFFERENT : SAME;
}

static int run(struct ffs_arguments *arguments, struct ffs_error *unused)
{
	(void)unused;
	struct ffs_error trouble = { 0 }, *err = &trouble;
	const char *key = ((const struct diff_options *)arguments->own)->key;
	struct side sides[2] = { { .path = arguments->source },
				 { .path = ffs_source_path(arguments->operands[0]) } };
	int status = open_side(&sides[0], arguments, key, err) && open_side(&sides[1], arguments, key, err)
			     ? compare(sides, key, err)
			     : TROUBLE;
	close_side(&sides[0]);
	close_side(&sides[1]);
	/* Said here, since to the caller this status means wrong usage. */
	if (!ffs_ok(&trouble))
		fprintf(stderr, "fastfs: %s\n", trouble.message);
	return status;
}

static const struct ffs_option options[] = {
	{ "key", "FIELD", FFS_OPTION_TEXT, offsetof(struct diff_options, key),
	  "pair documents by it, and show the fields that differ" },
	{ 0 },
};

const struct ffs_verb ffs_diff_verb = {
	"diff",
	"A B",
	"compare the schemas and documents of two sources",
	.fewest = 1,
	.most = 1,
	.groups = { &ffs_storage_options },
	.own_options = options,
	.own_size = sizeof(struct diff_options),
	.run = run,
};
