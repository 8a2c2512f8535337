#pragma once

#include <string_view>

namespace netparity {

// If the bytes start as a file that people commonly take for a model or its data, throws an error
// that says what they are and what to do.
void RefuseLookalikes(std::string_view head);

bool LooksLikeText(std::string_view bytes);

}  // namespace netparity
