#pragma once

namespace netparity::peers {

// The GB/s at which all threads read far more memory than the caches hold, for about that long.
double MeasureBandwidth(int threads, double seconds);

}  // namespace netparity::peers
