#include "api/judge0/encoding.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/base64.h"
#include "base/clock.h"

/* They make 60 digits. */
#define BYTES_PER_LINE 45

void judge0_decode_base64(struct buf *out, struct slice text)
{
	auto_buf struct buf digits = { 0 };
	char *next = buf_reserve(&digits, text.len);
	size_t count = 0;
	for (size_t i = 0; i < text.len && !(text.data[i] == '=' && count % 4 >= 2); i++)
		if (isalnum((unsigned char)text.data[i]) || text.data[i] == '+' ||
		    text.data[i] == '/')
			next[count++] = text.data[i];
	/* A lone last digit is less than a byte. */
	buf_commit(&digits, count - (count % 4 == 1));
	base64_decode(out, buf_slice(&digits));
}

cJSON *judge0_text(struct slice bytes, bool in_base64)
{
	if (!in_base64)
		return json_text(bytes);
	auto_buf struct buf lines = { 0 };
	for (size_t at = 0; at < bytes.len; at += BYTES_PER_LINE) {
		base64_encode(&lines, slice_at(bytes, at, BYTES_PER_LINE));
		buf_add_byte(&lines, '\n');
	}
	return cJSON_CreateString(buf_text(&lines));
}

cJSON *judge0_seconds(int64_t ms)
{
	auto_buf struct buf text = { 0 };
	buf_printf(&text, "%" PRId64 ".%03d", ms / 1000, (int)(ms % 1000));
	while (text.data[text.len - 1] == '0' && text.data[text.len - 2] != '.')
		buf_truncate(&text, text.len - 1);
	return cJSON_CreateString(text.data);
}

cJSON *judge0_moment(int64_t unix_us)
{
	char text[RFC3339_SIZE];
	clock_format(unix_us, text);
	memcpy(text + strlen(text) - strlen("000Z"), "Z", sizeof("Z"));
	return cJSON_CreateString(text);
}
