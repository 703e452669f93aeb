/* A Java source's public class is found, whatever stands around it. */
#include "job/program/java_source.h"
#include "unit.h"

TEST(the_public_class_is_the_one_that_javac_would_name)
{
	static const char *const cases[][2] = {
		{ "public class A{}", "A" },
		{ "\xEF\xBB\xBFpublic\r\nfinal\tclass\r\nZoë$1<T> {}", "Zoë$1" },
		{ "package p; class B { public class In {} } public enum E {}", "E" },
		{ "// public class X\n/* public class Y */ public /**/ record R(int a) {}", "R" },
		{ "class B { char c = '{', d = '\\''; String s = \"\\\"{\"; } public class C {}",
		  "C" },
		{ "class B { String s = \"\"\"\n\" } public class X\"\"\"; } public class D {}",
		  "D" },
		{ "public @Uses({ X.class }) @interface Note {}", "Note" },
		{ "public void main() {} class Helper {}", "" },
		{ "class Main { public static void main(String[] a) {} }", "" },
		{ "public class ../x {}", "" },
		{ "public class A\xff {}", "" },
		{ "public class", "" },
		{ "/* public class A {}", "" },
		{ "\"\\", "" },
		{ "", "" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		auto_free char *name = slice_dup(java_public_class(slice_of(cases[i][0])));
		assert_string_equal(name, cases[i][1]);
	}
}

TEST(a_name_that_no_file_could_have_is_not_given)
{
	for (int len = JAVA_MAX_CLASS_BYTES; len <= JAVA_MAX_CLASS_BYTES + 1; len++) {
		auto_free char *source = xasprintf("public class A%0*d {}", len - 1, 0);
		assert_int_equal(java_public_class(slice_of(source)).len,
				 len == JAVA_MAX_CLASS_BYTES ? len : 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_public_class_is_the_one_that_javac_would_name),
		cmocka_unit_test(a_name_that_no_file_could_have_is_not_given),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
