cmake_minimum_required(VERSION 3.20)
project(app C)
find_package(ruda 0.1 REQUIRED)

add_executable(app app.c)
ruda_add_kernels(app scale.rk TARGETS sm_80 cpu OPTIONS -O2)
target_link_libraries(app PRIVATE ruda::std)
install(TARGETS app)
