#include "client/batch/send.h"

#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "base/clock.h"

struct sending {
	struct batch_line *lines[SEND_MAX_JOBS];
	size_t count;
};

bool send_is_wanted(const struct session *session)
{
	const int64_t *counts = session->window.counts;
	return counts[LINE_UNSENT] && counts[LINE_SENT] < session->pace.target;
}

/* Sent again, such a line would be a new job if the server has run it and forgotten its key. */
static bool may_be_forgotten(const struct session *session, const struct batch_line *line)
{
	return line->unanswered_since && session->options->lost != LOST_RERUN &&
	       time(NULL) - line->unanswered_since >= session->job_ttl_seconds;
}

static int choose_lines(struct session *session, struct sending *out, struct error *err)
{
	size_t room = (size_t)(session->pace.target - session->window.counts[LINE_SENT]);
	size_t bytes = 0;
	struct batch_line *line = NULL;
	while (out->count < MIN(room, session->batch_jobs) &&
	       (line = window_next(&session->window, line, LINE_UNSENT))) {
		bytes += line->text.len;
		if (out->count && bytes > SEND_MAX_BYTES)
			break;
		if (!may_be_forgotten(session, line))
			out->lines[out->count++] = line;
		else if (session_lose_line(session, line, err) < 0)
			return -ESRCH;
	}
	return 0;
}

static cJSON *make_body(const struct session *session, const struct sending *sending)
{
	cJSON *body = cJSON_CreateObject();
	if (session->options->defaults)
		cJSON_AddItemReferenceToObject(body, "defaults", session->options->defaults);
	cJSON *jobs = cJSON_AddArrayToObject(body, "jobs");
	for (size_t i = 0; i < sending->count; i++)
		cJSON_AddItemToArray(jobs, cJSON_CreateRaw(buf_text(&sending->lines[i]->text)));
	return body;
}

static int note_sending(struct session *session, const struct sending *sending, struct error *err)
{
	for (size_t i = 0; i < sending->count; i++) {
		struct batch_line *line = sending->lines[i];
		if (line->unanswered_since)
			continue;
		line->unanswered_since = time(NULL);
		journal_note_sending(&session->journal, line->number, line->unanswered_since);
	}
	return journal_flush(&session->journal, err);
}

/* False if the line is to be sent again. */
static bool take_answer(struct session *session, struct batch_line *line, const cJSON *answer)
{
	line->unanswered_since = 0;
	const char *code = json_get_text(answer, "code", "");
	if (*code)
		journal_note_sending(&session->journal, line->number, 0);
	if (strcmp(code, "batch_full") == 0)
		return false;
	if (json_get(answer, "retry_after")) {
		session->next_send_ms =
			session_wait_out(session, code, json_get_text(answer, "error", ""),
					 json_get_int(answer, "retry_after", 1));
		return false;
	}
	window_uncount(&session->window, line);
	if (job_id_parse(slice_of(json_get_text(answer, "id", "")), line->id)) {
		line->state = LINE_SENT;
		buf_free(&line->text);
		journal_note_job(&session->journal, line->number, line->id);
	} else {
		batch_line_finish(line, answer);
	}
	window_count(&session->window, line);
	return true;
}

static int take_answers(struct session *session, const struct sending *sending,
			const cJSON *answers, struct error *err)
{
	if (session_check_list(answers, sending->count, err) < 0)
		return -EPROTO;
	*session->waiting_for = '\0';
	size_t taken = 0, place = 0;
	for (const cJSON *answer = answers->child; answer && place < sending->count;
	     answer = answer->next) {
		if (!cJSON_IsObject(answer))
			return error_set(err, EPROTO, "the server's answer does not list each job");
		taken += take_answer(session, sending->lines[place++], answer);
	}
	size_t grown = 2 * (taken == sending->count ? session->batch_jobs : taken);
	session->batch_jobs = MIN(MAX(grown, 1), SEND_MAX_JOBS);
	return journal_flush(&session->journal, err);
}

/* A body that is too large as a whole is halved until it fits, or its one line is to blame. */
static void take_too_large(struct session *session, const struct sending *sending,
			   const struct error *refusal)
{
	session->batch_jobs = MAX(sending->count / 2, 1);
	if (sending->count == 1)
		window_fail_line(&session->window, sending->lines[0], "too_large",
				 refusal->message);
}

int send_lines(struct session *session, struct error *err)
{
	struct sending sending = { 0 };
	int r = choose_lines(session, &sending, err);
	if (r == 0)
		r = note_sending(session, &sending, err);
	if (r < 0 || !sending.count)
		return r;
	if (!session->window.counts[LINE_SENT]) {
		session->pace.pause_ms = pace_start(0).pause_ms;
		session->next_look_ms = clock_ms() + session->pace.pause_ms;
	}
	auto_json cJSON *body = make_body(session, &sending);
	auto_json cJSON *answer = NULL;
	r = session_call(session, (struct http_call){ "POST", "/submit/batch", .body = body },
			 &answer, &session->next_send_ms, err);
	if (r == 0)
		return take_answers(session, &sending, json_get(answer, "jobs"), err);
	if (session->http.status != 413)
		return MIN(r, 0);
	take_too_large(session, &sending, err);
	return 0;
}
