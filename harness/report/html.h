/* html.h: a class as one self-contained page, made of the files in page/ and the class's data. */
#pragma once

#include "report/class.h"

enum {
    HTML_MAX_SOURCE_BYTES = 128 << 10, /* Shown of one attempt's files together. */
};

/* A file that the page holds and offers. */
typedef struct {
    const char *label; /* NULL ends a list. */
    const char *name;
    GString *text;
} HtmlDownload;

/* Fails when the page's files are not installed. */
GString *html_report(const Class *class, const HtmlDownload *downloads, GError **error);
