#pragma once

#include <string>
#include <vector>

#include "jobs/hunt/journal.h"

namespace netparity::cli {

// Wrong values come first and crashes last, and new findings before known ones.
std::vector<jobs::FuzzTally::Finding> InOrderOfWeight(const jobs::FuzzTally& tally);

// It links to the cases, and so belongs in the hunt's folder.
std::string HuntHtml(const jobs::Journal& journal);

}  // namespace netparity::cli
