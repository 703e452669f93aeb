#include "base/json.h"
#include "unit.h"

static int parse(struct slice text, struct error *err)
{
	auto_json cJSON *json = NULL;
	return json_parse(text, &json, err);
}

TEST(any_text_survives_parsing_and_printing)
{
	struct slice text = SLICE("{\"a\\u0000b\":\"\\\\u0000 \\u0000 😀\"}");
	auto_json cJSON *json = NULL;
	assert_int_equal(json_parse(text, &json, NULL), 0);
	auto_buf struct buf bytes = { 0 };
	json_unpack_text(&bytes, json->child->valuestring);
	assert_bytes(&bytes, SLICE("\\u0000 \0 😀"));
	auto_buf struct buf printed = { 0 };
	json_print(&printed, json);
	assert_bytes(&printed, text);
}

TEST(output_is_valid_whatever_goes_in)
{
	auto_json cJSON *json = cJSON_CreateObject();
	json_add_slice(json, "s", SLICE("\0\xc0\x80\xfe"));
	json_add_int(json, "n", INT64_C(1000000000000000));
	auto_buf struct buf printed = { 0 };
	json_print(&printed, json);
	assert_string_equal(buf_text(&printed),
			    "{\"s\":\"\\u0000\uFFFD\uFFFD\uFFFD\",\"n\":1000000000000000}");
}

TEST(a_fault_has_its_place_and_cause)
{
	static const char *const cases[][2] = {
		{ "{\n \"ż\": 'x'}", "line 2, column 7" },
		{ "[\"\\u0000\" 1]", "line 1, column 11" },
		{ "{} {}", "line 1, column 4" },
		{ "{\"a\": 1,}", "comma" },
		{ "{\"a\": [1", "ends too early" },
		{ "\"abc", "never closed" },
		{ "\"a\nb\"", "raw line break" },
		{ "\"\\q\"", "unknown escape" },
		{ "\"\\u12\"", "unknown escape" },
		{ "\"\\ud800x\"", "surrogate" },
		{ "\"\xe9\"", "not UTF-8" },
		{ "\"\xc0\x80\"", "not UTF-8" },
		{ "01", "number" },
		{ "1.", "number" },
		{ "// x\n1", "comments" },
		{ " ", "empty" },
		{ "[{\"k\":1,\"b\":2,\"\\u006b\":1}]", "\"k\" is repeated" },
		{ "\xff\xfe{", "UTF-16" },
	};
	struct error err;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(parse(slice_of(cases[i][0]), &err), -EINVAL);
		assert_mentions(err.message, cases[i][1]);
	}
	assert_int_equal(parse(SLICE("{\0}\0"), &err), -EINVAL);
	assert_mentions(err.message, "UTF-16");
	assert_int_equal(parse(SLICE("[1, 2]\0x"), &err), -EINVAL);
}

TEST(limits_hold_to_the_value)
{
	for (int extra = 0; extra <= 1; extra++) {
		auto_buf struct buf deep = { 0 };
		for (int i = 0; i < 2 * (JSON_MAX_DEPTH + extra); i++)
			buf_add_byte(&deep, i < JSON_MAX_DEPTH + extra ? '[' : ']');
		assert_int_equal(parse(buf_slice(&deep), NULL), extra ? -E2BIG : 0);

		auto_buf struct buf wide = { 0 };
		for (int i = 1; i < JSON_MAX_VALUES + extra; i++)
			buf_printf(&wide, "%c\"%d\":0", i == 1 ? '{' : ',', i);
		buf_add_byte(&wide, '}');
		assert_int_equal(parse(buf_slice(&wide), NULL), extra ? -E2BIG : 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_text_survives_parsing_and_printing),
		cmocka_unit_test(output_is_valid_whatever_goes_in),
		cmocka_unit_test(a_fault_has_its_place_and_cause),
		cmocka_unit_test(limits_hold_to_the_value),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
