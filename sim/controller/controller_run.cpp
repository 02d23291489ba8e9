#include "sim/controller/controller_run.hpp"

#include <cmath>
#include <deque>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "models/operations/operations.hpp"
#include "sim/controller/controller_watches.hpp"
#include "sim/controller/conversation.hpp"
#include "sim/controller/protocol.hpp"
#include "sim/controller/route_desk.hpp"
#include "sim/controller/sample_desk.hpp"
#include "sim/files/to_value.hpp"

namespace fleetdrill {
namespace {

/// Time stands still while a controller asks, so one that never stops asking would hang the run.
constexpr std::size_t most_questions_in_instant = 100'000;

class ControllerRun : public FacetRun {
 public:
  ControllerRun(const ControllerBrief& brief, const RunParts& parts)
      : instruments_(parts.instruments),
        fleet_(instruments_.fleet),
        view_(parts.world, instruments_),
        decisions_(instruments_, view_, parts.operations),
        samples_(instruments_, view_),
        routes_(parts.site, instruments_.loads, view_,
                std::bind_front(&ControllerRun::on_route_refused, this)),
        conversation_(open_controller_line(brief.setting, parts.seed), fleet_.clock) {
    evidence_.emplace_back();
    Value reply = conversation_.say("hello", hello(brief, parts.seed));
    Findings findings;
    const Input input(reply, "", findings);
    require_our_protocol(input);
    const Fields greeting(input, controller_greeting_section());
    watches_.emplace(greeting.list("watches"), brief, parts, std::bind_front(&ControllerRun::on_alert, this));
    attach_signals(greeting.list("signals"));
    listen_for(greeting.list("notices"));
    // The last rank, when the workloads have started and their routes are open.
    fleet_.clock.at(0, Rank::Sample,
                    [this, first = std::move(reply)] { obey(first, 0, controller_greeting_section()); });
  }

  void finish(const FacetResults& results) override {
    conversation_.end();
    watches_->write(results);
    if (refused_routes_ > 0) {
      results.notes.emplace_back(
          "Some of the controller's 'route' commands were refused. The notice 'route_refused' says which, "
          "and why.");
    }
  }

 private:
  /// A message that waits for its turn.
  struct Message {
    std::string kind;
    Value body;
    MessageEvidence evidence;
  };

  [[nodiscard]] Value hello(const ControllerBrief& brief, std::uint64_t seed) const {
    const RoutingPolicy& routing = fleet_.router.policy();
    return MapBuilder()
        .add("protocol", controller_protocol_version)
        .add("seed", seed)
        .add("duration_s", fleet_.duration_s)
        .add("clusters", view_.clusters())
        .add("jobs", view_.jobs())
        .add("rules", ControllerWatches::offered(brief))
        .add("routing", MapBuilder()
                            .add("scheme", routing.scheme->name)
                            .add("paths", path_control_under(*routing.scheme))
                            .add("reconverge_s", routing.reconverge_s)
                            .take())
        .take();
  }

  /// Before its other keys, which a later protocol may have added.
  static void require_our_protocol(const Input& reply) {
    const Value* spoken = reply.value().find("protocol");
    if (spoken == nullptr || !spoken->is(Value::Kind::Number) ||
        spoken->as_number() != controller_protocol_version) {
      reply.reject(fmt::format("its 'protocol' is {}, but this program speaks {}",
                               spoken != nullptr ? spoken->describe() : "missing",
                               controller_protocol_version));
    }
  }

  void attach_signals(const std::vector<Input>& signals) {
    std::vector<std::string> names = names_of(signal_specs);
    names.emplace_back(traffic_signal);
    for (const Input& name : signals) {
      if (const std::size_t signal = name.choice(names); signal < signal_specs.size()) {
        samples_.attach(static_cast<Signal>(signal));
      } else {
        meters_traffic_ = true;
        static_cast<void>(instruments_.loads.changed());  // The meters run from their first use.
      }
    }
  }

  // Messages

  void on_alert(const Rule& watch, const Alert& alert, bool is_asked) {
    if (!is_asked) {
      decisions_.decide(watch.name, alert, watch.actions, watch.needs_spare);
      return;
    }
    const auto name = [this](auto id) {
      return id.valid() ? to_value(fleet_.topology.name_of(id)) : Value::null();
    };
    Value body = MapBuilder()
                     .add("watch", watch.name)
                     .add("subject", last_signal_subject_)
                     .add("node", name(alert.node))
                     .add("cable", name(alert.cable))
                     .add("job", alert.job.valid() ? to_value(view_.name_of_job(alert.job)) : Value::null())
                     .add("xid", alert.xid != 0 ? std::optional(alert.xid) : std::nullopt)
                     .take();
    tell({"alert", std::move(body), {alert, &watch}});
  }

  void listen_for(const std::vector<Input>& notices) {
    const std::vector<std::string> known(controller_notices.begin(), controller_notices.end());
    for (const Input& notice : notices) {
      wanted_notices_.insert(known[notice.choice(known)]);
    }
    fleet_.timeline.added().subscribe([this](const Event& event) {
      if (event.kind == EventKind::Signal) {
        last_signal_subject_ = event.subject;
      } else if (event.kind == EventKind::Action || event.kind == EventKind::JobState) {
        // A job's details count its good steps, which would give corruption away.
        notify(event.what, to_value(event.subject), event.what.ends_with("_refused") ? event.detail : "",
               event.id);
      }
    });
    for (const TrainingJob* job : instruments_.jobs) {
      if (job != nullptr) {
        job->checkpointed().subscribe([this, job] { notify("checkpointed", to_value(job->name()), "", {}); });
      }
    }
  }

  void on_route_refused(std::uint64_t route, std::string_view why) {
    ++refused_routes_;
    notify("route_refused", to_value(route), why, {});
  }

  /// From an event of its own, since whatever it tells of is still under way.
  void notify(const std::string& what, Value subject, std::string_view why, EventId event) {
    if (wanted_notices_.contains(what)) {
      Value body = MapBuilder()
                       .add("what", what)
                       .add("subject", std::move(subject))
                       .add("why", why.empty() ? Value::null() : to_value(why))
                       .take();
      fleet_.clock.at(
          0, Rank::Action,
          [this, notice = Message{"notice", std::move(body), {{.event = event}}}] { tell(notice); });
    }
  }

  void tell(Message message) {
    evidence_.push_back(std::move(message.evidence));
    const std::size_t id = evidence_.size() - 1;
    obey(conversation_.say(message.kind, std::move(message.body)), id, controller_reply_section());
  }

  // Commands

  void obey(const Value& reply, std::size_t id, const Section& section) {
    Findings findings;
    for (const Input& input : Fields(Input(reply, "", findings), section).list("commands")) {
      const auto [kind, command] = read_controller_command(input);
      if (kind == ControllerCommand::Act) {
        decisions_.act(command, evidence_for(command, id));
      } else if (kind == ControllerCommand::Route) {
        routes_.request(command, decisions_.cause_in(evidence_for(command, id)));
      } else if (kind == ControllerCommand::Timer) {
        set_timer(command);
      } else {
        count_question(input);
        answers_.push_back(answer(kind, command, evidence_[id]));
      }
    }
    // A loop, since a controller may ask on and on.
    if (!std::exchange(is_answering_, true)) {
      for (; !answers_.empty(); answers_.pop_front()) {
        tell(std::move(answers_.front()));
      }
      is_answering_ = false;
    }
  }

  MessageEvidence& evidence_for(const Fields& command, std::size_t answered) {
    const auto id =
        static_cast<std::size_t>(command.optional_number("cause").value_or(static_cast<double>(answered)));
    if (id >= evidence_.size()) {
      command.reject("cause", fmt::format("there has been no message {}", id));
    }
    return evidence_[id];
  }

  void count_question(const Input& command) {
    questions_ =
        std::exchange(questioned_s_, fleet_.clock.now_s()) == fleet_.clock.now_s() ? questions_ + 1 : 1;
    if (questions_ > most_questions_in_instant) {
      command.reject(fmt::format("the controller has asked over {} questions without letting time pass",
                                 most_questions_in_instant));
    }
  }

  /// It carries on the evidence of the message that prompted the question.
  Message answer(ControllerCommand kind, const Fields& command, const MessageEvidence& prompt) {
    Message message{command.text("kind"), Value::map(), prompt};
    if (kind == ControllerCommand::Sample) {
      message.body = samples_.answer(command, message.evidence);
    } else if (kind == ControllerCommand::Nodes) {
      message.body.set("nodes", view_.nodes(command));
    } else if (kind == ControllerCommand::Jobs) {
      message.body.set("jobs", view_.jobs());
    } else if (kind == ControllerCommand::Cables) {
      message.body.set("cables", view_.cables(command, meters_traffic_));
    } else if (meters_traffic_) {
      message.body.set("routes", routes_.list(command));
    } else {
      command.reject("kind", fmt::format("'routes' needs '{}' among the 'signals' of the reply to hello",
                                         traffic_signal));
    }
    return message;
  }

  void set_timer(const Fields& command) {
    const std::string name = read_controller_name(command.input("name"));
    const double now_s = fleet_.clock.now_s();
    const double every_s = command.optional_number("every_s").value_or(infinity);
    if (!command.has("at_s") && !command.has("every_s")) {
      timers_.erase(name);
      return;
    }
    const double first_s = command.has("at_s")
                               ? command.number("at_s")
                               : (std::floor((now_s + time_tolerance_s(now_s)) / every_s) + 1) * every_s;
    if (first_s <= now_s) {
      command.reject("at_s", fmt::format("{} is not after the present, which is {}", first_s, now_s));
    }
    wind(name, first_s, every_s, 0);
  }

  /// By multiplying, so that no rounding builds up.
  void wind(const std::string& name, double first_s, double every_s, double rings) {
    const double time_s = rings == 0 ? first_s : first_s + rings * every_s;
    if (time_s > fleet_.duration_s) {
      timers_.erase(name);
      return;
    }
    timers_.try_emplace(name, fleet_.clock).first->second.at(time_s, Rank::Poll, [=, this] {
      wind(name, first_s, every_s, rings + 1);
      tell({"timer", MapBuilder().add("name", name).take(), {}});
    });
  }

  const Instruments& instruments_;
  const Fleet& fleet_;
  SiteView view_;
  ControllerDecisions decisions_;
  SampleDesk samples_;
  RouteDesk routes_;
  ControllerConversation conversation_;
  std::optional<ControllerWatches> watches_;

  bool meters_traffic_ = false;
  std::set<std::string> wanted_notices_;
  /// An alert follows its signal at once.
  std::string last_signal_subject_;
  /// By the message's id.
  std::deque<MessageEvidence> evidence_;
  std::deque<Message> answers_;
  bool is_answering_ = false;
  double questioned_s_ = 0;
  std::size_t questions_ = 0;
  std::size_t refused_routes_ = 0;
  std::map<std::string, Timer> timers_;
};

}  // namespace

std::unique_ptr<FacetRun> start_controller_run(const ControllerBrief& brief, const RunParts& parts) {
  return std::make_unique<ControllerRun>(brief, parts);
}

}  // namespace fleetdrill
