#include "kernels/onednn/layer.h"

namespace netparity::onednn {

Kernel Prepare(const Linear& op, const Node& node, Operands operands) {
  const Shape& weights = node.input(1).shape();
  const int64_t rows = node.output().type().element_count() / weights[0];
  const Layout layout = Layout::RowMajor(node.output().rank());
  Layer layer{.x_layout = layout,
              .result_layout = layout,
              .weights = Describe(weights, operands[1].layout),
              .weights_layout = operands[1].layout,
              .result = DescribeRowMajor({rows, weights[0]}),
              .has_bias = op.has_bias,
              .post_ops = op.post_ops};
  layer.describe = [x = DescribeRowMajor({rows, weights[1]}),
                    bias = op.has_bias ? DescribeRowMajor({weights[0]}) : Desc(),
                    result = layer.result](const Desc& packed,
                                           const dnnl::primitive_attr& attributes) {
    return dnnl::inner_product_forward::primitive_desc(Engine(), dnnl::prop_kind::forward_inference,
                                                       x, packed, bias, result, attributes);
  };
  return PrepareLayer(std::move(layer), node, operands);
}

}  // namespace netparity::onednn
