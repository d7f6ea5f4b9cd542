/* Any bytes as a table, and as a log; rows.h has the properties. */
#include "rows.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const names[] = { "x.csv", "x.tsv", "x.csv", "x.combined",
					     "x.csv", "x.txt", "x.csv" };
	check_rows(names[size % FFS_COUNT(names)], data, size);
	return 0;
}
