/*
 * Prints what can be read of a file. A run of documents that fails is tried again in halves, so each file's
 * own code finds the documents that damage costs it.
 */
#include "tree/engine/readable.h"

#include <inttypes.h>

#include "tree/engine/piece.h"

struct ffs_losses {
	struct ffs_outlet notes;
	bool any;
	/* Documents that no row parts are named together, with the first cause. */
	uint64_t first, end;
	const struct ffs_segment_reader *reader; /* NULL while none waits to be named */
	struct ffs_error cause;
};

static void tell(struct ffs_losses *losses, const struct ffs_error *loss)
{
	losses->any = true;
	losses->notes.write(losses->notes.context, ffs_bytes_of(loss->message), &(struct ffs_error){ 0 });
}

static void name_documents(struct ffs_losses *losses)
{
	if (!losses->reader)
		return;
	if (losses->end == losses->first)
		ffs_error_prefix(&losses->cause, "a segment is left out");
	else if (losses->end - losses->first == 1)
		ffs_error_prefix(&losses->cause, "document %" PRIu64 " is left out", losses->first);
	else
		ffs_error_prefix(&losses->cause, "documents %" PRIu64 " to %" PRIu64 " are left out",
				 losses->first, losses->end - 1);
	tell(losses, &losses->cause);
	losses->reader = NULL;
}

static void lose(struct ffs_losses *losses, struct ffs_run *run, uint32_t end, struct ffs_error *err)
{
	if (losses->reader != run->reader) {
		name_documents(losses);
		losses->reader = run->reader;
		losses->first = run->reader->first_doc + run->first;
		losses->cause = *err;
	}
	losses->end = run->reader->first_doc + end;
	run->first = end;
	ffs_error_clear(err);
}

void ffs_lose_run(const struct ffs_text *text, struct ffs_run *run, struct ffs_error *err)
{
	lose(text->losses, run, run->end, err);
}

/* Whether the failure is that of opening a whole file, which each further document would only repeat. */
static bool closes_a_file(struct ffs_segment *segment, const struct ffs_error *err)
{
	for (enum ffs_component component = 0; component < FFS_DEL; component++) {
		struct ffs_error trial = { 0 };
		if (component == FFS_STORE)
			ffs_segment_store(segment, &trial);
		else if (component == FFS_FAST)
			ffs_segment_columnar(segment, &trial);
		else
			ffs_segment_composite(segment, component, &trial);
		if (!ffs_ok(&trial) && strcmp(trial.message, err->message) == 0)
			return true;
	}
	return false;
}

void ffs_emit_readable(const struct ffs_text *text, struct ffs_run *run, struct ffs_out *out,
		       ffs_emit_fn *emit)
{
	bool probed = false;
	for (uint64_t step = run->end - run->first; run->first < run->end && !out->paused;) {
		struct ffs_run attempt = *run;
		size_t before = out->text->len;
		attempt.end = run->first + (uint32_t)(step = FFS_MIN(step, run->end - run->first));
		attempt.block = &(struct ffs_postings_place){ 0 };
		emit(text, &attempt, out);
		if (ffs_out_ok(out)) {
			if (out->text->len > before)
				name_documents(text->losses);
			run->first = out->paused ? attempt.first : attempt.end;
			step *= 2;
			continue;
		}
		if (!ffs_goes_past(text->node.tree, out->err))
			return;
		out->text->len = before;
		out->column = 0;
		out->paused = false;
		if (step == 1)
			lose(text->losses, run,
			     !probed && closes_a_file(run->reader->segment, out->err) ? run->end
										      : attempt.end,
			     out->err);
		ffs_error_clear(out->err);
		probed |= step == 1;
		step = FFS_MAX(step / 2, 1);
	}
}

bool ffs_text_stream_readable(struct ffs_text *text, struct ffs_outlet outlet, struct ffs_outlet notes,
			      bool *whole, struct ffs_error *err)
{
	struct ffs_losses losses = { notes };
	struct ffs_buffer piece = { 0 };
	text->losses = &losses;
	if (text->frame.header.len)
		outlet.write(outlet.context, ffs_buffer_bytes(&text->frame.header), err);
	text->frame.header.len = 0;
	for (struct ffs_mark mark = { 0 }; mark.part < text->parts && ffs_ok(err); piece.len = 0) {
		uint64_t part = mark.part;
		if (ffs_text_piece(
			    text, &mark,
			    &(struct ffs_out){ .text = &piece, .err = err, .budget = FFS_PIECE_BYTES })) {
			if (piece.len)
				outlet.write(outlet.context, ffs_buffer_bytes(&piece), err);
		} else if (ffs_goes_past(text->node.tree, err)) {
			name_documents(&losses);
			ffs_error_prefix(err, "rows of part %" PRIu64 " of %" PRIu64 " are left out",
					 part + 1, text->parts);
			tell(&losses, err);
			ffs_error_clear(err);
			mark = (struct ffs_mark){ .part = part + 1 };
		}
	}
	name_documents(&losses);
	text->losses = NULL;
	ffs_buffer_free(&piece);
	*whole = !losses.any;
	return ffs_ok(err);
}
