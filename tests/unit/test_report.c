/* Reading JUnit's XML, and the verdict that follows from it. */
#include "base/utf8.h"
#include "judge/report.h"
#include "unit.h"

#define auto_report CLEANUP(report_free)

static struct report read_text(const char *xml)
{
	CLEANUP(result_files_free) struct result_files files = { 0 };
	buf_add_text(&result_files_add(&files, "r.xml")->content, xml);
	struct report report = { 0 };
	report_read(&files, &report);
	return report;
}

static void assert_case(const struct report *report, size_t index, const char *suite,
			const char *name, enum verdict verdict, const char *message)
{
	assert_true(index < report->count);
	assert_string_equal(report->cases[index].suite, suite);
	assert_string_equal(report->cases[index].name, name);
	assert_int_equal(report->cases[index].verdict, verdict);
	assert_string_equal(buf_text(&report->cases[index].message), message);
}

static void assert_unreadable(const char *xml, const char *error)
{
	auto_report struct report report = read_text(xml);
	assert_int_equal(report.count, 0);
	assert_string_equal(report.error, error);
}

static void each_way_to_mark_a_case_is_known(UNUSED void **state)
{
	auto_report struct report report = read_text(
		UTF8_BOM
		"<?xml version='1.0'?>\r\n<testsuites><testsuite name='outer'>"
		"<testcase classname='A' name='passes' time='0.25'>"
		"<system-out>noise</system-out><properties><error/></properties></testcase>"
		"<testcase name='a &lt; b'><failure message='no'>trace</failure></testcase>"
		"<testcase name='throws'><error>\r\n<![CDATA[at <line> 1]]>\r\n</error></testcase>"
		"<testcase name='later'><skipped message='not yet'/></testcase>"
		"<testcase name='off' status='notrun'/>"
		"<testcase name='twice'><failure message='1'/><failure message='2'/>"
		"<skipped/></testcase></testsuite></testsuites>");
	assert_null(report.error);
	assert_int_equal(report.count, 6);
	assert_case(&report, 0, "A", "passes", VERDICT_OK, "");
	assert_int_equal(report.cases[0].wall_ns, 250000000);
	assert_case(&report, 1, "outer", "a < b", VERDICT_WRONG_ANSWER, "no");
	assert_case(&report, 2, "outer", "throws", VERDICT_WRONG_ANSWER, "at <line> 1");
	assert_case(&report, 3, "outer", "later", VERDICT_SKIPPED, "not yet");
	assert_case(&report, 4, "outer", "off", VERDICT_SKIPPED, "");
	assert_case(&report, 5, "outer", "twice", VERDICT_WRONG_ANSWER, "1\n2");
}

static void several_files_are_read_in_the_order_of_their_paths(UNUSED void **state)
{
	CLEANUP(result_files_free) struct result_files files = { 0 };
	buf_add_text(&result_files_add(&files, "b.xml")->content, "<testcase name='b'/>");
	buf_add_text(&result_files_add(&files, "c.xml")->content, "<testsuite/>");
	buf_add_text(&result_files_add(&files, "a.xml")->content, "<testcase name='a'/>");
	auto_report struct report report = { 0 };
	report_read(&files, &report);
	assert_int_equal(report.count, 2);
	assert_case(&report, 0, "", "a", VERDICT_OK, "");
	assert_case(&report, 1, "", "b", VERDICT_OK, "");
}

static void a_report_that_is_not_whole_has_no_case(UNUSED void **state)
{
	assert_unreadable("", "r.xml cannot be read, at line 1: no element found");
	assert_unreadable("<testsuite>\n<testcase name='a'/><testcase",
			  "r.xml cannot be read, at line 2: unclosed token");
	assert_unreadable(
		"<!DOCTYPE a [<!ENTITY b 'c'>]><testcase name='&b;'/>",
		"r.xml cannot be read, at line 1: it has a DOCTYPE, which is not allowed");
	assert_unreadable("<testcase name='&b;'/>",
			  "r.xml cannot be read, at line 1: undefined entity");
	assert_unreadable("<testsuite tests='3'/>", "the report has no case");
}

static char *repeated(const char *part, int count)
{
	auto_buf struct buf text = { 0 };
	buf_add_text(&text, "<testsuite>");
	while (count--)
		buf_add_text(&text, part);
	buf_add_text(&text, "</testsuite>");
	return buf_take(&text);
}

static void the_caps_hold(UNUSED void **state)
{
	auto_free char *deep = repeated("<a>", REPORT_MAX_DEPTH);
	assert_unreadable(deep, "r.xml cannot be read, at line 1: it nests deeper than 32");
	auto_free char *too_many = repeated("<testcase/>", RESULT_MAX_CASES + 1);
	assert_unreadable(too_many,
			  "r.xml cannot be read, at line 1: there are more than 5000 cases");

	auto_buf struct buf wordy = { 0 };
	buf_printf(&wordy, "<testcase name='%0300d' time='1e99'><error>%05000d</error></testcase>",
		   0, 0);
	auto_free char *many = repeated(buf_text(&wordy), 300);
	auto_report struct report report = read_text(many);
	assert_int_equal(strlen(report.cases[0].name), 255);
	assert_int_equal(report.cases[255].message.len, RESULT_MAX_MESSAGE_BYTES);
	assert_int_equal(report.cases[256].message.len, 0);
	assert_int_equal(report_count(&report, VERDICT_WRONG_ANSWER), 300);
}

static void only_a_clean_exit_with_a_passed_case_is_ok(UNUSED void **state)
{
	static const char passed[] = "<a><testcase/><testcase><skipped/></testcase></a>";
	static const char failed[] = "<a><testcase/><testcase><failure/></testcase></a>";
	static const struct {
		const char *xml;
		enum verdict before, after;
	} rows[] = {
		{ passed, VERDICT_OK, VERDICT_OK },
		{ passed, VERDICT_RUNTIME_ERROR, VERDICT_RUNTIME_ERROR },
		{ failed, VERDICT_OK, VERDICT_WRONG_ANSWER },
		{ failed, VERDICT_RUNTIME_ERROR, VERDICT_WRONG_ANSWER },
		{ failed, VERDICT_TIMEOUT, VERDICT_TIMEOUT },
		{ failed, VERDICT_OOM, VERDICT_OOM },
		{ "<a/>", VERDICT_OK, VERDICT_WRONG_ANSWER },
		{ "<testcase><skipped/></testcase>", VERDICT_OK, VERDICT_WRONG_ANSWER },
		{ "junk", VERDICT_OK, VERDICT_WRONG_ANSWER },
		{ "junk", VERDICT_RUNTIME_ERROR, VERDICT_RUNTIME_ERROR },
	};
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		auto_report struct report report = read_text(rows[i].xml);
		struct run_result run = { .verdict = rows[i].before };
		report_judge(&report, &run);
		assert_int_equal(run.verdict, rows[i].after);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_way_to_mark_a_case_is_known),
		cmocka_unit_test(several_files_are_read_in_the_order_of_their_paths),
		cmocka_unit_test(a_report_that_is_not_whole_has_no_case),
		cmocka_unit_test(the_caps_hold),
		cmocka_unit_test(only_a_clean_exit_with_a_passed_case_is_ok),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
