/* Reads the text of one column as its type, and remembers what that taught and what it changed. */
#ifndef FFS_INGEST_SCHEMA_CONVERTER_H
#define FFS_INGEST_SCHEMA_CONVERTER_H

#include "ingest/formats/record.h"
#include "ingest/schema/column_type.h"

/* A cell kept for a later message. Line 0 means none. */
struct ffs_witness {
	uint64_t line;
	struct ffs_excerpt cell;
};

/* The ways in which a value that fits its field may still not be what the user meant. */
enum ffs_surprise {
	FFS_LOST_SPELLING,
	FFS_LOST_DIGITS,
	FFS_ASSUMED_ZONE,
	FFS_WORDS_IN_ONE_TERM,
};

struct ffs_converter {
	struct ffs_column_type as; /* its `styles` are those still possible */
	bool declared;             /* by the user or the format, so any spelling of a number will do */
	bool strict;               /* a leading zero does not fit a number */
	bool watches_words;        /* the field is `raw` because an earlier file had no white space */
	bool guessed;              /* some value so far may be wrong, and the input must be read again */
	uint32_t currency;         /* the sign that its amounts have, or 0 */
	struct ffs_witness doubt;  /* the first cell whose value depended on a style not yet known */
	struct ffs_witness assumed_point; /* a cell such as 1.234, while none has shown its decimal mark */
	bool mark_shown;
	struct ffs_witness surprising;
	enum ffs_surprise surprise;
};

/* False unless the node is a value of the type, which is not JSON. Bytes and facets borrow from `scratch`. */
bool ffs_converter_read(struct ffs_converter *converter, const struct ffs_input_record *record,
			const struct ffs_input_node *node, struct ffs_buffer *scratch,
			struct ffs_value *value);
/* Notes it if the text, which was read as an f64 elsewhere, loses its spelling or may mean thousands. */
void ffs_converter_watch_float(struct ffs_converter *converter, const struct ffs_input_record *record,
			       struct ffs_bytes text);
/* Says what was expected in place of `text`, and how it could be read. Returns false. */
bool ffs_converter_refuse(const struct ffs_converter *converter, struct ffs_bytes name, struct ffs_bytes text,
			  struct ffs_error *err);

/* Fails if the whole input left the style of a doubtful cell open. */
bool ffs_converter_is_settled(const struct ffs_converter *converter, struct ffs_bytes name,
			      struct ffs_error *err);
/* Whether it has something to note, and appending the lines for that. */
bool ffs_converter_has_note(const struct ffs_converter *converter);
void ffs_converter_note(const struct ffs_converter *converter, struct ffs_bytes name,
			struct ffs_buffer *notes);

/* Puts "line N, column NAME: " before the message. Returns false. */
bool ffs_blame_column(struct ffs_error *err, uint64_t line, struct ffs_bytes name);

#endif
