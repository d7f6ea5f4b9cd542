/* From a node's text to one typed value. */
#include "ingest/schema/converter.h"

#include <assert.h>
#include <inttypes.h>

#include "codec/text/date.h"
#include "ingest/schema/cells/hint.h"

static const char *const expectations[] = {
	[FFS_I64] = "an i64",
	[FFS_U64] = "a u64",
	[FFS_F64] = "an f64",
	[FFS_BYTES] = "bytes in base64",
	[FFS_STR] = "text",
	[FFS_BOOL] = "a bool, true or false",
	[FFS_IP] = "an IP address",
	[FFS_DATE] = "a date from 1677-09-21 to 2262-04-11, such as 2024-01-31T12:00:00Z",
	[FFS_FACET] = "a facet such as /a/b",
	[FFS_JSON] = "a JSON object",
};

bool ffs_blame_column(struct ffs_error *err, uint64_t line, struct ffs_bytes name)
{
	ffs_error_prefix(err, "line %" PRIu64 ", column %s", line, ffs_excerpt(name).text);
	return false;
}

static void witness(struct ffs_converter *converter, enum ffs_surprise surprise, uint64_t line,
		    struct ffs_bytes text)
{
	if (converter->surprising.line)
		return;
	converter->surprising = (struct ffs_witness){ line, ffs_excerpt(text) };
	converter->surprise = surprise;
}

/* The cell as a date or an f64. */
static bool read_in_style(const struct ffs_converter *converter, struct ffs_bytes text,
			  enum ffs_notation style, struct ffs_value *value)
{
	struct ffs_number number;
	uint32_t currency;
	if (converter->as.type == FFS_DATE || !converter->declared)
		return ffs_cell_read(converter->as.type == FFS_DATE ? FFS_DATE : FFS_F64, text, style, value);
	return ffs_amount_read(text, style, &number, &currency) && ffs_number_value(&number, FFS_F64, value);
}

/* Returns the style to guess in, or 0 for a log's column, which is not worth a guess. */
static unsigned doubt_style(struct ffs_converter *converter, const struct ffs_input_record *record,
			    struct ffs_bytes text)
{
	struct ffs_value value;
	/* 1.234 is the usual spelling of a float, and is read so until a comma shows otherwise. */
	if (converter->as.type == FFS_F64 && !converter->doubt.line && !memchr(text.data, ',', text.len))
		return converter->as.styles = FFS_DECIMAL_POINT;
	if (record->derived)
		return 0;
	if (!converter->doubt.line)
		converter->doubt = (struct ffs_witness){ record->line, ffs_excerpt(text) };
	converter->guessed = true;
	return ffs_cell_read(converter->as.type, text, FFS_DECIMAL_COMMA, &value) &&
			       !ffs_cell_read(converter->as.type, text, FFS_DECIMAL_POINT, &value)
		       ? FFS_DECIMAL_COMMA
		       : FFS_DECIMAL_POINT;
}

/* The style to read a cell in, after learning from it; or 0. */
static unsigned learn_style(struct ffs_converter *converter, const struct ffs_input_record *record,
			    struct ffs_bytes text)
{
	if (converter->as.styles != FFS_EITHER_STYLE)
		return converter->as.styles;
	if ((converter->as.type != FFS_DATE && record->comma_separated) || !ffs_cell_has_style(text))
		return FFS_DECIMAL_POINT;
	struct ffs_value values[2];
	unsigned styles = 0;
	for (unsigned i = 0; i < 2; i++)
		if (read_in_style(converter, text, 1U << i, &values[i]))
			styles |= 1U << i;
	if (styles == FFS_EITHER_STYLE && values[0].code != values[1].code)
		return doubt_style(converter, record, text);
	converter->as.styles = styles ? styles : converter->as.styles;
	return styles == FFS_DECIMAL_COMMA ? FFS_DECIMAL_COMMA : FFS_DECIMAL_POINT;
}

static bool read_date(struct ffs_converter *converter, const struct ffs_input_record *record,
		      struct ffs_bytes text, struct ffs_value *value)
{
	const struct ffs_column_type *as = &converter->as;
	struct ffs_date date;
	if (!as->epoch && !as->format) {
		unsigned style = learn_style(converter, record, text);
		if (!style || !ffs_date_read(text, style, &date))
			return false;
	} else if (!(as->epoch ? ffs_epoch_read(text, as->shift, &date)
			       : ffs_date_read_as(text, as->format, &date))) {
		/* A mount's option holds for every file, and RFC 3339 has one reading. */
		date.exact = date.zoned = true;
		if (!ffs_parse_date(text, &date.nanos))
			return false;
	}
	if (!date.exact || (!date.zoned && record->logged))
		witness(converter, date.exact ? FFS_ASSUMED_ZONE : FFS_LOST_DIGITS, record->line, text);
	*value = (struct ffs_value){ .type = FFS_DATE, .code = ffs_code_from_i64(date.nanos) };
	return true;
}

/* Amounts in two currencies cannot share a field of numbers. */
static bool read_amount(struct ffs_converter *converter, struct ffs_bytes text, enum ffs_notation style,
			struct ffs_number *number)
{
	uint32_t currency;
	if (!ffs_amount_read(text, style, number, &currency))
		return false;
	converter->currency = converter->currency ? converter->currency : currency;
	return !currency || currency == converter->currency;
}

/* Whether a plain float in this text would teach the converter nothing, and surprise nobody. */
static bool takes_plain_float(const struct ffs_converter *converter, const struct ffs_input_record *record,
			      struct ffs_bytes text)
{
	unsigned styles = converter->as.styles;
	return (styles == FFS_DECIMAL_POINT || (styles == FFS_EITHER_STYLE && record->comma_separated)) &&
	       (converter->declared || converter->surprising.line ||
		(text.len && text.data[text.len - 1] != '0'));
}

/* The type is one of numbers. */
static bool read_plain_number(const struct ffs_converter *converter, const struct ffs_input_record *record,
			      struct ffs_bytes text, bool bare, struct ffs_value *value)
{
	enum ffs_type type = converter->as.type;
	return (type != FFS_F64 || bare || takes_plain_float(converter, record, text)) &&
	       ffs_plain_number_read(text, type, value);
}

/* 1E5 and 192.168.100 are more likely codes than whole numbers, but 5.00 is not. */
static bool resembles_code(const struct ffs_number *number, struct ffs_bytes text, enum ffs_type type)
{
	if (number->padded || number->dialled)
		return true;
	if (type == FFS_F64)
		return number->label;
	return number->integer ? memchr(text.data, '.', text.len) != NULL
			       : memchr(text.data, 'e', text.len) || memchr(text.data, 'E', text.len);
}

static bool read_number(struct ffs_converter *converter, const struct ffs_input_record *record,
			struct ffs_bytes text, bool bare, struct ffs_value *value)
{
	enum ffs_type type = converter->as.type;
	struct ffs_number number;
	unsigned style = bare ? FFS_DECIMAL_POINT : learn_style(converter, record, text);
	if (!style || !(converter->declared ? read_amount(converter, text, style, &number)
					    : ffs_number_read(text, style, &number)))
		return type == FFS_F64 && ffs_nonfinite_read(text, value);
	if (!ffs_number_value(&number, type, value))
		return false;
	if (number.padded && converter->strict && !converter->declared)
		return false;
	if (!converter->declared && !bare && resembles_code(&number, text, type))
		witness(converter, FFS_LOST_SPELLING, record->line, text);
	else if (type == FFS_F64 && !converter->surprising.line && ffs_number_is_rounded(&number))
		witness(converter, FFS_LOST_DIGITS, record->line, text);
	return true;
}

static void watch_mark(struct ffs_converter *converter, uint64_t line, struct ffs_bytes text)
{
	struct ffs_value point, comma;
	bool by_point = ffs_cell_read(FFS_F64, text, FFS_DECIMAL_POINT, &point),
	     by_comma = ffs_cell_read(FFS_F64, text, FFS_DECIMAL_COMMA, &comma);
	converter->mark_shown = by_point != by_comma;
	if (converter->mark_shown)
		converter->assumed_point.line = 0;
	else if (by_point && point.code != comma.code && !converter->assumed_point.line &&
		 !memchr(text.data, ',', text.len))
		converter->assumed_point = (struct ffs_witness){ line, ffs_excerpt(text) };
}

void ffs_converter_watch_float(struct ffs_converter *converter, const struct ffs_input_record *record,
			       struct ffs_bytes text)
{
	struct ffs_number number;
	if (!converter->surprising.line && ffs_number_read(text, FFS_DECIMAL_POINT, &number) && number.label)
		witness(converter, FFS_LOST_SPELLING, record->line, text);
	if (record->semicolon_separated && !converter->mark_shown)
		watch_mark(converter, record->line, text);
}

static bool read_zigzag(enum ffs_type type, struct ffs_bytes text, struct ffs_value *value)
{
	if ((type != FFS_U64 && type != FFS_I64 && type != FFS_DATE) ||
	    !ffs_cell_read(FFS_U64, text, FFS_DECIMAL_POINT, value))
		return false;
	if (type != FFS_U64)
		value->code = (value->code >> 1 ^ -(value->code & 1)) ^ FFS_SIGN_BIT;
	value->type = type;
	return true;
}

bool ffs_converter_read(struct ffs_converter *converter, const struct ffs_input_record *record,
			const struct ffs_input_node *node, struct ffs_buffer *scratch,
			struct ffs_value *value)
{
	enum ffs_type type = converter->as.type;
	bool text = node->kind == FFS_NODE_CELL || node->kind == FFS_NODE_STRING;
	assert(type != FFS_JSON);
	if (node->kind == FFS_NODE_ARRAY || node->kind == FFS_NODE_OBJECT)
		return false;
	if (node->kind == FFS_NODE_ZIGZAG)
		return read_zigzag(type, node->text, value);
	if (type == FFS_STR) {
		if (converter->watches_words && !converter->surprising.line &&
		    memchr(node->text.data, ' ', node->text.len))
			witness(converter, FFS_WORDS_IN_ONE_TERM, record->line, node->text);
		*value = (struct ffs_value){ .type = FFS_STR, .bytes = node->text };
		return true;
	}
	if (ffs_type_is_text(type))
		return text && ffs_value_parse(type, node->text, scratch, value);
	if (type == FFS_DATE)
		return read_date(converter, record, ffs_trim(node->text), value);
	if (type == FFS_F64 && record->semicolon_separated && !converter->mark_shown && !converter->declared)
		watch_mark(converter, record->line, ffs_trim(node->text));
	if (FFS_TYPE_BIT(type) & FFS_NUMBER_TYPES)
		return read_plain_number(converter, record, node->text, !text, value) ||
		       read_number(converter, record, ffs_trim(node->text), !text, value);
	return ffs_cell_read(type, ffs_trim(node->text), FFS_DECIMAL_POINT, value);
}

static const char *style_hint(const struct ffs_column_type *as, struct ffs_bytes text)
{
	struct ffs_value value;
	if (as->styles == FFS_EITHER_STYLE || ffs_cell_read(as->type, text, as->styles, &value) ||
	    !ffs_cell_read(as->type, text, as->styles ^ FFS_EITHER_STYLE, &value))
		return "";
	if (as->type == FFS_DATE)
		return as->styles == FFS_DAY_FIRST ? " in a column that puts the day first"
						   : " in a column that puts the month first";
	return as->styles == FFS_DECIMAL_POINT ? " in a column with decimal points"
					       : " in a column with decimal commas";
}

/* Appends the --type that reads the text into this field, if there is one. True if zeros would be lost. */
static bool find_cure(const struct ffs_converter *converter, struct ffs_bytes name, struct ffs_bytes text,
		      struct ffs_buffer *cure)
{
	static const char *const epochs[] = { "date:s", "date:ms", "date:us", "date:ns" };
	enum ffs_type type = converter->as.type;
	struct ffs_number number;
	struct ffs_value value;
	bool plain = ffs_number_read(text, FFS_DECIMAL_POINT, &number);
	if (type == FFS_DATE && plain && number.count + number.exponent >= 9 &&
	    number.count + number.exponent <= 19)
		ffs_print_type_option(cure, name, epochs[(number.count + number.exponent - 8) / 3]);
	else if (FFS_TYPE_BIT(type) & FFS_NUMBER_TYPES && plain && ffs_number_value(&number, type, &value))
		ffs_print_type_option(cure, name, ffs_type_name(type));
	unsigned hints = type == FFS_DATE ? ~FFS_AMOUNT_HINTS : type == FFS_F64 ? FFS_AMOUNT_HINTS : 0;
	hints = cure->len ? 0 : ffs_hints_for(text, hints);
	if (hints)
		ffs_hints_print(cure, hints, name);
	return plain && number.padded && type != FFS_DATE;
}

bool ffs_converter_refuse(const struct ffs_converter *converter, struct ffs_bytes name, struct ffs_bytes text,
			  struct ffs_error *err)
{
	const struct ffs_column_type *as = &converter->as;
	struct ffs_buffer cure = { 0 };
	bool padded = !converter->declared && find_cure(converter, name, ffs_trim(text), &cure);
	ffs_error_set(err, FFS_INVALID, "expected %s%s%s, found %s%s%s%s%s",
		      as->format  ? "a date as "
		      : as->epoch ? "a number for a time from 1677 to 2262"
				  : expectations[as->type],
		      as->format ? as->format : "",
		      converter->currency ? " in the currency of the others" : "", ffs_excerpt(text).text,
		      style_hint(as, ffs_trim(text)), cure.len ? " (" : "", ffs_buffer_string(&cure),
		      !cure.len ? ""
		      : padded  ? " drops the zeros)"
				: " reads it)");
	ffs_buffer_free(&cure);
	return false;
}

bool ffs_converter_is_settled(const struct ffs_converter *converter, struct ffs_bytes name,
			      struct ffs_error *err)
{
	if (!converter->doubt.line || converter->as.styles != FFS_EITHER_STYLE)
		return true;
	bool date = converter->as.type == FFS_DATE;
	const char *type = ffs_type_name(converter->as.type);
	ffs_error_set(err, FFS_INVALID,
		      "%s is ambiguous: no cell shows %s; set --type or -o type= to NAME=%s:%s or NAME=%s:%s",
		      converter->doubt.cell.text,
		      date ? "whether the day or the month comes first" : "which mark is the decimal one",
		      type, date ? "dmy" : "point", type, date ? "mdy" : "comma");
	return ffs_blame_column(err, converter->doubt.line, name);
}

bool ffs_converter_has_note(const struct ffs_converter *converter)
{
	return converter->surprising.line || converter->assumed_point.line;
}

static void note_assumed_point(const struct ffs_witness *first, struct ffs_bytes name,
			       struct ffs_buffer *notes)
{
	ffs_buffer_printf(notes,
			  "column %s: %s on line %" PRIu64
			  " is read with a decimal point, though no cell shows that it parts no thousands; ",
			  ffs_excerpt(name).text, first->cell.text, first->line);
	ffs_print_type_option(notes, name, "f64:comma");
	ffs_buffer_add_string(notes, " reads it so\n");
}

void ffs_converter_note(const struct ffs_converter *converter, struct ffs_bytes name,
			struct ffs_buffer *notes)
{
	static const struct {
		const char *what, *cure, *after;
	} surprises[] = {
		[FFS_LOST_SPELLING] = { "is kept as a number, without its spelling", "raw",
					"keeps versions and codes apart" },
		[FFS_LOST_DIGITS] = { "has more digits than its type keeps", "raw", "keeps them all" },
		[FFS_ASSUMED_ZONE] = { "has no zone, so UTC was assumed", NULL, NULL },
		[FFS_WORDS_IN_ONE_TERM] = { "has several words, but the field is raw and finds only whole "
					    "values",
					    "text", "makes each word searchable" },
	};
	if (converter->assumed_point.line)
		note_assumed_point(&converter->assumed_point, name, notes);
	if (!converter->surprising.line)
		return;
	ffs_buffer_printf(notes, "column %s: %s on line %" PRIu64 " %s", ffs_excerpt(name).text,
			  converter->surprising.cell.text, converter->surprising.line,
			  surprises[converter->surprise].what);
	if (surprises[converter->surprise].cure) {
		bool words = converter->surprise == FFS_WORDS_IN_ONE_TERM;
		ffs_buffer_add_string(notes, words ? "; fastfs rewrite " : "; in a new index, ");
		ffs_print_type_option(notes, name, surprises[converter->surprise].cure);
		ffs_buffer_printf(notes, " %s", surprises[converter->surprise].after);
	}
	ffs_buffer_add_byte(notes, '\n');
}
