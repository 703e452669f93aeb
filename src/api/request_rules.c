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

void request_finish_spec(const struct request_rules *rules, const struct language *language,
			 struct job_spec *spec)
{
	struct limits ceiling = request_ceiling(rules, language);
	spec_clamp(spec, &ceiling);
	features_note_needs(spec, language);
	spec_need_feature(spec, FEATURE_SPEC);
}
