/* Describes the data of a transfer, so that buffers can be told apart by what they hold. */
#include "layer.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLES = 4096,
    KEPT_SLOTS = 4096,
};

static uint32_t word_at(const char *data, size_t index)
{
    uint32_t word;
    memcpy(&word, data + index * sizeof word, sizeof word);
    return word;
}

/* Data that is too large to keep is only sampled. */
static uint64_t hash_of(const char *data, size_t bytes)
{
    const size_t words = bytes / sizeof(uint32_t);
    const size_t stride = bytes > RECORD_MAX_DATA_BYTES ? words / SAMPLES | 1 : 1;
    uint64_t lanes[4] = {bytes}, hash = 0;
    for (size_t i = 0, turn = 0; i < words; i += stride, turn++)
        lanes[turn % 4] = record_fold(lanes[turn % 4], word_at(data, i));
    for (size_t i = words * sizeof(uint32_t); i < bytes; i++)
        hash = record_fold(hash, (unsigned char)data[i]);
    for (int i = 0; i < 4; i++)
        hash = record_fold(hash, lanes[i]);
    return hash;
}

static bool is_worth_keeping(uint64_t hash, size_t bytes)
{
    static _Atomic uint64_t kept[KEPT_SLOTS];
    static _Atomic size_t kept_bytes;
    if (bytes > RECORD_MAX_DATA_BYTES || kept_bytes + bytes > RECORD_MAX_ALL_DATA_BYTES ||
        atomic_exchange(&kept[hash % KEPT_SLOTS], hash) == hash)
        return false;
    kept_bytes += bytes;
    return true;
}

void data_describe(Call *call, const void *data)
{
    const size_t bytes = call->record.transfer.bytes, word = sizeof(uint32_t);
    size_t body = bytes;
    if (bytes >= word && bytes % word == 0) {
        const uint32_t last = word_at(data, bytes / word - 1);
        body = memcmp(data, (const char *)data + word, bytes - word) == 0 ? 0 : bytes - word;
        while (body > 0 && word_at(data, body / word - 1) == last)
            body -= word;
        call->record.transfer.pattern = last;
    }
    call->record.transfer.flags |= TRANSFER_DESCRIBED;
    call->record.transfer.body_bytes = body;
    call->record.transfer.hash = hash_of(data, bytes);
    if (body > 0 && is_worth_keeping(call->record.transfer.hash, bytes))
        call->data = data;
}

static const char *replacements;
static size_t replacement_bytes;

__attribute__((constructor)) static void read_replacements(void)
{
    const char *path = getenv(RECORD_REPLACE_VARIABLE);
    FILE *file = path ? fopen(path, "re") : NULL;
    char *bytes = file ? malloc(2 * RECORD_MAX_ALL_DATA_BYTES) : NULL;
    if (bytes)
        replacement_bytes = fread(bytes, 1, 2 * RECORD_MAX_ALL_DATA_BYTES, file);
    replacements = bytes;
    if (file)
        fclose(file);
}

/* A copy is never freed, since a write that does not block may still need it. */
const void *data_to_send(const void *data, size_t bytes)
{
    uint64_t count;
    for (size_t at = 0; data && at + sizeof count <= replacement_bytes;
         at += sizeof count + 2 * count) {
        memcpy(&count, replacements + at, sizeof count);
        const char *own = replacements + at + sizeof count;
        char *copy = count <= bytes && memcmp(data, own, count) == 0 ? malloc(bytes) : NULL;
        if (copy)
            return memcpy(memcpy(copy, data, bytes), own + count, count);
    }
    return data;
}
