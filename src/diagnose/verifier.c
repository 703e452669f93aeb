#include "diagnose/verifier.h"

#include "base/alloc.h"

#define MAX_LINE_BYTES 240

const struct launcher_language *verify_language_status(const struct verifier *verifier,
						       const struct language *language)
{
	return &verifier->status.languages[language - verifier->languages->items];
}

char *verify_first_line(struct slice text)
{
	struct slice rest = slice_trim(text);
	struct slice line = { 0 };
	slice_split(&rest, '\n', &line);
	line = slice_trim(slice_at(line, 0, MAX_LINE_BYTES));
	struct buf shown = { 0 };
	for (size_t i = 0; i < line.len; i++)
		buf_add_byte(
			&shown,
			(char)(line.data[i] >= ' ' && line.data[i] <= '~' ? line.data[i] : '?'));
	return buf_take(&shown);
}

/* The last line of a runtime's error names the cause; the first is often only a heading. */
static struct slice last_line(struct slice text)
{
	struct slice line = { 0 };
	for (struct slice rest = slice_trim(text); slice_split(&rest, '\n', &line);)
		if (!rest.len)
			break;
	return line;
}

char *verify_explain_failure(const struct run_result *run, const char *cause)
{
	if (cause)
		return verify_first_line(slice_of(cause));
	if (run->timeout || run->oom)
		return xstrdup(run->timeout ? "it ran out of time" : "it ran out of memory");
	const struct buf *output = run->stderr_bytes.len ? &run->stderr_bytes : &run->stdout_bytes;
	auto_free char *line = verify_first_line(last_line(buf_slice(output)));
	return xasprintf("exit code %d%s%s", run->exit_code, *line ? ": " : "", line);
}

char *verify_command(const struct executor *executor, const char *line, struct job_result *result)
{
	struct error err = { 0 };
	if (execute_command(executor, line, result, &err) != ATTEMPT_HAS_RESULT)
		return verify_explain_failure(&result->run, err.message);
	if (result->run.verdict != VERDICT_OK)
		return verify_explain_failure(&result->run, result->cause);
	return NULL;
}
