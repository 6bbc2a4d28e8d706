// The kernels' thread pool. It survives a fork, and callers on several threads may share it.
#pragma once

#include <cstddef>

namespace gaitcore {

int thread_count();
void set_thread_count(int count);
void limit_this_thread(int count);

void run_tasks(std::ptrdiff_t count, void (*call)(const void*, std::ptrdiff_t), const void* context);

// Calls task(0) to task(count - 1) in any order, and rethrows the first exception.
// Waking a worker takes tens of microseconds, so a job that short should be one task.
template <class Task>
void parallel_for(std::ptrdiff_t count, const Task& task) {
  run_tasks(
      count, [](const void* context, std::ptrdiff_t index) { (*static_cast<const Task*>(context))(index); },
      &task);
}

}  // namespace gaitcore
