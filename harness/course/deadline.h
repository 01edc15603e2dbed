/* deadline.h: deadlines as instructors write them, and how late a moment is. */
#pragma once

#include <glib.h>

/* A name from the tz database, "UTC" or an offset such as "+03:00". Faults are ERROR_USAGE. */
GTimeZone *deadline_zone(const char *name, GError **error);

/* The last second that is on time, in the zone: a date includes its whole day, and a time without
 * seconds its whole minute. Faults are ERROR_USAGE. */
GDateTime *deadline_parse(const char *text, GTimeZone *zone, GError **error);

/* Zero when on time. A late day ends at the deadline's time of day on the wall clock, so one with
 * a clock change has 23 or 25 hours. */
int deadline_days_late(GDateTime *deadline, GDateTime *moment);
