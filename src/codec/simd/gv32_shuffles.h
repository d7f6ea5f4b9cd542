/* The table by which the kernels decode GroupVarint. */
#ifndef FFS_CODEC_SIMD_GV32_SHUFFLES_H
#define FFS_CODEC_SIMD_GV32_SHUFFLES_H

#include <stdint.h>

/* For each header, the shuffle that spreads a group's bytes over four values. 0x80 gives a zero byte. */
#define GV_LANE(start, extra)                                                                                \
	((0x03020100U + (start)*0x01010101U) | (uint32_t)(UINT64_C(0x80808000) << 8 * (extra)))
#define GV_ROW(a, b, c, d)                                                                                   \
	{                                                                                                    \
		GV_LANE(0, a), GV_LANE(1 + (a), b), GV_LANE(2 + (a) + (b), c),                               \
			GV_LANE(3 + (a) + (b) + (c), d)                                                      \
	}
#define GV_ROWS4(b, c, d) GV_ROW(0, b, c, d), GV_ROW(1, b, c, d), GV_ROW(2, b, c, d), GV_ROW(3, b, c, d)
#define GV_ROWS16(c, d) GV_ROWS4(0, c, d), GV_ROWS4(1, c, d), GV_ROWS4(2, c, d), GV_ROWS4(3, c, d)
#define GV_ROWS64(d) GV_ROWS16(0, d), GV_ROWS16(1, d), GV_ROWS16(2, d), GV_ROWS16(3, d)
static _Alignas(16) const uint32_t gv32_shuffles[256][4] = { GV_ROWS64(0), GV_ROWS64(1), GV_ROWS64(2),
							     GV_ROWS64(3) };

#endif
