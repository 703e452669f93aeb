/*
 * One loop, with one connection. It reads lines into a window, sends them in batches, asks about
 * their jobs, and writes the lines at the window's start as they become ready.
 *
 * No job runs twice, since each line has an idempotency key of its own, and the journal has on disk
 * what the keys are made of before any is used. So whatever is in doubt after a failure or a crash
 * is simply sent again.
 */
#include "client/batch/run.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "client/batch/bar.h"
#include "client/batch/collect.h"
#include "client/batch/send.h"
#include "client/console.h"
#include "client/interrupt.h"
#include "client/progress.h"
#include "client/run_report.h"

/* How far the run may get ahead of one slow job. */
#define MAX_WINDOW_LINES 20000
#define MAX_WINDOW_BYTES (8 * MIB)
#define MAX_SLEEP_MS 250

static void session_close(struct session *session)
{
	http_client_close(&session->http);
	close_fd(&session->input.fd);
	line_reader_free(&session->input);
	output_close(&session->output);
	journal_close(&session->journal);
	window_free(&session->window);
	strv_free(&session->told);
}

/* Counts the lines that are not blank, unless the input can be read only once. */
static int count_requests(const struct line_reader *input, int64_t *out, struct error *err)
{
	off_t start = lseek(input->fd, 0, SEEK_CUR);
	if (start < 0)
		return 0;
	auto_line_reader struct line_reader reader = { input->fd, input->path };
	int r;
	while ((r = line_reader_next(&reader, err)) > 0)
		*out += reader.text.len > 0;
	if (r == 0 && lseek(input->fd, start, SEEK_SET) < 0)
		return error_errno(err, "cannot read %s", input->path);
	return r;
}

static int open_input(struct line_reader *input, const char *path, struct error *err)
{
	bool is_stdin = strcmp(path, "-") == 0;
	input->path = is_stdin ? "stdin" : path;
	input->fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			     : open(path, O_RDONLY | O_CLOEXEC);
	return input->fd < 0 ? error_errno(err, "cannot open %s", input->path) : 0;
}

/* A server that has never answered is more likely a wrong address than one that restarts. */
static int greet_server(struct session *session, struct error *err)
{
	int r = http_client_open(&session->http, session->options->url, err);
	while (r >= 0 && !interrupt_signal) {
		auto_json cJSON *usage = NULL;
		int64_t retry_ms = 0;
		session->give_up_ms = clock_ms();
		r = session_call(session, (struct http_call){ "GET", "/usage?days=1" }, &usage,
				 &retry_ms, err);
		session->job_ttl_seconds = json_get_int(usage, "job_ttl_seconds", 0);
		if (r == 0 && !session->job_ttl_seconds)
			return error_set(err, EPROTO,
					 "%s is a version of cee that takes no batches",
					 session->http.url);
		if (r == 0)
			return 0;
		clock_sleep_ms(clock_left_ms(retry_ms));
	}
	return r < 0 ? r : -EINTR;
}

static int session_open(struct session *session, int64_t *total, struct error *err)
{
	const struct batch_options *options = session->options;
	auto_buf struct buf defaults = { 0 };
	if (options->defaults)
		json_print(&defaults, options->defaults);
	int r = open_input(&session->input, options->input_path, err);
	if (r == 0)
		r = count_requests(&session->input, total, err);
	if (r == 0)
		r = greet_server(session, err);
	if (r == 0)
		r = output_open(&session->output, options->output_path, session->input.fd, err);
	if (r == 0)
		r = journal_open(&session->journal, &session->output, &session->input,
				 buf_slice(&defaults), options->restart, err);
	return r;
}

static bool wants_line(const struct session *session)
{
	const struct window *window = &session->window;
	size_t bytes = 0;
	for (int state = 0; state < LINE_STATE_COUNT; state++)
		bytes += window->bytes[state];
	return !session->input_has_ended && window->count < MAX_WINDOW_LINES &&
	       bytes < MAX_WINDOW_BYTES && window->bytes[LINE_UNSENT] < 2 * SEND_MAX_BYTES &&
	       window->counts[LINE_UNSENT] < SEND_MAX_JOBS &&
	       window->counts[LINE_UNSENT] + window->counts[LINE_SENT] < session->pace.target;
}

static void add_line(struct session *session, const struct journal_entry *known)
{
	struct batch_line *line = xcalloc(1, sizeof(*line));
	line->number = session->input.number;
	if (session->input.is_cut)
		batch_line_fail(line, "too_large", "the line is longer than 256 MiB");
	else
		batch_line_parse(line, session->input.text, session->journal.run_id);
	if (known && line->state == LINE_UNSENT) {
		line->unanswered_since = known->unanswered_since;
		/* For a rerun it is sent again, which makes a job only if the first has gone. */
		if (*known->id && session->options->lost != LOST_RERUN) {
			memcpy(line->id, known->id, sizeof(line->id));
			line->state = LINE_SENT;
			buf_free(&line->text);
		}
	}
	window_add(&session->window, line);
}

static int read_lines(struct session *session, struct error *err)
{
	while (wants_line(session)) {
		int r = line_reader_next(&session->input, err);
		bool has_line = r > 0;
		const struct journal_entry *known = NULL;
		if (r >= 0)
			r = journal_note_line(&session->journal, &session->input, has_line, &known,
					      err);
		if (r < 0)
			return r;
		if (has_line)
			add_line(session, known);
		session->input_has_ended = !has_line;
	}
	return journal_flush(&session->journal, err);
}

static bool has_jobs_to_ask_about(const struct session *session)
{
	const struct batch_line *first = STAILQ_FIRST(&session->window.lines);
	return session->window.counts[LINE_SENT] || (first && first->state == LINE_ENDED);
}

static int take_step(struct session *session, struct error *err)
{
	int r = read_lines(session, err);
	if (r == 0 && send_is_wanted(session) && clock_ms() >= session->next_send_ms)
		r = send_lines(session, err);
	if (r == 0 && has_jobs_to_ask_about(session) && clock_ms() >= session->next_look_ms)
		r = collect_results(session, err);
	if (r == 0)
		r = session_write_ready(session, err);
	int flushed = output_flush(&session->output, r < 0 ? NULL : err);
	return r < 0 ? r : flushed;
}

static void sleep_until_next_step(const struct session *session)
{
	int64_t until_ms = clock_ms() + MAX_SLEEP_MS;
	if (send_is_wanted(session))
		until_ms = MIN(until_ms, session->next_send_ms);
	if (has_jobs_to_ask_about(session))
		until_ms = MIN(until_ms, session->next_look_ms);
	if (session->window.count && !wants_line(session) && !interrupt_signal)
		clock_sleep_ms(clock_left_ms(until_ms));
}

static int64_t count_written(const struct batch_output *output)
{
	int64_t count = output->errors;
	for (int i = 0; i < JOB_VERDICT_COUNT; i++)
		count += output->verdicts[i];
	return count;
}

static int run_to_end(struct session *session, struct bar *bar, struct error *err)
{
	int64_t start_ms = session->last_look_ms = clock_ms();
	const struct window *window = &session->window;
	while (!session->input_has_ended || window->count) {
		int r = interrupt_signal ? -EINTR : take_step(session, err);
		if (r < 0)
			return r;
		bar->done = count_written(&session->output) + window->counts[LINE_ENDED] +
			    window->counts[LINE_READY] - window->blank_count;
		bar->elapsed_ms = clock_ms() - start_ms;
		auto_buf struct buf text = { 0 };
		bar_print(&text, bar);
		progress_show(buf_text(&text));
		sleep_until_next_step(session);
	}
	return 0;
}

static int report_end(const struct batch_output *output, const struct bar *bar)
{
	if (output->errors)
		console_note("line %" PRId64 "%s: %s", output->first_error_line,
			     output->errors > 1 ? ", the first without a result" : "",
			     output->first_error.message);
	auto_buf struct buf text = { 0 };
	output_print_counts(&text, output);
	buf_printf(&text, "%8" PRId64 " in all", count_written(output));
	if (bar->done_before)
		buf_printf(&text, ", %" PRId64 " of them from an earlier run", bar->done_before);
	buf_add_text(&text, ", in ");
	bar_print_time(&text, (bar->elapsed_ms + 500) / 1000);
	progress_clear();
	puts(buf_text(&text));
	return output_is_all_marks(output) ? 0 : RUN_EXIT_TESTS_FAILED;
}

int batch_run(const struct batch_options *options)
{
	console_fill_closed_streams();
	interrupt_catch_signals();
	CLEANUP(session_close)
	struct session session = {
		.options = options,
		.input.fd = -1,
		.output.fd = -1,
		.journal.fd = -1,
		.pace = pace_start(options->jobs),
		.batch_jobs = SEND_MAX_JOBS,
	};
	window_init(&session.window);
	struct bar bar = { .waiting_for = session.waiting_for };
	struct error err;
	int r = session_open(&session, &bar.total, &err);
	bar.done_before = count_written(&session.output);
	if (r == 0)
		r = run_to_end(&session, &bar, &err);
	if (r == 0)
		return report_end(&session.output, &bar);
	if (!interrupt_signal) {
		console_note("%s", err.message);
		return RUN_EXIT_FAILURE;
	}
	console_note("stopped with %" PRId64 " lines in %s; the same command%s goes on from there",
		     session.output.lines, options->output_path,
		     options->restart ? " without --restart" : "");
	return 128 + interrupt_signal;
}
