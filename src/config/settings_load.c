#include "config/settings_load.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/log.h"
#include "base/utf8.h"
#include "config/envfile.h"
#include "config/settings_table.h"

/* The position of `value` among choices that are separated by "|", or -1. */
static int find_choice(const char *choices, struct slice value)
{
	auto_strv struct strv names = { 0 };
	strv_split(&names, slice_of(choices), '|');
	for (size_t i = 0; i < names.count; i++)
		if (slice_is_nocase(value, names.items[i]))
			return (int)i;
	return -1;
}

/* Takes a unit such as "m", "MB" or "MiB" off the end, and returns its size in bytes. */
static int64_t take_unit(struct slice *value)
{
	size_t digits = 0;
	while (digits < value->len && isdigit((unsigned char)value->data[digits]))
		digits++;
	/* Three spellings for each power of 1024. */
	int unit = find_choice("b|b|b|k|kb|kib|m|mb|mib|g|gb|gib",
			       slice_trim(slice_at(*value, digits, SIZE_MAX)));
	if (unit < 0)
		return 1;
	value->len = digits;
	return INT64_C(1) << (unit / 3 * 10);
}

static int read_number(const struct setting *row, struct slice value, int64_t *out,
		       struct error *err)
{
	struct slice digits = value;
	int64_t unit = row->kind == SETTING_SIZE ? take_unit(&digits) : 1;
	if (slice_ends_with(digits, ".0"))
		digits.len -= 2;
	int64_t number = 0;
	if (slice_to_int(digits, 0, row->max / unit, &number) < 0 || number * unit < row->min)
		return error_set(err, EINVAL,
				 "%s: \"%s\" is not a whole number%s from %" PRId64 " to %" PRId64,
				 row->name, utf8_excerpt(value).text,
				 row->kind == SETTING_SIZE ? " of bytes (or of k, m or g)" : "",
				 row->min, row->max);
	*out = number * unit;
	return 0;
}

static int read_choice(const struct setting *row, struct slice value, void *field,
		       struct error *err)
{
	bool flag = row->kind == SETTING_FLAG;
	/* A flag's spellings come in pairs, of which the second is true. */
	int choice = find_choice(flag ? "false|true|0|1|no|yes|off|on|f|t" : row->choices, value);
	if (choice < 0)
		return error_set(err, EINVAL, "%s: \"%s\" is not one of %s", row->name,
				 utf8_excerpt(value).text, flag ? "true|false" : row->choices);
	if (flag)
		*(bool *)field = choice % 2;
	else
		*(int *)field = choice;
	return 0;
}

static int assign(struct settings *settings, const struct setting *row, struct slice value,
		  struct error *err)
{
	void *field = (char *)settings + row->offset;
	/* The value stays out of this message: it may be a key or a password. */
	for (size_t i = 0; i < value.len; i++)
		if (iscntrl((unsigned char)value.data[i]))
			return error_set(err, EINVAL, "%s: the value holds a control character",
					 row->name);
	switch (row->kind) {
	case SETTING_TEXT:
		*(char **)field = slice_dup(value);
		return 0;
	case SETTING_LIST:
		strv_split(field, value, ',');
		return 0;
	case SETTING_NUMBER:
	case SETTING_SIZE:
		return value.len ? read_number(row, value, field, err) : 0;
	default:
		return read_choice(row, value, field, err);
	}
}

static void warn_of_unknown(const char *path, const struct strv *file)
{
	for (size_t i = 0; i < file->count; i++) {
		struct slice name = { file->items[i], strcspn(file->items[i], "=") };
		size_t row = 0;
		while (row < settings_count && !slice_is(name, settings_table[row].name))
			row++;
		if (row == settings_count)
			log_warn("%s: %.*s is not a setting, and is ignored", path,
				 SLICE_ARGS(name));
	}
}

static int read_file(const char *path, struct strv *out, struct error *err)
{
	auto_buf struct buf text = { 0 };
	int r = io_read_file(path, MIB, &text, err);
	if (r < 0)
		return r;
	r = envfile_parse(buf_slice(&text), out, err);
	if (r < 0)
		return error_wrap(err, r, "%s", path);
	warn_of_unknown(path, out);
	return 0;
}

static int apply(struct settings *out, const char *config_path, const struct strv *file,
		 struct error *err)
{
	*out = (struct settings){ .config_path = xstrdup(config_path ? config_path : ""),
				  .spare_slots = SETTING_UNSET };
	for (size_t i = 0; i < settings_count; i++) {
		const struct setting *row = &settings_table[i];
		struct slice value = slice_trim(slice_of(getenv(row->name)));
		if (!value.len)
			value = slice_trim(slice_of(envfile_get(file, row->name)));
		int r = assign(out, row, value.len ? value : slice_of(row->fallback), err);
		if (r < 0)
			return r;
	}
	return settings_resolve(out, err);
}

int settings_apply(struct settings *out, const struct strv *file, struct error *err)
{
	return apply(out, NULL, file, err);
}

int settings_load(struct settings *out, const char *config_path, struct error *err)
{
	*out = (struct settings){ 0 };
	auto_strv struct strv file = { 0 };
	int r = config_path ? read_file(config_path, &file, err) : 0;
	return r < 0 ? r : apply(out, config_path, &file, err);
}

void settings_free(struct settings *settings)
{
	for (size_t i = 0; i < settings_count; i++) {
		void *field = (char *)settings + settings_table[i].offset;
		if (settings_table[i].kind == SETTING_TEXT)
			free(*(char **)field);
		else if (settings_table[i].kind == SETTING_LIST)
			strv_free(field);
	}
	free(settings->config_path);
	free(settings->blob_dir);
	free(settings->slot_core_numbers);
	*settings = (struct settings){ 0 };
}

static bool listens_on_loopback(const struct settings *settings)
{
	struct in6_addr address;
	if (inet_pton(AF_INET6, settings->listen_address, &address) == 1)
		return IN6_IS_ADDR_LOOPBACK(&address);
	return slice_starts_with(slice_of(settings->listen_address), "127.");
}

int settings_check_listen(const struct settings *settings, struct error *err)
{
	if (listens_on_loopback(settings) || settings->api_keys.count ||
	    settings->require_api_key || settings->allow_open_access)
		return 0;
	return error_set(
		err, EINVAL,
		"LISTEN_ADDRESS: %s would let anyone on the network run code; set API_KEYS "
		"or REQUIRE_API_KEY=true, or else ALLOW_OPEN_ACCESS=true",
		settings->listen_address);
}

/* The text that assign() reads back as the same value. The caller frees it. */
static char *value_text(const struct settings *settings, const struct setting *row)
{
	const void *field = (const char *)settings + row->offset;
	auto_strv struct strv choices = { 0 };
	switch (row->kind) {
	case SETTING_TEXT:
		return xstrdup(*(char *const *)field);
	case SETTING_LIST:
		return strv_join(field, ",");
	case SETTING_FLAG:
		return xstrdup(*(const bool *)field ? "true" : "false");
	case SETTING_CHOICE:
		strv_split(&choices, slice_of(row->choices), '|');
		return xstrdup(choices.items[*(const int *)field]);
	default:
		/* An unset number without a default is 0, which may be out of its range. */
		if (*(const int64_t *)field < row->min)
			return xstrdup("");
		return xasprintf("%" PRId64, *(const int64_t *)field);
	}
}

void settings_export_for_launcher(const struct settings *settings)
{
	for (size_t i = 0; i < settings_count; i++) {
		const struct setting *row = &settings_table[i];
		auto_free char *value = value_text(settings, row);
		if (row->secret)
			unsetenv(row->name);
		else if (setenv(row->name, value, 1) < 0)
			abort();
	}
}

void settings_describe(FILE *out)
{
	for (size_t i = 0; i < settings_count; i++)
		fprintf(out, "%s=%s\t%s\n", settings_table[i].name, settings_table[i].fallback,
			settings_table[i].help);
}
