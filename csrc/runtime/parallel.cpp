#include "runtime/parallel.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>

namespace gaitcore {
namespace {

struct Job {
  std::ptrdiff_t count;
  void (*call)(const void*, std::ptrdiff_t);
  const void* context;
  std::atomic<std::ptrdiff_t> next{0};
  std::atomic<bool> failed{false};
  std::exception_ptr error{};

  void work() {
    try {
      for (std::ptrdiff_t index; !failed && (index = next++) < count;) call(context, index);
    } catch (...) {
      if (!failed.exchange(true)) error = std::current_exception();
    }
  }
};

class Pool {
 public:
  void run(Job& job, int helpers) {
    // A nested or concurrent caller works alone, which cannot deadlock.
    if (helpers < 1 || taken_.exchange(true)) return job.work();
    std::unique_lock lock(mutex_);
    try {
      for (; started_ < helpers; ++started_) std::thread(&Pool::serve, this).detach();
    } catch (const std::system_error&) {
      // Out of threads: those that exist finish the job.
    }
    job_ = &job;
    seats_ = helpers;
    lock.unlock();
    wake_.notify_all();
    job.work();
    lock.lock();
    seats_ = 0;
    done_.wait(lock, [&] { return busy_ == 0; });
    taken_ = false;
  }

 private:
  void serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
      wake_.wait(lock, [&] { return seats_ > 0; });
      --seats_;
      ++busy_;
      lock.unlock();
      job_->work();
      lock.lock();
      if (--busy_ == 0) done_.notify_one();
    }
  }

  std::atomic<bool> taken_{false};
  std::mutex mutex_;
  std::condition_variable wake_, done_;
  Job* job_ = nullptr;
  int started_ = 0, seats_ = 0, busy_ = 0;
};

// Never freed: workers outlive static destructors, and a forked child must not touch its parent's locks.
Pool* pool = new Pool;
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
std::atomic<int> threads{1};
thread_local int most_for_this_thread = INT_MAX;

}  // namespace

int thread_count() { return std::min<int>(threads, most_for_this_thread); }
void limit_this_thread(int count) { most_for_this_thread = std::max(count, 1); }
void set_thread_count(int count) { threads = std::max(count, 1); }

void run_tasks(std::ptrdiff_t count, void (*call)(const void*, std::ptrdiff_t), const void* context) {
  Job job{count, call, context};
  pool->run(job, static_cast<int>(std::min<std::ptrdiff_t>(thread_count(), count)) - 1);
  if (job.error) std::rethrow_exception(job.error);
}

}  // namespace gaitcore
