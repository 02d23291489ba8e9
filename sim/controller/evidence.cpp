#include "sim/controller/evidence.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "sim/controller/controlled_policy.hpp"
#include "sim/controller/protocol.hpp"

namespace fleetdrill {
namespace {

/// What the action needs and the targets lack, or nothing. A node that no job holds is no mistake.
std::string_view lacking_target(ActionKind action, const Alert& targets) {
  if (acts_on_link(action)) {
    return targets.cable.valid() ? "" : "cable";
  }
  if (acts_on_node(action)) {
    return targets.node.valid() ? "" : "node";
  }
  return targets.job.valid() || targets.node.valid() ? "" : "job";
}

}  // namespace

ControllerDecisions::ControllerDecisions(const Instruments& instruments, const SiteView& view,
                                         Actuator& actuator)
    : instruments_(instruments), fleet_(instruments.fleet), view_(view), actuator_(actuator) {}

Alert ControllerDecisions::targets_of(const Fields& command) const {
  Alert targets;
  if (command.has("cable")) {
    targets.cable = view_.port_named(command.input("cable"));
    targets.node = node_of(fleet_.topology, Part(targets.cable));
  }
  if (command.has("node")) {
    targets.node = view_.finder().find_one(command.input("node"), PartKind::Node).node();
  }
  if (command.has("job")) {
    targets.job = view_.job_named(command.input("job"));
  } else if (const TrainingJob* job = instruments_.job_on(targets.node)) {
    targets.job = job->id();
  }
  return targets;
}

bool ControllerDecisions::concerns(const SampleClue& clue, const Alert& targets) const {
  if (spec_of(clue.signal).of == SignalOf::Job) {
    return JobId(clue.subject.index()) == targets.job;
  }
  const Part part = part_of(clue.signal, clue.subject);
  const NodeId node = node_of(fleet_.topology, part);
  if (targets.cable.valid() || targets.node.valid()) {
    return (targets.cable.valid() && part.cable() == targets.cable) || (node.valid() && node == targets.node);
  }
  return node.valid() && fleet_.allocator.holder_of(node) == targets.job;
}

/// A fault counts as detected when the controller acts on a sample of it, not when it merely reads one.
EventId ControllerDecisions::log(SampleClue& clue) {
  if (!clue.event.valid()) {
    const std::string subject = view_.name_of_subject(clue.signal, clue.subject);
    clue.event = fleet_.timeline.add({EventKind::Signal, std::string(spec_of(clue.signal).name), subject,
                                      clue.reading.cause, fmt::format("sampled {:g}", clue.reading.value)});
  }
  return clue.event;
}

EventId ControllerDecisions::cause_in(MessageEvidence& evidence) {
  return evidence.clues.empty() || evidence.watch != nullptr ? evidence.alert.event
                                                             : log(evidence.clues.front());
}

void ControllerDecisions::act(const Fields& command, MessageEvidence& evidence) {
  static const std::vector<std::string> known_actions(action_names.begin(), action_names.end());
  const bool names_target = command.has("node") || command.has("cable") || command.has("job");
  const bool follows_alert = evidence.watch != nullptr && !names_target;
  const Alert targets = follows_alert ? evidence.alert : targets_of(command);
  std::vector<ActionKind> actions;
  for (const Input& action : command.input("actions").one_or_many()) {
    actions.push_back(static_cast<ActionKind>(action.choice(known_actions)));
    // As in a rule, one list of actions may serve alerts that point to different things.
    if (const std::string_view lacking = lacking_target(actions.back(), targets);
        !lacking.empty() && !follows_alert) {
      action.reject(fmt::format("'{}' acts on a {}, and the command names none", action.text(), lacking));
    }
  }

  // What the alert proves, it proves of its own part only.
  const bool is_alerted = evidence.watch != nullptr && targets.node == evidence.alert.node &&
                          (targets.node.valid() || targets.cable == evidence.alert.cable);
  Alert alert = is_alerted ? evidence.alert
                           : Alert{.event = evidence.alert.event, .earliest_s = evidence.alert.earliest_s};
  alert.node = targets.node;
  alert.cable = targets.cable;
  alert.job = targets.job;
  const auto clue =
      std::ranges::find_if(evidence.clues, [&](const SampleClue& one) { return concerns(one, targets); });
  if (!is_alerted && clue != evidence.clues.end()) {
    alert.event = log(*clue);
    alert.xid = clue->reading.xid;
  }
  std::string name(evidence.watch != nullptr ? evidence.watch->name : controller_policy_name);
  if (command.has("name")) {
    name = read_controller_name(command.input("name"));
  }
  decide(name, alert, std::move(actions), command.boolean("needs_spare"));
}

void ControllerDecisions::decide(const std::string& name, const Alert& alert, std::vector<ActionKind> actions,
                                 bool needs_spare) {
  std::string subject = alert.job.valid() ? view_.name_of_job(alert.job) : "";
  if (alert.node.valid() || alert.cable.valid()) {
    subject = name_of(fleet_.topology, alert.node.valid() ? Part(alert.node) : Part(alert.cable));
  }
  const EventId decision = fleet_.timeline.add({EventKind::Decision, name, std::move(subject), alert.event});
  actuator_.request({.actions = std::move(actions),
                     .node = alert.node,
                     .cable = alert.cable,
                     .job = alert.job,
                     .cause = decision,
                     .evidence_s = alert.earliest_s,
                     .xid = alert.xid,
                     .needs_spare = needs_spare,
                     .repeats = alert.repeats,
                     .is_proof = alert.is_proof});
}

}  // namespace fleetdrill
