#include "launcher/docker/passwd.h"

/* A line is "NAME:PASSWORD:UID:REST". */
struct account_line {
	struct slice name, password, rest;
	int64_t uid; /* -1 if the line has none */
};

static struct account_line parse_line(struct slice line)
{
	struct account_line account = { .rest = line };
	struct slice uid;
	if (!slice_split(&account.rest, ':', &account.name) ||
	    !slice_split(&account.rest, ':', &account.password) ||
	    !slice_split(&account.rest, ':', &uid) ||
	    slice_to_int(uid, 0, UINT32_MAX, &account.uid) < 0)
		account.uid = -1;
	return account;
}

static bool has_nobody_id(struct slice passwd)
{
	for (struct slice line; slice_split(&passwd, '\n', &line);)
		if (parse_line(line).uid == NOBODY_ID)
			return true;
	return false;
}

void docker_passwd_for_uid(struct slice image_passwd, uid_t uid, struct buf *out)
{
	bool adding = !has_nobody_id(image_passwd);
	for (struct slice line; slice_split(&image_passwd, '\n', &line);) {
		struct account_line account = parse_line(line);
		if (account.uid == NOBODY_ID)
			buf_printf(out, "%.*s:%.*s:%u:%.*s\n", SLICE_ARGS(account.name),
				   SLICE_ARGS(account.password), uid, SLICE_ARGS(account.rest));
		else if (account.uid != uid && !(adding && slice_is(account.name, "nobody")))
			buf_printf(out, "%.*s\n", SLICE_ARGS(line));
	}
	if (adding)
		buf_printf(out, "nobody:x:%u:%d:nobody:/tmp:/bin/sh\n", uid, NOBODY_ID);
}
