#include "api/judge0/request.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "api/judge0/encoding.h"
#include "base/field.h"
#include "base/utf8.h"

#define STORED_FORMAT 1
#define MAX_OPTION_CHARACTERS 512
#define LAST_ARCHIVED_ID 42

void judge0_request_free(struct judge0_request *request)
{
	for (size_t i = 0; i < JUDGE0_FIELD_COUNT; i++)
		buf_free(&request->values[i].bytes);
	json_free(&request->faults);
}

void judge0_request_fault(struct judge0_request *request, enum judge0_field field,
			  const char *format, ...)
{
	struct error fault;
	va_list args;
	va_start(args, format);
	vsnprintf(fault.message, sizeof(fault.message), format, args);
	va_end(args);
	if (!request->faults)
		request->faults = cJSON_CreateObject();
	const char *name = judge0_fields[field].name;
	cJSON *list = json_get(request->faults, name);
	cJSON_AddItemToArray(list ? list : cJSON_AddArrayToObject(request->faults, name),
			     json_text(slice_of(fault.message)));
}

bool judge0_is_blank(const struct judge0_request *request, enum judge0_field field)
{
	return !slice_trim(buf_slice(&request->values[field].bytes)).len;
}

/* A number or a boolean stands for its own spelling. */
static void read_text(struct judge0_request *request, enum judge0_field field, const cJSON *value,
		      bool in_base64)
{
	auto_buf struct buf encoded = { 0 };
	struct buf *bytes = &request->values[field].bytes;
	if (cJSON_IsString(value))
		json_unpack_text(in_base64 ? &encoded : bytes, value->valuestring);
	else if (cJSON_IsArray(value) || cJSON_IsObject(value))
		judge0_request_fault(request, field, "must be a string");
	else
		json_print(in_base64 ? &encoded : bytes, value);
	if (in_base64)
		judge0_decode_base64(bytes, buf_slice(&encoded));
}

static void fault_range(struct judge0_request *request, enum judge0_field field, bool is_too_large)
{
	const struct judge0_field_rule *rule = &judge0_fields[field];
	bool is_time = rule->kind == JUDGE0_KIND_SECONDS;
	if (is_too_large)
		judge0_request_fault(request, field, "must be less than or equal to %" PRId64 "%s",
				     is_time ? rule->max / 1000 : rule->max, is_time ? ".0" : "");
	else if (rule->min == 1)
		judge0_request_fault(request, field, "must be greater than 0");
	else
		judge0_request_fault(request, field, "must be greater than or equal to %" PRId64,
				     is_time ? rule->min / 1000 : rule->min);
}

static void read_number(struct judge0_request *request, enum judge0_field field, const cJSON *value)
{
	const struct judge0_field_rule *rule = &judge0_fields[field];
	bool is_time = rule->kind == JUDGE0_KIND_SECONDS;
	double number;
	if (json_to_number(value, &number) < 0) {
		judge0_request_fault(request, field, "is not a number");
		return;
	}
	number = is_time ? number * 1000 : trunc(number);
	if (number < (double)rule->min || number > (double)rule->max)
		fault_range(request, field, number > (double)rule->max);
	else /* A tiny time must not become 0, which means the most. */
		request->values[field].number = number > 0 && number < 1 ? 1 : llround(number);
}

static bool read_flag(const cJSON *value)
{
	static const char *const false_words[] = { "0", "f", "false", "off" };
	double number;
	if (json_to_number(value, &number) == 0)
		return number != 0;
	for (size_t i = 0; i < ARRAY_SIZE(false_words); i++)
		if (slice_is_nocase(slice_of(cJSON_GetStringValue(value)), false_words[i]))
			return false;
	return !cJSON_IsFalse(value);
}

static void read_language(struct judge0_request *request, const cJSON *value,
			  const struct judge0_reading *reading)
{
	int64_t *id = &request->values[JUDGE0_LANGUAGE_ID].number;
	if (json_to_int(value, id) < 0) {
		judge0_request_fault(request, JUDGE0_LANGUAGE_ID, "is not a number");
	} else if (!judge0_language_find(reading->languages, *id, &request->language)) {
		bool is_archived = !reading->is_extra && *id >= 1 && *id <= LAST_ARCHIVED_ID;
		judge0_request_fault(
			request, JUDGE0_LANGUAGE_ID, "language with id %" PRId64 " %s", *id,
			is_archived ? "is archived and cannot be used anymore" : "doesn't exist");
	}
}

static void read_field(struct judge0_request *request, enum judge0_field field, const cJSON *value,
		       const struct judge0_reading *reading)
{
	enum judge0_kind kind = judge0_fields[field].kind;
	bool is_text = kind == JUDGE0_KIND_BYTES || kind == JUDGE0_KIND_TEXT;
	request->values[field].number = judge0_fields[field].fallback;
	/* A form has no other way to leave a number out. */
	if (!value ||
	    (!is_text && cJSON_IsString(value) && !slice_trim(slice_of(value->valuestring)).len))
		return;
	request->values[field].given = true;
	if (is_text)
		read_text(request, field, value, kind == JUDGE0_KIND_BYTES && reading->in_base64);
	else if (kind == JUDGE0_KIND_ID)
		read_language(request, value, reading);
	else if (kind == JUDGE0_KIND_FLAG)
		request->values[field].number = read_flag(value);
	else
		read_number(request, field, value);
}

static void check_length(struct judge0_request *request, enum judge0_field field)
{
	struct slice text = buf_slice(&request->values[field].bytes);
	size_t count = 0;
	for (size_t i = 0; i < text.len; i++)
		count += (text.data[i] & 0xC0) != 0x80;
	if (count > MAX_OPTION_CHARACTERS)
		judge0_request_fault(request, field, "is too long (maximum is %d characters)",
				     MAX_OPTION_CHARACTERS);
}

static void check_together(struct judge0_request *request)
{
	const struct judge0_language *language = &request->language;
	bool is_multi_file = language->runs_on && !language->file;
	enum judge0_field program = is_multi_file ? JUDGE0_ADDITIONAL_FILES : JUDGE0_SOURCE_CODE;
	if (judge0_is_blank(request, program))
		judge0_request_fault(request, program, "can't be blank");
	if (is_multi_file && !judge0_is_blank(request, JUDGE0_SOURCE_CODE))
		judge0_request_fault(request, JUDGE0_SOURCE_CODE, "must be blank");
	if (!request->values[JUDGE0_LANGUAGE_ID].given)
		judge0_request_fault(request, JUDGE0_LANGUAGE_ID, "can't be blank");
	check_length(request, JUDGE0_COMPILER_OPTIONS);
	check_length(request, JUDGE0_ARGUMENTS);
	if (language->runs_on && !*language->compile_command &&
	    !judge0_is_blank(request, JUDGE0_COMPILER_OPTIONS))
		judge0_request_fault(
			request, JUDGE0_COMPILER_OPTIONS,
			"setting compiler options is only allowed for compiled languages");
	if (request->values[JUDGE0_NETWORK].number)
		judge0_request_fault(request, JUDGE0_NETWORK, "enabling network is not allowed");
}

void judge0_request_read(const cJSON *body, const struct judge0_reading *reading,
			 struct judge0_request *out)
{
	for (enum judge0_field field = JUDGE0_FIRST_REQUEST_FIELD; field < JUDGE0_FIELD_COUNT;
	     field++)
		read_field(out, field, json_get(body, judge0_fields[field].name), reading);
	check_together(out);
}

static void add_bytes(cJSON *json, const char *name, struct slice bytes)
{
	if (utf8_valid(bytes))
		json_add_slice(json, name, bytes);
	else
		json_add_base64(cJSON_AddObjectToObject(json, name), "base64", bytes);
}

void judge0_request_encode(struct buf *out, const struct judge0_request *request)
{
	auto_json cJSON *json = cJSON_CreateObject();
	json_add_int(json, "format", STORED_FORMAT);
	cJSON_AddItemToObject(json, "language", judge0_language_to_json(&request->language));
	for (enum judge0_field field = JUDGE0_FIRST_REQUEST_FIELD; field < JUDGE0_FIELD_COUNT;
	     field++) {
		const struct judge0_field_rule *rule = &judge0_fields[field];
		const struct judge0_value *value = &request->values[field];
		if (rule->kind == JUDGE0_KIND_SECONDS)
			cJSON_AddNumberToObject(json, rule->name, (double)value->number / 1000);
		else if (rule->kind == JUDGE0_KIND_FLAG)
			cJSON_AddBoolToObject(json, rule->name, value->number != 0);
		else if (rule->kind == JUDGE0_KIND_COUNT || rule->kind == JUDGE0_KIND_ID)
			json_add_int(json, rule->name, value->number);
		else if (value->given)
			add_bytes(json, rule->name, buf_slice(&value->bytes));
	}
	json_print(out, json);
}

cJSON *judge0_request_decode(struct slice stored)
{
	auto_json cJSON *json = NULL;
	if (json_parse_large(stored, &json, NULL) < 0 ||
	    json_get_int(json, "format", 0) != STORED_FORMAT)
		return NULL;
	return TAKE_PTR(json);
}

cJSON *judge0_request_echo(const cJSON *stored, enum judge0_field field, bool in_base64)
{
	const struct judge0_field_rule *rule = &judge0_fields[field];
	const cJSON *value = json_get(stored, rule->name);
	if (!value)
		return NULL;
	if (rule->kind == JUDGE0_KIND_SECONDS)
		return judge0_seconds(llround(value->valuedouble * 1000));
	if (rule->kind != JUDGE0_KIND_BYTES)
		return cJSON_Duplicate(value, true);
	auto_buf struct buf bytes = { 0 };
	if (field_content(value, rule->name, &bytes, NULL) < 0)
		return NULL;
	return judge0_text(buf_slice(&bytes), in_base64);
}
