/* Writes .fast: columns in the order of their names and types, then the directory. */
#ifndef FFS_FORMAT_COLUMNAR_COLUMNAR_WRITER_H
#define FFS_FORMAT_COLUMNAR_COLUMNAR_WRITER_H

#include "codec/value.h"
#include "format/terms/sstable_writer.h"

/* A column's values, which writing uses as scratch space. */
struct ffs_column_draft {
	enum ffs_type type;
	size_t count;
	uint32_t *rows; /* of each value; they never fall. NULL if each row has one value */
	union {
		uint64_t *codes; /* for str and bytes, ordinals in the dictionary */
		ffs_u128 *ips;
	};
	bool tie_breaker;
};

/* A number's code in a column of another numeric type, which holds it if that is an integer. */
static inline uint64_t ffs_widen_number(uint64_t code, enum ffs_type type, enum ffs_type wanted)
{
	if (type == wanted)
		return code;
	if (wanted != FFS_F64)
		return code ^ FFS_SIGN_BIT;
	return ffs_code_from_f64(type == FFS_U64 ? (double)code : (double)ffs_code_to_i64(code));
}

/* Zero it and set `out`, `rows` and the versions, of which 0 is the newest. */
struct ffs_columnar_writer {
	struct ffs_sink *out;
	uint32_t rows, version, sstable_version;
	uint64_t column_start;
	struct ffs_buffer entries; /* for each column a u64 end, a u32 key length and the key */
};

/* For str and bytes, the caller has just written the dictionary, an sstable of keys, to `out`. */
bool ffs_columnar_write_column(struct ffs_columnar_writer *writer, struct ffs_bytes name,
			       const struct ffs_column_draft *column, struct ffs_error *err);
/* Writes the directory and frees the writer. */
void ffs_columnar_writer_end(struct ffs_columnar_writer *writer);

#endif
