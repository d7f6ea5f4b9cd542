/* IP addresses as text: IPv4 with dots, and IPv6 as RFC 5952 has it. */
#ifndef FFS_CODEC_TEXT_ADDRESS_H
#define FFS_CODEC_TEXT_ADDRESS_H

#include "codec/text/cells.h"

/* Needs FFS_PRINT_ROOM. */
uint8_t *ffs_print_address(uint8_t *out, ffs_u128 address);
/* Up to FFS_BATCH of them. */
void ffs_spell_addresses(const ffs_u128 *addresses, size_t count, bool quoted, struct ffs_cells *cells);

#endif
