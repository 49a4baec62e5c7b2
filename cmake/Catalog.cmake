# Lists the catalog's files in generated/catalog_files.inc, the driver's first, and sets CUDALEDGER_SONAMES.
set(folder ${PROJECT_SOURCE_DIR}/include/internal/catalog/libraries)
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.inc)
list(PREPEND files driver.inc)
list(REMOVE_DUPLICATES files)

set(includes "")
set(CUDALEDGER_SONAMES "")
foreach(file IN LISTS files)
  cmake_path(GET file STEM name)
  string(APPEND includes "#define CATALOG_FILE \"${name}\"\n#include \"catalog/libraries/${file}\"\n"
    "#undef CATALOG_FILE\n#undef SONAMES\n")
  file(READ ${folder}/${file} rows)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${file})
  string(REGEX MATCHALL "lib[A-Za-z0-9_.-]+\\.[0-9]+" sonames "${rows}")
  list(APPEND CUDALEDGER_SONAMES ${sonames})
endforeach()
list(REMOVE_DUPLICATES CUDALEDGER_SONAMES)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/catalog_files.inc CONTENT "${includes}")
