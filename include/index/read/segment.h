/* One segment: its files, mapped when it is opened and decoded at their first use. Safe on any thread. */
#ifndef FFS_INDEX_READ_SEGMENT_H
#define FFS_INDEX_READ_SEGMENT_H

#include "format/columnar/columnar.h"
#include "format/container/composite.h"
#include "format/container/footer.h"
#include "format/container/meta.h"
#include "format/store/store.h"
#include "io/mapping.h"

enum ffs_component {
	FFS_TERM,
	FFS_IDX,
	FFS_POS,
	FFS_FIELDNORM,
	FFS_FAST,
	FFS_STORE,
	FFS_DEL,
	FFS_COMPONENTS
};

#define FFS_FILE_NAME_SIZE 64

struct ffs_segment_file {
	char name[FFS_FILE_NAME_SIZE]; /* empty if the segment has no such file */
	char *failure;                 /* why a file that is there could not be mapped */
	struct ffs_mapping *mapping;
	struct ffs_origin origin;
	struct ffs_slice bytes;
	struct ffs_lazy footer, contents;
	const struct ffs_segment *segment;
};

struct ffs_segment {
	atomic_uint references;
	struct ffs_segment_meta info;
	struct ffs_meta *meta; /* for the schema, which in a directory of splits is the segment's own */
	bool verify;           /* check a file's checksum at its first use */
	bool bare;             /* a lone column file, without a footer */
	bool by_range;         /* a remote file is fetched as decoders ask, not whole at its first use */
	atomic_bool docs_confirmed;
	struct ffs_shelved *shelved; /* NULL if it is always open; see shelf.h */
	uint64_t *plugin_bytes;      /* in S3, the size of each plugin's file; UINT64_MAX if it is missing */
	struct ffs_segment_file files[FFS_COMPONENTS];
};

/* "term", "idx", ... */
const char *ffs_component_name(enum ffs_component component);
void ffs_segment_file_name(const struct ffs_segment_meta *info, enum ffs_component component,
			   char name[FFS_FILE_NAME_SIZE]);

/* With every file missing, until ffs_segment_attach() supplies it. */
struct ffs_segment *ffs_segment_new(const struct ffs_segment_meta *info, struct ffs_meta *meta, bool verify,
				    struct ffs_error *err);
/* `bytes` lie in `mapping`, to which the segment takes a reference. */
void ffs_segment_attach(struct ffs_segment *segment, enum ffs_component component,
			struct ffs_mapping *mapping, struct ffs_bytes bytes);
/* Attaches the file of its name in `dir`. One that is missing or unreadable fails at its first use, not here.
 */
bool ffs_segment_map(struct ffs_segment *segment, enum ffs_component component, int dir,
		     struct ffs_error *err);
struct ffs_segment *ffs_segment_retain(struct ffs_segment *segment);
void ffs_segment_release(struct ffs_segment *segment);

bool ffs_shelf_take(struct ffs_shelved *shelved, struct ffs_error *err);
/* Call it before you read `info.id`, `meta` or `files`. The functions that give decoded parts do. */
static inline bool ffs_segment_open(struct ffs_segment *segment, struct ffs_error *err)
{
	return !segment->shelved || ffs_shelf_take(segment->shelved, err);
}
/* Frees the decoded parts, which nobody may be using. */
void ffs_segment_forget_decoded(struct ffs_segment *segment);

/* Fails if the file was cut or rewritten under its mapping. */
bool ffs_segment_file_intact(const struct ffs_segment_file *file, struct ffs_error *err);

/* Each of these is NULL, or false, with the error set. */
const struct ffs_footer *ffs_segment_footer(struct ffs_segment *segment, enum ffs_component component,
					    struct ffs_error *err);
const struct ffs_composite *ffs_segment_composite(struct ffs_segment *segment, enum ffs_component component,
						  struct ffs_error *err);
const struct ffs_columnar *ffs_segment_columnar(struct ffs_segment *segment, struct ffs_error *err);
const struct ffs_store *ffs_segment_store(struct ffs_segment *segment, struct ffs_error *err);
/* How many documents its .fast, .store, .fieldnorm or .del says that it has. */
bool ffs_segment_docs_in(struct ffs_segment *segment, enum ffs_component component, uint32_t *docs,
			 struct ffs_error *err);
/* Fails unless one of those bears out max_doc, which no checksum covers. Call it before you count on that. */
bool ffs_segment_confirm_docs(struct ffs_segment *segment, struct ffs_error *err);
/* A bit for each document, or NULL if none is deleted. Fails if the files contradict max_doc. */
bool ffs_segment_alive(struct ffs_segment *segment, const uint8_t **alive, struct ffs_error *err);
/* An id for each document, or NULL if the field has none here. */
bool ffs_segment_fieldnorms(struct ffs_segment *segment, const struct ffs_field *field, const uint8_t **ids,
			    struct ffs_error *err);

/* Free the set with ffs_column_set_free(). After a failure it is empty. */
bool ffs_segment_open_columns(struct ffs_segment *segment, struct ffs_bytes name, struct ffs_column_set *set,
			      struct ffs_error *err);

/* Whether reading its bytes takes requests. */
bool ffs_segment_is_remote(const struct ffs_segment *segment);

static inline bool ffs_is_alive(const uint8_t *alive, uint32_t doc)
{
	return !alive || (alive[doc / 8] >> (doc % 8) & 1);
}

#endif
