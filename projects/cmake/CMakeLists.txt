cmake_minimum_required(VERSION 3.20)
project(two_modules C)

add_library(alpha STATIC alpha/alpha.c)
target_include_directories(alpha PUBLIC alpha)

add_executable(beta beta/main.c)
target_link_libraries(beta PRIVATE alpha)
