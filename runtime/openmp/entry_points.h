// The part of OpenMP's runtime that oneDNN and our kernels call, for use inside other people's
// processes.
//
// The usual runtimes do not suit a server. Both give each calling thread workers of its own. LLVM's
// also ends the process if it meets another copy of itself, as PyTorch may bring, and GNU's hangs
// after a fork. Here all callers share the workers, and a child starts new ones.
#pragma once

// NOLINTBEGIN(readability-identifier-naming): the compiler emits these names.
extern "C" {

// With 0 threads, as many as omp_get_max_threads() says. Within another region there is one.
void GOMP_parallel(void (*work)(void*), void* data, unsigned threads, unsigned flags);
void GOMP_barrier();
void GOMP_critical_start();
void GOMP_critical_end();

int omp_get_thread_num();
int omp_get_num_threads();
int omp_in_parallel();
// At first OMP_NUM_THREADS, or else 1.
int omp_get_max_threads();
void omp_set_num_threads(int count);
// A region always gets the threads that it asks for.
int omp_get_dynamic();
void omp_set_dynamic(int is_dynamic);
}
// NOLINTEND(readability-identifier-naming)
