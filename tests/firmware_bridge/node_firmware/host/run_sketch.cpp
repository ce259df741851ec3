#include "node_firmware.ino"

int main() {
  analog_counts[A0] = 369;  // 12 mA, and A1's wire is cut
  setup();
  loop();
  now_ms = WARMUP_MS;
  loop();
  now_ms = 0;  // millis() has wrapped
  loop();
  setup();
  loop();
}
