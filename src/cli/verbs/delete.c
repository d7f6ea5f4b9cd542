/* fastfs delete: shows what a strict query matches, and with --yes deletes it. */
#include "base/printable.h"
#include "cli/curing.h"
#include "ingest/drops/journal.h"
#include "search/collect/search.h"
#include "tree/engine/text.h"

#define SAMPLE_BYTES 400

struct delete_options {
	bool yes, purge;
};

struct selection {
	struct ffs_tree tree;
	struct ffs_commit *commit;
	struct ffs_query *query;
};

static bool select_hits(void *context, const struct ffs_segment_reader *reader, struct ffs_buffer *docs,
			struct ffs_error *err)
{
	const struct selection *selection = context;
	return ffs_search_hits(selection->query, &(struct ffs_search_options){ .deleted = true }, reader, 0,
			       reader->segment->info.max_doc, docs, err);
}

static bool keep_start(void *line, struct ffs_bytes bytes, struct ffs_error *err)
{
	ffs_buffer_add(line, bytes.data, FFS_MIN(bytes.len, SAMPLE_BYTES + 4));
	return ffs_buffer_ok(line, err);
}

static bool show_sample(void *context, uint64_t doc, struct ffs_buffer *report, struct ffs_error *err)
{
	struct selection *selection = context;
	char path[64], safe[SAMPLE_BYTES];
	snprintf(path, sizeof(path), "doc/%" PRIu64 "/stored.json", doc);
	struct ffs_node node;
	struct ffs_buffer line = { 0 };
	struct ffs_text *text = ffs_node_open_in(&node, &selection->tree, selection->commit, path, err)
					? ffs_text_open(&node, NULL, err)
					: NULL;
	if (text && ffs_text_stream(text, (struct ffs_outlet){ keep_start, &line }, err) && line.len) {
		ffs_printable(ffs_bytes_at(line.data, line.len - 1), safe, sizeof(safe));
		ffs_buffer_printf(report, "%s%s\n", safe, strlen(safe) < line.len - 1 ? "..." : "");
	}
	ffs_buffer_free(&line);
	ffs_text_close(text);
	ffs_node_free(&node);
	return ffs_ok(err);
}

/* A refusal or a note may quote a cell. */
static void name_the_log(struct ffs_treatment *treatment, struct ffs_error *err)
{
	struct ffs_buffer text = { 0 };
	struct ffs_journal_entry entry;
	bool quotes = false;
	ffs_journal_read(treatment->dir, &text, err);
	for (struct ffs_journal_cursor cursor = { ffs_buffer_bytes(&text) };
	     !quotes && ffs_journal_next(&cursor, &entry);)
		quotes = entry.reason.len && memchr(entry.reason.data, '"', entry.reason.len);
	if (quotes)
		ffs_buffer_add_string(&treatment->report,
				      "values may remain in " FFS_STATE_FOLDER
				      "/ingest.log, whose notes quote some: see ingest.csv\n");
	ffs_buffer_free(&text);
}

static bool delete_hits(struct ffs_arguments *arguments, struct ffs_treatment *treatment,
			struct ffs_error *err)
{
	const struct delete_options *own = arguments->own;
	const char *query = arguments->operands[0];
	if (!query[strspn(query, " \t\r\n")])
		return ffs_fail(err, FFS_INVALID, "the query is empty");
	treatment->options.dry_run |= !own->yes;
	if (!ffs_treatment_begin(treatment, arguments->source, false, err))
		return false;
	struct ffs_query_options strict = { .analyzers = arguments->tree.analyzers, .strict = true };
	struct selection selection = { .commit = treatment->commit };
	selection.query = ffs_query_parse_with(&selection.commit->all, ffs_bytes_of(query), &strict, err);
	if (!selection.query)
		return false;
	for (const char *warning = NULL; (warning = ffs_query_warning(selection.query, warning));)
		fprintf(stderr, "fastfs: warning: %s\n", warning);
	ffs_tree_init(&selection.tree, treatment->source, &arguments->tree);
	if (ffs_delete(treatment, &(struct ffs_deletion){ select_hits, show_sample, &selection, own->purge },
		       err)) {
		if (own->purge)
			name_the_log(treatment, err);
		if (!own->yes)
			ffs_buffer_add_string(&treatment->report,
					      "nothing was changed; add --yes to do it\n");
		ffs_buffer_ok(&treatment->report, err);
	}
	ffs_tree_end(&selection.tree);
	ffs_query_free(selection.query);
	return ffs_ok(err);
}

static int run(struct ffs_arguments *arguments, struct ffs_error *err)
{
	return ffs_run_cure(arguments, delete_hits, err);
}

static const struct ffs_option options[] = {
	{ "yes", NULL, FFS_OPTION_FLAG, offsetof(struct delete_options, yes),
	  "do it; else it is only shown" },
	{ "purge", NULL, FFS_OPTION_FLAG, offsetof(struct delete_options, purge),
	  "rewrite the segments, so that the bytes are gone" },
	{ 0 },
};

const struct ffs_verb ffs_delete_verb = {
	"delete",
	"SOURCE QUERY",
	"delete the documents that match",
	.fewest = 1,
	.most = 1,
	.groups = { &ffs_memory_options, &ffs_dry_run_options },
	.own_options = options,
	.own_size = sizeof(struct delete_options),
	.in_quickwit = "Quickwit's janitor carries out the delete tasks that its API is given",
	.run = run,
};
