#include "api/jobe/run_spec.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/field.h"
#include "base/utf8.h"
#include "job/program/java_source.h"
#include "store/blobs/names.h"

#define MAX_CPU_SECONDS 120
#define MIN_LISTED_ID_BYTES 8
/* Jobe's MB. */
#define MB_BYTES (1000 * KIB)
/* Beyond any limit that cee grants, and small enough to multiply. */
#define MAX_NUMBER 1e9
/* Each thread takes this much of the address space, which `memorylimit` bounds. */
#define STACK_MB 16
/*
 * Jobe has a shell read its parameters. This makes the sandbox's shell join a step's arguments with
 * spaces and read them.
 */
#define SHELL_READS_ARGUMENTS "eval \"$@\""

/* Where a parameter may stand: the request's own, and then the defaults in their order. */
struct parameters {
	const cJSON *asked, *of_language, *common;
};

void jobe_file_list_free(struct jobe_file_list *files)
{
	strv_free(&files->ids);
	strv_free(&files->names);
}

static bool is_made_of(struct slice text, const char *punctuation)
{
	for (size_t i = 0; i < text.len; i++)
		if (!isalnum((unsigned char)text.data[i]) &&
		    !slice_contains(slice_of(punctuation), text.data[i]))
			return false;
	return text.len;
}

bool jobe_is_file_id(struct slice text)
{
	return is_made_of(text, "") && text.len <= BLOB_NAME_MAX_BYTES;
}

int jobe_find_run_spec(const cJSON *body, const cJSON **out, struct error *err)
{
	static const char *const required[] = { "sourcecode", "language_id" };
	*out = json_get(body, "run_spec");
	if (!cJSON_IsObject(*out))
		return error_set(err, EINVAL, "No run_spec attribute found in post data");
	for (size_t i = 0; i < ARRAY_SIZE(required); i++) {
		const cJSON *value = json_get(*out, required[i]);
		if (!value)
			return error_set(err, EINVAL,
					 "run_spec is missing the required attribute '%s'",
					 required[i]);
		if (!cJSON_IsString(value))
			return field_wrong_type(value, required[i], "a string", err);
	}
	return 0;
}

const struct id_row *jobe_find_language(const struct id_table *table, struct slice id)
{
	for (size_t i = 0; i < table->count; i++)
		if (slice_is_nocase(id, json_get_text(table->rows[i].json, "id", "")))
			return &table->rows[i];
	return NULL;
}

/* PHP's clients send a number where text happens to look like one. */
static int add_scalar(struct buf *out, const cJSON *value, const char *name, struct error *err)
{
	if (cJSON_IsNumber(value))
		json_print(out, value);
	else if (cJSON_IsString(value))
		json_unpack_text(out, value->valuestring);
	else if (value && !cJSON_IsNull(value))
		return field_wrong_type(value, name, "a string", err);
	return 0;
}

static const cJSON *default_of(const struct parameters *parameters, const char *name)
{
	const cJSON *value = json_get(parameters->of_language, name);
	return value ? value : json_get(parameters->common, name);
}

/* A value that is no number above 0 means the default. */
static double number(const struct parameters *parameters, const char *name)
{
	double value = 0;
	if (json_to_number(json_get(parameters->asked, name), &value) < 0 || !(value > 0))
		json_to_number(default_of(parameters, name), &value);
	return MIN(value, MAX_NUMBER);
}

/* Whether the request asks for no limit. It then gets the operator's ceiling. */
static bool lifts(const struct parameters *parameters, const char *name)
{
	double value;
	return json_to_number(json_get(parameters->asked, name), &value) == 0 && value <= 0;
}

static int64_t amount(const struct parameters *parameters, const char *name, size_t unit)
{
	return (int64_t)ceil(number(parameters, name) * (double)unit);
}

static int read_limits(const struct parameters *parameters, const cJSON *row, struct job_spec *spec,
		       struct error *err)
{
	if (number(parameters, "cputime") > MAX_CPU_SECONDS)
		return error_set(err, EINVAL,
				 "cputime exceeds maximum allowed on this Jobe server (%d secs)",
				 MAX_CPU_SECONDS);
	const struct parameters least = { .of_language = json_get(row, "at_least") };
	int64_t memory_bytes = MAX(amount(parameters, "memorylimit", MB_BYTES),
				   amount(&least, "memorylimit", MB_BYTES));
	struct limits *limits = &spec->limits;
	limits->cpu_ms = amount(parameters, "cputime", 1000);
	limits->wall_ms = 2 * limits->cpu_ms;
	limits->memory_mb = lifts(parameters, "memorylimit") ? (int64_t)MAX_NUMBER
							     : howmany(memory_bytes, (int64_t)MIB);
	/* Some runtimes reserve far more address space than they use. */
	limits->address_space_mb =
		json_get_bool(row, "limits_address_space") ? limits->memory_mb : 0;
	limits->stack_mb = STACK_MB;
	limits->processes = MAX(amount(parameters, "numprocs", 1), amount(&least, "numprocs", 1));
	limits->file_bytes =
		lifts(parameters, "disklimit") ? 0 : amount(parameters, "disklimit", MB_BYTES);
	spec->steps.kept_stream_bytes = amount(parameters, "streamsize", MB_BYTES);
	return 0;
}

static int add_words(struct buf *line, const cJSON *words, const char *name, struct error *err)
{
	if (!cJSON_IsArray(words))
		return add_scalar(line, words, name, err);
	int r = 0;
	for (const cJSON *word = words->child; word && r == 0; word = word->next) {
		r = add_scalar(line, word, name, err);
		buf_add_byte(line, ' ');
	}
	return r;
}

/* A command in the table is a list of pieces of a shell line. "@NAME" stands for a parameter. */
static int read_command(const struct parameters *parameters, const cJSON *pieces, char **command,
			struct strv *args, struct error *err)
{
	auto_buf struct buf line = { 0 };
	const cJSON *piece;
	cJSON_ArrayForEach(piece, pieces) {
		const char *text = cJSON_IsString(piece) ? piece->valuestring : "";
		const cJSON *words = piece;
		if (*text == '@') {
			words = json_get(parameters->asked, ++text);
			words = words ? words : default_of(parameters, text);
		}
		int r = add_words(&line, words, text, err);
		if (r < 0)
			return r;
		if (line.len > SPEC_MAX_TOOL_ARGS_BYTES)
			return error_set(err, E2BIG,
					 "the parameters make a command of more than %zu bytes",
					 SPEC_MAX_TOOL_ARGS_BYTES);
		if (strlen(buf_text(&line)) != line.len)
			return error_set(err, EINVAL, "%s holds a NUL", text);
		buf_add_byte(&line, ' ');
	}
	/* An empty command keeps the language's own compiler from running. */
	*command = xstrdup(line.len ? SHELL_READS_ARGUMENTS : "");
	if (line.len)
		strv_push(args, buf_take(&line));
	return 0;
}

static bool is_legal_source_name(const char *name)
{
	for (const char *at = name; *at; at++)
		if (iscntrl((unsigned char)*at))
			return false;
	return *name != '.' && *name != '-' && utf8_valid(slice_of(name)) &&
	       !strpbrk(name, "<>:\"/\\|?*#[]@!$&'()+,;={}^~`") &&
	       strlen(name) <= SPEC_MAX_NAME_BYTES - strlen(".exe");
}

static int read_source(const cJSON *run_spec, const cJSON *row, struct job_spec *spec,
		       struct error *err)
{
	auto_buf struct buf source = { 0 };
	json_unpack_text(&source, json_get_text(run_spec, "sourcecode", ""));
	const char *name = json_get_text(run_spec, "sourcefilename", "");
	/* Old clients send this for a Java source that they have not named. */
	bool is_named = *name && strcmp(name, "prog.java") != 0;
	struct slice class_name = { 0 };
	if (!is_named && json_get_bool(row, "named_after_public_class"))
		class_name = java_public_class(buf_slice(&source));
	spec->entry = class_name.len
			      ? xasprintf("%.*s.java", SLICE_ARGS(class_name))
			      : xstrdup(is_named ? name : json_get_text(row, "source", "prog"));
	if (is_named && !is_legal_source_name(name))
		return error_set(err, EINVAL, "The sourcefilename for the run_spec is illegal");
	spec_add_file(&spec->files, spec->entry, spec_add_content(spec, buf_slice(&source)));
	return 0;
}

static bool is_file_name(struct slice name)
{
	return is_made_of(name, "-_.") && name.len <= SPEC_MAX_NAME_BYTES && !slice_is(name, ".") &&
	       !slice_is(name, "..");
}

static int read_file_list(const cJSON *list, struct jobe_file_list *out, struct error *err)
{
	int r = field_array(list, "file_list", SPEC_MAX_FILES, err);
	for (const cJSON *item = list ? list->child : NULL; item && r == 0; item = item->next) {
		struct slice id = slice_of(cJSON_GetStringValue(cJSON_GetArrayItem(item, 0)));
		struct slice name = slice_of(cJSON_GetStringValue(cJSON_GetArrayItem(item, 1)));
		if (!cJSON_IsArray(item) || cJSON_GetArraySize(item) > 3 || !jobe_is_file_id(id) ||
		    id.len < MIN_LISTED_ID_BYTES || !is_file_name(name)) {
			auto_buf struct buf text = { 0 };
			json_print(&text, item);
			return error_set(err, EINVAL, "Invalid file specifier: %s",
					 utf8_excerpt(buf_slice(&text)).text);
		}
		strv_add_slice(&out->ids, id);
		strv_add_slice(&out->names, name);
	}
	return r;
}

int jobe_read_run_spec(const cJSON *run_spec, const struct id_table *table,
		       const struct id_row *row, const struct language *language,
		       struct job_spec *spec, struct jobe_file_list *files, struct error *err)
{
	const struct parameters parameters = { json_get(run_spec, "parameters"),
					       json_get(row->json, "parameters"),
					       json_get(table->json, "parameters") };
	spec->language = xstrdup(language->id);
	spec->fully_buffered = true;
	spec->steps.exact_sources = true;
	spec->steps.compile_stderr_fails = true;
	auto_buf struct buf input = { 0 };
	int r = read_source(run_spec, row->json, spec, err);
	if (r == 0)
		r = read_file_list(json_get(run_spec, "file_list"), files, err);
	if (r == 0)
		r = add_scalar(&input, json_get(run_spec, "input"), "input", err);
	spec->input = spec_add_content(spec, buf_slice(&input));
	if (r == 0)
		r = read_limits(&parameters, row->json, spec, err);
	if (r == 0)
		r = read_command(&parameters, json_get(row->json, "compile"),
				 &spec->compile_command, &spec->compile_args, err);
	return r < 0 ? r
		     : read_command(&parameters, json_get(row->json, "run"), &spec->run_command,
				    &spec->args, err);
}

/* NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth. */
bool jobe_remove_key(cJSON *json)
{
	bool removed = false;
	for (cJSON *item = json->child, *next; item; item = next) {
		next = item->next;
		bool is_key = slice_is_nocase(slice_of(item->string), "jobeapikey");
		removed |= is_key || jobe_remove_key(item);
		if (is_key)
			cJSON_Delete(cJSON_DetachItemViaPointer(json, item));
	}
	return removed;
}
