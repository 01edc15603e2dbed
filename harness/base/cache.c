#include "base/cache.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cache_limit.h"
#include "base/file.h"
#include "base/install.h"

enum {
    MAX_ENTRY_BYTES = 64 << 20,
    DIGEST_LENGTH = 64,
};

GChecksum *cache_key_new(void)
{
    GChecksum *key = g_checksum_new(G_CHECKSUM_SHA256);
    cache_key_add_text(key, install_build_id());
    return key;
}

void cache_key_add(GChecksum *key, const void *data, size_t size)
{
    g_checksum_update(key, (const guchar *)&size, sizeof size);
    g_checksum_update(key, data, size);
}

void cache_key_add_text(GChecksum *key, const char *text)
{
    cache_key_add(key, text, text ? strlen(text) : 0);
}

/* The key is part of the digest, so an entry under another's name is damaged too. */
static char *digest(const char *key, const void *data, size_t size)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    cache_key_add_text(checksum, key);
    cache_key_add(checksum, data, size);
    return g_strdup(g_checksum_get_string(checksum));
}

GBytes *cache_get(const char *section, const char *key)
{
    const char *path = file_join(install_cache_path(section), key);
    g_autoptr(GBytes) entry = file_read(path, MAX_ENTRY_BYTES, NULL);
    if (!entry || g_bytes_get_size(entry) <= DIGEST_LENGTH)
        return NULL;
    const char *data = g_bytes_get_data(entry, NULL);
    const size_t size = g_bytes_get_size(entry) - DIGEST_LENGTH;
    g_autofree char *wanted = digest(key, data + DIGEST_LENGTH, size);
    if (memcmp(data, wanted, DIGEST_LENGTH) != 0)
        return NULL;
    utimensat(AT_FDCWD, path, NULL, 0);
    return g_bytes_new_from_bytes(entry, DIGEST_LENGTH, size);
}

cJSON *cache_get_json(const char *section, const char *key)
{
    g_autoptr(GBytes) bytes = cache_get(section, key);
    return bytes ? json_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL) : NULL;
}

void cache_put(const char *section, const char *key, const void *data, size_t size)
{
    const char *path = file_join(install_cache_path(section), key);
    g_autofree char *checksum = digest(key, data, size);
    g_autoptr(GString) entry = g_string_append_len(g_string_new(checksum), data, size);
    /* Private, since evidence quotes students' code. */
    if (g_mkdir_with_parents(install_cache_path(section), 0700) == 0 &&
        file_write(path, entry->str, entry->len, NULL))
        cache_limit_add(entry->len);
}

void cache_put_json(const char *section, const char *key, const cJSON *json)
{
    g_autofree char *text = json_print(json, false);
    cache_put(section, key, text, strlen(text));
}
