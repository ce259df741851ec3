// A stand-in for Arduino's EEPROM, as it is when new.
#pragma once
#include <stdint.h>

inline struct Eeprom {
  uint16_t kept = 0xFFFF;
  void get(int, uint16_t &value) { value = kept; }
  void put(int, uint16_t value) { kept = value; }
} EEPROM;
