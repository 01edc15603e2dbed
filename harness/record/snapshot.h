/* snapshot.h: a project's folder in memory, with its files' times, so that a build can go on in
 * another folder. The folder's own path is replaced in every file, object files too, so that
 * neither CMake nor the compiler has to run again. Both folders' paths must be of one length. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Times for files that a snapshot did not have: older, and newer, than all of its own. */
#define SNAPSHOT_OLDEST G_MININT64
#define SNAPSHOT_NEWEST G_MAXINT64

typedef struct {
    char *path;
    GBytes *bytes;      /* NULL for a folder. */
    GBytes *source;     /* What was there before the build; NULL if nothing was. */
    gint64 modified_at; /* In nanoseconds. */
    bool is_product;    /* The build made or changed it. */
    guint64 inode;      /* Where it was written, since a renamed file keeps its time. */
} SnapshotFile;

/* A snapshot is an array of SnapshotFile. */
GPtrArray *snapshot_new(void);

/* Adds a copy, which shares the bytes. */
void snapshot_add(GPtrArray *snapshot, const SnapshotFile *file);
void snapshot_add_source(GPtrArray *snapshot, const char *path, GBytes *bytes, gint64 modified_at);

/* A table of path -> SnapshotFile, borrowed from the snapshot. */
GHashTable *snapshot_index(const GPtrArray *snapshot);

size_t snapshot_bytes(const GPtrArray *snapshot);

/* Fills root, which is in folder and must be new, and notes the times that the files got. */
bool snapshot_write(GPtrArray *snapshot, const char *folder, const char *root, GError **error);

/* What has become of a written snapshot. No command may be running there. NULL if it holds anything
 * but plain files and folders, or more than max_bytes. */
GPtrArray *snapshot_read(const GPtrArray *written, const char *folder, const char *root,
                         size_t max_bytes);

/* In the cache, where snapshots share their large files. It is saved under each key of a list that
 * ends with NULL. Loading gives NULL on a miss. */
void snapshot_save(const GPtrArray *snapshot, const char *const *keys);
GPtrArray *snapshot_load(const char *key);
