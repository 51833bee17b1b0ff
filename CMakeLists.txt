cmake_minimum_required(VERSION 3.21)
project(stowage VERSION 0.1.0 LANGUAGES C CXX)

option(STOWAGE_WERROR "Treat warnings as errors" OFF)
option(STOWAGE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(STOWAGE_FUZZ "Build the libFuzzer targets; needs clang and STOWAGE_SANITIZE" OFF)
option(STOWAGE_LTO "Optimise across files when linking" ON)
option(STOWAGE_TESTS "Build the tests" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(PkgConfig REQUIRED)
find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(CLP REQUIRED IMPORTED_TARGET clp)
pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl>=7.77)
pkg_check_modules(HTTPD REQUIRED IMPORTED_TARGET libmicrohttpd)
pkg_check_modules(GNUTLS REQUIRED IMPORTED_TARGET gnutls)
pkg_check_modules(RE2 REQUIRED re2)
find_package(Threads REQUIRED)

# Fused multiply-adds would make plans differ between processors.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wshadow -Wformat=2 -Wvla
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
add_compile_definitions(_GNU_SOURCE STOWAGE_VERSION="${PROJECT_VERSION}")
if(STOWAGE_WERROR)
  add_compile_options(-Werror)
endif()
if(STOWAGE_SANITIZE)
  add_compile_options(-O1 -fsanitize=address,undefined,float-cast-overflow
    -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
elseif(STOWAGE_LTO AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  # Only the program pays for it: the tests link the ordinary code that the objects also hold.
  add_compile_options(-flto -ffat-lto-objects)
  add_link_options($<IF:$<STREQUAL:$<TARGET_PROPERTY:NAME>,stowage>,-flto=auto,-fno-lto>)
endif()
if(STOWAGE_FUZZ)
  # clang's pointer check also objects to adding 0 to the NULL of an empty list. gcc's does not.
  add_compile_options(-fsanitize=fuzzer-no-link -fno-sanitize=pointer-overflow -gline-tables-only)
endif()

# The price list becomes the initialiser of a C array.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS data/aws-prices.csv)
file(READ data/aws-prices.csv prices HEX)
string(REGEX REPLACE "(..)" "0x\\1," prices "${prices}")
file(CONFIGURE OUTPUT generated/aws_prices.inc CONTENT "${prices}0\n")

# One library a folder under src/, linked to the folders that it may use.
function(layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.c src/${name}/*.cpp)
  add_library(stowage_${name} STATIC ${sources})
  target_include_directories(stowage_${name} PUBLIC src)
  target_link_libraries(stowage_${name} PUBLIC ${ARGN})
endfunction()

layer(base m)
layer(doc stowage_base)
layer(model stowage_doc)
layer(constraints stowage_model)
layer(features stowage_model)
layer(planner stowage_constraints)
layer(report stowage_model)
layer(os stowage_doc)
layer(kube stowage_os)
layer(controller stowage_planner stowage_features stowage_kube Threads::Threads)
layer(discovery stowage_kube)
target_link_libraries(stowage_kube PRIVATE PkgConfig::CURL)
target_link_libraries(stowage_controller PRIVATE PkgConfig::HTTPD PkgConfig::GNUTLS)
# Its pkg-config file asks for an older C++ than ours, so only its libraries are taken.
target_link_libraries(stowage_features PRIVATE ${RE2_LINK_LIBRARIES})
target_link_libraries(stowage_doc PRIVATE simdjson::simdjson PkgConfig::YAML ZLIB::ZLIB)
target_link_libraries(stowage_planner PRIVATE PkgConfig::CLP)
target_include_directories(stowage_model PRIVATE ${CMAKE_BINARY_DIR}/generated)

file(GLOB commands CONFIGURE_DEPENDS src/cli/*.c)
add_executable(stowage ${commands})
target_link_libraries(stowage PRIVATE stowage_controller stowage_discovery stowage_report)


if(STOWAGE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(STOWAGE_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
