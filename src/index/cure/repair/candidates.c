/* Gathers what meta.json, .managed.json and the files themselves say of each segment. */
#include "index/cure/repair/candidates.h"

#include <stdlib.h>

#include "index/cure/fingerprint.h"
#include "index/cure/names.h"
#include "index/merge/job.h"
#include "index/source/inventory.h"
#include "index/source/loaders.h"

#define LATER_DELETES "it has later deletes than meta.json says, which may be an old one"

static int by_id(const void *a, const void *b)
{
	return memcmp(((const struct ffs_candidate *)a)->info.id, ((const struct ffs_candidate *)b)->info.id,
		      FFS_SEGMENT_ID_LEN);
}

static struct ffs_candidate *find(struct ffs_candidate *all, size_t count, const char *name)
{
	struct ffs_candidate key;
	memcpy(key.info.id, name, FFS_SEGMENT_ID_LEN);
	return bsearch(&key, all, count, sizeof(key), by_id);
}

static void gather(const struct ffs_meta *found, struct ffs_candidates *c)
{
	for (size_t i = 0; i < c->names.count; i++) {
		const char *name = c->names.names[i];
		if (!ffs_is_segment_file(name))
			continue;
		if (!c->count || memcmp(c->all[c->count - 1].info.id, name, FFS_SEGMENT_ID_LEN) != 0) {
			c->all[c->count] = (struct ffs_candidate){ .rank = SIZE_MAX, .first_name = i };
			memcpy(c->all[c->count++].info.id, name, FFS_SEGMENT_ID_LEN);
		}
		c->all[c->count - 1].end_name = i + 1;
	}
	for (size_t i = 0, in_folder = c->count; i < found->segment_count; i++) {
		struct ffs_candidate *listed = find(c->all, in_folder, found->segments[i].id);
		listed = listed ? listed : &c->all[c->count++];
		listed->info = found->segments[i];
		listed->rank = i;
		listed->counted = true;
	}
	qsort(c->all, c->count, sizeof(*c->all), by_id);
}

/* False if there is no list that can be read. */
static bool read_managed(const struct ffs_repair *repair, struct ffs_candidates *c, struct ffs_error *err)
{
	struct ffs_error unreadable = { 0 };
	struct json_object *list = ffs_read_managed_list(repair->treatment->dir, &unreadable);
	for (size_t i = 0; list && i < json_object_array_length(list); i++) {
		const char *name = json_object_get_string(json_object_array_get_idx(list, i));
		struct ffs_candidate *candidate =
			ffs_is_segment_file(name) ? find(c->all, c->count, name) : NULL;
		uint64_t opstamp;
		if (candidate && ffs_is_delete_file(name, &opstamp))
			candidate->known_deletes = FFS_MAX(candidate->known_deletes, opstamp + 1);
		else if (candidate)
			candidate->managed = true;
		else if (!repair->has_list && ffs_is_segment_file(name) &&
			 strcmp(name + FFS_SEGMENT_ID_LEN, ".store") == 0)
			ffs_buffer_printf(
				&repair->treatment->report,
				"segment %.*s: .managed.json lists it, but all its files are gone; if it "
				"was live, its documents are lost\n",
				FFS_SEGMENT_ID_LEN, name);
	}
	json_object_put(list);
	ffs_keep_shortage(err, &unreadable);
	return ffs_ok(&unreadable);
}

bool ffs_take_deletes(const struct ffs_repair *repair, struct ffs_segment_meta *info, uint64_t opstamp,
		      struct ffs_error *err)
{
	struct ffs_segment_meta trial = *info;
	trial.has_deletes = true;
	trial.delete_opstamp = opstamp;
	struct ffs_error damage = { 0 };
	struct ffs_segment *segment = ffs_segment_new(&trial, NULL, false, err);
	const struct ffs_footer *footer =
		segment && ffs_segment_map(segment, FFS_DEL, repair->treatment->dir, err)
			? ffs_segment_footer(segment, FFS_DEL, &damage)
			: NULL;
	bool sound = footer && ffs_footer_verify(footer, &damage) &&
		     footer->body.len == sizeof(uint32_t) + ffs_div_ceil(info->max_doc, 64) * 8 &&
		     ffs_load_u32(footer->body.data) == info->max_doc;
	trial.deleted = info->max_doc;
	for (uint32_t doc = 0; sound && doc < info->max_doc; doc++)
		trial.deleted -= ffs_is_alive(footer->body.data + sizeof(uint32_t), doc);
	trial.has_deletes = trial.deleted > 0;
	if (sound)
		*info = trial;
	ffs_segment_release(segment);
	return ffs_keep_shortage(err, &damage) && sound;
}

/* A file whose checksum holds outweighs meta.json, which has none. */
static void count_docs(struct ffs_candidate *candidate, struct ffs_segment *segment, struct ffs_error *err)
{
	static const enum ffs_component witnesses[] = { FFS_FAST, FFS_STORE, FFS_FIELDNORM };
	uint32_t stated = candidate->info.max_doc, docs;
	bool listed = candidate->rank != SIZE_MAX, verified = false;
	for (size_t i = 0; i < FFS_COUNT(witnesses); i++) {
		struct ffs_error damage = { 0 };
		bool told = ffs_segment_docs_in(segment, witnesses[i], &docs, &damage);
		if (told && listed && docs == stated) {
			candidate->info.max_doc = stated;
			return;
		}
		const struct ffs_footer *footer =
			told && !verified ? ffs_segment_footer(segment, witnesses[i], &damage) : NULL;
		if (footer && ((verified = ffs_footer_verify(footer, &damage)) || !candidate->counted)) {
			candidate->info.max_doc = docs;
			candidate->counted = true;
		}
		ffs_keep_shortage(err, &damage);
	}
}

static void look_at_files(const struct ffs_repair *repair, struct ffs_candidate *candidate,
			  struct ffs_error *err)
{
	struct ffs_segment *segment =
		ffs_segment_open_in(repair->treatment->dir, &candidate->info, repair->found, err);
	if (!segment)
		return;
	for (enum ffs_component component = 0; component < FFS_COMPONENTS; component++) {
		struct ffs_error damage = { 0 };
		if (segment->files[component].failure)
			ffs_error_set(err, FFS_INVALID,
				      "%s; it may be sound, so make it readable or move it away",
				      segment->files[component].failure);
		if (component == FFS_DEL) {
			candidate->deletes_missing =
				candidate->info.has_deletes && !segment->files[component].mapping;
			break;
		}
		const struct ffs_footer *footer = ffs_segment_footer(segment, component, &damage);
		candidate->footers += footer != NULL;
		candidate->file_missing |= !segment->files[component].mapping;
		ffs_keep_shortage(err, &damage);
	}
	count_docs(candidate, segment, err);
	ffs_segment_release(segment);
}

static void look_at_deletes(const struct ffs_repair *repair, const struct ffs_candidates *c,
			    struct ffs_candidate *candidate, struct ffs_error *err)
{
	struct ffs_segment_meta *info = &candidate->info;
	uint64_t latest = candidate->known_deletes, opstamp;
	for (size_t i = candidate->first_name; i < candidate->end_name; i++)
		if (ffs_is_delete_file(c->names.names[i], &opstamp))
			latest = FFS_MAX(latest, opstamp + 1);
	bool listed = candidate->rank != SIZE_MAX, several = false;
	for (size_t i = candidate->first_name; i < candidate->end_name; i++)
		several |= ffs_is_delete_file(c->names.names[i], &opstamp) && opstamp + 1 != latest;
	candidate->later_deletes = listed && latest > info->delete_opstamp + 1;
	if (listed ? info->has_deletes && !ffs_take_deletes(repair, info, info->delete_opstamp, err)
		   : latest && !ffs_take_deletes(repair, info, latest - 1, err))
		candidate->doubt_of_deletes = "its file of deletes is missing or damaged";
	else if (listed ? repair->meta_lost && candidate->later_deletes : several)
		candidate->doubt_of_deletes = "its latest file of deletes may not have been committed";
}

struct stored_doc {
	uint64_t fingerprint;
	size_t candidate;
};

static int by_fingerprint(const void *a, const void *b)
{
	uint64_t left = ((const struct stored_doc *)a)->fingerprint,
		 right = ((const struct stored_doc *)b)->fingerprint;
	return (left > right) - (left < right);
}

static void add_stored_docs(const struct ffs_repair *repair, struct ffs_candidate *candidate, size_t index,
			    const struct ffs_fingerprinter *printer, struct ffs_buffer *docs,
			    struct ffs_error *err)
{
	struct ffs_segment *segment =
		ffs_segment_open_in(repair->treatment->dir, &candidate->info, repair->found, err);
	struct ffs_error damage = { 0 };
	struct ffs_store_reader reader = { .store = segment ? ffs_segment_store(segment, &damage) : NULL };
	const uint8_t *alive = NULL;
	if (reader.store)
		ffs_segment_alive(segment, &alive, &damage);
	struct ffs_slice bytes;
	for (uint32_t doc = 0; reader.store && ffs_ok(&damage) && doc < candidate->info.max_doc; doc++)
		if (ffs_is_alive(alive, doc) && ffs_store_get(&reader, doc, &bytes, &damage))
			ffs_buffer_add(docs,
				       &(struct stored_doc){ ffs_fingerprint(printer, ffs_slice_bytes(bytes)),
							     index },
				       sizeof(struct stored_doc));
	if (!ffs_ok(&damage) && !candidate->doubt && !repair->has_list)
		candidate->doubt = "its store is damaged, so it cannot be compared with the others";
	ffs_store_reader_free(&reader);
	ffs_segment_release(segment);
	ffs_keep_shortage(err, &damage);
}

/* A merge copies stored documents byte for byte, and its inputs stay until they are collected. */
static void doubt_copies(const struct ffs_repair *repair, struct ffs_candidates *c, struct ffs_error *err)
{
	struct ffs_fingerprinter printer;
	struct ffs_buffer buffer = { 0 };
	ffs_fingerprinter_init(&printer);
	for (size_t i = 0; i < c->count && ffs_ok(err); i++) {
		ffs_treatment_progress(repair->treatment, "comparing segments", i, c->count);
		if (c->all[i].live)
			add_stored_docs(repair, &c->all[i], i, &printer, &buffer, err);
	}
	struct stored_doc *docs = FFS_ITEMS(&buffer, struct stored_doc);
	size_t count = ffs_buffer_ok(&buffer, err) ? FFS_ITEM_COUNT(&buffer, struct stored_doc) : 0;
	if (count)
		qsort(docs, count, sizeof(*docs), by_fingerprint);
	for (size_t i = 1; i < count; i++)
		if (docs[i - 1].fingerprint == docs[i].fingerprint &&
		    docs[i - 1].candidate != docs[i].candidate &&
		    (c->all[docs[i - 1].candidate].rank == SIZE_MAX ||
		     c->all[docs[i].candidate].rank == SIZE_MAX))
			c->all[docs[i - 1].candidate].shares_documents =
				c->all[docs[i].candidate].shares_documents = true;
	ffs_buffer_free(&buffer);
	for (struct ffs_candidate *one = c->all; one < c->all + c->count; one++)
		if (one->shares_documents && !one->named)
			one->doubt = "it has documents that another has too, so one may have been merged "
				     "into the other";
}

static void doubt_without_list(const struct ffs_repair *repair, struct ffs_candidates *c, bool has_managed,
			       struct ffs_error *err)
{
	for (struct ffs_candidate *one = c->all; one < c->all + c->count; one++) {
		one->live = one->counted;
		if (!one->counted)
			continue;
		one->announced =
			repair->announced.len && memmem(repair->announced.data, repair->announced.len,
							one->info.id, sizeof(one->info.id));
		if (one->announced)
			one->doubt =
				"a fastfs writer was killed while it added it, most likely before the commit";
		else if (one->footers < FFS_DEL)
			one->doubt = "some of its files are missing or cut, so it may be half written or "
				     "half removed";
		else if (has_managed && !one->managed)
			one->doubt = ".managed.json does not list it, so tantivy may have dropped it and "
				     "left its files";
		else if (!has_managed && c->count > 1)
			one->doubt = "there is no .managed.json to tell whether tantivy had dropped it";
	}
	if (c->count > 1)
		doubt_copies(repair, c, err);
}

/* An old meta.json names segments and deletes that were replaced since, and not the segments that came. */
static void doubt_the_list(struct ffs_candidates *c)
{
	bool stale = false;
	for (struct ffs_candidate *one = c->all; one < c->all + c->count; one++) {
		one->live = one->rank != SIZE_MAX;
		stale |= one->live && (one->file_missing || one->deletes_missing);
	}
	for (struct ffs_candidate *one = c->all; stale && one < c->all + c->count; one++) {
		if (one->later_deletes && !one->doubt_of_deletes)
			one->doubt_of_deletes = LATER_DELETES;
		if (!one->live && one->counted)
			one->doubt = "meta.json does not name it, but names files that are gone, so that may "
				     "be an old one";
	}
}

bool ffs_candidates_doubt_more(const struct ffs_repair *repair, struct ffs_candidates *c,
			       struct ffs_error *err)
{
	bool orphan_kept = false;
	for (const struct ffs_candidate *one = c->all; one < c->all + c->count; one++)
		orphan_kept |= one->live && one->rank == SIZE_MAX;
	for (struct ffs_candidate *one = c->all; one < c->all + c->count; one++)
		if (one->later_deletes && (orphan_kept || one->named) && !one->deletes_named &&
		    !one->doubt_of_deletes)
			one->doubt_of_deletes = LATER_DELETES;
	if (orphan_kept)
		doubt_copies(repair, c, err);
	return ffs_ok(err);
}

/* Deletes are never taken back, so those of any earlier commit show that there must be some. */
static void note_earlier_deletes(const struct ffs_meta *earlier, struct ffs_candidates *c)
{
	for (size_t i = 0; earlier && i < earlier->segment_count; i++) {
		const struct ffs_segment_meta *segment = &earlier->segments[i];
		struct ffs_candidate *candidate = find(c->all, c->count, segment->id);
		if (candidate && segment->deleted)
			candidate->known_deletes =
				FFS_MAX(candidate->known_deletes, segment->delete_opstamp + 1);
	}
}

bool ffs_candidates_find(const struct ffs_repair *repair, struct ffs_candidates *c, struct ffs_error *err)
{
	*c = (struct ffs_candidates){ 0 };
	if (!ffs_names_read(repair->treatment->dir, &c->names, err))
		return false;
	c->all = ffs_alloc(c->names.count + repair->found->segment_count, sizeof(*c->all), err);
	if (!c->all)
		return false;
	gather(repair->found, c);
	note_earlier_deletes(repair->given, c);
	bool has_managed = read_managed(repair, c, err);
	for (size_t i = 0; i < c->count && ffs_ok(err); i++) {
		look_at_files(repair, &c->all[i], err);
		if (c->all[i].counted)
			look_at_deletes(repair, c, &c->all[i], err);
	}
	if (repair->has_list)
		doubt_the_list(c);
	else
		doubt_without_list(repair, c, has_managed, err);
	return ffs_ok(err);
}

void ffs_candidates_free(struct ffs_candidates *candidates)
{
	free(candidates->all);
	ffs_names_free(&candidates->names);
}
