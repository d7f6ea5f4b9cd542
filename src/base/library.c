/* Fills a library's table of functions with dlsym(). */
#include "base/library.h"

#include <dlfcn.h>

static void *load(void *context, struct ffs_error *err)
{
	const struct ffs_library *library = context;
	void *handle = dlopen(library->file, RTLD_LAZY | RTLD_LOCAL), *function = handle;
	for (size_t i = 0; function && library->names[i]; i++) {
		function = dlsym(handle, library->names[i]);
		memcpy((char *)library->table + i * sizeof(function), (const void *)&function,
		       sizeof(function));
	}
	if (function)
		return library->table;
	ffs_error_set(err, FFS_UNSUPPORTED, "this needs the library %s: %s", library->file, dlerror());
	return NULL;
}

const void *ffs_library_load(struct ffs_library *library, struct ffs_error *err)
{
	return ffs_lazy_get(&library->loaded, load, library, err);
}
