#include "client/event_parser.h"
#include "unit.h"

static int record(void *log, const char *name, struct slice data)
{
	buf_printf(log, "[%s|%.*s]", name, SLICE_ARGS(data));
	return 0;
}

#define PARSER(events, log)                                                                        \
	auto_buf struct buf log = { 0 };                                                           \
	CLEANUP(event_parser_free)                                                                 \
	struct event_parser events = { .handle = record, .context = &(log), .max_bytes = 16 }

TEST(any_split_gives_the_same_events)
{
	struct slice stream = SLICE(
		"data: a\n\n: alive\n\nid: 7\r\nevent: stdout\r\ndata:b: c\r\ndata:  d\r\n\r\n"
		"retry: 5\ndata: e\n\n");
	for (size_t step = 1; step <= stream.len; step++) {
		PARSER(events, log);
		for (size_t at = 0; at < stream.len; at += step)
			assert_int_equal(event_parser_feed(&events, slice_at(stream, at, step)), 0);
		assert_string_equal(buf_text(&log), "[|a][stdout|b: c\n d][|e]");
		assert_string_equal(buf_text(&events.last_id), "7");
	}
}

TEST(half_an_event_is_asked_for_again)
{
	PARSER(events, log);
	event_parser_feed(&events, SLICE("id: 1\ndata: a\n\nid: 2\nevent: x\ndata: b\ndata: ha"));
	event_parser_restart(&events);
	assert_string_equal(buf_text(&events.last_id), "1");
	event_parser_feed(&events, SLICE("data: c\n\n"));
	assert_string_equal(buf_text(&log), "[|a][|c]");
}

TEST(lines_and_events_are_capped)
{
	PARSER(events, log);
	assert_int_equal(event_parser_feed(&events, SLICE("data: 0123456789\n")), 0);
	assert_int_equal(event_parser_feed(&events, SLICE("data: 0123456789\n")), -EMSGSIZE);
	event_parser_restart(&events);
	assert_int_equal(event_parser_feed(&events, SLICE(": 0123456789abcde")), -EMSGSIZE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_split_gives_the_same_events),
		cmocka_unit_test(half_an_event_is_asked_for_again),
		cmocka_unit_test(lines_and_events_are_capped),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
