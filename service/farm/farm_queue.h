#pragma once

#include <set>

#include "service/farm/fan_out.h"
#include "service/farm/lab_board.h"

namespace uiwire::service {

// This node's part in the farm's one queue. Every node works out the same
// assignment from etcd's order and the nodes' devices, and serves only the
// requests that called it. A phone's own node settles any disagreement, since
// it gives one lease at a time. Ownership: borrows its argument. Threads: any.
class FarmQueue {
 public:
  struct Request {
    Wish wish;
    Instant give_up_at;
    std::set<std::string> silent_nodes;  // As it has just found.
    // Takes these devices, and then calls TakeFailed() or Remove().
    std::function<void(int64_t number, std::vector<v1::DeviceInfo>,
                       std::set<std::string> silent_nodes)>
        take;
    std::function<void(const absl::Status&)> refuse;
  };

  explicit FarmQueue(const FanOut& fan_out) : fan_out_(fan_out) {}

  void Start();
  // Call it before destruction.
  void Stop();

  int64_t Add(Request request);
  void Remove(int64_t number);
  // Refuses it with `why`, unless it is taking devices.
  void Withdraw(int64_t number, const absl::Status& why);
  // It keeps its place. For a while it leaves alone those `to_avoid`.
  void TakeFailed(int64_t number, const absl::Status& why,
                  const std::vector<std::string>& to_avoid);

  // HeldByCaller() on the nodes that answer. It blocks.
  std::map<std::string, int> CountLeases(
      std::set<std::string>& silent_nodes,
      const v1::ListDevicesResponse& earlier = {});

 private:
  struct Waiter : Request {
    std::vector<std::string> avoided;
    Instant avoids_until;
    absl::Status last_failure;
    int late_failures = 0;  // Those after its time was up.
  };

  void Wake();
  void Serve(const std::stop_token& stop);
  void Round();
  // Tells the other nodes of phones that have come free here.
  void RingIfFreed();
  LabBoard::Wishes OwnWishes() const REQUIRES_LOCK(mutex_);
  // The nodes' answers together. It does not wait for one that was silent.
  template <typename Response, typename Question>
  Response AskAll(const Question& question);

  const FanOut& fan_out_;
  Lab& lab_ = fan_out_.engine().lab();
  Mutex mutex_;
  std::condition_variable_any changed_;
  std::map<int64_t, Waiter> waiters_ ABSL_GUARDED_BY(mutex_);
  int64_t last_number_ ABSL_GUARDED_BY(mutex_) = 0;
  bool is_due_ ABSL_GUARDED_BY(mutex_) = false;
  // Answers may outlive this object.
  const std::shared_ptr<std::pair<Mutex, std::set<std::string>>> silent_ =
      std::make_shared<std::pair<Mutex, std::set<std::string>>>();
  std::set<std::string> free_here_;
  LabBoard board_{fan_out_.membership(), lab_.notes, [this] { Wake(); }};
  std::jthread thread_;
};

}  // namespace uiwire::service
