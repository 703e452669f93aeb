#include "config/language.h"

#include <inttypes.h>
#include <stddef.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/field.h"
#include "base/io.h"
#include "base/log.h"
#include "base/relative_path.h"
#include "base/utf8.h"

#define ID_BYTES "abcdefghijklmnopqrstuvwxyz0123456789_+#.-"
#define ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
#define MAX_LIST 64
#define MAX_MS 3600000
#define MAX_MB 1048576
#define DEFAULT_COMPILE_MS 30000
#define DEFAULT_COMPILE_MB 512
#define DEFAULT_STACK_MB 64

enum kind {
	KIND_TEXT,
	KIND_REQUIRED_TEXT,
	KIND_LIST,
	KIND_COUNT,
	KIND_FLAG,
	KIND_ENV
};

#define FIELD(name) #name, offsetof(struct language, name)

static const struct field {
	const char *name;
	size_t offset;
	enum kind kind;
	int64_t max;
} fields[] = {
	{ FIELD(name), KIND_TEXT },
	{ FIELD(family), KIND_TEXT },
	{ FIELD(aliases), KIND_LIST },
	{ FIELD(image), KIND_REQUIRED_TEXT },
	{ FIELD(filename), KIND_REQUIRED_TEXT },
	{ FIELD(extensions), KIND_LIST },
	{ FIELD(header_extensions), KIND_LIST },
	{ FIELD(compile_command), KIND_TEXT },
	{ FIELD(run_command), KIND_REQUIRED_TEXT },
	{ FIELD(health_check_command), KIND_TEXT },
	{ FIELD(proof_code), KIND_TEXT },
	{ FIELD(env), KIND_ENV },
	{ "requires", offsetof(struct language, host_program), KIND_TEXT },
	{ FIELD(timeout_ms), KIND_COUNT, MAX_MS },
	{ FIELD(memory_mb), KIND_COUNT, MAX_MB },
	{ FIELD(max_timeout_ms), KIND_COUNT, MAX_MS },
	{ FIELD(max_memory_mb), KIND_COUNT, MAX_MB },
	{ FIELD(compile_timeout_ms), KIND_COUNT, MAX_MS },
	{ FIELD(compile_memory_mb), KIND_COUNT, MAX_MB },
	{ FIELD(stack_mb), KIND_COUNT, MAX_MB },
	{ FIELD(tmpfs_mb), KIND_COUNT, MAX_MB },
	{ FIELD(keep_tmp), KIND_FLAG },
	{ FIELD(finds_entry), KIND_FLAG },
	{ FIELD(fixed_buffering), KIND_FLAG },
	{ FIELD(exact_sources), KIND_FLAG },
	{ FIELD(out_of_memory_messages), KIND_LIST },
	{ FIELD(waiting_runtime_mb), KIND_COUNT, MAX_MB },
	{ FIELD(files_read_at_start), KIND_LIST },
};

static bool made_of(const char *text, const char *bytes)
{
	return *text && !text[strspn(text, bytes)];
}

static int read_field(const struct field *field, const cJSON *value, void *out, struct error *err)
{
	if (field->kind == KIND_ENV)
		return field_environment(value, field->name, MAX_LIST, out, err);
	if (field->kind == KIND_LIST)
		return field_list(value, field->name, MAX_LIST, out, err);
	if (field->kind == KIND_FLAG)
		return field_flag(value, field->name, out, err);
	if (field->kind == KIND_COUNT) {
		int r = field_count(value, field->name, out, err);
		if (r == 0 && *(int64_t *)out > field->max)
			return error_set(err, EINVAL, "%s must be at most %" PRId64, field->name,
					 field->max);
		return r;
	}
	const char *text = "";
	int r = field_text(value, field->name, &text, err);
	*(char **)out = slice_dup(slice_trim(slice_of(text)));
	if (r == 0 && field->kind == KIND_REQUIRED_TEXT && !**(char **)out)
		return error_set(err, EINVAL, "%s is required", field->name);
	return r;
}

static int check_extensions(const struct strv *extensions, const char *name, struct error *err)
{
	for (size_t i = 0; i < extensions->count; i++)
		if (extensions->items[i][0] != '.' || !extensions->items[i][1])
			return error_set(err, EINVAL, "%s[%zu] must be such as \".c\"", name, i);
	return 0;
}

static int check_entry(struct language *language, struct error *err)
{
	if (!made_of(language->image, ALPHANUMERIC "._-/:@"))
		return error_set(err, EINVAL, "image is not the name of an image");
	auto_buf struct buf filename = { 0 };
	if (relative_path_clean(slice_of(language->filename), &filename, err) < 0)
		return error_wrap(err, EINVAL, "filename");
	free(language->filename);
	language->filename = buf_take(&filename);
	if (strv_contains(&language->out_of_memory_messages, ""))
		return error_set(err, EINVAL,
				 "out_of_memory_messages must not hold an empty string");
	int r = check_extensions(&language->extensions, "extensions", err);
	return r < 0 ? r : check_extensions(&language->header_extensions, "header_extensions", err);
}

static void fill_defaults(struct language *language, const struct settings *settings)
{
	if (!*language->name) {
		free(language->name);
		language->name = xstrdup(language->id);
	}
	if (!*language->family) {
		free(language->family);
		language->family = xstrdup(language->name);
	}
	const char *extension = strrchr(language->filename, '.');
	if (!language->extensions.count && extension)
		strv_add(&language->extensions, extension);
	if (!language->compile_memory_mb)
		language->compile_memory_mb = MAX(language->memory_mb, DEFAULT_COMPILE_MB);
	language->max_timeout_ms = MAX(language->max_timeout_ms, language->timeout_ms);
	language->max_memory_mb = MAX(language->max_memory_mb, language->memory_mb);
	language->tmpfs_mb = MAX(language->tmpfs_mb, settings->docker_tmpfs_size_mb);
}

static void warn_of_unknown(const cJSON *entry)
{
	for (const cJSON *member = entry->child; member; member = member->next) {
		size_t i = 0;
		while (i < ARRAY_SIZE(fields) && strcmp(fields[i].name, member->string) != 0)
			i++;
		if (i == ARRAY_SIZE(fields))
			log_warn("language %s: %s is not a field, and is ignored", entry->string,
				 member->string);
	}
}

static int read_entry(const cJSON *entry, const struct settings *settings,
		      struct language *language, struct error *err)
{
	*language = (struct language){
		.id = xstrdup(entry->string),
		.timeout_ms = settings->docker_timeout_ms,
		.memory_mb = settings->docker_memory_limit / (int64_t)MIB,
		.compile_timeout_ms = DEFAULT_COMPILE_MS,
		.stack_mb = DEFAULT_STACK_MB,
	};
	if (!made_of(language->id, ID_BYTES) || strlen(language->id) >= LANGUAGE_ID_SIZE)
		return error_set(err, EINVAL, "an id is 1 to %d of a-z, 0-9 and _+#.-",
				 LANGUAGE_ID_SIZE - 1);
	int r = field_object(entry, "the entry", MAX_LIST, err);
	for (size_t i = 0; i < ARRAY_SIZE(fields) && r == 0; i++)
		r = read_field(&fields[i], json_get(entry, fields[i].name),
			       (char *)language + fields[i].offset, err);
	if (r == 0)
		r = check_entry(language, err);
	if (r != 0)
		return r;
	warn_of_unknown(entry);
	fill_defaults(language, settings);
	/* The first release had no keep_tmp, and kept /tmp for a run command that named it. */
	if (!json_get(entry, "keep_tmp"))
		language->keep_tmp = strstr(language->run_command, "/tmp");
	return 0;
}

static int check_aliases(const struct languages *languages, struct error *err)
{
	for (size_t i = 0; i < languages->count; i++) {
		const struct language *language = &languages->items[i];
		for (size_t a = 0; a < language->aliases.count; a++) {
			struct slice alias = slice_of(language->aliases.items[a]);
			const struct language *owner = languages_find(languages, alias);
			if (owner && owner != language)
				return error_set(
					err, EINVAL,
					"entry \"%s\": aliases[%zu], \"%s\", already names %s",
					language->id, a, utf8_excerpt(alias).text, owner->id);
		}
	}
	return 0;
}

int languages_parse(struct slice text, const struct settings *settings, struct languages *out,
		    struct error *err)
{
	auto_json cJSON *json = NULL;
	int r = json_parse(text, &json, err);
	if (r == 0)
		r = field_object(json, "the list of languages", LANGUAGES_MAX, err);
	if (r < 0)
		return r;
	if (!json->child)
		return error_set(err, EINVAL, "there is no language in it");

	auto_languages struct languages languages = {
		xcalloc((size_t)cJSON_GetArraySize(json), sizeof(struct language)), 0
	};
	for (const cJSON *entry = json->child; entry; entry = entry->next) {
		r = read_entry(entry, settings, &languages.items[languages.count++], err);
		if (r < 0)
			return error_wrap(err, r, "entry \"%s\"",
					  utf8_excerpt(slice_of(entry->string)).text);
	}
	r = check_aliases(&languages, err);
	if (r < 0)
		return r;
	buf_add_slice(&languages.source, text);
	*out = languages;
	languages = (struct languages){ 0 };
	return 0;
}

int languages_load(const struct settings *settings, struct languages *out, struct error *err)
{
	auto_buf struct buf text = { 0 };
	int r = io_read_file(settings->languages_config, LANGUAGES_MAX_BYTES, &text, err);
	if (r < 0)
		return error_wrap(err, r, "LANGUAGES_CONFIG");
	r = languages_parse(buf_slice(&text), settings, out, err);
	return r < 0 ? error_wrap(err, r, "%s", settings->languages_config) : 0;
}

void languages_free(struct languages *languages)
{
	for (size_t i = 0; i < languages->count; i++) {
		free(languages->items[i].id);
		for (size_t f = 0; f < ARRAY_SIZE(fields); f++) {
			void *field = (char *)&languages->items[i] + fields[f].offset;
			if (fields[f].kind == KIND_LIST || fields[f].kind == KIND_ENV)
				strv_free(field);
			else if (fields[f].kind == KIND_TEXT ||
				 fields[f].kind == KIND_REQUIRED_TEXT)
				free(*(char **)field);
		}
	}
	free(languages->items);
	buf_free(&languages->source);
	*languages = (struct languages){ 0 };
}

const struct language *languages_find(const struct languages *languages, struct slice name)
{
	for (size_t i = 0; i < languages->count; i++)
		if (slice_is_nocase(name, languages->items[i].id))
			return &languages->items[i];
	for (size_t i = 0; i < languages->count; i++)
		for (size_t a = 0; a < languages->items[i].aliases.count; a++)
			if (slice_is_nocase(name, languages->items[i].aliases.items[a]))
				return &languages->items[i];
	return NULL;
}

int languages_require(const struct languages *languages, struct slice name,
		      const struct language **out, struct error *err)
{
	const struct language *language = languages_find(languages, slice_trim(name));
	if (language) {
		*out = language;
		return 0;
	}
	auto_buf struct buf known = { 0 };
	for (size_t i = 0; i < languages->count; i++)
		buf_printf(&known, "%s%s", i ? ", " : "", languages->items[i].id);
	return error_set(err, ENOENT, "language \"%s\" is unknown; the known ones are %s",
			 utf8_excerpt(name).text, buf_text(&known));
}
