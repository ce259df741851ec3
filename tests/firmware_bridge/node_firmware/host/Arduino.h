// A stand-in for the Arduino core, whose serial port is standard output.
#pragma once
#include <stdint.h>
#include <stdio.h>

enum { A0 = 14, A1 };
inline unsigned long now_ms;
inline int analog_counts[16];

inline unsigned long millis() { return now_ms; }
inline void delay(unsigned long ms) { now_ms += ms; }
inline int analogRead(uint8_t pin) { return analog_counts[pin]; }
inline void randomSeed(unsigned long) {}
inline long random(long limit) { return limit / 2; }

inline struct SerialPort {
  void begin(unsigned long) {}
  size_t write(const uint8_t *data, size_t length) { return fwrite(data, 1, length, stdout); }
} Serial;
