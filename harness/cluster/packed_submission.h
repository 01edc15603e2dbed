/* packed_submission.h: a submission as JSON and files, so that it can be graded where its source
 * cannot be reached. */
#pragma once

#include "base/json.h"
#include "submission/submission.h"

/* A folder that holds each distinct file once, named by its hash. */
typedef struct {
    const char *folder;
    GHashTable *files; /* Interned hash -> GBytes: those that have been packed or read. */
    size_t size;       /* Of those that have been packed. */
} FileStore;

FileStore file_store_new(const char *folder);

void file_store_clear(FileStore *store);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FileStore, file_store_clear)

cJSON *submission_pack(const Submission *submission, FileStore *store, GError **error);

/* NULL when the JSON or a file is damaged. */
Submission *submission_unpack(const cJSON *json, FileStore *store);
