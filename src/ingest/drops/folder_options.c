/* name := option ("," option)*     option := word ["=" value], each with %XX for any byte but 0 */
#include "ingest/drops/folder_options.h"

#include <errno.h>

#include "codec/text/name.h"

/* In place, as the text can only get shorter. */
static bool decode(char *text, struct ffs_error *err)
{
	struct ffs_buffer decoded = { 0 };
	/* Alone, % would stand for the empty name. */
	if (strcmp(text, "%") == 0)
		return true;
	bool whole = ffs_name_decode(ffs_bytes_of(text), &decoded);
	const char *string = ffs_buffer_string(&decoded);
	if (ffs_buffer_ok(&decoded, err) && (!whole || strlen(string) != decoded.len))
		ffs_error_set(err, FFS_INVALID, "an option cannot hold %s", whole ? "%00" : "%~");
	if (ffs_ok(err))
		memcpy(text, string, decoded.len + 1);
	ffs_buffer_free(&decoded);
	return ffs_ok(err);
}

bool ffs_folder_options_parse(const char *name, const struct ffs_ingest_options *common,
			      struct ffs_folder_options *parsed, struct ffs_error *err)
{
	*parsed = (struct ffs_folder_options){ .own.options = *common };
	if (strlen(name) >= sizeof(parsed->text))
		return ffs_fail_system(err, ENAMETOOLONG, "the options are over %d bytes", NAME_MAX);
	memcpy(parsed->text, name, strlen(name));
	for (char *rest = *name ? parsed->text : NULL; rest;) {
		char *value = strsep(&rest, ","), *word = strsep(&value, "=");
		if (!decode(word, err) || (value && !decode(value, err)) ||
		    !ffs_own_options_set(&parsed->own, word, value, err))
			return false;
	}
	return true;
}
