#include "firedamp_node.h"

#include <string.h>

#define VERSION 1

typedef char float_must_have_32_bits[sizeof(float) == sizeof(uint32_t) ? 1 : -1];

static uint8_t *put(uint8_t *at, uint32_t value, size_t bytes) {
    for (; bytes > 0; bytes--, value >>= 8) {
        *at++ = (uint8_t)value;
    }
    return at;
}

/* Bit by bit, since a table would take half of an Uno's memory. */
static uint32_t crc32_of(const uint8_t *at, const uint8_t *end) {
    uint32_t crc = 0xFFFFFFFFu;
    while (at < end) {
        crc ^= *at++;
        for (int bit = 0; bit < 8; bit++) {
            crc = (crc >> 1) ^ ((crc & 1u) ? 0xEDB88320u : 0u);
        }
    }
    return ~crc;
}

size_t firedamp_encode(firedamp_node *node, const firedamp_channel *channels, size_t count,
                       uint8_t *frame, size_t capacity) {
    if (count == 0 || count > FIREDAMP_MAX_CHANNELS || capacity < FIREDAMP_FRAME_BYTES(count)) {
        return 0;
    }
    uint8_t *at = frame;
    *at++ = 0xA5;
    *at++ = 0x5A;
    *at++ = VERSION;
    *at++ = node->id;
    at = put(at, node->boot, 2);
    at = put(at, node->sequence++, 4);
    *at++ = (uint8_t)count;
    for (size_t index = 0; index < count; index++) {
        uint32_t bits;
        memcpy(&bits, &channels[index].value, sizeof bits);
        *at++ = (uint8_t)channels[index].status;
        at = put(at, bits, 4);
    }
    at = put(at, crc32_of(frame, at), 4);
    return (size_t)(at - frame);
}
