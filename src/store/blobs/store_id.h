/* Tells one blob store from another, by whatever path or address a host reaches it. */
#pragma once

/* In hex. */
struct store_id {
	char text[16 + 1];
};
