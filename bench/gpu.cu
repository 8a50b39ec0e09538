// Times librudastd beside CUB and the floors, and checks each result. See README.md.
#include "timer.h"
#include "user_sum.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <getopt.h>
#include <sstream>
#include <sys/wait.h>
#include <unistd.h>

static const char USAGE[] = "usage: gpu [--quick] [--plain] [--op A,B] [--dtype A,B] [--case A,B] [--group A,B]\n"
                            "           [--shape 300x70x5:AXIS]... [--seed N] [--csv FILE] [--list]\n"
                            "           [--first-call] [--slices] [--same-bits]\n";

constexpr int RANDOM_SHAPES = 200;
static const char HEURISTICS_CHOICE[] = "100"; // in a tuning file, for std.reduce

struct Options {
    bool quick = false, plain = false, list = false, first_call = false, slices = false, same_bits = false;
    std::string ops, dtypes, cases, groups, csv, seed = "2026";
    std::vector<Job> custom;
};

[[noreturn]] static void misuse(const std::string &why) {
    fprintf(stderr, "%s%s", why.c_str(), USAGE);
    exit(2);
}

static std::vector<std::string> split(const std::string &text, char separator) {
    std::vector<std::string> parts;
    std::istringstream input(text);
    for (std::string part; std::getline(input, part, separator);)
        parts.push_back(part);
    return parts;
}

static Shape parse_shape(const std::string &text) {
    std::vector<std::string> parts = split(text, ':');
    if (parts.size() != 2)
        misuse("a shape needs extents and an axis\n");
    Shape shape = {text, {}, atoi(parts[1].c_str())};
    double elements = 1;
    for (const std::string &extent : split(parts[0], 'x')) {
        shape.extents.push_back(std::max(atoll(extent.c_str()), 0ll));
        elements *= shape.extents.back();
    }
    if (shape.extents.size() > RUDA_MAX_RANK || size_t(shape.axis) >= shape.extents.size())
        misuse("a shape has up to 8 extents, and its axis is one of them\n");
    if (elements < 1 || elements > GiB / 4)
        misuse("a shape has from 1 to 2^28 elements\n");
    return shape;
}

static Options parse_options(int argc, char **argv) {
    static const option known[] = {{"quick", 0, 0, 'q'},
                                   {"plain", 0, 0, 'p'},
                                   {"list", 0, 0, 'l'},
                                   {"op", 1, 0, 'o'},
                                   {"dtype", 1, 0, 'd'},
                                   {"case", 1, 0, 'c'},
                                   {"group", 1, 0, 'g'},
                                   {"first-call", 0, 0, 'f'},
                                   {"shape", 1, 0, 's'},
                                   {"csv", 1, 0, 'w'},
                                   {"seed", 1, 0, 'r'},
                                   {"slices", 0, 0, 'S'},
                                   {"same-bits", 0, 0, 'b'},
                                   {}};
    Options options;
    std::map<int, bool *> flags = {
        {'q', &options.quick}, {'p', &options.plain}, {'l', &options.list}, {'f', &options.first_call},
        {'S', &options.slices}, {'b', &options.same_bits}};
    std::map<int, std::string *> texts = {{'o', &options.ops},
                                          {'d', &options.dtypes},
                                          {'c', &options.cases},
                                          {'g', &options.groups},
                                          {'r', &options.seed},
                                          {'w', &options.csv}};
    for (int key; (key = getopt_long(argc, argv, "", known, nullptr)) != -1;) {
        if (flags.count(key))
            *flags[key] = true;
        else if (texts.count(key))
            *texts[key] = optarg;
        else if (key == 's')
            for (const Job &job : jobs_on(parse_shape(optarg)))
                options.custom.push_back(job);
        else
            misuse("");
    }
    if (optind < argc)
        misuse("");
    return options;
}

// An empty filter admits everything, and a name that ends in * is a prefix.
static bool admits(const std::string &filter, const std::string &name) {
    for (const std::string &wanted : split(filter, ','))
        if (wanted == name ||
            (wanted.size() && wanted.back() == '*' && !name.find(wanted.substr(0, wanted.size() - 1))))
            return true;
    return filter.empty();
}

static std::vector<Job> all_jobs(const Options &options) {
    std::vector<Job> jobs;
    for (const auto &some : {standard_jobs(), model_jobs(), random_jobs(atoi(options.seed.c_str()), RANDOM_SHAPES)})
        jobs.insert(jobs.end(), some.begin(), some.end());
    return jobs;
}

static bool has_same_bits(const Job &job) {
    return (job.op == Op::Sum || job.op == Op::Cumsum) && job.dtype >= RUDA_F16;
}

static std::vector<Job> chosen_jobs(const Options &options) {
    std::vector<Job> jobs;
    for (const Job &job : options.custom.empty() ? all_jobs(options) : options.custom)
        if (admits(options.ops, job.op_name()) && admits(options.dtypes, ruda_dtype_name(job.dtype)) &&
            admits(options.cases, job.shape.name) && admits(options.groups, job.group) &&
            (!options.same_bits || has_same_bits(job)))
            jobs.push_back(job);
    std::stable_sort(jobs.begin(), jobs.end(),
                     [](const Job &a, const Job &b) { return std::pair(a.dtype, a.op) < std::pair(b.dtype, b.op); });
    if (jobs.empty())
        misuse("no case matches the filters\n");
    return jobs;
}

static std::string label(const Job &job) {
    return job.group + "," + job.shape.name + "," + job.op_name() + "," + ruda_dtype_name(job.dtype);
}

// What pytorch.py reads, so that the cases are written down once.
static void list(const std::vector<Job> &jobs) {
    puts("group,case,op,dtype,out_dtype,bytes,axis,other_axis,offset,shape,strides");
    for (const Job &job : jobs) {
        ruda_tensor in = job.input(nullptr);
        printf("%s,%s,%zu,%d,%d,%ld", label(job).c_str(), ruda_dtype_name(job.out_dtype), job.in_bytes() + job.out_bytes(),
               job.shape.axis, job.shape.other_axis, job.shape.offset);
        for (const int64_t *values : {in.shape, in.strides})
            for (int axis = 0; axis < in.rank; axis++)
                printf("%c%ld", axis ? ' ' : ',', values[axis]);
        puts("");
    }
}

static ruda_status run_ours(ruda_stream *stream, const Job &job, char *in_memory, char *out_memory, unsigned flags = 0) {
    ruda_tensor in = job.input(in_memory), out = job.output(out_memory), indices = job.indices(out_memory);
    if (job.op == Op::Topk)
        return ruda_topk(stream, &in, &out, &indices, job.shape.axis, 0);
    if (job.op == Op::Var)
        return ruda_var(stream, &in, &out, job.shape.axis, 0, 0);
    ruda_op op = job.op == Op::Sum || job.op == Op::Cumsum ? RUDA_SUM : job.op == Op::Argmax ? RUDA_ARGMAX : RUDA_MAX;
    int axis = job.shape.other_axis < 0 ? job.shape.axis : RUDA_AXES_OF_OUT;
    return (job.is_scan() ? ruda_scan : ruda_reduce)(stream, op, &in, &out, axis, flags);
}

static Call users_call(const Job &job, ruda_stream *stream) {
    if (job.dtype != RUDA_F32 || (job.op != Op::Sum && job.op != Op::Cumsum))
        return nullptr;
    return [=](char *in_memory, char *out_memory) {
        ruda_tensor in = job.input(in_memory), out = job.output(out_memory);
        require((job.is_scan() ? user_sum_inclusive : user_sum_along)(stream, &in, &out, job.shape.axis));
    };
}

struct Results {
    FILE *csv = nullptr;
    int wrong = 0;

    explicit Results(const std::string &path) {
        if (!path.empty() && !(csv = fopen(path.c_str(), "w"))) {
            perror(path.c_str());
            exit(1);
        }
        if (csv) {
            fputs("group,case,op,dtype,who,value,bytes\n", csv);
            fflush(csv);
        }
    }

    void add(const Job &job, const char *who, double value) {
        if (csv) {
            fprintf(csv, "%s,%s,%.3f,%zu\n", label(job).c_str(), who, value, job.in_bytes() + job.out_bytes());
            fflush(csv);
        }
    }
};

static void print_name(const Job &job) {
    printf("%-7s %-4s %-24s", job.op_name().c_str(), ruda_dtype_name(job.dtype), job.shape.name.c_str());
}

struct Contest {
    Options options;
    Results &results;
    Timer timer{};
    ruda_device *device = nullptr;
    ruda_stream *stream = nullptr;

    // A wrong result has no figure.
    double record(const Job &job, const char *who, double figure) {
        require(ruda_sync(stream));
        if (!is_correct(job, timer.in, timer.out, timer.stream)) {
            printf("  %s WRONG", who);
            results.wrong++;
            figure = NAN;
        }
        results.add(job, who, figure);
        return figure;
    }

    double enter(const Job &job, const char *who, const Call &call) {
        return record(job, who, timer.time(job.in_bytes() + 16, job.out_bytes(), call));
    }

    Call our_call(const Job &job, unsigned flags = 0) {
        return [=](char *in, char *out) { require(run_ours(stream, job, in, out, flags)); };
    }

    double ratio(const Job &job, const std::function<Call(bool)> &choose) {
        double ratio = timer.ratio(job.in_bytes() + 16, job.out_bytes(), choose);
        CHECK(cudaMemsetAsync(timer.out, 0xA5, job.out_bytes(), timer.stream));
        choose(true)(timer.in, timer.out); // the result that is checked
        return ratio;
    }

    void enter_ratio(const Job &job, const char *who, double ratio) {
        print_name(job);
        printf("  %s %.3fx the time\n", who, record(job, who, ratio));
    }

    void run_users(const Job &job) {
        if (Call users = users_call(job, stream))
            enter_ratio(job, "user", ratio(job, [&](bool is_users) { return is_users ? users : our_call(job); }));
    }

    // Where tuning keeps the heuristic's plan, the two calls are the same, and their ratio shows the noise.
    void run_tuned(const Job &job) {
        auto directory = std::filesystem::temp_directory_path() / ("ruda-bench-" + std::to_string(getpid()));
        std::filesystem::create_directory(directory);
        std::string path = directory / "choices", word, choice;
        double tuned = ratio(job, [&](bool is_tuned) {
            require(is_tuned ? ruda_device_tune(device, path.c_str(), RUDA_TUNE_MEASURE)
                             : ruda_device_tune(device, nullptr, 0));
            return our_call(job);
        });
        for (std::ifstream file(path); file >> word;)
            choice = word;
        enter_ratio(job, choice == HEURISTICS_CHOICE ? "kept" : "tuned", tuned);
        require(ruda_device_tune(device, nullptr, 0));
        std::filesystem::remove_all(directory);
    }

    void count_changed_reruns(const Job &job, const char *who, const Call &call) {
        char *first = timer.out + Timer::POOL / 2;
        int changed = 0;
        call(timer.in, first);
        for (int run = 0; run < 100; run++) {
            CHECK(cudaMemsetAsync(timer.out, 0xA5, job.out_bytes(), timer.stream));
            call(timer.in, timer.out);
            changed += !same_bits(first, timer.out, job.out_bytes(), timer.stream);
        }
        printf("  %s %d/100", who, changed);
        results.add(job, who, changed);
    }

    void run_others(const Job &job, const Call &ours, double our_us) {
        Call cub = cub_call(job, timer.stream);
        if (cub) {
            double us = enter(job, "cub", cub);
            printf("  cub %.2f (%.2fx)", us, us / our_us);
        }
        if (job.op == Op::Cumsum && job.dtype == RUDA_F32 && job.shape.extents.size() == 1 && job.group != "shapes" && job.length() >= 1 << 24) {
            count_changed_reruns(job, "ruda-changed", ours);
            count_changed_reruns(job, "cub-changed", cub);
        }
    }

    void run_same_bits(const Job &job, double default_us) {
        double us = enter(job, "same-bits", our_call(job, RUDA_SAME_BITS));
        printf("  same bits %.2f (%.2fx the time)", us, us / default_us);
        if (Call cub = cub_same_bits_call(job, timer.stream)) {
            double cub_us = enter(job, "cub-same-bits", cub);
            printf("  cub %.2f (%.2fx)", cub_us, cub_us / us);
        }
    }

    void run(const Job &job) {
        print_name(job);
        if (run_ours(stream, job, timer.in, timer.out) != RUDA_OK) {
            printf("  FAILED: %s\n", ruda_last_error());
            results.wrong++;
            results.add(job, "ruda", NAN);
            return;
        }
        Call ours = our_call(job);
        double us = enter(job, "ruda", ours), floor = timer.floor(job);
        results.add(job, "floor", floor);
        printf(" %8.2f us %5.2f floors", us, us / floor);
        if (options.same_bits)
            run_same_bits(job, us);
        else if (!options.quick)
            run_others(job, ours, us);
        puts("");
        fflush(stdout);
    }
};

static int run_jobs(const Options &options, Results &results, const std::vector<Job> &jobs) {
    Contest contest{options, results};
    require(ruda_device_open("cuda:0", &contest.device));
    require(ruda_stream_wrap(contest.device, contest.timer.stream, &contest.stream));
    contest.timer.samples = options.quick ? 5 : 9;
    contest.timer.use_graphs = !options.plain;
    ruda_dtype filled = 0;
    for (const Job &job : jobs) {
        if (job.dtype != filled)
            fill_random(contest.timer.in, Timer::POOL, filled = job.dtype, contest.timer.stream);
        contest.run(job);
    }
    // These come last, for their many graphs. Only reductions tune.
    for (const Job &job : options.quick || options.same_bits ? std::vector<Job>() : jobs) {
        if (job.group == "random" || job.group == "models")
            continue;
        contest.run_users(job);
        if (!job.is_scan() && job.op != Op::Topk && !options.plain)
            contest.run_tuned(job);
    }
    ruda_stream_release(contest.stream);
    ruda_device_close(contest.device);
    return contest.results.wrong != 0;
}

// After some dozens of graphs the driver starts to take 0.35 us longer over every node, whoever's kernel it holds. So
// each batch of cases has a process of its own, and times its small ones first.
static int run_in_batches(const Options &options, Results &results, const std::vector<Job> &jobs) {
    std::map<std::tuple<ruda_dtype, Op, std::string>, std::vector<Job>> batches;
    for (const Job &job : jobs)
        batches[{job.dtype, job.op, job.group}].push_back(job);
    bool failed = false;
    for (auto &[key, batch] : batches) {
        std::stable_sort(batch.begin(), batch.end(), [](auto &a, auto &b) { return a.in_bytes() < b.in_bytes(); });
        pid_t child = fork();
        if (child == 0)
            exit(run_jobs(options, results, batch));
        int status;
        failed |= child < 0 || waitpid(child, &status, 0) < 0 || status != 0;
    }
    return failed;
}

static int run_slices(const Options &options, Results &results) {
    Timer timer;
    ruda_device *device;
    ruda_stream *stream;
    require(ruda_device_open("cuda:0", &device));
    require(ruda_stream_wrap(device, timer.stream, &stream));
    timer.use_graphs = !options.plain;
    return time_slices(timer, stream, results.csv, !options.quick) != 0;
}

static double milliseconds(const std::function<void()> &run) {
    auto start = std::chrono::steady_clock::now();
    run();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

// What the first call of a process adds to opening the device, while the driver has compiled nothing yet.
static int time_first_calls(const Options &options) {
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    Results results(options.csv);
    ruda_device *device;
    printf("opening the device: %.0f ms\n", milliseconds([&] { require(ruda_device_open("cuda:0", &device)); }));
    ruda_stream *stream = ruda_device_stream(device);
    for (Op op : {Op::Sum, Op::Cumsum}) {
        Job job = {"first-call", {"2^24", {1 << 24}}, op, RUDA_F32, RUDA_F32};
        void *memory;
        require(ruda_alloc(stream, job.in_bytes() + job.out_bytes(), &memory));
        require(ruda_sync(stream));
        double ms = milliseconds([&] {
            require(run_ours(stream, job, (char *)memory, (char *)memory + job.in_bytes()));
            require(ruda_sync(stream));
        });
        printf("first %s: %.0f ms\n", job.op_name().c_str(), ms);
        results.add(job, "ruda", ms * 1e3);
        require(ruda_free(stream, memory));
    }
    ruda_device_close(device);
    return 0;
}

int main(int argc, char **argv) {
    Options options = parse_options(argc, argv);
    if (options.first_call)
        return time_first_calls(options);
    if (options.slices) {
        Results results(options.csv);
        return run_slices(options, results);
    }
    std::vector<Job> jobs = chosen_jobs(options);
    if (options.list) {
        list(jobs);
        return 0;
    }
    Results results(options.csv);
    return (options.quick ? run_jobs : run_in_batches)(options, results, jobs);
}
