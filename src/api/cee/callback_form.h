/* The callback of cee's own API: a signed POST of the record. */
#pragma once

#include "job/callback.h"

extern const struct callback_form cee_callback_form;
