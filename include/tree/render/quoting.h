/* Text and values as a cell of each spelling. */
#ifndef FFS_TREE_RENDER_QUOTING_H
#define FFS_TREE_RENDER_QUOTING_H

#include "codec/value.h"

enum ffs_spelling { FFS_CSV, FFS_TSV, FFS_JSONL };

struct ffs_style {
	enum ffs_spelling spelling;
	bool pad;         /* document numbers have ten digits */
	bool spreadsheet; /* text that a spreadsheet would run starts with ' */
};

void ffs_quote_text(struct ffs_buffer *out, struct ffs_style style, struct ffs_bytes text);
void ffs_quote_value(struct ffs_buffer *out, struct ffs_style style, const struct ffs_value *value);
/* Texts that lie one after another, with FFS_CELL_SLACK after them. Each length becomes that of its cell. */
void ffs_quote_texts(struct ffs_buffer *out, struct ffs_style style, enum ffs_type type,
		     struct ffs_bytes text, uint32_t *lens, size_t count);
/* A number, bool, date or IP address. Needs FFS_PRINT_ROOM and 2 more; returns the end. */
uint8_t *ffs_quote_scalar(uint8_t *out, enum ffs_spelling spelling, const struct ffs_value *value);

#define FFS_JSON_STYLE ((struct ffs_style){ .spelling = FFS_JSONL })

#endif
