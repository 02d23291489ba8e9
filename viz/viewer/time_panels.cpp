#include <cmath>

#include <fmt/format.h>

#include "sim/studies/figures.hpp"
#include "viz/study/study_charts.hpp"
#include "viz/study/study_words.hpp"
#include "viz/viewer/panels.hpp"

namespace fleetdrill {
namespace {

constexpr std::size_t most_lanes_shown = 8;
constexpr double lane_label_width = 84;
constexpr double least_chart_width = 300;

/// The wheel zooms round the pointer, and the right button or a sideways wheel pans.
void zoom_and_pan(const Gesture& gesture, const PlotArea& plot, Playhead& playhead) {
  if (!gesture.pointer || plot.box.is_empty()) {
    return;
  }
  if (gesture.wheel != 0) {
    playhead.zoom(std::pow(1.4, gesture.wheel), plot.value_at_x(gesture.pointer->x));
  }
  if (const double pixels = gesture.pulled + 40 * gesture.wheel_across; pixels != 0) {
    playhead.pan(-pixels / plot.box.width * playhead.span_s());
  }
}

void scrub(const Gesture& gesture, const PlotArea& plot, Playhead& playhead) {
  if ((gesture.pressed || gesture.dragged) && !plot.box.is_empty()) {
    playhead.pause();
    playhead.seek(std::clamp(plot.value_at_x(gesture.pointer->x), plot.x.low, plot.x.high));
  }
}

std::string mark_tip(const PolicyScene& scene, const DrawnMark& mark) {
  const Event& event = scene.policy.first.events[mark.id];
  std::string tip =
      fmt::format("{}\nAt {}", displayable(event_headline(event)), format_reading(event.time_s, moment_unit));
  if (!event.detail.empty()) {
    tip += ": " + displayable(event.detail);
  }
  if (const auto chain = scene.policy.first.chains.chain_of[mark.id]) {
    if (event.cause.valid()) {
      tip += "\nBegan with " + displayable(event_headline(scene.root_of(*chain)));
    }
    tip += "\nThe incident's cost: " + chain_cost_text(scene.chains()[*chain]);
  }
  return mark.count > 1 ? fmt::format("{}\nOne of {} here: scroll to zoom in", tip, mark.count) : tip;
}

void draw_scrub_bar(Widgets& ui, ViewerState& state, const Rect& box) {
  const ChartTheme& theme = ui.canvas.theme();
  Playhead& playhead = state.playhead;
  const Gesture gesture = ui.gesture("scrub", box);
  const PlotArea plot{box, {0, playhead.duration_s()}};
  const double middle = box.centre().y;
  ui.canvas.fill({box.x, middle - 3, box.width, 6}, theme.grid);
  const double left = plot.x_of(playhead.window_s().low);
  ui.canvas.fill({left, middle - 3, std::max(2.0, plot.x_of(playhead.window_s().high) - left), 6},
                 theme.good);
  ui.canvas.disc({plot.x_of(playhead.time_s()), middle}, 6.5, theme.accent);
  scrub(gesture, plot, playhead);
}

void draw_play_button(Widgets& ui, Playhead& playhead, const Rect& box) {
  if (ui.button("play", box, "", ButtonLook::Chosen, "Play or pause  (Space)")) {
    playhead.toggle_playing();
  }
  const Spot centre = box.centre();
  const Rgba ink = ui.canvas.theme().ink;
  if (playhead.is_playing()) {
    ui.canvas.fill({centre.x - 5, centre.y - 6, 3.5, 12}, ink);
    ui.canvas.fill({centre.x + 1.5, centre.y - 6, 3.5, 12}, ink);
  } else {
    ui.canvas.polygon(
        std::array<Spot, 3>{
            {{centre.x - 4, centre.y - 6}, {centre.x + 6, centre.y}, {centre.x - 4, centre.y + 6}}},
        ink);
  }
}

/// As many as the legend has room for.
std::size_t most_subjects(std::size_t policies, double width) {
  const auto entries = 2 * static_cast<std::size_t>(width / 160);
  return std::clamp<std::size_t>(entries / policies, 1, policies > 1 ? 2 : 6);
}

void draw_chart(Widgets& ui, ViewerState& state, Rect box, const std::vector<std::string>& quantities,
                std::size_t slot) {
  std::string& charted = state.charted.at(slot);
  auto position = static_cast<std::size_t>(std::ranges::find(quantities, charted) - quantities.begin());
  position = position < quantities.size() ? position : slot;
  std::vector<const StudyPolicy*> policies;
  for (const PolicyScene* scene : state.shown()) {
    policies.push_back(&scene->policy);
  }
  LineChart chart = series_chart(policies, quantities[position], ui.canvas.theme(),
                                 most_subjects(policies.size(), box.width));
  for (ChartLine& line : chart.lines) {
    // With two subjects there is no room for the policies' names, and the maps' headings have their colours.
    if (const std::string& own =
            policies[line.colour == ui.canvas.theme().category(0) ? 0 : policies.size() - 1]->name;
        policies.size() > 1 && line.label.starts_with(own + ", ")) {
      line.label.erase(0, own.size() + 2);
    }
  }
  chart.x.fixed = state.playhead.window_s();
  chart.cursor = state.playhead.time_s();
  chart.fixed_legend_rows = true;
  const PolicyScene& scene = state.active();
  chart.markers = chain_markers(scene.policy, ui.canvas.theme(), 12);
  if (scene.chain) {
    const FaultChain& chain = scene.chains()[*scene.chain];
    chart.markers = {{chain.start_s,
                      scene.policy.first.events[chain.resumed.value_or(chain.events.back())].time_s,
                      ui.canvas.theme().bad}};
  }
  const std::string name = fmt::format("chart{}", slot);
  std::vector<std::string> titles(quantities.size());
  std::ranges::transform(quantities, titles.begin(), quantity_title);
  if (const auto picked =
          ui.menu(name + ".quantity", {box.right() - 16, box.y - 3, 22, 22}, titles, position)) {
    charted = quantities[*picked];
  }
  box.cut_right(16);
  const PlotArea plot = draw_line_chart(ui.canvas, box, chart);
  const Gesture gesture = ui.gesture(name, plot.box);
  scrub(gesture, plot, state.playhead);
  zoom_and_pan(gesture, plot, state.playhead);
}

}  // namespace

void draw_transport(Widgets& ui, ViewerState& state, Rect row) {
  const ChartTheme& theme = ui.canvas.theme();
  Playhead& playhead = state.playhead;
  draw_play_button(ui, playhead, row.cut_left(40));
  row.cut_left(10);
  const bool is_narrow = row.width < 800;
  Rect clock = row.cut_left(is_narrow ? 150 : 210);
  clock.cut_left(6 + draw_label(ui.canvas, clock, format_moment(playhead.time_s(), playhead.span_s() / 2000),
                                Typeface::Bold, theme.ink));
  draw_whole_label(ui.canvas, clock, "of " + format_reading(playhead.duration_s(), moment_unit),
                   Typeface::Small, theme.faint_ink);
  const auto pressed = [&](const std::string& name, std::string_view label, std::string_view hint) {
    const Rect box = row.cut_right(std::max(28.0, ui.button_width(label)));
    row.cut_right(4);
    return ui.button(name, box, label, ButtonLook::Plain, hint);
  };
  if (pressed("zoom.all", is_narrow ? "All" : "Whole run", "Show the whole run  (0)")) {
    playhead.show(0, playhead.duration_s());
  }
  if (pressed("zoom.in", "+", "Zoom in at the cursor  (+)")) {
    playhead.zoom(2, playhead.time_s());
  }
  if (pressed("zoom.out", "–", "Zoom out  (-)")) {
    playhead.zoom(0.5, playhead.time_s());
  }
  row.cut_right(8);
  if (pressed("incident.next", is_narrow ? "›" : "Next ›", "The next incident  (N)")) {
    state.step_to_chain(true);
  }
  if (pressed("incident.previous", is_narrow ? "‹" : "‹ Previous", "The incident before  (P)")) {
    state.step_to_chain(false);
  }
  draw_scrub_bar(ui, state, row.inset(14, 0));
}

double lanes_panel_height(const Widgets& ui, const PolicyScene& scene) {
  return lanes_height(ui.canvas, std::min(scene.lanes.size(), most_lanes_shown));
}

void draw_lanes_panel(Widgets& ui, ViewerState& state, PolicyScene& scene, Rect box,
                      const std::string& name) {
  const StudyRun& run = scene.policy.first;
  LaneView view{state.playhead.window_s(), state.playhead.time_s(), lane_label_width, {}, scene.first_lane};
  if (scene.chain) {
    view.is_highlighted = [&](std::uint32_t event) { return run.chains.chain_of[event] == scene.chain; };
  }
  const DrawnLanes drawn = draw_lanes(ui.canvas, box, scene.lanes, view);
  const Gesture over_labels = ui.gesture(name + ".labels", box.cut_left(lane_label_width - 6));
  const auto last_first = static_cast<double>(scene.lanes.size() - drawn.lanes);
  scene.first_lane = static_cast<std::size_t>(
      std::clamp(static_cast<double>(scene.first_lane) - over_labels.wheel, 0.0, last_first));
  const Gesture gesture = ui.gesture(name, box);
  ui.places[name] = drawn.plot.box;
  zoom_and_pan(gesture, drawn.plot, state.playhead);
  const DrawnMark* mark = gesture.pointer && !gesture.dragged ? drawn.mark_at(*gesture.pointer) : nullptr;
  if (mark != nullptr) {
    ui.canvas.tip(mark->box, mark_tip(scene, *mark));
  }
  // A job that runs is most of its lane, and a click there means the time.
  const bool is_incident =
      mark != nullptr && run.chains.chain_of[mark->id] && run.events[mark->id].what != "running";
  if (gesture.pressed && is_incident) {
    state.select_chain(scene, *run.chains.chain_of[mark->id]);
    state.playhead.show(view.window_s.low, view.window_s.high);
    state.playhead.seek(std::max(run.events[mark->id].time_s, view.window_s.low));
  } else {
    scrub(gesture, drawn.plot, state.playhead);
  }
  if (run.events_dropped > 0 && !run.events.empty() && run.events.back().time_s < view.window_s.high) {
    Rect unknown = drawn.plot.box;
    unknown.cut_left(drawn.plot.x_of(run.events.back().time_s) - unknown.x + 6);
    ui.canvas.fill(unknown, ui.canvas.theme().page.faded(0.8));
    draw_label(ui.canvas, unknown,
               fmt::format("{} more events did not fit in the record",
                           format_amount(static_cast<double>(run.events_dropped))),
               Typeface::Small, ui.canvas.theme().ink, Justify::Centre);
  }
}

void draw_phase_key(Widgets& ui, Rect row) {
  draw_label(ui.canvas, row.cut_left(lane_label_width), "A job is", Typeface::Small,
             ui.canvas.theme().faint_ink);
  draw_legend(ui.canvas, row, phase_legend(ui.canvas.theme()), 1);
}

void draw_charts(Widgets& ui, ViewerState& state, Rect box) {
  std::vector<std::string> quantities;
  for (const PolicyScene* scene : state.shown()) {
    std::ranges::copy_if(scene->quantities, std::back_inserter(quantities), [&](const std::string& quantity) {
      return std::ranges::find(quantities, quantity) == quantities.end();
    });
  }
  const std::size_t slots = std::min(
      {quantities.size(), state.charted.size(), static_cast<std::size_t>(box.width / least_chart_width)});
  if (slots == 0) {
    draw_label(ui.canvas, ui.panel(box), "This run has no series to chart.", Typeface::Body,
               ui.canvas.theme().faint_ink, Justify::Centre);
  }
  for (std::size_t slot = 0; slot < slots; ++slot) {
    const double width = (box.width + panel_gap) / static_cast<double>(slots - slot) - panel_gap;
    draw_chart(ui, state, ui.panel(box.cut_left(std::floor(width))), quantities, slot);
    box.cut_left(panel_gap);
  }
}

}  // namespace fleetdrill
