#pragma once

namespace netparity::peers {

// The GFLOP/s of float32 multiply-adds that touch no memory, on all threads for about that long.
double MeasurePeak(int threads, double seconds);

}  // namespace netparity::peers
