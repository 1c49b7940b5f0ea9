#include <limits>

#include "base/errors.hpp"
#include "columns/words.hpp"
#include "models/onnx/call.hpp"

namespace graphynx::onnx {
namespace {

using namespace nn;

constexpr f64 infinity = std::numeric_limits<f64>::infinity();

Value hard_sigmoid(const Value& x, f64 alpha, f64 beta) { return minimum(relu(x * alpha + beta), 1); }

Value clip(Call& call) {
  Value x = call.input(0);
  if (const f32* least = call.attribute<f32>("min")) x = maximum(x, *least);
  if (const f32* most = call.attribute<f32>("max")) x = minimum(x, *most);
  if (call.has_input(1)) x = maximum(x, call.input(1));
  return call.has_input(2) ? minimum(x, call.input(2)) : x;
}

Value modulo(Call& call) {
  const Value divisor = call.input(1);
  Value rest = call.input(0) % divisor;
  if (call.flag("fmod")) return rest;
  return where(equal(rest, 0) | equal(rest < 0, divisor < 0), rest, rest + divisor);
}

// The exponent may have any type.
Value power(Call& call) {
  const Value base = call.input(0);
  if (base.dtype().is_float()) return pow(base, cast(call.input(1), base.dtype()));
  const Value exponent = cast(call.input(1), DType::f64);
  const Value real = pow(cast(base, DType::f64), exponent);
  // A device's `pow` may fall just short of a whole result.
  return cast(where(equal(floor(exponent), exponent) & (exponent >= 0), round(real), real), base.dtype());
}

Value cast_to(Call& call, const DType& type) {
  // Both are for floats of 8 bits.
  call.ignore("saturate");
  call.ignore("round_mode");
  return converted(call.input(0), type);
}

Value dropout_of(Call& call) {
  for (const char* name : {"ratio", "seed"}) call.ignore(name);
  call.ignore_input(1);
  if (call.has_input(2) && call.integers(2) != std::vector<i64>{0})
    throw PipelineError("it is in training mode", "export the model for inference");
  call.give(1, broadcast_to(true, call.input(0).shape()));
  return call.input(0);
}

}  // namespace

Value converted(const Value& x, const DType& type) {
  if (!x.dtype().is_float() || (type != DType::i32 && type != DType::i64)) return nn::cast(x, type);
  const i64 lowest = range_of(type).min;
  return nn::where(nn::abs(x) < -static_cast<f64>(lowest), nn::cast(x, type), lowest);
}

void add_elementwise_operators(Operators& all) {
  const auto unary = [&](std::string_view name, Value (*apply)(const Value&)) {
    all[name] = [apply](Call& call) { return apply(call.input(0)); };
  };
  const auto binary = [&](std::string_view name, Value (*apply)(const Value&, const Value&)) {
    all[name] = [apply](Call& call) { return apply(call.input(0), call.input(1)); };
  };
  const auto variadic = [&](std::string_view name, Value (*apply)(const Value&, const Value&)) {
    all[name] = [apply](Call& call) {
      Value total = call.input(0);
      for (std::size_t i = 1; i < call.node().inputs.size(); ++i) total = apply(total, call.input(i));
      return total;
    };
  };
  const auto with_options = [&](std::string_view name, Value (*apply)(const Value&, Call&)) {
    all[name] = [apply](Call& call) { return apply(call.input(0), call); };
  };

  unary("Abs", abs);
  unary("Neg", operator-);
  unary("Not", operator!);
  unary("Floor", floor);
  unary("Ceil", ceil);
  unary("Round", round);
  unary("Sqrt", sqrt);
  unary("Exp", exp);
  unary("Log", log);
  unary("Sin", sin);
  unary("Cos", cos);
  unary("Tan", tan);
  unary("Atan", atan);
  unary("Erf", erf);
  unary("Tanh", tanh);
  unary("Sigmoid", sigmoid);
  unary("Relu", relu);
  unary("Softplus", softplus);
  unary("IsNaN", is_nan);
  unary("Reciprocal", [](const Value& x) { return 1 / x; });
  unary("Sign", [](const Value& x) { return where(x > 0, 1, x.dtype().is_unsigned() ? x : where(x < 0, -1, x)); });
  unary("Softsign", [](const Value& x) { return x / (1 + abs(x)); });
  unary("HardSwish", [](const Value& x) { return x * hard_sigmoid(x, 1.0 / 6, 0.5); });
  unary("Mish", [](const Value& x) { return x * tanh(softplus(x)); });

  binary("Add", operator+);
  binary("Sub", operator-);
  binary("Mul", operator*);
  binary("Div", operator/);
  binary("Equal", equal);
  binary("Less", operator<);
  binary("LessOrEqual", operator<=);
  binary("Greater", operator>);
  binary("GreaterOrEqual", operator>=);
  binary("And", operator&);
  binary("Or", operator|);
  binary("Xor", [](const Value& a, const Value& b) { return !equal(a, b); });
  binary("PRelu", [](const Value& x, const Value& slope) { return where(x < 0, x * slope, x); });
  variadic("Min", minimum);
  variadic("Max", maximum);
  variadic("Sum", operator+);

  with_options("LeakyRelu",
               [](const Value& x, Call& call) { return where(x < 0, x * call.number("alpha", 0.01F), x); });
  with_options("ThresholdedRelu", [](const Value& x, Call& call) { return where(x > call.number("alpha", 1), x, 0); });
  with_options("Elu",
               [](const Value& x, Call& call) { return where(x < 0, call.number("alpha", 1) * (exp(x) - 1), x); });
  with_options("Celu", [](const Value& x, Call& call) {
    return where(x < 0, call.number("alpha", 1) * (exp(x / call.number("alpha", 1)) - 1), x);
  });
  with_options("Selu", [](const Value& x, Call& call) {
    return call.number("gamma", 1.050701F) * where(x > 0, x, call.number("alpha", 1.6732632F) * (exp(x) - 1));
  });
  with_options("Swish", [](const Value& x, Call& call) { return x * sigmoid(x * call.number("alpha", 1)); });
  with_options("Gelu", [](const Value& x, Call& call) {
    return gelu(x, static_cast<Gelu>(call.choice("approximate", {"none", "tanh"})));
  });
  with_options("HardSigmoid", [](const Value& x, Call& call) {
    return hard_sigmoid(x, call.number("alpha", 0.2F), call.number("beta", 0.5F));
  });
  with_options("Shrink", [](const Value& x, Call& call) {
    const f32 edge = call.number("lambd", 0.5F);
    return where(x < -edge, x + call.number("bias", 0), where(x > edge, x - call.number("bias", 0), 0));
  });
  with_options("IsInf", [](const Value& x, Call& call) {
    return (equal(x, infinity) & call.flag("detect_positive", true)) |
           (equal(x, -infinity) & call.flag("detect_negative", true));
  });

  all["Mean"] = [sum = all.at("Sum")](Call& call) { return sum(call).value / call.node().inputs.size(); };
  all["Where"] = [](Call& call) { return where(call.input(0), call.input(1), call.input(2)); };
  all["Identity"] = [](Call& call) { return call.named(0); };
  all["Clip"] = clip;
  all["Mod"] = modulo;
  all["Pow"] = power;
  all["Dropout"] = dropout_of;
  all["CastLike"] = [](Call& call) { return cast_to(call, call.input(1).dtype()); };
  all["Cast"] = [](Call& call) {
    const i64 to = call.integer("to", 0);
    if (!dtype_numbered(to)) throw PipelineError("its result is " + name_of_type(to));
    return cast_to(call, *dtype_numbered(to));
  };
}

}  // namespace graphynx::onnx
