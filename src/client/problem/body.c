#include "client/problem/body.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "client/local_files.h"
#include "client/run_language.h"
#include "package/content.h"
#include "package/language.h"
#include "package/programs.h"

/* What the format calls typical, where a package states nothing. Memory is problemtools' value. */
#define DEFAULT_MEMORY_MB 1024
#define DEFAULT_OUTPUT_MB 8

/* How ONLINE_JUDGE is defined, by the ending of a language's files. It is in `env` for all. */
static const struct {
	const char *file;
	const char *field;
	const char *arguments[2];
} definitions[] = {
	/* Since GCC 14, old C such as a call with no declaration needs -fpermissive. */
	{ "a.c", "compile_args", { "-DONLINE_JUDGE", "-fpermissive" } },
	{ "a.cpp", "compile_args", { "-DONLINE_JUDGE" } },
	{ "a.hs", "compile_args", { "-DONLINE_JUDGE" } },
	{ "a.rs", "compile_args", { "--cfg=ONLINE_JUDGE" } },
	{ "a.java", "interpreter_args", { "-DONLINE_JUDGE=true" } },
};

static const cJSON *language_of_code(const struct server *server, const char *code)
{
	const cJSON *language = run_language_named(server->languages, code);
	/* Their files end as those of Python 3 and Perl do. */
	if (language || strcmp(code, "python2") == 0 || strcmp(code, "prolog") == 0)
		return language;
	/* And these as Octave's do. */
	if (strcmp(code, "objectivec") == 0)
		return run_language_named(server->languages, "objective-c");
	cJSON_ArrayForEach(language, server->languages) {
		const char *own = language_of_path(json_get_text(language, "filename", ""));
		if (own && strcmp(own, code) == 0)
			return language;
	}
	return NULL;
}

const cJSON *body_language(const struct server *server, const struct package_program *program)
{
	bool has_known_ending = false;
	for (size_t i = 0; i < program->files.paths.count; i++)
		has_known_ending |= language_of_path(program->files.paths.items[i]) != NULL;
	const cJSON *language = NULL;
	if (program->language) {
		language = language_of_code(server, program->language);
	} else if (!has_known_ending) {
		struct run_languages likely =
			run_languages_of_project(server->languages, &program->files.paths);
		language = run_languages_preferred(&likely);
	}
	return json_get_bool(language, "available") ? language : NULL;
}

static int check_limit(const struct server *server, const char *what, double value,
		       const char *ceiling, struct error *err)
{
	int64_t most = server_ceiling(server, ceiling);
	if (most && value > (double)most)
		return error_set(err, ERANGE, "the %s is %g, but the server's %s is %" PRId64, what,
				 value, ceiling, most);
	return 0;
}

int body_check(const struct server *server, const struct package *package, struct error *err)
{
	if (package->validator.files.paths.count && !body_language(server, &package->validator))
		return error_set(err, ENOTSUP,
				 "the output validator needs %s, which no worker of the server has",
				 package->validator.language);
	return check_limit(server, "memory limit in MiB", package->limits.memory_mb,
			   "max_memory_mb", err);
}

static int add_content(cJSON *object, const char *name, const struct package *package,
		       const struct node *file, struct error *err)
{
	if (file->size > BODY_INLINE_BYTES) {
		json_add_text(cJSON_AddObjectToObject(object, name), "blob", file->digest.text);
		return 0;
	}
	auto_buf struct buf bytes = { 0 };
	int rc = content_load(&package->tree, file, BODY_INLINE_BYTES, &bytes, err);
	local_add_content(object, name, buf_slice(&bytes));
	return rc;
}

static int add_files(cJSON *object, const char *name, const struct package *package,
		     const struct package_files *files, struct error *err)
{
	cJSON *map = files->paths.count ? cJSON_AddObjectToObject(object, name) : NULL;
	int rc = 0;
	for (size_t i = 0; rc == 0 && i < files->paths.count; i++)
		rc = add_content(map, files->paths.items[i], package, files->nodes[i], err);
	return rc;
}

static cJSON *member(cJSON *object, const char *name)
{
	cJSON *found = json_get(object, name);
	return found ? found : cJSON_AddObjectToObject(object, name);
}

/* A lone source with an ending that the server does not know, such as .C, goes in as `code`. */
static void name_entry(cJSON *object, const cJSON *language, const struct package_program *program)
{
	cJSON *files = json_get(object, "files");
	json_add_text(object, "language", json_get_text(language, "id", ""));
	if (program->files.paths.count == 1 &&
	    !run_language_knows_extension(language, files->child->string)) {
		cJSON_AddItemToObject(object, "code", cJSON_DetachItemFromArray(files, 0));
		cJSON_DeleteItemFromObjectCaseSensitive(object, "files");
	} else if (program->entry && json_get(files, program->entry)) {
		json_add_text(object, "entry", program->entry);
	}
}

/* The stated limit, else the default as far as the server allows it. */
static int64_t limit_of(const struct server *server, double stated, double fallback,
			const char *ceiling)
{
	double most = (double)server_ceiling(server, ceiling);
	return (int64_t)ceil(stated > 0 ? stated : most > 0 ? fmin(fallback, most) : fallback);
}

static int add_checker(cJSON *body, const struct server *server, const struct package *package,
		       struct error *err)
{
	const struct package_program *program = &package->validator;
	const struct package_limits *limits = &package->limits;
	const cJSON *language = body_language(server, program);
	cJSON *checker = cJSON_AddObjectToObject(body, "checker");
	int rc = add_files(checker, "files", package, &program->files, err);
	if (rc < 0)
		return rc;
	if (program->has_build_script || program->has_run_script) {
		json_add_text(checker, "language", json_get_text(language, "id", ""));
		/* Files in a request have no execute bits, and zips often lose them too. */
		json_add_text(checker, "compile_command",
			      program->has_build_script
				      ? "chmod -R +x ./* && ./build && chmod +x run"
				      : "chmod -R +x ./*");
		json_add_text(checker, "run_command", "exec ./run \"$@\"");
	} else {
		name_entry(checker, language, program);
	}
	cJSON_AddBoolToObject(checker, "interactive", package->is_interactive);
	if (limits->validation_seconds > 0) {
		double cpu_ms = ceil(limits->validation_seconds * 1000);
		json_add_int(checker, "cpu_time_ms", (int64_t)cpu_ms);
		/* The server's default could pass the ceiling, and warn with every job. */
		json_add_int(checker, "timeout_ms",
			     limit_of(server, 0, 3 * cpu_ms + 1000, "max_timeout_ms"));
	}
	if (limits->validation_memory_mb > 0)
		json_add_int(checker, "memory_mb", (int64_t)ceil(limits->validation_memory_mb));
	return 0;
}

static void add_limits(cJSON *body, const struct server *server, const struct package *package,
		       double time_limit_seconds)
{
	const struct package_limits *limits = &package->limits;
	int64_t memory_mb = limit_of(server, limits->memory_mb, DEFAULT_MEMORY_MB, "max_memory_mb");
	if (time_limit_seconds > 0)
		json_add_int(body, "cpu_time_ms",
			     (int64_t)fmax(round(time_limit_seconds * 1000), 1));
	json_add_int(body, "memory_mb", memory_mb);
	/* Contest judges let the stack fill the memory. */
	json_add_int(body, "stack_mb", memory_mb);
	/* Where no limit is stated, it must not fail a correct output. */
	double output_bytes = DEFAULT_OUTPUT_MB * (double)MIB;
	for (size_t i = 0; i < package->test_count; i++)
		output_bytes = fmax(output_bytes, 2 * (double)package->tests[i].answer->size);
	json_add_int(
		body, "output_limit_bytes",
		(int64_t)(limits->output_mb > 0 ? limits->output_mb * (double)MIB : output_bytes));
}

static bool same_words(const struct strv *a, const struct strv *b)
{
	for (size_t i = 0; a->count == b->count && i < a->count; i++)
		if (strcmp(a->items[i], b->items[i]) != 0)
			return false;
	return a->count == b->count;
}

static int add_tests(cJSON *body, const struct package *package, struct error *err)
{
	/* A body may hold only so many values, so the last test's arguments stand for all alike. */
	const struct strv *usual = &package->tests[package->test_count - 1].validator_args;
	if (usual->count)
		json_add_strings(body, "checker_args", usual);
	cJSON *tests = cJSON_AddArrayToObject(body, "tests");
	for (size_t i = 0; i < package->test_count; i++) {
		const struct package_test *test = &package->tests[i];
		cJSON *object = json_append_object(tests);
		json_add_text(object, "name", test->name);
		if (package->needs_groups && test->group->parent)
			json_add_text(object, "group", test->group->name);
		if (test->group->points != 1)
			cJSON_AddNumberToObject(object, "points", test->group->points);
		if (test->group->failed_points != 0)
			cJSON_AddNumberToObject(object, "failed_points",
						test->group->failed_points);
		if (test->args.count)
			json_add_strings(object, "args", &test->args);
		if (!same_words(&test->validator_args, usual))
			json_add_strings(object, "checker_args", &test->validator_args);
		if (add_content(object, "stdin", package, test->input, err) < 0 ||
		    add_content(object, "expected_stdout", package, test->answer, err) < 0 ||
		    add_files(object, "files", package, &test->files, err) < 0)
			return -EIO;
	}
	return 0;
}

static void add_groups(cJSON *body, const struct package *package, bool runs_every_test)
{
	static const char *const verdicts[] = {
		[GROUP_FIRST_ERROR] = "first_error",
		[GROUP_WORST_ERROR] = "worst_error",
		[GROUP_ALWAYS_ACCEPT] = "always_accept",
	};
	if (!package->needs_groups && package->groups[0]->stop_on_failure && !runs_every_test)
		cJSON_AddTrueToObject(body, "stop_on_failure");
	for (size_t i = 0; package->needs_groups && i < package->group_count; i++) {
		const struct package_group *group = package->groups[i];
		cJSON *object = member(member(body, "groups"), group->name);
		json_add_text(object, "aggregate", group->aggregate);
		json_add_text(object, "verdict", verdicts[group->verdict]);
		cJSON_AddBoolToObject(object, "stop_on_failure",
				      group->stop_on_failure && !runs_every_test);
		cJSON_AddBoolToObject(object, "accept_if_any_accepted",
				      group->accept_if_any_accepted);
		if (group->is_ignored)
			cJSON_AddTrueToObject(object, "ignored");
		if (group->required_groups.count)
			json_add_strings(object, "requires", &group->required_groups);
		if (isfinite(group->max_score))
			cJSON_AddNumberToObject(object,
						group->is_pass_fail ? "points" : "max_score",
						group->max_score);
	}
}

/* What include/ has for the family of a language; or with NULL, for all others. */
static const struct package_include *
include_of(const struct server *server, const struct package *package, const cJSON *language)
{
	const struct package_include *found = NULL;
	for (size_t i = 0; i < package->include_count; i++) {
		const struct package_include *include = &package->includes[i];
		if (strcmp(include->language, "default") == 0)
			found = include;
		else if (run_language_same_family(language_of_code(server, include->language),
						  language))
			return include;
	}
	return found;
}

static void add_arguments(cJSON *body, const cJSON *language)
{
	for (size_t i = 0; i < ARRAY_SIZE(definitions); i++) {
		const char *const *arguments = definitions[i].arguments;
		if (!run_language_knows_extension(language, definitions[i].file))
			continue;
		cJSON_AddItemToObject(member(body, definitions[i].field),
				      json_get_text(language, "id", ""),
				      cJSON_CreateStringArray(arguments, arguments[1] ? 2 : 1));
		return;
	}
}

static int add_by_language(cJSON *body, const struct server *server, const struct package *package,
			   struct error *err)
{
	const struct package_include *fallback = include_of(server, package, NULL);
	int rc = fallback ? add_files(member(body, "files"), "*", package, &fallback->files, err)
			  : 0;
	const cJSON *language;
	cJSON_ArrayForEach(language, server->languages) {
		const char *id = json_get_text(language, "id", "");
		const char *code = language_of_path(json_get_text(language, "filename", ""));
		const struct package_include *include = include_of(server, package, language);
		if (rc == 0 && include != fallback)
			rc = add_files(member(body, "files"), id, package, &include->files, err);
		/* The server's .pl is Perl. */
		code = code && strcmp(code, "prolog") == 0 && strcmp(id, "prolog") != 0 ? "perl"
											: code;
		const char *driver =
			include && code ? language_default_entry(code, &include->files) : NULL;
		if (driver)
			json_add_text(member(body, "entry"), id, driver);
		add_arguments(body, language);
	}
	json_add_text(member(body, "env"), "ONLINE_JUDGE", "1");

	auto_strv struct strv allowed = { 0 };
	for (size_t i = 0; i < package->languages.count; i++) {
		const char *code = package->languages.items[i];
		strv_add(&allowed, json_get_text(language_of_code(server, code), "id", code));
	}
	if (allowed.count)
		json_add_strings(body, "languages", &allowed);
	return rc;
}

int body_store(struct server *server, const struct package *package, const char *name,
	       const struct body_options *options, cJSON **answer, struct error *err)
{
	static const char *const forbidden[] = { "commands", "arguments", "env", "output_files" };
	auto_json cJSON *body = cJSON_CreateObject();
	int rc = check_limit(server, "time limit in ms", options->time_limit_seconds * 1000,
			     "max_timeout_ms", err);
	add_limits(body, server, package, options->time_limit_seconds);
	if (!package->validator.files.paths.count)
		json_add_text(body, "compare", "kattis");
	else if (rc == 0)
		rc = add_checker(body, server, package, err);
	if (rc == 0)
		rc = add_tests(body, package, err);
	if (rc == 0)
		rc = add_by_language(body, server, package, err);
	add_groups(body, package, options->runs_every_test);
	if (options->hidden) {
		json_add_text(body, "return_output", "none");
		cJSON_AddItemToObject(body, "forbid",
				      cJSON_CreateStringArray(forbidden, ARRAY_SIZE(forbidden)));
	}
	return rc < 0 ? rc : server_call_problem(&server->http, "PUT", name, body, answer, err);
}

int body_of_submission(const struct server *server, const struct package *package,
		       const struct package_program *program, const char *problem, cJSON **out,
		       struct error *err)
{
	auto_json cJSON *request = cJSON_CreateObject();
	cJSON *files = cJSON_AddObjectToObject(request, "files");
	size_t room = PROGRAM_MAX_FILE_BYTES;
	for (size_t i = 0; i < program->files.paths.count; i++) {
		auto_buf struct buf bytes = { 0 };
		int rc = content_load_with_constants(package, program->files.nodes[i], room, &bytes,
						     err);
		if (rc < 0)
			return rc;
		room -= bytes.len;
		local_add_content(files, program->files.paths.items[i], buf_slice(&bytes));
	}
	name_entry(request, body_language(server, program), program);
	json_add_text(request, "problem", problem);
	json_add_text(request, "return_output", "none");
	*out = TAKE_PTR(request);
	return 0;
}
