#include "api/request_rules.h"

#include <sys/param.h>

#include "job/features.h"

void request_store_free(struct request_store *store)
{
	strv_free(&store->named);
	strv_free(&store->missing);
}

struct limits request_ceiling(const struct request_rules *rules, const struct language *language)
{
	struct limits ceiling = limits_ceiling(language, rules->settings);
	if (rules->max_timeout_ms)
		ceiling.wall_ms = ceiling.cpu_ms = MIN(ceiling.wall_ms, rules->max_timeout_ms);
	if (rules->max_memory_mb) {
		ceiling.memory_mb = MIN(ceiling.memory_mb, rules->max_memory_mb);
		ceiling.stack_mb = MAX(ceiling.memory_mb, language->stack_mb);
	}
	return ceiling;
}

struct limits request_describe_limits(const struct request_rules *rules,
				      const struct language *language, cJSON *object)
{
	struct limits ceiling = request_ceiling(rules, language);
	struct limits defaults = limits_default(language);
	limits_clamp(&defaults, &ceiling);
	json_add_int(object, "timeout_ms", defaults.wall_ms);
	json_add_int(object, "memory_mb", defaults.memory_mb);
	json_add_int(object, "max_timeout_ms", ceiling.wall_ms);
	json_add_int(object, "max_memory_mb", ceiling.memory_mb);
	return defaults;
}

void request_finish_spec(const struct request_rules *rules, const struct language *language,
			 struct job_spec *spec)
{
	struct limits ceiling = request_ceiling(rules, language);
	spec_clamp(spec, &ceiling);
	features_note_needs(spec, language);
	spec_need_feature(spec, FEATURE_SPEC);
}
