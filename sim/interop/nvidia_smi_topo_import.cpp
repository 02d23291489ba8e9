#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <set>

#include <boost/pending/disjoint_sets.hpp>
#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "sim/files/text.hpp"
#include "sim/files/to_value.hpp"
#include "sim/interop/fabric_imports.hpp"
#include "sim/interop/imported_fabric.hpp"
#include "sim/interop/plain_text.hpp"

namespace fleetdrill {
namespace {

constexpr std::size_t most_matrix_gpus = 128;
/// Assumed, as for `cross_socket`.
constexpr double between_sockets_bytes_per_s = 20e9;

using MatrixWords = std::vector<std::string>;

/// Without the escape codes that underline the heading, which a paste may leave without their ESC.
MatrixWords matrix_words(std::string_view line) {
  MatrixWords words = {""};
  while (!line.empty()) {
    const std::size_t code_end = line.find_first_not_of("0123456789;", 1);
    if (line.front() == '[' && code_end != std::string_view::npos && line[code_end] == 'm') {
      line.remove_prefix(code_end + 1);
      continue;
    }
    if (line.front() == ' ' || line.front() == '\t') {
      words.emplace_back();
    } else if (line.front() != '\x1B') {
      words.back() += line.front();
    }
    line.remove_prefix(1);
  }
  std::erase(words, "");
  return words;
}

/// 18 for "NV18", and 0 for any other cell.
int nvlinks_in(std::string_view cell) {
  int links = 0;
  if (cell.starts_with("NV") && cell.size() <= 4) {
    const auto [end, error] = std::from_chars(cell.data() + 2, cell.data() + cell.size(), links);
    return end == cell.data() + cell.size() ? std::max(links, 0) : 0;
  }
  return 0;
}

/// Older drivers write SOC for SYS.
bool crosses_sockets(std::string_view cell) { return cell == "SYS" || cell == "SOC"; }

/// The rows of the GPUs. Their columns come first, then those of the NICs.
struct GpuMatrix {
  MatrixWords columns;
  std::size_t gpus = 0;
  std::vector<MatrixWords> rows;
};

class GpuMatrixReader {
 public:
  GpuMatrixReader(const ImportFile& file, ImportAccount& account) : file_(file), account_(account) {}

  GpuMatrix read() && {
    const std::string text = as_plain_text(file_.read());
    for (const std::string_view line : lines_of(text)) {
      ++line_;
      read_line(matrix_words(trim_blanks(line)));
    }
    if (matrix_.gpus == 0) {
      file_.reject(0, "this is not what 'nvidia-smi topo -m' prints: no heading starts with GPU0");
    }
    if (matrix_.rows.size() < matrix_.gpus) {
      file_.reject(
          0, fmt::format("the row of GPU{} is missing; was the output cut short?", matrix_.rows.size()));
    }
    return std::move(matrix_);
  }

 private:
  void read_line(const MatrixWords& words) {
    if (words.empty()) {
      return;
    }
    const bool is_row = words.size() > 1 && is_cell(words[1]);
    if (words[0] == "GPU0" && !is_row) {
      read_heading(words);
    } else if (matrix_.rows.size() < matrix_.gpus && words[0].starts_with("GPU")) {
      read_row(words);
    } else if ((!is_row || std::ranges::count(matrix_.columns, words[0]) == 0) && !is_legend(words)) {
      account_.skip("not part of the matrix", file_.name, line_);
    }
  }

  static bool is_cell(std::string_view word) {
    constexpr std::array<std::string_view, 6> paths = {"X", "PIX", "PXB", "PHB", "NODE", "C2C"};
    return std::ranges::count(paths, word) > 0 || crosses_sockets(word) || nvlinks_in(word) > 0;
  }

  static bool is_legend(const MatrixWords& words) {
    return words.back() == "Legend:" || (words.size() > 1 && words[1] == "=") ||
           (words.size() == 2 && words[0].starts_with("NIC") && words[0].ends_with(':'));
  }

  void read_heading(const MatrixWords& words) {
    if (matrix_.gpus > 0) {
      file_.reject(line_,
                   "this is a second matrix. A cluster has one kind of node, so give that of one host");
    }
    matrix_.columns.assign(words.begin(), std::ranges::find_if(words, [](const std::string& word) {
                             return word == "CPU" || word == "NUMA";
                           }));
    while (matrix_.gpus < matrix_.columns.size() &&
           matrix_.columns[matrix_.gpus] == fmt::format("GPU{}", matrix_.gpus)) {
      ++matrix_.gpus;
    }
    if (matrix_.gpus > most_matrix_gpus) {
      file_.reject(line_, fmt::format("{} GPUs are more than the {} that a node can have", matrix_.gpus,
                                      most_matrix_gpus));
    }
    if (matrix_.gpus < matrix_.columns.size() && matrix_.columns[matrix_.gpus].starts_with("GPU")) {
      file_.reject(line_, fmt::format("expected GPU{} in the heading, but found {}", matrix_.gpus,
                                      quote(matrix_.columns[matrix_.gpus])));
    }
  }

  void read_row(const MatrixWords& words) {
    const std::size_t gpu = matrix_.rows.size();
    if (words[0] != matrix_.columns[gpu]) {
      file_.reject(line_, fmt::format("expected the row of GPU{}, but found {}", gpu, quote(words[0])));
    }
    MatrixWords cells;
    for (std::size_t column = 0; column < matrix_.columns.size(); ++column) {
      const std::string cell = column + 1 < words.size() ? words[column + 1] : "";
      if (!is_cell(cell) || (cell == "X") != (column == gpu)) {
        file_.reject(line_,
                     fmt::format("under {} it has {}, but {} belongs there", quote(matrix_.columns[column]),
                                 quote(cell), column == gpu ? "X" : "a path such as NV18, PIX or SYS"));
      }
      cells.push_back(cell);
    }
    matrix_.rows.push_back(std::move(cells));
  }

  const ImportFile& file_;
  ImportAccount& account_;
  std::size_t line_ = 0;
  GpuMatrix matrix_;
};

/// How the GPUs reach each other.
struct GpuJoints {
  explicit GpuJoints(const GpuMatrix& matrix) {
    boost::disjoint_sets_with_storage<> sets(matrix.gpus);
    for (std::size_t gpu = 0; gpu < matrix.gpus; ++gpu) {
      int links = 0;
      for (std::size_t peer = 0; peer < matrix.gpus; ++peer) {
        const std::string& cell = matrix.rows[gpu][peer];
        links += nvlinks_in(cell);
        any_across_sockets = any_across_sockets || crosses_sockets(cell);
        if (peer != gpu) {
          by_pair.insert(nvlinks_in(cell));
          sets.union_set(gpu, nvlinks_in(cell) > 0 ? peer : gpu);
        }
      }
      by_gpu.insert(links);
    }
    for (std::size_t gpu = 0; gpu < matrix.gpus; ++gpu) {
      all_by_nvlink = all_by_nvlink && sets.find_set(gpu) == sets.find_set(std::size_t{0});
    }
  }

  /// The counts of NVLinks that occur.
  std::set<int> by_pair;
  std::set<int> by_gpu;
  bool all_by_nvlink = true;
  bool any_across_sockets = false;
};

void add_nvlink(const GpuMatrix& matrix, const NodeProfile& preset, Value& node, ImportAccount& account) {
  const GpuJoints joints(matrix);
  const int preset_links = preset.preset == "a100" ? 12 : 18;
  const double link_bytes_per_s = preset.nvlink_bytes_per_s / preset_links;
  // Through NVSwitches every peer shows all of a GPU's links, which then add up to more than it has.
  const bool switched = *joints.by_pair.begin() > 0 && *joints.by_gpu.rbegin() > preset_links;
  const int links = switched ? *joints.by_pair.begin() : *joints.by_gpu.begin();
  double bytes_per_s = links * link_bytes_per_s;
  if (!joints.all_by_nvlink) {
    bytes_per_s = joints.any_across_sockets ? between_sockets_bytes_per_s : preset.pcie_bytes_per_s;
    account.assume(
        fmt::format("NVLink does not join all GPUs, so all reach each other at the {:g} GB/s of {}",
                    bytes_per_s / 1e9, joints.any_across_sockets ? "the link between the sockets" : "PCIe"));
  } else {
    account.found(fmt::format("{} for each GPU, {}", how_many(links, "NVLink"),
                              switched ? "through NVSwitches" : "straight to its peers"));
    account.assume(fmt::format("an NVLink carries {:g} GB/s each way, as on {}{}", link_bytes_per_s / 1e9,
                               preset.preset, switched ? "" : ", and any peer can use all of a GPU's links"));
  }
  if (switched && (joints.by_pair.size() > 1 || links != preset_links)) {
    account.warn(fmt::format(
        "GPUs have as few as {} NVLinks where {} has {}, and all get that rate. Is a link down, or "
        "does --node need another preset?",
        links, preset.preset, preset_links));
  }
  node.set("nvlink", to_value(fmt::format("{:g}GB/s", bytes_per_s / 1e9)));
  if (!switched) {
    node.set("reduces_in_nvswitch", to_value(false));
  }
}

void add_nics(const GpuMatrix& matrix, Value& node, ImportAccount& account) {
  const std::size_t nics = matrix.columns.size() - matrix.gpus;
  std::vector<std::size_t> far;
  for (std::size_t gpu = 0; nics > 0 && gpu < matrix.gpus; ++gpu) {
    const MatrixWords& row = matrix.rows[gpu];
    if (std::all_of(row.begin() + static_cast<std::ptrdiff_t>(matrix.gpus), row.end(), crosses_sockets)) {
      far.push_back(gpu);
    }
  }
  if (nics > 0) {
    account.assume("every NIC is on the fabric, and a GPU uses its nearest");
  }
  if (!far.empty()) {
    node.set("cross_socket", MapBuilder().add("gpus", far).take());
    account.found(fmt::format("{} with no NIC on the same socket: {}", how_many(far.size(), "GPU"),
                              fmt::join(far, ", ")));
  }
  if (nics < matrix.gpus) {
    account.warn(
        fmt::format("the node has {} for {}, but the fabric decides how many are simulated: one for each "
                    "GPU, unless it lists the hosts' 'nics'",
                    how_many(nics, "NIC"), how_many(matrix.gpus, "GPU")));
  }
}

Value import_gpu_matrix(const ImportJob& job, ImportAccount& account) {
  const std::string cluster = imported_cluster_name(job.request);
  const NodeProfile preset = imported_node_profile(job.request);
  const GpuMatrix matrix = GpuMatrixReader(job.files.front(), account).read();
  account.found(fmt::format("{} and {}", how_many(matrix.gpus, "GPU"),
                            how_many(matrix.columns.size() - matrix.gpus, "NIC")));
  Value node = MapBuilder().add("gpus", matrix.gpus).take();
  if (job.request.node) {
    node.set("base", to_value(preset.preset));
  }
  if (matrix.gpus > 1) {
    add_nvlink(matrix, preset, node, account);
  }
  add_nics(matrix, node, account);
  return MapBuilder()
      .add("clusters", MapBuilder().add(cluster, MapBuilder().add("node", std::move(node)).take()).take())
      .take();
}

}  // namespace

ImportKind nvidia_smi_topo_import() {
  return {.name = "nvidia-smi-topo",
          .example = "nvidia-smi topo -m | fleetdrill import nvidia-smi-topo - --node h100 > node.json",
          .options = {ImportOption::Cluster, ImportOption::Node},
          .read = import_gpu_matrix};
}

}  // namespace fleetdrill
