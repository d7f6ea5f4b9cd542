/* Makes documents of records, by a Quickwit index's doc mapping. */
#ifndef FFS_INGEST_MAPPING_DOC_MAPPER_H
#define FFS_INGEST_MAPPING_DOC_MAPPER_H

#include "ingest/mapping/mapping.h"
#include "ingest/schema/converter.h"

struct ffs_loss {
	uint64_t count;
	struct ffs_witness first; /* its key, or its field */
};

/* What Quickwit would lose without a word. Zero it for each input. */
struct ffs_losses {
	struct ffs_loss unmapped, too_long, too_fine;
	struct ffs_loss other_case,
		respelled; /* in tables and logs; of the second, only the first is counted */
	bool header_seen;
};

/* Borrows the config. */
struct ffs_doc_mapper *ffs_doc_mapper_new(const struct ffs_index_config *config, struct ffs_error *err);
void ffs_doc_mapper_free(struct ffs_doc_mapper *mapper);

/* The document's struct ffs_item. They last as long as the record, and until the next call. */
const struct ffs_buffer *ffs_doc_mapper_map(struct ffs_doc_mapper *mapper,
					    const struct ffs_input_record *record, struct ffs_losses *losses,
					    struct ffs_error *err);

/* Appends a line for each kind. */
void ffs_losses_note(const struct ffs_losses *losses, struct ffs_buffer *notes);

#endif
