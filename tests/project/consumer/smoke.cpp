#include <kernsel/core/named_device.hpp>

#include "shipped_library.hpp"

// Needs the headers, fmt and the embedded file, and compiles in a tenth of main.cpp's time.
int main() {
  const kernsel::Result<kernsel::Device> device = kernsel::named_device("mi210");
  if (device) fmt::print("{} {}\n", shipped_library().bytes.substr(0, 7), device->name());
  return device ? 0 : 1;
}
