/*
 * Names a split. A ULID is 48 bits of milliseconds and 80 more, five to a character. Splits are shown in the
 * order of their names, so 15 of those divide the millisecond, and the rest are chance.
 */
#include "format/container/split_facts.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#define TIME_DIGITS 13
#define TICKS_PER_MS 32768

/* Later than any before, even if the clock is coarse or was set back. */
static uint64_t next_tick(void)
{
	static _Atomic uint64_t last;
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	uint64_t tick =
		(uint64_t)now.tv_sec * 1000 * TICKS_PER_MS + (uint64_t)now.tv_nsec * TICKS_PER_MS / 1000000;
	uint64_t before = last;
	while (!atomic_compare_exchange_weak(&last, &before, FFS_MAX(tick, before + 1)))
		continue;
	return FFS_MAX(tick, before + 1);
}

void ffs_ulid_new(char id[FFS_ULID_SIZE])
{
	uint64_t tick = next_tick();
	uint8_t digits[FFS_ULID_SIZE - 1];
	arc4random_buf(digits, sizeof(digits));
	for (size_t i = TIME_DIGITS; i--; tick /= 32)
		digits[i] = tick % 32;
	for (size_t i = 0; i < sizeof(digits); i++)
		id[i] = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"[digits[i] % 32];
	id[sizeof(digits)] = '\0';
}
