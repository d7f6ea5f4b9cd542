/*
 * How a folder or a file of the tree is described.
 *
 * A file's text is cut into parts that do not depend on one another, so they are sized and printed on
 * every core. Inside a part, `produce` pauses whenever it has given enough, and leaves a mark from which
 * it can go on. The marks of the sizing pass are what makes any offset cheap to read.
 */
#ifndef FFS_TREE_ENGINE_FILE_H
#define FFS_TREE_ENGINE_FILE_H

#include <assert.h>

#include "tree/engine/tree.h"
#include "tree/render/out.h"

#define FFS_RESUME_BYTES 56

struct ffs_mark {
	uint64_t part;
	bool resumed;
	_Alignas(uint64_t) uint8_t resume[FFS_RESUME_BYTES]; /* the file's own; zero at the start of a part */
};

/* A mark's `resume` as the file's own struct. */
#define FFS_RESUME(type, mark)                                                                               \
	((void)sizeof(struct {                                                                               \
		 static_assert(sizeof(type) <= FFS_RESUME_BYTES, "it fits a mark");                          \
		 char fits;                                                                                  \
	 }),                                                                                                 \
	 (type *)(void *)(mark)->resume)

/* Enough for a file that goes through one list. */
struct ffs_list_resume {
	uint64_t next;
};

/* Which of a segment's documents a file shows, in place of those that are alive. */
struct ffs_window {
	uint8_t *shown; /* a bit for each; NULL if none */
};

/* An open file. */
struct ffs_text {
	struct ffs_node node;
	struct ffs_frame frame;
	uint64_t parts;                   /* 1, unless `open` says otherwise */
	void *state;                      /* the file's own; shared by the threads */
	uint64_t docs_per_part;           /* 0 unless its rows go by document; see selection.h */
	const struct ffs_window *windows; /* for such a file: one for each segment, or NULL */
	struct ffs_losses *losses;        /* set while it goes past damage */

	unsigned faults_at_open;
};

enum ffs_form {
	FFS_PLAIN,  /* appends to out->text */
	FFS_TABLE,  /* listed as .csv, and also there as .tsv and .jsonl */
	FFS_TABBED, /* a table that is only tab-separated */
};

struct ffs_file {
	enum ffs_form form;
	const char *columns; /* with commas between; NULL if `open` adds them to the frame */
	bool changing;       /* its text is not fixed by the commit; it has one part and never pauses */
	/* Whether sizing it takes next to no time; NULL is no. */
	bool (*is_small)(const struct ffs_node *node);
	/* Optional. */
	bool (*open)(struct ffs_text *text, const struct ffs_cancel *cancel, struct ffs_error *err);
	/* Gives rows from the mark until ffs_out_pause() or the end of the part. Fails through out->err. */
	void (*produce)(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out);
	/* Frees text->state if that is set, also after `open` failed. */
	void (*close)(struct ffs_text *text);
};

struct ffs_entry {
	const char *name; /* an FFS_TABLE's is without its extension */
	const struct ffs_folder *folder;
	const struct ffs_file *file;
	bool (*exists)(const struct ffs_node *node); /* NULL is always */
	bool unlisted;
	unsigned unread; /* a bit for each component that nothing at or below it reads */
};

struct ffs_folder {
	const struct ffs_entry *entries; /* ended by one without a name; may be NULL */
	/* Moves the node to a child that is not among the entries. False without an error: there is none. */
	bool (*find)(struct ffs_node *node, struct ffs_bytes name, struct ffs_error *err);
	/* Puts the next such child in listing->name, or leaves that empty. It is a folder unless `list` says
	 * no. */
	bool (*list)(struct ffs_listing *listing, struct ffs_error *err);
	void (*end_list)(void *state);
};

/* Takes .csv, .tsv or .jsonl off the name and sets node->spelling. */
bool ffs_take_spelling(struct ffs_node *node, struct ffs_bytes *name);
/* For `is_small`. */
bool ffs_always(const struct ffs_node *node);
/* For `list` and `end_list`: the columns or the fields. */
bool ffs_list_names(struct ffs_listing *listing,
		    struct ffs_name_list *(*start)(const struct ffs_searcher *searcher,
						   struct ffs_error *err),
		    struct ffs_error *err);
void ffs_end_names(void *list);

#endif
