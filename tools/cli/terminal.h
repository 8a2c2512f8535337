// Text for people.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

namespace netparity::cli {

// Names come from files, and must not be able to move the cursor or fake a line.
std::string Printable(std::string_view text);

void PrintLine(std::string_view text, std::FILE* stream = stdout);
// Throws if anything that was printed to stdout is lost.
void FinishOutput();

// "label    value", with the values of all such lines aligned.
void PrintField(std::string_view label, std::string_view value);

// Columns are as wide as their widest cell.
using Row = std::vector<std::string>;
void PrintTable(const std::vector<Row>& rows, std::string_view indent = "");

// "8.18 GFLOP", "9.63 MB"
std::string WithUnit(double value, std::string_view unit);

// "1 node", "2 nodes"
std::string Counted(size_t count, std::string_view noun);

}  // namespace netparity::cli
