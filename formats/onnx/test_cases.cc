#include "formats/onnx/test_cases.h"

#include <google/protobuf/unknown_field_set.h>

#include "formats/file.h"
#include "formats/onnx/import.h"
#include "formats/onnx/input_types.h"
#include "formats/onnx/model_file.h"
#include "formats/onnx/tensors.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

// In a SequenceProto and in an OptionalProto.
constexpr int kTensorField = 3;
constexpr int kSequenceField = 5;

std::vector<std::string> Fields(const std::string& message, int number) {
  google::protobuf::UnknownFieldSet fields;
  Require(fields.ParseFromString(message), "the test's data is damaged");
  std::vector<std::string> found;
  for (int i = 0; i < fields.field_count(); ++i) {
    if (fields.field(i).number() == number) found.emplace_back(fields.field(i).length_delimited());
  }
  return found;
}

void Read(const std::filesystem::path& path, const wire::ValueInfoProto& declared,
          NamedTensors& tensors) {
  std::vector<std::string> messages = {ReadFile(path)};
  if (declared.type().has_optional_type())
    messages = Fields(messages[0], IsSequence(declared) ? kSequenceField : kTensorField);
  if (IsSequence(declared) && !messages.empty()) messages = Fields(messages[0], kTensorField);
  for (size_t i = 0; i < messages.size(); ++i) {
    wire::TensorProto proto;
    Require(proto.ParseFromString(messages[i]), "the test's data is damaged");
    tensors.emplace(IsSequence(declared) ? ItemName(declared.name(), i) : declared.name(),
                    ToTensor(proto, "").ConvertedTo(ToDType(proto.data_type())));
  }
}

}  // namespace

TestCase ReadTestCase(const std::filesystem::path& folder) {
  const ModelFile file(folder / "model.onnx");
  const auto path = [&](const char* role, size_t index) {
    return folder / "test_data_set_0" / fmt::format("{}_{}.pb", role, index);
  };
  TestCase test;
  for (size_t index = 0; const std::string& name : InputNames(folder / "model.onnx"))
    Read(path("input", index++),
         *std::ranges::find(file.graph().input(), name, &wire::ValueInfoProto::name), test.inputs);
  for (size_t index = 0; const wire::ValueInfoProto& output : file.graph().output())
    Read(path("output", index++), output, test.outputs);
  return test;
}

}  // namespace netparity::onnx
