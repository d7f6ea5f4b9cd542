/*
 * list := term ("," term)*.  term := path | "hash_mod(" (term | "(" list ")") "," number ")".
 * Spaces may stand around commas and brackets.
 */
#include "ingest/mapping/partition_key.h"

#include <ctype.h>
#include <xxhash.h>

#include "codec/value.h"
#include "ingest/formats/record.h"

#define DIGITS "0123456789"
#define KEY_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-/@$" DIGITS
#define SPACES " \t\r\n"
#define MAX_TERMS 64

struct parser {
	const char *at;
	struct ffs_buffer *terms;
};

static bool take(struct parser *p, char mark)
{
	p->at += strspn(p->at, SPACES);
	if (*p->at != mark)
		return false;
	p->at += 1 + strspn(p->at + 1, SPACES);
	return true;
}

static bool take_path(struct parser *p)
{
	for (size_t len; (len = strspn(p->at, KEY_LETTERS));) {
		p->at += len;
		size_t escape = *p->at == '\\';
		if (p->at[escape] != '.')
			return true;
		p->at += escape + 1;
	}
	return false;
}

static bool take_modulus(struct parser *p, uint64_t *modulus)
{
	struct ffs_bytes digits = ffs_bytes_at(p->at, strspn(p->at, DIGITS));
	struct ffs_value value;
	p->at += digits.len;
	bool ok = ffs_value_parse(FFS_U64, digits, &(struct ffs_buffer){ 0 }, &value);
	*modulus = ok ? value.code : 0;
	return *modulus != 0;
}

static bool take_list(struct parser *p);

static bool take_term(struct parser *p)
{
	size_t index = FFS_ITEM_COUNT(p->terms, struct ffs_partition_term);
	const char *start = p->at;
	if (index == MAX_TERMS || !take_path(p))
		return false;
	struct ffs_partition_term term = { ffs_bytes_at(start, (size_t)(p->at - start)), .span = 1 };
	ffs_buffer_add(p->terms, &term, sizeof(term));
	if (p->terms->failed || !take(p, '('))
		return !p->terms->failed;
	/* Quickwit takes an argument that starts with a digit for a number. */
	if (!ffs_bytes_equal(term.path, ffs_bytes_of("hash_mod")) || isdigit((uint8_t)*p->at) ||
	    !(take(p, '(') ? take_list(p) && take(p, ')') : take_term(p)) || !take(p, ',') ||
	    !take_modulus(p, &term.modulus))
		return false;
	term.path.len = 0;
	term.span = FFS_ITEM_COUNT(p->terms, struct ffs_partition_term) - index;
	FFS_ITEMS(p->terms, struct ffs_partition_term)[index] = term;
	return take(p, ')');
}

static bool take_list(struct parser *p)
{
	while (take_term(p))
		if (!take(p, ','))
			return true;
	return false;
}

bool ffs_partition_key_parse(const char *text, struct ffs_buffer *terms, struct ffs_error *err)
{
	struct parser p = { text + strspn(text, SPACES), terms };
	bool ok = !*p.at || (take_list(&p) && !*p.at);
	return ffs_buffer_ok(terms, err) &&
	       (ok || ffs_fail(err, FFS_INVALID,
			       "partition_key must list up to %d fields and hash_mod()s, such as "
			       "\"tenant,hash_mod((app,host.name), 8)\"",
			       MAX_TERMS));
}

/* The length of the path's start that spells the key, or 0. `flat` lets the key hold several parts. */
static size_t spelled_length(struct ffs_bytes path, struct ffs_bytes key, bool flat)
{
	size_t at = 0;
	for (size_t i = 0; i < key.len; i++, at++) {
		if (at == path.len || (path.data[at] == '.' && !flat))
			return 0;
		at += path.data[at] == '\\';
		if (path.data[at] != key.data[i])
			return 0;
	}
	return at == path.len || path.data[at] == '.' ? at : 0;
}

static const struct ffs_input_node *find(const struct ffs_input_node *nodes, size_t count,
					 struct ffs_bytes path, bool flat)
{
	for (size_t i = 0; i < count; i += nodes[i].span) {
		size_t len = nodes[i].shadowed ? 0 : spelled_length(path, nodes[i].key, flat);
		if (len == path.len)
			return &nodes[i];
		if (len && nodes[i].kind == FFS_NODE_OBJECT)
			return find(&nodes[i + 1], nodes[i].span - 1, ffs_bytes_after(path, len + 1), false);
	}
	return NULL;
}

/* Only the text counts, so a table's cell goes with the same number or string of JSON. */
static uint64_t hash_value(const struct ffs_input_node *node, uint64_t hash)
{
	for (size_t i = 0; node && i < node->span; i++)
		if (node[i].kind != FFS_NODE_NULL && node[i].kind != FFS_NODE_ARRAY &&
		    node[i].kind != FFS_NODE_OBJECT)
			hash = XXH3_64bits_withSeed(node[i].text.data, node[i].text.len, hash);
	return hash;
}

static uint64_t hash_terms(const struct ffs_partition_term *terms, size_t count,
			   const struct ffs_input_record *record)
{
	uint64_t hash = 0;
	for (const struct ffs_partition_term *term = terms; term < terms + count; term += term->span) {
		uint64_t part = term->modulus
					? hash_terms(term + 1, term->span - 1, record) % term->modulus
					: hash_value(find(ffs_record_begin(record), ffs_record_count(record),
							  term->path, record->tabular || record->logged),
						     0);
		hash = XXH3_64bits_withSeed(&part, sizeof(part), hash);
	}
	return hash;
}

uint64_t ffs_partition_of(const struct ffs_buffer *terms, const struct ffs_input_record *record)
{
	size_t count = FFS_ITEM_COUNT(terms, struct ffs_partition_term);
	return count ? hash_terms(FFS_ITEMS(terms, struct ffs_partition_term), count, record) : 0;
}
