#include "judge/report.h"

#include <expat.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/utf8.h"
#include "job/spec.h"

#if HAVE_DECL_XML_GETCURRENTLINENUMBER64
#define CURRENT_LINE XML_GetCurrentLineNumber64
#else
#define CURRENT_LINE XML_GetCurrentLineNumber
#endif

#define MAX_CASE_SECONDS 1e6

struct reader {
	XML_Parser parser;
	struct report *report;
	/* What the messages of all cases may still take. */
	size_t message_bytes_left;
	int depth;
	/* Of the <testcase> that is open, which is the report's last. Else 0. */
	int case_depth;
	/* The element that is open has no `message`, so its text is the case's. */
	bool takes_text;
	/* The name of the latest <testsuite>, for a case without a class. */
	struct buf suite;
	/* Empty unless a handler has refused the file. */
	struct error refusal;
};

static const char *attribute(const XML_Char **attributes, const char *name)
{
	for (; *attributes; attributes += 2)
		if (strcmp(*attributes, name) == 0)
			return attributes[1];
	return "";
}

static struct slice short_name(const char *name)
{
	return utf8_cut(slice_of(name), SPEC_MAX_NAME_BYTES);
}

static int64_t seconds_to_ns(const char *text)
{
	double seconds = strtod(text, NULL);
	return seconds > 0 ? llround(MIN(seconds, MAX_CASE_SECONDS) * (double)NS_PER_SECOND) : 0;
}

static struct report_case *open_case(const struct reader *reader)
{
	return &reader->report->cases[reader->report->count - 1];
}

static void add_to_message(struct reader *reader, struct slice text)
{
	struct buf *message = &open_case(reader)->message;
	size_t room = MIN(RESULT_MAX_MESSAGE_BYTES - message->len, reader->message_bytes_left);
	struct slice kept = utf8_cut(text, room);
	buf_add_slice(message, kept);
	reader->message_bytes_left -= kept.len;
}

static void begin_case(struct reader *reader, const XML_Char **attributes)
{
	const char *class_name = attribute(attributes, "classname");
	struct report_case *added = report_add_case(reader->report);
	added->name = slice_dup(short_name(attribute(attributes, "name")));
	added->suite = slice_dup(*class_name ? short_name(class_name) : buf_slice(&reader->suite));
	added->wall_ns = seconds_to_ns(attribute(attributes, "time"));
	/* GoogleTest marks a disabled test in this way alone. */
	added->verdict = strcmp(attribute(attributes, "status"), "notrun") == 0 ? VERDICT_SKIPPED
										: VERDICT_OK;
	reader->case_depth = reader->depth;
}

/* Frameworks disagree on which exception is a <failure> and which an <error>, so they are one. */
static void begin_outcome(struct reader *reader, const char *element, const XML_Char **attributes)
{
	struct report_case *current = open_case(reader);
	if (strcmp(element, "failure") == 0 || strcmp(element, "error") == 0)
		current->verdict = VERDICT_WRONG_ANSWER;
	else if (strcmp(element, "skipped") != 0 || current->verdict == VERDICT_WRONG_ANSWER)
		return;
	else
		current->verdict = VERDICT_SKIPPED;
	if (current->message.len)
		add_to_message(reader, SLICE("\n"));
	struct slice message = slice_trim(slice_of(attribute(attributes, "message")));
	add_to_message(reader, message);
	reader->takes_text = !message.len;
}

static void on_start(void *context, const XML_Char *element, const XML_Char **attributes)
{
	struct reader *reader = context;
	bool is_case = !reader->case_depth && strcmp(element, "testcase") == 0;
	if (++reader->depth > REPORT_MAX_DEPTH) {
		error_set(&reader->refusal, E2BIG, "it nests deeper than %d", REPORT_MAX_DEPTH);
	} else if (is_case && reader->report->count == RESULT_MAX_CASES) {
		error_set(&reader->refusal, E2BIG, "there are more than %d cases",
			  RESULT_MAX_CASES);
	} else if (is_case) {
		begin_case(reader, attributes);
	} else if (reader->case_depth && reader->depth == reader->case_depth + 1) {
		begin_outcome(reader, element, attributes);
	} else if (strcmp(element, "testsuite") == 0) {
		buf_truncate(&reader->suite, 0);
		buf_add_slice(&reader->suite, short_name(attribute(attributes, "name")));
	}
	if (*reader->refusal.message)
		XML_StopParser(reader->parser, XML_FALSE);
}

static void on_end(void *context, UNUSED const XML_Char *element)
{
	struct reader *reader = context;
	reader->takes_text = false;
	if (reader->depth-- != reader->case_depth)
		return;
	reader->case_depth = 0;
	struct buf *message = &open_case(reader)->message;
	struct slice trimmed = slice_trim(buf_slice(message));
	if (trimmed.len)
		buf_consume(message, (size_t)(trimmed.data - message->data));
	buf_truncate(message, trimmed.len);
}

static void on_text(void *context, const XML_Char *text, int len)
{
	struct reader *reader = context;
	if (reader->takes_text)
		add_to_message(reader, (struct slice){ text, (size_t)len });
}

/* Only a DOCTYPE can declare an entity. */
static void on_doctype(void *context, UNUSED const XML_Char *name, UNUSED const XML_Char *system,
		       UNUSED const XML_Char *public, UNUSED int has_subset)
{
	struct reader *reader = context;
	error_set(&reader->refusal, EINVAL, "it has a DOCTYPE, which is not allowed");
	XML_StopParser(reader->parser, XML_FALSE);
}

/* Returns why the file cannot be read, or NULL. */
static char *read_file(struct reader *reader, const struct result_file *file)
{
	XML_Parser parser = reader->parser = XML_ParserCreate(NULL);
	if (!parser)
		abort();
	XML_SetUserData(parser, reader);
	XML_SetElementHandler(parser, on_start, on_end);
	XML_SetCharacterDataHandler(parser, on_text);
	XML_SetStartDoctypeDeclHandler(parser, on_doctype);
	char *fault = NULL;
	if (XML_Parse(parser, buf_text(&file->content), (int)file->content.len, XML_TRUE) !=
	    XML_STATUS_OK)
		fault = xasprintf("%s cannot be read, at line %lu: %s", file->path,
				  (unsigned long)CURRENT_LINE(parser),
				  *reader->refusal.message
					  ? reader->refusal.message
					  : XML_ErrorString(XML_GetErrorCode(parser)));
	XML_ParserFree(parser);
	return fault;
}

static int by_path(const void *a, const void *b)
{
	return strcmp(((const struct result_file *)a)->path, ((const struct result_file *)b)->path);
}

static char *read_files(struct result_files *files, struct report *out)
{
	if (files->truncated)
		return xasprintf("the report is larger than %zu MiB or %d files, or was lost with "
				 "the sandbox",
				 REPORT_MAX_BYTES / MIB, REPORT_MAX_FILES);
	if (!files->count)
		return xstrdup("the run left no report");
	qsort(files->items, files->count, sizeof(*files->items), by_path);
	struct reader reader = { .report = out, .message_bytes_left = RESULT_MAX_MESSAGES_BYTES };
	char *fault = NULL;
	for (size_t i = 0; i < files->count && !fault; i++)
		fault = read_file(&reader, &files->items[i]);
	buf_free(&reader.suite);
	return fault;
}

void report_read(struct result_files *files, struct report *out)
{
	char *fault = read_files(files, out);
	if (fault)
		report_free(out);
	else if (!out->count)
		fault = xstrdup("the report has no case");
	else if (report_count(out, VERDICT_SKIPPED) == out->count)
		fault = xstrdup("every case was skipped");
	out->wanted = true;
	out->error = fault;
}

void report_judge(const struct report *report, struct run_result *run)
{
	bool has_failure = report_count(report, VERDICT_WRONG_ANSWER);
	if ((run->verdict == VERDICT_OK && (has_failure || report->error)) ||
	    (run->verdict == VERDICT_RUNTIME_ERROR && has_failure))
		run->verdict = VERDICT_WRONG_ANSWER;
}
