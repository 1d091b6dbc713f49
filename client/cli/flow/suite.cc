#include "client/cli/flow/suite.h"

#include <signal.h>
#include <unistd.h>

#include <atomic>
#include <iostream>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "client/cli/flow/runner.h"
#include "client/cli/signals.h"
#include "client/cli/transfer.h"

namespace uiwire::cli::flow {
namespace {

class Suite {
 public:
  Suite(const Workspace& workspace, const SuiteOptions& options,
        Secrets& secrets, size_t phones)
      : workspace_(workspace),
        options_(options),
        secrets_(secrets),
        console_(std::cout,
                 isatty(STDOUT_FILENO) != 0 &&
                     absl::NullSafeStringView(std::getenv("TERM")) != "dumb",
                 secrets, phones > 1),
        queues_(options.on_every_phone ? phones : 1) {
    result_ = {options.name, absl::Now()};
    for (size_t queue = 0; queue < queues_.size(); ++queue) {
      for (const auto* flows : {&workspace.ordered, &workspace.others}) {
        for (const FlowPtr& flow : *flows)
          result_.flows.push_back({.flow = flow,
                                   .name = flow->name,
                                   .properties = flow->properties,
                                   .started = result_.started});
      }
    }
  }

  // Runs on a thread for each phone, which is the `index`th.
  void Serve(Phone phone, size_t index) {
    const size_t queue = options_.on_every_phone ? index : 0;
    FlowResult* const flows = &result_.flows[queue * workspace_.size()];
    if (!Prepare(phone)) return;
    if (!workspace_.ordered.empty()) {
      // The other phones wait, since the ordered flows often set things up.
      const std::lock_guard lock(queues_[queue].ordered_mutex);
      for (size_t& i = queues_[queue].next_ordered;
           i < workspace_.ordered.size();) {
        FlowResult& flow = flows[i++];
        const bool is_fit = Run(phone, index, flow);
        if (!flow.passed() && !workspace_.order_continues_on_failure) {
          for (; i < workspace_.ordered.size(); ++i)
            flows[i].message =
                "not run, since " + flow.name + " did not pass before it";
        }
        if (!is_fit) return;
      }
    }
    for (size_t i = 0; (i = workspace_.ordered.size() +
                            queues_[queue].next_other++) < workspace_.size();) {
      if (!Run(phone, index, flows[i])) return;
    }
  }

  SuiteResult Finish(bool interrupted) {
    result_.seconds = absl::ToDoubleSeconds(absl::Now() - result_.started);
    for (FlowResult& flow : result_.flows) {
      if (!flow.serial.empty() || !flow.message.empty()) continue;
      flow.message = interrupted
                         ? "not run, since the run was interrupted"
                         : "not run, since no phone was left" + setup_problem_;
      if (!interrupted) flow.outcome = Outcome::kFailed;
    }
    console_.Say("");
    for (const FlowResult& flow : result_.flows) {
      if (flow.passed()) continue;
      std::vector<std::string> lines = absl::StrSplit(flow.message, '\n');
      lines.resize(
          std::min<size_t>(lines.size(), 2));  // The step and the cause.
      console_.Say(absl::StrCat(
          flow.outcome == Outcome::kFailed ? "Failed: " : "Not finished: ",
          flow.name, options_.on_every_phone ? " on " + flow.serial : "", ": ",
          absl::StrJoin(lines, "\n  ")));
      // Only now are all the secrets known.
      if (flow.outcome == Outcome::kFailed) SaveEvidence(flow);
    }
    console_.Say(result_.Summary());
    return std::move(result_);
  }

 private:
  struct Queue {
    std::mutex ordered_mutex;
    size_t next_ordered = 0;
    std::atomic<size_t> next_other = 0;
  };

  void InstallApp(Phone& phone) {
    Session session = phone.session();
    session.key = Session::NewKey();
    v1::InstallAppResponse reply;
    phone.Send([&](grpc::ClientContext&) {
      const InstallOutcome outcome = Install(session, {}, options_.apks, {})[0];
      reply = outcome.reply;
      return outcome.status;
    });
    if (options_.run.strict && !reply.unverified().empty())
      throw StepFailure::Fatal(SummaryOf(reply) + ", which --strict refuses");
    console_.Say(phone.serial() + ": " + SummaryOf(reply));
  }

  // Returns whether the phone can run flows.
  bool Prepare(Phone& phone) {
    std::string problem;
    try {
      if (!options_.apks.empty()) InstallApp(phone);
      if (workspace_.disable_animations &&
          phone.platform() == v1::PLATFORM_ANDROID) {
        v1::UiAction action;
        action.mutable_set_animations()->set_on(false);
        phone.Act(action);
      }
      return true;
    } catch (const StepFailure& failure) {
      problem = absl::StrCat(failure.message, "\n", failure.detail.remedy());
    } catch (const Failure& failure) {
      problem = failure.what();
    }
    problem = phone.serial() + " could not be set up: " + problem;
    console_.Say(problem);
    const std::lock_guard lock(mutex_);
    setup_problem_ = "\n" + problem;
    return false;
  }

  bool Run(Phone& phone, size_t index, FlowResult& flow) {
    Strings variables = options_.variables;
    variables["MAESTRO_FILENAME"] =
        std::filesystem::path(flow.flow->path).stem();
    variables["MAESTRO_DEVICE_UDID"] = phone.serial();
    variables["MAESTRO_SHARD_ID"] = absl::StrCat(index + 1);
    variables["MAESTRO_SHARD_INDEX"] = absl::StrCat(index);
    RunOptions run = options_.run;
    if (options_.on_every_phone)
      run.output_folder /= absl::StrCat("shard-", index + 1);
    const bool is_fit =
        RunFlow(phone, std::move(variables), run, secrets_, console_, flow);
    console_.FlowEnded(flow);
    return is_fit;
  }

  void SaveEvidence(const FlowResult& flow) {
    if (flow.evidence.jpeg.empty() && flow.evidence.tree.empty()) return;
    std::string name = std::filesystem::path(flow.flow->path).stem();
    // Two flows may have one name, and one flow may run on several phones.
    const std::filesystem::path folder =
        options_.run.output_folder /
        absl::StrCat("failure-", &flow - result_.flows.data() + 1, "-", name);
    try {
      std::filesystem::create_directories(folder);
      if (!flow.evidence.jpeg.empty())
        WriteFile(folder / "screen.jpg", flow.evidence.jpeg);
      WriteFile(folder / "tree.txt", secrets_.Clean(flow.evidence.tree));
      WriteFile(folder / "log.txt", secrets_.CleanOutput(flow.evidence.log));
      console_.Say("  The screen, the tree and the log are in " +
                   folder.string());
    } catch (const std::runtime_error& error) {
      console_.Say(
          absl::StrCat("  The evidence was not saved: ", error.what()));
    }
  }

  const Workspace& workspace_;
  const SuiteOptions& options_;
  Secrets& secrets_;
  Console console_;
  std::vector<Queue> queues_;
  SuiteResult result_;  // Each flow is written only by the thread that took it.
  std::mutex mutex_;
  std::string setup_problem_;
};

}  // namespace

SuiteResult RunSuite(Session session, HeldLeases& leases,
                     const Workspace& workspace, const SuiteOptions& options,
                     Secrets& secrets, int& caught_signal) {
  // The last phone to finish raises this, so that one wait serves for both.
  constexpr int kAllDone = SIGUSR1;
  const std::string run_id = session.labels[kOwnTaskLabel] = Session::NewKey();
  Suite suite(workspace, options, secrets, leases.all().size());
  CatchSignals({SIGINT, SIGTERM, SIGHUP, kAllDone});
  // A reader such as `head` that has gone must not cost the leases or the
  // report.
  signal(SIGPIPE, SIG_IGN);
  Clock clock;
  std::stop_source interrupt;
  std::atomic<size_t> serving = leases.all().size();
  std::vector<std::jthread> threads;
  for (const v1::Lease& lease : leases.all()) {
    threads.emplace_back([&, index = threads.size()] {
      suite.Serve(Phone(session, lease, clock, interrupt.get_token()), index);
      if (--serving == 0) raise(kAllDone);
    });
  }
  while (serving > 0) {
    const int caught = NextSignal(leases.renewal_interval());
    if (caught == 0) leases.Renew();
    if (caught == 0 || caught == kAllDone) continue;
    caught_signal = caught;
    signal(SIGINT, SIG_DFL);  // A second Ctrl-C ends it at once.
    interrupt.request_stop();
    session.CancelOwnTasks(run_id);
  }
  threads.clear();
  return suite.Finish(caught_signal != 0);
}

}  // namespace uiwire::cli::flow
