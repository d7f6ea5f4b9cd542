/* What the reader of postings does not check by itself: frequencies, skip entries' sums, and positions. */
#include "index/check/field_check.h"

static struct ffs_slice skip_entry(const struct ffs_postings *postings)
{
	return ffs_slice_from(postings->skip, postings->place.block * ffs_skip_entry_size(postings->record));
}

static bool check_block_max(const struct ffs_field_check *check, const struct ffs_postings *postings)
{
	if (!check->fieldnorm_ids || postings->record == FFS_RECORD_BASIC)
		return true;
	struct ffs_block_max best =
		ffs_block_max_choose(&check->norms, check->fieldnorm_ids, postings->docs, postings->tfs);
	return (best.fieldnorm_id == postings->max_fieldnorm_id && best.tf == postings->max_tf) ||
	       ffs_corrupt(skip_entry(postings), check->err,
			   "a skip entry's best document has the fieldnorm id %u and tf %u, but its block's "
			   "has %u and %u",
			   postings->max_fieldnorm_id, postings->max_tf, best.fieldnorm_id, best.tf);
}

/* Adds the block's frequencies to `total`. */
static bool check_block(struct ffs_field_check *check, struct ffs_postings *postings, bool json_scalar,
			uint64_t *total)
{
	if (!ffs_postings_unpack(postings, check->err))
		return false;
	uint64_t sum = 0;
	for (size_t i = 0; i < postings->count; i++)
		sum += postings->tfs[i];
	for (size_t i = 0; check->lengths && i < postings->count; i++)
		check->lengths[postings->docs[i]] += postings->tfs[i];
	sum -= postings->zero_tfs;
	*total += sum;
	/* Up to tantivy 0.21 a JSON number's frequencies were all zero. */
	if (postings->zero_tfs && !json_scalar)
		return ffs_corrupt(ffs_slice_from(postings->data, postings->place.offset), check->err,
				   "a term has the frequency 0");
	if (postings->packed && postings->record == FFS_RECORD_POSITION && sum != postings->tf_sum)
		return ffs_corrupt(skip_entry(postings), check->err,
				   "a skip entry's sum of frequencies is %u, but its block's is %ju",
				   postings->tf_sum, (uintmax_t)sum);
	return !postings->packed || check_block_max(check, postings);
}

static bool check_positions(struct ffs_field_check *check, const struct ffs_term_info *info,
			    uint64_t expected)
{
	struct ffs_positions positions;
	uint64_t count;
	if (!ffs_inverted_positions(&check->inverted, info, &positions, check->err))
		return false;
	for (size_t block = 0; block < positions.widths.len; block++)
		if (positions.widths.data[block] > 32)
			return ffs_corrupt(ffs_slice_from(positions.widths, block), check->err,
					   "bit width above 32");
	return ffs_positions_count(&positions, &count, check->err) &&
	       (count == expected ||
		ffs_corrupt(positions.data, check->err,
			    "a term has %ju positions, but its frequencies add up to %ju", (uintmax_t)count,
			    (uintmax_t)expected));
}

bool ffs_check_postings(struct ffs_field_check *check, const struct ffs_term_info *info, bool json_scalar)
{
	struct ffs_postings postings;
	uint64_t total = 0;
	if (!ffs_inverted_postings(&check->inverted, info, &postings, check->err))
		return false;
	while (postings.count)
		if (!check_block(check, &postings, json_scalar, &total) ||
		    !ffs_postings_next_block(&postings, check->err))
			return false;
	if (postings.place.offset != postings.data.len)
		return ffs_corrupt(ffs_slice_from(postings.data, postings.place.offset), check->err,
				   "bytes follow a term's postings");
	enum ffs_record record = check->inverted.field->record;
	if (postings.record != record && !json_scalar && !check->schemaless)
		return ffs_corrupt(postings.data, check->err,
				   "a term has no frequencies, but its field records them");
	check->lengths_are_least |= postings.record == FFS_RECORD_BASIC;
	return !check->has_positions ||
	       check_positions(check, info, postings.record == FFS_RECORD_POSITION ? total : 0);
}
