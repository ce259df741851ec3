// A sensor node for a 5 V Arduino Uno or Nano, with two 4-20 mA transmitters on 150 ohm shunts.
// The gateway's config has node_id = 1 and fields = ["ch4", "co"].
#include <Arduino.h>
#include <EEPROM.h>

#include "firedamp_node.h"

const uint8_t NODE_ID = 1;
const unsigned long PERIOD_MS = 1000;
const unsigned long WARMUP_MS = 60000;
const float MILLIAMPS_PER_COUNT = 5000.0f / 1024 / 150;

struct Input {
  uint8_t pin;
  float at20mA;
};
const Input INPUTS[] = {{A0, 5.0f}, {A1, 500.0f}};  // %vol and ppm
const size_t COUNT = sizeof INPUTS / sizeof INPUTS[0];

firedamp_node node = {NODE_ID, 0, 0};
bool warm = false;

// A cut wire or a shorted loop is a fault, and not clean air. Gas detectors give 21 to 22 mA for too much gas.
firedamp_channel measure(uint8_t pin, float at20mA) {
  float milliamps = analogRead(pin) * MILLIAMPS_PER_COUNT;
  if (!warm) return {FIREDAMP_WARMING, 0};
  if (milliamps <= 3.6f || milliamps >= 26.0f) return {FIREDAMP_FAULT, 0};
  if (milliamps < 3.8f) return {FIREDAMP_UNDER_RANGE, 0};
  if (milliamps > 20.5f) return {FIREDAMP_OVER_RANGE, 0};
  return {FIREDAMP_GOOD, (milliamps - 4) / 16 * at20mA};
}

void setup() {
  Serial.begin(9600);
  EEPROM.get(0, node.boot);
  node.boot++;
  EEPROM.put(0, node.boot);
  randomSeed(NODE_ID + 256UL * node.boot);
}

void loop() {
  warm = warm || millis() >= WARMUP_MS;  // millis() wraps after 49 days
  firedamp_channel channels[COUNT];
  for (size_t index = 0; index < COUNT; index++) {
    channels[index] = measure(INPUTS[index].pin, INPUTS[index].at20mA);
  }
  uint8_t frame[FIREDAMP_FRAME_BYTES(COUNT)];
  Serial.write(frame, firedamp_encode(&node, channels, COUNT, frame, sizeof frame));
  // An uneven pause keeps two nodes on one radio channel from colliding every time.
  delay(PERIOD_MS * 3 / 4 + random(PERIOD_MS / 2));
}
