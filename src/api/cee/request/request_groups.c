#include "api/cee/request/request_groups.h"

#include "api/cee/request/request_fields.h"
#include "base/utf8.h"
#include "job/group_tree.h"

/* `requires` is a list of names, or just one. */
static int read_required(const cJSON *value, struct strv *out, struct error *err)
{
	if (!cJSON_IsString(value))
		return field_sized_list(value, "requires", SPEC_MAX_REQUIRED_GROUPS,
					SPEC_MAX_TOOL_ARGS_BYTES, out, err);
	const char *name = "";
	int r = field_text(value, "requires", &name, err);
	if (*name)
		strv_add(out, name);
	return r;
}

static int read_rules(const cJSON *item, struct spec_group *group, struct error *err)
{
	int r = field_choice(json_get(item, "aggregate"), "aggregate", aggregate_names, err);
	if (r < 0)
		return r;
	group->aggregate = (enum aggregate)r;
	r = field_choice(json_get(item, "verdict"), "verdict", verdict_rule_names, err);
	if (r < 0)
		return r;
	group->verdict_rule = (enum verdict_rule)r;

	const struct {
		const char *name;
		bool *flag;
		struct score *score;
	} fields[] = {
		{ "accept_if_any_accepted", .flag = &group->accept_if_any_accepted },
		{ "stop_on_failure", .flag = &group->stop_on_failure },
		{ "ignored", .flag = &group->ignored },
		{ "points", .score = &group->points },
		{ "failed_points", .score = &group->failed_points },
		{ "max_score", .score = &group->max_score },
	};
	r = read_required(json_get(item, "requires"), &group->required, err);
	for (size_t i = 0; i < ARRAY_SIZE(fields) && r == 0; i++) {
		const cJSON *value = json_get(item, fields[i].name);
		r = fields[i].flag ? field_flag(value, fields[i].name, fields[i].flag, err)
				   : score_read(value, fields[i].name, fields[i].score, err);
	}
	return r;
}

static int read_group(struct request_reader *reader, const cJSON *item)
{
	auto_buf struct buf given = { 0 };
	json_unpack_text(&given, item->string);
	struct field_name name = field_name("groups[\"%s\"]", utf8_excerpt(buf_slice(&given)).text);
	if (!cJSON_IsObject(item))
		return field_wrong_type(item, name.text, "an object", reader->err);
	if (!reader->spec->tests.count)
		return error_set(reader->err, EINVAL, "groups has no meaning without tests");
	reader_note_unknown(reader, item, request_group_fields, field_name("%s.", name.text).text);
	int r = read_rules(item, spec_add_group(reader->spec, item->string), reader->err);
	return r < 0 ? error_wrap(reader->err, r, "%s", name.text) : 0;
}

int request_read_groups(struct request_reader *reader)
{
	const cJSON *groups = json_get(reader->body, "groups");
	/* The whole job may come on top of the others. */
	int r = field_object(groups, "groups", SPEC_MAX_GROUPS + 1, reader->err);
	for (const cJSON *item = groups ? groups->child : NULL; item && r == 0; item = item->next)
		if (!cJSON_IsNull(item))
			r = read_group(reader, item);
	auto_group_tree struct group_tree tree = { 0 };
	return r < 0 ? r : group_tree_build(reader->spec, &tree, reader->err);
}
