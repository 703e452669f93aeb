#include "client/escape_filter.h"

#include "base/utf8.h"

#define ESCAPE '\033'
#define REPLACEMENT_CHARACTER "\xEF\xBF\xBD"
/* Colours, the character set, the keys' modes, wrapping, the cursor, inserting, and scrolling. */
#define UNDO_MODES "\033[0m\033(B\033[?1l\033>\033[?7h\033[?25h\033[4l\0337\033[r\0338"

static bool is_one_of(char byte, const char *bytes)
{
	return slice_contains(slice_of(bytes), byte);
}

static bool is_harmless(struct slice sequence)
{
	static const char *const modes[] = { "[4", "[?1", "[?7", "[?12", "[?25", "[?1049" };
	char last = sequence.data[sequence.len - 1];
	struct slice middle = slice_at(sequence, 1, sequence.len - 2);
	if (!middle.len)
		return is_one_of(last, "78DEM=>");
	if (slice_is(middle, "("))
		return is_one_of(last, "0B");
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++)
		if (is_one_of(last, "hl") && slice_is(middle, modes[i]))
			return true;
	if (!slice_consume(&middle, "["))
		return false;
	for (size_t i = 0; i < middle.len; i++)
		if (!is_one_of(middle.data[i], "0123456789;:"))
			return false;
	/* With a 3, J would erase the lines that have scrolled away. */
	return last == 'J' ? !slice_contains(middle, '3')
			   : is_one_of(last, "mABCDEFGHfd`KLMPX@STZbrsu");
}

static void take_in_sequence(struct escape_filter *filter, struct buf *out, char byte)
{
	filter->held[filter->held_len++] = byte;
	struct slice sequence = { filter->held, filter->held_len };
	bool has_parameters = sequence.data[1] == '[';
	bool goes_on = has_parameters ? sequence.len == 2 || byte < '@' : byte < '0';
	if (goes_on && sequence.len < sizeof(filter->held))
		return;
	filter->held_len = 0;
	filter->in_parameters = goes_on;
	filter->in_string = sequence.len == 2 && is_one_of(byte, "]P_^Xk");
	if (goes_on || !is_harmless(sequence))
		return;
	buf_add_slice(out, sequence);
	filter->has_changed_state = true;
	if (slice_starts_with(sequence, "\033[?1049"))
		filter->on_alternate_screen = byte == 'h';
}

/* U+0080 to U+009F are controls too, and a terminal may take a stray byte for one. */
static void take_in_character(struct escape_filter *filter, struct buf *out, char byte)
{
	filter->held[filter->held_len++] = byte;
	struct slice character = { filter->held, filter->held_len };
	if (utf8_boundary(character) == 0 && character.len < 4)
		return;
	filter->held_len = 0;
	if (utf8_char_len(character) != character.len)
		buf_add_text(out, REPLACEMENT_CHARACTER);
	else if (character.data[0] != '\xC2' || (unsigned char)byte >= 0xA0)
		buf_add_slice(out, character);
}

static void take(struct escape_filter *filter, struct buf *out, char byte)
{
	bool is_plain = byte >= ' ' && byte <= '~';
	bool in_sequence = filter->held_len && filter->held[0] == ESCAPE;
	bool continues = (byte & 0xC0) == 0x80;
	/* A byte that cannot belong to what has begun ends that. */
	if (filter->held_len && !(in_sequence ? is_plain : continues)) {
		buf_add_text(out, in_sequence ? "" : REPLACEMENT_CHARACTER);
		filter->held_len = 0;
	}
	if (byte == ESCAPE) {
		filter->held[filter->held_len++] = byte;
		filter->in_string = filter->in_parameters = false;
	} else if (filter->in_string) {
		filter->in_string = !is_one_of(byte, "\a\n");
	} else if (filter->in_parameters && is_plain) {
		filter->in_parameters = byte < '@';
	} else if (in_sequence && is_plain) {
		take_in_sequence(filter, out, byte);
	} else if (byte & 0x80) {
		take_in_character(filter, out, byte);
	} else if (is_plain || is_one_of(byte, "\a\b\t\n\r")) {
		filter->in_parameters = false;
		buf_add_byte(out, byte);
	}
}

void escape_filter_add(struct escape_filter *filter, struct buf *out, struct slice bytes)
{
	for (size_t i = 0; i < bytes.len; i++)
		take(filter, out, bytes.data[i]);
}

struct slice escape_filter_undoing(const struct escape_filter *filter)
{
	if (filter->on_alternate_screen)
		return SLICE("\033[?1049l" UNDO_MODES);
	return filter->has_changed_state ? SLICE(UNDO_MODES) : SLICE("");
}
