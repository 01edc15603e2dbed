/* bundle.h: a list of files as one block of bytes, to send to a worker or keep in the cache. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* `g_autoptr(GVariantBuilder) bundle = bundle_new();` */
GVariantBuilder *bundle_new(void);

/* A mode with S_IFDIR makes a folder. */
void bundle_add(GVariantBuilder *bundle, const char *path, guint32 mode, GBytes *bytes);

GBytes *bundle_end(GVariantBuilder *bundle);

/* Any bytes are accepted, and paths are as untrusted as the bytes. Stops when visit gives false. */
typedef bool (*BundleVisitor)(const char *path, guint32 mode, GBytes *bytes, void *context);
bool bundle_visit(GBytes *bundle, BundleVisitor visit, void *context);
