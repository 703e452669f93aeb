#include "api/cee/report_query.h"

#include <string.h>

#include "http/query.h"

int read_tenant(const struct exchange *exchange, char **out, struct error *err)
{
	int r = query_text(exchange->query, "tenant", out, err);
	const char *scope = caller_scope(&exchange->caller);
	if (r < 0 || !scope)
		return r;
	if (!*out)
		*out = slice_dup(slice_of(scope));
	else if (strcmp(*out, scope) != 0)
		return error_set(err, EACCES, "tenant must be this key's own tenant");
	return 0;
}

void fail_query(struct exchange *exchange, int code, const struct error *err)
{
	exchange_fail(exchange, code == -EACCES ? API_FORBIDDEN : API_BAD_REQUEST, "%s",
		      err->message);
}
