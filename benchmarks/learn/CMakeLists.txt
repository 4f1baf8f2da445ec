kernsel_require(formats learn)
kernsel_add_program(learn_benchmark SOURCES learn_benchmark.cpp
                    LINKS kernsel::formats kernsel::learn)
target_include_directories(learn_benchmark PRIVATE "${PROJECT_SOURCE_DIR}/tests")
kernsel_add_program(analytical_benchmark SOURCES analytical_benchmark.cpp LINKS kernsel::formats)
kernsel_add_program(replay_benchmark SOURCES replay_benchmark.cpp LINKS kernsel::tables kernsel::learn)
