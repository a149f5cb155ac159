// Threads that keep the loader, the C++ runtime and malloc busy.
#include <dlfcn.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <stdexcept>
#include <thread>
#include <vector>

namespace storm {

template <typename Error> struct Thrower {
    __attribute__((noinline)) static int fail(int depth) {
        if (depth == 0) throw Error("thrown");
        volatile int result = fail(depth - 1);
        return result;
    }
};

static void load(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    if (!library) abort();
    reinterpret_cast<void (*)(long)>(dlsym(library, "enter"))(20000);
    dlclose(library);
}

static void allocate(unsigned turn) {
    void *volatile block = malloc(16 << turn % 18);
    free(block);
}

} // namespace storm

extern "C" int throw_and_catch() {
    try {
        return storm::Thrower<std::runtime_error>::fail(5);
    } catch (const std::runtime_error &) {
        return 42;
    }
}

extern "C" void turmoil(long milliseconds, const char *first, const char *second) {
    std::atomic<bool> is_over(false);
    std::vector<std::thread> threads;
    for (int job = 0; job < 4; job++)
        threads.emplace_back([&, job] {
            for (unsigned turn = 0; !is_over; turn++) {
                if (job < 2) storm::load(job ? first : second);
                if (job == 2 && throw_and_catch() != 42) abort();
                if (job == 3) storm::allocate(turn);
            }
        });
    std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
    is_over = true;
    for (std::thread &thread : threads)
        thread.join();
}
