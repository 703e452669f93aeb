#include "package/language.h"

#include <string.h>
#include <strings.h>

#include "base/alloc.h"
#include "package/content.h"

#define HEAD_BYTES (64 * KIB)

/* The format's table, and after it the endings of languages that only cee ships. */
static const struct {
	const char *code;
	const char *endings;
} languages[] = {
	{ "ada", ".adb .ads " },
	{ "algol68", ".a68 " },
	{ "apl", ".apl " },
	{ "bash", ".sh " },
	{ "c", ".c " },
	{ "cobol", ".cob " },
	{ "cpp", ".cc .cpp .cxx .c++ .C " },
	{ "crystal", ".cr " },
	{ "csharp", ".cs " },
	{ "d", ".d " },
	{ "dart", ".dart " },
	{ "elixir", ".ex .exs " },
	{ "erlang", ".erl " },
	{ "forth", ".fth .4th .forth .frt " },
	{ "fortran", ".f90 " },
	{ "fsharp", ".fs " },
	{ "gerbil", ".ss " },
	{ "go", ".go " },
	{ "haskell", ".hs " },
	{ "java", ".java " },
	{ "javascript", ".js .mjs " },
	{ "julia", ".jl " },
	{ "kotlin", ".kt " },
	{ "lisp", ".lisp .cl " },
	{ "lua", ".lua " },
	{ "modula2", ".mod .def " },
	{ "nim", ".nim " },
	{ "objectivec", ".m " },
	{ "ocaml", ".ml " },
	{ "odin", ".odin " },
	{ "pascal", ".pas " },
	{ "perl", ".pm " },
	{ "php", ".php " },
	{ "prolog", ".pl " },
	{ "python2", ".py2 " },
	{ "python3", ".py .py3 " },
	{ "racket", ".rkt " },
	{ "ruby", ".rb " },
	{ "rust", ".rs " },
	{ "scala", ".scala " },
	{ "simula", ".sim " },
	{ "smalltalk", ".st " },
	{ "snobol", ".sno " },
	{ "swift", ".swift " },
	{ "typescript", ".ts " },
	{ "visualbasic", ".vb " },
	{ "zig", ".zig " },
	{ "clojure", ".clj " },
	{ "r", ".r " },
};

const char *language_of_path(const char *path)
{
	const char *ending = strrchr(path, '.');
	if (!ending || strpbrk(ending, "/ ") || strcmp(path, "go.mod") == 0)
		return NULL;
	auto_free char *word = xasprintf("%s ", ending);
	/* The exact letters first, since .c and .C are two languages. */
	for (size_t i = 0; i < ARRAY_SIZE(languages); i++)
		if (strstr(languages[i].endings, word))
			return languages[i].code;
	for (size_t i = 0; i < ARRAY_SIZE(languages); i++)
		if (strcasestr(languages[i].endings, word))
			return languages[i].code;
	return NULL;
}

/* Python 2 and 3 share an ending, as Perl and Prolog do. */
static bool is_source(const char *language, const char *path)
{
	const char *code = language_of_path(path);
	if (!code)
		return false;
	if (slice_starts_with(slice_of(language), "python"))
		return slice_starts_with(slice_of(code), "python");
	return strcmp(code, language) == 0 ||
	       (strcmp(language, "perl") == 0 && strcmp(code, "prolog") == 0);
}

const char *language_default_entry(const char *language, const struct package_files *files)
{
	static const char *const names[] = { "__main__.", "main." };
	for (size_t name = 0; name < ARRAY_SIZE(names); name++) {
		for (size_t i = 0; i < files->paths.count; i++) {
			const char *path = files->paths.items[i];
			if (strncasecmp(path, names[name], strlen(names[name])) == 0 &&
			    is_source(language, path))
				return path;
		}
	}
	return NULL;
}

static int read_head(const struct tree *tree, const struct node *file, struct buf *out,
		     struct error *err)
{
	CLEANUP(content_close) struct content_reader reader;
	ssize_t len = content_open(&reader, tree, file, err);
	if (len == 0)
		len = content_read(&reader, buf_reserve(out, HEAD_BYTES), HEAD_BYTES, err);
	if (len > 0)
		buf_commit(out, (size_t)len);
	return len < 0 ? (int)len : 0;
}

/* Only a first line tells Python 2 from 3, and Perl from Prolog. */
static const char *by_first_line(const char *code, struct slice head)
{
	struct slice line = { 0 };
	slice_split(&head, '\n', &line);
	if (!slice_starts_with(line, "#!"))
		return code;
	auto_free char *text = slice_dup(line);
	if (strcmp(code, "python3") == 0 && strstr(text, "python2"))
		return "python2";
	return strcmp(code, "prolog") == 0 && strstr(text, "perl") ? "perl" : code;
}

static int detect_language(const struct tree *tree, struct package_program *program,
			   struct error *err)
{
	const char *found = NULL;
	for (size_t i = 0; i < program->files.paths.count; i++) {
		const char *path = program->files.paths.items[i], *code = language_of_path(path);
		if (!code)
			continue;
		auto_buf struct buf head = { 0 };
		int rc = read_head(tree, program->files.nodes[i], &head, err);
		if (rc < 0)
			return rc;
		const char *stated = by_first_line(code, buf_slice(&head));
		if (!found || stated != code)
			found = stated;
		else if (!is_source(found, path))
			return 0;
	}
	program->language = found ? xstrdup(found) : NULL;
	return 0;
}

/* Of several sources with no default entry: the first that has the word, else the first of all. */
static int guess_entry(const struct tree *tree, const struct package_program *program,
		       const char **entry, struct error *err)
{
	for (size_t i = 0; i < program->files.paths.count; i++) {
		const char *path = program->files.paths.items[i];
		if (!is_source(program->language, path))
			continue;
		auto_buf struct buf head = { 0 };
		int rc = read_head(tree, program->files.nodes[i], &head, err);
		bool has_main = strstr(buf_text(&head), " main(") ||
				strstr(buf_text(&head), " main (") ||
				strstr(buf_text(&head), "__main__");
		if (has_main || !*entry)
			*entry = path;
		if (rc < 0 || has_main)
			return rc;
	}
	return 0;
}

int language_detect(const struct tree *tree, struct package_program *program, struct error *err)
{
	int rc = program->language ? 0 : detect_language(tree, program, err);
	if (rc < 0 || !program->language || program->entry)
		return rc;
	const char *entry = language_default_entry(program->language, &program->files);
	if (program->files.paths.count == 1)
		entry = program->files.paths.items[0];
	if (!entry)
		rc = guess_entry(tree, program, &entry, err);
	program->entry = entry ? xstrdup(entry) : NULL;
	return rc;
}
