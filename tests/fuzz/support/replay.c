/* In place of libFuzzer: gives each named file to a fuzz target, so that any build can replay a corpus. */
#include <fcntl.h>

#include "../../unit/check.h"
#include "io/mapping.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

/* The targets' mutators refer to it, and a replay mutates nothing. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size)
{
	(void)data, (void)size, (void)max_size;
	abort();
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		struct ffs_buffer input = { 0 };
		CHECK(ffs_read_file(AT_FDCWD, argv[i], SIZE_MAX, &input, NULL, &(struct ffs_error){ 0 }));
		/* Of the exact size, so that ASan sees a read past its end. */
		uint8_t *exact = malloc(input.len);
		CHECK(exact && input.len);
		memcpy(exact, input.data, input.len);
		puts(argv[i]);
		fflush(stdout);
		LLVMFuzzerTestOneInput(exact, input.len);
		free(exact);
		ffs_buffer_free(&input);
	}
	return 0;
}
