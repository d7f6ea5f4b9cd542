/* files.csv and space.csv: where the bytes are. */
#include "index/read/prefetch.h"
#include "index/source/inventory.h"
#include "tree/files/files.h"

static void produce_files(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	static const char *const states[] = { "live", "orphan", "missing" };
	(void)mark;
	struct ffs_inventory inventory;
	ffs_inventory_take(text->node.tree->source, text->node.searcher, &inventory, out->err);
	for (size_t i = 0; i < inventory.count; i++) {
		const struct ffs_inventory_file *file = &inventory.files[i];
		ffs_cell_string(out, file->name);
		ffs_cell_u64(out, file->bytes);
		ffs_cell_string(
			out,
			states[ffs_is_orphan(&text->node) && file->state == FFS_FILE_LIVE ? FFS_FILE_ORPHAN
											  : file->state]);
		ffs_cell_bool(out, file->managed);
		if (file->version[0])
			ffs_cell_string(out, file->version);
		else
			ffs_cell_none(out);
	}
	ffs_inventory_free(&inventory);
}

#define FILES_COLUMNS "file,bytes,state,managed,version"
const struct ffs_file ffs_files_file = { FFS_TABLE, FILES_COLUMNS, .changing = true,
					 .produce = produce_files };
const struct ffs_file ffs_remote_files_file = { FFS_TABLE, FILES_COLUMNS, .produce = produce_files };

/* The rows of one file of one segment. */
struct account {
	const struct ffs_searcher *searcher;
	struct ffs_segment *segment;
	const char *component;
	struct ffs_buffer field; /* empty for bytes that are no field's */
	uint64_t unclaimed;
	struct ffs_out *out;
};

static void claim(struct account *account, uint64_t bytes)
{
	struct ffs_out *out = account->out;
	ffs_buffer_ok(&account->field, out->err);
	ffs_cell_string(out, account->segment->info.id);
	if (account->field.len)
		ffs_cell_text(out, ffs_buffer_bytes(&account->field));
	else
		ffs_cell_none(out);
	ffs_cell_string(out, account->component);
	ffs_cell_u64(out, bytes);
	account->unclaimed -= bytes;
	account->field.len = 0;
}

static void claim_sections(struct account *account, enum ffs_component component)
{
	const struct ffs_composite *composite =
		ffs_segment_composite(account->segment, component, account->out->err);
	const struct ffs_schema *schema = &account->segment->meta->schema;
	for (size_t i = 0; composite && i < composite->count; i++) {
		const struct ffs_section *section = &composite->sections[i];
		if (section->field >= schema->count) {
			ffs_slice_error(section->bytes, account->out->err, FFS_CORRUPT,
					"field %u is not in the schema", section->field);
			return;
		}
		ffs_name_field(account->searcher, &schema->fields[section->field], ffs_bytes_at(NULL, 0),
			       &account->field);
		claim(account, section->bytes.len);
	}
}

struct space_resume {
	uint64_t segment;
	enum ffs_component component;
	uint64_t column;  /* the next of the directory */
	uint64_t claimed; /* by the columns before it */
};

/* A row for each name. False after a pause or a failure. */
static bool claim_columns(struct account *account, struct space_resume *resume)
{
	struct ffs_out *out = account->out;
	struct ffs_column_walk walk = { ffs_segment_columnar(account->segment, out->err) };
	struct ffs_buffer name = { 0 };
	bool ok = walk.columnar && ffs_column_walk_seek_index(&walk, resume->column, out->err);
	account->unclaimed -= resume->claimed;
	while (ok && ffs_column_walk_valid(&walk) && !ffs_out_pause(out)) {
		uint64_t bytes = 0;
		name.len = 0;
		ffs_buffer_add_bytes(&name, walk.entry.name);
		do {
			bytes += walk.entry.bytes.len;
			ok = ffs_buffer_ok(&name, out->err) && ffs_column_walk_next(&walk, out->err);
		} while (ok && ffs_column_walk_valid(&walk) &&
			 ffs_bytes_equal(walk.entry.name, ffs_buffer_bytes(&name)));
		ffs_name_column(account->searcher, ffs_buffer_bytes(&name), &account->field);
		claim(account, bytes);
		resume->claimed += bytes;
	}
	resume->column = walk.index;
	ffs_column_walk_free(&walk);
	ffs_buffer_free(&name);
	return ok && !out->paused;
}

/* False after a pause or a failure. */
static bool account_for(struct account *account, const struct ffs_source *source, struct space_resume *resume)
{
	for (; resume->component < FFS_COMPONENTS; resume->component++) {
		account->component = ffs_component_name(resume->component);
		account->unclaimed = account->segment->files[resume->component].bytes.len;
		if (!account->segment->files[resume->component].mapping)
			continue;
		if (resume->component <= FFS_FIELDNORM)
			claim_sections(account, resume->component);
		else if (resume->component == FFS_FAST && !claim_columns(account, resume))
			return false;
		claim(account, account->unclaimed);
	}
	for (size_t i = 0; (account->component = ffs_plugin_extension(account->segment, i)); i++)
		if (ffs_plugin_file_size(source, account->segment, account->component, &account->unclaimed))
			claim(account, account->unclaimed);
	return true;
}

static void find_first_column(const void *searcher, size_t segment_ord, struct ffs_error *err)
{
	struct ffs_column_walk walk = { ffs_segment_columnar(
		((const struct ffs_searcher *)searcher)->readers[segment_ord].segment, err) };
	if (walk.columnar)
		ffs_column_walk_seek_index(&walk, 0, err);
	ffs_column_walk_free(&walk);
}

static bool open_space(struct ffs_text *text, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	(void)cancel;
	return ffs_prefetch(text->node.searcher, find_first_column, text->node.searcher, err);
}

static void produce_space(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	struct space_resume *resume = FFS_RESUME(struct space_resume, mark);
	struct account account = { .searcher = text->node.searcher, .out = out };
	while (resume->segment < account.searcher->count && ffs_out_ok(out) && !ffs_out_pause(out)) {
		account.segment = account.searcher->readers[resume->segment].segment;
		if (!ffs_segment_open(account.segment, out->err) ||
		    !account_for(&account, text->node.tree->source, resume))
			break;
		*resume = (struct space_resume){ .segment = resume->segment + 1 };
	}
	ffs_buffer_ok(&account.field, out->err);
	ffs_buffer_free(&account.field);
}

const struct ffs_file ffs_space_file = { FFS_TABLE, "segment,field,component,bytes", .open = open_space,
					 .produce = produce_space };
