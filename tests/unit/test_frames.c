/* The supervisor's frames, and the stream in which Docker wraps them. */
#include "protocol/docker_stream.h"
#include "protocol/frame.h"
#include "unit.h"

static struct slice payload_of(const struct buf *wire, enum frame_type type)
{
	struct slice rest = buf_slice(wire);
	struct frame frame;
	assert_int_equal(frame_next(&rest, &frame), 0);
	assert_int_equal(frame.type, type);
	assert_int_equal(rest.len, 0);
	return frame.payload;
}

TEST(a_frame_is_taken_only_when_whole)
{
	auto_buf struct buf wire = { 0 };
	frame_add(&wire, FRAME_STDOUT, SLICE("a\0b"));
	assert_bytes(&wire, SLICE("O\0\0\0\3a\0b"));
	for (size_t len = 0; len < wire.len; len++) {
		struct slice part = { wire.data, len };
		assert_int_equal(frame_next(&part, &(struct frame){ 0 }), -EAGAIN);
		assert_int_equal(part.len, len);
	}
}

TEST(a_length_past_the_cap_is_refused_at_the_header)
{
	struct frame frame;
	assert_int_equal(frame_next(&SLICE("O\0\4\0\0"), &frame), -EAGAIN);
	assert_int_equal(frame_next(&SLICE("O\0\4\0\1"), &frame), -EMSGSIZE);
	assert_int_equal(frame_next(&SLICE("O\xff\xff\xff\xff"), &frame), -EMSGSIZE);
}

static int parse_run(struct slice payload)
{
	struct frame_run run;
	int rc = frame_parse_run(payload, &run);
	strv_free(&run.args);
	strv_free(&run.env);
	return rc;
}

TEST(a_run_comes_back_whole_or_not_at_all)
{
	auto_strv struct strv args = { 0 };
	strv_add(&args, "");
	strv_add(&args, "two words");
	auto_buf struct buf wire = { 0 };
	frame_add_run(&wire, FRAME_RUN,
		      &(struct frame_run){ 1, 2, 1ULL << 40, 4, 5, SLICE("./a"), args });
	struct slice payload = payload_of(&wire, FRAME_RUN);

	struct frame_run run;
	assert_int_equal(frame_parse_run(payload, &run), 0);
	assert_true(run.wall_ms == 1 && run.stack_bytes == 1ULL << 40 && run.nproc == 5);
	assert_true(slice_is(run.command, "./a") && run.args.count == 2 && run.env.count == 0);
	assert_string_equal(run.args.items[0], "");
	assert_string_equal(run.args.items[1], "two words");
	strv_free(&run.args);

	for (size_t len = 0; len < payload.len; len++)
		assert_int_equal(parse_run(slice_at(payload, 0, len)), -EBADMSG);
	assert_int_equal(parse_run((struct slice){ payload.data, payload.len + 1 }), -EBADMSG);
}

static int parse_exit(struct frame_exit ending)
{
	auto_buf struct buf wire = { 0 };
	frame_add_exit(&wire, &ending);
	return frame_parse_exit(payload_of(&wire, FRAME_EXIT), &ending);
}

TEST(an_impossible_exit_is_refused)
{
	assert_int_equal(parse_exit((struct frame_exit){ .code = 255, .signal = 64 }), 0);
	assert_int_equal(parse_exit((struct frame_exit){ .code = 256 }), -EBADMSG);
	assert_int_equal(parse_exit((struct frame_exit){ .signal = 1000 }), -EBADMSG);
}

TEST(a_path_cannot_hide_a_nul)
{
	auto_buf struct buf wire = { 0 };
	struct frame_entry entry = { .path = SLICE("a\0b") };
	frame_add_entry(&wire, &entry);
	assert_int_equal(frame_parse_entry(payload_of(&wire, FRAME_ENTRY), &entry), -EBADMSG);
}

TEST(dockers_stream_decodes_however_it_is_cut)
{
	struct slice wire = SLICE("\1\0\0\0\0\0\0\3abc\1\0\0\0\0\0\0\0\1\0\0\0\0\0\0\2\1\0");
	for (size_t step = 1; step <= wire.len; step++) {
		struct docker_stream stream = { 0 };
		auto_buf struct buf out = { 0 };
		for (size_t at = 0; at < wire.len; at += step)
			assert_int_equal(
				docker_stream_decode(&stream, slice_at(wire, at, step), &out), 0);
		assert_bytes(&out, SLICE("abc\1\0"));
	}
}

TEST(dockers_stream_holds_only_stdout)
{
	struct docker_stream stream = { 0 };
	auto_buf struct buf out = { 0 };
	assert_int_equal(docker_stream_decode(&stream, SLICE("\2\0\0\0\0\0\0\1x"), &out), -EBADMSG);
	assert_int_equal(out.len, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_frame_is_taken_only_when_whole),
		cmocka_unit_test(a_length_past_the_cap_is_refused_at_the_header),
		cmocka_unit_test(a_run_comes_back_whole_or_not_at_all),
		cmocka_unit_test(an_impossible_exit_is_refused),
		cmocka_unit_test(a_path_cannot_hide_a_nul),
		cmocka_unit_test(dockers_stream_decodes_however_it_is_cut),
		cmocka_unit_test(dockers_stream_holds_only_stdout),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
