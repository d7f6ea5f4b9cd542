/* Turns the inverter's sorted terms and their occurrences into the four files of the inverted index. */
#include <stdatomic.h>

#include "base/threads.h"
#include "format/container/footer_writer.h"
#include "format/postings/fieldnorm.h"
#include "format/postings/positions_writer.h"
#include "format/postings/postings_writer.h"
#include "format/terms/term_key.h"
#include "format/terms/termdict_writer.h"
#include "index/build/inverter.h"

#define FILES (FFS_FIELDNORM + 1)
/* Sorted terms lie all over memory, so an entry is fetched this many terms ahead, and its list half as many.
 */
#define LOOK_AHEAD 16

/* Fewer tokens are not worth a thread. */
#define MANY_TOKENS 20000

/* A field's terms are gone through twice, side by side. */
enum pass { POSTINGS, FST, PASSES };

struct output {
	const struct ffs_inverter *inverter;
	uint32_t docs;
	unsigned threads;
	struct ffs_composite_writer files[FILES];

	const struct ffs_field *field;
	uint64_t postings_start;
	bool counted; /* the term is not a JSON number, which has no frequency */
	atomic_uint next_pass;
	atomic_bool out_of_memory;
	struct ffs_buffer fieldnorm_ids;
	struct ffs_termdict_writer dictionary;
	struct ffs_postings_writer postings;
	struct ffs_positions_writer positions;
};

struct occurrence {
	uint32_t gap, position;
};

FFS_INLINE struct occurrence next_occurrence(struct ffs_word_reader *reader)
{
	uint32_t word = ffs_words_next(reader);
	struct occurrence next = { word >> FFS_POSITION_BITS, word & FFS_LONG_POSITION };
	if (next.gap == FFS_LONG_GAP)
		next.gap = ffs_words_next(reader);
	if (next.position == FFS_LONG_POSITION)
		next.position = ffs_words_next(reader);
	return next;
}

static bool write_fieldnorms(struct output *o, struct ffs_error *err)
{
	uint8_t *ids = ffs_buffer_reserve(&o->fieldnorm_ids, o->docs);
	if (!ids)
		return ffs_fail_nomem(err);
	memset(ids, 0, o->docs);
	struct ffs_word_reader reader =
		ffs_words_read(&o->inverter->pool, &o->inverter->fields[o->field->id].lengths.list);
	for (uint32_t doc = 0, length = 0; ffs_words_left(&reader);) {
		struct occurrence value = next_occurrence(&reader);
		doc += value.gap;
		length = (value.gap ? 0 : length) + value.position;
		ids[doc] = ffs_fieldnorm_id(length);
	}
	o->fieldnorm_ids.len = o->docs;
	ffs_composite_start_section(&o->files[FFS_FIELDNORM], o->field->id);
	ffs_sink_move(&o->files[FFS_FIELDNORM].out, &o->fieldnorm_ids);
	return true;
}

static void replay(struct output *o, const struct ffs_occurrences *term)
{
	struct ffs_word_reader reader = ffs_words_read(&o->inverter->pool, &term->list);
	bool positions = o->counted && o->postings.record == FFS_RECORD_POSITION;
	uint32_t doc = 0, tf = 0, position = 0;
	while (ffs_words_left(&reader)) {
		struct occurrence next = next_occurrence(&reader);
		if (next.gap && tf) {
			ffs_postings_writer_add(&o->postings, doc, o->counted ? tf : 0);
			tf = position = 0;
		}
		if (positions)
			ffs_positions_writer_add(&o->positions, next.position - position);
		doc += next.gap;
		position = next.position;
		tf++;
	}
	ffs_postings_writer_add(&o->postings, doc, o->counted ? tf : 0);
}

/* `info` is the last term's, and becomes this one's. */
static void write_term(struct output *o, const struct ffs_occurrences *term, struct ffs_term_info *info)
{
	struct ffs_sink *idx = &o->files[FFS_IDX].out, *pos = &o->files[FFS_POS].out;
	replay(o, term);
	info->doc_freq = ffs_postings_writer_end_term(&o->postings, idx);
	if (o->field->record == FFS_RECORD_POSITION)
		ffs_positions_writer_end_term(&o->positions, pos);
	info->postings_start = info->postings_end;
	info->positions_start = info->positions_end;
	info->postings_end = ffs_sink_offset(idx) - o->postings_start;
	info->positions_end = ffs_sink_offset(pos) - o->files[FFS_POS].section_start;
}

static void write_path(struct output *o, enum pass pass, uint32_t path, struct ffs_buffer *key,
		       struct ffs_term_info *info)
{
	const struct ffs_key_table *terms = &o->inverter->terms;
	struct ffs_bytes start = ffs_keys_key(&o->inverter->paths, path);
	bool text = !start.len || start.data[start.len - 1] == ffs_json_type_letter(FFS_STR);
	if (pass == POSTINGS) {
		o->counted = text;
		o->postings.record = text || o->postings.plain ? o->field->record : FFS_RECORD_BASIC;
	}
	key->len = 0;
	ffs_buffer_add_bytes(key, start);
	size_t count;
	const struct ffs_sorted_key *sorted = ffs_keys_of_group(terms, path, &count);
	for (size_t i = 0; i < count; i++) {
		if (i + LOOK_AHEAD < count) {
			__builtin_prefetch(ffs_keys_entry(terms, sorted[i + LOOK_AHEAD].handle));
			const struct ffs_occurrences *soon =
				ffs_keys_record(terms, sorted[i + LOOK_AHEAD / 2].handle);
			__builtin_prefetch(pass == FST ? (const uint32_t *)(soon + 1) + 3
						       : (const uint32_t *)o->inverter->pool.memory.data +
								 soon->list.head);
		}
		key->len = start.len;
		ffs_buffer_add_bytes(key, ffs_keys_key(terms, sorted[i].handle));
		if (key->failed)
			return;
		if (pass == FST) {
			ffs_fst_writer_add(&o->dictionary.fst, ffs_buffer_bytes(key));
			continue;
		}
		write_term(o, ffs_keys_record(terms, sorted[i].handle), info);
		ffs_termdict_writer_add(&o->dictionary, ffs_buffer_bytes(key), info);
	}
}

static void *run_passes(void *context)
{
	struct output *o = context;
	struct ffs_buffer key = { 0 };
	struct ffs_term_info info = { 0 };
	size_t count;
	const struct ffs_sorted_key *paths = ffs_keys_of_group(&o->inverter->paths, o->field->id, &count);
	for (unsigned pass;
	     (pass = o->next_pass++) < (o->dictionary.kind == FFS_TERMDICT_FST ? PASSES : FST);)
		for (size_t i = 0; i < count; i++)
			write_path(o, pass, paths[i].handle, &key, &info);
	if (key.failed)
		o->out_of_memory = true;
	ffs_buffer_free(&key);
	return NULL;
}

static void write_terms(struct output *o, uint64_t tokens)
{
	for (enum ffs_component c = FFS_TERM; c <= FFS_POS; c++)
		ffs_composite_start_section(&o->files[c], o->field->id);
	ffs_write_uint(&o->files[FFS_IDX].out.buffer, tokens, 8);
	o->postings_start = ffs_sink_offset(&o->files[FFS_IDX].out);
	o->postings.fieldnorm_ids = o->field->fieldnorms ? o->fieldnorm_ids.data : NULL;
	ffs_length_norms_init(&o->postings.norms, tokens, o->docs);
	ffs_termdict_writer_start(&o->dictionary, &o->files[FFS_TERM].out,
				  o->inverter->style->dialect.quickwit ? FFS_TERMDICT_SSTABLE
								       : FFS_TERMDICT_FST,
				  o->inverter->style->sstable_version);
	o->next_pass = 0;
	ffs_run_parallel(tokens < MANY_TOKENS ? 1 : FFS_MIN(o->threads, PASSES), run_passes, o);
	ffs_termdict_writer_end(&o->dictionary);
}

bool ffs_inverter_write(const struct ffs_inverter *inverter, const struct ffs_segment_files *files,
			unsigned threads, struct ffs_error *err)
{
	struct output o = { .inverter = inverter,
			    .docs = files->info.max_doc,
			    .threads = threads,
			    .postings.plain = ffs_has_old_postings(inverter->style) };
	for (enum ffs_component c = 0; c < FILES && ffs_ok(err); c++)
		ffs_segment_file_create(files, c, &o.files[c].out, err);
	for (uint32_t id = 0; id < inverter->style->schema->count && ffs_ok(err); id++) {
		o.field = &inverter->style->schema->fields[id];
		if ((!o.field->fieldnorms || write_fieldnorms(&o, err)) && inverter->fields[id].tokens)
			write_terms(&o, inverter->fields[id].tokens);
		if (o.out_of_memory)
			ffs_error_set(err, FFS_NOMEM, "out of memory");
	}
	for (enum ffs_component c = 0; c < FILES; c++) {
		if (ffs_ok(err)) {
			ffs_composite_write_directory(&o.files[c]);
			ffs_footer_write(&o.files[c].out, inverter->style->dialect.release, err);
		}
		ffs_composite_writer_free(&o.files[c]);
	}
	ffs_buffer_free(&o.fieldnorm_ids);

	ffs_postings_writer_free(&o.postings);
	ffs_positions_writer_free(&o.positions);
	return ffs_ok(err);
}
