/*
 * Content-Range := "bytes " first "-" last "/" size
 * error := <Error> <Code> ... </Error>
 * page := <ListBucketResult> <IsTruncated> [<NextContinuationToken>] <Contents> <Key> <ETag> </Contents>...
 * These elements have no attributes and do not nest in their own kind, so a search for their tags finds them.
 */
#include "io/remote/reply.h"

#include <ctype.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static bool skip(struct ffs_bytes *text, const char *word)
{
	size_t len = strlen(word);
	bool found = text->len >= len && strncasecmp((const char *)text->data, word, len) == 0;
	if (found)
		*text = ffs_bytes_after(*text, len);
	return found;
}

static bool take_number(struct ffs_bytes *text, uint64_t *number)
{
	const size_t most_digits = 18;
	size_t digits = 0;
	for (*number = 0; digits < FFS_MIN(text->len, most_digits) && isdigit(text->data[digits]); digits++)
		*number = *number * 10 + (uint64_t)(text->data[digits] - '0');
	*text = ffs_bytes_after(*text, digits);
	return digits;
}

static int is_word_part(int byte)
{
	return isalnum(byte) || byte == '-';
}

/* `word` stays empty unless all of the text fits and is allowed. */
static void copy_word(struct ffs_bytes text, int (*allowed)(int byte), char *word, size_t size)
{
	*word = '\0';
	for (size_t i = 0; i < text.len; i++)
		if (text.data[i] >= 0x80 || !allowed(text.data[i]))
			return;
	if (text.len && text.len < size)
		*(char *)mempcpy(word, text.data, text.len) = '\0';
}

static bool is_header(struct ffs_bytes *line, const char *name)
{
	bool found = skip(line, name);
	while (found && line->len && isspace(line->data[0]))
		*line = ffs_bytes_after(*line, 1);
	return found;
}

static void read_range(struct ffs_reply_headers *headers, struct ffs_bytes text)
{
	uint64_t last;
	bool sound = skip(&text, "bytes ") && take_number(&text, &headers->first) && skip(&text, "-") &&
		     take_number(&text, &last) && skip(&text, "/") && take_number(&text, &headers->size) &&
		     !text.len && headers->first <= last && last < headers->size;
	headers->end = sound ? last + 1 : 0;
}

void ffs_reply_read_header(struct ffs_reply_headers *headers, struct ffs_bytes line)
{
	while (line.len && isspace(line.data[line.len - 1]))
		line.len--;
	if (is_header(&line, "etag:"))
		copy_word(line, isgraph, headers->etag, sizeof(headers->etag));
	else if (is_header(&line, "x-amz-bucket-region:"))
		copy_word(line, is_word_part, headers->region, sizeof(headers->region));
	else if (is_header(&line, "content-length:"))
		take_number(&line, &headers->length);
	else if (is_header(&line, "content-range:"))
		read_range(headers, line);
}

/* Moves past the next `tag`. `before` is what it passed over. */
static bool pass(struct ffs_bytes *text, const char *tag, struct ffs_bytes *before)
{
	const uint8_t *found = text->len ? memmem(text->data, text->len, tag, strlen(tag)) : NULL;
	*before = ffs_bytes_at(text->data, found ? (size_t)(found - text->data) : 0);
	if (found)
		*text = ffs_bytes_after(*text, before->len + strlen(tag));
	return found;
}

static bool take_element(struct ffs_bytes *text, const char *name, struct ffs_bytes *contents)
{
	char start[32], end[32];
	snprintf(start, sizeof(start), "<%s>", name);
	snprintf(end, sizeof(end), "</%s>", name);
	return pass(text, start, contents) && pass(text, end, contents);
}

/* Empty if there is none. */
static struct ffs_bytes element(struct ffs_bytes text, const char *name)
{
	struct ffs_bytes contents;
	return take_element(&text, name, &contents) ? contents : ffs_bytes_at(NULL, 0);
}

void ffs_reply_error_code(struct ffs_bytes body, char code[FFS_ERROR_CODE_SIZE])
{
	copy_word(element(body, "Code"), isalpha, code, FFS_ERROR_CODE_SIZE);
}

/* After an ampersand. Servers escape only ASCII; 0 stands for anything else. */
static uint8_t take_entity(struct ffs_bytes *text)
{
	static const char *const names[] = { "amp;", "lt;", "gt;", "quot;", "apos;" };
	for (size_t i = 0; i < FFS_COUNT(names); i++)
		if (skip(text, names[i]))
			return (uint8_t) "&<>\"'"[i];
	int base = skip(text, "#x") ? 16 : skip(text, "#") ? 10 : 0;
	struct ffs_bytes digits;
	char number[8], *end;
	if (!base || !pass(text, ";", &digits))
		return 0;
	copy_word(digits, isxdigit, number, sizeof(number));
	unsigned long code = strtoul(number, &end, base);
	return *end || code >= 0x80 ? 0 : (uint8_t)code;
}

static bool unescape(struct ffs_bytes text, struct ffs_buffer *out)
{
	for (out->len = 0; text.len;) {
		uint8_t byte = text.data[0];
		text = ffs_bytes_after(text, 1);
		if (byte == '&')
			byte = take_entity(&text);
		if (!byte)
			return false;
		ffs_buffer_add_byte(out, byte);
	}
	return true;
}

static bool add_object(struct ffs_key_listing *listing, struct ffs_bytes object, struct ffs_buffer *key)
{
	bool sound = unescape(element(object, "Key"), key);
	listing->names.failed |= key->failed;
	if (!sound || !key->len || !ffs_bytes_start_with(ffs_buffer_bytes(key), listing->prefix))
		return false;
	struct ffs_bytes name = ffs_bytes_after(ffs_buffer_bytes(key), listing->prefix.len);
	struct ffs_bytes etag = element(object, "ETag");
	if (!name.len || memchr(name.data, '/', name.len))
		return true;
	ffs_buffer_add_bytes(&listing->names, name);
	ffs_buffer_add_byte(&listing->names, 0);
	listing->count++;
	listing->digest = libdeflate_crc32(listing->digest, name.data, name.len);
	if (etag.len)
		listing->digest = libdeflate_crc32(listing->digest, etag.data, etag.len);
	return true;
}

bool ffs_reply_read_page(struct ffs_key_listing *listing, struct ffs_bytes page)
{
	struct ffs_bytes body, object;
	if (!pass(&page, "</ListBucketResult>", &body))
		return false;
	struct ffs_buffer key = { 0 };
	bool sound = true;
	for (struct ffs_bytes rest = body; sound && take_element(&rest, "Contents", &object);)
		sound = add_object(listing, object, &key);
	ffs_buffer_free(&key);
	struct ffs_bytes truncated = element(body, "IsTruncated");
	listing->token.len = 0;
	if (ffs_bytes_equal(truncated, ffs_bytes_of("false")))
		return sound;
	return sound && ffs_bytes_equal(truncated, ffs_bytes_of("true")) &&
	       unescape(element(body, "NextContinuationToken"), &listing->token) && listing->token.len;
}
