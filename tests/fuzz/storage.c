/* Any bytes as a metastore, a list of splits, a reply from S3, and a split with its hotcache. */
#include "../unit/check.h"
#include "format/container/metastore.h"
#include "format/container/split.h"
#include "ingest/publish/entries.h"
#include "io/remote/reply.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* No split's name leads out of its folder, and each is found by it. */
static void read_list(struct ffs_slice text)
{
	struct ffs_metastore metastore = { 0 };
	bool ok = ffs_split_list_parse(text, &metastore, &(struct ffs_error){ 0 });
	for (size_t i = 0; ok && i < ffs_split_count(&metastore); i++) {
		const struct ffs_split_info *split = ffs_split_at(&metastore, i);
		CHECK(split->file[0] != '.' && !strchr(split->file, '/'));
		CHECK(ffs_metastore_find(&metastore, split->file) == split);
	}
	const char *chain = ok ? ffs_metastore_tokenizer(&metastore, "own") : NULL;
	CHECK(!chain || *chain);
	ffs_metastore_free(&metastore);
}

/* A metastore that can be read still can with one more split, and has the others as before. */
static void add_split(struct ffs_slice text)
{
	const struct ffs_split_facts facts = { "01J00000000000000000000000", .docs = 1, .bytes = 9 };
	struct ffs_metastore before = { 0 }, after = { 0 };
	struct ffs_error err = { 0 };
	struct json_object *json =
		ffs_metastore_parse(text, &before, &err) ? ffs_json_parse(text, &err) : NULL;
	if (json && !ffs_metastore_find(&before, "01J00000000000000000000000" FFS_SPLIT_SUFFIX) &&
	    ffs_entry_stage(json, &facts, "content", &err)) {
		CHECK(ffs_entry_has_content(ffs_entry_at(json, ffs_entry_count(json) - 1), "content"));
		struct ffs_bytes printed =
			ffs_bytes_of(json_object_to_json_string_ext(json, JSON_C_TO_STRING_PLAIN));
		struct ffs_origin origin = { "printed", printed.data, 0 };
		CHECK(ffs_metastore_parse((struct ffs_slice){ printed.data, printed.len, &origin }, &after,
					  &err));
		CHECK(ffs_split_count(&after) == ffs_split_count(&before) + 1);
	}
	json_object_put(json);
	ffs_metastore_free(&before);
	ffs_metastore_free(&after);
}

/* Nothing that goes into a later request or a message can break a line. */
static void read_reply(struct ffs_bytes text)
{
	struct ffs_reply_headers headers = { 0 };
	char code[FFS_ERROR_CODE_SIZE];
	ffs_reply_read_header(&headers, text);
	ffs_reply_error_code(text, code);
	CHECK(!strpbrk(headers.etag, "\r\n") && !strpbrk(headers.region, "\r\n") && !strpbrk(code, "\r\n"));
	CHECK(!headers.end || (headers.first < headers.end && headers.end <= headers.size));

	struct ffs_key_listing listing = { .prefix = ffs_bytes_of("logs/") };
	ffs_reply_read_page(&listing, text);
	size_t names = 0;
	for (size_t i = 0; i < listing.names.len; i++) {
		CHECK(listing.names.data[i] != '/');
		names += !listing.names.data[i];
	}
	CHECK(names == listing.count);
	ffs_buffer_free(&listing.names);
	ffs_buffer_free(&listing.token);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct ffs_origin origin = { "input", data, 0 };
	struct ffs_slice bytes = { data, size, &origin };
	struct ffs_error err = { 0 };
	struct ffs_split split;
	read_list(bytes);
	add_split(bytes);
	read_reply(ffs_slice_bytes(bytes));
	if (ffs_split_open(bytes, &split, &err))
		ffs_hotcache_verify(&split, &err);
	CHECK(ffs_ok(&err) || err.status == FFS_CORRUPT || err.status == FFS_UNSUPPORTED);
	ffs_split_free(&split);
	return 0;
}
