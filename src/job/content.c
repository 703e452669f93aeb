#include "job/content.h"

#include <ctype.h>
#include <errno.h>

int content_parse_digest(struct slice hex, struct digest_text *out)
{
	struct digest_text digest = { 0 };
	if (hex.len != sizeof(digest.text) - 1)
		return -EINVAL;
	for (size_t i = 0; i < hex.len; i++) {
		if (!isxdigit((unsigned char)hex.data[i]))
			return -EINVAL;
		digest.text[i] = (char)tolower((unsigned char)hex.data[i]);
	}
	*out = digest;
	return 0;
}
