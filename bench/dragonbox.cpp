/* Dragonbox's printer, for floats.c. */
#include <cstdint>
#include <dragonbox/dragonbox_to_chars.h>

extern "C" uint8_t *dragonbox_print(uint8_t *out, double value)
{
	return reinterpret_cast<uint8_t *>(jkj::dragonbox::to_chars_n(value, reinterpret_cast<char *>(out)));
}
