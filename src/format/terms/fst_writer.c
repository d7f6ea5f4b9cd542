/* Builds an FST from rising keys, writing each node once it is complete. See fst.c for the layout. */
#include "format/terms/fst_writer.h"

#include <stdlib.h>

#include "codec/packing.h"
#include "format/terms/fst.h"

/* Equal suffixes are shared through a cache of recent nodes, whose shape and hash decide the bytes. */
#define BUCKETS ((size_t)10000)
#define WAYS 2
#define FNV_BASIS UINT64_C(14695981039346656037)
#define FNV_PRIME UINT64_C(1099511628211)

#define ONE_ARC_TO_PREVIOUS 0xc0
#define ONE_ARC 0x80
#define FINAL 0x40
#define MAX_INLINE_COUNT 63

struct arc {
	uint64_t target;
	uint32_t output, input;
};

/* The first key through a node has the lowest ordinal, so a final node's own output is always 0. */
struct open_node {
	uint32_t first_arc, first_ordinal;
	bool final;
};

struct node {
	const struct arc *arcs;
	uint32_t count;
	bool final;
};

struct kept_node {
	uint32_t count;
	bool final;
	struct arc arcs[];
};

/*
 * Most nodes are a mere link: one arc, and not final. As outputs are ordinals, that arc has none. Links need
 * no memory beside the cache.
 */
struct ffs_fst_known {
	uint64_t address;
	union {
		uint64_t link;          /* the target, the input and a 1, which no pointer ends in */
		struct kept_node *node; /* NULL if unused */
	};
};

static unsigned byte_length(uint64_t value)
{
	return (ffs_bit_length(value) + 7) / 8;
}

static uint64_t distance(uint64_t from, const struct arc *arc)
{
	return arc->target ? from - arc->target : 0;
}

FFS_INLINE void write_link(struct ffs_fst_writer *writer, const struct arc *arc, uint64_t at)
{
	struct ffs_buffer *out = &writer->out->buffer;
	unsigned state = ONE_ARC_TO_PREVIOUS, code = writer->input_codes[arc->input];
	if (arc->target != writer->last_address) {
		unsigned target_size = byte_length(distance(at, arc) | 1);
		ffs_write_uint(out, distance(at, arc), target_size);
		ffs_write_uint(out, target_size << 4, 1);
		state = ONE_ARC;
	}
	ffs_write_uint(out, code ? state | code : state << 8 | arc->input, code ? 1 : 2);
}

static void write_any_arcs(struct ffs_buffer *out, struct node node, uint64_t at)
{
	uint64_t outputs = 0, distances = node.count > 0;
	for (size_t i = 0; i < node.count; i++) {
		outputs |= node.arcs[i].output;
		distances |= distance(at, &node.arcs[i]);
	}
	unsigned output_size = byte_length(outputs), target_size = byte_length(distances);
	if (node.final)
		ffs_write_uint(out, 0, output_size);
	for (size_t i = node.count; i--;)
		ffs_write_uint(out, node.arcs[i].output, output_size);
	for (size_t i = node.count; i--;)
		ffs_write_uint(out, distance(at, &node.arcs[i]), target_size);
	for (size_t i = node.count; i--;)
		ffs_write_uint(out, node.arcs[i].input, 1);
	if (node.count > FFS_FST_TABLE_THRESHOLD) {
		uint8_t table[256];
		memset(table, 0xff, sizeof(table));
		for (size_t i = 0; i < node.count; i++)
			table[node.arcs[i].input] = (uint8_t)i;
		ffs_buffer_add(out, table, sizeof(table));
	}
	ffs_write_uint(out, target_size << 4 | output_size, 1);
	bool inline_count = node.count && node.count <= MAX_INLINE_COUNT;
	if (!inline_count)
		ffs_write_uint(out, node.count == 256 ? 1 : node.count, 1);
	ffs_write_uint(out, (node.final ? FINAL : 0) | (inline_count ? node.count : 0), 1);
}

FFS_INLINE struct ffs_fst_known *bucket_of(const struct ffs_fst_writer *writer, struct node node)
{
	uint64_t hash = (FNV_BASIS ^ node.final) * FNV_PRIME * FNV_PRIME;
	for (size_t i = 0; i < node.count; i++) {
		hash = (hash ^ node.arcs[i].input) * FNV_PRIME;
		hash = (hash ^ node.arcs[i].output) * FNV_PRIME;
		hash = (hash ^ node.arcs[i].target) * FNV_PRIME;
	}
	return writer->known + hash % BUCKETS * WAYS;
}

FFS_INLINE bool is_link(struct node node)
{
	return node.count == 1 && !node.final;
}

FFS_INLINE uint64_t link_of(const struct arc *arc)
{
	return arc->target << 9 | arc->input << 1 | 1;
}

FFS_INLINE bool is_same(const struct ffs_fst_known *known, struct node node)
{
	if (is_link(node))
		return known->link == link_of(node.arcs);
	return !(known->link & 1) && known->node && known->node->count == node.count &&
	       known->node->final == node.final &&
	       memcmp(known->node->arcs, node.arcs, node.count * sizeof(struct arc)) == 0;
}

FFS_INLINE void forget(struct ffs_fst_known *known)
{
	if (!(known->link & 1) && known->node)
		free(known->node);
}

FFS_INLINE bool remember(struct ffs_fst_known *bucket, struct node node, uint64_t address)
{
	struct ffs_fst_known known = { address, { 0 } };
	if (is_link(node)) {
		known.link = link_of(node.arcs);
	} else {
		known.node = malloc(sizeof(*known.node) + node.count * sizeof(struct arc));
		if (!known.node)
			return false;
		*known.node = (struct kept_node){ node.count, node.final };
		memcpy(known.node->arcs, node.arcs, node.count * sizeof(struct arc));
	}
	forget(&bucket[1]);
	bucket[1] = bucket[0];
	bucket[0] = known;
	return true;
}

FFS_INLINE uint64_t write_node(struct ffs_fst_writer *writer, struct node node)
{
	uint64_t at = ffs_sink_offset(writer->out) - writer->start;
	if (is_link(node))
		write_link(writer, node.arcs, at);
	else
		write_any_arcs(&writer->out->buffer, node, at);
	return writer->last_address = ffs_sink_offset(writer->out) - writer->start - 1;
}

/* The address of the node, or of an equal one. */
FFS_INLINE uint64_t place_node(struct ffs_fst_writer *writer, struct node node)
{
	if (!node.count)
		return node.final ? 0 : write_node(writer, node);
	struct ffs_fst_known *bucket = bucket_of(writer, node);
	/* Nothing points to the newest node yet, so most nodes of a rare key need not wait for the cache. */
	bool may_be_known = node.arcs[node.count - 1].target != writer->last_address;
	if (may_be_known && is_same(&bucket[0], node))
		return bucket[0].address;
	if (may_be_known && is_same(&bucket[1], node)) {
		struct ffs_fst_known found = bucket[1];
		bucket[1] = bucket[0];
		bucket[0] = found;
		return found.address;
	}
	uint64_t address = write_node(writer, node);
	writer->out->buffer.failed |= !remember(bucket, node, address);
	return address;
}

/* Places the open nodes after the first `keep`, deepest first. Returns the address of the last. */
static uint64_t close_nodes(struct ffs_fst_writer *writer, size_t keep)
{
	const struct open_node *nodes = FFS_ITEMS(&writer->nodes, struct open_node);
	struct arc *arcs = FFS_ITEMS(&writer->arcs, struct arc);
	uint32_t end = (uint32_t)FFS_ITEM_COUNT(&writer->arcs, struct arc);
	uint64_t address = 0;
	for (size_t i = FFS_ITEM_COUNT(&writer->nodes, struct open_node); i-- > keep;) {
		uint32_t first = nodes[i].first_arc;
		if (end - first == 1 && !nodes[i].final) {
			/* The usual node gets code of its own, with its arc in registers. */
			struct arc arc = { address, 0, arcs[first].input };
			address = place_node(writer, (struct node){ &arc, 1, false });
		} else {
			address = place_node(writer,
					     (struct node){ arcs + first, end - first, nodes[i].final });
		}
		end = first;
		if (i)
			arcs[end - 1].target = address;
	}
	writer->nodes.len = keep * sizeof(*nodes);
	writer->arcs.len = end * sizeof(*arcs);
	return address;
}

void ffs_fst_writer_start(struct ffs_fst_writer *writer, struct ffs_sink *out)
{
	*writer = (struct ffs_fst_writer){ .out = out,
					   .start = ffs_sink_offset(out),
					   .last_address = UINT64_MAX };
	for (size_t i = 0; FFS_FST_COMMON_INPUTS[i]; i++)
		writer->input_codes[(uint8_t)FFS_FST_COMMON_INPUTS[i]] = (uint8_t)(i + 1);
	writer->known = aligned_alloc(WAYS * sizeof(*writer->known), BUCKETS * WAYS * sizeof(*writer->known));
	if (writer->known)
		memset(writer->known, 0, BUCKETS * WAYS * sizeof(*writer->known));
	ffs_buffer_add(&writer->nodes, &(struct open_node){ 0 }, sizeof(struct open_node));
	out->buffer.failed |= !writer->known || writer->nodes.failed || !ffs_buffer_reserve(&writer->arcs, 1);
	ffs_write_uint(&out->buffer, FFS_FST_VERSION, 8);
	ffs_write_uint(&out->buffer, 0, 8);
}

void ffs_fst_writer_add(struct ffs_fst_writer *writer, struct ffs_bytes key)
{
	writer->out->buffer.failed |=
		!ffs_buffer_reserve(&writer->nodes, key.len * sizeof(struct open_node)) ||
		!ffs_buffer_reserve(&writer->arcs, key.len * sizeof(struct arc)) ||
		!ffs_buffer_reserve(&writer->key, key.len);
	if (writer->out->buffer.failed)
		return;
	size_t shared = ffs_common_prefix(ffs_buffer_bytes(&writer->key), key);
	close_nodes(writer, shared + 1);

	struct open_node *nodes = FFS_ITEMS(&writer->nodes, struct open_node);
	struct arc *arcs = FFS_ITEMS(&writer->arcs, struct arc);
	uint32_t ordinal = (uint32_t)writer->count++,
		 end = (uint32_t)FFS_ITEM_COUNT(&writer->arcs, struct arc);
	for (size_t i = shared; i < key.len; i++) {
		arcs[end++] =
			(struct arc){ .input = key.data[i], .output = ordinal - nodes[i].first_ordinal };
		nodes[i + 1] = (struct open_node){ .first_arc = end, .first_ordinal = ordinal };
		writer->key.data[i] = key.data[i];
	}
	nodes[key.len].final = true;
	writer->key.len = key.len;
	writer->nodes.len = (key.len + 1) * sizeof(*nodes);
	writer->arcs.len = end * sizeof(*arcs);
	ffs_sink_drain(writer->out);
}

void ffs_fst_writer_end(struct ffs_fst_writer *writer)
{
	uint64_t root = writer->out->buffer.failed ? 0 : close_nodes(writer, 0);
	ffs_write_uint(&writer->out->buffer, writer->count, 8);
	ffs_write_uint(&writer->out->buffer, root, 8);
	for (size_t i = 0; writer->known && i < BUCKETS * WAYS; i++)
		forget(&writer->known[i]);
	free(writer->known);
	ffs_buffer_free(&writer->key);
	ffs_buffer_free(&writer->nodes);
	ffs_buffer_free(&writer->arcs);
}
