#include <fastcgi.h>

#include "http/address.h"
#include "http/fastcgi_input.h"
#include "http/transfer/transfer_line.h"
#include "unit.h"

static void add_record(struct buf *out, unsigned char type, const char *content,
		       unsigned char padding)
{
	FCGI_Header header = { .type = type,
			       .contentLengthB0 = (unsigned char)strlen(content),
			       .paddingLength = padding };
	buf_add(out, &header, sizeof(header));
	buf_printf(out, "%s%*s", content, padding, "");
}

TEST(a_request_is_sorted_alike_wherever_it_is_cut)
{
	auto_buf struct buf sent = { 0 };
	add_record(&sent, FCGI_BEGIN_REQUEST, "12345678", 0);
	add_record(&sent, FCGI_PARAMS, "names", 3);
	add_record(&sent, FCGI_PARAMS, "", 0);
	size_t head_bytes = sent.len;
	add_record(&sent, FCGI_STDIN, "one ", 4);
	add_record(&sent, FCGI_STDIN, "body", 0);
	add_record(&sent, FCGI_STDIN, "", 2);

	for (size_t step = 1; step <= sent.len; step++) {
		struct fastcgi_input input = { 0 };
		auto_buf struct buf head = { 0 };
		auto_buf struct buf body = { 0 };
		for (size_t at = 0; at < sent.len; at += step) {
			assert_false(input.complete);
			fastcgi_input_add(&input, slice_at(buf_slice(&sent), at, step), &head,
					  &body);
			assert_int_equal(input.has_head, at + step >= head_bytes);
		}
		assert_true(input.complete);
		assert_true(
			slice_equal(buf_slice(&head), slice_at(buf_slice(&sent), 0, head_bytes)));
		assert_string_equal(buf_text(&body), "one body");
	}
}

#define BUDGET 160

static void leave_all(struct transfer_line *line)
{
	while (!TAILQ_EMPTY(&line->places))
		line_leave(line, TAILQ_FIRST(&line->places));
	assert_int_equal(line->held_bytes + line->unanswered, 0);
}

static void join(struct transfer_line *line, struct place *places, size_t count, const char *tenant,
		 enum place_state state, size_t held_bytes)
{
	for (size_t i = 0; i < count; i++) {
		line_join(line, &places[i], tenant, 0);
		line_advance(line, &places[i], state, held_bytes, 0);
	}
}

static size_t grant_tens(struct transfer_line *line)
{
	size_t count = 0;
	for (struct place *place; (place = line_next_for_memory(line)); count++)
		line_advance(line, place, PLACE_RECEIVING, 10, 0);
	return count;
}

TEST(each_tenant_gets_half_of_the_memory_that_is_left)
{
	struct transfer_line line;
	line_init(&line, BUDGET);
	struct place a[20] = { 0 }, b[20] = { 0 }, c[20] = { 0 };
	join(&line, a, 20, "a", PLACE_NEEDS_MEMORY, 0);
	assert_int_equal(grant_tens(&line), 8);
	join(&line, b, 20, "b", PLACE_NEEDS_MEMORY, 0);
	assert_int_equal(grant_tens(&line), 4);
	join(&line, c, 20, "c", PLACE_NEEDS_MEMORY, 0);
	assert_int_equal(grant_tens(&line), 2);

	/* What the largest holder gives back goes to the smallest. */
	line_leave(&line, &a[0]);
	assert_ptr_equal(line_next_for_memory(&line), &c[2]);
	leave_all(&line);
}

TEST(tenants_take_turns_one_at_a_time)
{
	struct transfer_line line;
	line_init(&line, BUDGET);
	struct place a[3] = { 0 }, b[2] = { 0 };
	join(&line, a, 3, "a", PLACE_NEEDS_TURN, 0);
	line_advance(&line, &a[0], PLACE_IN_TURN, 0, 0);
	assert_null(line_next_for_turn(&line, false));
	join(&line, b, 2, "b", PLACE_NEEDS_TURN, 0);
	line_advance(&line, &a[0], PLACE_SENDING, 1, 0);

	struct place *order[] = { &b[0], &a[1], &b[1], &a[2] };
	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		assert_ptr_equal(line_next_for_turn(&line, false), order[i]);
		line_advance(&line, order[i], PLACE_IN_TURN, 0, 0);
		line_advance(&line, order[i], PLACE_SENDING, 1, 0);
	}
	leave_all(&line);
}

TEST(a_turn_with_the_blob_store_is_given_only_to_its_own_pool)
{
	struct transfer_line line;
	line_init(&line, BUDGET);
	struct place with_store = { .needs_blob_store = true }, plain = { 0 };
	join(&line, &with_store, 1, "a", PLACE_NEEDS_TURN, 0);
	assert_null(line_next_for_turn(&line, false));
	join(&line, &plain, 1, "b", PLACE_NEEDS_TURN, 0);
	assert_ptr_equal(line_next_for_turn(&line, true), &with_store);
	line_advance(&line, &with_store, PLACE_IN_TURN, 0, 0);
	assert_null(line_next_for_turn(&line, true));
	assert_ptr_equal(line_next_for_turn(&line, false), &plain);
	leave_all(&line);
}

TEST(an_answer_waits_for_memory_ahead_of_later_bodies)
{
	struct transfer_line line;
	line_init(&line, BUDGET);
	struct place sending = { 0 }, read = { .answer_may_be_large = true }, upload = { 0 };
	join(&line, &sending, 1, "a", PLACE_SENDING, BUDGET / 2);
	join(&line, &read, 1, "a", PLACE_NEEDS_TURN, 0);
	join(&line, &upload, 1, "a", PLACE_NEEDS_MEMORY, 0);
	assert_null(line_next_for_turn(&line, false));
	line_leave(&line, &sending);
	assert_null(line_next_for_memory(&line));
	assert_ptr_equal(line_next_for_turn(&line, false), &read);
	leave_all(&line);
}

TEST(a_stalled_transfer_is_dropped_only_while_memory_is_short)
{
	struct transfer_line line;
	line_init(&line, BUDGET);
	struct place b = { 0 }, a[2] = { 0 }, waiting = { 0 };
	join(&line, &b, 1, "b", PLACE_SENDING, 10);
	join(&line, a, 2, "a", PLACE_SENDING, 40);
	a[0].moved_ms = 1;
	assert_null(line_next_to_drop(&line, 1000000));

	join(&line, &waiting, 1, "a", PLACE_NEEDS_MEMORY, 0);
	assert_null(line_next_to_drop(&line, LINE_MAX_STALL_MS - 1));
	assert_ptr_equal(line_next_to_drop(&line, LINE_MAX_STALL_MS + 1), &a[1]);

	a[0].moved_ms = a[1].moved_ms = LINE_MAX_WAIT_MS - 1;
	assert_null(line_next_to_drop(&line, LINE_MAX_WAIT_MS - 1));
	assert_ptr_equal(line_next_to_drop(&line, LINE_MAX_WAIT_MS), &waiting);
	leave_all(&line);
}

TEST(a_tenant_with_nothing_displaces_the_one_who_holds_most)
{
	struct transfer_line line;
	line_init(&line, BUDGET);
	struct place a = { 0 }, b = { 0 }, c = { 0 };
	join(&line, &b, 1, "b", PLACE_RECEIVING, 60);
	join(&line, &a, 1, "a", PLACE_RECEIVING, 100);
	join(&line, &c, 1, "c", PLACE_NEEDS_MEMORY, 0);
	a.moved_ms = LINE_MAX_HOLD_MS - 1;
	assert_null(line_next_for_memory(&line));
	assert_null(line_next_to_drop(&line, LINE_MAX_HOLD_MS - 1));
	assert_ptr_equal(line_next_to_drop(&line, LINE_MAX_HOLD_MS), &a);
	leave_all(&line);
}

TEST(addresses_and_paths_are_masked)
{
	static const char *const cases[][2] = {
		{ "Docker at unix:///run/d.sock: it hangs", "Docker at ...: it hangs" },
		{ "10.0.0.7, [::1]:2375 or db.example.", "..., ... or ...." },
		{ "host:6379 has 1.5 GB (MIN_FREE_DISK_MB)", "... has 1.5 GB (MIN_FREE_DISK_MB)" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		auto_buf struct buf masked = { 0 };
		address_print_masked(&masked, slice_of(cases[i][0]));
		assert_string_equal(buf_text(&masked), cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_request_is_sorted_alike_wherever_it_is_cut),
		cmocka_unit_test(each_tenant_gets_half_of_the_memory_that_is_left),
		cmocka_unit_test(tenants_take_turns_one_at_a_time),
		cmocka_unit_test(a_turn_with_the_blob_store_is_given_only_to_its_own_pool),
		cmocka_unit_test(an_answer_waits_for_memory_ahead_of_later_bodies),
		cmocka_unit_test(a_stalled_transfer_is_dropped_only_while_memory_is_short),
		cmocka_unit_test(a_tenant_with_nothing_displaces_the_one_who_holds_most),
		cmocka_unit_test(addresses_and_paths_are_masked),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
