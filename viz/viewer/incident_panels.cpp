#include <fmt/format.h>

#include "sim/studies/figures.hpp"
#include "viz/study/study_charts.hpp"
#include "viz/study/study_words.hpp"
#include "viz/viewer/panels.hpp"

namespace fleetdrill {
namespace {

constexpr double incident_row_height = 38;
constexpr std::size_t most_events_listed = 500;

std::string length_text(double time_s) { return format_metric(time_s, MetricUnit::Seconds); }

std::string delay_text(double time_s, double start_s) {
  return time_s == start_s ? "at once" : "+" + length_text(time_s - start_s);
}

void draw_incident_row(Widgets& ui, const PolicyScene& scene, std::uint32_t position, Rect row,
                       double resolution_s) {
  const ChartTheme& theme = ui.canvas.theme();
  const FaultChain& chain = scene.chains()[position];
  const Event& root = scene.root_of(position);
  const double costliest = scene.chains()[scene.policy.first.chains.by_cost.front()].gpu_hours;
  row = row.inset(6, 2);
  Rect first = row.cut_top(18);
  const std::string cost = chain.did_harm() ? chain_cost_text(chain) : "no cost found";
  const Typeface face = chain.did_harm() ? Typeface::Body : Typeface::Small;
  draw_label(ui.canvas, first.cut_right(ui.canvas.text_width(cost, face) + 8), cost, face,
             chain.did_harm() ? theme.ink : theme.faint_ink, Justify::Right);
  draw_label(ui.canvas, first, spoken_title(root.what), Typeface::Bold, theme.ink);
  Rect bar = row.cut_right(row.width / 6).inset(0, 6);
  if (chain.gpu_hours > 0) {
    ui.canvas.fill(bar.cut_right(std::max(1.0, bar.width * chain.gpu_hours / costliest)), theme.bad);
  }
  draw_label(ui.canvas, row,
             fmt::format("{}  ·  {}", format_moment(chain.start_s, resolution_s),
                         chain_subject(scene.policy.first, chain)),
             Typeface::Small, theme.faint_ink);
}

/// One link of a chain: a dot on a rail, what it is and when, and lines of details.
struct ChainStage {
  std::string_view title;
  Rgba colour;
  std::string when;
  std::vector<std::string> lines;
  std::optional<double> time_s;
};

ChainStage stage_of(std::string_view title, Rgba colour, const StudyRun& run, const FaultChain& chain,
                    std::optional<std::uint32_t> position, std::string otherwise) {
  if (!position) {
    return {title, colour.faded(0.3), "", {std::move(otherwise)}};
  }
  const Event& event = run.events[*position];
  return {title,
          colour,
          delay_text(event.time_s, chain.start_s),
          {event_headline(event) + (event.detail.empty() ? "" : ": " + event.detail)},
          event.time_s};
}

ChainStage recovery_stage(const ChartTheme& theme, const StudyRun& run, const FaultChain& chain) {
  ChainStage stage{"Recovery", theme.category(6)};
  const auto add = [&](std::optional<std::uint32_t> position, const std::string& what) {
    if (position) {
      const double time_s = run.events[*position].time_s;
      stage.lines.push_back(fmt::format("{} ({})", what, delay_text(time_s, chain.start_s)));
      stage.time_s = stage.time_s.value_or(time_s);
    }
  };
  const bool stopped_a_job =
      std::ranges::any_of(chain.costs, [](const ChainCost& cost) { return cost.stopped_s > 0; });
  add(chain.action, chain.action ? "First action: " + event_headline(run.events[*chain.action]) : "");
  add(chain.resumed, chain.resumed ? run.events[*chain.resumed].subject + " ran again" : "");
  if (stopped_a_job && !chain.resumed) {
    stage.lines.emplace_back("The job did not run again");
  }
  add(chain.cleared, "The fault ended");
  if (!chain.cleared && run.events[chain.events.front()].kind == EventKind::Fault) {
    stage.lines.emplace_back("The fault was still there at the end");
  }

  return stage;
}

ChainStage cost_stage(const ChartTheme& theme, const ViewerState& state, const PolicyScene& scene) {
  const FaultChain& chain = scene.chains()[*scene.chain];
  ChainStage stage{"Cost", theme.category(1), chain_cost_text(chain)};
  for (const ChainCost& cost : chain.costs) {
    std::vector<std::string> parts;
    for (const auto& [time_s, words] :
         {std::pair(cost.stopped_s, "{} stopped"), std::pair(cost.redone_s, "{} redone"),
          std::pair(cost.corrupt_s, "{} on corrupt weights"),
          std::pair(cost.dropped_s, "{} of work to dropped replicas"),
          std::pair(cost.slowed_s, "about {} to slower steps (estimated)")}) {
      if (time_s > 0) {
        parts.push_back(fmt::format(fmt::runtime(words), length_text(time_s)));
      }
    }
    stage.lines.push_back(
        fmt::format("{}: {}", scene.policy.workloads[cost.workload].name, fmt::join(parts, ", ")));
  }
  const auto is_training = [](const std::vector<JobPhaseSpan>& phases) { return !phases.empty(); };
  if (chain.costs.empty() && std::ranges::any_of(scene.policy.first.chains.phases, is_training)) {
    stage.lines.emplace_back("No training job was stopped or visibly slowed");
  }
  if (chain.batch_jobs_hit > 0) {
    stage.lines.push_back(
        fmt::format("Batch jobs hit: {}. Their lost time is only in the ledger", chain.batch_jobs_hit));
  }
  for (const ChainRequests& requests : chain.requests) {
    stage.lines.push_back(fmt::format("Meanwhile {} got about {} requests, and served {}",
                                      scene.policy.workloads[requests.workload].name,
                                      format_amount(requests.arrived), format_amount(requests.served)));
  }
  std::vector<const PolicyScene*> others;
  for (const PolicyScene* shown : state.shown()) {
    others.push_back(shown);
  }
  for (std::size_t position = 0; state.page == ViewerPage::Explore && position < state.scenes.size();
       ++position) {
    others.push_back(state.scenes[position].get());
  }
  for (const PolicyScene* other : others) {
    if (other != &scene && other->chain) {
      stage.lines.push_back(
          fmt::format("Under '{}': {}", other->policy.name, chain_cost_text(other->chains()[*other->chain])));
    }
  }
  return stage;
}

void draw_stage(Widgets& ui, ViewerState& state, Rect& rest, const ChainStage& stage, bool is_last) {
  const ChartTheme& theme = ui.canvas.theme();
  std::vector<std::string> lines;
  for (const std::string& line : stage.lines) {
    std::ranges::move(wrap_text(ui.canvas, line, Typeface::Small, rest.width - 30, 4),
                      std::back_inserter(lines));
  }
  Rect box = rest.cut_top(26 + 15 * static_cast<double>(lines.size()));
  if (stage.time_s && ui.row(box, false)) {
    state.playhead.seek(*stage.time_s);
  }
  const Rect rail = box.cut_left(24);
  box.cut_right(6);
  if (!is_last) {
    ui.canvas.fill({rail.centre().x - 1, rail.y + 19, 2, rail.height - 16}, theme.idle);
  }
  ui.canvas.disc({rail.centre().x, rail.y + 11}, 5.5, stage.colour);
  Rect heading = box.cut_top(21);
  heading.cut_left(8 + draw_label(ui.canvas, heading, stage.title, Typeface::Bold, theme.ink));
  draw_label(ui.canvas, heading, stage.when, is_last ? Typeface::Bold : Typeface::Body, theme.ink,
             Justify::Right);
  for (const std::string& line : lines) {
    draw_label(ui.canvas, box.cut_top(15), line, Typeface::Small, theme.faint_ink);
  }
}

void draw_events(Widgets& ui, ViewerState& state, ScrollBox& scroll, const StudyRun& run,
                 const FaultChain& chain) {
  const ChartTheme& theme = ui.canvas.theme();
  scroll.rest.cut_top(6);
  draw_title(ui.canvas, scroll.rest, "Every event",
             chain.events.size() > most_events_listed
                 ? fmt::format("the first {} of {}", most_events_listed, chain.events.size())
                 : "");
  for (std::size_t index = 0; index < std::min(chain.events.size(), most_events_listed); ++index) {
    Rect row = scroll.rest.cut_top(19);
    const Event& event = run.events[chain.events[index]];
    if (!scroll.shows(row)) {
      continue;
    }
    if (ui.row(row, false)) {
      state.playhead.seek(event.time_s);
    }
    const Rgba ink = event.time_s <= state.playhead.time_s() ? theme.ink : theme.faint_ink;
    draw_label(ui.canvas, row.cut_left(70), delay_text(event.time_s, chain.start_s), Typeface::Small, ink,
               Justify::Right);
    row.cut_left(8);
    draw_label(ui.canvas, row.cut_left(62), spoken(event_kind_name(event.kind)), Typeface::Small,
               theme.faint_ink);
    draw_label(ui.canvas, row, event_headline(event) + (event.detail.empty() ? "" : ": " + event.detail),
               Typeface::Small, ink);
  }
}

/// Says how much of the ledger the list explains, so that nobody takes its sum for the whole loss.
void draw_coverage(Widgets& ui, const PolicyScene& scene, Rect& box) {
  const double lost = lost_training_gpu_hours(scene.policy);
  if (lost <= 0 || scene.chains().empty()) {
    return;
  }
  double explained = 0;
  for (const FaultChain& chain : scene.chains()) {
    explained += chain.gpu_hours;
  }
  Rect foot = box.cut_bottom(52);
  foot.cut_top(4);
  ui.canvas.fill(foot.cut_top(1), ui.canvas.theme().grid);
  foot.cut_top(2);
  draw_paragraph(
      ui.canvas, foot,
      fmt::format("These explain {} of the {} that training lost. The ledger under Results has all of it.",
                  format_amount(explained), format_metric(lost, MetricUnit::GpuHours)),
      Typeface::Small, ui.canvas.theme().faint_ink, 3);
}

}  // namespace

void draw_incident_list(Widgets& ui, ViewerState& state, PolicyScene& scene, Rect box) {
  const std::size_t count = scene.chains().size();
  Rect heading = box.cut_top(control_height);
  Rect order = heading.cut_right(ui.button_width("Costliest") + ui.button_width("In order") + 4);
  if (const auto picked = ui.tabs("order", order, {"Costliest", "In order"}, state.lists_by_cost ? 0 : 1)) {
    state.lists_by_cost = *picked == 0;
  }
  heading.cut_left(8 + draw_label(ui.canvas, heading, "Incidents", Typeface::Bold, ui.canvas.theme().ink));
  draw_whole_label(
      ui.canvas, heading,
      fmt::format("{} in seed {}", format_amount(static_cast<double>(count)), scene.policy.first.seed),
      Typeface::Small, ui.canvas.theme().faint_ink);
  box.cut_top(4);
  draw_coverage(ui, scene, box);
  ScrollBox scroll("incidents", box);
  if (count == 0) {
    draw_paragraph(ui.canvas, scroll.rest,
                   "Nothing went wrong in this run. Pick a part on the map to try a fault of your own.",
                   Typeface::Body, ui.canvas.theme().faint_ink, 4);
  }
  const double resolution_s = scene.policy.duration_s / 2000;
  for (std::uint32_t index = 0; index < count; ++index) {
    const Rect row = scroll.rest.cut_top(incident_row_height);
    if (!scroll.shows(row)) {
      continue;
    }
    const std::uint32_t position = state.lists_by_cost ? scene.policy.first.chains.by_cost[index] : index;
    ui.places[fmt::format("incidents.{}", index)] = row;
    if (ui.row(row, false)) {
      state.select_chain(scene, position);
    }
    draw_incident_row(ui, scene, position, row, resolution_s);
  }
}

void draw_chain(Widgets& ui, ViewerState& state, PolicyScene& scene, Rect box) {
  const ChartTheme& theme = ui.canvas.theme();
  const StudyRun& run = scene.policy.first;
  const FaultChain& chain = scene.chains()[*scene.chain];
  const Event& root = scene.root_of(*scene.chain);
  std::vector<ChainStage> stages = {
      stage_of(root.kind == EventKind::Fault ? "Fault" : "No fault; it began with", theme.bad, run, chain,
               chain.events.front(), ""),
      stage_of("Signal", theme.category(0), run, chain, chain.signal, "Nothing noticed it"),
      stage_of("Decision", theme.category(2), run, chain, chain.decision,
               chain.action ? "The response needed none" : "No rule acted on it"),
      recovery_stage(theme, run, chain), cost_stage(theme, state, scene)};
  if (chain.faults_at_start > 1) {
    stages.front().lines.push_back(
        fmt::format("With {} more of its kind at the same instant", chain.faults_at_start - 1));
  }
  stages.front().when = format_reading(chain.start_s, moment_unit);

  Rect heading = box.cut_top(control_height);
  if (ui.button("chain.close", heading.cut_right(ui.button_width("Close")), "Close", ButtonLook::Plain,
                "Close the incident  (Esc)")) {
    state.clear_chain();
  }
  heading.cut_right(4);
  if (ui.button("chain.zoom", heading.cut_right(ui.button_width("Zoom")), "Zoom", ButtonLook::Plain,
                "Zoom the timeline and the map to it  (Z)")) {
    state.zoom_to_chain();
  }
  heading.cut_left(8 + draw_label(ui.canvas, heading, "Incident", Typeface::Bold, theme.ink));
  draw_label(ui.canvas, heading.inset(2, 0), fmt::format("under '{}'", scene.policy.name), Typeface::Small,
             theme.faint_ink);
  box.cut_top(4);
  ScrollBox scroll("chain", box);
  for (const ChainStage& stage : stages) {
    draw_stage(ui, state, scroll.rest, stage, &stage == &stages.back());
  }
  draw_events(ui, state, scroll, run, chain);
}

}  // namespace fleetdrill
