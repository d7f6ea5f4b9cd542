/* A row of any input format, before it has types, and what the parsers share. */
#ifndef FFS_INGEST_FORMATS_RECORD_H
#define FFS_INGEST_FORMATS_RECORD_H

#include "base/buffer.h"

#define FFS_MAX_RECORD_BYTES ((size_t)64 << 20)
#define FFS_MAX_RECORD_VALUES 1000000
#define FFS_MAX_COLUMNS 16384

enum ffs_node_kind {
	FFS_NODE_NULL,
	FFS_NODE_CELL, /* text that may stand for any type */
	FFS_NODE_STRING,
	FFS_NODE_NUMBER,
	FFS_NODE_ZIGZAG, /* an unsigned number, which is zigzagged if its field is signed */
	FFS_NODE_BOOL,
	FFS_NODE_ARRAY,
	FFS_NODE_OBJECT,
};

/* An array or object is followed by its members. */
struct ffs_input_node {
	struct ffs_bytes key, text;
	enum ffs_node_kind kind;
	uint32_t members;
	uint32_t span; /* the nodes that it takes, itself included */
};

struct ffs_input_record {
	struct ffs_buffer nodes; /* struct ffs_input_node: the columns, one after another */
	uint64_t line;
	size_t size;          /* of its text */
	bool tabular;         /* every record has the same columns in the same order */
	bool comma_separated; /* so a comma in a number is no decimal mark */
};

enum ffs_step {
	FFS_STEP_DONE,
	FFS_STEP_MORE, /* the text stops too early to tell, and is not final */
	FFS_STEP_END,
	FFS_STEP_FAILED,
};

/* Text being parsed. After FFS_STEP_MORE it is thrown away, and the record is parsed again from its start. */
struct ffs_scan {
	const uint8_t *at, *end;
	uint64_t line;
	bool final;
	uint8_t *spare; /* room for as many bytes as the text has, for values that had escapes */
	struct ffs_input_record *record;
	struct ffs_error *err;
	uint64_t empty_rows, trimmed_cells;
};

/* Sets "line N: cause". */
void ffs_scan_error(struct ffs_scan *scan, enum ffs_status status, const char *format, ...) FFS_PRINTF(3);
#define ffs_scan_fail(...) (ffs_scan_error(__VA_ARGS__), FFS_STEP_FAILED)

/* The start of a text in double quotes, for a message. */
struct ffs_excerpt {
	char text[96];
};
struct ffs_excerpt ffs_excerpt(struct ffs_bytes text);

/* Without the spaces, tabs and no-break spaces at its ends. */
struct ffs_bytes ffs_trim(struct ffs_bytes text);
bool ffs_equal_ignoring_case(struct ffs_bytes text, const char *word);

/* Moves past the line end at the scan: LF, CR LF or CR. */
static inline enum ffs_step ffs_scan_line_end(struct ffs_scan *scan)
{
	if (*scan->at++ == '\r') {
		if (scan->at == scan->end && !scan->final)
			return FFS_STEP_MORE;
		scan->at += scan->at < scan->end && *scan->at == '\n';
	}
	scan->line++;
	return FFS_STEP_DONE;
}

/* Appends a node. The result lasts until the next is added; NULL sets the error. */
static inline struct ffs_input_node *ffs_scan_add(struct ffs_scan *scan, struct ffs_bytes key,
						  enum ffs_node_kind kind, struct ffs_bytes text)
{
	struct ffs_buffer *nodes = &scan->record->nodes;
	if (nodes->len >= FFS_MAX_RECORD_VALUES * sizeof(struct ffs_input_node)) {
		ffs_scan_error(scan, FFS_LIMIT, "the record is over the limit of %d values",
			       FFS_MAX_RECORD_VALUES);
		return NULL;
	}
	struct ffs_input_node *node = (void *)ffs_buffer_reserve(nodes, sizeof(*node));
	if (!node) {
		ffs_error_set(scan->err, FFS_NOMEM, "out of memory");
		return NULL;
	}
	nodes->len += sizeof(*node);
	*node = (struct ffs_input_node){ key, text, kind, 0, 1 };
	return node;
}

static inline const struct ffs_input_node *ffs_record_begin(const struct ffs_input_record *record)
{
	return FFS_ITEMS(&record->nodes, const struct ffs_input_node);
}

static inline size_t ffs_record_count(const struct ffs_input_record *record)
{
	return FFS_ITEM_COUNT(&record->nodes, struct ffs_input_node);
}

#endif
