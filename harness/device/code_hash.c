#include "device/code_hash.h"

#include <elf.h>
#include <stdbool.h>
#include <string.h>

#include "base/cache.h"

enum {
    MAX_SEGMENTS = 32,
    MAX_IMAGES = 256,
};

/* The build id hashes the linker's temporary file names, so notes are blanked. */
static bool add_image(GChecksum *checksum, const char *image, size_t size)
{
    Elf64_Ehdr header;
    Elf64_Phdr segments[MAX_SEGMENTS];
    if (size < sizeof header)
        return false;
    memcpy(&header, image, sizeof header);
    const size_t table_bytes = header.e_phnum * sizeof *segments;
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_phnum == 0 ||
        header.e_phnum > MAX_SEGMENTS || header.e_phoff > size ||
        table_bytes > size - header.e_phoff)
        return false;
    memcpy(segments, image + header.e_phoff, table_bytes);

    size_t loaded = sizeof header;
    for (int i = 0; i < header.e_phnum; i++) {
        if (segments[i].p_offset > size || segments[i].p_filesz > size - segments[i].p_offset)
            return false;
        loaded = MAX(loaded, segments[i].p_offset + segments[i].p_filesz);
    }
    g_autofree char *copy = g_memdup2(image, loaded);
    memset(copy + offsetof(Elf64_Ehdr, e_shoff), 0, sizeof header.e_shoff);
    for (int i = 0; i < header.e_phnum; i++)
        if (segments[i].p_type == PT_NOTE && segments[i].p_filesz <= 64)
            memset(copy + segments[i].p_offset, 0, segments[i].p_filesz);
    cache_key_add(checksum, copy, loaded);
    return true;
}

/* Every image counts, so planting another's code among one's constants only changes the hash. */
static bool add_pocl(GChecksum *checksum, const char *data, size_t size)
{
    if (size < 8 || memcmp(data, "poclbin", 8) != 0)
        return false;
    int images = 0;
    for (const char *at = data; (at = memmem(at, data + size - at, ELFMAG, SELFMAG)); at++)
        if (++images > MAX_IMAGES || !add_image(checksum, at, data + size - at))
            return false;
    return images > 0;
}

static bool add_ptx(GChecksum *checksum, const char *data, size_t size)
{
    if (size < 2 || memcmp(data, "//", 2) != 0 || strnlen(data, size) + 1 < size)
        return false;
    g_autofree char *text = g_strndup(data, size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        if (!g_str_has_prefix(g_strchug(*line), "//"))
            cache_key_add_text(checksum, *line);
    return true;
}

void code_hash_add(GChecksum *checksum, GBytes *binary)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(binary, &size);
    if (!add_pocl(checksum, data, size) && !add_ptx(checksum, data, size))
        cache_key_add(checksum, data, size);
}
