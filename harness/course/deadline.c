#include "course/deadline.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

GTimeZone *deadline_zone(const char *name, GError **error)
{
    /* GLib also takes POSIX rules, where "UTC+3" is three hours behind UTC. */
    const bool is_plain =
        g_regex_match_simple("^(UTC|[+-]\\d\\d:\\d\\d|[A-Za-z]+(/[\\w+-]+)+)$", name, 0, 0);
    GTimeZone *zone = is_plain ? g_time_zone_new_identifier(name) : NULL;
    return zone
               ?: error_set_null(
                      error, ERROR_USAGE,
                      "unknown time zone \"%s\": write a name such as Europe/Moscow, or +03:00",
                      name);
}

#define YEAR_FIRST "(?<year>\\d{4})[-/.](?<month>\\d\\d?)[-/.](?<day>\\d\\d?)"
#define DAY_FIRST "(?<day>\\d\\d?)\\.(?<month>\\d\\d?)\\.(?<year>\\d{4})"
/* As spreadsheets save a date. Only a number above 12 can be told to be the day. */
#define PAST_TWELVE "(?<day>1[3-9]|[23]\\d)"
#define SLASHED                                                                                    \
    "(" PAST_TWELVE "/(?<month>\\d\\d?)|(?<month>\\d\\d?)/" PAST_TWELVE ")/(?<year>\\d{4})"
/* As Moodle shows a date, after its weekday. */
#define IN_WORDS "([a-z]+, )?(?<day>\\d\\d?) (?<month_name>[a-z]{3,9}) (?<year>\\d{4})"
#define CLOCK                                                                                      \
    "(?<hour>\\d\\d?):(?<minute>\\d\\d)(:(?<second>\\d\\d)(\\.\\d+)?)?(\\s*(?<half>[AP]M))?"
#define OFFSET "(?<offset>Z|[+-]\\d\\d(:?\\d\\d)?)"

static int number_or(const GMatchInfo *match, const char *part, int fallback)
{
    g_autofree char *text = g_match_info_fetch_named(match, part);
    return text && *text ? (int)strtol(text, NULL, 10) : fallback;
}

/* Zero, which no date has, for a name that is not an English month's. */
static int month_of(const GMatchInfo *match)
{
    static const char *const names[] = {"January",   "February", "March",    "April",
                                        "May",       "June",     "July",     "August",
                                        "September", "October",  "November", "December"};
    g_autofree char *name = g_match_info_fetch_named(match, "month_name");
    for (int i = 0; name && *name && i < (int)G_N_ELEMENTS(names); i++)
        if (g_ascii_strncasecmp(name, names[i], strlen(name)) == 0)
            return i + 1;
    return number_or(match, "month", 0);
}

static int hour_of(const GMatchInfo *match)
{
    g_autofree char *half = g_match_info_fetch_named(match, "half");
    const int hour = number_or(match, "hour", 23);
    if (!half || !*half)
        return hour;
    return hour < 1 || hour > 12 ? -1 : hour % 12 + (g_ascii_toupper(*half) == 'P' ? 12 : 0);
}

static GDateTime *moment_from(const GMatchInfo *match, GTimeZone *zone)
{
    g_autofree char *offset = g_match_info_fetch_named(match, "offset");
    g_autoptr(GTimeZone) written_in =
        offset && *offset ? g_time_zone_new_identifier(offset) : g_time_zone_ref(zone);
    if (!written_in)
        return NULL;
    g_autoptr(GDateTime) moment = g_date_time_new(
        written_in, number_or(match, "year", 0), month_of(match), number_or(match, "day", 0),
        hour_of(match), number_or(match, "minute", 59), number_or(match, "second", 59));
    return moment && g_date_time_get_year(moment) < 9000 ? g_date_time_to_timezone(moment, zone)
                                                         : NULL;
}

static void *compile_form(void *unused G_GNUC_UNUSED)
{
    return g_regex_new("^\\s*(" YEAR_FIRST "|" DAY_FIRST "|" SLASHED "|" IN_WORDS ")((T|,? +)" CLOCK
                       " ?" OFFSET "?)?\\s*$",
                       G_REGEX_DUPNAMES | G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
}

GDateTime *deadline_parse(const char *text, GTimeZone *zone, GError **error)
{
    /* Each student's deadline is read several times in a run. */
    static GOnce compiled = G_ONCE_INIT;
    const GRegex *form = g_once(&compiled, compile_form, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GDateTime *deadline = g_regex_match(form, text, 0, &match) ? moment_from(match, zone) : NULL;
    if (!deadline)
        error_set(error, ERROR_USAGE,
                  "cannot read the date \"%s\": write year-month-day and a 24-hour time, such as "
                  "2025-09-21 23:59",
                  text);
    return deadline;
}

int deadline_days_late(GDateTime *deadline, GDateTime *moment)
{
    const GTimeSpan behind = g_date_time_difference(moment, deadline);
    if (behind <= 0)
        return 0;
    for (int days = MAX(1, behind / G_TIME_SPAN_DAY - 1);; days++) {
        g_autoptr(GDateTime) day_end = g_date_time_add_days(deadline, days);
        if (!day_end || g_date_time_compare(moment, day_end) <= 0)
            return days;
    }
}
