/* Weighing what a tokenizer's name means against what the index holds. */
#ifndef FFS_INDEX_ANALYZERS_VERDICT_H
#define FFS_INDEX_ANALYZERS_VERDICT_H

#include "analysis/registry.h"
#include "index/analyzers/analyzer.h"
#include "index/analyzers/infer.h"

/* How hard the index is searched for text that contradicts a declared or built-in chain. */
enum ffs_scrutiny { FFS_ON_TRUST, FFS_AT_A_GLANCE, FFS_IN_BRIEF, FFS_IN_DEPTH };

struct ffs_question {
	const struct ffs_searcher *searcher;
	const struct ffs_field *field;
	const struct ffs_analyzers *declared;
	struct ffs_dialect dialect;
	enum ffs_scrutiny scrutiny;
};

/* It points into itself, so it must not move. */
struct ffs_verdict {
	struct ffs_analyzer analyzer;
	enum ffs_meaning meaning;
	bool shared;                  /* it holds for each field with this tokenizer */
	bool overruled;               /* the index contradicts the declared or built-in chain */
	double named_agreement;       /* of that chain */
	struct ffs_inference nearest; /* empty unless there was reason to look */
	struct ffs_error warning;
};

/* What the field's tokenizer is said to be: by the user, else by Quickwit's doc mapping, else by its name. */
enum ffs_meaning ffs_named_chain(const struct ffs_question *question, struct ffs_chain *chain,
				 struct ffs_error *err);
bool ffs_verdict_reach(const struct ffs_question *question, struct ffs_verdict *verdict,
		       struct ffs_error *err);
/* If the field is not stored and its own terms refute the chain, the share of them that it can make. Else -1.
 */
double ffs_dictionary_agreement(const struct ffs_question *question, const struct ffs_analyzer *analyzer,
				struct ffs_error *err);
/* Appends why the field's chain is in doubt, and what to do about it. */
void ffs_verdict_explain(const struct ffs_verdict *verdict, const char *tokenizer, struct ffs_buffer *text);

#endif
