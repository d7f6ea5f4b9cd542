/* Any bytes as a log whose kind is guessed from its lines; rows.h has the properties. */
#include "rows.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	check_rows(size % 2 ? "x.log" : "syslog", data, size);
	return 0;
}
