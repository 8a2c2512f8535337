#include "kernels/plain/layouts.h"

#include "kernels/plain/kernels.h"

namespace netparity {
namespace {

Tensor Reordered(const Tensor& tensor, const Layout& from, const Layout& to) {
  if (from.SameAs(to, tensor.shape())) return tensor;
  Tensor result(tensor.type());
  AsLoop(plain::PrepareReorder(tensor.type(), from, to))(
      {{tensor.data()}, {result.mutable_data()}});
  return result;
}

}  // namespace

Tensor ToLayout(const Tensor& value, const Layout& layout) {
  return Reordered(value, Layout::RowMajor(value.type().rank()), layout);
}

Tensor FromLayout(const Tensor& memory, const Layout& layout) {
  return Reordered(memory, layout, Layout::RowMajor(memory.type().rank()));
}

}  // namespace netparity
