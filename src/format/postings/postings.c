/*
 * postings := [VInt length, a skip entry for each full block], the blocks, VInt gaps, VInt frequencies.
 * skip entry := u32 last doc, u8 doc width; with frequencies u8 tf width, [u32 tf sum,] u8 fieldnorm id, u8
 * tf. block := 128 packed document gaps, 128 packed frequencies.
 */
#include "format/postings/postings.h"

#include "format/postings/tail.h"

FFS_INLINE bool read_skip_entry(struct ffs_postings *restrict postings, struct ffs_error *err)
{
	size_t at = postings->place.block * ffs_skip_entry_size(postings->record);
	const uint8_t *entry = postings->skip.data + at;
	uint8_t width = entry[4];
	postings->count = FFS_BLOCK_LEN;
	struct ffs_skip_entry told = ffs_postings_entry(postings, postings->place.block);
	postings->last_doc = told.last_doc;
	postings->tf_bits = told.tf_bits;
	postings->max_fieldnorm_id = told.max_fieldnorm_id;
	postings->max_tf = told.max_tf;
	postings->minus_one = width & FFS_MINUS_ONE_FLAG;
	postings->doc_bits = width & (uint8_t)~FFS_MINUS_ONE_FLAG;
	if (postings->record == FFS_RECORD_POSITION)
		postings->tf_sum = ffs_load_u32(entry + 6);
	postings->doc_bytes = (size_t)16 * postings->doc_bits;
	postings->tf_bytes = (size_t)16 * postings->tf_bits;
	if (postings->doc_bits > 32 || postings->tf_bits > 32 || postings->last_doc >= postings->max_doc ||
	    postings->last_doc <= postings->previous_doc ||
	    postings->place.offset + postings->doc_bytes + postings->tf_bytes > postings->data.len)
		return ffs_corrupt(ffs_slice_from(postings->skip, at), err, "bad skip entry");
	return true;
}

FFS_INLINE bool enter_block(struct ffs_postings *postings, struct ffs_error *err)
{
	postings->packed = postings->place.block < postings->packed_blocks;
	if (postings->packed)
		return read_skip_entry(postings, err);
	postings->count =
		postings->place.block == postings->packed_blocks ? postings->doc_freq % FFS_BLOCK_LEN : 0;
	postings->last_doc = UINT32_MAX;
	postings->minus_one = false;
	postings->doc_bits = postings->tf_bits = postings->max_fieldnorm_id = postings->max_tf = 0;
	postings->tf_sum = 0;
	postings->doc_bytes = postings->tf_bytes = 0;
	return true;
}

bool ffs_postings_open(struct ffs_postings *postings, struct ffs_slice bytes, uint32_t doc_freq,
		       enum ffs_record record, uint32_t max_doc, struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(bytes, err);
	postings->skip = (struct ffs_slice){ 0 };
	postings->place = (struct ffs_postings_place){ 0 };
	postings->count = postings->previous_doc = postings->last_doc = postings->zero_tfs = 0;
	postings->tf_sum = 0;
	if (doc_freq > max_doc || max_doc > INT32_MAX)
		return ffs_corrupt(bytes, err, "a term is in %u of %u documents", doc_freq, max_doc);
	postings->doc_freq = doc_freq;
	postings->max_doc = max_doc;
	postings->record = record;
	postings->packed_blocks = doc_freq / FFS_BLOCK_LEN;
	if (postings->packed_blocks) {
		postings->skip = ffs_take(&c, ffs_read_vint(&c, "the skip data"), "the skip data");
		if (postings->skip.len == postings->packed_blocks * ffs_skip_entry_size(FFS_RECORD_BASIC))
			postings->record = FFS_RECORD_BASIC;
		else if (postings->skip.len != postings->packed_blocks * ffs_skip_entry_size(record))
			return ffs_corrupt(bytes, err,
					   "the skip data does not fit %u documents recorded as %s", doc_freq,
					   ffs_record_name(record));
	}
	postings->skip_bytes = bytes.len - c.rest.len;
	postings->data = c.rest;
	return enter_block(postings, err);
}

bool ffs_postings_next_block(struct ffs_postings *postings, struct ffs_error *err)
{
	postings->previous_doc = postings->last_doc;
	postings->place.block += postings->count > 0;
	postings->place.offset += postings->doc_bytes + postings->tf_bytes;
	postings->place.positions_before += postings->tf_sum;
	return enter_block(postings, err);
}

bool ffs_postings_skip_to(struct ffs_postings *postings, uint32_t doc, struct ffs_error *err)
{
	if (postings->last_doc >= doc)
		return true;
	if (!postings->packed)
		return ffs_postings_next_block(postings, err);
	const size_t size = ffs_skip_entry_size(postings->record);
	const uint32_t tf_mask = postings->record != FFS_RECORD_BASIC ? UINT8_MAX : 0;
	const bool has_sum = postings->record == FFS_RECORD_POSITION;
	uint32_t block = postings->place.block;
	uint64_t widths = 0, positions = 0;
	const uint8_t *entry = postings->skip.data + block * size;
	do {
		widths += (entry[4] & ~FFS_MINUS_ONE_FLAG) + (entry[tf_mask ? 5 : 4] & tf_mask);
		positions += has_sum ? ffs_load_u32(entry + 6) : 0;
		entry += size;
	} while (++block < postings->packed_blocks && ffs_load_u32(entry) < doc);
	postings->place.block = block;
	postings->place.offset += 16 * widths;
	postings->place.positions_before += positions;
	postings->previous_doc = ffs_load_u32(entry - size);
	return enter_block(postings, err);
}

bool ffs_postings_resume(struct ffs_postings *postings, struct ffs_postings_place place,
			 struct ffs_error *err)
{
	uint32_t before = FFS_MIN(place.block, postings->packed_blocks);
	postings->place = place;
	postings->previous_doc = before ? ffs_postings_entry(postings, before - 1).last_doc : 0;
	return enter_block(postings, err);
}

static bool docs_rise(const struct ffs_postings *postings)
{
	unsigned falls = postings->place.block && postings->docs[0] <= postings->previous_doc;
	for (size_t i = 1; i < FFS_BLOCK_LEN; i++)
		falls |= postings->docs[i] <= postings->docs[i - 1];
	return !falls;
}

static bool unpack_packed_docs(struct ffs_postings *postings, struct ffs_slice bytes, struct ffs_error *err)
{
	const struct ffs_kernels *kernels = ffs_kernels();
	kernels->unpack_block(bytes.data, postings->doc_bits, postings->docs);
	kernels->prefix_sum(postings->docs,
			    postings->previous_doc - (postings->minus_one && !postings->place.block),
			    postings->minus_one);
	/* Narrow gaps that are all at least 1 cannot wrap, so their last sum vouches for the rest. */
	bool surely_rising = postings->minus_one && postings->doc_bits < 24;
	if (postings->docs[FFS_BLOCK_LEN - 1] != postings->last_doc ||
	    !(surely_rising || docs_rise(postings)))
		return ffs_corrupt(bytes, err, "a block's documents do not rise to its skip entry's last");
	return true;
}

static bool unpack_tail_docs(struct ffs_postings *postings, struct ffs_slice bytes, struct ffs_error *err)
{
	const uint32_t count = postings->count;
	uint32_t *docs = postings->docs;
	struct ffs_cursor c = ffs_cursor_on(bytes, err);
	ffs_read_vints(&c, count, docs, "a document");
	uint64_t doc = postings->previous_doc;
	bool repeats = count && postings->place.block && !docs[0];
	for (uint32_t i = 0; i < count; i++) {
		repeats |= i && !docs[i];
		docs[i] = (uint32_t)(doc += docs[i]);
	}
	if (!count || !ffs_ok(err))
		return ffs_ok(err);
	if (repeats || doc >= postings->max_doc)
		return ffs_corrupt(bytes, err, "a term's documents do not rise within the segment");
	postings->last_doc = (uint32_t)doc;
	postings->doc_bytes = bytes.len - c.rest.len;
	postings->tf_bytes = c.rest.len;
	if (!postings->packed_blocks && !c.rest.len)
		postings->record = FFS_RECORD_BASIC;
	return true;
}

FFS_INLINE bool unpack_docs(struct ffs_postings *postings, struct ffs_error *err)
{
	struct ffs_slice bytes = ffs_slice_from(postings->data, postings->place.offset);
	return postings->packed ? unpack_packed_docs(postings, bytes, err)
				: unpack_tail_docs(postings, bytes, err);
}

/* Before 0.22, a JSON number was written with a frequency of 0, for none. */
static void mend_zero_tfs(struct ffs_postings *postings)
{
	uint32_t *tfs = postings->tfs, zeros = 0;
	for (size_t i = 0, count = postings->count; i < count; i++)
		zeros += !tfs[i];
	for (size_t i = 0; zeros && i < postings->count; i++)
		tfs[i] += !tfs[i];
	postings->zero_tfs = zeros;
}

static void unpack_packed_tfs(struct ffs_postings *postings, struct ffs_slice packed, struct ffs_error *err)
{
	ffs_kernels()->unpack_block(packed.data, postings->tf_bits, postings->tfs);
	if (!postings->minus_one) {
		mend_zero_tfs(postings);
		return;
	}
	for (size_t i = 0; i < FFS_BLOCK_LEN; i++)
		postings->tfs[i]++;
	/* Only the widest can wrap. */
	for (size_t i = 0; postings->tf_bits == 32 && i < FFS_BLOCK_LEN; i++)
		if (!postings->tfs[i])
			ffs_slice_error(packed, err, FFS_CORRUPT, "a term has the frequency 0");
}

FFS_INLINE bool unpack_tfs(struct ffs_postings *postings, struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(
		ffs_slice_from(postings->data, postings->place.offset + postings->doc_bytes), err);
	postings->zero_tfs = 0;
	if (postings->record == FFS_RECORD_BASIC) {
		for (size_t i = 0, count = postings->count; i < count; i += 4)
			memcpy(postings->tfs + i, (const uint32_t[]){ 1, 1, 1, 1 }, 4 * sizeof(uint32_t));
	} else if (postings->packed) {
		unpack_packed_tfs(postings, c.rest, err);
	} else {
		ffs_read_vints(&c, postings->count, postings->tfs, "a frequency");
		mend_zero_tfs(postings);
	}
	return ffs_ok(err) && (postings->packed || !c.rest.len ||
			       ffs_corrupt(c.rest, err, "bytes follow a term's postings"));
}

bool ffs_postings_unpack_docs(struct ffs_postings *postings, struct ffs_error *err)
{
	return unpack_docs(postings, err);
}

bool ffs_postings_unpack_tfs(struct ffs_postings *postings, struct ffs_error *err)
{
	return unpack_tfs(postings, err);
}

bool ffs_postings_unpack(struct ffs_postings *postings, struct ffs_error *err)
{
	return unpack_docs(postings, err) && unpack_tfs(postings, err);
}

bool ffs_postings_read_few(struct ffs_postings *postings, struct ffs_bytes bytes, uint32_t doc_freq,
			   enum ffs_record record, uint32_t max_doc)
{
	const uint8_t *at = bytes.data, *end = at + bytes.len;
	uint32_t doc = 0;
	for (uint32_t i = 0; i < doc_freq; i++) {
		uint32_t gap = 0, shift = 0;
		for (; at < end && *at < 0x80 && shift < 21; shift += 7)
			gap |= (uint32_t)*at++ << shift;
		if (at == end || *at < 0x80)
			return false;
		gap |= (*at++ & 0x7fU) << shift;
		postings->docs[i] = doc += gap;
		if (!gap && i)
			return false;
	}
	postings->record = at == end ? FFS_RECORD_BASIC : record;
	postings->doc_bytes = (size_t)(at - bytes.data);
	postings->tf_bytes = (size_t)(end - at);
	if (doc >= max_doc || postings->tf_bytes != (postings->record == FFS_RECORD_BASIC ? 0 : doc_freq))
		return false;
	for (uint32_t i = 0; i < doc_freq; i++) {
		uint8_t byte = at == end ? 0x81 : at[i];
		if (byte <= 0x80)
			return false;
		postings->tfs[i] = byte & 0x7fU;
	}
	postings->place = (struct ffs_postings_place){ 0 };
	postings->count = doc_freq;
	postings->packed = false;
	postings->last_doc = doc;
	return true;
}
