#include "job/callback.h"

#include <stdlib.h>

void job_callback_free(struct job_callback *callback)
{
	free(callback->url);
	free(callback->receiver);
	*callback = (struct job_callback){ 0 };
}
