#include "sim/calibration/step_table.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "sim/calibration/stage.hpp"
#include "sim/files/json_reader.hpp"
#include "sim/files/text.hpp"
#include "sim/scenario/model_loader.hpp"

namespace fleetdrill {
namespace {

/// A column, and the key of a workload that it fills, if there is one.
struct StepColumn {
  CsvColumn csv;
  std::string_view key;
};

const std::vector<StepColumn>& columns() {
  const auto column = [](std::vector<std::string> names, std::string_view key = {}) {
    return StepColumn{{.names = std::move(names), .required = false}, key};
  };
  static const std::vector<StepColumn> table = {
      {{{"gpus", "numprocs"}}},
      {{{"sequence", "seqlen", "seqsize", "seqlength"}}, "sequence"},
      {{.names = {"steptime"}, .required = false, .units = {"s", "ms"}}},
      {{.names = {"tokenspers", "throughput"}, .required = false, .other_units = {"s/s", "t/s/gpu"}}},
      column({"tflopspergpu"}),
      column({"model"}),
      column({"gpu"}),
      column({"stack"}),
      column({"layers", "nlayers", "numblocks"}, "model.layers"),
      column({"hidden", "dmodel"}, "model.hidden"),
      column({"ffn", "feedforward"}, "model.ffn"),
      column({"heads", "nheads", "attnheads"}, "model.heads"),
      column({"kvheads"}, "model.kv_heads"),
      column({"headdim"}, "model.head_dim"),
      column({"vocab", "vocabsize"}, "model.vocab"),
      column({"mlp"}, "model.mlp"),
      column({"experts"}, "model.experts"),
      column({"expertspertoken"}, "model.experts_per_token"),
      column({"precision", "datatype", "dtype"}, "precision"),
      column({"recompute", "activationrecompute", "activationcheckpointing"}, "recompute"),
      column({"tp", "tensorpar", "tensorparallel"}, "parallel.tp"),
      column({"cp"}, "parallel.cp"),
      column({"dp", "datapar", "dataparallel"}, "parallel.dp"),
      column({"pp", "pipelinepar", "pipelineparallel"}, "parallel.pp"),
      column({"ep"}, "parallel.ep"),
      column({"interleave", "vp", "pipelineinterleaving"}, "parallel.interleave"),
      column({"zero", "shardingstrategy"}, "parallel.zero"),
      column({"microbatch", "microbatchsize", "mbs"}, "batch.micro"),
      {{.names = {"globalbatch", "globalbatchsize", "batchsize", "gbs"},
        .required = false,
        .other_units = {"t"}},
       "batch.global"},
      column({"batchperdp"}),
      column({"expansionratio"}),
      column({"aggregatepflops"}),
      column({"tensorparcommtype"}),
  };
  return table;
}

/// How the frameworks spell what a scenario would. FP16 is as fast as BF16.
std::string in_scenario_words(std::string_view column, const std::string& cell) {
  using Spellings = std::map<std::string, std::string, std::less<>>;
  static const std::map<std::string_view, Spellings> spellings = {
      {"precision",
       {{"amp_bf16", "bf16"},
        {"amp_fp16", "bf16"},
        {"bfloat16", "bf16"},
        {"float16", "bf16"},
        {"fp16", "bf16"},
        {"amp_fp8", "fp8"}}},
      {"recompute", {{"true", "full"}, {"false", "none"}, {"attn_only", "selective"}}},
      {"zero", {{"no_shard", "0"}, {"shard_grad_op", "2"}, {"full_shard", "3"}}},
  };
  std::string word = ascii_lowercase(cell);
  if (const auto known = spellings.find(column); known != spellings.end() && known->second.contains(word)) {
    return known->second.at(word);
  }
  return word;
}

/// A published table that leaves things unsaid, known by a column that only it has.
struct Publication {
  std::string_view column;
  std::vector<std::string> stacks;
  /// The preset that has what the table lacks. Without one the model is a GPT.
  std::string_view model;
  /// It says that its pipelines are interleaved, but not how deeply. The least is assumed.
  bool is_interleaved = false;
  bool is_foreign = false;
};

const Publication* publication_of(const StepRow& row) {
  const std::string megatron(megatron_stack);
  static const std::vector<Publication> table = {
      {.column = "expansionratio", .stacks = {std::string(foundry_stack)}},
      {.column = "aggregatepflops", .stacks = {megatron}, .is_interleaved = true},
      // NeMo runs on Megatron-LM's code, and had no layers of its own when these were measured.
      {.column = "tensorparcommtype", .stacks = {std::string(default_stack), megatron}},
      {.column = "batchperdp",
       .stacks = {megatron},
       .model = "llama3-405b",
       .is_interleaved = true,
       .is_foreign = true},
  };
  const auto found =
      std::ranges::find_if(table, [&](const Publication& each) { return row.cells.contains(each.column); });
  return found != table.end() ? &*found : nullptr;
}

class RowReader {
 public:
  explicit RowReader(const StepRow& row) : row_(row), job_(Value::map(row.origin)) {
    for (const std::string_view section : {"model", "parallel", "batch"}) {
      job_.set(section, Value::map(row.origin));
    }
  }

  MeasuredStep read(const std::string& given_stack) && {
    const Publication* publication = publication_of(row_);
    MeasuredStep step{.model = text("model"),
                      .stacks = {given_stack.empty() ? std::string(default_stack) : given_stack}};
    if (publication != nullptr) {
      step.stacks = publication->stacks;
      step.is_foreign = publication->is_foreign;
      step.model = step.model.empty() ? publication->model : step.model;
      assume_as(*publication);
    }
    if (!text("stack").empty()) {
      step.stacks = {ascii_lowercase(text("stack"))};
      step.is_foreign = false;
    }
    job_.set("stack", Value::text(step.stacks.front(), row_.origin));
    set_base(step.model);
    set_from_columns();
    step.recipe = recipe();
    step.step_s = step_s(step.recipe);
    if (step.model.empty()) {
      step.model = fmt::format("{} layers of {}", step.recipe.model.layers, step.recipe.model.hidden);
    }
    return step;
  }

 private:
  [[noreturn]] void refuse(std::string_view why) const {
    throw InputError(fmt::format("{}: {}", row_.origin.describe(), why));
  }

  [[nodiscard]] std::string text(std::string_view column) const {
    const auto found = row_.cells.find(column);
    return found != row_.cells.end() ? found->second : "";
  }

  [[nodiscard]] Value value_of(const std::string& word) const {
    const Value value = parse_override(word, "a cell");
    return value.is(Value::Kind::Number) ? Value::number(value.as_number(), row_.origin)
                                         : Value::text(word, row_.origin);
  }

  [[nodiscard]] std::optional<double> number(std::string_view column) const {
    if (text(column).empty()) {
      return std::nullopt;
    }
    const Value value = value_of(text(column));
    if (!value.is(Value::Kind::Number) || value.as_number() <= 0) {
      refuse(fmt::format("{}: {} is not a number above 0", column, quote(text(column))));
    }
    return value.as_number();
  }

  void set(std::string_view key, double number) { set_path(job_, key, Value::number(number, row_.origin)); }
  void set(std::string_view key, std::string_view word) {
    set_path(job_, key, Value::text(std::string(word), row_.origin));
  }

  void assume_as(const Publication& publication) {
    constexpr double gpt_expansion = 4;
    constexpr double gpt_vocabulary = 51200;
    if (publication.model.empty()) {
      set("model.mlp", "gelu");
      set("model.vocab", gpt_vocabulary);
      set("model.ffn", number("expansionratio").value_or(gpt_expansion) * number("hidden").value_or(0));
      set_path(job_, "model.tied", Value::boolean(true, row_.origin));
    } else {
      set("model.base", publication.model);
    }
    if (publication.is_interleaved && number("pp").value_or(1) > 1) {
      set("parallel.interleave", 2);
    }
  }

  /// Any other name is only a label.
  void set_base(const std::string& model) {
    if (find_model_preset(ascii_lowercase(model)) != nullptr) {
      set("model.base", ascii_lowercase(model));
    } else if (model.ends_with(".json")) {
      set("model.base", model);
    } else if (text("layers").empty()) {
      refuse(
          fmt::format("model: {} is no preset, so the row needs its shape: layers, hidden, heads and so on",
                      quote(model)));
    }
  }

  void set_from_columns() {
    const double replica_gpus =
        number("tp").value_or(1) * number("cp").value_or(1) * number("pp").value_or(1);
    const double gpus = number("gpus").value_or(0);
    const double dp = number("dp").value_or(std::floor(gpus / replica_gpus));
    if (gpus == 0 || dp * replica_gpus != gpus) {
      refuse(fmt::format("gpus: {} is not tp * cp * dp * pp", quote(text("gpus"))));
    }
    set("parallel.dp", dp);
    if (const std::optional<double> batch = number("batchperdp")) {
      set("batch.global", *batch * dp);
    }
    if (text("sequence").empty()) {
      refuse("sequence: the cell is empty");
    }
    for (const auto& [csv, key] : columns()) {
      if (const std::string& name = csv.names.front(); !key.empty() && !text(name).empty()) {
        set_path(job_, key, value_of(in_scenario_words(name, text(name))));
      }
    }
  }

  [[nodiscard]] TrainingRecipe recipe() const {
    static const Section section{"", "", recipe_params()};
    Findings findings;
    const std::filesystem::path table = row_.origin.source ? *row_.origin.source : "";
    return read_recipe(Fields(Input(job_, "", findings), section),
                       model_loader([&](const Input& file) { return table.parent_path() / file.text(); }));
  }

  [[nodiscard]] double written_step_s() const {
    const auto unit = row_.units.find("steptime");
    const bool has_own_unit = is_letter(text("steptime").back());
    if (!has_own_unit && unit == row_.units.end()) {
      refuse(fmt::format("step_time: {} has no unit; name the column step_time_s or step_time_ms",
                         quote(text("steptime"))));
    }
    try {
      return parse_quantity(text("steptime") + (has_own_unit ? "" : unit->second), Dimension::Time);
    } catch (const InputError& error) {
      refuse(fmt::format("step_time: {}", error.what()));
    }
  }

  [[nodiscard]] double step_s(const TrainingRecipe& recipe) const {
    if (!text("steptime").empty()) {
      const double time_s = written_step_s();
      if (time_s <= 0) {
        refuse(fmt::format("step_time: {} is not above 0", quote(text("steptime"))));
      }
      return time_s;
    }
    if (const std::optional<double> tokens_per_s = number("tokenspers")) {
      return recipe.step_tokens() / *tokens_per_s;
    }
    if (const std::optional<double> teraflops = number("tflopspergpu")) {
      return recipe.step_tokens() * recipe.model.model_flops_per_token(recipe.sequence) /
             (*teraflops * 1e12 * recipe.gpus());
    }
    refuse("the row has no time: it needs step_time_s, tokens_per_s or tflops_per_gpu");
  }

  const StepRow& row_;
  Value job_;
};

}  // namespace

const std::vector<CsvColumn>& step_columns() {
  static const std::vector<CsvColumn> all = [] {
    std::vector<CsvColumn> made;
    for (const StepColumn& column : columns()) {
      made.push_back(column.csv);
    }
    return made;
  }();
  return all;
}

MeasuredStep read_measured_step(const StepRow& row, const std::string& stack) {
  return RowReader(row).read(stack);
}

bool is_gpu_of(std::string_view name, const NodeProfile& node) {
  // Its words are compared whole, for a GB200 is no B200.
  std::string words = " " + ascii_lowercase(name) + " ";
  std::ranges::replace_if(
      words, [](char letter) { return !is_letter(letter) && !is_digit(letter); }, ' ');
  const bool memory_agrees =
      words.find("gb ") == std::string::npos ||
      words.find(fmt::format(" {:.0f}gb ", node.memory_bytes / 1e9)) != std::string::npos;
  return memory_agrees && words.find(" " + node.preset + " ") != std::string::npos;
}

bool was_measured_on(const StepRow& row, const NodeProfile& node) {
  const auto cell = row.cells.find("gpu");
  return cell == row.cells.end() || is_gpu_of(cell->second, node);
}

}  // namespace fleetdrill
