/* One request through libcurl, which signs it. No redirect is followed, so keys go to one host only. */
#include "io/remote/request.h"

#include <ctype.h>
#include <curl/curl.h>
#include <errno.h>
#include <resolv.h>
#include <stdarg.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/library.h"
#include "base/threads.h"
#include "io/remote/reply.h"

/* clang-format off */
#define CURL_CALLS(X) \
	X(curl_easy_init) X(curl_easy_reset) X(curl_easy_setopt) X(curl_easy_perform) X(curl_easy_getinfo) \
	X(curl_easy_strerror) X(curl_easy_cleanup) X(curl_slist_append) X(curl_slist_free_all)
/* clang-format on */
/* The headers wrap these in macros that check types. */
#undef curl_easy_setopt
#undef curl_easy_getinfo
FFS_LIBRARY(curl_calls, "libcurl.so.4", CURL_CALLS)

#define MAX_ATTEMPTS 6
#define FIRST_PAUSE_MS 50U
#define CONNECT_SECONDS 10L
#define STALL_SECONDS 20L
#define STALL_BYTES_PER_SECOND 1024L
#define MAX_ERROR_BODY 4096
#define EMPTY_SHA256 "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

/* Decoders fetch from deep inside, where no argument of the reader's reaches. */
static _Thread_local const struct ffs_cancel *heeded;

const struct ffs_cancel *ffs_requests_heed(const struct ffs_cancel *cancel)
{
	const struct ffs_cancel *before = heeded;
	heeded = cancel;
	return before;
}

const struct ffs_cancel *ffs_requests_cancel(void)
{
	return heeded;
}

void ffs_error_set_remote(struct ffs_error *err, const char *name, const char *format, ...)
{
	if (!ffs_ok(err))
		return;
	char cause[512];
	va_list args;
	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	ffs_error_set(err, FFS_SYSTEM, "%s: %s", name, cause);
	err->system = EREMOTEIO;
}

void ffs_url_append(struct ffs_buffer *url, struct ffs_bytes text, const char *kept)
{
	for (size_t i = 0; i < text.len; i++) {
		uint8_t byte = text.data[i];
		if (byte && byte < 0x80 && (isalnum(byte) || strchr("-._~", byte) || strchr(kept, byte)))
			ffs_buffer_add_byte(url, byte);
		else
			ffs_buffer_printf(url, "%%%02X", byte);
	}
}

static void write_bucket_url(struct ffs_client *client, struct ffs_bytes bucket)
{
	const char *endpoint = client->account.endpoint, *region = client->account.region;
	int len = (int)bucket.len;
	const char *name = (const char *)bucket.data;
	if (endpoint)
		ffs_buffer_printf(&client->url, "%s%s%.*s/", endpoint,
				  endpoint[strlen(endpoint) - 1] == '/' ? "" : "/", len, name);
	else if (memchr(name, '.',
			bucket.len)) /* which Amazon's certificate does not cover in a host's name */
		ffs_buffer_printf(&client->url, "https://s3.%s.amazonaws.com/%.*s/", region, len, name);
	else
		ffs_buffer_printf(&client->url, "https://%.*s.s3.%s.amazonaws.com/", len, name, region);
}

static bool keep_handle(struct ffs_client *client, CURL *handle)
{
	pthread_mutex_lock(&client->lock);
	bool room = client->idle_count < FFS_COUNT(client->idle);
	if (room)
		client->idle[client->idle_count++] = handle;
	pthread_mutex_unlock(&client->lock);
	return room;
}

/* Under the lock, since the first curl_easy_init() also starts the library. */
static CURL *take_handle(struct ffs_client *client, const struct curl_calls *curl)
{
	pthread_mutex_lock(&client->lock);
	CURL *handle = client->idle_count ? client->idle[--client->idle_count] : curl->curl_easy_init();
	pthread_mutex_unlock(&client->lock);
	return handle;
}

bool ffs_client_start(struct ffs_client *client, struct ffs_bytes bucket, struct ffs_error *err)
{
	pthread_mutex_init(&client->lock, NULL);
	if (!ffs_account_read(&client->account, err) || !curl_calls(err))
		return false;
	write_bucket_url(client, bucket);
	ffs_buffer_string(&client->url);
	return ffs_buffer_ok(&client->url, err);
}

void ffs_client_end(struct ffs_client *client)
{
	const struct curl_calls *curl = client->idle_count ? curl_calls(&(struct ffs_error){ 0 }) : NULL;
	while (curl && client->idle_count)
		curl->curl_easy_cleanup(client->idle[--client->idle_count]);
	ffs_account_free(&client->account);
	ffs_buffer_free(&client->url);
	pthread_mutex_destroy(&client->lock);
}

struct transfer {
	const struct curl_calls *curl;
	CURL *handle;
	struct curl_slist *headers;
	struct ffs_client *client;
	struct ffs_request *request;
	struct ffs_reply_headers reply;
	bool too_long;
	uint64_t sent;  /* of the payload */
	int read_error; /* of its file */
};

static bool is_success(long status)
{
	return status == 200 || status == 206;
}

static size_t take_header(char *line, size_t size, size_t count, void *context)
{
	ffs_reply_read_header(&((struct transfer *)context)->reply, ffs_bytes_at(line, size * count));
	return size * count;
}

static size_t take_body(char *data, size_t size, size_t count, void *context)
{
	struct transfer *t = context;
	struct ffs_buffer *body = t->request->body;
	size_t len = size * count;
	t->client->bytes += len;
	t->curl->curl_easy_getinfo(t->handle, CURLINFO_RESPONSE_CODE, &t->request->status);
	size_t room = (is_success(t->request->status) ? t->request->limit : MAX_ERROR_BODY) - body->len;
	t->too_long = len > room;
	ffs_buffer_add(body, data, FFS_MIN(len, room));
	return t->too_long || body->failed ? 0 : len;
}

static size_t give_payload(char *room, size_t size, size_t count, void *context)
{
	struct transfer *t = context;
	const struct ffs_payload *payload = t->request->payload;
	size_t len = (size_t)FFS_MIN(size * count, payload->size - t->sent);
	ssize_t got = (ssize_t)len;
	if (len && payload->data)
		memcpy(room, payload->data + t->sent, len);
	else if (len && (got = TEMP_FAILURE_RETRY(pread(payload->fd, room, len, (off_t)t->sent))) <= 0)
		t->read_error = got ? errno : EIO;
	if (t->read_error)
		return CURL_READFUNC_ABORT;
	t->sent += (size_t)got;
	return (size_t)got;
}

/* libcurl sends a request again by itself if a kept connection turns out to be dead. */
static int rewind_payload(void *context, curl_off_t offset, int origin)
{
	struct transfer *t = context;
	if (origin != SEEK_SET || offset)
		return CURL_SEEKFUNC_FAIL;
	t->sent = 0;
	return CURL_SEEKFUNC_OK;
}

static int on_progress(void *context, curl_off_t down_total, curl_off_t down, curl_off_t up_total,
		       curl_off_t up)
{
	(void)context, (void)down_total, (void)down, (void)up_total, (void)up;
	return heeded && heeded->requested(heeded->context);
}

static bool add_header(struct transfer *t, const char *name, const char *value)
{
	if (!value)
		return true;
	struct ffs_buffer line = { 0 };
	ffs_buffer_printf(&line, "%s: %s", name, value);
	const char *text = ffs_buffer_string(&line);
	struct curl_slist *longer = line.failed ? NULL : t->curl->curl_slist_append(t->headers, text);
	ffs_buffer_free(&line);
	if (longer)
		t->headers = longer;
	return longer != NULL;
}

#define SET(t, option, value) ((t)->curl->curl_easy_setopt((t)->handle, option, value) == CURLE_OK)

static bool sign(struct transfer *t)
{
	const struct ffs_account *account = &t->client->account;
	char provider[128];
	snprintf(provider, sizeof(provider), "aws:amz:%s:s3", account->region);
	/* S3 wants the hash of the body, which libcurl before 8.0 does not send. */
	return !account->key_id ||
	       (SET(t, CURLOPT_AWS_SIGV4, provider) && SET(t, CURLOPT_USERNAME, account->key_id) &&
		SET(t, CURLOPT_PASSWORD, account->secret) &&
		add_header(t, "x-amz-content-sha256",
			   t->request->payload ? "UNSIGNED-PAYLOAD" : EMPTY_SHA256) &&
		add_header(t, "x-amz-security-token", account->token));
}

/* The signature covers the checksum, by which the server refuses bytes that changed on the way. */
static bool attach_payload(struct transfer *t)
{
	const struct ffs_payload *payload = t->request->payload;
	uint32_t crc32 = htobe32(payload->crc32);
	char checksum[12];
	b64_ntop((const uint8_t *)&crc32, sizeof(crc32), checksum, sizeof(checksum));
	return add_header(t, "x-amz-checksum-crc32", checksum) &&
	       add_header(t, "If-None-Match", t->request->if_missing ? "*" : NULL) &&
	       SET(t, CURLOPT_UPLOAD, 1L) && SET(t, CURLOPT_INFILESIZE_LARGE, (curl_off_t)payload->size) &&
	       SET(t, CURLOPT_READFUNCTION, give_payload) && SET(t, CURLOPT_READDATA, t) &&
	       SET(t, CURLOPT_SEEKFUNCTION, rewind_payload) && SET(t, CURLOPT_SEEKDATA, t);
}

static bool set_up(struct transfer *t)
{
	const struct ffs_request *request = t->request;
	const char *bundle = t->client->account.ca_bundle;
	struct ffs_buffer url = { 0 };
	ffs_buffer_printf(&url, "%s%s", (const char *)t->client->url.data, request->target);
	const char *text = ffs_buffer_string(&url);
	bool ok = !url.failed && SET(t, CURLOPT_URL, text);
	ffs_buffer_free(&url);
	return ok && sign(t) && add_header(t, "If-Match", request->if_match) &&
	       SET(t, CURLOPT_NOBODY, (long)request->head) && (!request->payload || attach_payload(t)) &&
	       (!request->remove || SET(t, CURLOPT_CUSTOMREQUEST, "DELETE")) &&
	       SET(t, CURLOPT_HTTPHEADER, t->headers) && SET(t, CURLOPT_RANGE, request->range) &&
	       SET(t, CURLOPT_USERAGENT, "fastfs") && (!bundle || SET(t, CURLOPT_CAINFO, bundle)) &&
	       SET(t, CURLOPT_NOSIGNAL, 1L) && SET(t, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS) &&
	       SET(t, CURLOPT_LOW_SPEED_TIME, STALL_SECONDS) &&
	       SET(t, CURLOPT_LOW_SPEED_LIMIT, STALL_BYTES_PER_SECOND) &&
	       SET(t, CURLOPT_HEADERFUNCTION, take_header) && SET(t, CURLOPT_HEADERDATA, t) &&
	       SET(t, CURLOPT_WRITEFUNCTION, take_body) && SET(t, CURLOPT_WRITEDATA, t) &&
	       SET(t, CURLOPT_XFERINFOFUNCTION, on_progress) && SET(t, CURLOPT_NOPROGRESS, 0L);
}

static CURLcode attempt(struct transfer *t)
{
	t->request->body->len = 0;
	t->reply = (struct ffs_reply_headers){ 0 };
	t->too_long = false;
	t->sent = 0;
	t->client->requests++;
	CURLcode code = t->curl->curl_easy_perform(t->handle);
	t->curl->curl_easy_getinfo(t->handle, CURLINFO_RESPONSE_CODE, &t->request->status);
	/* The start of an error's text is enough. */
	return t->too_long && !is_success(t->request->status) ? CURLE_OK : code;
}

static bool payload_was_spoiled(const struct ffs_request *request)
{
	char code[FFS_ERROR_CODE_SIZE];
	ffs_reply_error_code(ffs_buffer_bytes(request->body), code);
	return strcmp(code, "RequestTimeout") == 0 || strcmp(code, "IncompleteBody") == 0 ||
	       strcmp(code, "BadDigest") == 0 || strcmp(code, "XAmzContentChecksumMismatch") == 0;
}

static bool may_pass(CURLcode code, const struct ffs_request *request)
{
	long status = request->status;
	switch (code) {
	case CURLE_OK:
		return status == 408 || status == 429 || (status >= 500 && status != 501) ||
		       (status == 400 && request->payload && payload_was_spoiled(request));
	case CURLE_COULDNT_CONNECT:
	case CURLE_SSL_CONNECT_ERROR:
	case CURLE_OPERATION_TIMEDOUT:
	case CURLE_SEND_ERROR:
	case CURLE_RECV_ERROR:
	case CURLE_GOT_NOTHING:
	case CURLE_PARTIAL_FILE:
	case CURLE_HTTP2:
	case CURLE_HTTP2_STREAM:
		return true;
	default:
		return false;
	}
}

/* Twice as long each time, and spread so that throttled threads do not all return at once. */
static bool pause_after(unsigned attempts, struct ffs_error *err)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	uint64_t ms = FIRST_PAUSE_MS << (attempts - 1), end = ffs_now_ms() + ms + (uint64_t)now.tv_nsec % ms;
	while (ffs_may_continue(heeded, err) && ffs_now_ms() < end)
		nanosleep(&(struct timespec){ .tv_nsec = 10000000 }, NULL);
	return ffs_ok(err);
}

static bool writes(const struct ffs_request *request)
{
	return request->payload || request->remove;
}

static bool refused(const struct transfer *t, struct ffs_error *err)
{
	const struct ffs_request *request = t->request;
	char code[FFS_ERROR_CODE_SIZE];
	ffs_reply_error_code(ffs_buffer_bytes(request->body), code);
	if (request->status == 404 && strcmp(code, "NoSuchBucket") != 0)
		return ffs_fail_system(err, ENOENT, "%s", request->name);
	if (*t->reply.region && strcmp(t->reply.region, t->client->account.region) != 0)
		return ffs_fail_remote(err, request->name,
				       "the bucket is in another region: set AWS_REGION=%s", t->reply.region);
	const char *hint = request->status != 403 ? ""
			   : !t->client->account.key_id
				   ? ": no keys were found, so the request was not signed"
			   : writes(request) ? ": check the keys and what they may write"
					     : ": check the keys and what they may read";
	return ffs_fail_remote(err, request->name, "S3 answers %ld%s%s%s", request->status, *code ? " " : "",
			       code, hint);
}

static bool conclude(const struct transfer *t, CURLcode code, struct ffs_error *err)
{
	struct ffs_request *request = t->request;
	if (t->read_error)
		return ffs_fail_system(err, t->read_error, "cannot read %s", request->name);
	if (code == CURLE_ABORTED_BY_CALLBACK)
		return ffs_fail(err, FFS_INTERRUPTED, "interrupted");
	if (code == CURLE_OUT_OF_MEMORY || request->body->failed)
		return ffs_fail_nomem(err);
	if (code != CURLE_OK && t->too_long)
		return ffs_fail_remote(err, request->name, "the reply is over the limit of %zu bytes",
				       request->limit);
	if (code != CURLE_OK)
		return ffs_fail_remote(err, request->name, "cannot %s S3: %s",
				       writes(request) ? "write to" : "read from",
				       t->curl->curl_easy_strerror(code));
	if (!is_success(request->status) && !(request->remove && request->status == 204))
		return refused(t, err);
	memcpy(request->etag, t->reply.etag, sizeof(request->etag));
	bool partial = request->status == 206;
	request->first = partial ? t->reply.first : 0;
	request->size = partial ? t->reply.size : request->head ? t->reply.length : request->body->len;
	return !partial ||
	       (request->range && t->reply.end && t->reply.end - t->reply.first == request->body->len) ||
	       ffs_fail_remote(err, request->name, "the reply is not the range that it says");
}

static bool run(struct transfer *t, struct ffs_error *err)
{
	CURLcode code = attempt(t);
	for (unsigned attempts = 1; attempts < MAX_ATTEMPTS && may_pass(code, t->request); attempts++) {
		if (!pause_after(attempts, err))
			return false;
		code = attempt(t);
	}
	return conclude(t, code, err);
}

bool ffs_request_send(struct ffs_client *client, struct ffs_request *request, struct ffs_error *err)
{
	struct transfer t = { .curl = curl_calls(err), .client = client, .request = request };
	if (!t.curl || !ffs_may_continue(heeded, err))
		return false;
	t.handle = take_handle(client, t.curl);
	if (!t.handle)
		return ffs_fail_nomem(err);
	bool ok = set_up(&t) ? run(&t, err) : ffs_fail_nomem(err);
	t.curl->curl_easy_reset(t.handle);
	t.curl->curl_slist_free_all(t.headers);
	if (!keep_handle(client, t.handle))
		t.curl->curl_easy_cleanup(t.handle);
	return ok;
}
