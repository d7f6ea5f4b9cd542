/* Unpacking lz4 and zstd, to no more than a stated size. */
#include "format/container/decompress.h"

#include <limits.h>
#include <lz4.h>
#include <pthread.h>
#include <zstd.h>

static pthread_key_t context_key;
static bool has_key;

static void free_context(void *context)
{
	ZSTD_freeDCtx(context);
}

static void make_key(void)
{
	has_key = pthread_key_create(&context_key, free_context) == 0;
}

/* One for each thread: making one takes longer than a small segment's dictionary, and many crowd the cache.
 */
static ZSTD_DCtx *own_context(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, make_key);
	ZSTD_DCtx *context = has_key ? pthread_getspecific(context_key) : NULL;
	if (context || !has_key || !(context = ZSTD_createDCtx()) ||
	    pthread_setspecific(context_key, context) == 0)
		return context;
	ZSTD_freeDCtx(context);
	return NULL;
}

bool ffs_unpack_zstd(struct ffs_slice frame, size_t size, struct ffs_buffer *out, struct ffs_error *err)
{
	unsigned long long stated = ZSTD_getFrameContentSize(frame.data, frame.len);
	if (stated == ZSTD_CONTENTSIZE_ERROR)
		return ffs_corrupt(frame, err, "bad zstd frame");
	if (stated != ZSTD_CONTENTSIZE_UNKNOWN && stated > size)
		return ffs_corrupt(frame, err, "a block of %llu bytes is over the limit of %zu", stated,
				   size);
	size = FFS_MIN(size, stated);
	out->len = 0;
	ZSTD_DCtx *context = own_context();
	if (!context || !ffs_buffer_reserve(out, size))
		return ffs_fail_nomem(err);
	size_t len = ZSTD_decompressDCtx(context, out->data, size, frame.data, frame.len);
	if (ZSTD_isError(len))
		return ffs_corrupt(frame, err, "bad zstd frame: %s", ZSTD_getErrorName(len));
	out->len = len;
	return true;
}

bool ffs_unpack_lz4(struct ffs_slice block, size_t size, struct ffs_buffer *out, struct ffs_error *err)
{
	/* lz4 cannot expand a byte to more than 255. */
	if (block.len > INT_MAX || size > INT_MAX || size / 255 > block.len)
		return ffs_corrupt(block, err, "bad size of an lz4 block");
	out->len = 0;
	if (!ffs_buffer_reserve(out, size))
		return ffs_fail_nomem(err);
	if (LZ4_decompress_safe((const char *)block.data, (char *)out->data, (int)block.len, (int)size) !=
	    (int)size)
		return ffs_corrupt(block, err, "bad lz4 block");
	out->len = size;
	return true;
}
