#include <assert.h>
#include <stdio.h>

#include "firedamp_node.h"

int main(void) {
    firedamp_node node = {200, 0xBEEF, 0xFFFFFFFF};
    firedamp_channel channels[FIREDAMP_MAX_CHANNELS + 1] = {
        {FIREDAMP_GOOD, 0.7f}, {FIREDAMP_GOOD, -12.5f},   {FIREDAMP_WARMING, 0},
        {FIREDAMP_FAULT, 0},   {FIREDAMP_UNDER_RANGE, 0}, {FIREDAMP_OVER_RANGE, 0},
    };
    uint8_t frame[FIREDAMP_FRAME_BYTES(FIREDAMP_MAX_CHANNELS + 1)];
    assert(firedamp_encode(&node, channels, 2, frame, FIREDAMP_FRAME_BYTES(2) - 1) == 0);
    assert(firedamp_encode(&node, channels, FIREDAMP_MAX_CHANNELS + 1, frame, sizeof frame) == 0);
    fwrite(frame, 1, firedamp_encode(&node, channels, 6, frame, FIREDAMP_FRAME_BYTES(6)), stdout);
    fwrite(frame, 1, firedamp_encode(&node, channels, FIREDAMP_MAX_CHANNELS, frame, sizeof frame), stdout);
    return 0;
}
