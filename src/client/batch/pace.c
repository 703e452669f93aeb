#include "client/batch/pace.h"

#include <math.h>
#include <sys/param.h>

#include "client/batch/options.h"

#define MIN_TARGET 16
#define QUEUED_SECONDS 2
#define FADE_SECONDS 3.0
#define MIN_PAUSE_MS 50
#define MAX_PAUSE_MS 1000
/* The next look comes when about this part of the jobs has ended. */
#define PART_PER_LOOK 0.25

struct pace pace_start(int64_t fixed)
{
	return (struct pace){ fixed ? fixed : MIN_TARGET, MIN_PAUSE_MS, fixed };
}

void pace_update(struct pace *pace, struct pace_look look)
{
	double seconds = (double)MAX(look.elapsed_ms, 1) / 1000;
	double kept = exp(-seconds / FADE_SECONDS);
	pace->ended = pace->ended * kept + (double)look.ended;
	pace->seconds = pace->seconds * kept + seconds;
	double per_second = pace->ended / pace->seconds;

	/* It at most doubles, since a run that goes on finds many jobs ended at its first look. */
	double wanted = fmin(2.0 * (double)pace->target,
			     2.0 * (double)look.running + QUEUED_SECONDS * per_second);
	if (!pace->fixed)
		pace->target = (int64_t)fmax(MIN_TARGET, fmin(wanted, BATCH_MAX_AT_ONCE));

	double pause_ms = 1.5 * (double)pace->pause_ms;
	if (look.ended)
		pause_ms = 1000 * PART_PER_LOOK * (double)(look.running + look.queued) / per_second;
	pace->pause_ms = (int64_t)fmax(MIN_PAUSE_MS, fmin(pause_ms, MAX_PAUSE_MS));
}
