/*
 * top<N>.csv. An open file holds one page of its ranking, as large as the cache allows. The next page is a
 * new search for what ranks below the last hit, which a mark remembers.
 */
#include <math.h>
#include <stdlib.h>

#include "codec/text/decimal.h"
#include "tree/files/queries/queries.h"

/* Each page is a search of its own, so their number is bounded. */
#define MOST_RANKED 10000000
/* Every open file may have this many hits, whatever the cache holds. */
#define SMALLEST_PAGE 65536

struct ranking {
	pthread_mutex_t lock;
	uint64_t page_size, charged;
	uint64_t first; /* the rank of the page's first hit */
	bool loaded;
	struct ffs_buffer page; /* of struct ffs_ranked */
};

struct top_resume {
	uint64_t rank;
	struct ffs_ranked last;
};

/* Half of what it could have, so that the next reader finds room too. */
static void choose_page_size(struct ranking *ranking, struct ffs_tree *tree, uint64_t wanted)
{
	for (ranking->page_size = wanted; ranking->page_size > SMALLEST_PAGE;
	     ranking->page_size = FFS_MAX(ffs_div_ceil(ranking->page_size, 2), SMALLEST_PAGE)) {
		uint64_t bytes = ranking->page_size * sizeof(struct ffs_ranked);
		if (ffs_cache_charge(tree, 2 * bytes)) {
			ffs_cache_refund(tree, bytes);
			ranking->charged = bytes;
			return;
		}
	}
}

static bool load_page(const struct ffs_text *text, const struct top_resume *resume,
		      const struct ffs_cancel *cancel, struct ffs_error *err)
{
	struct ranking *ranking = text->state;
	struct ffs_search_options options = ffs_search_options_of(text, cancel);
	options.after = resume->rank ? &resume->last : NULL;
	ranking->first = resume->rank;
	ranking->page.len = 0;
	ranking->loaded = ffs_search_top(text->node.query, &options,
					 FFS_MIN(ranking->page_size, text->node.top - resume->rank),
					 &ranking->page, err);
	return ranking->loaded;
}

static bool open_top(struct ffs_text *text, const struct ffs_cancel *cancel, struct ffs_error *err)
{
	uint64_t wanted = FFS_MIN(text->node.top, text->node.searcher->docs);
	if (wanted > MOST_RANKED)
		return ffs_fail(err, FFS_INVALID, "at most %d documents can be ranked", MOST_RANKED);
	struct ranking *ranking = text->state = ffs_alloc(1, sizeof(*ranking), err);
	if (!ranking)
		return false;
	pthread_mutex_init(&ranking->lock, NULL);
	choose_page_size(ranking, text->node.tree, wanted);
	/* At once, so that it never holds more. What no hit touches costs nothing. */
	if (!ffs_buffer_reserve(&ranking->page, ranking->page_size * sizeof(struct ffs_ranked)))
		return ffs_fail_nomem(err);
	return load_page(text, &(struct top_resume){ 0 }, cancel, err);
}

static void close_top(struct ffs_text *text)
{
	struct ranking *ranking = text->state;
	ffs_buffer_free(&ranking->page);
	ffs_cache_refund(text->node.tree, ranking->charged);
	pthread_mutex_destroy(&ranking->lock);
	free(ranking);
}

/* number * 10^places, with one rounding. */
static inline double shifted(double number, int places)
{
	double power = (double)ffs_powers_of_ten[abs(places)];
	return places < 0 ? number / power : number * power;
}

/* The fewest digits, from six on, for which digits / 10^places reads back as the score; or 0. */
static double fewest_digits(float score, int *places)
{
	int magnitude = score >= 1 && score < 100 ? score >= 10
			: score > 0               ? (int)floor(log10((double)score))
						  : 0;
	for (*places = 5 - magnitude; *places <= 8 - magnitude; ++*places) {
		if (abs(*places) >= (int)FFS_COUNT(ffs_powers_of_ten))
			break;
		double digits = rint(shifted(score, *places));
		if ((float)shifted(digits, -*places) == score)
			return digits;
	}
	return 0;
}

/* The usual scores, whose digits are known by now and need no exponent. */
static void add_decimal(struct ffs_out *out, uint32_t digits, unsigned places)
{
	const uint32_t unit = (uint32_t)ffs_powers_of_ten[places];
	ffs_cell_begin(out);
	uint8_t *at = ffs_buffer_reserve(out->text, 2 * (size_t)FFS_PRINT_ROOM);
	if (!at)
		return;
	at = ffs_print_u64(at, digits / unit);
	*at = '.';
	at = ffs_print_padded(at + 1, digits % unit, places);
	while (at[-1] == '0' && at[-2] != '.')
		at--;
	out->text->len = (size_t)(at - out->text->data);
	ffs_cell_end(out);
}

void ffs_cell_score(struct ffs_out *out, float score)
{
	int places;
	double digits = fewest_digits(score, &places);
	if (digits > 0 && places > 0 && places <= 8) {
		add_decimal(out, (uint32_t)digits, (unsigned)places);
		return;
	}
	double rounded = digits > 0 ? shifted(digits, -places) : score;
	ffs_cell_value(out, &(struct ffs_value){ .type = FFS_F64, .code = ffs_code_from_f64(rounded) });
}

/* Moves `resume` to the next hit. False at the end, or with the error set. */
static bool next_hit(const struct ffs_text *text, struct top_resume *resume, struct ffs_out *out)
{
	const struct ranking *ranking = text->state;
	if (resume->rank >= FFS_MIN(text->node.top, text->node.searcher->docs))
		return false;
	bool held = ranking->loaded && resume->rank >= ranking->first &&
		    resume->rank - ranking->first < ranking->page_size;
	if ((!held && !load_page(text, resume, out->cancel, out->err)) ||
	    resume->rank - ranking->first >= FFS_ITEM_COUNT(&ranking->page, struct ffs_ranked))
		return false;
	resume->last = FFS_ITEMS(&ranking->page, struct ffs_ranked)[resume->rank++ - ranking->first];
	return true;
}

static void produce_top(const struct ffs_text *text, struct ffs_mark *mark, struct ffs_out *out)
{
	struct top_resume *resume = FFS_RESUME(struct top_resume, mark);
	struct ranking *ranking = text->state;
	pthread_mutex_lock(&ranking->lock);
	while (next_hit(text, resume, out)) {
		ffs_cell_doc(out, resume->last.doc);
		ffs_cell_score(out, resume->last.score);
		if (ffs_out_pause(out))
			break;
	}
	pthread_mutex_unlock(&ranking->lock);
}

const struct ffs_file ffs_top_file = { FFS_TABLE, "doc,score", .open = open_top, .produce = produce_top,
				       .close = close_top };
