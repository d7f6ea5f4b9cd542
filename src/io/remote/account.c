/*
 * A variable goes before the profile. The profile is a section of ~/.aws/credentials and of ~/.aws/config:
 * "[name]" or "[profile name]", then lines of "key = value".
 */
#include "io/remote/account.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "io/mapping.h"

#define MAX_FILE_BYTES (1U << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct profile {
	const char *name;
	struct ffs_buffer files[2];
	bool found;
};

static const char *variable(const char *name)
{
	const char *value = secure_getenv(name);
	return value && *value ? value : NULL;
}

static bool read_settings(const char *path_variable, const char *usual_name, struct ffs_buffer *text,
			  struct ffs_error *err)
{
	char usual[PATH_MAX];
	const char *path = variable(path_variable), *home = variable("HOME");
	if (!path && !home)
		return true;
	snprintf(usual, sizeof(usual), "%s/.aws/%s", home ? home : "", usual_name);
	struct ffs_error failure = { 0 };
	/* /dev/null is the usual way to ask for no file, and is no regular one. */
	return ffs_read_file(AT_FDCWD, path ? path : usual, MAX_FILE_BYTES, text, NULL, &failure) ||
	       ffs_error_errno(&failure) == ENOENT || failure.status == FFS_UNSUPPORTED ||
	       ffs_error_merge(err, &failure);
}

static struct ffs_bytes trimmed(struct ffs_bytes text)
{
	while (text.len && isspace(text.data[0]))
		text = ffs_bytes_after(text, 1);
	while (text.len && isspace(text.data[text.len - 1]))
		text.len--;
	return text;
}

/* Takes what comes before the first `separator`, and moves past that. */
static struct ffs_bytes take_until(struct ffs_bytes *text, char separator)
{
	const uint8_t *end = text->len ? memchr(text->data, separator, text->len) : NULL;
	struct ffs_bytes taken = { text->data, end ? (size_t)(end - text->data) : text->len };
	*text = ffs_bytes_after(*text, taken.len + (end != NULL));
	return trimmed(taken);
}

static bool heads_profile(struct ffs_bytes line, const char *profile)
{
	struct ffs_bytes rest = ffs_bytes_after(line, 1), name = take_until(&rest, ']');
	if (ffs_bytes_start_with(name, ffs_bytes_of("profile ")))
		name = trimmed(ffs_bytes_after(name, strlen("profile ")));
	return ffs_bytes_equal(name, ffs_bytes_of(profile));
}

/* Empty if the profile does not set it. */
static struct ffs_bytes setting(struct profile *profile, const char *key)
{
	for (size_t i = 0; i < FFS_COUNT(profile->files); i++) {
		bool inside = false;
		for (struct ffs_bytes text = ffs_buffer_bytes(&profile->files[i]); text.len;) {
			struct ffs_bytes line = take_until(&text, '\n');
			if (ffs_bytes_start_with(line, ffs_bytes_of(BYTE_ORDER_MARK)))
				line = ffs_bytes_after(line, strlen(BYTE_ORDER_MARK));
			if (line.len && line.data[0] == '[') {
				inside = heads_profile(line, profile->name);
				profile->found |= inside;
			} else if (inside && ffs_bytes_equal(take_until(&line, '='), ffs_bytes_of(key))) {
				return trimmed(line);
			}
		}
	}
	return ffs_bytes_at(NULL, 0);
}

/* From the first that has it: the variable `name`, and `key` in the profile. Either may be NULL. */
static bool choose(char **value, const char *name, struct profile *profile, const char *key,
		   struct ffs_error *err)
{
	const char *given = name ? variable(name) : NULL;
	struct ffs_bytes text = given ? ffs_bytes_of(given)
				: key ? setting(profile, key)
				      : ffs_bytes_at(NULL, 0);
	if (*value || !text.len)
		return true;
	for (size_t i = 0; i < text.len; i++)
		if (iscntrl(text.data[i]))
			return ffs_fail(err, FFS_INVALID, "%s holds a control character", given ? name : key);
	*value = strndup((const char *)text.data, text.len);
	return *value || ffs_fail_nomem(err);
}

/* All three from one place, as they belong together. */
static bool choose_keys(struct ffs_account *account, struct profile *profile, struct ffs_error *err)
{
	bool set = variable("AWS_ACCESS_KEY_ID") || variable("AWS_SECRET_ACCESS_KEY");
	if (!choose(&account->key_id, "AWS_ACCESS_KEY_ID", profile, set ? NULL : "aws_access_key_id", err) ||
	    !choose(&account->secret, "AWS_SECRET_ACCESS_KEY", profile, set ? NULL : "aws_secret_access_key",
		    err) ||
	    !choose(&account->token, set ? "AWS_SESSION_TOKEN" : NULL, profile,
		    set ? NULL : "aws_session_token", err))
		return false;
	if (!set && !profile->found && variable("AWS_PROFILE"))
		return ffs_fail(err, FFS_INVALID,
				"the profile that AWS_PROFILE names is in neither the credentials nor the "
				"config file");
	return !account->key_id == !account->secret ||
	       ffs_fail(err, FFS_INVALID, "S3 needs both an access key's id and its secret, or neither");
}

static bool is_endpoint(const char *url)
{
	size_t scheme = strncmp(url, "https://", 8) == 0 ? 8 : strncmp(url, "http://", 7) == 0 ? 7 : 0;
	return scheme && url[scheme] && url[scheme] != '/' && !strpbrk(url, "@?# ");
}

static bool choose_place(struct ffs_account *account, struct profile *profile, struct ffs_error *err)
{
	if (!choose(&account->endpoint, "AWS_ENDPOINT_URL_S3", profile, NULL, err) ||
	    !choose(&account->endpoint, "AWS_ENDPOINT_URL", profile, "endpoint_url", err) ||
	    !choose(&account->region, "AWS_REGION", profile, NULL, err) ||
	    !choose(&account->region, "AWS_DEFAULT_REGION", profile, "region", err) ||
	    !choose(&account->ca_bundle, "AWS_CA_BUNDLE", profile, "ca_bundle", err))
		return false;
	if (!account->region)
		account->region = strdup("us-east-1");
	if (!account->region)
		return ffs_fail_nomem(err);
	if (account->region[strspn(account->region, "abcdefghijklmnopqrstuvwxyz0123456789-")])
		return ffs_fail(err, FFS_INVALID, "a region has only small letters, digits and hyphens");
	return !account->endpoint || is_endpoint(account->endpoint) ||
	       ffs_fail(err, FFS_INVALID,
			"the endpoint must be http:// or https:// and a host, with no user");
}

/* A mount leaves its working directory. */
static bool resolve_bundle(struct ffs_account *account, struct ffs_error *err)
{
	char *absolute = realpath(account->ca_bundle, NULL);
	if (!absolute)
		return ffs_fail_system(err, errno, "cannot find the CA bundle");
	free(account->ca_bundle);
	account->ca_bundle = absolute;
	return true;
}

bool ffs_account_read(struct ffs_account *account, struct ffs_error *err)
{
	const char *name = variable("AWS_PROFILE");
	struct profile profile = { .name = name ? name : "default" };
	*account = (struct ffs_account){ 0 };
	bool ok = read_settings("AWS_SHARED_CREDENTIALS_FILE", "credentials", &profile.files[0], err) &&
		  read_settings("AWS_CONFIG_FILE", "config", &profile.files[1], err) &&
		  choose_keys(account, &profile, err) && choose_place(account, &profile, err) &&
		  (!account->ca_bundle || resolve_bundle(account, err));
	for (size_t i = 0; i < FFS_COUNT(profile.files); i++)
		ffs_buffer_free(&profile.files[i]);
	return ok;
}

void ffs_account_free(struct ffs_account *account)
{
	free(account->endpoint);
	free(account->region);
	free(account->ca_bundle);
	free(account->key_id);
	free(account->secret);
	free(account->token);
}
