/* The `fold` filter: Latin letters, digits and punctuation become their nearest ASCII. */
#include <stdlib.h>
#include <uninorm.h>

#include "analysis/letters.h"
#include "analysis/steps/step.h"

#define LONGEST_FOLDING 4

/* In these, a character becomes its compatibility decomposition less its accents, if that is ASCII. */
static const struct {
	ucs4_t first, last;
} decomposing[] = { { 0xc0, 0x24f },    { 0x1d62, 0x1d65 }, { 0x1e00, 0x1eff }, { 0x2070, 0x2094 },
		    { 0x2460, 0x24ea }, { 0xfb00, 0xfb04 }, { 0xff01, 0xff3f }, { 0xff41, 0xff5b } };

/* What Unicode does not derive, in the order of the characters. */
static const struct folding {
	uint16_t from;
	char to[LONGEST_FOLDING + 1];
} foldings[] = {
	{ 0x00ab, "\"" }, { 0x00b2, "2" },  { 0x00b3, "3" },  { 0x00b9, "1" },  { 0x00bb, "\"" },
	{ 0x00c6, "AE" }, { 0x00d0, "D" },  { 0x00d8, "O" },  { 0x00de, "TH" }, { 0x00df, "ss" },
	{ 0x00e6, "ae" }, { 0x00f0, "d" },  { 0x00f8, "o" },  { 0x00fe, "th" }, { 0x0110, "D" },
	{ 0x0111, "d" },  { 0x0126, "H" },  { 0x0127, "h" },  { 0x0131, "i" },  { 0x0138, "q" },
	{ 0x013f, "L" },  { 0x0140, "l" },  { 0x0141, "L" },  { 0x0142, "l" },  { 0x0149, "n" },
	{ 0x014a, "N" },  { 0x014b, "n" },  { 0x0152, "OE" }, { 0x0153, "oe" }, { 0x0166, "T" },
	{ 0x0167, "t" },  { 0x0180, "b" },  { 0x0181, "B" },  { 0x0182, "B" },  { 0x0183, "b" },
	{ 0x0186, "O" },  { 0x0187, "C" },  { 0x0188, "c" },  { 0x0189, "D" },  { 0x018a, "D" },
	{ 0x018b, "D" },  { 0x018c, "d" },  { 0x018e, "E" },  { 0x018f, "A" },  { 0x0190, "E" },
	{ 0x0191, "F" },  { 0x0192, "f" },  { 0x0193, "G" },  { 0x0195, "hv" }, { 0x0196, "I" },
	{ 0x0197, "I" },  { 0x0198, "K" },  { 0x0199, "k" },  { 0x019a, "l" },  { 0x019c, "M" },
	{ 0x019d, "N" },  { 0x019e, "n" },  { 0x019f, "O" },  { 0x01a4, "P" },  { 0x01a5, "p" },
	{ 0x01ab, "t" },  { 0x01ac, "T" },  { 0x01ad, "t" },  { 0x01ae, "T" },  { 0x01b2, "V" },
	{ 0x01b3, "Y" },  { 0x01b4, "y" },  { 0x01b5, "Z" },  { 0x01b6, "z" },  { 0x01bf, "w" },
	{ 0x01dd, "e" },  { 0x01e2, "AE" }, { 0x01e3, "ae" }, { 0x01e4, "G" },  { 0x01e5, "G" },
	{ 0x01e7, "G" },  { 0x01f6, "HV" }, { 0x01f7, "W" },  { 0x01fc, "AE" }, { 0x01fd, "ae" },
	{ 0x01fe, "O" },  { 0x01ff, "o" },  { 0x021c, "Z" },  { 0x021d, "z" },  { 0x0220, "N" },
	{ 0x0221, "d" },  { 0x0222, "OU" }, { 0x0223, "ou" }, { 0x0224, "Z" },  { 0x0225, "z" },
	{ 0x0234, "l" },  { 0x0235, "n" },  { 0x0236, "t" },  { 0x0237, "j" },  { 0x0238, "db" },
	{ 0x0239, "qp" }, { 0x023a, "A" },  { 0x023b, "C" },  { 0x023c, "c" },  { 0x023d, "L" },
	{ 0x023e, "T" },  { 0x023f, "s" },  { 0x0240, "z" },  { 0x0243, "B" },  { 0x0244, "U" },
	{ 0x0245, "V" },  { 0x0246, "E" },  { 0x0247, "e" },  { 0x0248, "J" },  { 0x0249, "j" },
	{ 0x024a, "Q" },  { 0x024b, "q" },  { 0x024c, "R" },  { 0x024d, "r" },  { 0x024e, "Y" },
	{ 0x024f, "y" },  { 0x0250, "a" },  { 0x0253, "b" },  { 0x0254, "o" },  { 0x0255, "c" },
	{ 0x0256, "d" },  { 0x0257, "d" },  { 0x0258, "e" },  { 0x0259, "a" },  { 0x025a, "a" },
	{ 0x025b, "e" },  { 0x025c, "e" },  { 0x025d, "e" },  { 0x025e, "e" },  { 0x025f, "j" },
	{ 0x0260, "g" },  { 0x0261, "g" },  { 0x0262, "G" },  { 0x0265, "h" },  { 0x0266, "h" },
	{ 0x0268, "i" },  { 0x026a, "I" },  { 0x026b, "l" },  { 0x026c, "l" },  { 0x026d, "l" },
	{ 0x026f, "m" },  { 0x0270, "m" },  { 0x0271, "m" },  { 0x0272, "n" },  { 0x0273, "n" },
	{ 0x0274, "N" },  { 0x0275, "o" },  { 0x0276, "OE" }, { 0x027c, "r" },  { 0x027d, "r" },
	{ 0x027e, "r" },  { 0x027f, "r" },  { 0x0280, "R" },  { 0x0281, "R" },  { 0x0282, "s" },
	{ 0x0284, "j" },  { 0x0287, "t" },  { 0x0288, "t" },  { 0x0289, "u" },  { 0x028b, "v" },
	{ 0x028c, "v" },  { 0x028d, "w" },  { 0x028e, "y" },  { 0x028f, "Y" },  { 0x0290, "z" },
	{ 0x0291, "z" },  { 0x0297, "C" },  { 0x0299, "B" },  { 0x029a, "e" },  { 0x029b, "G" },
	{ 0x029c, "H" },  { 0x029d, "j" },  { 0x029e, "k" },  { 0x029f, "L" },  { 0x02a0, "q" },
	{ 0x02a3, "dz" }, { 0x02a5, "dz" }, { 0x02a6, "ts" }, { 0x02a8, "tc" }, { 0x02aa, "ls" },
	{ 0x02ab, "lz" }, { 0x02ae, "h" },  { 0x02af, "h" },  { 0x1d00, "A" },  { 0x1d01, "AE" },
	{ 0x1d02, "ae" }, { 0x1d03, "B" },  { 0x1d04, "C" },  { 0x1d05, "D" },  { 0x1d06, "D" },
	{ 0x1d07, "E" },  { 0x1d08, "e" },  { 0x1d09, "i" },  { 0x1d0a, "J" },  { 0x1d0b, "K" },
	{ 0x1d0c, "L" },  { 0x1d0d, "M" },  { 0x1d0e, "N" },  { 0x1d0f, "O" },  { 0x1d10, "O" },
	{ 0x1d14, "oe" }, { 0x1d15, "OU" }, { 0x1d16, "o" },  { 0x1d17, "o" },  { 0x1d18, "P" },
	{ 0x1d19, "R" },  { 0x1d1a, "R" },  { 0x1d1b, "T" },  { 0x1d1c, "U" },  { 0x1d20, "V" },
	{ 0x1d21, "W" },  { 0x1d22, "Z" },  { 0x1d6b, "ue" }, { 0x1d6c, "b" },  { 0x1d6d, "d" },
	{ 0x1d6e, "f" },  { 0x1d6f, "m" },  { 0x1d70, "n" },  { 0x1d71, "p" },  { 0x1d72, "r" },
	{ 0x1d73, "r" },  { 0x1d74, "s" },  { 0x1d75, "t" },  { 0x1d76, "z" },  { 0x1d77, "g" },
	{ 0x1d79, "g" },  { 0x1d7a, "th" }, { 0x1d7b, "I" },  { 0x1d7c, "i" },  { 0x1d7d, "p" },
	{ 0x1d7e, "U" },  { 0x1d80, "b" },  { 0x1d81, "d" },  { 0x1d82, "f" },  { 0x1d83, "g" },
	{ 0x1d84, "k" },  { 0x1d85, "l" },  { 0x1d86, "m" },  { 0x1d87, "n" },  { 0x1d88, "p" },
	{ 0x1d89, "r" },  { 0x1d8a, "s" },  { 0x1d8c, "v" },  { 0x1d8d, "x" },  { 0x1d8e, "z" },
	{ 0x1d8f, "a" },  { 0x1d91, "d" },  { 0x1d92, "e" },  { 0x1d93, "e" },  { 0x1d94, "e" },
	{ 0x1d95, "a" },  { 0x1d96, "i" },  { 0x1d97, "o" },  { 0x1d99, "u" },  { 0x1e9a, "a" },
	{ 0x1e9b, "f" },  { 0x1e9c, "s" },  { 0x1e9d, "s" },  { 0x1e9e, "SS" }, { 0x1efa, "LL" },
	{ 0x1efb, "ll" }, { 0x1efc, "V" },  { 0x1efe, "Y" },  { 0x1eff, "y" },  { 0x2010, "-" },
	{ 0x2011, "-" },  { 0x2012, "-" },  { 0x2013, "-" },  { 0x2014, "-" },  { 0x2018, "'" },
	{ 0x2019, "'" },  { 0x201a, "'" },  { 0x201b, "'" },  { 0x201c, "\"" }, { 0x201d, "\"" },
	{ 0x201e, "\"" }, { 0x2032, "'" },  { 0x2033, "\"" }, { 0x2035, "'" },  { 0x2036, "\"" },
	{ 0x2038, "^" },  { 0x2039, "'" },  { 0x203a, "'" },  { 0x203c, "!!" }, { 0x2044, "/" },
	{ 0x2045, "[" },  { 0x2046, "]" },  { 0x2047, "??" }, { 0x2048, "?!" }, { 0x2049, "!?" },
	{ 0x204e, "*" },  { 0x204f, ";" },  { 0x2052, "%" },  { 0x2053, "~" },  { 0x207b, "-" },
	{ 0x208b, "-" },  { 0x2094, "a" },  { 0x2184, "c" },  { 0x24eb, "11" }, { 0x24ec, "12" },
	{ 0x24ed, "13" }, { 0x24ee, "14" }, { 0x24ef, "15" }, { 0x24f0, "16" }, { 0x24f1, "17" },
	{ 0x24f2, "18" }, { 0x24f3, "19" }, { 0x24f4, "20" }, { 0x24f5, "1" },  { 0x24f6, "2" },
	{ 0x24f7, "3" },  { 0x24f8, "4" },  { 0x24f9, "5" },  { 0x24fa, "6" },  { 0x24fb, "7" },
	{ 0x24fc, "8" },  { 0x24fd, "9" },  { 0x24fe, "10" }, { 0x24ff, "0" },  { 0x275b, "'" },
	{ 0x275c, "'" },  { 0x275d, "\"" }, { 0x275e, "\"" }, { 0x2768, "(" },  { 0x2769, ")" },
	{ 0x276a, "(" },  { 0x276b, ")" },  { 0x276c, "<" },  { 0x276d, ">" },  { 0x276e, "\"" },
	{ 0x276f, "\"" }, { 0x2770, "<" },  { 0x2771, ">" },  { 0x2772, "[" },  { 0x2773, "]" },
	{ 0x2774, "{" },  { 0x2775, "}" },  { 0x2776, "1" },  { 0x2777, "2" },  { 0x2778, "3" },
	{ 0x2779, "4" },  { 0x277a, "5" },  { 0x277b, "6" },  { 0x277c, "7" },  { 0x277d, "8" },
	{ 0x277e, "9" },  { 0x277f, "10" }, { 0x2780, "1" },  { 0x2781, "2" },  { 0x2782, "3" },
	{ 0x2783, "4" },  { 0x2784, "5" },  { 0x2785, "6" },  { 0x2786, "7" },  { 0x2787, "8" },
	{ 0x2788, "9" },  { 0x2789, "10" }, { 0x278a, "1" },  { 0x278b, "2" },  { 0x278c, "3" },
	{ 0x278d, "4" },  { 0x278e, "5" },  { 0x278f, "6" },  { 0x2790, "7" },  { 0x2791, "8" },
	{ 0x2792, "9" },  { 0x2793, "10" }, { 0x2c60, "L" },  { 0x2c61, "l" },  { 0x2c62, "L" },
	{ 0x2c63, "P" },  { 0x2c64, "R" },  { 0x2c65, "a" },  { 0x2c66, "t" },  { 0x2c67, "H" },
	{ 0x2c68, "h" },  { 0x2c69, "K" },  { 0x2c6a, "k" },  { 0x2c6b, "Z" },  { 0x2c6c, "z" },
	{ 0x2c6e, "M" },  { 0x2c6f, "a" },  { 0x2c71, "v" },  { 0x2c72, "W" },  { 0x2c73, "w" },
	{ 0x2c74, "v" },  { 0x2c75, "H" },  { 0x2c76, "h" },  { 0x2c78, "e" },  { 0x2c7a, "o" },
	{ 0x2c7b, "E" },  { 0x2c7c, "j" },  { 0x2e28, "((" }, { 0x2e29, "))" }, { 0xa728, "TZ" },
	{ 0xa729, "tz" }, { 0xa730, "F" },  { 0xa731, "S" },  { 0xa732, "AA" }, { 0xa733, "aa" },
	{ 0xa734, "AO" }, { 0xa735, "ao" }, { 0xa736, "AU" }, { 0xa737, "au" }, { 0xa738, "AV" },
	{ 0xa739, "av" }, { 0xa73a, "AV" }, { 0xa73b, "av" }, { 0xa73c, "AY" }, { 0xa73d, "ay" },
	{ 0xa73e, "c" },  { 0xa73f, "c" },  { 0xa740, "K" },  { 0xa741, "k" },  { 0xa742, "K" },
	{ 0xa743, "k" },  { 0xa744, "K" },  { 0xa745, "k" },  { 0xa746, "L" },  { 0xa747, "l" },
	{ 0xa748, "L" },  { 0xa749, "l" },  { 0xa74a, "O" },  { 0xa74b, "o" },  { 0xa74c, "O" },
	{ 0xa74d, "o" },  { 0xa74e, "OO" }, { 0xa74f, "oo" }, { 0xa750, "P" },  { 0xa751, "p" },
	{ 0xa752, "P" },  { 0xa753, "p" },  { 0xa754, "P" },  { 0xa755, "p" },  { 0xa756, "Q" },
	{ 0xa757, "q" },  { 0xa758, "Q" },  { 0xa759, "q" },  { 0xa75a, "R" },  { 0xa75b, "r" },
	{ 0xa75e, "V" },  { 0xa75f, "v" },  { 0xa760, "VY" }, { 0xa761, "vy" }, { 0xa762, "Z" },
	{ 0xa763, "z" },  { 0xa766, "TH" }, { 0xa767, "th" }, { 0xa768, "V" },  { 0xa779, "D" },
	{ 0xa77a, "d" },  { 0xa77b, "F" },  { 0xa77c, "f" },  { 0xa77d, "G" },  { 0xa77e, "G" },
	{ 0xa77f, "g" },  { 0xa780, "L" },  { 0xa781, "l" },  { 0xa782, "R" },  { 0xa783, "r" },
	{ 0xa784, "s" },  { 0xa785, "S" },  { 0xa786, "T" },  { 0xa7fb, "F" },  { 0xa7fc, "p" },
	{ 0xa7fd, "M" },  { 0xa7fe, "I" },  { 0xa7ff, "M" },  { 0xfb06, "st" }, { 0xff5d, "}" },
	{ 0xff5e, "~" },
};

static int compare_folding(const void *c, const void *folding)
{
	return (int)*(const ucs4_t *)c - ((const struct folding *)folding)->from;
}

static bool add_decomposed(struct ffs_buffer *out, ucs4_t c)
{
	ucs4_t parts[UC_DECOMPOSITION_MAX_LENGTH];
	int tag;
	if (c < 0x80)
		ffs_buffer_add_byte(out, (uint8_t)c);
	if (c < 0x80 || (c >= 0x300 && c <= 0x36f))
		return true;
	int count = uc_decomposition(c, &tag, parts);
	for (int i = 0; i < count; i++)
		if (!add_decomposed(out, parts[i]))
			return false;
	return count > 0;
}

static bool add_folded(struct ffs_buffer *out, ucs4_t c)
{
	const struct folding *folding =
		bsearch(&c, foldings, FFS_COUNT(foldings), sizeof(*folding), compare_folding);
	if (folding) {
		ffs_buffer_add_string(out, folding->to);
		return true;
	}
	for (size_t i = 0; i < FFS_COUNT(decomposing); i++)
		if (c >= decomposing[i].first && c <= decomposing[i].last)
			return add_decomposed(out, c);
	return false;
}

bool ffs_fold(struct ffs_tokens *t, struct ffs_stage *stage, struct ffs_error *err)
{
	if (ffs_is_ascii(t->token))
		return true;
	stage->text.len = 0;
	for (size_t at = 0, size; at < t->token.len; at += size) {
		ucs4_t c;
		size_t before = stage->text.len;
		size = ffs_read_char(t->token, at, &c);
		if (c < 0x80 || !add_folded(&stage->text, c)) {
			stage->text.len = before;
			ffs_buffer_add(&stage->text, t->token.data + at, size);
		}
	}
	return ffs_give_text(t, stage, err);
}
