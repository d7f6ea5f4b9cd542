/* Prints the seconds that our two printers of floats take, each with Dragonbox's, for several kinds of float.
 */
#include <math.h>
#include <time.h>

#include "../tests/unit/check.h"
#include "codec/simd/kernels.h"
#include "codec/text/cells.h"
#include "codec/value.h"

#define BATCHES 128
#define ROUNDS 30

/* It always writes an exponent, which spares it the placing of the point. */
uint8_t *dragonbox_print(uint8_t *out, double value);

struct batch {
	double values[FFS_BATCH];
	uint64_t codes[FFS_BATCH];
};

typedef void printer_fn(const struct batch *batch, struct ffs_cells *cells);

static inline void one_by_one(uint8_t *(*print)(uint8_t *, double), const struct batch *batch,
			      struct ffs_cells *cells)
{
	uint8_t *end = ffs_cells_room(cells);
	for (size_t i = 0; i < FFS_BATCH; i++) {
		uint8_t *start = end;
		end = print(start, batch->values[i]);
		cells->start[i] = (uint32_t)(start - cells->text);
		cells->len[i] = (uint32_t)(end - start);
	}
}

static void as_column(const struct batch *batch, struct ffs_cells *cells)
{
	ffs_kernels()->spell_floats(batch->codes, FFS_BATCH, false, cells);
}

static void as_documents(const struct batch *batch, struct ffs_cells *cells)
{
	one_by_one(ffs_print_f64, batch, cells);
}

static void by_dragonbox(const struct batch *batch, struct ffs_cells *cells)
{
	one_by_one(dragonbox_print, batch, cells);
}

static double any_bits(uint64_t noise)
{
	double value;
	memcpy(&value, &noise, sizeof(value));
	return isfinite(value) ? value : 1;
}

static double measured(uint64_t noise)
{
	return 2000 * ((double)(noise >> 11) * 0x1p-53) - 1000;
}

static double coordinate(uint64_t noise)
{
	return ((double)(noise % 360000000) - 180000000) / 1e6;
}

static void require_reads_back(const struct batch *batch, const struct ffs_cells *cells)
{
	for (size_t i = 0; i < FFS_BATCH; i++) {
		char text[FFS_PRINT_ROOM + 1] = "";
		memcpy(text, cells->text + cells->start[i], cells->len[i]);
		CHECK(strtod(text, NULL) == batch->values[i]);
	}
}

static double seconds_to_print(printer_fn *print, const struct batch *batches)
{
	static struct ffs_cells cells;
	clock_t start = clock();
	for (size_t i = 0; i < BATCHES; i++)
		print(&batches[i], &cells);
	double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
	require_reads_back(&batches[BATCHES - 1], &cells);
	return seconds;
}

static void race(const char *kind, double (*draw)(uint64_t noise))
{
	static struct batch batches[BATCHES];
	uint64_t seed = 1;
	for (struct batch *batch = batches; batch < batches + BATCHES; batch++)
		for (size_t i = 0; i < FFS_BATCH; i++) {
			batch->values[i] = draw(next_random(&seed));
			batch->codes[i] = ffs_code_from_f64(batch->values[i]);
		}
	double column = INFINITY, documents = INFINITY, theirs = INFINITY;
	for (size_t round = 0; round < ROUNDS; round++) {
		column = fmin(column, seconds_to_print(as_column, batches));
		documents = fmin(documents, seconds_to_print(as_documents, batches));
		theirs = fmin(theirs, seconds_to_print(by_dragonbox, batches));
	}
	printf("Print a column of floats of %s,Dragonbox,%.6f,%.6f\n", kind, column, theirs);
	printf("Print single floats of %s,Dragonbox,%.6f,%.6f\n", kind, documents, theirs);
}

int main(void)
{
	race("six decimals", coordinate);
	race("full precision", measured);
	race("random bits", any_bits);
	return 0;
}
