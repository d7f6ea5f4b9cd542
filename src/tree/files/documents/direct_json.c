/* One pass finds where each field's values are, and another prints them. document.c has the grammar. */
#include "tree/files/documents/direct_json.h"

#include "codec/simd/kernels.h"
#include "codec/text/decimal.h"

#define LONGEST_DOCUMENT (256U << 10)
/* No stored byte gives more text than \u0001 is. */
#define MOST_GROWTH 6
#define KEY_MOVE 32
/* A field that returns after another may cost a pass over the document. */
#define MOST_RETURNS 32

struct field {
	uint32_t key_start, key_len;
	/* In the document at hand, if it is present: where its first value's code is, and how many it has. */
	uint32_t first, count;
};

struct pass {
	struct ffs_direct_json *direct;
	const uint8_t *start, *end;
	struct ffs_buffer *out;
};

/* Returned in registers. `in` is NULL where the attempt ends. */
struct place {
	const uint8_t *in;
	uint8_t *at;
};

void ffs_direct_json_start(struct ffs_direct_json *direct, const struct ffs_stored *stored)
{
	*direct = (struct ffs_direct_json){ stored, ffs_kernels(),
					    .nanos_of_unit = stored->reader.store->version == 1 ? 1000 : 1 };
}

void ffs_direct_json_free(struct ffs_direct_json *direct)
{
	ffs_buffer_free(&direct->fields);
	ffs_buffer_free(&direct->keys);
	ffs_buffer_free(&direct->present);
}

/* Makes the fields reach to `last`. False if there is no such field, or no memory. */
static bool meet_fields(struct ffs_direct_json *direct, uint32_t last)
{
	struct ffs_buffer name = { 0 }, *keys = &direct->keys;
	bool ok = last < direct->stored->field_limit;
	for (uint32_t id; ok && (id = (uint32_t)FFS_ITEM_COUNT(&direct->fields, struct field)) <= last;) {
		size_t start = keys->len;
		ffs_stored_add_key(direct->stored->schema, id, &name, keys);
		ffs_buffer_reserve(keys, KEY_MOVE);
		if (id / 64 == FFS_ITEM_COUNT(&direct->present, uint64_t))
			ffs_buffer_add(&direct->present, &(uint64_t){ 0 }, sizeof(uint64_t));
		struct field field = { (uint32_t)start, (uint32_t)(keys->len - start) };
		if (!keys->failed && !direct->present.failed)
			ffs_buffer_add(&direct->fields, &field, sizeof(field));
		ok = id < FFS_ITEM_COUNT(&direct->fields, struct field);
	}
	ffs_buffer_free(&name);
	return ok;
}

/* A VInt that counts bytes or values, and so is at most as many as follow. NULL if it is not. */
FFS_INLINE const uint8_t *read_count(const uint8_t *in, const uint8_t *end, size_t *count)
{
	if (end - in < 3) {
		*count = in < end ? *in ^ 0x80U : SIZE_MAX;
		return *count < (size_t)(end - in) ? in + 1 : NULL;
	}
	/* Without a branch, as lengths fall on both sides of 128. */
	size_t two = in[0] < 0x80, three = two & (in[1] < 0x80);
	*count = (in[0] & 0x7fU) | ((in[1] & 0x7fU) << 7 & -two) | ((in[2] ^ 0x80U) << 14 & -three);
	in += 1 + two + three;
	return *count <= (size_t)(end - in) ? in : NULL;
}

static const uint8_t *skip_members(const uint8_t *in, const uint8_t *end, unsigned depth);

FFS_INLINE const uint8_t *skip_value(const uint8_t *in, const uint8_t *end, unsigned depth)
{
	/* With the code. */
	static const uint8_t sizes[256] = {
		[FFS_STORED_U64] = 9,  [FFS_STORED_I64] = 9, [FFS_STORED_F64] = 9, [FFS_STORED_DATE] = 9,
		[FFS_STORED_BOOL] = 2, [FFS_STORED_IP] = 17, [FFS_STORED_NULL] = 1
	};
	size_t len;
	if (in == end)
		return NULL;
	if (sizes[*in])
		return sizes[*in] <= end - in ? in + sizes[*in] : NULL;
	if (*in == FFS_STORED_TEXT || *in == FFS_STORED_FACET || *in == FFS_STORED_BYTES)
		return (in = read_count(in + 1, end, &len)) ? in + len : NULL;
	return *in == FFS_STORED_ARRAY || *in == FFS_STORED_OBJECT ? skip_members(in + 1, end, depth + 1)
								   : NULL;
}

static const uint8_t *skip_members(const uint8_t *in, const uint8_t *end, unsigned depth)
{
	size_t count;
	for (in = depth <= FFS_MAX_NESTING ? read_count(in, end, &count) : NULL; in && count; count--)
		in = skip_value(in, end, depth);
	return in;
}

/* The general way, for which there is room too. */
static uint8_t *add_quoted(const struct pass *pass, uint8_t *at, const struct ffs_value *value)
{
	pass->out->len = (size_t)(at - pass->out->data);
	ffs_quote_value(pass->out, FFS_JSON_STYLE, value);
	return pass->out->data + pass->out->len;
}

FFS_INLINE struct place add_text(const struct pass *pass, struct place p, enum ffs_type type)
{
	const struct ffs_kernels *kernels = pass->direct->kernels;
	struct ffs_bytes text;
	if (!(text.data = read_count(p.in, pass->end, &text.len)))
		return (struct place){ 0 };
	p.in = text.data + text.len;
	size_t ascii = kernels->json_copy_plain(text, p.at + 1);
	if (type != FFS_STR || (ascii < text.len && (text.data[ascii] < 0x80 ||
						     kernels->json_copy_utf8(text, p.at + 1) < text.len ||
						     !kernels->is_utf8(text))))
		return (struct place){ p.in,
				       add_quoted(pass, p.at, &(struct ffs_value){ type, .bytes = text }) };
	p.at[0] = p.at[text.len + 1] = '"';
	return (struct place){ p.in, p.at + text.len + 2 };
}

/* A value that is neither text, an integer, a date nor a collection. */
static struct place add_rare_value(const struct pass *pass, struct place p)
{
	const uint8_t code = *p.in, *bytes = p.in + 1, *next = skip_value(p.in, pass->end, 0);
	if (!next)
		return (struct place){ 0 };
	if (code == FFS_STORED_FACET || code == FFS_STORED_BYTES)
		return add_text(pass, (struct place){ bytes, p.at },
				code == FFS_STORED_FACET ? FFS_FACET : FFS_BYTES);
	if (code == FFS_STORED_NULL)
		return (struct place){ next, mempcpy(p.at, "null", 4) };
	struct ffs_value value =
		code == FFS_STORED_IP
			? ffs_ip_value((ffs_u128)ffs_load_u64(bytes + 8) << 64 | ffs_load_u64(bytes))
		: code == FFS_STORED_BOOL ? (struct ffs_value){ FFS_BOOL, .code = *bytes }
					  : (struct ffs_value){ FFS_F64, .code = ffs_load_u64(bytes) };
	return (struct place){ next, ffs_quote_scalar(p.at, FFS_JSONL, &value) };
}

static struct place add_members(const struct pass *pass, struct place p, unsigned depth);

FFS_INLINE struct place add_value(const struct pass *pass, struct place p, unsigned depth)
{
	if (p.in == pass->end)
		return (struct place){ 0 };
	const uint8_t code = *p.in;
	if (code == FFS_STORED_TEXT)
		return add_text(pass, (struct place){ p.in + 1, p.at }, FFS_STR);
	if (code == FFS_STORED_ARRAY || code == FFS_STORED_OBJECT)
		return add_members(pass, p, depth + 1);
	if ((code != FFS_STORED_U64 && code != FFS_STORED_I64 && code != FFS_STORED_DATE) ||
	    pass->end - p.in < 9)
		return add_rare_value(pass, p);
	uint64_t number = ffs_load_u64(p.in + 1);
	if (code != FFS_STORED_DATE)
		return (struct place){ p.in + 9, code == FFS_STORED_U64
							 ? ffs_print_u64(p.at, number)
							 : ffs_print_i64(p.at, (int64_t)number) };
	*p.at = '"';
	p.at = ffs_print_next_date(&pass->direct->dates, p.at + 1,
				   (int64_t)(number * pass->direct->nanos_of_unit));
	*p.at = '"';
	return (struct place){ p.in + 9, p.at + 1 };
}

static struct place add_members(const struct pass *pass, struct place p, unsigned depth)
{
	const bool object = *p.in == FFS_STORED_OBJECT;
	size_t count;
	/* An object counts its keys as members too. */
	if (depth > FFS_MAX_NESTING || !(p.in = read_count(p.in + 1, pass->end, &count)) || count & object)
		return (struct place){ 0 };
	*p.at++ = object ? '{' : '[';
	for (size_t i = 0; i < count; i++) {
		bool is_key = object && i % 2 == 0;
		if (is_key && (p.in == pass->end || *p.in != FFS_STORED_TEXT))
			return (struct place){ 0 };
		if (!(p = add_value(pass, p, depth)).in)
			return p;
		*p.at++ = is_key ? ':' : ',';
	}
	p.at -= count > 0;
	*p.at++ = object ? '}' : ']';
	return p;
}

/* Fills `fields` and `present`. The last value is not skipped: `*last_field` is its field. */
FFS_INLINE bool find_values(const struct pass *pass, uint32_t *last_field)
{
	struct ffs_direct_json *direct = pass->direct;
	const uint8_t *in, *end = pass->end;
	uint32_t previous = UINT32_MAX;
	size_t count, returns = 0;
	for (in = read_count(pass->start, end, &count); in && count && end - in > 4;
	     in = skip_value(in, end, 0)) {
		uint32_t id = ffs_load_u32(in);
		in += sizeof(id);
		if (id >= FFS_ITEM_COUNT(&direct->fields, struct field) && !meet_fields(direct, id))
			return false;
		struct field *field = &FFS_ITEMS(&direct->fields, struct field)[id];
		uint64_t *present = &FFS_ITEMS(&direct->present, uint64_t)[id / 64];
		if (*present >> id % 64 & 1) {
			field->count++;
			if (id != previous && ++returns > MOST_RETURNS)
				return false;
		} else {
			*present |= UINT64_C(1) << id % 64;
			field->first = (uint32_t)(in - pass->start);
			field->count = 1;
		}
		*last_field = previous = id;
		if (!--count)
			return true;
	}
	return false;
}

/* Its next value from `in` on, or NULL. */
static const uint8_t *find_field(const uint8_t *in, const uint8_t *end, size_t field)
{
	for (; in && end - in > 4; in = skip_value(in + sizeof(uint32_t), end, 0))
		if (ffs_load_u32(in) == field)
			return in + sizeof(uint32_t);
	return NULL;
}

static struct place add_values(const struct pass *pass, struct place p, size_t field, size_t count)
{
	for (size_t i = 0; i < count && p.in; i++) {
		*p.at++ = i ? ',' : '[';
		if (i)
			p.in = find_field(p.in, pass->end, field);
		if (p.in)
			p = add_value(pass, p, 0);
	}
	if (p.in)
		*p.at++ = ']';
	return p;
}

/* Returns the end of the text, or NULL. */
FFS_INLINE uint8_t *add_field(const struct pass *pass, size_t id, bool ends_document, uint8_t *at)
{
	const struct field field = FFS_ITEMS(&pass->direct->fields, struct field)[id];
	const uint8_t *key = pass->direct->keys.data + field.key_start;
	memcpy(at, key, KEY_MOVE);
	if (field.key_len > KEY_MOVE)
		memcpy(at, key, field.key_len);
	struct place p = { pass->start + field.first, at + field.key_len };
	p = field.count == 1 ? add_value(pass, p, 0) : add_values(pass, p, id, field.count);
	return p.in && (!ends_document || p.in == pass->end) ? p.at : NULL;
}

bool ffs_direct_json_add(struct ffs_direct_json *direct, struct ffs_bytes document, struct ffs_buffer *out)
{
	if (!document.len || document.len > LONGEST_DOCUMENT)
		return false;
	const struct pass pass = { direct, document.data, document.data + document.len, out };
	const size_t before = out->len, most = MOST_GROWTH * document.len + 2 * (size_t)FFS_PRINT_ROOM;
	uint32_t last_field = 0;
	uint8_t *at =
		find_values(&pass, &last_field) ? ffs_buffer_reserve(out, most + direct->keys.len) : NULL;
	uint64_t *present = FFS_ITEMS(&direct->present, uint64_t);
	for (size_t word = 0, words = FFS_ITEM_COUNT(&direct->present, uint64_t); word < words; word++) {
		for (uint64_t bits = present[word]; bits && at; bits &= bits - 1) {
			size_t id = 64 * word + (size_t)__builtin_ctzll(bits);
			at = add_field(&pass, id, id == last_field, at);
		}
		present[word] = 0;
	}
	out->len = at ? (size_t)(at - out->data) : before;
	return at != NULL;
}
