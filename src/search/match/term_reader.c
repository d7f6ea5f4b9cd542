/* Moves through one term's postings, and unpacks only the blocks that may hold a hit. */
#include "search/match/term_reader.h"

#include <float.h>
#include <math.h>

/* With gaps this narrow the term is in any window that a block covers, so a seek need not unpack it. */
#define DENSE_BITS 8
/* To look for more documents than this, unpacking a block pays. */
#define MOST_PROBED 16

bool ffs_term_reader_open(struct ffs_term_reader *reader, struct ffs_search *search,
			  const struct ffs_query_term *term, const struct ffs_bm25 *bm25,
			  struct ffs_positions *positions)
{
	struct ffs_inverted inverted;
	struct ffs_term_info info;
	return ffs_inverted_open(&inverted, search->segment, term->field, search->err) &&
	       ffs_termdict_get(&inverted.terms, term->key, &info, search->err) && info.doc_freq &&
	       ffs_term_reader_open_at(reader, search, &inverted, &info, bm25, positions);
}

bool ffs_term_reader_open_at(struct ffs_term_reader *reader, struct ffs_search *search,
			     struct ffs_inverted *inverted, const struct ffs_term_info *info,
			     const struct ffs_bm25 *bm25, struct ffs_positions *positions)
{
	struct ffs_error *err = search->err;
	reader->search = search;
	if (positions && inverted->field->record != FFS_RECORD_POSITION)
		return ffs_fail(err, FFS_INVALID,
				"a phrase needs positions, which the field \"%s\" lacks in segment %s",
				inverted->field->name, search->segment->info.id);
	return ffs_inverted_postings(inverted, info, &reader->postings, err) &&
	       (!bm25 || ffs_scorer_init(&reader->scorer, bm25, inverted, err)) &&
	       (!positions || ffs_inverted_positions(inverted, info, positions, err));
}

FFS_INLINE bool skip_to(struct ffs_term_reader *reader, uint32_t doc)
{
	if (reader->postings.last_doc < doc && ffs_ok(reader->search->err)) {
		reader->has_docs = reader->has_tfs = false;
		ffs_postings_skip_to(&reader->postings, doc, reader->search->err);
	}
	return reader->postings.count && ffs_ok(reader->search->err);
}

/* Notes that the block's documents are read, and asks for the bytes of the next blocks. */
FFS_INLINE void begin_reading(struct ffs_term_reader *reader)
{
	const struct ffs_postings *postings = &reader->postings;
	reader->search->blocks_unpacked += reader->counted != postings->place.block + 1;
	reader->counted = postings->place.block + 1;
	const size_t ahead = 256, line = 64, lines = 4;
	if (postings->place.offset + ahead + lines * line > postings->data.len)
		return;
#pragma GCC unroll 4
	for (size_t i = 0; i < lines; i++)
		__builtin_prefetch(postings->data.data + postings->place.offset + ahead + i * line);
}

bool ffs_term_reader_load(struct ffs_term_reader *reader, uint32_t doc)
{
	/* Only unpacking the tail shows where it ends, so it may have to be passed in a second round. */
	while (!reader->has_docs || reader->postings.last_doc < doc) {
		if (!skip_to(reader, doc))
			return false;
		begin_reading(reader);
		reader->has_docs = ffs_postings_unpack_docs(&reader->postings, reader->search->err);
		/* A whole block is searched, so the tail is filled up to stay sorted. */
		for (size_t i = reader->postings.count; i < FFS_BLOCK_LEN; i++)
			reader->postings.docs[i] = INT32_MAX;
	}
	return true;
}

bool ffs_term_reader_reach(struct ffs_term_reader *reader, uint32_t doc)
{
	const struct ffs_postings *postings = &reader->postings;
	return skip_to(reader, doc) &&
	       ((postings->minus_one && postings->doc_bits - 1U < FFS_MAX_PROBED_BITS) ||
		ffs_term_reader_load(reader, doc));
}

uint64_t ffs_term_reader_locate(struct ffs_term_reader *reader, const uint32_t *docs, size_t count,
				uint8_t *places)
{
	const struct ffs_postings *postings = &reader->postings;
	const struct ffs_kernels *kernels = reader->search->kernels;
	uint64_t found;
	if (!reader->has_docs && count <= MOST_PROBED) {
		begin_reading(reader);
		if (kernels->probe(postings->data.data + postings->place.offset, postings->doc_bits,
				   postings->previous_doc + (postings->place.block > 0), postings->last_doc,
				   docs, count, places, &found))
			return found;
	}
	/* Where a probe fails, unpacking tells what the damage is. */
	return reader->has_docs || ffs_term_reader_load(reader, docs[0])
		       ? kernels->locate(postings->docs, docs, count, places)
		       : 0;
}

const uint32_t *ffs_term_reader_tfs(struct ffs_term_reader *reader)
{
	if (!reader->has_tfs)
		reader->has_tfs = ffs_postings_unpack_tfs(&reader->postings, reader->search->err);
	return reader->postings.tfs;
}

/* The index of the first document from `doc` on in the loaded block, which reaches it. */
static size_t place_of(const struct ffs_term_reader *reader, uint32_t doc)
{
	uint8_t place = 0;
	if (reader->postings.docs[0] < doc)
		reader->search->kernels->locate(reader->postings.docs, &doc, 1, &place);
	return place;
}

uint32_t ffs_term_reader_next(struct ffs_term_reader *reader, uint32_t doc)
{
	return ffs_term_reader_load(reader, doc) ? reader->postings.docs[place_of(reader, doc)] : FFS_NO_DOC;
}

/* The first packed block that reaches `doc`, or one past them all. */
static uint32_t look_ahead(struct ffs_term_reader *reader, uint32_t doc)
{
	const struct ffs_postings *postings = &reader->postings;
	uint32_t block = FFS_MAX(reader->ahead, postings->place.block);
	while (block < postings->packed_blocks && ffs_postings_entry(postings, block).last_doc < doc)
		block++;
	return reader->ahead = block;
}

/* Where the first block starts that may beat the floor, by skip entries alone, but stopping from `end` on. */
static uint32_t pass_weak_blocks(struct ffs_term_reader *reader, uint32_t doc, uint32_t end, double floor)
{
	const struct ffs_postings *postings = &reader->postings;
	if (reader->scorer.bm25->weight <= floor)
		return FFS_NO_DOC;
	for (uint32_t block = look_ahead(reader, doc); block < postings->packed_blocks && doc < end;
	     block++) {
		struct ffs_skip_entry entry = ffs_postings_entry(postings, block);
		if (entry.last_doc < doc || entry.last_doc >= postings->max_doc ||
		    ffs_scorer_bound(&reader->scorer, entry) > floor)
			break;
		doc = entry.last_doc + 1;
	}
	return doc;
}

uint32_t ffs_term_reader_seek(struct ffs_term_reader *reader, uint32_t doc, double floor)
{
	const struct ffs_postings *postings = &reader->postings;
	if (floor >= 0)
		doc = pass_weak_blocks(reader, doc, FFS_NO_DOC, floor);
	if (doc == FFS_NO_DOC || !skip_to(reader, doc))
		return FFS_NO_DOC;
	if (postings->packed && postings->doc_bits <= DENSE_BITS)
		return doc;
	return ffs_term_reader_next(reader, doc);
}

double ffs_term_reader_bound(struct ffs_term_reader *reader, uint32_t first, uint32_t end)
{
	const struct ffs_postings *postings = &reader->postings;
	double most = 0;
	for (uint32_t block = look_ahead(reader, first); block < postings->packed_blocks; block++) {
		struct ffs_skip_entry entry = ffs_postings_entry(postings, block);
		double bound = ffs_scorer_bound(&reader->scorer, entry);
		most = FFS_MAX(most, bound);
		if (entry.last_doc >= end - 1)
			return most;
	}
	return reader->scorer.bm25->weight;
}

/* Appends those of up to FFS_MAX_TARGETS documents of the block that may beat the floor. */
static void add_scored(struct ffs_term_reader *reader, size_t from, size_t count, double floor,
		       struct ffs_hits *hits)
{
	const struct ffs_bm25 *bm25 = reader->scorer.bm25;
	const uint8_t *fieldnorms = reader->scorer.fieldnorms;
	const uint32_t *docs = reader->postings.docs + from;
	float scores[FFS_MAX_TARGETS], low_floor = (float)floor;
	if (low_floor > floor)
		low_floor -= fabsf(low_floor) * FLT_EPSILON + FLT_TRUE_MIN;
	if (fieldnorms) {
#pragma GCC unroll 4
		for (size_t i = 0; i < count; i++)
			scores[i] = bm25->norms.of[fieldnorms[docs[i]]];
	} else {
		for (size_t i = 0; i < count; i++)
			scores[i] = bm25->norms.of[1];
	}
	uint64_t strong = reader->search->kernels->score(ffs_term_reader_tfs(reader) + from, scores, count,
							 bm25->weight, low_floor);
	for (count = hits->count; strong; strong &= strong - 1, count++) {
		hits->docs[count] = docs[__builtin_ctzll(strong)];
		hits->scores[count] = scores[__builtin_ctzll(strong)];
	}
	hits->count = count;
}

uint32_t ffs_term_reader_collect_block(struct ffs_term_reader *reader, uint32_t first, uint32_t end,
				       double floor, struct ffs_hits *hits)
{
	const uint32_t *docs = reader->postings.docs;
	if (floor >= 0)
		first = pass_weak_blocks(reader, first, end, floor);
	if (first >= end || !ffs_term_reader_load(reader, first))
		return end;
	bool whole = reader->postings.last_doc < end;
	size_t from = place_of(reader, first), to = whole ? reader->postings.count : place_of(reader, end);
	if (!reader->scorer.bm25) {
		memcpy(hits->docs + hits->count, docs + from, (to - from) * sizeof(*docs));
		hits->count += to - from;
	} else {
		for (; from < to; from += FFS_MAX_TARGETS)
			add_scored(reader, from, FFS_MIN(to - from, FFS_MAX_TARGETS), floor, hits);
	}
	return whole ? reader->postings.last_doc + 1 : end;
}
