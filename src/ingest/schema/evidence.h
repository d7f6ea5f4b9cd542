/* What the values of one column have shown of its type. */
#ifndef FFS_INGEST_SCHEMA_EVIDENCE_H
#define FFS_INGEST_SCHEMA_EVIDENCE_H

#include "ingest/schema/converter.h"

struct ffs_evidence {
	unsigned fits[2];            /* in each notation, the types that hold every value so far */
	unsigned fits_above_word[2]; /* the same before `misfit`, if that is a word in a table */
	unsigned hints;              /* the types that would, if they were declared */
	uint64_t values, typed, printed_objects;
	bool number, fraction[2], object, nested_array, white_space, styled;
	struct ffs_witness doubt;  /* the first value that the two notations read differently */
	struct ffs_witness misfit; /* the value that made it text */
};

#define FFS_NO_EVIDENCE ((struct ffs_evidence){ .fits = { ~0U, ~0U }, .hints = ~0U })

/* Takes in a column's value, or each of its array. */
void ffs_evidence_add(struct ffs_evidence *column, const struct ffs_input_node *node,
		      const struct ffs_input_record *record);
/* Forgets a word on that line, the last, if it alone made the column text. */
void ffs_evidence_drop_footer(struct ffs_evidence *column, uint64_t line);
/* The result is not settled if no value showed the notation. */
struct ffs_converter ffs_evidence_decide(const struct ffs_evidence *column);
/* Appends a line if the choice may surprise. */
void ffs_evidence_notes(const struct ffs_evidence *column, struct ffs_bytes name,
			const struct ffs_column_type *chosen, struct ffs_buffer *notes);

#endif
