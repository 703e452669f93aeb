#include "host/nginx_errors.h"

#include <inttypes.h>
#include <string.h>

#include "api/front_ends.h"

struct page {
	int status;
	enum api_error error;
	const char *message;
};

/* Two errors share a code, so one that has the status too is preferred. */
static int find_error(struct slice code, struct page *page)
{
	int r = -EINVAL;
	for (enum api_error error = 0; error < api_error_count; error++) {
		if (slice_is(code, api_error_code(error)) &&
		    (r < 0 || api_error_status(error) == page->status)) {
			page->error = error;
			r = 0;
		}
	}
	return r;
}

static void print_return(struct buf *out, const struct front_end *front_end,
			 const struct page *page)
{
	auto_answer struct answer answer = { .status = page->status };
	front_end->answer_error(&answer, page->error, page->message, SLICE(""));
	struct slice body = slice_trim(buf_slice(&answer.content));
	buf_printf(out, "return %d '", answer.status);
	for (size_t i = 0; i < body.len; i++) {
		if (body.data[i] == '\'' || body.data[i] == '\\')
			buf_add_byte(out, '\\');
		buf_add_byte(out, body.data[i]);
	}
	/* This also keeps nginx from putting a page of its own in place of an empty body. */
	buf_add_text(out, "\\n';");
}

static void print_branch(struct buf *out, const struct nginx_errors *site, const char *condition,
			 const struct front_end *front_end, const struct page *page)
{
	buf_printf(out, "\t\t\tif (%s) { ", condition);
	if (front_end->admits_any_origin)
		buf_printf(out, "set %s *; ", site->origin_variable);
	print_return(out, front_end, page);
	buf_add_text(out, " }\n");
}

/* $request_uri, since $uri is the error page's by then. */
static void print_branches(struct buf *out, const struct nginx_errors *site,
			   const struct front_end *front_end, const struct page *page)
{
	auto_buf struct buf condition = { 0 };
	if (site->judge0_port && strcmp(front_end->name, "judge0") == 0) {
		buf_printf(&condition, "$server_port = %" PRId64, site->judge0_port);
		print_branch(out, site, buf_text(&condition), front_end, page);
		buf_truncate(&condition, 0);
	}
	buf_printf(&condition, "$request_uri ~ \"^/*\\Q%s\\E/*(?:", site->prefix);
	for (const char *const *base = front_end->base_paths; *base; base++)
		buf_printf(&condition, "%s\\Q%s\\E", base == front_end->base_paths ? "" : "|",
			   *base);
	buf_add_text(&condition, ")(?:[/?]|$)\"");
	print_branch(out, site, buf_text(&condition), front_end, page);
}

int nginx_errors_print(const struct nginx_errors *site, struct slice error, struct buf *out,
		       struct error *err)
{
	struct slice status_text = { 0 };
	struct slice code = { 0 };
	slice_split(&error, ' ', &status_text);
	slice_split(&error, ' ', &code);
	int64_t status = 0;
	int r = slice_to_int(status_text, 400, 599, &status);
	auto_free char *message = slice_dup(slice_trim(error));
	struct page page = { .status = (int)status, .message = message };
	if (r < 0 || find_error(code, &page) < 0)
		return error_set(err, EINVAL, "the nginx template has an unknown error: %s",
				 message);

	for (const struct front_end *const *other = front_ends + 1; *other; other++)
		if (front_end_is_on(*other, site->settings))
			print_branches(out, site, *other, &page);
	buf_add_text(out, "\t\t\t");
	print_return(out, front_ends[0], &page);
	buf_add_byte(out, '\n');
	return 0;
}
