/* A commit of Quickwit splits in name order: which are shown, which are opened now, and the bad ones. */
#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>

#include "codec/text/date.h"
#include "index/read/shelf.h"
#include "index/source/loaders.h"
#include "index/source/split_opener.h"

#define LARGE_LIST_BYTES (1U << 20)

static bool list_folder(const struct ffs_source *source, struct ffs_metastore *splits, struct ffs_error *err)
{
	struct ffs_names names;
	bool ok = ffs_source_list(source, &names, err);
	for (size_t i = 0; ok && i < names.count; i++)
		if (ffs_bytes_end_with(ffs_bytes_of(names.names[i]), ffs_bytes_of(FFS_SPLIT_SUFFIX)))
			ok = ffs_metastore_add_file(splits, names.names[i], err);
	ffs_names_free(&names);
	return ok;
}

static bool read_list(const struct ffs_source *source, struct ffs_metastore *splits, struct ffs_error *err)
{
	struct ffs_buffer text = { 0 };
	bool own = source->split_list == FFS_SPLITS_OF_METASTORE;
	const char *name = own ? FFS_METASTORE_FILE : source->list_path;
	bool ok = own ? ffs_source_read(source, name, &text, err)
		      : ffs_read_file(AT_FDCWD, name, FFS_MAX_META_BYTES, &text, NULL, err);
	struct ffs_origin origin = { name, text.data, 0 };
	struct ffs_slice slice = { text.data, text.len, &origin };
	ok = ok && (own ? ffs_metastore_parse : ffs_split_list_parse)(slice, splits, err);
	ffs_buffer_free(&text);
	/* Parsed, it took several times its size, which each thread that ever reloads it would keep. */
	if (slice.len > LARGE_LIST_BYTES)
		malloc_trim(0);
	return ok;
}

static bool is_in_period(const struct ffs_source_options *options, const struct ffs_split_info *split)
{
	int64_t since = ffs_floor_div(options->since.nanos, FFS_NANOS_PER_SECOND);
	int64_t until = ffs_floor_div(options->until.nanos, FFS_NANOS_PER_SECOND) +
			(options->until.nanos % FFS_NANOS_PER_SECOND != 0);
	return !split->has_times || ((!options->since.given || split->last_second >= since) &&
				     (!options->until.given || split->first_second < until));
}

static bool choose(const struct ffs_source *source, struct ffs_metastore *splits, struct ffs_error *err)
{
	bool any_times = !ffs_split_count(splits);
	for (size_t i = 0; i < ffs_split_count(splits); i++) {
		struct ffs_split_info *split = ffs_split_at(splits, i);
		split->shown = split->state <= FFS_SPLIT_PUBLISHED && is_in_period(&source->options, split);
		any_times |= split->has_times;
	}
	return any_times || !(source->options.since.given || source->options.until.given) ||
	       ffs_fail(err, FFS_INVALID, FFS_PERIOD_NEEDS);
}

struct loading {
	struct ffs_split_opener opener;
	struct ffs_metastore *splits;
	struct ffs_buffer *segments; /* of each split, as pointers */
	struct ffs_buffer due;       /* pointers to the splits that are to be opened next */
};

/* Takes the segments that the commit before has of this split, if nothing has happened to them. */
static bool carry_over(const struct ffs_source *source, struct ffs_split_info *split, bool may_be_deferred,
		       struct ffs_buffer *segments)
{
	const struct ffs_commit *before = source->commit;
	const struct ffs_split_info *old = before ? ffs_metastore_find(&before->splits, split->file) : NULL;
	bool same = old && old->segments && !old->failure && (!split->has_docs || old->docs == split->docs) &&
		    ffs_buffer_reserve(segments, old->segments * sizeof(struct ffs_segment *));
	for (size_t i = 0; same && i < old->segments; i++) {
		const struct ffs_segment *segment = before->all.readers[old->first_segment + i].segment;
		same = ffs_segment_is_current(segment, source->dir) &&
		       (!ffs_segment_is_deferred(segment) || (may_be_deferred && !segment->shelved->failure));
	}
	for (size_t i = 0; same && i < old->segments; i++) {
		struct ffs_segment *segment =
			ffs_segment_retain(before->all.readers[old->first_segment + i].segment);
		ffs_buffer_add(segments, &segment, sizeof(struct ffs_segment *));
	}
	if (same) {
		split->has_docs = true;
		split->docs = old->docs;
		split->bytes = old->bytes;
		split->opstamp = old->opstamp;
	}
	return same;
}

static size_t index_of(const struct loading *loading, const struct ffs_split_info *split)
{
	return (size_t)(split - ffs_split_at(loading->splits, 0));
}

static struct ffs_buffer *segments_of(const struct loading *loading, const struct ffs_split_info *split)
{
	return &loading->segments[index_of(loading, split)];
}

static bool is_loaded(const struct loading *loading, const struct ffs_split_info *split)
{
	return segments_of(loading, split)->len || split->failure;
}

static bool open_one(void *context, size_t index, struct ffs_error *err)
{
	struct loading *loading = context;
	const struct ffs_source *source = loading->opener.source;
	struct ffs_split_info *split = FFS_ITEMS(&loading->due, struct ffs_split_info *)[index];
	struct ffs_buffer *segments = segments_of(loading, split);
	struct ffs_error failure = { 0 };
	if (carry_over(source, split, false, segments))
		return true;
	ffs_meta_release(ffs_split_opener_open(&loading->opener, split, segments, NULL, &failure));
	if (ffs_ok(&failure))
		return ffs_split_shelve(source, split, segments, err);
	/* Without its number of documents, those of the later splits could not be numbered. */
	if (!ffs_is_fault_of_split(&failure) || !(split->has_docs || source->options.keep_going))
		return ffs_error_merge(err, &failure);
	split->failure = strdup(failure.message);
	return split->failure || ffs_fail_nomem(err);
}

static void make_due(struct loading *loading, struct ffs_split_info *split)
{
	if (split->shown && !is_loaded(loading, split))
		ffs_buffer_add(&loading->due, &split, sizeof(struct ffs_split_info *));
}

static bool open_due(struct loading *loading, struct ffs_error *err)
{
	bool ok = ffs_buffer_ok(&loading->due, err) &&
		  ffs_source_spread(loading->opener.source,
				    FFS_ITEM_COUNT(&loading->due, struct ffs_split_info *), open_one, loading,
				    err);
	loading->due.len = 0;
	return ok;
}

static int by_mapping(const struct ffs_split_info *a, const struct ffs_split_info *b)
{
	return strcmp(a->mapping_uid ? a->mapping_uid : "", b->mapping_uid ? b->mapping_uid : "");
}

/* Ids rise with time. */
static int by_mapping_then_newest(const void *a, const void *b)
{
	const struct ffs_split_info *left = *(struct ffs_split_info *const *)a;
	const struct ffs_split_info *right = *(struct ffs_split_info *const *)b;
	int order = by_mapping(left, right);
	return order ? order : (left < right) - (left > right);
}

/* The shown splits of one doc mapping, newest first. */
struct family {
	struct ffs_split_info **splits;
	size_t count;
	const struct ffs_buffer *sample; /* the segments of the first that could be opened, or NULL */
};

/* Takes the next one off `rest`, which is sorted. */
static struct family next_family(const struct loading *loading, struct family *rest)
{
	struct family family = { rest->splits };
	for (; family.count < rest->count && !by_mapping(rest->splits[0], rest->splits[family.count]);
	     family.count++) {
		const struct ffs_split_info *split = rest->splits[family.count];
		if (!family.sample && !split->failure && is_loaded(loading, split))
			family.sample = segments_of(loading, split);
	}
	rest->splits += family.count;
	rest->count -= family.count;
	return family;
}

/* Opens up to so many of each family that has no sample yet. */
static bool open_samples(struct loading *loading, struct family all, size_t most, struct ffs_error *err)
{
	while (all.count) {
		struct family family = next_family(loading, &all);
		for (size_t i = 0; !family.sample && i < FFS_MIN(family.count, most); i++)
			make_due(loading, family.splits[i]);
	}
	return open_due(loading, err);
}

static bool defer_family(struct loading *loading, struct family family, struct ffs_error *err)
{
	const struct ffs_source *source = loading->opener.source;
	struct ffs_meta *outline = FFS_ITEMS(family.sample, struct ffs_segment *)[0]->meta;
	for (size_t i = 0; i < family.count; i++) {
		struct ffs_split_info *split = family.splits[i];
		struct ffs_buffer *segments = segments_of(loading, split);
		if (!is_loaded(loading, split) && !carry_over(source, split, true, segments) &&
		    !ffs_split_defer(source, split, index_of(loading, split), outline, segments, err))
			return false;
	}
	return true;
}

/* Of each doc mapping it opens only the newest sound split, which tells the fields of the others. */
static bool defer_most(struct loading *loading, struct ffs_error *err)
{
	struct family all = { (struct ffs_split_info **)ffs_alloc(ffs_split_count(loading->splits),
								  sizeof(struct ffs_split_info *), err) };
	if (!all.splits)
		return false;
	for (size_t i = 0; i < ffs_split_count(loading->splits); i++)
		if (ffs_split_at(loading->splits, i)->shown && ffs_split_at(loading->splits, i)->has_docs)
			all.splits[all.count++] = ffs_split_at(loading->splits, i);
	qsort((void *)all.splits, all.count, sizeof(struct ffs_split_info *), by_mapping_then_newest);
	bool ok = open_samples(loading, all, 1, err) && open_samples(loading, all, FFS_REMOTE_THREADS, err) &&
		  open_samples(loading, all, SIZE_MAX, err);
	for (struct family rest = all; ok && rest.count;) {
		struct family family = next_family(loading, &rest);
		ok = !family.sample || !ffs_split_is_plain(family.sample) ||
		     defer_family(loading, family, err);
	}
	free((void *)all.splits);
	return ok;
}

/* Keeps the numbers of a bad split's documents, and fails every read of them with the cause. */
static struct ffs_segment *stand_in(const struct ffs_split_info *split, size_t index, struct ffs_error *err)
{
	struct ffs_segment_meta info = ffs_split_made_up_info(split, index);
	struct ffs_segment *segment = ffs_segment_new(&info, NULL, false, err);
	for (enum ffs_component component = 0; segment && component < FFS_DEL; component++) {
		segment->files[component].failure = strdup(split->failure);
		if (!segment->files[component].failure) {
			ffs_error_set(err, FFS_NOMEM, "out of memory");
			ffs_segment_release(segment);
			return NULL;
		}
	}
	return segment;
}

static bool add_segments(struct ffs_commit *commit, const struct ffs_buffer *segments, struct ffs_error *err)
{
	for (size_t i = 0; i < FFS_ITEM_COUNT(segments, struct ffs_segment *); i++)
		if (!ffs_commit_add(commit, ffs_segment_retain(FFS_ITEMS(segments, struct ffs_segment *)[i]),
				    err))
			return false;
	return true;
}

static bool add_split(struct ffs_commit *commit, size_t index, const struct ffs_buffer *segments,
		      struct ffs_error *err)
{
	struct ffs_split_info *split = ffs_split_at(&commit->splits, index);
	split->first_segment = commit->all.count;
	if (!split->failure) {
		add_segments(commit, segments, err);
	} else if (split->has_docs) {
		ffs_commit_add(commit, stand_in(split, index, err), err);
	} else {
		split->shown = false;
		ffs_buffer_add(&commit->left_out, split->failure, strlen(split->failure) + 1);
	}
	split->segments = commit->all.count - split->first_segment;
	return ffs_buffer_ok(&commit->left_out, err) && ffs_ok(err);
}

/* With no split to take the schema from, every field would seem not to exist. */
static bool has_sound_split(const struct ffs_metastore *splits, struct ffs_error *err)
{
	const char *failure = NULL;
	for (size_t i = 0; i < ffs_split_count(splits); i++) {
		const struct ffs_split_info *split = ffs_split_at(splits, i);
		if (split->shown && !split->failure)
			return true;
		failure = failure ? failure : split->failure;
	}
	if (failure && splits->index_uri)
		return ffs_fail(
			err, FFS_CORRUPT,
			"no split can be opened: %s (if they are not here but at the index_uri, give that as "
			"SOURCE and this metastore as --splits)",
			failure);
	return !failure || ffs_fail(err, FFS_CORRUPT, "no split can be opened: %s", failure);
}

static void finish_meta(struct ffs_commit *commit)
{
	for (size_t i = 0; i < ffs_split_count(&commit->splits); i++) {
		const struct ffs_split_info *split = ffs_split_at(&commit->splits, i);
		commit->deferred |=
			split->segments &&
			ffs_segment_is_deferred(commit->all.readers[split->first_segment].segment);
		commit->meta->opstamp = FFS_MAX(commit->meta->opstamp, split->opstamp);
		if (split->failure && split->segments)
			commit->all.readers[split->first_segment].segment->meta =
				ffs_meta_retain(commit->meta);
	}
}

static bool load_chosen(const struct ffs_source *source, struct ffs_commit *commit, struct ffs_error *err)
{
	size_t count = ffs_split_count(&commit->splits);
	struct loading loading = { .splits = &commit->splits,
				   .segments = ffs_alloc(count, sizeof(*loading.segments), err) };
	if (!loading.segments)
		return false;
	ffs_split_opener_init(&loading.opener, source);
	bool ok = !source->bucket || !source->options.by_range || source->options.verify ||
		  defer_most(&loading, err);
	for (size_t i = 0; i < count; i++)
		make_due(&loading, ffs_split_at(&commit->splits, i));
	ok = ok && open_due(&loading, err);
	for (size_t i = 0; i < count; i++) {
		ok = ok && add_split(commit, i, &loading.segments[i], err);
		ffs_segments_release(&loading.segments[i]);
	}
	ffs_split_opener_end(&loading.opener);
	ffs_buffer_free(&loading.due);
	free(loading.segments);
	return ok;
}

bool ffs_load_splits(const struct ffs_source *source, struct ffs_commit *commit, struct ffs_error *err)
{
	struct ffs_metastore *splits = &commit->splits;
	if (!(source->split_list == FFS_SPLITS_OF_FOLDER ? list_folder : read_list)(source, splits, err) ||
	    !choose(source, splits, err) || !load_chosen(source, commit, err) ||
	    !has_sound_split(splits, err) || !ffs_unite_schemas(commit, err))
		return false;
	finish_meta(commit);
	return true;
}

bool ffs_load_split(const struct ffs_source *source, struct ffs_commit *commit, struct ffs_error *err)
{
	if (!ffs_metastore_add_file(&commit->splits, basename(source->path), err))
		return false;
	struct ffs_split_opener opener;
	struct ffs_buffer segments = { 0 };
	struct ffs_split_info *split = ffs_split_at(&commit->splits, 0);
	split->shown = true;
	ffs_split_opener_init(&opener, source);
	commit->meta = ffs_split_opener_open(&opener, split, &segments, &commit->meta_text, err);
	bool ok = commit->meta && ffs_split_shelve(source, split, &segments, err) &&
		  add_split(commit, 0, &segments, err);
	ffs_split_opener_end(&opener);
	ffs_segments_release(&segments);
	return ok;
}
