/* Slices, buffers, UTF-8 and base64. */
#include <locale.h>
#include <wchar.h>

#include "base/base64.h"
#include "base/clock.h"
#include "base/digest.h"
#include "base/utf8.h"
#include "unit.h"

TEST(numbers_are_whole_and_in_range)
{
	int64_t value = 7;
	assert_int_equal(slice_to_int(SLICE("-9223372036854775808"), INT64_MIN, 0, &value), 0);
	assert_true(value == INT64_MIN);
	assert_int_equal(slice_to_int(SLICE("9223372036854775808"), 0, INT64_MAX, &value), -ERANGE);
	assert_int_equal(slice_to_int(SLICE("11"), 0, 10, &value), -ERANGE);
	const char *const bad[] = { "", "-", "1x", " 1", "+1", "1.0" };
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_int_equal(slice_to_int(slice_of(bad[i]), 0, 10, &value), -EINVAL);
	assert_true(value == INT64_MIN);
}

TEST(a_capped_buffer_stops_at_its_cap)
{
	auto_buf struct buf buf = { 0 };
	assert_true(buf_add_capped(&buf, SLICE("ab\0"), 5));
	assert_true(buf_add_capped(&buf, SLICE("c"), 4));
	assert_false(buf_add_capped(&buf, SLICE("def"), 5));
	assert_bytes(&buf, SLICE("ab\0cd"));
	buf_consume(&buf, 3);
	assert_string_equal(buf_text(&buf), "cd");
}

TEST(utf8_agrees_with_the_c_library)
{
	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	const struct slice edges =
		SLICE("a\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc2\xe0\xed\xef\xf0\xf4\xf5");
	for (unsigned n = 0; n < 16 * 16 * 16 * 16; n++) {
		char bytes[4];
		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = edges.data[n >> (4 * i) & 15];
		wchar_t wide = 0;
		size_t len = mbrtowc(&wide, bytes, sizeof(bytes), &(mbstate_t){ 0 });
		size_t want = len <= sizeof(bytes) && wide <= 0x10FFFF ? len : 0;
		assert_int_equal(utf8_char_len((struct slice){ bytes, sizeof(bytes) }), want);
	}
	setlocale(LC_CTYPE, "C");
}

TEST(a_cut_falls_between_characters)
{
	const size_t kept[] = { 0, 1, 1, 3, 3, 3, 6, 6, 6, 6, 10, 10 };
	for (size_t max = 0; max < ARRAY_SIZE(kept); max++)
		assert_int_equal(utf8_cut(SLICE("aż€😀"), max).len, kept[max]);
	assert_int_equal(utf8_boundary(SLICE("a\xff")), 2);
}

TEST(printable_text_does_nothing_to_a_terminal)
{
	assert_string_equal(utf8_excerpt(SLICE("ż\x1b[2J\n\xc2\x9b\xff")).text,
			    "ż\\x1b[2J\\x0a\\xc2\\x9b\\xff");
}

TEST(base64_round_trips)
{
	unsigned seed = 1;
	auto_buf struct buf bytes = { 0 };
	for (int len = 0; len < 200; len++, buf_add_byte(&bytes, (char)pick(&seed, 256))) {
		auto_buf struct buf text = { 0 };
		auto_buf struct buf back = { 0 };
		base64_encode(&text, buf_slice(&bytes));
		assert_int_equal(base64_decode(&back, buf_slice(&text)), 0);
		assert_bytes(&back, buf_slice(&bytes));
	}
}

TEST(base64_takes_real_forms_and_refuses_broken_ones)
{
	const char *const good[] = { "+/8=", "-_8", "+/\r\n8=\n" };
	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		auto_buf struct buf out = { 0 };
		assert_int_equal(base64_decode(&out, slice_of(good[i])), 0);
		assert_bytes(&out, SLICE("\xfb\xff"));
	}
	const char *const bad[] = { "A", "AA=A", "AAAA=", "AA===", "AA!A", "=" };
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		auto_buf struct buf out = { 0 };
		assert_int_equal(base64_decode(&out, slice_of(bad[i])), -EINVAL);
	}
}

TEST(times_are_rfc3339)
{
	char text[RFC3339_SIZE];
	clock_format(INT64_C(1700000000000042), text);
	assert_string_equal(text, "2023-11-14T22:13:20.000042Z");
}

/* Stored idempotency keys and the labels of containers are made of these. */
TEST(a_digest_is_sha256_in_hex)
{
	assert_string_equal(digest_hex(SLICE("abc")).text,
			    "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_are_whole_and_in_range),
		cmocka_unit_test(a_capped_buffer_stops_at_its_cap),
		cmocka_unit_test(utf8_agrees_with_the_c_library),
		cmocka_unit_test(a_cut_falls_between_characters),
		cmocka_unit_test(printable_text_does_nothing_to_a_terminal),
		cmocka_unit_test(base64_round_trips),
		cmocka_unit_test(base64_takes_real_forms_and_refuses_broken_ones),
		cmocka_unit_test(times_are_rfc3339),
		cmocka_unit_test(a_digest_is_sha256_in_hex),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
