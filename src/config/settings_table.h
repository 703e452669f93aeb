/* What the parts of the settings module share. */
#pragma once

#include "config/settings.h"

enum setting_kind {
	SETTING_TEXT,
	/* Separated by commas. */
	SETTING_LIST,
	SETTING_FLAG,
	SETTING_NUMBER,
	/* Bytes, with an optional k, m or g. */
	SETTING_SIZE,
	SETTING_CHOICE,
};

struct setting {
	const char *name;
	size_t offset;
	enum setting_kind kind;
	/* "" where there is none, or where it depends on other settings. */
	const char *fallback;
	const char *help;
	int64_t min;
	int64_t max;
	/* Separated by "|", in the order of the field's enum. */
	const char *choices;
	/* It may hold a key or a password. */
	bool secret;
};

/* What a number holds while it is unset, if 0 is one of its values and it has no fallback. */
#define SETTING_UNSET (-1)

extern const struct setting settings_table[];
extern const size_t settings_count;

/* Fills in and checks what depends on other settings, once the table has been applied. */
int settings_resolve(struct settings *settings, struct error *err);
