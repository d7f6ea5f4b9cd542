/* fastfs rewrite: a copy of an index with another schema, analyzer or release. */
#include "index/merge/rewrite.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/progress.h"
#include "cli/verb.h"
#include "format/container/dynamic_field.h"
#include "index/read/variants.h"
#include "ingest/destination.h"
#include "ingest/retype.h"
#include "io/remote/bucket.h"

struct rewrite_options {
	struct ffs_strings types;
};

/* How a field reads values of another type. */
struct conversion {
	struct ffs_retyper *retyper;
	struct ffs_buffer word; /* which it borrows */
};

struct command {
	const struct rewrite_options *own;
	struct ffs_schema schema;
	struct conversion *conversions; /* by field id */
	bool *retyped;
	struct ffs_progress_line line;
	uint64_t done, docs;
};

static void show_progress(void *context, uint64_t docs)
{
	struct command *command = context;
	command->done += docs;
	ffs_progress_show(&command->line, "rewriting: %" PRIu64 "%%", command->done * 99 / command->docs);
}

static bool convert(void *context, const struct ffs_field *field, const struct ffs_value *value,
		    struct ffs_value *converted, struct ffs_error *err)
{
	struct conversion *conversion = &((struct command *)context)->conversions[field->id];
	if (!conversion->retyper) {
		ffs_buffer_printf(&conversion->word, "%s=%s", field->name, ffs_schema_type_name(field->type));
		const char *word = ffs_buffer_string(&conversion->word);
		conversion->retyper =
			ffs_buffer_ok(&conversion->word, err) ? ffs_retyper_new(word, err) : NULL;
	}
	return conversion->retyper && ffs_retype(conversion->retyper, value, converted, err);
}

static struct ffs_slice slice_of(const struct ffs_buffer *text, struct ffs_origin *origin, const char *name)
{
	*origin = (struct ffs_origin){ name, text->data };
	return (struct ffs_slice){ text->data, text->len, origin };
}

/* Where splits differ in a field, it is as the newest has it. */
static struct json_object *own_fields(const struct ffs_searcher *source, struct ffs_error *err)
{
	const struct ffs_schema *schema = source->schema;
	struct json_object *fields = json_object_new_array();
	for (const struct ffs_field *field = schema->fields;
	     field < schema->fields + schema->count && ffs_ok(err); field++) {
		const struct ffs_field *newest = ffs_field_variants(source, field).newest;
		struct json_object *copy = NULL;
		if (newest->type == field->type)
			ffs_json_append(fields,
					json_object_deep_copy(newest->json, &copy, NULL) == 0 ? copy : NULL,
					err);
	}
	if (ffs_ok(err) && (fields || ffs_fail_nomem(err)))
		return fields;
	json_object_put(fields);
	return NULL;
}

static struct json_object *fields_of_file(const char *file, struct ffs_error *err)
{
	struct ffs_buffer text = { 0 };
	struct ffs_origin origin;
	struct ffs_schema given = { 0 };
	struct json_object *fields = NULL;
	if (ffs_read_file(AT_FDCWD, file, FFS_MAX_SCHEMA_BYTES, &text, NULL, err))
		ffs_schema_parse(slice_of(&text, &origin, file), &given, err);
	if (ffs_ok(err) && json_object_deep_copy(given.json, &fields, NULL) != 0)
		ffs_error_set(err, FFS_NOMEM, "out of memory");
	ffs_schema_free(&given);
	ffs_buffer_free(&text);
	return ffs_ok(err) ? fields : NULL;
}

/* Or a JSON field that stays one would answer to other paths. `old` may be NULL. */
static void keep_dots(struct json_object *old, struct json_object *next, struct ffs_error *err)
{
	const char *key = "expand_dots_enabled";
	struct json_object *dots = json_object_object_get(json_object_object_get(old, "options"), key);
	if (dots && strcmp(ffs_json_string(next, "type"), ffs_schema_type_name(FFS_JSON)) == 0)
		ffs_json_set(json_object_object_get(next, "options"), key, json_object_get(dots), err);
}

/* Replaces the field that --type names, or adds it. */
static bool set_type(struct json_object *fields, const char *word, struct ffs_error *err)
{
	struct ffs_buffer text = { 0 };
	struct ffs_origin origin;
	struct ffs_retyper *retyper = ffs_retyper_new(word, err);
	struct json_object *entry = retyper && ffs_retyper_print_field(retyper, &text, err)
					    ? ffs_json_parse(slice_of(&text, &origin, "--type"), err)
					    : NULL;
	size_t at = 0;
	for (; entry && at < json_object_array_length(fields); at++) {
		const char *name = ffs_json_string(json_object_array_get_idx(fields, at), "name");
		if (name && ffs_bytes_equal(ffs_bytes_of(name), ffs_retyper_name(retyper)))
			break;
	}
	if (entry)
		keep_dots(json_object_array_get_idx(fields, at), entry, err);
	if (entry && json_object_array_put_idx(fields, at, entry) != 0) {
		json_object_put(entry);
		ffs_error_set(err, FFS_NOMEM, "out of memory");
	}
	ffs_retyper_free(retyper);
	ffs_buffer_free(&text);
	return ffs_ok(err);
}

/* A name that the index does not know at all is more likely a slip than a wish for an empty field. */
static bool add_retyper(struct command *command, const char *word, const struct ffs_schema *old,
			struct ffs_error *err)
{
	struct ffs_retyper *retyper = ffs_retyper_new(word, err);
	const struct ffs_field *field =
		retyper ? ffs_schema_find(&command->schema, ffs_retyper_name(retyper)) : NULL;
	if (!field) {
		ffs_retyper_free(retyper);
		return ffs_fail_nomem(err);
	}
	ffs_retyper_free(command->conversions[field->id].retyper);
	command->conversions[field->id].retyper = retyper;
	command->retyped[field->id] = true;
	return ffs_schema_find(old, ffs_bytes_of(field->name)) ||
	       ffs_schema_find(old, ffs_bytes_of(FFS_DYNAMIC_FIELD)) ||
	       ffs_fail(err, FFS_INVALID, "--type names \"%s\", and the index has no such field",
			field->name);
}

static bool make_schema(struct command *command, const char *file, const struct ffs_searcher *source,
			struct ffs_error *err)
{
	struct ffs_strings types = command->own->types;
	struct json_object *fields = file ? fields_of_file(file, err) : own_fields(source, err);
	for (size_t i = 0; fields && i < types.count && set_type(fields, types.items[i], err); i++)
		continue;
	if (ffs_ok(err) && ffs_schema_read(fields, &command->schema, err)) {
		command->conversions = ffs_alloc(command->schema.count, sizeof(*command->conversions), err);
		command->retyped = ffs_alloc(command->schema.count, sizeof(*command->retyped), err);
	}
	json_object_put(fields);
	for (size_t i = 0; command->conversions && command->retyped && i < types.count && ffs_ok(err); i++)
		add_retyper(command, types.items[i], source->schema, err);
	return ffs_ok(err);
}

/* What mkdir would say, for a dry run. */
static bool could_be_made(const char *path)
{
	char parent[PATH_MAX];
	snprintf(parent, sizeof(parent), "%s", path);
	return access(dirname(parent), W_OK | X_OK) == 0;
}

static bool rewrite_into(const char *path, const struct ffs_rewrite_request *request,
			 struct ffs_rewrite_report *report, struct ffs_error *err)
{
	if (ffs_is_remote_path(path))
		return ffs_fail(err, FFS_UNSUPPORTED, "the new index must go to a local folder, not to %s",
				path);
	bool made = !request->dry_run && mkdir(path, 0777) == 0;
	int dir = made || request->dry_run || errno == EEXIST ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
							      : -1;
	if (dir < 0 && !(request->dry_run && errno == ENOENT && could_be_made(path)))
		return ffs_fail_system(err, errno, "cannot make the folder %s", path);
	if (!ffs_rewrite(dir, request, report, err) && made) {
		/* Each goes only if it is empty, or a lock that nobody else knows of. */
		unlinkat(dir, FFS_STATE_FOLDER "/writers", AT_REMOVEDIR);
		if (unlinkat(dir, FFS_STATE_FOLDER, AT_REMOVEDIR) == 0)
			unlinkat(dir, ".tantivy-writer.lock", 0);
		rmdir(path);
	}
	if (dir >= 0)
		close(dir);
	return ffs_ok(err);
}

static void rewrite(struct command *command, const struct ffs_arguments *arguments,
		    const struct ffs_searcher *source, int source_dir, struct ffs_error *err)
{
	struct ffs_rewrite_request request = {
		source,
		&command->schema,
		command->retyped,
		convert,
		command,
		{ arguments->ingest.writing, NULL, isatty(STDERR_FILENO) ? show_progress : NULL, command },
		arguments->ingest.dry_run,
		source_dir,
	};
	struct ffs_rewrite_report report = { 0 };
	command->docs = FFS_MAX(source->docs, 1);
	rewrite_into(ffs_source_path(*arguments->operands), &request, &report, err);
	if (request.options.progress)
		ffs_progress_clear();
	for (uint32_t id = 0; id < command->schema.count; id++)
		if (command->conversions[id].retyper)
			ffs_retyper_note(command->conversions[id].retyper, &report.lines);
	if (ffs_ok(err) && ffs_buffer_ok(&report.lines, err))
		printf("%.*s%s %" PRIu64 " document%s in %zu segment%s for tantivy 0.%u\n",
		       (int)report.lines.len, report.lines.len ? (const char *)report.lines.data : "",
		       request.dry_run ? "would write" : "wrote", report.docs, report.docs == 1 ? "" : "s",
		       report.segments, report.segments == 1 ? "" : "s", report.release);
	ffs_buffer_free(&report.lines);
}

static int run(struct ffs_arguments *arguments, struct ffs_error *err)
{
	struct command command = { arguments->own };
	/* --schema is the new index's. What is read gets new checksums, which would hide damage. */
	struct ffs_source_options opening = arguments->opening;
	opening.schema = NULL;
	opening.verify = true;
	struct ffs_source *source = ffs_source_open(arguments->source, &opening, err);
	struct ffs_commit *commit = source ? ffs_source_commit(source, err) : NULL;
	if (commit && !commit->all.schema->count && !commit->meta_text.len)
		ffs_error_set(err, FFS_NOT_FOUND, "there is no index to rewrite");
	else if (commit && ffs_commit_supported(commit, err) &&
		 make_schema(&command, arguments->opening.schema, &commit->all, err))
		rewrite(&command, arguments, &commit->all,
			source->kind == FFS_SOURCE_INDEX ? source->dir : -1, err);
	for (uint32_t id = 0; command.conversions && id < command.schema.count; id++) {
		ffs_retyper_free(command.conversions[id].retyper);
		ffs_buffer_free(&command.conversions[id].word);
	}
	free(command.conversions);
	free(command.retyped);
	ffs_schema_free(&command.schema);
	ffs_commit_release(commit);
	if (source)
		ffs_source_close(source);
	return !ffs_ok(err);
}

static const struct ffs_option options[] = {
	{ "type", "NAME=TYPE", FFS_OPTION_LIST, offsetof(struct rewrite_options, types),
	  "a field's new type" },
	{ 0 },
};

const struct ffs_verb ffs_rewrite_verb = {
	"rewrite",
	"SOURCE DEST",
	"copy an index with another schema, analyzer or release",
	1,
	1,
	.groups = { &ffs_writing_options, &ffs_memory_options, &ffs_dry_run_options, &ffs_storage_options },
	.own_options = options,
	.own_size = sizeof(struct rewrite_options),
	.run = run,
};
