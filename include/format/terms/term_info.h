/* Where a term's postings and positions lie in their field's sections. */
#ifndef FFS_FORMAT_TERMS_TERM_INFO_H
#define FFS_FORMAT_TERMS_TERM_INFO_H

#include <stdint.h>

struct ffs_term_info {
	uint32_t doc_freq;                     /* 0 for a term that is not there */
	uint64_t postings_start, postings_end; /* counted from after the section's token total */
	uint64_t positions_start, positions_end;
};

#endif
