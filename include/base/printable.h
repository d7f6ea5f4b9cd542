/* Users' text made safe for a line of a message: it can neither end the line nor steer a terminal. */
#ifndef FFS_BASE_PRINTABLE_H
#define FFS_BASE_PRINTABLE_H

#include "base/bytes.h"

/* Writes control characters and invalid UTF-8 as \xNN. Cuts to fit `size` and ends with NUL. Returns `out`.
 */
char *ffs_printable(struct ffs_bytes text, char *out, size_t size);

/* The length of the valid UTF-8 character that starts `text`, or 0. */
size_t ffs_utf8_length(struct ffs_bytes text);
/* Also that of Unicode, such as a no-break space. */
bool ffs_holds_white_space(struct ffs_bytes text);

#endif
