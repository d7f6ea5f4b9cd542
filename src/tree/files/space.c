/* files.csv and space.csv: where the bytes are. */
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
		ffs_cell_string(out, states[file->state]);
		ffs_cell_bool(out, file->managed);
		if (file->version[0])
			ffs_cell_string(out, file->version);
		else
			ffs_cell_none(out);
	}
	ffs_inventory_free(&inventory);
}

const struct ffs_file ffs_files_file = { FFS_TABLE, "file,bytes,state,managed,version", .changing = true,
					 .produce = produce_files };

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

static void claim_columns(struct account *account)
{
	const struct ffs_columnar *columnar = ffs_segment_columnar(account->segment, account->out->err);
	uint64_t bytes = 0;
	for (size_t i = 0; columnar && i < columnar->count; i++) {
		const struct ffs_column_entry *entry = &columnar->entries[i];
		bytes += entry->bytes.len;
		if (i + 1 < columnar->count && ffs_bytes_equal(entry->name, entry[1].name))
			continue;
		ffs_name_column(account->searcher, entry->name, &account->field);
		claim(account, bytes);
		bytes = 0;
	}
}

static void account_for(struct account *account, const struct ffs_source *source)
{
	for (enum ffs_component component = 0; component < FFS_COMPONENTS; component++) {
		account->component = ffs_component_name(component);
		account->unclaimed = account->segment->files[component].bytes.len;
		if (!account->segment->files[component].mapping)
			continue;
		if (component <= FFS_FIELDNORM)
			claim_sections(account, component);
		else if (component == FFS_FAST)
			claim_columns(account);
		claim(account, account->unclaimed);
	}
	for (size_t i = 0; (account->component = ffs_plugin_extension(account->segment, i)); i++)
		if (ffs_plugin_file_size(source, account->segment, account->component, &account->unclaimed))
			claim(account, account->unclaimed);
}

static void produce_space(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	struct ffs_list_resume *resume = FFS_RESUME(struct ffs_list_resume, mark);
	struct account account = { .searcher = text->node.searcher, .out = out };
	for (; resume->next < account.searcher->count && ffs_out_ok(out) && !ffs_out_pause(out);
	     resume->next++) {
		account.segment = account.searcher->readers[resume->next].segment;
		account_for(&account, text->node.tree->source);
	}
	ffs_buffer_ok(&account.field, out->err);
	ffs_buffer_free(&account.field);
}

const struct ffs_file ffs_space_file = { FFS_TABLE, "segment,field,component,bytes",
					 .produce = produce_space };
