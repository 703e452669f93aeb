#include "job/archive/archive_names.h"

#include <ctype.h>

#include "base/relative_path.h"
#include "base/utf8.h"

/* The characters of the bytes 0x80 to 0xFF. iconv has them only in an optional package. */
static const char cp437_upper_half[] = "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒ"
				       "áíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐"
				       "└┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀"
				       "αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u00A0";

static struct slice cp437_character(unsigned char byte)
{
	struct slice rest = { cp437_upper_half, sizeof(cp437_upper_half) - 1 };
	for (unsigned skipped = 0x80; skipped < byte; skipped++)
		slice_skip(&rest, utf8_char_len(rest));
	return slice_at(rest, 0, utf8_char_len(rest));
}

void archive_name_from_zip(struct buf *out, struct slice name)
{
	/* Many programs write UTF-8 without setting the flag that says so. */
	bool is_utf8 = utf8_valid(name);
	for (size_t i = 0; i < name.len; i++) {
		unsigned char byte = (unsigned char)name.data[i];
		if (byte >= 0x80 && !is_utf8)
			buf_add_slice(out, cp437_character(byte));
		else
			buf_add_byte(out, (char)(byte == '\\' ? '/' : byte));
	}
}

static bool is_macos_metadata(struct slice path)
{
	struct slice part = { 0 };
	while (slice_split(&path, '/', &part))
		if (slice_is(part, "__MACOSX"))
			return true;
	return slice_is(part, ".DS_Store") || slice_starts_with(part, "._");
}

int archive_name_clean(struct slice name, bool is_folder, struct buf *out, struct error *err)
{
	if (name.len > 2 && isalpha((unsigned char)name.data[0]) &&
	    slice_starts_with(slice_at(name, 1, 2), ":/"))
		return error_set(err, EINVAL,
				 "the path is absolute; it must be relative to the work folder");
	while (is_folder && name.len > 1 &&
	       (slice_ends_with(name, "/") || slice_ends_with(name, "/.")))
		name.len--;
	/* Finder keeps a folder's icon in a file whose name ends in a CR. */
	if ((is_folder && slice_is(name, ".")) || slice_is(name, "Icon\r") ||
	    slice_ends_with(name, "/Icon\r") || is_macos_metadata(name))
		return 0;
	return relative_path_clean(name, out, err);
}
