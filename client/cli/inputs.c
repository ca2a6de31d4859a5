/* From operands to files that can be sent, and sent again. */
#include "inputs.h"

#include <sys/stat.h>

#include "base/text.h"
#include "files.h"

static bool add_ranks(struct client *client, const char *folder, struct words *files)
{
    struct words ranks = folder_list(client, folder, "rank_*");
    if (!ranks.count)
        ranks = folder_list(client, path_join(client, folder, "papi_hl_output"), "rank_*");
    for (size_t i = 0; i < ranks.count; i++)
        words_add(client, files, ranks.items[i]);
    return ranks.count || client_fail(client, STATUS_LOCAL,
                                      "%s is a folder without PAPI's rank files; name the files "
                                      "to send, as in %s/*",
                                      folder, folder);
}

static bool add_copy(struct client *client, FILE *source, const char *name, struct words *files, const char **scratch)
{
    *scratch = *scratch ? *scratch : folder_make_temporary(client);
    const char *folder = *scratch ? folder_make_unique(client, *scratch, "") : NULL;
    if (!folder)
        return false;
    words_add(client, files, path_join(client, folder, name));
    return file_copy(client, source, files->items[files->count - 1]);
}

bool inputs_add(struct client *client, const char *operand, struct words *files, const char **scratch)
{
    if (text_equal(operand, "-"))
        return add_copy(client, stdin, "stdin", files, scratch);
    if (path_is_folder(operand))
        return add_ranks(client, operand, files);
    FILE *file = fopen(operand, "re");
    if (!file)
        return client_fail_errno(client, "read", operand);
    struct stat status;
    bool added = true;
    if (fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode))
        words_add(client, files, operand);
    else
        added = add_copy(client, file, path_base(operand), files, scratch);
    fclose(file);
    return added;
}
