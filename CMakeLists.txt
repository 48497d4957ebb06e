cmake_minimum_required(VERSION 3.20)
project(fod_ros)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)
include(cmake/wheel_includes.cmake)

file(GLOB interfaces RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES std_msgs)

if(NOT FOD_MESSAGES_ONLY)
  # ament_python_install_package would collide with the generated package of the same name.
  ament_get_python_install_dir(python_dir)
  install(DIRECTORY fod_ros DESTINATION ${python_dir}
    PATTERN __pycache__ EXCLUDE PATTERN msg EXCLUDE PATTERN srv EXCLUDE PATTERN *.so EXCLUDE)
  install(DIRECTORY config launch models scenarios urdf DESTINATION share/${PROJECT_NAME})
  install(PROGRAMS scripts/fod DESTINATION bin)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
