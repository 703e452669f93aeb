#include "client/run_language_choice.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/alloc.h"
#include "client/console.h"

/* Each of these had one language in the first release, so scripts rely on it to mean that. */
static const char *const settled_extensions[] = {
	".bash", ".c",	 ".cc",	 ".cjs", ".clj", ".cljc", ".cpp", ".cxx", ".dart",
	".erl",	 ".ex",	 ".exs", ".go",	 ".hs",	 ".java", ".jl",  ".js",  ".lua",
	".mjs",	 ".php", ".pl",	 ".py",	 ".r",	 ".rb",	  ".rs",  ".sh",  ".ts",
};

static bool is_settled(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(settled_extensions); i++)
		if (strcasecmp(run_language_extension(path), settled_extensions[i]) == 0)
			return true;
	return false;
}

static const char *id_of(const cJSON *language)
{
	return json_get_text(language, "id", "");
}

/* The first available language of each family, else its first. */
static struct run_languages one_of_each_family(const struct run_languages *candidates,
					       const char *path)
{
	struct run_languages found = { 0 };
	for (size_t i = 0; i < candidates->count; i++) {
		const cJSON *language = candidates->items[i];
		if (!run_language_has_source(language, path))
			continue;
		size_t at = 0;
		while (at < found.count && !run_language_same_family(found.items[at], language))
			at++;
		if (at == found.count)
			found.items[found.count++] = language;
		else if (!json_get_bool(found.items[at], "available") &&
			 json_get_bool(language, "available"))
			found.items[at] = language;
	}
	return found;
}

static struct run_languages available_among(const struct run_languages *languages)
{
	struct run_languages found = { 0 };
	for (size_t i = 0; i < languages->count; i++)
		if (json_get_bool(languages->items[i], "available"))
			found.items[found.count++] = languages->items[i];
	return found;
}

/* An answer is a number or an id, and an empty one means the first. NULL at the end of input. */
static const cJSON *ask(const struct run_languages *choices, const char *path)
{
	console_note("%s may be in several languages; --language says which", path);
	for (size_t i = 0; i < choices->count; i++)
		console_note("  %zu  %s", i + 1, id_of(choices->items[i]));
	auto_free char *line = NULL;
	size_t size = 0;
	for (;;) {
		fputs("Which one? [1] ", stderr);
		if (getline(&line, &size, stdin) < 0)
			return NULL;
		struct slice answer = slice_trim(slice_of(line));
		for (size_t i = 0; i < choices->count; i++) {
			auto_free char *number = xasprintf("%zu", i + 1);
			if (!answer.len || slice_is_nocase(answer, number) ||
			    slice_is_nocase(answer, id_of(choices->items[i])))
				return choices->items[i];
		}
	}
}

static int refuse(const struct run_languages *choices, const char *path, struct error *err)
{
	auto_strv struct strv options = { 0 };
	for (size_t i = 0; i < choices->count; i++)
		strv_push(&options, xasprintf("--language %s", id_of(choices->items[i])));
	auto_free char *list = strv_join(&options, " or ");
	return error_set(err, EINVAL, "%s may be in several languages; give %s", path, list);
}

int run_language_choose(const struct run_languages *candidates, const char *path, bool may_ask,
			const cJSON **out, struct error *err)
{
	struct run_languages families = one_of_each_family(candidates, path);
	struct run_languages available = available_among(&families);
	const struct run_languages *choices = available.count ? &available : &families;
	*out = choices->items[0];
	if (families.count < 2)
		return 0;
	if (available.count == 1 && (*out != families.items[0] || !is_settled(path)))
		console_note("%s runs as %s; --language chooses another", path, id_of(*out));
	else if (available.count > 1 && may_ask)
		*out = ask(choices, path);
	else if (!is_settled(path))
		*out = NULL;
	return *out ? 0 : refuse(choices, path, err);
}
