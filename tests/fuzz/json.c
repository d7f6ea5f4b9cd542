/* Any bytes as JSON Lines or a JSON array, named so or not; rows.h has the properties. */
#include "rows.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const names[] = { "x.jsonl", "x.log", "x.jsonl", "x", "x.jsonl" };
	check_rows(names[size % FFS_COUNT(names)], data, size);
	return 0;
}
