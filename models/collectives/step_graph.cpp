#include "models/collectives/step_graph.hpp"

#include <utility>

#include "models/core/sorted.hpp"

namespace fleetdrill {

CrewId StepGraph::add_crew(std::vector<int> ranks) {
  crews_.push_back(std::move(ranks));
  return CrewId(crews_.size() - 1);
}

GroupId StepGraph::add_group(ExchangeId exchange, std::vector<Transfer> transfers) {
  std::erase_if(transfers,
                [](const Transfer& transfer) { return transfer.hops.empty() || transfer.bytes == 0; });
  if (transfers.empty()) {
    return {};
  }
  groups_.push_back({exchange, std::move(transfers)});
  return GroupId(groups_.size() - 1);
}

TaskId StepGraph::add_task(Task task) {
  tasks_.push_back(std::move(task));
  return TaskId(tasks_.size() - 1);
}

TaskId StepGraph::compute(CrewId crew, double healthy_s) {
  return healthy_s > 0 ? add_task({.kind = Task::Kind::Compute, .amount = healthy_s, .crew = crew})
                       : TaskId();
}

TaskId StepGraph::communicate(GroupId group, double times) {
  return group.valid() && times > 0
             ? add_task({.kind = Task::Kind::Communicate, .amount = times, .group = group})
             : TaskId();
}

TaskId StepGraph::series(std::vector<TaskId> children, int repeats) {
  return combine(Task::Kind::Series, std::move(children), repeats);
}

TaskId StepGraph::parallel(std::vector<TaskId> children) {
  return combine(Task::Kind::Parallel, std::move(children), 1);
}

TaskId StepGraph::combine(Task::Kind kind, std::vector<TaskId> children, int repeats) {
  std::erase(children, TaskId());
  if (children.empty() || repeats == 0) {
    return {};
  }
  if (children.size() == 1 && repeats == 1) {
    return children.front();
  }
  return add_task({.kind = kind, .amount = static_cast<double>(repeats), .children = std::move(children)});
}

void StepGraph::add_phase(TaskId task) {
  if (task.valid()) {
    phases_.push_back(task);
  }
}

std::vector<double> StepGraph::runs_within(const std::vector<TaskId>& roots) const {
  std::vector<double> runs(tasks_.size());
  for (const TaskId root : roots) {
    ++runs[root.index()];
  }
  for (std::size_t index = tasks_.size(); index-- > 0;) {
    for (const TaskId child : tasks_[index].children) {
      runs[child.index()] += runs[index] * tasks_[index].amount;
    }
  }
  return runs;
}

std::vector<double> StepGraph::runs_per_step() const {
  const std::vector<double> task_runs = runs_within(phases_);
  std::vector<double> runs(groups_.size());
  for (std::size_t index = 0; index < tasks_.size(); ++index) {
    if (tasks_[index].group.valid()) {
      runs[tasks_[index].group.index()] += task_runs[index] * tasks_[index].amount;
    }
  }
  return runs;
}

std::vector<ExchangeId> StepGraph::exchanges_in(TaskId task) const {
  const std::vector<double> runs = runs_within({task});
  std::vector<ExchangeId> exchanges;
  for (std::size_t index = 0; index < tasks_.size(); ++index) {
    if (runs[index] > 0 && tasks_[index].group.valid()) {
      exchanges.push_back(groups_[tasks_[index].group.index()].exchange);
    }
  }
  sort_unique(exchanges);
  return exchanges;
}

}  // namespace fleetdrill
