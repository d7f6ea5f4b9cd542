/* Pieces of stored text, each with the place in the index that holds its terms. */
#ifndef FFS_INDEX_ANALYZERS_SAMPLE_H
#define FFS_INDEX_ANALYZERS_SAMPLE_H

#include "analysis/chain.h"
#include "index/read/commit.h"
#include "index/read/inverted.h"

enum ffs_specimen_kind {
	FFS_SPECIMEN_OPENING, /* the first tokens of a value */
	FFS_SPECIMEN_WORD,    /* what lies between two spaces, with something that the sample lacked */
	FFS_SPECIMEN_TERM,    /* a term of the dictionary, which one of a document's values must give */
};

/* A range of sample->bytes. */
struct ffs_extent {
	size_t start, len;
};

struct ffs_specimen {
	enum ffs_specimen_kind kind;
	size_t place; /* in sample->places */
	uint32_t doc;
	struct ffs_extent path;  /* what each term of a JSON field starts with */
	struct ffs_extent value; /* empty if it is too long; for a term, each value after its size_t length */
	struct ffs_extent piece; /* the opening, the word or the term */
	bool has_positions;      /* the index has those of the value, counted from 0 */
	int fieldnorm_id;        /* of the value alone, or -1 */
};

/* How much to take. */
struct ffs_effort {
	size_t segments, store_bytes, openings, words, terms, short_terms;
	bool spares_postings; /* a token agrees if the dictionary has it, whatever the document */
};

/* Zero is empty. */
struct ffs_sample {
	struct ffs_buffer specimens, bytes;
	struct ffs_buffer places; /* struct ffs_inverted: a field in a segment */
	bool spares_postings;
	uint64_t *verdicts; /* see agreement.c */
};

/* From those of the fields that are stored, in segments of the dialect. What is damaged is left out. */
bool ffs_sample_take(struct ffs_sample *sample, const struct ffs_searcher *searcher,
		     const struct ffs_field *const *fields, size_t field_count, struct ffs_dialect dialect,
		     struct ffs_effort effort, struct ffs_error *err);
void ffs_sample_free(struct ffs_sample *sample);

/* Clears `trouble`, having passed it on unless it is only damage in the segment. Returns ffs_ok(err). */
bool ffs_forgive_damage(const struct ffs_segment *segment, struct ffs_error *trouble, struct ffs_error *err);
/* Adds what one segment tells. */
bool ffs_segment_dialect(struct ffs_segment *segment, struct ffs_dialect *dialect, struct ffs_error *err);

static inline struct ffs_bytes ffs_sample_bytes(const struct ffs_sample *sample, struct ffs_extent extent)
{
	return extent.len ? ffs_bytes_at(sample->bytes.data + extent.start, extent.len) : ffs_bytes_of("");
}

#endif
