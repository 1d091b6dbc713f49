// The part of TaskStore that sends events to watchers.

#include "service/base/node.h"
#include "service/tasks/resume_token.h"
#include "service/tasks/task_filter.h"
#include "service/tasks/task_store.h"

namespace uiwire::service {

void TaskStore::Watch(const v1::WatchTasksRequest& filter, IdentityPtr viewer,
                      std::shared_ptr<TaskFeed> feed) {
  const absl::StatusOr<WatchPlaces> places =
      ParseResumeToken(filter.resume_token());
  if (!places.ok()) return feed->Close(places.status());
  const MutexLock lock(mutex_);
  v1::WatchTasksResponse message;
  if (!places->empty()) {
    const int64_t place = PlaceOf(*places, NodeName());
    message.set_ends_missed(true);
    if (place < last_dropped_end_) feed->Push(message);
    std::map<int64_t, const TaskRecord*> ended;
    for (const auto& [sequence, record] : by_sequence_) {
      const int64_t end = ToMicros(FromProto(record->brief.ended_at()));
      if (!record->live && end > place && Fits(filter, *viewer, record->brief))
        ended[end] = record.get();
    }
    feed->Widen(ended.size());
    for (const auto& [end, record] : ended) {
      *message.mutable_ended() = record->brief;
      message.set_resume_token(ToResumeToken({{NodeName(), end}}));
      feed->Push(message);
    }
  }
  // From now, so that it holds for a node that this one has not heard of too.
  NextEnd();
  message.set_resume_token(ToResumeToken({{NodeName(), last_end_}}));
  for (const auto& [sequence, record] : by_sequence_) {
    if (!record->live || !Fits(filter, *viewer, record->brief)) continue;
    SaveWatched(*record);

    *message.mutable_started() = Brief(*record);
    feed->Widen(1);
    feed->Push(message);
  }
  message.set_synced(true);
  feed->Push(message);
  std::erase_if(watches_,
                [](const auto& watch) { return watch.feed->closed(); });
  watches_.push_back({filter, std::move(viewer), std::move(feed)});
}

void TaskStore::CloseWatches(const absl::Status& why) {
  const MutexLock lock(mutex_);
  for (const auto& [filter, viewer, feed] : watches_) feed->Close(why);
}

void TaskStore::Publish(TaskRecord& record, Event event) {
  std::erase_if(watches_,
                [](const auto& watch) { return watch.feed->closed(); });
  TaskFeed::Sized shared;
  std::string topic;
  for (const auto& [filter, viewer, feed] : watches_) {
    if (!Fits(filter, *viewer, record.brief)) continue;
    if (shared.event == nullptr) {
      SaveWatched(record);
      const auto message = std::make_shared<v1::WatchTasksResponse>();
      *((*message).*event)() = Brief(record);
      // Progress may pass ends that are still unread.
      if (message->has_progress()) {
        topic = record.brief.task_id();
      } else {
        message->set_resume_token(ToResumeToken({{NodeName(), last_end_}}));
      }
      shared = {message, message->ByteSizeLong()};
    }
    feed->PushShared(shared, topic);
  }
}

}  // namespace uiwire::service
