#include "client/batch/collect.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"

#define IDS_PER_CALL 100
/* Of results that wait for an earlier line. Beyond it they are left with the server. */
#define MAX_KEPT_BYTES (4 * MIB)

struct page {
	struct batch_line *lines[IDS_PER_CALL];
	size_t count;
	/* The first line in the same state that is not on this page, or NULL. */
	struct batch_line *next;
};

static int take_record(struct session *session, struct batch_line *line, cJSON *record,
		       struct pace_look *look, struct error *err)
{
	struct window *window = &session->window;
	if (!cJSON_IsObject(record))
		return session_lose_line(session, line, err);
	cJSON *result = json_get(record, "result");
	const char *status = json_get_text(record, "status", "");
	bool is_queued = strcmp(status, "queued") == 0;
	bool is_running = strcmp(status, "running") == 0;
	look->queued += is_queued;
	look->running += is_running;
	if (is_queued || is_running)
		return 0;
	if (!cJSON_IsObject(result) && !json_get_bool(record, "result_omitted"))
		return session_lose_line(session, line, err);
	look->ended += line->state == LINE_SENT;
	bool has_room =
		line == STAILQ_FIRST(&window->lines) || window->bytes[LINE_READY] < MAX_KEPT_BYTES;
	window_uncount(window, line);
	line->state = LINE_ENDED;
	if (cJSON_IsObject(result) && has_room) {
		static const char *const kept[] = { "warnings", "result_abridged" };
		for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
			if (json_get(record, kept[i]))
				cJSON_AddItemReferenceToObject(result, kept[i],
							       json_get(record, kept[i]));
		batch_line_finish(line, result);
	}
	window_count(window, line);
	return 0;
}

/* Takes `first` and the lines after it that are in the same state. Returns as session_call(). */
static int read_page(struct session *session, struct batch_line *first, struct page *page,
		     struct pace_look *look, struct error *err)
{
	auto_buf struct buf path = { 0 };
	*page = (struct page){ .next = first };
	while (page->next && page->count < IDS_PER_CALL) {
		buf_printf(&path, "%s%s", page->count ? "," : "/jobs?ids=", page->next->id);
		page->lines[page->count++] = page->next;
		page->next = window_next(&session->window, page->next, first->state);
	}
	auto_json cJSON *records = NULL;
	int r = session_call(session, (struct http_call){ "GET", buf_text(&path) }, &records,
			     &session->next_look_ms, err);
	if (r != 0)
		return r;
	if (session_check_list(records, page->count, err) < 0)
		return -EPROTO;
	size_t place = 0;
	for (cJSON *record = records->child; record && place < page->count && r == 0;
	     record = record->next) {
		r = take_record(session, page->lines[place++], record, look, err);
		if (r == 0)
			r = session_write_ready(session, err);
	}
	return r;
}

/* For a result that is too large for any list. Returns as session_call(). */
static int read_alone(struct session *session, struct batch_line *line, struct error *err)
{
	auto_free char *path = xasprintf("/jobs/%s", line->id);
	auto_json cJSON *record = NULL;
	int r = session_call(session, (struct http_call){ "GET", path }, &record,
			     &session->next_look_ms, err);
	if (r != 0 && r != -ENOENT)
		return r;
	r = take_record(session, line, json_get(record, "result") ? record : NULL,
			&(struct pace_look){ 0 }, err);
	return r < 0 ? r : session_write_ready(session, err);
}

/* Fetches again the results that were left with the server, now that their turn has come. */
static int read_ended(struct session *session, struct error *err)
{
	struct batch_line *first;
	int r = 0;
	while (r == 0 && (first = STAILQ_FIRST(&session->window.lines)) &&
	       first->state == LINE_ENDED) {
		int64_t written = session->output.lines;
		struct page page;
		r = read_page(session, first, &page, &(struct pace_look){ 0 }, err);
		if (r == 0 && session->output.lines == written)
			r = read_alone(session, STAILQ_FIRST(&session->window.lines), err);
	}
	return r;
}

int collect_results(struct session *session, struct error *err)
{
	struct pace_look look = { 0 };
	struct page page = { .next = window_next(&session->window, NULL, LINE_SENT) };
	int r = 0;
	while (r == 0 && page.next)
		r = read_page(session, page.next, &page, &look, err);
	if (r == 0)
		r = read_ended(session, err);
	if (r != 0)
		return MIN(r, 0);

	int64_t now_ms = clock_ms();
	look.elapsed_ms = now_ms - session->last_look_ms;
	pace_update(&session->pace, look);
	session->last_look_ms = now_ms;
	session->next_look_ms = now_ms + session->pace.pause_ms;
	if (now_ms >= session->next_send_ms && !session->window.counts[LINE_UNSENT])
		*session->waiting_for = '\0';
	/* A full queue has room again once one of our own jobs has left it. */
	if (look.ended && (strcmp(session->waiting_for, "queue_full") == 0 ||
			   strcmp(session->waiting_for, "quota_exceeded") == 0))
		session->next_send_ms = now_ms;
	return 0;
}
