/* host_reader.h: reads launches out of a C++ host program's text, without compiling or running it.
 * It follows integer arithmetic through variables, macros and one-line functions, and gives up
 * rather than guess. */
#pragma once

#include <glib.h>

#include "base/json.h"

typedef struct {
    /* For each of the settings' "kernels": the arguments of a clg_launch that follow the kernel's
     * name, as C. NULL when the program never launches it. */
    GPtrArray *launches;
    bool mentions_launch;  /* It launches something, if only under another name. */
    int unclear_line;      /* Of the first launch that could not be followed; else zero. */
    const char *other_api; /* Set when the program chooses only that. Borrowed from settings. */
} HostReading;

/* settings is the "host_code" object of a task.json; text has its includes pasted in. */
HostReading *host_reader_read(const cJSON *settings, const char *text, size_t size);

void host_reading_free(HostReading *reading);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostReading, host_reading_free)
