/* Decides the fate of each part of a damaged segment, and says what is lost. */
#include "index/cure/repair/rebuild.h"

#include <inttypes.h>
#include <stdlib.h>

#include "index/commit/publish.h"
#include "index/cure/words.h"
#include "index/read/catalog.h"
#include "index/source/inventory.h"

#define BIT FFS_COMPONENT_BIT

static int by_index(const void *a, const void *b)
{
	return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

bool ffs_damage_lists(const struct ffs_buffer *list, size_t index)
{
	return list->len &&
	       bsearch(&index, list->data, FFS_ITEM_COUNT(list, size_t), sizeof(index), by_index);
}

static void sort(struct ffs_buffer *list)
{
	if (list->len)
		qsort(list->data, FFS_ITEM_COUNT(list, size_t), sizeof(size_t), by_index);
}

/* The segment's own release, so that new and copied sections agree. False without an error if no file tells.
 */
static bool learn_style(struct ffs_rebuild *r, struct ffs_error *err)
{
	struct ffs_error damage = { 0 };
	const struct ffs_footer *footer = NULL;
	for (enum ffs_component component = 0; component < FFS_DEL && !footer; component++)
		if (!(r->damage->unreadable & BIT(component)))
			footer = ffs_segment_footer(r->old, component, &damage);
	struct ffs_target target = { .meta = r->repair->base };
	if (!ffs_keep_shortage(err, &damage) || !footer ||
	    !ffs_searcher_dialect(&r->repair->commit->all, &target.style.dialect, err) ||
	    !ffs_target_adopt(&target, err))
		return false;
	r->style = target.style;
	ffs_style_set_release(&r->style, footer->release);
	const struct ffs_columnar *columnar =
		r->damage->unreadable & BIT(FFS_FAST) ? NULL : ffs_segment_columnar(r->old, err);
	if (columnar) {
		r->style.columnar_version = columnar->version;
		r->style.sstable_version = columnar->directory.version;
	}
	r->store = r->damage->unreadable & BIT(FFS_STORE) ? NULL : ffs_segment_store(r->old, err);
	if (r->store)
		r->style.store.version = r->store->version;
	else if (ffs_ok(err))
		r->store = r->found_store = ffs_store_find_blocks(
			r->old->files[FFS_STORE].bytes, r->style.store.version, r->old->info.max_doc, err);
	return ffs_ok(err);
}

/* As the sound segments bear it out. False without an error, but with `why`, if it is not known. */
static bool find_chains(struct ffs_rebuild *r, const struct ffs_field *field, struct ffs_meta *sound,
			struct ffs_error *why, struct ffs_error *err)
{
	struct ffs_field_plan *plan = &r->fields[field->id];
	if (plan->chains || (!field->tokenizer && !field->fast_tokenizer))
		return true;
	struct ffs_field alone = *field;
	alone.id = 0;
	struct ffs_schema schema = { .fields = &alone,
				     .count = 1,
				     .by_name = (const struct ffs_field *[]){ &alone } };
	plan->chains = ffs_chains_to_write(r->repair->treatment->dir, sound->segment_count ? sound : NULL,
					   &schema, r->style.dialect,
					   r->repair->treatment->options.writing.analyzers, false, why);
	r->analyzers_untested |= plan->chains && field->tokenizer && !sound->segment_count;
	return ffs_keep_shortage(err, why) && plan->chains;
}

/* Whether it has columns, and none but those of JSON paths is broken. */
static bool has_sound_column(const struct ffs_rebuild *r, const struct ffs_field *field,
			     struct ffs_error *err)
{
	if (r->damage->unreadable & BIT(FFS_FAST) || field->type == FFS_JSON)
		return !(r->damage->unreadable & BIT(FFS_FAST));
	struct ffs_error damage = { 0 };
	struct ffs_column_walk walk = { .columnar = ffs_segment_columnar(r->old, err) };
	bool sound = walk.columnar && ffs_column_walk_seek(&walk, ffs_bytes_of(field->name), &damage) &&
		     ffs_column_walk_valid(&walk) &&
		     ffs_bytes_equal(walk.entry.name, ffs_bytes_of(field->name)) &&
		     !ffs_damage_lists(&r->damage->columns, walk.index);
	ffs_column_walk_free(&walk);
	return ffs_keep_shortage(err, &damage) && sound;
}

/* Whether a sound column has the values as they were given. A date's may be coarser, as its terms are. */
static bool column_has_values(const struct ffs_rebuild *r, const struct ffs_field *field)
{
	return field->fast && !field->fast_tokenizer && field->type <= FFS_FACET &&
	       !(r->suspect & BIT(FFS_FAST));
}

/* Stored values only replace a sound-looking copy if their own checksum holds. */
static enum ffs_fate choose(struct ffs_rebuild *r, const struct ffs_field *field, bool has_values,
			    bool has_copy, bool analyzed, struct ffs_meta *sound, struct ffs_error *err)
{
	struct ffs_error unknown = { 0 };
	if (has_values && !(has_copy && r->new_store) &&
	    (!analyzed || find_chains(r, field, sound, &unknown, err)))
		return FFS_FATE_REBUILT;
	if (!has_copy)
		ffs_error_merge(err, &unknown);
	return has_copy ? FFS_FATE_UNVERIFIED : FFS_FATE_LOST;
}

static void plan_terms(struct ffs_rebuild *r, const struct ffs_field *field, struct ffs_meta *sound,
		       struct ffs_error *err)
{
	struct ffs_field_plan *plan = &r->fields[field->id];
	unsigned files =
		BIT(FFS_TERM) | BIT(FFS_IDX) | (field->record == FFS_RECORD_POSITION ? BIT(FFS_POS) : 0);
	bool broken = ffs_damage_lists(&r->damage->fields, field->id);
	plan->recount = field->fieldnorms && r->suspect & BIT(FFS_FIELDNORM);
	if (!(r->suspect & files) && (!broken || plan->recount))
		return;
	bool has_copy = !(r->damage->unreadable & files) && !broken;
	plan->terms = choose(r, field, field->stored || column_has_values(r, field), has_copy,
			     field->tokenizer, sound, err);
	plan->from_column = plan->terms == FFS_FATE_REBUILT && !field->stored;
	plan->recount &= ffs_is_copied(plan->terms);
}

/* Whether it can show that an analyzer is not the application's. */
static bool can_testify(const struct ffs_segment_damage *damage)
{
	unsigned damaged = damage->files | damage->unreadable | damage->bad_crc;
	return !(damaged & (BIT(FFS_TERM) | BIT(FFS_STORE)));
}

static bool plan_fields(struct ffs_rebuild *r, struct ffs_error *err)
{
	const struct ffs_meta *base = r->repair->base;
	struct ffs_meta sound = { .references = 1,
				  .json = base->json,
				  .schema = base->schema,
				  .segments = ffs_alloc(base->segment_count, sizeof(*sound.segments), err) };
	for (size_t i = 0; sound.segments && i < base->segment_count; i++)
		if (can_testify(&r->repair->check.damage[i]))
			sound.segments[sound.segment_count++] = base->segments[i];
	r->columns_serve = r->new_store = r->suspect & BIT(FFS_STORE);
	for (uint32_t id = 0; id < base->schema.count && ffs_ok(err); id++) {
		const struct ffs_field *field = &base->schema.fields[id];
		if (field->indexed)
			plan_terms(r, field, &sound, err);
		if (field->fast && r->suspect & BIT(FFS_FAST))
			r->fields[id].columns =
				choose(r, field, field->stored, has_sound_column(r, field, err),
				       field->fast_tokenizer, &sound, err);
		r->columns_serve &= !field->stored || (column_has_values(r, field) && field->precision == 1);
	}
	free(sound.segments);
	return ffs_ok(err);
}

static void report_fields(const struct ffs_rebuild *r, enum ffs_fate fate, bool terms, const char *words)
{
	struct ffs_buffer *report = &r->repair->treatment->report;
	size_t count = 0;
	for (uint32_t id = 0; id < r->style.schema->count; id++) {
		if ((terms ? r->fields[id].terms : r->fields[id].columns) != fate)
			continue;
		if (count++)
			ffs_buffer_add_string(report, ", ");
		else
			ffs_buffer_printf(report, "  %s: the %s of ", words, terms ? "terms" : "columns");
		ffs_say_name(report, ffs_bytes_of(r->style.schema->fields[id].name));
	}
	ffs_buffer_add(report, "\n", count > 0);
}

static void report_lost_paths(const struct ffs_rebuild *r, struct ffs_error *err)
{
	struct ffs_buffer *report = &r->repair->treatment->report, name = { 0 };
	size_t count = FFS_ITEM_COUNT(&r->damage->columns, size_t);
	struct ffs_column_walk walk = { .columnar = count ? ffs_segment_columnar(r->old, err) : NULL };
	for (size_t i = 0; walk.columnar && i < count &&
			   ffs_column_walk_seek_index(&walk, FFS_ITEMS(&r->damage->columns, size_t)[i], err);
	     i++) {
		const struct ffs_field *field =
			ffs_schema_find(r->style.schema, ffs_column_root(walk.entry.name));
		if (field && !ffs_is_copied(r->fields[field->id].columns))
			continue;
		ffs_name_column(&r->repair->commit->all, walk.entry.name, &name);
		ffs_buffer_printf(report, "  lost: the %s column ", ffs_type_name(walk.entry.type));
		ffs_say_name(report, ffs_buffer_bytes(&name));
		ffs_buffer_add_byte(report, '\n');
	}
	ffs_buffer_ok(&name, err);
	ffs_buffer_free(&name);
	ffs_column_walk_free(&walk);
}

/* As ranges of the index's numbers. Returns how many are left. */
static uint32_t report_lost_docs(const struct ffs_rebuild *r, const uint8_t *before)
{
	struct ffs_buffer *report = &r->repair->treatment->report;
	uint32_t max_doc = r->old->info.max_doc, lost = 0;
	for (uint32_t doc = 0, end; doc < max_doc; doc = end + 1) {
		for (end = doc; end < max_doc && ffs_is_alive(before, end) && !ffs_is_alive(r->alive, end);)
			end++;
		if (end == doc)
			continue;
		ffs_buffer_printf(report, "%s%" PRIu64, lost ? "," : "  lost: documents ",
				  r->reader->first_doc + doc);
		if (end - doc > 1)
			ffs_buffer_printf(report, "-%" PRIu64, r->reader->first_doc + end - 1);
		lost += end - doc;
	}
	if (lost)
		ffs_buffer_printf(report, " (%u in all)\n", lost);
	return max_doc - r->old->info.deleted - lost;
}

static void report_parts(const struct ffs_rebuild *r, struct ffs_error *err)
{
	for (int terms = 1; terms >= 0; terms--) {
		report_fields(r, FFS_FATE_LOST, terms, "lost");
		report_fields(r, FFS_FATE_REBUILT, terms, "made anew");
		report_fields(r, FFS_FATE_UNVERIFIED, terms, "unverified");
	}
	report_lost_paths(r, err);
	struct ffs_buffer *report = &r->repair->treatment->report;
	if (r->suspect & BIT(FFS_FIELDNORM))
		ffs_buffer_add_string(report, "  made anew: the fields' lengths\n");
	if (r->analyzers_untested)
		ffs_buffer_add_string(
			report,
			"  unverified: the analyzers, as no sound terms and store are left to compare\n");
	if (r->new_store && r->store->block_count)
		ffs_buffer_add_string(report, "  unverified: the stored documents that are kept\n");
}

/* If no segment is left to tell the index's release, the commit leaves a note of it. */
static void tell_release(const struct ffs_rebuild *r, struct ffs_transaction *transaction)
{
	if (!transaction || transaction->target || ffs_is_any_release(r->style.dialect.release))
		return;
	transaction->own_target =
		(struct ffs_target){ .meta = ffs_meta_retain(r->repair->base), .style = r->style };
	transaction->own_target.style.dialect.assumed = false;
	transaction->target = &transaction->own_target;
}

static bool write_segment(struct ffs_rebuild *r, struct ffs_segment_meta *rebuilt, struct ffs_error *err)
{
	struct ffs_transaction *transaction = r->repair->treatment->transaction;
	*rebuilt = (struct ffs_segment_meta){ .max_doc = r->old->info.max_doc };
	ffs_random_id(rebuilt->id);
	struct ffs_segment_files files = { ffs_transaction_folder(transaction), *rebuilt, &r->style };
	return ffs_rebuild_splice(r, &files, err) &&
	       ffs_transaction_write_deletes(transaction, rebuilt, r->alive, r->style.dialect.release, err);
}

static bool rebuild(struct ffs_rebuild *r, struct ffs_segment_meta *rebuilt, struct ffs_error *err)
{
	/* Its deletes were verified when it was chosen. */
	const struct ffs_footer *deletes =
		r->old->info.has_deletes ? ffs_segment_footer(r->old, FFS_DEL, err) : NULL;
	const uint8_t *before = deletes ? deletes->body.data + sizeof(uint32_t) : NULL;
	uint32_t max_doc = r->old->info.max_doc;
	bool any_file = ffs_ok(err) && learn_style(r, err);
	for (uint32_t doc = 0; any_file && doc < max_doc; doc++)
		r->alive[doc / 8] |= (uint8_t)((unsigned)ffs_is_alive(before, doc) << doc % 8);
	if (!ffs_ok(err) || (any_file && !(plan_fields(r, err) && ffs_rebuild_read_docs(r, err))))
		return false;
	uint32_t left = report_lost_docs(r, before);
	rebuilt->max_doc = left ? max_doc : 0;
	rebuilt->deleted = rebuilt->max_doc - left;
	if (any_file)
		tell_release(r, r->repair->treatment->transaction);
	if (!any_file || !left)
		return true;
	report_parts(r, err);
	return ffs_ok(err) && (!r->repair->treatment->transaction || write_segment(r, rebuilt, err));
}

bool ffs_repair_rebuild(struct ffs_repair *repair, size_t index, struct ffs_segment_meta *rebuilt,
			struct ffs_error *err)
{
	struct ffs_segment_damage *damage = &repair->check.damage[index];
	const struct ffs_segment_reader *reader = &repair->commit->all.readers[index];
	struct ffs_rebuild r = { repair, reader, reader->segment, .damage = damage };
	r.suspect = damage->files | damage->unreadable | damage->bad_crc |
		    (damage->columns.len ? BIT(FFS_FAST) : 0);
	sort(&damage->fields);
	sort(&damage->columns);
	uint32_t fields = repair->base->schema.count;
	r.fields = ffs_alloc(fields, sizeof(*r.fields), err);
	r.alive = ffs_alloc(ffs_div_ceil(r.old->info.max_doc, 8), 1, err);
	ffs_buffer_printf(&repair->treatment->report, "segment %s is damaged\n", r.old->info.id);
	if (r.fields && r.alive && !rebuild(&r, rebuilt, err) && !ffs_is_shortage(err) &&
	    err->status != FFS_SYSTEM)
		ffs_error_prefix(err, "cannot rebuild segment %s, which --leave would leave out",
				 r.old->info.id);
	for (uint32_t id = 0; r.fields && id < fields; id++)
		free(r.fields[id].chains);
	ffs_segment_release(r.donor);
	free(r.found_store);
	free(r.fields);
	free(r.alive);
	return ffs_ok(err);
}
