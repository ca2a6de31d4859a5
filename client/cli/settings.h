/* Where the server is, the token for it, and where the client keeps its files. */
#pragma once

#include "client.h"

/* Sets client->url and client->token: from --url, else the variables, else what `login` saved. A saved token is used
 * for the address that it was saved with and no other. */
void settings_load(struct client *client);

/* With a scheme, and without a trailing slash or /api/v1. */
const char *settings_tidy_url(struct client *client, const char *url);

/* Saves client->url and client->token, and returns the file's path or NULL. */
const char *settings_save(struct client *client);

const char *settings_spool(struct client *client);
