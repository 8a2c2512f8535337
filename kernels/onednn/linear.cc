#include "kernels/onednn/layer.h"

namespace netparity::onednn {
namespace {

// oneDNN wants all three tensors to have one rank.
Desc DescribeWithRank(Shape shape, const Layout& layout, int64_t rank) {
  const int64_t added = rank - std::ssize(shape);
  Layout wider = Layout::RowMajor(added);
  for (const int64_t axis : layout.order) wider.order.push_back(axis + added);
  shape.insert(shape.begin(), added, 1);
  // It recognises a layout by its strides, also those of axes of extent 1, and misreads attention's
  // two views if such an axis lies elsewhere.
  for (const Layout& known : {Layout::RowMajor(rank), Layout{{0, 2, 1, 3}}, Layout{{0, 3, 1, 2}}}) {
    if (std::ssize(known.order) == rank && wider.SameAs(known, shape))
      return Describe(shape, known);
  }
  return Describe(shape, wider);
}

// An operand as the product sees it. A transposed one is the same memory with two axes renamed.
struct Factor {
  Factor(Value value, const Layout& stored, bool transposed)
      : shape(value.shape()), layout(stored) {
    if (!transposed) return;
    shape = Permuted(shape, MatrixTransposeOrder(value.rank()));
    layout = stored.AfterTranspose(MatrixTransposeOrder(value.rank()));
  }

  // The layout in which to store the operand for the product to see it row-major.
  static Layout Plain(Value value, bool transposed) {
    return {transposed ? MatrixTransposeOrder(value.rank()) : Iota(value.rank())};
  }

  Shape shape;
  Layout layout;
};

// Weights get the layout that suits so many rows, however many there are.
constexpr int64_t kCommonRows = 128;

Desc CommonRows(int64_t width, dnnl::memory::data_type type = dnnl::memory::data_type::f32) {
  return {{kCommonRows, width}, type, dnnl::memory::format_tag::ab};
}

Desc CommonMatMulWeights(const Desc& any) {
  const Shape shape = any.get_dims();
  return dnnl::matmul::primitive_desc(Engine(), CommonRows(shape[0], any.get_data_type()), any,
                                      CommonRows(shape[1]), Attributes())
      .weights_desc();
}

Desc CommonLinearWeights(const Desc& any) {
  const Shape shape = any.get_dims();
  return dnnl::inner_product_forward::primitive_desc(Engine(), dnnl::prop_kind::forward_inference,
                                                     CommonRows(shape[1], any.get_data_type()), any,
                                                     CommonRows(shape[0]), Attributes())
      .weights_desc();
}

Layer MatMulLayer(const MatMul& op, const Node& node, const Layout& a_layout,
                  const Layout& b_layout) {
  const Factor a(node.input(0), a_layout, op.transpose_a);
  const Factor b(node.input(1), b_layout, op.transpose_b);
  const int64_t rank = node.output().rank();
  Layer layer{.x = DescribeWithRank(a.shape, a.layout, rank),
              .x_layout = a_layout,
              .result_layout = Layout::RowMajor(rank),
              .weights = DescribeWithRank(b.shape, b.layout, rank),
              .weights_layout = b_layout,
              .result = DescribeRowMajor(node.output().shape()),
              .post_ops = op.post_ops};

  if (b.shape.size() == 2 && rank > 2) {  // One matrix for the whole batch makes one large product.
    const int64_t rows = ElementCount(a.shape) / b.shape[0];
    layer.x = DescribeRowMajor({rows, b.shape[0]});
    layer.x_layout = Factor::Plain(node.input(0), op.transpose_a);
    layer.weights = DescribeWithRank(b.shape, b.layout, 2);
    layer.result = DescribeRowMajor({rows, b.shape[1]});
  }
  if (b.shape.size() == 2) layer.common_weights = CommonMatMulWeights;
  layer.describe = [result = layer.result](const Desc& x, const Desc& weights,
                                           const dnnl::primitive_attr& attributes) {
    return dnnl::matmul::primitive_desc(Engine(), x, weights, result, attributes);
  };
  return layer;
}

}  // namespace

Kernel Prepare(const Linear& op, const Node& node, Operands operands, Arithmetic arithmetic) {
  const Shape& weights = node.input(1).shape();
  const int64_t rows = node.output().type().element_count() / weights[0];
  const Layout layout = Layout::RowMajor(node.output().rank());
  Layer layer{.x = DescribeRowMajor({rows, weights[1]}),
              .x_layout = layout,
              .result_layout = layout,
              .weights = Describe(weights, operands[1].layout),
              .weights_layout = operands[1].layout,
              .result = DescribeRowMajor({rows, weights[0]}),
              .has_bias = op.has_bias,
              .post_ops = op.post_ops,
              .arithmetic = arithmetic,
              .common_weights = CommonLinearWeights};
  layer.describe = [bias = op.has_bias ? DescribeRowMajor({weights[0]}) : Desc(),
                    result = layer.result](const Desc& x, const Desc& packed,
                                           const dnnl::primitive_attr& attributes) {
    return dnnl::inner_product_forward::primitive_desc(Engine(), dnnl::prop_kind::forward_inference,
                                                       x, packed, bias, result, attributes);
  };
  return PrepareLayer(std::move(layer), node, operands);
}

Kernel Prepare(const MatMul& op, const Node& node, Operands operands, Arithmetic arithmetic) {
  // Attention multiplies transposed views, which oneDNN's fast kernel reads as they are.
  Layer layer = MatMulLayer(op, node, operands[0].layout, operands[1].layout);
  const std::string kernel = layer.describe(layer.x, layer.weights, Attributes()).impl_info_str();
  if (SpeedOf(kernel) != Speed::kAnyStrides) {
    // Constant weights are packed from the layout that they have.
    const Layout b_layout =
        operands[1].constant ? operands[1].layout : Factor::Plain(node.input(1), op.transpose_b);
    layer = MatMulLayer(op, node, Factor::Plain(node.input(0), op.transpose_a), b_layout);
  }
  layer.arithmetic = arithmetic;
  return PrepareLayer(std::move(layer), node, operands);
}

}  // namespace netparity::onednn
