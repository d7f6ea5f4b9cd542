/* Many append-only lists of 32-bit words, as chains of growing chunks in one pool. */
#ifndef FFS_INDEX_BUILD_WORD_LIST_H
#define FFS_INDEX_BUILD_WORD_LIST_H

#include "base/region.h"

/* Zero is empty. Places in it are word numbers. */
struct ffs_word_pool {
	struct ffs_region memory;
	uint32_t used;
};

/*
 * Zero is empty. The word at `end` holds the last chunk's size, and later where the next one starts. Most
 * terms occur once, so a list of one word has no chunk: `head` is that word, and `at` and `end` are
 * FFS_LONE_WORD.
 */
struct ffs_word_list {
	uint32_t head, at, end;
};

struct ffs_word_reader {
	const uint32_t *words;
	uint32_t at, end, stop, size;
};

#define FFS_LONE_WORD 1U
/* Sizes count the linking word. */
#define FFS_FIRST_CHUNK 4U
#define FFS_LARGEST_CHUNK 256U

static inline uint32_t ffs_next_chunk_size(uint32_t size)
{
	return FFS_MIN(2 * size, FFS_LARGEST_CHUNK);
}

static inline bool ffs_words_extend(struct ffs_word_pool *pool, struct ffs_word_list *list,
				    struct ffs_error *err)
{
	bool first = list->end == FFS_LONE_WORD;
	uint32_t *words = pool->memory.data, start = pool->used;
	uint32_t size = first ? FFS_FIRST_CHUNK : ffs_next_chunk_size(words[list->end]);
	size_t bytes = ((size_t)start + size) * sizeof(*words);
	if (bytes > pool->memory.capacity && !ffs_region_fit(&pool->memory, bytes, err))
		return false;
	words = pool->memory.data;
	list->at = start;
	if (first)
		words[list->at++] = list->head;
	*(first ? &list->head : &words[list->end]) = start;
	list->end = start + size - 1;
	words[list->end] = size;
	pool->used = start + size;
	return true;
}

FFS_INLINE void ffs_words_add(struct ffs_word_pool *pool, struct ffs_word_list *list, uint32_t word,
			      struct ffs_error *err)
{
	if (list->at < list->end || (list->end && ffs_words_extend(pool, list, err)))
		((uint32_t *)pool->memory.data)[list->at++] = word;
	else if (!list->end)
		*list = (struct ffs_word_list){ word, FFS_LONE_WORD, FFS_LONE_WORD };
}

/* Asks for the memory at a place of the pool. */
FFS_INLINE void ffs_words_prefetch(const struct ffs_word_pool *pool, uint32_t place)
{
	if (pool->memory.data)
		__builtin_prefetch((const uint32_t *)pool->memory.data + place);
}

static inline uint64_t ffs_word_pool_bytes(const struct ffs_word_pool *pool)
{
	return (uint64_t)pool->used * sizeof(uint32_t);
}

static inline struct ffs_word_reader ffs_words_read(const struct ffs_word_pool *pool,
						    const struct ffs_word_list *list)
{
	if (list->end == FFS_LONE_WORD)
		return (struct ffs_word_reader){ &list->head, .end = 1, .stop = 1 };
	return (struct ffs_word_reader){ pool->memory.data, list->head, list->head + FFS_FIRST_CHUNK - 1,
					 list->at, FFS_FIRST_CHUNK };
}

static inline bool ffs_words_left(const struct ffs_word_reader *reader)
{
	return reader->at != reader->stop;
}

FFS_INLINE uint32_t ffs_words_next(struct ffs_word_reader *reader)
{
	if (reader->at == reader->end) {
		reader->size = ffs_next_chunk_size(reader->size);
		reader->at = reader->words[reader->end];
		reader->end = reader->at + reader->size - 1;
		/* In the last chunk this is a size, and so a place too. */
		__builtin_prefetch(reader->words + reader->words[reader->end]);
	}
	return reader->words[reader->at++];
}

#endif
