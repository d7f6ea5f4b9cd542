/* Lets the user settle which segments and deletes were live, or lists the choices. It never guesses. */
#include <inttypes.h>
#include <stdlib.h>

#include "index/cure/repair/candidates.h"
#include "index/cure/words.h"
#include "index/source/loaders.h"

static struct ffs_candidate *named(const struct ffs_candidates *c, const char *answer, struct ffs_error *err)
{
	size_t len = strcspn(answer, "."), matches = 0;
	struct ffs_candidate *match = NULL;
	for (size_t i = 0; len && i < c->count; i++) {
		if (strncmp(c->all[i].info.id, answer, len) == 0) {
			match = &c->all[i];
			matches++;
		}
	}
	if (matches != 1)
		ffs_error_set(err, FFS_INVALID, "\"%s\" is the start of %s", answer,
			      matches ? "several segments' ids" : "no segment's id");
	return matches == 1 ? match : NULL;
}

static bool choose_deletes(const struct ffs_repair *repair, struct ffs_candidate *one, const char *ending,
			   struct ffs_error *err)
{
	char *end;
	uint64_t opstamp = strtoull(ending + 1, &end, 10);
	one->doubt_of_deletes = NULL;
	one->deletes_named = true;
	if (strcmp(ending, ".none") == 0) {
		one->info.has_deletes = false;
		one->info.delete_opstamp = one->info.deleted = 0;
		return true;
	}
	return (strcmp(end, ".del") == 0 && ffs_take_deletes(repair, &one->info, opstamp, err)) ||
	       ffs_fail(err, FFS_INVALID, "%s%s is not a sound file of deletes", one->info.id, ending);
}

static bool answer_for_one(const struct ffs_repair *repair, struct ffs_candidates *c, const char *answer,
			   bool keep, struct ffs_error *err)
{
	struct ffs_candidate *one = named(c, answer, err);
	if (!one)
		return false;
	if (keep && !one->counted)
		return ffs_fail(err, FFS_INVALID, "nothing tells how many documents segment %s has",
				one->info.id);
	one->live = keep;
	one->named = true;
	one->doubt = NULL;
	const char *ending = strchr(answer, '.');
	return !keep || !ending || choose_deletes(repair, one, ending, err);
}

/* Or a user who put an old meta.json back would take them for kept, and gc would remove them. */
static bool refuse_all_of_none(const struct ffs_repair *repair, const struct ffs_candidates *c,
			       struct ffs_error *err)
{
	struct ffs_buffer *report = &repair->treatment->report;
	bool listed = false;
	for (const struct ffs_candidate *one = c->all; one < c->all + c->count; one++)
		if (one->doubt || (one->live && one->doubt_of_deletes))
			return true;
	for (const struct ffs_candidate *one = c->all; one < c->all + c->count; one++) {
		if (one->live || !one->counted || one->file_missing)
			continue;
		listed = true;
		ffs_buffer_printf(report, "segment %s (", one->info.id);
		ffs_say_count(report, one->info.max_doc, "document");
		ffs_buffer_printf(report, "): meta.json does not name it\n  --keep %s\n", one->info.id);
	}
	return !listed ||
	       (ffs_buffer_ok(report, err) &&
		ffs_fail(err, FFS_INVALID,
			 "--keep all takes only segments in doubt, and there are none, so nothing was "
			 "changed: name each orphan that was live, or leave --keep all out"));
}

/* Leaving out goes last, as it can bring nothing back. */
static bool apply_answers(const struct ffs_repair *repair, struct ffs_candidates *c, struct ffs_error *err)
{
	const struct ffs_strings answers[] = { repair->request->keep, repair->request->leave };
	bool all[2] = { false, false };
	for (size_t kind = 0; kind < 2; kind++) {
		for (size_t i = 0; i < answers[kind].count && ffs_ok(err); i++) {
			if (strcmp(answers[kind].items[i], "all") == 0)
				all[kind] = true;
			else
				answer_for_one(repair, c, answers[kind].items[i], kind == 0, err);
		}
	}
	if (ffs_ok(err) && repair->has_list)
		ffs_candidates_doubt_more(repair, c, err);
	if (ffs_ok(err) && all[0] && repair->has_list && answers[0].count + answers[1].count == 1 &&
	    !refuse_all_of_none(repair, c, err))
		return false;
	for (struct ffs_candidate *one = c->all; one < c->all + c->count; one++) {
		if (all[1] && (one->doubt || one->doubt_of_deletes))
			one->live = false;
		else if (all[0] && one->doubt)
			one->live = !one->announced;
		else
			continue;
		one->doubt = NULL;
	}
	return ffs_ok(err);
}

static void list_deletes(const struct ffs_repair *repair, const struct ffs_candidates *c,
			 const struct ffs_candidate *one, struct ffs_error *err)
{
	struct ffs_buffer *report = &repair->treatment->report;
	uint64_t opstamp;
	for (size_t i = one->first_name; i < one->end_name; i++) {
		struct ffs_segment_meta info = one->info;
		if (ffs_is_delete_file(c->names.names[i], &opstamp) &&
		    ffs_take_deletes(repair, &info, opstamp, err))
			ffs_buffer_printf(report, "  --keep %s  with %u deleted\n", c->names.names[i],
					  info.deleted);
	}
	ffs_buffer_printf(report, "  --keep %s.none  which brings back all that were deleted\n",
			  one->info.id);
}

static bool list_doubts(const struct ffs_repair *repair, const struct ffs_candidates *c,
			struct ffs_error *err)
{
	struct ffs_buffer *report = &repair->treatment->report;
	size_t doubts = 0;
	bool of_deletes = false;
	for (const struct ffs_candidate *one = c->all; one < c->all + c->count; one++) {
		if (!one->doubt && !(one->live && one->doubt_of_deletes))
			continue;
		doubts++;
		of_deletes |= one->doubt_of_deletes != NULL;
		ffs_buffer_printf(report, "segment %s (", one->info.id);
		ffs_say_count(report, one->info.max_doc, "document");
		ffs_buffer_printf(report, "): %s%s%s\n", one->doubt ? one->doubt : "",
				  one->doubt && one->doubt_of_deletes ? "; and " : "",
				  one->doubt_of_deletes ? one->doubt_of_deletes : "");
		if (one->doubt_of_deletes)
			list_deletes(repair, c, one, err);
		else
			ffs_buffer_printf(report, "  --keep %s\n", one->info.id);
		ffs_buffer_printf(report, "  --leave %s\n", one->info.id);
	}
	return ffs_buffer_ok(report, err) &&
	       (!doubts ||
		ffs_fail(err, FFS_INVALID,
			 "a guess could bring erased documents back, so nothing was changed: pick one "
			 "choice for each segment listed%s",
			 of_deletes ? " (--keep all does not settle deletes)" : ", or --keep all"));
}

static int by_rank(const void *a, const void *b)
{
	const struct ffs_candidate *left = a, *right = b;
	return left->rank != right->rank ? (left->rank < right->rank ? -1 : 1)
					 : strcmp(left->info.id, right->info.id);
}

/* Returns whether it is other than meta.json has it. */
static bool report_choice(const struct ffs_repair *repair, const struct ffs_candidate *one)
{
	struct ffs_buffer *report = &repair->treatment->report;
	const struct ffs_segment_meta *now = &one->info, *was = one->rank == SIZE_MAX
									? NULL
									: &repair->found->segments[one->rank];
	if (one->live ? was && !repair->meta_lost && was->max_doc == now->max_doc &&
				was->deleted == now->deleted && was->delete_opstamp == now->delete_opstamp
		      : !was && repair->has_list)
		return false;
	ffs_buffer_printf(report, "segment %s: %s", now->id, one->live ? "taken as live" : "left out");
	if (one->counted) {
		ffs_buffer_add_string(report, ", with ");
		ffs_say_count(report, now->max_doc, "document");
		ffs_buffer_printf(
			report, ", %u deleted%s\n", now->deleted,
			one->live && one->shares_documents ? "; another segment has some of them too" : "");
	} else {
		ffs_buffer_add_string(report, ", as nothing tells how many documents it has\n");
	}
	return true;
}

/* tantivy names a .del file by the opstamp, so the next must be above all that are in use. */
static uint64_t choose_opstamp(const struct ffs_repair *repair, const struct ffs_candidates *c)
{
	uint64_t highest = repair->found->opstamp, docs = 0, opstamp;
	for (size_t i = 0; i < c->names.count; i++)
		if (ffs_is_delete_file(c->names.names[i], &opstamp))
			highest = FFS_MAX(highest, opstamp);
	for (size_t i = 0; repair->meta_lost && i < c->count; i++)
		docs += c->all[i].info.max_doc;
	return FFS_MAX(highest, docs);
}

static bool make_base(struct ffs_repair *repair, struct ffs_candidates *c, struct ffs_error *err)
{
	struct ffs_segment_meta *live = ffs_alloc(c->count, sizeof(*live), err);
	if (!live)
		return false;
	size_t count = 0;
	qsort(c->all, c->count, sizeof(*c->all), by_rank);
	repair->base_differs = repair->meta_lost;
	for (const struct ffs_candidate *one = c->all; one < c->all + c->count; one++) {
		repair->base_differs |= report_choice(repair, one);
		if (one->live && one->info.deleted < one->info.max_doc)
			live[count++] = one->info;
	}
	repair->base = ffs_repair_make_meta(repair, live, count, choose_opstamp(repair, c), err);
	free(live);
	return repair->base != NULL;
}

/* Files from before tantivy had footers would all count as damaged. */
static bool is_of_this_age(const struct ffs_candidates *c, struct ffs_error *err)
{
	bool whole = false;
	for (size_t i = 0; i < c->count; i++) {
		if (c->all[i].footers)
			return true;
		whole |= !c->all[i].file_missing;
	}
	return !whole ||
	       ffs_fail(err, FFS_UNSUPPORTED,
			"no file has a footer: the index is too old for fastfs, or nothing of it is left");
}

bool ffs_repair_choose_segments(struct ffs_repair *repair, struct ffs_error *err)
{
	struct ffs_candidates c;
	bool ok = ffs_candidates_find(repair, &c, err) && is_of_this_age(&c, err) &&
		  apply_answers(repair, &c, err) && list_doubts(repair, &c, err) &&
		  make_base(repair, &c, err);
	ffs_candidates_free(&c);
	return ok;
}
