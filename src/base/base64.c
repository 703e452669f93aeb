#include "base/base64.h"

#include <ctype.h>
#include <limits.h>
#include <openssl/evp.h>

void base64_encode(struct buf *out, struct slice bytes)
{
	if (bytes.len > INT_MAX / 2)
		abort();
	unsigned char *end = (unsigned char *)buf_reserve(out, (bytes.len + 2) / 3 * 4);
	int len = EVP_EncodeBlock(end, (const unsigned char *)bytes.data, (int)bytes.len);
	buf_commit(out, (size_t)len);
}

/*
 * Copies the base64 digits of `text`, in the standard alphabet, without white space or padding.
 * The padding is checked here, because libcrypto would accept it anywhere in the text.
 */
static int gather_digits(struct slice text, struct buf *digits)
{
	char *next = buf_reserve(digits, text.len + 3);
	size_t count = 0;
	size_t padding = 0;
	for (size_t i = 0; i < text.len; i++) {
		unsigned char byte = (unsigned char)text.data[i];
		if (byte == '-' || byte == '_')
			byte = byte == '-' ? '+' : '/';
		if (byte == '=')
			padding++;
		else if (!padding && (isalnum(byte) || byte == '+' || byte == '/'))
			next[count++] = (char)byte;
		else if (!isspace(byte))
			return -EINVAL;
	}
	buf_commit(digits, count);
	return count % 4 == 1 || padding > (4 - count % 4) % 4 ? -EINVAL : 0;
}

int base64_decode(struct buf *out, struct slice text)
{
	auto_buf struct buf digits = { 0 };
	if (text.len > INT_MAX / 2 || gather_digits(text, &digits) < 0)
		return -EINVAL;
	size_t len = digits.len * 3 / 4;
	while (digits.len % 4)
		buf_add_byte(&digits, '=');
	unsigned char *end = (unsigned char *)buf_reserve(out, digits.len / 4 * 3);
	bool decoded = EVP_DecodeBlock(end, (unsigned char *)digits.data, (int)digits.len) >= 0;
	buf_commit(out, decoded ? len : 0);
	return decoded ? 0 : -EINVAL;
}
