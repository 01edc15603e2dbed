/* log_line.h: what one line of a build log says. Allocates nothing, since logs are long. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    LOG_OTHER,
    LOG_ERROR,
    LOG_FAILURE,
    LOG_WARNING,
    LOG_NOTE,
    LOG_PLACE, /* A place with no severity, such as "a.cpp:3:7: required from here". */
} LogKind;

/* Strings point into the line. */
typedef struct {
    LogKind kind;
    const char *file;
    size_t file_length;
    int line, column;
    const char *message;
    bool has_paragraph; /* CMake: the message is on the indented lines that follow. */
} LogLine;

/* Removes colours, a CI runner's timestamp and trailing space in place; returns what is left. */
char *log_line_clean(char *text, size_t length);

LogLine log_line_parse(const char *text);

/* A line of ^ and ~ that points into the line above it. */
bool log_line_is_caret(const char *text);

/* Quoted source with a margin, as in "  12 | int x;". */
bool log_line_has_margin(const char *text);
