/* Query strings, and the other request text that the API tier parses itself. */
#include <assert.h>
#include <string.h>

#include "base/utf8.h"
#include "fuzz.h"
#include "http/address.h"
#include "http/fastcgi_input.h"
#include "http/handover.h"
#include "http/origin.h"
#include "http/query.h"

static bool is_text(struct slice bytes)
{
	return utf8_valid(bytes) && !slice_contains(bytes, '\0');
}

static void read_parameters(struct slice query)
{
	static const char *const ranges[] = { "hour", "day", NULL };
	struct error err;
	auto_free char *tenant = NULL;
	const char *range = NULL;
	int64_t days = 30;
	bool wait = false;
	if (query_text(query, "tenant", &tenant, &err) == 0 && tenant)
		assert(*tenant && is_text(slice_of(tenant)));
	if (query_choice(query, "range", ranges, &range, &err) < 0)
		assert(!range && is_text(slice_of(err.message)));
	query_int(query, "days", 1, 400, &days, &err);
	assert(days >= 1 && days <= 400);
	query_bool(query, "wait", &wait, &err);

	CLEANUP(handover_free) struct handover handover = { 0 };
	handover_read(query, &(struct served_apis){ 0 }, &handover, &err);
}

/* Whatever is escaped comes back the same, and can break out of no header or parameter. */
static void round_trip(struct slice value)
{
	auto_buf struct buf query = { 0 };
	query_add(&query, "value", value);
	assert(strcspn(query.data, " \r\n#") == query.len && !strchr(query.data + 1, '&'));
	auto_free char *back = NULL;
	int r = query_text(buf_slice(&query), "value", &back, NULL);
	assert(is_text(value) ? r == 0 && slice_equal(slice_of(back), value) : r == -EINVAL);
}

static void sort_records(struct slice input)
{
	struct fastcgi_input state = { 0 };
	auto_buf struct buf head = { 0 };
	auto_buf struct buf body = { 0 };
	fastcgi_input_add(&state, slice_at(input, 0, input.len / 2), &head, &body);
	fastcgi_input_add(&state, slice_at(input, input.len / 2, input.len), &head, &body);
	assert(head.len + body.len <= input.len && (state.has_head || !body.len));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct slice input = { (const char *)data, size };
	read_parameters(input);
	round_trip(input);
	sort_records(input);

	auto_buf struct buf client = { 0 };
	address_print_client(&client, input);
	address_print_masked(&client, input);
	address_is_local(input);
	origin_host_is_ours(input, &(struct strv){ 0 });
	return 0;
}
