#include "adapt/windows.h"

struct mc_window mc_window_at(struct mc_schedule schedule, uint64_t transition)
{
    if (transition < schedule.span.begin || transition >= schedule.span.end)
        return (struct mc_window){0, 0};
    struct mc_window window = {.end = schedule.span.begin};
    double length = (double)schedule.first;
    while (window.end <= transition) {
        window.begin = window.end;
        window.end += (uint64_t)length;
        length *= schedule.growth;
        if (window.end + (uint64_t)length > schedule.span.end)
            window.end = schedule.span.end;
    }
    return window;
}
