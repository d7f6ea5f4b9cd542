/* Names a split. A ULID is 48 bits of time and 80 of chance, five to a character. */
#include "format/container/split_facts.h"

#include <stdlib.h>
#include <time.h>

#define TIME_DIGITS 10

void ffs_ulid_new(char id[FFS_ULID_SIZE])
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	uint64_t millis = (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
	uint8_t digits[FFS_ULID_SIZE - 1];
	arc4random_buf(digits, sizeof(digits));
	for (size_t i = TIME_DIGITS; i--; millis /= 32)
		digits[i] = millis % 32;
	for (size_t i = 0; i < sizeof(digits); i++)
		id[i] = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"[digits[i] % 32];
	id[sizeof(digits)] = '\0';
}
