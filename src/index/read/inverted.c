/* Finding a field's sections, and a term's ranges in them. */
#include "index/read/inverted.h"

#include "io/range.h"

bool ffs_inverted_open(struct ffs_inverted *inverted, struct ffs_segment *segment,
		       const struct ffs_field *field, struct ffs_error *err)
{
	*inverted = (struct ffs_inverted){ .segment = segment };
	if (!ffs_segment_open(segment, err))
		return false;
	inverted->field = ffs_schema_match(&segment->meta->schema, field);
	if (!inverted->field || !inverted->field->indexed)
		return true;
	const struct ffs_composite *composite = ffs_segment_composite(segment, FFS_TERM, err);
	const struct ffs_slice *section =
		composite ? ffs_composite_find(composite, inverted->field->id) : NULL;
	if (!section || ffs_termdict_open(*section, &inverted->terms, err))
		return composite != NULL;
	inverted->terms = (struct ffs_termdict){ 0 };
	return false;
}

static const struct ffs_slice *section_of(const struct ffs_inverted *inverted, enum ffs_component component,
					  struct ffs_error *err)
{
	const struct ffs_composite *composite = ffs_segment_composite(inverted->segment, component, err);
	const struct ffs_slice *section =
		composite ? ffs_composite_find(composite, inverted->field->id) : NULL;
	if (composite && !section)
		ffs_slice_error(inverted->segment->files[component].bytes, err, FFS_CORRUPT,
				"field \"%s\" has terms but no section here", inverted->field->name);
	return section;
}

bool ffs_inverted_load(struct ffs_inverted *inverted, struct ffs_error *err)
{
	if (inverted->postings.origin || !inverted->terms.kind)
		return true;
	const struct ffs_slice *section = section_of(inverted, FFS_IDX, err);
	if (!section || !ffs_fetch_head(*section, sizeof(uint64_t), err))
		return false;
	struct ffs_cursor c = ffs_cursor_on(*section, err);
	inverted->total_tokens = ffs_read_u64(&c, "the field's number of tokens");
	if (ffs_ok(err))
		inverted->postings = c.rest;
	return ffs_ok(err);
}

bool ffs_inverted_postings(struct ffs_inverted *inverted, const struct ffs_term_info *info,
			   struct ffs_postings *postings, struct ffs_error *err)
{
	struct ffs_slice bytes;
	return ffs_inverted_load(inverted, err) &&
	       ffs_slice_range(inverted->postings, info->postings_start, info->postings_end,
			       "a term's postings", &bytes, err) &&
	       ffs_fetch_within(inverted->postings, bytes, err) &&
	       ffs_postings_open(postings, bytes, info->doc_freq,
				 inverted->field ? inverted->field->record : FFS_RECORD_BASIC,
				 inverted->segment->info.max_doc, err);
}

bool ffs_inverted_positions(struct ffs_inverted *inverted, const struct ffs_term_info *info,
			    struct ffs_positions *positions, struct ffs_error *err)
{
	struct ffs_slice bytes = { 0 };
	if (info->doc_freq && inverted->field->record == FFS_RECORD_POSITION) {
		const struct ffs_slice *section = section_of(inverted, FFS_POS, err);
		if (!section ||
		    !ffs_slice_range(*section, info->positions_start, info->positions_end,
				     "a term's positions", &bytes, err) ||
		    !ffs_fetch_within(*section, bytes, err))
			return false;
	}
	return ffs_positions_open(positions, bytes, err);
}
