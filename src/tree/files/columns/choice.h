/* The lists of names that select/ and counts/ take. */
#ifndef FFS_TREE_FILES_COLUMNS_CHOICE_H
#define FFS_TREE_FILES_COLUMNS_CHOICE_H

#include "codec/text/name.h"
#include "tree/engine/file.h"

/* What counts/ groups values by: those from a multiple of `width` up to the next. */
struct ffs_bucket {
	bool of_dates;
	uint64_t whole;       /* the width, in nanoseconds for dates; 0 if it has a fraction */
	double width;         /* 0 if values are not grouped */
	double digits, scale; /* the width as a ratio of whole numbers */
};

struct ffs_choice {
	char heading[FFS_MAX_NAME_LEN + 1];
	const char *own_heading;       /* if set, it is shown in place of that */
	const struct ffs_field *field; /* may be NULL for a column */
	struct ffs_named *column;      /* NULL if the values come from the store */
	struct ffs_named *path;        /* then the path inside a JSON field, or NULL for all of the field */
	struct ffs_bucket bucket;
};

/* Fills the choice, whose heading is set. */
typedef bool ffs_choose_fn(const struct ffs_node *node, struct ffs_choice *choice, struct ffs_error *err);

/* For `find`: checks the list, keeps it in node->key, and moves the node to `file`. */
bool ffs_find_choices(struct ffs_node *node, struct ffs_bytes list, ffs_choose_fn *choose,
		      const struct ffs_file *file, struct ffs_error *err);
/* For `open`: appends a struct ffs_choice for each name of that list. */
bool ffs_choose(const struct ffs_node *node, ffs_choose_fn *choose, struct ffs_buffer *choices,
		struct ffs_error *err);
/* Adds the headings to the frame, and gives the fields' warnings. */
bool ffs_announce_choices(struct ffs_text *text, const struct ffs_buffer *choices, struct ffs_error *err);
void ffs_choices_free(struct ffs_buffer *choices);

/* Sets `column` and `field` for a name of fast/. */
bool ffs_choose_column(const struct ffs_node *node, struct ffs_bytes name, struct ffs_choice *choice,
		       struct ffs_error *err);

/*
 * The codes of up to FFS_SCAN_BATCH rising documents in a column that is not multivalued. Returns how many
 * have one. If that is not all, `places` says which: indexes into `docs`.
 */
size_t ffs_gather_codes(const struct ffs_column *column, const uint32_t *docs, size_t count, uint64_t *codes,
			uint16_t *places, struct ffs_error *err);

#define FFS_MAX_ROW_CODES 4096
/* They are copied so many at a time. */
#define FFS_ROW_CODES_SLACK 4

/* All codes of a batch of documents. Those of document i are from starts[i] up to the next start. */
struct ffs_row_codes {
	uint32_t starts[FFS_SCAN_BATCH + 1];
	uint64_t codes[FFS_MAX_ROW_CODES + FFS_ROW_CODES_SLACK];
};

/* From any column. False without an error if the documents lie far apart or have too many values. */
bool ffs_gather_rows(const struct ffs_column *column, const uint32_t *docs, size_t count,
		     struct ffs_row_codes *rows, struct ffs_error *err);

#endif
