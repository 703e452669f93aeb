#include "api/front_ends.h"

#include "api/cee/routes.h"
#include "api/jobe/routes.h"
#include "api/judge0/routes.h"
#include "api/mcp/routes.h"
#include "api/piston/routes.h"
#include "base/alloc.h"

/* clang-format off */
const struct front_end *const front_ends[] = {
	&cee_front_end,
	&jobe_front_end,
	&mcp_front_end,
	&piston_front_end,
	&judge0_front_end,
	NULL,
};
/* clang-format on */

bool front_end_is_on(const struct front_end *front_end, const struct settings *settings)
{
	return front_end == front_ends[0] ||
	       strv_contains(&settings->compatible_apis, front_end->name);
}

int served_apis_load(const struct settings *settings, const struct languages *languages,
		     struct served_apis *out, struct error *err)
{
	out->items = xcalloc(ARRAY_SIZE(front_ends), sizeof(*out->items));
	int r = 0;
	for (const struct front_end *const *each = front_ends; *each && r == 0; each++) {
		if (!front_end_is_on(*each, settings))
			continue;
		struct served_api *served = &out->items[out->count++];
		served->front_end = *each;
		if ((*each)->has_table)
			r = id_table_load((*each)->name, settings, languages, &served->table, err);
	}
	return r;
}

void served_apis_free(struct served_apis *apis)
{
	for (size_t i = 0; i < apis->count; i++)
		id_table_free(&apis->items[i].table);
	free(apis->items);
	*apis = (struct served_apis){ 0 };
}
