#pragma once

#include <string>

#include "models/core/fields.hpp"

namespace fleetdrill {

/// The shape of a decoder-only transformer.
struct Transformer {
  std::string name;
  int layers = 0;
  int hidden = 0;
  int ffn = 0;
  int heads = 0;
  int kv_heads = 0;
  int vocab = 0;
  /// SwiGLU has a third matrix in each MLP.
  bool gated_mlp = true;

  /// The width of the keys, and of the values.
  [[nodiscard]] double kv_width() const { return static_cast<double>(hidden) * kv_heads / heads; }
  [[nodiscard]] double layer_parameters() const {
    return hidden * (2.0 * hidden + 2 * kv_width() + (gated_mlp ? 3.0 : 2.0) * ffn);
  }
  /// Of the embedding, and again of the output head.
  [[nodiscard]] double vocabulary_parameters() const { return static_cast<double>(vocab) * hidden; }
};

const Section& transformer_section();
Transformer read_transformer(const Input& input);

}  // namespace fleetdrill
