/* message.h: what clgrade and a worker say to each other: JSON, optional bytes, and descriptors
 * (only towards the worker). */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/json.h"

enum {
    MESSAGE_MAX_JSON_BYTES = 4 << 20,
    MESSAGE_MAX_BLOB_BYTES = 32 << 20,
    MESSAGE_MAX_LOG_BYTES = 64 << 10, /* Of a compiler's log; the rest is cut. */
    MESSAGE_MAX_DESCRIPTORS = 64,
};

typedef struct {
    cJSON *json;
    GBytes *blob; /* May be NULL. */
    int descriptors[MESSAGE_MAX_DESCRIPTORS];
    int descriptor_count; /* The message never closes them. */
} Message;

/* A request for that operation, or with NULL an empty reply. */
Message *message_new(const char *operation);
void message_free(Message *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Message, message_free)

GBytes *message_encode(const Message *message);

/* Takes one message off the front of untrusted bytes. NULL without garbled means "not all here". */
Message *message_decode(GByteArray *received, bool *garbled);

/* Whether those bytes are garbled only in that they announce too large a blob. */
bool message_is_too_large(const GByteArray *received);

/* Sends from offset on, the descriptors with the first byte. Returns what send(2) does. */
ssize_t message_send_part(int socket, const Message *message, GBytes *encoded, size_t offset);

/* The worker's side, which blocks. Both fail once clgrade has gone. */
bool message_send(int socket, const Message *message);
Message *message_receive(int socket);
