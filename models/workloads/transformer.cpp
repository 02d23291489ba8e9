#include "models/workloads/transformer.hpp"

#include <optional>
#include <vector>

#include <fmt/format.h>

namespace fleetdrill {
namespace {

/// From "The Llama 3 Herd of Models" (arXiv 2407.21783), with the released models' vocabulary.
const std::vector<Transformer>& presets() {
  static const std::vector<Transformer> table = {
      {"llama3-8b", 32, 4096, 14336, 32, 8, 128256},
      {"llama3-70b", 80, 8192, 28672, 64, 8, 128256},
      {"llama3-405b", 126, 16384, 53248, 128, 8, 128256},
  };
  return table;
}

}  // namespace

const Section& transformer_section() {
  constexpr Range widths{1, 16'777'216};
  static const Section section{
      "workloads.NAME.model",
      "A decoder-only transformer. A preset's name alone stands for `{\"base\": NAME}`. Without a preset, "
      "the shape must be given.",
      {
          {"base", ParamType::Choice, "The preset that the other keys change", "", {}, names_of(presets())},
          {"layers", ParamType::Integer, "Transformer layers", "", {1, 65'536}},
          {"hidden", ParamType::Integer, "Model width", "", widths},
          {"ffn", ParamType::Integer, "Inner width of the MLP", "", widths},
          {"heads", ParamType::Integer, "Attention heads", "", widths},
          {"kv_heads", ParamType::Integer, "Key and value heads. Default: the preset's, else `heads`", "",
           widths},
          {"vocab", ParamType::Integer, "Vocabulary size", "", widths},
          {"mlp", ParamType::Choice, "The MLP's activation", "swiglu", {}, {"swiglu", "gelu"}},
      }};
  return section;
}

Transformer read_transformer(const Input& input) {
  const Fields fields(input, transformer_section());
  const Transformer* preset = fields.has("base") ? &presets()[fields.choice("base")] : nullptr;
  const auto read = [&](std::string_view key, int Transformer::*member) {
    return fields.integer(key, preset != nullptr ? std::optional(preset->*member) : std::nullopt);
  };
  Transformer model{
      .name = preset != nullptr ? preset->name : "a transformer",
      .layers = read("layers", &Transformer::layers),
      .hidden = read("hidden", &Transformer::hidden),
      .ffn = read("ffn", &Transformer::ffn),
      .heads = read("heads", &Transformer::heads),
      .vocab = read("vocab", &Transformer::vocab),
      .gated_mlp = fields.choice("mlp") == 0,
  };
  model.kv_heads = fields.integer("kv_heads", preset != nullptr ? preset->kv_heads : model.heads);
  if (model.heads % model.kv_heads != 0) {
    fields.reject("kv_heads", fmt::format("{} does not divide the {} heads", model.kv_heads, model.heads));
  }
  return model;
}

}  // namespace fleetdrill
