#include "job/id.h"

#include <string.h>
#include <uuid.h>

void job_id_generate(char out[JOB_ID_SIZE])
{
	uuid_t uuid;
	uuid_generate_random(uuid);
	uuid_unparse_lower(uuid, out);
}

bool job_id_parse(struct slice text, char out[JOB_ID_SIZE])
{
	char copy[JOB_ID_SIZE] = "";
	if (text.len != JOB_ID_SIZE - 1)
		return false;
	memcpy(copy, text.data, text.len);
	uuid_t uuid;
	if (uuid_parse(copy, uuid) != 0)
		return false;
	uuid_unparse_lower(uuid, out);
	return true;
}
