/* A row of any input format, before it has types, and what the parsers share. */
#ifndef FFS_INGEST_FORMATS_RECORD_H
#define FFS_INGEST_FORMATS_RECORD_H

#include "base/buffer.h"

#define FFS_MAX_RECORD_BYTES ((size_t)64 << 20)
#define FFS_MAX_RECORD_VALUES 1000000
#define FFS_MAX_COLUMNS 16384
#define FFS_BYTE_ORDER_MARK "\xef\xbb\xbf"
#define FFS_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* Some bits in the first byte of the word that is no digit, and none before it. */
static inline uint64_t ffs_other_than_digits(uint64_t word)
{
	uint64_t values = word ^ FFS_EACH_BYTE('0');
	return (values | (values + FFS_EACH_BYTE(6))) & FFS_EACH_BYTE(0xf0);
}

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
	bool shadowed; /* a later member of its object has the same key, and `members` does not count this */
	bool printed_object; /* a cell of a table that fastfs printed, which holds a JSON object */
};

struct ffs_input_record {
	struct ffs_buffer nodes; /* struct ffs_input_node: the columns, one after another */
	struct ffs_bytes text;   /* as the input has it */
	uint64_t line;
	const char *const *types; /* NAME=TYPE for the columns whose type the format sets, ending in NULL */
	bool tabular;             /* every record has the same columns in the same order */
	bool comma_separated;     /* so a comma in a number is no decimal mark */
	bool semicolon_separated; /* as is usual where it is one */
	bool logged;              /* it is from a log, and its columns may overlap */
	bool derived;             /* the column `line` holds it all, so no other is worth refusing it for */
};

enum ffs_step {
	FFS_STEP_DONE,
	FFS_STEP_PASSED, /* over something that is no record */
	FFS_STEP_MORE,   /* the text stops too early to tell, and is not final */
	FFS_STEP_END,
	FFS_STEP_BAD, /* the error says what is wrong with the record, and reading can go on */
	FFS_STEP_FAILED,
};

/* What was passed over or assumed, for the notes. */
struct ffs_tally {
	uint64_t empty_rows, trimmed_cells, shadowed_keys, array_cells;
	uint64_t unmatched_lines, first_unmatched;
	uint64_t first_quoted_row; /* the line of a quoted cell of TSV that holds what looks like a row */
	size_t widest_row;
	bool assumed_year, earlier_leap_day;
};

/* Text being parsed. After FFS_STEP_MORE it is thrown away, and the record is parsed again from its start. */
struct ffs_scan {
	const uint8_t *at, *end;
	uint64_t line;
	bool final;
	uint8_t *spare; /* room for twice the text, for values that had escapes, also inside a quoted cell */
	struct ffs_input_record *record;
	struct ffs_error *err;
	struct ffs_tally tally;
};

static inline struct ffs_bytes ffs_scan_rest(const struct ffs_scan *scan)
{
	return ffs_bytes_at(scan->at, (size_t)(scan->end - scan->at));
}

/* Four hex digits as a number, or over 0xffff if they are not that. */
FFS_INLINE uint32_t ffs_hex_number(const uint8_t *digits)
{
	/* One more than each digit's value. */
	static const uint8_t values[256] = {
		['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
		12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16
	};
	return (values[digits[0]] - 1U) << 12 | (values[digits[1]] - 1U) << 8 |
	       (values[digits[2]] - 1U) << 4 | (values[digits[3]] - 1U);
}

static inline void ffs_scan_start_record(struct ffs_scan *scan)
{
	scan->record->nodes.len = 0;
	scan->record->text.data = scan->at;
	scan->record->line = scan->line;
}

/* Sets "line N: cause". */
void ffs_scan_error(struct ffs_scan *scan, enum ffs_status status, const char *format, ...) FFS_PRINTF(3);
#define ffs_scan_fail(...) (ffs_scan_error(__VA_ARGS__), FFS_STEP_FAILED)

/* Adds to the message of an error that is set. */
void ffs_advise(struct ffs_error *err, const char *text);

/* The start of a text in double quotes, for a message. */
struct ffs_excerpt {
	char text[96];
};
struct ffs_excerpt ffs_excerpt(struct ffs_bytes text);

/* Without the spaces, tabs and no-break spaces at its ends. */
struct ffs_bytes ffs_trim_spaces(struct ffs_bytes text);
/* The same, and quick where the text starts and ends with a printing ASCII character, as most does. */
static inline struct ffs_bytes ffs_trim(struct ffs_bytes text)
{
	bool trim = text.len && (int8_t)text.data[0] > ' ' && (int8_t)text.data[text.len - 1] > ' ';
	return trim ? text : ffs_trim_spaces(text);
}

bool ffs_equal_ignoring_case(struct ffs_bytes text, const char *word);

/* The next line that is not blank, without its `terminator`. It starts the record. */
enum ffs_step ffs_next_line(struct ffs_scan *scan, uint8_t terminator, struct ffs_bytes *line);
struct ffs_bytes ffs_without_line_end(struct ffs_bytes text);
/* The record is a line that is not of its log's `kind`. */
void ffs_count_unmatched(struct ffs_scan *scan);
void ffs_note_unmatched(const struct ffs_tally *tally, const char *kind, struct ffs_buffer *notes);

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
	*node = (struct ffs_input_node){ key, text, kind, 0, 1, false, false };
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
