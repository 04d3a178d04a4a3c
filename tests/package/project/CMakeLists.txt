# A user's project: the example of a residual, built against an installed Skua.
cmake_minimum_required(VERSION 3.21)
project(User LANGUAGES C)

find_package(Skua 0.1 REQUIRED)
skua_add_residual(reaction_residual reaction_residual.c)
add_executable(reaction reaction.c size_limit.c)
target_link_libraries(reaction PRIVATE reaction_residual Skua::skua)
