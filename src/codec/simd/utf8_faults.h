/* The tables by which the kernels check UTF-8. */
#ifndef FFS_CODEC_SIMD_UTF8_FAULTS_H
#define FFS_CODEC_SIMD_UTF8_FAULTS_H

#include <stdint.h>

/*
 * Keiser and Lemire's method. Each way that a byte can be wrong after the one before it is a bit. Tables by
 * the two halves of the first byte and the high half of the second say which ways each allows.
 */
enum {
	CUT_SHORT = 1,   /* a lead, and then no continuation */
	STRAY = 2,       /* ASCII, and then a continuation */
	LONG_2 = 4,      /* c0 or c1 */
	LONG_3 = 8,      /* e0, and then below a0 */
	SURROGATE = 16,  /* ed, and then a0 or more */
	HIGH_4 = 32,     /* f4 or more, and then 90 or more */
	LOW_4 = 64,      /* f0, or f5 or more, and then below 90 */
	CONTINUED = 128, /* two continuations: right only as a character's third or fourth byte */
	ANY_LOW = CUT_SHORT | STRAY | CONTINUED,
	PAST_F4 = ANY_LOW | HIGH_4 | LOW_4,
	FOLLOWER = STRAY | LONG_2 | CONTINUED,
};

static const uint8_t utf8_faults[3][16] = {
	{ STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, CONTINUED, CONTINUED, CONTINUED, CONTINUED,
	  CUT_SHORT | LONG_2, CUT_SHORT, CUT_SHORT | LONG_3 | SURROGATE, CUT_SHORT | HIGH_4 | LOW_4 },
	{ ANY_LOW | LONG_2 | LONG_3 | LOW_4, ANY_LOW | LONG_2, ANY_LOW, ANY_LOW, ANY_LOW | HIGH_4, PAST_F4,
	  PAST_F4, PAST_F4, PAST_F4, PAST_F4, PAST_F4, PAST_F4, PAST_F4, PAST_F4 | SURROGATE, PAST_F4,
	  PAST_F4 },
	{ CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT,
	  FOLLOWER | LONG_3 | LOW_4, FOLLOWER | LONG_3 | HIGH_4, FOLLOWER | SURROGATE | HIGH_4,
	  FOLLOWER | SURROGATE | HIGH_4, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT },
};

#endif
