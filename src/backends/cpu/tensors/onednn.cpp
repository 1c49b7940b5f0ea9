#include "backends/cpu/tensors/onednn.hpp"

#include "base/errors.hpp"

#if __has_include(<oneapi/dnnl/dnnl_threadpool.h>)

#include <oneapi/dnnl/dnnl.h>
#include <oneapi/dnnl/dnnl_threadpool.h>

#include <algorithm>
#include <oneapi/dnnl/dnnl_threadpool_iface.hpp>
#include <utility>

#include "backends/cpu/tensors/nan_keeping.hpp"
#include "base/buffer.hpp"
#include "base/library_search.hpp"
#include "base/threads.hpp"

namespace graphynx::cpu {
namespace {

const std::optional<SharedLibrary>& library() {
  static const std::optional<SharedLibrary> found = []() -> std::optional<SharedLibrary> {
    for (const std::string& path : library_candidates("libdnnl.so.3", "GRAPHYNX_ONEDNN", {})) {
      std::optional<SharedLibrary> opened = SharedLibrary::open(path);
      if (opened && opened->find<void()>("dnnl_threadpool_interop_stream_create") != nullptr) return opened;
    }
    return {};
  }();
  return found;
}

template <class Function>
Function* find(const char* name) {
  Function* function = nullptr;
  library()->bind(function, name);
  return function;
}

void check(dnnl_status_t status, const char* name) {
  if (status == dnnl_out_of_memory) throw std::bad_alloc();
  if (status != dnnl_success)
    throw DeviceError(std::string("oneDNN failed in ") + name + ", with status " + std::to_string(status),
                      "GRAPHYNX_PORTABLE=1 does without it");
}

#define DNNL(name)                                                            \
  [] {                                                                        \
    static auto* const function = find<decltype(dnnl_##name)>("dnnl_" #name); \
    return function;                                                          \
  }()
#define CALL(name, ...) check(DNNL(name)(__VA_ARGS__), #name)
// `create` gives the handle through its first argument.
#define MAKE(type, create, ...)                                        \
  [&] {                                                                \
    dnnl_##type##_t handle = nullptr;                                  \
    CALL(create, &handle __VA_OPT__(, ) __VA_ARGS__);                  \
    return std::shared_ptr<dnnl_##type>(handle, DNNL(type##_destroy)); \
  }()

using Layout = std::shared_ptr<dnnl_memory_desc>;
using Description = std::shared_ptr<dnnl_primitive_desc>;

dnnl_engine_t engine() {
  static auto* const kept = new std::shared_ptr(MAKE(engine, engine_create, dnnl_cpu, 0));
  return kept->get();
}

class Threads final : public dnnl::threadpool_interop::threadpool_iface {
 public:
  explicit Threads(unsigned count) : count_(count) {}

  int get_num_threads() const override { return static_cast<int>(count_); }
  bool get_in_parallel() const override { return is_inside; }
  u64 get_flags() const override { return 0; }
  void wait() override {}
  void parallel_for(int parts, const std::function<void(int, int)>& work) override {
    for_each_index(parts, is_inside ? 1 : count_, [&](std::size_t part) {
      const bool was_inside = std::exchange(is_inside, true);
      work(static_cast<int>(part), parts);
      is_inside = was_inside;
    });
  }

 private:
  static inline thread_local bool is_inside = false;
  unsigned count_;
};

Layout layout_of(const Strided& at) {
  return MAKE(memory_desc, memory_desc_create_with_strides, static_cast<int>(at.dims.size()), at.dims.data(), dnnl_f32,
              at.strides.data());
}

Layout any_layout(const Dims& dims) {
  return MAKE(memory_desc, memory_desc_create_with_tag, static_cast<int>(dims.size()), dims.data(), dnnl_f32,
              dnnl_format_tag_any);
}

Layout layout_in(const Description& description, dnnl_query_t query) {
  return {description, const_cast<dnnl_memory_desc_t>(DNNL(primitive_desc_query_md)(description.get(), query, 0))};
}

// Runs share a primitive, so each brings its own scratch memory.
std::shared_ptr<dnnl_primitive_attr> make_attributes() {
  auto attributes = MAKE(primitive_attr, primitive_attr_create);
  CALL(primitive_attr_set_scratchpad_mode, attributes.get(), dnnl_scratchpad_mode_user);
  return attributes;
}

class Primitive {
 public:
  Primitive(const Description& description, unsigned threads)
      : primitive_(MAKE(primitive, primitive_create, description.get())),
        threads_(threads),
        scratch_(layout_in(description, dnnl_query_scratchpad_md)) {}

  void bind(int role, Layout layout, u32 buffer) { bindings_.push_back({role, std::move(layout), buffer}); }

  // Fixed weights are put in the layout that the primitive has chosen, once.
  void bind_weights(const Layout& given, Layout wanted, u32 buffer, Addresses fixed) {
    if (DNNL(memory_desc_equal)(given.get(), wanted.get()) != 0) return bind(DNNL_ARG_WEIGHTS, given, buffer);
    const auto moved = std::make_shared<Buffer<char>>(DNNL(memory_desc_get_size)(wanted.get()));
    Primitive reorder(MAKE(primitive_desc, reorder_primitive_desc_create, given.get(), engine(), wanted.get(), engine(),
                           make_attributes().get()),
                      threads_);
    reorder.bind(DNNL_ARG_FROM, given, buffer);
    reorder.bindings_.push_back({DNNL_ARG_TO, wanted, 0, moved});
    reorder(fixed);
    bindings_.push_back({DNNL_ARG_WEIGHTS, std::move(wanted), 0, moved});
  }

  void operator()(Addresses buffers) const {
    thread_local Buffer<char> scratch;
    std::vector<std::shared_ptr<dnnl_memory>> memories;
    std::vector<dnnl_exec_arg_t> arguments;
    const auto add = [&](int role, const Layout& layout, void* address) {
      arguments.push_back(
          {role, memories.emplace_back(MAKE(memory, memory_create, layout.get(), engine(), address)).get()});
    };
    for (const Binding& each : bindings_)
      add(each.role, each.layout, each.own ? each.own->data() : buffers[each.buffer]);
    if (const std::size_t bytes = DNNL(memory_desc_get_size)(scratch_.get()))
      add(DNNL_ARG_SCRATCHPAD, scratch_, scratch.reserve(bytes));
    Threads threads(threads_);
    CALL(threadpool_interop_set_max_concurrency, static_cast<int>(threads_));
    const auto stream = MAKE(stream, threadpool_interop_stream_create, engine(), &threads);
    CALL(primitive_execute, primitive_.get(), stream.get(), static_cast<int>(arguments.size()), arguments.data());
  }

 private:
  struct Binding {
    int role;
    Layout layout;
    u32 buffer;
    std::shared_ptr<Buffer<char>> own = {};
  };

  std::shared_ptr<dnnl_primitive> primitive_;
  unsigned threads_;
  Layout scratch_;
  std::vector<Binding> bindings_;
};

Primitive make_product(const Product& product, const TensorPlan& plan, Addresses fixed, unsigned threads) {
  // A matrix that all of the batch share is a batch of one, and a batch of one is no dim.
  const bool is_batched = product.out.at.dims[0] > 1;
  const auto matrices = [&](Strided at) {
    if (at.strides[0] == 0)
      std::tie(at.dims[0], at.strides[0]) =
          std::pair(1, std::max(at.dims[1] * at.strides[1], at.dims[2] * at.strides[2]));
    return is_batched ? at : at.permuted(std::array<i64, 2>{1, 2});
  };
  const Layout a = layout_of(matrices(product.a.at));
  const Layout b = layout_of(matrices(product.b.at));
  const Layout out = layout_of(matrices(product.out.at));
  const Layout asked = plan.buffers[product.b.buffer].is_fixed ? any_layout(matrices(product.b.at).dims) : b;
  const Description description = MAKE(primitive_desc, matmul_primitive_desc_create, engine(), a.get(), asked.get(),
                                       nullptr, out.get(), make_attributes().get());
  Primitive primitive(description, threads);
  primitive.bind(DNNL_ARG_SRC, a, product.a.buffer);
  primitive.bind(DNNL_ARG_DST, out, product.out.buffer);
  primitive.bind_weights(b, asked == b ? b : layout_in(description, dnnl_query_weights_md), product.b.buffer, fixed);
  return primitive;
}

struct Geometry {
  explicit Geometry(const TensorNode& node) {
    for (std::size_t i = 0; const Sliding::Axis& axis : node.sliding.axes) {
      size[i] = axis.size;
      stride[i] = axis.stride;
      gap[i] = axis.dilation - 1;
      before[i] = axis.before;
      const i64 needed =
          (node.shape[2 + i].size() - 1) * axis.stride + axis.reach() - node.input(0).shape[2 + i].size() - axis.before;
      after[i++] = std::max(axis.after, needed);
    }
  }

  dnnl_dims_t size{}, stride{}, gap{}, before{}, after{};
};

Primitive make_pooling(const SlidingTask& task, unsigned threads) {
  const Geometry shape(*task.node);
  const dnnl_alg_kind_t average =
      task.node->sliding.counts_padding ? dnnl_pooling_avg_include_padding : dnnl_pooling_avg_exclude_padding;
  return {MAKE(primitive_desc, pooling_forward_primitive_desc_create, engine(), dnnl_forward_inference,
               task.node->op == TensorOp::max_pool ? dnnl_pooling_max : average, layout_of(task.x.at).get(),
               layout_of(task.out.at).get(), shape.stride, shape.size, shape.gap, shape.before, shape.after,
               make_attributes().get()),
          threads};
}

Primitive make_convolution(const SlidingTask& task, const TensorPlan& plan, Addresses fixed, unsigned threads) {
  const auto followers = MAKE(post_ops, post_ops_create);
  for (const auto& [op, operand] : task.followers) {
    if (op != TensorOp::relu)
      CALL(post_ops_append_binary, followers.get(), op == TensorOp::add ? dnnl_binary_add : dnnl_binary_mul,
           layout_of(operand.at).get());
  }
  const auto attributes = make_attributes();
  CALL(primitive_attr_set_post_ops, attributes.get(), followers.get());

  Strided weights = task.weights.at;
  if (const i64 groups = task.node->sliding.groups; groups > 1)
    weights = *weights.reshaped({groups, weights.dims[0] / groups, weights.dims[1], weights.dims[2], weights.dims[3]});
  // A dim of 1 may have any stride, but not 0.
  std::ranges::replace(weights.strides, 0, 1);
  const Layout given = layout_of(weights);
  const Layout asked = plan.buffers[task.weights.buffer].is_fixed ? any_layout(weights.dims) : given;
  const Geometry shape(*task.node);
  const Description description =
      MAKE(primitive_desc, convolution_forward_primitive_desc_create, engine(), dnnl_forward_inference,
           dnnl_convolution_direct, layout_of(task.x.at).get(), asked.get(), nullptr, layout_of(task.out.at).get(),
           shape.stride, shape.gap, shape.before, shape.after, attributes.get());
  Primitive primitive(description, threads);
  primitive.bind_weights(given, layout_in(description, dnnl_query_weights_md), task.weights.buffer, fixed);
  for (int index = 0; const auto& [op, operand] : task.followers) {
    if (op != TensorOp::relu)
      primitive.bind(DNNL_ARG_ATTR_MULTIPLE_POST_OP(index) | DNNL_ARG_SRC_1, layout_of(operand.at), operand.buffer);
    ++index;
  }
  return primitive;
}

}  // namespace

bool onednn_takes(const TensorNode& node) {
  const auto is_within_window = [](const Sliding::Axis& axis) {
    return std::max(axis.before, axis.after) < axis.size && axis.dilation == 1;
  };
  // It would count the padding that rounding up adds.
  const bool is_odd_average =
      node.op == TensorOp::average_pool && node.sliding.ceil_mode && node.sliding.counts_padding;
  const bool is_pool = node.inputs.size() == 1;
  return (!is_pool || (!is_odd_average && std::ranges::all_of(node.sliding.axes, is_within_window))) &&
         library().has_value();
}

Step onednn_step(const Task& task, const TensorPlan& plan, Addresses fixed, unsigned threads) {
  CALL(threadpool_interop_set_max_concurrency, static_cast<int>(threads));
  if (const auto* product = std::get_if<Product>(&task)) return make_product(*product, plan, fixed, threads);
  const auto& sliding = std::get<SlidingTask>(task);
  Primitive primitive = sliding.node->op == TensorOp::convolution ? make_convolution(sliding, plan, fixed, threads)
                                                                  : make_pooling(sliding, threads);
  primitive.bind(DNNL_ARG_SRC, layout_of(sliding.x.at), sliding.x.buffer);
  primitive.bind(DNNL_ARG_DST, layout_of(sliding.out.at), sliding.out.buffer);
  return with_nan_kept(std::move(primitive), sliding, threads);
}

}  // namespace graphynx::cpu

#else

namespace graphynx::cpu {

bool onednn_takes(const TensorNode& /*node*/) { return false; }

Step onednn_step(const Task& /*task*/, const TensorPlan& /*plan*/, Addresses /*fixed*/, unsigned /*threads*/) {
  broken_invariant("this build has no oneDNN");
}

}  // namespace graphynx::cpu

#endif
