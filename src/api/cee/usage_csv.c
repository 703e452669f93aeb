#include "api/cee/usage_csv.h"

#include <inttypes.h>
#include <string.h>

#include "base/utf8.h"
#include "job/verdict.h"

static bool starts_formula(const char *text)
{
	/* Spreadsheets for East Asian locales also take the full-width signs. */
	static const char *const signs[] = { "=",      "+",	 "-",	   "@",
					     "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20" };
	text += strspn(text, " \t\r\n\"");
	for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
		if (slice_starts_with(slice_of(text), signs[i]))
			return true;
	return false;
}

/* An apostrophe makes a cell text. Where the list separator is ";", a cell starts after one too. */
static void add_text_cell(struct buf *out, const char *text)
{
	buf_add_byte(out, '"');
	for (const char *at = text; *at; at++) {
		if ((at == text || at[-1] == ';') && starts_formula(at))
			buf_add_byte(out, '\'');
		if (*at == '"')
			buf_add_byte(out, '"');
		buf_add_byte(out, *at);
	}
	buf_add_byte(out, '"');
}

static void add_row(struct buf *out, const char *tenant, const cJSON *day)
{
	auto_buf struct buf cpu_seconds = { 0 };
	json_print(&cpu_seconds, json_get(day, "cpu_seconds"));
	buf_printf(out, "%s,", json_get_text(day, "date", ""));
	add_text_cell(out, tenant);
	buf_printf(out, ",%" PRId64 ",%s", json_get_int(day, "jobs", 0), buf_text(&cpu_seconds));
	for (int i = 0; i < JOB_VERDICT_COUNT; i++)
		buf_printf(
			out, ",%" PRId64,
			json_get_int(json_get(day, "verdicts"), verdict_name((enum verdict)i), 0));
	buf_add_text(out, "\r\n");
}

void usage_print_csv(struct buf *out, const cJSON *tenants)
{
	auto_buf struct buf rows = { 0 };
	bool is_ascii = true;
	const cJSON *tenant;
	const cJSON *day;
	cJSON_ArrayForEach(tenant, tenants) {
		const cJSON *days = json_get(tenant, "days");
		cJSON_ArrayForEach(day, days)
			add_row(&rows, json_get_text(tenant, "tenant", ""), day);
	}
	for (size_t i = 0; i < rows.len; i++)
		is_ascii &= (unsigned char)rows.data[i] < 0x80;

	/* Excel needs the mark to read UTF-8; scripts are better off without it. */
	buf_printf(out, "%sdate,tenant,jobs,cpu_seconds", is_ascii ? "" : UTF8_BOM);
	for (int i = 0; i < JOB_VERDICT_COUNT; i++)
		buf_printf(out, ",%s", verdict_name((enum verdict)i));
	buf_add_text(out, "\r\n");
	buf_add_slice(out, buf_slice(&rows));
}
