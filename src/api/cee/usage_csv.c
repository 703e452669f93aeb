#include "api/cee/usage_csv.h"

#include <inttypes.h>
#include <string.h>

#include "api/cee/usage_json.h"
#include "base/utf8.h"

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

/*
 * A spreadsheet would run text that starts like a formula, unless an apostrophe comes first. In
 * locales whose list separator is ";" it also starts a new cell after each semicolon.
 */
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

static void add_row(struct buf *out, const char *tenant, const struct usage_day *day)
{
	buf_printf(out, "%s,", day->date);
	add_text_cell(out, tenant);
	buf_printf(out, ",%" PRId64 ",", day->jobs);
	auto_json cJSON *cpu_seconds = usage_cpu_seconds(day);
	json_print(out, cpu_seconds);
	for (enum verdict verdict = 0; verdict < JOB_VERDICT_COUNT; verdict++)
		buf_printf(out, ",%" PRId64, day->verdicts[verdict]);
	buf_add_text(out, "\r\n");
}

void usage_print_csv(struct buf *out, const struct usage *usage)
{
	auto_buf struct buf rows = { 0 };
	for (size_t i = 0; i < usage->tenant_count; i++) {
		const struct tenant_usage *tenant = &usage->tenants[i];
		for (size_t day = 0; day < tenant->day_count; day++)
			add_row(&rows, tenant->name, &tenant->days[day]);
	}
	bool is_ascii = true;
	for (size_t i = 0; i < rows.len; i++)
		is_ascii &= (unsigned char)rows.data[i] < 0x80;

	/* Excel reads UTF-8 only after a byte-order mark, which scripts are better off without. */
	buf_printf(out, "%sdate,tenant,jobs,cpu_seconds", is_ascii ? "" : UTF8_BOM);
	for (enum verdict verdict = 0; verdict < JOB_VERDICT_COUNT; verdict++)
		buf_printf(out, ",%s", verdict_name(verdict));
	buf_add_text(out, "\r\n");
	buf_add_slice(out, buf_slice(&rows));
}
