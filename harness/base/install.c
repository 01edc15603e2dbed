#include "base/install.h"

#include <glib.h>

#include "base/file.h"
#include "version.h"

const char *install_version(void)
{
    return CLGRADE_VERSION;
}

const char *install_build_id(void)
{
    return CLGRADE_BUILD;
}

static const char *under_prefix(const char *folder, const char *relative)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    return file_join(file_absolute("../..", program), folder, "clgrade", relative);
}

const char *install_data_path(const char *relative)
{
    return under_prefix("share", relative);
}

const char *install_helper_path(const char *relative)
{
    return under_prefix("lib", relative);
}

const char *install_cache_path(const char *relative)
{
    return file_join(g_get_user_cache_dir(), "clgrade", relative);
}
