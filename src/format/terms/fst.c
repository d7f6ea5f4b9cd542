/*
 * FST := u64 version, u64 type, nodes, u64 key count, u64 root.
 * A node is read backwards from its address. Its last byte, the state, says in two bits what it is:
 *   11  one transition, to the node just before:  [input] state
 *   10  one transition:                           output target sizes [input] state
 *   0f  any number, f = final:  [final output] outputs targets inputs [table] sizes [count] state
 * Arrays run backwards too. A target is a distance back from the node's first byte, so paths cannot loop.
 */
#include "format/terms/fst.h"

#include "codec/bits.h"

#define HEADER_BYTES 16
#define LONGEST_SINGLE 19

/* By a one-transition node's state byte. */
#define INPUTS "?" FFS_FST_COMMON_INPUTS
static const char input_of_state[] = INPUTS INPUTS INPUTS INPUTS;

struct node {
	uint64_t first;                    /* its first byte */
	uint64_t inputs, targets, outputs; /* where each array ends */
	uint64_t final_output;
	uint16_t count;
	uint8_t only_input, target_size, output_size;
	bool final, single;
};

struct fork {
	struct node node;
	uint64_t output;
	uint32_t key_len, next;
};

struct step {
	uint64_t address, output;
};

static bool bad_node(const struct ffs_fst *fst, uint64_t address, struct ffs_error *err)
{
	return ffs_corrupt(ffs_slice_from(fst->bytes, address), err, "bad FST node");
}

FFS_INLINE uint64_t number_before(const struct ffs_fst *fst, uint64_t end, size_t size)
{
	/* The trailer follows every node, so 8 bytes can always be loaded. */
	return ffs_load_u64(fst->bytes.data + end - size) & ffs_low_mask(8 * (unsigned)size);
}

FFS_INLINE bool read_node(const struct ffs_fst *fst, uint64_t address, struct node *node,
			  struct ffs_error *err)
{
	*node = (struct node){ .final = !address };
	if (!address)
		return true;
	if (address < HEADER_BYTES || address > fst->root)
		return bad_node(fst, address, err);
	const uint8_t *data = fst->bytes.data;
	uint8_t state = data[address], low = state & 63, sizes = 0;
	uint64_t at = address, inputs = 0;
	node->single = state >= 0x80;
	if (node->single) {
		node->count = 1;
		node->only_input = low ? (uint8_t)input_of_state[state] : data[--at];
	} else {
		node->final = state & 0x40;
		node->count = low ? low : data[--at];
		if (!low && node->count == 1)
			node->count = 256;
		inputs = node->count;
	}
	if (state < 0xc0)
		sizes = data[--at];
	node->target_size = sizes >> 4;
	node->output_size = sizes & 15;
	uint64_t table = node->count > FFS_FST_TABLE_THRESHOLD ? 256 : 0;
	uint64_t size = table + inputs + (uint64_t)node->count * (node->target_size + node->output_size) +
			(node->final ? node->output_size : 0);
	if (node->target_size > 8 || node->output_size > 8 || size + HEADER_BYTES > at ||
	    (state < 0xc0 && node->count && !node->target_size))
		return bad_node(fst, address, err);
	node->first = at - size;
	node->inputs = at - table;
	node->targets = node->inputs - inputs;
	node->outputs = node->targets - (uint64_t)node->count * node->target_size;
	if (node->final)
		node->final_output = number_before(fst, node->first + node->output_size, node->output_size);
	return true;
}

FFS_INLINE uint8_t input_of(const struct ffs_fst *fst, const struct node *node, size_t i)
{
	return node->single ? node->only_input : fst->bytes.data[node->inputs - 1 - i];
}

FFS_INLINE uint64_t output_of(const struct ffs_fst *fst, const struct node *node, size_t i)
{
	return number_before(fst, node->outputs - i * node->output_size, node->output_size);
}

/* A distance that leaves the file leads to an address in the header, which read_node() refuses. */
FFS_INLINE uint64_t target_of(uint64_t first, uint64_t distance)
{
	return !distance ? 0 : distance < first ? first - distance : 1;
}

FFS_INLINE struct step follow(const struct ffs_fst *fst, const struct node *node, size_t i, uint64_t output)
{
	uint64_t distance = node->target_size ? number_before(fst, node->targets - i * node->target_size,
							      node->target_size)
					      : 1;
	return (struct step){ target_of(node->first, distance), output + output_of(fst, node, i) };
}

/* The first transition whose input is not below `byte`. */
static size_t find_input(const struct ffs_fst *fst, const struct node *node, uint8_t byte)
{
	size_t i = 0;
	while (i < node->count && input_of(fst, node, i) < byte)
		i++;
	return i;
}

bool ffs_fst_open(struct ffs_slice bytes, struct ffs_fst *fst, struct ffs_error *err)
{
	struct ffs_cursor c = ffs_cursor_on(bytes, err);
	uint64_t version = ffs_read_u64(&c, "the FST's version");
	ffs_read_u64(&c, "the FST's type");
	fst->bytes = bytes;
	fst->root = ffs_read_back_u64(&c, "the FST's root");
	fst->count = ffs_read_back_u64(&c, "the FST's length");
	if (!ffs_ok(err))
		return false;
	if (version != FFS_FST_VERSION)
		return ffs_unsupported(bytes, err, "FST version %ju; fastfs reads version 2",
				       (uintmax_t)version);
	return fst->root == (c.rest.len ? c.rest.len + HEADER_BYTES - 1 : 0) ||
	       ffs_corrupt(ffs_slice_from(bytes, bytes.len - 8), err, "the FST's root is not its last node");
}

bool ffs_fst_get(const struct ffs_fst *fst, struct ffs_bytes key, uint64_t *ordinal, struct ffs_error *err)
{
	struct step at = { fst->root, 0 };
	struct node node;
	*ordinal = fst->count;
	for (size_t depth = 0; read_node(fst, at.address, &node, err); depth++) {
		if (depth == key.len) {
			if (node.final)
				*ordinal = at.output + node.final_output;
			return !node.final || *ordinal < fst->count || bad_node(fst, at.address, err);
		}
		size_t i = find_input(fst, &node, key.data[depth]);
		if (i == node.count || input_of(fst, &node, i) != key.data[depth])
			return true;
		at = follow(fst, &node, i, at.output);
	}
	return false;
}

static bool table_matches_inputs(const struct ffs_fst *fst, const struct node *node)
{
	const uint8_t *table = fst->bytes.data + node->inputs;
	size_t used = 0;
	for (size_t byte = 0; byte < 256; byte++) {
		if (table[byte] < node->count && input_of(fst, node, table[byte]) != byte)
			return false;
		used += table[byte] < node->count;
	}
	return used == node->count;
}

bool ffs_fst_verify(const struct ffs_fst *fst, struct ffs_error *err)
{
	struct node node;
	for (uint64_t address = fst->root; address >= HEADER_BYTES; address = node.first - 1) {
		if (!read_node(fst, address, &node, err))
			return false;
		if (node.count > FFS_FST_TABLE_THRESHOLD && !table_matches_inputs(fst, &node))
			return ffs_corrupt(ffs_slice_from(fst->bytes, node.inputs), err,
					   "an FST node's table does not match its transitions");
	}
	return true;
}

/* Remembers that the node's transitions from `next` are still to be visited. */
FFS_INLINE void push_fork(struct ffs_fst_cursor *cursor, const struct node *node, size_t next,
			  uint64_t output)
{
	struct fork *fork =
		next < node->count ? (void *)ffs_buffer_reserve(&cursor->forks, sizeof(struct fork)) : NULL;
	if (!fork)
		return;
	/* Member by member, as a struct that is stored in pieces and then copied whole stalls the CPU. */
	fork->node.first = node->first;
	fork->node.inputs = node->inputs;
	fork->node.targets = node->targets;
	fork->node.outputs = node->outputs;
	fork->node.count = node->count;
	fork->node.only_input = node->only_input;
	fork->node.target_size = node->target_size;
	fork->node.output_size = node->output_size;
	fork->node.single = node->single;
	fork->output = output;
	fork->key_len = (uint32_t)cursor->key.len;
	fork->next = (uint32_t)next;
	cursor->forks.len += sizeof(*fork);
}

FFS_INLINE struct step take(struct ffs_fst_cursor *cursor, const struct node *node, size_t i, uint64_t output)
{
	push_fork(cursor, node, i + 1, output);
	ffs_buffer_add_byte(&cursor->key, input_of(&cursor->fst, node, i));
	return follow(&cursor->fst, node, i, output);
}

/* Each such node is a byte: a common input that leads to the node before. Takes up to eight of them. */
FFS_INLINE size_t skip_chain(const uint8_t *node, uint8_t *key)
{
	const uint64_t ones = 0x0101010101010101, states = ffs_load_u64(node - 7);
	const uint64_t chained = states & states << 1 & ((states & 63 * ones) + 127 * ones);
#pragma GCC unroll 8
	for (ptrdiff_t i = 0; i < 8; i++)
		key[i] = (uint8_t)input_of_state[node[-i]];
	return (64 - ffs_bit_length(~chained & 128 * ones)) / 8;
}

/* Runs through nodes of one transition, as most are. Leaves any doubt to read_node(). */
FFS_INLINE struct step skip_singles(struct ffs_fst_cursor *cursor, struct step at)
{
	const size_t most = 64, lowest = HEADER_BYTES + LONGEST_SINGLE;
	const uint8_t *data = cursor->fst.bytes.data;
	uint8_t *start = at.address <= cursor->fst.root ? ffs_buffer_reserve(&cursor->key, most + 8) : NULL;
	if (!start)
		return at;
	uint8_t *key = start;
	while (key < start + most && at.address >= lowest && data[at.address] >= 0x80) {
		uint64_t end = at.address - 1;
		size_t state = data[at.address];
		if (state > 0xc0) {
			size_t len = skip_chain(data + at.address, key);
			at.address -= len;
			key += len;
			continue;
		}
		if (state & 63)
			*key = (uint8_t)input_of_state[state];
		else
			*key = data[end--];
		if (state == 0xc0) {
			at.address = end;
			key++;
			continue;
		}
		size_t target_size = data[end] >> 4, output_size = data[end] & 15;
		if (target_size - 1 >= 8 || output_size > 8)
			break;
		uint64_t first = end - target_size - output_size;
		uint64_t distance = ffs_load_u64(data + end - 8) >> (64 - 8 * target_size);
		if (output_size)
			at.output += number_before(&cursor->fst, first + output_size, output_size);
		at.address = target_of(first, distance);
		key++;
	}
	cursor->key.len += (size_t)(key - start);
	return at;
}

FFS_INLINE bool arrive(struct ffs_fst_cursor *cursor, struct step at, struct ffs_error *err)
{
	cursor->ordinal = at.output;
	if (cursor->ordinal >= cursor->fst.count)
		return bad_node(&cursor->fst, at.address, err);
	return ffs_buffer_ok(&cursor->key, err) && ffs_buffer_ok(&cursor->forks, err);
}

/* Down to the first key under a node. */
FFS_INLINE bool descend(struct ffs_fst_cursor *cursor, struct step at, struct ffs_error *err)
{
	for (struct node node;; at = take(cursor, &node, 0, at.output)) {
		at = skip_singles(cursor, at);
		if (!at.address)
			return arrive(cursor, at, err);
		if (!read_node(&cursor->fst, at.address, &node, err))
			return false;
		if (node.final) {
			push_fork(cursor, &node, 0, at.output);
			return arrive(cursor, (struct step){ at.address, at.output + node.final_output },
				      err);
		}
		if (!node.count || cursor->key.len > FFS_MAX_KEY_LEN)
			return bad_node(&cursor->fst, at.address, err);
	}
}

/* Out of line, for seeks. */
static bool descend_once(struct ffs_fst_cursor *cursor, struct step at, struct ffs_error *err)
{
	return descend(cursor, at, err);
}

static bool take_last_fork(struct ffs_fst_cursor *cursor, struct ffs_error *err)
{
	if (!cursor->forks.len) {
		cursor->ordinal = cursor->fst.count;
		return ffs_buffer_ok(&cursor->forks, err);
	}
	struct fork *fork =
		&FFS_ITEMS(&cursor->forks, struct fork)[FFS_ITEM_COUNT(&cursor->forks, struct fork) - 1];
	size_t i = fork->next++;
	cursor->forks.len -= fork->next == fork->node.count ? sizeof(*fork) : 0;
	cursor->key.len = fork->key_len;
	ffs_buffer_add_byte(&cursor->key, input_of(&cursor->fst, &fork->node, i));
	struct step at = follow(&cursor->fst, &fork->node, i, fork->output);
	/* The next keys' own nodes lie after this one's. */
	__builtin_prefetch(cursor->fst.bytes.data + FFS_MIN(at.address + 512, cursor->fst.root));
	return descend(cursor, at, err);
}

static bool is_at(const struct ffs_fst_cursor *cursor, uint64_t ordinal, struct ffs_error *err)
{
	return cursor->ordinal == ordinal ||
	       ffs_corrupt(cursor->fst.bytes, err, "the FST's key %ju has the ordinal %ju",
			   (uintmax_t)ordinal, (uintmax_t)cursor->ordinal);
}

bool ffs_fst_next(struct ffs_fst_cursor *cursor, struct ffs_error *err)
{
	uint64_t expected = cursor->ordinal + 1;
	return take_last_fork(cursor, err) && is_at(cursor, expected, err);
}

bool ffs_fst_seek_key(struct ffs_fst_cursor *cursor, struct ffs_bytes key, struct ffs_error *err)
{
	struct step at = { cursor->fst.root, 0 };
	cursor->key.len = cursor->forks.len = 0;
	if (!cursor->fst.count)
		return take_last_fork(cursor, err);
	for (size_t depth = 0; depth < key.len; depth++) {
		struct node node;
		if (!read_node(&cursor->fst, at.address, &node, err))
			return false;
		size_t i = find_input(&cursor->fst, &node, key.data[depth]);
		if (i == node.count || input_of(&cursor->fst, &node, i) != key.data[depth]) {
			push_fork(cursor, &node, i, at.output);
			return take_last_fork(cursor, err);
		}
		at = take(cursor, &node, i, at.output);
	}
	return descend_once(cursor, at, err);
}

bool ffs_fst_seek_ordinal(struct ffs_fst_cursor *cursor, uint64_t ordinal, struct ffs_error *err)
{
	struct step at = { cursor->fst.root, 0 };
	cursor->key.len = cursor->forks.len = 0;
	if (ordinal >= cursor->fst.count)
		return take_last_fork(cursor, err);
	for (struct node node; read_node(&cursor->fst, at.address, &node, err);) {
		if (!node.count || cursor->key.len > FFS_MAX_KEY_LEN ||
		    (node.final && at.output + node.final_output == ordinal))
			return descend_once(cursor, at, err) && is_at(cursor, ordinal, err);
		size_t i = 0;
		while (i + 1 < node.count && at.output + output_of(&cursor->fst, &node, i + 1) <= ordinal)
			i++;
		at = take(cursor, &node, i, at.output);
	}
	return false;
}

void ffs_fst_cursor_free(struct ffs_fst_cursor *cursor)
{
	ffs_buffer_free(&cursor->key);
	ffs_buffer_free(&cursor->forks);
}
