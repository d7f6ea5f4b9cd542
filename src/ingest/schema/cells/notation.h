/* The two ways to read the same text. A column keeps to one; sets of them are masks. */
#ifndef FFS_INGEST_SCHEMA_CELLS_NOTATION_H
#define FFS_INGEST_SCHEMA_CELLS_NOTATION_H

enum ffs_notation {
	FFS_DECIMAL_POINT = 1, /* 1,234.5 */
	FFS_DECIMAL_COMMA = 2, /* 1.234,5 */
	FFS_DAY_FIRST = 1,     /* 31/01/2024 */
	FFS_MONTH_FIRST = 2,   /* 01/31/2024 */
	FFS_EITHER_STYLE = 3,
};

#endif
