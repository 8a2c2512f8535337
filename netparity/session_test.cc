#include "netparity/session.h"

#include <google/protobuf/text_format.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <map>
#include <numeric>
#include <random>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "formats/file.h"
#include "formats/onnx/model_file.h"
#include "graph/testing/matchers.h"

namespace netparity::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

// Large enough for the weights to be let go once they are packed.
constexpr int64_t kWidth = 160;

// y = tanh(table[ids] * first') * second
constexpr const char* kTextModel = R"(
  input { name: 'ids' type { tensor_type { elem_type: 7 shape { dim { dim_param: 'length' } } } } }
  node { op_type: 'Gather' input: ['table', 'ids'] output: 'x' }
  node { op_type: 'Transpose' input: 'first' output: 'turned' }
  node { op_type: 'MatMul' input: ['x', 'turned'] output: 'sums' }
  node { op_type: 'Tanh' input: 'sums' output: 'hidden' }
  node { op_type: 'MatMul' input: ['hidden', 'second'] output: 'y' })";

class SessionTest : public testing::Test {
 protected:
  SessionTest() {
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): tests are repeatable.
    for (const char* name : {"table", "first", "second"}) {
      std::vector<float>& values = weights[name];
      for (int64_t i = 0; i < kWidth * kWidth; ++i)
        values.push_back(std::uniform_real_distribution<float>(-0.3, 0.3)(random));
    }
    Save(kTextModel);
  }

  void Save(const std::string& graph) const {
    ::onnx::ModelProto model;
    ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(
        "ir_version: 8 opset_import { version: 17 } graph { " + graph + " output { name: 'y' } }",
        &model));
    for (const auto& [name, values] : weights) {
      ::onnx::TensorProto& tensor = *model.mutable_graph()->add_initializer();
      tensor.set_name(name);
      tensor.set_data_type(::onnx::TensorProto::FLOAT);
      tensor.add_dims(kWidth);
      tensor.add_dims(kWidth);
      tensor.mutable_raw_data()->assign(reinterpret_cast<const char*>(values.data()),
                                        values.size() * sizeof(float));
    }
    WriteFile(file, model.SerializeAsString());
  }

  static NamedTensors Text(int64_t length) {
    Ints ids;
    for (int64_t i = 0; i < length; ++i) ids.push_back(((7 * i) + length) % kWidth);
    return {{"ids", Tensor::Of({length}, ids)}};
  }

  // Against the formula, in double.
  void ExpectRight(const Session& session, int64_t length) const {
    const NamedTensors text = Text(length);
    const Tensor y = session.Run(text).at("y");
    ASSERT_EQ(y.shape(), Shape({length, kWidth}));
    const float* first = weights.at("first").data();
    const float* second = weights.at("second").data();
    double worst = 0;
    int64_t index = 0;
    for (const int64_t id : text.at("ids").ToInts()) {
      const float* x = weights.at("table").data() + (id * kWidth);
      std::vector<double> sums(kWidth);
      for (int64_t h = 0; h < kWidth; ++h) {
        const double hidden =
            std::tanh(std::inner_product(x, x + kWidth, first + (h * kWidth), 0.0));
        for (int64_t i = 0; i < kWidth; ++i) sums[i] += hidden * second[(h * kWidth) + i];
      }
      for (const double sum : sums) {
        const double error = std::abs(y.At(index++) - sum);
        if (std::isnan(error) || error > worst) worst = error;
      }
    }
    EXPECT_LT(worst, 1e-5) << "at length " << length;
  }

  std::map<std::string, std::vector<float>> weights;
  fs::path file = ScratchFolder() / "model.onnx";
};

TEST_F(SessionTest, RunsAnyLengthAndPacksOnce) {
  const Session session(file);
  ExpectRight(session, 9);
  EXPECT_EQ(session.statistics().weights_packed, 2);
  for (const int64_t length : {1, 2, 70, 9, 17, 1}) ExpectRight(session, length);
  EXPECT_EQ(session.statistics().weights_packed, 2);
  EXPECT_EQ(session.statistics().plans_compiled, 5);
}

TEST_F(SessionTest, ResultsDoNotDependOnEarlierShapes) {
  const Session used(file, {.most_plans = 2});
  for (const int64_t length : {100, 1, 33, 2, 100, 1})
    EXPECT_EQ(used.Run(Text(length)), Session(file).Run(Text(length))) << length;
  EXPECT_EQ(used.statistics().plans, 2);
}

TEST_F(SessionTest, ThreadsShareOneWhilePlansComeAndGo) {
  constexpr int64_t kLengths = 6;
  std::vector<NamedTensors> expected(kLengths);
  for (int64_t i = 0; i < kLengths; ++i) expected[i] = Session(file).Run(Text(1 + (5 * i)));
  const Session session(file, {.most_plans = 3});
  std::vector<std::jthread> threads;
  for (int64_t thread = 1; thread <= 4; ++thread) {
    threads.emplace_back([&, thread] {
      for (int64_t round = 0; round < 60; ++round) {
        const int64_t i = ((round * thread) + (round / 7)) % kLengths;
        EXPECT_EQ(session.Run(Text(1 + (5 * i))), expected[i]);
      }
    });
  }
}

TEST_F(SessionTest, OutputsOutlastLaterRunsAndTheSession) {
  Tensor y;
  {
    const Session session(file);
    y = session.Run(Text(3)).at("y");
    session.Run({{"ids", Tensor::Of<int64_t>({3}, {0, 0, 0})}});
  }
  EXPECT_EQ(y, Session(file).Run(Text(3)).at("y"));
}

TEST_F(SessionTest, AnInputThatDecidesAShapeGetsAPlanForEachValue) {
  Save(R"(
    input { name: 'x' type { tensor_type { elem_type: 1 shape { dim { dim_value: 6 } } } } }
    input { name: 'to' type { tensor_type { elem_type: 7 shape { dim { dim_value: 2 } } } } }
    node { op_type: 'Reshape' input: ['x', 'to'] output: 'y' })");
  const fs::path caffe2 = file.parent_path() / "predict_net.pbtxt";
  WriteFile(caffe2, "op { type: 'Reshape' input: 'x' input: 'to' output: 'y' output: 'old' }");
  for (const fs::path& model : {file, caffe2}) {
    const Session session(model);
    // The caller fills the same memory again.
    Tensor to = Tensor::Of<int64_t>({2}, {-1, -1});
    for (const int64_t rows : {2, 3, 2}) {
      to.mutable_values<int64_t>()[0] = rows;
      EXPECT_EQ(session.Run({{"x", Tensor::Filled({DType::kF32, {6}}, 4)}, {"to", to}}).at("y"),
                Tensor::Filled({DType::kF32, {rows, 6 / rows}}, 4))
          << model;
    }
    EXPECT_EQ(session.statistics().plans_compiled, 2) << model;
  }
}

TEST_F(SessionTest, AReshapedTableOfBytesIsPackedOnce) {
  Save(fmt::format(R"(
    input {{ name: 'ids' type {{ tensor_type {{ elem_type: 7 shape {{ dim {{ dim_param: 'n' }} }} }} }} }}
    initializer {{ name: 'bytes' data_type: 2 dims: [256, 16, 16] raw_data: '{}' }}
    node {{ op_type: 'Flatten' input: 'bytes' output: 'rows' }}
    node {{ op_type: 'Gather' input: ['rows', 'ids'] output: 'y' }})",
                   std::string(1 << 16, 'a')));
  const Session session(file);
  for (const int64_t length : {1, 2, 3}) EXPECT_EQ(session.Run(Text(length)).at("y").At(0), 'a');
  EXPECT_EQ(session.statistics().weights_packed, 1);
}

TEST_F(SessionTest, AStateKeepsItsCacheAndOutlivesTheSession) {
  // The logits are the largest of the rows of all tokens so far.
  Save(R"(
    input { name: 'input_ids' type { tensor_type { elem_type: 7 shape {
      dim { dim_value: 1 } dim { dim_param: 'new' } } } } }
    input { name: 'past' type { tensor_type { elem_type: 1 shape {
      dim { dim_value: 1 } dim { dim_param: 'old' } dim { dim_value: 160 } } } } }
    node { op_type: 'Gather' input: ['table', 'input_ids'] output: 'rows' }
    node { op_type: 'Concat' input: ['past', 'rows'] output: 'present'
           attribute { name: 'axis' type: INT i: 1 } }
    node { op_type: 'ReduceMax' input: 'present' output: 'y'
           attribute { name: 'axes' type: INTS ints: 1 } }
    output { name: 'present' })");
  const auto largest = [&](const Ints& tokens) {
    std::vector<float> row(kWidth, -1);
    for (const int64_t token : tokens) {
      for (int64_t i = 0; i < kWidth; ++i)
        row[i] = std::max(row[i], weights["table"][(token * kWidth) + i]);
    }
    return Tensor::Of({kWidth}, row);
  };
  State state = Session(file).Start({.capacity = 2});
  EXPECT_EQ(state.Feed({3, 1}), largest({3, 1}));
  EXPECT_EQ(state.Feed({4}), largest({3, 1, 4}));
  state.Rewind(1);
  EXPECT_THROW(state.Feed({9, kWidth}), Error);
  EXPECT_EQ(state.Feed({5}), largest({3, 5}));
  EXPECT_EQ(state.length(), 2);
  EXPECT_FALSE(state.is_in_place());
}

TEST_F(SessionTest, TheDataMayDecideAShape) {
  Save(R"(
    input { name: 'x' type { tensor_type { elem_type: 1 shape { dim { dim_value: 4 } } } } }
    node { op_type: 'Relu' input: 'x' output: 'positive' }
    node { op_type: 'NonZero' input: 'positive' output: 'places' }
    node { op_type: 'Gather' input: ['x', 'places'] output: 'y' })");
  const Session session(file);
  const auto positives = [&](const std::vector<float>& x) {
    return session.Run({{"x", Tensor::Of({4}, x)}}).at("y");
  };
  EXPECT_EQ(positives({1, -2, 3, 0}), Tensor::Of<float>({1, 2}, {1, 3}));
  EXPECT_EQ(positives({0, 0, 0, -1}), Tensor::Filled({DType::kF32, {1, 0}}, 0));
  EXPECT_EQ(positives({0, 5, -1, 6}), Tensor::Of<float>({1, 2}, {5, 6}));
  // The count decides the plan, and not the values.
  EXPECT_EQ(session.statistics().plans_compiled, 2);
}

TEST_F(SessionTest, EachRunDrawsAnewUnlessItIsGivenASeed) {
  Save(R"(
    input { name: 'x' type { tensor_type { elem_type: 1 shape { dim { dim_value: 4 } } } } }
    node { op_type: 'RandomNormalLike' input: 'x' output: 'y' })");
  const Session session(file);
  NamedTensors inputs = {{"x", Tensor::Filled({DType::kF32, {4}}, 0)}};
  EXPECT_NE(session.Run(inputs), session.Run(inputs));
  inputs.emplace("random_seed", Tensor::Of<int64_t>({}, {7}));
  EXPECT_EQ(session.Run(inputs), session.Run(inputs));
}

// After a relu, a single row gets a kernel with another packing, for which the file is read again.
class SecondPackingTest : public SessionTest {
 protected:
  void SetUp() override {
    if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "without AVX2 there is only one kernel";
    std::string graph = kTextModel;
    Save(graph.replace(graph.find("Tanh"), 4, "Relu"));
  }
};

TEST_F(SecondPackingTest, TheFileMayHaveBeenReplaced) {
  const NamedTensors expected = Session(file).Run(Text(1));
  const Session session(file);
  session.Run(Text(4));
  WriteFile(file, "another file, renamed over it");
  EXPECT_EQ(session.Run(Text(1)), expected);
  EXPECT_EQ(session.statistics().weights_packed, 3);
}

TEST_F(SecondPackingTest, AFileThatWasWrittenIntoIsRefused) {
  const NamedTensors expected = Session(file).Run(Text(5));
  const Session session(file);
  session.Run(Text(4));
  std::ofstream(file) << "in place";
  EXPECT_THAT([&] { session.Run(Text(1)); }, FailsWith("has been written to since it was loaded"));
  EXPECT_EQ(session.Run(Text(5)), expected);
}

TEST_F(SessionTest, BadInputsAreNamedAndSpoilNothing) {
  const Session session(file);
  const auto run = [&](const NamedTensors& inputs) { return [=] { session.Run(inputs); }; };
  EXPECT_THAT(run({}), FailsWith("ids"));
  EXPECT_THAT(run({{"idz", Text(2).at("ids")}}), FailsWith("idz"));
  EXPECT_THAT(run({{"ids", Tensor::Of<int64_t>({1, 1}, {0})}}), FailsWith("[1,1]"));
  EXPECT_THAT(run({{"ids", Tensor::Of<float>({1}, {0})}}), FailsWith("f32"));
  EXPECT_THAT(run({{"ids", Tensor::Of<int64_t>({2}, {0, kWidth})}}), FailsWith("160"));
  ExpectRight(session, 2);
}

TEST_F(SessionTest, BadOptionsAreRefusedAtOnce) {
  const auto open = [&](const SessionOptions& options) {
    return [=, this] { Session(file, options); };
  };
  EXPECT_THAT(open({.threads = 0}), FailsWith("thread count"));
  EXPECT_THAT(open({.most_plans = 0}), FailsWith("at least one plan"));
  EXPECT_THAT(open({.disabled_passes = {"Nonsense"}}), FailsWith("Nonsense"));
  EXPECT_THAT(open({.tuning_file = "absent.json"}), FailsWith("absent.json"));
  EXPECT_THAT([] { Session("absent.onnx"); }, FailsWith("absent.onnx"));
}

TEST_F(SessionTest, TheProcessHoldsNoLibTorch) {
  ExpectRight(Session(file), 2);
  std::ostringstream libraries;
  libraries << std::ifstream("/proc/self/maps").rdbuf();
  EXPECT_THAT(libraries.str(), HasSubstr("libdnnl"));
  EXPECT_THAT(libraries.str(), testing::Not(HasSubstr("libtorch")));
}

}  // namespace
}  // namespace netparity::test
