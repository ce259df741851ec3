/* Encodes the frames that Firedamp's `node` driver reads. C99, with no allocation and no I/O. */
#ifndef FIREDAMP_NODE_H
#define FIREDAMP_NODE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FIREDAMP_MAX_CHANNELS 32
#define FIREDAMP_FRAME_BYTES(channels) (15u + 5u * (channels))

typedef enum {
    FIREDAMP_MISSING = 0, /* so that a channel left zeroed is not clean air */
    FIREDAMP_GOOD = 1,
    FIREDAMP_WARMING = 2,
    FIREDAMP_FAULT = 3,
    FIREDAMP_UNDER_RANGE = 4,
    FIREDAMP_OVER_RANGE = 5
} firedamp_status;

typedef struct {
    firedamp_status status;
    float value; /* read only when the status is FIREDAMP_GOOD */
} firedamp_channel;

typedef struct {
    uint8_t id;
    uint16_t boot;     /* must differ from one start to the next */
    uint32_t sequence; /* the encoder counts it up */
} firedamp_node;

/* Returns the frame's length, or 0 if `count` is out of range or `capacity` is too small. */
size_t firedamp_encode(firedamp_node *node, const firedamp_channel *channels, size_t count,
                       uint8_t *frame, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
