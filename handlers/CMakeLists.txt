find_package(PostgreSQL 14 REQUIRED)
find_package(SQLite3 3.37 REQUIRED)

add_library(spillway_handlers STATIC
  src/database_address.cpp src/demo.cpp src/workloads.cpp
  src/items/database.cpp src/items/endpoints.cpp src/items/idempotency.cpp src/items/schema.cpp src/items/store.cpp
  src/sql/postgres.cpp src/sql/postgres_connector.cpp src/sql/postgres_link.cpp src/sql/sqlite.cpp
  src/sql/sqlite_writer.cpp)
target_include_directories(spillway_handlers PUBLIC include PRIVATE src)
target_link_libraries(spillway_handlers PUBLIC spillway::server PRIVATE PostgreSQL::PostgreSQL SQLite::SQLite3)
set_target_properties(spillway_handlers PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
