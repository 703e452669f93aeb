#include "worker/live_events.h"

#include "job/result/result_json.h"

/* Past this, output makes no more events, and a test's event has its output cut and no files. */
#define LIVE_MAX_BYTES (16 * MIB)

static void format_event(struct buf *line, const char *name, const cJSON *data)
{
	buf_truncate(line, 0);
	buf_printf(line, "%s ", name);
	json_print(line, data);
	buf_add_byte(line, '\n');
}

static bool fits(const struct live_events *events, const struct buf *line)
{
	return events->bytes + line->len <= LIVE_MAX_BYTES;
}

static void publish(struct live_events *events, const struct buf *line)
{
	events->bytes += line->len;
	lease_renewer_publish(events->renewer, buf_slice(line));
}

void live_status(struct live_events *events, const char *status)
{
	auto_json cJSON *data = cJSON_CreateObject();
	json_add_text(data, "status", status);
	json_add_int(data, "attempt", events->run);
	auto_buf struct buf line = { 0 };
	format_event(&line, "status", data);
	publish(events, &line);
}

void live_output(struct live_events *events, const char *stream, int test, struct slice bytes)
{
	if (events->output_ended)
		return;
	auto_json cJSON *data = cJSON_CreateObject();
	json_add_bytes(data, "text", "base64", bytes);
	if (test >= 0)
		json_add_int(data, "test", test);
	auto_buf struct buf line = { 0 };
	format_event(&line, stream, data);
	events->output_ended = !fits(events, &line);
	if (!events->output_ended)
		publish(events, &line);
}

static void format_test(struct buf *line, size_t index, const struct test_result *test)
{
	auto_json cJSON *data = test_result_to_json(test);
	json_add_int(data, "index", (int64_t)index);
	format_event(line, "test", data);
}

void live_test(struct live_events *events, size_t index, const struct test_result *test)
{
	auto_buf struct buf line = { 0 };
	format_test(&line, index, test);
	if (!fits(events, &line)) {
		struct test_result abridged = { .name = test->name, .score = test->score };
		run_result_copy(&abridged.run, &test->run, RESULT_ABRIDGED_OUTPUT_BYTES);
		format_test(&line, index, &abridged);
		run_result_free(&abridged.run);
	}
	publish(events, &line);
}
