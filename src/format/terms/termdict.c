/*
 * FST kind := FST, store, u64 store length, u32 1, u32 kind.
 * store := u64 length of the records, u64 term count, a record per 256 terms, bit streams.
 * A record has its first term's info. The others are (postings start, positions start, doc_freq) in its
 * stream.
 */
#include "format/terms/termdict.h"

#include "codec/bits.h"
#include "io/range.h"

#define RECORD_BYTES 39
#define AHEAD_BYTES 1024
/* Up to this long, a key is copied in moves of a fixed size. */
#define SHORT_KEY 32

static bool open_fst_kind(struct ffs_cursor *c, struct ffs_termdict *dict)
{
	uint32_t version = ffs_read_back_u32(c, "the dictionary's version");
	if (ffs_ok(c->err) && version != 1)
		return ffs_unsupported(ffs_slice_from(c->rest, c->rest.len), c->err,
				       "term dictionary version %u; fastfs reads version 1", version);
	struct ffs_cursor store = ffs_cursor_on(
		ffs_take_back(c, ffs_read_back_u64(c, "the term infos"), "the term infos"), c->err);
	uint64_t records_len = ffs_read_u64(&store, "the term infos");
	dict->count = ffs_read_u64(&store, "the number of terms");
	dict->info_records = ffs_take(&store, records_len, "the term infos");
	dict->info_bits = store.rest;
	if (!ffs_ok(c->err) || !ffs_fst_open(c->rest, &dict->fst, c->err))
		return false;
	if (dict->count != dict->fst.count ||
	    ffs_div_ceil(dict->count, FFS_TERM_INFO_BLOCK_LEN) * RECORD_BYTES != records_len)
		return ffs_corrupt(dict->info_records, c->err, "the term infos and the FST differ in length");
	return true;
}

bool ffs_termdict_open(struct ffs_slice section, struct ffs_termdict *dict, struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(section, err);
	*dict = (struct ffs_termdict){ 0 };
	if (!ffs_fetch_tail(section, sizeof(uint32_t), err))
		return false;
	uint32_t kind = ffs_read_back_u32(&c, "the dictionary's type");
	dict->kind = (enum ffs_termdict_kind)kind;
	/* A walk through an FST leaps about, so it is fetched whole. */
	if (kind == FFS_TERMDICT_FST)
		return ffs_fetch(section, err) && open_fst_kind(&c, dict);
	if (kind != FFS_TERMDICT_SSTABLE)
		return ffs_unsupported(ffs_slice_from(section, c.rest.len), err,
				       "term dictionary type %u; fastfs reads 1 (FST) and 2 (sstable)", kind);
	bool ok = ffs_sstable_open(c.rest, FFS_SSTABLE_TERM_INFOS, &dict->table, err);
	dict->count = dict->table.count;
	return ok;
}

struct ffs_termdict ffs_termdict_of_sstable(const struct ffs_sstable *table)
{
	return (struct ffs_termdict){ .kind = FFS_TERMDICT_SSTABLE, .count = table->count, .table = *table };
}

FFS_INLINE bool stored_info(const struct ffs_termdict *dict, uint64_t ordinal, struct ffs_term_info *info,
			    struct ffs_error *err)
{
	const size_t offset = ordinal / FFS_TERM_INFO_BLOCK_LEN * RECORD_BYTES;
	const uint8_t *at = dict->info_records.data + offset;
	uint64_t postings = ffs_load_u64(at + 12), positions = ffs_load_u64(at + 24),
		 index = ordinal % FFS_TERM_INFO_BLOCK_LEN;
	if (!index) {
		*info = (struct ffs_term_info){ ffs_load_u32(at + 8), postings,
						postings + ffs_load_u32(at + 20), positions,
						positions + ffs_load_u32(at + 32) };
		return true;
	}
	struct ffs_bytes bits = ffs_slice_bytes(ffs_slice_from(dict->info_bits, ffs_load_u64(at)));
	unsigned freq_bits = at[36], postings_bits = at[37], positions_bits = at[38];
	uint64_t width = freq_bits + postings_bits + positions_bits, bit = (index - 1) * width;
	if (freq_bits > 32 || postings_bits > 56 || positions_bits > 56 ||
	    bit + width + postings_bits + positions_bits > bits.len * 8)
		return ffs_corrupt(ffs_slice_from(dict->info_records, offset), err,
				   "bad record of term infos");
	/* Its own three numbers, and the next term's starts. One load mostly holds all. */
	const unsigned widths[] = { postings_bits, positions_bits, freq_bits, postings_bits, positions_bits };
	uint64_t numbers[FFS_COUNT(widths)];
	if (width + postings_bits + positions_bits <= 56) {
		uint64_t word = ffs_bits_at(bits, bit, 56);
#pragma GCC unroll 5
		for (size_t i = 0; i < FFS_COUNT(widths); word >>= widths[i++])
			numbers[i] = word & ((UINT64_C(1) << widths[i]) - 1);
	} else {
#pragma GCC unroll 5
		for (size_t i = 0; i < FFS_COUNT(widths); bit += widths[i++])
			numbers[i] = ffs_bits_at(bits, bit, widths[i]);
	}
	*info = (struct ffs_term_info){ (uint32_t)numbers[2], postings + numbers[0], postings + numbers[3],
					positions + numbers[1], positions + numbers[4] };
	return true;
}

FFS_INLINE bool is_sound(const struct ffs_term_info *info, const struct ffs_slice *where,
			 struct ffs_error *err)
{
	return (info->doc_freq && info->postings_start < info->postings_end &&
		info->positions_start <= info->positions_end) ||
	       ffs_corrupt(*where, err, "a term has no documents or ends before it starts");
}

bool ffs_termdict_get(const struct ffs_termdict *dict, struct ffs_bytes key, struct ffs_term_info *info,
		      struct ffs_error *err)
{
	*info = (struct ffs_term_info){ 0 };
	if (dict->kind == FFS_TERMDICT_FST) {
		uint64_t ordinal;
		return ffs_fst_get(&dict->fst, key, &ordinal, err) &&
		       (ordinal == dict->count ||
			(stored_info(dict, ordinal, info, err) && is_sound(info, &dict->info_records, err)));
	}
	struct ffs_term_cursor cursor;
	ffs_term_cursor_init(&cursor, dict);
	bool ok = ffs_term_cursor_seek_key(&cursor, key, err);
	if (ok && ffs_term_cursor_valid(&cursor) && ffs_bytes_equal(cursor.key, key))
		ok = ffs_term_cursor_info(&cursor, info, err);
	ffs_term_cursor_free(&cursor);
	return ok;
}

void ffs_term_cursor_init(struct ffs_term_cursor *cursor, const struct ffs_termdict *dict)
{
	*cursor = (struct ffs_term_cursor){
		.dict = *dict, .ordinal = dict->count, .fst.fst = dict->fst, .table.table = dict->table
	};
}

static bool is_fst(const struct ffs_term_cursor *cursor)
{
	return cursor->dict.kind != FFS_TERMDICT_SSTABLE;
}

static bool moved(struct ffs_term_cursor *cursor, bool ok)
{
	cursor->ahead_at = cursor->ahead.len = 0;
	cursor->ordinal = !ok              ? cursor->dict.count
			  : is_fst(cursor) ? cursor->fst.ordinal
					   : cursor->table.ordinal;
	cursor->key = ffs_buffer_bytes(is_fst(cursor) ? &cursor->fst.key : &cursor->table.key);
	return ok;
}

bool ffs_term_cursor_seek_key(struct ffs_term_cursor *cursor, struct ffs_bytes key, struct ffs_error *err)
{
	return moved(cursor, is_fst(cursor) ? ffs_fst_seek_key(&cursor->fst, key, err)
					    : ffs_sstable_seek_key(&cursor->table, key, err));
}

bool ffs_term_cursor_seek_ordinal(struct ffs_term_cursor *cursor, uint64_t ordinal, struct ffs_error *err)
{
	return moved(cursor, is_fst(cursor) ? ffs_fst_seek_ordinal(&cursor->fst, ordinal, err)
					    : ffs_sstable_seek_ordinal(&cursor->table, ordinal, err));
}

/* In a batch an FST's nodes stay in the cache, and its branches do not hold up the work on each term. */
static bool read_ahead(struct ffs_term_cursor *cursor, struct ffs_error *err)
{
	struct ffs_fst_cursor *fst = &cursor->fst;
	cursor->ahead_at = cursor->ahead.len = 0;
	while (cursor->ahead.len < AHEAD_BYTES && fst->ordinal + 1 < cursor->dict.count) {
		if (!ffs_fst_next(fst, err))
			return false;
		uint32_t len = (uint32_t)fst->key.len;
		uint8_t *at = ffs_buffer_reserve(&cursor->ahead, sizeof(len) + len + SHORT_KEY);
		if (!at)
			return ffs_fail_nomem(err);
		memcpy(at, &len, sizeof(len));
		if (len <= SHORT_KEY && fst->key.capacity >= SHORT_KEY)
			memcpy(at + sizeof(len), fst->key.data, SHORT_KEY);
		else if (len)
			memcpy(at + sizeof(len), fst->key.data, len);
		cursor->ahead.len += sizeof(len) + len;
	}
	return true;
}

bool ffs_term_cursor_next(struct ffs_term_cursor *cursor, struct ffs_error *err)
{
	if (cursor->reads_ahead && is_fst(cursor) && cursor->ordinal + 1 < cursor->dict.count) {
		if (cursor->ahead_at == cursor->ahead.len && !read_ahead(cursor, err))
			return moved(cursor, false);
		const uint8_t *at = cursor->ahead.data + cursor->ahead_at;
		cursor->key = ffs_bytes_at(at + sizeof(uint32_t), ffs_load_u32(at));
		cursor->ahead_at += sizeof(uint32_t) + cursor->key.len;
		cursor->ordinal++;
		return true;
	}
	return moved(cursor, is_fst(cursor) ? ffs_fst_next(&cursor->fst, err)
					    : ffs_sstable_next(&cursor->table, err));
}

bool ffs_term_cursor_info(const struct ffs_term_cursor *cursor, struct ffs_term_info *info,
			  struct ffs_error *err)
{
	if (is_fst(cursor))
		return stored_info(&cursor->dict, cursor->ordinal, info, err) &&
		       is_sound(info, &cursor->dict.info_records, err);
	*info = cursor->table.value;
	return is_sound(info, &cursor->table.values, err);
}

struct ffs_slice ffs_termdict_place(const struct ffs_termdict *dict)
{
	return dict->kind == FFS_TERMDICT_SSTABLE ? dict->table.blocks : dict->fst.bytes;
}

void ffs_term_cursor_free(struct ffs_term_cursor *cursor)
{
	ffs_buffer_free(&cursor->ahead);
	ffs_fst_cursor_free(&cursor->fst);
	ffs_sstable_cursor_free(&cursor->table);
}
