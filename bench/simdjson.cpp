/* What parsers.c does for JSON Lines, with the faster of simdjson's two interfaces. */
#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <ctime>
#include <simdjson.h>

using namespace simdjson;

namespace
{
const int rounds = 5;
/* Within a core's cache, which is faster than the default. */
const size_t window_bytes = 128 << 10;

struct totals {
	uint64_t text_bytes = 0, integers = 0;
	double largest_float = 0;
};

void add(totals &sum, dom::element value)
{
	switch (value.type()) {
	case dom::element_type::OBJECT:
		for (auto member : dom::object(value)) {
			sum.text_bytes += member.key.size();
			add(sum, member.value);
		}
		break;
	case dom::element_type::ARRAY:
		for (auto member : dom::array(value))
			add(sum, member);
		break;
	case dom::element_type::STRING:
		sum.text_bytes += std::string_view(value).size();
		break;
	case dom::element_type::INT64:
		sum.integers += int64_t(value);
		break;
	case dom::element_type::DOUBLE:
		sum.largest_float = std::max(sum.largest_float, double(value));
		break;
	default:
		break;
	}
}

void add(totals &sum, ondemand::value value);

void add_members(totals &sum, ondemand::object object)
{
	for (ondemand::field member : object) {
		sum.text_bytes += std::string_view(member.unescaped_key()).size();
		add(sum, member.value());
	}
}

void add(totals &sum, ondemand::value value)
{
	switch (value.type()) {
	case ondemand::json_type::object:
		add_members(sum, value.get_object());
		break;
	case ondemand::json_type::array:
		for (ondemand::value member : value.get_array())
			add(sum, member);
		break;
	case ondemand::json_type::string:
		sum.text_bytes += std::string_view(value.get_string()).size();
		break;
	case ondemand::json_type::number:
		if (ondemand::number number = value.get_number(); number.is_double())
			sum.largest_float = std::max(sum.largest_float, number.get_double());
		else
			sum.integers += number.get_int64();
		break;
	default:
		break;
	}
}

totals read_trees(const padded_string &text)
{
	totals sum;
	dom::parser parser;
#ifdef SIMDJSON_THREADS_ENABLED
	parser.threaded = false;
#endif
	for (dom::element record : parser.parse_many(text, window_bytes))
		add(sum, record);
	return sum;
}

totals read_on_demand(const padded_string &text)
{
	totals sum;
	ondemand::parser parser;
#ifdef SIMDJSON_THREADS_ENABLED
	parser.threaded = false;
#endif
	ondemand::document_stream records = parser.iterate_many(text, window_bytes);
	for (auto record : records)
		add_members(sum, record.get_object());
	return sum;
}
} // namespace

int main(int count, char **arguments)
{
	if (count != 2)
		return 2;
	padded_string text = padded_string::load(arguments[1]);
	totals fastest;
	double best = 1e9;
	for (int round = 0; round < 2 * rounds; round++) {
		clock_t start = clock();
		totals sum = round % 2 ? read_trees(text) : read_on_demand(text);
		double seconds = double(clock() - start) / CLOCKS_PER_SEC;
		if (seconds < best) {
			best = seconds;
			fastest = sum;
		}
	}
	printf("%.6f %" PRIu64 " %" PRId64 " %.17g 0\n", best, fastest.text_bytes, int64_t(fastest.integers),
	       fastest.largest_float);
}
